"""Biomarkers where few samples carry the evidence, and the panel's shortlist and shrinking."""

import numpy as np
import pandas as pd
import pytest

import sstack_py as ss
from benchmarks.findings import OUTCOMES, outcome_of
from sstack_py.explanation import _panel, _scan
from sstack_py.explanation._association import RatioModel, Units
from sstack_py.explanation._likelihoods import Cox, Logistic


def markers(X, y, **options):
    return ss.biomarkers(pd.DataFrame(X).add_prefix("x"), y, n_jobs=1, random_state=0, **options)


def test_coxs_variances_are_the_diagonal_of_its_information_with_ties_and_gaps():
    rng = np.random.default_rng(0)
    y = np.column_stack([rng.integers(1, 6, 30), rng.random(30) < 0.7]).astype(float)
    fit = Cox(y)(rng.normal(size=(1, 30)), rng.random((1, 30)) < 0.8)
    np.testing.assert_allclose(fit.variances()[0], np.diag(fit.weigh(np.eye(30))), atol=1e-12)


def test_the_share_left_is_one_less_the_weighted_mean_of_the_hat_values():
    rng = np.random.default_rng(0)
    design = np.vstack([np.ones(40), rng.normal(size=(2, 40))])
    y = 1.0 * (2 * design[1] + rng.logistic(size=40) > 0)
    model = RatioModel.of(Logistic(y), design, Units(None))
    chances = 1 / (1 + np.exp(-model.slopes[0] @ design))
    weights = chances * (1 - chances)
    hats = (np.linalg.qr((design * np.sqrt(weights)).T)[0] ** 2).sum(axis=1)
    assert model._share_left[0] == pytest.approx(1 - np.average(hats, weights=weights), abs=1e-5)


@pytest.mark.parametrize("kind", ["classes", "survival"])
def test_covariates_that_nearly_separate_a_rare_outcome_make_no_findings(kind):
    p_values = []
    for seed in range(6):
        rng = np.random.default_rng(seed)
        given = pd.DataFrame(rng.normal(size=(200, 4)), columns=list("abcd"))
        X = rng.normal(size=(200, 500)) + (given[["a", "b"]] ** 2).sum(axis=1).to_numpy()[:, None]
        times = rng.exponential(np.exp(-given["a"]))
        y = pd.DataFrame({"time": times, "event": times <= np.sort(times)[7]})
        y = (
            y["event"]
            if kind == "classes"
            else y.clip(upper=np.sort(times)[7]).assign(event=y.event)
        )
        p_values += markers(X, y, adjust=given, panel_size=0).table["p_value"].dropna().tolist()
    assert len(p_values) > 2000 and 0.01 < np.mean(np.array(p_values) < 0.05) < 0.06


def test_gaps_do_not_make_a_straight_covariate_seem_curved():
    rng = np.random.default_rng(0)
    age, X = pd.Series(rng.normal(size=100), name="age"), rng.normal(size=(100, 300))
    X = np.where(rng.random(X.shape) < 0.7, np.nan, X)
    y = outcome_of(age.to_numpy(), "survival", rng)
    straight, bent = (
        markers(X + shape.to_numpy()[:, None], y, adjust=age, panel_size=0)
        for shape in (2 * age, age**2)
    )
    assert "curve" not in "".join(straight.notes) and "curve" in "".join(bent.notes)
    assert straight.found.empty and bent.found.empty


def test_rare_features_of_a_skewed_outcome_seldom_seem_to_differ_between_sites():
    rng = np.random.default_rng(0)
    X, sites = 1.0 * (rng.random((240, 2000)) < 0.06), pd.Series(np.repeat(list("abc"), 80))
    table = markers(X, rng.lognormal(size=240), by=sites, panel_size=0).table
    assert 0.01 < (table["p_heterogeneity"] < 0.05).mean() < 0.06
    assert (table["p_heterogeneity"] < 0.001).sum() <= 5


def test_the_direction_is_the_tests_where_three_outcomes_reverse_the_mean():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(200, 2))
    y = np.exp(0.6 * X[:, 0] + rng.normal(size=200))
    y[np.argsort(X[:, 0])[:3]] = 60, 80, 100
    result = markers(X, y, panel_size=0)
    first = result.found.iloc[0]
    assert (first["feature"], first["direction"]) == ("x0", 1) and first["effect"] < 0
    assert "ranks" in "".join(result.notes)


@pytest.mark.parametrize("kind", OUTCOMES)
def test_the_folds_shortlist_changes_no_score(kind, monkeypatch):
    rng = np.random.default_rng(0)
    X, age = rng.normal(size=(150, 600)), pd.Series(rng.normal(size=150), name="age")
    X[:, 1:] += 2 * age.to_numpy()[:, None]
    y = outcome_of(X[:, :3].sum(axis=1) - 3 * age.to_numpy(), kind, rng)
    X[:15, 0] = np.nan
    monkeypatch.setattr(_scan, "_SHORTEST_LIST", 5)
    short = markers(X, y, adjust=age)
    monkeypatch.setattr(_scan, "_SHORTEST_LIST", 600)
    assert len(short.panel) > 1
    pd.testing.assert_frame_equal(short.panel_scores, markers(X, y, adjust=age).panel_scores)


def test_a_rare_mutation_is_shrunk_as_its_few_carriers_deserve(monkeypatch):
    rng = np.random.default_rng(0)
    x = 1.0 * (np.arange(200) < 5)
    y = 4 * x + rng.normal(size=200)
    monkeypatch.setattr(_panel, "_PENALTIES", np.array([[1, 10], [1, _panel._LEFT_OUT]]))
    monkeypatch.setattr(_panel, "_HAS_PANEL", np.array([True, False]))
    weight = markers(x, y).panel_model.member_table()["weight"]["x0"]
    # The penalty is for half of the contrast, as it would be were half the samples carriers.
    centred = x - x.mean()
    assert weight == pytest.approx(centred @ y / (centred @ centred + 10 / 4), rel=1e-3)


def test_the_gains_interval_holds_that_of_the_panel_that_ships():
    truth, held = pd.Series(0.3, ["x0", "x1", "x2"]), []
    for seed in range(20):
        rng = np.random.default_rng(seed)
        X = rng.normal(size=(150, 200))
        y = X[:, :3] @ truth.to_numpy() + rng.normal(size=150)
        if len((result := markers(X, y)).panel):
            misses = result.panel_model.member_table()["weight"].sub(truth, fill_value=0)
            gain = truth @ truth + y.mean() ** 2 - misses @ misses
            low, high = result.panel_gain.set_index("metric").loc["mse", ["low", "high"]]
            held.append(low <= gain <= high)
    assert len(held) > 12 and sum(held) >= len(held) - 1


def test_a_panel_takes_no_feature_that_few_carry_unless_it_is_the_strongest():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(np.c_[rng.normal(size=(300, 2)), np.eye(60)[np.arange(300) % 60][:, :3]])
    X = X.add_prefix("x")
    y = X["x0"] + X["x1"] + 6 * X["x2"] + 0.3 * rng.normal(size=300)
    result = ss.biomarkers(X, y, random_state=0)
    assert result.table.set_index("feature").loc["x2", "q_value"] < 0.1
    assert set(result.panel["feature"]) == {"x0", "x1"}
