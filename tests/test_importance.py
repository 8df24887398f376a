import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import sstack_py as ss

MODELS = [
    ss.ForestRegressor(20),
    ss.ForestClassifier(20),
    ss.BootstrapStackRegressor("L", n_estimators=5, resamples=3),
    ss.AutoStackRegressor(n_estimators=10, estimators=[Ridge()]),
    ss.AutoStackClassifier(n_estimators=10),
    ss.IRBoostSHClassifier(4, n_trees=5),
    ss.BoostSHClassifier(2, n_trees=5, voting="hard"),
    ss.MultiViewStackClassifier(cv=2),
]


@pytest.mark.parametrize("model", MODELS, ids=lambda model: type(model).__name__)
def test_equals_brute_force(study, model):
    views, y = study
    views["rna"] = views["rna"].assign(site=["a", "b", None] * 40)
    views["protein"] = np.exp(2 * views["protein"]).round().mask(np.eye(90, 4, dtype=bool))
    classify = hasattr(model, "predict_proba")
    X, y = ss.join_views(views, y > 0.5 if classify else y)
    model.set_params(random_state=0).fit(X[::2], y[::2])
    X, y = X[1::2], y[1::2]
    found = ss.importance(model, X, y, n_repeats=2, random_state=0)

    def loss(table):
        predicted = model.predict_proba(table)[:, 1] if classify else model.predict(table)
        return np.mean((predicted - y) ** 2)

    def rises(view, columns):
        shuffled = (X[columns].iloc[donors].set_axis(X.index) for donors in found.donors[view])
        return [loss(X.assign(**part)) - loss(X) for part in shuffled]

    expected = [rises(v, X.filter(like=f"{v}::").columns) for v in found.views["view"]]
    expected += [rises(v, [f"{v}::{f}"]) for v, f in found.features[["view", "feature"]].values]
    table = pd.concat([found.views, found.features])
    np.testing.assert_allclose(table["importance"], np.mean(expected, axis=1), atol=1e-10)
    assert found.baseline == pytest.approx(loss(X))


def test_finds_the_signal_with_any_metric_and_n_jobs(study):
    views, y = study
    labels = y.gt(1).map({True: "case", False: "control"})
    model = ss.ForestClassifier(50, random_state=0).fit(views, labels)
    one, two = (
        ss.importance(model, views, labels[::-1], metric="auc", random_state=0, n_jobs=n)
        for n in (1, 2)
    )
    pd.testing.assert_frame_equal(one.features, two.features)
    assert one.features["feature"][:2].tolist() == ["g0", "g0"]
    assert one.pos_label == "case"


def test_a_model_of_shuffled_labels_has_no_important_feature():
    rng, beyond = np.random.default_rng(0), []
    for _ in range(4):
        X, y = rng.normal(size=(200, 100)), rng.random(200) < 0.5
        model = ss.ForestClassifier(30, random_state=0).fit(X[::2], y[::2])
        found = ss.importance(model, X[1::2], y[1::2], random_state=0)
        beyond.append(found.features["importance"].abs() > 2 * found.features["std"])
    assert np.mean(beyond) < 0.03
    assert "no better than a constant" in repr(found)


@pytest.mark.parametrize("n_copies", [1, 4])
def test_the_spread_is_that_between_test_sets(n_copies):
    rng = np.random.default_rng(0)

    def draw(n_copies):
        patients = np.repeat(np.arange(100), n_copies)
        X = rng.normal(size=(100, 2))
        return X[patients], (X[:, 0] + rng.normal(size=100))[patients], patients

    model, runs = ss.ForestRegressor(20, random_state=0).fit(*draw(1)), []
    for seed in range(40):
        X, y, patients = draw(n_copies)
        found = ss.importance(model, X, y, groups=patients, n_repeats=1, random_state=seed)
        runs.append(found.features.iloc[0])
    runs = pd.DataFrame(runs)
    assert runs["std"].mean() == pytest.approx(runs["importance"].std(), rel=0.3)


def test_a_pipeline_within_a_threshold(study):
    X, y = ss.join_views(*study)
    steps = make_pipeline(FunctionTransformer(np.tanh), ss.ForestClassifier(20, random_state=0))
    model = FixedThresholdClassifier(steps, threshold=0.8).fit(X[::2], y[::2] > 0)
    X, y = X[1::2], y[1::2] > 0
    found = ss.importance(model, X, y, metric="accuracy", random_state=0)
    assert found.baseline == pytest.approx(np.mean(model.predict(X) == y))
    plain = ss.importance(model.estimator_[-1], np.tanh(X), y, random_state=0)
    pd.testing.assert_frame_equal(ss.importance(model, X, y, random_state=0).views, plain.views)


@pytest.mark.parametrize("metric", ["concordance", "uno_c", "integrated_brier"])
def test_survival(metric):
    X, y = ss.join_views(*ss.datasets.make_survival(400))
    model = ss.ForestSurvival(50, random_state=0).fit(X[::2], y[::2])
    found = ss.importance(model, X[1::2], y[1::2], metric=metric, n_repeats=3, random_state=0)
    assert {"gene1", "stage"} <= set(found.features["feature"][:4]) and not found.notes
    assert found.features["importance"][0] > found.features["std"][0] > 0


def test_the_results_have_a_table_and_a_summary():
    views, y = ss.datasets.load_diabetes()
    model = ss.ForestRegressor(10, random_state=0).fit(views, y)
    found, why = ss.importance(model, views, y, n_repeats=1), ss.explain(model, views)
    is_view = found.table["feature"].isna()
    assert list(found.table["importance"][is_view]) == list(found.views["importance"])
    assert list(found.table["feature"][~is_view]) == list(found.features["feature"])
    total = why.table["baseline"] + why.table.filter(like="view_").sum(axis=1)
    np.testing.assert_allclose(total, model.predict(views))
    assert found.summary().startswith("Worsening of mse")
    assert why.summary() == repr(why)
