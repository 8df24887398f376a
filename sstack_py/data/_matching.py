"""Matching the samples of several tables, by id or by position."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import combinations

import numpy as np
import pandas as pd

from .._errors import InputError, Phrase, some
from ._sources import Source
from ._wording import ROW_NAMES, TRANSPOSE

_R_PREFIX, _PUNCTUATION = re.compile(r"^x(?=[\W\d_])"), re.compile(r"[\W_]")
# Ids are among a table's first or last columns, and mostly those of the other tables.
_MOST_KEYS_TRIED, _SHARE_OF_KEYS_SHARED, _FEWEST_TO_KNOW_A_KEY = 5, 0.7, 20


def match_samples(
    tables: Sequence[Source], vectors: Sequence[Source] = ()
) -> tuple[pd.Index, list[np.ndarray]]:
    """Return the samples of `tables`, as first met, and where each source's rows are among them.

    A row of one of the `vectors` whose sample is in no table gets -1.
    """
    sources = [*tables, *vectors]
    with_ids = [source for source in sources if source.has_ids]
    lengths = {len(source.frame) for source in sources}
    if len(sources) == 1 or (len(with_ids) < len(sources) and len(lengths) == 1):
        if len(with_ids) < 2 or all(_same_ids(with_ids[0], other) for other in with_ids[1:]):
            _refuse_shuffled_keys([source for source in sources if not source.has_ids])
            return (with_ids or sources)[0].labels, [np.arange(lengths.pop())] * len(sources)
        unnamed = next(source for source in sources if not source.has_ids)
        raise InputError(
            unnamed.where,
            " has no ids, and the other tables list their samples differently, so "
            "its rows could pair with either. ",
            unnamed.id_advice(),
            ".",
        )
    if len(with_ids) < len(sources):
        _require_one_numbering(sources)

    if all(_same_ids(tables[0], source) for source in sources[1:]):
        return tables[0].labels, [np.arange(len(tables[0].frame))] * len(sources)
    ids, labels = tables[0].ids, tables[0].labels
    for table in tables[1:]:
        new = ids.get_indexer(table.ids) < 0
        if new.any():
            ids, labels = ids.append(table.ids[new]), labels.append(table.labels[new])
    rows = [ids.get_indexer(source.ids) for source in sources]
    # Where one source holds every id, any two spellings stand side by side in it.
    if any((at < 0).any() for at in rows) or max(lengths) < len(ids):
        _refuse_near_misses(sources)
    return labels, rows


def _refuse_shuffled_keys(sources: Sequence[Source]) -> None:
    """Refuse to pair rows by position if a column shows that they are in different orders."""
    named = [source for source in sources if source.has_names and len(source.frame) > 2]
    if len(named) < 2:
        return
    keys = [(source, key) for source in named for key in _possible_keys(source)]
    for (first, one), (second, other) in combinations(keys, 2):
        # Under two names, a few values may be shared by chance, and ranks always are.
        may_be_one = loose_form(str(one.name)) == loose_form(str(other.name)) or (
            _FEWEST_TO_KNOW_A_KEY <= len(one) < one.max()
        )
        if (
            first is not second
            and may_be_one
            and one.isin(other).mean() > _SHARE_OF_KEYS_SHARED
            and not np.array_equal(one, other)
        ):
            raise InputError(
                f"Column {one.name!r} has a different number in every row, and is in another "
                "order in ",
                *(first.where, " than in ", second.where),
                "" if one.name == other.name else f" (as {other.name!r})",
                ", so it is probably the sample id. ",
                *(first.id_advice(str(one.name)), "."),
            )


def _possible_keys(source: Source) -> list[pd.Series]:
    """Return the first and last columns that have a different whole number in every row."""
    frame = source.frame if source.whole is None else source.whole
    positions = range(frame.shape[1])
    tried = sorted({*positions[:_MOST_KEYS_TRIED], *positions[-_MOST_KEYS_TRIED:]})
    numbers = (key for at in tried if (key := frame.iloc[:, at]).dtype.kind in "iuf")
    return [key for key in numbers if (key.to_numpy(float) % 1 == 0).all() and key.is_unique]


def _same_ids(first: Source, second: Source) -> bool:
    if len(first.frame) != len(second.frame):
        return False
    first.require_every_id()
    # Most often the two share one index, which then need not be turned into text.
    alike = first.labels.dtype == second.labels.dtype and first.labels.equals(second.labels)
    return alike or first.ids.equals(second.ids)


def require_shared_ids(table: Source, vector: Source, *, sliced_by_position: bool) -> None:
    """Refuse an outcome, or groups, whose ids do not fit a table's."""
    if not (table.has_ids and vector.has_ids) or _same_ids(table, vector):
        return
    known = vector.ids.get_indexer(table.ids) >= 0
    if len(known) and not known.any():
        is_transposed = table.has_names and table.names.isin(vector.ids).any()
        same_ids = ("Samples must be rows, with the same ids as ", ROW_NAMES, ".")
        raise InputError(
            "No id of ",
            table.where,
            f" ({some(table.ids, 3)}) is among those of ",
            vector.where,
            f" ({some(vector.ids, 3)}). ",
            *(("Its columns are. ", TRANSPOSE) if is_transposed else same_ids),
        )
    if sliced_by_position and len(table.ids) == len(vector.ids) and not known.all():
        raise InputError(
            table.where,
            " and ",
            vector.where,
            " are equally long but have different ids: "
            f"{some(table.ids[~known], 3)} against {some(vector.ids.difference(table.ids), 3)}. ",
            Phrase(
                "scikit-learn slices and scores by position, so align them first, as with "
                f"join_views(views, y) or {vector.name}.loc[X.index].",
                "Give both the same samples, or give the table as a named list of one view.",
            ),
        )


