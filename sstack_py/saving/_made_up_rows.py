"""Made-up rows and their predictions, saved with an estimator to check it when it is loaded."""

from __future__ import annotations

import warnings
from contextlib import suppress
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from .._tasks import one_openmp_thread
from ..learners import AsGiven
from ._trust import objects_within

# The data's units are unknown, and a tree tells little on rows that are all beyond its cuts.
_POSITIVE_SCALES, _N_SIGNED_ROWS = (0.003, 0.2, 3, 40, 500, 20_000), 3
_METHODS = ("predict_proba", "decision_function", "predict", "transform")
# Far above what another processor's rounding does, even in 32 bits, and far below what matters.
_TOLERANCE = 1e-5


def record_predictions(estimator: Any, inputs: Any) -> dict[str, Any] | None:
    """Return the `method`, the `rows` and its `predictions`, or None if it takes no made-up row.

    `inputs` says how a member gets its columns, if the estimator is one.
    """
    method = next((name for name in _METHODS if hasattr(estimator, name)), None)
    names = getattr(estimator, "feature_names_in_", None)
    if not method or not (width := getattr(estimator, "n_features_in_", 0) or _width(inputs)):
        return None
    rows = _numbers(width)
    if isinstance(inputs, AsGiven) and inputs.names is not None:
        rows = _with_levels(rows, inputs.names, inputs.levels)
    elif levels := _encoded_levels(estimator):
        rows = _with_levels(rows, names, levels)
    elif names is not None:
        rows = pd.DataFrame(rows, columns=names)
    for tried in (rows, rows[_N_SIGNED_ROWS:]):  # Some estimators refuse negative values.
        with suppress(Exception):
            return {"method": method, "rows": tried, "predictions": _run(estimator, method, tried)}
    return None


def predicts_as_recorded(estimator: Any, method: str, rows: Any, predictions: np.ndarray) -> bool:
    if (
        method not in _METHODS
        or (found := _run(estimator, method, rows)).shape != predictions.shape
    ):
        return False
    sizes = np.abs(predictions[np.isfinite(predictions)])
    typical = np.median(sizes) if len(sizes) and method != "predict_proba" else 1.0
    return np.allclose(found, predictions, _TOLERANCE, _TOLERANCE * typical, equal_nan=True)


def _width(inputs: Any) -> int:
    return 0 if inputs is None else len(inputs.columns)


@lru_cache(maxsize=4)  # Members of one width then share one array in the file.
def _numbers(width: int) -> np.ndarray:
    normal = np.random.default_rng(0).normal(size=(_N_SIGNED_ROWS + len(_POSITIVE_SCALES), width))
    positive = np.exp(normal[_N_SIGNED_ROWS:] / 2) * np.array(_POSITIVE_SCALES)[:, None]
    return np.vstack([normal[:_N_SIGNED_ROWS], positive])


def _encoded_levels(estimator: Any) -> dict[int, Any]:
    """Return the levels that the estimator's encoders know, by the place of their column."""
    places = {name: at for at, name in enumerate(getattr(estimator, "feature_names_in_", ()))}
    return {
        places[name]: pd.Index(levels).dropna()
        for part in objects_within(estimator)
        if hasattr(part, "categories_") and hasattr(part, "feature_names_in_")
        for name, levels in zip(part.feature_names_in_, part.categories_, strict=False)
        if name in places
    }


def _with_levels(numbers: np.ndarray, names: Any, levels: dict[int, Any]) -> pd.DataFrame:
    rows = pd.DataFrame(numbers, columns=names, copy=True)
    for place, known in levels.items():
        codes = np.arange(len(rows)) % len(known) if len(known) else np.full(len(rows), -1)
        rows.isetitem(place, pd.Categorical.from_codes(codes, known))
    return rows


def _run(estimator: Any, method: str, rows: Any) -> np.ndarray:
    with warnings.catch_warnings(), np.errstate(all="ignore"), one_openmp_thread():
        warnings.simplefilter("ignore")
        outputs = getattr(estimator, method)(rows.copy())
    table = pd.DataFrame(outputs.toarray() if sparse.issparse(outputs) else outputs)
    return table.infer_objects().select_dtypes(["number", "bool"]).to_numpy(float)
