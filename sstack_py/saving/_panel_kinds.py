"""The kinds of a panel's model."""

from __future__ import annotations

from ..explanation import Formula, PanelClassifier, PanelRegressor, PanelSurvival
from ._kind import Kind, estimator


def _panel(made_by: type, fitted: str = "", training_data: str = "") -> Kind:
    return estimator(made_by, "", f"study_views_ verdict_ {fitted}", training_data)


PANEL_KINDS = {
    "panel-regressor": _panel(PanelRegressor),
    "panel-classifier": _panel(PanelClassifier, "risk_cutoffs_", "held_out_risks_"),
    "panel-survival": _panel(PanelSurvival, "baseline_hazard_ risk_cutoffs_", "held_out_risks_"),
    "formula": Kind(Formula, "design offsets slopes intercepts"),
}
