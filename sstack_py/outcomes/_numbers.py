"""An outcome that is one number."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.base import is_classifier

from ..data import Source, read_numbers
from ._number_metrics import NUMBER_METRICS
from ._outcome import Outcome, Targets
from ._outliers import refuse_codes_as_outcome
from ._survival import Survival


@dataclass(frozen=True)
class Numbers(Outcome):
    """`y` is floats, and the one output predicts them."""

    task, noun, estimator_noun, loss = "regression", "numbers", "regressor", "mse"
    scale = "outcome"
    metrics = NUMBER_METRICS

    @classmethod
    def values(cls, source: Source) -> np.ndarray:
        values = read_numbers(source)
        if source.name != "sample_weight":
            refuse_codes_as_outcome(values, source)
        return values

    @classmethod
    def learn(cls, values: np.ndarray, source: Source) -> tuple[Self, np.ndarray]:
        return cls(), values

    def targets(self, y: np.ndarray) -> Targets:
        return Targets(y[:, None])

    @classmethod
    def suits(cls, estimator: Any) -> bool:
        return not is_classifier(estimator) and not Survival.suits(estimator)
