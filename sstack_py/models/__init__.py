"""Members, the base of every estimator, and the forests."""

from ._base import MemberModel, Summary, Weighing
from ._blended import Blended, BlendedSurvival, Candidate, Regressed, Stack, for_trend, regress
from ._forest_survival import ForestSurvival
from ._forests import ForestClassifier, ForestRegressor
from ._kinds import Classifier, Regressor, SurvivalModel
from ._members import FittedMember, Member, availability, horizontal_members, member_on_views
from ._presence import MARKS_FOREST, explained_share, presence_note, presence_share, telling_gaps
from ._probe import Probe
from ._risk_groups import WithRiskGroups, risk_groups

__all__ = [
    "MARKS_FOREST",
    "Blended",
    "BlendedSurvival",
    "Candidate",
    "Classifier",
    "FittedMember",
    "ForestClassifier",
    "ForestRegressor",
    "ForestSurvival",
    "Member",
    "MemberModel",
    "Probe",
    "Regressed",
    "Regressor",
    "Stack",
    "Summary",
    "SurvivalModel",
    "Weighing",
    "WithRiskGroups",
    "availability",
    "explained_share",
    "for_trend",
    "horizontal_members",
    "member_on_views",
    "presence_note",
    "presence_share",
    "regress",
    "risk_groups",
    "telling_gaps",
]
