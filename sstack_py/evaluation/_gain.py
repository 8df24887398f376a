"""What a model gains by some views' values, with no credit for who was measured.

Where omics were ordered mostly for the ill, a view of pure noise improves a model, since having it
tells of the outcome. So the model without the view is told who has it. Its predictions are
replaced by what the whole model would be expected to say, given them and the pattern of views: a
regression of one model on the other, in which no outcome takes part.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..learners import Training
from ..models import telling_gaps
from ..outcomes import Labelled
from ._entrants import Entrant
from ._scores import Pooled, Scorer
from ._significance import Difference, fold_test
from ._task_rules import TASK_RULES, TaskRules

_COLUMNS = ["model", "baseline", "views", "metric", "difference", "gain", "low", "high", "p_value"]


class Pair(NamedTuple):
    """The names of one learner on every view and on a baseline's, and how to fit the latter."""

    whole: str
    baseline: str
    entrant: Entrant


class Gain(NamedTuple):
    whole: float  # the score with the views
    baseline: float  # and without them, but told who was measured if that helps
    test: Difference  # of the first less the second


def like_with_like(entrants: Mapping[str, Entrant], scorer: Scorer, data: Labelled) -> Pair | None:
    """Pair the first model on every view with its own learner on the best baseline's views.

    A baseline that the user named comes before any that a name such as "Cox" implies.
    """
    metric, n_views = TASK_RULES[scorer.outcome.task].headline, len(data.table.schema.views)
    baselines = [name for name, one in entrants.items() if 0 < len(one.views) < n_views]
    baselines = [name for name in baselines if not entrants[name].is_implied] or baselines
    scores = pd.Series({name: float(scorer.score(name, metric)) for name in baselines}).dropna()
    for name, whole in entrants.items():
        if len(scores) and whole.on_views is not None:
            twin = whole.on_views(entrants[scores.idxmax()].views)
            listed = (
                key
                for key, one in entrants.items()
                if (one.learner, one.views) == (twin.learner, twin.views)
            )
            return Pair(name, next(listed, f"{name}: {'+'.join(twin.views)}"), twin)
    return None


def gain_table(scorer: Scorer, pair: Pair | None, data: Labelled) -> pd.DataFrame:
    """Return what the other views add to the baseline's as one row, or none without a pair."""
    if pair is None:
        return pd.DataFrame(columns=_COLUMNS)
    metric, names = TASK_RULES[scorer.outcome.task].headline, (pair.whole, pair.baseline)
    difference = float(scorer.score(pair.whole, metric) - scorer.score(pair.baseline, metric))
    gain = gain_over(scorer, *names, metric, presence_marks(data)).test
    row = (*names, "+".join(pair.entrant.views), metric, difference, *gain)
    return pd.DataFrame([row], columns=_COLUMNS)


def gain_note(table: pd.DataFrame, n_folds: int) -> list[str]:
    notes = []
    for row in table.dropna().itertuples():
        verdict = (
            "The other views add" if row.low > 0 else "No clear gain from adding the other views"
        )
        difference, gain = f"{row.difference:+.3f}", f"{row.gain:+.3f}"
        told = "" if gain == difference else f", and by {gain} with no credit for who was measured"
        notes.append(
            f"{verdict} to {row.views!r}: {row.model} differs from {row.baseline!r} by "
            f"{difference} in {row.metric}{told} (95% interval {row.low:+.3f} to {row.high:+.3f}, "
            f"p = {row.p_value:.2g})."
        )
        if row.low <= 0 < row.gain and n_folds < 10:
            notes[-1] += (
                f" With {n_folds} folds in all the test is weak; use more, or more repeats."
            )
    return notes


def presence_marks(data: Labelled) -> np.ndarray:
    """Return (samples, marks): each sample's views, and the gaps that go with the outcome."""
    marks = telling_gaps(Training.of(data)).marks(data.table)
    return marks[:, np.ptp(marks, axis=0) > 0]


def gain_over(
    scorer: Scorer,
    whole: str,
    baseline: str,
    metric: str,
    marks: np.ndarray,
    among: np.ndarray | None = None,
) -> Gain:
    """Set a model against the same learner on less, for the samples that `among` marks or all."""
    models, rules = scorer.models, TASK_RULES[scorer.outcome.task]
    with_presence = [
        _with_presence(*pair, marks, rules)
        for pair in zip(models[baseline], models[whole], strict=True)
    ]
    trio = replace(
        scorer,
        models={"whole": models[whole], "plain": models[baseline], "with_presence": with_presence},
    )
    trio = trio if among is None else trio.among(among)
    scores = {name: float(trio.score(name, metric)) for name in trio.models}
    choose = min if scorer.outcome.metrics[metric].lower_is_better else max
    better = choose(["plain", "with_presence"], key=scores.__getitem__)
    return Gain(scores["whole"], scores[better], fold_test(trio)(metric, "whole", better))


def _with_presence(baseline: Pooled, whole: Pooled, marks: np.ndarray, rules: TaskRules) -> Pooled:
    shifts, outputs = np.column_stack([np.ones(len(whole.rows)), marks[whole.rows]]), {}
    for form in ("values", "order"):
        own, wanted = rules.link(baseline.outputs[form]), rules.link(whole.outputs[form])
        for at in np.flatnonzero(np.isfinite(own + wanted).all(axis=0)):
            # Each mark moves both the level and the slope.
            design = np.hstack([shifts, shifts * _standard(own[:, [at]])])
            own[:, at] = (design * np.linalg.lstsq(design, wanted[:, at])[0]).sum(axis=1)
        outputs[form] = rules.inverse_link(own)
    return baseline._replace(outputs=outputs | {"calls": outputs["values"]})


def _standard(values: np.ndarray) -> np.ndarray:
    values = values - values[0]  # A constant then has a spread of exactly 0.
    return values / (values.std() or 1.0)
