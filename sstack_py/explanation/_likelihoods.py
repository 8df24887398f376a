"""The likelihoods of the linear, logistic and Cox models, and Newton's method for them.

Many models are fitted at once. Arrays have a row for each fit and a column for each sample, and
`known` marks the samples that count in a fit. An array with one row serves every fit.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Protocol

import numpy as np
from scipy import special

# A fit has converged when the next step is about a thousandth of a standard error.
_CONVERGED, _MOST_STEPS = 1e-6, 60
# Far from the maximum a likelihood is nearly flat, and Newton's step would be far too long.
_LONGEST_STEP = 3.0
# Hazards are squared, and must stay within the range of a float.
_LEAST_LOG_HAZARD = -200

# Takes the parameters of some fits, and which fits those are. Returns the log likelihoods, their
# gradients, and the information matrices.
Objective = Callable[[np.ndarray, np.ndarray], tuple[np.ndarray, ...]]


class LogLikelihood(NamedTuple):
    """A log likelihood, and its derivatives by the linear predictor."""

    value: np.ndarray
    residuals: np.ndarray  # observed minus expected, which is the gradient
    variances: Callable[[], np.ndarray]  # of the residuals, up to the dispersion
    weigh: Callable[[np.ndarray], np.ndarray]  # multiplies by the negative Hessian

    def information(self, design: np.ndarray) -> np.ndarray:
        """Return (fits, rows, rows) for a design of (rows, samples) that all fits share."""
        return np.stack([self.weigh(row[None]) @ design.T for row in design], axis=1)


class Likelihood(Protocol):
    def __call__(self, predictor: np.ndarray, known: np.ndarray) -> LogLikelihood: ...


@dataclass(frozen=True, eq=False)
class Normal:
    y: np.ndarray

    def __call__(self, predictor: np.ndarray, known: np.ndarray) -> LogLikelihood:
        residuals = (self.y - predictor) * known
        value = -dot(residuals, residuals) / 2
        return LogLikelihood(value, residuals, lambda: known * 1.0, lambda x: x * known)


@dataclass(frozen=True, eq=False)
class Logistic:
    y: np.ndarray  # 0 or 1

    def __call__(self, predictor: np.ndarray, known: np.ndarray) -> LogLikelihood:
        signs = 2.0 * self.y - 1
        odds_against = np.exp(np.minimum(-signs * predictor, -_LEAST_LOG_HAZARD)) * known
        right = 1 / (1 + odds_against)
        wrong = odds_against * right
        value, variances = np.log(right).sum(axis=-1), right * wrong
        return LogLikelihood(value, signs * wrong, lambda: variances, lambda x: x * variances)


@dataclass(frozen=True, eq=False)
class Multinomial:
    """The predictor holds every sample's score for the first class, then for the next."""

    y: np.ndarray  # (classes, samples): 1 for the sample's own class

    def __call__(self, predictor: np.ndarray, known: np.ndarray) -> LogLikelihood:
        def by_class(values: np.ndarray) -> np.ndarray:
            return values.reshape(len(values), *self.y.shape)

        logs = special.log_softmax(by_class(predictor), axis=1).reshape(predictor.shape)
        expected, observed = np.exp(logs) * known, self.y.ravel() * known

        def weigh(x: np.ndarray) -> np.ndarray:
            means = by_class(expected * x).sum(axis=1)
            return expected * (x - np.tile(means, len(self.y)))

        value = dot(observed, logs)
        return LogLikelihood(value, observed - expected, lambda: expected * (1 - expected), weigh)


@dataclass(frozen=True, eq=False)
class Cox:
    """The partial likelihood, with Efron's rule for ties, as in R's `coxph`."""

    y: np.ndarray  # (samples, 2): the time and the event

    @cached_property
    def _sets(self) -> _RiskSets:
        return _RiskSets(self.y)

    def __call__(self, predictor: np.ndarray, known: np.ndarray) -> LogLikelihood:
        sets = self._sets
        logs = np.maximum(predictor - predictor.max(axis=-1, keepdims=True), _LEAST_LOG_HAZARD)
        hazards, counts, gone = np.exp(logs) * known, known[:, sets.events], sets.gone(known)
        at_risk = np.where(counts, sets.total(hazards, gone), 1)
        expected = hazards * sets.accumulated(counts / at_risk, gone)

        def weigh(x: np.ndarray) -> np.ndarray:
            means = sets.total(hazards * x, gone) / at_risk
            return expected * x - hazards * sets.accumulated(counts * means / at_risk, gone)

        def variances() -> np.ndarray:
            squares = hazards**2 * sets.accumulated(counts / at_risk**2, 1 - (1 - gone) ** 2)
            return np.maximum(expected - squares, 0)

        value = (counts * (logs[:, sets.events] - np.log(at_risk))).sum(axis=-1)
        return LogLikelihood(value, self.y[:, 1] * known - expected, variances, weigh)


