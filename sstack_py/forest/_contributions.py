"""What each feature adds to a prediction: path-dependent TreeSHAP (Lundberg et al. 2020).

A feature's Shapley value is what knowing it adds, averaged over the orders in which features could
become known. Equivalently, let every other feature be known with chance `t`, and integrate the gain
over `t` from 0 to 1 (Owen 1972). A cut then sends right the part

    right(t) = share + (turn - share) * t

of a row, between the training rows' `share` and the row's own `turn`. Its feature is credited with

    the integral of reached(t) * right'(t) * (the right branch's value - the left one's).

That is a polynomial in `t`, so a few Gauss-Legendre points integrate it exactly. Below earlier cuts
on the same feature, `t` gives way to the chance that the feature is known, given the turns so far.

That visits every node for every row, and trees grow with the training samples. So only a tree's
*crown*, its heaviest cuts, is visited in full. Below it a row follows its own path, and a branch
that it does not take counts as a leaf. The tree so pruned has the same mean and prediction.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from .._compile import kernel, step
from .._tasks import run_tasks
from ._hidden_views import node_means
from ._rows import NewRows, new_rows
from ._side_by_side import Block, fill_block, going_right, new_block
from ._trees import RULE_BITS, Trees, features_used, levels
from .simd import Lanes, Pointer, aligned, any_bit, filled, filled_16, load_like, raw, store, where

# With so many, the pruning moves the values less than another seed does.
CUTS_IN_CROWN = 512
_WIDTH = 16
# A task lasts some tens of milliseconds, so that Ctrl-C gets its turn.
_CUTS_PER_TASK = 4_000_000


class _Outline(NamedTuple):
    """What is the same for every row."""

    in_crown: np.ndarray  # (nodes,)
    means: np.ndarray  # (nodes, outputs), less the forest's
    n_outputs: int
    points: np.ndarray  # the values of `t`
    weights: np.ndarray  # and their weights in the integral
    n_points: int


class _Path(NamedTuple):
    """The cuts from the root to the node at hand. The last axis of each array has the rows."""

    cuts: np.ndarray  # (depth,)
    turns: np.ndarray  # (depth, width)
    parts: np.ndarray  # (depth, width) the row's part in the node, with every feature known
    reached: np.ndarray  # (depth, points, width) the same with each known by chance
    rights: np.ndarray  # (depth, points, width) right(t)
    rates: np.ndarray  # (depth, points, width) reached(t) * right'(t), times the point's weight
    lefts: np.ndarray  # (depth, points, width) the left branch's value
    value: np.ndarray  # (points, width) that of the branch just finished
    # What passes all the path's cuts on a feature: of the training rows, and of each row.
    if_unknown: np.ndarray  # (features,)
    if_known: np.ndarray  # (features, width)
    earlier_if_unknown: np.ndarray  # (depth,) the same, above each cut
    earlier_if_known: np.ndarray  # (depth, width)


class _Sums(NamedTuple):
    """What goes in and comes out for a block of rows."""

    contrasts: np.ndarray  # (outputs, width)
    credits: np.ndarray  # (features, width)


def sum_contributions(
    trees: Trees,
    values: np.ndarray,
    rows: np.ndarray,
    contrasts: np.ndarray,
    n_jobs: int | None = 1,
) -> tuple[np.ndarray, np.ndarray]:
    """Return the trees' summed means, (outputs,), and contributions, (rows, features).

    What is explained is each row's `sum_trees` times its `contrasts`, (rows, outputs). The trees
    need their `right_shares`.
    """
    means, (in_crown, depth) = node_means(trees), _crowns(trees)
    baseline, n_features = means[trees.roots].sum(axis=0), values.shape[1]
    # Centring keeps an outcome's offset from swamping the differences between leaves.
    means -= baseline / len(trees.roots)
    used = features_used(trees, n_features)
    points, weights = np.polynomial.legendre.leggauss(max(1, math.ceil(min(depth, len(used)) / 2)))
    outline = _Outline(in_crown, means, len(baseline), (points + 1) / 2, weights / 2, len(points))

    found = np.zeros((n_features, len(rows)))

    def explain(part: slice) -> None:
        given = new_rows(trees, values, rows[part])
        path = _new_path(depth + 1, len(points), n_features)
        sums = _Sums(aligned((len(baseline), _WIDTH)), aligned((n_features, _WIDTH)))
        own, places = np.array(contrasts[part], float, order="C"), np.arange(len(given.starts))
        block = new_block(given, used, _WIDTH)
        _explain(trees, outline, given, places, own, block, path, sums, found, part.start)

    size = _WIDTH * math.ceil(_CUTS_PER_TASK / _WIDTH / (len(used) + 1 + in_crown.sum()))
    parts = [(slice(at, at + size),) for at in range(0, len(rows), size)]
    list(run_tasks(explain, parts, n_jobs, local=True))
    return baseline, found.T


def _crowns(trees: Trees) -> tuple[np.ndarray, int]:
    """Mark the cuts of each tree that most training rows met, and return the greatest depth."""
    weights, depth = np.zeros(len(trees.children)), 0
    weights[trees.roots] = 1
    for cuts in levels(trees):
        left, right = trees.children[cuts], weights[cuts] * trees.right_shares[cuts]
        weights[left], weights[left + 1], depth = weights[cuts] - right, right, depth + 1
    weights[trees.children == 0] = 0
    in_crown = [
        own > (np.sort(own)[-CUTS_IN_CROWN - 1] if len(own) > CUTS_IN_CROWN else 0)
        for own in np.split(weights, trees.roots[1:])
    ]
    return np.concatenate(in_crown).view(np.uint8), depth


def _new_path(depth: int, n_points: int, n_features: int) -> _Path:
    reached, rights, rates, lefts = aligned((4, depth, n_points, _WIDTH))
    turns, parts, earlier_if_known = aligned((3, depth, _WIDTH))
    if_known = aligned((n_features, _WIDTH))
    reached[0] = parts[0] = if_known[:] = 1
    return _Path(
        np.empty(depth, np.int64),
        turns,
        parts,
        reached,
        rights,
        rates,
        lefts,
        aligned((n_points, _WIDTH)),
        np.ones(n_features),
        if_known,
        np.empty(depth),
        earlier_if_known,
    )


@kernel
def _explain(
    forest: Trees,
    outlined: _Outline,
    given: NewRows,
    places: np.ndarray,
    contrasts: np.ndarray,
    empty: Block,
    room: _Path,
    sums: _Sums,
    found: np.ndarray,
    offset: int,
) -> None:
    """Write the rows' contributions to `found`, (features, all rows), from `offset` on."""
    trees, outline, block, path = raw(forest), raw(outlined), raw(empty), raw(room)
    for first in range(0, len(places), _WIDTH):
        own = places[first : first + _WIDTH]
        fill_block(block, raw(given), own)
        for lane, place in enumerate(own):
            for output in range(outline.n_outputs):
                sums.contrasts[output, lane] = contrasts[place, output]
        for root in forest.roots:
            _credit(trees, root, outline, block, path, raw(sums), forest.subsets.shape[1])
        for feature in empty.features:
            for lane, place in enumerate(own):
                found[feature, offset + place] = sums.credits[feature, lane]
            _set(raw(sums.credits), feature, filled_16(path.value, 0))


