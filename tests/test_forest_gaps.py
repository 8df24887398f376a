"""Forests stay unbiased at gaps unlike those of training."""

from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score

import sstack_py as ss
from sstack_py.data import Table
from sstack_py.forest import ForestSettings, Trees, grow_forest, rank_table, sum_trees
from sstack_py.learners import ForestLearner, ForestPredictor, Training
from sstack_py.outcomes import Numbers


@st.composite
def forests(draw, most_features=6):
    """A small forest with categories, gaps and weights, and new rows with gaps of any kind."""
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    n, p = draw(st.integers(5, 60)), draw(st.integers(2, most_features))
    n_levels = np.where(rng.random(p) < 0.3, 11, 0)
    X = np.where(n_levels, rng.integers(11, size=(n + 12, p)), rng.normal(size=(n + 12, p)))
    X[:n][rng.random((n, p)) < draw(st.sampled_from([0, 0.05, 0.3]))] = np.nan
    X[n:][rng.random((12, p)) < rng.random((12, 1))] = np.nan
    forest = grow_forest(
        rank_table(X, n_levels),
        rng.random((n + 12, draw(st.integers(1, 3)))),
        np.arange(n),
        np.arange(p),
        ForestSettings(3, 2),
        0,
        weights=rng.uniform(0.1, 1, n + 12),
        views=np.array_split(np.arange(p), 2),
    )
    return forest, X[:n], X[n:]


def by_recursion(trees, node, row, known=None):
    """One tree's prediction for one row, of which only the features `known` are looked at."""
    child, feature = trees.children[node], trees.rules[node] >> 2
    if not child:
        return trees.leaves[trees.rules[node]]
    right, value = float(trees.right_shares[node]), row[feature]
    view = trees.limited_view[feature] if len(trees.gap_limits) else -1
    usual = view < 0 or np.isnan(row[trees.limited_view == view]).sum() <= trees.gap_limits[view]
    if known is None or feature in known:
        if np.isnan(value):
            right = trees.rules[node] & 1 if trees.learnt_gaps[node] and usual else right
        elif trees.rules[node] & 2:
            subset = trees.subsets[int(trees.thresholds[node])]
            right = int(np.unpackbits(subset, bitorder="little")[int(value)])
        else:
            right = int(value > trees.thresholds[node])
    sides = [(child, 1 - right), (child + 1, right)]
    return sum(share * by_recursion(trees, to, row, known) for to, share in sides if share)


@given(forests())
def test_the_walk_equals_plain_recursion_in_and_out_of_bag(case):
    forest, old, new = case
    trees, rows = forest.trees, np.arange(len(old))
    expected = [sum(by_recursion(trees, root, row) for root in trees.roots) for row in new]
    np.testing.assert_allclose(sum_trees(trees, new, np.arange(12)), expected)
    for row, found in zip(rows, forest.out_of_bag(old, rows, rows), strict=True):
        each = [by_recursion(trees, root, old[row]) for root in trees.roots[~forest.drawn[:, row]]]
        np.testing.assert_allclose(found, np.mean(each, axis=0) if each else np.nan)


@given(forests())
def test_rows_side_by_side_get_the_bits_that_they_get_alone(case):
    forest, old, new = case
    values, rows = np.vstack([new, old, new]), np.arange(len(old))
    found = []
    for most_leaves, tiny in ((10**9, 0), (0, 0), (0, 10**9)):
        limits = {"_MOST_LEAVES_ALONE": most_leaves, "_COST_OF_TINY_TREE": tiny}
        with patch.multiple("sstack_py.forest._prediction", _FEWEST_TREES_AND_ROWS=1, **limits):
            in_bag = sum_trees(forest.trees, values, np.arange(len(values)))
            found.append(np.vstack([in_bag, forest.out_of_bag(old, rows, rows)]))
    np.testing.assert_array_equal(found[1:], [found[0]] * 2)


@given(forests())
def test_predicting_again_after_one_change_equals_predicting_afresh(case):
    forest, _, new = case
    predictor, rows = ForestPredictor(forest.trees), np.arange(24)
    repredict = predictor.repredictor(new)
    for column in range(new.shape[1]):
        copies = np.vstack([new, new])
        copies[:, column] = np.r_[new[::-1, column], np.roll(new[:, column], 1)]
        with patch("sstack_py.forest._paths._ENTRIES_AT_ONCE", 20):
            found = repredict(np.array([column]), copies, rows)
        found = predictor.predict(new, rows % 12) if found is None else found
        np.testing.assert_allclose(found, predictor.predict(copies, rows))


