"""Boosting over views that share one set of sample weights."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, Self

import numpy as np
import pandas as pd

from .._errors import InputError, Option, number_within, one_of, whole_number
from .._tasks import Seed, draw_seed, generator, one_blas_thread, progress, run_tasks
from ..data import Table, Views
from ..learners import ForestLearner, Learner, Predictor, SklearnLearner, Training, require_kind
from ..models import Classifier, Member, Summary, Weighing, member_on_views
from ._bandit import EveryView, Exp3P
from ._rules import Update, published_rule, within_view_rule

_LIGHTEST_WEIGHT = 1e-12


class _SharedWeightBoosting(Classifier, can=("summary", "weighing")):
    def _chooser(self, n_views: int, n_rounds: int) -> EveryView:
        return EveryView(n_views)

    def _keep_choices(self, chooser: Any, names: list[str]) -> None:
        pass

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Run the boosting rounds.

        Parameters
        ----------
        X, y
            The views and the outcome; see the input rules.
        groups : array-like, optional
            Each sample's patient.

        Returns
        -------
        self

        Examples
        --------
        >>> import sstack_py as ss
        >>> views, y = ss.datasets.load_breast_cancer()
        >>> ss.IRBoostSHClassifier(3, n_trees=5).fit(views, y).n_samples_
        569
        """
        one_of(self.edge, "edge", ("oob", "training"))
        one_of(self.voting, "voting", ("soft", "hard"))
        n_rounds = whole_number(self.n_estimators, "n_estimators")
        training = Training.of(self._read(X, y, groups), self.n_jobs)
        rng = generator(self.random_state)
        learner = self._learner(training)
        in_use = np.flatnonzero(training.table.present.any(axis=0))
        views = [member_on_views(training, [view], learner) for view in in_use.tolist()]
        chooser = self._chooser(len(views), n_rounds)

        weights = [np.full(len(training.y), 1 / len(training.y))]
        members, rounds = [], []
        with one_blas_thread():
            for _ in progress(range(n_rounds), n_rounds, "rounds", self.verbose):
                tried = chooser.choose(rng)
                tasks = [(views[at], draw_seed(rng)) for at in tried]
                shared = (training, weights[-1])
                found = list(
                    run_tasks(self._try_view, tasks, self.n_jobs, shared=shared, local=True)
                )
                best = int(np.argmax([update.edge for _, update in found]))
                view, (predictor, update) = views[tried[best]], found[best]
                chooser.reward(tried[best], update.edge)
                weights.append(update.weights)
                members.append(view.fitted(predictor))
                rounds.append((view.name, update.edge, update.alpha))
            # A view whose alphas are all 0 still gets a member, for samples with no other view.
            voted = {name for name, _, alpha in rounds if alpha > 0}
            for view in (view for view in views if view.name not in voted):
                fit = learner.fit(training, view.rows, view.columns, draw_seed(rng))
                members.append(view.fitted(fit.predictor))

        numbers = pd.RangeIndex(1, n_rounds + 1, name="round")
        self.history_ = pd.DataFrame(rounds, numbers, ["view", "edge", "alpha"])
        self.sample_weights_ = np.array(weights)
        self.class_prior_ = training.targets.values.mean(axis=0)
        self._keep_choices(chooser, [view.name for view in views])
        self.members_ = members
        return self

    def _learner(self, training: Training) -> Learner:
        if self.estimator is not None:
            require_kind(self.estimator, self.outcome_, "estimator")
            return SklearnLearner(self.estimator)
        n_trees = whole_number(self.n_trees, "n_trees")
        return ForestLearner(n_trees, self.max_features, n_jobs=self.n_jobs)

    def _try_view(
        self, training: Training, weights: np.ndarray, view: Member, seed: int
    ) -> tuple[Predictor, Update]:
        # A mean of 1 leaves a learner's penalty as strong as it is without weights.
        scaled = np.maximum(weights / weights[view.rows].mean(), _LIGHTEST_WEIGHT)
        fit = view.learner.fit(
            training, view.rows, view.columns, seed, weights=scaled, held_out=self.edge == "oob"
        )
        predictor, outputs = fit.predictor, fit.held_out
        if outputs is None:
            outputs = predictor.predict(training.table.values, view.rows)
        signs = np.zeros(len(weights))
        is_right = outputs.argmax(axis=1) == training.y[view.rows]
        signs[view.rows] = np.where(is_right, 1, -1) * ~np.isnan(outputs[:, 0])
        rule = within_view_rule if self.edge == "oob" else published_rule
        return predictor, rule(weights, signs, len(self.classes_))

    def _stages(self, predictions: np.ndarray, available: np.ndarray) -> Iterator[np.ndarray]:
        """Yield the summed votes after each round; the array is reused."""
        n_rounds, votes = len(self.history_), np.zeros(predictions.shape[1:])
        for at, alpha in enumerate(self.history_["alpha"].tolist()):
            outputs = predictions[at]
            if self.voting == "hard":
                outputs = (
                    np.eye(self.outcome_.n_outputs)[outputs.argmax(axis=1)] * available[:, at, None]
                )
            votes += alpha * outputs
            if at == n_rounds - 1:
                no_vote = ~votes.any(axis=1)
                votes[no_vote] = predictions[n_rounds:, no_vote].sum(axis=0)
            yield votes

    def _shares(self, votes: np.ndarray) -> np.ndarray:
        votes = np.where(votes.any(axis=1, keepdims=True), votes, self.class_prior_)
        return votes / votes.sum(axis=1, keepdims=True)

    def _combine(
        self, predictions: np.ndarray, available: np.ndarray, measured: np.ndarray
    ) -> np.ndarray:
        *_, votes = self._stages(predictions, available)
        return self._shares(votes)

    def weighing(self, table: Table) -> Weighing:
        """Each member's probabilities sum to 1, so soft votes are a weighted mean of them."""
        if self.voting == "hard":
            raise InputError(
                "Hard votes are no sum of the features' contributions. Fit with ",
                Option("voting", "soft"),
                ", or use importance, which works for every model.",
            )
        available, n_rounds = self._available(table), len(self.history_)
        alphas = np.zeros(available.shape)
        alphas[:, :n_rounds] = available[:, :n_rounds] * self.history_["alpha"].to_numpy()
        no_vote = ~alphas.any(axis=1)
        alphas[no_vote, n_rounds:] = available[no_vote, n_rounds:]
        totals = alphas.sum(axis=1, keepdims=True)
        weights = alphas / np.where(totals > 0, totals, 1)
        return Weighing(weights, (totals == 0) * self.class_prior_, self.outcome_.scale)

    def staged_predict_proba(self, X: Any) -> Iterator[Any]:
        """Yield the probabilities after each round. Before any vote, they are the class shares.

        Parameters
        ----------
        X : dict of views, list of databases, or table
            The samples, as for `predict`.

        Yields
        ------
        ndarray or DataFrame

        Examples
        --------
        >>> import sstack_py as ss
        >>> views, y = ss.datasets.load_breast_cancer()
        >>> model = ss.IRBoostSHClassifier(3, n_trees=5).fit(views, y)
        >>> [stage.shape for stage in model.staged_predict_proba(views)]
        [(569, 2), (569, 2), (569, 2)]
        """
        table, with_ids = self._read_new(X)
        for votes in self._stages(*self._member_outputs(table)):
            yield self._as_probabilities(self._shares(votes), table, with_ids)

    def staged_predict(self, X: Any) -> Iterator[Any]:
        """Yield the likeliest class after each round.

        Parameters
        ----------
        X : dict of views, list of databases, or table
            The samples, as for `predict`.

        Yields
        ------
        ndarray or Series

        Examples
        --------
        >>> import sstack_py as ss
        >>> views, y = ss.datasets.load_breast_cancer()
        >>> model = ss.IRBoostSHClassifier(3, n_trees=5).fit(views, y)
        >>> len(list(model.staged_predict(views)))
        3
        """
        return map(self._as_labels, self.staged_predict_proba(X))

    @property
    def view_relevance_(self) -> pd.DataFrame:
        """Each view's share of the rounds, as in the paper, and of the summed alphas."""
        alphas = self.history_.groupby("view")["alpha"]
        totals = pd.DataFrame({"share_of_rounds": alphas.size(), "share_of_alpha": alphas.sum()})
        totals = totals.reindex(pd.Index(list(self.schema_.views), name="view"))
        return (totals / totals.sum()).fillna(0.0)

    def member_table(self) -> pd.DataFrame:
        """Return each view's samples and relevance.

        Returns
        -------
        DataFrame

        Examples
        --------
        >>> import sstack_py as ss
        >>> views, y = ss.datasets.load_breast_cancer()
        >>> model = ss.IRBoostSHClassifier(3, n_trees=5).fit(views, y)
        >>> list(model.member_table())
        ['n_samples', 'share_of_rounds', 'share_of_alpha']
        """
        self._require_fit()
        counts = pd.Series({member.name: member.n_samples for member in self.members_})
        table = self.view_relevance_
        table.insert(0, "n_samples", counts.reindex(table.index, fill_value=0))
        return table

    def summary(self) -> Summary:
        """Return a readable account of the views' relevance.

        Returns
        -------
        str

        Examples
        --------
        >>> import sstack_py as ss
        >>> views, y = ss.datasets.load_breast_cancer()
        >>> model = ss.IRBoostSHClassifier(3, n_trees=5).fit(views, y)
        >>> model.summary().splitlines()[0]
        '3 rounds of boosting, oob edges.'
        """
        self._require_fit()
        return self._summary(f"{len(self.history_)} rounds of boosting, {self.edge} edges")


