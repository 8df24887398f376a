"""Where a sample's predicted outcomes stand among the training samples', so as to rank them."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri

from .._errors import InputError, Option
from ._wrappers import unwrap


def ranked_outcomes(
    model: Any, X: Any, known: Any = None, samples: Any = None, coverage: float = 0.9
) -> pd.DataFrame:
    """Return a row for each sample and outcome, with each sample's lowest percentile first.

    The columns are sample, outcome, prediction, lower and upper, in the outcome's own unit; the
    same as percentile, low and high, from 0 to 100; and is_known.
    """
    parts = unwrap(model)
    core: Any = parts.core
    if (quantiles := vars(core).get("outcome_quantiles_")) is None:
        raise InputError(Option("model"), " must be an AutoStack fitted on a table of outcomes.")
    X, options = parts.prepare(X), {"known": known, "samples": samples}
    bounds = core.predict_interval(X, coverage, **options)
    values = np.stack([core.predict(X, **options), bounds["lower"], bounds["upper"]])
    # A prediction is a mean, which for a skewed outcome is far from the middle. Where little is
    # explained, the sample's own median is as far from it as training's was.
    unexplained = 1 - core.outcome_table()["r2"].fillna(0).clip(0, 1).to_numpy()
    skew, placed = core.blend_.means - quantiles[0.5].to_numpy(), values.copy()
    placed[0] = np.clip(values[0] - skew * unexplained, values[1], values[2])
    columns = zip(np.moveaxis(placed, -1, 0), quantiles.iterrows(), strict=True)
    percentiles = np.stack([_percentiles(own, row) for own, (_, row) in columns], axis=-1)
    table = pd.DataFrame(
        np.concatenate([values, percentiles]).reshape(6, -1).T,
        pd.MultiIndex.from_product([bounds.index, quantiles.index], names=["sample", "outcome"]),
        ["prediction", "lower", "upper", "percentile", "low", "high"],
    )
    order = np.argsort(percentiles[0], axis=1) + len(quantiles) * np.arange(len(bounds))[:, None]
    return table.assign(is_known=table["lower"] == table["upper"]).iloc[order.ravel()].reset_index()


def _percentiles(values: np.ndarray, quantiles: pd.Series) -> np.ndarray:
    """Beyond the first and the last quantile the tails are taken as normal, to keep the order."""
    knots, scores = quantiles.to_numpy(), ndtri(quantiles.index.to_numpy(float))
    if not np.ptp(knots) > 0:
        return np.full(values.shape, np.nan)
    beyond = (values - values.clip(knots[0], knots[-1])) * np.ptp(scores) / np.ptp(knots)
    return 100 * ndtr(np.interp(values, knots, scores) + beyond)
