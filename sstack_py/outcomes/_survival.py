"""An outcome that is the time to an event, which some samples were not followed to.

Treating the event as a Poisson count, whose mean is the cumulative hazard at the sample's own
time, turns Cox's model into repeated weighted least squares (Whitehead 1980). So the learners
for numbers serve here too.
"""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.model_selection import GridSearchCV, RandomizedSearchCV
from sklearn.pipeline import Pipeline

from .._errors import InputError, Option
from ..data import Source, is_checking
from ._events import names_censoring, read_events
from ._hazard import Steps, hazard_lived, kaplan_meier
from ._outcome import Outcome, Targets, named
from ._survival_input import survival_source, times_and_events
from ._survival_metrics import SURVIVAL_METRICS
from ._time_scale import TimeScale, rounded

# The few who are followed longest, or shortest, would otherwise decide a tree's cuts.
_HEAVIEST_QUANTILE, _WIDEST_WEIGHTS = 0.98, 32
_FEWEST_EXPECTED_EVENTS, _LARGEST_LOG_RISK = 1e-3, 30


def median_follow_up(y: np.ndarray) -> float:
    """Return the reverse Kaplan-Meier estimate as R's survfit has it, or NaN if not reached."""
    followed = kaplan_meier(np.column_stack([y[:, 0], 1 - y[:, 1]]))
    around = [followed.times[followed.values <= 0.5 + margin][:1] for margin in (1e-9, -1e-9)]
    return float(pd.Series(np.concatenate(around)).mean())


def bounded_weights(information: np.ndarray) -> np.ndarray:
    heaviest = np.quantile(information, _HEAVIEST_QUANTILE) or 1.0
    return np.clip(information, heaviest / _WIDEST_WEIGHTS, heaviest)


@dataclass(frozen=True, eq=False)
class Survival(Outcome):
    """`y` is (samples, 2), the time and the event. The output is a log relative risk.

    For scoring, the chances of surviving to `times` follow it as further outputs.
    """

    times: np.ndarray = field(default_factory=lambda: np.empty(0))
    # What new samples are held to. A model of an earlier release has none of these.
    coding: dict[str, bool] = field(default_factory=dict)  # whether each label marked an event
    event_name: str = ""
    time_scale: TimeScale | None = None

    task, noun, estimator_noun, loss = "survival", "survival", "survival model", "concordance"
    scale = "log relative risk"
    metrics = SURVIVAL_METRICS
    n_steps, has_known_noise = 4, True

    @classmethod
    def source(cls, y: Any, name: str) -> Source:
        return survival_source(y, name)

    @classmethod
    def values(cls, source: Source) -> np.ndarray:
        return times_and_events(source)

    @classmethod
    def learn(cls, values: np.ndarray, source: Source) -> tuple[Self, np.ndarray]:
        if not values[:, 1].any():
            raise InputError(
                Option(source.name),
                " has no events: every sample is censored, so there is nothing to learn from. "
                "Check that 1 marks an event and 0 censoring.",
            )
        outcome = cls(
            coding=read_events(source)[1],
            event_name=str(source.names[1]),
            time_scale=TimeScale.of(values) if is_checking() else None,
        )
        return outcome, values

    def new_values(self, source: Source) -> np.ndarray:
        return times_and_events(source, self._coding_for(source))

    def _coding_for(self, source: Source) -> dict[str, bool]:
        """What 0 and 1 meant in a column named `alive` is not what they mean in another."""
        return {} if names_censoring(self.event_name) and source.has_names else self.coding

    def encode(self, values: np.ndarray) -> np.ndarray:
        if self.time_scale is not None and is_checking():
            self.time_scale.require_same_unit(values)
        return values

    def targets(self, y: np.ndarray) -> Targets:
        """A leaf's mean is observed over expected events (LeBlanc and Crowley 1992)."""
        expected = bounded_weights(hazard_lived(y, np.zeros(len(y)), np.ones(len(y))))
        return Targets((y[:, 1] / expected)[:, None], expected, is_rate=True)

    def working_targets(
        self, y: np.ndarray, outputs: np.ndarray, weights: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        risks = np.clip(outputs[:, 0], -_LARGEST_LOG_RISK, _LARGEST_LOG_RISK)
        expected = hazard_lived(y, risks, weights)
        counted = np.maximum(expected, _FEWEST_EXPECTED_EVENTS)
        # Only differences of risk count, so every set of samples is put on a mean of 0.
        centred = risks - np.average(risks, weights=weights * counted)
        return (centred + (y[:, 1] - expected) / counted)[:, None], weights * counted

    def strata(self, y: np.ndarray) -> np.ndarray:
        return y[:, 1].astype(int)

    def can_fit(self, y: np.ndarray) -> bool:
        return bool(y[:, 1].any())

    def uninformed(self, y: np.ndarray) -> np.ndarray:
        return np.append(0.0, kaplan_meier(y)(self.times))

    @classmethod
    def suits(cls, estimator: Any) -> bool:
        while isinstance(estimator, Pipeline | GridSearchCV | RandomizedSearchCV):
            estimator = estimator[-1] if isinstance(estimator, Pipeline) else estimator.estimator
        # scikit-learn has no tag for survival.
        ancestors = (kind.__module__ for kind in type(estimator).__mro__)
        return hasattr(estimator, "predict_survival") or any(
            module.startswith("sksurv.") for module in ancestors
        )

    def for_estimator(self, y: np.ndarray) -> Any:
        return np.array([(event, time) for time, event in y], [("event", bool), ("time", float)])

    def outputs_of(self, estimator: Any, X: Any) -> np.ndarray:
        risks = super().outputs_of(estimator, X)
        if not len(self.times):
            return risks
        if hasattr(estimator, "predict_survival"):
            curves = np.asarray(estimator.predict_survival(X, self.times))
        elif hasattr(estimator, "predict_survival_function"):
            functions = estimator.predict_survival_function(X)
            curves = np.array([Steps(f.x, f(f.x), 1.0)(self.times) for f in functions])
        else:
            curves = np.full((len(risks), len(self.times)), np.nan)
        return np.hstack([risks, curves])

    def for_scoring(self, y: np.ndarray, pos_label: Any = None) -> Self:
        """Curves are scored at the deciles of the event times."""
        if not self.can_fit(y):
            raise InputError("No sample has an event, so there is nothing to score.")
        deciles = np.unique(np.quantile(y[y[:, 1] > 0, 0], np.arange(1, 10) / 10))
        return replace(self, times=deciles)

    def describe(self, y: np.ndarray, source: Source) -> str:
        coding = read_events(source, self._coding_for(source))[1]
        marks = " or ".join(repr(label) for label, is_event in coding.items() if is_event)
        followed = median_follow_up(y)
        median = "not reached" if np.isnan(followed) else f"{rounded(followed, 4):g}"
        return (
            f"time {named(source, 0, ' ')}to an event, {int(y[:, 1].sum())} events"
            + (f" ({named(source, 1, ' is ')}{marks})" if marks else "")
            + f", median follow-up {median}"
        )

    def observed_columns(self, y: np.ndarray) -> dict[str, np.ndarray]:
        return {"time": y[:, 0], "event": y[:, 1].astype(int)}

    def predicted_columns(self, outputs: np.ndarray) -> dict[str, np.ndarray]:
        curves = zip(self.times, outputs[:, 1:].T, strict=True)
        return {"predicted": outputs[:, 0], **{f"survival_{t:.10g}": s for t, s in curves}}
