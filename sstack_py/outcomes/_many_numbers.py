"""A table of numeric outcomes with gaps, such as the responses to a screen of drugs."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from pandas.api.types import is_float_dtype, is_numeric_dtype

from .._errors import InputError, Option, some
from ..data import Source, as_text, is_id_name, is_numbering, read_numbers
from ._numbers import Numbers
from ._outcome import Outcome, Targets
from ._outliers import refuse_codes_as_outcome
from ._survival_input import holds_survival


def holds_many_outcomes(y: Any) -> bool:
    """Tell whether `y` is a table of several outcomes: wide, or long as sample, outcome, value."""
    if hasattr(y, "to_pandas"):
        y = y.to_pandas()
    if not isinstance(y, pd.DataFrame | np.ndarray) or y.ndim != 2 or holds_survival(y):
        return False
    if _as_long(frame := pd.DataFrame(y)) is not None:
        return True
    frame = _with_ids(frame)
    # One number beside one flag is a time and an event, whatever they are called.
    return frame.shape[1] > 2 or (frame.shape[1] == 2 and (frame.nunique() == 2).sum() != 1)


def _as_long(frame: pd.DataFrame) -> pd.DataFrame | None:
    """Return the three columns of a long table, or None if this is not one."""
    if frame.shape[1] == 2 and not is_numbering(frame.index):
        frame = frame.reset_index(allow_duplicates=True)
    if frame.shape[1] != 3:
        return None
    samples, names, values = (frame.iloc[:, at] for at in range(3))
    has_names = not is_numeric_dtype(names) or (
        not is_float_dtype(names) and not is_numeric_dtype(samples) and not samples.is_unique
    )
    return frame if has_names and is_numeric_dtype(values) else None


def _with_ids(frame: pd.DataFrame) -> pd.DataFrame:
    """A column that is named like an id is no outcome."""
    named = [name for name in frame.columns if isinstance(name, str) and is_id_name(name)]
    return frame.set_index(named[0]) if len(named) == 1 and is_numbering(frame.index) else frame


def _widened(long: pd.DataFrame, name: str) -> pd.DataFrame:
    keys = long.iloc[:, :2].set_axis(["sample", "outcome"], axis=1)
    if keys.isna().any(axis=None):
        raise InputError(Option(name), " is a long table, and some rows lack a sample or a name.")
    if (repeated := keys.duplicated()).any():
        pairs = some(keys[repeated].astype(str).agg(" and ".join, axis=1).unique(), 3)
        raise InputError(
            Option(name),
            f" is read as a long table of sample, outcome and value ({some(long.columns)}), but "
            f"has several values for {pairs}. Give one, such as their mean.",
        )
    wide = keys.assign(value=long.iloc[:, 2]).pivot(
        index="sample", columns="outcome", values="value"
    )
    wide = wide.loc[keys["sample"].unique(), keys["outcome"].unique()]
    return wide.set_axis(pd.Index(wide.index.tolist(), name=long.columns[0]))


@dataclass(frozen=True, eq=False)
class ManyNumbers(Outcome):
    """`y` is (samples, outcomes) with NaN for gaps, and each output predicts one column."""

    names: list[str]
    named: bool = True  # whether the columns had names, and not only places

    task, noun, estimator_noun, loss = "many outcomes", "many numbers", "regressor", "mse"
    scale = "outcome"
    metrics = {}  # noqa: RUF012 - Each outcome is scored on its own, as `Numbers`.

    @classmethod
    def source(cls, y: Any, name: str) -> Source:
        frame = y.to_pandas() if hasattr(y, "to_pandas") else y
        if not isinstance(frame, pd.DataFrame | pd.Series | dict) and np.ndim(frame) != 2:
            raise InputError(
                Option(name),
                " must be a table with a column for each outcome, or a long table of sample, "
                "outcome and value.",
            )
        frame = pd.DataFrame(frame)
        long = _as_long(frame)
        return Source(
            name, Option(name), _with_ids(frame) if long is None else _widened(long, name)
        )

    @classmethod
    def values(cls, source: Source) -> np.ndarray:
        columns = [read_numbers(source, at) for at in range(source.frame.shape[1])]
        for name, values in zip(source.names, columns, strict=True):
            refuse_codes_as_outcome(values, replace(source, where=f"Outcome {name!r}"))
        return np.reshape(columns, source.frame.shape[::-1]).T

    @classmethod
    def learn(cls, values: np.ndarray, source: Source) -> tuple[Self, np.ndarray]:
        if (lacking := (values == values).sum(axis=0) < 2).any():
            raise InputError(
                f"Outcome(s) {some(source.names[lacking])} are known for fewer than two samples "
                "that have a view. Leave them out."
            )
        return cls(source.names.tolist(), source.has_names), values

    def new_values(self, source: Source) -> np.ndarray:
        """Put the columns in training's order; those that are not given are gaps."""
        if not source.has_names and source.frame.shape[1] == self.n_outputs:
            return self.values(source)
        values = np.full((len(source.frame), self.n_outputs), np.nan)
        places = [self.position(name, source.where, " has") for name in source.names]
        values[:, places] = self.values(source)
        return values

    def position(self, name: Any, where: Any, verb: str = " is") -> int:
        if as_text(name) not in self.names:
            raise InputError(
                where,
                f"{verb} {name!r}, which is none of the model's outcomes, {some(self.names)}.",
            )
        return self.names.index(as_text(name))

    @property
    def n_outputs(self) -> int:
        return len(self.names)

    def targets(self, y: np.ndarray) -> Targets:
        """Each outcome is standardised, and a gap is its mean."""
        means, sds = moments_of_outcomes(y, np.ones(len(y)))
        return Targets(np.nan_to_num((y - means) / np.where(sds > 0, sds, 1)))

    def uninformed(self, y: np.ndarray) -> np.ndarray:
        return moments_of_outcomes(y, np.ones(len(y)))[0]

    @classmethod
    def suits(cls, estimator: Any) -> bool:
        return False  # Other libraries' estimators take no gaps in the outcome.

    def describe(self, y: np.ndarray, source: Source) -> str:
        counts = (y == y).sum(axis=0)
        names = np.array(self.names)[counts > 0]
        return (
            f"{len(names)} columns of numbers ({some(names, 3)}), "
            f"each known for {counts[counts > 0].min()} to {counts.max()} samples"
        )

    def member_columns(self, members: list[str]) -> pd.Index:
        return pd.MultiIndex.from_product([members, self.names], names=["member", "outcome"])


def moments_of_outcomes(y: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return each column's weighted mean and standard deviation, over its known cells."""
    counts = weights[:, None] * (y == y)
    shares, origin = (
        counts / np.maximum(counts.sum(axis=0), 1e-300),
        np.nan_to_num(np.fmax.reduce(y)),
    )
    shifted = np.nan_to_num(y - origin)  # A constant stays exact.
    shift = (shares * shifted).sum(axis=0)
    return origin + shift, np.sqrt((shares * (shifted - shift) ** 2).sum(axis=0))


@dataclass(frozen=True)
class Components(Numbers):
    """Several numbers without gaps and on one scale, which a learner fits together."""

    width: int = 1

    @property
    def n_outputs(self) -> int:
        return self.width

    def targets(self, y: np.ndarray) -> Targets:
        return Targets(y)
