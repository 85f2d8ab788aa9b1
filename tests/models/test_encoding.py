import numpy as np
import pytest

from landslip.factors.definition import FLAT, Factor
from landslip.models.encoding import Encoding, position_among, raw_steps


def encode(kind, factor, values, weight=None):
    X = np.array(values, np.float32)[:, None]
    steps = [(0, step) for step in raw_steps(kind, factor, X[:, 0])]
    weight = np.ones(len(X)) if weight is None else weight
    return Encoding.fit(steps, kind == "scaled", X, weight).transform(X)


def test_aspect_is_a_point_on_a_circle_with_flat_at_its_centre():
    encoded = encode("scaled", Factor("aspect", "circular"), [0, 90, 180, 360, FLAT])
    np.testing.assert_allclose(encoded, [[0, 1], [1, 0], [0, -1], [0, 1], [0, 0]], atol=1e-6)


def test_plain_aspect_is_flat_or_one_of_eight_directions():
    encoded = encode("plain", Factor("aspect", "circular"), [FLAT, 350, 10, 45, 315])
    assert encoded.ravel().tolist() == [0, 1, 1, 2, 8]


def test_a_skewed_factor_loses_its_tail_whatever_its_unit():
    values = np.append(np.random.default_rng(0).lognormal(0, 3, 1000), 0)
    encoded = encode("scaled", Factor("spi", skewed=True), values)
    assert np.abs(encoded).max() < 4
    np.testing.assert_allclose(encode("scaled", Factor("spi", skewed=True), values / 1e4), encoded, atol=1e-4)


def test_scaling_follows_the_weights():
    encoded = encode("scaled", Factor("slope"), [0, 10], np.array([4, 1]))
    np.testing.assert_allclose(encoded.ravel(), [-0.5, 2])


@pytest.mark.parametrize("last", [9, 5_000_000])
def test_finds_codes_near_and_far(last):
    values = np.array([last, -2, 4, 5, -3, last + 1], np.float32)
    assert position_among(np.array([-2, 4, last]), values).tolist() == [2, 0, 1, 3, 3, 3]
