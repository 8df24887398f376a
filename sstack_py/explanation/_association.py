"""One regression for each term: its effect beyond the covariates, and a score test of it.

The model of the covariates alone, the null model, is fitted among the samples that have the term.
Arrays have a row for each term and a column for each sample.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse, special

from ._likelihoods import (
    Likelihood,
    LogLikelihood,
    Objective,
    dot,
    fit_ridge,
    maximise,
    of_fits,
    ratio,
)
from ._saddlepoint import Resampled, normal_equivalent

# Too weak to move an estimate. It keeps the fit finite where a covariate's level has no events,
# or none of the samples.
_RIDGE = 1e-6
# A term with less information is constant, or collinear with the covariates.
_LEAST_INFORMATION = 1e-3
# Within this many standard errors, p is above 0.1 and the normal tail will do.
_NEAR_THE_MEAN = 1.645
# A log ratio with a larger standard error is diverging: the outcomes are separated.
_SEPARATED = 10
# A line through the residuals' sizes can fall to 0, so it is kept above this share of their mean.
_LEAST_SPREAD = 0.3
_UPPER_QUANTILE = 0.975


class Units:
    """The independent units: the groups, or else the samples."""

    def __init__(self, groups: np.ndarray | None) -> None:
        self.groups = None if groups is None else np.unique(groups, return_inverse=True)[1]
        if self.groups is not None:
            samples = np.arange(len(self.groups))
            self._members = sparse.csr_array((np.ones(len(samples)), (self.groups, samples)))

    def sums(self, values: np.ndarray) -> np.ndarray:
        return values if self.groups is None else (self._members @ values.T).T

    def cross_products(self, values: np.ndarray) -> np.ndarray:
        """Sum the products of each pair of samples within a group."""
        sums = self.sums(values)
        return dot(sums, sums) - dot(values, values)


class Scores(NamedTuple):
    terms: np.ndarray  # beyond the covariates; 0 in a gap
    value: np.ndarray  # the slope of the log likelihood at no effect
    information: np.ndarray
    design_effect: np.ndarray  # by how much the groups raise the variance
    is_testable: np.ndarray


class Effects(NamedTuple):
    estimate: np.ndarray  # a difference, or the log of a ratio
    error: np.ndarray
    half_width: np.ndarray  # of the 95% interval


@dataclass(frozen=True, eq=False)
class NullModel(ABC):
    """The fit of the covariates alone: one for all terms, or one for each if they have gaps."""

    likelihood: Likelihood
    covariates: np.ndarray  # (covariates, samples), with a constant among them
    units: Units
    known: np.ndarray
    slopes: np.ndarray

    @classmethod
    def of(cls, likelihood: Likelihood, covariates: np.ndarray, units: Units) -> Self:
        everyone = np.ones((1, covariates.shape[1]), bool)
        start = np.zeros((1, len(covariates)))
        return cls(likelihood, covariates, units, everyone, start).among(everyone)

    def among(self, known: np.ndarray) -> Self:
        found = fit_ridge(self.likelihood, self.covariates, known, _RIDGE, self.slopes)
        return replace(self, known=known, slopes=found.parameters)

    @cached_property
    def fit(self) -> LogLikelihood:
        return self.likelihood(self.slopes @ self.covariates, self.known)

    @cached_property
    def _inverse(self) -> np.ndarray:
        information = self.fit.information(self.covariates)
        return np.linalg.inv(information + _RIDGE * np.eye(len(self.covariates)))

    @cached_property
    def _rank(self) -> np.ndarray:
        return np.rint(len(self.covariates) - _RIDGE * np.einsum("fii->f", self._inverse))

    @cached_property
    def n_samples(self) -> np.ndarray:
        return self.known.sum(axis=1)

    @cached_property
    def _n_units(self) -> np.ndarray:
        return np.count_nonzero(self.units.sums(self.known), axis=1)

    @cached_property
    def _freedom(self) -> np.ndarray:
        """The degrees of freedom that the covariates and a term leave."""
        return np.maximum(self._n_units - self._rank - 1, 0)

    @cached_property
    def _share_left(self) -> np.ndarray:
        """The share of the errors' variance that fitting the covariates leaves in the residuals.

        That is 1 less the mean leverage, in the model's weights: 1 − rank / n for numbers. Where
        the covariates all but separate the outcomes, few samples have weight, and little is left.
        """
        weighed = np.stack([self.fit.weigh(row[None]) for row in self.covariates], axis=1)
        taken = dot(weighed, self._inverse @ weighed).sum(axis=1)
        return 1 - ratio(taken, self.fit.variances().sum(axis=1))

    @cached_property
    def dispersion(self) -> np.ndarray:
        return np.ones(len(self.known))

    def beyond(self, values: np.ndarray) -> np.ndarray:
        """Return the residuals from the covariates, by least squares in the model's weights."""
        products = self.fit.weigh(values) @ self.covariates.T
        slopes = (products[:, None] @ self._inverse)[:, 0]
        return (values - slopes @ self.covariates) * self.known

    def scores(self, terms: np.ndarray) -> Scores:
        terms = self.beyond(terms)
        weighed = self.fit.weigh(terms)
        value, information = dot(terms, self.fit.residuals), dot(terms, weighed)
        design_effect = np.ones(len(terms))
        if self.units.groups is not None:
            left = self.fit.residuals - ratio(value, information)[:, None] * weighed
            design_effect = self._design_effect(terms, left)
        is_testable = np.minimum(information, design_effect) > _LEAST_INFORMATION
        is_testable &= (self._freedom > 0) & (self._share_left > 0) & (self.dispersion > 0)
        return Scores(terms, value, information, design_effect, is_testable)

    def _design_effect(self, terms: np.ndarray, residuals: np.ndarray) -> np.ndarray:
        """Return the larger of the sandwich estimate and that under exchangeable correlation.

        The first fails when a few patients carry the term, and the second when some pairs of
        samples are more alike than others.
        """
        units, products = self.units, terms * residuals
        sandwich = ratio(units.cross_products(products), dot(products, products))
        return 1 + np.maximum(sandwich, self._exchangeable(terms, residuals))

    def _exchangeable(self, terms: np.ndarray, residuals: np.ndarray) -> np.ndarray:
        units = self.units
        n_others = units.sums(self.known)[:, units.groups] - 1
        correlation = ratio(units.cross_products(residuals), dot(residuals**2, n_others))
        scaled = terms * np.sqrt(self.fit.variances())
        return correlation * ratio(units.cross_products(scaled), dot(scaled, scaled))

    def joint_p_value(self, terms: np.ndarray) -> float:
        """Return the plain score test of several terms together, for a model without gaps."""
        terms = self.beyond(terms)
        sizes, axes = np.linalg.eigh(self.fit.information(terms)[0])
        kept = sizes > _LEAST_INFORMATION
        scores = (terms @ self.fit.residuals[0] @ axes)[kept]
        statistic = ratio((scores**2 / sizes[kept]).sum(), self.dispersion[0])
        return float(special.chdtrc(max(kept.sum(), 1), statistic))

    def only(self, scores: Scores, at: np.ndarray) -> tuple[Self, Scores]:
        """Return the model and the scores of some of the terms."""
        own = self
        if len(self.known) > 1:
            own = replace(self, known=self.known[at], slopes=self.slopes[at])
        return own, Scores(*(part[at] for part in scores))

    def _inflation(self, scores: Scores) -> np.ndarray:
        """Return by how much a score's variance exceeds the model's own."""
        # With groups, each covariate costs a group's degree of freedom rather than a sample's.
        for_groups = (1 - self._rank / self.n_samples) / (1 - self._rank / self._n_units)
        return scores.design_effect * for_groups / self._share_left

    def _deviates(self, scores: Scores) -> tuple[np.ndarray, np.ndarray]:
        """Return the scores' z-values: plain, and corrected by the saddlepoint approximation."""
        inflation = self._inflation(scores)
        plain = np.abs(scores.value) / np.sqrt(self._variance(scores) * inflation)
        true = plain.copy()
        if len(far := np.flatnonzero(plain > _NEAR_THE_MEAN)):
            model, theirs = self.only(scores, far)
            true[far] = normal_equivalent(model._exponent(theirs), inflation[far])
        return plain, true

    def _variance(self, scores: Scores) -> np.ndarray:
        return scores.information

    def _variance_ratio(self, scores: Scores) -> np.ndarray:
        """Return the factor for an estimate's variance, which is 1 without groups."""
        as_samples = (self.n_samples - self._rank - 1) / self.n_samples
        return scores.design_effect * as_samples * self._n_units / self._freedom

    @abstractmethod
    def _exponent(self, scores: Scores) -> Objective:
        """Return t × score − K(t), for the score's cumulant generating function K."""

    @abstractmethod
    def test(self, scores: Scores) -> tuple[np.ndarray, np.ndarray]:
        """Return two-sided p-values, and statistics that order those too small for a float."""

    @abstractmethod
    def effects(self, scores: Scores) -> Effects:
        """Return each term's coefficient in the regression on it and the covariates."""


