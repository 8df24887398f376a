"""The results as the page shows them. The template escapes every value."""

from __future__ import annotations

import platform
from dataclasses import dataclass
from importlib import metadata, resources
from typing import Any

import numpy as np
import pandas as pd

from .. import plot
from .._extras import import_extra
from .._version import __version__
from ..data import Staircase
from ..evaluation import Comparison
from ..explanation import Biomarkers, ViewValue
from ..outcomes import Labelled, Metric, Outcome
from ._figures import draw

MODEL = "AutoStack"
_MOST_FEATURES, _MOST_FINDINGS = 20, 100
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
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    template = resources.files(__package__).joinpath("page.html").read_text("utf-8")
    data, comparison, markers = results.data, results.comparison, results.biomarkers
    outcome, value = comparison.outcome, results.view_value
    metric, stairs = outcome.metrics[outcome.loss], _staircase(data)
    scores = _score_cells(comparison.table, outcome, ["model"])
    features = _feature_cells(markers)
    page: str = environment.from_string(template).render(
        title=title,
        results=results,
        metric=metric,
        model=MODEL,
        notes=comparison.notes,  # Those of view_value are among them.
        n_groups=None if data.groups is None else len(np.unique(data.groups)),
        n_complete=int(data.table.present.all(axis=1).sum()),
        n_folds=comparison.fold_scores["fold"].nunique(),
        n_repeats=comparison.fold_scores["repeat"].nunique(),
        headline=scores.set_index("model").loc[MODEL, metric.title],
        useful_views=value.views["view"][value.views["low"] > 0].tolist(),
        staircase=draw(plot.staircase, stairs),
        comparison=draw(plot.comparison, comparison, metric.name),
        scores=scores,
        tests=_test_cells(comparison, metric),
        by_level=_score_cells(comparison.by_level, outcome, ["level", "n_samples", "model"]),
        calibration=draw(plot.calibration, comparison, model=MODEL),
        gains=draw(plot.view_value, value),
        views=_view_cells(value, metric),
        costly=value.curves["view"].iloc[0],
        curves=draw(plot.learning_curves, value),
        biomarkers=draw(plot.biomarkers, markers, top=_MOST_FEATURES) if len(features) else None,
        features=features,
        panel_scores=_score_cells(markers.panel_scores, outcome, ["model"]),
        samples=_sample_cells(comparison) if list_samples else None,
        version=__version__,
        versions={"Python": platform.python_version()}
        | {name: metadata.version(name) for name in _LIBRARIES},
    )
    return page


def _staircase(data: Labelled) -> Staircase:
    """Return that of the samples which were analysed."""
    table = data.table
    views = {view: pd.DataFrame(table.values[:, part]) for view, part in table.schema.views.items()}
    return Staircase(views)


def _number(value: float, digits: str) -> str:
    return "–" if np.isnan(value) else format(value, digits)


def _interval(value: float, low: float, high: float, digits: str) -> str:
    bounds = f" [{_number(low, digits)}, {_number(high, digits)}]"
    return _number(value, digits) + ("" if np.isnan(low) else bounds)


def _score_cells(table: pd.DataFrame, outcome: Outcome, keys: list[str]) -> pd.DataFrame:
    """Return a column for each metric that a printed table has room for."""
    cells: dict[tuple[Any, ...], dict[str, Any]] = {}
    for row in table.to_dict("records"):
        if (metric := outcome.metrics[row["metric"]]).printed:
            names = {key.removeprefix("n_"): row[key] for key in keys}
            text = _interval(row["value"], row["low"], row["high"], metric.digits)
            cells.setdefault(tuple(names.values()), names)[metric.title] = text
    return pd.DataFrame(list(cells.values()))


def _test_cells(comparison: Comparison, metric: Metric) -> pd.DataFrame:
    tests = comparison.tests
    tests = tests[(tests["metric"] == metric.name) & (tests["model_a"] == MODEL)]
    return pd.DataFrame(
        {
            "against": row.model_b,
            f"difference in {metric.title}": _interval(row.difference, row.low, row.high, ".3g"),
            "adjusted p": _number(row.p_adjusted, ".2g"),
        }
        for row in tests.itertuples()
    )


def _view_cells(value: ViewValue, metric: Metric) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "view": row.view,
            "samples": row.n_samples,
            "alone": _number(row.alone, metric.digits),
            "all views": _number(row.together, metric.digits),
            "gain": _interval(row.gain, row.low, row.high, ".2g"),
        }
        for row in value.views.itertuples()
    )


def _feature_cells(markers: Biomarkers) -> pd.DataFrame:
    rows = markers.strongest.head(max(_MOST_FEATURES, min(len(markers.found), _MOST_FINDINGS)))
    has_classes = markers.table["label"].nunique() > 1
    cells = pd.DataFrame(
        {
            "feature": row["feature"],
            "view": row["view"],
            "contrast": row["contrast"] + (f", in {row['label']}" if has_classes else ""),
            markers.effect_name: _interval(row["effect"], row["low"], row["high"], ".3g"),
            "samples": row["n_samples"],
            "p": f"{row['p_value']:.2g}",
            "q": f"{row['q_value']:.2g}",
            "cluster": "" if np.isnan(row["cluster"]) else f"{row['cluster']:.0f}",
            "p that levels differ": (
                _number(row["p_heterogeneity"], ".2g") if "p_heterogeneity" in row else ""
            ),
        }
        for row in rows.to_dict("records")
    )
    return cells.loc[:, (cells != "").any()]


def _sample_cells(comparison: Comparison) -> pd.DataFrame:
    rows = comparison.predictions
    rows = rows[(rows["model"] == MODEL) & (rows["repeat"] == rows["repeat"].min())]
    cells = rows.drop(columns=["model", "repeat"]).set_index("sample")
    return cells.map(lambda x: f"{x:.4g}" if isinstance(x, float) else x).reset_index()
