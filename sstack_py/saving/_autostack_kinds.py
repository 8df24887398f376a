"""The kinds of AutoStack, its ridge members and its blend."""

from __future__ import annotations

from ..autostack import (
    AutoStackClassifier,
    AutoStackRegressor,
    AutoStackSurvival,
    Blend,
    Calibration,
    FeatureShares,
    Reach,
    RecordedBlend,
    RecordedReach,
    RecordedSharpness,
    Sharpness,
    ViewCovariance,
)
from ..learners import LandmarkPredictor, LandmarkTerm, RidgePredictor, RidgeTerm, Scaling, Waves
from ._kind import Kind, estimator


def _autostack(made_by: type, fitted: str = "") -> Kind:
    return estimator(
        made_by,
        "estimators n_estimators",
        f"blend_ calibrations_ feature_shares_ member_table_ view_table_ presence_share_ "
        f"risk_cutoffs_ {fitted}",
        training_data="held_out_ training_outcomes_ held_out_risks_",
    )


AUTOSTACK_KINDS = {
    "auto-stack-regressor": _autostack(AutoStackRegressor),
    "auto-stack-classifier": _autostack(AutoStackClassifier),
    "auto-stack-survival": _autostack(AutoStackSurvival, "baseline_hazard_"),
    "ridge": Kind(RidgePredictor, "terms intercept"),
    "ridge-term": Kind(RidgeTerm, "scaling slopes waves heights"),
    "waves": Kind(Waves, "features variances frequencies"),
    "scaling": Kind(Scaling, "design knee low high centre factor"),
    "blend": Kind(
        Blend,
        "view_weights view_intercepts covariance view_shares seen_apart tier_floors "
        "tier_weights tier_intercepts view_variances variance_factors",
    ),
    "view-covariance": Kind(
        ViewCovariance, "means moments counts gap_noise known_noise spreads terms_prior"
    ),
    "feature-shares": Kind(FeatureShares, "shares usual steps"),
    "uncalibrated": Kind(Calibration),
    "reach": Kind(Reach, "coverages quantiles"),
    "sharpness": Kind(Sharpness, "shares sharpness thresholds most_explained"),
    # Only in a model that was migrated from format 1
    "landmark-ridge": Kind(LandmarkPredictor, "terms intercept"),
    "landmark-term": Kind(LandmarkTerm, "scaling landmarks slopes heights offset is_view"),
    "recorded-blend": Kind(RecordedBlend, "patterns weights intercepts variances otherwise"),
    "recorded-reach": Kind(RecordedReach, "misses count"),
    "recorded-sharpness": Kind(RecordedSharpness, "shares sharpness"),
}
