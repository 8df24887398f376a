"""What a model file may hold. The names and fields are the format; the classes may move."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import cache
from typing import Any

from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import FixedThresholdClassifier, TunedThresholdClassifierCV
from sklearn.pipeline import Pipeline

from ..boosting import BoostSHClassifier, IRBoostSHClassifier
from ..bootstrap import BootstrapStackRegressor, CrossProducts, HeldOutMoments
from ..data import Scale, Schema, Sizes, Watched
from ..forest import Trees
from ..learners import AsGiven, ConstantPredictor, Design, ForestPredictor, SklearnPredictor
from ..models import FittedMember, ForestClassifier, ForestRegressor, MemberModel
from ..outcomes import BaselineHazard, Classes, Numbers, Survival, TimeScale
from ._autostack_kinds import AUTOSTACK_KINDS
from ._kind import Kind, estimator
from ._tree_kind import TreeKind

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
    "forest": Kind(ForestPredictor, "trees is_rate is_logit"),
    "trees": TreeKind(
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
    "moments": Kind(CrossProducts, "n_samples means root"),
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

_USUAL = _ESTIMATORS | _PARTS | AUTOSTACK_KINDS | _WRAPPERS
_NAMES = {kind.made_by: name for name, kind in _USUAL.items()}


@cache
def _others() -> dict[str, Kind]:
    """Return the kinds whose packages are slow to import. Loading an AutoStack never asks."""
    from ._multiview_kinds import MULTIVIEW_KINDS
    from ._panel_kinds import PANEL_KINDS

    return MULTIVIEW_KINDS | PANEL_KINDS


class _Kinds(Mapping[str, Kind]):
    def __getitem__(self, name: str) -> Kind:
        return _USUAL.get(name) or _others()[name]

    def __iter__(self) -> Iterator[str]:
        return iter(_USUAL | _others())

    def __len__(self) -> int:
        return len(_USUAL | _others())


SAVED_KINDS = _Kinds()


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
    if (name := _NAMES.get(type(value))) is None:
        return next((name for name, kind in _others().items() if kind.made_by is type(value)), None)
    return None if name in _WRAPPERS and not isinstance(innermost(value), MemberModel) else name
