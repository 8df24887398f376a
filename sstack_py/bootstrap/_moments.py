"""Weights for any subset of members, from summaries of their held-out predictions.

Least squares needs only means and cross-products, so a saved model holds no sample of its own.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..learners import centred, pulled_weights

# With fewer spare samples than this, least-squares weights have no finite variance.
_SPARE_SAMPLES = 3
# Members predict on the outcome's own scale, so a sound weight is near 0 to 1.
_WILDEST_WEIGHT = 10.0
# A ridge penalty toward equal weights, worth ten samples. It matters only for a tiny overlap.
_PULL_IN_SAMPLES = 10.0


class CrossProducts(NamedTuple):
    """The sufficient statistics of least squares. The columns are the members, then the outcome."""

    n_samples: int
    means: np.ndarray
    # R of the centred columns' QR decomposition: `root.T @ root` is their cross-products, and
    # least squares on its rows is as exact as on the samples.
    root: np.ndarray

    @classmethod
    def of(cls, predictions: np.ndarray, y: np.ndarray) -> CrossProducts:
        columns = np.column_stack([predictions, y])
        return cls(len(y), columns.mean(axis=0), np.linalg.qr(centred(columns), mode="r"))

    def with_intercept(self, slopes: np.ndarray, members: np.ndarray) -> np.ndarray:
        return np.r_[self.means[-1] - self.means[members] @ slopes, slopes]


@dataclass(frozen=True, eq=False)
class HeldOutMoments:
    n_resamples: int
    by_resample: list[CrossProducts]  # those with enough out-of-bag samples for one weight
    pooled: CrossProducts | None  # of each sample's mean over the resamples that left it out
    outcome_variance: float
    mean_squared_errors: np.ndarray  # (members,)

    @classmethod
    def of(cls, held_out: np.ndarray, y: np.ndarray) -> HeldOutMoments:
        """`held_out` is (resamples, samples, members), NaN where a resample drew the sample."""
        unseen = ~np.isnan(held_out[:, :, 0])
        by_resample = [
            CrossProducts.of(predictions[rows], y[rows])
            for predictions, rows in zip(held_out, unseen, strict=True)
            if rows.sum() >= 2 + _SPARE_SAMPLES
        ]
        pooled, errors = None, np.full(held_out.shape[2], np.nan)
        if (ever := unseen.any(axis=0)).any():
            pooled = CrossProducts.of(np.nanmean(held_out[:, ever], axis=0), y[ever])
            errors = ((held_out - y[:, None])[unseen] ** 2).mean(axis=0)
        return cls(len(held_out), by_resample, pooled, float(y.var()), errors)

    def weights(self, used: np.ndarray | slice = slice(None)) -> np.ndarray:
        """Return the `used` members' weights, intercept first, with a row for each resample.

        A resample that cannot determine them is skipped. If most are, there is a single row: a
        ridge fit on the pooled predictions.
        """
        members, found = np.arange(len(self.mean_squared_errors))[used], []
        for one in self.by_resample:
            if one.n_samples >= len(members) + 1 + _SPARE_SAMPLES:
                slopes = np.linalg.lstsq(one.root[:, members], one.root[:, -1], rcond=1e-9)[0]
                if np.abs(slopes).max() <= _WILDEST_WEIGHT:
                    found.append(one.with_intercept(slopes, members))
        if 2 * len(found) >= self.n_resamples:
            return np.array(found)
        equal = np.full(len(members), 1 / len(members))
        if self.pooled is None:
            return np.r_[0.0, equal][None]
        root = self.pooled.root[:, np.r_[members, -1]]
        slopes = pulled_weights(root.T @ root, equal, _PULL_IN_SAMPLES * self.outcome_variance)
        return self.pooled.with_intercept(slopes, members)[None]


def resample_weights(held_out: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Return the weights of all the members; see `HeldOutMoments`."""
    return HeldOutMoments.of(held_out, y).weights()