class LinearModel(NullModel):
    """For numbers. Their errors may be skewed, and may spread more at some covariates."""

    @cached_property
    def dispersion(self) -> np.ndarray:
        variance = ratio(dot(self.fit.residuals, self.fit.residuals), self.n_samples)
        return np.where(variance > 1e-12, variance, 0)  # The outcome was standardised.

    @cached_property
    def _spreads(self) -> np.ndarray:
        """The usual size of a residual at each sample's covariates."""
        sizes = np.abs(self.fit.residuals)
        least = _LEAST_SPREAD * sizes.sum(axis=1) / self.n_samples
        return np.maximum(sizes - self.beyond(sizes), least[:, None])

    @cached_property
    def _errors(self) -> Resampled:
        return Resampled(self.fit.residuals / self._spreads, self.known)

    def _exponent(self, scores: Scores) -> Objective:
        unit = np.sqrt(self.dispersion)
        return self._errors.exponent(
            scores.terms * self._spreads / unit[:, None], scores.value / unit
        )

    def _variance(self, scores: Scores) -> np.ndarray:
        """Return the usual variance, or more if the term varies most where the outcome does."""
        squares = self.fit.residuals**2
        local = dot(scores.terms**2, squares - self.beyond(squares))
        return np.maximum(scores.information * self.dispersion, local)

    def test(self, scores: Scores) -> tuple[np.ndarray, np.ndarray]:
        inflation, freedom = self._inflation(scores), self._freedom
        # This is the t-test, unless the residuals give the score a heavier tail than the normal.
        squares = np.minimum(*self._deviates(scores)) ** 2
        unexplained = np.maximum(1 - squares * inflation / self.n_samples, 1e-15)
        t = np.sqrt(squares / unexplained * freedom / (freedom + 1))
        return 2 * special.stdtr(freedom, -t), t

    def effects(self, scores: Scores) -> Effects:
        estimate = scores.value / scores.information
        left = np.maximum(self.dispersion * self.n_samples - estimate * scores.value, 0)
        variance = left / (self.n_samples - self._rank - 1) / scores.information
        error = np.sqrt(variance * self._variance_ratio(scores))
        return Effects(estimate, error, error * special.stdtrit(self._freedom, _UPPER_QUANTILE))


