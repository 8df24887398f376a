"""Scoring fitted models on a new cohort."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from .._errors import InputError, Option, some, whole_number
from .._tasks import Seed, generator, one_blas_thread
from ..data import Shift, Table, find_copies, find_patterns, has_ids, shifted_views
from ..learners import by_name
from ..models import MemberModel
from ._calibration import calibration_table
from ._cohort import Cohort, read_cohort
from ._decisions import net_benefit_table
from ._levels import read_beside, read_levels, vectors_named
from ._results import Predicted, Validation
from ._scores import Scorer
from ._significance import cohort_test, paired_tests
from ._task_rules import TASK_RULES
from ._wrappers import holds_ours, unwrap

# Patterns with fewer samples, and those beyond the commonest, are scored together.
_FEWEST_IN_PATTERN, _MOST_PATTERNS, _RARE_PATTERNS = 5, 20, "other patterns"


def validate(
    model: Any,
    X: Any,
    y: Any,
    groups: Any = None,
    by: Any = None,
    *,
    horizon: float | None = None,
    known: Any = None,
    pos_label: Any = None,
    random_state: Seed = 0,
) -> Validation:
    """Score a fitted model, or several against each other, on a new cohort.

    Parameters
    ----------
    model : estimator or dict
        A fitted estimator, of this package or with scikit-learn's interface. It may be within a
        `Pipeline`, a search, or a threshold classifier, whose threshold then decides the calls.
        Several, as `{name: model}`, are scored on the samples that all of them can predict.
    X : dict of tables, list of tables, or table
        The new samples. Each model takes the views or the columns that it knows.
    y : array-like or DataFrame
        Their outcomes, of the kind that the models predict. Samples without one are left out.
    groups : array-like or str, optional
        Each sample's patient, or the name of that column of `X`; by default the column that the
        model names, if `X` has it. The intervals resample whole groups.
    by : array-like or str, optional
        A category such as the site, or the name of that column of `X`, to score within each level.
    horizon : float, optional
        For survival, a time at which to score too, as in `compare`.
    known : table, optional
        For a model of several outcomes, those that the samples already have, as in its `predict`.
        Only the others are scored.
    pos_label : optional
        The class that is scored; by default the threshold's or the model's, or as in `compare`.
    random_state : int, optional
        The seed of the intervals' resamples.

    Returns
    -------
    Validation
        The metrics of `compare` with 95% intervals, overall, for each pattern of views and for each
        level; paired tests; the calibration and net benefit; and notes on shifted views and on
        samples seen in training.

    Examples
    --------
    >>> import sstack_py as ss
    >>> views, y = ss.datasets.load_diabetes()
    >>> X, y = ss.join_views(views, y)
    >>> model = ss.ForestRegressor(50, random_state=0).fit(X[:300], y[:300])
    >>> ss.validate(model, X[300:], y[300:]).table["metric"].tolist()
    ['mse', 'mae', 'r', 'calibration_slope']
    """
    cohort = read_cohort(_named(model), X, y, pos_label, horizon, known)
    # The model with the most views tells the most patterns apart.
    widest = max(cohort.readings, key=lambda name: len(cohort.readings[name].table.schema.views))
    reading, rows, y = cohort.readings[widest], cohort.rows[widest], cohort.observed.y
    cores = [one.core for one in cohort.readings.values() if one.core is not None]
    grouped = next((core for core in cores if core.groups is not None), None)
    units = cohort_groups(grouped, X, groups, reading.table, rows, y)
    levels = read_levels(X, by, reading.table.samples, rows)
    rng = generator(random_state)

    scorer = Scorer.of_cohort(cohort.found, y, units, cohort.outcome)
    predicted = cohort.predicted(units)
    shifts = {one.view: one for name in cohort.found for one in shifted_views(cohort.table(name))}
    with one_blas_thread():
        resampled = scorer.resampled(rng)
        table = scorer.table_of(resampled)
        return Validation(
            **vars(predicted),
            table=table,
            tests=paired_tests(scorer, cohort_test(scorer, resampled)),
            net_benefit=net_benefit_table(predicted.predictions, cohort.outcome),
            by_pattern=scorer.by("pattern", _patterns(reading.table, rows), table, rng),
            by_level=scorer.by("level", levels and levels.labels, table, rng),
            by_outcome=scorer.by_outcome(),
            calibration=_calibration(predicted),
            shifts=pd.DataFrame([one[:-1] for one in shifts.values()], columns=Shift._fields[:-1]),
            statement=cohort.observed.statement(cohort.outcome),
            notes=[*_model_notes(cohort), *(one.note for one in shifts.values())],
        )


def predict_cohort(
    model: Any,
    X: Any,
    y: Any,
    *,
    pos_label: Any = None,
    horizon: float | None = None,
    n_groups: int | None = None,
) -> Predicted:
    """Return fitted models' predictions beside the outcomes, without scoring them."""
    n_groups = None if n_groups is None else whole_number(n_groups, "n_groups", 2)
    return read_cohort(_named(model), X, y, pos_label, horizon).predicted(n_groups=n_groups)


