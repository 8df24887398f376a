"""The result of `biomarkers`."""

from __future__ import annotations

import textwrap
from dataclasses import dataclass

import pandas as pd

from .._errors import some
from ..evaluation import Summarised
from ..outcomes import Outcome
from ._panel_models import PanelModel
from ._responses import REGRESSIONS

_MOST_SHOWN = 10


@dataclass(frozen=True, eq=False, repr=False)
class Biomarkers(Summarised):
    """What `biomarkers` found.

    Attributes
    ----------
    table : DataFrame
        A row for each feature, lowest `p_value` first. For a table of outcomes it has a row for
        each pair, and the column `outcome`.

        - `view`, `feature`, and the `n_samples` that have it.
        - `effect`, with its 95% interval from `low` to `high`: a difference, an odds ratio or a
          hazard ratio, adjusted for the covariates.
        - `contrast`: what the effect is for, such as "per SD" or "male vs female". `sd` is that
          standard deviation, in the feature's units.
        - `p_value`: for the claim that it goes with the outcome, given the covariates. `q_value`
          is Benjamini and Hochberg's. A feature that could not be tested has no p and a q of 1.
        - `cluster`: findings that are strongly correlated share a number, and the first leads.
        - `p_heterogeneity`, with `by`: for the claim that the effect differs between the levels.
        - `direction`: +1 or -1, the side that the test points to. `level` and `label` are the level
          of a category, and the class, that stand out most.
        - `importance`: the share of the outcome's variance, beyond the covariates, that the
          feature alone predicts in samples that did not fit it.
        - `stability`: the share of random halves of the samples in which it is among the strongest.
    found : DataFrame
        The rows whose `q_value` is below `fdr`.
    by_level : DataFrame
        With `by`, each feature's effect in each `level` where it can be estimated.
    panel : DataFrame
        The `view` and `feature` of a few findings, chosen for what they add together.
    panel_model : estimator or None
        A shrunken linear, logistic or Cox model of the panel and the covariates, which can be
        saved, validated and printed as a formula. It is None if there is neither.
    panel_scores : DataFrame
        `model`, `metric`, `value`, `low`, `high`: that model, and the covariates alone. Each fold
        chose its own panel, without the samples that score it.
    panel_gain : DataFrame
        `metric`, `gain`, `low`, `high`: by how much the panel improves on the covariates alone.
    fdr : float
        The share of false discoveries that was allowed.
    adjusted : list of str
        The covariates.
    effect_name, meaning : str
        What the effect is, and what a `direction` of +1 goes with.
    statement : str
        How the outcome was understood.
    notes : list of str
        What must be known to read the table.

    Examples
    --------
    >>> import sstack_py as ss
    >>> result = ss.biomarkers(*ss.datasets.make_survival(), panel_size=0, random_state=0)
    >>> result.found["feature"][0], result.effect_name
    ('gene1', 'hazard ratio')
    """

    table: pd.DataFrame
    found: pd.DataFrame
    by_level: pd.DataFrame
    panel: pd.DataFrame
    panel_model: PanelModel | None
    panel_scores: pd.DataFrame
    panel_gain: pd.DataFrame
    fdr: float
    adjusted: list[str]
    effect_name: str
    meaning: str
    outcome: Outcome
    statement: str
    notes: list[str]

    @property
    def strongest(self) -> pd.DataFrame:
        """The features that were tested, with the leader of each cluster before all the rest."""
        tested = self.table.dropna(subset="p_value")
        leads = tested["cluster"].notna() & ~tested["cluster"].duplicated()
        return pd.concat([tested[leads], tested[~leads]])

    @property
    def no_effect(self) -> float:
        """The effect of a feature that has none: 1 for a ratio, and 0 for a difference."""
        return float(REGRESSIONS[self.outcome.task].is_ratio)

    @property
    def verdict(self) -> str:
        """The result in a sentence."""
        n_tested, n_clusters = self.table["p_value"].count(), self.found["cluster"].nunique()
        claim = "features tested go with the outcome"
        if "outcome" in self.table:
            claim = "pairs of an outcome and a feature go together"
        return (
            f"{len(self.found)} of {n_tested} {claim} at q < {self.fdr:g}"
            + (f", in {n_clusters} cluster(s)" if n_clusters < len(self.found) else "")
            + (f", adjusted for {some(self.adjusted, 8)}." if self.adjusted else ".")
        )

    @property
    def panel_verdict(self) -> str:
        """Whether the panel adds to the covariates, in a sentence; empty without a panel."""
        return "" if self.panel_model is None else self.panel_model.verdict_

    def _text(self) -> str:
        rows = self.strongest.head(_MOST_SHOWN)
        shown = rows.iloc[:, : list(rows).index("direction")]
        if self.table["label"].nunique() > 1:
            shown.insert(2, "label", rows["label"])
        shown = shown.assign(n_samples=rows["n_samples"]).dropna(axis=1, how="all")
        reading = (
            f"{self.verdict} The effect is the {self.effect_name}, with its 95% interval; above "
            f"{self.no_effect:g} goes with {self.meaning}."
        )
        table = shown.to_string(index=False, float_format="{:.3g}".format, na_rep="")
        notes = [textwrap.fill(note, 100) for note in [self.panel_verdict, *self.notes] if note]
        return "\n".join([self.statement, textwrap.fill(reading, 100), table, *notes])
