"""How each round's views are chosen."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from scipy.special import softmax


class EveryView:
    """Boost.SH's choice: try them all."""

    def __init__(self, n_views: int) -> None:
        self.n_views = n_views

    def choose(self, rng: np.random.Generator) -> Sequence[int]:
        return range(self.n_views)

    def reward(self, view: int, edge: float) -> None:
        pass


class Exp3P(EveryView):
    """The EXP3.P bandit: try one view, more often one whose edges were large."""

    def __init__(self, n_views: int, n_rounds: int, sigma: float, gamma: float) -> None:
        super().__init__(n_views)
        self.gamma, self.bonus = gamma, sigma / np.sqrt(n_rounds * n_views)
        self.log_weights = np.zeros(n_views)
        self.history: list[np.ndarray] = []

    def choose(self, rng: np.random.Generator) -> Sequence[int]:
        chances = (1 - self.gamma) * softmax(self.log_weights) + self.gamma / self.n_views
        self.history.append(chances)
        return [int(rng.choice(self.n_views, p=chances))]

    def reward(self, view: int, edge: float) -> None:
        gains = np.full(self.n_views, self.bonus)
        gains[view] += 1 - np.sqrt(max(0.0, 1 - edge**2))
        self.log_weights += self.gamma / (3 * self.n_views) * gains / self.history[-1]
