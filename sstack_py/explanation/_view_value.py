"""What each view, and more samples of it, would buy."""

from __future__ import annotations

import textwrap
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from .._errors import InputError, Option, one_of, some, whole_number
from .._tasks import Seed, draw_seed, generator, one_blas_thread, run_tasks
from ..data import Views
from ..evaluation import (
    Predictions,
    Scorer,
    Split,
    Summarised,
    gain_over,
    make_splits,
    presence_marks,
    presence_notes,
    read_study,
    scoring_outcome,
)
from ..outcomes import METRICS, Labelled, Outcome
from ._importance import choose_metric
from ._refitting import fit_autostack, take, units_of, withhold

# The curves meet where this share of those who have the view keep it. That leaves room to show
# both choices, even for a view that every sample has.
_MEETING_SHARE = 0.5
_GAIN_COLUMNS = [
    "view",
    "alone",
    "gain",
    "low",
    "high",
    "together",
    "n_samples",
    "without",
    "p_value",
]
_CURVE_COLUMNS = ["view", "more", "n_samples", "n_with_view", "value", "low", "high"]


@dataclass(frozen=True, eq=False, repr=False)
class ViewValue(Summarised):
    """What `view_value` found. A view is scored on the held-out samples that have it.

    Attributes
    ----------
    table : DataFrame
        A row for each `view`, largest gain first. `alone` is the score from that view only,
        `together` from all views, and `without` from the others, told who has the view. `gain` is
        how much better `together` is than `without`, so a positive gain is good for any metric;
        `low`, `high` and `p_value` are its 95% interval and test. `n_samples` have the view.
    views : DataFrame
        The same table.
    curves : DataFrame
        Two learning curves for each `view`. Where `more` is "view", the patients stay and more of
        them have the view. Where it is "patients", those added lack the view. A row is a training
        set of `n_samples`, of which `n_with_view` have it, with its score as `value`. `low` and
        `high` are the 95% interval of its difference from the whole training set's score.
    metric : str
        The score.
    pos_label : label or None
        The class that is scored.
    statement : str
        How the outcome was understood, in one line.
    notes : list of str
        What must be known to read the scores.

    Examples
    --------
    >>> import sstack_py as ss
    >>> result = ss.view_value(*ss.datasets.load_diabetes(), repeats=1, n_points=0)
    >>> result.metric, list(result.table)[:5]
    ('mse', ['view', 'alone', 'gain', 'low', 'high'])
    """

    table: pd.DataFrame
    curves: pd.DataFrame
    metric: str
    pos_label: Any
    statement: str
    notes: list[str]

    @property
    def views(self) -> pd.DataFrame:
        return self.table

    def _text(self) -> str:
        heading = (
            f"Out-of-fold {METRICS[self.metric].title} of the samples that have each view. The "
            "gain is over all other views, with no credit for who was measured; 95% intervals."
        )
        order = ["view", "n_samples", "alone", "without", "together", "gain", "low", "high"]
        table = self.table[order].to_string(index=False, float_format="{:.3g}".format, na_rep="–")
        heading, *notes = (textwrap.fill(text, 100) for text in (heading, *self.notes))
        return "\n".join([self.statement, heading, table, *notes])


class Subsample(NamedTuple):
    """A smaller study, as shares of the training patients."""

    view: int
    measured: float  # of those who have the view, the share that keeps it
    others: float  # of all the rest, the share that stays in the study, without the view


class Outputs(NamedTuple):
    """What one fold's AutoStack predicts for all samples."""

    together: np.ndarray
    alone: list[np.ndarray]  # from each view
    without: list[np.ndarray]


@dataclass(frozen=True, eq=False)
class _Study:
    data: Labelled
    outcome: Outcome
    metric: str
    marks: np.ndarray  # of who was measured

    def scorer(self, splits: Sequence[Split], **outputs: Sequence[np.ndarray]) -> Scorer:
        fits = {name: [Predictions(one, one) for one in folds] for name, folds in outputs.items()}
        return Scorer.of_folds(self.data, splits, fits, self.outcome)

    def run(
        self,
        function: Callable[..., Any],
        tasks: Sequence[tuple[Any, ...]],
        n_jobs: int | None,
        label: str,
        verbose: bool | None,
    ) -> list[Any]:
        with one_blas_thread():
            return list(
                run_tasks(function, tasks, n_jobs, shared=(self,), label=label, verbose=verbose)
            )


