"""Whether two models differ: on the same folds, or on the same new cohort."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

from ._folds import Split
from ._intervals import NO_SPREAD, TAIL, t_quantile
from ._scores import Scorer

TESTS = ("corrected", "wilcoxon")
_MOST_FOLDS_FOR_EXACT_RANKS = 50


class Difference(NamedTuple):
    """A difference with its 95% interval, which is NaN where the samples cannot give one."""

    mean: float
    low: float = np.nan
    high: float = np.nan
    p_value: float = np.nan


def _t_test(mean: float, error: float, freedom: float) -> Difference:
    if not mean and not error:
        return Difference(0.0, p_value=1.0)
    if not error > NO_SPREAD * abs(mean):  # A few samples can agree by chance; that is no proof.
        return Difference(float(mean))
    half_width = error * stats.t.isf(TAIL, freedom)
    p_value = 2 * stats.t.sf(abs(mean) / error, freedom)
    return Difference(*map(float, (mean, mean - half_width, mean + half_width, p_value)))


def corrected_test(
    differences: np.ndarray, splits: Sequence[Split], mean: float | None = None
) -> Difference:
    """Return Nadeau and Bengio's (2003) t-test of the folds' differences; NaN ones are left out.

    Their correction allows for folds sharing their samples, but is too small with many repeats.
    So the variance has a floor: twice that of a mean over all samples, since each sample is both
    learnt from and tested.
    """
    known = pd.Series(differences, dtype=float).dropna()
    n_train, n_test = np.sum([(len(split.train), len(split.test)) for split in splits], axis=0)
    share = max(1 / max(len(known), 1) + n_test / n_train, 2 * n_test / (n_train + n_test))
    error = known.std() * np.sqrt(share)
    return _t_test(known.mean() if mean is None else mean, error, len(known) - 1)


def wilcoxon_p_value(differences: np.ndarray) -> float:
    """Return the p-value of the signed-rank test, which takes the folds to be independent."""
    if not len(unequal := differences[np.abs(differences) > 0]):
        return 1.0
    exact = len(unequal) == len(set(np.abs(unequal))) <= _MOST_FOLDS_FOR_EXACT_RANKS
    return float(stats.wilcoxon(unequal, method="exact" if exact else "approx").pvalue)


def fold_test(scorer: Scorer) -> Callable[[str, str, str], Difference]:
    """Return the corrected test of (metric, a, b), whose mean is a's pooled score less b's."""

    @cache
    def scores(model: str, metric: str) -> tuple[float, np.ndarray]:
        return float(scorer.score(model, metric)), scorer.pseudo_values(model, metric)

    def test(metric: str, a: str, b: str) -> Difference:
        (of_a, folds_a), (of_b, folds_b) = scores(a, metric), scores(b, metric)
        return corrected_test(folds_a - folds_b, scorer.splits, of_a - of_b)

    return test


def cohort_test(
    scorer: Scorer, resampled: Mapping[tuple[str, str], np.ndarray]
) -> Callable[[str, str, str], Difference]:
    """Return the t-test of (metric, a, b), with the error of the difference over the resamples."""

    def test(metric: str, a: str, b: str) -> Difference:
        mean, n = (
            scorer.score(a, metric) - scorer.score(b, metric),
            scorer.counts(a, metric).n_rarer,
        )
        half_width = pd.Series(resampled[a, metric] - resampled[b, metric]).std() * t_quantile(n)
        return _t_test(float(mean), half_width / stats.t.isf(TAIL, n - 1), n - 1)

    return test


def paired_tests(scorer: Scorer, test: Callable[[str, str, str], Difference]) -> pd.DataFrame:
    """Test each pair of models on each metric that has a better direction."""
    rows = [
        (name, *pair, *test(name, *pair))
        for name, metric in scorer.outcome.metrics.items()
        if metric.ideal is None
        for pair in combinations(scorer.models, 2)
    ]
    columns = ["metric", "model_a", "model_b", "difference", "low", "high", "p_value"]
    tests = pd.DataFrame(rows, columns=columns).astype(dict.fromkeys(columns[3:], float))
    by_metric = tests.dropna(subset="p_value").groupby("metric")["p_value"]
    return tests.assign(p_adjusted=by_metric.transform(stats.false_discovery_control))
