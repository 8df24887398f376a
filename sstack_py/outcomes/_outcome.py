"""What every kind of outcome can do. Code elsewhere calls these, and never asks which it has.

`y` is an array with a row for each sample, in the outcome's own coding. `outputs` is what a model
says of the samples, (..., samples, outputs).
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
import pandas as pd

from .._errors import InputError, Option, Phrase
from ..data import Source, vector_source
from ._survival_input import holds_survival


class Metric(NamedTuple):
    name: str
    title: str  # as on an axis
    compute: Callable[..., np.ndarray]  # takes the outcome, `y`, `outputs` and `weights`
    lower_is_better: bool = False
    digits: str = ".2f"
    printed: bool = True  # whether a printed table has room for it
    of_one_class: bool = False
    judges: str = "values"  # or "order", which a shift of all outputs leaves alone, or "calls"
    ideal: float | None = None  # for a metric that is best at one value, and so has no direction


class Targets(NamedTuple):
    """An outcome as a weighted least-squares problem, which is all that learners solve."""

    values: np.ndarray  # (samples, outputs)
    weights: np.ndarray | None = None
    is_rate: bool = False  # whether the output is the log of their mean, not the mean


def by_metric_name(*metrics: Metric) -> dict[str, Metric]:
    return {metric.name: metric for metric in metrics}


def weighted_mean(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return (values * weights).sum(axis=-1) / weights.sum(axis=-1)


def weighted_sums(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Return the weighted sums of (..., samples, columns), with the columns as the first axis."""
    sums = weights @ values if values.ndim == 2 else (weights[..., None, :] @ values)[..., 0, :]
    return np.moveaxis(sums, -1, 0)


def mean_of_known(values: np.ndarray) -> np.ndarray:
    return np.nansum(values, axis=0) / (~np.isnan(values)).sum(axis=0)


def named(source: Source, position: int, then: str) -> str:
    """Return a column's quoted name and what follows it, or nothing if it has no name."""
    name = source.frame.columns[position]
    return f"{name!r}{then}" if isinstance(name, str) and name else ""


class Outcome(ABC):
    """A kind of outcome, with what was learnt of it in reading, such as its classes."""

    task: ClassVar[str]  # as `task=` spells it
    noun: ClassVar[str]  # what is predicted, in a message
    estimator_noun: ClassVar[str]
    scale: ClassVar[str]  # what an output is
    metrics: ClassVar[Mapping[str, Metric]]
    loss: ClassVar[str]  # the metric that judges predictions unless another is named
    # How often `working_targets` must be solved again; once where they are the outcome itself.
    n_steps: ClassVar[int] = 1
    # Whether a working target's noise is 1 over its weight, and so needs no estimate.
    has_known_noise: ClassVar[bool] = False

    # Reading

    @classmethod
    def source(cls, y: Any, name: str) -> Source:
        """Return `y` as a table with a row for each sample."""
        if holds_survival(y):
            raise InputError(
                Option(name),
                f" holds survival times with events, and this is for {cls.noun}. The times alone "
                "would ignore the censoring; use ",
                Phrase("AutoStackSurvival or ForestSurvival", "AutoStack", "--model AutoStack"),
                ".",
            )
        return vector_source(y, name)

    @classmethod
    @abstractmethod
    def values(cls, source: Source) -> np.ndarray:
        """Return the checked values, with NaN in the row of a sample that has none."""

    @classmethod
    @abstractmethod
    def learn(cls, values: np.ndarray, source: Source) -> tuple[Self, np.ndarray]:
        """Return the outcome of these training values, and the values as `y`."""

    def new_values(self, source: Source) -> np.ndarray:
        """As `values`, for new samples, which are read as the training samples were."""
        return self.values(source)

    def encode(self, values: np.ndarray) -> np.ndarray:
        """Return new samples' values as `y`."""
        return values

    # Fitting

    @property
    def n_outputs(self) -> int:
        return 1

    @abstractmethod
    def targets(self, y: np.ndarray) -> Targets:
        """Return what a tree's leaves average."""

    def working_targets(
        self, y: np.ndarray, outputs: np.ndarray, weights: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the targets and weights whose least-squares fit improves on `outputs`."""
        return self.targets(y).values, weights

    def strata(self, y: np.ndarray) -> np.ndarray:
        """Return whole numbers that folds should hold in even shares."""
        return np.zeros(len(y), int)

    def can_fit(self, y: np.ndarray) -> bool:
        """Tell whether other libraries' estimators accept these samples."""
        return True

    def uninformed(self, y: np.ndarray) -> np.ndarray:
        """Return the outputs of a model that has no features."""
        return self.targets(y).values.mean(axis=0)

    # Other libraries' estimators

    @classmethod
    @abstractmethod
    def suits(cls, estimator: Any) -> bool:
        """Tell whether a scikit-learn estimator predicts this kind of outcome."""

    @classmethod
    def of_estimator(cls, estimator: Any) -> Self:
        """Return the outcome that such an estimator was fitted on."""
        return cls()

    def numbered(self) -> Self:
        """Return the outcome as a member's estimator meets it, without the user's labels."""
        return self

    def for_estimator(self, y: np.ndarray) -> Any:
        """Return `y` as an estimator's `fit` takes it."""
        return y

    def outputs_of(self, estimator: Any, X: Any) -> np.ndarray:
        """Return the outputs of an estimator that was fitted on `for_estimator`."""
        return np.asarray(estimator.predict(X), float).reshape(-1, 1)

    # Scoring and showing

    def for_scoring(self, y: np.ndarray, pos_label: Any = None) -> Self:
        """Return the outcome with whatever its metrics must know of the whole cohort, `y`."""
        return self

    @property
    def pos_label(self) -> Any:
        """The class that is scored, if there is one."""
        return None

    def score(
        self, metric: str, y: np.ndarray, outputs: np.ndarray, weights: np.ndarray | None = None
    ) -> np.ndarray:
        """Return a metric, or NaN where it is undefined.

        `weights` is (..., samples). Its leading axes broadcast with those of `outputs`, so one
        call scores many sets of predictions, or many resamples.
        """
        weights = np.ones(len(y)) if weights is None else weights
        with np.errstate(invalid="ignore", divide="ignore"):
            return self.metrics[metric].compute(self, y, outputs, weights)

    def describe(self, y: np.ndarray, source: Source) -> str:
        """Say in a clause how `source` was understood; `y` is the samples that are used."""
        mean, sd = np.nanmean(y), np.nanstd(y)
        return f"{named(source, 0, ', ')}numbers with mean {mean:.4g} and SD {sd:.4g}"

    def heading(self) -> str:
        """Say what a table of scores is about."""
        return self.task.capitalize()

    def observed_columns(self, y: np.ndarray) -> dict[str, np.ndarray]:
        """Return `y` as columns of a tidy table."""
        return {"observed": y}

    def predicted_columns(self, outputs: np.ndarray) -> dict[str, np.ndarray]:
        """Return `outputs` as columns of a tidy table."""
        return {"predicted": outputs[:, 0]}

    def member_columns(self, members: list[str]) -> pd.Index:
        """Return the names of several members' outputs, side by side."""
        return pd.Index(members)
