"""The stacking methods."""

from ._auto import AutoStackClassifier, AutoStackRegressor
from ._bootstrap import BootstrapStackRegressor
from ._layouts import choose_members
from ._multiview import MultiViewStackClassifier
from ._resampling import Plan, draw_resamples, require_overlap, run_plans
from ._weights import resample_weights, weighted_sum

__all__ = [
    "AutoStackClassifier",
    "AutoStackRegressor",
    "BootstrapStackRegressor",
    "MultiViewStackClassifier",
    "Plan",
    "choose_members",
    "draw_resamples",
    "require_overlap",
    "resample_weights",
    "run_plans",
    "weighted_sum",
]
