"""A study as `biomarkers` reads it: the features, the covariates and the outcome."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from .._errors import InputError, Option
from ..data import Views, has_ids
from ..evaluation import Levels, read_levels, read_study
from ..outcomes import Labelled, Numbers, Outcome
from ._adjustment import read_covariates
from ._depth import even_out_depth
from ._refitting import take, units_of
from ._responses import REGRESSIONS, Regression, Response
from ._scan import Scanner

# With fewer, hardly any p-value can pass a correction for many tests.
_FEWEST_UNITS_FOR_POWER = 12


@dataclass(frozen=True, eq=False)
class MarkerStudy:
    data: Labelled  # the samples that have every covariate
    outcome: Outcome  # with its positive class
    covariates: pd.DataFrame
    adjusted: np.ndarray  # the table's columns that are the first covariates
    levels: Levels | None  # of `by`
    scanner: Scanner
    notes: list[str]

    @property
    def names(self) -> list[str]:
        """Those of a table of outcomes; empty for one outcome."""
        return list(getattr(self.outcome, "names", ()))

    def of_outcome(self, place: int) -> MarkerStudy:
        """Return the study of one column of a table of outcomes; its `y` has NaN for a gap."""
        y = self.data.y[:, place]
        data, scanner = replace(self.data, y=y), self.scanner.among(~np.isnan(y))
        return replace(self, data=data, outcome=Numbers(), scanner=scanner)

    @property
    def regression(self) -> Regression:
        return REGRESSIONS[self.outcome.task]

    @property
    def responses(self) -> list[Response]:
        return self.regression.responses(self.outcome, self.data.y)

    @property
    def columns(self) -> np.ndarray:
        """The features to report on."""
        return np.setdiff1d(np.arange(self.data.table.values.shape[1]), self.adjusted)

    @property
    def all_covariates(self) -> pd.DataFrame:
        return _with_levels(self.covariates, self.levels)


def _with_levels(covariates: pd.DataFrame, levels: Levels | None) -> pd.DataFrame:
    if levels is None:
        return covariates
    return pd.concat([covariates, pd.Series(levels.labels, name=levels.name)], axis=1)


def read_marker_study(
    X: Any,
    y: Any,
    groups: Any,
    adjust: Any,
    by: Any,
    *,
    task: str | None,
    pos_label: Any,
    views: Views,
    transform: Any,
) -> MarkerStudy:
    data = read_study(X, y, groups, task=task, views=views, takes_table=True)
    raw, data = data.table, replace(data, table=data.table.transformed(transform))
    raw.schema.require_few_levels()
    covariates, adjusted = read_covariates(adjust, X, y, data)
    # Without ids, `by` has a row for each of `y`, also for those that were left out.
    levels = read_levels(X, by, raw.samples, slice(None) if has_ids(X) else data.y_rows)
    outcome, notes = data.outcome.for_scoring(data.y, pos_label), []

    # Filling in a covariate would leave its effect to be found in the features that follow it.
    kept = np.flatnonzero(covariates.notna().all(axis=1))
    if n_left_out := len(data.y) - len(kept):
        if len(kept) < 2 or not outcome.can_fit(data.y[kept]):
            raise InputError(
                f"Only {len(kept)} sample(s) have every covariate in ",
                Option("adjust"),
                ", and they cannot be compared. Leave out the covariates that few samples have.",
            )
        notes.append(f"{n_left_out} sample(s) lack a covariate, and are left out.")
        data, raw = take(data, kept), raw.take(kept)
        covariates = covariates.iloc[kept].reset_index(drop=True)
        levels = levels and levels._replace(labels=levels.labels[kept])
    if (n_units := len(np.unique(units_of(data)))) < _FEWEST_UNITS_FOR_POWER:
        notes.append(
            f"With {n_units} independent samples or groups, hardly anything can be found. If the "
            "groups are studies or batches rather than patients, adjust for them instead."
        )

    residuals = REGRESSIONS[outcome.task].residuals(outcome, data.y)
    table, depths, depth_notes = even_out_depth(raw, data.table, transform, residuals)
    columns = np.setdiff1d(np.arange(table.values.shape[1]), adjusted)
    scanner = Scanner.of(table, columns, _with_levels(covariates, levels), depths, data.groups)
    return MarkerStudy(data, outcome, covariates, adjusted, levels, scanner, notes + depth_notes)
