"""Which members AutoStack fits, on each view and on them all."""

from __future__ import annotations

import math
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from operator import call
from typing import Any, NamedTuple

import numpy as np

from .._errors import InputError, InputWarning, Option, some
from .._tasks import draw_seed, generator, run_tasks
from ..blending import JOINT, Choices, FeatureShares, MemberPredictions
from ..data import find_copies, is_checking
from ..learners import (
    INNER_FOLDS,
    Block,
    BoostingLearner,
    ForestLearner,
    Learner,
    RidgeLearner,
    SklearnLearner,
    Training,
    feature_evidence,
    view_block,
)
from ..models import Candidate, Member

# With fewer samples than this, a view's members cannot be judged.
_FEWEST_IN_VIEW = 10
# Below this, ridge models spend their time in Python, and threads only wait for each other.
_FEWEST_SAMPLES_FOR_THREADS = 200
# A view that predicts nothing alone is still drawn at this share of the rate, for interactions.
_SKILL_FLOOR = 0.25
_FEWEST_TO_BOOST, _BOOSTING_PRIOR = 2000, 0.5
# A tree draws no more samples than this, and a validation set holds about as many.
_MANY_SAMPLES = 4000
# One validation set replaces the inner folds if it has this many of each view and of each class.
_ENOUGH_TO_JUDGE = 200

_OWN_NAMES = ("forest", "kernel ridge", "focused kernel ridge", "boosted trees", "stack")


class Recipe(NamedTuple):
    """What differs between the kinds of outcome."""

    forest_prior: float
    ridge_prior: float
    focused_prior: float
    forest: ForestLearner


