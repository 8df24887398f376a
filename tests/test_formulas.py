"""Formulas whose small errors no simulation would show, each against an exact answer."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from scipy.special import softmax

from sstack_py.blending import Absence, Intervals, Moments, Probabilities, Trials, ViewRegression
from sstack_py.blending._regression import PatternWeights
from sstack_py.data import Table
from sstack_py.evaluation import Split, corrected_test, net_benefit_table
from sstack_py.evaluation._intervals import Counts, Estimate, interval, t_quantile
from sstack_py.evaluation._risk_groups import survival_curve
from sstack_py.explanation._halves import draw_halves, in_halves
from sstack_py.explanation._likelihoods import Cox
from sstack_py.learners import INNER_FOLDS, ConstantPredictor, Learner, Training
from sstack_py.outcomes import Classes, Numbers


def blending_of(**fields):
    return PatternWeights(**dict.fromkeys(PatternWeights._fields) | fields)


@pytest.mark.parametrize("share", [1.0, 0.4])
def test_the_blends_error_is_akaikes_for_the_share_of_a_view_that_is_measured(share):
    # One view of independent features explains 36%, so a share of them explains that share of it.
    covariance = np.zeros((4, 4))
    covariance[np.ix_([0, 3], [0, 3])] = [[1, 0.6], [0.6, 1]]
    moments = Moments(
        means=np.zeros((4, 1)),
        effects=np.zeros((4, 1, 1)),
        covariance=covariance,
        needs=np.ones((1, 1), bool),
        presence_rates=np.ones(1),
        presence_covariance=np.zeros((1, 1)),
    )
    regression = ViewRegression(
        member_weights=np.eye(2),
        joint_origin=np.zeros(1),
        moments=moments,
        pair_shares=np.zeros((1, 1)),
        counts=np.array([20.0]),
        gap_noise=np.ones(1),
        spreads=(1e3, 1e3),  # So flat a prior leaves plain least squares.
        joint_prior=0.5,
    )
    found = regression.blending(np.array([[share]]))
    assert_allclose(found.weights, [[0.6, 0]], atol=1e-6)
    assert_allclose(found.errors, (1 - 0.36 * share) * (20 + 1) / (20 - 1), rtol=1e-6)


def test_intervals_cover_their_own_trials_however_much_is_explained():
    rng, n = np.random.default_rng(0), 1999
    explains = np.arange(n) % 2 == 0
    outputs, errors = rng.normal(size=(n, 1)), np.where(explains, 0.2, 0.9)
    # The claimed errors are wrong on purpose, so that the fitted sizes must mend them.
    misses = rng.normal(size=n) * np.where(explains, 3, 1)
    blending = blending_of(variances=np.ones(n), errors=errors, presence=np.ones((n, 1)))
    trials = Trials(np.arange(n), None, outputs, blending, outputs + misses[:, None], np.ones(n))
    inside = np.abs(misses) <= Intervals.of(trials).half_widths(blending, outputs, 0.9)
    assert inside.sum() == pytest.approx(0.9 * (n + 1), abs=2)
    assert_allclose([inside[explains].mean(), inside[~explains].mean()], 0.9, atol=0.02)


def test_probabilities_start_as_bayes_rule_for_normal_scores():
    # A least-squares score has these means in the two classes, and this variance within each.
    shares, explained, scores = np.array([0.7, 0.3]), 0.4, np.array([0.05, 0.3, 0.8])
    means = shares[1] + explained * (np.arange(2) - shares[1])
    sd = np.sqrt(explained * (1 - explained) * shares.prod())
    joint = shares * stats.norm.pdf(scores[:, None], means, sd)

    variances = np.full(3, 2 * shares.prod())
    blending = blending_of(
        expected=np.tile(shares, (3, 1)), variances=variances, errors=variances * (1 - explained)
    )
    slopes, offsets = Probabilities(np.array([1.0, 0]), np.zeros(2), None, 0, 1).line(blending)
    found = softmax(slopes[:, None] * np.column_stack([1 - scores, scores]) + offsets, axis=1)
    assert_allclose(found, joint / joint.sum(axis=1, keepdims=True))


def test_the_odds_that_an_absence_tells_are_a_likelihood_ratio():
    rng, has = np.random.default_rng(0), np.arange(100) < 40
    y = rng.normal(size=100) + 0.5 * has
    held_out = SimpleNamespace(
        measured=1.0 * has[:, None], weights=np.ones(100), targets=y[:, None], count=lambda: 100
    )
    z = 10 * np.corrcoef(has, y)[0, 1]
    odds = stats.norm.pdf(stats.norm.isf(0.003 / 2)) / stats.norm.pdf(z)  # Even at p = 0.003.
    assert 0.01 < odds < 100
    assert_allclose(Absence.of(held_out).chances, odds / (1 + odds))


def test_many_repeats_cannot_shrink_the_corrected_tests_error_below_its_floor():
    differences = np.random.default_rng(0).normal(size=100)
    found = corrected_test(differences, [Split(0, np.arange(80), np.arange(80, 100))] * 100)
    # One pass of five folds has 1/5 of a fold's variance, and the floor is twice that.
    error = differences.std(ddof=1) * np.sqrt(2 / 5)
    assert found.high - found.mean == pytest.approx(stats.t.isf(0.025, 99) * error)


def test_the_bayesian_bootstrap_of_a_mean_gets_students_interval():
    values = np.array([1.0, 2, 4, 8, 9, 15])
    error = np.sqrt(values @ stats.dirichlet(np.ones(6)).cov() @ values)
    expected = stats.ttest_1samp(values, 0).confidence_interval()
    assert 2 * error * t_quantile(6) == pytest.approx(expected.high - expected.low)


def test_a_correlations_interval_is_at_least_fishers():
    expected = stats.pearsonr(*np.random.default_rng(0).normal(size=(2, 12)))
    counts = Counts(12, *[np.array([12])] * 4, 12, 12)
    found = interval("r", Estimate(expected.statistic, 0.01, counts))
    assert_allclose(found, expected.confidence_interval())


@pytest.mark.filterwarnings("ignore:The confidence interval is undefined")
def test_kaplan_meiers_band_is_scipys_log_log():
    times, events = np.array([1.0, 2, 2, 3, 4, 4, 5, 6]), np.array([1, 1, 0, 1, 1, 1, 0, 0])
    expected = stats.ecdf(stats.CensoredData.right_censored(times, events == 0)).sf
    band = expected.confidence_interval(method="log-log")
    found = survival_curve(np.column_stack([times, events]), None)[1:]
    assert_allclose(found["low"], band.low.probabilities)
    assert_allclose(found["high"], band.high.probabilities)


def test_a_risk_that_equals_the_threshold_is_treated():
    table = pd.DataFrame({"model": "m", "observed": [1, 0, 1, 0], "proba_1": [0.2, 0.2, 0.6, 0.1]})
    found = net_benefit_table(table, Classes(np.arange(2), 1)).set_index(["model", "threshold"])
    assert found.loc[("m", 0.2), "net_benefit"] == pytest.approx((2 - 0.2 / 0.8) / 4)
    assert found.loc[("m", 0.21), "net_benefit"] == pytest.approx(1 / 4)


def test_coxs_likelihood_has_efrons_ties():
    y, hazards = np.array([[1.0, 1], [1, 1], [2, 1], [3, 0]]), np.array([[1.0, 2, 3, 4]])
    # The second of the tied events counts half of the pair's hazard, 1 + 2, as gone.
    expected = 1 / 10 * 2 / (10 - 3 / 2) * 3 / 7
    assert_allclose(np.exp(Cox(y)(np.log(hazards), np.ones((1, 4), bool)).value), expected)


def test_a_markers_importance_is_scored_on_the_half_that_was_not_fitted():
    rng = np.random.default_rng(0)
    x, halves = rng.normal(size=30), draw_halves(np.arange(30), rng)
    y, gains = x + rng.normal(size=30), []
    for fitted in halves.T > 0:
        predicted = x[fitted] @ y[fitted] / (x[fitted] @ x[fitted]) * x
        gains.append((y**2 - (y - predicted) ** 2)[~fitted].sum())
    model = SimpleNamespace(fit=SimpleNamespace(residuals=y[None]), n_samples=np.array([30]))
    found, _ = in_halves(model, SimpleNamespace(terms=x[None]), halves)
    assert_allclose(found, np.mean(gains) / (y @ y / 2), rtol=1e-5)


class MeanLearner(Learner):
    def train(self, training, rows, columns, seed, weights=None):
        own = None if weights is None else weights[rows]
        return ConstantPredictor(np.average(training.targets.values[rows], 0, own))


def test_a_learners_inner_folds_are_fitted_with_the_weights():
    rng, rows = np.random.default_rng(0), np.arange(20)
    y, weights = rng.normal(size=20), rng.random(20)
    training = Training(Table.of_numbers(rng.normal(size=(20, 1))), y, Numbers())
    every_view = np.ones((1, 1), bool)
    found = MeanLearner().cross_validate(training, rows, np.arange(1), 0, weights, every_view)
    for inside in training.inner_folds(rows, INNER_FOLDS, 0):
        assert_allclose(found.held_out[0, inside], np.average(y[~inside], 0, weights[~inside]))
