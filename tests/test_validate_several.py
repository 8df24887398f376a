"""Several models, of this package or another, on one new cohort."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import roc_auc_score

import sstack_py as ss
from benchmarks.studies import Study

FIXED = {
    "signal": "added",
    "absence": "staircase",
    "n_samples": 300,
    "n_views": 2,
    "repeated": False,
}


def cohorts(outcome):
    study = Study.random(0, outcome=outcome, **FIXED)
    return study.training(), study.new(400)


@pytest.mark.parametrize("joined", [False, True])
def test_each_takes_its_own_views_and_the_test_is_paired(joined):
    old, new = cohorts("even")
    clinic = old.views["view0"]
    models = {
        "all": ss.AutoStackRegressor(n_estimators=20, random_state=0).fit(old.views, old.y),
        "clinic": ss.ForestRegressor(20, random_state=0).fit({"view0": clinic}, old.y),
        "theirs": LinearRegression().fit(ss.join_views({"view0": clinic}), old.y),
    }
    result = ss.validate(models, ss.join_views(new.views) if joined else new.views, new.y)
    own = {"view0": new.views["view0"]}
    inputs = {"all": new.views, "clinic": own, "theirs": ss.join_views(own)}
    errors = {name: (model.predict(inputs[name]) - new.y) ** 2 for name, model in models.items()}
    found = result.table.query("metric == 'mse'").set_index("model")["value"]
    assert found.to_dict() == pytest.approx({name: one.mean() for name, one in errors.items()})
    for row in result.tests.query("metric == 'mse'").itertuples():
        expected = stats.ttest_rel(errors[row.model_a], errors[row.model_b]).confidence_interval()
        assert row.difference == found[row.model_a] - found[row.model_b]
        assert row.high - row.low == pytest.approx(np.ptp(expected), rel=0.1)
    assert result.by_pattern["pattern"].unique().tolist() == ["view0", "view0+view1"]
    assert "Differences:" in result.summary() and result.calibration["model"].nunique() == 3


def test_models_of_one_table_are_paired_on_the_samples_that_all_can_predict():
    old, new = cohorts("common class")
    for cohort in (old, new):
        cohort.views["view1"] = cohort.views["view1"].add_prefix("gene_")
    genes = old.views["view1"]
    models = {
        "clinic": ss.ForestClassifier(20, random_state=0).fit(old.views["view0"], old.y),
        "genes": LogisticRegression().fit(genes, old.y[genes.index]),
    }
    result, measured = ss.validate(models, new.views, new.y), new.views["view1"]
    assert result.predictions["model"].value_counts().tolist() == [len(measured)] * 2
    assert f"{400 - len(measured)} that not every model can predict" in result.statement
    area = roc_auc_score(
        new.y[measured.index] == "case", models["genes"].predict_proba(measured)[:, 0]
    )
    assert result.table.query("metric == 'auc'")["value"].iloc[1] == pytest.approx(area)
    assert result.net_benefit["model"].unique().tolist() == [*models, "treat all", "treat none"]


def test_scikit_survivals_models_with_curves_and_without():
    cox = pytest.importorskip("sksurv.linear_model").CoxPHSurvivalAnalysis()
    machine = pytest.importorskip("sksurv.svm").FastSurvivalSVM(random_state=0)
    old, new = cohorts("proportional")
    y = old.y.astype({"event": bool})[["event", "time"]].to_records(index=False)
    models = {"cox": cox.fit(old.views["view0"], y), "svm": machine.fit(old.views["view0"], y)}
    result = ss.validate(models, new.views["view0"], new.y, horizon=3)
    found = result.table.pivot(index="metric", columns="model", values="value")
    assert found.loc["auc"].min() > 0.65 and found["cox"].notna().all()
    assert np.isnan(found.loc["brier", "svm"]) and set(result.calibration["model"]) == {"cox"}
    assert result.risk_groups("cox").cutoffs == "these samples"


def test_equal_models_seldom_differ():
    rng, p_values = np.random.default_rng(0), []
    X = pd.DataFrame({"a": [-1.0, 1.0], "b": [-1.0, 1.0]})
    models = {name: LogisticRegression().fit(X[[name]], [0, 1]) for name in X}
    for _ in range(30):
        y = np.arange(50) < 12
        X = pd.DataFrame(rng.normal(size=(50, 2)) + y[:, None], columns=["a", "b"])
        p_values.append(ss.validate(models, X, 1 * y).tests.set_index("metric")["p_value"]["auc"])
    assert np.mean(np.less(p_values, 0.05)) <= 0.1 and 0.4 < np.mean(p_values) < 0.65


def test_models_that_read_the_events_differently_are_refused():
    views, y = ss.datasets.make_survival(60)
    models = {
        name: ss.ForestSurvival(5).fit(views, y.assign(event=y["event"] + lowest))
        for name, lowest in (("0 and 1", 0), ("1 and 2", 1))
    }
    with pytest.raises(ss.InputError, match="events in different codes"):
        ss.validate(models, views, y.assign(event=1))
    assert len(ss.validate(models, views, y.astype({"event": bool})).tests)


def test_bad_models(study):
    views, y = study
    numbers = ss.ForestRegressor(5).fit(views, y)
    with pytest.raises(ss.InputError, match="same outcome, but 'a' predicts numbers"):
        ss.validate({"a": numbers, "b": ss.ForestClassifier(5).fit(views, y > 0)}, views, y)
    with pytest.raises(ss.InputError, match="has them in several views: 'g0'"):
        ss.validate(LinearRegression().fit(views["rna"], y), views, y)
    with pytest.raises(ss.InputError, match="Unknown view 'RNA'"):
        ss.validate(numbers, {"RNA": views["rna"], "lipid": views["lipid"]}, y)
    with pytest.raises(ss.InputError, match="is empty"):
        ss.validate({}, views, y)
