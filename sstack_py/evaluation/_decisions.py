"""Decision curves (Vickers and Elkin 2006): whether acting on a model beats treating all or none.

At a threshold t, net benefit = (true positives - false positives × t / (1 - t)) / samples.
"""

from __future__ import annotations

import numpy as np
import pandas as pd

from ..outcomes import Outcome
from ._task_rules import TASK_RULES, Events

TREAT_ALL, TREAT_NONE = "treat all", "treat none"
_THRESHOLDS = np.arange(1, 100) / 100


def events_by_model(predictions: pd.DataFrame, outcome: Outcome) -> dict[str, Events]:
    """Return each model's chances of the positive class or of the event by the horizon, if any."""
    tables = predictions.groupby("model", sort=False)
    found = {name: TASK_RULES[outcome.task].events(outcome, table) for name, table in tables}
    return {name: events for name, events in found.items() if events is not None}


def net_benefit_table(predictions: pd.DataFrame, outcome: Outcome) -> pd.DataFrame:
    """Return model, threshold and net_benefit. Those at the threshold or above are treated."""
    if not (models := events_by_model(predictions, outcome)):
        return pd.DataFrame(columns=["model", "threshold", "net_benefit"])
    anyone = next(iter(models.values()))
    for name, chance in ((TREAT_ALL, 1.0), (TREAT_NONE, 0.0)):
        models[name] = anyone._replace(chances=np.full(len(anyone.chances), chance))
    curves = [
        pd.DataFrame({"model": name, "threshold": _THRESHOLDS, "net_benefit": _net_benefit(events)})
        for name, events in models.items()
    ]
    return pd.concat(curves, ignore_index=True)


def _net_benefit(events: Events) -> np.ndarray:
    if np.isnan(events.chances).any():
        return np.full(len(_THRESHOLDS), np.nan)
    n_reached = np.searchsorted(_THRESHOLDS, events.chances, side="right")
    true, false = (
        np.bincount(n_reached, events.weights * side, len(_THRESHOLDS) + 1)[:0:-1].cumsum()[::-1]
        for side in (events.is_case, ~events.is_case)
    )
    return (true - false * _THRESHOLDS / (1 - _THRESHOLDS)) / events.weights.sum()
