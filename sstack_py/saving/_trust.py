"""Which of other libraries' code a file may name, and the checks of what it builds.

Few files name any, so those libraries are imported only where they are needed.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import cache
from types import FunctionType, ModuleType
from typing import Any

import numpy as np

from .._errors import InputError, Option, some
from ._archive import require, within
from ._kinds import kind_name

# Parts of fitted estimators that skops does not trust by itself.
_INNER_TYPES = (
    "numpy.dtype",
    "sklearn.calibration._CalibratedClassifier",
    "sklearn.calibration._SigmoidCalibration",
    "sklearn.calibration._TemperatureScaling",
    "sklearn.compose._column_transformer._RemainderColsList",
    "sklearn.compose._column_transformer.make_column_selector",
    "sklearn.ensemble._hist_gradient_boosting.predictor.TreePredictor",
    "sklearn.gaussian_process._gpc._BinaryGaussianProcessClassifierLaplace",
    "sklearn.impute._iterative._ImputerTriplet",
    "sklearn.metrics._dist_metrics.EuclideanDistance64",
    "sklearn.metrics._dist_metrics.ManhattanDistance64",
    "sklearn.metrics._scorer._PassthroughScorer",
    "sklearn.metrics._scorer._Scorer",
    "sklearn.neighbors._ball_tree.BallTree",
    "sklearn.neighbors._kd_tree.KDTree",
    "sklearn.neural_network._stochastic_optimizers.AdamOptimizer",
    "sklearn.neural_network._stochastic_optimizers.SGDOptimizer",
    "sklearn.tree._tree.Tree",
    "sklearn.utils._bunch.Bunch",
    "sklearn.utils.validation.check_array",
    "functools.partial",  # What it wraps must be trusted in its own right.
)


def full_name(named: Any) -> str:
    return named if isinstance(named, str) else f"{named.__module__}.{named.__name__}"


def trusted_names(trusted: Any) -> list[str]:
    if isinstance(trusted, str) or not isinstance(trusted, Iterable):
        raise InputError(
            Option("trusted"), f" must be a list of classes, functions or names; got {trusted!r}."
        )
    return [full_name(item) for item in trusted]


@cache
def _trusted_by_default() -> frozenset[str]:
    """Add the scores, splitters and kernels that estimators take, and the losses that they keep."""
    from sklearn import feature_selection, metrics, model_selection
    from sklearn._loss import link, loss
    from sklearn.gaussian_process import kernels

    public = [
        *(
            item
            for name, item in vars(metrics).items()
            if name.endswith(("score", "error", "loss", "corrcoef"))
        ),
        *(item for item in vars(feature_selection).values() if isinstance(item, FunctionType)),
        *(item for item in vars(model_selection).values() if hasattr(item, "get_n_splits")),
        *(item for item in vars(kernels).values() if hasattr(item, "clone_with_theta")),
        *(
            item
            for item in (vars(link) | vars(loss)).values()
            if isinstance(item, type) and "_loss" in item.__module__
        ),
    ]
    return frozenset([*_INNER_TYPES, *map(full_name, public)])


def require_trust(needed: Iterable[str], trusted: list[str]) -> None:
    if unknown := sorted(
        name for name in set(needed) - set(trusted) if name not in _trusted_by_default()
    ):
        raise InputError(
            f"The model holds {some(unknown, 20)}, which loading would import and run. If you "
            "trust that code, pass ",
            Option("trusted", [*trusted, *unknown]),
            " to both save and load.",
        )


def objects_within(whole: Any) -> Iterator[Any]:
    """Yield an object and all that it holds, without looking inside our own estimators."""
    waiting, seen = [whole], set()
    while waiting:
        if id(part := waiting.pop()) in seen:
            continue
        seen.add(id(part))
        yield part
        if isinstance(part, dict):
            waiting += part.values()
        elif isinstance(part, list | tuple):
            waiting += part
        elif isinstance(part, np.ndarray):
            waiting += list(part.flat) if part.dtype == object else []
        elif not kind_name(part) and not isinstance(part, type | ModuleType):
            waiting += getattr(part, "__dict__", {}).values()


def check_external(value: Any) -> None:
    """Check scikit-learn's trees, which skops leaves to whoever trusts them."""
    from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
    from sklearn.tree import BaseDecisionTree

    for part in objects_within(value):
        if isinstance(part, BaseDecisionTree) and hasattr(part, "tree_"):
            tree = part.tree_
            children = np.array([tree.children_left, tree.children_right])
            _check_nodes(children, tree.feature, tree.children_left != -1, part.n_features_in_)
        elif isinstance(part, HistGradientBoostingClassifier | HistGradientBoostingRegressor):
            for tree in (tree for trees in getattr(part, "_predictors", ()) for tree in trees):
                nodes, is_cut = tree.nodes, tree.nodes["is_leaf"] == 0
                children = np.array([nodes["left"], nodes["right"]])
                _check_nodes(children, nodes["feature_idx"], is_cut, part.n_features_in_)
                subsets = nodes["bitset_idx"][is_cut & (nodes["is_categorical"] != 0)]
                in_range = within(subsets, 0, len(tree.raw_left_cat_bitsets))
                require(in_range, "a scikit-learn tree's subsets are out of range")


def _check_nodes(children: np.ndarray, features: np.ndarray, is_cut: Any, width: int) -> None:
    cuts = np.flatnonzero(is_cut)
    sound = len(is_cut) and within(children[:, cuts], cuts + 1, len(is_cut))
    require(sound and within(features[cuts], 0, width), "a scikit-learn tree is out of range")
