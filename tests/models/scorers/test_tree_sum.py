import os
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from landslip.models.scorers.tree_sum import MAX_DEPTH, Tree, TreeSum

LEVELS = np.array([0, 4, 0])


def random_tree(random, splits, chain=False):
    left, right = np.full((2, 2 * splits + 1), -1)
    leaves = [0]
    for split in range(splits):
        node = leaves.pop(-1 if chain else random.integers(len(leaves)))
        left[node], right[node] = 2 * split + 1, 2 * split + 2
        leaves += [left[node], right[node]]
    column = random.integers(3, size=len(left))
    threshold = np.where(
        column == 1, random.integers(8, size=len(left)), random.integers(300, size=len(left))
    )
    return Tree(left, right, column, threshold, random.uniform(0, 0.1, len(left)))


def walk(tree, X):
    node = np.zeros(len(X), int)
    while (inner := tree.left[node] >= 0).any():
        value, threshold = X[np.arange(len(X)), tree.column[node]], tree.threshold[node]
        named = (value == threshold // 2) | ((value == 4) & (threshold % 2 == 1))
        goes_left = np.where(tree.column[node] == 1, ~named, value <= threshold)
        node = np.where(inner, np.where(goes_left, tree.left[node], tree.right[node]), node)
    return tree.value[node]


@pytest.mark.parametrize("sizes", [[0], [1], [0, 2, 3, 4, 7], [255, 256, 1, 5000, 0, 9, 300, 2]])
def test_matches_a_walk_down_each_tree(sizes):
    random = np.random.default_rng(len(sizes))
    trees = [random_tree(random, size) for size in sizes]
    trees += [random_tree(random, MAX_DEPTH, chain=True)] * (len(sizes) > 1)
    X = random.integers([-5, 0, -5], [305, 5, 305], (9000, 3)).astype(np.float32)
    scorer = TreeSum.of(trees, LEVELS, 0.05, log_odds=False)
    scorer.check(3)
    np.testing.assert_allclose(scorer.score(X), 0.05 + sum(walk(tree, X) for tree in trees), atol=1e-7)


@pytest.mark.parametrize(
    "name", ["split_thresholds", "split_slots", "tree_starts", "column_starts", "levels"]
)
def test_an_index_out_of_range_is_refused(name):
    scorer = TreeSum.of([random_tree(np.random.default_rng(0), 20)], LEVELS, 0, log_odds=False)
    damaged = getattr(scorer, name).copy()
    damaged[-1] = np.iinfo(damaged.dtype).max
    with pytest.raises(ValueError, match="invalid"):
        replace(scorer, **{name: damaged}).check(3)


def test_kernels_agree_on_a_processor_without_wide_vectors(simulate, tmp_path):
    study = simulate(600)
    np.save(tmp_path / "X.npy", study.X)
    predictors = {method: study.fit(method).predictor_ for method in ("random_forest", "svm")}
    for method, predictor in predictors.items():
        predictor.save(tmp_path / method)
    code = (
        "import sys, numpy as np; from landslip.models.predictor import Predictor\n"
        "for name in sys.argv[1:]: np.save(name, Predictor.load(name).score(np.load('X.npy')))"
    )
    generic = os.environ | {"NUMBA_CPU_NAME": "generic", "NUMBA_CACHE_DIR": str(tmp_path)}
    subprocess.run([sys.executable, "-c", code, *predictors], cwd=tmp_path, env=generic, check=True)
    for method, predictor in predictors.items():
        np.testing.assert_allclose(np.load(tmp_path / f"{method}.npy"), predictor.score(study.X), atol=1e-5)
