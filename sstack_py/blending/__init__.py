"""PatternWeights members' predictions for any pattern of views, and calibrating the result."""

from ._absence import Absence
from ._blend import Blend, Calibration, mixed
from ._covariance import Moments
from ._curves import Forecast, PeriodHazards, RelativeRisk, Trend, fit_curves, period_ends
from ._held_out import JOINT, Choices, HeldOut, MemberPredictions
from ._intervals import ConformalQuantiles, Intervals
from ._measured import FeatureShares, gap_noise
from ._probabilities import Probabilities
from ._regression import ViewRegression, fit_regression
from ._trials import Trials, cross_validate
from ._weights import Spreads, outer, posterior_weights

__all__ = [
    "JOINT",
    "Absence",
    "Blend",
    "Calibration",
    "Choices",
    "ConformalQuantiles",
    "FeatureShares",
    "Forecast",
    "HeldOut",
    "Intervals",
    "MemberPredictions",
    "Moments",
    "PeriodHazards",
    "Probabilities",
    "RelativeRisk",
    "Spreads",
    "Trend",
    "Trials",
    "ViewRegression",
    "cross_validate",
    "fit_curves",
    "fit_regression",
    "gap_noise",
    "mixed",
    "outer",
    "period_ends",
    "posterior_weights",
]
