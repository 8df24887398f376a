"""Scores for a table of outcomes: each against its own mean, and then the mean over outcomes.

Pooled over outcomes, a score would mostly measure how far their means lie apart.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from ._many_numbers import ManyNumbers
from ._outcome import Metric, by_metric_name, mean_of_known, weighted_sums

# With fewer samples, an outcome's variance is so unsure that its R² would swamp the mean.
_FEWEST_TO_SCORE = 5


def _mean_over_outcomes(
    metric: str, outcome: ScoredTable, y: np.ndarray, outputs: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    return mean_of_known(outcome.score_each(y, outputs, weights)[metric])


@dataclass(frozen=True, eq=False)
class ScoredTable(ManyNumbers):
    """A table of outcomes, as `compare` and `validate` score it."""

    loss = "r2"
    metrics = by_metric_name(
        Metric("r2", "mean R²", partial(_mean_over_outcomes, "r2"), digits=".3f"),
        Metric(
            "r", "mean correlation", partial(_mean_over_outcomes, "r"), digits=".3f", judges="order"
        ),
    )

    def score_each(
        self, y: np.ndarray, outputs: np.ndarray, weights: np.ndarray
    ) -> dict[str, np.ndarray]:
        """Return mse, r2 and r as (outcomes, ...), each over the samples that have the outcome."""
        known = ~np.isnan(y)
        # Measuring from one of its own values leaves exact zeros where a column is constant.
        a, b = np.nan_to_num(y - np.fmax.reduce(y)), known * (outputs - outputs[..., :1, :])
        a, b, errors, counts = np.broadcast_arrays(a, b, np.nan_to_num(outputs - y), 1.0 * known)
        enough = weighted_sums(counts, 1.0 * (weights > 0)) >= _FEWEST_TO_SCORE
        total = np.where(enough, weighted_sums(counts, weights), np.nan)
        mse, mean_a, mean_b, aa, bb, ab = (
            weighted_sums(terms, weights) / total
            for terms in (errors**2, a, b, a * a, b * b, a * b)
        )
        of_y, of_predicted = aa - mean_a**2, bb - mean_b**2
        of_y = np.where(of_y > 1e-12 * aa, of_y, np.nan)
        spread = np.sqrt(of_y * np.where(of_predicted > 1e-12 * bb, of_predicted, np.inf))
        return {"mse": mse, "r2": 1 - mse / of_y, "r": (ab - mean_a * mean_b) / spread}

    def outputs_of(self, estimator: Any, X: Any) -> np.ndarray:
        return np.asarray(estimator.predict(X), float)

    def heading(self) -> str:
        return "Means over the outcomes"

    def observed_columns(self, y: np.ndarray) -> dict[str, np.ndarray]:
        return {f"observed_{name}": own for name, own in zip(self.names, y.T, strict=True)}

    def predicted_columns(self, outputs: np.ndarray) -> dict[str, np.ndarray]:
        return {f"predicted_{name}": own for name, own in zip(self.names, outputs.T, strict=True)}
