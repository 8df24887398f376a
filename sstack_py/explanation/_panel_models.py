"""The panel and the covariates as a fitted estimator, for each kind of outcome."""

from __future__ import annotations

from collections import Counter
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import special

from .._errors import InputError, Option
from .._tasks import Seed
from ..data import Table, Views, as_text, feature_sources
from ..models import (
    Classifier,
    FittedMember,
    MemberModel,
    Regressor,
    Summary,
    SurvivalModel,
    WithRiskGroups,
)
from ..outcomes import BaselineHazard, Labelled
from ._formula import Formula, number, rounded
from ._likelihoods import Cox, Likelihood, Logistic, Multinomial, Normal

# A spreadsheet would run a heading that starts with one of these.
_STARTS_A_FORMULA = ("=", "+", "-", "@", "\t", "\r")


class PanelModel(MemberModel, can=("summary", "formula")):
    """What `biomarkers` gives as `panel_model`. Its one member is a `Formula`."""

    _title: str
    study_views_: list[str]  # those that it was chosen from, which new samples may bring along
    verdict_: str

    def __init__(
        self,
        *,
        views: Views = None,
        groups: Any = None,
        transform: Any = None,
        random_state: Seed = None,
        n_jobs: int | None = None,
        verbose: bool | None = None,
    ) -> None:
        self._store(locals())

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Refuse: refitted on samples that chose its features, it would look better than it is."""
        raise InputError(
            "A panel model is made by biomarkers, which chooses its features too. Its held-out "
            "scores are that result's panel_scores; for a new cohort, use validate."
        )

    # What `_panel.py` needs of each kind

    @classmethod
    def _problem(cls, data: Labelled) -> tuple[Likelihood, int, float, float]:
        """Return the likelihood, its number of scores, and the origin and the unit of those."""
        raise NotImplementedError

    def _finish(self, data: Labelled, formula: Formula) -> None:
        self._read(data, None, None)
        self.members_ = [FittedMember("formula", (), len(data.y), formula)]

    def _combine(
        self, predictions: np.ndarray, available: np.ndarray, measured: np.ndarray
    ) -> np.ndarray:
        return predictions[0]

    @property
    def _formula(self) -> Formula:
        formula: Any = self.members_[0].predictor
        return formula

    def _read_new(self, X: Any, samples: Any = None) -> tuple[Table, bool]:
        """Take the study's whole views, or only the model's features under their own names."""
        self._require_fit()
        (shape, sources), schema = feature_sources(X), self.schema_
        unused = set(self.study_views_) - set(schema.views)
        if shape == "views" and {source.name for source in sources} & unused:
            needed = {source.name: source.frame for source in sources if source.name not in unused}
            X = needed or X
        elif shape == "table" and not sources[0].names.isin(schema.columns).any():
            X = sources[0].frame.rename(columns=dict(zip(self._names, schema.columns, strict=True)))
        elif (
            shape == "table"
            and not sources[0].has_names
            and len(sources[0].names) > len(schema.columns)
        ):
            X = sources[0].frame.set_axis(sources[0].names, axis=1)
        return super()._read_new(X, samples)

    @property
    def _names(self) -> list[str]:
        """Each column's name, with its view only if another has the same."""
        counts, schema = Counter(self.schema_.features), self.schema_
        pairs = zip(schema.features, schema.columns, strict=True)
        return [feature if counts[feature] == 1 else column for feature, column in pairs]

    @property
    def _inputs(self) -> list[str]:
        """What the formula calls each column: some transforms need the rest of the view."""
        names = self._names
        for view, transform in self.schema_.transforms.items():
            for at in self.schema_.numeric_columns(view) if transform != "log" else ():
                names[at] = f"{transform}({names[at]})"
        return names

    def _results(self, scores: list[str], times: Any) -> dict[str, str]:
        """Write what the model predicts, given its scores."""
        raise NotImplementedError

    def member_table(self) -> pd.DataFrame:
        """Return a row for each term: its `weight`, and what it is taken to be `if_missing`."""
        formula = self._formula
        names = ["intercept", *formula.term_texts(self.schema_, self._inputs)]
        weights = np.vstack([formula.intercepts, formula.slopes])
        table = pd.DataFrame(weights, pd.Index(names, name="term"), self._weight_names())
        return table.assign(if_missing=np.r_[np.nan, formula.design.fill])

    def _weight_names(self) -> list[str]:
        return ["weight"]

    def formula(self, times: Any = None) -> Summary:
        """Write the model out, in the features' own units.

        Parameters
        ----------
        times : number or list of numbers, optional
            For survival, the times at which to give the chance of no event.

        Returns
        -------
        str
            A line `name = formula` for each thing predicted, in a spreadsheet's notation.
            `EXACT(stage, "III")` is 1 for that level, and otherwise 0.

        Examples
        --------
        >>> import sstack_py as ss
        >>> model = ss.biomarkers(*ss.datasets.make_survival(), random_state=0).panel_model
        >>> "gene1" in model.formula()
        True
        """
        texts = self._formula.term_texts(self.schema_, self._inputs)
        results = self._results(self._formula.sums(texts), times)
        return Summary("\n".join(f"{name} = {text}" for name, text in results.items()))

    def spreadsheet(self, times: Any = None) -> pd.DataFrame:
        """Return a sheet with an empty cell for each feature, and the formulas that read them.

        Write it with `to_csv(path, index=False)` or `to_excel`, and copy its row for each patient.
        An empty cell counts as the training samples' mean, as it does in `predict`.

        Parameters
        ----------
        times : number or list of numbers, optional
            As for `formula`.

        Returns
        -------
        DataFrame
            One row, whose formulas expect the headings in row 1 and the first in column A.

        Examples
        --------
        >>> import sstack_py as ss
        >>> model = ss.biomarkers(*ss.datasets.make_survival(), random_state=0).panel_model
        >>> model.spreadsheet(5).columns[-2:].tolist()
        ['risk', 'survival_5']
        """
        formula, inputs = self._formula, self._inputs
        used, cells = np.unique(formula.design.columns), [""] * len(inputs)
        for place, column in enumerate(used):
            cells[column] = f"{_column_letters(place)}2"
        texts = [
            f'IF({cells[column]} = "", {number(fill)}, {text})'
            for column, fill, text in zip(
                formula.design.columns,
                formula.design.fill,
                formula.term_texts(self.schema_, cells),
                strict=True,
            )
        ]
        results = self._results(formula.sums(texts), times)
        headings = [*(inputs[at] for at in used), *results]
        return pd.DataFrame(
            [[None] * len(used) + [f"={text}" for text in results.values()]],
            columns=["'" * name.startswith(_STARTS_A_FORMULA) + name for name in headings],
        )

    def summary(self) -> Summary:
        """Return the outcome, the terms, the panel's held-out gain, and the formula.

        Returns
        -------
        str

        Examples
        --------
        >>> import sstack_py as ss
        >>> model = ss.biomarkers(*ss.datasets.make_survival(), random_state=0).panel_model
        >>> model.summary().splitlines()[0]
        'A panel, as a ridge Cox model.'
        """
        whole = [view for view, name in self.schema_.transforms.items() if name != "log"]
        needs = f"The transform of {', '.join(whole)} needs all features of the view." * bool(whole)
        text = self._summary(f"A panel, as a ridge {self._title} model", self.verdict_, needs)
        return Summary(f"{text}\n{self.formula()}")

    def __repr__(self) -> str:  # type: ignore[override]
        return str(self.formula()) if self.__sklearn_is_fitted__() else f"{type(self).__name__}()"


