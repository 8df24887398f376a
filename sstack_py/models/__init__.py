"""Members, their learners, and the base of every estimator."""

from ._base import Classifier, MemberModel, Regressor, Summary
from ._design import Design, learn_design
from ._forest_learner import ForestLearner, ForestPredictor
from ._forests import ForestClassifier, ForestRegressor
from ._members import (
    Fit,
    FittedMember,
    Learner,
    Member,
    Predictor,
    Repredict,
    Training,
    availability,
    cross_fit,
    deal_folds,
    member_on_views,
    repredict_if_used,
)
from ._presence import presence_forest, presence_note, presence_share
from ._probe import Probe
from ._sklearn_learner import (
    AsGiven,
    ConstantPredictor,
    SklearnLearner,
    SklearnPredictor,
    by_name,
    groups_argument,
    named_estimators,
    outputs_of,
    require_kind,
    seeded_clone,
)

__all__ = [
    "AsGiven",
    "Classifier",
    "ConstantPredictor",
    "Design",
    "Fit",
    "FittedMember",
    "ForestClassifier",
    "ForestLearner",
    "ForestPredictor",
    "ForestRegressor",
    "Learner",
    "Member",
    "MemberModel",
    "Predictor",
    "Probe",
    "Regressor",
    "Repredict",
    "SklearnLearner",
    "SklearnPredictor",
    "Summary",
    "Training",
    "availability",
    "by_name",
    "cross_fit",
    "deal_folds",
    "groups_argument",
    "learn_design",
    "member_on_views",
    "named_estimators",
    "outputs_of",
    "presence_forest",
    "presence_note",
    "presence_share",
    "repredict_if_used",
    "require_kind",
    "seeded_clone",
]
