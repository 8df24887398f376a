"""Seeded studies whose truth is known, of every kind that the package promises to handle.

    study = Study.random(seed, outcome="rare class")  # What is not named is drawn at random.
    training, new = study.training(), study.new(2000)

View `view0` is clinical: a few features that everyone has. The last view never bears on the
outcome if there are three or more, so it serves as a view of noise.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit, softmax
from scipy.stats import norm, rankdata

NUMBERS = ("even", "skewed", "heavy-tailed")
CLASSES = ("common class", "rare class", "several classes")
SURVIVAL = ("proportional", "crossing", "tied")
OUTCOMES = NUMBERS + CLASSES + SURVIVAL
SIGNALS = ("none", "sparse", "dense", "echoed", "added", "interacting")
ABSENCES = ("none", "staircase", "scattered", "tied to a feature", "tied to the outcome")

_CLINICAL_WIDTH, _OMICS_WIDTHS = 5, (8, 20, 60)
_REPEATS, _REPEAT_NOISE = 3, 0.3
# Hazards are constant within these two periods, and the second is where effects may reverse.
_BASE_HAZARD, _TURNING_TIME, _LONGEST_FOLLOW_UP = 0.25, 1.5, 12.0

Views = dict[str, pd.DataFrame]


class Cohort(NamedTuple):
    views: Views  # as they fall: each has only the samples that were measured
    complete: Views  # the same samples with nothing absent
    y: Any  # a Series, or for survival a table of `time` and `event`
    groups: pd.Series | None
    # What the outcome would be if nothing were censored or left to chance, given every view:
    # its mean, the classes' probabilities, or the uncensored times.
    truth: Any


@dataclass(frozen=True)
class Study:
    seed: int
    outcome: str
    signal: str
    absence: str
    n_samples: int
    n_views: int
    repeated: bool  # whether each patient gives several samples

    @classmethod
    def random(cls, seed: int, **fixed: Any) -> Study:
        """Draw a study. A fixed value that is a tuple lists the values to draw from."""
        rng = np.random.default_rng([seed, 0])
        choices: dict[str, Any] = {
            "outcome": OUTCOMES,
            "signal": SIGNALS,
            "absence": ABSENCES,
            "n_samples": (60, 150, 300, 300, 500, 500, 1000, 1000, 2000, 5000),
            "n_views": (2, 2, 3, 3, 4, 4, 6, 8, 12),
            "repeated": (False, False, False, True),
        } | {name: one if isinstance(one, tuple) else (one,) for name, one in fixed.items()}
        return cls(
            seed, **{name: one[int(rng.random() * len(one))] for name, one in choices.items()}
        )

    @property
    def task(self) -> str:
        if self.outcome in SURVIVAL:
            return "survival"
        return "regression" if self.outcome in NUMBERS else "classification"

    @property
    def view_names(self) -> list[str]:
        return [f"view{number}" for number in range(self.n_views)]

    @property
    def noise_view(self) -> str | None:
        return self.view_names[-1] if self.n_views > 2 else None

    def training(self) -> Cohort:
        repeats = _REPEATS if self.repeated else 1
        return self._draw(self.n_samples // repeats, repeats, "S", 1)

    def new(self, n_samples: int, draw: int = 0) -> Cohort:
        """Return other patients of the same population, one sample each."""
        return self._draw(n_samples, 1, f"N{draw}-", 2 + draw)

    @cached_property
    def _widths(self) -> list[int]:
        rng = np.random.default_rng([self.seed, 0, 1])
        return [_CLINICAL_WIDTH, *rng.choice(_OMICS_WIDTHS, self.n_views - 1).tolist()]

    def _draw(self, n_patients: int, repeats: int, prefix: str, stream: int) -> Cohort:
        rng, patient = (
            np.random.default_rng([self.seed, stream]),
            np.arange(n_patients).repeat(repeats),
        )
        features = [rng.normal(size=(n_patients, width)) for width in self._widths]
        bearing = features[: -1 if self.noise_view else None]
        scores = _SIGNAL_MAKERS[self.signal](bearing, rng)
        y, truth, severity = _outcome(self.outcome, scores, rng)
        present = _presence(self.absence, self.n_views, features[0][:, 0], severity, rng)[patient]

        ids = pd.Index([f"{prefix}{number}" for number in range(len(patient))], name="sample_id")
        complete = {}
        for name, values in zip(self.view_names, features, strict=True):
            # New patients are measured with the same error as repeated ones.
            error = _REPEAT_NOISE * self.repeated * rng.normal(size=(len(ids), values.shape[1]))
            complete[name] = pd.DataFrame(values[patient] + error, ids).add_prefix("x")
        return Cohort(
            {
                name: view[has]
                for (name, view), has in zip(complete.items(), present.T, strict=True)
            },
            complete,
            y.iloc[patient].set_axis(ids),
            pd.Series(patient, ids, name="patient") if repeats > 1 else None,
            truth.iloc[patient].set_axis(ids),
        )


# Each returns (samples, 2): two independent scores of variance about 1, or 0 for no signal. The
# first drives every outcome; the second tells further classes apart and makes hazards cross.
# Only `_echoed` changes the features.


def _none(views: list[np.ndarray], rng: np.random.Generator) -> np.ndarray:
    return np.zeros((len(views[0]), 2))


def _sparse(views: list[np.ndarray], rng: np.random.Generator) -> np.ndarray:
    return (views[0][:, :2] + views[1][:, :2] + views[-1][:, 2:4]) / np.sqrt(3)


def _dense(views: list[np.ndarray], rng: np.random.Generator) -> np.ndarray:
    halves = [np.hstack([view[:, first::2] for view in views[:3]]) for first in (0, 1)]
    return np.column_stack([half.sum(axis=1) / np.sqrt(half.shape[1]) for half in halves])


def _echoed(views: list[np.ndarray], rng: np.random.Generator) -> np.ndarray:
    hidden = rng.normal(size=(len(views[0]), 2))
    views[0][:, :2] = 0.5 * hidden + np.sqrt(0.75) * views[0][:, :2]
    for view in views[1:]:
        view[:, :8] = 0.6 * np.tile(hidden, 4) + 0.8 * view[:, :8]
    return hidden


def _added(views: list[np.ndarray], rng: np.random.Generator) -> np.ndarray:
    return np.sum([view[:, :2] for view in views], axis=0) / np.sqrt(len(views))


def _interacting(views: list[np.ndarray], rng: np.random.Generator) -> np.ndarray:
    clinical, omics = views[0], views[1]
    within_group = 2 * omics[:, :2] * (clinical[:, :2] > 0)
    return (within_group + views[-1][:, 2:4] * clinical[:, 2:4] + 0.7 * clinical[:, :2]) / 1.87


_SIGNAL_MAKERS: dict[str, Callable[..., np.ndarray]] = dict(
    zip(SIGNALS, (_none, _sparse, _dense, _echoed, _added, _interacting), strict=True)
)


def _outcome(kind: str, scores: np.ndarray, rng: np.random.Generator) -> tuple[Any, Any, Any]:
    """Return the outcome, its truth, and how ill each patient is."""
    first, second = scores.T
    if kind == "skewed":
        y = np.exp(0.6 * first + 0.4 * rng.normal(size=len(first)))
        return pd.Series(y, name="y"), pd.Series(np.exp(0.6 * first + 0.08)), y
    if kind in NUMBERS:
        errors = rng.normal(size=len(first)) if kind == "even" else rng.standard_t(4, len(first))
        y = first + 0.7 * errors
        return pd.Series(y, name="y"), pd.Series(first), y
    if kind in CLASSES:
        chances = _class_chances(kind, first, second)
        drawn = (rng.random((len(first), 1)) > chances.to_numpy().cumsum(axis=1)[:, :-1]).sum(
            axis=1
        )
        return pd.Series(chances.columns[drawn], name="y"), chances, -drawn
    times = _event_times(kind, first, second, rng)
    followed = np.minimum(rng.exponential(2 * _LONGEST_FOLLOW_UP, len(times)), _LONGEST_FOLLOW_UP)
    if kind == "tied":  # Yearly visits.
        times, followed = np.ceil(times), np.ceil(followed)
    y = pd.DataFrame({"time": np.minimum(times, followed), "event": (times <= followed) * 1})
    return y, pd.Series(times), -times


def _class_chances(kind: str, first: np.ndarray, second: np.ndarray) -> pd.DataFrame:
    if kind == "several classes":  # The last two are nearly alike.
        other = -first + second
        logits = np.column_stack([2 * first, -2 * second, 1.2 * other, 1.2 * other + 0.2 * first])
        return pd.DataFrame(softmax(logits, axis=1), columns=list("abcd"))
    case = expit(2 * first - (3.2 if kind == "rare class" else 0.5))
    return pd.DataFrame({"case": case, "control": 1 - case})


def _event_times(
    kind: str, first: np.ndarray, second: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    turn = second * (kind == "crossing")
    early, late = (
        _BASE_HAZARD * np.exp(first * (1 - 0.5 * (kind == "crossing")) + sign * turn)
        for sign in (1, -1)
    )
    needed = rng.exponential(size=len(first))
    left = needed - early * _TURNING_TIME
    return np.where(left < 0, needed / early, _TURNING_TIME + left / late)


def _presence(
    kind: str, n_views: int, feature: np.ndarray, severity: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Return (patients, views). Everyone has the clinical view."""
    draws = rng.random((len(feature), n_views))
    if kind == "staircase":
        present = draws[:, :1] < np.linspace(1, 0.35, n_views)
    elif kind == "scattered":
        present = draws < 0.7
    elif kind == "none":
        present = draws < 1
    else:  # The first two assays are ordered together, and any others at random.
        ill = norm.ppf(rankdata(severity) / (len(severity) + 1))
        reason = feature if kind == "tied to a feature" else ill
        present = draws < 0.85
        present[:, 1:3] = draws[:, :1] < expit(0.4 + 2 * reason)[:, None]
    present[:, 0] = True
    return present