def with_inner_folds(training: Training, seed: int) -> Training:
    """Return the samples, with a choice of how to hold them out that suits their number."""
    n = len(training.y)
    # So few groups are studies or centres, unless their samples are much alike. Holding one out
    # would judge members that had lost most of the data, and blame them for the centres' shift.
    if len(np.unique(training.units)) < INNER_FOLDS and training.redundancy < 0.25:
        training = replace(training, groups=find_copies(training.table, training.y))
    if n < 4 * _MANY_SAMPLES:
        return training
    chosen = training.folds(np.arange(n), min(max(n // _MANY_SAMPLES, INNER_FOLDS), 10), seed) == 0
    strata = training.outcome.strata(training.y)
    counts = np.r_[training.table.present[chosen].sum(axis=0), np.bincount(strata, chosen)]
    return (
        replace(training, validation_set=chosen) if counts.min() >= _ENOUGH_TO_JUDGE else training
    )


@dataclass(frozen=True, eq=False)
class ScaledViews:
    """The work on the features, which serves any number of outcomes."""

    used: list[int]  # the views that enough samples have
    blocks: dict[int, Block]  # those of them in which anything varies

    @classmethod
    def of(cls, training: Training, rng: np.random.Generator) -> ScaledViews:
        counts = training.table.present.sum(axis=0)
        used = np.flatnonzero(counts >= min(_FEWEST_IN_VIEW, counts.max())).tolist()
        tasks = [(training.table, view, draw_seed(rng)) for view in used]
        blocks = zip(
            used, run_tasks(view_block, tasks, _ridge_jobs(training), local=True), strict=True
        )
        return cls(used, {view: block for view, block in blocks if block is not None})

    def warn_of_unused(self, training: Training) -> None:
        names = enumerate(training.schema.views)
        if (small := [name for view, name in names if view not in self.used]) and is_checking():
            message = (
                f"View(s) {some(small)} are not used, as under {_FEWEST_IN_VIEW} training samples "
                "have each. A sample with no other view is predicted as the average one."
            )
            warnings.warn(InputWarning(message), stacklevel=3)

    def feature_shares(self, training: Training, weights: np.ndarray | None) -> FeatureShares:
        """A feature's share goes as the square of its χ², as the members rely on the strongest."""
        strengths = np.zeros(len(training.schema.columns))
        for block in self.blocks.values():
            evidence = feature_evidence(training, block, weights)
            np.add.at(strengths, block.scaling.design.columns, (1 + evidence) ** 2)
        return FeatureShares.of(training.table, strengths)


def _ridge_jobs(training: Training) -> int | None:
    return training.n_jobs if len(training.y) >= _FEWEST_SAMPLES_FOR_THREADS else 1


@dataclass(frozen=True, eq=False)
class MemberFitter:
    """A member's *owner* is the one view that it sees, or JOINT for all."""

    training: Training
    views: ScaledViews
    weights: np.ndarray | None
    recipe: Recipe
    verbose: bool | None
    is_brief: bool = False  # whether to leave out the views' own members, and boosting

    @property
    def _single_views(self) -> list[int]:
        return self.views.used if len(self.views.used) > 1 and not self.is_brief else []

    def on_rows(self, rows: np.ndarray, rng: np.random.Generator) -> MemberFitter:
        """Return the fitter for only some of the samples, whose views are scaled afresh."""
        training, weights = (
            self.training.take(rows),
            None if self.weights is None else self.weights[rows],
        )
        return replace(
            self, training=training, views=ScaledViews.of(training, rng), weights=weights
        )

    def fit(self, estimators: Mapping[str, Any], rng: np.random.Generator) -> list[Candidate]:
        """Return the joint members, then those on each view."""
        if taken := [name for name in estimators if str(name).split(": ")[0] in _OWN_NAMES]:
            raise InputError(
                Option("estimators"),
                f" uses {some(taken)}, the name of one of AutoStack's own "
                "members. Choose another name.",
            )
        # Forests need no GIL and ridge models often do, so they go well side by side.
        jobs = [
            (partial(self._fit_ridges, estimators), draw_seed(rng)),
            (self._fit_trees, draw_seed(rng)),
        ]
        found: Any = run_tasks(call, jobs, self.training.n_jobs, local=True)
        ridges, trees = found
        return sorted(trees + ridges, key=lambda candidate: candidate.tried.owner)

    def _fit_ridges(self, estimators: Mapping[str, Any], seed: int) -> list[Candidate]:
        """Fit the ridge models, and the user's estimators."""
        blocks, recipe = self.views.blocks, self.recipe
        ridges = [
            ("kernel ridge", RidgeLearner(blocks), recipe.ridge_prior),
            ("focused kernel ridge", RidgeLearner(blocks, focused=True), recipe.focused_prior),
        ]
        given = [(name, SklearnLearner(estimator), 0.0) for name, estimator in estimators.items()]
        members = [(JOINT, *entry) for entry in [*ridges, *given]]
        members += [(view, *entry) for view in self._single_views for entry in ridges]
        n_jobs = self.training.n_jobs if estimators else _ridge_jobs(self.training)
        return self._run(members, generator(seed), n_jobs, "ridge models")

    def _fit_trees(self, seed: int) -> list[Candidate]:
        if not self.recipe.forest_prior:
            return []
        rng, n_jobs = generator(seed), self.training.n_jobs
        forests = self._run(
            [self._forest(view) for view in self._single_views], rng, n_jobs, "forests"
        )
        rest = [self._forest(JOINT, self._drawing_rates(forests) if forests else None)] + [
            (owner, "boosted trees", BoostingLearner(), _BOOSTING_PRIOR)
            for owner in [JOINT, *self._single_views]
            if self._n_units(owner) >= _FEWEST_TO_BOOST and not self.is_brief
        ]
        return forests + self._run(rest, rng, n_jobs, "trees")

    def _rows(self, owner: int) -> np.ndarray:
        return self.training.rows_with([] if owner == JOINT else [owner])

    def _n_units(self, owner: int) -> int:
        return len(np.unique(self.training.units[self._rows(owner)]))

    def _forest(self, owner: int, rates: np.ndarray | None = None) -> tuple[Any, ...]:
        learner = replace(
            self.recipe.forest,
            max_samples=min(_MANY_SAMPLES / self._n_units(owner), 1.0),
            feature_weights=rates,
            n_jobs=self.training.n_jobs,
        )
        return owner, "forest", learner, self.recipe.forest_prior

    def _drawing_rates(self, forests: Sequence[Candidate]) -> np.ndarray:
        """Have a cut try the features of narrow views more often, and of views that predict."""
        training, skills = self.training, []
        weights = training.filled(self.weights)
        for _, (view, _, (outputs,)) in forests:
            rows = np.flatnonzero(training.table.present[:, view] & training.is_judged)
            targets = training.pseudo_outcomes(rows, 0 * outputs, weights)
            centred = outputs - outputs.mean(axis=0)
            shared = max(np.vdot(centred, targets), 0)
            skills.append(shared * (shared / (np.vdot(centred, centred) or 1)) / len(rows))
        rates, best = np.zeros(len(training.schema.columns)), max(skills) or 1
        for view, skill in zip(self._single_views, skills, strict=True):
            columns = training.schema.columns_of([view])
            rates[columns] = (_SKILL_FLOOR + skill / best) / math.sqrt(len(columns))
        return rates

    def _run(
        self,
        members: Sequence[tuple[Any, ...]],
        rng: np.random.Generator,
        n_jobs: int | None,
        label: str,
    ) -> list[Candidate]:
        tasks = [(*member, draw_seed(rng)) for member in members]
        return list(
            run_tasks(
                self._fit_member, tasks, n_jobs, label=label, verbose=self.verbose, local=True
            )
        )

    def _fit_member(
        self, owner: int, name: str, learner: Learner, prior: float, seed: int
    ) -> Candidate:
        schema, rows = self.training.schema, self._rows(owner)
        if owner == JOINT:
            member = Member(name, (), rows, schema.columns_of(self.views.used), learner)
            shown = Choices.of(len(schema.views)).shown
        else:
            name = f"{name}: {list(schema.views)[owner]}"
            member = Member(name, (owner,), rows, schema.columns_of([owner]), learner)
            shown = np.ones((1, len(schema.views)), bool)
        fit: Any = learner.cross_validate(
            self.training, rows, member.columns, seed, self.weights, shown
        )
        return Candidate(
            member.fitted(fit.predictor), MemberPredictions(owner, prior, fit.held_out)
        )
