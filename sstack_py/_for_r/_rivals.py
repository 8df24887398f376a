"""Fitted models as rivals in a comparison.

Python's users hand over unfitted estimators. R's hand over fits, and take `y ~ age` to be a model
of age alone, whatever else the comparison's data hold.
"""

from __future__ import annotations

import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np

from ..data import Schema
from ..evaluation import compare, read_study
from ..models import MemberModel


def compare_fits(X: Any, y: Any, models: Any = None, **settings: Any) -> Any:
    """Compare as `compare` does, but keep each fitted model to its own features."""
    listed = models if isinstance(models, list) else []
    unnamed = (one[1] if isinstance(one, tuple) else one for one in listed)
    if fits := [one for one in unnamed if isinstance(one, MemberModel)]:
        groups, task, views = map(settings.get, ("groups", "task", "views"))
        with warnings.catch_warnings(action="ignore"):  # The comparison gives them again.
            data = read_study(X, y, groups, fits, task=task, views=views, takes_table=True)
        for fit in fits:
            if fit.views is None:
                fit.set_params(views=_own_views(fit.schema_, data.table.schema))
    with warnings.catch_warnings():
        if settings.get("views") is None:  # Then only a fit leaves columns out, as it should.
            warnings.filterwarnings("ignore", "These columns are in no view")
        return compare(X, y, models, **settings)


def _own_views(own: Schema, study: Schema) -> list[str] | Mapping[str, list[str]] | None:
    """Return the `views` that keep a model to its features; None if it knows all, or none."""
    ours, theirs = own.columns, study.column_index
    if not theirs.isin(ours).any():  # The views' names differ, so the features' own must do.
        ours, theirs = own.features, study.feature_index
    is_known = theirs.isin(ours)
    if is_known.all() or not is_known.any():
        return None
    # Whole views make a baseline, to which the others are said to add or not.
    touched = [view for view, part in study.views.items() if is_known[part].any()]
    if all(is_known[study.views[view]].all() for view in touched):
        return touched
    by_view = {
        view: study.column_index[theirs.isin(np.take(ours, part))].tolist()
        for view, part in own.views.items()
    }
    return {view: columns for view, columns in by_view.items() if columns}
