"""What the page's template is given. The template has the sentences, and escapes every value."""

from __future__ import annotations

import platform
from dataclasses import dataclass, replace
from importlib import metadata, resources
from typing import Any

import numpy as np
import pandas as pd

from .. import plot
from .._extras import import_extra
from .._version import __version__
from ..data import Staircase, as_text
from ..evaluation import TREAT_ALL, Comparison
from ..explanation import Biomarkers, ViewValue
from ..outcomes import Labelled, Metric, Outcome
from . import _cells as cells
from ._figures import draw

MODEL = "AutoStack"
# For each task: the page's main metric, and then the others in its tables.
PAGE_METRICS = {
    "regression": ("r", "mae", "mse"),
    "classification": ("auc", "accuracy", "average_precision", "brier"),
    "survival": ("concordance", "auc", "brier", "integrated_brier"),
}
_MOST_DRAWN = 15
_LIBRARIES = ("numpy", "scipy", "pandas", "scikit-learn", "numba")


@dataclass(frozen=True, eq=False)
class Results:
    data: Labelled
    comparison: Comparison
    view_value: ViewValue
    biomarkers: Biomarkers
    seed: int
    transform: Any


def render(results: Results, title: str, list_samples: bool) -> str:
    jinja2 = import_extra("jinja2", "report")
    environment = jinja2.Environment(
        loader=jinja2.FunctionLoader(_template),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
    )
    environment.tests["estimate"] = lambda cell: isinstance(cell, cells.ShownEstimate)
    comparison = results.comparison
    page: str = environment.get_template("page.html").render(
        title=title,
        model=MODEL,
        **vars(results),
        **_cohort(results.data, comparison),
        **_accuracy(comparison),
        **_use(comparison),
        **_views(results.view_value, comparison),
        **_biomarkers(results.biomarkers, comparison.horizon),
        samples=cells.sample_cells(comparison, MODEL) if list_samples else None,
        version=__version__,
        versions={"Python": platform.python_version()}
        | {name: metadata.version(name) for name in _LIBRARIES},
    )
    return page.lstrip()


def _template(name: str) -> str:
    return resources.files(__package__).joinpath(name).read_text("utf-8")


def _metrics(outcome: Outcome) -> list[Metric]:
    """Return the tables' metrics. The main one gets three decimals: its differences are small."""
    first, *others = (
        outcome.metrics[n] for n in PAGE_METRICS[outcome.task] if n in outcome.metrics
    )
    return [first._replace(digits=".3f"), *others]


def _cohort(data: Labelled, comparison: Comparison) -> dict[str, Any]:
    table = data.table
    views = {view: pd.DataFrame(table.values[:, part]) for view, part in table.schema.views.items()}
    is_complete = bool(table.present.all())
    return {
        "positive": _positive_class(data, comparison.pos_label),
        "view_sizes": {view: len(part) for view, part in table.schema.views.items()},
        "is_complete": is_complete,
        "n_groups": None if data.groups is None else len(np.unique(data.groups)),
        "cohort": cells.cohort_cells(data, comparison.outcome),
        "staircase": None if is_complete else draw(plot.staircase, Staircase(views)),
    }


def _positive_class(data: Labelled, label: Any) -> str | None:
    """Name the class in a sentence, where a code such as 1 would say nothing by itself."""
    if label is None:
        return None
    name = data.source.names[0] if data.source and data.source.has_names else "outcome"
    return (
        f"‘{label}’"
        if isinstance(label, str) and len(label) > 3
        else f"‘{name} = {as_text(label)}’"
    )


def _accuracy(comparison: Comparison) -> dict[str, Any]:
    outcome, table = comparison.outcome, comparison.table
    metrics = _metrics(outcome)
    metric, scores = metrics[0], table.set_index(["model", "metric"])
    gain = next(iter(comparison.gain.to_dict("records")), None)

    def score(model: str, name: str = metric.name) -> cells.ShownEstimate:
        row = scores.loc[[(model, name)]].iloc[0]
        digits = (metric if name == metric.name else outcome.metrics[name]).digits
        return cells.estimate(row["value"], row["low"], row["high"], digits)

    tests = comparison.tests.query("metric == @metric.name and model_a == @MODEL")
    usual = tests[tests["model_b"].str.fullmatch("forest|knn . forest|linear|best view|Cox: .*")]
    # The page words the gain itself.
    notes = [note for note in comparison.notes if not gain or repr(gain["baseline"]) not in note]
    return {
        "metric": metric,
        "score": score,
        "difference": lambda *three: cells.estimate(*three, metric.digits),  # type: ignore[call-arg]
        "overall": scores.loc[[(MODEL, metric.name)]].iloc[0],
        "models": table["model"].unique().tolist(),
        "gain": gain,
        "rival": usual.sort_values("difference").iloc[0],
        "notes": notes,
        "n_folds": comparison.fold_scores["fold"].nunique(),
        "n_repeats": comparison.fold_scores["repeat"].nunique(),
        "scores": cells.score_cells(table, metrics, ["model"]),
        "differences": cells.difference_cells(comparison, MODEL, metric),
        "by_level": _by_level(comparison, metrics[:1], gain),
        "scores_figure": draw(plot.comparison, comparison, metric.name),
    }