def _named(model: Any) -> dict[str, Any]:
    if not isinstance(model, Mapping | list | tuple):
        return {type(unwrap(model).core if holds_ours(model) else model).__name__: model}
    if not model:
        raise InputError(Option("model"), " is empty; give at least one fitted model.")
    return by_name(model)


def cohort_groups(
    model: MemberModel | None, X: Any, groups: Any, table: Table, known: np.ndarray, y: np.ndarray
) -> np.ndarray | None:
    """Number the groups of the samples at `known`: as given, by the model's column, or copies."""
    if groups is None and model is not None and model.groups is not None:
        groups = model.groups if vectors_named(X, model.groups) else None
    if groups is None:
        return find_copies(table.take(known), y)
    labels = read_beside(X, groups, "groups", table.samples).iloc[known]
    if labels.isna().any():
        lacking = some(table.samples[known][labels.isna().to_numpy()])
        raise InputError(Option("groups"), f" has no group for sample(s) {lacking}. Give each one.")
    return pd.factorize(labels)[0]


def _calibration(predicted: Predicted) -> pd.DataFrame:
    """Return the bands of each model; one that ranks risks but gives no curves has none."""
    predictions = predicted.predictions.drop(columns="risk_group", errors="ignore").dropna()
    names = [] if TASK_RULES[predicted.outcome.task].is_table else predictions["model"].unique()
    tables = [calibration_table(predicted, name).assign(model=name) for name in names]
    columns = ["model", "of", "predicted", "observed", "low", "high", "n_samples"]
    return pd.concat(tables or [pd.DataFrame(columns=columns)], ignore_index=True)[columns]


def _model_notes(cohort: Cohort) -> list[str]:
    """Return the notes on each model, once and without its name if they hold for all."""
    holders: dict[str, list[str]] = {}
    for name, reading in cohort.readings.items():
        table = cohort.table(name)
        notes = _overlap_notes(reading.core, reading.X, table.samples)
        if table.not_offered and len(cohort.readings) > 1:
            notes += [f"It was scored without its view(s) {some(sorted(table.not_offered))}."]
        for note in notes:
            holders.setdefault(note, []).append(name)
    return [
        note if len(names) == len(cohort.readings) else f"{some(names)}: {note}"
        for note, names in holders.items()
    ]


def _patterns(table: Table, known: np.ndarray) -> pd.Categorical:
    """Name each sample's views, with the commonest pattern first."""
    patterns, which = find_patterns(table.present[known])
    views, counts = np.array(list(table.schema.views)), np.bincount(which)
    names = np.array(["+".join(views[pattern]) for pattern in patterns], object)
    order = np.argsort(-counts, kind="stable")
    if len(rare := order[min((counts >= _FEWEST_IN_PATTERN).sum(), _MOST_PATTERNS) :]) > 1:
        names[rare] = _RARE_PATTERNS
    return pd.Categorical(names[which], pd.unique(names[order]))


def _overlap_notes(model: MemberModel | None, X: Any, samples: pd.Index) -> list[str]:
    unchecked = "Whether these samples were also in training could not be checked, as "
    if model is None:
        return [unchecked + "the model is another library's."]
    if not has_ids(X):
        return [unchecked + "they have no ids."]
    if not len(vars(model).get("sample_hashes_", ())):
        reason = "it was saved without its training data, or fitted without ids."
        return [f"{unchecked}the model holds no ids: {reason}"]
    if not (seen := model.was_trained_on(samples)).any():
        return []
    return [
        f"{seen.sum()} of these {len(samples)} ids were also in training, such as "
        f"{some(samples[seen][:3])}. If they are the same samples, the scores are too good: leave "
        "them out."
    ]
