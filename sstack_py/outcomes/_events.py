"""Which values of a status column mark an event: by their words, its name, or convention."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd

from .._errors import InputError, Phrase, some
from ..data import Source, as_text, is_checking, read_labels

# Labels are compared by their letters alone, so that "Disease-free" is "DiseaseFree".
_DEATH = "dead|death|died|deceased|expired|dod|(dead|died)(of|with|from)(disease|tumou?r|cancer)"
_RELAPSE = "(recurred|recurrence|relapsed?|progressed|progression|or)+"
_EVENT = re.compile(f"{_DEATH}|{_RELAPSE}|event|failed|failure")
_CENSORED = re.compile(
    "alive|living|survived|survivor|(right)?censor(ed)?|ned|losttofollowup|aliveordeadtumou?rfree"
    f"|(disease|tumou?r|{_EVENT.pattern})free|(no|not|non)({_EVENT.pattern})"
)
# These answer the question that the column's name asks.
_YES, _NO = {"true", "t", "yes", "y"}, {"false", "f", "no", "n"}
_NUMERAL = re.compile(r"\d+(\.0*)?")

_NAMES_AN_EVENT = re.compile(
    "event|status|vital|dead|death|died|deceased|relaps|recur|progress|fail|indicator"
)
_NAMES_CENSORING = re.compile(r"cnsr|alive|living|surviv(ed|ors?|ing)\b")
# Published data use each of these both ways round. An "event-free survival" is only an endpoint.
_NAMES_NO_EVENT = re.compile(
    rf"censored|free(?! ?surv)|\b(no|not|non)(\b|{_EVENT.pattern})"
    r"|\b(lost|ltfu|ned|ongoing|in remission)\b"
)
_NAMES_EITHER = re.compile(f"cens|{_NAMES_NO_EVENT.pattern}")
_NEGATIONS = {"no", "not", "non", "without", "free"}
_GIVE_AN_EVENT = Phrase(
    "Give a column named 'event', with 1 for an event and 0 for censoring.",
    'Say which it is, as in Surv(time, status == "dead").',
    "Name the value that marks an event with --event-value.",
)


def name_words(name: object) -> str:
    """Return a column's name as lower-case words: `OS_Months` and `osMonths` are `os months`."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", str(name))
    return " ".join(re.findall(r"[a-z]+\d*", spaced.casefold()))


def names_a_status(name: object) -> bool:
    words = name_words(name)
    return bool(
        _NAMES_AN_EVENT.search(words)
        or re.search(r"\bcens|cens\b|censor", words)
        or names_censoring(name)
    )


def names_censoring(name: object) -> bool:
    """Tell whether a yes in this column says that no event was seen, as in CDISC's `CNSR`."""
    return bool(_NAMES_CENSORING.search(name_words(name)))


def is_status(labels: Iterable[object]) -> bool:
    """Tell whether these distinct labels are of the sort that a status column holds."""
    texts = [as_text(label) for label in labels]
    are_codes = len(texts) <= 2 and set(texts) <= {"0", "1", "2"}
    return are_codes or all(_said(text) is not None or _answer(text) is not None for text in texts)


def tell_of_events(labels: Iterable[object]) -> bool:
    """Tell whether these distinct labels are words for an event and for censoring."""
    return {_said(as_text(label)) for label in labels} == {True, False}


def read_events(
    source: Source, trained: Mapping[str, bool] | None = None
) -> tuple[np.ndarray, dict[str, bool]]:
    """Return the second column as 1, 0 or NaN, and whether each of its labels marks an event.

    `trained` is the latter for a model's training data, if these are its new samples.
    """
    codes, distinct = pd.factorize(read_labels(source, 1))
    labels, name = [as_text(label).strip() for label in distinct], str(source.names[1])
    if all(_NUMERAL.fullmatch(label) for label in labels):
        coding = _of_numerals(labels, source, trained or {})
    else:
        coding = _of_words(labels, source)
    if any(_has(_DEATH, label) for label in labels) and any(_has(_RELAPSE, x) for x in labels):
        raise _competing(name, labels)
    return np.array([*(coding[label] for label in labels), np.nan])[codes], coding


