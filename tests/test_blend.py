"""The blend's formulas, each against a hand-worked or brute-force answer."""

from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.optimize import minimize

from sstack_py.blending import (
    ConformalQuantiles,
    Moments,
    Spreads,
    Trend,
    posterior_weights,
)
from sstack_py.blending._covariance import em_step, expectation_maximisation
from sstack_py.data import Table
from sstack_py.forest import sum_changes, sum_trees
from sstack_py.learners import ForestLearner, Training
from sstack_py.outcomes import Numbers


@given(st.integers(0, 1000))
def test_the_weights_are_the_best_of_every_choice_of_zeros(seed):
    rng = np.random.default_rng(seed)
    columns, prior, n = rng.normal(size=(4, 12)), rng.random(3), 40
    covariance, spreads = (
        np.cov(columns + rng.normal(size=12) * rng.normal(size=(4, 1))),
        Spreads(0.2, 0.5),
    )
    among, shared, variance = covariance[:3, :3], covariance[3, :3], covariance[3, 3]
    noise = variance - (np.maximum(shared, 0) ** 2 / among.diagonal()).max()
    precision = np.linalg.inv(0.2**2 * np.eye(3) + 0.5**2 * np.outer(prior, prior))
    curvature, pull = n * among / noise + precision, n * shared / noise + precision @ prior

    candidates = []
    for free in map(np.array, product([False, True], repeat=3)):
        weights = np.zeros(3)
        weights[free] = np.linalg.solve(curvature[np.ix_(free, free)], pull[free])
        candidates += [weights] * bool((weights >= 0).all())
    best = min(candidates, key=lambda w: w @ curvature @ w / 2 - w @ pull)
    (found,), (freedom,) = posterior_weights(
        covariance[None], prior[None], spreads, np.full((1, 3), n)
    )
    assert_allclose(found, best, atol=1e-8)
    leverages = np.linalg.solve(curvature, n * among / noise).diagonal()
    assert freedom == pytest.approx(leverages[best > 0].sum(), abs=1e-8)


def test_one_em_step_by_hand():
    # Half have both columns, with the products below. The rest have only the first, with a mean
    # square of 3; the second is filled as 0.5 of it, which leaves a variance of 2 - 0.25.
    patterns, guess = np.array([[True, True], [True, False]]), np.array([[1, 0.5], [0.5, 2]])
    scatters = np.array([[[1, 1], [1, 4]], [[3, 0], [0, 0]]]) / 2
    expected = np.array([[1 + 3, 1 + 1.5], [1 + 1.5, 4 + 0.75 + 1.75]]) / 2
    assert_allclose(em_step(guess, patterns, scatters, np.array([0.5, 0.5])), expected)


def test_em_reaches_the_greatest_likelihood():
    rng = np.random.default_rng(0)
    columns = np.array([[1, 0, 0], [0.8, 0.6, 0], [0.5, -0.5, 1]]) @ rng.normal(size=(3, 200))
    seen, lower = rng.random((3, 200)) < [[1], [0.7], [0.6]], np.tril_indices(3)

    def covariance(free):
        root = np.zeros((3, 3))
        root[lower] = free
        return root @ root.T

    def loss(free):
        total = 0
        for pattern in np.unique(seen, axis=1).T:
            part, rows = covariance(free)[np.ix_(pattern, pattern)], (pattern == seen.T).all(axis=1)
            own = columns[np.ix_(pattern, rows)]
            total += rows.sum() * np.linalg.slogdet(part)[1] + np.vdot(
                own, np.linalg.solve(part, own)
            )
        return total

    expected = covariance(minimize(loss, np.eye(3)[lower]).x)
    found = expectation_maximisation(columns[:, :, None], seen, np.full(200, 1 / 200), np.eye(3), 0)
    assert_allclose(found, expected, atol=0.01)


def test_the_conformal_quantile_is_the_order_statistic_that_counts_the_new_sample():
    misses = np.random.default_rng(0).permutation(np.arange(1.0, 200) ** 2)
    quantiles = ConformalQuantiles.of(misses, np.ones(199))
    assert quantiles.at(0.9) == pytest.approx(180**2)  # ⌈0.9 × (199 + 1)⌉
    assert quantiles.at(0.5) == pytest.approx(100**2)
    assert quantiles.at(0.999) == pytest.approx(199**2 * 3.290527 / 2.807034)
    twice = ConformalQuantiles.of(misses.repeat(2), np.full(398, 0.5))  # Two halves are one sample.
    assert twice.at(0.9) == pytest.approx(180**2)


def test_a_view_that_is_not_offered_is_averaged_over():
    # Two views are ordered together for half of the samples, and having the first adds 4.
    effects = np.array([[[4.0], [0.0]]])
    moments = Moments(
        np.array([[10.0]]),
        effects,
        np.eye(1),
        np.eye(2, dtype=bool),
        np.full(2, 0.5),
        np.full((2, 2), 0.25),
    )
    has = np.array([[1, 1], [0, 0], [0, 1], [0, 0]], bool)
    offered = np.array([[1, 1], [1, 1], [0, 1], [0, 0]], bool)
    means, covariances = moments.given(has, offered)
    assert_allclose(means.ravel(), [12, 8, 12, 10])
    assert_allclose(covariances.ravel(), [1, 1, 1, 1 + 4])


def test_the_trends_outcomes_by_hand():
    y = np.array([[1.0, 1], [2, 0], [3, 1]])
    # The events are at the quantiles 1/4 and 3/4, with Kaplan-Meier hazards h = log(3/2) and, for
    # the last, no end. An event lives through 1/h - 1/expm1(h) of its step: 1 - 2h, and then 1.
    hazard, late = np.log(1.5), 1 / 4
    scores = late * np.array([-1 + (1 - 2 * hazard), hazard, 1 + hazard - 1])
    readings, information = Trend.readings(y, np.zeros(3), np.ones(3)).T
    assert_allclose(readings * information, scores, atol=1e-6)
    assert_allclose(information[:2], late**2 * np.array([1 - 2 * hazard, hazard]))


def test_a_walk_with_views_hidden_gives_what_both_branches_do():
    rng, rows = np.random.default_rng(0), np.arange(80)
    values = rng.normal(size=(80, 4))
    training = Training(
        Table.of_numbers(values), values[:, 0] * values[:, 2] + values[:, 1], Numbers()
    )
    trees = ForestLearner(2000, 2, 10).grow(training, rows, np.arange(4), 0).trees
    shown = np.array([[1, 1], [1, 0], [0, 0]], bool)
    roots, changes = sum_changes(
        trees, values, rows, np.arange(4) // 2, np.ones((80, 2), bool), shown
    )
    for views, found, tolerance in zip(shown, roots + changes, (1e-6, 0.06, 1e-6), strict=True):
        expected = sum_trees(trees, np.where(views.repeat(2), values, np.nan), rows)
        assert_allclose(found / 2000, expected / 2000, atol=tolerance)
