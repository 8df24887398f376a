"""The results of `compare` and `validate`, and how they print."""

from __future__ import annotations

import textwrap
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from .._errors import InputError, Option, some
from ..outcomes import Outcome
from ._risk_groups import RiskGroups, observed_risk_groups
from ._summary import Summarised
from ._task_rules import TASK_RULES, horizon_of


def of_model(predictions: pd.DataFrame, model: str | None) -> pd.DataFrame:
    """Return one model's predictions, by default the first's, with each sample once."""
    names = predictions["model"].unique().tolist()
    model = names[0] if model is None else model
    if model not in names:
        raise InputError(Option("model"), f" must be one of {some(names, 40)}; got {model!r}.")
    return predictions[predictions["model"] == model].drop_duplicates("sample")


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Predicted:
    """Predictions for samples that the models did not see, beside their outcomes."""

    predictions: pd.DataFrame
    levelled: pd.DataFrame  # the same, with the folds' models brought to one mean
    outcome: Outcome

    @property
    def classes(self) -> np.ndarray | None:
        return getattr(self.outcome, "labels", None)

    @property
    def pos_label(self) -> Any:
        return self.outcome.pos_label

    @property
    def horizon(self) -> float | None:
        return horizon_of(self.outcome)

    def risk_groups(self, model: str | None = None, n_groups: int | None = None) -> RiskGroups:
        """Return the survival that was observed in groups of predicted risk.

        Parameters
        ----------
        model : str, optional
            Whose risks; by default the first model's.
        n_groups : int, optional
            By default a validated model's own groups, whose cut-offs were fixed in training, and
            thirds of a comparison's out-of-fold risks. Another number makes equal groups.

        Returns
        -------
        RiskGroups

        Examples
        --------
        >>> import sstack_py as ss
        >>> result = ss.compare(*ss.datasets.make_survival(), ["linear"], repeats=1)
        >>> result.risk_groups().table["group"].tolist()
        ['low', 'middle', 'high']
        """
        if "event" not in self.levelled:
            raise InputError(f"Risk groups are for survival; these predict {self.outcome.noun}.")
        return observed_risk_groups(of_model(self.levelled, model), n_groups)

    def _cells(self, table: pd.DataFrame, rows: list[str], columns: str) -> str:
        """Lay scores out as text, each with its interval, in the order of the table."""
        cells: dict[str, dict[str, str]] = {}
        for row in table.to_dict("records"):
            digits = self.outcome.metrics[row["metric"]].digits
            text = "–" if pd.isna(row["value"]) else format(row["value"], digits)
            if pd.notna(row["low"]):
                text += " [{low:{0}}, {high:{0}}]".format(digits, **row)
            label = f"{row[rows[0]]} ({row[rows[1]]})" if len(rows) > 1 else row[rows[0]]
            cells.setdefault(row[columns], {})[label] = text
        return pd.DataFrame(cells).to_string()

    def _printed(self, table: pd.DataFrame) -> pd.DataFrame:
        return table[[self.outcome.metrics[name].printed for name in table["metric"]]]