def _of_numerals(labels: list[str], source: Source, trained: Mapping[str, bool]) -> dict[str, bool]:
    numbers, name = {label: int(float(label)) for label in labels}, str(source.names[1])
    found, is_inverted = set(numbers.values()), _is_inverted(source)
    if is_inverted:
        # CDISC numbers the reasons for censoring from 1 up.
        if not found <= {0, 1} and "cnsr" not in name_words(name):
            raise _left_open(name, labels)
        return {label: number == 0 for label, number in numbers.items()}
    known = {_code(label): is_event for label, is_event in trained.items()}
    if found <= known.keys():
        return {label: known[number] for label, number in numbers.items()}
    if found == {1} and trained and not any(map(_answer, trained)) and is_checking():
        raise InputError(
            f"Every sample has 1 as its {name!r}, which is an event among 0 and 1 but censoring "
            f"among 1 and 2, and the model was fitted on {some(trained)}. ",
            Phrase(
                "Give True for an event and False for censoring.",
                "Give a data frame of the time and a logical event.",
                _GIVE_AN_EVENT.cli,
            ),
        )
    if not (found <= {0, 1} or found <= {1, 2}):
        raise _competing(name, labels)
    event = 2 if 2 in found else 1  # As R's Surv reads them.
    return {label: number == event for label, number in numbers.items()}


def _of_words(labels: list[str], source: Source) -> dict[str, bool]:
    """A word outranks its number, so `1: Dead` and `2: Alive` are not read as 1 and 2 are."""
    coding = {label: said for label in labels if (said := _said(label)) is not None}
    for label in labels:
        if (answer := _answer(label)) is not None:
            coding[label] = answer != _is_inverted(source)
    # cBioPortal puts 0 or 1 before words of any study's choosing.
    others = [label for label in labels if label not in coding]
    if others and all(_code(label) in (None, int(said)) for label, said in coding.items()):
        numbered = [label for label in others if _code(label) in (0, 1)]
        if numbered and all(_code(label) != 2 for label in labels):
            by_number = {label: (_code(label) == 1) != _is_inverted(source) for label in numbered}
            coding |= {x: said for x, said in by_number.items() if _hints(x) != {not said}}
    if unclear := [label for label in labels if label not in coding]:
        raise InputError(
            f"The event, {source.names[1]!r}, must be binary, and {some(unclear)} says neither "
            "that the event came nor that it did not. Where that is not known, leave the cell "
            "empty. ",
            _GIVE_AN_EVENT,
        )
    return coding


def _is_inverted(source: Source) -> bool:
    """Tell whether, by the column's name, 1 and "yes" mark censoring; refuse if it may be so."""
    name, is_declared = str(source.names[1]), source.frame.attrs.get("declares_event", False)
    words = name_words(name)
    if is_declared:  # By `Surv` or scikit-survival. R's `1 - CNSR` is no name.
        denies = names_censoring(name) or _NAMES_NO_EVENT.search(words)
        is_open = bool(denies and re.fullmatch(r"[\w.$]+", name))
    elif names_censoring(name):
        is_open = bool(_NAMES_AN_EVENT.search(words) or _NAMES_EITHER.search(words))
        is_open = is_open and "cnsr" not in words
    else:
        only_survival = re.search(r"\bsurv", words) and not _NAMES_AN_EVENT.search(words)
        is_open = bool(_NAMES_EITHER.search(words) or only_survival)
    if is_open:
        raise _left_open(name, pd.Series(read_labels(source, 1)).dropna().unique())
    return not is_declared and names_censoring(name)


def _letters(label: str) -> str:
    return re.sub(r"[\W\d_]", "", label.casefold())


def _has(pattern: str, label: str) -> bool:
    return bool(re.fullmatch(pattern, _letters(label)))


def _said(label: str) -> bool | None:
    """Return whether a label's words tell of an event, or None if they are not known."""
    letters = _letters(label)
    return True if _EVENT.fullmatch(letters) else False if _CENSORED.fullmatch(letters) else None


def _hints(label: str) -> set[bool]:
    """Return what a label's single words tell, as `alive` does in `1 = patient alive`."""
    said = {False if word in _NEGATIONS else _said(word) for word in name_words(label).split()}
    return {one for one in said if one is not None}


def _answer(label: str) -> bool | None:
    return True if _letters(label) in _YES else False if _letters(label) in _NO else None


def _code(label: str) -> int | None:
    """Return the number of `1`, `1:DECEASED`, `1 = dead` or `Dead (1)`."""
    found = re.fullmatch(r"\(?(\d+)(?:\.0*|\s*[:=)]\D*|[\s._-]+[^\W\d]\D*)?|\D+\((\d+)\)", label)
    return int(found[1] or found[2]) if found else None


def _left_open(name: str, labels: Iterable[object]) -> InputError:
    return InputError(
        f"The name {name!r} leaves open whether 1 marks an event or censoring; the column holds "
        f"{some(map(as_text, labels))}. ",
        _GIVE_AN_EVENT,
    )


def _competing(name: str, labels: list[str]) -> InputError:
    return InputError(
        f"The event, {name!r}, must be binary: 1 for an event and 0 for censoring (or 2 and 1, "
        f"or true and false); got {some(labels)}. Competing risks are not supported: for the "
        "hazard of one cause, count the other causes as censored. ",
        _GIVE_AN_EVENT,
    )
