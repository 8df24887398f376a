"""The error for bad input, and the wording that its messages share."""

from __future__ import annotations

import numbers
from collections.abc import Iterable
from typing import Any


class InputError(ValueError):
    """The data or a setting cannot be used; the message says what came, where, and what works."""


def some(items: Iterable[Any], most: int = 5) -> str:
    """List the first few items, quoted so that stray spaces show."""
    listed = [str(item) for item in items]
    shown = ", ".join(repr(item) for item in listed[:most])
    return shown + (f" and {len(listed) - most} more" if len(listed) > most else "")


def whole_number(value: Any, name: str, least: int = 1) -> int:
    """Return a setting as an integer; 50.0, which is how R writes 50, counts."""
    is_number = isinstance(value, numbers.Real) and not isinstance(value, bool)
    if not is_number or not float(value).is_integer() or value < least:
        raise InputError(f"{name} must be a whole number of at least {least}; got {value!r}.")
    return int(value)


def number_within(value: Any, name: str, low: float, high: float) -> float:
    if not isinstance(value, numbers.Real) or not low <= float(value) <= high:
        raise InputError(f"{name} must be a number from {low} to {high}; got {value!r}.")
    return float(value)


def one_of(value: Any, name: str, allowed: tuple[Any, ...]) -> None:
    if not isinstance(value, str | None) or value not in allowed:
        raise InputError(f"{name} must be one of {', '.join(map(repr, allowed))}; got {value!r}.")
