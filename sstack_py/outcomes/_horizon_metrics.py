"""Survival scored at one time, the horizon: by then, each sample has had the event or not."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Any, ClassVar

import numpy as np

from ._class_metrics import area_under_roc
from ._outcome import Metric, by_metric_name, weighted_mean
from ._survival import Survival
from ._survival_metrics import SURVIVAL_METRICS, brier_by_time, status_at


def _auc(outcome: AtHorizon, y: np.ndarray, outputs: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Return the cumulative/dynamic AUC (Uno et al. 2007)."""
    is_case, is_control, counts = status_at(y, outcome.horizon, weights)
    # A model that has no curves still ranks by its risks.
    scores = np.where(np.isnan(risks := outcome.risks(outputs)), outputs[..., 0], risks)
    known = is_case | is_control
    return area_under_roc(is_case[known], scores[..., known], counts[..., known])


def _brier(
    outcome: AtHorizon, y: np.ndarray, outputs: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    alone = replace(outcome, times=np.array([outcome.horizon]))
    return brier_by_time(alone, y, outputs[..., [0, outcome.column]], weights)[..., 0]


def _observed_expected(
    outcome: AtHorizon, y: np.ndarray, outputs: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """Return Kaplan-Meier's share with the event, over the mean predicted risk."""
    is_case, _, counts = status_at(y, outcome.horizon, weights)
    return weighted_mean(is_case, counts) / weighted_mean(outcome.risks(outputs), weights)


HORIZON_METRICS = by_metric_name(
    Metric("auc", "time-dependent AUC", _auc, digits=".3f", judges="order"),
    Metric("brier", "Brier score", _brier, lower_is_better=True, digits=".3f"),
    Metric("observed_expected", "observed over expected", _observed_expected, ideal=1.0),
)


@dataclass(frozen=True, eq=False)
class AtHorizon(Survival):
    """Survival with the metrics at a horizon too. `times` holds it beside the usual ones."""

    horizon: float = np.nan
    usual_times: np.ndarray = field(default_factory=lambda: np.empty(0))

    metrics: ClassVar = {
        name: metric._replace(printed=name not in ("uno_c", "integrated_brier"))
        for name, metric in (SURVIVAL_METRICS | HORIZON_METRICS).items()
    }

    @classmethod
    def of(cls, outcome: Survival, horizon: float) -> AtHorizon:
        # Columns are named by ten digits of their time, so a time that is all but equal gives way.
        usual = np.where(np.isclose(outcome.times, horizon, 1e-9, 0), horizon, outcome.times)
        fields: dict[str, Any] = vars(outcome) | {"times": np.union1d(usual, horizon)}
        return cls(**fields, horizon=horizon, usual_times=usual)

    @property
    def column(self) -> int:
        """Which of the outputs is the chance of surviving to the horizon."""
        return 1 + int(np.searchsorted(self.times, self.horizon))

    def risks(self, outputs: np.ndarray) -> np.ndarray:
        """Return the chances of the event by the horizon."""
        return 1 - outputs[..., self.column]

    def score(
        self, metric: str, y: np.ndarray, outputs: np.ndarray, weights: np.ndarray | None = None
    ) -> np.ndarray:
        if metric in HORIZON_METRICS:
            return Survival.score(self, metric, y, outputs, weights)
        if metric == "calibration_slope":  # It is about what the calibration plot shows.
            by_then = np.column_stack([y[:, 0], y[:, 1] * (y[:, 0] <= self.horizon)])
            return Survival.score(self, metric, by_then, outputs[..., [0, self.column]], weights)
        # The other metrics are what they would be without a horizon.
        columns = np.searchsorted(self.times, self.usual_times)
        usual = replace(self, times=self.usual_times)
        return Survival.score(usual, metric, y, outputs[..., np.r_[0, 1 + columns]], weights)

    def heading(self) -> str:
        return f"{super().heading()}, with the horizon at time {self.horizon:g}"
