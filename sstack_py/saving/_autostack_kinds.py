"""The kinds of the blended models, their ridge members and their blends."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from ..autostack import (
    AutoStackClassifier,
    AutoStackRegressor,
    AutoStackSurvival,
    Component,
    ErrorSizes,
    FactorModel,
    ManyBlend,
    Rotated,
)
from ..blending import (
    Blend,
    ConformalQuantiles,
    FeatureShares,
    Intervals,
    Moments,
    PeriodHazards,
    Probabilities,
    RelativeRisk,
    ViewRegression,
)
from ..learners import FourierFeatures, RidgePredictor, RidgeTerm, Scaling
from ..models import ForestSurvival, Stack
from ..outcomes import ManyNumbers
from ._format1_blend import RecordedBlend, RecordedReach, RecordedSharpness
from ._format1_ridge import LandmarkPredictor, LandmarkTerm
from ._format2_blend import OneSlope, RoutedBlend, Routes, Sharpness, Uncalibrated, ViewCovariance
from ._kind import Kind, estimator

_CURVES = "baseline_hazard_ period_hazards_ trend_ risk_cutoffs_"


def whole_views(model: Any) -> FeatureShares:
    """No feature has a share, so a view that is there counts as whole."""
    return FeatureShares(np.zeros(len(model.schema_.columns)), np.ones(len(model.schema_.views)), 1)


def _gather_blend(model: Any) -> None:
    """Format 2 kept a blend's calibrations beside it, and a forest had only a slope."""
    fields = vars(model)
    if "slope_" in fields and "blend_" not in fields:
        model.blend_, model.feature_shares_ = OneSlope(model.slope_), whole_views(model)
    if (calibrations := fields.pop("calibrations_", None)) is None:
        return
    if isinstance(blend := model.blend_, RecordedBlend):
        otherwise = RoutedBlend(blend.otherwise, calibrations)
        model.blend_ = replace(blend, otherwise=otherwise, calibration=calibrations[-1])
    else:
        model.blend_ = RoutedBlend(blend, calibrations)


def _autostack(made_by: type, arguments: str = "", fitted: str = "") -> Kind:
    return estimator(
        made_by,
        f"estimators n_estimators {arguments}",
        "blend_ calibrations_ feature_shares_ member_table_ view_table_ presence_share_ "
        f"telling_views_ {fitted}",
        training_data="held_out_ training_outcomes_ held_out_risks_",
    )._replace(finish=_gather_blend)


AUTOSTACK_KINDS = {
    "auto-stack-regressor": _autostack(
        AutoStackRegressor, fitted="outcome_table_ outcome_quantiles_"
    ),
    "many-numbers": Kind(ManyNumbers, "names named"),
    "many-blend": Kind(
        ManyBlend,
        "means components sparse_variances usual_measured errors residuals sizes "
        "known_counts quantiles",
    ),
    "component": Kind(Component, "regression loadings usual_error"),
    "rotated": Kind(Rotated, "inner loadings"),
    "error-sizes": Kind(ErrorSizes, "knots log_sizes"),
    "factor-model": Kind(FactorModel, "means loadings noise"),
    "auto-stack-classifier": _autostack(AutoStackClassifier, "risk_quantiles", "risk_cutoffs_"),
    "auto-stack-survival": _autostack(AutoStackSurvival, "risk_quantiles", _CURVES),
    "forest-survival": estimator(
        ForestSurvival,
        "n_estimators max_features min_samples_split min_samples_leaf max_depth max_samples "
        "min_events_leaf risk_quantiles",
        f"feature_importances_ oob_score_ slope_ blend_ feature_shares_ {_CURVES}",
        training_data="oob_samples_ oob_prediction_ held_out_risks_",
    )._replace(finish=_gather_blend),
    "ridge": Kind(RidgePredictor, "terms intercept"),
    "ridge-term": Kind(RidgeTerm, "scaling slopes waves heights"),
    "waves": Kind(FourierFeatures, "features variances frequencies"),
    "scaling": Kind(Scaling, "design knee low high centre factor"),
    "feature-shares": Kind(FeatureShares, "shares usual steps"),
    "calibrated-blend": Kind(Blend, "regression calibration"),
    "view-regression": Kind(
        ViewRegression,
        "member_weights joint_origin moments pair_shares counts gap_noise spreads joint_prior",
    ),
    "view-moments": Kind(
        Moments, "means effects covariance needs presence_rates presence_covariance"
    ),
    "intervals": Kind(Intervals, "knots log_sizes per_explained per_presence quantiles"),
    "reach": Kind(ConformalQuantiles, "coverages quantiles"),
    "probabilities": Kind(
        Probabilities, "sharpness thresholds contrasts least_share most_explained"
    ),
    "relative-risk": Kind(RelativeRisk, "slope centre"),
    "period-hazards": Kind(PeriodHazards, "ends coefficients usual_variances by_view"),
    "stack": Kind(Stack, "members regression"),
    # Only in a model of format 2
    "routed-blend": Kind(RoutedBlend, "routes calibrations"),
    "blend": Kind(
        Routes,
        "view_weights view_intercepts covariance view_shares seen_apart tier_floors "
        "tier_weights tier_intercepts view_variances variance_factors",
    ),
    "view-covariance": Kind(
        ViewCovariance, "means moments counts gap_noise known_noise spreads terms_prior"
    ),
    "uncalibrated": Kind(Uncalibrated),
    "sharpness": Kind(Sharpness, "shares sharpness thresholds most_explained"),
    "one-slope": Kind(OneSlope, "slope"),
    # Only in a model of format 1
    "landmark-ridge": Kind(LandmarkPredictor, "terms intercept"),
    "landmark-term": Kind(LandmarkTerm, "scaling landmarks slopes heights offset is_view"),
    "recorded-blend": Kind(
        RecordedBlend, "patterns weights intercepts variances otherwise calibration"
    ),
    "recorded-reach": Kind(RecordedReach, "misses count"),
    "recorded-sharpness": Kind(RecordedSharpness, "shares sharpness"),
}
