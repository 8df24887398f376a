"""Errors and warnings, with each option spelt as its flag."""

from __future__ import annotations

import re
import shlex
import sys
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from typing import Any

from .._errors import InputError, Message, Option
from ._reading_flags import READING_FLAGS, as_typed

_NOUNS = {"X": "the input", "y": "the outcome", "sample_weight": "the weights"}
_RENAMED = {"cv": "folds", "n_jobs": "jobs", "random_state": "seed", "coverage": "interval"}
_RENAMED |= {"n_repeats": "repeats", "outcome": "column"}
_SAME_NAME = {"adjust", "by", "fdr", "groups", "metric", "models", "panel_size", "pos_label"}
_SAME_NAME |= {"repeats", "sample", "task", "test", "times", "training_data", "transform"}
_SAME_NAME |= {"baseline", "horizon", "known", "risk_quantiles"}


def _spell(option: Option, view: str = "") -> str:
    """Return an option as it is typed. A reading flag is made to apply to `view` alone."""
    name, value = option
    if name in _NOUNS:
        return _NOUNS[name]
    if name == "trusted":
        return f"{option} (in Python; this command runs no such code)"
    if name not in {*READING_FLAGS, *_RENAMED, *_SAME_NAME}:  # A model's parameter.
        return name if value is ... else f"--set {name}={_quoted(str(value))}"
    flag = "--" + _RENAMED.get(name, name).replace("_", "-")
    scope = f"{_quoted(view)}=" if view and name in READING_FLAGS else ""
    if value is ...:
        return f"{flag} {scope}..." if scope else flag
    if isinstance(value, Mapping):
        return " ".join(f"{flag} {_quoted(key)}={_quoted(one)}" for key, one in value.items())
    if value is True and name not in READING_FLAGS:
        return flag
    return f"{flag} {scope}{_quoted(as_typed(name, value))}"


def _quoted(text: str) -> str:
    # The shell needs no quotes around a full stop or a comma, but a reader does.
    return f"'{text}'" if re.fullmatch("[.,]", text) else shlex.quote(text)


def worded(message: Any, view: str = "") -> str:
    if not isinstance(message, Message):
        return str(message)
    text = message.worded("cli", partial(_spell, view=view))
    return "The " + text[4:] if text.startswith("the ") else text


def show_warning(message: Any, *_: Any, view: str = "", **__: Any) -> None:
    say(f"warning: {worded(message, view)}")


@contextmanager
def about(view: str) -> Iterator[None]:
    """Make any advice apply to one view, or to the outcome, and not to every file."""
    general, warnings.showwarning = warnings.showwarning, partial(show_warning, view=view)
    try:
        yield
    except InputError as error:
        raise type(error)(worded(error, view)) from error
    finally:
        warnings.showwarning = general


def say(message: str) -> None:
    """Write one line to standard error."""
    print("sstack:", " ".join(message.splitlines()), file=sys.stderr)