def view_value(
    X: Any,
    y: Any,
    groups: Any = None,
    *,
    metric: str | None = None,
    cv: Any = 5,
    repeats: int = 3,
    costly: str | Sequence[str] | None = None,
    n_points: int = 3,
    task: str | None = None,
    pos_label: Any = None,
    views: Views = None,
    transform: Any = None,
    random_state: Seed = None,
    n_jobs: int | None = None,
    verbose: bool | None = None,
) -> ViewValue:
    """Cross-validate AutoStack with and without each view, and with less of it.

    Unlike `importance`, this lets the other views stand in for the one that is gone. So a view
    that only echoes another gains nothing. Nor does one that was ordered mostly for the ill, unless
    its values tell more than that: the gain is judged as `compare` judges one over a baseline.

    Parameters
    ----------
    X : dict of views, list of databases, or table
        The features.
    y : array-like or DataFrame
        Numbers, classes, or the columns `time` and `event`.
    metric : str, optional
        Any of `compare`'s that has a better direction; by default "mse", "brier" or "concordance".
    repeats : int
        How often cross-validation is repeated. The curves use the first repeat only.
    costly : str or list of str, optional
        The views that get learning curves; by default all.
    n_points : int
        The points on each learning curve, from 2; 0 for no curves, which is much quicker.
    groups, cv, task, pos_label, views, transform, random_state, n_jobs, verbose
        As in `compare`.

    Returns
    -------
    ViewValue

    Examples
    --------
    >>> import sstack_py as ss
    >>> views, y = ss.datasets.make_survival()
    >>> result = ss.view_value(views, y, repeats=1, n_points=0, random_state=0)
    >>> result.table["view"].iloc[-1]
    'protein'
    """
    if (n_points := whole_number(n_points, "n_points", 0)) == 1:
        raise InputError(Option("n_points"), " must be 0, or at least 2; got 1.")
    data = read_study(X, y, groups, task=task, views=views, transform=transform)
    names = tuple(data.table.schema.views)
    costly = names if costly is None else [costly] if isinstance(costly, str) else costly
    for name in costly:
        one_of(name, "costly", names)
    rng = generator(random_state)
    splits = make_splits(data, cv, repeats, rng, grouped=groups is not None)
    folds = ViewFolds.fit(data, splits, rng, metric, pos_label, n_jobs, verbose)
    return folds.with_curves(costly if n_points else [], n_points, n_jobs, verbose)


@dataclass(frozen=True, eq=False)
class ViewFolds:
    """AutoStack's cross-validation. `report` takes it in two steps, to share its fits."""

    study: _Study
    folds: list[tuple[Split, int]]  # each with its seed
    found: list[Outputs]
    gains: pd.DataFrame

    @property
    def outputs(self) -> list[np.ndarray]:
        """Each fold's predictions from all views, for all samples."""
        return [one.together for one in self.found]

    @classmethod
    def fit(
        cls,
        data: Labelled,
        splits: list[Split],
        rng: np.random.Generator,
        metric: str | None,
        pos_label: Any,
        n_jobs: int | None,
        verbose: bool | None,
        horizon: float | None = None,
    ) -> ViewFolds:
        outcome = scoring_outcome(data, splits, pos_label, horizon)
        study = _Study(data, outcome, choose_metric(metric, outcome), presence_marks(data))
        folds = [(split, draw_seed(rng)) for split in splits]
        found = study.run(_predict_from_views, folds, n_jobs, "folds", verbose)
        with one_blas_thread():
            return cls(study, folds, found, _gain_table(study, found, splits))

    def with_curves(
        self, costly: Sequence[str], n_points: int, n_jobs: int | None, verbose: bool | None
    ) -> ViewValue:
        study, first_repeat = self.study, [fold for fold in self.folds if fold[0].repeat == 0]
        curves = _curve_subsamples(study.data, costly, n_points)
        # Without the view, and with all of it, the fold's own fit gives the score.
        subsamples = sorted({subsample for _, subsample in curves if 0 < subsample.measured < 1})
        tasks = [(*fold, subsample) for subsample in subsamples for fold in first_repeat]
        found = iter(study.run(_predict_from_design, tasks, n_jobs, "curves", verbose))
        points = {subsample: [next(found) for _ in first_repeat] for subsample in subsamples}
        rows = [self._point(more, subsample, points.get(subsample)) for more, subsample in curves]
        return ViewValue(
            self.gains,
            pd.DataFrame(rows, columns=_CURVE_COLUMNS),
            study.metric,
            study.outcome.pos_label,
            study.data.statement(study.outcome),
            [*presence_notes(study.data), *self._unused_notes()],
        )

    def _unused_notes(self) -> list[str]:
        """Name the views from which alone every fold predicts the same for all."""
        table, unused = self.study.data.table, []
        for at, name in enumerate(table.schema.views):
            tested = (split.test[table.present[split.test, at]] for split, _ in self.folds)
            own = [one.alone[at][rows] for one, rows in zip(self.found, tested, strict=True)]
            own = [outputs for outputs in own if len(outputs) > 1]
            unused += [name] if own and all((one == one[0]).all() for one in own) else []
        note = f"AutoStack learnt nothing from view(s) {some(unused)}, as when too few have them."
        return [note] if unused else []

    def _point(
        self, more: str, subsample: Subsample, outputs: list[np.ndarray] | None
    ) -> tuple[Any, ...]:
        """Return a row of the curves, from the outputs of a smaller study or of the fold's own."""
        study, first_repeat = self.study, [fold for fold in self.folds if fold[0].repeat == 0]
        table, found = study.data.table, self.found[: len(first_repeat)]
        name, change = list(table.schema.views)[subsample.view], np.zeros(3)
        if subsample.measured < 1:
            scorer = study.scorer(
                [split for split, _ in first_repeat],
                whole=[one.together for one in found],
                part=outputs or [one.without[subsample.view] for one in found],
            )
            has_view = table.present[:, subsample.view]
            test = gain_over(scorer, "whole", "part", study.metric, study.marks, has_view).test
            change = -np.array([test.mean, test.high, test.low])
        # Every point starts from the score of all repeats, so that the curves end at `together`.
        values = self.gains.set_index("view")["together"][name] + change
        smaller = [_smaller_study(study.data, *fold, subsample) for fold in first_repeat]
        sizes = np.mean([[len(kept), has.sum()] for kept, has in smaller], axis=0)
        return name, more, *sizes.round().astype(int), *values


