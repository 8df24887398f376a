"""Which tables the arguments name, and with which options each is read."""

from __future__ import annotations

import os
from argparse import Namespace
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from .._errors import InputError, some
from .._paths import as_path
from ..files import (
    OBS,
    Options,
    Stored,
    has_obs,
    is_table_file,
    names_its_views,
    open_file,
    table_name,
    view_files,
    view_name,
)
from ._destinations import refuse_overwriting
from ._messages import about
from ._reading_flags import OUTCOME, READING_FLAGS


class File(NamedTuple):
    name: str
    path: Path
    is_named: bool = False
    is_from_folder: bool = False


class FileTable(NamedTuple):
    """One table of a file."""

    name: str
    file: File
    table: str  # its name within the file
    load: Callable[[], Stored]
    options: Options
    is_optional: bool  # It came with a folder or a file of tables, so it may be no view.


def list_files(arguments: Namespace) -> list[File]:
    files = []
    for text in arguments.views:
        name, _, rest = text.partition("=")
        if (path := as_path(text)).is_dir():
            files += [File(view_name(one), one, is_from_folder=True) for one in view_files(path)]
        elif name and rest and not path.exists():
            if as_path(rest).is_dir():
                raise InputError(f"{rest} is a folder. Give it without {name}=, or name a file.")
            files.append(File(name, as_path(rest), is_named=True))
        else:
            files.append(File(view_name(path), path))
    # A folder's outcomes are inputs too, though they are not read as views.
    folders = {file.path.parent for file in files if file.is_from_folder}
    beside = [path for folder in folders for path in folder.iterdir() if is_table_file(path)]
    refuse_overwriting(arguments, [*(file.path for file in files), *beside])
    return files


class Reader:
    """Opens files with the reading flags that apply to each."""

    def __init__(self, arguments: Namespace) -> None:
        self._met: set[str] = set()
        self._given = {
            (option, scope): value
            for option in READING_FLAGS
            for scope, value in getattr(arguments, option)
        }
        for (option, scope), value in self._given.items():
            if option == "id_map" and value and os.path.isfile(value):
                refuse_overwriting(arguments, [as_path(value)])
                self._given[option, scope] = _names_and_ids(as_path(value))

    def default_to_layers(self, layers: dict[str, str]) -> None:
        """Read each view from its layer, unless --layer chooses another."""
        self._met.update(layers)
        if ("layer", "") not in self._given:
            self._given = {("layer", view): one for view, one in layers.items()} | self._given

    def _settings(self, *scopes: str) -> tuple[str | int | None, Options]:
        """Return the table and the options that the flags set; a later scope overrides."""
        self._met.update(scopes)
        settings = {
            option: value
            for wanted in ("", *scopes)
            for (option, scope), value in self._given.items()
            if scope == wanted
            and (scope or scopes[0] != OUTCOME or READING_FLAGS[option].covers_outcome)
        }
        return settings.pop("table", None), Options(**settings)

    def tables(self, file: File) -> Iterator[FileTable]:
        chosen, options = self._settings(file.name)
        if chosen is None and file.name == OUTCOME and has_obs(file.path):
            chosen = OBS
        with about(file.name):
            contents = open_file(file.path, options, chosen)
        if chosen is not None and list(contents) != [""]:
            table = table_name(
                contents, str(chosen) if str(chosen) in contents else chosen, file.path
            )
            contents = {table: contents[table]}
        own_names = names_its_views(file.path, contents, options) and not file.is_named
        is_optional = len(contents) > 1 or file.is_from_folder
        for table, load in contents.items():
            name = table if own_names else file.name
            own = self._settings(file.name, name)[1]
            if any(scope == name != file.name for _, scope in self._given):
                load = reopened(file.path, own, table)  # Some flags act as the file is opened.
            yield FileTable(name, file, table, load, own, is_optional)

    def refuse_unused_flags(self) -> None:
        for option, scope in self._given:
            if scope and scope not in self._met:
                raise InputError(
                    f"--{option.replace('_', '-')} is given for {scope!r}, which is none of "
                    f"{some(sorted(self._met), 40)}."
                )


def reopened(path: Path, options: Options, table: str) -> Callable[[], Stored]:
    contents = open_file(path, options)
    return contents[table_name(contents, table, path)]


def _names_and_ids(path: Path) -> dict[str, Any]:
    stored = next(iter(open_file(path, Options()).values()))()
    if len(stored.names) != 2 or len(set(names := stored.written(0))) < len(names):
        raise InputError(
            f"For --id-map, {path} must have two columns: each name once, and its id. It has "
            f"{some(stored.names)}."
        )
    return dict(zip(names, stored.written(1), strict=True))
