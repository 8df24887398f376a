"""The regression of the outcome on whichever predictions a sample has.

There are three kinds of column in the covariance matrix:

- each view's prediction *alone*, by its own members, which is best where views echo each other;
- each view's *main effect* in the joint model: what that predicts when shown only this view;
- the *interaction*: what the joint model predicts beyond the sum of the main effects.

A sample's joint prediction is the main effects of its views, plus the share of the interaction
that lies between them. So its covariances are known for any pattern, seen in training or not.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..learners import weighted_sum
from ._covariance import Moments, fit_moments
from ._held_out import JOINT, HeldOut
from ._measured import NOT_OFFERED
from ._weights import Spreads, covariance_of, outer, posterior_weights

_MEMBER_SPREADS, _VIEW_SPREADS = Spreads(0.15, 0.3), Spreads(0.15, 0.3)
_JOINT_PRIOR = 0.6
_NEGLIGIBLE_WEIGHT = 0.04  # A member with less would only slow predictions down.
_PATTERNS_AT_ONCE = 4096


class PatternWeights(NamedTuple):
    """How each sample's members add up, and what to expect of the sum."""

    weights: np.ndarray  # (samples, members)
    intercepts: np.ndarray  # (samples, outputs)
    expected: np.ndarray  # (samples, outputs) the mean outcome of samples with the same views
    variances: np.ndarray  # (samples,) of their outcomes
    errors: np.ndarray  # (samples,) their mean squared error
    explained_variance: np.ndarray  # (samples,) by their views' values and presence
    presence: np.ndarray  # (samples, views) less its rate; 0 for a view that is not offered
    sole_view: np.ndarray  # (samples,) the view, if just one is offered, or else JOINT

    def outputs(self, predictions: np.ndarray) -> np.ndarray:
        return self.intercepts + weighted_sum(predictions, self.weights)

    @property
    def explained(self) -> np.ndarray:
        """The share of the variance that each sample's views explain."""
        return np.maximum(1 - self.errors / np.where(self.variances > 0, self.variances, 1), 0)


@dataclass(frozen=True, eq=False)
class ViewRegression:
    member_weights: np.ndarray  # (views + 1, members): each view's own members, then the joint ones
    joint_origin: np.ndarray  # (outputs,) the joint model's prediction from no view
    moments: Moments  # of the views alone, their main effects, the interaction and the outcome
    pair_shares: np.ndarray  # (views, views) of the interaction
    counts: np.ndarray  # (views,) independent samples
    # How unlike each other a view's features are: 1 if independent, and near 0 if they echo.
    gap_noise: np.ndarray  # (views,)
    spreads: tuple[float, ...]  # of the prior on the weights
    joint_prior: float

    @cached_property
    def _solved(self) -> dict[bytes, tuple[np.ndarray, ...]]:
        return {}

    def blending(self, measured: np.ndarray) -> PatternWeights:
        """`measured` is (samples, views), as `FeatureShares.measured` gives it."""
        keys = np.ascontiguousarray(measured).view(f"V{measured[0].nbytes}").ravel()
        keys, first, which = np.unique(keys, return_index=True, return_inverse=True)
        solved = self._solved if len(self._solved) + len(keys) <= _PATTERNS_AT_ONCE else {}
        new = [at for at, key in enumerate(keys.tolist()) if key not in solved]
        for start in range(0, len(new), _PATTERNS_AT_ONCE):
            batch = new[start : start + _PATTERNS_AT_ONCE]
            found = zip(*self._solve(measured[first[batch]]), strict=True)
            solved.update(zip(keys[batch].tolist(), found, strict=True))
        fields = zip(*(solved[key] for key in keys.tolist()), strict=True)
        return PatternWeights(*(np.array(field)[which] for field in fields))

    def _solve(self, measured: np.ndarray) -> PatternWeights:
        n_views, shares = measured.shape[1], np.maximum(measured, 0) * (self.counts > 0)
        offered = measured != NOT_OFFERED
        means, covariance = self.moments.given(measured > 0, offered)
        parts = self._parts(shares)
        inputs = self._covariance_of_parts(covariance, parts)
        slopes, freedom, counts = self._slopes(inputs, shares)

        # Akaike's final prediction error: weights do better on their own samples than on new ones.
        spent = np.minimum(freedom / counts, 0.5)
        residual = np.column_stack([slopes, -np.ones(len(slopes))])
        errors = np.maximum(np.einsum("pi,pij,pj->p", residual, inputs, residual), 0)
        joint = self.joint_origin + np.einsum(
            "pc,pco->po", parts[:, n_views:], means[:, n_views:-1]
        )
        centres = np.concatenate([means[:, :n_views], joint[:, None]], axis=1)
        return PatternWeights(
            np.einsum("pv,vm->pm", slopes, self.member_weights),
            means[:, -1] - np.einsum("pv,pvo->po", slopes, centres),
            means[:, -1],
            inputs[:, -1, -1],
            errors * (1 + spent) / (1 - spent),
            self.moments.outcome_variance - errors,
            ((measured > 0) - self.moments.presence_rates[:n_views]) * offered,
            np.where(offered.sum(axis=1) == 1, offered.argmax(axis=1), JOINT),
        )

    def _parts(self, shares: np.ndarray) -> np.ndarray:
        """Return a pattern's share of each view alone, each main effect and the interaction."""
        return np.column_stack([shares, shares, _interaction_share(self.pair_shares, shares)])

    def _covariance_of_parts(self, covariance: np.ndarray, parts: np.ndarray) -> np.ndarray:
        """Return the covariance of the views alone, the joint prediction and the outcome.

        A random share s of a sum's terms gives s times the sum, plus noise with s(1 − s) times its
        variance. That holds for a partly measured view, and for part of the interaction.
        """
        n_views = len(self.counts)
        noise = np.maximum(parts * (1 - parts), 0) * np.r_[self.gap_noise, self.gap_noise, 1]
        source = np.r_[np.arange(n_views), np.arange(n_views + 1)]
        factors = np.column_stack([parts, np.ones(len(parts))])
        scaled = covariance * outer(factors, factors)
        scaled[:, :-1, :-1] += (
            covariance[:, :-1, :-1] * noise[:, None] * (source[:, None] == source)
        )
        sums = np.eye(n_views + 2)[np.r_[np.arange(n_views), np.full(n_views + 1, n_views), -1]]
        return sums.T @ scaled @ sums

    def _slopes(self, inputs: np.ndarray, shares: np.ndarray) -> tuple[np.ndarray, ...]:
        """Return the weights, their degrees of freedom and the samples behind them."""
        variances = inputs.diagonal(0, 1, 2)
        is_used = (variances[:, :-1] > 1e-12 * variances[:, -1:]) & (variances[:, -1:] > 0)
        # If each view is calibrated alone, this is the slope of the outcome on their sum: 1 for
        # views that add up, and 1/k for k that echo each other. Views of noise do not move it.
        alone = inputs[:, :-2, :-2]
        common = np.trace(alone, 0, 1, 2) / np.maximum(alone.sum(axis=(1, 2)), 1e-300)
        # With one view there is nothing to join, and its own members have the whole prior.
        n_alone = is_used[:, :-1].sum(axis=1)
        joint = np.select([n_alone == 0, n_alone > 1], [1, self.joint_prior]) * is_used[:, -1]
        own = ((1 - joint) * np.clip(common, 0, 1))[:, None] * is_used[:, :-1]

        has = shares > 0
        mean_count = np.maximum((has * self.counts).sum(axis=1) / np.maximum(has.sum(axis=1), 1), 1)
        counts = np.column_stack([np.where(has, self.counts, 1), mean_count])
        prior = np.column_stack([own, joint])
        slopes, freedom = posterior_weights(inputs, prior, Spreads(*self.spreads), counts)
        return slopes * is_used, freedom, mean_count

    def view_shares(self) -> np.ndarray:
        """Return each view's part in the variance that they all explain."""
        n_views, with_outcome = len(self.counts), self.moments.covariance[-1]
        whole = np.ones((1, n_views)) * (self.counts > 0)
        inputs = self._covariance_of_parts(self.moments.covariance[None], self._parts(whole))
        *own, joint = self._slopes(inputs, whole)[0][0]
        in_joint = with_outcome[n_views:-2] + with_outcome[-2] * self.pair_shares.sum(axis=1)
        explained = np.maximum(own * with_outcome[:n_views] + joint * in_joint, 0)
        return explained / (explained.sum() or 1)


