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
    copies_of,
    deal_folds,
    member_on_views,
    repredict_if_used,
)
from ._probe import Probe
from ._sklearn_learner import (
    AsGiven,
    ConstantPredictor,
    SklearnLearner,
    SklearnPredictor,
    cross_predict,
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
    "copies_of",
    "cross_predict",
    "deal_folds",
    "learn_design",
    "member_on_views",
    "outputs_of",
    "repredict_if_used",
    "require_kind",
    "seeded_clone",
]
