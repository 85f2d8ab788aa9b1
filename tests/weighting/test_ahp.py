import numpy as np
import pytest
from pydantic import ValidationError

from landslip.config.weighting import Judgements
from landslip.weighting.ahp import Priorities, random_index


def priorities(matrix):
    return Priorities.from_judgements(Judgements(factors=list("abcdefgh"[: len(matrix)]), matrix=matrix))


def test_consistent_judgements_return_their_weights_however_they_are_typed():
    found = priorities([[1, 2, 6], ["1/2", 1, None], [0.17, " 1 / 3", "-"]])
    assert list(found.weights.values()) == pytest.approx([0.6, 0.3, 0.1])
    assert found.consistency_ratio == pytest.approx(0, abs=1e-9) and found.warning is None


def test_three_factors_match_the_closed_form():
    matrix = np.array([[1, 3, 5], [1 / 3, 1, 3], [1 / 5, 1 / 3, 1]])
    found, means, cycle = priorities(matrix.tolist()), matrix.prod(axis=1) ** (1 / 3), (3 * 3 / 5) ** (1 / 3)
    assert list(found.weights.values()) == pytest.approx(means / means.sum())
    assert found.consistency_ratio == pytest.approx((1 + cycle + 1 / cycle - 3) / 2 / 0.58)


def test_inconsistent_judgements_are_flagged_with_the_culprit():
    found = priorities([[1, 2, 4, "1/8"], [None, 1, 2, 4], [None, None, 1, 2], [None, None, None, 1]])
    assert found.consistency_ratio > 0.1 and "d against a is 8" in found.warning


@pytest.mark.parametrize("order", [5, 10, 20])
def test_random_indices_match_a_simulation(order):
    scale = np.log(np.arange(1, 10))
    upper = np.triu(np.random.default_rng(0).choice([*scale, *-scale[1:]], (400, order, order)), 1)
    largest = np.linalg.eigvals(np.exp(upper - upper.transpose(0, 2, 1))).real.max(axis=1)
    assert random_index(order) == pytest.approx((largest.mean() - order) / (order - 1), rel=0.04)


@pytest.mark.parametrize(
    ("matrix", "message"),
    [
        ([[1, 3], [3, 1]], "the reverse must be 0.333"),
        ([[1, 3], [1]], "2 rows of 2"),
        ([[2, 3], [None, 1]], "against itself"),
        ([[1, 12], [None, 1]], "Saaty's scale"),
        ([[1, None], [None, 1]], "no judgement"),
        ([[1, "1/0"], [1, 1]], "Write a number or a fraction"),
    ],
)
def test_a_faulty_matrix_is_explained(matrix, message):
    with pytest.raises(ValidationError, match=message):
        priorities(matrix)
