"""AutoStack: the model to try first."""

from ._base import AutoStack
from ._estimators import AUTOSTACKS, AutoStackClassifier, AutoStackRegressor, AutoStackSurvival

__all__ = [
    "AUTOSTACKS",
    "AutoStack",
    "AutoStackClassifier",
    "AutoStackRegressor",
    "AutoStackSurvival",
]
