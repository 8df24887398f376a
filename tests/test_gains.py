"""Whether views add to a baseline, and differences that match the scores."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge

import sstack_py as ss
from benchmarks.scores import with_useless_view
from sstack_py.evaluation import Predictions, Scorer, Split, read_study

QUICK = {"repeats": 1, "random_state": 0, "n_jobs": 1}


def scores(result, metric):
    return result.table.query("metric == @metric").set_index("model")["value"]


def test_noise_does_not_add_because_the_baseline_is_linear():
    rng = np.random.default_rng(0)
    clinical = rng.normal(size=(500, 4))
    times = rng.exponential(np.exp(-(clinical[:, 0] ** 2) - clinical[:, 1] / 3))
    y = pd.DataFrame({"time": times, "event": 1 * (rng.random(500) < 0.9)})
    views = {"clinical": clinical, "noise": rng.normal(size=(500, 60))}
    result = ss.compare(views, y, ["forest", "Cox"], **QUICK)
    found = scores(result, "concordance")
    assert found.index.tolist() == ["forest", "Cox: clinical", "forest: clinical", "presence"]
    assert found["forest"] > found["Cox: clinical"] + 0.04
    assert result.notes[-1].startswith("No clear gain from adding the other views to 'clinical'")
    assert result.gain["difference"].item() == found["forest"] - found["forest: clinical"]


@pytest.mark.parametrize("outcome", ["even", "common class", "proportional"])
def test_no_credit_for_who_was_measured(outcome):
    fixed = {"absence": "tied to the outcome", "n_samples": 400, "repeated": False}
    views, y, _ = with_useless_view(0, "noise", outcome=outcome, **fixed)
    result = ss.compare(views, y, ["AutoStack", "clinical"], **QUICK)
    (gain,) = result.gain.itertuples()
    assert gain.difference > 0.02 and gain.gain < gain.difference / 3 and gain.low < 0
    assert "with no credit for who was measured" in result.notes[-1]
    value = ss.view_value(views, y, n_points=0, **QUICK).table.set_index("view")
    assert value["low"]["extra"] < 0 < value["gain"]["clinical"]
    assert (value["together"] - value["without"]).abs().tolist() == pytest.approx(
        value["gain"].abs().tolist()
    )


def test_a_view_that_adds_is_found_by_both_and_their_scores_agree(study):
    views, y = study
    views = {"rna": views["rna"], "protein": views["protein"]}
    options = QUICK | {"repeats": 2}
    result = ss.compare(views, y, ["AutoStack", "rna"], **options)
    value = ss.view_value(views, y, n_points=0, **options).table.set_index("view")
    assert result.gain["low"].item() > 0 and value["low"]["protein"] > 0
    assert value["together"]["rna"] == pytest.approx(scores(result, "mse")["AutoStack"])


@pytest.mark.parametrize(
    "baseline",
    ["rna+protein", ["protein", "rna"], ss.ForestRegressor(20, views=["rna", "protein"])],
    ids=["joined", "list", "estimator"],
)
def test_a_baseline_may_be_several_views(study, baseline):
    views, y = study
    result = ss.compare(views, y, {"all": ss.ForestRegressor(20), "usual": baseline}, cv=3, **QUICK)
    twin = "usual" if hasattr(baseline, "fit") else "all: rna+protein"
    assert result.gain[["model", "baseline", "views"]].values.tolist() == [
        ["all", twin, "rna+protein"]
    ]
    other = ss.compare(
        views | {"lipid": -(views["lipid"] ** 2)}, y, {"usual": baseline}, cv=3, **QUICK
    )
    assert scores(other, "mse")["usual"] == scores(result, "mse")["usual"] < 0.7 * y.var()


def test_no_verdict_sets_two_learners_against_each_other(study):
    result = ss.compare(*study, [Ridge(), ss.ForestRegressor(10, views="rna")], **QUICK)
    assert result.gain.empty and not result.notes
    with pytest.raises(ss.InputError, match=r"joined by '\+'; got 'rna\+dna'"):
        ss.compare(*study, ["rna+dna"])


@pytest.mark.parametrize("test", ["corrected", "wilcoxon"])
def test_differences_are_those_of_the_scores(study, test):
    views, y = study
    result = ss.compare(views, y > 1.5, ["linear", "forest"], test=test, **QUICK | {"repeats": 2})
    values = result.table.set_index(["metric", "model"])["value"]
    for row in result.tests.itertuples():
        assert row.difference == values[row.metric, row.model_a] - values[row.metric, row.model_b]
    given = result.tests.dropna()
    assert len(given) > 20 and ((given["low"] + given["high"]) / 2).tolist() == pytest.approx(
        given["difference"].tolist()
    )


def test_pseudo_values_of_a_mean_error_are_the_folds_own():
    rng = np.random.default_rng(0)
    data, outputs = (
        read_study(rng.normal(size=(40, 2)), rng.normal(size=40), None),
        rng.normal(size=(40, 1)),
    )
    folds = np.arange(40) % 4
    splits = [Split(0, np.flatnonzero(folds != k), np.flatnonzero(folds == k)) for k in range(4)]
    scorer = Scorer.of_folds(data, splits, {"a": [Predictions(outputs, outputs)] * 4}, data.outcome)
    own = pd.Series((outputs[:, 0] - data.y) ** 2).groupby(folds).mean()
    assert scorer.pseudo_values("a", "mse") == pytest.approx(own.to_numpy())


def test_a_baseline_that_is_named_comes_before_those_that_cox_implies():
    views, y = ss.datasets.make_survival()
    gain = ss.compare(views, y, ["linear", "Cox", "protein"], cv=2, repeats=1, random_state=0).gain
    assert gain["views"].tolist() == ["protein"]
