"""Excel workbooks, whose sheets follow the rules of delimited text."""

from __future__ import annotations

import datetime
import re
import warnings
from functools import partial
from pathlib import Path
from typing import Any

from .._extras import require
from ..data import as_text
from ._delimited import parse_lines
from ._records import Dialect
from ._stored import Contents, Options, Stored


def workbook_contents(path: Path, options: Options) -> Contents:
    openpyxl = require("openpyxl", "excel")
    sheets = {}
    # openpyxl warns of styles and extensions that it would drop on saving.
    with warnings.catch_warnings(), path.open("rb") as file:
        warnings.filterwarnings("ignore", module="openpyxl")
        for sheet in openpyxl.load_workbook(file, read_only=True, data_only=True).worksheets:
            sheet.reset_dimensions()  # Some programs record a wrong size.
            rows = [[_shown(cell) for cell in row] for row in sheet.iter_rows()]
            if any(map(any, rows)):
                sheets[sheet.title] = rows
    return {
        name: partial(_parse_sheet, rows, options, f"sheet {name!r} of {path}")
        for name, rows in sheets.items()
    }


def _shown(cell: Any) -> str:
    value = cell.value
    if value is None:
        return ""
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    if type(value) is int and re.fullmatch("00+", cell.number_format):
        return str(value).zfill(len(cell.number_format))  # The id 00123 is stored as 123.
    return as_text(value)


def _parse_sheet(rows: list[list[str]], options: Options, where: str) -> Stored:
    width = max(map(len, rows))
    lines = ["\t".join(map(_quoted, row)) + "\t" * (width - max(len(row), 1)) for row in rows]
    return parse_lines(lines, Dialect("\t"), options, where)


def _quoted(cell: str) -> str:
    return '"' + cell.replace('"', '""') + '"' if re.search('[\t\r\n"]', cell) else cell
