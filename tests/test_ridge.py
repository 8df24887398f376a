"""The kernel ridge learners, against plain linear algebra."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from sstack_py.data import Table
from sstack_py.learners import FourierFeatures, RidgeLearner, Training, learn_scaling, view_block
from sstack_py.learners._blocks import Basis, evidence
from sstack_py.learners._ridge_solver import _Dual, _Primal
from sstack_py.outcomes import Numbers


def training_on(X, y):
    training = Training(Table.of_numbers(X), y, Numbers())
    return training, view_block(training.table, 0, 0)


@pytest.mark.parametrize("solver", [_Dual, _Primal])
@given(st.integers(0, 2**31), st.integers(6, 30), st.integers(1, 40))
def test_both_solvers_equal_a_refit_without_each_fold(solver, seed, n, width):
    rng = np.random.default_rng(seed)
    parts = [rng.normal(size=(k, n)).astype(np.float32) / k**0.5 for k in (width, 3)]
    variances, y, noise = np.array([0.7, 0.2]), rng.normal(size=(n, 2)), rng.uniform(0.2, 2, n)
    solved, folds = (
        solver(list(map(Basis, parts)), variances, np.arange(n)),
        np.array_split(np.arange(n), 3),
    )
    solved.solve(y, noise)
    *slopes, intercepts = solved.without_each(folds)
    design, penalties = (
        np.vstack([*parts, np.ones(n)]),
        1 / np.repeat([*variances, 1], [width, 3, 1]),
    )
    for fold, inside in enumerate(folds):
        weights = np.where(np.isin(np.arange(n), inside), 0, 1 / noise)
        expected = np.linalg.solve(
            design * weights @ design.T + np.diag(penalties), design * weights @ y
        )
        found = np.vstack([*(part[fold] for part in slopes), intercepts[fold]])
        assert_allclose(found, expected, atol=1e-3)


@given(st.integers(0, 2**31), st.booleans(), st.sampled_from("CF"))
def test_scaled_features_are_centred_with_a_total_variance_of_one(seed, skewed, order):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(40, 6)) * 3
    X = np.array(np.exp(X) if skewed else X * np.logspace(-9, 9, 6), order=order)
    X[rng.random(X.shape) < 0.1], X[:, 2], rows = np.nan, 7, np.arange(40)
    scaling = learn_scaling(Table.of_numbers(X), rows, np.arange(6))
    scaled = scaling.transform(X, rows)
    assert (np.isnan(scaled.T) == np.isnan(np.delete(X, 2, axis=1))).all()
    assert_allclose(np.nanmean(scaled, axis=1), 0, atol=1e-9)
    assert np.nanvar(scaled, axis=1).sum() == pytest.approx(1)
    assert (scaling.knee > 0).all() == skewed


def test_evidence_is_n_times_the_squared_correlation_and_sees_a_bend():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(200, 50))
    y = X[:, 0] + X[:, 1] ** 2 + rng.normal(size=200)
    half = (np.arange(200) < 100) * 1.0
    (found,) = evidence(training_on(X, y)[1], y[:, None], half[None])
    lines = 100 * np.corrcoef(X[:100].T, y[:100])[-1, :-1] ** 2
    assert np.isclose(found, lines, atol=1e-3).mean() > 0.85
    assert found[1] > lines[1] + 20


def test_a_wave_averages_over_a_gap():
    rng = np.random.default_rng(0)
    waves = FourierFeatures(np.arange(2), np.array([0.3, 0.7]), rng.normal(size=(5, 2)))
    drawn = np.array([np.full(100_000, 0.4), rng.normal(0, 0.7**0.5, 100_000)])
    assert_allclose(waves.at(np.array([[0.4], [np.nan]]))[:, 0], waves.at(drawn).mean(1), atol=0.01)


@pytest.mark.parametrize("focused", [False, True])
def test_contributions_add_up_and_repredicting_equals_predicting(focused):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(150, 5 + 60 * focused))
    training, block = training_on(X, X[:, 0] ** 2 + X[:, 1] + 0.1 * rng.normal(size=150))
    rows, columns = np.arange(150), np.arange(X.shape[1])
    predictor = RidgeLearner({0: block}, focused).train(training, rows, columns, 0)
    new = np.where(rng.random(X.shape) < 0.1, np.nan, X)
    baseline, parts = predictor.contributions(new, rows, np.ones((150, 1)))
    assert_allclose(baseline + parts.sum(axis=1), predictor.predict(new, rows)[:, 0], atol=1e-10)
    assert not parts[np.isnan(new)].any()
    assert np.corrcoef(parts[:, 0], np.nan_to_num(new[:, 0] ** 2 - 1))[0, 1] > 0.9
    repredict = predictor.repredictor(new)
    for column in columns:
        changed = new.copy()
        changed[:, column] = new[::-1, column]
        assert_allclose(repredict(column[None], changed, rows), predictor.predict(changed, rows))
