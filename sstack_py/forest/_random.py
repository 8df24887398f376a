"""The kernels' random stream (SplitMix64), whose state is passed in and out."""

from __future__ import annotations

import numpy as np

from .._compile import step


@step
def below(state: np.uint64, bound: int) -> tuple[np.uint64, int]:
    """Return the next state and a whole number from 0 up to `bound`, which is under 2³²."""
    state += np.uint64(0x9E3779B97F4A7C15)
    mixed = (state ^ (state >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    mixed = (mixed ^ (mixed >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return state, np.int64(((mixed >> np.uint64(32)) * np.uint64(bound)) >> np.uint64(32))
