"""An AutoStack of format 1, as today's.

Format 1 held the members' held-out predictions, and solved a pattern's weights when it was first
met. That solution is made here, once, for the patterns that training had. For other patterns it
was biased, so they get today's blend of the forests on single views.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..blending import Blend, Choices, HeldOut, cross_validate, fit_regression
from ..data import find_patterns
from ..learners import deal_folds, pulled_weights, weighted_sum
from ..models import Regressed
from ._autostack_kinds import AUTOSTACK_KINDS, whole_views
from ._format1_blend import RecordedBlend, RecordedReach, RecordedSharpness
from ._kind import Fields

# These are part of format 1: a change would move what users' files predict.
_PULL_IN_SAMPLES = 25.0
_ABSENCES_TO_LEARN = 0.5
_BENEFIT_OF_DOUBT = 0.75
_STAND_IN_WEIGHT = 0.3
_SPREAD_PRIOR_IN_SAMPLES = 10
_N_FOLDS = 5


class Solution(NamedTuple):
    weights: np.ndarray  # (members,), 0 for those that the pattern lacks
    intercept: np.ndarray  # (outputs,)
    error: float  # root mean squared held-out error


@dataclass(frozen=True, eq=False)
class _Format1Blend:
    """Held-out predictions for (a sample of) the training set. Whole-table members come first."""

    held_out: np.ndarray  # (members, samples, outputs), NaN where there is none
    # How each prediction moves when a view is hidden.
    moves: np.ndarray  # (views, whole-table members, samples, outputs)
    outcomes: np.ndarray  # (samples, outputs)
    present: np.ndarray  # (samples, views)
    needs: np.ndarray  # (members, views)
    prior: np.ndarray  # (members,)
    group_size: float  # samples for each independent one

    @cached_property
    def centres(self) -> np.ndarray:
        known = ~np.isnan(self.held_out)
        return np.nansum(self.held_out, axis=1) / np.maximum(known.sum(axis=1), 1)

    def solve(self, pattern: np.ndarray) -> Solution:
        n_whole, usable = self.moves.shape[1], (self.needs <= pattern).all(axis=1)
        mean, moves = self.outcomes.mean(axis=0), self.moves[~pattern]
        as_seen = np.concatenate(
            [self.held_out[usable] - self.centres[usable, None], [self.outcomes - mean]]
        )
        as_hidden = as_seen.copy()
        as_hidden[:n_whole] += moves.sum(axis=0)
        trust, rough = self._first_guess(as_hidden, pattern)
        rows = (self.present >= pattern).all(axis=1) & ~np.isnan(as_hidden).any(axis=(0, 2))

        # Where training samples lack a view, the members have learned to do without it, and what
        # its absence says; hiding it in other samples would only mislead their weights.
        novelty = _ABSENCES_TO_LEARN / (
            _ABSENCES_TO_LEARN + (~self.present[:, ~pattern]).sum(axis=0)
        )
        shifts = np.tensordot(novelty, moves[:, :, rows], 1)
        drift = shifts.sum(axis=1) / max(rows.sum(), 1)
        stacked = as_seen[:, rows]
        stacked[:n_whole] += shifts - drift[:, None]
        flat = stacked.reshape(len(stacked), -1)
        found = pulled_weights(
            flat @ flat.T, trust * self.prior[usable], _PULL_IN_SAMPLES * self.group_size * rough
        )
        correction = found[:n_whole] @ drift

        misses = np.tensordot(np.r_[found, -1], as_hidden[:, rows], 1) - correction
        own = (self.present[rows] == pattern).all(axis=1)
        counts = np.where(own, 1.0, _STAND_IN_WEIGHT)
        squares = counts @ (misses**2).sum(axis=1) + _SPREAD_PRIOR_IN_SAMPLES * rough
        weights = np.zeros(len(usable))
        weights[usable] = found
        error = np.sqrt(squares / (counts.sum() + _SPREAD_PRIOR_IN_SAMPLES))
        return Solution(weights, mean - weights @ self.centres - correction, error)

    def _first_guess(self, centred: np.ndarray, pattern: np.ndarray) -> tuple[float, float]:
        """Return how far to trust the prior, and a squared error, from any sample with any view."""
        whole, y = centred[: self.moves.shape[1]], centred[-1]
        variance = (y**2).sum(axis=1).mean()
        rows = (self.present & pattern).any(axis=1) & ~np.isnan(whole).any(axis=(0, 2))
        if not rows.any() or not variance:
            return 1.0, variance
        whole, y = whole[:, rows], y[rows]
        by_prior = np.tensordot(self.prior[: len(whole)], whole, 1)
        errors = ((np.concatenate([whole, [by_prior]]) - y) ** 2).sum(axis=2).mean(axis=1)
        # Without signal the slope is near 0, and the blend must be free to predict the mean.
        slope = np.vdot(by_prior, y) / (np.vdot(by_prior, by_prior) + variance)
        return float(np.clip(slope + _BENEFIT_OF_DOUBT, 0, 1)), max(errors.min(), 1e-9 * variance)

    @cached_property
    def filled(self) -> np.ndarray:
        return np.where(np.isnan(self.held_out), self.centres[:, None], self.held_out)

    def of_single_views(self) -> HeldOut:
        """Return the held-out predictions, with no part for any member on several views."""
        (n, n_views), alone = self.present.shape, self.needs.sum(axis=1) == 1
        choices = Choices.of(n_views)
        return HeldOut(
            outputs=self.filled,
            by_choice=np.empty((0, len(choices.shown), *self.outcomes.shape)),
            choices=choices,
            owners=np.where(alone, self.needs.argmax(axis=1), n_views),
            priors=np.ones(len(alone)),
            measured=self.present.astype(float),
            targets=self.outcomes,
            weights=np.ones(n),
            units=(np.arange(n) / self.group_size).astype(int),  # Only their number was kept.
            redundancy=1.0,
        )


def _estimator(kind: str, fields: Fields) -> Any:
    if (old := fields.pop("blend_", None)) is None:
        return AUTOSTACK_KINDS[kind].build(fields)
    if "sharpness_" in fields:
        y = old.outcomes.argmax(axis=1)
        recorded: Any = RecordedSharpness(old.outcomes.mean(axis=0), fields.pop("sharpness_"))
    else:
        y = old.outcomes[:, 0]
        recorded = RecordedReach(fields.pop("scaled_misses_"), fields.pop("n_independent_"))
    model, held_out = AUTOSTACK_KINDS[kind].build(fields), old.of_single_views()
    n_views, folds = old.present.shape[1], deal_folds(np.zeros(len(y)), held_out.units, _N_FOLDS, 0)
    regression = fit_regression(held_out, np.ones(n_views))
    trials, samples = cross_validate(held_out, regression, folds), pd.RangeIndex(len(y))
    calibration = model._calibration(trials, y)
    if calibration.mixing is not None:  # The recorded patterns have none.
        calibration = replace(calibration, contrasts=None)
    model.blend_, model.feature_shares_ = Blend(regression, calibration), whole_views(model)
    model._describe(Regressed(regression, trials, held_out), y, samples)

    patterns = find_patterns(old.present)[0]
    weights, intercepts, errors = map(np.array, zip(*map(old.solve, patterns), strict=True))
    model.blend_ = RecordedBlend(patterns, weights, intercepts, errors**2, model.blend_, recorded)
    weights, offsets, _ = model.blend_.weighing(held_out.measured)
    stack = model._from_additive(offsets + weighted_sum(old.filled, weights))
    model._describe_members(np.array([*old.held_out, stack]), y, samples, np.ones(len(y)))
    return model


# Each takes the fields of one kind of format 1, in which every part is converted already.
AUTOSTACK_UPGRADES: dict[str, Callable[[Fields], Any]] = {
    "scaling": AUTOSTACK_KINDS["scaling"].build,
    "kernel-term": AUTOSTACK_KINDS["landmark-term"].build,
    "kernel-ridge": AUTOSTACK_KINDS["landmark-ridge"].build,
    "blend": lambda fields: _Format1Blend(**fields),
    "auto-stack-regressor": partial(_estimator, "auto-stack-regressor"),
    "auto-stack-classifier": partial(_estimator, "auto-stack-classifier"),
}
