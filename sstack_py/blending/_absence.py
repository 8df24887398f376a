"""What it says of the outcome that a view was on offer and was, or was not, measured."""

from __future__ import annotations

from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy.special import expit
from scipy.stats import chi2

from ._held_out import HeldOut

# The prior is a spike at no effect and a wide slab; this p-value makes the two equally likely.
_EVEN_ODDS = 0.003
_SLAB_VARIANCE = 0.5  # of an effect, over the outcome's
# Fewer samples with a view, or without it, are outliers and no pattern.
_FEWEST_EACH_WAY = 5
_MOST_PAIRED = 4


def marked(has: np.ndarray, needs: np.ndarray) -> np.ndarray:
    """Return (samples, marks): whether each sample `has` every view that a mark `needs`."""
    return ~(~has @ needs.T)


class Absence(NamedTuple):
    """Regressors that mark having a view, with a ridge penalty that makes their effects sparse.

    After the views' own marks come those for having both of two views whose absence tells.
    """

    needs: np.ndarray  # (marks, views)
    rates: np.ndarray  # (marks,) the share of the samples that have each
    marks: np.ndarray  # (samples, marks) less their rates; 0 for one that cannot tell
    chances: np.ndarray  # (views,) the posterior probability that its absence tells
    penalty: np.ndarray  # (marks, marks)

    @classmethod
    def of(cls, held_out: HeldOut) -> Absence:
        has, shares = held_out.measured > 0, held_out.weights / held_out.weights.sum()
        centred, single = (
            held_out.targets - shares @ held_out.targets,
            np.eye(has.shape[1], dtype=bool),
        )
        freedom, marks = max(centred.shape[1] - 1, 1), _centred(has, shares)
        statistics = held_out.count() * freedom * _explained_shares(marks, centred, shares)
        chances = expit((statistics - chi2.isf(_EVEN_ODDS, freedom)) / 2) * marks.any(axis=0)

        clearest = [view for view in np.argsort(-statistics)[:_MOST_PAIRED] if chances[view] > 0.5]
        needs = np.vstack([single, *(single[u] | single[v] for u, v in combinations(clearest, 2))])
        has, of_marks = marked(has, needs), np.where(needs, chances, 1).prod(axis=1)
        marks = _centred(has, shares)
        # The first part shrinks a lone mark's effect by its chance; the second is the slab.
        shrinking = shares @ marks**2 * (1 / (of_marks + 1e-9) - 1)
        penalty = np.diag(shrinking + 1 / (_SLAB_VARIANCE * held_out.count()))
        return cls(needs, shares @ has, marks, chances, penalty)

    @property
    def is_informative(self) -> np.ndarray:
        """Which views' absence predicts the outcome, beyond reasonable doubt."""
        return self.chances > 0.95

    def effects(self, columns: np.ndarray, shares: np.ndarray) -> np.ndarray:
        """Regress (columns, samples, outputs) on presence, each under its own `shares`."""
        marks = self.marks - (shares @ self.marks)[:, None]
        weighted = marks.mT * shares[:, None]
        return np.linalg.solve(weighted @ marks + self.penalty, weighted @ columns)


def _centred(has: np.ndarray, shares: np.ndarray) -> np.ndarray:
    varies = np.minimum(has.sum(axis=0), (~has).sum(axis=0)) >= _FEWEST_EACH_WAY
    return (has - shares @ has) * varies


def _explained_shares(marks: np.ndarray, centred: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """Return the most that each mark explains of the outcome, alone or beside any one other.

    Views that go missing together can hide each other's effects.
    """
    marks = np.column_stack([marks, np.zeros(len(marks))])  # Beside the last is alone.
    among, with_outcome = (marks.T * shares) @ marks, (marks.T * shares) @ centred
    slopes = among / np.maximum(among.diagonal(), 1e-12)  # of each row's mark on each column's
    shared = with_outcome[:, None] - slopes[:, :, None] * with_outcome
    variances = np.maximum(among.diagonal()[:, None] - slopes * among, 1e-9)
    explained = ((shared**2).sum(axis=2) / variances).max(axis=1)[:-1]
    return explained / (shares @ (centred**2).sum(axis=1) or 1)
