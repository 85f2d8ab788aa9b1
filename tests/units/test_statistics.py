import numpy as np
import pandas as pd
import pytest

from landslip.factors.definition import FLAT, Factor
from landslip.units.statistics import Summary


def summarised(factor, ids, values):
    summary = Summary(factor, max(ids))
    for part in np.array_split(np.arange(len(ids)), 3):
        summary.add(np.array(ids)[part], np.array(values, "f4")[part])
    return summary.result()


def test_mean_and_spread_agree_with_pandas():
    generator = np.random.default_rng(0)
    ids, values = generator.integers(0, 9, 500), generator.normal(4000, 2, 500).astype("f4")
    values[::7] = np.nan
    groups = pd.Series(values.astype(float)).groupby(ids)
    typical, spread = summarised(Factor("f"), ids, values)
    np.testing.assert_allclose(
        [typical[1:], spread[1:]], [groups.mean()[1:], groups.std(ddof=0)[1:]], rtol=1e-5
    )


def test_aspect_is_averaged_around_the_circle():
    typical, spread = summarised(Factor("aspect", "circular"), [1, 1, 1, 2], [350, 30, FLAT, FLAT])
    assert typical[1:] == pytest.approx([10, FLAT]) and spread[1] == pytest.approx(
        1 - np.cos(np.radians(20)), rel=1e-4
    )


def test_categories_take_the_majority_and_never_a_mean():
    factor = Factor("rock", "categorical", categories={0: "a", 5: "b", 10: "c"})
    typical, share = summarised(factor, [1, 1, 1, 3], [10, 0, 10, 0])
    np.testing.assert_allclose([typical[1:], share[1:]], [[10, np.nan, 0], [2 / 3, np.nan, 1]])
