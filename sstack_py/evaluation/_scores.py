"""Scores with intervals, for a new cohort or for pooled out-of-fold predictions."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..outcomes import Labelled, Outcome
from ._folds import Predictions, Split
from ._intervals import Counts, Estimate, effective_trials, interval
from ._task_rules import TASK_RULES

# With the fewest, a standard error is itself uncertain by 4%. Small cohorts, whose resampled
# scores have long tails, need more and can afford them.
_FEWEST_RESAMPLES, _MOST_RESAMPLES, _CELLS_RESAMPLED = 400, 2000, 1 << 19
# Each batch sorts the samples anew, so batches must not shrink as the cohort grows.
_CELLS_PER_BATCH, _SMALLEST_BATCH = 1 << 19, 25
# Fewer groups say too little of the spread, so the samples within each are weighed too.
_FEW_GROUPS = 10
_COLUMNS = ["model", "metric", "value", "low", "high"]


class Pooled(NamedTuple):
    """One pass of predictions over some samples, in the form that each kind of metric judges."""

    rows: np.ndarray
    folds: np.ndarray  # the split that each was tested in
    outputs: dict[str, np.ndarray]

    def only(self, kept: np.ndarray) -> Pooled:
        outputs = {form: part[kept] for form, part in self.outputs.items()}
        return Pooled(self.rows[kept], self.folds[kept], outputs)


def levelled(fits: Sequence[Predictions], splits: Sequence[Split], outcome: Outcome) -> np.ndarray:
    """Return the out-of-fold outputs, with the folds' models brought to one mean.

    A fold with high outcomes leaves low ones to train on, so its model predicts lower for
    everyone. Without this, even a constant model would rank the samples worse than chance.
    """
    rules, departures, means = TASK_RULES[outcome.task], [], []
    for fit, split in zip(fits, splits, strict=True):
        departure, mean = rules.centre(fit.values)
        departures.append(departure[split.test])
        means.append(mean)
    outputs = rules.recentre(np.concatenate(departures), np.mean(means, axis=0))
    # Equal predictions stay equal, or the folds' means would break ties in the model's favour.
    plain = Predictions.out_of_fold(fits, splits).values[:, : outcome.n_outputs]
    _, first, which = np.unique(plain, return_index=True, return_inverse=True, axis=0)
    return outputs[first][which.ravel()]


def _by_repeat(
    fits: Sequence[Predictions], splits: Sequence[Split], outcome: Outcome
) -> list[Pooled]:
    rows = np.concatenate([split.test for split in splits])
    folds = np.repeat(np.arange(len(splits)), [len(split.test) for split in splits])
    repeats = np.array([split.repeat for split in splits])[folds]
    outputs = Predictions.out_of_fold(fits, splits)._asdict()
    pooled = Pooled(rows, folds, outputs | {"order": levelled(fits, splits, outcome)})
    return [pooled.only(repeats == repeat) for repeat in np.unique(repeats)]


@dataclass(frozen=True, eq=False)
class Scorer:
    """Scores each model as a mean over its passes, with a 95% interval from resampled groups."""

    models: Mapping[str, Sequence[Pooled]]
    y: np.ndarray
    groups: np.ndarray | None
    outcome: Outcome
    splits: Sequence[Split] = ()  # none for a new cohort

    @classmethod
    def of_folds(
        cls,
        data: Labelled,
        splits: Sequence[Split],
        fits: Mapping[str, Sequence[Predictions]],
        outcome: Outcome,
    ) -> Scorer:
        """`fits` holds, for each model and split, the predictions for all samples."""
        models = {name: _by_repeat(found, splits, outcome) for name, found in fits.items()}
        return cls(models, data.y, data.groups, outcome, splits)

    @classmethod
    def of_cohort(
        cls,
        found: Mapping[str, Predictions],
        y: np.ndarray,
        groups: np.ndarray | None,
        outcome: Outcome,
    ) -> Scorer:
        rows, folds = np.arange(len(y)), np.zeros(len(y), int)
        models = {
            name: [Pooled(rows, folds, one._asdict() | {"order": one.values})]
            for name, one in found.items()
        }
        return cls(models, y, groups, outcome)

    def among(self, chosen: np.ndarray) -> Scorer:
        """Return the scorer of the samples that `chosen` marks, as a cohort of their own."""
        models = {
            name: [one.only(chosen[one.rows]) for one in passes]
            for name, passes in self.models.items()
        }
        return replace(self, models=models)

    @cached_property
    def tested(self) -> np.ndarray:
        return np.unique(np.concatenate([one.rows for one in next(iter(self.models.values()))]))

    def score(self, model: str, metric: str, weights: np.ndarray | None = None) -> np.ndarray:
        """Return the mean over the passes. `weights` is (..., all samples)."""
        found = [
            self._of_pass(one, metric, None if weights is None else weights[..., one.rows])
            for one in self.models[model]
        ]
        return np.mean(found, axis=0)

    def pseudo_values(self, model: str, metric: str) -> np.ndarray:
        """Return each fold's jackknife pseudo-value of the score; NaN where it has none.

        For a mean error that is the fold's own score. For a ranking it also has the fold's pairs
        with other folds, which the pooled score counts and the fold's own would not.
        """
        found = np.full(len(self.splits), np.nan)
        for one in self.models[model]:
            folds = np.unique(one.folds)
            found[folds] = self._of_pass(one, metric)
            if len(folds) > 1:
                without = pd.Series(self._of_pass(one, metric, 1.0 * (one.folds != folds[:, None])))
                found[folds] += (len(folds) - 1) * (without.mean() - without)
        return found

    def resampled(self, rng: np.random.Generator) -> dict[tuple[str, str], np.ndarray]:
        """Return each model's and metric's scores in the same resamples."""
        keys = [(model, metric) for model in self.models for metric in self.outcome.metrics]
        n_rows, batches = sum(len(one.rows) for one in next(iter(self.models.values()))), []
        total = int(np.clip(_CELLS_RESAMPLED // n_rows, _FEWEST_RESAMPLES, _MOST_RESAMPLES))
        for drawn in _resamples(self._groups, total, rng):
            weights = np.zeros((len(drawn), len(self.y)))
            weights[:, self.tested] = drawn
            batches.append([self.score(*key, weights) for key in keys])
        return dict(zip(keys, np.hstack(batches), strict=True))

    def table(self, rng: np.random.Generator) -> pd.DataFrame:
        """Return model, metric, value, low and high."""
        return self.table_of(self.resampled(rng))

    def table_of(self, resampled: Mapping[tuple[str, str], np.ndarray]) -> pd.DataFrame:
        rows = []
        for (model, metric), draws in resampled.items():
            value, error = float(self.score(model, metric)), pd.Series(draws).std()
            counts, inflation = self.counts(model, metric), self._inflation
            estimate = Estimate(value, error * np.sqrt(inflation), counts, inflation)
            rows.append((model, metric, value, *interval(metric, estimate)))
        return pd.DataFrame(rows, columns=_COLUMNS)

    def by(
        self,
        name: str,
        levels: pd.Categorical | None,
        whole: pd.DataFrame,
        rng: np.random.Generator,
    ) -> pd.DataFrame:
        """Return the `whole` table again within each level, after `name` and `n_samples`."""
        tables, columns = [], [name, "n_samples", *_COLUMNS]
        for level in () if levels is None else levels.categories:
            chosen = np.asarray(levels == level)
            if n_samples := chosen[self.tested].sum():
                table = whole if n_samples == len(self.tested) else self.among(chosen).table(rng)
                tables.append(table.assign(**{name: level}, n_samples=n_samples)[columns])
        return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame(columns=columns)

    def by_outcome(self) -> pd.DataFrame:
        """Return each model's scores for each of a table of outcomes; no rows for one outcome."""
        outcome: Any = self.outcome
        if not TASK_RULES[outcome.task].is_table:
            return pd.DataFrame(columns=["model", "outcome", "n_samples", "mse", "r2", "r"])

        def scores(one: Pooled) -> pd.DataFrame:
            y, ones = self.y[one.rows], np.ones(len(one.rows))
            plain, ranked = (
                outcome.score_each(y, one.outputs[f], ones) for f in ("values", "order")
            )
            return pd.DataFrame(plain | {"r": ranked["r"]})

        counts = {"outcome": outcome.names, "n_samples": (~np.isnan(self.y[self.tested])).sum(0)}
        tables = [
            pd.DataFrame({"model": name} | counts).join(sum(map(scores, passes)) / len(passes))
            for name, passes in self.models.items()
        ]
        return pd.concat(tables, ignore_index=True)

    def counts(self, model: str, metric: str) -> Counts:
        y, groups = self.y[self.tested], self._groups
        units = groups if groups.max() + 1 >= _FEW_GROUPS else np.arange(len(y))
        cases, controls, columns = TASK_RULES[self.outcome.task].sides(self.outcome, y, metric)
        calls = np.concatenate([one.outputs["calls"] for one in self.models[model]])
        called = np.bincount(calls.argmax(axis=1), minlength=calls.shape[1]) * len(y) / len(calls)
        n_cases, n_controls = (
            np.array([len(pd.unique(units[marks])) for marks in side]) for side in (cases, controls)
        )
        n_units = int(units.max()) + 1
        return Counts(
            samples=len(y),
            strata=np.bincount(self.outcome.strata(y)),
            cases=cases.sum(axis=1),
            controls=controls.sum(axis=1),
            called=called[columns],
            n_units=n_units,
            n_rarer=min(effective_trials(np.minimum(n_cases, n_controls)), n_units),
        )

    @cached_property
    def _groups(self) -> np.ndarray:
        """The tested samples' groups, numbered from 0."""
        own = self.tested if self.groups is None else self.groups[self.tested]
        return np.unique(own, return_inverse=True)[1]

    @cached_property
    def _inflation(self) -> float:
        """The factor by which a score's variance exceeds the bootstrap's.

        A sample that is tested in one fold is learnt from in the others, so it sways the score
        twice, and resampling the predictions sees it once. That can as much as double the variance.
        """
        if not self.splits:
            return 1.0
        is_tested = np.zeros(len(self.y), bool)
        is_tested[np.concatenate([split.test for split in self.splits])] = True
        return 1 + float(np.mean([is_tested[split.train].mean() for split in self.splits]))

    def _of_pass(self, one: Pooled, metric: str, weights: np.ndarray | None = None) -> np.ndarray:
        if not len(one.rows):
            return np.full(() if weights is None else weights.shape[:-1], np.nan)
        outputs = one.outputs[self.outcome.metrics[metric].judges]
        scores = self.outcome.score(metric, self.y[one.rows], outputs, weights)
        return np.where(np.isfinite(scores), scores, np.nan)


def _resamples(groups: np.ndarray, total: int, rng: np.random.Generator) -> Iterator[np.ndarray]:
    """Yield batches of (resamples, samples): the weights of Rubin's Bayesian bootstrap.

    None is 0, so no resample loses its few cases or its longest follow-up.
    """
    n_groups, size = groups.max() + 1, max(_SMALLEST_BATCH, _CELLS_PER_BATCH // len(groups))
    for start in range(0, total, size):
        n_resamples = min(size, total - start)
        weights = rng.standard_exponential((n_resamples, n_groups))[:, groups]
        if n_groups < min(_FEW_GROUPS, len(groups)):
            weights *= rng.standard_exponential(weights.shape)
        yield weights / weights.mean(axis=1, keepdims=True)
