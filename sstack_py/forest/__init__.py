"""The compiled random forest: arrays in, arrays out."""

from ._contributions import sum_contributions
from ._forest import Forest, ForestSettings, grow_forest
from ._hidden_views import sum_changes
from ._histogram_trees import Binned, TreeGrower
from ._paths import Paths
from ._prediction import sum_trees
from ._ranks import RankedTable, rank_table
from ._rows import NOTHING_SKIPPED, Skipped
from ._trees import GAPS_RIGHT, IS_CATEGORY, RULE_BITS, Trees, join_trees, renumber_features

__all__ = [
    "GAPS_RIGHT",
    "IS_CATEGORY",
    "NOTHING_SKIPPED",
    "RULE_BITS",
    "Binned",
    "Forest",
    "ForestSettings",
    "Paths",
    "RankedTable",
    "Skipped",
    "TreeGrower",
    "Trees",
    "grow_forest",
    "join_trees",
    "rank_table",
    "renumber_features",
    "sum_changes",
    "sum_contributions",
    "sum_trees",
]
