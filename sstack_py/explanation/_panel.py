"""A panel's model, and its held-out gain over the covariates.

Each fold repeats the whole choice without its own samples: the tests, the findings, the panel.
The folds also settle the ridge penalties, since features that were chosen for their fit need more
shrinking than a cross-validation after that choice would show.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

from .._tasks import run_tasks
from ..data import as_text, unchecked
from ..evaluation import Predictions, Scorer, Split, make_splits, scoring_outcome
from ..models import WithRiskGroups
from ..outcomes import Labelled, Outcome
from ._formula import Formula, rounded
from ._likelihoods import fit_ridge
from ._marker_study import MarkerStudy
from ._marker_tables import feature_names, q_values
from ._panel_choice import choose_panel, panel_data, standard_terms
from ._panel_models import PANEL_MODELS, PanelModel
from ._refitting import take, units_of

_N_FOLDS = 5
# Pairs of penalties, for a covariate's and a panel feature's squared slope per standard deviation.
# The last of the panel's leaves it out, which gives the model of the covariates alone.
_LEFT_OUT = 1e12
_PENALTIES = np.array(list(product([1, 10, 100], [1, 3, 10, 30, 100, 300, _LEFT_OUT])))
_HAS_PANEL = _PENALTIES[:, 1] < _LEFT_OUT


@dataclass(frozen=True, eq=False)
class Panel:
    features: pd.DataFrame = field(default_factory=lambda: _empty("view feature"))
    model: PanelModel | None = None
    scores: pd.DataFrame = field(default_factory=lambda: _empty("model metric value low high"))
    gain: pd.DataFrame = field(default_factory=lambda: _empty("metric gain low high"))


def _empty(columns: str) -> pd.DataFrame:
    return pd.DataFrame(columns=columns.split())


class _Path(NamedTuple):
    """One panel's fits to some samples, for each pair of penalties."""

    data: Labelled  # all samples
    rows: np.ndarray
    formulas: list[Formula]
    held_out: np.ndarray  # the log likelihood that the other samples add

    def model(self, place: int) -> PanelModel:
        model = PANEL_MODELS[self.data.outcome.task](
            transform=self.data.table.schema.transforms or None
        )
        model._finish(take(self.data, self.rows), self.formulas[place])
        return model

    def predictions(self, place: int, outcome: Outcome) -> Predictions:
        with unchecked():
            model = self.model(place)
        outputs = model._outputs_to_score(self.data.table, outcome)
        return Predictions(outputs, outputs)


def make_panel(
    study: MarkerStudy,
    tested: pd.DataFrame,
    fdr: float,
    size: int,
    rng: np.random.Generator,
    n_jobs: int | None,
    verbose: bool | None,
) -> Panel:
    """Return the panel of the whole study, given its scan."""
    everyone, found = np.arange(len(study.data.y)), _found(tested, len(tested), fdr)
    if not len(found) and study.all_covariates.columns.empty:
        return Panel()
    chosen = choose_panel(study, everyone, found, size) if len(found) else found
    splits = make_splits(study.data, min(_N_FOLDS, len(np.unique(units_of(study.data)))), 1, rng)
    shared, tasks = (
        (study, len(tested), fdr, size if len(found) else 0),
        [(split,) for split in splits],
    )
    folds = list(
        run_tasks(_fit_fold, tasks, n_jobs, shared=shared, label="panels", verbose=verbose)
    )
    outcome = scoring_outcome(study.data, splits, study.outcome.pos_label)
    full, base = (_held_out(folds, outcome, allowed) for allowed in (_HAS_PANEL, ~_HAS_PANEL))

    path, total = _fit_path(study, everyone, chosen), np.sum([one.held_out for one in folds], 0)
    model = path.model(_best(total, _HAS_PANEL))
    model.study_views_, model.verdict_ = list(study.data.table.schema.views), ""
    if isinstance(model, WithRiskGroups):
        order = np.argsort(np.concatenate([split.test for split in splits]))
        outputs = Predictions.out_of_fold(full, splits).values[order, : outcome.n_outputs]
        model._keep_held_out_risks(outputs, study.data.y, study.data.table.samples, None)
    if not len(found):
        model.verdict_ = "Nothing was found, so the panel is empty and adds nothing."
        return Panel(model=model)
    has_covariates = not study.all_covariates.columns.empty
    name = "covariates + panel" if has_covariates else "panel"
    scorer = Scorer.of_folds(study.data, splits, {name: full, "covariates": base}, outcome)
    resampled = scorer.resampled(rng)
    # Each sample is both learnt from and tested, which can double the variance.
    scores, gain = scorer.table_of(resampled), _gain(scorer, resampled, inflation=2)
    # The folds choose from fewer samples and so do worse than the panel that ships, often by much.
    # That one does better on its own samples than on new ones, which bounds its gain from above.
    fits = {name: _HAS_PANEL, "covariates": ~_HAS_PANEL}
    own = {key: path.predictions(_best(total, allowed), outcome) for key, allowed in fits.items()}
    apparent = Scorer.of_cohort(own, study.data.y, study.data.groups, outcome)
    gain["high"] = gain["high"].clip(lower=_gain(apparent, apparent.resampled(rng))["high"])
    scores = scores if has_covariates else scores[scores["model"] == name]
    model.verdict_ = _verdict(gain, outcome, len(chosen), has_covariates)
    return Panel(feature_names(study, chosen).reset_index(drop=True), model, scores, gain)