def _column_letters(place: int) -> str:
    before, letter = divmod(place, 26)
    return (_column_letters(before - 1) if before else "") + chr(ord("A") + letter)


class PanelRegressor(Regressor, PanelModel):
    _title = "linear"

    @classmethod
    def _problem(cls, data: Labelled) -> tuple[Likelihood, int, float, float]:
        mean, spread = data.y.mean(), data.y.std() or 1.0
        return Normal((data.y - mean) / spread), 1, mean, spread

    def _results(self, scores: list[str], times: Any) -> dict[str, str]:
        return {"prediction": scores[0]}


class PanelClassifier(Classifier, PanelModel, WithRiskGroups):
    """Of two classes, the one score is the log-odds of the positive one."""

    _title = "logistic"

    @classmethod
    def _problem(cls, data: Labelled) -> tuple[Likelihood, int, float, float]:
        outcome: Any = data.outcome
        marks = outcome.targets(data.y).values.T
        if len(marks) == 2:
            return Logistic(marks[outcome.positive]), 1, 0.0, 1.0
        return Multinomial(marks), len(marks), 0.0, 1.0

    def _combine(
        self, predictions: np.ndarray, available: np.ndarray, measured: np.ndarray
    ) -> np.ndarray:
        return special.softmax(predictions[0], axis=1)

    def _finish(self, data: Labelled, formula: Formula) -> None:
        outcome: Any = data.outcome
        if outcome.n_outputs == 2:  # The other class has a score of 0.
            own = np.arange(2) == outcome.positive
            formula = replace(
                formula, slopes=formula.slopes * own, intercepts=formula.intercepts * own
            )
        super()._finish(data, formula)

    @property
    def _formula(self) -> Formula:
        formula = super()._formula
        own = self.outcome_.scored if len(self.classes_) == 2 else slice(None)
        return replace(formula, slopes=formula.slopes[:, own], intercepts=formula.intercepts[own])

    def _weight_names(self) -> list[str]:
        labels = self.classes_.tolist()
        return ["weight"] if len(labels) == 2 else [f"weight_{as_text(one)}" for one in labels]

    def _results(self, scores: list[str], times: Any) -> dict[str, str]:
        if len(scores) == 1:
            return {f"proba_{self.outcome_.pos_label}": f"1 / (1 + EXP(-({scores[0]})))"}
        total = " + ".join(f"EXP({score})" for score in scores)
        return {
            f"proba_{label}": f"EXP({score}) / ({total})"
            for label, score in zip(self.classes_.tolist(), scores, strict=True)
        }


