import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from sklearn.exceptions import NotFittedError
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import Ridge
from sklearn.model_selection import FixedThresholdClassifier, TunedThresholdClassifierCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import sstack_py as ss
from sstack_py.evaluation import calibration_table, predict_cohort


def halves(views, y):
    X, y = ss.join_views(views, y)
    return X[::2], y[::2], X[1::2], y[1::2]


def row(table, metric):
    return table.query("metric == @metric").iloc[0]


@pytest.fixture(scope="module")
def biopsies():
    return halves(*ss.datasets.load_breast_cancer())


@pytest.fixture(scope="module")
def diabetes():
    X, y, X_new, y_new = halves(*ss.datasets.load_diabetes())
    return ss.ForestRegressor(30, random_state=0).fit(X, y), X_new, y_new


def test_scores_overall_by_pattern_and_by_level(diabetes):
    model, X, y = diabetes
    errors = (model.predict(X) - y) ** 2
    result = ss.validate(model, X, y.iloc[:9:-1], by="sex")
    errors, X = errors[10:], X[10:]
    mse = row(result.table, "mse")
    assert mse["value"] == pytest.approx(errors.mean())
    assert mse["high"] - mse["low"] == pytest.approx(2 * 1.96 * errors.sem(), rel=0.2)
    first = row(result.by_pattern.query("pattern == 'clinic'"), "mse")
    alone = X["bmi::bmi"].isna()
    assert (first["n_samples"], first["value"]) == (
        alone.sum(),
        pytest.approx(errors[alone].mean()),
    )
    levels = result.by_level.query("metric == 'mse'")["value"]
    assert levels.tolist() == pytest.approx(errors.groupby(X["clinic::sex"]).mean().tolist())
    bands = result.calibration
    assert np.average(bands["observed"], weights=bands["n_samples"]) == pytest.approx(y[10:].mean())
    assert not result.notes and "clinic+bmi+serum" in repr(result)


def test_repeated_patients_do_not_narrow_the_interval(diabetes):
    model, X, y = diabetes
    X, y = X.dropna(), y[X.dropna().index]
    again = np.repeat(np.arange(len(y)), 6)
    X_again, y_again = X.iloc[again].reset_index(drop=True), y.iloc[again].to_numpy()
    once = row(ss.validate(model, X, y).table, "r")
    for groups in (again, None):
        found = row(ss.validate(model, X_again, y_again, groups).table, "r")
        assert found["high"] - found["low"] > 0.7 * (once["high"] - once["low"])
    one_study = row(ss.validate(model, X, y, np.zeros(len(y))).table, "r")
    assert one_study["high"] - one_study["low"] > 0.1


def test_notes_on_training_ids_and_shifted_views(study, tmp_path):
    views, y = study
    y = y.sample(frac=1, random_state=0)
    model = ss.ForestRegressor(10).fit(views, y[:70])
    assert ss.validate(model, views, y[60:]).notes[0].startswith("10 of these 60 ids were also")
    ss.save(model, tmp_path / "model.sstack")
    saved = ss.load(tmp_path / "model.sstack")
    assert "could not be checked" in ss.validate(saved, views, y[60:]).notes[0]
    moved = ss.validate(model, views | {"rna": views["rna"] + 1.5}, y[70:])
    assert moved.shifts["view"].tolist() == ["rna"] and "'rna'" in moved.notes[0]


@pytest.mark.parametrize("wrapper", ["pipeline", "fixed", "frozen", "tuned", "nested"])
def test_a_wrappers_own_calls_are_scored(wrapper, biopsies):
    X, y, X_new, y_new = biopsies
    forest, eager = (
        ss.ForestClassifier(15, random_state=0),
        {"threshold": 0.1, "pos_label": "malignant"},
    )
    pipeline = make_pipeline(StandardScaler(), forest)
    model = {
        "pipeline": lambda: pipeline,
        "fixed": lambda: FixedThresholdClassifier(forest, **eager),
        "frozen": lambda: FixedThresholdClassifier(FrozenEstimator(forest.fit(X, y)), **eager),
        "tuned": lambda: TunedThresholdClassifierCV(forest, cv=2),
        "nested": lambda: FixedThresholdClassifier(pipeline, **eager),
    }[wrapper]().fit(X, y)
    result, called = ss.validate(model, X_new, y_new[::-1]), model.predict(X_new)
    assert result.predictions["predicted"].tolist() == called.tolist()
    specificity = metrics.recall_score(y_new, called, pos_label="benign")
    assert row(result.table, "specificity")["value"] == pytest.approx(specificity)
    area = metrics.roc_auc_score(y_new, model.predict_proba(X_new)[:, 1])
    assert row(result.table, "auc")["value"] == pytest.approx(area)


