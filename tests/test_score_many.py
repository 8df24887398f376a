"""`compare`, `validate` and the plots, on a table of outcomes."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge
from sklearn.metrics import r2_score

import sstack_py as ss
from sstack_py.evaluation import ranked_outcomes

VIEWS, Y = ss.datasets.make_drug_screen(160)
Y = Y.iloc[:, 3:9] * [1, 1000, 1, 1, 1, 1] + np.arange(6) * 50
QUICK = {"cv": 3, "repeats": 1, "random_state": 0, "n_jobs": 1}


@pytest.fixture(scope="module")
def model():
    return ss.AutoStackRegressor(n_estimators=20, random_state=0, n_jobs=1).fit(VIEWS, Y[:100])


def values(result, metric):
    return result.table.query("metric == @metric").set_index("model")["value"]


def test_validate_scores_each_outcome_and_takes_the_mean(model):
    result, predicted = ss.validate(model, VIEWS, Y[100:]), model.predict(VIEWS)
    pairs = [(own.dropna(), predicted[name][own.dropna().index]) for name, own in Y[100:].items()]
    expected = {"r2": [r2_score(*pair) for pair in pairs], "r": [a.corr(b) for a, b in pairs]}
    for metric, each in expected.items():
        assert result.by_outcome[metric].tolist() == pytest.approx(each)
        assert values(result, metric).item() == pytest.approx(np.mean(each))
    assert result.by_outcome["n_samples"].tolist() == Y[100:].count().tolist()
    assert (result.table["high"] - result.table["low"]).between(0.1, 0.6).all()
    long = Y[100:].rename_axis(columns="drug").stack().dropna().rename("value").reset_index()
    pd.testing.assert_frame_equal(ss.validate(model, VIEWS, long).table, result.table)


def test_known_outcomes_help_and_are_not_scored(model):
    known = Y.iloc[100:, [0, 3]]
    told, plain = (
        ss.validate(model, VIEWS, Y[100:], known=known),
        ss.validate(model, VIEWS, Y[100:].drop(columns=known.columns)),
    )
    assert told.by_outcome["n_samples"].tolist() == plain.by_outcome["n_samples"].tolist()
    assert values(plain, "r2").item() + 0.1 < values(told, "r2").item() < 0.95
    with pytest.raises(ss.InputError, match="none is left to score"):
        ss.validate(model, VIEWS, Y[100:], known=Y)


def test_compare_has_rivals_for_each_outcome_and_the_means_are_no_skill():
    y = Y.assign(rare=Y.iloc[:3, 0])
    result = ss.compare(VIEWS, y, by=pd.Series(np.arange(160) % 2, Y.index), **QUICK)
    found = values(result, "r2")
    assert found.index.tolist() == ["AutoStack", "forest", "mean", "by alone", "presence"]
    assert found[:2].min() > 0.1 and found[2:].between(-0.1, 0).all()
    assert values(result, "r")["mean"] == 0
    assert result.tests.query("model_b == 'mean' and metric == 'r2'")["difference"].min() > 0.1
    assert result.by_outcome.query("outcome == 'rare'")["r2"].isna().all()


def test_an_estimator_of_one_outcome_is_fitted_for_each_on_its_known_rows():
    X, train = VIEWS["rna"], np.arange(160) < 100
    models = {"ridge": Ridge(), "ours": ss.AutoStackRegressor(n_estimators=10)}
    result = ss.compare(X, Y, models, cv=[(train, ~train)], random_state=0)
    own = Y["drug5"][train].dropna()
    expected = Ridge().fit(X.loc[own.index], own).predict(X[~train])
    found = result.predictions.query("model == 'ridge'")["predicted_drug5"]
    assert found.to_numpy() == pytest.approx(expected) and values(result, "r2")["ours"] > 0.1


def test_outcomes_are_ranked_by_their_place_among_the_training_samples(model):
    table = ranked_outcomes(model, VIEWS, Y[["drug4"]], ["L120", "L101"])
    assert table["sample"].tolist() == ["L120"] * 6 + ["L101"] * 6
    assert table["percentile"][:6].is_monotonic_increasing
    below = [(Y[row.outcome][:100].dropna() < row.prediction).mean() for row in table.itertuples()]
    assert table["percentile"].to_numpy() == pytest.approx(100 * np.array(below), abs=8)
    assert set(table["outcome"][table["is_known"]]) == {"drug4"}

    pyplot = pytest.importorskip("matplotlib.pyplot")
    ax = ss.plot.outcomes(model, VIEWS, Y[["drug4"]], samples="L120")
    assert np.array(ax.collections[0].get_segments())[..., 0] == pytest.approx(
        table[["low", "high"]][:6].to_numpy()
    )
    assert ss.plot.outcomes(model, VIEWS, top=4).images[0].get_array().shape == (4, 160)
    pyplot.close("all")


def test_what_takes_one_outcome_says_so(model):
    pytest.importorskip("matplotlib")
    result, one = ss.validate(model, VIEWS, Y[100:]), ss.ForestRegressor(5).fit(VIEWS, Y["drug4"])
    for call, message in [
        (lambda: ss.view_value(VIEWS, Y), "several outcomes"),
        (lambda: ss.compare(VIEWS, Y, horizon=5), "is for survival"),
        (lambda: ss.compare(VIEWS, Y, [ss.ForestClassifier()]), "one kind of outcome"),
        (lambda: ss.validate(one, VIEWS, Y), "several outcomes"),
        (lambda: ss.validate(one, VIEWS, Y["drug4"], known=Y), "table of outcomes"),
        (lambda: ss.plot.weights(model), "one outcome"),
        (lambda: ss.plot.calibration(result), "one outcome"),
        (lambda: ss.plot.calibration(model, VIEWS, Y), "one outcome"),
        (lambda: ss.plot.predicted(result), "many numbers"),
        (lambda: ss.plot.predicted(model, VIEWS, Y), "several outcomes"),
        (lambda: ss.plot.predicted(model, VIEWS, Y["drug4"]), "one column"),
        (lambda: ss.plot.outcomes(one, VIEWS), "table of outcomes"),
    ]:
        with pytest.raises(ss.InputError, match=message):
            call()
