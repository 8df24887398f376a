"""How trees are saved. Half of their nodes are leaves, which need no threshold."""

from __future__ import annotations

from typing import Any

import numpy as np

from ._kind import Fields, Kind

_OF_CUTS = ("thresholds", "right_shares", "learnt_gaps")


class TreeKind(Kind):
    """Writes `_OF_CUTS` for the cuts alone. Formats 1 and 2 have those arrays for every node."""

    def take_apart(self, value: Any, training_data: bool) -> Fields:
        fields, is_cut = super().take_apart(value, training_data), value.children != 0
        whole = [name for name in _OF_CUTS if len(fields[name]) == len(is_cut) and is_cut.any()]
        return fields | {name: fields[name][is_cut] for name in whole}

    def build(self, fields: Fields) -> Any:
        trees = super().build(fields)
        cuts = np.flatnonzero(trees.children)
        for name in _OF_CUTS:
            if 0 < len(of_cuts := getattr(trees, name)) == len(cuts):
                of_nodes = np.zeros(len(trees.children), of_cuts.dtype)
                of_nodes[cuts] = of_cuts
                trees = trees._replace(**{name: of_nodes})
        return trees
