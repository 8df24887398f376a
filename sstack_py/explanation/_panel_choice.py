"""Which findings make the panel, and the small table that holds it."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import special

from ..data import SEPARATOR, Schema, Table, read_features, unchecked
from ..outcomes import Labelled
from ._adjustment import Covariate, design_of
from ._association import Units
from ._formula import Formula
from ._likelihoods import ratio
from ._marker_study import MarkerStudy
from ._terms import count_ends

_ENTRY_P, _FEWEST_CARRIERS = 0.05, 10


def choose_panel(
    study: MarkerStudy, rows: np.ndarray, candidates: np.ndarray, most: int
) -> np.ndarray:
    """Add the feature that adds most to the covariates and the panel so far, while any does.

    After the first, its score test must pass Bonferroni's correction for the number of candidates.
    That test does not hold for a feature that only a few samples carry, so of the `candidates`,
    which come strongest first, only the first may be such a one.
    """
    table, regression = study.data.table, study.regression
    values = table.values[np.ix_(rows, candidates)]
    carriers = np.minimum(*((way > np.fmin.reduce(way)).sum(axis=0) for way in (values, -values)))
    candidates = candidates[(carriers >= _FEWEST_CARRIERS) | (candidates == candidates[0])]
    formula = Formula.without_slopes(table, rows, candidates)
    terms, columns = standard_terms(formula, table, rows)[0], formula.design.columns
    units = Units(None if study.data.groups is None else study.data.groups[rows])
    given = [Covariate.of(*column).line for column in study.all_covariates.iloc[rows].items()]
    responses, chosen = study.responses, list[int]()
    bar = special.chdtri(1, _ENTRY_P / (len(terms) * len(responses)))
    while len(chosen) < most:
        design, gains = design_of(len(rows), [*given, terms[np.isin(columns, chosen)]]), []
        for response in responses:
            model = regression.null_model.of(regression.likelihood(response.y[rows]), design, units)
            scores = model.scores(terms)
            variances = scores.information * scores.design_effect * model.dispersion
            gains.append(ratio(scores.value**2, variances * scores.is_testable))
        best = np.max(gains, axis=0)
        if chosen and best.max() <= bar:
            break
        chosen.append(columns[best.argmax()])
    return np.array(chosen, int)


def standard_terms(
    formula: Formula, table: Table, rows: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return (terms, rows) around their means, in standard deviations, and 1 over those.

    A term with two values is scaled as if they were equally common. By its own small spread, a
    mutation in three patients would hardly be shrunk at all.
    """
    centred = (formula.terms(table.values, rows) - formula.design.fill).T
    (low, high), counts = count_ends(centred)
    is_pair = counts.sum(axis=0) >= np.count_nonzero(centred, axis=1)  # Gaps are 0.
    spreads = np.where(is_pair, (high - low) / 2, centred.std(axis=1))
    factors = ratio(np.ones(len(centred)), spreads * (low < high))
    return centred * factors[:, None], factors


def panel_data(study: MarkerStudy, panel: np.ndarray) -> tuple[Labelled, np.ndarray, np.ndarray]:
    """Return the study with only what the model reads, and its covariates' and panel's columns.

    Covariates that were given as a table become the view `covariates`, and `by` the view `by`.
    """
    table = study.data.table
    schema, kept = table.schema, np.union1d(study.adjusted, panel).astype(int)
    transforms = {
        view: name
        for view, name in schema.transforms.items()
        if np.isin(schema.numeric_columns(view), kept).any()
    }
    for view in (view for view, name in transforms.items() if name != "log"):
        kept = np.union1d(kept, schema.numeric_columns(view))
    views = {view: np.flatnonzero(np.isin(kept, own)) for view, own in schema.views.items()}
    own = replace(
        schema.only(kept, ""),
        views={view: places for view, places in views.items() if len(places)},
        transforms=transforms,
        named=True,
    )
    values, n_given = table.values[:, kept], study.covariates.shape[1]
    for view, frame in (
        ("covariates", study.covariates.iloc[:, len(study.adjusted) :]),
        ("by", study.all_covariates.iloc[:, n_given:]),
    ):
        if frame.shape[1]:
            values, own = _with_view(values, own, view, frame, schema)
    marks = [~np.isnan(values[:, at]).all(axis=1) for at in own.views.values()]
    present = np.array(marks, bool).reshape(-1, len(values)).T
    data = replace(study.data, table=Table(values, present, table.samples, own))
    covariates = np.r_[np.searchsorted(kept, study.adjusted), len(kept) : values.shape[1]]
    return replace(data, outcome=study.outcome), covariates, np.searchsorted(kept, panel)


def _with_view(
    values: np.ndarray, schema: Schema, view: str, frame: pd.DataFrame, whole: Schema
) -> tuple[np.ndarray, Schema]:
    with unchecked():
        added = read_features(frame, find_views=False)
    while view in whole.views:
        view += "_"
    names, start = added.schema.columns, values.shape[1]
    is_prefixed = whole.columns != whole.features or set(names) & set(schema.columns)
    columns = [*schema.columns, *(f"{view}{SEPARATOR}" * bool(is_prefixed) + one for one in names)]
    return np.hstack([values, added.values]), replace(
        schema,
        columns=columns,
        received=columns,
        features=[*schema.features, *names],
        views=schema.views | {view: start + np.arange(len(names))},
        levels=schema.levels | {start + at: known for at, known in added.schema.levels.items()},
    )