def _by_level(comparison: Comparison, metrics: list[Metric], gain: Any) -> pd.DataFrame:
    """Return the model's scores within each level, beside the baseline's."""
    table = comparison.by_level
    shown = table[table["model"].isin([MODEL, gain and gain["baseline"]])]
    return cells.score_cells(shown, metrics, ["level", "n_samples", "model"])


def _use(comparison: Comparison) -> dict[str, Any]:
    """Return the figures that show what the predictions are good for; None where one has no use."""
    names = [MODEL, *comparison.gain["baseline"]]
    tables = {name: getattr(comparison, name) for name in ("predictions", "levelled")}
    pair = replace(comparison, **{n: t[t["model"].isin(names)] for n, t in tables.items()})
    has_event, is_survival = len(comparison.net_benefit) > 0, "event" in comparison.predictions
    has_classes = "accuracy" in comparison.outcome.metrics
    groups = comparison.risk_groups(MODEL) if is_survival else None
    return {
        "groups": groups,
        "group_cells": groups and cells.group_cells(groups),
        "kaplan_meier": draw(plot.risk_groups, pair) if is_survival else None,
        "roc": draw(plot.roc, pair) if has_event else None,
        "confusion": draw(plot.confusion, pair) if has_classes else None,
        "scatter": None if has_classes or is_survival else draw(_scatter, pair),
        "calibration": draw(plot.calibration, pair),
        "decision_curve": draw(plot.decision_curve, pair) if has_event else None,
        "thresholds": useful_thresholds(comparison.net_benefit) if has_event else None,
    }


def _scatter(comparison: Comparison) -> Any:
    """Draw the plot without its scores, which are of one repeat and differ from the page's."""
    return plot.predicted(comparison).set_title(f"{MODEL}, out of fold", loc="left")


def useful_thresholds(net_benefit: pd.DataFrame) -> tuple[float, float] | None:
    """Return the ends of the widest run of thresholds where it beats treating all or none."""
    curves = net_benefit.pivot(index="threshold", columns="model", values="net_benefit")
    is_useful = curves[MODEL] > curves[TREAT_ALL].clip(lower=0) + 1e-9
    runs = (~is_useful).cumsum()[is_useful]
    widest = runs.index[runs == runs.mode().min()]
    return (widest[0], widest[-1]) if len(widest) > 1 else None


def _views(value: ViewValue, comparison: Comparison) -> dict[str, Any]:
    table, costly = value.table, next(iter(value.curves["view"]), None)
    return {
        "useful_views": table["view"][table["low"] > 0].tolist(),
        "gains": draw(plot.view_value, value) if len(table) > 1 else None,
        "view_cells": cells.view_cells(value, _metrics(comparison.outcome)[0]),
        "costly": costly,
        "curves": None if costly is None else draw(plot.learning_curves, value),
    }


def _biomarkers(markers: Biomarkers, horizon: float | None) -> dict[str, Any]:
    features, outcome = cells.feature_cells(markers), markers.outcome
    metrics = _metrics(outcome)
    model: Any = markers.panel_model if len(markers.panel) else None
    # Those who have every covariate may not have been followed to the horizon.
    times = horizon if model and horizon and horizon <= model.last_follow_up_ else None
    n_drawn = min(len(features), _MOST_DRAWN)
    return {
        "features": features,
        "forest_plot": draw(plot.biomarkers, markers, top=n_drawn) if n_drawn else None,
        "panel_scores": cells.score_cells(markers.panel_scores, metrics, ["model"]),
        "formula": model and model.formula(times),
        "terms": model and cells.term_cells(model),
    }
