"""What AutoStack does for every kind of outcome."""

from __future__ import annotations

import warnings
from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from .._errors import InputError, InputWarning, Phrase, some
from .._tasks import Seed, draw_seed, generator, one_blas_thread
from ..blending import JOINT, Absence, Blend, Calibration, Trials
from ..data import Views, is_checking
from ..learners import Training, named_estimators
from ..models import Blended, Regressed, Summary, presence_note, presence_share, regress
from ..outcomes import Outcome
from ._members import MemberFitter, Recipe, ScaledViews, with_inner_folds

N_TREES = 150  # More no longer improve the blend.
_FEWEST_SAMPLES = 5


class AutoStack(Blended, can=("summary",)):
    _recipe: ClassVar[Recipe]
    telling_views_: list[str]

    def __init__(
        self,
        *,
        estimators: Any = None,
        n_estimators: int | None = None,
        views: Views = None,
        groups: Any = None,
        transform: Any = None,
        random_state: Seed = None,
        n_jobs: int | None = None,
        verbose: bool | None = None,
    ) -> None:
        self._store(locals())

    def fit(self, X: Any, y: Any, groups: Any = None, sample_weight: Any = None) -> Self:
        """Fit each member once, and the blend on their held-out predictions.

        Parameters
        ----------
        X, y
            The views and the outcome; see the input rules.
        groups : array-like, optional
            Each sample's patient. Held-out predictions keep a group whole.
        sample_weight : array-like, optional
            How much each sample counts, in the members, the blend and the errors that it claims.
            Only their ratios matter, and a sample of weight 0 is left out.

        Returns
        -------
        self
            The fitted model.

        Examples
        --------
        >>> import sstack_py as ss
        >>> views, y = ss.datasets.load_diabetes()
        >>> ss.AutoStackRegressor(n_estimators=20).fit(views, y).n_samples_
        442
        """
        data, rng = self._read(X, y, groups, sample_weight), generator(self.random_state)
        training, weights = Training.of(data, self.n_jobs).without_weightless(data.weights)
        if (n := len(training.y)) < _FEWEST_SAMPLES:
            raise InputError(f"AutoStack needs at least {_FEWEST_SAMPLES} samples; got {n}.")
        training, recipe = with_inner_folds(training, draw_seed(rng)), self._recipe
        if self.n_estimators is not None:
            recipe = recipe._replace(forest=replace(recipe.forest, n_estimators=self.n_estimators))
        with one_blas_thread():
            views = ScaledViews.of(training, rng)
            views.warn_of_unused(training)
            self._fit(MemberFitter(training, views, weights, recipe, self.verbose), rng)
        if self.telling_views_ and is_checking():
            warnings.warn(InputWarning(*self._absence_note()), stacklevel=2)
        return self

    def _fit(self, fitter: MemberFitter, rng: np.random.Generator) -> Any:
        """Fit the members and the blend, and return the blend's trials."""
        training, candidates = (
            fitter.training,
            fitter.fit(self._given_estimators(self.outcome_), rng),
        )
        self.feature_shares_ = fitter.views.feature_shares(training, fitter.weights)
        found = regress(training, fitter.weights, candidates, self.feature_shares_, draw_seed(rng))
        y = training.y[training.is_judged]
        self.blend_ = Blend(found.regression, self._calibration(found.trials, y))
        self.members_ = [member for member, _ in candidates]
        self.presence_share_ = presence_share(training)
        self._describe(found, y, training.table.samples[training.is_judged])
        return found.trials

    def _given_estimators(self, one: Outcome) -> dict[str, Any]:
        return (
            {} if self.estimators is None else named_estimators(self.estimators, one, "estimators")
        )

    def _calibration(self, trials: Trials, y: np.ndarray) -> Calibration:
        raise NotImplementedError

    def _describe(self, found: Regressed, y: np.ndarray, samples: pd.Index) -> None:
        """Keep the held-out predictions, and the tables of the views and of the members."""
        _, trials, held_out = found
        names, weights = pd.Index(list(self.schema_.views), name="view"), held_out.weights
        # Each view alone and, last, all together; NaN where a sample lacks the view.
        outputs = np.full((len(names) + 1, *held_out.targets.shape), np.nan)
        sums = self.blend_.calibration.of_trials(trials)
        outputs[trials.views, trials.rows] = self._from_additive(sums)
        counts = {member.views: member.n_samples for member in self.members_}
        columns = {
            "n_samples": [
                counts.get((view,), np.count_nonzero(own))
                for view, own in enumerate(held_out.measured.T)
            ],
            **self._scores(outputs[:JOINT], y, weights),
            "share": found.regression.view_shares(),
        }
        self.view_table_ = pd.DataFrame(columns, names)
        self.telling_views_ = names[Absence.of(held_out).is_informative].tolist()

        has = np.column_stack([held_out.measured > 0, np.ones(len(y), bool)]).T[held_out.owners]
        members = np.where(has[:, :, None], held_out.outputs, np.nan)
        self._describe_members(np.array([*members, outputs[JOINT]]), y, samples, weights)

    def _describe_members(
        self, unseen: np.ndarray, y: np.ndarray, samples: pd.Index, weights: np.ndarray
    ) -> None:
        """`unseen` is the members' held-out outputs, and then the stack's."""
        complete = np.ones((1, len(self.schema_.views)))
        columns = {
            "n_samples": [*(member.n_samples for member in self.members_), self.n_samples_],
            "weight": [*self.blend_.member_weights(complete)[0], np.nan],
            **self._scores(unseen, y, weights),
        }
        names = pd.Index([*(member.name for member in self.members_), "stack"], name="member")
        self.member_table_ = pd.DataFrame(columns, names)
        outputs = self.outcome_.member_columns(["prediction"]).get_level_values(-1)
        self.held_out_, self.training_outcomes_ = pd.DataFrame(unseen[-1], samples, outputs), y
        self._keep_held_out_risks(unseen[-1], y, samples, weights)

    def _keep_held_out_risks(
        self, outputs: np.ndarray, y: np.ndarray, samples: pd.Index, weights: np.ndarray | None
    ) -> None:
        """Models with risk groups fix them here."""

    def _scores(self, outputs: np.ndarray, y: np.ndarray, weights: np.ndarray) -> dict[str, Any]:
        outcome, known = self.outcome_.for_scoring(y), ~np.isnan(outputs[:, :, 0])
        found = outcome.score(outcome.loss, y, np.nan_to_num(outputs), known * weights)
        return {f"held_out_{outcome.loss}": found}

    def _absence_note(self) -> list[str | Phrase]:
        if not (views := vars(self).get("telling_views_")):
            return []
        return [
            f"Whether a sample has view(s) {some(views)} predicts its outcome. The model uses "
            "that, which is right where the assay is ordered as it was in training. For a cohort "
            "that has no such assay, leave the view out altogether, ",
            Phrase(
                "with no key or columns for it",
                "with no element or columns for it",
                "with no file for it",
            ),
            ": it is then predicted as by a model that never had the view.",
        ]

    def member_table(self) -> pd.DataFrame:
        """Return each member's samples, weight when all views are there, and held-out score.

        The score is the MSE, the Brier score or the concordance, over the member's own samples.

        Returns
        -------
        DataFrame
            A row for each member, and `stack` last.

        Examples
        --------
        >>> import sstack_py as ss
        >>> views, y = ss.datasets.load_diabetes()
        >>> model = ss.AutoStackRegressor(n_estimators=20).fit(views, y)
        >>> list(model.member_table())
        ['n_samples', 'weight', 'held_out_mse']
        """
        self._require_fit()
        return self.member_table_.copy()

    def view_table(self) -> pd.DataFrame:
        """Return each view's samples, its held-out score alone, and its share of the prediction.

        The share is of the variance that the views' own predictions explain together. Views that
        echo each other divide their share; `view_value` says what doing without one would cost.

        Returns
        -------
        DataFrame
            A row for each view.

        Examples
        --------
        >>> import sstack_py as ss
        >>> views, y = ss.datasets.load_diabetes()
        >>> model = ss.AutoStackRegressor(n_estimators=20).fit(views, y)
        >>> model.view_table()['n_samples'].tolist()
        [442, 354, 221]
        """
        self._require_fit()
        return self.view_table_.copy()

    @property
    def weights_(self) -> pd.Series:
        return self.member_table_["weight"].iloc[:-1].rename_axis(None)

    def summary(self) -> Summary:
        """Return a readable account of the outcome and the views, and say if absence tells.

        Returns
        -------
        str
            Text that shows as itself at a prompt.

        Examples
        --------
        >>> import sstack_py as ss
        >>> views, y = ss.datasets.load_diabetes()
        >>> model = ss.AutoStackRegressor(n_estimators=20).fit(views, y)
        >>> model.summary().splitlines()[0]
        'AutoStack.'
        """
        self._require_fit()
        stack = self.member_table_.iloc[-1]
        overall = pd.DataFrame([stack.drop("weight")], ["all, as they fall"])
        table = pd.concat([self.view_table_, overall]).astype({"n_samples": int})
        return self._summary(
            "AutoStack",
            "Scores are held out: a view's is for that view alone, over the samples that have it. "
            "member_table() lists the members and their weights.",
            "".join(map(str, self._absence_note())),
            presence_note(self.presence_share_),
            table=table,
        )
