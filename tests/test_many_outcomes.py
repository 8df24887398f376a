"""A table of outcomes. `benchmarks/many_outcomes.py` has the figures on real screens."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal

import sstack_py as ss
from sstack_py.autostack import FactorModel
from sstack_py.evaluation import ranked_outcomes
from sstack_py.saving import from_bytes, to_bytes

VIEWS, Y = ss.datasets.make_drug_screen(300)
NEW, TRUTH = ss.datasets.make_drug_screen(1800)
# The seed fixes each drug's mean, so new lines are given those of the first.
TRUTH = TRUTH - TRUTH.mean() + Y.mean()


def fitted(y=Y, X=VIEWS, **options):
    return ss.AutoStackRegressor(n_estimators=30, random_state=0).fit(X, y, **options)


def errors(predicted):
    return ((predicted - TRUTH) ** 2).mean()


def coverage(bounds, columns=TRUTH.columns):
    truth = TRUTH.loc[bounds.index, columns]
    inside = (bounds["lower"][columns] <= truth) & (truth <= bounds["upper"][columns])
    return inside.to_numpy().sum() / truth.count().sum()


@pytest.fixture(scope="module")
def model():
    return fitted()


def test_each_outcome_is_predicted_as_well_as_by_its_own_model(model):
    found = errors(model.predict(NEW))
    for drug in ("drug1", "drug2", "drug9"):
        assert found[drug] < 1.06 * ((fitted(Y[drug]).predict(NEW) - TRUTH[drug]) ** 2).mean()
    assert model.outcome_table()["mse"].mean() == pytest.approx(found.mean(), rel=0.12)
    assert model.outcome_table()["n_samples"].equals(Y.count().rename_axis("outcome"))
    assert model.score(NEW, TRUTH) == pytest.approx((1 - found / TRUTH.var(ddof=0)).mean())


def test_known_outcomes_come_back_improve_the_rest_and_narrow_the_intervals(model):
    chosen = model.outcomes_to_measure(2)
    assert sorted(int(name[4:]) > 6 for name in chosen.index) == [
        False,
        True,
    ]  # One of each pathway.
    known, rest = TRUTH[chosen.index], TRUTH.columns.drop(chosen.index)
    predicted = model.predict(NEW, known=known.sample(frac=1, random_state=0))
    assert_frame_equal(predicted[chosen.index].where(known.notna()), known, check_names=False)
    complete = known.notna().all(axis=1)
    left = errors(predicted[complete])[rest] / errors(model.predict(NEW)[complete])[rest]
    assert (
        left.mean() == pytest.approx(chosen["error_left"].iloc[-1], abs=0.06) and left.max() < 0.7
    )
    plain, narrowed = model.predict_interval(NEW), model.predict_interval(NEW, known=known)
    widths = [(one["upper"] - one["lower"])[rest].mean(axis=None) for one in (plain, narrowed)]
    assert widths[1] < 0.75 * widths[0]


@pytest.mark.parametrize("names", [["rna", "mutations"], ["mutations"]])
@pytest.mark.parametrize("n_known", [0, 3])
def test_intervals_cover_with_any_views_and_known_outcomes(model, names, n_known):
    X, known = {name: NEW[name] for name in names}, TRUTH.iloc[:, ::4].iloc[:, :n_known]
    bounds = model.predict_interval(X, known=known if n_known else None)
    assert 0.87 < coverage(bounds, TRUTH.columns.drop(known.columns)) < 0.93


def test_one_line_that_lacks_a_view_may_be_the_only_one_known(model):
    line = Y["drug2"].dropna().index.difference(VIEWS["mutations"].index)[:1]
    found = model.predict(VIEWS, known=Y.loc[line, ["drug2"]], samples=line)
    assert found["drug2"].item() == Y.loc[line, "drug2"].item()


@pytest.mark.parametrize("n_known", [0, 3])
def test_intervals_widen_with_skewed_outcomes(n_known):
    truth, model = np.exp(TRUTH / 2), fitted(np.exp(Y / 2))
    known = truth.iloc[:, ::4] if n_known else None
    bounds, rest = model.predict_interval(NEW, known=known), truth.columns.drop(truth.columns[::4])
    lower, upper, truth = bounds["lower"][rest], bounds["upper"][rest], truth[rest]
    highest = ((lower + upper).rank(pct=True) > 0.9) & truth.notna()
    assert ((lower <= truth) & (truth <= upper)).to_numpy()[highest].mean() > 0.8


@pytest.mark.parametrize("factor", [100, 0.01])
def test_known_outcomes_in_other_units_are_refused(factor):
    model, known = fitted(Y + 10), Y.iloc[:1, :6] + 10
    assert np.isfinite(model.predict(VIEWS, known=known.assign(drug1=-5))).all(axis=None)
    with pytest.raises(ss.InputError, match="known seems to be in other units"):
        model.predict(VIEWS, known=known * factor)


def test_a_skewed_outcome_that_nothing_predicts_is_ranked_in_the_middle():
    inert = pd.Series(-np.exp(1.5 * np.random.default_rng(0).normal(size=len(Y))), Y.index)
    table = ranked_outcomes(fitted(Y.assign(inert=inert)), VIEWS).query("outcome == 'inert'")
    assert table["percentile"].median() == pytest.approx(50, abs=10)


def test_units_and_the_long_form_change_nothing(model):
    expected, units = model.predict(NEW), 2.0 ** np.arange(-24, 24, 4)
    assert_allclose(fitted(Y * units).predict(NEW) / units, expected, atol=1e-6)
    long = Y.reset_index().melt("line", var_name="drug")
    assert_frame_equal(fitted(long).predict(NEW), expected)
    assert_frame_equal(fitted(long.set_index("line")).predict(NEW), expected)
    with pytest.raises(ss.InputError, match="several values for 'L000 and drug1'"):
        fitted(pd.concat([long, long[:1]]))


def test_a_saved_model_predicts_alike_and_holds_no_line(model):
    again = from_bytes(to_bytes(model, training_data=False))
    known = TRUTH[["drug3"]]
    assert_frame_equal(
        again.predict_interval(NEW, known=known), model.predict_interval(NEW, known=known)
    )
    assert not hasattr(again, "held_out_") and "12 columns of numbers" in again.summary()


def test_one_outcome_is_explained_and_its_own_mutation_stands_out(model):
    why = ss.explain(model, VIEWS, outcome="drug1")
    assert_allclose(why.prediction, model.predict(VIEWS)["drug1"], atol=1e-6)
    assert set(why.features.std().nlargest(2).index) == {"rna::gene1", "mutations::mutation1"}
    found = ss.importance(model, NEW, TRUTH["drug9"], outcome="drug9", n_repeats=1)
    assert found.features["feature"][0] == "gene2"
    with pytest.raises(ss.InputError, match=r"predicts 12 outcomes\. Name one"):
        ss.explain(model, VIEWS)


def test_shuffled_outcomes_claim_no_skill_and_copies_of_a_line_stay_together():
    X, y = ss.join_views(VIEWS)[:100], Y[100:200]
    line, rng = np.arange(100).repeat(2), np.random.default_rng(0)
    X = X.iloc[line].reset_index(drop=True) + rng.normal(0, 0.05, (200, X.shape[1]))
    table = fitted(y.iloc[line].reset_index(drop=True), X, groups=line).outcome_table()
    assert table["r2"].mean() < 0.01


def test_weights_choose_between_two_populations():
    sign = np.repeat([1, -1], 150)
    mixed = (Y - Y.mean()).mul(sign, axis=0) + Y.mean()
    assert fitted(mixed, sample_weight=pd.Series(1.01 + sign, Y.index)).score(NEW, TRUTH) > 0.35


def test_unrelated_thin_and_constant_outcomes():
    def outcomes(views):
        genes = views["rna"].iloc[:, 2:6]
        return genes.abs() + np.random.default_rng(0).normal(0, 0.2, genes.shape)

    y = outcomes(VIEWS).add_prefix("to ").mask(Y.iloc[:, :4].isna().to_numpy())
    model = fitted(y.assign(flat=3.0, thin=Y["drug2"][:8]))
    predicted, truth = model.predict(NEW), outcomes(NEW)["gene3"]
    own = fitted(y["to gene3"]).predict(NEW)
    assert ((predicted["to gene3"] - truth) ** 2).mean() < 1.1 * ((own - truth) ** 2).mean()
    assert_allclose(model.predict_interval(NEW).xs("flat", axis=1, level=1), 3)


def test_what_takes_one_outcome_says_so(model):
    with pytest.raises(ss.InputError, match=r"holds several outcomes\. AutoStackRegressor"):
        ss.ForestRegressor(2).fit(VIEWS, Y)
    with pytest.raises(ss.InputError, match="'drug99', which is none of the model's outcomes"):
        model.predict(VIEWS, known=Y.rename(columns={"drug1": "drug99"}))
    single = fitted(Y[["drug1"]])
    assert isinstance(single.predict(VIEWS), pd.Series)
    with pytest.raises(ss.InputError, match="known is for a model that was fitted on a table"):
        single.predict(VIEWS, known=Y)
    with pytest.raises(ss.InputError, match="'drug2' are known for fewer than two"):
        fitted(Y.assign(drug2=np.nan))


def test_the_factor_models_conditional_and_choice_are_the_normal_distributions():
    rng = np.random.default_rng(0)
    model = FactorModel(rng.normal(size=5), rng.normal(size=(2, 5)), rng.uniform(0.2, 1, 5))
    whole = model.loadings.T @ model.loadings + np.diag(model.noise)

    def given(known):
        regression = whole[:, known] @ np.linalg.inv(whole[np.ix_(known, known)])
        return regression, (whole - regression @ whole[known]).diagonal()

    values = np.array([[1.0, np.nan, -2.0, np.nan, np.nan]])
    (means,), (variances,) = model.conditional(values)
    regression, left = given([0, 2])
    assert_allclose(means, model.means + regression @ (values[0] - model.means)[[0, 2]])
    assert_allclose(variances, left, atol=1e-12)
    shares = [np.delete(given([at])[1] / whole.diagonal(), at).mean() for at in range(5)]
    assert model.most_informative(1) == ([np.argmin(shares)], [pytest.approx(min(shares))])
