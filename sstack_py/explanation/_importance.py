"""Permutation importance of views and of features."""

from __future__ import annotations

import textwrap
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from .._errors import InputError, Option, one_of, whole_number
from .._tasks import Seed, generator, one_blas_thread, run_tasks
from ..evaluation import Summarised, cohort_groups, unwrap
from ..models import Probe
from ..outcomes import Outcome, read_known

_SHUFFLES_PER_TASK = 500
# The jackknife leaves out one of this many parts at a time, which gives the spread to within 16%.
_N_PARTS = 20
_NOTHING_LEARNT = (
    "The model predicts these samples no better than a constant does, so the importances say "
    "nothing about the outcome."
)


@dataclass(frozen=True, eq=False, repr=False)
class Importance(Summarised):
    """How much worse the score gets when a view, or a feature, is shuffled.

    Attributes
    ----------
    table : DataFrame
        The rows of `views`, which have no `feature`, and then those of `features`.
    views : DataFrame
        `view`, `importance` and `std`, largest first. The importance is the mean over shuffles.
        Its spread includes both the luck of a shuffle and that of the samples at hand.
    features : DataFrame
        The same for each `feature`.
    metric : str
        The score.
    baseline : float
        Its value with nothing shuffled.
    pos_label : label or None
        The class that is scored.
    donors : dict of ndarray
        For each view, (repeats, samples): the row that each sample took its values from.
    notes : list of str
        What must be known to read the tables.

    Examples
    --------
    >>> import sstack_py as ss
    >>> X, y = ss.join_views(*ss.datasets.load_diabetes())
    >>> model = ss.ForestRegressor(50, random_state=0).fit(X[::2], y[::2])
    >>> list(ss.importance(model, X[1::2], y[1::2]).features)
    ['view', 'feature', 'importance', 'std']
    """

    views: pd.DataFrame
    features: pd.DataFrame
    metric: str
    baseline: float
    pos_label: Any
    donors: dict[str, np.ndarray]
    notes: list[str]

    @property
    def table(self) -> pd.DataFrame:
        """Every view and every feature."""
        return pd.concat([self.views, self.features], ignore_index=True)[self.features.columns]

    def _text(self) -> str:
        of_class = "" if self.pos_label is None else f" for {self.pos_label!r}"
        tables = [table for table in (self.views, self.features.head(10)) if len(table)]
        return "\n\n".join(
            [
                f"Worsening of {self.metric}{of_class} ({self.baseline:.4g}) when shuffled:",
                *(table.to_string(index=False, float_format="{:.3g}".format) for table in tables),
                *(textwrap.fill(note, 100) for note in self.notes),
            ]
        )


