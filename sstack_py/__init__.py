"""Prediction when whole blocks of features are missing."""

from . import datasets, plot
from ._version import __version__
from .boosting import BoostSHClassifier, IRBoostSHClassifier
from .cran import BSHorizontalStack, BSLStack, BSstack, BSstack_predict, BSVerticalStack
from .data import InputError, Staircase, join_views, merge_tables
from .evaluation import compare, importance
from .files import load, read_table, read_views, save
from .models import ForestClassifier, ForestRegressor
from .stacking import (
    AutoStackClassifier,
    AutoStackRegressor,
    BootstrapStackRegressor,
    MultiViewStackClassifier,
)

__all__ = [
    "AutoStackClassifier",
    "AutoStackRegressor",
    "BSHorizontalStack",
    "BSLStack",
    "BSVerticalStack",
    "BSstack",
    "BSstack_predict",
    "BoostSHClassifier",
    "BootstrapStackRegressor",
    "ForestClassifier",
    "ForestRegressor",
    "IRBoostSHClassifier",
    "InputError",
    "MultiViewStackClassifier",
    "Staircase",
    "__version__",
    "compare",
    "datasets",
    "importance",
    "join_views",
    "load",
    "merge_tables",
    "plot",
    "read_table",
    "read_views",
    "save",
]
