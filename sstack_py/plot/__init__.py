"""Figures. Each function draws on `ax`, or on a new figure sized to fit, and returns the axes."""

from ._biomarkers import biomarkers, volcano
from ._calibration import calibration
from ._curves import precision_recall, predicted, roc
from ._decisions import decision_curve
from ._findings import explanation, learning_curves, view_value
from ._matrices import confusion, mcc
from ._outcomes import outcomes
from ._parts import importance, staircase, view_choices, weights
from ._scores import comparison, error_by_size, training_validation
from ._survival import risk_groups, survival_curves

__all__ = [
    "biomarkers",
    "calibration",
    "comparison",
    "confusion",
    "decision_curve",
    "error_by_size",
    "explanation",
    "importance",
    "learning_curves",
    "mcc",
    "outcomes",
    "precision_recall",
    "predicted",
    "risk_groups",
    "roc",
    "staircase",
    "survival_curves",
    "training_validation",
    "view_choices",
    "view_value",
    "volcano",
    "weights",
]
