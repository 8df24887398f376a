"""What the multi-view stack does to a view before its learners see it, once for each fold."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy import stats

from ..data import Table
from ..learners import Design, Predictor, Repredict, Training, learn_design
from ._yeo_johnson import apply_yeo_johnson, fit_yeo_johnson

_LEAST_SHARE_DIFFERING, _SIGNIFICANCE, _KEPT_IF_NONE_PASS = 0.05, 0.05, 10


@dataclass(frozen=True, eq=False)
class Preparation:
    design: Design
    powers: np.ndarray | None  # from `fit_yeo_johnson`; None leaves the values as they are

    def transform(self, values: np.ndarray, rows: np.ndarray) -> np.ndarray:
        numbers = self.design.transform(values, rows)
        return numbers if self.powers is None else apply_yeo_johnson(numbers, self.powers)


@dataclass(frozen=True, eq=False)
class PreparedPredictor:
    """A predictor that was fitted on a prepared view, with the classes in `class_order`."""

    preparation: Preparation
    inner: Predictor
    class_order: np.ndarray

    def predict(self, values: np.ndarray, rows: np.ndarray, n_jobs: int | None = 1) -> np.ndarray:
        outputs = self.inner.predict(self.preparation.transform(values, rows), np.arange(len(rows)))
        return outputs[:, self.class_order]

    def repredictor(self, values: np.ndarray) -> Repredict:
        """Prepare again only the columns that changed."""
        design, powers = self.preparation.design, self.preparation.powers
        before = self.preparation.transform(values, np.arange(len(values)))

        def repredict(
            columns: np.ndarray, copies: np.ndarray, rows: np.ndarray
        ) -> np.ndarray | None:
            changed = (
                design.columns == columns if len(columns) == 1 else np.isin(design.columns, columns)
            )
            if not changed.any():
                return None
            part = Preparation(design.only(changed), None if powers is None else powers[changed])
            numbers = before[rows % len(values)]
            numbers[:, changed] = part.transform(copies, rows)
            return self.inner.predict(numbers, np.arange(len(rows)))[:, self.class_order]

        return repredict


def prepared_training(
    training: Training, rows: np.ndarray, preparation: Preparation, class_order: np.ndarray
) -> Training:
    """Return `rows` of the prepared view as training samples; class k becomes `class_order[k]`."""
    table = Table.of_numbers(preparation.transform(training.table.values, rows))
    groups = None if training.groups is None else training.groups[rows]
    return Training(table, class_order[training.y[rows]], training.outcome.numbered(), groups)


def _varies(numbers: np.ndarray) -> np.ndarray:
    return np.fmax.reduce(numbers, axis=0) > np.fmin.reduce(numbers, axis=0)


def prepare_clinical(training: Training, rows: np.ndarray, columns: np.ndarray) -> Preparation:
    """Keep the columns that vary, with their codes and gaps."""
    kept = columns[_varies(training.table.values[np.ix_(rows, columns)])]
    return Preparation(Design(kept, np.full(len(kept), -1), np.full(len(kept), np.nan)), None)


def prepare_omics(
    training: Training,
    rows: np.ndarray,
    columns: np.ndarray,
    least_variance: float,
    correction: str | None,
) -> Preparation:
    """Filter by variance or else by prevalence, transform and standardise, then filter by ANOVA."""
    design = learn_design(training.table, rows, columns, fill_gaps=False)
    numbers = design.transform(training.table.values, rows)
    kept = np.flatnonzero(_varies(numbers))
    if least_variance and len(kept):
        variances = np.nanvar(numbers[:, kept], axis=0)
        kept = kept[_passing(variances > least_variance, -variances)]
    elif len(kept):
        # ANOVA is not valid for a taxon seen in two samples, and hundreds of such would pass it.
        part = numbers[:, kept]
        above, below = part > np.fmin.reduce(part, axis=0), part < np.fmax.reduce(part, axis=0)
        differing = np.minimum(above.sum(axis=0), below.sum(axis=0))
        kept = kept[_passing(differing >= _LEAST_SHARE_DIFFERING * len(rows), -differing)]
    numbers = numbers[:, kept]
    powers = fit_yeo_johnson(numbers)
    p_values = _anova(apply_yeo_johnson(numbers, powers), training.targets.values[rows])
    adjusted = p_values * len(kept) if correction == "bonferroni" else p_values
    if correction == "fdr" and len(kept):
        adjusted = stats.false_discovery_control(p_values)
    passing = _passing(adjusted < _SIGNIFICANCE, p_values)
    return Preparation(design.only(kept[passing]), powers[passing])


def _passing(passes: np.ndarray, rank: np.ndarray) -> np.ndarray:
    best = np.argsort(rank, kind="stable")[:_KEPT_IF_NONE_PASS]
    return np.flatnonzero(passes) if passes.any() else np.sort(best)


def _anova(centred: np.ndarray, one_hot: np.ndarray) -> np.ndarray:
    one_hot = one_hot[:, one_hot.any(axis=0)]
    (n, k), total = one_hot.shape, np.einsum("ij,ij->j", centred, centred)
    between = ((one_hot.T @ centred) ** 2 / one_hot.sum(axis=0)[:, None]).sum(axis=0)
    with np.errstate(invalid="ignore", divide="ignore"):
        ratio = between / (k - 1) / (np.maximum(total - between, 0) / (n - k))
        return np.nan_to_num(stats.f.sf(ratio, k - 1, n - k), nan=1.0)
