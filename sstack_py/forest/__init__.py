"""The compiled random forest: arrays in, arrays out."""

from ._forest import Forest, ForestSettings, grow_forest
from ._paths import Paths
from ._ranks import RankedTable, rank_table
from ._trees import IS_CATEGORY, RULE_BITS, Trees, renumber_features
from ._walking import sum_trees

__all__ = [
    "IS_CATEGORY",
    "RULE_BITS",
    "Forest",
    "ForestSettings",
    "Paths",
    "RankedTable",
    "Trees",
    "grow_forest",
    "rank_table",
    "renumber_features",
    "sum_trees",
]
