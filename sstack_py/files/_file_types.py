"""Which library reads which file."""

from __future__ import annotations

import codecs
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from .._errors import InputError, Option, some
from .._extras import import_extra
from ..data import annotated_parts, with_layer
from ._delimited import COMPRESSIONS, delimited_contents
from ._excel import workbook_contents
from ._long import pivoted_contents
from ._numbers import text_columns
from ._options import Options
from ._r import r_contents
from ._stored import Contents, Stored, stored_frame

# The table of an AnnData or MuData file that describes its samples. It may hold the outcome, so
# it is read only when asked for.
OBS = "obs"


def _parquet_contents(path: Path, options: Options) -> Contents:
    import_extra("pyarrow", "parquet")
    stored = stored_frame(pd.read_parquet(path, engine="pyarrow"), str(path))
    if stored.layout.labels_at is None and text_columns(stored.cells.iloc[:, :1]):
        # Only pandas stores an index; other programs put the ids first.
        labels_at = 0 if stored.cells[0].is_unique else None
        stored = replace(stored, layout=stored.layout._replace(labels_at=labels_at))
    return {"": lambda: stored}


def _biom_contents(path: Path, options: Options) -> Contents:
    table = import_extra("biom", "biom").load_table(str(path))
    frame = pd.DataFrame(table.matrix_data.T.toarray(), table.ids(), table.ids("observation"))
    return {"": partial(stored_frame, frame, str(path), samples_in="rows")}


def _read_annotated(path: Path) -> Any:
    # Both libraries warn of repeated names, which are refused later, and of changes to come.
    with warnings.catch_warnings(action="ignore"):
        if path.suffix.lower() == ".h5ad":
            return import_extra("anndata", "mudata").read_h5ad(path)
        return import_extra("mudata", "mudata").read_h5mu(path)


def _annotated_contents(path: Path, options: Options) -> Contents:
    def layers_of(*parts: Any) -> list[str]:
        return list(dict.fromkeys(key for part in parts for key in part.layers if key is not None))

    def stored(name: str, data: Any) -> Stored:
        where, layers = f"modality {name!r} of {path}" if name else str(path), layers_of(data)
        layer = options.layer if options.layer in layers else None
        if layer is None and data.X is None and layers:
            raise InputError(
                f"{where} has no X, only the layers {some(layers)}. Choose one, as with ",
                *(Option("layer", layers[0]), "."),
            )
        return stored_frame(with_layer(data, layer).tables[""], where, samples_in="rows")

    parts = annotated_parts(_read_annotated(path))
    found = {name: data for name, data in parts if not hasattr(data, "mod")}
    if options.layer not in (None, *(layers := layers_of(*found.values()))):
        raise InputError(
            Option("layer", options.layer),
            f" is not in {path}, which has {some(layers) or 'no layer'}.",
        )
    return {name: partial(stored, name, data) for name, data in found.items()}


def _obs_contents(path: Path, options: Options) -> Contents:
    obs = _read_annotated(path).obs
    return {OBS: partial(stored_frame, obs, f"the obs of {path}", samples_in="rows")}


class FileType(NamedTuple):
    noun: str
    read: Callable[[Path, Options], Contents]


_TEXT = FileType("text", delimited_contents)
_FILE_TYPES = {
    **dict.fromkeys([".csv", ".tsv", ".tab", ".txt", ".shared", ".gct"], _TEXT),
    **dict.fromkeys([".xlsx", ".xlsm"], FileType("an Excel workbook", workbook_contents)),
    **dict.fromkeys([".parquet", ".pq"], FileType("Parquet", _parquet_contents)),
    **dict.fromkeys([".rds", ".rdata", ".rda"], FileType("R data", r_contents)),
    ".biom": FileType("BIOM", _biom_contents),
    ".h5ad": FileType("AnnData", _annotated_contents),
    ".h5mu": FileType("MuData", _annotated_contents),
}
_TABLES_TO_EXPORT = {
    **dict.fromkeys([".xls", ".ods", ".numbers"], "Save it as .xlsx or CSV."),
    ".qza": "Run `qiime tools export` on it, and read the .biom file that comes out.",
    **dict.fromkeys(
        [".gctx", ".loom", ".sav", ".dta", ".sas7bdat", ".feather"],
        "Export the table as CSV or Parquet.",
    ),
}
_NOT_READ = _TABLES_TO_EXPORT | dict.fromkeys(
    [".h5", ".json", ".html", ".xml", ".pdf", ".pkl"], "Export the table as CSV or Parquet."
)


def _uncompressed(path: Path) -> Path:
    return path.with_suffix("") if path.suffix.lower() in COMPRESSIONS else path


def view_name(path: Path) -> str:
    return _uncompressed(path).stem


def is_table_file(path: Path) -> bool:
    """Tell whether a file in a folder is a table, even one of a type that cannot be read."""
    return path.is_file() and _uncompressed(path).suffix.lower() in _FILE_TYPES | _TABLES_TO_EXPORT


def has_obs(path: Path) -> bool:
    return path.suffix.lower() in (".h5ad", ".h5mu")


def names_its_views(path: Path, contents: Contents, options: Options) -> bool:
    """Tell whether the tables' names are the views' names, and not the file's."""
    is_by_view = has_obs(path) or len(options.long or ()) == 4
    return len(contents) > 1 or (is_by_view and list(contents) != [""])


def open_file(path: Path, options: Options, table: str | int | None = None) -> Contents:
    """Return the tables of a file by name, or the one chosen; a lone one may be called ''."""
    if path.is_dir():
        raise InputError(f"{path} is a folder. Name a file in it.")
    if not path.exists():
        raise InputError(f"There is no file {path}.")
    if path.is_file() and not path.stat().st_size:
        raise InputError(f"{path} is empty.")
    suffix = _uncompressed(path).suffix.lower()
    if suffix in _NOT_READ:
        raise InputError(f"{path}: {suffix} files are not read. {_NOT_READ[suffix]}")
    noun, read = _FILE_TYPES.get(suffix, _TEXT)
    if table == OBS and has_obs(path):
        read = _obs_contents
    with _explained(path, noun):
        contents = read(path, options)
    if not contents:
        raise InputError(f"{path} is empty.")
    contents = {name: cache(_explained(path, noun)(load)) for name, load in contents.items()}
    return pivoted_contents(contents, options) if options.long else contents


@contextmanager
def _explained(path: Path, noun: str) -> Iterator[None]:
    try:
        yield
    except (InputError, ImportError, MemoryError):
        raise
    except Exception as error:  # Each library fails in its own ways on a damaged file.
        if isinstance(error, UnicodeDecodeError) and noun == _TEXT.noun:
            raise _wrong_encoding(path, error) from None
        raise InputError(
            f"{path} could not be read as {noun} ({type(error).__name__}: {str(error)[:200]}). "
            "Check that it is whole, and that its extension names its format."
        ) from error


def _wrong_encoding(path: Path, error: UnicodeDecodeError) -> InputError:
    """Name the encoding that Windows would have used, as an example."""
    example = "utf-16-le" if error.object == b"\0" else "cp1252"
    if error.object.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        example = "utf-16"
    return InputError(
        f"{path} is not {error.encoding.removesuffix('-sig')} text ({error.reason}). If it is "
        "text, save it as UTF-8 or name its encoding, as with ",
        *(Option("encoding", example), "."),
    )
