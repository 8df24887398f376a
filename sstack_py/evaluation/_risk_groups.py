"""The survival that was observed in groups of predicted risk: curves, hazard ratios and a test."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import stats
from scipy.special import softmax

from .. import models
from .._errors import whole_number
from ..outcomes import RiskSets, expected_events, kaplan_meier
from ._intervals import NORMAL_QUANTILE, TAIL, design_effect
from ._summary import Summarised

# A log hazard ratio with no finite estimate grows by about 1 at each of Newton's steps.
_NEWTON_STEPS, _LARGEST_LOG_RATIO = 25, 10


@dataclass(frozen=True, eq=False, repr=False)
class RiskGroups(Summarised):
    """What became of groups of predicted risk, from low to high. Empty groups are left out.

    Attributes
    ----------
    table : DataFrame
        group, n_samples, n_events, median_time, hazard_ratio, low, high, p_value. The ratios are a
        Cox model's against the first group, with 95% intervals; NaN where one has no finite value.
    curves : DataFrame
        group, time, survival, low, high, n_at_risk, n_censored: Kaplan-Meier's curves with 95%
        bands, from time 0 to each group's last follow-up.
    p_value : float
        Of the log-rank test that all the groups fare alike.
    cutoffs : str
        Where the cut-offs came from: "training", or "these samples".

    Examples
    --------
    >>> import sstack_py as ss
    >>> result = ss.compare(*ss.datasets.make_survival(), ["linear"], repeats=1)
    >>> result.risk_groups().p_value < 0.001
    True
    """

    table: pd.DataFrame
    curves: pd.DataFrame
    p_value: float
    cutoffs: str

    def _text(self) -> str:
        table = self.table.to_string(index=False, float_format="{:.4g}".format, na_rep="–")
        test = "" if np.isnan(self.p_value) else f"\nLog-rank test: p = {self.p_value:.2g}."
        return f"Risk groups, with cut-offs from {self.cutoffs}.\n{table}{test}"


def equal_groups(values: np.ndarray, n_groups: int) -> pd.Categorical:
    """Return groups of about equal size, with equal values in one."""
    return models.risk_groups(values, np.quantile(values, np.arange(1, n_groups) / n_groups))


def observed_risk_groups(predictions: pd.DataFrame, n_groups: int | None) -> RiskGroups:
    """Take one model's predictions, with its own groups as `risk_group` if it has any."""
    own = predictions.get("risk_group")
    n_own = 0 if own is None or own.isna().any() else len(pd.Categorical(own).categories)
    if n_own and n_groups in (None, n_own):
        # Several models' groups, or a trip through R, may have lost the order of the categories.
        order = sorted(
            own.unique(), key=lambda name: (name != "low", name == "high", len(name), name)
        )
        labels, source = pd.Categorical(own.astype(str), order), "training"
    else:
        n_groups = whole_number(3 if n_groups is None else n_groups, "n_groups", 2)
        labels = equal_groups(predictions["predicted"].to_numpy(), n_groups)
        source = "these samples"
    labels, y = labels.remove_unused_categories(), predictions[["time", "event"]].to_numpy(float)
    patients = predictions["group"].to_numpy() if "group" in predictions else None
    marks = labels.codes == np.arange(len(labels.categories))[:, None]
    curves = {
        name: survival_curve(y[inside], None if patients is None else patients[inside])
        for name, inside in zip(labels.categories, marks, strict=True)
    }
    sets = RiskSets(y)
    events, at_risk = sets.at_time(marks * y[:, 1]).T, sets.at_risk(1.0 * marks).T
    # The design effect of repeated patients, from the score residuals of the test for trend.
    inflation = design_effect(_martingale(y) * (labels.codes - labels.codes.mean()), patients)
    counts = {
        "group": list(curves),
        "n_samples": marks.sum(axis=1),
        "n_events": events.sum(axis=0).astype(int),
        "median_time": [one["time"][one["survival"] <= 0.5].min() for one in curves.values()],
    }
    return RiskGroups(
        pd.DataFrame(counts | _hazard_ratios(events, at_risk, inflation)),
        pd.concat(curves, names=["group"]).reset_index("group").reset_index(drop=True),
        _log_rank(events, at_risk, inflation),
        source,
    )


