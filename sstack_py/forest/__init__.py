"""The compiled random forest: arrays in, arrays out."""

from ._forest import Forest, ForestSettings, grow_forest, predict_trees, split_features
from ._ranks import RankedTable, rank_table
from ._trees import Trees

__all__ = [
    "Forest",
    "ForestSettings",
    "RankedTable",
    "Trees",
    "grow_forest",
    "predict_trees",
    "rank_table",
    "split_features",
]
