"""Finding a plain table's annotations: columns that only describe its samples or features."""

from __future__ import annotations

import re
import warnings
from collections import Counter
from collections.abc import Sequence

from .._errors import InputError, InputWarning, Option, some
from ..data import near_misses
from ._ids import Samples, ids_inside
from ._numbers import holds_limits, holds_words
from ._orientation import LEADING_COLUMNS, is_row_counter
from ._stored import Stored, id_pattern

# Columns that describe features in common exports, and that may hold only numbers.
_FEATURE_ANNOTATION = re.compile(
    r"(ncbi|clade)?tax(id|onomy|onomyid)|(entrez)?(gene)?id|entrez|chr(om(osome)?)?|start|end|strand"
    r"|(gene)?length|(row)?(id|mz|rt|retentiontime)|mass|confidence|consensuslineage"
)
_ROW_NUMBER = re.compile(r"#|idx|index|no\.?|row|X|Unnamed: 0", re.IGNORECASE)
# Clinical tables mix words and numbers; this many numbers in a run are an assay.
_LEAST_FEATURES_OF_AN_ASSAY = 50


class SetAside(InputWarning):
    """Columns were left out, as `attrs["set_aside"]` also says."""


def named_columns(stored: Stored, labels_at: int | None) -> list[int]:
    """Return the columns other than the labels, without empty margins and row numbers."""
    columns = []
    for at, name in enumerate(stored.names):
        if at == labels_at:
            continue
        if name.strip():
            columns.append(at)
        elif at > 0 and stored.cells[at].notna().any() and not is_row_counter(stored, at):
            raise InputError(
                f"Column {at + 1} of {stored.where} has values but no name. Name it or, if the "
                "header is on another line, pass ",
                Option("header_line"),
                ".",
            )
    return columns


def listed_annotations(stored: Stored, columns: list[int], names: Sequence[str]) -> list[int]:
    if unknown := [name for name in names if name not in stored.names]:
        raise InputError(
            Option("annotations"),
            f" names {some(unknown)}, but {stored.where} has {some(stored.names, 8)}.",
        )
    return [at for at in columns if stored.names[at] in names]


def _worded(stored: Stored, columns: list[int]) -> list[int]:
    dtypes = stored.cells.dtypes.tolist()
    return [at for at in columns if dtypes[at].kind == "O" and holds_words(stored.cells[at])]


def sample_annotations(
    stored: Stored, columns: list[int], labels_at: int | None, samples: Samples | None
) -> list[int]:
    """Return the columns that are no features, where samples are rows."""
    before_ids = labels_at == 1 or (labels_at and _ROW_NUMBER.fullmatch(stored.names[0]))
    aside = [0] if before_ids and 0 in columns and is_row_counter(stored, 0) else []
    if samples is None or len(columns) < _LEAST_FEATURES_OF_AN_ASSAY:
        return aside
    worded = _worded(stored, columns)
    if worded and worded[-1] < min(LEADING_COLUMNS, len(columns) - _LEAST_FEATURES_OF_AN_ASSAY):
        warning = SetAside(
            f"Set aside {some((stored.names[at] for at in worded), 10)}: text before the "
            f"measurements of {stored.where}. To keep it, pass ",
            *(Option("annotations", []), "."),
        )
        warnings.warn(warning, stacklevel=2)
        return aside + worded
    return aside


def feature_annotations(stored: Stored, columns: list[int], samples: Samples | None) -> list[int]:
    """Return the columns that are no samples, where samples are columns."""
    names, ids = stored.names, samples.ids if samples else {}
    known = [at for at in columns if names[at] in ids]
    others = [at for at in columns if names[at] not in ids]
    alike = {id_pattern(label) for label in ids}
    misspelt = {label for label, _ in near_misses((names[at] for at in others), ids)}
    others = [
        at for at in others if id_pattern(names[at]) not in alike and names[at] not in misspelt
    ]
    worded = {at for at in _worded(stored, others) if not holds_limits(stored.cells[at])}
    # If the samples themselves hold words, words do not mark an annotation.
    if any(not holds_limits(stored.cells[at]) for at in _worded(stored, known)) or len(
        worded
    ) == len(columns):
        worded = set()
    # A sample that failed has only words, but is named like the rest.
    series = Counter(id_pattern(names[at]) for at in columns if at not in worded)
    worded = {at for at in worded if series[id_pattern(names[at])] < 2}
    aside = [
        at
        for at in others
        if at in worded or _FEATURE_ANNOTATION.fullmatch(re.sub(r"[\W_]", "", names[at].lower()))
    ]
    unexplained = set(others) - set(aside)
    # A name that holds an id is a sample's, and is refused or mapped later.
    unexplained -= {at for at in unexplained if ids_inside([names[at]], ids)}
    if known and (edges := [at for at in sorted(unexplained) if not known[0] < at < known[-1]]):
        warning = InputWarning(
            f"Kept {some(names[at] for at in edges)} of {stored.where} as samples, though their "
            "names are unlike the ids given. If they describe features, pass ",
            Option("annotations", [names[at] for at in sorted(aside + edges)])
            if len(edges) <= LEADING_COLUMNS
            else Option("annotations"),
            ".",
        )
        warnings.warn(warning, stacklevel=2)
    return aside