@step
def _credit(
    trees: Trees, root: int, outline: _Outline, block: Block, path: _Path, sums: _Sums, n_bytes: int
) -> None:
    """Credit the cuts of one tree, going depth first and left before right."""
    node, depth, like = root, 0, filled_16(path.value, 0)
    while True:
        follows = (_get(path.parts, depth) + outline.in_crown[node]) > 0
        if trees.children[node] and any_bit(follows):
            turns = going_right(trees, node, block, n_bytes, like)
            # To a row that turns as the training rows did, a branch is just its mean.
            turns = where(follows, turns, filled(like, trees.right_shares[node]))
            _open(trees, outline, path, node, depth, turns)
            node, depth = _descend(trees, outline, path, depth, 0), depth + 1
            continue
        _take_as_leaf(outline, path, node, sums.contrasts)
        while depth and node != trees.children[path.cuts[depth - 1]]:
            node, depth = path.cuts[depth - 1], depth - 1
            _close(trees, outline, path, depth, sums.credits)
        if not depth:
            return
        node = _descend(trees, outline, path, depth - 1, 1)


@step
def _open(trees: Trees, outline: _Outline, path: _Path, cut: int, depth: int, turns: Lanes) -> None:
    """Put a cut on the path, with its right(t) and its rates."""
    feature, share = trees.rules[cut] >> RULE_BITS, np.float64(trees.right_shares[cut])
    unknown, known, gain = path.if_unknown[feature], _get(path.if_known, feature), turns - share
    path.cuts[depth], path.earlier_if_unknown[depth] = cut, unknown
    _set(path.earlier_if_known, depth, known)
    _set(path.turns, depth, turns)
    for point in range(outline.n_points):
        t, at = outline.points[point], depth * outline.n_points + point
        moved, slope = gain * t, gain
        if unknown < 1:  # Bayes' rule, and its derivative.
            inverse = filled(known, 1) / (known * t + (1 - t) * unknown)
            moved, slope = moved * known * inverse, gain * known * inverse * inverse * unknown
        _set(path.rights, at, moved + share)
        _set(path.rates, at, _get(path.reached, at) * slope * outline.weights[point])


