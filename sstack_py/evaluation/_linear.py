"""Ridge regression for any outcome, with its penalty chosen by cross-validation.

The models for numbers and classes are scikit-learn's, so that this rival owes nothing to ours. It
has no Cox model. All work on the principal components, which changes no fit and makes a wide table
narrow.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import linalg
from scipy.optimize import minimize
from sklearn.linear_model import LogisticRegression, Ridge

from ..learners import Training
from ..outcomes import RiskSets

_INNER_FOLDS = 5
# Each penalty is this share of the last. The best is then sought between them.
_STEP, _WEAKEST_PENALTY = 1 / 4, 1e-2
_TOLERANCE, _MOST_ITERATIONS = 1e-3, 1000

# Takes a penalty and returns everyone's outputs. Each call starts from the solution of the last.
Path = Callable[[float], np.ndarray]


class _Family(NamedTuple):
    # Takes the training samples, those of them to fit on, their features, and everyone's.
    path: Callable[[Training, np.ndarray, np.ndarray, np.ndarray], Path]
    # Takes `y` and outputs, and returns the negative log likelihood.
    loss: Callable[[np.ndarray, np.ndarray], float]


def _least_squares(training: Training, rows: np.ndarray, own: np.ndarray, X: np.ndarray) -> Path:
    return lambda penalty: Ridge(penalty).fit(own, training.y[rows]).predict(X)[:, None]


def _logistic(training: Training, rows: np.ndarray, own: np.ndarray, X: np.ndarray) -> Path:
    model = LogisticRegression(tol=_TOLERANCE, max_iter=_MOST_ITERATIONS, warm_start=True)
    classes = training.outcome.numbered()

    def outputs(penalty: float) -> np.ndarray:
        model.C = 1 / penalty
        return classes.outputs_of(model.fit(own, training.y[rows]), X)

    return outputs


def _log_loss(y: np.ndarray, chances: np.ndarray) -> float:
    return -np.log(np.maximum(chances[np.arange(len(y)), y], 1e-12)).sum()


def _partial_likelihood(
    sets: RiskSets, events: np.ndarray, risks: np.ndarray
) -> tuple[float, np.ndarray]:
    """Return Cox's negative log partial likelihood, with Breslow's ties, and its gradient."""
    risks = np.maximum(risks - risks.max(), -300)
    at_risk, counts = sets.at_risk(np.exp(risks)), sets.at_time(events)
    expected = np.exp(risks) * np.cumsum(counts / at_risk)[sets.which]
    return counts @ np.log(at_risk) - events @ risks, expected - events


def _cox(training: Training, rows: np.ndarray, own: np.ndarray, X: np.ndarray) -> Path:
    sets, events, slopes = RiskSets(training.y[rows]), training.y[rows, 1], np.zeros(own.shape[1])
    curvatures = events.mean() * np.einsum("ij,ij->j", own, own)

    def outputs(penalty: float) -> np.ndarray:
        scale = 1 / np.sqrt(curvatures + penalty)  # A diagonal preconditioner.

        def objective(scaled: np.ndarray) -> tuple[float, np.ndarray]:
            tried = scaled * scale
            loss, gradient = _partial_likelihood(sets, events, own @ tried)
            return loss + penalty * tried @ tried / 2, (gradient @ own + penalty * tried) * scale

        found = minimize(objective, slopes / scale, jac=True, method="L-BFGS-B", tol=_TOLERANCE**2)
        slopes[:] = found.x * scale
        return (X @ slopes)[:, None]

    return outputs


_FAMILIES = {
    "regression": _Family(_least_squares, lambda y, outputs: ((outputs[:, 0] - y) ** 2).sum()),
    "classification": _Family(_logistic, _log_loss),
    "survival": _Family(
        _cox, lambda y, outputs: _partial_likelihood(RiskSets(y), y[:, 1], outputs[:, 0])[0]
    ),
}


def ridge(
    training: Training, features: np.ndarray, rows: np.ndarray, seed: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return the outputs for all of the centred `features`, and held-out ones for the `rows`."""
    family, y, everyone = _FAMILIES[training.outcome.task], training.y, np.arange(len(rows))
    components, sizes = _principal_components(features, rows)
    own, folds = components[rows], training.folds(everyone, _INNER_FOLDS, seed)
    parts = [folds != fold for fold in np.unique(folds)]
    parts = [part for part in parts if part.any() and training.outcome.can_fit(y[part])]
    paths = [family.path(training, part, own[part], own) for part in parts]

    def cross_validate(penalty: float) -> tuple[float, np.ndarray]:
        loss, held_out = 0.0, np.full((len(y), training.outcome.n_outputs), np.nan)
        for part, path in zip(parts, paths, strict=True):
            outputs = path(penalty)
            # What the held-out samples add to the loss; this form serves Cox's risk sets too.
            loss += family.loss(y, outputs) - family.loss(y[part], outputs[part])
            held_out[~part] = outputs[~part]
        return loss, held_out

    penalty = _best_penalty(lambda penalty: cross_validate(penalty)[0], sizes)
    return family.path(training, everyone, own, components)(penalty), cross_validate(penalty)[1]


def _best_penalty(loss_at: Callable[[float], float], sizes: np.ndarray) -> float:
    """Weaken the penalty until the loss rises, and put a parabola through the three best."""
    penalties, losses = [4 * sizes.max()], [loss_at(4 * sizes.max())]
    # The signal may lie in the smaller components, which only weaker penalties let in.
    while (penalty := penalties[-1] * _STEP) > _WEAKEST_PENALTY and (
        losses[-1] <= min(losses) or penalty > _STEP * sizes.mean() / 2
    ):
        penalties.append(penalty)
        losses.append(loss_at(penalty))
    if not 0 < (at := int(np.argmin(losses))) < len(losses) - 1:
        return penalties[at]
    before, least, after = losses[at - 1 : at + 2]
    return penalties[at] * _STEP ** ((before - after) / (before - 2 * least + after) / 2)


def _principal_components(features: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return all samples' scores on the components of `rows`, and each one's sum of squares."""
    own, is_wide = features[rows], features.shape[1] > len(rows)
    products = features @ own.T if is_wide else own.T @ own
    sizes, axes = linalg.eigh(products[rows] if is_wide else products, driver="evd")
    kept = sizes > 1e-4 * sizes.max(initial=0)
    sizes, axes = sizes[kept], axes[:, kept]
    return products @ (axes / np.sqrt(sizes)) if is_wide else features @ axes, sizes
