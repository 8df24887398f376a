"""Factor analysis of a table with gaps: what some of a sample's outcomes say of the others."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ...blending import outer

_MOST_FACTORS, _SAMPLES_PER_FACTOR, _OUTCOMES_PER_FACTOR = 30, 12, 3
_EM_STEPS = 6
# An outcome's own variance is shrunk toward the others', as if they were this many samples more.
_PRIOR_SAMPLES = 3
_SAMPLES_AT_ONCE = 1024


@dataclass(frozen=True, eq=False)
class FactorModel:
    """Standard normal factors times `loadings`, plus `means` and independent noise."""

    means: np.ndarray  # (outcomes,)
    loadings: np.ndarray  # (factors, outcomes)
    noise: np.ndarray  # (outcomes,) variances

    @property
    def variances(self) -> np.ndarray:
        return (self.loadings**2).sum(axis=0) + self.noise

    def _posterior(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the factors' means, (samples, factors), and covariances, given the known cells."""
        n_factors, precisions = len(self.loadings), (values == values) / self.noise
        pairs = outer(self.loadings.T, self.loadings.T).reshape(len(self.noise), -1)
        information = (precisions @ pairs).reshape(len(values), n_factors, n_factors)
        covariances = np.linalg.inv(information + np.eye(n_factors))
        evidence = (np.nan_to_num(values - self.means) * precisions) @ self.loadings.T
        return (covariances @ evidence[:, :, None])[:, :, 0], covariances

    def conditional(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the mean and the variance of each gap, given its sample's known cells."""
        means, variances = np.empty(values.shape), np.empty(values.shape)
        pairs = outer(self.loadings.T, self.loadings.T).reshape(len(self.noise), -1)
        for start in range(0, len(values), _SAMPLES_AT_ONCE):
            batch = slice(start, start + _SAMPLES_AT_ONCE)
            factors, covariances = self._posterior(values[batch])
            means[batch] = self.means + factors @ self.loadings
            variances[batch] = covariances.reshape(len(factors), -1) @ pairs.T + self.noise
        is_gap = np.isnan(values)
        return np.where(is_gap, means, values), variances * is_gap

    def most_informative(self, k: int) -> tuple[list[int], list[float]]:
        """Choose `k` outcomes, each removing most of the others' variance that is left.

        Returns them, and after each the mean share that is left of the other outcomes' variances.
        """
        sds = np.sqrt(self.variances)
        left = (self.loadings.T @ self.loadings + np.diag(self.noise)) / np.outer(sds, sds)
        chosen, shares = list[int](), []
        for _ in range(k):
            own = np.maximum(left.diagonal(), 1e-12)
            removed = (left**2).sum(axis=0) / own - own
            removed[chosen] = -np.inf
            chosen.append(best := int(removed.argmax()))
            left = left - np.outer(left[best], left[best]) / own[best]
            shares.append(float(np.delete(left.diagonal(), chosen).mean()))
        return chosen, shares


def fit_factors(values: np.ndarray, weights: np.ndarray) -> FactorModel:
    """Fit standardised `values` by expectation-maximisation, from their principal components.

    An outcome's loadings have the other outcomes' as a prior, so a thinly measured one is not
    fitted to its few samples.
    """
    (n, m), zeroed = values.shape, np.nan_to_num(values)
    counts = weights[:, None] * (values == values)
    n_factors = max(min(m // _OUTCOMES_PER_FACTOR, n // _SAMPLES_PER_FACTOR, _MOST_FACTORS), 1)
    sizes, axes = principal_axes(zeroed, weights)
    loadings = (
        np.sqrt(np.maximum(sizes[:n_factors] - sizes[n_factors:].sum() / max(m - n_factors, 1), 0))[
            :, None
        ]
        * axes[:n_factors]
    )
    model = FactorModel(np.zeros(m), loadings, np.maximum(1 - (loadings**2).sum(axis=0), 0.1))
    uncertainty = np.full(n_factors, 1 / n)
    for _ in range(_EM_STEPS):
        factors, covariances = model._posterior(values)
        design = np.column_stack([np.ones(n), factors])
        moments = outer(design, design)
        moments[:, 1:, 1:] += covariances
        among = (counts.T @ moments.reshape(n, -1)).reshape(m, n_factors + 1, -1)
        shared, squares = (counts * zeroed).T @ design, (counts * zeroed**2).sum(axis=0)

        # Ridge regression of each outcome on the factors, toward the mean of the outcomes'.
        prior = np.r_[0, model.loadings.mean(axis=1)]
        penalty = model.noise[:, None] / np.r_[1, model.loadings.var(axis=1) + uncertainty]
        inverses = np.linalg.inv(among + penalty[:, :, None] * np.eye(n_factors + 1))
        found = (inverses @ (shared + penalty * prior)[:, :, None])[:, :, 0]
        uncertainty = model.noise @ inverses.diagonal(0, 1, 2)[:, 1:] / m

        misfit = squares + np.einsum(
            "mi,mi->m", found, np.einsum("mij,mj->mi", among, found) - 2 * shared
        )
        left = np.maximum(counts.sum(axis=0) - np.einsum("mij,mij->m", inverses, among), 0)
        pooled = max(misfit.sum() / max(left.sum(), 1), 1e-3)
        noise = (misfit + _PRIOR_SAMPLES * pooled) / (left + _PRIOR_SAMPLES)
        model = FactorModel(found[:, 0], found[:, 1:].T, noise)
    # A new sample meets the uncertainty of the loadings too.
    return replace(model, noise=model.noise * (1 + np.trace(inverses, 0, 1, 2)))


def principal_axes(centred: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the components' variances, falling, and their axes, (components, columns)."""
    _, sds, axes = np.linalg.svd(centred * np.sqrt(weights / weights.sum())[:, None], False)
    return sds**2, axes