def _found(tested: pd.DataFrame, n_features: int, fdr: float) -> np.ndarray:
    """Those of the `n_features` that are not among the `tested` count as having a p-value of 1."""
    p_values = np.r_[tested["p_value"], np.ones(max(n_features - len(tested), 0))]
    return tested.index.to_numpy(int)[q_values(p_values)[: len(tested)] < fdr]


def _fit_fold(study: MarkerStudy, n_features: int, fdr: float, size: int, split: Split) -> _Path:
    chosen = np.empty(0, int)
    if size:
        scanner = study.scanner.among(np.isin(np.arange(len(study.data.y)), split.train))
        scanner = scanner.shortlist(study.regression, study.responses, fdr)
        tested = scanner.scan(study.regression, study.responses, with_effects=False).table
        # A fold has fewer samples than the study, so it keeps its best feature even if not found.
        candidates = tested.index.to_numpy(int)[: max(len(_found(tested, n_features, fdr)), 1)]
        chosen = choose_panel(study, split.train, candidates, size) if len(tested) else chosen
    return _fit_path(study, split.train, chosen)


def _fit_path(study: MarkerStudy, rows: np.ndarray, panel: np.ndarray) -> _Path:
    data, covariates, features = panel_data(study, panel)
    likelihood, n_scores, origin, unit = PANEL_MODELS[data.outcome.task]._problem(data)
    formula = Formula.without_slopes(data.table, rows, np.r_[features, covariates].astype(int))
    everyone, factors = np.arange(len(data.y)), standard_terms(formula, data.table, rows)[1]
    terms = (formula.terms(data.table.values, everyone) - formula.design.fill) * factors
    design = np.kron(np.eye(n_scores), np.vstack([np.ones(len(terms)), terms.T]))
    penalties = _PENALTIES[:, np.isin(formula.design.columns, features) * 1]
    penalties = np.tile(np.column_stack([np.full(len(penalties), 1e-6), penalties]), n_scores)
    known = np.tile(np.isin(everyone, rows), (len(penalties), n_scores))
    fitted = fit_ridge(likelihood, design, known, penalties).parameters
    whole, own = (likelihood(fitted @ design, marks).value for marks in (known | True, known))

    formulas = []
    for coefficients in unit * fitted.reshape(len(fitted), n_scores, -1):
        slopes = rounded(coefficients[:, 1:].T * factors[:, None], 4)
        slopes[np.abs(coefficients[:, 1:].T) < 1e-8 * unit] = 0
        intercepts = origin + coefficients[:, 0] - formula.design.fill @ slopes
        formulas.append(replace(formula, slopes=slopes, intercepts=rounded(intercepts, 8)))
    return _Path(data, rows, formulas, whole - own)


def _best(log_likelihoods: np.ndarray, allowed: np.ndarray) -> int:
    return int(np.where(allowed, log_likelihoods, -np.inf).argmax())


def _held_out(folds: list[_Path], outcome: Outcome, allowed: np.ndarray) -> list[Predictions]:
    """Return each fold's predictions, under the penalties that did best in the other folds."""
    total = np.sum([fold.held_out for fold in folds], axis=0)
    return [fold.predictions(_best(total - fold.held_out, allowed), outcome) for fold in folds]


def _gain(
    scorer: Scorer, resampled: Mapping[tuple[str, str], np.ndarray], inflation: float = 1
) -> pd.DataFrame:
    """Return by how much the first model beats the second, from their paired resamples."""
    (full, base), rows = scorer.models, []
    for name, metric in scorer.outcome.metrics.items():
        if metric.ideal is None:
            gain = float(scorer.score(full, name) - scorer.score(base, name))
            gain *= -1 if metric.lower_is_better else 1
            spread = pd.Series(resampled[full, name] - resampled[base, name]).std()
            error = np.sqrt(inflation) * spread
            reach = error * stats.t.ppf(0.975, scorer.counts(full, name).n_rarer - 1)
            rows.append((name, gain, gain - reach, gain + reach))
    return pd.DataFrame(rows, columns=["metric", "gain", "low", "high"])


def _verdict(gain: pd.DataFrame, outcome: Outcome, size: int, has_covariates: bool) -> str:
    name = outcome.loss
    mean, low, high = gain.set_index("metric").loc[name]
    rival = "the covariates" if has_covariates else "a model without features"
    says = f"adds to {rival}" if low > 0 else f"adds nothing clear to {rival}"
    mean, *ends = map(as_text, rounded(np.array([mean, low, high], float), 2).tolist())
    interval = "" if np.isnan(low) else f" [{ends[0]}, {ends[1]}]"
    return (
        f"The panel of {size} feature(s) {says}: on samples that did not choose it, the gain in "
        f"{outcome.metrics[name].title} is {mean}{interval}."
    )
