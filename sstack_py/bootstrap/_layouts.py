"""Horizontal, vertical and L stacking, which differ only in the members that they choose."""

from __future__ import annotations

import numpy as np

from ..data import by_falling_count, find_patterns
from ..learners import Learner, Training
from ..models import Member, horizontal_members, member_on_views

LAYOUTS = ("horizontal", "vertical", "L")
# A forest at the default node size learns next to nothing from fewer samples.
_FEWEST_SAMPLES_IN_A_STEP = 5


def choose_members(training: Training, layout: str, learner: Learner) -> list[Member]:
    horizontal = horizontal_members(training, learner)
    if layout == "horizontal":
        return horizontal
    vertical = _vertical_members(training, learner)
    if layout == "vertical":
        return vertical
    n_horizontal, n_vertical = (len(horizontal) + 1) // 2, len(horizontal) // 2
    chosen = horizontal[:n_horizontal]
    richest = vertical[::-1][:n_vertical][::-1]
    return chosen + [step for step in richest if step.views not in [m.views for m in chosen]]


def _vertical_members(training: Training, learner: Learner) -> list[Member]:
    """Return a member for each pattern of views, from fewest features to most."""
    order = by_falling_count(training.table.present)
    patterns, which = find_patterns(training.table.present[:, order])
    widths = patterns @ np.array([len(part) for part in training.schema.views.values()])[order]
    counts = np.bincount(which)
    kept = np.flatnonzero(counts >= min(_FEWEST_SAMPLES_IN_A_STEP, int(counts.max())))
    kept = kept[np.lexsort((-counts[kept], widths[kept]))]
    # Samples with a rare pattern join the widest step for which they have all the views.
    step = np.full(len(patterns), -1)
    for candidate in kept:
        step[(patterns >= patterns[candidate]).all(axis=1)] = candidate
    return [
        member_on_views(training, order[patterns[at]], learner, np.flatnonzero(step[which] == at))
        for at in kept
    ]
