"""The switch for the checks that judge what the data hold, and so can be mistaken."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from .._errors import Phrase

_CHECKING = ContextVar("checking", default=True)
UNCHECKED = Phrase(
    "make the call under `with sstack_py.unchecked():`",
    "wrap the call in unchecked(...)",
    "pass --unchecked",
)


@contextmanager
def unchecked() -> Iterator[None]:
    """Accept data that look like a mistake but are meant.

    Within the block, and in this thread, nothing is refused for its scale, for values that look
    like codes, for holding the outcome among its features, for levels that are spelt nearly alike,
    for seeming to have its features in rows, or for survival times that look wrong. A model that is
    fitted within it keeps no scale, and so never refuses new data for it.

    Returns
    -------
    context manager

    Examples
    --------
    >>> import sstack_py as ss
    >>> views, y = ss.datasets.load_diabetes()
    >>> model = ss.ForestRegressor(10).fit(views, y)
    >>> with ss.unchecked():
    ...     predictions = model.predict({"serum": views["serum"] * 1000})
    """
    token = _CHECKING.set(False)
    try:
        yield
    finally:
        _CHECKING.reset(token)


def is_checking() -> bool:
    return _CHECKING.get()
