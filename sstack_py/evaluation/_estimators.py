"""Fitting an estimator, ours or anyone's, in one fold."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from sklearn.preprocessing import FunctionTransformer

from .._tasks import one_openmp_thread
from ..autostack import AUTOSTACKS
from ..data import unchecked
from ..learners import (
    as_numbers,
    groups_argument,
    library_of,
    numbered_for,
    on_one_thread,
    outputs_of,
    parts_of,
    prepares_columns,
    seeded_clone,
)
from ..outcomes import Outcome
from ._folds import FEWEST_TO_FIT, Fold, Predictions, presence_of
from ._task_rules import TASK_RULES
from ._wrappers import calls_of

# Their estimators want plain numbers. Anyone else's may pick columns by name.
_NUMERIC_LIBRARIES = {"sklearn", "sksurv", "lightgbm", "xgboost", "catboost"}


def fit_estimator(estimator: Any, fold: Fold, outcome: Outcome, seed: int) -> Predictions:
    """Return what a clone predicts for all samples; `outcome` is from `for_scoring`."""
    if TASK_RULES[outcome.task].is_table and not hasattr(estimator, "outcome_table"):
        return fold.each_outcome(partial(fit_estimator, estimator), seed)
    y, table = fold.labelled.y, fold.table
    if not outcome.can_fit(y):
        return fold.uninformed(outcome)
    model = on_one_thread(seeded_clone(estimator, seed))
    # The user's labels stay, as settings may name them, unless a library takes only numbers.
    is_xgboost = "xgboost" in map(library_of, parts_of(model))
    as_met = numbered_for(outcome, y) if is_xgboost else outcome
    if _takes_frames(model):
        X = table.to_frame().reset_index(drop=True)
        X = X.loc[:, ~X.columns.duplicated()]
        own = X.iloc[fold.rows]
    else:
        design = as_numbers(model, table, fold.rows, np.arange(table.values.shape[1]))
        X = design.transform(table.values, np.arange(len(table.values)))
        own = X[fold.rows]
    with one_openmp_thread(), unchecked():
        model.fit(own, as_met.for_estimator(y), **groups_argument(model, fold.labelled.groups))
        values = outputs_of(model, X, as_met)
        return Predictions(values, calls_of(model, X, as_met, values))


def _takes_frames(estimator: Any) -> bool:
    return prepares_columns(estimator) or any(
        library_of(part) not in _NUMERIC_LIBRARIES or isinstance(part, FunctionTransformer)
        for part in parts_of(estimator)
    )


def fit_autostack(fold: Fold, outcome: Outcome, seed: int) -> Predictions:
    """As `fit_estimator` for the default AutoStack, with no data frame in between."""
    data = fold.labelled
    if not outcome.can_fit(data.y):
        return fold.uninformed(outcome)
    model = AUTOSTACKS["regression" if TASK_RULES[outcome.task].is_table else outcome.task](
        random_state=seed, n_jobs=1, verbose=False
    )
    with unchecked():
        values = model.fit(data, None)._outputs_to_score(fold.table, outcome)
    return Predictions(values, values)


def fit_on_views(
    views: Sequence[str], fit: Callable[..., Predictions], fold: Fold, outcome: Outcome, seed: int
) -> Predictions:
    """Call one of the functions above on some of the views. Samples with none get the mean."""
    has = presence_of(fold.table, views).any(axis=1)
    values, calls = (part.copy() for part in fold.uninformed(outcome))
    if has[fold.rows].sum() >= FEWEST_TO_FIT:
        values[has], calls[has] = fit(fold.on_views(views, has), outcome, seed)
    return Predictions(values, calls)
