"""Fitting many outcomes at once.

1. Gaps are filled from each sample's own other outcomes, and the outcomes are rotated to their
   principal components. Each band of components gets a stack; all share the work on the features.
2. An outcome that is related to no other has nothing to gain from that, and gets its own stack.
3. What the stacks leave of each outcome is searched for one or two features with large effects.
4. The covariance of the held-out errors gives the intervals, and the use of known outcomes.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from scipy.stats import norm

from ..._tasks import draw_seed, generator, run_tasks
from ...blending import Absence, ConformalQuantiles, FeatureShares
from ...learners import INNER_FOLDS, Training
from ...models import FittedMember, regress
from ...outcomes import Components, Numbers, moments_of_outcomes
from .._members import MemberFitter
from ._blend import N_LEADING, Component, ManyBlend, Rotated
from ._factors import fit_factors, principal_axes
from ._sparse import fit_sparse_effects
from ._widths import ErrorSizes

# Where the bands of components begin and end. Past the leading ones, ridge models suffice.
_BANDS = (0, 1, 2, 4, N_LEADING, 20, 60)
# An outcome is related to another if they share this much variance, beyond what chance would give.
_LEAST_SHARED_VARIANCE, _FEWEST_FOR_OWN_STACK = 0.1, 30
_KNOWN_COUNTS, _ENOUGH_TO_CALIBRATE = (0, 3, 10, 30, 100), 150


class Band(NamedTuple):
    name: str
    targets: np.ndarray  # (samples, outputs), NaN for samples to leave out
    loadings: np.ndarray  # (outputs, outcomes) of the standardised outcomes
    is_leading: bool


class ManyFit(NamedTuple):
    members: list[FittedMember]
    blend: ManyBlend
    shares: FeatureShares
    held_out: np.ndarray  # (samples, outcomes)
    by_view: np.ndarray  # (views,) the share of the variance that each explains alone, held out
    telling: np.ndarray  # (views,) whether its absence predicts any component


def fit_many(
    fitter: MemberFitter, estimators: Mapping[str, Any], names: list[str], rng: np.random.Generator
) -> ManyFit:
    training, weights = fitter.training, fitter.training.filled(fitter.weights)
    means, sds = moments_of_outcomes(training.y, weights)
    scaled = (training.y - means) / np.where(sds > 0, sds, 1)
    centres, bands = _bands(scaled, weights, names)
    leading = np.nan_to_num(np.hstack([band.targets for band in bands if band.is_leading]))
    shares = fitter.views.feature_shares(
        training.for_outcome(leading, Components(leading.shape[1])), fitter.weights
    )

    tasks = [(band, draw_seed(rng)) for band in bands]
    shared = (fitter, estimators, shares, sds)
    options: Any = {"label": "stacks", "verbose": fitter.verbose, "local": True}
    members, components, held_out = [], [], np.tile(centres, (len(scaled), 1))
    explained_alone = np.zeros(len(training.schema.views))
    telling = np.zeros(len(training.schema.views), bool)
    for own, component, outputs, alone, tells in run_tasks(
        _fit_band, tasks, training.n_jobs, shared=shared, **options
    ):
        members += own
        components.append(component)
        held_out += outputs
        explained_alone += alone
        telling |= tells

    # Those who were given an outcome may differ from the rest in ways that no other one shows.
    bias, spread = moments_of_outcomes(scaled - held_out, weights)
    n_labels = (scaled == scaled).sum(axis=0)
    shift = bias * np.maximum(1 - 4 * spread**2 / np.maximum(n_labels * bias**2, 1e-12), 0)
    centres, held_out = centres + shift, held_out + shift

    blocks = list(fitter.views.blocks.values())
    sparse, more, explained = fit_sparse_effects(
        training, blocks, scaled - held_out, weights, draw_seed(rng)
    )
    members.append(FittedMember("sparse effects", (), len(scaled), Rotated(sparse, np.diag(sds))))
    misses = scaled - held_out - more
    bias, spread = moments_of_outcomes(misses, weights)
    errors = bias**2 + spread**2
    misses /= np.sqrt(np.where(errors > 0, errors, 1))
    predicted, roots = means + sds * (held_out + more), np.sqrt(errors) * sds
    sizes = ErrorSizes.of(predicted, misses, weights)

    def size_after(shifts: np.ndarray, rows: np.ndarray) -> np.ndarray:
        return sizes.at(predicted[rows] + roots * shifts)

    varying = np.where(sds > 0, misses, np.nan)
    counts, quantiles = zip(*_calibrate(training, varying, size_after, weights, rng), strict=True)
    # An outcome's own labels gave its mean and loadings, so its held-out errors are a little small.
    blend = ManyBlend(
        means + sds * centres,
        components,
        explained * sds**2,
        np.average(shares.measured(training.table), 0, weights),
        errors * sds**2 * (n_labels + 2) / np.maximum(n_labels - 2, 1),
        fit_factors(misses, weights),
        sizes,
        np.array(counts),
        list(quantiles),
    )
    return ManyFit(
        members,
        blend,
        shares,
        predicted,
        explained_alone / len(sds),
        telling,
    )


def _are_related(scaled: np.ndarray) -> np.ndarray:
    known, zeroed = (scaled == scaled).astype(float), np.nan_to_num(scaled)
    counts, sums = np.maximum(known.T @ known, 1), zeroed.T @ known
    squares = (zeroed**2).T @ known - sums**2 / counts
    shared = (zeroed.T @ zeroed - sums * sums.T / counts) ** 2 / np.maximum(
        squares * squares.T, 1e-9
    )
    by_chance = -np.expm1(-(norm.isf(0.1 / len(counts)) ** 2) / np.maximum(counts - 3, 1e-9))
    np.fill_diagonal(shared, 0)
    related = (shared > np.maximum(by_chance, _LEAST_SHARED_VARIANCE)).any(axis=1)
    return related | (counts.diagonal() < _FEWEST_FOR_OWN_STACK) | ~zeroed.any(axis=0)


def _bands(
    scaled: np.ndarray, weights: np.ndarray, names: list[str]
) -> tuple[np.ndarray, list[Band]]:
    """Return the outcomes' centres, and what each stack is to predict."""
    related, marks = _are_related(scaled), np.eye(len(names))
    centres, bands = np.zeros(len(names)), []
    if related.any():
        filled = scaled[:, related]
        if np.isnan(filled).any():
            filled = fit_factors(filled, weights).conditional(filled)[0]
        centres[related] = np.average(filled, 0, weights)
        axes = principal_axes(filled - centres[related], weights)[1]
        components, loadings = (filled - centres[related]) @ axes.T, axes @ marks[related]
        edges = (
            range(len(axes) + 1)
            if len(axes) <= N_LEADING
            else np.unique(np.minimum(_BANDS, len(axes)))
        )
        for first, last in pairwise(edges):
            name = f"component {last}" if last == first + 1 else f"components {first + 1}-{last}"
            bands.append(
                Band(name, components[:, first:last], loadings[first:last], first < N_LEADING)
            )
    alone = [Band(names[at], scaled[:, [at]], marks[[at]], True) for at in np.flatnonzero(~related)]
    return centres, bands + alone


