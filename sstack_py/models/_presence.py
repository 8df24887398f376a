"""Whether the views that a sample has give its outcome away."""

from __future__ import annotations

import numpy as np

from ..data import find_patterns
from ._forests import ForestClassifier, ForestRegressor
from ._members import Training

_LEAST_SHARE, _LEAST_Z = 0.02, 3.0


def presence_forest(classify: bool) -> ForestClassifier | ForestRegressor:
    kind = ForestClassifier if classify else ForestRegressor
    return kind(100, max_features=None, min_samples_leaf=5, random_state=0, n_jobs=1)


def presence_share(training: Training) -> float:
    """Return the share of the outcome's variance that presence explains, or 0 if chance could."""
    present, outcomes = training.table.present, training.outcomes
    if len(find_patterns(present)[0]) == 1 or not outcomes.var(axis=0).any():
        return 0.0
    forest = presence_forest(training.classes is not None)
    forest.fit(present, training.y, groups=training.groups)
    unseen = forest.oob_prediction_ if training.classes is None else forest.oob_decision_function_
    errors = (outcomes - unseen.reshape(outcomes.shape)) ** 2
    share = float(1 - np.nanmean(errors) / outcomes.var(axis=0).mean())
    n_units = len(present) if training.groups is None else training.groups.max() + 1
    return share if share >= max(_LEAST_SHARE, _LEAST_Z**2 / n_units) else 0.0


def presence_note(share: float) -> str:
    if not share:
        return ""
    return (
        f"Presence alone predicts the outcome: which views a sample has explains {share:.0%} of "
        "its variance. Models can learn that in place of biology, so their held-out scores hold "
        "only where views go missing in the same way."
    )
