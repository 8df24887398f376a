"""The predictions of fitted models, ours or another library's, for one new cohort."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from .._errors import InputError, Option, some
from ..data import SEPARATOR, Table, feature_sources, has_ids, read_features, text_index
from ..learners import outputs_of, parts_of
from ..models import MemberModel, risk_groups
from ..outcomes import Observed, Outcome, choose_kind, read_observed, read_outcomes
from ._entrants import is_estimator
from ._folds import Predictions
from ._results import Predicted
from ._task_rules import TASK_RULES
from ._wrappers import calls_of, holds_ours, unwrap


class Reading(NamedTuple):
    """The cohort as one model takes it."""

    core: MemberModel | None  # None for another library's model
    X: Any  # as it reaches the core
    table: Table
    outcome: Outcome
    pos_label: Any
    last_time: Callable[[], float]
    predict: Callable[[np.ndarray, Outcome], Predictions]  # takes rows of the table


@dataclass(frozen=True, eq=False)
class Cohort:
    """The samples that have an outcome, and that every model can predict."""

    readings: dict[str, Reading]
    rows: dict[str, np.ndarray]  # where they stand in each model's table
    observed: Observed
    outcome: Outcome
    found: dict[str, Predictions]

    def table(self, name: str) -> Table:
        return self.readings[name].table.take(self.rows[name])

    def predicted(self, groups: np.ndarray | None = None, n_groups: int | None = None) -> Predicted:
        """`groups` are the patients, and `n_groups` a number of risk groups."""
        tables, outcome, y = [], self.outcome, self.observed.y
        for name, found in self.found.items():
            columns = {"model": name, "sample": self.table(name).samples}
            columns |= {} if groups is None else {"group": groups}
            table = pd.DataFrame(columns | outcome.observed_columns(y) | found.columns(outcome))
            tables.append(table.assign(**_risk_group(self.readings[name].core, table, n_groups)))
        table = pd.concat(tables, ignore_index=True)
        return Predicted(predictions=table, levelled=table, outcome=outcome)


def read_cohort(
    models: Mapping[str, Any],
    X: Any,
    y: Any,
    pos_label: Any,
    horizon: float | None,
    given: Any = None,
) -> Cohort:
    """`given` is the outcomes that the samples already have, for models of several."""
    readings = {name: _read(model, X, y, given, len(models) > 1) for name, model in models.items()}
    outcome, pos_label = _shared_outcome(readings), _first_label(pos_label, readings)
    rows, observed = _shared_samples(readings, X, y)
    if given is not None:  # A known outcome is returned as given, so it is not scored.
        samples = next(iter(readings.values())).table.samples
        is_new = np.isnan(read_outcomes(X, given, outcome, "known", samples)[observed.known])
        observed = observed._replace(y=np.where(is_new, observed.y, np.nan))
        if np.isnan(observed.y).all():
            raise InputError(Option("known"), " has every outcome, so none is left to score.")
    outcome = TASK_RULES[outcome.task].within_follow_up(
        outcome.for_scoring(observed.y, pos_label),
        observed.y,
        lambda: min(one.last_time() for one in readings.values()),
        horizon,
    )
    found = {name: one.predict(rows[name], outcome) for name, one in readings.items()}
    return Cohort(readings, rows, observed, outcome, found)


def _shared_samples(
    readings: Mapping[str, Reading], X: Any, y: Any
) -> tuple[dict[str, np.ndarray], Observed]:
    """Return each model's rows for the samples that all can score, and the first's outcomes."""
    # Each model checks the outcomes against its own coding and unit of time.
    seen = [read_observed(X, y, one.outcome, one.table.samples) for one in readings.values()]
    ids = [text_index(one.table.samples) for one in readings.values()]
    known = [own[part.known] for own, part in zip(ids, seen, strict=True)]
    shared = reduce(lambda left, right: left[left.isin(right)], known)
    if len(shared) < 2:
        raise InputError(
            f"Only {len(shared)} sample of X has an outcome and a view for each model; at least 2 "
            "are needed."
        )
    first, *others = (
        part.y[own.get_indexer(shared)] for own, part in zip(known, seen, strict=True)
    )
    if not all(np.array_equal(first, other, equal_nan=True) for other in others):
        raise InputError(
            "The models were fitted on events in different codes, so they read ",
            Option("y"),
            " differently. Give its events as true and false.",
        )
    rows = {name: own.get_indexer(shared) for name, own in zip(readings, ids, strict=True)}
    left_out = seen[0].left_out | {"that not every model can predict": len(known[0]) - len(shared)}
    return rows, seen[0]._replace(known=ids[0].get_indexer(shared), y=first, left_out=left_out)


def _first_label(given: Any, readings: Mapping[str, Reading]) -> Any:
    labels = [given, *(one.pos_label for one in readings.values())]
    return next((label for label in labels if label is not None), None)


def _shared_outcome(readings: Mapping[str, Reading]) -> Outcome:
    """Return the outcome that all models predict, as the first of ours learnt it."""
    kinds = {name: (one.outcome.noun, *_names_in(one.outcome)) for name, one in readings.items()}
    if len(set(kinds.values())) > 1:
        listed = (
            f"{name!r} predicts {noun} {some(own)}".strip() for name, (noun, *own) in kinds.items()
        )
        raise InputError(f"The models must predict the same outcome, but {'; '.join(listed)}.")
    return min(readings.values(), key=lambda one: one.core is None).outcome


def _names_in(outcome: Outcome) -> list[Any]:
    """Return its classes, or the columns of a table of outcomes."""
    return list(getattr(outcome, "labels", getattr(outcome, "names", ())))


def _read(model: Any, X: Any, y: Any, given: Any, is_one_of_several: bool) -> Reading:
    if not is_estimator(model) or not hasattr(model, "predict"):
        raise InputError(
            Option("model"),
            f" must be a fitted estimator, or several by name; got {type(model).__name__}.",
        )
    if given is not None and not (
        holds_ours(model) and TASK_RULES[unwrap(model).core.outcome_.task].is_table
    ):
        raise InputError(Option("known"), " is for a model that was fitted on a table of outcomes.")
    if not holds_ours(model):
        return _read_for_another_library(model, X, y)
    parts = unwrap(model)
    core = parts.core
    X = parts.prepare(X) if parts.steps else _known_views(core, X, is_one_of_several)
    table = core.read_new(X)

    def predict(rows: np.ndarray, outcome: Outcome) -> Predictions:
        if given is None:
            values = core._outputs_to_score(table.take(rows), outcome)
        else:
            values = np.asarray(core.predict(X, known=given))[rows]
        return Predictions(values, parts.calls(values))

    return Reading(
        core, X, table, core.outcome_, parts.pos_label, lambda: core.last_follow_up_, predict
    )


def _read_for_another_library(model: Any, X: Any, y: Any) -> Reading:
    check_is_fitted(model)
    kind, names = choose_kind(y, None, [model]), getattr(model, "feature_names_in_", None)
    outcome = kind.of_estimator(model)
    frame = _one_table(X) if names is None else _columns(X, list(names))

    def predict(rows: np.ndarray, outcome: Outcome) -> Predictions:
        inputs = frame.iloc[rows].to_numpy() if names is None else frame.iloc[rows]
        values = outputs_of(model, inputs, outcome)
        return Predictions(values, calls_of(model, inputs, outcome, values))

    def last_time() -> float:
        """scikit-survival's models keep the times of their training samples."""
        return min(getattr(part, "unique_times_", [np.inf])[-1] for part in parts_of(model))

    table = read_features(frame, find_views=False)
    return Reading(
        None, frame, table, outcome, getattr(model, "pos_label", None), last_time, predict
    )


