"""What R asks of results. It holds only their tables, so each is first rebuilt from those."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import roc_curve

from .._errors import InputError
from ..data import as_text
from ..evaluation import Predicted, RiskGroups, calibration_table, events_by_model, of_model
from ..outcomes import AtHorizon, Classes, Numbers, Survival

# For each view, the name of each taxon by its id.
Taxa = Mapping[str, Mapping[str, str]]


def calibration(scores: Mapping[str, Any], **options: Any) -> pd.DataFrame:
    return calibration_table(_predicted(**scores), **options)


def risk_groups(scores: Mapping[str, Any], **options: Any) -> RiskGroups:
    return _predicted(**scores).risk_groups(**options)


def held_out_risk_groups(model: Any, **options: Any) -> RiskGroups:
    """Return what became of the training samples, grouped by their held-out risks."""
    if "curves" not in model.abilities:
        raise InputError("Risk groups' curves need a model of Surv(time, event).")
    if "held_out_risks_" not in vars(model):
        raise InputError(
            "This fit holds no held-out risks: it was saved without training_data = TRUE, or "
            "before release 0.3.0. Give the result of validate() in its place."
        )
    table = model.held_out_risks_.rename(columns={"risk": "predicted"})
    table = table.assign(model="", sample=table.index, risk_group=model.held_out_groups_)
    return Predicted(predictions=table, levelled=table, outcome=Survival()).risk_groups(**options)


def roc(scores: Mapping[str, Any], model: str | None) -> pd.DataFrame:
    """Return each model's ROC curve or, without one positive class, one model's for each class."""
    result, curves = _predicted(**scores), []
    table = result.levelled if model is None else of_model(result.levelled, model)
    events: dict[str, Any] = events_by_model(table, result.outcome)
    if not events:
        table = of_model(table, model)
        events = {
            label: (table[f"proba_{label}"], is_case, None)
            for label in scores["labels"]
            if (is_case := table["observed"] == label).any()
        }
    if not events:
        raise InputError("A ROC curve is for classes, or for survival that has a horizon.")
    for name, (chances, is_case, weights) in events.items():
        if not np.isnan(chances).any():
            false, true, _ = roc_curve(is_case, chances, sample_weight=weights)
            curves.append(pd.DataFrame({"of": name, "false": false, "true": true}))
    return pd.concat(curves, ignore_index=True)


def _predicted(
    table: pd.DataFrame,
    task: str,
    labels: list[str],
    pos_label: Any,
    times: np.ndarray,
    horizon: float | None,
) -> Predicted:
    """Rebuild as much of a comparison or a validation as its plots need."""
    positive = None if pos_label is None else labels.index(as_text(pos_label))
    survival = Survival(times) if horizon is None else AtHorizon.of(Survival(times), horizon)
    outcomes = Numbers(), Classes(np.array(labels, object), positive), survival
    outcome = {one.task: one for one in outcomes}[task]
    return Predicted(predictions=table, levelled=table, outcome=outcome)


def with_taxa(analysis: Callable[..., Any], taxa: Taxa, /, *arguments: Any, **settings: Any) -> Any:
    """Run an analysis, and put a column `taxon` after `feature` in each table of its result."""
    result = analysis(*arguments, **settings)
    tables = {
        name: table.copy()
        for name, table in vars(result).items()
        if isinstance(table, pd.DataFrame) and {"view", "feature"} <= set(table)
    }
    for table in tables.values():
        pairs = zip(table["view"], table["feature"], strict=True)
        names = [taxa.get(view, {}).get(feature) for view, feature in pairs]
        table.insert(list(table).index("feature") + 1, "taxon", names)
    return dataclasses.replace(result, **tables)


def named_by_taxa(X: Mapping[str, pd.DataFrame], taxa: Taxa) -> dict[str, pd.DataFrame]:
    """Return views whose taxa are called as in "Bacteroides (4381553)"."""
    return {
        view: table.rename(
            columns={id: f"{name} ({id})" for id, name in taxa.get(view, {}).items()}
        )
        for view, table in X.items()
    }
