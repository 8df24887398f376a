"""How much of each view a sample has, and what a partly measured view is worth."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..data import Table
from ..learners import Predictor, RidgePredictor

NOT_OFFERED = -1.0  # in place of a measured share, for a view that the data do not give at all

# Shares are rounded to tenths, so that samples share their patterns.
_STEPS = 10
# The members were fitted and judged on training's own gaps, so those count as whole.
_USUAL_QUANTILE = 0.1
_SAMPLES_FOR_NOISE = 48
# Below this, scaling up a partly measured view would magnify any bias in its prediction.
_LEAST_GAP_NOISE = 0.1


@dataclass(frozen=True, eq=False)
class FeatureShares:
    shares: np.ndarray  # (columns,) each feature's share of its view's signal
    usual: np.ndarray  # (views,) the measured share that counts as whole
    steps: int

    @classmethod
    def of(cls, table: Table, strengths: np.ndarray) -> FeatureShares:
        """Share out each view among its features, in proportion to their `strengths`."""
        shares = np.zeros(len(strengths))
        for columns in table.schema.views.values():
            shares[columns] = strengths[columns] / (strengths[columns].sum() or 1)
        usual = [
            np.quantile(own[has], _USUAL_QUANTILE) if has.any() else 1
            for own, has in zip(_measured_shares(table, shares).T, table.present.T, strict=True)
        ]
        return cls(shares, np.maximum(usual, 1 / _STEPS), _STEPS)

    def measured(self, table: Table) -> np.ndarray:
        """Return (samples, views): from 0 for an absent view to 1 for a whole, or NOT_OFFERED."""
        shares = np.minimum(_measured_shares(table, self.shares) / self.usual, 1)
        shares = np.round(shares * self.steps) / self.steps
        return np.where(table.present | table.offered, shares, NOT_OFFERED)


def _measured_shares(table: Table, shares: np.ndarray) -> np.ndarray:
    measured, gaps = table.present.astype(float), np.isnan(table.values)
    for view, columns in enumerate(table.schema.views.values() if gaps.any() else ()):
        own = gaps[:, columns]
        rows = np.flatnonzero(own.any(axis=1) & table.present[:, view])
        measured[rows, view] -= np.einsum("sf,f->s", own[rows], shares[columns])
    return np.maximum(measured, 0)


def gap_noise(table: Table, view: int, own: Sequence[Predictor], shares: np.ndarray) -> float:
    """Return how far a view's features stray from their `shares` of its prediction.

    It is the summed variances of those departures, over the prediction's variance.
    """
    # A forest's contributions cost far more, so the ridge models stand for all the members.
    if not (ridges := [predictor for predictor in own if isinstance(predictor, RidgePredictor)]):
        return 1.0
    rows = np.flatnonzero(table.present[:, view])
    rows = rows[:: 1 + len(rows) // _SAMPLES_FOR_NOISE]
    columns = np.sort(table.schema.columns_of([view]))
    by_feature = np.zeros((len(columns), len(rows), len(ridges[0].intercept)))
    for term in (term for ridge in ridges for term in ridge.terms):
        points = np.nan_to_num(term.scaling.transform(table.values, rows), copy=False)
        places = np.searchsorted(columns, term.scaling.design.columns)
        np.add.at(by_feature, places, points[:, :, None] * term.slopes[:, None])
    together = by_feature.sum(axis=0)
    if not together.any():
        return 1.0
    by_feature -= shares[columns, None, None] * together
    noise = np.vdot(by_feature, by_feature) / np.vdot(together, together)
    return float(np.clip(noise, _LEAST_GAP_NOISE, 1))
