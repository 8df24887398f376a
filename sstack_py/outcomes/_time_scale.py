"""When the training events came, by which to tell that a new cohort counts time in another unit."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.stats import poisson

from .._errors import InputError
from ..data import UNCHECKED
from ._hazard import kaplan_meier

# A week has 7 days and a year 12 months. Cohorts seldom differ as much in both of these.
_OTHER_RANGE, _OTHER_RATE = 5, 3
_MOST = 0.95  # The quantile that ends a range, since one time may be a code such as 99999.


def rounded(value: float, digits: int = 3) -> float:
    """Keep the leading digits, so that a time which a model holds is no patient's own."""
    return float(f"{value:.{digits}g}")


@dataclass(frozen=True, eq=False)
class TimeScale:
    """The cumulative hazard at some quantiles of the training times, from the least to `_MOST`."""

    times: np.ndarray
    cumulative: np.ndarray

    @classmethod
    def of(cls, y: np.ndarray) -> TimeScale:
        quantiles = np.quantile(y[:, 0], np.linspace(0, _MOST, 20))
        times = np.unique([rounded(time, 2) for time in quantiles])
        return cls(times, -np.log(np.maximum(kaplan_meier(y)(times), 1 / len(y))))

    def require_same_unit(self, y: np.ndarray) -> None:
        """Refuse times on another range, unless their events come when training's did.

        A cohort that was only followed for less time, or for more, has the events that the
        training hazard expects while both were followed.
        """
        end, own_end = self.times[-1], np.quantile(y[:, 0], _MOST)
        # Late on, a hazard may level off, and then only the early events tell the units apart.
        horizons = np.array([[min(np.median(self.times), np.median(y[:, 0]))], [end]])
        observed = (y[:, 0] <= horizons) @ y[:, 1]
        followed = np.minimum(y[:, 0], horizons)
        expected = np.interp(followed, np.r_[0, self.times], np.r_[0, self.cumulative]).sum(axis=1)
        if own_end * _OTHER_RANGE < end:
            chances = poisson.sf(observed - 1, expected * _OTHER_RATE)
        elif own_end > end * _OTHER_RANGE:
            chances = poisson.cdf(observed, expected / _OTHER_RATE)
        else:
            return
        if chances.min() < 0.025:
            raise InputError(
                f"The times seem to be in another unit: most run from {rounded(y[:, 0].min()):g} "
                f"to {rounded(own_end):g}, and those that the model was fitted on from "
                f"{self.times[0]:g} to {end:g}. Convert them to the unit of training. If they are "
                "in it, ",
                UNCHECKED,
                ".",
            )
