"""The ids that the caller expects, and how a file's sample names map to them."""

from __future__ import annotations

import re
import shlex
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations_with_replacement
from os.path import commonprefix
from typing import Any

import pandas as pd

from .._errors import InputError, Option, Part, Phrase
from ..data import as_text, text_index

IdMap = Callable[[str], str | None]
_WORD = re.compile(r"[^\W_]+")
# An id may end within a word, as a TCGA sample's "01" does before its vial in "01A".
_RUN = re.compile(r"\d+|[^\W\d_]+")
_MOST_RUNS_IN_A_NAME = 30


@dataclass(frozen=True)
class Samples:
    """The ids that the caller expects, and the names of the outcome that came with them."""

    ids: dict[str, None]
    outcomes: Collection[str] = ()


def expected_samples(samples: Any) -> Samples | None:
    if samples is None:
        return None
    if isinstance(samples, str | bytes) or not isinstance(samples, Iterable):
        raise InputError(f"samples must be ids, or a Series indexed by them; got {samples!r}.")
    outcomes = []
    if isinstance(samples, pd.DataFrame):
        names = [as_text(name) for name in samples.columns]
        is_survival = sorted(name.casefold() for name in names) in (
            ["event", "time"],
            ["status", "time"],
        )
        outcomes = names if len(names) == 1 or is_survival else []
    elif isinstance(samples, pd.Series) and samples.name is not None:
        outcomes = [as_text(samples.name)]
    if isinstance(samples, pd.Series | pd.DataFrame):
        if samples.index.equals(pd.RangeIndex(len(samples))) and samples.index.name is None:
            raise InputError(
                "samples is indexed by row numbers, not ids. Make the ids its index or, if they "
                "are its values, pass list(samples)."
            )
        samples = samples.index
    labels = (
        text_index(samples).tolist() if isinstance(samples, pd.Index) else map(as_text, samples)
    )
    if not (ids := dict.fromkeys(labels)):
        raise InputError("samples is empty; give the ids of the outcome, or leave it out.")
    return Samples(ids, outcomes)


def as_id_map(given: Any, samples: Samples | None) -> IdMap | None:
    """Return a function from a name to its id, or to None for a name that is no sample's."""
    if given is None or given is False:
        return None
    lookup = _lookup(given)

    def id_of(name: str) -> str | None:
        found = lookup(name)
        if found is None or found is pd.NA or found != found or found == "":
            # One map serves all the files of a study, of which some have plain ids.
            return name if samples and name in samples.ids else None
        return as_text(found)

    return id_of


def _lookup(given: Any) -> Callable[[str], Any]:
    if isinstance(given, pd.DataFrame) and given.shape[1] in (1, 2):
        given = (given.set_index(given.columns[0]) if given.shape[1] == 2 else given).iloc[:, 0]
    if isinstance(given, pd.Series) and given.index.has_duplicates:
        repeated = given.index[given.index.duplicated()][0]
        raise InputError(Option("id_map"), f" lists {repeated!r} twice; give each name one id.")
    if isinstance(given, Mapping | pd.Series):
        return {as_text(name): found for name, found in given.items()}.get
    if isinstance(given, str | re.Pattern):
        try:
            pattern = re.compile(given)
        except re.error as error:
            raise InputError(Option("id_map", given), f" is no valid pattern: {error}.") from None
        return lambda name: (found := pattern.search(name)) and found[min(pattern.groups, 1)]
    if not callable(given):
        raise InputError(
            Option("id_map"),
            " must be a pattern, a function, or a table of names and their ids; got "
            f"{type(given).__name__}.",
        )

    def call(name: str) -> Any:
        try:
            return given(name)
        except (LookupError, ValueError, TypeError, AttributeError):
            return None  # It also meets the names of features and annotations.

    return call


