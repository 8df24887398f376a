"""Reading times and events in the forms that people hold them."""

from __future__ import annotations

import re
from typing import Any

import numpy as np
import pandas as pd

from .._errors import InputError, Option, Phrase, some
from ..data import Source, as_text, read_labels, read_numbers

_EVENT_WORDS = dict.fromkeys(["true", "yes", "dead", "deceased", "event"], 1.0)
_EVENT_WORDS |= dict.fromkeys(["false", "no", "alive", "living", "censored"], 0.0)
_CODE = re.compile(r"(\d+)(\.0*|\s*:.*)?")  # cBioPortal writes 1:DECEASED.
_RIGHT_FORM = Phrase(
    "a table with the columns 'time' and 'event', or scikit-survival's structured array",
    "Surv(time, event)",
    "the columns of --time and --event",
)


def survival_source(y: Any, name: str) -> Source:
    """Return `y` as a table of two columns, the time and then the event."""
    if isinstance(y, np.ndarray) and len(y.dtype.names or ()) == 2:
        frame = pd.DataFrame(y)
        if frame.dtypes.iloc[0].kind == "b":  # scikit-survival puts the event first.
            frame = frame.iloc[:, ::-1].set_axis(["time", "event"], axis=1)
    else:
        frame = y.to_pandas() if hasattr(y, "to_pandas") else y
        # `pd.DataFrame` would drop a table's `attrs`, which say that R counts its rows from 1.
        if not isinstance(frame, pd.DataFrame):
            frame = pd.DataFrame(frame) if np.ndim(frame) or isinstance(y, dict) else pd.DataFrame()
    names = [str(column).casefold() for column in frame.columns]
    if {"start", "tstart"} & set(names) and len(names) > 2:
        raise InputError(
            Option(name),
            " has start and stop times. Delayed entry and covariates that change over time are "
            "not supported; give each sample one time, counted from when it was taken.",
        )
    event = next((word for word in ("event", "status") if word in names), None)
    if "time" in names and event:
        frame = frame.iloc[:, [names.index("time"), names.index(event)]]
    elif len(names) == 2 and (names[0] == event or names[1] == "time"):
        frame = frame.iloc[:, ::-1]
    elif len(names) != 2:
        got = (
            f"the columns {some(frame.columns)}" if len(names) > 1 else "one value for each sample"
        )
        raise InputError("For survival, ", Option(name), " must be ", _RIGHT_FORM, f"; got {got}.")
    if "censor" in str(frame.columns[1]).casefold():
        raise InputError(
            f"The name {frame.columns[1]!r} leaves open whether 1 marks an event or censoring. "
            "Give a column named 'event', with 1 for an event."
        )
    return Source(name, name, frame)


def times_and_events(source: Source) -> np.ndarray:
    """Return (samples, 2), with NaN where either is missing."""
    labels = read_labels(source, 1)
    if (events := _events(labels)) is None:
        raise _not_binary(source, labels)
    times = read_numbers(source, 0)
    if (negative := times < 0).any():
        raise InputError(
            f"Times must be 0 or more, but sample(s) {some(source.labels[negative])} have "
            f"{some(times[negative])}. Correct them, or leave them out."
        )
    return np.column_stack([times, events])


def _events(labels: np.ndarray) -> np.ndarray | None:
    """Return 1 for an event and 0 for censoring, or None if the labels do not say which."""
    codes, distinct = pd.factorize(labels)
    numbers = []
    for text in (as_text(label).strip().casefold() for label in distinct):
        code = _CODE.fullmatch(text)
        numbers.append(float(code[1]) if code else _EVENT_WORDS.get(text, np.nan))
    if 2 in numbers and set(numbers) <= {1, 2}:  # As R's Surv reads them.
        numbers = [number - 1 for number in numbers]
    return np.array([*numbers, np.nan])[codes] if set(numbers) <= {0, 1} else None


def _not_binary(source: Source, labels: np.ndarray) -> InputError:
    time, event = source.names
    if _events(read_labels(source, 0)) is not None:
        return InputError(
            f"The time and the event seem swapped: the time, {time!r}, has at most two values, "
            f"and the event, {event!r}, has {some(pd.Series(labels).dropna().unique())}."
        )
    return InputError(
        f"The event, {event!r}, must be binary: 1 for an event and 0 for censoring (or 2 and 1, "
        f"or true and false); got {some(pd.Series(labels).dropna().unique())}. Competing risks "
        "are not supported: for the hazard of one cause, count the other causes as censored."
    )
