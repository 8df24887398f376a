"""95% intervals that hold in small samples, from a score and its resampled standard error.

The bootstrap understates the variance of a small sample: with no errors among 12 cases, it is 0.
So a score's textbook variance, such as the binomial, is used as a floor. The interval is then the
textbook's for the effective sample size (Korn and Graubard 1998).
"""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import stats

TAIL = 0.025
NORMAL_QUANTILE = float(stats.norm.isf(TAIL))
BLANK = (np.nan, np.nan)
NO_SPREAD = 1e-9  # A smaller spread is rounding error.
_FEWEST_FOR_SPREAD = 3
# With fewer cases, the classes are often nearly separated, and the slope is far too steep.
_FEWEST_FOR_A_SLOPE = 5


class Counts(NamedTuple):
    """What a score rests on. The arrays have an entry for each class that is scored."""

    samples: int
    strata: np.ndarray  # for every class
    cases: np.ndarray
    controls: np.ndarray
    called: np.ndarray
    n_units: int  # of independent samples or groups
    n_rarer: float  # of those among the cases or the controls, whichever are fewer


class Estimate(NamedTuple):
    value: float
    error: float
    counts: Counts
    inflation: float = 1.0  # of every variance, for samples that were also learnt from


def interval(metric: str, estimate: Estimate) -> tuple[float, float]:
    """Return a metric's interval, or NaN if the samples are too few to give one."""
    if not np.isfinite([estimate.value, estimate.error]).all():
        return BLANK
    low, high = _INTERVALS[metric](estimate)
    return float(np.minimum(low, estimate.value)), float(np.maximum(high, estimate.value))


def t_quantile(n: float) -> float:
    """Return Student's 97.5% quantile for `n` units, corrected for the Bayesian bootstrap.

    That bootstrap's variance of a mean is (n - 1) / (n + 1) times the unbiased one.
    """
    if n < _FEWEST_FOR_SPREAD:
        return np.nan
    return float(stats.t.isf(TAIL, n - 1) * np.sqrt((n + 1) / (n - 1)))


def clopper_pearson(share: float, n: float) -> tuple[float, float]:
    hits, misses = share * n, (1 - share) * n
    low = stats.beta.ppf(TAIL, hits, misses + 1) if share > NO_SPREAD else 0.0
    return low, stats.beta.isf(TAIL, hits + 1, misses) if share < 1 - NO_SPREAD else 1.0


def wilson(share: float, n: float) -> tuple[float, float]:
    pull = NORMAL_QUANTILE**2 / n
    half_width = np.sqrt(pull * share * (1 - share) + pull**2 / 4)
    low, high = (share + pull / 2 + np.array([-half_width, half_width])) / (1 + pull)
    return max(low, 0), min(high, 1)


def design_effect(residuals: np.ndarray, groups: np.ndarray | None) -> float:
    """Return the cluster-robust variance of the residuals' sum, over that under independence."""
    if groups is None or not residuals.any():
        return 1.0
    sums = np.bincount(np.unique(groups, return_inverse=True)[1], residuals)
    return max(1.0, len(sums) / max(len(sums) - 1, 1) * (sums @ sums) / (residuals @ residuals))


def effective_trials(counts: np.ndarray) -> float:
    """Return the binomial sample size of a mean of proportions, each from `counts` trials."""
    counts = counts[counts > 0]
    return len(counts) ** 2 / (1 / counts).sum() if len(counts) else 0.0


def _proportion(
    found: Estimate, trials: float, bounds: Callable[..., tuple[float, float]] = clopper_pearson
) -> tuple[float, float]:
    """Return a binomial interval for a score from 0 to 1, with at most `trials` trials."""
    share, counts = float(np.clip(found.value, 0, 1)), found.counts
    binomial, trials = share * (1 - share), trials / found.inflation
    if trials <= 0 or found.error < NO_SPREAD < binomial:
        return BLANK
    if binomial <= NO_SPREAD:  # At 0 or 1 the design effect is unknown: a group counts once.
        return bounds(share, trials * counts.n_units / counts.samples)
    error = found.error
    if counts.n_units < counts.samples:
        error *= t_quantile(counts.n_units) / NORMAL_QUANTILE
    return bounds(share, min(trials, binomial / error**2))


