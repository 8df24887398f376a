"""AutoStack's two kernel ridge learners.

In one, each view is a block with a penalty of its own, so a few clinical features are not drowned
by thousands of genes. In the other, the *focused* one, there is a single block: the features of
all its views, sized by the evidence that each bears on the outcome. What a sample lacks adds
nothing to its prediction, and adds its share of the variance to the sample's noise.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from .._tasks import generator
from ._blocks import Block, evidence, focused_block
from ._coefficients import RidgePredictor, RidgeTerm
from ._protocol import INNER_FOLDS, ConstantPredictor, Fit, Learner, Predictor
from ._ridge_solver import Solver, solver
from ._training import Training

# A few variances need few samples, and each step costs the cube of their number.
_TUNING_SAMPLES, _TUNING_STEPS = 300, 5
_LEAST_NOISE = 1e-3
# Before the data: a few features were chosen because they matter, so a straight line in them is
# expected to explain more than curves or a wide view do. That counts for two degrees of freedom.
_CHOSEN_VARIANCE, _OTHER_VARIANCE, _MOST_VARIANCE, _PRIOR_FREEDOM = 0.25, 0.05, 0.5, 2
# Folds cost little once the model is solved, and more of them hold out less.
_FOLDS_IN_CLOSED_FORM = 10
# Reweighted least squares overshoots from a poor start. In standard deviations or log risks.
_LONGEST_STEP = 1.0


class _Variances(NamedTuple):
    """In units of the outcome's variance."""

    bases: np.ndarray
    noise: float


