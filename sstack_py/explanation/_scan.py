"""Every feature against one outcome, a view at a time."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import special, stats

from ..data import Table
from ._adjustment import Covariate, bend_the_terms, design_of
from ._association import NullModel, Scores, Units
from ._halves import N_HALVES, in_halves, stability
from ._likelihoods import dot, ratio
from ._responses import Regression, Response
from ._terms import Terms, batches, count_ends

# A term that differs in fewer samples is not tested: it would only describe those samples.
_FEWEST_APART = 3
# A covariate gets a curve if the test of linearity has a lower p-value than this.
_STRAIGHT_P = 0.01
# A curve needs this many samples for each of its coefficients.
_SAMPLES_PER_BEND = 8
# This many of a view's terms are tested for a nonlinear relation to each covariate.
_N_WATCHED = 200
# A shortlist has at least this many terms.
_SHORTEST_LIST = 200
_MEASURES = ["p_value", "statistic", "estimate", "error", "half_width", "importance", "direction"]


class _View(NamedTuple):
    terms: np.ndarray  # its places among all terms
    rows: np.ndarray  # the samples that have it
    covariates: list[Covariate]  # for those samples
    is_bent: np.ndarray  # whether its terms follow each covariate along a curve

    def take(self, kept: np.ndarray) -> _View:
        at = np.flatnonzero(kept[self.rows])
        return self._replace(rows=self.rows[at], covariates=[c.take(at) for c in self.covariates])


class Scanned(NamedTuple):
    """A row for each feature that could be tested, strongest first, indexed by its column."""

    table: pd.DataFrame
    curved: list[str]  # the covariates that were given a curve


@dataclass(frozen=True, eq=False)
class Scanner:
    """The features and the covariates, ready for any number of outcomes."""

    terms: Terms
    views: list[_View]
    groups: np.ndarray | None

    @classmethod
    def of(
        cls,
        table: Table,
        columns: np.ndarray,
        covariates: pd.DataFrame,
        depths: Mapping[str, np.ndarray],
        groups: np.ndarray | None,
    ) -> Scanner:
        terms, views = Terms.of(table, columns), []
        for (name, own), present in zip(table.schema.views.items(), table.present.T, strict=True):
            places = np.flatnonzero(np.isin(terms.columns, own))
            rows = np.flatnonzero(present & _has_any(terms.values, places))
            if not len(rows):
                continue
            given = list(covariates.iloc[rows].items())
            if name in depths:
                given += [("depth", pd.Series(values)) for values in depths[name][rows].T]
            adjusted = [Covariate.of(*covariate) for covariate in given]
            watched = terms.values[np.ix_(places[:: 1 + len(places) // _N_WATCHED], rows)]
            views.append(_View(places, rows, adjusted, bend_the_terms(adjusted, watched)))
        return cls(terms, views, groups)

    def among(self, kept: np.ndarray) -> Scanner:
        """Return the scanner of the samples that `kept` marks. Terms keep their scale."""
        views = (view.take(kept) for view in self.views)
        return replace(self, views=[view for view in views if len(view.rows)])

    def of_terms(self, terms: np.ndarray) -> Scanner:
        views = (view._replace(terms=np.intersect1d(view.terms, terms)) for view in self.views)
        return replace(self, views=[view for view in views if len(view.terms)])

    def shortlist(self, regression: Regression, responses: list[Response], fdr: float) -> Scanner:
        """Return the scanner without the features that are far from being found.

        Their partial correlations tell that, at a small share of a scan's cost. They say too
        little of a feature with gaps, or of samples in groups, so those are all kept.
        """
        if self.groups is not None or len(self.terms.values) <= _SHORTEST_LIST:
            return self
        squares = np.zeros(len(self.terms.values))
        for view, response in product(self.views, responses):
            model = self._null_models(view, regression, response)[0]
            residuals = model.fit.residuals
            design = np.vstack([residuals, model.covariates]).astype(np.float32)
            for part in batches(len(view.terms), len(view.rows)):
                places = view.terms[part]
                values = self.terms.values[places].take(view.rows, axis=1)
                products = values @ design.T
                left = dot(values, values) - dot(products[:, 1:], products[:, 1:]) / len(view.rows)
                own = ratio(products[:, 0] ** 2, left * np.mean(residuals**2))
                squares[places] = np.maximum(squares[places], own)
        has_gaps, squares = np.isnan(squares), np.nan_to_num(squares)
        p_values = 2 * special.ndtr(-np.sqrt(squares))
        kept = stats.false_discovery_control(np.where(has_gaps, 0, p_values)) < 2 * fdr
        kept[np.argpartition(-squares, _SHORTEST_LIST)[:_SHORTEST_LIST]] = True
        return self.of_terms(np.flatnonzero(np.isin(self.terms.columns, self.terms.columns[kept])))

    def scan(
        self,
        regression: Regression,
        responses: list[Response],
        halves: np.ndarray | None = None,
        *,
        with_effects: bool = True,
    ) -> Scanned:
        """Report each feature's strongest level and class, with Bonferroni's correction."""
        shape = len(responses), len(self.terms.values)
        measures = np.full((*shape, len(_MEASURES)), np.nan)
        strength = np.zeros((*shape, 0 if halves is None else N_HALVES), np.float32)
        n_samples, curved = np.zeros(shape[1], int), list[str]()
        for view in self.views:
            for response, found, in_half in zip(responses, measures, strength, strict=True):
                tested, estimated, names = self._null_models(view, regression, response)
                curved += names
                for places, values, known in self._batches(view):
                    model, scores, at = _testable(tested, values, known)
                    if not len(at):
                        continue
                    n_samples[places[at]] = model.n_samples
                    found[places[at], :2] = np.transpose(model.test(scores))
                    found[places[at], 6] = np.sign(scores.value)
                    if halves is not None:
                        found[places[at], 5], in_half[places[at]] = in_halves(
                            model, scores, halves[view.rows]
                        )
                    if with_effects:
                        if estimated is not tested:
                            model, scores, at = _testable(estimated, values, known)
                        found[places[at], 2:5] = response.unit * np.transpose(model.effects(scores))
        which, terms = np.nonzero(measures[..., 0] >= 0)
        table = pd.DataFrame(measures[which, terms], self.terms.columns[terms], _MEASURES)
        table = table.assign(term=terms, response=which, n_samples=n_samples[terms])
        table["p_value"] = np.minimum(table["p_value"] * np.bincount(table.index)[table.index], 1)
        table = table.iloc[np.lexsort((-table["statistic"], table["p_value"]))]
        table = table[~table.index.duplicated()]
        if halves is not None:
            table = table.assign(stability=stability(strength[table["response"], table["term"]]))
        return Scanned(table, list(dict.fromkeys(curved)))

    def _null_models(
        self, view: _View, regression: Regression, response: Response
    ) -> tuple[NullModel, NullModel, list[str]]:
        """Return the null models of the tests and of the effects, and the covariates that curve.

        A straight line would leave the rest of a curved effect to be found in any feature that
        follows the covariate. So a covariate gets a curve if the outcome or the features need
        one: the double selection of Belloni, Chernozhukov and Hansen (2014).
        """
        units = Units(None if self.groups is None else self.groups[view.rows])

        def fitted(y: np.ndarray, curves: list[Covariate]) -> NullModel:
            parts = [*(one.line for one in view.covariates), *(one.curve for one in curves)]
            design = design_of(len(view.rows), parts)
            return regression.null_model.of(regression.likelihood(y[view.rows]), design, units)

        y = response.y if response.for_tests is None else response.for_tests
        straight = fitted(y, [])
        curves = [
            one
            for one, is_bent in zip(view.covariates, view.is_bent, strict=True)
            if len(one.curve) and (is_bent or straight.joint_p_value(one.curve) < _STRAIGHT_P)
        ]
        while _SAMPLES_PER_BEND * sum(len(one.curve) for one in curves) > len(view.rows):
            curves.pop()
        tested = fitted(y, curves) if curves else straight
        estimated = tested if y is response.y else fitted(response.y, curves)
        return tested, estimated, [one.name for one in curves]

    def _batches(self, view: _View) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray | None]]:
        """Yield terms that vary enough: their places, their values, and any marks of no gap."""
        for part in batches(len(view.terms), len(view.rows)):
            places = view.terms[part]
            values = self.terms.values[places].take(view.rows, axis=1)
            known = values == values
            n_known = np.count_nonzero(known, axis=1)
            varies = n_known - count_ends(values)[1].max(axis=0) >= _FEWEST_APART
            is_whole = n_known == len(view.rows)
            if (whole := varies & is_whole).any():
                yield places[whole], values[whole].astype(float), None
            if (partly := varies & ~is_whole).any():
                yield places[partly], np.nan_to_num(values[partly]).astype(float), known[partly]


def _has_any(values: np.ndarray, places: np.ndarray) -> np.ndarray:
    found = np.zeros(values.shape[1], bool)
    for part in batches(len(places), len(found)):
        found |= ~np.isnan(values[places[part]]).all(axis=0)
    return found


def _testable(
    model: NullModel, values: np.ndarray, known: np.ndarray | None
) -> tuple[NullModel, Scores, np.ndarray]:
    """Return the model and the scores of the terms that can be tested, and which those are."""
    model = model if known is None else model.among(known)
    scores = model.scores(values)
    at = np.flatnonzero(scores.is_testable)
    return (model, scores, at) if len(at) in (0, len(values)) else (*model.only(scores, at), at)