def _require_one_numbering(sources: Sequence[Source]) -> None:
    """Let row numbers serve as ids only if the tables are slices of one numbered table."""
    unnamed = max((s for s in sources if not s.has_ids), key=lambda source: len(source.frame))
    for source in sources:
        if source.has_ids and source.ids.str.fullmatch(r"\d+").all():
            among = source.ids.isin(unnamed.ids)
            numbers = source.ids.astype(float)
            unbroken = numbers.max() - numbers.min() == len(numbers) - 1
            if among.any() and (among.all() or unbroken or among.sum() == len(unnamed.ids)):
                return
    sizes = [part for one in sources for part in (", ", one.where, f" has {len(one.frame)}")]
    raise InputError(
        unnamed.where,
        " has no ids, and the numbers of rows are inconsistent: ",
        *sizes[1:],
        ". ",
        unnamed.id_advice(),
        ".",
    )


def loose_form(label: str) -> str:
    """Normalise an id or name: its case, its spaces, and what R and spreadsheets change in it."""
    form = _R_PREFIX.sub("", label.strip().casefold())
    if len(form) < 16 and not form[:1].isalpha():
        with suppress(ValueError):
            return repr(float(form))
    return _PUNCTUATION.sub(".", form)


def near_misses(wanted: Iterable[str], given: Iterable[str]) -> list[tuple[str, str]]:
    forms = {loose_form(label): label for label in given}
    return [(label, forms[form]) for label in wanted if (form := loose_form(label)) in forms]


def show_pairs(pairs: Sequence[tuple[str, str]]) -> str:
    return ", ".join(f"{first!r} and {second!r}" for first, second in pairs[:3])


def _refuse_near_misses(sources: Sequence[Source]) -> None:
    holders: dict[str, list[int]] = defaultdict(list)
    for number, source in enumerate(sources):
        for label in source.ids.tolist():
            holders[label].append(number)
    spellings = defaultdict(list)
    for label, held in holders.items():
        if len(held) < len(sources):
            spellings[loose_form(label)].append(label)
    # Two spellings in one table are two samples.
    pairs = [
        (first, second)
        for labels in spellings.values()
        for first, second in combinations(labels, 2)
        if not set(holders[first]) & set(holders[second])
    ]
    if pairs:
        first, second = (sources[holders[label][0]].where for label in pairs[0])
        raise InputError(
            f"{len(pairs)} id(s) of ",
            first,
            " and ",
            second,
            f" nearly match: {show_pairs(pairs)}. Ids "
            "must match exactly: spell them alike or, if the samples differ, rename one.",
        )
