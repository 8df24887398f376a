"""Where a table's samples are: in its rows or its columns, and under which heading."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace

import pandas as pd

from .._errors import InputError, Option, some
from ..data import as_text, near_misses, show_pairs
from ._ids import IdMap, Samples, either, refuse_ids_inside_names
from ._numbers import holds_words, marks, text_columns
from ._options import Options, Orientation
from ._stored import Stored, id_pattern, is_id_heading
from ._words import holds_dates

# Ids and annotations come early, and looking further would slow down wide tables.
LEADING_COLUMNS = 10
_EITHER_WAY = either([Option("samples_in", "rows"), Option("samples_in", "columns")])


class NoSampleFound(InputError):
    """A table has none of the samples, which a sheet of notes may well have."""


def locate(
    stored: Stored, samples: Samples | None, id_of: IdMap | None, options: Options
) -> tuple[Orientation, int | None]:
    """Return where the samples are, and which column labels the rows, if any does."""
    samples_in = options.samples_in or stored.layout.samples_in
    chosen = options.id_column is not None
    labels_at = _chosen_column(stored, options.id_column) if chosen else None
    if samples is None or (options.id_column is False and samples_in != "columns"):
        if id_of and not samples_in and any(map(id_of, stored.names[1:])):
            samples_in = "rows" if any(map(id_of, stored.written(labels_at or 0))) else "columns"
        samples_in = samples_in or "rows"
        return samples_in, labels_at if chosen else _usual_column(stored, samples_in)

    def count(names: Iterable[str]) -> int:
        return len(samples.ids.keys() & (map(id_of, names) if id_of else names))

    in_header = 0 if samples_in == "rows" else count(stored.names)
    in_rows = {}
    if samples_in != "columns":
        candidates = [labels_at] if labels_at is not None else _id_candidates(stored, samples)
        in_rows = {at: stored.written(at) for at in candidates}
    counts = {at: found for at, labels in in_rows.items() if (found := count(labels))}
    if not counts and not in_header:
        searched = [*in_rows.values(), *[stored.names] * (samples_in != "rows")]
        raise _no_sample(stored, samples, searched, samples_in, options)
    if counts and in_header and not _rows_are_numbered(stored, counts):
        raise InputError(
            f"Sample ids are both in the header of {stored.where} ({in_header} of them) and in its "
            f"rows ({max(counts.values())}). Pass ",
            *_EITHER_WAY,
            ".",
        )
    if in_header:
        return "columns", labels_at if chosen else _feature_column(stored, samples)
    return "rows", _best_column(stored, counts)


def oriented_by_features(stored: Stored, features: Collection[str], options: Options) -> Options:
    """Settle where the samples are by the features' names, for samples whose ids are unknown."""
    samples_in = options.samples_in or stored.layout.samples_in
    wanted = set(features)
    in_header = 0 if samples_in else len(wanted.intersection(stored.names))
    if samples_in == "rows" or stored.layout.samples_in:
        return options
    leading = {0, *(at for at in text_columns(stored.cells) if at < LEADING_COLUMNS)}
    in_rows = {at: len(wanted.intersection(stored.written(at))) for at in sorted(leading)}
    best = max(in_rows, key=in_rows.__getitem__)
    if in_header and in_header == in_rows[best]:
        raise InputError(
            f"The features' names are both in the header of {stored.where} and in its rows. Pass ",
            *_EITHER_WAY,
            ".",
        )
    if in_header >= in_rows[best]:
        return options
    if options.id_column is None and stored.layout.labels_at is None:
        options = replace(options, id_column=best)
    return replace(options, samples_in="columns")


def is_row_counter(stored: Stored, position: int) -> bool:
    first = stored.cells[position].iloc[0]
    if len(stored.cells) < 3 or first is pd.NA or as_text(first) not in ("0", "1"):
        return False
    return all(cell == str(row) for row, cell in enumerate(stored.written(position), int(first)))


def _rows_are_numbered(stored: Stored, counts: Mapping[int, int]) -> bool:
    """Tell whether only counts in a table with named rows matched, as small numeric ids can."""
    return (
        0 not in counts
        and holds_words(stored.cells[0])
        and not any(
            is_id_heading(stored.names[at]) or holds_words(stored.cells[at]) for at in counts
        )
    )


def _chosen_column(stored: Stored, choice: str | int | None) -> int | None:
    has_row_names = stored.decimal is None and stored.layout.labels_at == 0
    if choice is False:
        return 0 if has_row_names else None
    if isinstance(choice, str) and choice in stored.names:
        return stored.names.index(choice)
    # Row names are no column to R's or pandas' users, so positions start after them.
    if type(choice) is int and 0 <= choice < len(stored.names) - has_row_names:
        return choice + has_row_names
    raise InputError(
        Option("id_column", choice),
        f" is no column of {stored.where}, which has {some(stored.names, 8)}. Give a name, or a "
        "position from 0.",
    )


def _distinct_id_columns(stored: Stored) -> list[int]:
    """Return the columns that are named like an id, and differ in every row."""
    named = [at for at, name in enumerate(stored.names) if is_id_heading(name)][:LEADING_COLUMNS]
    return [at for at in named if stored.cells[at].is_unique]


