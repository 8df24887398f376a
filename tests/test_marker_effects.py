"""The effects and tails of `biomarkers`, against R and against exact answers."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from benchmarks.findings import OUTCOMES, Study, outcome_of
from benchmarks.markers import DESIGNS, covers, table_of
from sstack_py.explanation._likelihoods import Cox, Logistic, Multinomial, Normal

_IN_R = """function(path, kind, feature, others) {
  d <- read.csv(path, stringsAsFactors = TRUE)
  d$x <- if (length(unique(na.omit(d[[feature]]))) > 2) scale(d[[feature]])[, 1] else d[[feature]]
  if (kind == "survival") d$y <- survival::Surv(d$time, d$event)
  model <- reformulate(c("x", others), "y")
  fit <- switch(kind,
    numbers = lm(model, d), classes = glm(model, binomial, d), survival::coxph(model, d))
  at <- grep("^x", names(coef(fit)))
  ends <- if (kind == "numbers") confint(fit) else confint.default(fit)
  found <- c(coef(fit)[at], ends[at, ])
  c(if (kind == "numbers") found else exp(found), tail(coef(summary(fit))[at, ], 1))
}"""


def cohort(kind):
    rng = np.random.default_rng(3)
    covariates = pd.DataFrame({"age": rng.normal(60, 9, 250), "site": rng.choice([*"abc"], 250)})
    X = pd.DataFrame(
        {
            "gene": rng.normal(5, 2, 250) + covariates["age"] / 10,
            "gappy": np.where(rng.random(250) < 0.3, np.nan, rng.normal(size=250)),
            "mutation": 1.0 * (rng.random(250) < 0.3),
            "sex": rng.choice(["female", "male"], 250),
        }
    )
    signal = X["gene"] / 6 + X["mutation"] / 2 + covariates["age"] / 30
    y = outcome_of(signal.to_numpy() - signal.mean(), kind, rng)
    if kind == "survival":  # With many ties.
        return X, y.assign(time=np.ceil(4 * y["time"]), event=1 * y["event"]), covariates
    return X, pd.Series(1 * y, name="y"), covariates


@pytest.mark.parametrize("kind", OUTCOMES)
def test_effects_and_intervals_are_those_of_r(r, kind, tmp_path):
    from rpy2 import robjects

    X, y, covariates = cohort(kind)
    pd.concat([X, y, covariates], axis=1).to_csv(tmp_path / "d.csv", index=False)
    for row in table_of(Study(X, y, adjust=covariates)).itertuples():
        *effects, p_value = robjects.r(_IN_R)(
            str(tmp_path / "d.csv"), kind, row.feature, "age + site"
        )
        np.testing.assert_allclose([row.effect, row.low, row.high], effects, rtol=5e-4)
        assert stats.norm.isf(row.p_value / 2) == pytest.approx(stats.norm.isf(p_value / 2), 0.06)
        assert row.n_samples == X[row.feature].count()


def test_a_difference_is_that_of_the_t_test():
    rng = np.random.default_rng(0)
    arm, y = np.arange(20) % 2, rng.uniform(size=20) + np.arange(20) % 2 / 2
    row, test = table_of(Study(arm[:, None], y)).iloc[0], stats.ttest_ind(y[1::2], y[::2])
    np.testing.assert_allclose(row[["low", "high"]].tolist(), test.confidence_interval(), 1e-5)
    assert row["contrast"] == "1 vs 0" and row["p_value"] == pytest.approx(test.pvalue, 0.01)


def test_an_odds_ratio_has_woolfs_interval():
    counts = [30, 10, 25, 45]
    x, y = np.repeat([[1, 1], [1, 0], [0, 1], [0, 0]], counts, axis=0).T
    reach = stats.norm.ppf(0.975) * np.sqrt(np.sum(1 / np.array(counts)))
    row = table_of(Study(x[:, None], y)).iloc[0]
    expected = 30 * 45 / 250 * np.exp([0, -reach, reach])
    np.testing.assert_allclose(row[["effect", "low", "high"]].tolist(), expected, 1e-3)


@pytest.mark.parametrize("kind", OUTCOMES)
def test_intervals_cover_with_repeated_patients(kind):
    assert 0.92 <= np.mean([covers(DESIGNS[3], kind, seed, 150) for seed in range(100)]) < 1


@pytest.mark.parametrize("kind", OUTCOMES)
def test_copies_of_each_patient_add_no_evidence(kind):
    X, y, _ = cohort(kind)
    if kind == "survival":
        y["time"] += np.linspace(0, 1, 250)
    rows = np.arange(250).repeat(3)
    once = table_of(Study(X, y)).set_index("feature")
    copies = (part.iloc[rows].reset_index(drop=True) for part in (X, y))
    thrice = table_of(Study(*copies, rows)).set_index("feature").loc[once.index]
    np.testing.assert_allclose(thrice[["low", "high"]], once[["low", "high"]], rtol=0.02)
    np.testing.assert_allclose(np.log(thrice["p_value"]), np.log(once["p_value"]), 0.03, 0.02)


def test_paired_samples_gain_power_from_their_pairing():
    rng = np.random.default_rng(0)
    patients, is_tumour = np.arange(60) // 2, np.arange(60) % 2
    x = 3 * rng.normal(size=30)[patients] + rng.normal(size=60) + is_tumour
    p_value = table_of(Study(x[:, None], is_tumour, patients))["p_value"][0]
    paired = stats.ttest_rel(x[::2], x[1::2]).pvalue
    assert paired < p_value < 0.01 < 0.1 < stats.ttest_ind(x[::2], x[1::2]).pvalue


@pytest.mark.parametrize("n_cases", [3, 4, 5, 6])
def test_the_tail_for_a_rare_feature_and_a_rare_class_is_near_fishers(n_cases):
    y, x = np.arange(1000) < 30, np.zeros((1000, 1))
    x[30 - n_cases : 36 - n_cases] = 1
    law = stats.hypergeom(1000, 30, 6)
    mid_p = 2 * law.sf(n_cases) + law.pmf(n_cases)
    assert mid_p / 2 < table_of(Study(x, y))["p_value"][0] < 3 * mid_p


def test_the_tail_for_a_rare_feature_and_a_skewed_number_is_near_the_permutations():
    y = stats.expon.ppf(np.linspace(0.005, 0.995, 150))
    x = np.isin(np.arange(150), [140, 145, 148])
    sums = y[np.array(list(combinations(range(150), 3)))].sum(axis=1)
    exact = 2 * (sums >= y[x].sum()).mean()
    assert exact / 1.5 < table_of(Study(x[:, None], y))["p_value"][0] < 2 * exact


def test_the_tail_for_a_rare_feature_and_the_first_deaths_is_near_the_permutations():
    y = pd.DataFrame({"time": np.arange(1, 301), "event": np.arange(300) < 60})
    exact = 2 * stats.hypergeom(300, 8, 4).pmf(4)
    x = np.isin(np.arange(300), [0, 3, 5, 7])
    assert exact / 5 < table_of(Study(x[:, None], y))["p_value"][0] < 5 * exact


@pytest.mark.parametrize("kind", ["classes", "survival"])
def test_effects_are_finite_under_separation(kind):
    places = np.arange(100)
    X = pd.DataFrame({"early": places < 8, "late": places > 85, "line": -places}) * 1.0
    y = places < 40
    y = y if kind == "classes" else pd.DataFrame({"time": places + 1, "event": y})
    rows = table_of(Study(X, y)).set_index("feature")
    assert np.isfinite(np.log(rows[["effect", "low", "high"]])).all(axis=None)
    assert rows["low"]["early"] > 1 > rows["high"]["late"] and rows["p_value"].max() < 0.01
    if kind == "classes":  # Firth's estimate adds a half to each cell.
        assert rows["effect"]["early"] == pytest.approx(8.5 * 60.5 / (0.5 * 32.5), rel=0.1)


@given(st.integers(0, 2**32 - 1), st.sampled_from([Normal, Logistic, Multinomial, Cox]))
def test_a_likelihood_has_its_own_derivatives_and_ignores_unknown_samples(seed, kind):
    rng = np.random.default_rng(seed)
    y = np.column_stack([rng.integers(1, 5, 12), rng.random(12) < 0.7]) * 1.0
    own = {Cox: lambda y: y, Multinomial: lambda y: np.eye(4)[y[:, 0].astype(int) - 1].T}
    own, copies = own.get(kind, lambda y: y[:, 1]), 4 if kind is Multinomial else 1
    kept = np.r_[True, rng.random(11) < 0.8]
    known, (at, step) = np.tile(kept, (1, copies)), rng.normal(size=(2, 1, 12 * copies))
    fit, up, down = (kind(own(y))(at + size * step, known) for size in (0, 1e-5, -1e-5))
    np.testing.assert_allclose((up.value - down.value) / 2e-5, fit.residuals @ step[0], atol=1e-6)
    np.testing.assert_allclose((down.residuals - up.residuals) / 2e-5, fit.weigh(step), atol=1e-6)
    alone = kind(own(y[kept]))(at[:, known[0]], known[:, known[0]])
    np.testing.assert_allclose(fit.value, alone.value, atol=1e-9)