def test_a_flawless_small_cohort_still_has_an_interval_and_one_class_is_scored(biopsies):
    X, y, X_new, y_new = biopsies
    model = ss.ForestClassifier(15, random_state=0).fit(X, y)
    easy = y_new[model.predict(X_new) == y_new].groupby(y_new).head(5)
    recall = row(ss.validate(model, X_new.loc[easy.index], easy).table, "recall")
    assert recall[["value", "low"]].tolist() == pytest.approx([1, 0.478], abs=1e-3)
    benign = ss.validate(model, X_new, y_new.where(y_new == "benign"))
    assert benign.pos_label == "malignant" and np.isnan(row(benign.table, "auc")["value"])
    assert row(benign.table, "specificity")["value"] > 0.9


def test_survival_within_the_models_follow_up():
    estimate = pytest.importorskip("sksurv.nonparametric").kaplan_meier_estimator
    X, y, X_new, y_new = halves(*ss.datasets.make_survival(600))
    short = y.assign(time=y["time"].clip(upper=3), event=y["event"] * (y["time"] <= 3))
    model = ss.ForestSurvival(50, random_state=0).fit(X, short)
    result = ss.validate(model, X_new, y_new)
    assert row(result.table, "concordance")["value"] == pytest.approx(model.score(X_new, y_new))
    assert result.outcome.times.max() <= 3 and result.table["value"].notna().all()

    bands = calibration_table(predict_cohort(model, X_new, y_new, horizon=2), time=2)
    dead = 1 - model.predict_survival(X_new, [2]).mean()
    assert np.average(bands["predicted"], weights=bands["n_samples"]) == pytest.approx(dead)
    with pytest.raises(ss.InputError, match=r"must lie from the first event, at .* to 3,"):
        predict_cohort(model, X_new, y_new, horizon=5)

    high = y_new[model.predict(X_new) > np.median(model.predict(X_new))]
    _, curve, band = estimate(high["event"] > 0, high["time"], conf_type="log-log")
    ours = result.risk_groups(n_groups=2).curves.query("group == 'high' and time > 0")
    np.testing.assert_allclose(ours[["survival", "low", "high"]].T, [curve, *band], atol=1e-4)


def test_bad_input(diabetes):
    model, X, y = diabetes
    with pytest.raises(ss.InputError, match=r"must be a fitted estimator.*got str"):
        ss.validate("forest", X, y)
    with pytest.raises(NotFittedError):
        ss.validate(make_pipeline(Ridge()), X, y)
    with pytest.raises(NotFittedError):
        ss.validate(ss.ForestRegressor(), X, y)
    with pytest.raises(ss.InputError, match="no group for sample"):
        ss.validate(model, X, y, pd.Series(1, y.index[5:]))
    with pytest.raises(ss.InputError, match="Only 1 sample"):
        ss.validate(model, X, y[:1])


def test_many_patterns_are_scored_together():
    rng, ids = np.random.default_rng(0), pd.Index([f"S{number}" for number in range(600)])
    views = {f"v{k}": pd.DataFrame({"x": rng.normal(size=600)}, ids) for k in range(7)}
    y = views["v0"]["x"].rename("y") + rng.normal(size=600)
    model = ss.ForestRegressor(5).fit(views, y)
    some = {name: view[(rng.random(600) < 0.5) | (name == "v0")] for name, view in views.items()}
    sizes = ss.validate(model, some, y).by_pattern.query("metric == 'mse'")
    assert len(sizes) == 21 and sizes["pattern"].iloc[-1] == "other patterns"
    assert sizes["n_samples"].sum() == 600
