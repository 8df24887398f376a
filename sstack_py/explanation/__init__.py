"""What a model relies on, and what the data show."""

from ._biomarkers import biomarkers
from ._explain import Explanation, explain
from ._formula import Formula
from ._importance import Importance, importance
from ._marker_result import Biomarkers
from ._panel_models import PanelClassifier, PanelRegressor, PanelSurvival
from ._view_value import ViewFolds, ViewValue, view_value

__all__ = [
    "Biomarkers",
    "Explanation",
    "Formula",
    "Importance",
    "PanelClassifier",
    "PanelRegressor",
    "PanelSurvival",
    "ViewFolds",
    "ViewValue",
    "biomarkers",
    "explain",
    "importance",
    "view_value",
]
