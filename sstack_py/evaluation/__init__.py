"""Scoring models on samples that they did not see."""

from ._calibration import binned_calibration, calibration_table
from ._compare import compare, presence_notes, read_study, scoring_outcome
from ._decisions import TREAT_ALL, TREAT_NONE, events_by_model, net_benefit_table
from ._entrants import MODEL_NAMES, WIDEST_NARROW_VIEW, model_named
from ._estimators import fit_autostack, fit_estimator
from ._folds import FEWEST_TO_FIT, Fold, Predictions, Split, make_splits
from ._gain import gain_over, presence_marks
from ._levels import Levels, read_levels
from ._ranking import ranked_outcomes
from ._results import Comparison, Predicted, Validation, of_model
from ._risk_groups import RiskGroups
from ._rivals import RIVALS, fit_rival
from ._scores import Scorer
from ._significance import TESTS, Difference, corrected_test
from ._summary import Summarised
from ._validate import cohort_groups, predict_cohort, validate
from ._wrappers import Unwrapped, unwrap

__all__ = [
    "FEWEST_TO_FIT",
    "MODEL_NAMES",
    "RIVALS",
    "TESTS",
    "TREAT_ALL",
    "TREAT_NONE",
    "WIDEST_NARROW_VIEW",
    "Comparison",
    "Difference",
    "Fold",
    "Levels",
    "Predicted",
    "Predictions",
    "RiskGroups",
    "Scorer",
    "Split",
    "Summarised",
    "Unwrapped",
    "Validation",
    "binned_calibration",
    "calibration_table",
    "cohort_groups",
    "compare",
    "corrected_test",
    "events_by_model",
    "fit_autostack",
    "fit_estimator",
    "fit_rival",
    "gain_over",
    "make_splits",
    "model_named",
    "net_benefit_table",
    "of_model",
    "predict_cohort",
    "presence_marks",
    "presence_notes",
    "ranked_outcomes",
    "read_levels",
    "read_study",
    "scoring_outcome",
    "unwrap",
    "validate",
]
