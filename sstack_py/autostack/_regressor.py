"""AutoStack for one number, or for a table of them."""

from __future__ import annotations

from copy import copy
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from .._errors import InputError, Option, number_within, whole_number
from ..blending import Calibration, Intervals, Trials
from ..data import UNCHECKED, Table, beside, is_checking
from ..learners import ForestLearner
from ..models import Regressor
from ..outcomes import (
    ManyNumbers,
    Numbers,
    Outcome,
    holds_many_outcomes,
    moments_of_outcomes,
    read_outcomes,
)
from ._base import N_TREES, AutoStack
from ._members import MemberFitter, Recipe
from .many import Rotated, fit_many

# For a normal outcome these are 2.6 standard deviations, and 80.
_FAR, _ABSURD = 1.6, 50


class AutoStackRegressor(Regressor, AutoStack, can=("intervals",)):
    """The recommended model: any pattern of views at fit and at prediction, and no tuning.

    It fits a forest, two ridge models and, with thousands of samples, boosted trees, on each view
    and on the whole table, and blends them on held-out predictions. For any subset of the views it
    predicts about as well as a model fitted on that subset.

    `y` may be a table of outcomes, with gaps and in any units, or a long table of sample, outcome
    and value. They are fitted together, and predictions are tables of samples by outcomes.

    Parameters
    ----------
    estimators : list or dict, optional
        scikit-learn estimators to add as members on the whole table.
    n_estimators : int, optional
        The trees in each forest; by default 150.
    views : dict, optional
        The views of one table, as `{name: columns}`.
    groups : str, optional
        The name of the column of `X` that holds each sample's patient.
    transform : dict, optional
        For any view, "relative", "clr", "log" or "rank"; each works within one sample.
    random_state : int, optional
        A seed, which gives the same result for any `n_jobs`.
    n_jobs : int, optional
        Threads; all cores by default.
    verbose : bool, optional
        Whether long work shows a progress bar; by default only on a terminal.

    Attributes
    ----------
    weights_ : Series
        The members' weights for a sample that has every view.
    held_out_ : DataFrame
        Each training sample's prediction by members and weights that did not see it. With over
        16,000 samples, it may hold only those of one validation set.
    outcome_quantiles_ : DataFrame
        For several outcomes: the quantiles of each, from 0.05 to 0.95, in training.
    telling_views_ : list
        The views whose absence predicts the outcome.
    presence_share_ : float
        The share of the outcome's variance that presence alone explains, if not by chance.

    Examples
    --------
    >>> import sstack_py as ss
    >>> views, y = ss.datasets.load_diabetes()
    >>> model = ss.AutoStackRegressor(random_state=0).fit(views, y)
    >>> list(model.predict_interval({"clinic": views["clinic"].head()}))
    ['lower', 'upper']
    """

    # A leaf of one sample would hold that patient's outcome.
    _recipe = Recipe(
        0.45, 0.3, 0.25, ForestLearner(N_TREES, "auto", min_samples_split=6, min_samples_leaf=2)
    )

    def _calibration(self, trials: Trials, y: np.ndarray) -> Calibration:
        return Intervals.of(trials)

    @property
    def _names(self) -> list[str]:
        """The outcomes' names, if there are several."""
        return self.outcome_.names if isinstance(self.outcome_, ManyNumbers) else []

    def _kind_of(self, X: Any, y: Any) -> type[Outcome]:
        return ManyNumbers if holds_many_outcomes(beside(X, y, "y")) else self.outcome_kind

    def _fit(self, fitter: MemberFitter, rng: np.random.Generator) -> Trials | None:
        if not (names := self._names):
            return super()._fit(fitter, rng)
        training = replace(fitter.training, validation_set=None)
        found = fit_many(
            replace(fitter, training=training), self._given_estimators(Numbers()), names, rng
        )
        self.members_, self.blend_, self.feature_shares_ = found[:3]
        y, weights, table = training.y, training.filled(fitter.weights), training.table
        self.held_out_ = pd.DataFrame(np.where(y == y, found.held_out, y), table.samples, names)
        self.training_outcomes_, self.presence_share_ = y, 0.0
        self.outcome_table_ = _scores_by_outcome(y, self.held_out_, weights)
        self.outcome_quantiles_ = _smoothed_quantiles(y, self.outcome_table_.index)
        self.telling_views_ = [
            name for name, tells in zip(self.schema_.views, found.telling, strict=True) if tells
        ]
        self.view_table_ = pd.DataFrame(
            {"n_samples": table.present.sum(axis=0), "held_out_r2": found.by_view},
            pd.Index(list(self.schema_.views), name="view"),
        )
        complete = self.blend_.weighing(np.ones((1, len(self.schema_.views))))[0][0]
        self.member_table_ = pd.DataFrame(
            {
                "n_samples": [*(member.n_samples for member in self.members_), self.n_samples_],
                "weight": [*complete, np.nan],
                "held_out_r2": [*complete * np.nan, self.outcome_table_["r2"].mean()],
            },
            pd.Index([*(member.name for member in self.members_), "stack"], name="member"),
        )
        return None

    def predict(self, X: Any, *, known: Any = None, samples: Any = None) -> Any:
        """Predict the outcome, or each of several.

        Parameters
        ----------
        X : dict of views, MuData, table or list of databases
            The samples, with any of the views of training.
        known : table, optional
            For a model of several outcomes: those that these samples already have, wide or long.
            They improve the predictions of the others, and come back as they were given.
        samples : list of ids, optional
            The samples to predict, in order. By default all: in the order of the first view that
            has every sample, and otherwise sorted.

        Returns
        -------
        Series, ndarray or DataFrame
            By sample id; for one table, an array in the order of its rows. For several outcomes,
            samples by outcomes.

        Examples
        --------
        >>> import sstack_py as ss
        >>> views, drugs = ss.datasets.make_drug_screen()
        >>> model = ss.AutoStackRegressor(n_estimators=20, random_state=0).fit(views, drugs)
        >>> model.predict(views, known=drugs[["drug1", "drug2"]]).shape
        (200, 12)
        """
        self._require_fit()
        if known is None and not self._names:
            return super().predict(X, samples=samples)
        table, with_ids = self._read_new(X, samples)
        if known is None:
            return self._as_table(self._outputs(table), table, with_ids)
        return self._as_table(
            self._given(table, self._read_known(X, known, table))[0], table, with_ids
        )

    def _read_known(self, X: Any, known: Any, table: Table) -> np.ndarray:
        outcome = self._many_outcomes(Option("known"))
        if known is None:
            return np.full((len(table.values), outcome.n_outputs), np.nan)
        values = read_outcomes(X, known, outcome, "known", table.samples, is_partial=True)
        if is_checking():
            _require_same_units(values, self.outcome_quantiles_)
        return values

    def _given(self, table: Table, known: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return self.blend_.updated(self._measured(table), self._outputs(table), known)

    def _as_table(self, values: np.ndarray, table: Table, with_ids: bool) -> Any:
        outcome = self._many_outcomes("")
        return (
            pd.DataFrame(values, table.samples, outcome.names)
            if with_ids or outcome.named
            else values
        )

    def _many_outcomes(self, asked: str | Option) -> Any:
        self._require_fit()
        if not self._names:
            raise InputError(
                asked, " is for a model that was fitted on a table of several outcomes."
            )
        return self.outcome_

    def predict_interval(
        self, X: Any, coverage: float = 0.9, *, known: Any = None, samples: Any = None
    ) -> Any:
        """Return bounds that hold the outcome with a given chance.

        The width comes from held-out errors. It grows when an informative view is absent or partly
        measured, and with the prediction if errors do.
        Coverage is an average over such samples, not a promise for each.

        Parameters
        ----------
        X, known, samples
            As for `predict`.
        coverage : float
            The chance, from 0.001 to 0.999999.

        Returns
        -------
        DataFrame or ndarray
            The `lower` and `upper` bounds; an array (samples, 2) if `X` is one table. For
            several outcomes, ``bounds["lower"]`` and ``bounds["upper"]`` are samples by outcomes.

        Examples
        --------
        >>> import sstack_py as ss
        >>> views, y = ss.datasets.load_diabetes()
        >>> model = ss.AutoStackRegressor(n_estimators=20).fit(views, y)
        >>> model.predict_interval(views, coverage=0.8).shape
        (442, 2)
        """
        coverage = number_within(coverage, "coverage", 0.001, 0.999999)
        table, with_ids = self._read_new(X, samples)
        if known is not None or self._names:
            outputs, sds = self._given(table, known := self._read_known(X, known, table))
            half_widths = sds * self.blend_.interval_factors(outputs, known, coverage)
            ends = {"lower": outputs - half_widths, "upper": outputs + half_widths}
            tables = {name: self._as_table(end, table, True) for name, end in ends.items()}
            return pd.concat(tables, axis=1, names=["bound", "outcome"])
        outputs = self._outputs(table)
        half_widths = self.blend_.half_widths(self._measured(table), outputs, coverage)
        bounds = outputs + np.outer(half_widths, [-1, 1])
        return pd.DataFrame(bounds, table.samples, ["lower", "upper"]) if with_ids else bounds

    def outcome_table(self) -> pd.DataFrame:
        """Say how well each of several outcomes is predicted, held out.

        Returns
        -------
        DataFrame
            For each outcome: its `n_samples`, its `mse`, `r2` (against its own mean) and the
            correlation `r`. An outcome whose `r2` is near 0 cannot be predicted from these views.

        Examples
        --------
        >>> import sstack_py as ss
        >>> model = ss.AutoStackRegressor(n_estimators=20).fit(*ss.datasets.make_drug_screen())
        >>> list(model.outcome_table())
        ['n_samples', 'mse', 'r2', 'r']
        """
        self._many_outcomes("outcome_table()")
        return self.outcome_table_.copy()

    def outcomes_to_measure(self, k: int = 10) -> pd.DataFrame:
        """Choose the outcomes that, once measured and given as `known`, say most about the rest.

        Parameters
        ----------
        k : int
            How many. Each is chosen for what it adds to the views and to those before it.

        Returns
        -------
        DataFrame
            By outcome, in the order chosen. `error_left` is the share of the other outcomes'
            squared error that is expected to be left, with this one and those above it known.
            `n_samples` is how many training samples had it.

        Examples
        --------
        >>> import sstack_py as ss
        >>> model = ss.AutoStackRegressor(n_estimators=20).fit(*ss.datasets.make_drug_screen())
        >>> model.outcomes_to_measure(3)["error_left"].is_monotonic_decreasing
        True
        """
        names = np.array(self._many_outcomes("outcomes_to_measure()").names, object)
        if (k := whole_number(k, "k")) >= len(names):
            raise InputError(Option("k"), f" must be under the {len(names)} outcomes; got {k}.")
        chosen, left = self.blend_.residuals.most_informative(k)
        counts = self.outcome_table_["n_samples"].to_numpy()[chosen]
        return pd.DataFrame(
            {"error_left": left, "n_samples": counts}, pd.Index(names[chosen], name="outcome")
        )

    def _for_outcome(self, name: Any) -> Any:
        if name is None and not self._names:
            return self
        outcome, one = self._many_outcomes(Option("outcome")), copy(self)
        if name is None:
            raise InputError(
                f"This model predicts {outcome.n_outputs} outcomes. Name one, as with ",
                Option("outcome", outcome.names[0]),
                ".",
            )
        at = outcome.position(name, Option("outcome"))
        one.outcome_, one.blend_ = Numbers(), self.blend_.only(at)
        parts: list[Any] = [member.predictor for member in self.members_]
        one.members_ = [
            replace(member, predictor=Rotated(part.inner, part.loadings[:, [at]]))
            for member, part in zip(self.members_, parts, strict=True)
        ]
        return one


def _smoothed_quantiles(y: np.ndarray, names: pd.Index) -> pd.DataFrame:
    """Return each outcome's quantiles: means of nearby ones, so that none is a sample's."""
    levels, nearby = np.arange(1, 20) / 20, np.linspace(-0.025, 0.025, 5)
    quantiles = pd.DataFrame(y).quantile((levels[:, None] + nearby).ravel()).to_numpy()
    return pd.DataFrame(
        quantiles.reshape(len(levels), len(nearby), -1).mean(axis=1).T, names, levels
    )


def _require_same_units(known: np.ndarray, quantiles: pd.DataFrame) -> None:
    """One outcome may well be extreme, but hardly most of them."""
    low, middle, high = quantiles[[0.05, 0.5, 0.95]].to_numpy().T
    reach = np.where(known < middle, middle - low, high - middle)
    # From the median, in units of the distance to the outer quantile, or of half of the range.
    distances = np.abs(known - middle) / np.maximum(reach, (high - low) / 2 + 1e-300)
    distances[:, high == low] = np.nan
    is_far, count = distances > _FAR, (distances == distances).sum()
    if (count >= 3 and is_far.sum() > 2 * count / 3) or (distances > _ABSURD).any():
        at = np.unravel_index(np.nanargmax(distances), distances.shape)
        raise InputError(
            Option("known"),
            f" seems to be in other units than training's: {quantiles.index[at[1]]!r} is "
            f"{known[at]:.3g}, where nine in ten training samples had {low[at[1]]:.3g} to "
            f"{high[at[1]]:.3g}. Convert it or, if it is right, ",
            UNCHECKED,
            ".",
        )


def _scores_by_outcome(y: np.ndarray, held_out: pd.DataFrame, weights: np.ndarray) -> pd.DataFrame:
    rows = []
    for own, predicted in zip(y.T, held_out.to_numpy().T, strict=True):
        known = own == own
        scored = own[known], predicted[known, None], weights[known]
        rows.append(
            [
                known.sum(),
                *(
                    Numbers().score(name, *scored) if known.any() else np.nan
                    for name in ("mse", "r")
                ),
            ]
        )
    table = pd.DataFrame(
        rows, held_out.columns.rename("outcome"), ["n_samples", "mse", "r"]
    ).astype(float)
    variances = moments_of_outcomes(y, weights)[1] ** 2
    table.insert(2, "r2", 1 - table["mse"] / np.where(variances > 0, variances, np.nan))
    return table.astype({"n_samples": int})
