"""An outcome that is one of several classes."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import softmax
from sklearn.base import is_classifier

from .._errors import InputError, Option, Phrase, some
from ..data import Source, as_text, check_spellings, read_labels
from ._class_metrics import CLASS_METRICS
from ._outcome import Outcome, Targets, named
from ._positive_class import named_event

_FEWEST_DISTINCT_IN_AN_ID = 8
_MOST_CLASSES_LISTED = 8


@dataclass(frozen=True, eq=False)
class Classes(Outcome):
    """`y` is positions in `labels`, and the outputs are the classes' probabilities."""

    labels: np.ndarray  # sorted
    positive: int | None = None  # the class that is scored, chosen in training; None for all
    # The labels themselves stay sorted, because scikit-learn's scorers assume that they are.
    order: np.ndarray | None = None  # their positions, as the user's categories list them
    is_ordered: bool = False  # whether that order is one of rank, as of grades

    task, noun, estimator_noun, loss = "classification", "classes", "classifier", "brier"
    scale = "probability"
    metrics = CLASS_METRICS

    @classmethod
    def values(cls, source: Source) -> np.ndarray:
        return read_labels(source)

    @classmethod
    def learn(cls, values: np.ndarray, source: Source) -> tuple[Self, np.ndarray]:
        codes, distinct = pd.factorize(values)
        name, are_text = Option(source.name), [isinstance(label, str) for label in distinct]
        if any(are_text) and not all(are_text):
            raise InputError(
                name, f" mixes text and numbers ({some(distinct)}); use one or the other."
            )
        found = distinct if all(are_text) else np.array(distinct.tolist())
        if found.dtype.kind == "f" and not (np.isfinite(found) & (found == np.round(found))).all():
            raise InputError(
                "Unknown label type: continuous. ",
                name,
                f" holds {some(found, 3)}; give class labels, or ",
                Phrase("use a regressor", cli="pass --task regression"),
                ".",
            )
        if len(found) < 2:
            raise InputError(
                name, f" has one class, {some(found)}; a classifier needs at least two."
            )
        if all(are_text) and len(found) == len(values) >= _FEWEST_DISTINCT_IN_AN_ID:
            raise InputError(name, f" differs for every sample ({some(found, 3)}): is it the id?")
        labels, positions = np.unique(found, return_inverse=True)
        outcome, dtype = cls(labels), source.dtypes[0]
        if declared := isinstance(dtype, pd.CategoricalDtype):
            order = np.argsort(dtype.categories.get_indexer(labels))
            outcome = replace(outcome, order=order, is_ordered=bool(dtype.ordered))
        if all(are_text):
            check_spellings(labels, [name], declared=declared)
        y = positions[codes]
        if len(labels) == 2:
            is_factor = declared and source.frame.attrs.get("is_from_r", False)
            outcome = replace(outcome, positive=outcome._choose_positive(y, is_factor))
        return outcome, y

    def encode(self, values: np.ndarray) -> np.ndarray:
        codes, distinct = pd.factorize(values)
        return np.array([self.position(label, "Each label") for label in distinct])[codes]

    def position(self, label: Any, name: str | Option) -> int:
        """Return a label's place among the classes; `name` says where the label came from."""
        for position, known in enumerate(self.labels.tolist()):
            if known == label or as_text(known) == as_text(label):
                return position
        raise InputError(name, f" must be one of the classes, {some(self.labels)}; got {label!r}.")

    @property
    def n_outputs(self) -> int:
        return len(self.labels)

    @property
    def shown(self) -> np.ndarray:
        """The positions of the classes, in the order in which tables and plots list them."""
        return np.arange(self.n_outputs) if self.order is None else self.order

    def as_labels(self, y: np.ndarray) -> Any:
        """Return the labels at these positions, as ordered categories if that is what they were."""
        if not self.is_ordered:
            return self.labels[y]
        return pd.Categorical(self.labels[y], self.labels[self.shown], ordered=True)

    def targets(self, y: np.ndarray) -> Targets:
        return Targets(np.eye(self.n_outputs)[y])

    def strata(self, y: np.ndarray) -> np.ndarray:
        return y

    def can_fit(self, y: np.ndarray) -> bool:
        return len(np.unique(y)) > 1

    @classmethod
    def suits(cls, estimator: Any) -> bool:
        return is_classifier(estimator)

    @classmethod
    def of_estimator(cls, estimator: Any) -> Self:
        return cls(np.sort(estimator.classes_))

    def numbered(self) -> Self:
        return replace(self, labels=np.arange(self.n_outputs))

    def for_estimator(self, y: np.ndarray) -> Any:
        return self.labels[y]

    def outputs_of(self, estimator: Any, X: Any) -> np.ndarray:
        if hasattr(estimator, "predict_proba"):
            chances = np.asarray(estimator.predict_proba(X))
        elif hasattr(estimator, "decision_function"):
            scores = estimator.decision_function(X)
            both = np.column_stack([-scores, scores]) if scores.ndim == 1 else scores
            chances = softmax(both, axis=1)
        else:
            return self.targets(np.searchsorted(self.labels, estimator.predict(X))).values
        outputs = np.zeros((len(chances), self.n_outputs))
        outputs[:, np.searchsorted(self.labels, estimator.classes_)] = chances
        return outputs

    def for_scoring(self, y: np.ndarray, pos_label: Any = None) -> Self:
        if pos_label is None and self.n_outputs > 2:
            return self
        # An earlier release's model kept no choice. It must not depend on a new cohort's counts.
        return replace(self, positive=self.positive_class(np.arange(self.n_outputs), pos_label))

    def positive_class(self, y: np.ndarray, pos_label: Any = None) -> int:
        """Return the position of `pos_label`, or else of the class that training chose to score."""
        if pos_label is not None:
            return self.position(pos_label, Option("pos_label"))
        return self._choose_positive(y) if self.positive is None else self.positive

    def _choose_positive(self, y: np.ndarray, is_factor: bool = False) -> int:
        """Of two, take the one whose name says so, such as 1, True or the one that is not
        "healthy"; else the second level of ordered classes or of an R factor; else the rarest."""
        if self.n_outputs == 2 and (by_name := named_event(self.labels.tolist())) is not None:
            return by_name
        if self.n_outputs == 2 and (self.is_ordered or is_factor):
            return int(self.shown[-1])
        counts = np.bincount(y, minlength=self.n_outputs)
        return len(counts) - 1 - int(np.argmin(counts[::-1]))

    @property
    def pos_label(self) -> Any:
        return None if self.positive is None else self.labels.tolist()[self.positive]

    @property
    def scored(self) -> list[int]:
        return list(range(self.n_outputs)) if self.positive is None else [self.positive]

    def describe(self, y: np.ndarray, source: Source) -> str:
        counts, labels = np.bincount(y, minlength=self.n_outputs), self.labels.tolist()
        listed = [f"{counts[at]} {as_text(labels[at])!r}" for at in self.shown]
        if len(listed) > _MOST_CLASSES_LISTED:
            listed[_MOST_CLASSES_LISTED:] = ["others"]
        positive = "" if self.positive is None else f", positive class {as_text(self.pos_label)!r}"
        return f"{named(source, 0, ', ')}{self.n_outputs} classes ({', '.join(listed)}){positive}"

    def heading(self) -> str:
        if self.positive is None:
            return "Means over the classes"
        return f"Positive class {self.pos_label!r}"

    def observed_columns(self, y: np.ndarray) -> dict[str, np.ndarray]:
        return {"observed": self.as_labels(y)}

    def predicted_columns(self, outputs: np.ndarray) -> dict[str, np.ndarray]:
        chances = {f"proba_{self.labels[at]}": outputs[:, at] for at in self.shown}
        return {"predicted": self.as_labels(outputs.argmax(axis=1)), **chances}

    def member_columns(self, members: list[str]) -> pd.Index:
        return pd.MultiIndex.from_product([members, self.labels], names=["member", "class"])