@step
def _descend(trees: Trees, outline: _Outline, path: _Path, depth: int, side: int) -> int:
    """Go to the left child of the cut at `depth`, or with `side` 1 to the right, and return it."""
    cut = path.cuts[depth]
    feature, share = trees.rules[cut] >> RULE_BITS, np.float64(trees.right_shares[cut])
    turns = _get(path.turns, depth)
    passing = turns if side else filled(turns, 1) - turns
    path.if_unknown[feature] = path.earlier_if_unknown[depth] * (share if side else 1 - share)
    _set(path.if_known, feature, _get(path.earlier_if_known, depth) * passing)
    _set(path.parts, depth + 1, _get(path.parts, depth) * passing)
    for point in range(outline.n_points):
        at = depth * outline.n_points + point
        right = _get(path.reached, at) * _get(path.rights, at)
        _set(path.reached, at + outline.n_points, right if side else _get(path.reached, at) - right)
        if side:
            _set(path.lefts, at, _get(path.value, point))
    return int(trees.children[cut] + side)


@step
def _take_as_leaf(outline: _Outline, path: _Path, node: int, contrasts: Pointer) -> None:
    value = filled_16(path.value, 0)
    for output in range(outline.n_outputs):
        value = value + _get(contrasts, output) * outline.means[node * outline.n_outputs + output]
    for point in range(outline.n_points):
        _set(path.value, point, value)


@step
def _close(trees: Trees, outline: _Outline, path: _Path, depth: int, credits: Pointer) -> None:
    """With both branches valued, credit the cut at `depth` and take it off the path."""
    feature = trees.rules[path.cuts[depth]] >> RULE_BITS
    credit = _get(credits, feature)
    for point in range(outline.n_points):
        at = depth * outline.n_points + point
        difference = _get(path.value, point) - _get(path.lefts, at)
        credit = credit + _get(path.rates, at) * difference
        _set(path.value, point, _get(path.lefts, at) + _get(path.rights, at) * difference)
    _set(credits, feature, credit)
    path.if_unknown[feature] = path.earlier_if_unknown[depth]
    _set(path.if_known, feature, _get(path.earlier_if_known, depth))


@step
def _get(array: Pointer, at: int) -> Lanes:
    return load_like(filled_16(array, 0), array, at * _WIDTH)


@step
def _set(array: Pointer, at: int, lanes: Lanes) -> None:
    store(array, at * _WIDTH, lanes)