class _Problem:
    """The rows of one fit, with the outcome centred and in units of its standard deviation."""

    def __init__(self, training: Training, rows: np.ndarray, weights: np.ndarray | None) -> None:
        self.training, self.rows, self.outcome = training, rows, training.outcome
        self.design_effects = training.design_effects(rows)
        # Uneven weights are worth fewer samples than they add up to (Kish 1965).
        given = np.ones(len(rows)) if weights is None else weights[rows]
        self.weights = given * given.sum() / (given @ given)
        self.start = np.zeros((len(rows), self.outcome.n_outputs))
        self.centre, self.scale = np.zeros(self.outcome.n_outputs), 1.0
        if not self.outcome.has_known_noise:
            targets = training.targets.values[rows]
            self.centre = targets[0] + np.average(targets - targets[0], 0, self.weights)
            self.scale = float(
                np.sqrt(np.average((targets - self.centre) ** 2, 0, self.weights).sum())
            )

    def working(
        self, fitted: np.ndarray, places: np.ndarray | slice = slice(None)
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the targets and weights that improve on `fitted`, for some of the rows."""
        y = self.training.y[self.rows[places]]
        targets, weights = self.outcome.working_targets(y, fitted, self.weights[places])
        return (targets - self.centre) / self.scale, weights

    def noise(
        self, blocks: Sequence[Block], variances: _Variances, weights: np.ndarray
    ) -> np.ndarray:
        lacking = np.array([block.lacking[self.rows] for block in blocks for _ in block.bases])
        return (variances.noise / weights + variances.bases @ lacking) * self.design_effects


@dataclass(frozen=True, eq=False)
class RidgeLearner(Learner):
    """Fits on the views of its columns. `blocks` has them scaled once, for every member."""

    blocks: Mapping[int, Block]
    focused: bool = False

    def train(
        self,
        training: Training,
        rows: np.ndarray,
        columns: np.ndarray,
        seed: int,
        weights: np.ndarray | None = None,
    ) -> Predictor:
        no_choice = np.ones((0, len(training.schema.views)), bool)
        return self.cross_validate(training, rows, columns, seed, weights, no_choice).predictor

    def cross_validate(
        self,
        training: Training,
        rows: np.ndarray,
        columns: np.ndarray,
        seed: int,
        weights: np.ndarray | None,
        shown: np.ndarray,
    ) -> Fit:
        problem = _Problem(training, rows, weights)
        blocks = [one for one in self.blocks.values() if one.scaling.design.columns[0] in columns]
        outputs = np.zeros((len(shown), *problem.start.shape))
        predictor: Predictor = ConstantPredictor(problem.centre)
        if blocks and problem.scale and training.outcome.can_fit(training.y[rows]):
            fit = _fit_focused if self.focused else _fit_by_view
            predictor = fit(problem, blocks, seed, shown, outputs)
        return Fit(predictor, problem.centre + problem.scale * outputs[:, training.is_judged[rows]])


# Both return the model, and write its held-out predictions to `outputs`, (choices, rows, outputs).


def _fit_by_view(
    problem: _Problem, blocks: list[Block], seed: int, shown: np.ndarray, outputs: np.ndarray
) -> RidgePredictor:
    training, rows = problem.training, problem.rows
    solved, _, _ = _solve(problem, blocks, _tune(problem, blocks, _prior_variances(blocks), seed))
    folds = [np.flatnonzero(one) for one in training.inner_folds(rows, _FOLDS_IN_CLOSED_FORM, seed)]
    if not folds:
        return _predictor(problem, blocks, solved)
    *slopes, intercepts = solved.without_each(folds)
    views = [training.view_of[block.scaling.design.columns[0]] for block in blocks]
    bases = [(view, one) for view, block in zip(views, blocks, strict=True) for one in block.bases]
    for fold, inside in enumerate(folds):
        terms = np.zeros((shown.shape[1], len(inside), outputs.shape[2]))
        for (view, basis), found in zip(bases, slopes, strict=True):
            terms[view] += basis.times(found[fold], rows[inside])
        outputs[:, inside] = intercepts[fold] + np.tensordot(shown, terms, 1)
    return _predictor(problem, blocks, solved)


def _fit_focused(
    problem: _Problem, views: list[Block], seed: int, shown: np.ndarray, outputs: np.ndarray
) -> RidgePredictor:
    """Each fold chooses its own features; the few variances are too blunt to leak."""
    training, rows = problem.training, problem.rows
    folds = training.inner_folds(rows, INNER_FOLDS, seed) if len(shown) else []
    kept = [np.ones(len(rows), bool), *(~inside for inside in folds)]
    chi_squares = [_evidence(problem, view, kept) for view in views]
    whole = focused_block(views, [found[0] for found in chi_squares], seed)
    variances = _tune(problem, [whole], np.full(2, _CHOSEN_VARIANCE), seed)
    solved, targets, weights = _solve(problem, [whole], variances)

    for number, inside in enumerate(folds, 1):
        block = focused_block(views, [found[number] for found in chi_squares], seed)
        part = solver(block.bases, variances.bases, rows[~inside])
        part.solve(targets[~inside], problem.noise([block], variances, weights)[~inside])
        *slopes, intercept = part.coefficients()
        features = shown[:, training.view_of[block.scaling.design.columns]]
        outputs[:, inside] = intercept + block.predict_showing(features, slopes, rows[inside])
    return _predictor(problem, [whole], solved)


def _evidence(problem: _Problem, block: Block, subsets: list[np.ndarray]) -> np.ndarray:
    n, rows = len(problem.training.y), problem.rows
    targets = np.zeros((n, problem.outcome.n_outputs))
    targets[rows], weights = problem.working(problem.start)
    return evidence(
        block, targets, np.array([np.bincount(rows, weights * one, n) for one in subsets])
    )


def feature_evidence(training: Training, block: Block, weights: np.ndarray | None) -> np.ndarray:
    """Return each of a block's features' χ² over all the training samples."""
    problem = _Problem(training, np.arange(len(training.y)), weights)
    if not problem.scale:
        return np.zeros(len(block.variances))
    return _evidence(problem, block, [np.ones(len(training.y), bool)])[0]


def _tune(problem: _Problem, blocks: list[Block], prior: np.ndarray, seed: int) -> _Variances:
    """Return the variances of greatest marginal likelihood, by MacKay's fixed-point steps."""
    places = _independent_places(problem, seed)
    rows, fitted = problem.rows[places], problem.start[places]
    kernels = np.array([basis.kernel(rows) for block in blocks for basis in block.bases])
    np.einsum("kii->ki", kernels)[:] += [one.lacking[rows] for one in blocks for _ in one.bases]
    flat = kernels.reshape(len(kernels), -1)
    known_noise = problem.outcome.has_known_noise
    # A variance moves slowly. Events say too little to bring a high start down, and a number's
    # unknown noise would take up what a low start leaves.
    even = np.full(len(flat), _MOST_VARIANCE / len(flat))
    variances, noise = (prior, 1.0) if known_noise else (even, 0.5)
    for _ in range(_TUNING_STEPS):
        targets, weights = problem.working(fitted, places)
        targets = targets - np.average(targets, 0, weights)
        covariance = (variances.astype(np.float32) @ flat).reshape(len(rows), -1)
        np.einsum("ii->i", covariance)[:] += noise / weights
        inverse = _inverse(covariance)
        dual = inverse @ targets.astype(np.float32)
        fitted = _stepped(fitted, targets - (noise / weights)[:, None] * dual)
        freedom = variances * (flat @ inverse.ravel())
        size = variances**2 * np.einsum("kio,io->k", kernels @ dual, dual)
        variances = (size + _PRIOR_FREEDOM * prior) / (freedom + _PRIOR_FREEDOM)
        if not known_noise:
            ratio = (dual**2 / weights[:, None]).sum() / (inverse.diagonal() / weights).sum()
            noise = max(noise * ratio, _LEAST_NOISE)
    return _Variances(variances, noise)


def _independent_places(problem: _Problem, seed: int) -> np.ndarray:
    """Draw rows to tune on. A patient's repeats would pass for a noise-free outcome."""
    places = generator(seed).permutation(len(problem.rows))
    units = problem.training.units[problem.rows[places]]
    by_unit, n_earlier = np.argsort(units, kind="stable"), np.empty(len(units))
    n_earlier[by_unit] = np.arange(len(units)) - np.searchsorted(units[by_unit], units[by_unit])
    worth = np.bincount(units)[units] / problem.design_effects[places]
    return np.sort(places[n_earlier < np.round(worth)][:_TUNING_SAMPLES])


def _prior_variances(blocks: list[Block]) -> np.ndarray:
    listed = [
        [_CHOSEN_VARIANCE, _OTHER_VARIANCE] if one.waves else [_OTHER_VARIANCE] for one in blocks
    ]
    variances = np.concatenate(listed)
    return variances * min(1, _MOST_VARIANCE / variances.sum())


def _inverse(covariance: np.ndarray) -> np.ndarray:
    """Single precision is ample for a few variances, and twice as fast."""
    upper, _ = lapack.spotrf(covariance.T, overwrite_a=True)
    root, _ = lapack.strtri(upper, overwrite_c=True)
    return root @ root.T


def _stepped(fitted: np.ndarray, proposed: np.ndarray) -> np.ndarray:
    return fitted + np.clip(proposed - fitted, -_LONGEST_STEP, _LONGEST_STEP)


def _solve(
    problem: _Problem, blocks: list[Block], variances: _Variances
) -> tuple[Solver, np.ndarray, np.ndarray]:
    """Return the solved model, and the targets and weights of its last step."""
    bases = [basis for block in blocks for basis in block.bases]
    solved, fitted = solver(bases, variances.bases, problem.rows), problem.start
    for _ in range(problem.outcome.n_steps):
        targets, weights = problem.working(fitted)
        fitted = _stepped(fitted, solved.solve(targets, problem.noise(blocks, variances, weights)))
    return solved, targets, weights


def _predictor(problem: _Problem, blocks: list[Block], solved: Solver) -> RidgePredictor:
    *coefficients, intercept = (problem.scale * found for found in solved.coefficients())
    terms, remaining = [], iter(coefficients)
    for block in blocks:
        slopes = next(remaining)
        heights = next(remaining) * block.wave_factor if block.waves else slopes[:0]
        intercept = intercept - block.wave_means @ heights
        terms.append(RidgeTerm(block.scaling, slopes, block.waves, heights))
    return RidgePredictor(terms, problem.centre + intercept)
