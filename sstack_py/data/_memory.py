"""Keeping within memory: refusing what cannot fit, and passing over large tables in pieces."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np

from .._errors import InputError

# Pieces of 1 MB stay in the processor's cache, and still make NumPy's overhead negligible.
_CELLS_IN_A_PIECE, _FLOATS_IN_A_CACHE_LINE = 1 << 17, 8
# Asking the system takes longer than reading a small table.
_BYTES_TAKEN_FOR_GRANTED = 1 << 27
_CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")


def pieces(n_lines: int, length: int) -> Iterator[slice]:
    """Divide rows, or columns, of this `length` into runs that are cheap to copy."""
    step = max(_CELLS_IN_A_PIECE // max(length, 1), _FLOATS_IN_A_CACHE_LINE)
    return (slice(at, min(at + step, n_lines)) for at in range(0, n_lines, step))


def evenly(places: np.ndarray, most: int) -> np.ndarray:
    """Return at most this many of the `places`, evenly spaced."""
    return places if len(places) <= most else places[np.arange(most) * len(places) // most]


def as_run(places: np.ndarray) -> slice | np.ndarray:
    """Return consecutive places as a slice, which NumPy and pandas take far faster."""
    is_run = len(places) and places[-1] - places[0] == len(places) - 1
    is_run = is_run and (places[1:] > places[:-1]).all()
    return slice(places[0], places[-1] + 1) if is_run else places


def as_block(rows: np.ndarray, columns: np.ndarray) -> tuple[slice | np.ndarray, ...]:
    """Return the index of the cells where some rows and columns cross."""
    block = as_run(rows), as_run(columns)
    return block if any(isinstance(part, slice) for part in block) else np.ix_(rows, columns)


def require_memory(shape: tuple[int, ...], n_copies: int) -> None:
    """Refuse a table if there is no room for this many copies of it, as floats."""
    needed = 8 * shape[0] * shape[1] * n_copies
    if needed > _BYTES_TAKEN_FOR_GRANTED and needed > (free := free_memory()):
        raise InputError(
            f"A table of {shape[0]:,} samples by {shape[1]:,} features needs at least "
            f"{needed / 1e9:,.1f} GB more memory, and {free / 1e9:,.1f} GB is free. Use fewer "
            "features, such as the most variable, or fewer samples at a time, or a larger machine."
        )


def free_memory() -> int:
    """Return the bytes left by the machine, the container and `ulimit -v`."""
    import psutil

    process = psutil.Process()
    used, room = process.memory_info(), [psutil.virtual_memory().available]
    with suppress(OSError, ValueError):  # No container, or one without a limit.
        room.append(int(_CONTAINER_LIMIT.read_text()) - used.rss)
    if psutil.LINUX and (limit := process.rlimit(psutil.RLIMIT_AS)[0]) != psutil.RLIM_INFINITY:
        room.append(limit - used.vms)
    return max(min(room), 0)
