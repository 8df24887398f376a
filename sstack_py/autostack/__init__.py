"""AutoStack: the model to try first."""

from ._base import AutoStack
from ._estimators import AUTOSTACKS, AutoStackClassifier, AutoStackSurvival
from ._regressor import AutoStackRegressor
from .many import Component, ErrorSizes, FactorModel, ManyBlend, Rotated

__all__ = [
    "AUTOSTACKS",
    "AutoStack",
    "AutoStackClassifier",
    "AutoStackRegressor",
    "AutoStackSurvival",
    "Component",
    "ErrorSizes",
    "FactorModel",
    "ManyBlend",
    "Rotated",
]
