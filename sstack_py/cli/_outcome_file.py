"""The outcome's file, and which of its columns are the outcome."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd
from pandas.api.types import is_numeric_dtype

from .._errors import InputError, some
from ..data import as_text, is_id_name
from ..files import as_view
from ..outcomes import Numbers, choose_kind, follow_up_advice, refuse_start_times, usual_columns
from ._messages import about
from ._reading_flags import OUTCOME, listed
from ._tables import File, FileTable, Reader, reopened

_TAKE_SEVERAL = ("inspect", "fit", "compare", "biomarkers")


def read_outcome_file(
    reader: Reader, path: Path, wanted: str | None = None
) -> tuple[FileTable, pd.DataFrame]:
    """Return the file's one table, or the one with the `wanted` column, with a row for each id."""
    found = every = list(reader.tables(File(OUTCOME, path, is_named=True)))
    with about(OUTCOME):
        if len(every) > 1:
            names = [wanted, *listed(wanted or "")[:1]]
            found = [table for table in every if set(names) & set(table.load().names)]
        if len(found) != 1:
            raise InputError(
                f"{path} holds the tables {some((t.table for t in every), 20)}. "
                f"Choose the outcome's with --table {OUTCOME}=TABLE."
            )
        table, stored = found[0], found[0].load()
        if table.options.long is None and wanted not in stored.names and _is_long(stored.cells):
            options = replace(table.options, long=stored.names)
            stored = reopened(path, options, table.table)()
        return table, as_view(stored, None, table.options)


def _is_long(cells: pd.DataFrame) -> bool:
    """Tell whether the columns are sample, outcome and value: a sample then has several rows."""
    if cells.shape[1] != 3 or cells[0].is_unique or is_numeric_dtype(cells[1]):
        return False
    return bool(
        cells[0].nunique() == 1 or len(cells[[0, 1]].drop_duplicates()) > 1.5 * cells[0].nunique()
    )


def outcome_columns(
    table: pd.DataFrame, arguments: Namespace, others: Collection[str], of_model: Sequence[str]
) -> Any:
    """Return a column, the time and the event, or several columns of numbers.

    `others` are columns with another use, and `of_model` the outcomes of a model that has several.
    """
    names = [name for name in table if name not in {*others, *(arguments.adjust or ())}]
    has, column = f"{arguments.outcome} has {some(names, 12)}", arguments.column
    usual = usual_columns(table[names])
    if arguments.time is not None:
        chosen = [arguments.time, arguments.event]
        if lacking := [name for name in chosen if name not in names]:
            raise InputError(
                f"--time and --event must name columns, but {has}; got {some(lacking)}."
            )
        return _times_and_events(table[names], chosen, arguments.event_value)
    if usual and column is None and arguments.task in (None, "survival"):
        return _times_and_events(table[names], usual, arguments.event_value)
    if arguments.event_value is not None:
        raise InputError("--event-value is for survival; add --time and --event.")

    if column is not None:
        chosen = [column] if column in names else list(dict.fromkeys(listed(column)))
    elif of_model:
        chosen = [name for name in names if name in of_model]
    else:
        chosen = names if len(names) == 1 or _are_measurements(table[names]) else []
    if not chosen or not set(chosen) <= set(names):
        got = "" if column is None else f"; got {some([n for n in chosen if n not in names])}"
        raise InputError(
            f"Choose the outcome with --column, or for survival with --time and --event: "
            f"{has}{got}."
        )
    if usual and usual[0] in chosen and arguments.task is None:
        raise InputError(
            f"{usual[0]!r} alone would ignore the censoring in {usual[1]!r}. Pass --time "
            f"{usual[0]} --event {usual[1]} or, if it is an ordinary number, add --task regression."
        )
    if of_model and arguments.command == "validate":
        return table[chosen]
    if len(chosen) == 1:
        return table[chosen[0]]
    if arguments.command not in _TAKE_SEVERAL:
        what = (
            "This model predicts"
            if arguments.command == "validate"
            else f"{arguments.command} takes"
        )
        raise InputError(f"{what} one outcome. Choose it with --column: {has}.")
    if arguments.task not in (None, Numbers.task) or not all(
        map(is_numeric_dtype, table[chosen].dtypes)
    ):
        raise InputError(f"Several outcomes must all be numbers. Choose one with --column: {has}.")
    return table[chosen]


def _are_measurements(table: pd.DataFrame) -> bool:
    """Tell whether every column is an amount: ids, words and codes are no table of outcomes."""
    return all(
        is_numeric_dtype(values)
        and not is_id_name(str(name))
        and (values.count() < 2 or choose_kind(values) is Numbers)
        for name, values in table.items()
    )


def _times_and_events(table: pd.DataFrame, chosen: list[str], event_value: str | None) -> Any:
    """Return the two columns, after the library's checks of the whole table."""
    refuse_start_times(table, chosen)
    y = table[chosen].copy()
    y.attrs |= {"follow_up_advice": follow_up_advice(table, chosen), "is_in_order": True}
    if event_value is not None:
        labels = y[chosen[1]].dropna().astype(object).map(as_text)
        if not (is_event := labels == event_value).any():
            raise InputError(
                f"--event-value is {event_value!r}, but {chosen[1]!r} has {some(labels.unique())}."
            )
        y[chosen[1]] = is_event.map({True: "event", False: "censored"})
    return y
