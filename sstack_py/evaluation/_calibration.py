"""Calibration: the observed outcomes of samples with similar predictions."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

from .._errors import InputError, Option, number_within
from ._intervals import TAIL, design_effect, wilson
from ._results import Predicted, of_model
from ._risk_groups import equal_groups, survival_curve
from ._task_rules import horizon_of

_MOST_BANDS, _SAMPLES_PER_BAND = 10, 25
_COLUMNS = ["of", "predicted", "observed", "low", "high", "n_samples"]


class _Claim(NamedTuple):
    """Predictions of one quantity."""

    of: str
    predicted: np.ndarray
    # Takes marks of some samples, and their groups or None. Returns what was observed of them,
    # with its 95% interval.
    observe: Callable[[np.ndarray, Any], tuple[float, float, float]]


def calibration_table(
    result: Predicted, model: str | None = None, time: float | None = None, pos_label: Any = None
) -> pd.DataFrame:
    """Return of, predicted, observed, low, high and n_samples for each band of predictions.

    `of` says what is predicted: the outcome, a class, or the event by `time`, which defaults to the
    horizon, or else the median time of the events. `result` is from `compare` or `validate`.
    """
    table, outcome = of_model(result.levelled, model), result.outcome
    if outcome.task not in _CLAIMS:
        raise InputError(f"Calibration is for one outcome; these predict {outcome.noun}.")
    claims = _CLAIMS[outcome.task](table, outcome, time=time, pos_label=pos_label)
    groups = table["group"].to_numpy() if "group" in table else None
    return pd.concat([_bands(one, groups) for one in claims], ignore_index=True)


def binned_calibration(is_case: np.ndarray, chances: np.ndarray) -> pd.DataFrame:
    """Return `calibration_table` for plain probabilities of one class."""
    return _bands(_chance_of("case", is_case, chances), None)


def _bands(claim: _Claim, groups: np.ndarray | None) -> pd.DataFrame:
    n_bands = int(np.clip(len(claim.predicted) // _SAMPLES_PER_BAND, 2, _MOST_BANDS))
    bands, rows = equal_groups(claim.predicted, n_bands).codes, []
    for band in np.unique(bands):
        inside = bands == band
        observed = claim.observe(inside, None if groups is None else groups[inside])
        rows.append((claim.of, claim.predicted[inside].mean(), *observed, inside.sum()))
    return pd.DataFrame(rows, columns=_COLUMNS)


def _of_numbers(table: pd.DataFrame, outcome: Any, **_: Any) -> Iterator[_Claim]:
    def observe(inside: np.ndarray, groups: Any) -> tuple[float, float, float]:
        own = table["observed"][inside]
        error = own.sem() * np.sqrt(design_effect(own.to_numpy() - own.mean(), groups))
        half_width = (error or np.nan) * stats.t.isf(TAIL, len(own) - 1)
        return own.mean(), own.mean() - half_width, own.mean() + half_width

    yield _Claim("outcome", table["predicted"].to_numpy(), observe)


def _of_classes(table: pd.DataFrame, classes: Any, pos_label: Any, **_: Any) -> Iterator[_Claim]:
    scored = (
        classes.scored if pos_label is None else [classes.position(pos_label, Option("pos_label"))]
    )
    for label in classes.labels[[at for at in classes.shown if at in scored]]:
        chances = table[f"proba_{label}"].to_numpy()
        yield _chance_of(str(label), (table["observed"] == label).to_numpy(), chances)


def _chance_of(name: str, is_case: np.ndarray, chances: np.ndarray) -> _Claim:
    def observe(inside: np.ndarray, groups: Any) -> tuple[float, float, float]:
        share = is_case[inside].mean()
        return share, *wilson(share, inside.sum() / design_effect(is_case[inside] - share, groups))

    return _Claim(name, chances, observe)


def _of_survival(
    table: pd.DataFrame, outcome: Any, time: float | None, **_: Any
) -> Iterator[_Claim]:
    times, curves = outcome.times, table.filter(regex="^survival_").to_numpy()
    time = horizon_of(outcome) if time is None else time
    when = times[len(times) // 2] if time is None else number_within(time, "time", 0, times[-1])
    if np.isnan(curves).any():
        raise InputError(f"{table['model'].iloc[0]!r} predicts no survival curve up to {when:g}.")
    # Between the times that were predicted, the hazard is taken to be constant.
    hazards = -np.log(np.maximum(curves, 1e-300))
    shares = [np.interp(when, np.r_[0, times], np.r_[0, one]) for one in np.eye(len(times))]

    def observe(inside: np.ndarray, groups: Any) -> tuple[float, float, float]:
        curve = survival_curve(table[["time", "event"]].to_numpy(float)[inside], groups)
        last = curve[curve["time"] <= when].iloc[-1]
        if when > curve["time"].max() and last["survival"] > 0:
            return np.nan, np.nan, np.nan  # Nobody was followed so long.
        return 1 - last["survival"], 1 - last["high"], 1 - last["low"]

    yield _Claim(f"event by time {when:.4g}", 1 - np.exp(-hazards @ shares), observe)


_CLAIMS: dict[str, Callable[..., Iterator[_Claim]]] = {
    "regression": _of_numbers,
    "classification": _of_classes,
    "survival": _of_survival,
}
