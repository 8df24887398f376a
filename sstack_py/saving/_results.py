"""A result of `BSstack` without the items that describe single samples."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from .._errors import InputError, Option
from ..cran import RList

_TRAINING_DATA = ("Overlap", "Pred", "Act", "folds")


class _LeftOut(InputError, KeyError, AttributeError):
    """Also a KeyError and an AttributeError, so that `except KeyError` and `hasattr` work."""

    def __init__(self, key: Any) -> None:
        super().__init__(
            f"This result has no item {key!r}: what describes the training samples "
            f"({', '.join(_TRAINING_DATA)}) was left out of its file. Save it with ",
            Option("training_data", True),
            " to keep that.",
        )


class SharedResult(RList):
    """Says why an item was left out. It refuses positions after 0, since those have shifted."""

    def __getattr__(self, name: str) -> Any:
        return self[name] if name in _TRAINING_DATA else super().__getattr__(name)

    def __missing__(self, key: Any) -> Any:
        if key in _TRAINING_DATA or (isinstance(key, int) and key != 0):
            raise _LeftOut(key)
        return super().__missing__(key)


def result_to_save(result: Mapping[str, Any], training_data: bool) -> RList:
    kept = {name: item for name, item in result.items() if name not in _TRAINING_DATA}
    if isinstance(result, SharedResult) or (not training_data and len(kept) < len(result)):
        return SharedResult(kept)
    return RList(result)
