"""scikit-learn's histogram-boosted trees, rewritten as the trees that our forest walks.

This reads private attributes, so `checked_copy` tests each copy against the original.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from ..forest import GAPS_RIGHT, IS_CATEGORY, RULE_BITS, Trees

_N_LEVELS = 256  # as many as one of scikit-learn's bitsets holds


def trees_of(boosted: Any) -> Trees:
    """Return every round's trees. With several classes, each tree adds to one class's logit."""
    columns, levels = _columns_and_levels(boosted)
    roots, children, rules, thresholds, leaves, subsets = (list[Any]() for _ in range(6))
    for one_round in boosted._predictors:
        for logit, tree in zip(np.eye(len(one_round)), one_round, strict=True):
            roots.append(len(children))
            # Breadth first, which puts each right child next after its left.
            queue = [0]
            for at in queue:
                node = tree.nodes[at]
                if node["is_leaf"]:
                    children.append(0)
                    rules.append(len(leaves))
                    thresholds.append(0.0)
                    leaves.append(logit * node["value"])
                    continue
                if len(queue) >= len(tree.nodes):
                    raise ValueError("a scikit-learn tree has a cycle")
                children.append(roots[-1] + len(queue))
                queue += [node["left"], node["right"]]
                feature, gaps_right = node["feature_idx"], not node["missing_go_to_left"]
                flags = GAPS_RIGHT * gaps_right + IS_CATEGORY * bool(node["is_categorical"])
                rules.append(columns[feature] << RULE_BITS | flags)
                thresholds.append(len(subsets) if node["is_categorical"] else node["num_threshold"])
                if node["is_categorical"]:
                    left = tree.raw_left_cat_bitsets[node["bitset_idx"]]
                    subsets.append(_going_right(left, levels[feature], gaps_right))
    return Trees(
        np.array(roots, np.int64),
        np.array(children, np.int32),
        np.array(rules, np.int32),
        np.array(thresholds, np.float64),
        np.array(leaves, np.float64),
        np.array(subsets, np.uint8).reshape(-1, _N_LEVELS // 8),
    )


def _columns_and_levels(boosted: Any) -> tuple[np.ndarray, list[np.ndarray]]:
    """Return the table's column for each of the trees' features, and each category's levels.

    scikit-learn puts the categories first, and renumbers the levels that it saw in training.
    """
    if boosted.is_categorical_ is None:
        return np.arange(boosted.n_features_in_), []
    encoder = boosted._preprocessor.transformers_[0][1]
    levels = [met[~np.isnan(met)].astype(int) for met in encoder.categories_]
    return np.argsort(~boosted.is_categorical_, kind="stable"), levels


def _going_right(left_bitset: np.ndarray, met: np.ndarray, gaps_right: bool) -> np.ndarray:
    """Return a bit for each level that goes right. An unseen level goes as a gap does."""
    goes_left = np.unpackbits(left_bitset.astype("<u4").view(np.uint8), bitorder="little")
    goes_right = np.full(_N_LEVELS, gaps_right)
    goes_right[met] = goes_left[: len(met)] == 0
    return np.packbits(goes_right, bitorder="little")
