"""From a stored table to a view: samples by features, each named once."""

from __future__ import annotations

import re
import warnings
from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from .._errors import InputError, InputWarning, Option, Part, some
from ._annotations import (
    SetAside,
    feature_annotations,
    listed_annotations,
    named_columns,
    sample_annotations,
)
from ._ids import IdMap, Samples, as_id_map, either, refuse_ids_inside_names
from ._long import refuse_long_table
from ._numbers import holds_words, settle_numbers, text_columns
from ._options import Options, Orientation
from ._orientation import LEADING_COLUMNS, locate
from ._repeats import merged_rows, refuse_repeats
from ._stored import Stored
from ._words import settle_words

_SUMMARY = re.compile(r"(grand )?totals?|sum|mean|average", re.IGNORECASE)
# What HTSeq and STAR count beside the genes, in rows of the same table.
# HTSeq put the underscores in front only in later versions.
_HTSEQ_ROWS = ("no_feature", "ambiguous", "too_low_aQual", "not_aligned", "alignment_not_unique")
_UNASSIGNED_READS = (
    *_HTSEQ_ROWS,
    *(f"__{name}" for name in _HTSEQ_ROWS),
    *("N_unmapped", "N_multimapping", "N_noFeature", "N_ambiguous"),
)


class OnlyOutcome(InputError):
    """A table holds the outcome and nothing else."""


def as_view(stored: Stored, samples: Samples | None, options: Options) -> pd.DataFrame:
    where = stored.where
    if stored.cells.empty:
        raise InputError(f"{where} is empty.")
    if stored.cells[0].isin(_UNASSIGNED_READS).any():
        stored = replace(stored, layout=stored.layout._replace(samples_in="columns"))
    if len(stored.layout.measures) == 1 and options.id_map is None:
        stored, options = _with_its_one_measure(stored, options)
    id_of = as_id_map(options.id_map, samples)
    samples_in, labels_at = locate(stored, samples, id_of, options)
    kept, aside = _divide_columns(stored, samples_in, labels_at, samples, id_of, options)

    frame = stored.cells.take(kept, axis=1).set_axis([stored.names[at] for at in kept], axis=1)
    if labels_at is not None:
        frame.index = pd.Index(stored.written(labels_at), name=stored.names[labels_at] or None)
        if stored.layout.samples_in == "columns" and labels_at == stored.layout.labels_at:
            frame = _with_named_features(frame, stored, options)
        _refuse_unfit_labels(frame.index, stored, labels_at, samples_in, options)
    if stored.decimal:
        frame = settle_numbers(frame, where, stored.decimal, options)
    if samples_in == "columns":
        frame = _transposed(frame, stored, options)
    frame = _without_summary(frame, samples, where)
    if stored.decimal or options.spellings:
        frame = settle_words(frame, where, options)
    if not isinstance(frame.index, pd.RangeIndex):
        frame = _with_ids(frame, samples, id_of, options, where)
    frame = _without_repeats(frame, options.merge, where)

    dropped = []
    if options.annotations is None:
        dropped = frame.columns[frame.columns.isin(_UNASSIGNED_READS)].tolist()
        dropped += _outcome_columns(frame, samples, where)
    frame = frame.drop(columns=dropped) if dropped else frame
    names = (*(stored.names[at] for at in aside), *stored.layout.annotation_rows, *dropped)
    frame.attrs = {"set_aside": names}
    if isinstance(frame.index, pd.RangeIndex) and stored.layout.first_row_number:
        frame.attrs["first_row_number"] = stored.layout.first_row_number
    return frame


def _with_its_one_measure(stored: Stored, options: Options) -> tuple[Stored, Options]:
    """If the file has only one of its format's kinds of measurement, choose that one."""
    (measure,) = stored.layout.measures
    others = [at for at, name in enumerate(stored.names) if not re.search(measure, name)]
    layout = stored.layout._replace(annotations=others, lists_every_annotation=True)
    return replace(stored, layout=layout), replace(options, id_map=measure)


def _divide_columns(
    stored: Stored,
    samples_in: Orientation,
    labels_at: int | None,
    samples: Samples | None,
    id_of: IdMap | None,
    options: Options,
) -> tuple[list[int], list[int]]:
    """Return the columns of values, and those that are set aside."""
    columns = named_columns(stored, labels_at)
    stated = set(stored.layout.annotations).intersection(columns)
    others = [at for at in columns if at not in stated]
    if stored.layout.measures and samples_in == "columns" and options.id_map is None:
        raise InputError(
            f"{stored.where} has several columns for each sample. Choose a kind with ",
            *either([Option("id_map", measure) for measure in stored.layout.measures]),
            ".",
        )
    if options.annotations is not None:
        aside = set(listed_annotations(stored, columns, options.annotations))
    elif stored.layout.lists_every_annotation:
        aside = stated
    elif samples_in == "rows":
        aside = stated.union(sample_annotations(stored, others, labels_at, samples))
    else:
        # Names that `id_map` reads are not yet the ids, so the ids say nothing of them.
        aside = stated.union(feature_annotations(stored, others, None if id_of else samples))
    if not (kept := [at for at in columns if at not in aside]):
        raise InputError(
            f"{stored.where} has no column of values, only {some(stored.names)}. If its separator "
            "was missed, pass ",
            *(Option("sep"), "; if it has no ids, pass ", Option("id_column", False), "."),
        )
    return kept, sorted(aside)