def _fit_band(
    fitter: MemberFitter,
    estimators: Mapping[str, Any],
    shares: FeatureShares,
    sds: np.ndarray,
    band: Band,
    seed: int,
) -> tuple[list[FittedMember], Component, np.ndarray, np.ndarray, np.ndarray]:
    """Return the members, the regression, the held-out predictions and what each view explains."""
    rng, (n, width), has = generator(seed), band.targets.shape, ~np.isnan(band.targets[:, 0])
    y, outcome = (
        (band.targets[:, 0], Numbers()) if width == 1 else (band.targets, Components(width))
    )
    own = replace(
        fitter,
        training=fitter.training.for_outcome(y, outcome),
        recipe=fitter.recipe if band.is_leading else fitter.recipe._replace(forest_prior=0),
        is_brief=not band.is_leading,
        verbose=False,
    )
    own = own if has.all() else own.on_rows(np.flatnonzero(has), rng)
    candidates = own.fit(estimators if width == 1 else {}, rng)
    regression, trials, held_out = regress(
        own.training, own.weights, candidates, shares, draw_seed(rng)
    )

    outputs, first = np.zeros((n, width)), slice(len(held_out.targets))
    outputs[has], loadings = trials.outputs[first], band.loadings * sds
    gains = (trials.targets**2 - (trials.targets - trials.outputs) ** 2).sum(axis=1)
    weights, n_views = held_out.weights[trials.rows], held_out.measured.shape[1]
    totals, sizes = (
        np.bincount(trials.views + 1, w, n_views + 1)[1:] for w in (gains * weights, weights)
    )
    members = [
        replace(one, name=f"{band.name}, {one.name}", predictor=Rotated(one.predictor, loadings))
        for one, _ in candidates
    ]
    usual = float(
        np.average(regression.blending(held_out.measured).errors, weights=held_out.weights)
    )
    component = Component(regression, loadings, usual)
    return (
        members,
        component,
        outputs @ band.loadings,
        totals / np.maximum(sizes, 1e-300),
        Absence.of(held_out).is_informative & (width == 1),
    )


def _calibrate(
    training: Training,
    misses: np.ndarray,
    size_after: Callable[..., np.ndarray],
    weights: np.ndarray,
    rng: np.random.Generator,
) -> Iterator[tuple[int, ConformalQuantiles]]:
    """Yield the quantiles of the errors that are left, for each number of known outcomes.

    The factors are fitted again without the samples that judge them. `size_after` gives the
    errors' usual size in some rows, once their predictions are shifted.
    """
    n, n_outcomes = misses.shape
    folds = training.inner_folds(np.arange(n), INNER_FOLDS, draw_seed(rng))
    folds = folds[: -(-_ENOUGH_TO_CALIBRATE * INNER_FOLDS // n)] if n_outcomes > 1 else []
    models = [fit_factors(misses[~inside], weights[~inside]) for inside in folds]
    order = np.where(misses == misses, rng.random(misses.shape), 2).argsort(axis=1).argsort(axis=1)
    for count in np.unique(np.minimum(_KNOWN_COUNTS, n_outcomes * 2 // 3)):
        sizes = np.full(misses.shape, np.nan) if count else np.abs(misses) / size_after(0, slice(n))
        for inside, model in zip(folds, models, strict=True) if count else ():
            hidden = order[inside] >= count
            shifts, variances = model.conditional(np.where(hidden, np.nan, misses[inside]))
            sds = np.sqrt(np.where(hidden, variances / model.variances, np.nan))
            sizes[inside] = np.abs(misses[inside] - shifts) / sds / size_after(shifts, inside)
        rows, columns = np.nonzero(sizes == sizes)
        if len(rows):
            # A sample's errors are not independent, so the evidence is counted in samples.
            shares = weights[rows] * len(np.unique(rows)) / weights[rows].sum()
            yield count, ConformalQuantiles.of(sizes[rows, columns], shares)
        elif not count:  # Every outcome is constant.
            yield 0, ConformalQuantiles.of(np.zeros(n), weights)
