import numpy as np
import pytest
from sklearn.ensemble import RandomForestClassifier


@pytest.fixture(scope="module")
def described(simulate):
    study = simulate(1500)
    model = study.fit("random_forest", params={"n_estimators": 100, "min_samples_leaf": 1})
    return study, model, model.describe(study.X, study.y)


def test_out_of_bag_error_foretells_the_error_on_new_rows(described, simulate):
    _, model, tables = described
    curve, new = tables["oob_error"], simulate(5000, seed=1)
    assert curve.trees.tolist() == list(range(1, 101))
    assert curve.error.iloc[-1] == pytest.approx((model.predict(new.X) != new.y).mean(), abs=0.03)
    assert curve.error.iloc[-1] < curve.error.iloc[0] - 0.03


def test_shuffling_finds_the_factors_that_matter(described):
    decrease = described[2]["forest_importance"].set_index("factor").mean_decrease_accuracy
    assert decrease.nlargest(2).index.tolist() == ["slope", "rock"]
    assert abs(decrease["noise"]) < 0.01 < decrease["aspect"]


def test_gini_decrease_agrees_with_scikit_learn(described):
    study, model, tables = described
    gini = tables["forest_importance"].mean_decrease_gini
    # Pure leaves remove all of the root's impurity.
    assert gini.sum() == pytest.approx(2 * study.y.mean() * (1 - study.y.mean()), abs=0.005)
    rows = model.method_.bins_.transform(model.encoding_.transform(study.X))
    peer = RandomForestClassifier(100, random_state=0).fit(rows, study.y).feature_importances_
    np.testing.assert_allclose(gini / gini.sum(), np.add.reduceat(peer, [0, 1, 6, 7, 9]), atol=0.015)