def _with_named_features(frame: pd.DataFrame, stored: Stored, options: Options) -> pd.DataFrame:
    """In programs' exports a name may be blank or repeat; a second column then helps out."""
    labels, first_at = frame.index, stored.layout.labels_at
    if (second_at := stored.layout.second_labels_at) is not None:
        seconds = pd.Index(stored.written(second_at))
        labels = labels.where(stored.cells[first_at].notna().to_numpy(), seconds)
        is_clear = ~labels.duplicated(keep=False) | (labels == "")
        qualified = labels.where(is_clear, labels + "|" + seconds)
        if options.merge is None and qualified[qualified != ""].is_unique:
            labels = qualified
    is_blank = labels == ""
    if not is_blank.any() or is_blank.all():
        return frame.set_axis(labels)
    message = f"Left out {is_blank.sum()} row(s) of {stored.where} that name no feature."
    warnings.warn(InputWarning(message), stacklevel=2)
    return frame.set_axis(labels)[~is_blank]


def _refuse_unfit_labels(
    labels: pd.Index, stored: Stored, position: int, samples_in: Orientation, options: Options
) -> None:
    kind = "ids" if samples_in == "rows" else "feature names"
    if (is_blank := labels.str.strip() == "").any():
        raise InputError(
            f"Data row {is_blank.argmax() + 1} of {stored.where} lacks one of the {kind}. Fill it "
            "in, or delete the row.",
            *_other_labels(stored, position, offer=True),
        )
    if options.merge is None and labels.has_duplicates:
        refuse_long_table(stored, position)
        repeated = labels[labels.duplicated()].unique()
        raise refuse_repeats(repeated, kind, stored.where, *_other_labels(stored, position))


def _other_labels(stored: Stored, position: int, *, offer: bool = False) -> Sequence[Part]:
    """Say where the labels came from, and how to take others."""
    name, cells = stored.names[position], stored.cells
    others = [
        stored.names[at]
        for at in range(min(len(stored.names), LEADING_COLUMNS))
        if offer and holds_words(cells[at]) and cells[at].is_unique and not cells[at].hasnans
    ]
    return (
        f" They were taken from {f'column {name!r}' if name else 'the row names'}; ",
        Option("id_column", others[0]) if others and others[0] != name else Option("id_column"),
        " takes them from another column.",
    )


def _transposed(frame: pd.DataFrame, stored: Stored, options: Options) -> pd.DataFrame:
    frame = frame.T.rename_axis(columns=None).infer_objects()
    if isinstance(frame.columns, pd.RangeIndex):
        frame.columns = pd.Index([f"V{number + 1}" for number in frame.columns])
    if stored.decimal and text_columns(frame):
        # A sample's column that mixed words and numbers hid the numbers.
        frame = settle_numbers(frame, stored.where, ".", replace(options, decimal=None))
    return frame


def _with_ids(
    frame: pd.DataFrame, samples: Samples | None, id_of: IdMap | None, options: Options, where: str
) -> pd.DataFrame:
    if id_of is None:
        if samples is not None and options.id_map is None:
            refuse_ids_inside_names(frame.index.tolist(), samples, where)
        return frame
    ids = pd.Index([id_of(name) for name in frame.index], name=frame.index.name)
    if ids.isna().all():
        raise InputError(
            Option("id_map"), f" fits no sample's name in {where}: {some(frame.index, 3)}."
        )
    if len(unmapped := frame.index[ids.isna()]):
        warning = InputWarning(
            f"Left out {some(unmapped)} of {where}: ", Option("id_map"), " gives them no id."
        )
        warnings.warn(warning, stacklevel=2)
    if options.merge is None and (shared := ids.notna() & ids.duplicated(keep=False)).any():
        names = frame.index[ids == ids[shared][0]]
        advice = f" If {some(names)} are no replicates, narrow ", Option("id_map"), " to one."
        raise refuse_repeats(ids[shared].unique(), "ids", where, *advice)
    return frame.set_axis(ids)[ids.notna()]


def _without_repeats(frame: pd.DataFrame, how: str | None, where: str) -> pd.DataFrame:
    for kind, labels in (("ids", frame.index), ("feature names", frame.columns)):
        if how is None and labels.has_duplicates:
            raise refuse_repeats(labels[labels.duplicated()].unique(), kind, where)
    if how is None:
        return frame
    if (repeats := frame.columns.duplicated(keep=False)).any():
        merged = merged_rows(frame.loc[:, repeats].T.infer_objects(), how, where).T.infer_objects()
        frame = pd.concat([frame.loc[:, ~repeats], merged], axis=1)[frame.columns.unique()]
    return merged_rows(frame, how, where)


def _without_summary(frame: pd.DataFrame, samples: Samples | None, where: str) -> pd.DataFrame:
    last = str(frame.index[-1])
    if len(frame) < 3 or not _SUMMARY.fullmatch(last.strip()) or (samples and last in samples.ids):
        return frame
    message = f"Left out {last!r}, the last sample of {where}, as a summary."
    warnings.warn(InputWarning(message), stacklevel=2)
    return frame.iloc[:-1]


def _outcome_columns(frame: pd.DataFrame, samples: Samples | None, where: str) -> list[str]:
    if samples is None or not (found := [name for name in samples.outcomes if name in frame]):
        return []
    if frame.shape[1] == len(found):
        raise OnlyOutcome(f"{where} holds only the outcome, {some(found)}, and no feature.")
    warning = SetAside(
        f"Set aside {some(found)} of {where}: it has the outcome's name. To keep it as a feature, "
        "pass ",
        *(Option("annotations", []), "."),
    )
    warnings.warn(warning, stacklevel=2)
    return found
