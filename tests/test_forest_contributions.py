"""TreeSHAP against Shapley's definition, and against the shap library."""

from functools import partial
from itertools import combinations
from math import comb
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given, settings
from test_forest_gaps import by_recursion, forests

import sstack_py as ss
from sstack_py.forest import Trees
from sstack_py.learners import ForestPredictor


def by_definition(trees, row):
    p = len(row)
    worth = {
        frozenset(known): np.mean([by_recursion(trees, at, row, known) for at in trees.roots], 0)
        for size in range(p + 1)
        for known in combinations(range(p), size)
    }
    return worth[frozenset()], [
        sum(
            (worth[known | {feature}] - worth[known]) / (p * comb(p - 1, len(known)))
            for known in worth
            if feature not in known
        )
        for feature in range(p)
    ]


@settings(max_examples=40)
@given(forests(most_features=5))
def test_contributions_are_shapley_values_with_categories_and_gaps(case):
    forest, _, new = case
    rows, contrasts = np.array([7, 2]), np.array([[1, -2, 0.5], [3, 0, 1]])
    contrasts = contrasts[:, : forest.trees.leaves.shape[1]]
    baseline, found = ForestPredictor(forest.trees).contributions(new, rows, contrasts)
    for row, contrast, own in zip(new[rows], contrasts, found, strict=True):
        mean, expected = by_definition(forest.trees, row)
        np.testing.assert_allclose(baseline, mean)
        np.testing.assert_allclose(own, expected @ contrast, atol=1e-12)


def pruned_for(trees, row, n_cuts):
    """Make a leaf of each cut that the row does not reach, but for a tree's heaviest."""
    children, rules, weights = trees.children.copy(), trees.rules.copy(), np.ones(len(trees.rules))
    reached, cuts = np.ones(len(weights), bool), np.flatnonzero(trees.children)
    for cut in cuts:
        left, share = children[cut], float(trees.right_shares[cut])
        weights[left : left + 2] = weights[cut] * np.array([1 - share, share])
        stump = trees._replace(children=np.where(np.arange(len(rules)) == cut, left, 0))
        stump = stump._replace(rules=rules.copy(), leaves=np.eye(2))
        stump.rules[left : left + 2] = 0, 1
        reached[left : left + 2] = reached[cut] & (by_recursion(stump, cut, row) > 0)
    for own in np.split(cuts, np.searchsorted(cuts, trees.roots[1:])):
        least = np.sort(np.r_[np.zeros(n_cuts + 1), weights[own]])[-n_cuts - 1]
        children[own[(weights[own] <= least) & ~reached[own]]] = 0
    means = [by_recursion(trees, node, row, ()) for node in range(len(rules))]
    rules[children == 0] = np.flatnonzero(children == 0)
    return trees._replace(children=children, rules=rules, leaves=np.array(means))


@settings(max_examples=20)
@given(forests(most_features=4))
def test_below_the_crown_a_branch_not_taken_counts_as_a_leaf(case):
    forest, _, new = case
    trees, ones = forest.trees, np.ones((len(new), forest.trees.leaves.shape[1]))
    with patch("sstack_py.forest._contributions.CUTS_IN_CROWN", 2):
        _, found = ForestPredictor(trees).contributions(new, np.arange(len(new)), ones)
    for row, own in zip(new[:3], found, strict=False):
        expected = by_definition(pruned_for(trees, row, 2), row)[1]
        np.testing.assert_allclose(own, np.sum(expected, axis=1), atol=1e-12)


@given(forests())
def test_contributions_to_a_log_rate_add_up(case):
    forest, _, new = case
    rates = forest.trees._replace(
        leaves=forest.trees.leaves[:, :1] ** 6
    )  # Some are under the floor.
    predictor, rows = ForestPredictor(rates, is_rate=True), np.arange(len(new))
    baseline, found = predictor.contributions(new, rows, np.full((len(rows), 1), 2.0))
    predicted = predictor.predict(new, rows)[:, 0]
    np.testing.assert_allclose(baseline + found.sum(1) / 2, predicted, atol=1e-8)


@pytest.fixture(scope="module")
def deep():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(1500, 30)).astype(np.float32).astype(float)
    y = 1e6 + X[:, 0] * X[:, 1] + np.exp(X[:, 2]) + rng.normal(size=len(X))
    return X, ss.ForestRegressor(8, random_state=0).fit(X, y).members_[0].predictor


def test_deep_trees_add_up_and_absent_features_contribute_nothing(deep):
    X, predictor = deep
    new, rows = np.where(np.arange(30) % 2, np.nan, X[:300]), np.arange(300)
    baseline, found = predictor.contributions(new, rows, np.ones((300, 1)), n_jobs=2)
    predicted = predictor.predict(new, rows)[:, 0]
    np.testing.assert_allclose(baseline + found.sum(1), predicted, rtol=1e-13)
    assert found[:, ::2].all()
    assert not found[:, 1::2].any()


def test_contributions_equal_those_of_the_shap_library(deep):
    shap = pytest.importorskip("shap")
    X, predictor = deep
    trees, described = predictor.trees, []
    weights = np.ones(len(trees.children))
    for cut in np.flatnonzero(trees.children):
        share, left = float(trees.right_shares[cut]), trees.children[cut]
        weights[left : left + 2] = weights[cut] * np.array([1 - share, share])
    for root, end in zip(trees.roots, [*trees.roots[1:], len(weights)], strict=True):
        children, rules = trees.children[root:end], trees.rules[root:end]
        left = np.where(children > 0, children - root, -1)
        described.append(
            {
                "children_left": left,
                "children_right": np.where(children > 0, left + 1, -1),
                "children_default": left,
                "features": np.where(children > 0, rules >> 2, -2),
                "thresholds": trees.thresholds[root:end],
                "values": trees.leaves[np.where(children > 0, 0, rules)] / len(trees.roots),
                "node_sample_weight": weights[root:end],
            }
        )
    expected = shap.TreeExplainer({"trees": described}).shap_values(X[:20], check_additivity=False)
    explain = partial(predictor.contributions, X, np.arange(20), np.ones((20, 1)))
    np.testing.assert_allclose(explain()[1], expected, atol=1e-6)
    with patch("sstack_py.forest._contributions.CUTS_IN_CROWN", 256):  # Half of each tree.
        assert 0 < np.std(explain()[1] - expected) < 0.1 * np.std(expected)


def test_trees_without_shares_are_refused_with_the_remedy(deep):
    X, predictor = deep
    with pytest.raises(ss.InputError, match="Fit it again"):
        ForestPredictor(Trees(*predictor.trees[:6])).contributions(X, np.arange(2), np.ones((2, 1)))
