"""The tables of `biomarkers`: a row for each feature, and its effect within each level."""

from __future__ import annotations

import numpy as np
import pandas as pd
from scipy import special, stats

from ..outcomes import is_known
from ._adjustment import Covariate, design_of
from ._clusters import clusters
from ._marker_study import MarkerStudy
from ._terms import standardised

_EFFECTS = ["effect", "low", "high"]
BY_LEVEL = ["view", "feature", "level", *_EFFECTS, "p_value", "n_samples"]


def q_values(p_values: np.ndarray) -> np.ndarray:
    """Return Benjamini and Hochberg's adjusted p-values."""
    return np.atleast_1d(stats.false_discovery_control(p_values))


def marker_table(study: MarkerStudy, tested: pd.DataFrame, fdr: float) -> pd.DataFrame:
    """Return the scan's rows in the user's terms, and below them the features not tested."""
    terms, at = study.scanner.terms, tested["term"].to_numpy()
    q, labels = tested["q_value"].to_numpy(), [response.label for response in study.responses]
    numbers = np.full(len(tested), np.nan)
    numbers[q < fdr] = clusters(_beyond_covariates(study, terms.values[at[q < fdr]]))
    columns = {
        **_effects(study, tested),
        "contrast": terms.contrasts[at],
        "p_value": tested["p_value"],
        "q_value": q,
        "cluster": numbers,
        **tested.filter(["p_heterogeneity"]),
        **tested[["direction", "importance", "stability"]],
        "level": terms.levels[at],
        "label": np.array(labels, object)[tested["response"]],
        "sd": terms.spreads[at],
    }
    order = np.r_[tested.index, np.setdiff1d(study.columns, tested.index)].astype(int)
    whole = feature_names(study, order).join(pd.DataFrame(columns, tested.index))
    untested = study.data.table.values[np.ix_(is_known(study.data.y), order[len(tested) :])]
    whole["n_samples"] = np.r_[tested["n_samples"], np.count_nonzero(untested == untested, axis=0)]
    whole = whole.fillna({"direction": 0, "importance": 0, "stability": 0, "q_value": 1})
    return whole.astype({"direction": int}).reset_index(drop=True)


def stacked(outcomes: list[str], tables: list[pd.DataFrame]) -> pd.DataFrame:
    """Return the tables of several outcomes as one, with the outcome in the first column."""
    whole = pd.concat(tables, keys=outcomes, names=["outcome"])
    return whole.reset_index(level=0).reset_index(drop=True)


def strongest_first(table: pd.DataFrame) -> pd.DataFrame:
    """Sort several outcomes' features together, and number their clusters in that order."""
    table = table.sort_values("p_value", kind="stable", ignore_index=True)
    numbers = table.groupby(["outcome", "cluster"], sort=False).ngroup()
    return table.assign(cluster=numbers.astype(float) + 1)


def feature_names(study: MarkerStudy, columns: np.ndarray) -> pd.DataFrame:
    schema = study.data.table.schema
    views = np.empty(len(schema.columns), object)
    for view, part in schema.views.items():
        views[part] = view
    return pd.DataFrame({"view": views[columns], "feature": schema.feature_index[columns]}, columns)


def _effects(study: MarkerStudy, tested: pd.DataFrame) -> dict[str, pd.Series]:
    ends = (tested["estimate"] + side * tested["half_width"] for side in (0, -1, 1))
    return dict(zip(_EFFECTS, map(study.regression.shown, ends), strict=True))


def _beyond_covariates(study: MarkerStudy, values: np.ndarray) -> np.ndarray:
    """Return the terms' residuals, so that a shared covariate does not make a cluster."""
    filled = standardised(values.astype(float))[0]
    lines = (Covariate.of(*column).line for column in study.all_covariates.items())
    design = design_of(values.shape[1], lines)
    left = filled - filled @ design.T @ design / values.shape[1]
    return np.where(np.isnan(values), np.nan, left)


def within_levels(study: MarkerStudy, tested: pd.DataFrame) -> tuple[pd.DataFrame, pd.Series]:
    """Return each feature's effect within each level of `by`, and Cochran's test that they agree.

    The level of a category, and the class, are those that stood out in the whole study.
    """
    assert study.levels is not None
    labels, parts = study.levels.labels, []
    for number, response in enumerate(study.responses):
        scanner = study.scanner.of_terms(tested["term"][tested["response"] == number].to_numpy())
        for level in labels.categories:
            found = scanner.among(np.asarray(labels == level)).scan(study.regression, [response])
            parts.append(found.table.assign(level=level))
    rows = pd.concat(parts)
    rows = rows.iloc[np.argsort(tested.index.get_indexer(rows.index), kind="stable")]

    def total(values: pd.Series) -> pd.Series:
        return values.groupby(level=0).transform("sum")

    # Cochran takes each estimate to be normal, which one from few samples or carriers is not. So
    # each gets the least error that agrees with its own interval, and with its own test's tail.
    usual = special.ndtri(0.975)
    deviates = np.maximum(-special.ndtri(rows["p_value"] / 2), usual)
    errors = np.maximum(rows["half_width"] / usual, rows["estimate"].abs() / deviates)
    weights = np.maximum(errors, 1e-12) ** -2
    misses = rows["estimate"] - total(weights * rows["estimate"]) / total(weights)
    sums = (weights * misses**2).groupby(level=0).agg(["sum", "size"])
    p_values = special.chdtrc(sums["size"] - 1.0, sums["sum"]).where(sums["size"] > 1)
    names = feature_names(study, rows.index.to_numpy(int))
    table = rows.assign(**_effects(study, rows), view=names["view"], feature=names["feature"])
    return table[BY_LEVEL].reset_index(drop=True), p_values
