"""The kinds of outcome: each reads `y`, and gives targets, strata, metrics and labelled results."""

from ._classes import Classes
from ._hazard import (
    BaselineHazard,
    RiskSets,
    Steps,
    breslow_steps,
    calibrated_hazard,
    calibrating_slope,
    cox_slope,
    expected_events,
    exposures,
    hazard_lived,
    kalbfleisch_prentice_steps,
    kaplan_meier,
    proportional_hazards,
    time_grid,
)
from ._horizon_metrics import HORIZON_METRICS, AtHorizon
from ._kinds import METRICS, OUTCOME_KINDS, choose_kind
from ._labelled import (
    Labelled,
    Observed,
    is_known,
    read_known,
    read_labelled,
    read_observed,
    read_outcomes,
)
from ._many_metrics import ScoredTable
from ._many_numbers import Components, ManyNumbers, holds_many_outcomes, moments_of_outcomes
from ._numbers import Numbers
from ._outcome import Metric, Outcome, Targets
from ._survival import Survival, bounded_weights, median_follow_up
from ._survival_input import follow_up_advice, refuse_start_times, usual_columns
from ._survival_metrics import status_at
from ._time_scale import TimeScale

__all__ = [
    "HORIZON_METRICS",
    "METRICS",
    "OUTCOME_KINDS",
    "AtHorizon",
    "BaselineHazard",
    "Classes",
    "Components",
    "Labelled",
    "ManyNumbers",
    "Metric",
    "Numbers",
    "Observed",
    "Outcome",
    "RiskSets",
    "ScoredTable",
    "Steps",
    "Survival",
    "Targets",
    "TimeScale",
    "bounded_weights",
    "breslow_steps",
    "calibrated_hazard",
    "calibrating_slope",
    "choose_kind",
    "cox_slope",
    "expected_events",
    "exposures",
    "follow_up_advice",
    "hazard_lived",
    "holds_many_outcomes",
    "is_known",
    "kalbfleisch_prentice_steps",
    "kaplan_meier",
    "median_follow_up",
    "moments_of_outcomes",
    "proportional_hazards",
    "read_known",
    "read_labelled",
    "read_observed",
    "read_outcomes",
    "refuse_start_times",
    "status_at",
    "time_grid",
    "usual_columns",
]
