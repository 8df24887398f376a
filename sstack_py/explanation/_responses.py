"""The regression that suits each kind of outcome."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from ..outcomes import Outcome
from ._association import LinearModel, NullModel, RatioModel
from ._likelihoods import Cox, Likelihood, Logistic, Normal
from ._terms import standardised, standardised_or_ranked


class Response(NamedTuple):
    """What one regression predicts: the outcome, or one class against the rest."""

    y: np.ndarray
    label: Any = None
    unit: float = 1.0  # of `y`, in the user's units
    for_tests: np.ndarray | None = None  # its ranks, where a few samples would dominate the tests


class Regression(NamedTuple):
    effect: str  # what the effect is called
    rise: str  # what a positive coefficient goes with
    is_ratio: bool
    likelihood: Callable[[np.ndarray], Likelihood]
    null_model: type[NullModel]
    responses: Callable[[Any, np.ndarray], list[Response]]

    def shown(self, coefficients: Any) -> Any:
        """Return coefficients as effects."""
        return np.exp(coefficients) if self.is_ratio else coefficients

    def residuals(self, outcome: Outcome, y: np.ndarray) -> np.ndarray:
        """Return (responses, samples): the outcome as numbers to correlate with."""
        everyone = np.ones((1, len(y)), bool)
        likelihoods = (self.likelihood(one.y) for one in self.responses(outcome, y))
        return np.vstack([one(0.0 * everyone, everyone).residuals for one in likelihoods])


def _numbers(outcome: Outcome, y: np.ndarray) -> list[Response]:
    (ranks,), (spread,), (is_wild,) = standardised_or_ranked(y[None])
    return [Response(standardised(y[None])[0][0], None, spread, ranks if is_wild else None)]


def _columns(outcome: Outcome, y: np.ndarray) -> list[Response]:
    return [response for column in y.T for response in _numbers(outcome, column)]


def _classes(outcome: Any, y: np.ndarray) -> list[Response]:
    return [Response(1.0 * (y == at), outcome.labels.tolist()[at]) for at in outcome.scored]


def _times(outcome: Outcome, y: np.ndarray) -> list[Response]:
    return [Response(y)]


REGRESSIONS = {
    "regression": Regression(
        "difference", "a higher outcome", False, Normal, LinearModel, _numbers
    ),
    "classification": Regression("odds ratio", "the class", True, Logistic, RatioModel, _classes),
    "survival": Regression("hazard ratio", "an earlier event", True, Cox, RatioModel, _times),
}
REGRESSIONS["many outcomes"] = REGRESSIONS["regression"]._replace(responses=_columns)