def importance(
    model: Any,
    X: Any,
    y: Any,
    *,
    groups: Any = None,
    n_repeats: int = 10,
    metric: str | None = None,
    pos_label: Any = None,
    outcome: Any = None,
    features: bool = True,
    random_state: Seed = None,
    n_jobs: int | None = None,
    verbose: bool | None = None,
) -> Importance:
    """Return how much a fitted model relies on each view and feature.

    Values are shuffled among the samples that have the view, so which views a sample has never
    changes. To learn what the study could do without, use `view_value`; to learn which features
    go with the outcome, use `biomarkers`.

    Parameters
    ----------
    model : estimator
        A fitted estimator of this package, alone or within a Pipeline or a threshold classifier.
        In a Pipeline, the features shuffled are those that reach the last step.
    X : dict of views, list of databases, or table
        Samples that the model was not fitted on.
    y : array-like or DataFrame
        Their outcomes.
    groups : array-like or str, optional
        Each sample's patient, as in `validate`; it enters the spread.
    n_repeats : int
        The number of shuffles.
    metric : str, optional
        Any of `compare`'s but the calibration slope; by default "mse", "brier" or "concordance".
    pos_label : label, optional
        The class that is scored; by default the model's, or as in `compare`.
    outcome : str, optional
        For a model of several outcomes, the one that `y` holds.
    features : bool
        False scores the views alone.
    random_state : int, optional
        The seed.
    n_jobs : int, optional
        The number of threads; all cores by default.
    verbose : bool, optional
        Whether to show progress; by default on a terminal.

    Returns
    -------
    Importance

    Examples
    --------
    >>> import sstack_py as ss
    >>> X, y = ss.join_views(*ss.datasets.load_diabetes(complete=True))
    >>> model = ss.ForestRegressor(50, random_state=0).fit(X[::2], y[::2])
    >>> found = ss.importance(model, X[1::2], y[1::2], random_state=0)
    >>> sorted(found.features["feature"][:2])
    ['bmi', 's5']
    """
    wrapped = unwrap(model)
    model, X = wrapped.core._for_outcome(outcome), wrapped.prepare(X)
    n_repeats, rng = whole_number(n_repeats, "n_repeats"), generator(random_state)
    probe, metric = model.probe(X), choose_metric(metric, model.outcome_)
    known, actual = read_known(X, y, model.outcome_)
    if len(known) < 2:
        raise InputError("Only 1 sample of X has an outcome; at least 2 are needed.")
    pos_label = wrapped.pos_label if pos_label is None else pos_label
    outcome = model.outcome_.for_scoring(actual, pos_label)

    schema, scored = probe.table.schema, probe.table.take(known)
    donors = {
        view: _donors(has_view, n_repeats, rng)
        for view, has_view in zip(schema.views, probe.table.present.T, strict=True)
    }
    names: list[tuple[str, str | None]] = [(view, None) for view in schema.views]
    shuffles = [(columns, donors[view]) for view, columns in schema.views.items()]
    for view, columns in schema.views.items() if features else ():
        names += [(view, schema.features[column]) for column in columns]
        shuffles += [(column, donors[view]) for column in columns[:, None]]

    def as_scored(outputs: np.ndarray) -> np.ndarray:
        outputs = model._outputs_to_score(scored, outcome, outputs[..., known, :])
        return wrapped.calls(outputs) if outcome.metrics[metric].judges == "calls" else outputs

    units = cohort_groups(model, X, groups, probe.table, known, actual)
    units = np.arange(len(known)) if units is None else units
    if units.max() < 1:
        raise InputError(Option("groups"), " must give every sample one of at least two groups.")
    scorer = _Scorer(outcome, metric, actual, as_scored, _jackknife_weights(units, rng))
    n_tasks = min(len(shuffles), 8 + len(shuffles) // _SHUFFLES_PER_TASK)
    tasks = [(shuffles[at::n_tasks],) for at in range(n_tasks)]
    results = np.zeros((len(names), 2))
    with one_blas_thread():
        shared = (probe, scorer)
        found = run_tasks(
            _worsening, tasks, n_jobs, shared=shared, label="shuffles", verbose=verbose, local=True
        )
        for at, part in enumerate(found):
            results[at::n_tasks] = part
    table = pd.DataFrame(names, columns=["view", "feature"])
    table = table.assign(importance=results[:, 0], std=results[:, 1])
    of_views, of_features = (
        part.sort_values("importance", ascending=False, kind="stable", ignore_index=True)
        for part in (table.iloc[: len(donors)].drop(columns="feature"), table.iloc[len(donors) :])
    )
    baseline = float(outcome.score(metric, actual, as_scored(probe.baseline)))
    outputs = model._outputs_to_score(scored, outcome, probe.baseline[known])
    notes = [] if _beats_a_constant(outcome, actual, outputs) else [_NOTHING_LEARNT]
    return Importance(of_views, of_features, metric, baseline, outcome.pos_label, donors, notes)


def choose_metric(metric: str | None, outcome: Outcome) -> str:
    """Return the metric that is named, or the default; it must have a better direction."""
    directed = tuple(name for name, one in outcome.metrics.items() if one.ideal is None)
    one_of(metric or outcome.loss, "metric", directed)
    return metric or outcome.loss


def _donors(has_view: np.ndarray, n_repeats: int, rng: np.random.Generator) -> np.ndarray:
    donors = np.tile(np.arange(len(has_view)), (n_repeats, 1))
    donors[:, has_view] = rng.permuted(donors[:, has_view], axis=1)
    return donors


def _jackknife_weights(units: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Return (parts, samples): 0 for the samples of that part, and 1 for the rest."""
    parts = rng.permutation(units.max() + 1)[units] % _N_PARTS
    return (parts != np.unique(parts)[:, None]).astype(float)


def _beats_a_constant(outcome: Outcome, y: np.ndarray, outputs: np.ndarray) -> bool:
    both = np.stack([outputs, np.broadcast_to(outcome.uninformed(y), outputs.shape)])
    own, constant = outcome.score(outcome.loss, y, both)
    return bool(own < constant if outcome.metrics[outcome.loss].lower_is_better else own > constant)


@dataclass(frozen=True, eq=False)
class _Scorer:
    outcome: Outcome
    metric: str
    y: np.ndarray
    as_scored: Callable[[np.ndarray], np.ndarray]
    jackknife: np.ndarray

    def losses(self, outputs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the loss of each repeat, and how it changes when a part is left out.

        The parts take turns among the repeats, so the spread costs one score for each part.
        """
        outputs, turns = self.as_scored(outputs), np.arange(len(self.jackknife)) % len(outputs)
        whole = self.outcome.score(self.metric, self.y, outputs)
        partial = self.outcome.score(self.metric, self.y, outputs[turns], self.jackknife)
        sign = 1 if self.outcome.metrics[self.metric].lower_is_better else -1
        return sign * whole, sign * (partial - whole[turns])


def _worsening(
    probe: Probe, scorer: _Scorer, shuffles: list[tuple[np.ndarray, np.ndarray]]
) -> np.ndarray:
    """Return (shuffles, 2): the mean rise in the loss, and its standard deviation."""
    results = np.zeros((len(shuffles), 2))
    before, changes_before = scorer.losses(probe.baseline[None])
    for number, outputs in probe.shuffled(shuffles):
        after, changes = scorer.losses(outputs)
        # A part that holds a whole class leaves some metrics undefined.
        squares = np.nansum((changes - changes_before) ** 2)
        results[number] = after.mean() - before[0], np.sqrt(squares * (1 - 1 / len(changes)))
    return results
