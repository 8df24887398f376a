"""Columns of text that are no numbers: truth values, dates, and the levels of a category."""

from __future__ import annotations

import re
import warnings

import pandas as pd

from .._errors import InputError, InputWarning, Option, some
from ..data import spelling_variants
from ._numbers import distinct_text, marks, text_columns, with_columns
from ._options import Options

_TRUTH = {"true": True, "false": False}
_MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}"
_DATE = re.compile(
    r"(\d{4}([-/.])\d\d?\2\d\d?|\d\d?([-/.])\d\d?\3\d{4}|\d\d?/\d\d?/\d\d"
    rf"|\d\d?[- ]?{_MONTH}[- ]?\d\d(\d\d)?|{_MONTH}\.? \d\d?,? \d{{4}})([ T]\d\d?:\d\d.*)?",
    re.IGNORECASE,
)
_DAY_AND_MONTH = re.compile(r"(\d\d?)[-/.](\d\d?)[-/.]")
_QUANTITY = re.compile(r"[$€£]\s*[-\d.,]+|[-\d.,]+\s*[%$€£]")


def settle_words(view: pd.DataFrame, where: str, options: Options) -> pd.DataFrame:
    """Convert the features that are still text after the numbers have been parsed."""
    typed = {
        at: _typed(view.iloc[:, at], f"column {view.columns[at]!r} of {where}", options)
        for at in text_columns(view)
    }
    return with_columns(view, typed)


def holds_dates(column: pd.Series) -> bool:
    words = distinct_text(column)
    return 2 * sum(bool(_DATE.fullmatch(word.strip())) for word in words) > len(words)


def _typed(values: pd.Series, place: str, options: Options) -> pd.Series:
    words = distinct_text(values)
    if words and all(word.casefold() in _TRUTH for word in words):
        values = values.astype(object).map(lambda cell: _TRUTH.get(str(cell).casefold(), cell))
    if pd.api.types.infer_dtype(values) == "boolean":
        return values.astype("boolean")
    if not words:
        return values
    others = [word for word in words if not _DATE.fullmatch(word)]
    if not others:
        return _dates(values, words, place, options.day_first)
    _warn_of_stray_words(values, others, place)
    return _one_spelling(values, words, place, options.spellings)


def _dates(values: pd.Series, words: list[str], place: str, day_first: bool | None) -> pd.Series:
    fields = [(int(f[1]), int(f[2])) for word in words if (f := _DAY_AND_MONTH.match(word))]
    if day_first is None:
        day_first = any(first > 12 for first, _ in fields)
        if not day_first and all(b <= 12 for _, b in fields) and any(a != b for a, b in fields):
            raise InputError(
                f"The dates in {place} ({some(words, 2)}) may start with the day or the month. "
                "Say which, with ",
                *(Option("day_first", True), " or ", Option("day_first", False), "."),
            )
    dates = pd.to_datetime(
        values, format="mixed", dayfirst=day_first and bool(fields), utc=True, errors="coerce"
    )
    if len(impossible := values[dates.isna() & values.notna()].unique()):
        raise InputError(
            f"{some(impossible)} in {place} is no possible date. Correct it or, for a gap, pass ",
            Option("missing", impossible.tolist()),
            ".",
        )
    return dates.dt.tz_localize(None)


def _warn_of_stray_words(values: pd.Series, words: list[str], place: str) -> None:
    """Say so if a column of measurements or dates stays text for the sake of a few words."""
    if all(_QUANTITY.fullmatch(word) for word in words):
        message = (
            f"The cells of {place} have units ({words[0]!r}), so it is read as text. For numbers, "
            "move the unit to the column's name."
        )
        warnings.warn(InputWarning(message), stacklevel=2)
        return
    stray = [word for word in words if not marks(word)]
    if stray and 2 * len(stray) < values.nunique():
        warning = InputWarning(
            f"{some(stray)} in {place} is unlike its other cells, so the column is read as text. "
            "If that marks a gap, pass ",
            Option("missing", stray),
            ".",
        )
        warnings.warn(warning, stacklevel=2)


def _one_spelling(values: pd.Series, words: list[str], place: str, how: str | None) -> pd.Series:
    if not (pairs := spelling_variants(words)):
        return values
    variants = {first: [first] for first, _ in pairs}
    for first, later in pairs:
        variants[first].append(later)
    if how == "keep":
        return values.astype("category")
    if how is None:
        warning = InputWarning(
            f"{some(variants[pairs[0][0]])} in {place} look like one level. To make them one pass ",
            *(Option("spellings", "merge"), ", or if they differ ", Option("spellings", "keep")),
            ".",
        )
        warnings.warn(warning, stacklevel=2)
        return values
    counts = values.value_counts()
    usual = {
        word: max(group, key=counts.__getitem__) for group in variants.values() for word in group
    }
    return values.map(lambda cell: usual.get(cell, cell))
