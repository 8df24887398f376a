"""Reading times and events in the forms that people hold them."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import hypergeom

from .._errors import InputError, Option, Phrase, some
from ..data import UNCHECKED, Source, is_checking, is_code, read_labels, read_numbers
from ._events import is_status, name_words, names_a_status, read_events, tell_of_events

# The columns that need no choosing. CDISC's AVAL and CNSR come first, as they have one meaning.
_USUAL_TIMES, _USUAL_EVENTS = ("aval", "time", "duration"), ("cnsr", "event", "status")
_TIME = re.compile(r"time\d?\b|\b(days?|weeks?|months?|years?|duration|aval|stop|tte)\b")
_BOUND = re.compile(r"t ?(start|stop|0)|(time )?(start|stop|entry|enter)( time)?|time ?[012]")
_MAY_BE_ENTRY = re.compile(r"\b(start|begin|entry|enter|left|lower|trunc\w*)\b")
_FOLLOW_UP = re.compile(r"follow|\b(last|fu)\b")
_RIGHT_FORM = Phrase(
    "a table with the columns 'time' and 'event', or scikit-survival's structured array",
    "Surv(time, event)",
    "the columns of --time and --event",
)


def usual_columns(table: pd.DataFrame) -> list[Any] | None:
    """Return the time's and the event's column, if both have one of the usual names."""
    by_form = {str(column).casefold(): column for column in table.columns}
    found = [
        next((by_form[name] for name in names if name in by_form), None)
        for names in (_USUAL_TIMES, _USUAL_EVENTS)
    ]
    return None if None in found else found


def holds_survival(y: Any) -> bool:
    """Tell whether `y` has the shape of times with events."""
    if not isinstance(y, pd.DataFrame):
        return isinstance(y, np.ndarray) and y.dtype.names is not None
    if usual_columns(y):
        return True
    # Two numbers, such as `progression_score` and `size`, have no column of few values.
    if y.shape[1] == 2 and any(names_a_status(n) and c.nunique() <= 3 for n, c in y.items()):
        return True
    times = [name_words(name) for name in y.columns if _names_a_time(name)]

    def is_an_event(name: Any) -> bool:
        labels = y[name].dropna().unique()
        is_stem = any(time.startswith(f"{name_words(name)} ") for time in times)  # OS and OS.time
        return ((is_stem or names_a_status(name)) and is_status(labels)) or tell_of_events(labels)

    others = [name for name in y.columns if times and not _names_a_time(name)]
    return y.columns.is_unique and any(map(is_an_event, others))


def survival_source(y: Any, name: str) -> Source:
    """Return `y` as a table of two columns, the time and then the event."""
    frame = y.to_pandas() if hasattr(y, "to_pandas") else y
    # `pd.DataFrame` would drop a table's `attrs`, which say that R counts its rows from 1.
    if not isinstance(frame, pd.DataFrame):
        frame = pd.DataFrame(frame) if np.ndim(frame) or isinstance(y, dict) else pd.DataFrame()
    if isinstance(y, np.ndarray) and len(y.dtype.names or ()) == 2 and y.dtype[0].kind == "b":
        frame.attrs["declares_event"] = True  # scikit-survival's form, with the event first.
        return Source(name, name, frame.iloc[:, ::-1])
    Source(name, Option(name), frame)  # Refuses repeated names.
    if frame.shape[1] == 2:
        first, second = frame.columns
        is_in_order = frame.attrs.get("declares_event") or frame.attrs.get("is_in_order")
        is_reversed = not is_in_order and _as_time(second) > _as_time(first)
        return Source(name, name, frame.iloc[:, ::-1] if is_reversed else frame)
    chosen = usual_columns(frame)
    refuse_start_times(frame, chosen or [], name)
    if chosen is None:
        got = "one value for each sample"
        got = f"the columns {some(frame.columns)}" if frame.shape[1] > 1 else got
        raise InputError(
            *("For survival, ", Option(name), " must be ", _RIGHT_FORM, f"; got {got}."),
            follow_up_advice(frame, []),
        )
    return Source(name, name, frame[chosen], whole=frame)


def _names_a_time(name: Any) -> bool:
    return bool(_TIME.search(name_words(name)))


def _as_time(name: Any) -> int:
    """Rank a name by how much it suggests the time rather than the event."""
    if name_words(name) == "time":
        return 2
    # Both `days_to_death` and `death_within_5_years` have words of both.
    return _names_a_time(name) - names_a_status(name)


def refuse_start_times(table: pd.DataFrame, chosen: Sequence[Any], name: str = "y") -> None:
    """Refuse a table that has the other end of an interval beside the `chosen` time and event."""
    for column in table.columns.difference(chosen, sort=False):
        words = name_words(column)
        if table[column].dtype.kind not in "iuf" or (chosen and not is_checking()):
            continue
        is_bound = _BOUND.fullmatch(words) or (words == "time" and _is_stop(chosen))
        if not is_bound and chosen and _MAY_BE_ENTRY.search(words):
            ends, starts = pd.to_numeric(table[chosen[0]], errors="coerce"), table[column]
            # If all had entered before the first left, nobody's time at risk would matter.
            is_bound = ends.min() < starts.max() and not (ends < starts).any()
        if is_bound:
            raise InputError(
                Option(name),
                f" has start and stop times, to judge by its column {column!r}. Delayed entry and "
                "covariates that change over time are not supported; give each sample one time, "
                "counted from when it was taken. If that column means something else, ",
                Phrase("drop it.", cli="pass --unchecked."),
            )


def _is_stop(chosen: Sequence[Any]) -> bool:
    return bool(chosen) and name_words(chosen[0]) in ("time2", "stop")


def follow_up_advice(table: pd.DataFrame, chosen: Sequence[Any]) -> str:
    """Point to a column that seems to hold the times of those who had no event."""
    others = [name for name in table.columns if name not in chosen]
    found = [name for name in others if _FOLLOW_UP.search(name_words(name))]
    return f" The last follow-up of the censored seems to be in {found[0]!r}." if found else ""


def times_and_events(source: Source, trained: Mapping[str, bool] | None = None) -> np.ndarray:
    """Return (samples, 2), with NaN where either is missing; `trained` is as in `read_events`."""
    try:
        events, _ = read_events(source, trained)
    except InputError:
        _refuse_swapped(source)
        raise
    times = read_numbers(source, 0)
    if (negative := times < 0).any():
        raise InputError(
            f"Times must be 0 or more, but sample(s) {some(source.labels[negative])} have "
            f"{some(times[negative])}. Correct them, or leave them out."
        )
    if is_checking():
        _refuse_one_sided_gaps(source, times, events)
    return np.where(np.isnan(times + events), np.nan, [times, events]).T


def _refuse_swapped(source: Source) -> None:
    times, events = (pd.Series(read_labels(source, at)).dropna().unique() for at in (0, 1))
    if is_status(times) and len(events) > 2:
        raise InputError(
            f"The time and the event seem swapped: the time, {source.names[0]!r}, has at most two "
            f"values, and the event, {source.names[1]!r}, has {some(events)}."
        ) from None


def _refuse_one_sided_gaps(source: Source, times: np.ndarray, events: np.ndarray) -> None:
    """Leaving out those with a gap biases every curve, if the gaps go with the status."""
    time, event = source.names
    unmarked = np.isnan(events) & ~np.isnan(times)
    if unmarked.sum() > 1 and (events == 1).any() and not (events == 0).any():
        raise InputError(
            f"{event!r} marks only events, and is empty for {unmarked.sum()} samples that have a "
            "time. If they were censored, give them 0; if their status is not known, drop them."
        )
    known = ~np.isnan(events)
    # The gaps of the censored are often filled with 0 or 9999, which is no better.
    latest = np.fmax.reduce(times[events == 1], initial=0)
    is_filled = (times == 0) | is_code(times, np.zeros(()), latest, False)
    for status, who in ((0, "censored samples"), (1, "samples with an event")):
        lacking = np.isnan(times) | (is_filled & (status == 0))
        own, others = lacking[events == status], lacking[events == 1 - status]
        if not own.any() or not len(others) or own.mean() - others.mean() < 1 / 4:
            continue
        # Fisher's exact test, so that a few gaps in a small study pass.
        if hypergeom.sf(own.sum() - 1, known.sum(), lacking[known].sum(), len(own)) < 1e-3:
            raise InputError(
                f"{own.sum()} of the {len(own)} {who} have no time in {time!r}, against "
                f"{others.sum()} of the {len(others)} others; leaving them out would bias every "
                "curve. Give one column with the time of the event or else of the last follow-up, "
                "as from TCGA's days_to_death and days_to_last_follow_up."
                + source.frame.attrs.get("follow_up_advice", "")
                + " If the gaps are meant, ",
                UNCHECKED,
                ".",
            )
