"""The paper's fitted learners as plain arrays, which predict alike under any scikit-learn.

Each takes a prepared view, all of whose columns it uses.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy.special import expit, softmax
from sklearn.neighbors import KNeighborsClassifier

from .._tasks import one_openmp_thread
from ..forest import Trees, sum_trees
from ..learners import Repredict, repredict_if_used
from ._boosted_trees import trees_of


@dataclass(frozen=True, eq=False)
class _ClassPredictor(ABC):
    n_classes: int
    classes: np.ndarray  # those that it met; the others get a probability of 0

    @abstractmethod
    def _probabilities(self, numbers: np.ndarray) -> np.ndarray:
        """Return (samples, `classes`)."""

    def predict(self, values: np.ndarray, rows: np.ndarray, n_jobs: int | None = 1) -> np.ndarray:
        outputs = np.zeros((len(rows), self.n_classes))
        outputs[:, self.classes] = self._probabilities(values[rows])
        return outputs

    def repredictor(self, values: np.ndarray) -> Repredict:
        return repredict_if_used(self, np.arange(values.shape[1]), values)


def _of_both_classes(second: np.ndarray) -> np.ndarray:
    return np.hstack([1 - second, second])


def _from_logits(logits: np.ndarray) -> np.ndarray:
    """Two classes have one logit between them, and more have one each."""
    return _of_both_classes(expit(logits)) if logits.shape[1] == 1 else softmax(logits, axis=1)


@dataclass(frozen=True, eq=False)
class BoostedTreesPredictor(_ClassPredictor):
    trees: Trees  # their leaves add up to the logits
    baseline: np.ndarray  # the intercept of each logit

    def _probabilities(self, numbers: np.ndarray) -> np.ndarray:
        return _from_logits(self.baseline + sum_trees(self.trees, numbers, np.arange(len(numbers))))


@dataclass(frozen=True, eq=False)
class LinearPredictor(_ClassPredictor):
    """A linear model for the second class of two, or for each class against the rest."""

    coefficients: np.ndarray  # (features, models)
    intercepts: np.ndarray
    loss: str  # "log_loss" or "modified_huber"

    def _probabilities(self, numbers: np.ndarray) -> np.ndarray:
        scores = numbers @ self.coefficients + self.intercepts
        chances = expit(scores) if self.loss == "log_loss" else (np.clip(scores, -1, 1) + 1) / 2
        if chances.shape[1] == 1:
            return _of_both_classes(chances)
        chances[~chances.any(axis=1)] = 1
        return chances / chances.sum(axis=1, keepdims=True)


@dataclass(frozen=True, eq=False)
class NetworkPredictor(_ClassPredictor):
    """A neural network with one hidden layer of tanh units."""

    weights: list[np.ndarray]
    biases: list[np.ndarray]

    def _probabilities(self, numbers: np.ndarray) -> np.ndarray:
        hidden = np.tanh(numbers @ self.weights[0] + self.biases[0])
        return _from_logits(hidden @ self.weights[1] + self.biases[1])


@dataclass(frozen=True, eq=False)
class NeighboursPredictor(_ClassPredictor):
    """The classes' shares among the nearest training samples, which it has to keep."""

    points: np.ndarray
    point_classes: np.ndarray
    n_neighbours: int

    @cached_property
    def _search(self) -> KNeighborsClassifier:
        search = KNeighborsClassifier(self.n_neighbours, algorithm="brute")
        return search.fit(self.points, self.point_classes)

    def _probabilities(self, numbers: np.ndarray) -> np.ndarray:
        with one_openmp_thread():
            return self._search.predict_proba(numbers)


@dataclass(frozen=True, eq=False)
class QuadraticPredictor(_ClassPredictor):
    """QDA with each covariance shrunk toward the identity, and held as its principal axes."""

    offsets: np.ndarray
    means: np.ndarray
    axes: list[np.ndarray]  # scaled for Woodbury's form of the Mahalanobis distance
    shrinkage: float

    def _probabilities(self, numbers: np.ndarray) -> np.ndarray:
        distances = []
        for mean, axes in zip(self.means, self.axes, strict=True):
            away = numbers - mean
            along_axes = ((away @ axes) ** 2).sum(axis=1)
            distances.append((away**2).sum(axis=1) / self.shrinkage - along_axes)
        return softmax(self.offsets - np.column_stack(distances) / 2, axis=1)


def plain_predictor(fitted: Any, n_classes: int) -> _ClassPredictor:
    """Take the arrays out of one of the paper's scikit-learn learners.

    Only attributes are read, so `fitted` may also be the bare state from a file of format 1.
    """
    shared = (n_classes, fitted.classes_)
    match type(fitted).__name__:
        case "HistGradientBoostingClassifier":
            baseline = fitted._baseline_prediction.ravel()
            return BoostedTreesPredictor(*shared, trees_of(fitted), baseline)
        case "SGDClassifier":
            return LinearPredictor(*shared, fitted.coef_.T, fitted.intercept_, fitted.loss)
        case "MLPClassifier":
            return NetworkPredictor(*shared, fitted.coefs_, fitted.intercepts_)
        case "KNeighborsClassifier":
            return NeighboursPredictor(*shared, fitted._fit_X, fitted._y, fitted.n_neighbors)
    raise ValueError(f"{type(fitted).__name__} is none of the paper's learners")
