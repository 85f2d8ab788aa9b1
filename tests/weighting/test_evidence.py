import numpy as np
import pytest

from landslip.weighting.evidence import Evidence
from landslip.weighting.fuzzy import FuzzySet, divergence_kernel


def evidence(landslides, stable):
    return Evidence(np.array(landslides, float), np.array(stable, float))


@pytest.mark.parametrize(("area", "collapses", "ratio"), [(32.18, 43.88, 1.364), (25.87, 33.56, 1.297)])
def test_frequency_ratios_of_the_anyuan_study(area, collapses, ratio):
    landslides, cells = np.array([collapses, 100 - collapses]), 1000 * np.array([area, 100 - area])
    counts = evidence(landslides, cells - landslides)
    assert counts.frequency_ratio[0] == pytest.approx(ratio, abs=5e-4)
    assert counts.information_value[0] == pytest.approx(np.log(ratio), abs=5e-4)


def test_weights_by_hand_are_untouched_by_an_empty_class():
    counts = evidence([30, 10, 0], [100, 500, 400])
    assert counts.w_plus[0] == pytest.approx(np.log(0.75 / 0.1))
    assert counts.w_minus[0] == pytest.approx(np.log(0.25 / 0.9))
    assert counts.studentised_contrast[0] == pytest.approx(
        np.log(27) / np.sqrt(1 / 30 + 1 / 10 + 1 / 100 + 1 / 900)
    )
    assert counts.smoothed.tolist() == [False, False, True]


@pytest.mark.parametrize("size", [2, 50, 10_000])
@pytest.mark.parametrize("least", [1, 0.05])
def test_an_empty_class_is_below_average_and_below_its_like_with_a_landslide(size, least):
    counts = evidence([0, least, 200], [size, size - least, 50_000])
    assert counts.frequency_ratio[0] < 1 and counts.w_plus[0] < 0
    for measure in (
        counts.frequency_ratio,
        counts.w_plus,
        counts.contrast,
        counts.fuzzy.similarity,
        counts.rank,
    ):
        assert measure[0] < measure[1]


def test_a_larger_empty_class_weighs_more_against_landslides():
    assert (np.diff(evidence([0, 0, 0, 50], [1, 100, 5000, 5000]).w_plus[:3]) < 0).all()


@pytest.mark.parametrize(
    ("landslides", "stable"),
    [([5, 0], [0, 9]), ([5], [9]), ([0, 0], [3, 4]), ([0, 0], [0, 0]), ([2, 1], [0, 0])],
)
def test_degenerate_counts_give_finite_weights(landslides, stable):
    counts = evidence(landslides, stable).with_unseen_class()
    assert np.isfinite(
        [counts.information_value, counts.contrast, counts.fuzzy.similarity, counts.rank]
    ).all()
    assert (counts.frequency_ratio[-1], counts.contrast[-1], counts.rank[-1]) == pytest.approx((1, 0, 3))
    assert np.isnan(counts.contrast_sd[-1])


def test_ranks_follow_the_order_of_landslide_density():
    assert evidence([9, 1, 90, 4, 2], [100] * 5).rank.tolist() == [4, 1, 5, 3, 2]
    assert evidence([1, 7, 3, 3], [100] * 4).rank.tolist() == [1, 5, 3, 3]


def test_the_divergence_kernel_has_its_published_ends():
    assert divergence_kernel(np.array([0, 1, -1])) == pytest.approx([0, 2 - 2 / np.e, 2 - 2 / np.e])


def test_fuzzy_grades_rise_with_density_and_hesitate_on_thin_evidence():
    fuzzy = FuzzySet.of(np.array([0, 0.5, 0.5, 1, 4]), np.array([1e12, 100, 2, 100, 100]))
    assert fuzzy.divergence[[0, -1]] == pytest.approx([1, 0], abs=1e-5)
    assert (np.diff(fuzzy.membership) >= 0).all() and (np.diff(fuzzy.similarity) > 0).all()
    assert fuzzy.hesitation[2] > fuzzy.hesitation[1]
    assert (fuzzy.membership + fuzzy.hesitation <= 1).all()
