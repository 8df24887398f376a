"""What each of AutoStack's constants is worth: its error with the constant halved and doubled."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from importlib import import_module
from typing import Any
from unittest.mock import patch

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from scipy.stats import gmean

import sstack_py as ss

from .promises import fitted, loss
from .studies import CLASSES, NUMBERS, SURVIVAL, Study
from .tasks import REAL_TASKS, error_of, fitted_autostack

_N_SPLITS, _N_STUDIES, _N_NEW = 3, 4, 1000
_SMALL_TASKS = ("cll_drug nutlin-3", "mini_acc purity", "sinha_crc cancer", "ccle AUC")


def _studies(n_studies: int = _N_STUDIES, **fixed: Any) -> list[Study]:
    usual: dict[str, Any] = {"n_samples": 300, "n_views": 3, "repeated": False}
    return [Study.random(seed, **usual | fixed) for seed in range(n_studies)]


def _errors(studies: list[Study]) -> list[float]:
    cohorts = ((study, study.new(_N_NEW)) for study in studies)
    return [loss(study, fitted(study), new.views, new) for study, new in cohorts]


def _any() -> list[float]:
    splits = (
        pair
        for task in _SMALL_TASKS
        for pair in zip(REAL_TASKS[task](0), range(_N_SPLITS), strict=False)
    )
    return [error_of(fitted_autostack(*pair), pair[0]) for pair in splits] + _errors(
        _studies(outcome=NUMBERS + CLASSES)
    )


def _classes() -> list[float]:
    return _errors(_studies(8, outcome=CLASSES))


def _survival() -> list[float]:
    return _errors(_studies(outcome=SURVIVAL, n_samples=500))


def _large() -> list[float]:
    return _errors(_studies(1, outcome="even", signal="interacting", n_samples=3000, n_views=2))


def _intervals() -> list[float]:
    """Return the interval score of Gneiting and Raftery (2007): the width, plus the misses."""
    scores = []
    for study in _studies(6, outcome=NUMBERS):
        new = study.new(_N_NEW)
        lower, upper = fitted(study).predict_interval(new.views).to_numpy().T
        scores.append((upper - lower + 20 * abs(new.y - new.y.clip(lower, upper))).mean())
    return scores


def _partly_measured() -> list[float]:
    errors = []
    for study in _studies(outcome="even", signal=("echoed", "dense")):
        new, rng = study.new(_N_NEW), np.random.default_rng(0)
        # A view's first feature stays, so that no sample is left with nothing.
        X = {
            name: view.mask((rng.random(view.shape) < 0.5) & (np.arange(view.shape[1]) > 0))
            for name, view in new.views.items()
        }
        errors.append(loss(study, fitted(study), X, new))
    return errors


def _screen() -> list[float]:
    views, y = ss.datasets.make_drug_screen(800)
    model = ss.AutoStackRegressor(random_state=0, n_jobs=1).fit(views, y[:200])
    return [1 - model.score(views, y[200:])]


# The module, the constant, what it is, and the tasks on which it can matter.
_CONSTANTS: list[tuple[str, str, str, Callable[[], list[float]]]] = [
    (
        "blending._regression",
        "_MEMBER_SPREADS",
        "prior SDs of members' weights: each, together",
        _any,
    ),
    ("blending._regression", "_VIEW_SPREADS", "the same for the views' weights", _any),
    ("blending._regression", "_JOINT_PRIOR", "prior weight of the joint prediction", _any),
    ("blending._covariance", "_PRIOR_SAMPLES", "samples' worth of prior on the covariance", _any),
    (
        "blending._absence",
        "_EVEN_ODDS",
        "p-value at which an absence is as likely to tell as not",
        _any,
    ),
    (
        "blending._measured",
        "_LEAST_GAP_NOISE",
        "least noise of a partly measured view",
        _partly_measured,
    ),
    ("blending._intervals", "_RISE_SD", "prior SD of a change in the errors' log size", _intervals),
    ("blending._probabilities", "_SPREAD", "prior SD of the logits' parameters", _classes),
    ("blending._curves", "_SPREAD", "prior SD of a period's coefficients", _survival),
    ("blending._curves", "_EVENTS_PER_PERIOD", "fewest events in a period", _survival),
    (
        "autostack._members",
        "_SKILL_FLOOR",
        "how often a forest tries a view that predicts nothing",
        _any,
    ),
    ("learners._blocks", "_MOST_CURVED_FEATURES", "features with a curved part", _any),
    ("learners._blocks", "_MOST_FOCUSED_FEATURES", "features of the focused ridge model", _any),
    ("learners._blocks", "_BEND_THRESHOLD", "χ² that a feature's bend must pass", _any),
    ("learners._kernel_ridge", "_CHOSEN_VARIANCE", "prior variance of a narrow view", _any),
    ("learners._kernel_ridge", "_OTHER_VARIANCE", "the same of a wide view, or of curves", _any),
    ("learners._kernel_ridge", "_PRIOR_FREEDOM", "degrees of freedom of those priors", _any),
    ("learners._scaling", "_SKEWED", "skewness above which a view is logged", _any),
    ("learners._scaling", "_KNEE_QUANTILE", "quantile at which that log bends", _any),
    ("learners._forest", "_LEAST_RATE", "least relative rate of a survival forest", _survival),
    ("learners._boosting", "_LEARNING_RATE", "boosting's rate", _large),
    ("learners._boosting", "_LEAVES", "leaves of a boosted tree", _large),
    ("learners._boosting", "_SHARE", "share of the samples that it sees", _large),
    (
        "autostack._members",
        "_BOOSTING_PRIOR",
        "prior weight of boosting, beside 1 for the rest",
        _large,
    ),
    (
        "autostack.many._sparse",
        "_EFFECT_VARIANCE",
        "prior variance of an outcome's own effect",
        _screen,
    ),
]


def _times(value: Any, factor: float) -> Any:
    if isinstance(value, tuple):
        return type(value)(*(part * factor for part in value))
    return type(value)(value * factor)


@cache
def _as_it_stands(tasks: Callable[[], list[float]]) -> np.ndarray:
    return np.array(tasks())


def _row(number: int) -> dict[str, Any]:
    path, name, meaning, tasks = _CONSTANTS[number]
    module = import_module(f"sstack_py.{path}")
    value = getattr(module, name)
    row = {"constant": meaning, "value": ", ".join(f"{part:g}" for part in np.ravel(value))}
    with ss.unchecked():
        before = _as_it_stands(tasks)
        for word, factor in (("halved", 0.5), ("doubled", 2)):
            with patch.object(module, name, _times(value, factor)):
                row[word] = f"{gmean(tasks() / before):.3f}"
    return row


def sensitivity() -> pd.DataFrame:
    return pd.DataFrame(Parallel(-1)(delayed(_row)(number) for number in range(len(_CONSTANTS))))
