"""The forest for the time to an event."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from .._tasks import Seed, draw_seed, one_blas_thread
from ..blending import JOINT, Blend, Choices, FeatureShares, MemberPredictions, RelativeRisk
from ..data import Views
from ..learners import ForestLearner, Training, out_of_bag
from ..outcomes import Labelled
from ._blended import BlendedSurvival, Candidate, for_trend, regress
from ._forests import OneForest
from ._members import FittedMember


class ForestSurvival(BlendedSurvival, OneForest):
    """The same forest for the time to an event, with censoring.

    A leaf holds observed over expected events, so a cut's gain is close to the log-rank
    statistic. Its risks and curves are calibrated out of bag, for any pattern of views, as
    AutoStack's are. A second, smaller forest lets the curves cross.

    Parameters
    ----------
    n_estimators : int
        The number of trees.
    max_features : int, float, "sqrt", "log2", "auto" or None
        Features tried at each cut; "auto" is a third, and at most three times the square root.
    min_events_leaf : float
        The fewest expected events in a leaf.
    min_samples_split, min_samples_leaf, max_depth, max_samples
        As for `ForestRegressor`.
    risk_quantiles, views, groups, transform, random_state, n_jobs, verbose
        As for `AutoStackSurvival`.

    Attributes
    ----------
    oob_prediction_ : ndarray
        Out-of-bag log relative risks, for `oob_samples_`.
    oob_score_ : float
        Their concordance.
    feature_importances_ : ndarray
        Each feature's share of the gain of all cuts.
    last_follow_up_ : float
        The longest time in training.

    Examples
    --------
    >>> import sstack_py as ss
    >>> views, y = ss.datasets.make_survival()
    >>> model = ss.ForestSurvival(100, random_state=0).fit(views, y)
    >>> model.predict_survival(views, [1, 5]).shape
    (300, 2)
    """

    # The curves are calibrated out of bag, and leaves are limited by their events.
    bootstrap, min_weight_fraction_leaf, _finds_views = True, 0.0, True

    def __init__(
        self,
        n_estimators: int = 500,
        *,
        max_features: Any = "auto",
        min_events_leaf: float = 3.0,
        min_samples_split: int = 2,
        min_samples_leaf: int = 1,
        max_depth: int | None = None,
        max_samples: float | None = None,
        risk_quantiles: Any = None,
        views: Views = None,
        groups: Any = None,
        transform: Any = None,
        random_state: Seed = None,
        n_jobs: int | None = None,
        verbose: bool | None = None,
    ) -> None:
        self._store(locals())

    def _learner(self, training: Training, rows: np.ndarray) -> ForestLearner:
        return replace(super()._learner(training, rows), min_events_leaf=self.min_events_leaf)

    def _fit(self, data: Labelled, rng: np.random.Generator) -> None:
        training, weights = Training.of(data, self.n_jobs).without_weightless(data.weights)
        rows, columns = np.arange(len(training.y)), np.arange(len(self.schema_.columns))
        learner, shown = self._learner(training, rows), Choices.of(len(self.schema_.views)).shown

        def grown(learner: ForestLearner, training: Training) -> tuple[list[Candidate], np.ndarray]:
            forest = learner.grow(training, rows, columns, draw_seed(rng), weights)
            fit: Any = out_of_bag(forest, training, rows, shown)
            member = FittedMember("forest", (), len(rows), fit.predictor)
            return [Candidate(member, MemberPredictions(JOINT, 1.0, fit.held_out))], forest.gains

        def fit_trend(of_trend: Training) -> list[Candidate]:
            return grown(for_trend(learner), of_trend)[0]

        candidates, self.feature_importances_ = grown(learner, training)
        self.members_ = [candidates[0].member]
        self.feature_shares_ = FeatureShares.of(training.table, self.feature_importances_)
        with one_blas_thread():
            found = regress(training, weights, candidates, self.feature_shares_, draw_seed(rng))
            self.blend_ = Blend(found.regression, RelativeRisk.of(found.trials, training.y))
            self._fit_curves(training, weights, found.trials, fit_trend, draw_seed(rng))
        risks = self.blend_.calibration.of_trials(found.trials)[rows]
        self.oob_samples_, self.oob_prediction_ = training.table.samples, risks[:, 0]
        self.oob_score_ = float(data.outcome.score("concordance", training.y, risks, weights))
        self._keep_held_out_risks(risks, training.y, training.table.samples, weights)