def survival_curve(y: np.ndarray, groups: np.ndarray | None) -> pd.DataFrame:
    """Return Kaplan-Meier's curve with Greenwood's interval, taken on the log-log scale."""
    sets, inflation = RiskSets(y), design_effect(_martingale(y), groups)
    events, censored = (np.r_[0, sets.at_time(marks)] for marks in (y[:, 1], 1 - y[:, 1]))
    at_risk, survival = (
        np.r_[len(y), sets.at_risk(np.ones(len(y)))],
        np.r_[1, kaplan_meier(y).values],
    )
    with np.errstate(divide="ignore", invalid="ignore"):
        variance = inflation * np.cumsum(events / at_risk / (at_risk - events))
        half_width = NORMAL_QUANTILE * np.sqrt(variance) / -np.log(survival)
        low, high = survival ** np.exp(half_width), survival ** np.exp(-half_width)
    # Greenwood's interval is undefined where the curve is 1 or 0, so a binomial one is used.
    low = np.where(survival == 1, TAIL ** (inflation / at_risk), np.nan_to_num(low))
    high = np.where(survival == 0, 1 - TAIL ** (inflation / max(events.sum(), 1)), high)
    columns = {"time": np.r_[0, sets.times], "survival": survival, "low": low, "high": high}
    counts = {"n_at_risk": at_risk.astype(int), "n_censored": censored.astype(int)}
    return pd.DataFrame(columns | counts)


def _martingale(y: np.ndarray) -> np.ndarray:
    return y[:, 1] - expected_events(y, np.zeros(len(y)), np.ones(len(y)))


def _multinomial_covariance(shares: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Return the weighted sum of the covariances of one draw from each row of `shares`."""
    return np.diag(weights @ shares) - (shares.T * weights) @ shares


def _log_rank(events: np.ndarray, at_risk: np.ndarray, inflation: float) -> float:
    """Take (times, groups) counts, and return the p-value."""
    n_events, n = events.sum(axis=1), at_risk.sum(axis=1)
    shares = at_risk / n[:, None]
    excess = (events.sum(axis=0) - n_events @ shares)[1:]
    ties = (n - n_events) / np.maximum(n - 1, 1)
    covariance = inflation * _multinomial_covariance(shares, n_events * ties)[1:, 1:]
    if not covariance.any():
        return np.nan
    statistic = excess @ np.linalg.pinv(covariance) @ excess
    return float(stats.chi2.sf(statistic, np.linalg.matrix_rank(covariance)))


def _hazard_ratios(
    events: np.ndarray, at_risk: np.ndarray, inflation: float
) -> dict[str, np.ndarray]:
    """Fit Cox's model to (times, groups) counts, with Efron's rule for ties."""
    tied = events.sum(axis=1).astype(int)
    at = np.repeat(np.arange(len(tied)), tied)  # A row for each event.
    gone = (np.arange(len(at)) - np.searchsorted(at, at)) / tied[at]
    exposed, logs = at_risk[at] - gone[:, None] * events[at], np.zeros(events.shape[1])
    for _ in range(_NEWTON_STEPS):
        shares = exposed * softmax(logs)
        shares /= shares.sum(axis=1, keepdims=True)
        covariance = np.linalg.pinv(_multinomial_covariance(shares, np.ones(len(at)))[1:, 1:])
        logs[1:] += np.clip(covariance @ (events.sum(axis=0) - shares.sum(axis=0))[1:], -1, 1)
    errors = np.r_[np.nan, np.sqrt(inflation * np.abs(np.diag(covariance)))]
    logs[(np.abs(logs) > _LARGEST_LOG_RATIO) | (errors == 0)] = np.nan
    errors[np.isnan(logs)] = np.nan
    return {
        "hazard_ratio": np.exp(logs),
        "low": np.exp(logs - NORMAL_QUANTILE * errors),
        "high": np.exp(logs + NORMAL_QUANTILE * errors),
        "p_value": 2 * stats.norm.sf(np.abs(logs) / errors),
    }
