"""The report of a study that lacks most of what a report shows."""

import json
import re

from studies import make_study, snakemake


def test_a_dem_alone_gives_a_page_of_its_factors_and_claims_no_map(tmp_path):
    make_study(tmp_path)
    run = snakemake(tmp_path, {"dem": "dem.tif", "factors": ["slope", "aspect"]}, "report")
    page = (run.results / "report.html").read_text("utf-8")
    viewer = json.loads(re.search(r'id="map-data">(.*?)</script>', page)[1])
    assert [layer["title"] for layer in viewer["layers"]] == ["Slope (°)", "Aspect (°)"]
    assert "No model was run" in page and 'id="validation"' not in page and "draw_units" not in run.rules
