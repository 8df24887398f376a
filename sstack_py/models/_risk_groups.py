"""Risk groups whose cut-offs were fixed on the training samples' held-out risks."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from .._errors import InputError, Option
from ._base import MemberModel

_NAMES = {2: ["low", "high"], 3: ["low", "middle", "high"]}


def risk_groups(risks: np.ndarray, cutoffs: np.ndarray) -> pd.Categorical:
    """Return ordered groups. A risk that is exactly at a cut-off is in the lower one."""
    between = [f"middle {number}" for number in range(1, len(cutoffs))]
    names = _NAMES.get(len(cutoffs) + 1, ["low", *between, "high"])
    codes = np.where(np.isnan(risks), -1, np.searchsorted(cutoffs, risks))
    return pd.Categorical.from_codes(codes, names, ordered=True)


def checked_quantiles(given: Any) -> np.ndarray:
    if given is None:
        return np.array([1, 2]) / 3
    quantiles = pd.to_numeric(np.atleast_1d(given).ravel(), errors="coerce").astype(float)
    if not len(quantiles) or not (np.diff(np.r_[0, quantiles, 1]) > 0).all():
        raise InputError(
            Option("risk_quantiles"),
            f" must be rising numbers between 0 and 1, such as 0.5 and 0.9; got {given!r}.",
        )
    return quantiles


class WithRiskGroups(MemberModel, can=("groups",)):
    """A model of survival or of two classes, whose `fit` calls `_keep_held_out_risks`."""

    risk_quantiles: Any = None

    def _risks(self, outputs: np.ndarray) -> np.ndarray | None:
        """Return the risk in (samples, outputs), or None if this outcome has no one risk."""
        if outputs.shape[1] == 1:
            return outputs[:, 0]
        outcome: Any = self.outcome_
        return outputs[:, outcome.positive_class(np.arange(2))] if outputs.shape[1] == 2 else None

    def _keep_held_out_risks(
        self, outputs: np.ndarray, y: np.ndarray, samples: pd.Index, weights: np.ndarray | None
    ) -> None:
        """Fix the cut-offs, given each training sample's held-out outputs, or NaN."""
        quantiles, risks = checked_quantiles(self.risk_quantiles), self._risks(outputs)
        if risks is None or not (known := ~np.isnan(risks)).any():
            return
        counts = np.ones(len(risks)) if weights is None else weights
        self.risk_cutoffs_ = np.quantile(
            risks[known], quantiles, weights=counts[known], method="inverted_cdf"
        )
        columns = {"risk": risks, **self.outcome_.observed_columns(y)}
        self.held_out_risks_ = pd.DataFrame(columns, samples)[known]

    @property
    def held_out_groups_(self) -> pd.Series:
        """The training samples' risk groups, by risks from fits that did not see them."""
        risks = self.held_out_risks_["risk"]
        groups = risk_groups(risks.to_numpy(), self.risk_cutoffs_)
        return pd.Series(groups, risks.index, name="group")

    def predict_group(self, X: Any, *, samples: Any = None) -> pd.Series:
        """Predict the risk group, by the cut-offs `risk_cutoffs_` that were fixed in training.

        They are thirds of the training samples' held-out risks, unless `risk_quantiles` gave
        others. For two classes, the risk is the positive one's probability.

        Parameters
        ----------
        X, samples
            As for `predict`.

        Returns
        -------
        Series
            Ordered categories, `low`, `middle` and `high`, by sample id.

        Examples
        --------
        >>> import sstack_py as ss
        >>> views, y = ss.datasets.make_survival()
        >>> model = ss.ForestSurvival(50, risk_quantiles=0.5, random_state=0).fit(views, y)
        >>> model.predict_group(views).cat.categories.tolist()
        ['low', 'high']
        """
        table, _ = self._read_new(X, samples)
        if (risks := self._risks(self._outputs(table))) is None:
            raise InputError("Risk groups are for survival or two classes; this model has more.")
        if "risk_cutoffs_" not in vars(self):
            raise InputError(
                "This model has no cut-offs: it was saved before release 0.3.0, or fitted without "
                "out-of-bag predictions. Fit it again."
            )
        return pd.Series(risk_groups(risks, self.risk_cutoffs_), table.samples, name="group")
