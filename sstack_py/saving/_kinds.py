"""What a model file may hold. The names and fields are the format; the classes may move."""

from __future__ import annotations

from typing import Any

from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import FixedThresholdClassifier, TunedThresholdClassifierCV
from sklearn.pipeline import Pipeline

from ..boosting import BoostSHClassifier, IRBoostSHClassifier
from ..bootstrap import BootstrapStackRegressor, HeldOutMoments, Moments
from ..data import Scale, Schema, Sizes, Watched
from ..forest import Trees
from ..learners import AsGiven, ConstantPredictor, Design, ForestPredictor, SklearnPredictor
from ..models import FittedMember, ForestClassifier, ForestRegressor, MemberModel
from ..multiview import (
    BoostedTreesPredictor,
    ElasticNetMeta,
    LinearPredictor,
    MultiViewStackClassifier,
    NeighboursPredictor,
    NetworkPredictor,
    Preparation,
    PreparedPredictor,
    QuadraticPredictor,
    Recalibration,
    SklearnMeta,
)
from ..outcomes import BaselineHazard, Classes, Numbers, Survival, TimeScale
from ._autostack_kinds import AUTOSTACK_KINDS
from ._kind import Kind, estimator
from ._panel_kinds import PANEL_KINDS

_FOREST = "n_estimators max_features min_samples_split min_samples_leaf max_depth max_samples"
_BOOSTING = "n_estimators estimator n_trees max_features edge voting"

_ESTIMATORS = {
    "forest-regressor": estimator(
        ForestRegressor,
        f"{_FOREST} min_weight_fraction_leaf bootstrap oob_score",
        "feature_importances_ oob_score_",
        training_data="oob_samples_ oob_prediction_",
    ),
    "forest-classifier": estimator(
        ForestClassifier,
        f"{_FOREST} min_weight_fraction_leaf bootstrap oob_score class_weight",
        "feature_importances_ oob_score_",
        training_data="oob_samples_ oob_decision_function_",
    ),
    "bootstrap-stack": estimator(
        BootstrapStackRegressor,
        "layout estimator resamples n_estimators max_features min_samples_split",
        "weights_ weights_std_ resample_weights_ moments_ n_overlap_",
        training_data="overlap_ overlap_outcomes_ held_out_",
    ),
    "bandit-boosting": estimator(
        IRBoostSHClassifier,
        f"{_BOOSTING} sigma gamma",
        "history_ class_prior_ view_probabilities_",
        training_data="sample_weights_",
    ),
    "greedy-boosting": estimator(
        BoostSHClassifier, _BOOSTING, "history_ class_prior_", training_data="sample_weights_"
    ),
    "multi-view-stack": estimator(
        MultiViewStackClassifier,
        "preset clinical learners final_estimator correction cv pos_label",
        "meta_ stand_ins_ pos_label_ mcc_matrix_ held_out_ap_",
        training_data="held_out_ training_classes_",
    ),
}

_PARTS = {
    # What was learnt in reading
    "schema": Kind(
        Schema, "columns features views levels received named transforms ordered scales"
    ),
    "scale": Kind(Scale, "columns mean sd negative_share n_samples spread watched peaks"),
    "sizes": Kind(Sizes, "low mean high sd count"),
    "watched": Kind(Watched, "columns low high sizes share_of_zeros is_relied_on"),
    "numbers": Kind(Numbers),
    "classes": Kind(Classes, "labels positive order is_ordered"),
    "survival": Kind(Survival, "coding event_name time_scale"),
    "time-scale": Kind(TimeScale, "times cumulative"),
    # Members
    "member": Kind(FittedMember, "name views n_samples predictor"),
    "constant": Kind(ConstantPredictor, "outputs"),
    "forest": Kind(ForestPredictor, "trees is_rate"),
    "trees": Kind(
        Trees,
        "roots children rules thresholds leaves subsets "
        "right_shares learnt_gaps limited_view gap_limits",
    ),
    "external-predictor": Kind(SklearnPredictor, "estimator inputs outcome"),
    "design": Kind(Design, "columns level fill"),
    "as-given": Kind(AsGiven, "columns names levels"),
    "baseline-hazard": Kind(BaselineHazard, "times cumulative"),
    # Bootstrap stacking
    "held-out-moments": Kind(
        HeldOutMoments, "n_resamples by_resample pooled outcome_variance mean_squared_errors"
    ),
    "moments": Kind(Moments, "n_samples means root"),
    # Multi-view stacking
    "prepared-predictor": Kind(PreparedPredictor, "preparation inner class_order"),
    "preparation": Kind(Preparation, "design powers"),
    "boosted-trees": Kind(BoostedTreesPredictor, "n_classes classes trees baseline"),
    "linear": Kind(LinearPredictor, "n_classes classes coefficients intercepts loss"),
    "network": Kind(NetworkPredictor, "n_classes classes weights biases"),
    "neighbours": Kind(NeighboursPredictor, "n_classes classes points point_classes n_neighbours"),
    "quadratic": Kind(QuadraticPredictor, "n_classes classes offsets means axes shrinkage"),
    "elastic-net-meta": Kind(ElasticNetMeta, "weights intercepts scored recalibration"),
    "recalibration": Kind(Recalibration, "patterns influence slopes offsets"),
    "external-meta": Kind(SklearnMeta, "estimator scored"),
}


def _restore_scorer(tuned: TunedThresholdClassifierCV) -> None:
    """`predict` asks this private scorer which class is positive."""
    tuned._curve_scorer = tuned._get_curve_scorer()


# scikit-learn's wrappers, when they are around one of our estimators.
_WRAPPERS = {
    "pipeline": Kind(Pipeline, "steps transform_input memory verbose"),
    "frozen": Kind(FrozenEstimator, "estimator"),
    "fixed-threshold": Kind(
        FixedThresholdClassifier,
        "estimator threshold pos_label response_method",
        "estimator_ n_features_in_ feature_names_in_",
    ),
    "tuned-threshold": Kind(
        TunedThresholdClassifierCV,
        "estimator scoring response_method thresholds cv refit n_jobs random_state "
        "store_cv_results",
        "estimator_ best_threshold_ best_score_ cv_results_ n_features_in_ feature_names_in_",
        finish=_restore_scorer,
    ),
}

KINDS = _ESTIMATORS | _PARTS | AUTOSTACK_KINDS | PANEL_KINDS | _WRAPPERS
KINDS |= {
    name: kind._replace(fitted=f"{kind.fitted} outcome_statement_ layers_")
    for name, kind in KINDS.items()
    if issubclass(kind.made_by, MemberModel)
}
_NAMES = {kind.made_by: name for name, kind in KINDS.items()}


def innermost(model: Any) -> Any:
    """Return the estimator within any wrappers."""
    while _NAMES.get(type(model)) in _WRAPPERS:
        if isinstance(model, Pipeline):
            model = model.steps[-1][1]
        else:
            model = vars(model).get("estimator_", model.estimator)
    return model


def kind_name(value: Any) -> str | None:
    """Return the name of the value's kind, or None if it is not ours."""
    name = _NAMES.get(type(value))
    return None if name in _WRAPPERS and not isinstance(innermost(value), MemberModel) else name
