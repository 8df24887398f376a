"""Rows side by side, one to a lane of a vector, for walks that visit much of a tree.

A node is then read once for a whole block of rows. Each row has a *part* in it: 1 or 0 if the row
takes one path, and something between below a gap that went down both branches.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from .._compile import kernel, step
from ._rows import NewRows, Skipped
from ._trees import GAPS_RIGHT, IS_CATEGORY, RULE_BITS, Trees, features_used, goes_right
from .simd import Lanes, advanced, aligned, any_bit, filled, filled_64, load_like, raw, store, where

_WIDTH = 64


class Block(NamedTuple):
    """Some rows, laid out so that one read fetches a feature for them all."""

    width: int
    features: np.ndarray  # those that are filled in
    n_features: int
    values: np.ndarray  # (table features, width)
    # (1 + limited views, width) 1 where the row is over the view's limit; the first is for no view
    over_limit: np.ndarray
    n_limits: int
    starts: np.ndarray  # (width,) where each row begins in its table
    turns: np.ndarray  # (width,) working memory


def new_block(given: NewRows, features: np.ndarray, width: int) -> Block:
    values, over_limit = aligned((given.n_features, width)), aligned((1 + given.n_limits, width))
    starts, turns = np.empty(width, np.int64), aligned(width)
    return Block(width, features, len(features), values, over_limit, given.n_limits, starts, turns)


@step
def fill_block(block: Block, rows: NewRows, places: np.ndarray) -> None:
    """Fill it with the rows at `places`. Spare lanes repeat the last."""
    for lane in range(block.width):
        block.starts[lane] = rows.starts[places[min(lane, len(places) - 1)]]
    for at in range(block.n_features):
        column = advanced(rows.cells.flat, block.features[at] * rows.cells.feature_stride)
        into = advanced(block.values, block.features[at] * block.width)
        for lane in range(block.width):
            into[lane] = column[block.starts[lane]]
    for view in range(rows.n_limits):
        for lane in range(block.width):
            excess = rows.excess[places[min(lane, len(places) - 1)] * rows.n_limits + view]
            block.over_limit[(1 + view) * block.width + lane] = excess > 0


@step
def going_right(trees: Trees, cut: int, block: Block, n_bytes: int, like: Lanes) -> Lanes:
    """Return the share of each row's part that a cut sends right, as `_gaps` has the rule."""
    rule, threshold = np.int64(trees.rules[cut]), trees.thresholds[cut]
    feature, share = rule >> RULE_BITS, filled(like, trees.right_shares[cut])
    values = load_like(like, block.values, feature * block.width)
    if rule & IS_CATEGORY:
        for lane in range(block.width):
            value = block.values[feature * block.width + lane]
            block.turns[lane] = goes_right(trees, rule, threshold, value, n_bytes)
        of_values = load_like(like, block.turns, 0)
    else:
        of_values = where(values > threshold, filled(like, 1), filled(like, 0))
    of_gaps = share
    if trees.learnt_gaps[cut]:
        view = trees.limited_view[feature] if block.n_limits else -1
        is_over = load_like(like, block.over_limit, (1 + view) * block.width) > 0
        of_gaps = where(is_over, share, filled(like, rule & GAPS_RIGHT))
    return where(values == values, of_values, of_gaps)


class _Room(NamedTuple):
    branches: np.ndarray  # (depth,) the nodes yet to visit
    parts: np.ndarray  # (depth, width) and each row's part in them
    totals: np.ndarray  # (outputs, width)


def sum_side_by_side(
    trees: Trees, given: NewRows, skipped: Skipped, places: np.ndarray, sums: np.ndarray
) -> None:
    """Write the sums of the rows at `places`, the same to the last bit as when walked alone."""
    most_depth = np.diff(trees.roots, append=len(trees.children)).max()
    parts, totals = aligned((int(most_depth), _WIDTH)), aligned((sums.shape[1], _WIDTH))
    room = _Room(np.empty(most_depth, np.int64), parts, totals)
    block = new_block(given, features_used(trees, given.n_features), _WIDTH)
    _write_sums(trees, given, skipped, places, block, room, sums)


@kernel
def _write_sums(
    forest: Trees,
    given: NewRows,
    skipped: Skipped,
    places: np.ndarray,
    empty: Block,
    arrays: _Room,
    sums: np.ndarray,
) -> None:
    trees, block, room = raw(forest), raw(empty), raw(arrays)
    n_outputs, n_bytes, ones = sums.shape[1], forest.subsets.shape[1], filled_64(room.parts, 1)
    for first in range(0, len(places), _WIDTH):
        own = places[first : first + _WIDTH]
        fill_block(block, raw(given), own)
        for output in range(n_outputs):
            store(room.totals, output * _WIDTH, filled(ones, 0))
        for tree in range(len(forest.roots)):
            room.branches[0], n_waiting = trees.roots[tree], 1
            store(room.parts, 0, ones)
            for lane in range(len(own) if len(skipped.units) else 0):
                room.parts[lane] = not skipped.by_tree[tree, skipped.units[own[lane]]]
            while n_waiting:
                n_waiting -= 1
                node = room.branches[n_waiting]
                parts = load_like(ones, room.parts, n_waiting * _WIDTH)
                while trees.children[node]:
                    right = parts * going_right(trees, node, block, n_bytes, ones)
                    left, child = parts - right, np.int64(trees.children[node])
                    if any_bit(left > 0):
                        room.branches[n_waiting] = child + 1
                        store(room.parts, n_waiting * _WIDTH, right)
                        node, parts, n_waiting = child, left, n_waiting + any_bit(right > 0)
                    else:
                        node, parts = child + 1, right
                for output in range(n_outputs):
                    leaf = trees.leaves[trees.rules[node] * n_outputs + output]
                    if leaf:  # Most leaves hold only one class.
                        total = load_like(ones, room.totals, output * _WIDTH)
                        store(room.totals, output * _WIDTH, total + parts * leaf)
        for lane in range(len(own)):
            for output in range(n_outputs):
                sums[own[lane], output] = room.totals[output * _WIDTH + lane]
