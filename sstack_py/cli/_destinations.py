"""Checks of the output files before the work: each must be writable, and none an input."""

from __future__ import annotations

import os
import re
from argparse import ArgumentTypeError, Namespace
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from .._errors import InputError
from .._paths import as_path


class Destination(NamedTuple):
    path: Path
    suffixes: tuple[str, ...]  # those that are allowed; none for any
    plot: str = ""  # for a figure, its function in `sstack_py.plot`

    @property
    def suffix(self) -> str:
        return self.path.suffix.lower()


def model_file(text: str) -> Destination:
    return Destination(as_path(text), ())


def table_file(text: str) -> Destination:
    return Destination(as_path(text), (".rds", ".csv", ".tsv", ".txt", ""))


def sheet_file(text: str) -> Destination:
    return Destination(as_path(text), (".csv", ".tsv"))


def plot_file(plots: Sequence[str], text: str) -> Destination:
    """Take PLOT=FILE, or a file alone for the first of `plots`."""
    named = re.fullmatch(r"([a-z_-]+)=(.+)", text)
    plot, path = (named[1].replace("-", "_"), named[2]) if named else (plots[0], text)
    if plot not in plots:
        raise ArgumentTypeError(f"the plots are {', '.join(plots)}; got {plot!r}")
    return Destination(as_path(path), (".png", ".pdf", ".svg"), plot)


def page_file(text: str) -> Destination:
    return Destination(as_path(text), (".html", ".htm"))


def destinations(arguments: Namespace) -> list[Destination]:
    values = [*vars(arguments).values(), *vars(arguments).get("plot", ())]
    return [value for value in values if isinstance(value, Destination)]


def check_destinations(arguments: Namespace) -> None:
    refuse_overwriting(arguments, (v for v in vars(arguments).values() if isinstance(v, Path)))
    seen = set()
    for destination in destinations(arguments):
        path, allowed = destination.path, destination.suffixes
        if path.resolve() in seen:
            raise InputError(f"{path} is named for two outputs; give each its own file.")
        seen.add(path.resolve())
        folder = path.resolve().parent
        if path.is_dir() or not (path.exists() or folder.is_dir()):
            raise InputError(f"Cannot write {path}: name a file in a folder that exists.")
        needed = [path] * path.exists() + [folder] * (path.is_file() or not path.exists())
        if not all(os.access(one, os.W_OK) for one in needed):
            raise InputError(f"Cannot write {path}: permission denied.")
        if allowed and destination.suffix not in allowed:
            *others, last = allowed[:3]
            raise InputError(f"Cannot write {path}: it must end in {', '.join(others)} or {last}.")


def refuse_overwriting(arguments: Namespace, inputs: Iterable[Path]) -> None:
    existing = [one.path for one in destinations(arguments) if one.path.exists()]
    for given in (path for path in inputs if path.exists()):
        for path in (path for path in existing if path.samefile(given)):
            raise InputError(
                f"Writing {path} would overwrite the input {given}; name another file."
            )
