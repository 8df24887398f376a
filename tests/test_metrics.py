import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from scipy.special import expit, logit
from sklearn import metrics
from sklearn.linear_model import LogisticRegression

from sstack_py.outcomes import Classes, Numbers, Survival

SEEDS = st.integers(0, 2**32)


@pytest.mark.filterwarnings("ignore")
@given(SEEDS, st.integers(2, 4))
def test_scores_equal_scikit_learns(seed, k):
    rng = np.random.default_rng(seed)
    y, w = np.r_[np.arange(k), rng.integers(k, size=20)], rng.integers(1, 4, 20 + k) * 1.0
    tied = rng.dirichlet(np.ones(k), 6)[rng.integers(6, size=20 + k)]
    called, one_hot, positive = tied.argmax(axis=1), np.eye(k)[y], 0 if k == 2 else None
    of_class = {"sample_weight": w, "average": "macro", "labels": [0] if k == 2 else None}
    ranked = (one_hot[:, 0], tied[:, 0]) if k == 2 else (one_hot, tied)
    others = [metrics.recall_score(y != c, called != c, sample_weight=w) for c in range(k)]
    expected = {
        "accuracy": metrics.accuracy_score(y, called, sample_weight=w),
        "balanced_accuracy": metrics.balanced_accuracy_score(y, called, sample_weight=w),
        "precision": metrics.precision_score(y, called, **of_class),
        "recall": metrics.recall_score(y, called, **of_class),
        "specificity": others[0] if k == 2 else np.mean(others),
        "f1": metrics.f1_score(y, called, **of_class),
        "mcc": metrics.matthews_corrcoef(y, called, sample_weight=w),
        "auc": metrics.roc_auc_score(*ranked, sample_weight=w),
        "average_precision": metrics.average_precision_score(*ranked, sample_weight=w),
        "brier": metrics.mean_squared_error(*ranked, sample_weight=w) * (1 if k == 2 else k),
    }
    classes = Classes(np.arange(k), positive)
    for metric, value in expected.items():
        assert classes.score(metric, y, tied, w) == pytest.approx(value, abs=1e-7), metric
    line = stats.linregress(tied[:, 0], w)
    assert Numbers().score("r", w, tied) == pytest.approx(line.rvalue, abs=1e-9)
    assert Numbers().score("calibration_slope", w, tied) == pytest.approx(line.slope, abs=1e-9)


def overconfident(rng, n=400):
    odds = rng.normal(size=n)
    chances = expit(2 * odds)
    return 1 * (rng.random(n) < expit(odds)), np.column_stack([1 - chances, chances])


def test_the_calibration_slope_is_a_logistic_regressions():
    y, outputs = overconfident(np.random.default_rng(0))
    fitted = LogisticRegression(C=1e9, tol=1e-10).fit(logit(outputs[:, 1:]), y)
    classes = Classes(np.arange(2), 1)
    assert classes.score("calibration_slope", y, outputs) == pytest.approx(fitted.coef_[0, 0], 1e-3)
    assert classes.score("calibration_slope", y, outputs * 0 + 0.3) == 0
    assert np.isnan(classes.score("calibration_slope", y, 0.4 + 0.2 * np.eye(2)[y]))


def censored(rng, n):
    """Return tied times with events, their outcome, and tied risks with curves."""
    risks = rng.normal(size=n).round(1)
    deaths, follow_up = np.ceil(rng.exponential(8 / np.exp(risks))), rng.integers(1, 25, n)
    y = np.column_stack([np.minimum(deaths, follow_up), deaths <= follow_up]).astype(float)
    y[:3] = [[30, 0], [1, 1], [9, 1]]
    outcome = Survival().for_scoring(y)
    return y, outcome, np.column_stack([risks, np.exp(-np.outer(np.exp(risks), outcome.times) / 8)])


def deaths_first(y):
    """scikit-survival's Brier score overweights a death tied with censoring; this parts them."""
    return Survival().for_estimator(y - np.outer(y[:, 1], [1e-9, 0]))


@given(SEEDS)
def test_survival_scores_equal_scikit_survivals(seed):
    theirs = pytest.importorskip("sksurv.metrics")
    y, outcome, outputs = censored(np.random.default_rng(seed), 60)
    given, risks, curves = outcome.for_estimator(y), outputs[:, 0], outputs[:, 1:]
    expected = {
        "concordance": theirs.concordance_index_censored(given["event"], given["time"], risks)[0],
        "uno_c": theirs.concordance_index_ipcw(given, given, risks)[0],
        "integrated_brier": theirs.integrated_brier_score(
            *[deaths_first(y)] * 2, curves, outcome.times
        ),
    }
    for metric, value in expected.items():
        assert outcome.score(metric, y, outputs) == pytest.approx(value), metric


def test_the_survival_slope_is_a_cox_models_and_unknown_times_are_not_scored():
    linear = pytest.importorskip("sksurv.linear_model")
    theirs = pytest.importorskip("sksurv.metrics")
    y, outcome, outputs = censored(np.random.default_rng(0), 200)
    given = outcome.for_estimator(y)
    cox = linear.CoxPHSurvivalAnalysis().fit(outputs[:, :1], given)
    assert outcome.score("calibration_slope", y, outputs) == pytest.approx(cox.coef_[0], 1e-3)
    outputs[:, 5:] = np.nan
    early = theirs.integrated_brier_score(
        *[deaths_first(y)] * 2, outputs[:, 1:5], outcome.times[:4]
    )
    assert outcome.score("integrated_brier", y, outputs) == pytest.approx(early)


@pytest.mark.parametrize("task", ["regression", "classification", "survival"])
def test_many_resamples_or_predictions_score_as_each_alone(task):
    rng = np.random.default_rng(0)
    y, outputs = overconfident(rng)
    y, outcome, outputs = {
        "regression": (y * 1.0, Numbers(), outputs[:, 1:]),
        "classification": (y, Classes(np.arange(2), 1), outputs),
        "survival": censored(rng, 400),
    }[task]
    drawn, both = rng.integers(400, size=(4, 400)), np.stack([outputs, outputs[::-1]])
    counts = np.array([np.bincount(rows, minlength=400) for rows in drawn]) * 1.0
    for name, metric in outcome.metrics.items():
        alone = np.array([outcome.score(name, y[rows], outputs[rows]) for rows in drawn])
        within = 1e-9 if metric.ideal is None else 0.03  # A resample's slope is one Newton step.
        assert outcome.score(name, y, outputs, counts) == pytest.approx(alone, abs=within), name
        alone = np.array([outcome.score(name, y, one) for one in both])
        assert outcome.score(name, y, both) == pytest.approx(alone, abs=1e-6), name