class IRBoostSHClassifier(_SharedWeightBoosting):
    """irBoost.SH: each round, a bandit picks one view and a learner is fitted on those who have it.

    rBoost.SH is `IRBoostSHClassifier(edge="training", voting="hard")` on two classes and
    complete views.

    Parameters
    ----------
    n_estimators : int
        The number of rounds.
    estimator : classifier, optional
        A scikit-learn classifier that takes `sample_weight`, in place of the forest.
    n_trees : int
        The number of trees in each round's forest.
    max_features : int, float, "sqrt", "log2" or None
        The features tried at each cut: a number, a share, or None for all.
    edge : {"oob", "training"}
        "oob" judges a round by its out-of-bag votes within the view. "training" is the published
        rule, under which a forest is always right and little is boosted.
    voting : {"soft", "hard"}
        Whether to add up probabilities or labels.
    sigma : float
        The bandit's optimism about views that it has seldom tried.
    gamma : float
        The share of its choices that are uniform.
    views, groups, transform, random_state, n_jobs, verbose
        As for `AutoStackRegressor`.

    Attributes
    ----------
    history_ : DataFrame
        The view, edge and alpha of each round.
    view_relevance_ : DataFrame
        Each view's share of the rounds, and of the alphas.
    sample_weights_ : ndarray
        The samples' weights before each round, and after the last.
    view_probabilities_ : DataFrame
        The chances with which each round's view was drawn.

    Examples
    --------
    >>> import sstack_py as ss
    >>> views, y = ss.datasets.load_breast_cancer()
    >>> model = ss.IRBoostSHClassifier(5, n_trees=10, random_state=0).fit(views, y)
    >>> model.predict_proba(views).shape
    (569, 2)
    """

    def __init__(
        self,
        n_estimators: int = 50,
        *,
        estimator: Any = None,
        n_trees: int = 50,
        max_features: Any = "sqrt",
        edge: str = "oob",
        voting: str = "soft",
        sigma: float = 0.15,
        gamma: float = 0.3,
        views: Views = None,
        groups: Any = None,
        transform: Any = None,
        random_state: Seed = None,
        n_jobs: int | None = None,
        verbose: bool | None = None,
    ) -> None:
        self._store(locals())

    def _chooser(self, n_views: int, n_rounds: int) -> Exp3P:
        sigma = number_within(self.sigma, "sigma", 0, 1e6)
        return Exp3P(n_views, n_rounds, sigma, number_within(self.gamma, "gamma", 0, 1))

    def _keep_choices(self, chooser: Exp3P, names: list[str]) -> None:
        self.view_probabilities_ = pd.DataFrame(chooser.history, self.history_.index, names)


class BoostSHClassifier(_SharedWeightBoosting):
    """Boost.SH: each round fits every view and keeps the one with the largest edge.

    Parameters
    ----------
    n_estimators, estimator, n_trees, max_features, edge, voting
        As for `IRBoostSHClassifier`.
    views, groups, transform, random_state, n_jobs, verbose
        As for `AutoStackRegressor`.

    Attributes
    ----------
    history_, view_relevance_, sample_weights_
        As for `IRBoostSHClassifier`.

    Examples
    --------
    >>> import sstack_py as ss
    >>> views, y = ss.datasets.load_breast_cancer()
    >>> model = ss.BoostSHClassifier(5, n_trees=10, random_state=0).fit(views, y)
    >>> model.predict_proba(views).shape
    (569, 2)
    """

    def __init__(
        self,
        n_estimators: int = 50,
        *,
        estimator: Any = None,
        n_trees: int = 50,
        max_features: Any = "sqrt",
        edge: str = "oob",
        voting: str = "soft",
        views: Views = None,
        groups: Any = None,
        transform: Any = None,
        random_state: Seed = None,
        n_jobs: int | None = None,
        verbose: bool | None = None,
    ) -> None:
        self._store(locals())
