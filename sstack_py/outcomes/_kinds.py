"""The kinds of outcome, and which of them a user means."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from .._errors import InputError, Option, one_of
from ..data import beside, distinct_cells, vector_source
from ._classes import Classes
from ._numbers import Numbers
from ._outcome import Outcome
from ._survival import Survival
from ._survival_input import holds_survival

OUTCOME_KINDS: dict[str, type[Outcome]] = {kind.task: kind for kind in (Numbers, Classes, Survival)}
METRICS = {name: metric for kind in OUTCOME_KINDS.values() for name, metric in kind.metrics.items()}
_MOST_NUMBERED_CLASSES = 10


def choose_kind(
    y: Any, task: str | None = None, estimators: Iterable[Any] = (), X: Any = None
) -> type[Outcome]:
    """Return the kind that `task` and the estimators are for, or else the kind that `y` holds.

    `X` is needed only where `y` names columns of its `obs`.
    """
    one_of(task, "task", (None, *OUTCOME_KINDS))
    kinds = {kind for one in estimators for kind in OUTCOME_KINDS.values() if kind.suits(one)}
    kinds |= set() if task is None else {OUTCOME_KINDS[task]}
    if len(kinds) > 1:
        nouns = " and ".join(sorted(kind.noun for kind in kinds))
        raise InputError(
            "The models, and ", Option("task"), f", must be for one kind of outcome; got {nouns}."
        )
    if kinds:
        return kinds.pop()
    is_pair = isinstance(y, list | tuple) and len(y) == 2
    y = beside(X, y, "y")
    if holds_survival(y) or (is_pair and isinstance(y, pd.DataFrame)):
        return Survival
    return Classes if _holds_classes(y) else Numbers


def _holds_classes(y: Any) -> bool:
    """Return whether an outcome reads as classes: text, categories, or codes for a few."""
    vector = vector_source(y, "y")
    if isinstance(vector.dtypes[0], pd.CategoricalDtype):
        return True
    values = distinct_cells(vector, 0)[1]
    if len(values) > _MOST_NUMBERED_CLASSES:
        return bool(pd.to_numeric(pd.Series(values), errors="coerce").isna().mean() > 0.5)
    numbers = np.sort(pd.to_numeric(np.array(values, object), errors="coerce").astype(float))
    if np.isnan(numbers).any():
        return True
    # Codes count up from 0 or 1, or lie around 0, while ages and doses skip values.
    are_codes = len(numbers) <= 2 or (abs(numbers[0]) <= 1 and (np.diff(numbers) == 1).all())
    return bool(are_codes and (numbers % 1 == 0).all())