def ids_inside(names: Iterable[str], ids: Collection[str]) -> dict[str, str]:
    """Return the longest id that each name holds as whole runs of digits or letters, if any."""
    found = {}
    for name in names:
        runs = list(_RUN.finditer(name))[-_MOST_RUNS_IN_A_NAME:]
        spans = (name[a.start() : b.end()] for a, b in combinations_with_replacement(runs, 2))
        if held := [span for span in spans if span in ids and span != name]:
            found[name] = max(held, key=len)
    return found


def refuse_ids_inside_names(
    names: Sequence[str], samples: Samples, where: str, preferred: Sequence[str] = ()
) -> None:
    """Refuse names that are ids with a prefix or a suffix, since those samples would be lost.

    Of the patterns that would do, those in `preferred` are suggested first.
    """
    exact = samples.ids.keys() & names
    wanted = samples.ids.keys() - exact
    others = dict.fromkeys(name for name in names if name not in exact)
    if exact:  # Where ids do match, a number within another name is chance.
        wanted = {label for label in wanted if not label.isdigit()}
    if not wanted or not others:
        return
    if longer := ids_inside(others, wanted):
        found = list(_patterns({name: name for name in exact} | longer))
        found = [pattern for pattern in preferred if pattern in found] or found[:4]
        patterns = [Option("id_map", pattern) for pattern in found]
        name = next(name for name in longer if not found or re.search(found[0], name))
        label = longer[name]
        raise InputError(
            f"{len(set(longer.values()))} sample(s) of {where} have names that extend an id, as "
            f"{name!r} does {label!r}. To take the ids from the names pass ",
            *(either(patterns) or [Option("id_map"), " a table or a function"]),
            *([", or if they are other samples ", Option("id_map", False)] if exact else []),
            ".",
        )
    ids = [label for label in samples.ids if label in wanted]
    if shorter := ids_inside(ids, {name for name in others if not name.isdigit()}):
        label, name = next(iter(shorter.items()))
        pattern = next(_patterns({n: n for n in exact} | shorter), None)
        way = Phrase(
            f"To shorten the ids, read the outcome's file with id_map={pattern!r}. ",
            cli=f"To shorten the ids, pass --id-map outcome={shlex.quote(pattern or '')}. ",
        )
        raise InputError(
            f"{len(shorter)} id(s) extend a sample's name in {where}, as {label!r} does {name!r}. ",
            way if pattern else "",
            "To map the names to the ids, pass ",
            Option("id_map"),
            " a table of both.",
        )


def either(options: Sequence[Option]) -> list[Part]:
    parts: list[Part] = [part for option in options for part in (" or ", option)]
    return parts[1:]


def _patterns(ids: Mapping[str, str]) -> Iterator[str]:
    """Yield patterns that take each of the ids out of a name, given the id in each name."""
    by_affixes = defaultdict(set)
    for name, label in ids.items():
        before, _, after = name.rpartition(label) if name.endswith(label) else name.partition(label)
        by_affixes[before, after].add(label)
    every = set(ids.values())
    if whole := [affixes for affixes, labels in by_affixes.items() if labels == every]:
        # With one sample or one kind of column there is one; MaxQuant has several.
        yield from (f"^{_literal(before)}(.+){_literal(after)}$" for before, after in whole)
        return
    # What stands around the ids varies, so they must be known by their own shape.
    before = _literal(commonprefix([before for before, _ in by_affixes]))  # noqa: RUF071
    by_digits = {re.sub(r"\d+", "[0-9]+", _literal(label)) for label in every}
    by_words = {_WORD.sub("[A-Za-z0-9]+", _literal(label)) for label in every}
    by_length = {f".{{{len(label)}}}" for label in every}
    for start, shapes in ((f"^{before}", by_words), ("", by_digits), (f"^{before}", by_length)):
        pattern = f"{start}({'|'.join(sorted(shapes, key=len, reverse=True))})"
        if len(shapes) <= 3 and list(map(_lookup(pattern), ids)) == list(ids.values()):
            yield pattern
            return


def _literal(text: str) -> str:
    """As `re.escape`, but leaving spaces and hyphens readable."""
    return re.sub(r"[.^$*+?{}\[\]\\|()]", r"\\\g<0>", text)
