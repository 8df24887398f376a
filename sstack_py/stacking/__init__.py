"""The stacking methods."""

from ._auto import AutoStackClassifier, AutoStackRegressor
from ._blending import Blend
from ._bootstrap import BootstrapStackRegressor
from ._kernel_predictor import KernelPredictor, KernelTerm
from ._layouts import choose_members
from ._meta import ElasticNetMeta, SklearnMeta
from ._multiview import MultiViewStackClassifier
from ._paper_learners import QuadraticPredictor
from ._preparing import Preparation, PreparedPredictor
from ._resampling import Plan, draw_resamples, require_overlap, run_plans
from ._scaling import Scaling
from ._weights import resample_weights, weighted_sum

__all__ = [
    "AutoStackClassifier",
    "AutoStackRegressor",
    "Blend",
    "BootstrapStackRegressor",
    "ElasticNetMeta",
    "KernelPredictor",
    "KernelTerm",
    "MultiViewStackClassifier",
    "Plan",
    "Preparation",
    "PreparedPredictor",
    "QuadraticPredictor",
    "Scaling",
    "SklearnMeta",
    "choose_members",
    "draw_resamples",
    "require_overlap",
    "resample_weights",
    "run_plans",
    "weighted_sum",
]
