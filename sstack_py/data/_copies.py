"""Finding samples that were entered more than once, which would otherwise predict each other.

Two samples are copies if they have the same outcome, agree in every view that both have, and
share values so rare that distinct people would not share them by chance. Values agree if they
differ by no more than rounding, and a gap agrees with anything.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd

from ._memory import evenly
from ._neighbours import ComparedFeatures, connected, first_of_each
from ._table import Table

# At most this share of the samples taken for copies should agree only by chance.
_FALSE_DISCOVERY_RATE = 0.05
# It takes this many copied people to conclude that the whole table was entered again.
_FEWEST_THROUGHOUT = 10
# More features than this would identify nobody else.
_MOST_FEATURES_AS_EVIDENCE = 2048
# Pairs of a suspect and someone else, among whom its closest look-alike is sought.
_MOST_PAIRS, _FEWEST_OTHERS = 2**19, 16


def find_copies(table: Table, y: np.ndarray) -> np.ndarray | None:
    """Return a group for each sample, which its copies share, or None if there are no copies."""
    outcome, every = y.reshape(len(y), -1).astype(float), np.arange(len(y))
    outcomes = ComparedFeatures.of(outcome, every, np.arange(outcome.shape[1]))
    views = [
        ComparedFeatures.of(table.values, np.flatnonzero(has), columns)
        for has, columns in zip(table.present.T, table.schema.views.values(), strict=True)
    ]
    # Whole rows may be copies though no single view of them is telling enough.
    searches = [*views, ComparedFeatures.joined(views)] if len(views) > 1 else views
    links = []
    for searched in searches:
        first = searched.nearly_equal()
        later = np.flatnonzero(first != every)
        if not len(later):
            continue
        # A set of equal rows counts only if all of it agrees in everything else.
        alike = np.isin(every, first[later])
        for other in (outcomes, *views):
            rows = other.rows[alike[first[other.rows]]]
            leaders = rows[first_of_each(first[rows])]
            rows, leaders = rows[rows != leaders], leaders[rows != leaders]
            alike[first[rows[other.differ(rows, leaders)]]] = False
        if not len(later := later[alike[first[later]]]):
            continue
        distinct = searched.rows[first[searched.rows] == searched.rows]
        asked = alike[distinct]
        radii, outcome_radii = (
            _radii(one, first, later)[distinct[asked]] for one in (searched, outcomes)
        )
        alike[distinct[asked]] = _are_rare(
            _shared_cells(searched, first, later, distinct),
            _surprise(outcome[distinct, 0], asked, outcome_radii),
            asked,
            radii,
            len(searched.rows) ** 2 / 2,
        )
        links.append(np.stack([later, first[later]])[:, alike[first[later]]])
    pairs = np.hstack(links) if links else np.empty((2, 0), int)
    return connected(pairs, len(y)) if pairs.size else None


def _radii(compared: ComparedFeatures, first: np.ndarray, later: np.ndarray) -> np.ndarray:
    """Return how far each row's farthest copy is from it."""
    radii = np.zeros(len(first))
    np.maximum.at(radii, first[later], compared.distances(later, first[later]))
    return radii


def _shared_cells(
    searched: ComparedFeatures, first: np.ndarray, later: np.ndarray, distinct: np.ndarray
) -> Iterator[np.ndarray]:
    """Yield features of the `distinct` rows, with a gap where no copy confirms a row's value."""
    for column in evenly(searched.every_column, _MOST_FEATURES_AS_EVIDENCE):
        cells = searched.values[:, column].copy()
        confirmed = first[later[~np.isnan(cells[later])]]
        cells[np.setdiff1d(first[later], confirmed)] = np.nan
        yield cells[distinct]


def _are_rare(
    features: Iterable[np.ndarray],
    of_outcome: np.ndarray,
    asked: np.ndarray,
    radii: np.ndarray,
    n_pairs: float,
) -> np.ndarray:
    """Return which `asked` samples have values too rare for two people to share by chance."""
    enough = np.log(n_pairs / _FALSE_DISCOVERY_RATE)
    if_independent, surprise, met = of_outcome.copy(), of_outcome.copy(), set()
    # Features go together, so what a suspect shares with one of m other people has a chance of
    # 1/m, however rare each value is. Only where the two differ is there further evidence.
    suspects = np.flatnonzero(asked)
    others = evenly(np.arange(len(asked)), max(_MOST_PAIRS // len(suspects), _FEWEST_OTHERS))
    beyond = np.where(suspects[:, None] == others, np.inf, np.log(len(others)))
    for cells in features:
        # Genes of one lost chromosome arm are one piece of evidence.
        if (key := hash(cells.tobytes())) not in met and (
            own := _surprise(cells, asked, radii)
        ).any():
            met.add(key)
            if_independent += own
            at = np.flatnonzero((own > 0) & (surprise <= enough))  # The others are settled.
            beyond[at] += own[at, None] * (cells[suspects[at], None] != cells[others])
            surprise[at] = np.minimum(if_independent[at], of_outcome[at] + beyond[at].min(axis=1))
        if len(met) > 1 and surprise.min() > enough:
            break
    # Benjamini and Hochberg's rule: the more matches there are, the less evidence each needs.
    ranked = np.sort(surprise)[::-1]
    passed = ranked[ranked > enough - np.log(np.arange(1, len(ranked) + 1))]
    # A lone feature differs between all distinct samples, which says nothing of how often it ties.
    if not len(passed) or len(met) < 2:
        return np.zeros(len(surprise), bool)
    # Where most of the table's people are certainly copied, so are those with commoner values.
    is_copied_throughout = (surprise >= passed[-1]).sum() > max(len(asked) / 2, _FEWEST_THROUGHOUT)
    return surprise >= (0 if is_copied_throughout else passed[-1])


def _surprise(cells: np.ndarray, asked: np.ndarray, radii: np.ndarray) -> np.ndarray:
    """Return minus the log of the chance that someone else has each asked sample's value.

    The `radii`, in standard deviations, say how closely each sample's copies matched it.
    """
    codes = pd.factorize(cells)[0] + 1
    counts = np.bincount(codes)
    counts[0] = 0  # Gaps say nothing.
    # Where few values recur, as in any fine measurement, a new match is less likely still.
    recurring = (counts[counts > 1].sum() + 1) / len(cells)
    own = counts[codes[asked]]
    # The usual value says nothing either: people with no mutation at all are not one person.
    tells = (own > 0) & ((own < counts.max()) | (own == 1))
    if radii.any() and tells.any():
        ordered = np.sort(cells[cells == cells])
        reach = radii * ordered.std()
        own = ordered.searchsorted(cells[asked] + reach, "right")
        own -= ordered.searchsorted(cells[asked] - reach)
    chance = (own - 1 + recurring) / len(cells) + radii
    return -np.log(np.where(tells, np.minimum(chance, 1), 1))