class RatioModel(NullModel):
    """For odds and hazards, whose likelihood gives the whole distribution of a score."""

    def _exponent(self, scores: Scores) -> Objective:
        predictor = self.slopes @ self.covariates

        def objective(t: np.ndarray, at: np.ndarray) -> tuple[np.ndarray, ...]:
            terms = scores.terms[at]
            fit = self.likelihood(of_fits(predictor, at) + t * terms, of_fits(self.known, at))
            gradient, information = dot(terms, fit.residuals), dot(terms, fit.weigh(terms))
            gain = fit.value - of_fits(self.fit.value, at)
            return gain, gradient[:, None], information[:, None, None]

        return objective

    def test(self, scores: Scores) -> tuple[np.ndarray, np.ndarray]:
        if self.units.groups is not None:
            # A term that fits a few patients by chance would leave them seeming less alike.
            as_null = 1 + self._exchangeable(scores.terms, self.fit.residuals)
            scores = scores._replace(design_effect=np.maximum(scores.design_effect, as_null))
        deviates = self._deviates(scores)[1]
        return 2 * special.ndtr(-deviates), deviates

    def effects(self, scores: Scores) -> Effects:
        estimate, error = self._regress(scores, prior=0)
        if len(endless := np.flatnonzero(~(error < _SEPARATED))):
            model, theirs = self.only(scores, endless)
            estimate[endless], error[endless] = model._regress(theirs, prior=1)
        error *= np.sqrt(self._variance_ratio(scores))
        freedom = np.inf if self.units.groups is None else self._freedom
        return Effects(estimate, error, error * special.stdtrit(freedom, _UPPER_QUANTILE))

    def _regress(self, scores: Scores, prior: float) -> tuple[np.ndarray, np.ndarray]:
        """Return each term's log ratio and its standard error, under a log-F(prior, prior) prior.

        log-F(1, 1) is Greenland and Mansournia's (2015) prior, much like Firth's correction.
        """
        covariates, width = self.covariates, len(self.covariates) + 1

        def objective(parameters: np.ndarray, at: np.ndarray) -> tuple[np.ndarray, ...]:
            terms, slopes, own = scores.terms[at], parameters[:, :-1], parameters[:, -1]
            predictor = slopes @ covariates + own[:, None] * terms
            fit, share = self.likelihood(predictor, of_fits(self.known, at)), special.expit(own)
            weighed, information = fit.weigh(terms), np.empty((len(at), width, width))
            information[:, :-1, :-1] = fit.information(covariates) + _RIDGE * np.eye(width - 1)
            information[:, -1, :-1] = information[:, :-1, -1] = weighed @ covariates.T
            information[:, -1, -1] = dot(terms, weighed) + prior * share * (1 - share)
            gradients = [
                fit.residuals @ covariates.T - _RIDGE * slopes,
                dot(terms, fit.residuals) + prior * (0.5 - share),
            ]
            penalty = _RIDGE * dot(slopes, slopes) / 2 + prior * np.logaddexp(own / 2, -own / 2)
            return fit.value - penalty, np.column_stack(gradients), information

        start = np.empty((len(scores.value), width))
        start[:, :-1], start[:, -1] = self.slopes, np.clip(scores.value / scores.information, -1, 1)
        found = maximise(objective, start)
        variance = np.linalg.inv(found.information)[:, -1, -1]
        return found.parameters[:, -1], np.sqrt(np.where(variance > 0, variance, np.inf))