def _interaction_share(pair_shares: np.ndarray, measured: np.ndarray) -> np.ndarray:
    return np.einsum("pu,uv,pv->p", measured, pair_shares, measured)


def fit_regression(held_out: HeldOut, gap_noise: np.ndarray) -> ViewRegression:
    has, choices = held_out.measured.T > 0, held_out.choices
    member_weights = np.array(
        [
            *(_weigh_members(held_out, view, np.flatnonzero(own)) for view, own in enumerate(has)),
            _weigh_members(held_out, JOINT, np.arange(has.shape[1])),
        ]
    )
    alone = np.tensordot(member_weights[:-1], held_out.outputs, 1)
    joint = np.tensordot(member_weights[-1, held_out.owners == JOINT], held_out.by_choice, 1)
    main = joint[choices.alone] - joint[choices.none]
    interaction = joint[choices.every] - joint[choices.none] - main.sum(axis=0)

    # What a view adds last, beyond its main effect, is its interactions with the others. Two
    # views share one, so it is the covariance of those; the square lets the clear ones stand out.
    interactions = joint[choices.every] - joint[choices.without] - main
    pairs = np.maximum(covariance_of(interactions, held_out.weights), 0) * ~np.eye(
        len(has), dtype=bool
    )
    pairs = (pairs / (pairs.max() or 1)) ** 2
    shares = _interaction_share(pairs, has.T)
    has_interaction = (shares > 0) & (shares >= shares.mean() * (1 - 1e-9))

    views = np.arange(len(has))
    moments = fit_moments(
        held_out,
        np.concatenate([alone, main, interaction[None]]),
        np.vstack([has, has, has_interaction]),
        np.r_[views, views, JOINT],
    )
    return ViewRegression(
        member_weights,
        joint[choices.none].mean(axis=0),
        moments,
        pairs / (shares[has_interaction].mean() if has_interaction.any() else np.inf),
        np.array([held_out.count(own) for own in has]),
        gap_noise,
        tuple(_VIEW_SPREADS),
        _JOINT_PRIOR,
    )


def _weigh_members(held_out: HeldOut, owner: int, rows: np.ndarray) -> np.ndarray:
    """Return (members,): the weights of one view's own members, or of the joint ones."""
    own, weights = held_out.owners == owner, np.zeros(len(held_out.owners))
    if own.any() and len(rows):
        columns = np.concatenate([held_out.outputs[own], held_out.targets[None]])[:, rows]
        prior = held_out.priors[None, own] / held_out.priors[own].sum()
        covariance = covariance_of(columns, held_out.weights[rows])[None]
        counts = np.full(prior.shape, held_out.count(rows))
        weights[own] = posterior_weights(covariance, prior, _MEMBER_SPREADS, counts)[0][0]
    return weights * (weights > _NEGLIGIBLE_WEIGHT * weights.sum())
