"""Survival at a horizon, net benefit, and each stratum's own censoring."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import BaseEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

import sstack_py as ss
from sstack_py.outcomes import AtHorizon, Survival


class Truth(BaseEstimator):
    """Survival at the hazard exp(x) / 4, times a factor."""

    def __init__(self, factor=1.0):
        self.factor = factor

    def fit(self, X=None, y=None):
        self.is_fitted_ = True
        return self

    def predict(self, X):
        return np.asarray(X)[:, 0]

    def predict_survival(self, X, times):
        return np.exp(-np.outer(self.factor * np.exp(self.predict(X)) / 4, times))


def simulate(n, mean_follow_up=5.0, seed=0):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame({"x": rng.normal(size=n)})
    times, followed = rng.exponential(4 / np.exp(X["x"])), rng.exponential(mean_follow_up, n)
    return X, pd.DataFrame({"time": np.minimum(times, followed), "event": times <= followed}), times


def values(table):
    return table.set_index("metric")["value"]


@given(st.integers(0, 2**32), st.booleans())
def test_scores_at_a_horizon_equal_scikit_survivals(seed, tied):
    theirs = pytest.importorskip("sksurv.metrics")
    estimate = pytest.importorskip("sksurv.nonparametric").kaplan_meier_estimator
    X, y, _ = simulate(80, seed=seed)
    X, y = X.round(1), y.to_numpy(float)
    y[:, 0], y[:2] = np.ceil(y[:, 0]) if tied else y[:, 0], [[99, 0], [1, 1]]
    outcome = AtHorizon.of(Survival().for_scoring(y), 2.0)
    outputs = outcome.outputs_of(Truth(), X)
    # scikit-survival overweights a death that is tied with censoring; this parts them.
    data, alive = (
        outcome.for_estimator(y - np.outer(y[:, 1], [1e-9, 0])),
        outputs[:, outcome.column],
    )
    times, curve = estimate(data["event"], data["time"])
    expected = {
        "auc": theirs.cumulative_dynamic_auc(data, data, 1 - alive, 2)[0].item(),
        "brier": theirs.brier_score(data, data, alive, 2)[1].item(),
        "observed_expected": (1 - curve[times <= 2][-1]) / (1 - alive).mean(),
    }
    assert {name: outcome.score(name, y, outputs) for name in expected} == pytest.approx(expected)


def test_scores_and_net_benefit_are_those_of_the_uncensored_times():
    X, y, times = simulate(4000)
    result, model = ss.validate(Truth(1.5).fit(), X, y, horizon=3), Truth(1.5)
    risks, dead = 1 - model.predict_survival(X, [3])[:, 0], times <= 3
    truth = [roc_auc_score(dead, risks), np.mean((dead - risks) ** 2), dead.mean() / risks.mean()]
    found = values(result.table)
    assert found[["auc", "brier", "observed_expected"]].tolist() == pytest.approx(truth, abs=0.012)
    curves = result.net_benefit.pivot(index="threshold", columns="model", values="net_benefit")
    for threshold in (0.1, 0.3, 0.5, 0.7):
        worth = np.where(dead, 1, -threshold / (1 - threshold))
        expected = {
            "Truth": (worth * (risks >= threshold)).mean(),
            "treat all": worth.mean(),
            "treat none": 0,
        }
        assert curves.loc[threshold].to_dict() == pytest.approx(expected, abs=0.025)
    assert result.calibration["of"].unique().tolist() == ["event by time 3"]
    plain = ss.validate(model.fit(), X[:300], y[:300])
    assert plain.net_benefit.empty and plain.horizon is None
    with_horizon = values(ss.validate(model, X[:300], y[:300], horizon=3).table)
    assert with_horizon[:3].to_dict() == values(plain.table)[:3].to_dict()  # All but the slope.


def test_net_benefit_and_observed_expected_for_two_classes():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(200, 2))
    y = np.where(X[:, 0] + rng.logistic(size=200) > 1, "case", "control")
    result = ss.compare(X, y, [LogisticRegression()], repeats=2, random_state=0)
    own = result.predictions.query("model == 'LogisticRegression'")
    is_case, treated = own["observed"] == "case", own["proba_case"] >= 0.2
    curves = result.net_benefit.query("threshold == 0.2").set_index("model")["net_benefit"]
    assert curves["LogisticRegression"] == pytest.approx(
        (treated & is_case).mean() - (treated & ~is_case).mean() / 4
    )
    assert curves["treat all"] == pytest.approx(is_case.mean() - (~is_case).mean() / 4)
    ratio = values(result.table.query("model == 'LogisticRegression'"))["observed_expected"]
    assert ratio == pytest.approx(is_case.mean() / own["proba_case"].mean(), abs=1e-3)


def test_sites_that_differ_only_in_follow_up_score_alike():
    site = np.repeat(["long", "short", "too short"], [2500, 2500, 100])
    X, y, _ = simulate(len(site), pd.Series(site).map({"long": 20, "short": 3, "too short": 0.2}))
    result = ss.validate(Truth().fit(), X, y, by=site, horizon=3)
    found = result.by_level.pivot(index="metric", columns="level", values="value")
    for metric, within in (
        ("brier", 0.015),
        ("integrated_brier", 0.015),
        ("observed_expected", 0.06),
    ):
        assert found.loc[metric, "short"] == pytest.approx(found.loc[metric, "long"], abs=within)
        assert np.isnan(found.loc[metric, "too short"])
    alone = values(ss.validate(Truth().fit(), X[:2500], y[:2500], horizon=3).table)
    own = ["uno_c", "auc", "brier", "observed_expected"]
    assert found["long"][own].tolist() == pytest.approx(alone[own].tolist())


def test_a_study_that_ends_at_the_horizon_is_scored_there():
    X, _, times = simulate(300)
    y = pd.DataFrame({"time": np.minimum(times, 5), "event": times <= 5})
    found = values(ss.validate(Truth().fit(), X, y, horizon=5).table)
    assert found["auc"] == pytest.approx(roc_auc_score(times <= 5, X["x"]))


@pytest.mark.parametrize(
    ("horizon", "message"),
    [(1826, "must lie from the first event"), (0, "unit of the times"), ("5y", "must be a number")],
)
def test_a_horizon_outside_the_follow_up_is_refused(horizon, message):
    with pytest.raises(ss.InputError, match=message):
        ss.compare(*simulate(60)[:2], ["linear"], horizon=horizon)


def test_a_horizon_is_only_for_survival(study):
    with pytest.raises(ss.InputError, match="horizon is for survival; the outcome is numbers"):
        ss.compare(*study, ["linear"], horizon=5)


def test_plots_at_the_horizon_show_the_tables_numbers():
    pyplot = pytest.importorskip("matplotlib.pyplot")
    X, y, _ = simulate(200)
    result = ss.compare(X, y, ["linear"], repeats=1, horizon=2, random_state=0)
    false, true = ss.plot.roc(result).lines[0].get_data()
    area = values(result.table.query("model == 'linear'"))["auc"]
    assert np.trapezoid(true, false) == pytest.approx(area)
    ax, benefit = ss.plot.decision_curve(result), result.net_benefit["net_benefit"]
    assert np.concatenate([line.get_ydata() for line in ax.lines]) == pytest.approx(
        benefit.to_numpy()
    )
    assert ax.get_title("left") == "Event by time 2"
    assert ss.plot.comparison(result, "brier").get_xlabel() == "Brier score at time 2"
    with pytest.raises(ss.InputError, match="not scored at that time"):
        ss.plot.roc(result, horizon=3)
    with pytest.raises(ss.InputError, match="drawn at one time"):
        ss.plot.decision_curve(Truth().fit(), X, y)
    pyplot.close("all")