def _usual_column(stored: Stored, samples_in: Orientation) -> int | None:
    """Return the first column, unless it cannot label the rows and another does."""
    names, cells = stored.names, stored.cells
    if stored.layout.labels_at is not None:
        return stored.layout.labels_at
    if stored.decimal is None and samples_in == "columns":
        return 0 if holds_words(cells[0]) else None
    if stored.decimal is None:  # A typed table without row names.
        return ids[0] if len(ids := _distinct_id_columns(stored)) == 1 else None
    leading = range(min(len(names), LEADING_COLUMNS))
    first = next((at for at in leading if names[at] or cells[at].notna().any()), 0)
    if not is_id_heading(names[first]) and is_row_counter(stored, first):
        after = [at for at in leading[first + 1 : first + 2] if holds_words(cells[at])]
        later = [at for at in after if cells[at].is_unique] + _distinct_id_columns(stored)
        return min(later, default=first)
    if samples_in == "columns" or not names[first]:
        return first
    is_measurement = not is_id_heading(names[first]) and not holds_words(cells[first])
    if any(map(is_id_heading, names[first + 1 :])) and (
        is_measurement or not cells[first].is_unique or holds_dates(cells[first])
    ):
        ids = _distinct_id_columns(stored)
        if len(ids) == 1:
            return ids[0]
        if ids:
            raise _several_id_columns(stored, ids)
    if is_measurement:
        _refuse_fractions_as_ids(stored, first)
    return first


def _refuse_fractions_as_ids(stored: Stored, position: int) -> None:
    written = stored.written(position)
    if any(re.search("[.,]", cell) and marks(cell) for cell in written):
        raise InputError(
            f"The first column of {stored.where}, {stored.names[position]!r}, holds numbers "
            f"({some(written[:3])}) that may be ids or measurements. If there are no ids pass ",
            *(Option("id_column", False), ", and if those are the ids "),
            *(Option("id_column", stored.names[position]), "."),
        )


def _several_id_columns(stored: Stored, positions: Iterable[int]) -> InputError:
    choices = [Option("id_column", stored.names[at] or at) for at in positions]
    return InputError(
        f"The sample ids of {stored.where} could be in several columns. Choose one with ",
        *either(choices),
        ".",
    )


def _feature_column(stored: Stored, samples: Samples) -> int | None:
    """Return the column that names the features, which is never a sample's."""
    alike = {id_pattern(label) for label in samples.ids}
    usual = _usual_column(stored, "columns")
    if usual is None or id_pattern(stored.names[usual]) not in alike:
        return usual
    worded = [at for at in text_columns(stored.cells) if holds_words(stored.cells[at])]
    others = [at for at in worded if id_pattern(stored.names[at]) not in alike]
    if len(others) != 1:
        choices = [Option("id_column", stored.names[at]) for at in others[:3]]
        raise InputError(
            f"{stored.where} starts with a sample, {stored.names[usual]!r}, not with the features' "
            "names. Say which column has them, if any does, with ",
            *either([*choices, Option("id_column", False)]),
            *(" and ", Option("samples_in", "columns"), "."),
        )
    return others[0]


def _id_candidates(stored: Stored, samples: Samples) -> list[int]:
    """Return the columns that may hold the ids; parsed cells rule most of them out."""
    cells, worded = stored.cells, text_columns(stored.cells)
    named = [at for at, name in enumerate(stored.names) if is_id_heading(name)]
    holding = [at for at in worded if not samples.ids.keys().isdisjoint(cells[at].tolist())]
    numbers = [float(label) for label in samples.ids if label.replace(".", "", 1).isdecimal()]
    leading = [
        at
        for at in range(min(len(stored.names), LEADING_COLUMNS))
        if (at in worded or (numbers and cells[at].isin(numbers).mean() > 0.5))
        and cells[at].is_unique
    ]
    return sorted({0, stored.layout.labels_at or 0, *named[:LEADING_COLUMNS], *holding, *leading})


def _best_column(stored: Stored, counts: Mapping[int, int]) -> int:
    # With numeric ids, row numbers and measurements match by chance.
    plausible = [at for at in counts if is_id_heading(stored.names[at])] or list(counts)
    if len(plausible) > 1:
        plausible = [at for at in plausible if stored.cells[at].is_unique] or plausible
    best = max(plausible, key=counts.__getitem__)
    rivals = [
        at
        for at in plausible
        if 2 * counts[at] > counts[best] and stored.written(at) != stored.written(best)
    ]
    if not is_id_heading(stored.names[best]) and not holds_words(stored.cells[best]):
        rivals += _distinct_id_columns(stored)
    if rivals:
        raise _several_id_columns(stored, [best, *rivals])
    return best


def _no_sample(
    stored: Stored,
    samples: Samples,
    searched: list[list[str]],
    samples_in: str | None,
    options: Options,
) -> InputError:
    lead = f"None of the sample ids ({some(samples.ids, 3)}) is in {stored.where}"
    if pairs := near_misses(samples.ids, (label for labels in searched for label in labels)):
        return InputError(f"{lead}, but some nearly match: {show_pairs(pairs)}. Spell them alike.")
    if options.id_map is None:
        for labels in reversed(searched):
            refuse_ids_inside_names(labels, samples, stored.where, stored.layout.measures)
    return NoSampleFound(
        f"{lead}, whose header has {some(stored.names, 4)} and whose first column has "
        f"{some(stored.written(0)[:3])}.",
        f" Samples were looked for in its {samples_in} only." if samples_in else "",
        " If it names them otherwise, map the names to the ids with ",
        *(Option("id_map"), "."),
    )