def _gain_table(study: _Study, found: Sequence[Outputs], splits: list[Split]) -> pd.DataFrame:
    sign = -1 if study.outcome.metrics[study.metric].lower_is_better else 1
    table, rows = study.data.table, []
    for at, (name, has) in enumerate(zip(table.schema.views, table.present.T, strict=True)):
        scorer = study.scorer(
            splits,
            together=[one.together for one in found],
            alone=[one.alone[at] for one in found],
            without=[one.without[at] for one in found],
        )
        together, without, test = gain_over(
            scorer, "together", "without", study.metric, study.marks, has
        )
        alone = float(scorer.among(has).score("alone", study.metric))
        gain = sign * test.mean, *sorted([sign * test.low, sign * test.high])
        rows.append((name, alone, *gain, together, has.sum(), without, test.p_value))
    gains = pd.DataFrame(rows, columns=_GAIN_COLUMNS)
    return gains.sort_values("gain", ascending=False, kind="stable", ignore_index=True)


def _curve_subsamples(
    data: Labelled, costly: Sequence[str], n_points: int
) -> list[tuple[str, Subsample]]:
    shares, in_use = np.linspace(0, 1, n_points).tolist(), data.table.present.any(axis=0)
    curves = []
    for view in np.flatnonzero(in_use & np.isin(list(data.table.schema.views), costly)).tolist():
        curves += [("view", Subsample(view, s, 1.0)) for s in sorted({*shares, _MEETING_SHARE})]
        if in_use.sum() > 1:
            curves += [("patients", Subsample(view, _MEETING_SHARE, share)) for share in shares]
    return curves


def _smaller_study(
    data: Labelled, split: Split, seed: int, subsample: Subsample
) -> tuple[np.ndarray, np.ndarray]:
    """Return the training rows that stay, and which of them keep the view.

    Patients are drawn whole, in the same order every time, so a larger study holds a smaller one.
    """
    units = units_of(data)
    turns = generator(seed).permutation(units.max() + 1)[units[split.train]]

    def first(share: float, among: np.ndarray) -> np.ndarray:
        distinct = np.unique(turns[among])
        return np.isin(turns, distinct[: round(share * len(distinct))])

    has_view = data.table.present[split.train, subsample.view]
    measured = first(subsample.measured, has_view)
    stays = measured | first(subsample.others, ~measured)
    return split.train[stays], (measured & has_view)[stays]


def _predict_from_design(
    study: _Study, split: Split, seed: int, subsample: Subsample
) -> np.ndarray:
    rows, keeps_view = _smaller_study(study.data, split, seed, subsample)
    smaller = take(study.data, rows)
    withheld = np.zeros(smaller.table.present.shape, bool)
    withheld[:, subsample.view] = ~keeps_view
    smaller = replace(smaller, table=withhold(smaller.table, withheld))
    return fit_autostack(smaller, study.outcome, seed)(study.data.table)


def _predict_from_views(study: _Study, split: Split, seed: int) -> Outputs:
    """One fit serves for all, as AutoStack takes a view that is not offered as never fitted."""
    predict = fit_autostack(take(study.data, split.train), study.outcome, seed)
    table = study.data.table
    views, together, test = set(table.schema.views), predict(table), table.take(split.test)

    def without(gone: Collection[str]) -> np.ndarray:
        outputs = together.copy()  # The training samples' outputs only set the fold's level.
        outputs[split.test] = predict(test.without_views(gone))
        return outputs

    return Outputs(
        together,
        [without(views - {view}) for view in table.schema.views],
        [without([view]) for view in table.schema.views],
    )
