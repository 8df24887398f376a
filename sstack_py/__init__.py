"""Prediction when whole blocks of features are missing."""

from . import datasets
from .cran import BSHorizontalStack, BSLStack, BSstack, BSstack_predict, BSVerticalStack
from .data import InputError, Staircase, join_views, merge_tables
from .models import ForestClassifier, ForestRegressor
from .stacking import BootstrapStackRegressor

__version__ = "0.1.0"

__all__ = [
    "BSHorizontalStack",
    "BSLStack",
    "BSVerticalStack",
    "BSstack",
    "BSstack_predict",
    "BootstrapStackRegressor",
    "ForestClassifier",
    "ForestRegressor",
    "InputError",
    "Staircase",
    "datasets",
    "join_views",
    "merge_tables",
]
