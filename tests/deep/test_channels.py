import numpy as np
import pytest
from studies import hills

from landslip.factors.catalogue import TERRAIN
from landslip.factors.definition import Factor
from landslip.models.deep.channels import TURNS, Channels, continued, turn_cells

FACTORS = [TERRAIN[name] for name in ("elevation", "aspect", "flow_direction")]
ESRI = {1: (0, 1), 2: (1, 1), 4: (1, 0), 8: (1, -1), 16: (0, -1), 32: (-1, -1), 64: (-1, 0), 128: (-1, 1)}


def rows_of(elevation):
    south, east = np.gradient(elevation.astype(float))
    falls = [
        (elevation - np.roll(elevation, np.negative(step), (0, 1))) / np.hypot(*step)
        for step in ESRI.values()
    ]
    flow = np.where(np.max(falls, axis=0) > 0, np.array(list(ESRI))[np.argmax(falls, axis=0)], 0)
    return (
        np.dstack([elevation, np.degrees(np.arctan2(-east, south)) % 360, flow]).reshape(-1, 3).astype("f4")
    )


@pytest.mark.parametrize("turn", range(TURNS))
def test_a_turned_patch_has_the_aspect_and_flow_of_the_turned_terrain(turn):
    elevation = hills(24)
    channels = Channels.fit(FACTORS, [factor.name for factor in FACTORS], rows_of(elevation))
    patch = channels.encode(rows_of(elevation)).reshape(24, 24, -1)
    expected = channels.encode(rows_of(turn_cells(elevation, turn))).reshape(24, 24, -1)
    turned = channels.turned(patch, turn)
    assert channels.sources[-4:].tolist() == [1, 1, 2, 2]
    np.testing.assert_allclose(turned[..., -4:], expected[..., -4:], atol=1e-4)
    np.testing.assert_array_equal(turned[..., :-4], turn_cells(patch[..., :-4], turn))


def test_the_turns_are_all_different():
    assert len({turn_cells(np.arange(4).reshape(2, 2), turn).tobytes() for turn in range(TURNS)}) == 8


def test_an_unseen_category_is_neutral_and_a_held_factor_is_constant():
    factors = [Factor("depth"), Factor("rock", "categorical")]
    channels = Channels.fit(factors, ["depth", "rock"], np.array([[1, 70], [3, 20]], "f4"))
    rows = np.array([[1, 70], [3, 20], [1e9, 5]], "f4")
    assert channels.encode(rows).tolist() == [[1, -1, 1], [1, 1, 2], [1, 6, 0]]
    channels.held[0] = 2
    assert not channels.encode(rows)[:, 1].any()


def test_ground_without_data_mirrors_the_ground_beside_it():
    ground = np.random.default_rng(0).uniform(1, 2, (20, 32, 3))
    blanked = np.pad(ground, [(12, 0), (0, 0), (0, 0)])
    np.testing.assert_array_equal(continued(blanked), np.pad(ground, [(12, 0), (0, 0), (0, 0)], "reflect"))
    blanked[14:, 3:] = 0
    filled = continued(blanked)
    assert filled.all() and np.array_equal(filled[blanked > 0], blanked[blanked > 0])