class PanelSurvival(SurvivalModel, PanelModel):
    _title = "Cox"

    @classmethod
    def _problem(cls, data: Labelled) -> tuple[Likelihood, int, float, float]:
        return Cox(data.y), 1, 0.0, 1.0

    def _finish(self, data: Labelled, formula: Formula) -> None:
        super()._finish(data, formula)
        risks = formula.predict(data.table.values, np.arange(len(data.y)))[:, 0]
        hazard = BaselineHazard.of(data.y, risks, np.ones(len(risks)))
        self.baseline_hazard_ = replace(hazard, cumulative=rounded(hazard.cumulative, 6))

    def _results(self, scores: list[str], times: Any) -> dict[str, str]:
        asked = np.empty(0) if times is None else np.atleast_1d(np.asarray(times, float))
        hazards = self.baseline_hazard_.at(asked)
        if not ((asked >= 0) & (hazards >= 0)).all():
            last = f"{self.last_follow_up_:g}"
            raise InputError(Option("times"), f" must be from 0 to {last}; got {times!r}.")
        return {"risk": scores[0]} | {
            f"survival_{time:.10g}": f"EXP(-{number(hazard)} * EXP({scores[0]}))"
            for time, hazard in zip(asked, hazards, strict=True)
        }


PANEL_MODELS: dict[str, type[PanelModel]] = {
    kind.outcome_kind.task: kind for kind in (PanelRegressor, PanelClassifier, PanelSurvival)
}
