import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from landslip.models.outcome import Outcome
from landslip.samples.folds import Fold, k_folds
from landslip.samples.table import Role, Rows
from landslip.validation.measures import auc_test
from landslip.validation.ranking import rank_models
from landslip.validation.resampling import BlockBootstrap, holm, selection_optimism


def blocky(seed, count=2000):
    """Scores whose skill differs from block to block, as it does from valley to valley."""
    generator = np.random.default_rng(seed)
    label, block = generator.integers(0, 2, count), generator.integers(0, 60, count)
    scores = label * generator.normal(1, 0.8, 60)[block] + generator.normal(size=count)
    rows = Rows.of(
        Role.SAMPLE,
        scores[:, None],
        np.arange(count),
        label=label,
        block=block,
        slope=generator.random(count),
    )
    return rows, scores, k_folds(rows, "spatial_kfold", 5, 0)


def test_the_score_is_the_mean_over_folds():
    rows, scores, folds = blocky(0)
    expected = np.mean([roc_auc_score(rows.label[fold.test], scores[fold.test]) for fold in folds])
    assert BlockBootstrap(rows, 0).mean_auc([(fold, scores) for fold in folds]).value == pytest.approx(
        expected
    )


def test_block_intervals_cover_where_the_papers_do_not():
    by_block, by_sample, values = [], [], []
    for seed in range(60):
        rows, scores, folds = blocky(seed)
        result, naive = (
            BlockBootstrap(rows, 0).mean_auc([(fold, scores) for fold in folds]),
            auc_test(scores, rows.label, rows.weight, rows.group),
        )
        values.append(result.value)
        by_block.append(result.interval())
        by_sample.append((naive["auc_low"], naive["auc_high"]))
    covered = [
        np.mean([low < np.mean(values) < high for low, high in intervals])
        for intervals in (by_block, by_sample)
    ]
    assert covered[0] > 0.87 and covered[1] < 0.8


def test_equals_show_no_real_difference_and_a_model_with_its_own_split_is_left_out():
    rows, scores, folds = blocky(0)
    noise = np.random.default_rng(5).normal(size=(3, len(rows)))
    models = {
        "a": scores + noise[0] / 2,
        "b": scores + noise[1] / 2,
        "poor": scores + 3 * noise[2],
        "own": rows.label * 1.0,
    }
    outcomes = {
        name: Outcome(folds, np.tile(values, (5, 1)), values, "spatial_kfold")
        for name, values in models.items()
    }
    shared = {name: ["spatial_kfold", *["split"] * (name != "own")] for name in models}
    ranking, pairs, candidates = rank_models(rows, outcomes, shared, 0)
    real = pairs.set_index(["model", "other"])["real_difference"]
    assert not real["a", "b"] and real["a", "poor"] and real["a", "slope alone"]
    assert set(candidates) == {"a", "b", "poor"} and "own" not in {*pairs["model"], *pairs["other"]}
    assert ranking.set_index("model")["auc"]["slope alone"] == pytest.approx(0.5, abs=0.04)


def test_picking_the_best_of_useless_models_is_allowed_for():
    rows, scores, folds = blocky(0, 600)
    bootstrap, generator = BlockBootstrap(rows, 0), np.random.default_rng(0)
    useless = [bootstrap.mean_auc([(fold, generator.random(600)) for fold in folds]) for _ in range(20)]
    best = max(result.value for result in useless)
    assert best > 0.53 and best - selection_optimism(useless) == pytest.approx(0.5, abs=0.025)
    assert selection_optimism([*useless, bootstrap.mean_auc([(fold, scores) for fold in folds])]) < 0.001


def test_holm():
    assert holm(np.array([0.01, 0.04, 0.03, 0.005])) == pytest.approx([0.03, 0.06, 0.06, 0.02])


@pytest.mark.parametrize(("slides", "blocks"), [(12, 36), (200, 6)])
def test_few_landslides_or_blocks_do_not_flatter_the_interval(slides, blocks):
    """A shift of 1.81 standard deviations is an AUC of 0.9."""
    generator, label = np.random.default_rng(0), (np.arange(slides + 600) < slides).astype(int)
    rows = Rows.of(
        Role.SAMPLE, label[:, None], np.arange(len(label)), label=label, block=np.arange(len(label)) % blocks
    )
    folds, bootstrap, lows = k_folds(rows, "spatial_kfold", 3, 0), BlockBootstrap(rows, 0), []
    for _ in range(100):
        scores = 1.812 * label + generator.normal(size=len(label))
        lows.append(bootstrap.estimate([(fold, scores) for fold in folds])[1])
    assert np.mean(np.array(lows) > 0.9) <= 0.04 and np.median(lows) > 0.65


def test_a_model_that_only_repeats_elevation_does_not_beat_that_baseline():
    generator = np.random.default_rng(0)
    label = np.arange(600) % 2
    elevation = generator.normal(2000 - 600 * label, 400)
    rows = Rows.of(Role.SAMPLE, elevation[:, None], np.arange(600), label=label, block=np.arange(600) // 20)
    folds = [Fold("spatial_kfold", n + 1, rows.block % 3 != n, rows.block % 3 == n) for n in range(3)]
    outcomes = {"model": Outcome(folds, np.tile(-elevation, (3, 1)), -elevation, "spatial_kfold")}
    ranking, pairs, _ = rank_models(rows, outcomes, {"model": ["split", "spatial_kfold"]}, 0, elevation)
    scores = ranking.set_index("model")["auc"]
    assert scores["elevation alone"] == scores["model"] == pytest.approx(0.856, abs=0.03)
    assert len(pairs) == 1 and not pairs["real_difference"].any()