def _wrapped(notes: list[str]) -> list[str]:
    return [textwrap.fill(note, 100, break_on_hyphens=False) for note in notes]


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Comparison(Predicted, Summarised):
    """What `compare` found. Each table is tidy.

    Attributes
    ----------
    table : DataFrame
        model, metric, value, low, high: the score of all out-of-fold predictions, averaged over
        repeats, with its 95% interval. What the samples are too few to estimate is NaN.
    by_level : DataFrame
        The same within each level of `by`, after the columns level and n_samples.
    by_outcome : DataFrame
        model, outcome, n_samples, mse, r2, r: for a table of outcomes, the scores that `table` has
        the means of. The predictions then have `observed_<outcome>` and `predicted_<outcome>`.
    predictions : DataFrame
        model, repeat, fold, sample, group (if any), observed (or time and event), predicted, and
        `proba_<class>` or `survival_<time>`.
    levelled : DataFrame
        The same with the folds' models brought to one mean, which is how they are ranked for r,
        AUC, concordance and the curves.
    fold_scores : DataFrame
        model, repeat, fold, metric, validation, training.
    tests : DataFrame
        metric, model_a, model_b, difference (a's value in `table` less b's), low, high, p_value,
        and p_adjusted (Benjamini-Hochberg, within the metric).
    gain : DataFrame
        If a model has only some views, one row on what the others add. `model` and `baseline` are
        one learner on all views and on `views`, and `difference` is that of their `metric`. `gain`
        is that difference with no credit for who was measured, with its low, high and p_value.
    net_benefit : DataFrame
        model, threshold, net_benefit: the decision curves, with "treat all" and "treat none". It
        is empty unless there is a positive class or a horizon.
    horizon : float or None
        The time at which survival was scored.
    classes, pos_label
        None unless the outcome has classes. Without `pos_label`, scores are means over classes.
    statement : str
        How the outcome was understood, in one line.
    notes : list of str
        What must be known to read the scores, such as that presence predicts the outcome.

    Examples
    --------
    >>> import sstack_py as ss
    >>> result = ss.compare(*ss.datasets.load_diabetes(), ["linear"], repeats=1)
    >>> list(result.table)
    ['model', 'metric', 'value', 'low', 'high']
    """

    table: pd.DataFrame
    by_level: pd.DataFrame
    by_outcome: pd.DataFrame
    fold_scores: pd.DataFrame
    tests: pd.DataFrame
    gain: pd.DataFrame
    net_benefit: pd.DataFrame
    statement: str
    notes: list[str]

    def _text(self) -> str:
        lines = [
            self.statement,
            f"{self.outcome.heading()}; {self.predictions['sample'].nunique()} samples, "
            f"{len(self.predictions.groupby(['repeat', 'fold']))} folds; 95% intervals.",
            self._cells(self._printed(self.table), ["model"], "metric"),
        ]
        if len(self.by_level):
            metric = TASK_RULES[self.outcome.task].headline
            table = self.by_level[self.by_level["metric"] == metric]
            lines += [f"\nWithin each level (samples), {metric}:"]
            lines += [self._cells(table, ["level", "n_samples"], "model")]
        return "\n".join(lines + _wrapped(self.notes))


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Validation(Predicted, Summarised):
    """What `validate` found. Each table is tidy.

    Attributes
    ----------
    table : DataFrame
        model, metric, value, low, high: each score with its 95% interval. What the samples are too
        few to estimate is NaN.
    tests : DataFrame
        As for `Comparison`, with a row for each metric and pair of models.
    net_benefit, by_outcome : DataFrame
        As for `Comparison`.
    by_pattern : DataFrame
        The scores for each pattern of views, after the columns pattern and n_samples.
    by_level : DataFrame
        The same within each level of `by`, after the columns level and n_samples.
    calibration : DataFrame
        model, of, predicted, observed, low, high, n_samples: a row for each band of predictions.
    shifts : DataFrame
        view, n_shifted, n_features, ratio: the views that have moved from training, how many of the
        features that were compared have moved, and the size of the values (root mean square) over
        training's.
    predictions : DataFrame
        model, sample, group (if any), observed (or time and event), predicted, and `proba_<class>`
        or `survival_<time>`; for survival also the model's risk_group.
    levelled : DataFrame
        The same as `predictions`, since a new cohort has no folds.
    classes, pos_label, horizon
        As for `Comparison`.
    statement : str
        How the outcome was understood, in one line.
    notes : list of str
        What must be known to read the scores, such as that some ids were also in training.

    Examples
    --------
    >>> import sstack_py as ss
    >>> X, y = ss.join_views(*ss.datasets.load_diabetes())
    >>> model = ss.ForestRegressor(50, random_state=0).fit(X[::2], y[::2])
    >>> list(ss.validate(model, X[1::2], y[1::2]).table)
    ['model', 'metric', 'value', 'low', 'high']
    """

    table: pd.DataFrame
    tests: pd.DataFrame
    net_benefit: pd.DataFrame
    by_pattern: pd.DataFrame
    by_level: pd.DataFrame
    by_outcome: pd.DataFrame
    calibration: pd.DataFrame
    shifts: pd.DataFrame
    statement: str
    notes: list[str]

    def _text(self) -> str:
        n_samples, headline = (
            self.predictions["sample"].nunique(),
            TASK_RULES[self.outcome.task].headline,
        )
        lines = [
            self.statement,
            f"{self.outcome.heading()}; {n_samples} samples; 95% intervals.",
            self._cells(self.table, ["metric"], "model"),
        ]
        if len(self.tests):
            lines += ["\nDifferences:", self._differences()]
        for name, table in (("pattern", self.by_pattern), ("level", self.by_level)):
            rows = [name, "n_samples"]
            if table[name].nunique() > 1 and len(self.tests):
                lines += [f"\nFor each {name} (samples), {headline}:"]
                lines += [self._cells(table[table["metric"] == headline], rows, "model")]
            elif table[name].nunique() > 1:
                lines += [f"\nFor each {name} (samples):"]
                lines += [self._cells(self._printed(table), rows, "metric")]
        return "\n".join(lines + _wrapped(self.notes))

    def _differences(self) -> str:
        tests = self._printed(self.tests).drop(columns="p_adjusted")
        return tests.to_string(index=False, float_format="{:.3g}".format, na_rep="–")
