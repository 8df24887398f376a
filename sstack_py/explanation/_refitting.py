"""AutoStack fitted on part of a study: some of its samples, views or features."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ..autostack import AUTOSTACKS
from ..data import Table, unchecked
from ..evaluation import FEWEST_TO_FIT, Fold, Split
from ..outcomes import Labelled, Outcome


def take(data: Labelled, rows: np.ndarray) -> Labelled:
    return Fold.of(data, Split(0, rows, rows[:0])).labelled


def withhold(table: Table, withheld: np.ndarray) -> Table:
    """Return the table without the views that `withheld` marks; it broadcasts to `present`."""
    values, withheld = table.values.copy(order="K"), table.present & withheld
    for columns, rows in zip(table.schema.views.values(), withheld.T, strict=True):
        values[np.ix_(rows, columns)] = np.nan
    return replace(table, values=values, present=table.present & ~withheld)


def fit_autostack(data: Labelled, outcome: Outcome, seed: int) -> Callable[[Table], np.ndarray]:
    """Fit, and return a function that gives a table's outputs as `outcome` scores them.

    A sample without any view is predicted as by a model without features.
    """
    uninformed, model = outcome.uninformed(data.y), None
    usable = np.flatnonzero(data.table.present.any(axis=1))
    if len(usable) >= FEWEST_TO_FIT and outcome.can_fit(data.y[usable]):
        with unchecked():
            model = AUTOSTACKS[outcome.task](random_state=seed, n_jobs=1, verbose=False)
            model.fit(take(data, usable), None)

    def predict(table: Table) -> np.ndarray:
        outputs = np.tile(uninformed, (len(table.values), 1))
        if model is not None and len(rows := np.flatnonzero(table.present.any(axis=1))):
            outputs[rows] = model._outputs_to_score(table.take(rows), outcome)
        return outputs

    return predict


def units_of(data: Labelled) -> np.ndarray:
    """Return each sample's independent unit: its group, or else itself."""
    return np.arange(len(data.y)) if data.groups is None else data.groups