class _RiskSets:
    """Who is at risk at each event. With the longest times first, that is a leading run."""

    def __init__(self, y: np.ndarray) -> None:
        time, event = y.T
        self.order = np.lexsort((event, -time))
        places = np.flatnonzero(event[self.order])
        self.events = self.order[places]
        times = -time[self.events]
        # The events that each event is tied with, and where they stand among the samples.
        self.first, self.last = (np.searchsorted(times, times, side) for side in ("left", "right"))
        self.before, self.through = places[self.first], places[self.last - 1] + 1
        self.has_ties = bool((self.last - self.first > 1).any())
        ranks = np.argsort(self.order)
        self.from_before = np.searchsorted(self.before, ranks, "right")
        self.from_through = np.searchsorted(self.through, ranks, "right")

    def gone(self, known: np.ndarray) -> np.ndarray:
        """Return the share of its tied events that each event no longer counts as at risk."""
        seen = _running_sums(known[:, self.events])
        n_tied = seen[:, self.last] - seen[:, self.first]
        return (seen[:, :-1] - seen[:, self.first]) / np.maximum(n_tied, 1)

    def total(self, values: np.ndarray, gone: np.ndarray) -> np.ndarray:
        """Sum the samples' values over each event's risk set."""
        sums = _running_sums(values[:, self.order])
        whole = sums[:, self.through]
        return whole - gone * (whole - sums[:, self.before]) if self.has_ties else whole

    def accumulated(self, values: np.ndarray, gone: np.ndarray) -> np.ndarray:
        """Sum the events' values over those at which each sample is at risk."""

        def from_each(values: np.ndarray) -> np.ndarray:
            return _running_sums(values[:, ::-1])[:, ::-1]

        sums = from_each(values * (1 - gone))[:, self.from_through]
        return sums + from_each(values * gone)[:, self.from_before] if self.has_ties else sums


def _running_sums(values: np.ndarray) -> np.ndarray:
    sums = np.zeros((len(values), values.shape[1] + 1))
    np.cumsum(values, axis=1, out=sums[:, 1:])
    return sums


class Maximum(NamedTuple):
    parameters: np.ndarray  # (fits, parameters)
    value: np.ndarray
    information: np.ndarray  # (fits, parameters, parameters)


def maximise(objective: Objective, start: np.ndarray) -> Maximum:
    """Climb concave functions by Newton's method, halving any step that leads down."""
    n_fits, width = start.shape
    best = Maximum(start.copy(), np.full(n_fits, -np.inf), np.zeros((n_fits, width, width)))
    steps, active = np.zeros(start.shape), np.arange(n_fits)
    for _ in range(_MOST_STEPS):
        if not len(active):
            break
        tried = best.parameters[active] + steps[active]
        value, gradient, information = objective(tried, active)
        rose = value >= best.value[active]
        steps[active[~rose]] /= 2
        risen, gradient, information = active[rose], gradient[rose], information[rose]
        best.parameters[risen], best.value[risen] = tried[rose], value[rose]
        best.information[risen] = information = information + 1e-12 * np.eye(width)
        step = np.linalg.solve(information, gradient[..., None])[..., 0]
        steps[risen] = step / np.maximum(np.abs(step).max(axis=1) / _LONGEST_STEP, 1)[:, None]
        is_done = np.abs(steps[active]).max(axis=1) < _CONVERGED
        is_done[rose] = dot(step, gradient) < _CONVERGED
        active = active[~is_done]
    return best._replace(parameters=best.parameters + steps)


def fit_ridge(
    likelihood: Likelihood,
    design: np.ndarray,
    known: np.ndarray,
    penalties: np.ndarray | float,
    start: np.ndarray | float = 0.0,
) -> Maximum:
    """Fit a design of (rows, samples) once for each row of `known`."""
    shape = len(known), len(design)
    pulls = np.broadcast_to(penalties, shape)

    def objective(slopes: np.ndarray, at: np.ndarray) -> tuple[np.ndarray, ...]:
        fit, pull = likelihood(slopes @ design, known[at]), pulls[at] * slopes
        information = fit.information(design) + pulls[at, None] * np.eye(len(design))
        return fit.value - dot(pull, slopes) / 2, fit.residuals @ design.T - pull, information

    return maximise(objective, np.broadcast_to(start, shape))


def dot(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    return np.einsum("...i,...i->...", left, right)


def ratio(top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
    """Divide, with 0 where there is nothing to divide by."""
    return top / np.where(bottom > 0, bottom, np.inf)


def of_fits(values: np.ndarray, at: np.ndarray) -> np.ndarray:
    """Return the rows of some fits, of an array that may have one row for all."""
    return values if len(values) == 1 else values[at]
