"""The risk sets of censored times: Kaplan-Meier curves, hazards, and proportional hazards.

`y` is (samples, 2): the time, and 1 for an event or 0 for censoring.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize_scalar

_N_KNOTS, _STEEPEST = 1000, 10
_LEAST_SLOPE = 0.05  # One of 0 or less would lose a model's ranking.
_MOST_NEWTON_STEPS, _TOLERANCE = 50, 1e-6
# Where all who are left have the event, the hazard would be infinite.
_LEAST_SURVIVING_SHARE = 1e-9


class RiskSets:
    """Sums over the samples at each distinct time. Values are (..., samples)."""

    def __init__(self, y: np.ndarray) -> None:
        self.times, self.which = np.unique(y[:, 0], return_inverse=True)

    def at_time(self, values: np.ndarray) -> np.ndarray:
        """Return (..., times): the sums over those whose follow-up ends at each time."""
        if values.ndim == 1:
            return np.bincount(self.which, values, len(self.times))
        order = np.argsort(self.which, kind="stable")
        starts = np.searchsorted(self.which[order], np.arange(len(self.times)))
        return np.add.reduceat(values[..., order], starts, axis=-1, dtype=float)

    def at_risk(self, values: np.ndarray) -> np.ndarray:
        """Return (..., times): the sums over those who are followed to each time or past it."""
        return self.at_time(values)[..., ::-1].cumsum(axis=-1)[..., ::-1]


@dataclass(frozen=True, eq=False)
class Steps:
    """A function of time that changes at `times`, and is `first` before them."""

    times: np.ndarray
    values: np.ndarray  # (..., times)
    first: float

    def __call__(self, times: np.ndarray) -> np.ndarray:
        before = np.full((*self.values.shape[:-1], 1), self.first)
        values = np.concatenate([before, self.values], axis=-1)
        return values[..., np.searchsorted(self.times, times, side="right")]


def kaplan_meier(y: np.ndarray, weights: np.ndarray | None = None) -> Steps:
    """Return the chance of no event by each time, for each set of `weights`, (..., samples)."""
    sets, weights = RiskSets(y), np.ones(len(y)) if weights is None else weights
    at_risk = sets.at_risk(weights)
    hazards = sets.at_time(weights * y[:, 1]) / np.where(at_risk > 0, at_risk, 1)
    return Steps(sets.times, np.cumprod(1 - hazards, axis=-1), 1.0)


def breslow_steps(
    sets: RiskSets, events: np.ndarray, risks: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """Return Breslow's hazard at each distinct time, for a log risk of 0."""
    at_risk = sets.at_risk(weights * np.exp(risks))
    return sets.at_time(weights * events) / np.where(at_risk > 0, at_risk, 1)


