"""Bootstrap stacking, the method of CRAN's Sstack."""

from ._estimator import BootstrapStackRegressor
from ._layouts import choose_members
from ._moments import CrossProducts, HeldOutMoments, resample_weights
from ._resamples import Plan, draw_resamples, require_overlap, run_plans

__all__ = [
    "BootstrapStackRegressor",
    "CrossProducts",
    "HeldOutMoments",
    "Plan",
    "choose_members",
    "draw_resamples",
    "require_overlap",
    "resample_weights",
    "run_plans",
]
