"""Checks of the indices in a loaded model, since compiled code does not check bounds."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..autostack import Rotated
from ..data import Schema
from ..forest import IS_CATEGORY, RULE_BITS, Trees
from ..learners import Design, ForestPredictor
from ..models import FittedMember, MemberModel
from ._archive import require, within
from ._kinds import kind_name

_TREE_ARRAYS = {
    "roots": (np.int64, 1),
    "children": (np.int32, 1),
    "rules": (np.int32, 1),
    "thresholds": (np.float64, 1),
    "leaves": (np.float64, 2),
    "subsets": (np.uint8, 2),
    "right_shares": (np.float32, 1),
    "learnt_gaps": (np.uint8, 1),
    "limited_view": (np.int32, 1),
    "gap_limits": (np.int64, 1),
}


def check_own(part: Any) -> None:
    """Check one of our objects, whose own parts have been checked already."""
    if isinstance(part, Schema):
        width, columns = len(part.columns), np.concatenate(list(part.views.values()))
        require(np.array_equal(np.sort(columns), np.arange(width)), "the views miss columns")
        known = all(type(column) is int and 0 <= column < width for column in part.levels)
        require(known, "a category is no column")
    elif kind_name(part) == "preparation":
        require(isinstance(part.design, Design), "a preparation has no design")
        if part.powers is not None:
            fits = part.powers.shape == (*part.design.columns.shape, 4)
            require(fits and part.powers.dtype == np.float64, "the powers do not fit the features")
    elif isinstance(part, MemberModel) and part.__sklearn_is_fitted__():
        require(isinstance(part.schema_, Schema) and part.members_, "a model is incomplete")
        _check_members(part.members_, part.schema_, part.outcome_.n_outputs)
        if (trend := vars(part).get("trend_")) is not None:
            _check_members(trend.members, part.schema_, 1)


def _check_members(members: list[Any], schema: Schema, n_outputs: int) -> None:
    for member in members:
        require(isinstance(member, FittedMember), "a member is of the wrong kind")
        _check_predictor(member.predictor, schema.n_levels, n_outputs)


def _check_predictor(predictor: Any, n_levels: np.ndarray, n_outputs: int) -> None:
    if kind_name(predictor) == "prepared-predictor":
        require(kind_name(predictor.preparation) == "preparation", "a preparation is missing")
        design, powers = predictor.preparation.design, predictor.preparation.powers
        keeps_codes = (design.level < 0) & np.isnan(design.fill) & (powers is None)
        _check_predictor(predictor.inner, n_levels[design.columns] * keeps_codes, n_outputs)
    elif isinstance(predictor, Rotated):
        _check_predictor(predictor.inner, n_levels, len(predictor.loadings))
    elif kind_name(predictor) == "boosted-trees":
        _check_trees(predictor.trees, n_levels, len(predictor.baseline))
    elif isinstance(predictor, ForestPredictor):
        _check_trees(predictor.trees, n_levels, n_outputs)
    else:
        is_own = kind_name(predictor) and hasattr(predictor, "predict")
        require(is_own, "a member has no predictor")


def _check_trees(trees: Trees, n_levels: np.ndarray, n_outputs: int) -> None:
    require(isinstance(trees, Trees), "a forest has no trees")
    for name, (dtype, ndim) in _TREE_ARRAYS.items():
        array = getattr(trees, name)
        fits = isinstance(array, np.ndarray) and array.dtype == dtype and array.ndim == ndim
        require(fits and array.flags.c_contiguous, f"the trees' {name} have the wrong type")
    n_nodes = len(trees.children)
    require(len(trees.rules) == len(trees.thresholds) == n_nodes, "the trees' nodes are uneven")
    in_order = len(trees.roots) and (np.diff(trees.roots) > 0).all()
    require(in_order and within(trees.roots, 0, n_nodes), "the trees' roots are out of range")

    cuts = np.flatnonzero(trees.children)
    # Each child must come after its parent, so that a tree has no cycle.
    require(within(trees.children[cuts], cuts + 1, n_nodes - 1), "children are out of range")
    starts = [trees.roots, trees.children[cuts], trees.children[cuts] + 1]
    require((np.bincount(np.concatenate(starts)) == 1).all(), "the nodes do not form trees")
    # A walk has room for the nodes between one root and the next.
    ends = np.r_[trees.roots, n_nodes][np.searchsorted(trees.roots, cuts, side="right")]
    require((trees.children[cuts] + 1 < ends).all(), "the nodes do not form trees")
    leaves = trees.rules[trees.children == 0]
    require(within(leaves, 0, len(trees.leaves)), "leaves are out of range")
    require(trees.leaves.shape[1] == n_outputs, "the leaves do not fit the outcome")
    require(within(trees.rules[cuts] >> RULE_BITS, 0, len(n_levels)), "features are out of range")

    n_shares, n_limits = len(trees.right_shares), len(trees.gap_limits)
    even = n_shares == len(trees.learnt_gaps) and n_shares in (0, n_nodes)
    require(even, "the trees' shares are uneven")
    if n_limits:
        fits = len(trees.limited_view) == len(n_levels) and within(trees.limited_view, -1, n_limits)
        require(fits, "the limits on gaps do not fit the features")

    by_category = cuts[trees.rules[cuts] & IS_CATEGORY > 0]
    levels = n_levels[trees.rules[by_category] >> RULE_BITS]
    subsets = trees.thresholds[by_category]
    require(within(subsets, 0, len(trees.subsets)), "subsets are out of range")
    require(within(levels, 1, 8 * trees.subsets.shape[1] + 1), "subsets do not fit the levels")