def expected_events(y: np.ndarray, risks: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Return each sample's cumulative hazard at its own time."""
    sets = RiskSets(y)
    return breslow_steps(sets, y[:, 1], risks, weights).cumsum()[sets.which] * np.exp(risks)


def kalbfleisch_prentice_steps(
    sets: RiskSets, events: np.ndarray, risks: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """Return the hazard of greatest likelihood at each distinct time, for a log risk of 0.

    An event has the chance 1 - exp(-step × relative risk), which is exact however many are tied,
    and with equal risks gives Kaplan-Meier's curve. A step solves
    Σ over its events of weight × risk / expm1(step × risk) = Σ over its survivors of weight × risk.
    """
    ratios, ended = np.exp(risks), np.flatnonzero(events * weights)
    at_risk = sets.at_risk(weights * ratios)
    surviving = at_risk - sets.at_time(weights * ratios * events)
    steps = breslow_steps(sets, events, risks, weights)
    has_events, at = np.unique(sets.which[ended], return_inverse=True)
    wanted = np.maximum(surviving, _LEAST_SURVIVING_SHARE * at_risk)[has_events]
    ratios, found = ratios[ended], steps[has_events]
    for _ in range(_MOST_NEWTON_STEPS):  # On the logs, rising steadily from Breslow's.
        odds = _odds_of_surviving(found[at] * ratios)
        terms = weights[ended] * ratios * odds
        sums, slopes = np.bincount(at, terms), np.bincount(at, terms * ratios * (1 + odds))
        change = np.log(sums / wanted) * sums / slopes
        found += change
        if (np.abs(change) <= _TOLERANCE * found).all():
            break
    steps[has_events] = found
    return steps


def _odds_of_surviving(hazards: np.ndarray) -> np.ndarray:
    return 1 / np.expm1(np.clip(hazards, 1e-300, 300))


def exposures(
    sets: RiskSets, events: np.ndarray, risks: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the hazard's steps, and the hazard of its last step that each sample did not live.

    An event comes part of the way through its step, and the sooner the higher its risk.
    """
    steps = kalbfleisch_prentice_steps(sets, events, risks, weights)
    last = np.maximum(steps[sets.which] * np.exp(risks), 1e-300)
    return steps, events * (last * (1 + _odds_of_surviving(last)) - 1)


def hazard_lived(y: np.ndarray, risks: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """As `expected_events`, but right for coarse times: the event less this is the score."""
    sets = RiskSets(y)
    steps, unlived = exposures(sets, y[:, 1], risks, weights)
    return steps.cumsum()[sets.which] * np.exp(risks) - unlived


def proportional_hazards(
    y: np.ndarray, covariates: np.ndarray, weights: np.ndarray, prior: np.ndarray, sds: np.ndarray
) -> np.ndarray:
    """Return the likeliest coefficients of (covariates, samples), under a normal `prior`.

    The likelihood is that of grouped times (Prentice and Gloeckler 1978), so coarse times do not
    shrink the coefficients, as they do Cox's. Cox's information steers Newton's steps.
    """
    sets, events, coefficients = RiskSets(y), y[:, 1], np.array(prior, float)
    covariates = covariates - np.average(covariates, 1, weights)[:, None]
    for _ in range(_MOST_NEWTON_STEPS):
        risks = coefficients @ covariates
        ratios, residuals = np.exp(risks), events - hazard_lived(y, risks, weights)
        score = covariates @ (weights * residuals) - (coefficients - prior) / sds**2

        masses, counts = weights * ratios, sets.at_time(weights * events)
        at_risk = np.maximum(sets.at_risk(masses), 1e-300)
        means = sets.at_risk(covariates * masses) / at_risk
        exposed = covariates * (masses * (counts / at_risk).cumsum()[sets.which])
        information = exposed @ covariates.T - (means * counts) @ means.T + np.diag(sds**-2.0)
        change = np.linalg.solve(information, score)
        # A step that moves the risks by more than a standard deviation of 1 may overshoot.
        coefficients += change / max(1.0, float(np.std(change @ covariates)))
        if change @ score < _TOLERANCE:
            break
    return coefficients


def cox_slope(y: np.ndarray, risks: np.ndarray, weights: np.ndarray) -> float:
    """Return the coefficient of `risks` in a Cox model, with Breslow's handling of ties."""
    risks, sets = risks - np.average(risks, weights=weights), RiskSets(y)

    def loss(slope: float) -> float:
        logs = slope * risks - np.max(slope * risks)
        at_risk = sets.at_risk(weights * np.exp(logs))
        return float((weights * y[:, 1]) @ (np.log(at_risk[sets.which] + 1e-300) - logs))

    return float(minimize_scalar(loss, bounds=(-_STEEPEST, _STEEPEST), method="bounded").x)


def time_grid(y: np.ndarray) -> np.ndarray:
    """Return the times at which a model keeps its hazard, so that it holds no patient's own.

    They run from 0 to the last follow-up, and are evenly spaced in log time among the events, so
    that one absurd time does not stretch them.
    """
    times, counts = np.unique(y[y[:, 1] > 0, 0], return_counts=True)
    logs, last = np.log2(times[times > 0]), y[:, 0].max()
    logs = logs if len(logs) else np.zeros(1)
    knots = np.logspace(np.floor(logs[0]), np.ceil(logs[-1]), _N_KNOTS, base=2)
    # A time that several events share, as with yearly visits, is nobody's own and a real step.
    return np.unique(np.minimum(np.r_[0, knots, times[counts > 1], last], last))


@dataclass(frozen=True, eq=False)
class BaselineHazard:
    """The cumulative hazard at a log risk of 0, read on a `time_grid`."""

    times: np.ndarray
    cumulative: np.ndarray

    @classmethod
    def of(
        cls, y: np.ndarray, risks: np.ndarray, weights: np.ndarray, grid: np.ndarray | None = None
    ) -> BaselineHazard:
        sets, grid = RiskSets(y), time_grid(y[weights > 0]) if grid is None else grid
        steps = kalbfleisch_prentice_steps(sets, y[:, 1], risks, weights)
        return cls(grid, Steps(sets.times, steps.cumsum(), 0.0)(grid))

    def at(self, times: np.ndarray) -> np.ndarray:
        """Return the cumulative hazard, with NaN past the last follow-up."""
        hazard = Steps(self.times, self.cumulative, 0.0)(times)
        return np.where(times > self.times[-1], np.nan, hazard)

    def survival(self, risks: np.ndarray, times: np.ndarray) -> np.ndarray:
        """Return (..., times) for log `risks`, under proportional hazards."""
        return np.exp(-np.exp(risks)[..., None] * self.at(times))


def calibrating_slope(y: np.ndarray, held_out: np.ndarray, weights: np.ndarray) -> float:
    """Return the slope that held-out log risks bear out, under a prior of 1 ± 1."""
    one = np.ones(1)
    return max(float(proportional_hazards(y, held_out[None], weights, one, one)[0]), _LEAST_SLOPE)


def calibrated_hazard(
    y: np.ndarray, held_out: np.ndarray, weights: np.ndarray
) -> tuple[float, BaselineHazard]:
    """Return the `calibrating_slope`, and the baseline under it."""
    slope = calibrating_slope(y, held_out, weights)
    return slope, BaselineHazard.of(y, slope * held_out, weights)
