import json

import numpy as np
import pytest

from landslip.weighting.classes import FactorClasses


def labels(classes, values):
    return [[*classes.labels, None][index] for index in classes.assign(np.array(values, np.float32))]


def test_a_value_on_a_limit_belongs_below_it():
    classes = FactorClasses.intervals([0.1, 20])
    found = labels(classes, [-5, 0.1, 0.11, 20, 21, np.nan])
    assert found == ["up to 0.1", "up to 0.1", "0.1 to 20", "0.1 to 20", "over 20", None]


def test_assignment_matches_a_binary_search_and_keeps_the_shape():
    values = np.random.default_rng(0).normal(size=(50, 40)).astype(np.float32)[:, ::2]
    limits = np.linspace(-2, 2, 200, dtype=np.float32)
    assert np.array_equal(FactorClasses.intervals(limits).assign(values), np.searchsorted(limits, values))


def test_aspect_wraps_round_north_and_flat_stands_apart():
    found = labels(FactorClasses.sectors(), [-1, 0, 22, 23, 90, 135, 180, 225, 270, 337, 338, 360, np.nan])
    assert found == ["flat", "N", "N", "NE", "E", "SE", "S", "SW", "W", "NW", "N", "N", None]
    assert labels(FactorClasses.sectors([90, 270]), [10, 100, 300]) == ["270 to 90", "90 to 270", "270 to 90"]


def test_curvature_follows_its_sign_convention():
    assert labels(FactorClasses.curvature(0.05, True), [-1, 0, 1]) == ["concave", "flat", "convex"]
    assert labels(FactorClasses.curvature(0.05, False), [-1, 0, 1]) == ["convex", "flat", "concave"]


def test_an_unlisted_category_is_unseen():
    classes = FactorClasses.categories({40: "slate", 7: "marl"})
    assert labels(classes, [7, 40, 0, 8, 99, np.nan]) == ["marl", "slate", None, None, None, None]
    assert classes.count(np.array([7, 8, 40, 40])).tolist() == [1, 2]


def test_labels_tell_close_limits_apart_and_keep_whole_digits():
    assert FactorClasses.intervals([1.00001, 1.00002]).labels[1] == "1.00001 to 1.00002"
    assert FactorClasses.intervals([123456.7]).labels[0] == "up to 123457"


@pytest.mark.parametrize(
    "classes", [FactorClasses.sectors(), FactorClasses.intervals([]), FactorClasses.categories({1: "a"})]
)
def test_classes_survive_json(classes):
    assert FactorClasses.from_dict(json.loads(json.dumps(classes.to_dict()))) == classes
    assert len(classes.ranges) == len(classes)
