"""The results as tables of text."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..data import as_text, find_patterns
from ..evaluation import Comparison, RiskGroups, of_model
from ..explanation import Biomarkers, ViewValue
from ..outcomes import Labelled, Metric, Outcome, median_follow_up

_FEWEST_FEATURES, _MOST_FEATURES = 10, 25
# Limits on the table of patterns: a few samples' outcomes mean little, and long tables go unread.
_FEWEST_IN_PATTERN, _MOST_PATTERNS = 5, 8
_MOST_CLASSES = 6


class ShownEstimate(NamedTuple):
    """A number as it is shown, and its 95% interval if it has one."""

    value: str
    interval: str

    def __str__(self) -> str:
        return f"{self.value} {self.interval}".strip()


def number(value: float, digits: str) -> str:
    if np.isnan(value):
        return "–"
    text = format(value, digits)
    text = format(float(text), ".0f") if "e+" in text else text.rstrip(".")
    return (text if float(text) else text.lstrip("+-")).replace("-", "−")


def estimate(value: float, low: float, high: float, digits: str) -> ShownEstimate:
    bounds = f"[{number(low, digits)}, {number(high, digits)}]"
    return ShownEstimate(number(value, digits), "" if np.isnan(low) else bounds)


def p_value(value: float) -> str:
    return "< 0.0001" if value < 1e-4 else number(value, ".2g")


def cohort_cells(data: Labelled, outcome: Outcome) -> pd.DataFrame:
    """Return a row for all samples, and one for each pattern of views."""
    patterns, which = find_patterns(data.table.present)
    views, counts = np.array(list(data.table.schema.views)), np.bincount(which)
    parts = {"all samples": np.ones(len(which), bool)}
    if len(patterns) > 1:
        common = np.argsort(-counts, kind="stable")[:_MOST_PATTERNS]
        common = common[counts[common] >= _FEWEST_IN_PATTERN]
        parts |= {_pattern_name(views, patterns[at]): which == at for at in common}
        parts |= {"other patterns": ~np.isin(which, common)}
    rows = [
        {"views": name, "samples": str(inside.sum())}
        | (_outcome_cells(outcome, data.y[inside]) if inside.sum() >= _FEWEST_IN_PATTERN else {})
        for name, inside in parts.items()
        if inside.any()
    ]
    return pd.DataFrame(rows).fillna("–")


def _pattern_name(views: np.ndarray, has: np.ndarray) -> str:
    if has.all():
        return "every view"
    is_most = has.mean() > 0.5
    return f"all but {', '.join(views[~has])}" if is_most else f"only {', '.join(views[has])}"


def _outcome_cells(outcome: Outcome, y: np.ndarray) -> dict[str, str]:
    def count(marks: np.ndarray) -> str:
        return f"{marks.sum()} ({marks.mean():.0%})"

    observed = outcome.observed_columns(y)
    if "event" in observed:
        median = median_follow_up(y)
        followed = "not reached" if np.isnan(median) else number(median, ".4g")
        return {"events": count(observed["event"]), "median follow-up": followed}
    if len(labels := getattr(outcome, "labels", ())):
        marks = {f"‘{as_text(one)}’": observed["observed"] == one for one in labels[:_MOST_CLASSES]}
        if len(labels) > _MOST_CLASSES:
            marks["other classes"] = ~np.any(list(marks.values()), axis=0)
        return {name: count(own) for name, own in marks.items()}
    return {"mean outcome": number(y.mean(), ".4g"), "SD": number(y.std(), ".4g")}


def score_cells(table: pd.DataFrame, metrics: list[Metric], keys: list[str]) -> pd.DataFrame:
    """Return a row for each combination of `keys`, and a column for each of the metrics."""
    cells: dict[tuple[Any, ...], dict[str, Any]] = {}
    for metric in metrics:
        for row in table[table["metric"] == metric.name].to_dict("records"):
            names = {key.removeprefix("n_"): row[key] for key in keys}
            shown = estimate(row["value"], row["low"], row["high"], metric.digits)
            cells.setdefault(tuple(names.values()), names)[metric.title] = shown
    return pd.DataFrame(list(cells.values()))


def difference_cells(comparison: Comparison, model: str, metric: Metric) -> pd.DataFrame:
    tests = comparison.tests
    tests = tests[(tests["metric"] == metric.name) & (tests["model_a"] == model)]
    return pd.DataFrame(
        {
            f"{model} minus": row["model_b"],
            f"difference in {metric.title}": estimate(
                row["difference"], row["low"], row["high"], metric.digits
            ),
            "p": p_value(row["p_value"]),
            "adjusted p": p_value(row["p_adjusted"]),
        }
        for row in tests.to_dict("records")
    )


def group_cells(groups: RiskGroups) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "risk": row["group"],
            "samples": row["n_samples"],
            "events": row["n_events"],
            "median time to the event": (
                "not reached" if np.isnan(row["median_time"]) else number(row["median_time"], ".4g")
            ),
            "hazard ratio": estimate(row["hazard_ratio"], row["low"], row["high"], ".2f"),
        }
        for row in groups.table.to_dict("records")
    )


def view_cells(value: ViewValue, metric: Metric) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "view": row["view"],
            "gain": estimate(row["gain"], row["low"], row["high"], metric.digits),
            "all views": number(row["together"], metric.digits),
            "the others": number(row["without"], metric.digits),
            "this alone": number(row["alone"], metric.digits),
            "samples": row["n_samples"],
        }
        for row in value.table.to_dict("records")
    )


def feature_cells(markers: Biomarkers) -> pd.DataFrame:
    """Return the strongest features, without the columns that say nothing here."""
    rows = markers.strongest.head(np.clip(len(markers.found), _FEWEST_FEATURES, _MOST_FEATURES))
    has_classes = markers.table["label"].nunique() > 1
    cells = pd.DataFrame(
        {
            "feature": row["feature"],
            markers.effect_name: estimate(row["effect"], row["low"], row["high"], "#.3g"),
            "contrast": row["contrast"] + (f", in {row['label']}" if has_classes else ""),
            "view": row["view"],
            "samples": row["n_samples"],
            "p": p_value(row["p_value"]),
            "q": p_value(row["q_value"]),
            "cluster": "" if np.isnan(row["cluster"]) else f"{row['cluster']:.0f}",
            "p that levels differ": (
                p_value(row["p_heterogeneity"]) if "p_heterogeneity" in row else ""
            ),
        }
        for row in rows.to_dict("records")
    )
    return cells.loc[:, ~cells.map(str).isin(["", "–"]).all()]


def term_cells(panel_model: Any) -> pd.DataFrame:
    terms = panel_model.member_table().map(lambda value: number(value, ".8g"))
    return terms.rename(columns=lambda name: name.replace("_", " ", 1)).reset_index()


def sample_cells(comparison: Comparison, model: str) -> pd.DataFrame:
    rows = of_model(comparison.predictions, model).drop(columns=["model", "repeat"])
    # Of a survival curve's points, only the horizon's was asked for.
    curve = rows.filter(regex="^survival_").columns.drop(
        f"survival_{comparison.horizon or 0:.10g}", errors="ignore"
    )
    cells = rows.drop(columns=curve).set_index("sample")
    return cells.map(lambda x: number(x, ".4g") if isinstance(x, float) else x).reset_index()
