"""The ways to fit a member, behind one protocol."""

from ._blocks import Block, view_block
from ._boosting import BoostingLearner
from ._coefficients import FourierFeatures, RidgePredictor, RidgeTerm
from ._design import Design, learn_design
from ._forest import ForestLearner, ForestPredictor, out_of_bag
from ._kernel_ridge import RidgeLearner, feature_evidence
from ._least_squares import centred, pulled_weights, weighted_sum
from ._protocol import (
    INNER_FOLDS,
    ConstantPredictor,
    Fit,
    Learner,
    Predictor,
    Repredict,
    repredict_if_used,
)
from ._scaling import Scaling, learn_scaling
from ._sklearn import (
    AsGiven,
    SklearnLearner,
    SklearnPredictor,
    as_numbers,
    by_name,
    groups_argument,
    library_of,
    named_estimators,
    numbered_for,
    on_one_thread,
    outputs_of,
    parts_of,
    prepares_columns,
    require_kind,
    seeded_clone,
)
from ._training import Training, deal_folds

__all__ = [
    "INNER_FOLDS",
    "AsGiven",
    "Block",
    "BoostingLearner",
    "ConstantPredictor",
    "Design",
    "Fit",
    "ForestLearner",
    "ForestPredictor",
    "FourierFeatures",
    "Learner",
    "Predictor",
    "Repredict",
    "RidgeLearner",
    "RidgePredictor",
    "RidgeTerm",
    "Scaling",
    "SklearnLearner",
    "SklearnPredictor",
    "Training",
    "as_numbers",
    "by_name",
    "centred",
    "deal_folds",
    "feature_evidence",
    "groups_argument",
    "learn_design",
    "learn_scaling",
    "library_of",
    "named_estimators",
    "numbered_for",
    "on_one_thread",
    "out_of_bag",
    "outputs_of",
    "parts_of",
    "prepares_columns",
    "pulled_weights",
    "repredict_if_used",
    "require_kind",
    "seeded_clone",
    "view_block",
    "weighted_sum",
]
