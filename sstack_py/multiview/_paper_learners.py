"""The multi-view stacking paper's learners, with its authors' settings."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
import sklearn
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import SGDClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier

from .._errors import InputError, Option
from ..learners import (
    ForestLearner,
    Learner,
    Predictor,
    SklearnLearner,
    SklearnPredictor,
    Training,
)
from ._predictors import QuadraticPredictor, plain_predictor

OMICS_LEARNERS = ("HGBC", "SGD_LL", "SGD_HL", "MLP", "QDA", "KNN", "RF")
CLINICAL_LEARNERS = ("HGBC",)
_WIDEST_LAYER = 256  # Without a limit, the network would grow with the square of the features.
_MOST_BOOSTING_LEVELS = 255  # scikit-learn's limit
_MOST_ROWS_CHECKED = 200
_QDA_SHRINKAGE = 0.5  # the authors' reg_param


class Preset(NamedTuple):
    least_variance: float
    layer_share: float
    patience: int


PRESETS = {None: Preset(0, 1 / 4, 20), "crc": Preset(1, 1 / 4, 20), "ibd": Preset(10, 1 / 2, 10)}


class _PlainLearner(SklearnLearner):
    """Fits with scikit-learn, and keeps only the arrays that predicting needs."""

    def train(
        self,
        training: Training,
        rows: np.ndarray,
        columns: np.ndarray,
        seed: int,
        weights: np.ndarray | None = None,
    ) -> Predictor:
        fitted = super().train(training, rows, columns, seed, weights)
        assert isinstance(fitted, SklearnPredictor), "a view with one class gets no learners"
        if isinstance(fitted.estimator, HistGradientBoostingClassifier):
            return checked_copy(fitted, training.table.values, rows)
        return plain_predictor(fitted.estimator, training.outcome.n_outputs)


def checked_copy(fitted: SklearnPredictor, values: np.ndarray, rows: np.ndarray) -> Predictor:
    """Copy boosted trees into plain arrays, and make sure that they predict `rows` as before."""
    rows = rows[:: 1 + len(rows) // _MOST_ROWS_CHECKED]
    expected = fitted.predict(values, rows)
    try:
        copy = plain_predictor(fitted.estimator, fitted.outcome.n_outputs)
        if not np.allclose(copy.predict(values, rows), expected, atol=1e-9):
            raise ValueError("the copy of the trees predicts differently")
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise InputError(
            f"scikit-learn {sklearn.__version__} stores its boosted trees in a way that sstack_py "
            "cannot read. Upgrade sstack_py, install an earlier scikit-learn, or give each view ",
            Option("learners"),
            " of your own.",
        ) from error
    return copy


def _can_stop_early(training: Training) -> bool:
    """scikit-learn's validation split knows no groups, and needs a few of every class."""
    counts = np.bincount(training.y)
    has_repeats = training.groups is not None and len(set(training.groups)) < len(training.y)
    return not has_repeats and int(counts[counts > 0].min()) >= 10


def _boosted_trees(training: Training, **settings: Any) -> Learner:
    scoring = "average_precision" if training.outcome.n_outputs == 2 else "loss"
    stops = _can_stop_early(training)
    # Early stopping usually ends near 25 rounds; without it, 100 would overfit.
    settings |= {"early_stopping": stops, "scoring": scoring, "max_iter": 100 if stops else 25}
    return _PlainLearner(HistGradientBoostingClassifier(**settings))


def clinical_learners(training: Training, n_levels: np.ndarray) -> list[Learner]:
    categories = ((n_levels > 0) & (n_levels <= _MOST_BOOSTING_LEVELS)).tolist()
    return [_boosted_trees(training, l2_regularization=0.1, categorical_features=categories)]


def omics_learners(training: Training, preset: Preset) -> list[Learner]:
    (n, width), stops = training.table.values.shape, _can_stop_early(training)
    linear = [
        SGDClassifier(
            loss,
            penalty="elasticnet",
            alpha=0.1,
            l1_ratio=0.5,
            early_stopping=stops,
            n_iter_no_change=100,
            class_weight="balanced",
        )
        for loss in ("log_loss", "modified_huber")
    ]
    network = MLPClassifier(
        (min(max(1, int(width * preset.layer_share)), _WIDEST_LAYER),),
        "tanh",
        alpha=1,
        max_iter=100,
        early_stopping=stops,
        n_iter_no_change=preset.patience,
    )
    return [
        _boosted_trees(
            training, max_leaf_nodes=10, max_depth=5, min_samples_leaf=5, l2_regularization=1
        ),
        *map(_PlainLearner, [*linear, network]),
        QuadraticLearner(),
        _PlainLearner(KNeighborsClassifier(min(10, n), algorithm="brute")),
        ForestLearner(20, 1, max_depth=5, max_samples=0.6, balanced=True),
    ]


class QuadraticLearner(Learner):
    def train(
        self,
        training: Training,
        rows: np.ndarray,
        columns: np.ndarray,
        seed: int,
        weights: np.ndarray | None = None,
    ) -> Predictor:
        weights = np.ones(len(training.y)) if weights is None else weights
        classes, offsets, means, axes = np.unique(training.y[rows]), [], [], []
        for k in classes:
            own = rows[training.y[rows] == k]
            part, shares = training.table.values[own], weights[own] / weights[own].mean()
            means.append(np.average(part, 0, shares))
            spread = (part - means[-1]) * np.sqrt(shares)[:, None]
            scaled_axes = _principal_axes(
                spread * np.sqrt((1 - _QDA_SHRINKAGE) / max(len(own) - 1, 1))
            )
            variances = (scaled_axes**2).sum(axis=0) + _QDA_SHRINKAGE
            offsets.append(
                np.log(weights[own].sum()) - np.log(variances / _QDA_SHRINKAGE).sum() / 2
            )
            axes.append(scaled_axes / np.sqrt(_QDA_SHRINKAGE * variances))
        return QuadraticPredictor(
            training.outcome.n_outputs,
            classes,
            np.array(offsets),
            np.array(means),
            axes,
            _QDA_SHRINKAGE,
        )


def _principal_axes(spread: np.ndarray) -> np.ndarray:
    """Return the right singular vectors as columns, each as long as its singular value.

    The smaller cross-product gives them several times sooner than the SVD does.
    """
    if len(spread) < spread.shape[1]:
        return spread.T @ np.linalg.eigh(spread @ spread.T)[1]
    squares, directions = np.linalg.eigh(spread.T @ spread)
    return directions * np.sqrt(np.maximum(squares, 0))
