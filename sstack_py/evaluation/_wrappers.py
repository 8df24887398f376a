"""Our estimator within scikit-learn's pipelines, searches and threshold classifiers."""

from __future__ import annotations

from copy import copy
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import FixedThresholdClassifier, TunedThresholdClassifierCV
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

from .._errors import InputError, Option
from ..models import MemberModel
from ..outcomes import Outcome
from ._folds import makes_calls


@dataclass(frozen=True, eq=False)
class Unwrapped:
    """A fitted estimator of ours, and what its wrappers do before and after it."""

    core: MemberModel
    steps: list[Any]  # the transformers before it
    threshold: Any  # the outermost threshold classifier, or None

    @property
    def pos_label(self) -> Any:
        """The class that the threshold or the core was told is positive, if any."""
        told = getattr(self.threshold, "pos_label", None)
        return getattr(self.core, "pos_label_", None) if told is None else told

    def prepare(self, X: Any) -> Any:
        """Return `X` as it reaches the core, still with its ids."""
        ids = X.index if isinstance(X, pd.DataFrame) else None
        for step in self.steps:
            X = step.transform(X)
        if ids is not None and (isinstance(X, np.ndarray) or sparse.issparse(X)):
            return pd.DataFrame(X.toarray() if sparse.issparse(X) else X, ids)
        return X

    def calls(self, outputs: np.ndarray) -> np.ndarray:
        """Return the core's (..., outputs) one-hot as the threshold calls them, if there is one."""
        if self.threshold is None:
            return outputs
        # The wrapper itself decides, on an estimator that hands it these probabilities.
        decider = copy(self.threshold)
        decider.estimator_ = _Echo().fit(None, self.core.classes_)
        flat = outputs.reshape(-1, outputs.shape[-1])
        return _called(decider, flat, self.core.outcome_).reshape(outputs.shape)


class _Echo(ClassifierMixin, BaseEstimator):
    def fit(self, X: None, classes: np.ndarray) -> _Echo:
        self.classes_ = classes
        return self

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        return X


def unwrap(model: Any) -> Unwrapped:
    """Find the fitted estimator of ours that `model` is, or holds."""
    inner, steps, threshold = _innermost(model)
    if not isinstance(inner, MemberModel):
        raise InputError(
            Option("model"),
            " must be a fitted estimator of sstack_py, alone or within a pipeline, a search or "
            f"a threshold classifier; got {type(inner).__name__}.",
        )
    check_is_fitted(inner)
    return Unwrapped(inner, steps, threshold)


def holds_ours(model: Any) -> bool:
    return isinstance(_innermost(model)[0], MemberModel)


def _innermost(model: Any) -> tuple[Any, list[Any], Any]:
    """Return the estimator within the wrappers, the transformers before it, and any threshold."""
    steps, threshold, inner = [], None, model
    while not isinstance(inner, MemberModel):
        if isinstance(inner, Pipeline):
            steps += [step for _, step in inner.steps[:-1] if hasattr(step, "transform")]
            inner = inner[-1]
        elif isinstance(inner, FrozenEstimator):
            inner = inner.estimator
        elif isinstance(inner, FixedThresholdClassifier | TunedThresholdClassifierCV):
            threshold = inner if threshold is None else threshold
            inner = getattr(inner, "estimator_", inner.estimator)
        elif hasattr(inner, "best_estimator_"):
            inner = inner.best_estimator_
        else:
            break
    return inner, steps, threshold


def _called(classifier: Any, X: Any, classes: Outcome) -> np.ndarray:
    return classes.targets(classes.encode(np.ravel(classifier.predict(X)))).values


def calls_of(estimator: Any, X: Any, outcome: Outcome, outputs: np.ndarray) -> np.ndarray:
    """Return a fitted estimator's own calls, which need not be its likeliest classes."""
    if not makes_calls(outcome) or isinstance(estimator, MemberModel):
        return outputs
    return _called(estimator, X, outcome)