def _auc(found: Estimate) -> tuple[float, float]:
    """Hanley and McNeil's variance, as Newcombe (2006) made it symmetric."""
    area, cases, controls = found.value, found.counts.cases, found.counts.controls
    dependence = (1 - area) / (2 - area) + area / (1 + area)
    trials = cases * controls / (1 + ((cases + controls) / 2 - 1) * dependence)
    return _proportion(found, effective_trials(trials), wilson)


def _concordance(found: Estimate) -> tuple[float, float]:
    """An event's rank among those at risk has variance 1/12, so it counts as three trials."""
    return _proportion(found, 3 * (found.counts.cases.sum() - 1), wilson)


def _f1(found: Estimate) -> tuple[float, float]:
    """Choose the number of trials so that the binomial variance equals the delta method's."""
    return _proportion(
        found, effective_trials(found.counts.cases + found.counts.called) / (2 - found.value)
    )


def _mcc(found: Estimate) -> tuple[float, float]:
    halved = found._replace(value=(found.value + 1) / 2, error=found.error / 2)
    low, high = _proportion(halved, effective_trials(found.counts.strata))
    return 2 * low - 1, 2 * high - 1


def _brier(found: Estimate) -> tuple[float, float]:
    """Most of the error falls on the rarer outcome, so its count gives the degrees of freedom."""
    worst = min(len(found.counts.cases), 2)  # Summed over several classes, it can reach 2.
    share, error = found.value / worst, _half_width(found) / NORMAL_QUANTILE / worst
    low, high = wilson(share, share * (1 - share) / error**2)
    return worst * low, worst * high


def _error(found: Estimate, freedom_per_sample: float) -> tuple[float, float]:
    """Satterthwaite's chi-square, with at most the degrees of freedom that normal errors give."""
    error = _half_width(found) / NORMAL_QUANTILE
    most = freedom_per_sample * found.counts.samples / found.inflation
    freedom = np.minimum(2 * (found.value / error) ** 2, most)
    low, high = found.value * freedom / stats.chi2.isf([TAIL, 1 - TAIL], freedom)
    return low, high


def _correlation(found: Estimate) -> tuple[float, float]:
    """Fisher's z."""
    if (n := effective_trials(found.counts.cases)) <= 3 or abs(found.value) > 1 - NO_SPREAD:
        return BLANK
    least = NORMAL_QUANTILE * np.sqrt(found.inflation / (n - 3))
    half_width = np.maximum(_half_width(found) / (1 - found.value**2), least)
    return np.tanh(np.arctanh(found.value) - half_width), np.tanh(
        np.arctanh(found.value) + half_width
    )


def _r_squared(found: Estimate) -> tuple[float, float]:
    low, high = _ratio(found._replace(value=1 - found.value))
    return 1 - high, 1 - low


def _slope(found: Estimate) -> tuple[float, float]:
    if found.counts.n_rarer < _FEWEST_FOR_A_SLOPE:
        return BLANK
    return found.value - _half_width(found), found.value + _half_width(found)


def _ratio(found: Estimate) -> tuple[float, float]:
    if found.value <= 0:
        return BLANK
    factor = np.exp(_half_width(found) / found.value)
    return found.value / factor, found.value * factor


def _half_width(found: Estimate) -> float:
    """Return half the width of Student's interval; NaN if no resample differed."""
    varies = found.error > NO_SPREAD * abs(found.value)
    return found.error * t_quantile(found.counts.n_rarer) if varies else np.nan


_INTERVALS: dict[str, Callable[[Estimate], tuple[float, float]]] = {
    "mse": lambda found: _error(found, 1),
    "mae": lambda found: _error(found, 4 / (np.pi - 2)),
    "r": _correlation,
    "r2": _r_squared,
    "accuracy": lambda found: _proportion(found, found.counts.samples),
    "balanced_accuracy": lambda found: _proportion(found, effective_trials(found.counts.strata)),
    "precision": lambda found: _proportion(found, effective_trials(found.counts.called)),
    "recall": lambda found: _proportion(found, effective_trials(found.counts.cases)),
    "specificity": lambda found: _proportion(found, effective_trials(found.counts.controls)),
    "f1": _f1,
    "auc": _auc,
    "average_precision": lambda found: _proportion(
        found, effective_trials(found.counts.cases), wilson
    ),
    "mcc": _mcc,
    "brier": _brier,
    "integrated_brier": _brier,
    "concordance": _concordance,
    "uno_c": _concordance,
    "observed_expected": _ratio,
    "calibration_slope": _slope,
}
