import hashlib
import os
import time

import pytest

from landslip.workflow import digests
from landslip.workflow.digests import Memo


@pytest.fixture
def look(tmp_path):
    """The digests that a new run would find."""
    return lambda name: Memo(tmp_path / "state/memo.json").digests([tmp_path / name])


def test_a_file_is_read_once_for_each_version(tmp_path, look, monkeypatch):
    (path := tmp_path / "dem.tif").write_bytes(b"one")
    assert look("dem.tif") == {str(path): hashlib.sha256(b"one").hexdigest()}
    monkeypatch.setattr(digests, "_digest", lambda path: "read again")
    assert look("dem.tif") != {str(path): "read again"}
    path.write_bytes(b"three")
    assert look("dem.tif") == {str(path): "read again"}


def test_other_bytes_of_the_same_size_and_date_are_noticed(tmp_path, look):
    found = []
    for content in (b"one", b"two"):
        (tmp_path / "dem.tif").write_bytes(content)
        os.utime(tmp_path / "dem.tif", (1e9, 1e9))
        found.append(look("dem.tif"))
        time.sleep(0.02)  # File times advance in ticks.
    assert found[0] != found[1]


@pytest.mark.parametrize(
    ("name", "part"),
    [
        ("a.shp", "a.DBF"),
        ("a.asc", "a.prj"),
        ("a.tif", "a.tfw"),
        ("a.tif", "a.tif.msk"),
        ("a.gdb", "a.gdb/table"),
    ],
)
def test_what_gdal_reads_with_a_file_counts(tmp_path, look, name, part):
    (tmp_path / name).mkdir() if name.endswith(".gdb") else (tmp_path / name).touch()
    before = look(name)
    (tmp_path / part).write_text("content")
    assert look(name).keys() - before.keys() == {str(tmp_path / part)}


def test_vrts_are_followed_to_their_tiles_even_in_a_circle(tmp_path, look):
    source = '<SourceFilename relativeToVRT="1">{}</SourceFilename>'.format
    (tmp_path / "outer.vrt").write_text(source("inner.vrt"))
    (tmp_path / "inner.vrt").write_text(source("a&amp;b.tif") + source("outer.vrt"))
    assert look("outer.vrt")[str(tmp_path / "a&b.tif")] == "missing"


def test_a_look_at_a_raster_in_a_gis_changes_nothing(tmp_path, look):
    (tmp_path / "a.tif").touch()
    before, band = look("a.tif"), '<PAMDataset><PAMRasterBand band="1">{}</PAMRasterBand></PAMDataset>'.format
    (tmp_path / "a.tif.aux.xml").write_text(band('<Metadata><MDI key="STATISTICS_MEAN">3</MDI></Metadata>'))
    assert look("a.tif") == before
    (tmp_path / "a.tif.aux.xml").write_text(band("<NoDataValue>0</NoDataValue>"))
    assert look("a.tif") != before