def _known_views(core: MemberModel, X: Any, is_one_of_several: bool) -> Any:
    """Return `X` without the views that the model was not fitted on.

    If a single model also lacks one of its views, a name may be misspelt: `predict` then says so.
    """
    (shape, sources), schema = feature_sources(X), core.schema_
    if shape == "views":
        given = [source.name for source in sources]
    else:
        names = [name for source in sources for name in source.names if SEPARATOR in name]
        given = list(dict.fromkeys(name.partition(SEPARATOR)[0] for name in names))
    own = [view for view in given if view in schema.views]
    if len(own) == len(given) or not schema.named:
        return X
    if not own:  # It was fitted on one table, whose columns these views may hold.
        return _columns(X, schema.columns) if schema.columns == schema.features else X
    if len(own) < len(schema.views) and not is_one_of_several:
        return X
    if shape == "views":
        return {one.name: one.frame for one in sources if one.name in own}
    return _columns(
        X, [schema.columns[at] for at in np.concatenate([schema.views[v] for v in own])]
    )


def _one_table(X: Any) -> pd.DataFrame:
    shape, sources = feature_sources(X)
    return sources[0].frame if shape == "table" else read_features(X).to_frame()


def _columns(X: Any, names: Sequence[str]) -> pd.DataFrame:
    """Return these columns of `X`, with or without their `view::`, for the samples with any."""
    frame = _one_table(X)
    full = frame.columns.map(str)
    bare = pd.Index([name.partition(SEPARATOR)[2] or name for name in full])
    places = pd.Series(np.arange(len(full)), bare)[~bare.duplicated(keep=False)].to_dict()
    places |= dict(zip(full, range(len(full)), strict=True))
    if lacking := [name for name in names if name not in places]:
        raise InputError(
            Option("X"),
            f" lacks {len(lacking)} feature(s) that a model was fitted on, or has them in several "
            f"views: {some(lacking)}. It has {some(full)}.",
        )
    frame = frame.iloc[:, [places[name] for name in names]].set_axis(list(names), axis=1)
    return frame.dropna(how="all") if has_ids(X) else frame


def _risk_group(
    core: MemberModel | None, predictions: pd.DataFrame, n_groups: int | None
) -> dict[str, pd.Categorical]:
    """Return a survival model's groups as a column, if it has cut-offs."""
    kept = {} if core is None else vars(core)
    if (cutoffs := kept.get("risk_cutoffs_")) is None or "event" not in predictions:
        return {}
    risks = predictions["predicted"]
    if (held_out := kept.get("held_out_risks_")) is not None:
        # A model fits its own training samples too well. Two cohorts may use the same ids, so the
        # outcome must agree too.
        own = held_out.set_axis(text_index(held_out.index))
        own = own.reindex(text_index(pd.Index(predictions["sample"]))).set_axis(predictions.index)
        same = np.isclose(own["time"], predictions["time"]) & (own["event"] == predictions["event"])
        risks = risks.mask(same, own["risk"])
    if n_groups is not None:
        if held_out is None:
            return {}
        cutoffs = np.quantile(held_out["risk"], np.arange(1, n_groups) / n_groups)
    return {"risk_group": risk_groups(risks.to_numpy(), cutoffs)}