def test_a_row_of_gaps_gets_the_weighted_mean_and_old_trees_take_the_heavier_side():
    rng = np.random.default_rng(0)
    X, y, weights = rng.random((80, 3)), rng.normal(size=80), rng.uniform(1, 5, 80)
    forest = ss.ForestRegressor(3, bootstrap=False).fit(X, y, sample_weight=weights)
    predictor, gaps, first = forest.members_[0].predictor, np.full((1, 3), np.nan), np.arange(1)
    assert predictor.predict(gaps, first)[0, 0] == pytest.approx(np.average(y, 0, weights), 1e-5)
    old = Trees(predictor.trees.roots[:1], *predictor.trees[1:6])
    assert sum_trees(old, gaps, first) in old.leaves


def test_a_resamples_forest_sends_gaps_both_ways_too():
    X = np.r_[np.arange(40.0), np.nan][:, None]
    training = Training(Table.of_numbers(X), np.nan_to_num(X[:, 0]) ** 2, Numbers())
    learner, rows = ForestLearner(2, 1, max_samples=None), np.arange(40)
    found = learner.fit_and_predict(training, rows, np.arange(1), 0, np.array([40]))
    assert found[0, 0] == pytest.approx(training.y[rows].mean(), 1e-5)


def cohort(seed, n=300):
    rng = np.random.default_rng(seed)
    signal = rng.normal(size=(n, 1))
    omics, clinic = signal + rng.normal(size=(n, 40)), signal + 3 * rng.normal(size=(n, 3))
    return rng, omics, clinic, signal[:, 0] + rng.normal(scale=0.5, size=n) > 0.6


@pytest.mark.parametrize("gaps", ["none", "scattered", "many", "too low", "two rows", "staircase"])
def test_an_absent_view_biases_nothing_whatever_gaps_training_had(gaps):
    errors = []
    for seed in range(5):
        rng, omics, clinic, y = cohort(seed)
        lost = {
            "none": False,
            "scattered": rng.random(omics.shape) < 0.02,
            "many": rng.random(omics.shape) < 0.25,
            "too low": omics < -1,
            "two rows": np.arange(300)[:, None] < 2,
            "staircase": np.arange(300)[:, None] < 120,
        }[gaps]
        views = {"omics": np.where(lost, np.nan, omics), "clinic": clinic}
        forest = ss.ForestClassifier(60, random_state=seed).fit(views, y)
        found = forest.predict_proba({"clinic": cohort(99)[2]})
        errors.append(found[True].mean() - y.mean())
    assert abs(np.mean(errors)) < 0.03


def test_gaps_like_those_of_training_keep_what_they_say():
    _, omics, clinic, y = cohort(0)
    omics[y, 0] = np.nan
    forest = ss.ForestClassifier(30, max_features=None, random_state=0)
    assert forest.fit({"omics": omics, "clinic": clinic}, y).oob_score_ == 1


def from_one_view(shared, name, target, given):
    """Fit on all views; return the probabilities that one gives, and the one-hot classes."""
    files = sorted((shared / "data" / name).glob("*.csv.gz"))
    views = {path.name.split(".")[0]: pd.read_csv(path, index_col=0) for path in files}
    y = pd.read_csv(shared / "data" / name / "target.csv", index_col=0)[target][views[given].index]
    views = {view: table.loc[y.index] for view, table in views.items()}
    forest = ss.ForestClassifier(random_state=0).fit(views, y)
    found, truth = forest.predict_proba({given: views[given]}), pd.get_dummies(y)
    np.testing.assert_allclose(found.mean(), truth.mean(), atol=0.03)
    return found, truth


def test_subtypes_are_still_told_apart_from_proteins_alone(shared):
    found, _ = from_one_view(shared, "breast_tcga", "subtype", "protein")
    assert found.idxmax(axis=1).nunique() > 1


def test_nine_clinical_features_still_rank_patients_without_five_thousand_microbes(shared):
    found, truth = from_one_view(shared, "baxter_crc", "diagnosis", "clinical")
    assert roc_auc_score(truth["cancer"], found["cancer"]) > 0.75


def test_many_classes_share_their_pure_leaves_and_predict_the_same(tmp_path):
    rng = np.random.default_rng(0)
    X, y = rng.integers(4, size=(300, 4)) * 1.0, rng.integers(12, size=300)
    shared = ss.ForestClassifier(10, random_state=0).fit(X, y)
    with patch("sstack_py.forest._forest._FEW_CLASSES", 12):
        plain = ss.ForestClassifier(10, random_state=0).fit(X, y)
    few, many = (len(one.members_[0].predictor.trees.leaves) for one in (shared, plain))
    assert few < many / 2
    ss.save(shared, tmp_path / "model")
    X[::2, 1] = np.nan
    found = ss.load(tmp_path / "model").predict_proba(X)
    np.testing.assert_array_equal(found, plain.predict_proba(X))
