"""Which features go with the outcome, by how much, and with control of false discoveries."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from .._errors import InputError, number_within, some, whole_number
from .._tasks import Seed, generator, one_blas_thread, run_tasks
from ..data import Views
from ._halves import draw_halves
from ._marker_result import Biomarkers
from ._marker_study import MarkerStudy, read_marker_study
from ._marker_tables import (
    BY_LEVEL,
    marker_table,
    q_values,
    stacked,
    strongest_first,
    within_levels,
)
from ._panel import Panel, make_panel
from ._refitting import units_of


def biomarkers(
    X: Any,
    y: Any,
    groups: Any = None,
    adjust: Any = None,
    *,
    by: Any = None,
    fdr: float = 0.1,
    panel_size: int = 10,
    task: str | None = None,
    pos_label: Any = None,
    views: Views = None,
    transform: Any = None,
    random_state: Seed = None,
    n_jobs: int | None = None,
    verbose: bool | None = None,
) -> Biomarkers:
    """Find the features that rise or fall with the outcome, and control false discoveries.

    Each feature gets a linear, logistic or Cox regression of its own, beside the covariates and
    among the samples that have it.

    Parameters
    ----------
    X : dict of views, list of databases, or table
        The features.
    y : array-like or DataFrame
        Numbers, classes, or the columns `time` and `event`. For a table of numeric outcomes, which
        may have gaps, false discoveries are controlled over all pairs of an outcome and a feature.
    adjust : str, list of str, Series or DataFrame, optional
        Covariates, such as age or batch, that effects are adjusted for: the names of features or
        views of `X`, or their values. Samples that lack a covariate are left out.
    by : array-like or str, optional
        A category such as the study or the site. It is adjusted for, and each feature also gets its
        effect within each level, and a test of whether those differ.
    fdr : float
        The share of false discoveries to allow among the features found.
    panel_size : int
        The most features in the panel; 0 for no panel, which is quicker. A table of outcomes has
        none.
    groups, task, pos_label, views, transform, n_jobs, verbose
        As in `compare`. Odds are those of `pos_label`.
    random_state : int, optional
        The seed of the halves and the folds. Effects and q-values do not depend on it.

    Returns
    -------
    Biomarkers

    Examples
    --------
    >>> import sstack_py as ss
    >>> views, y = ss.datasets.make_survival()
    >>> result = ss.biomarkers(views, y, adjust="clinic", random_state=0)
    >>> result.panel["feature"].tolist()[:2]
    ['gene1', 'gene2']
    """
    fdr, panel_size = number_within(fdr, "fdr", 0, 1), whole_number(panel_size, "panel_size", 0)
    rng, reading = generator(random_state), {"task": task, "views": views, "transform": transform}
    with one_blas_thread():
        study = read_marker_study(X, y, groups, adjust, by, pos_label=pos_label, **reading)
        names = study.names
        studies = [study.of_outcome(place) for place in range(len(names))] or [study]
        halves, tasks = draw_halves(units_of(study.data), rng), [(one,) for one in studies]
        shown = verbose if names else False
        scans = list(
            run_tasks(_scan, tasks, n_jobs, shared=(halves,), label="outcomes", verbose=shown)
        )
        sizes = [len(scan.tested) for scan in scans]
        if not sum(sizes) and study.all_covariates.columns.empty:
            raise InputError(
                "No feature can be tested: none varies enough, or there are too few independent "
                "samples."
            )
        q = q_values(np.concatenate([scan.tested["p_value"] for scan in scans]))
        tables = [
            marker_table(one, scan.tested.assign(q_value=own), fdr)
            for one, scan, own in zip(
                studies, scans, np.split(q, np.cumsum(sizes)[:-1]), strict=True
            )
        ]
        table, by_level, panel = tables[0], scans[0].by_level, Panel()
        if names:
            table = strongest_first(stacked(names, tables))
            by_level = stacked(names, [scan.by_level for scan in scans])
        elif panel_size:
            panel = make_panel(study, scans[0].tested, fdr, panel_size, rng, n_jobs, verbose)
    regression, (label, *others) = study.regression, (one.label for one in study.responses)
    return Biomarkers(
        table=table,
        found=table[table["q_value"] < fdr],
        by_level=by_level,
        panel=panel.features,
        panel_model=panel.model,
        panel_scores=panel.scores,
        panel_gain=panel.gain,
        fdr=fdr,
        adjusted=list(dict.fromkeys(study.all_covariates.columns)),
        effect_name=regression.effect,
        meaning=regression.rise + ("" if label is None else " named" if others else f" {label!r}"),
        outcome=study.outcome,
        statement=study.data.statement(study.outcome),
        notes=_notes(study, scans, len(table) - sum(sizes), panel_size),
    )


class _Scan(NamedTuple):
    tested: pd.DataFrame
    curved: list[str]
    by_level: pd.DataFrame


def _scan(halves: np.ndarray, study: MarkerStudy) -> _Scan:
    with one_blas_thread():
        tested, curved = study.scanner.scan(study.regression, study.responses, halves)
        by_level = pd.DataFrame(columns=BY_LEVEL)
        if study.levels is not None and len(tested):
            by_level, tested["p_heterogeneity"] = within_levels(study, tested)
    return _Scan(tested, curved, by_level)


def _notes(study: MarkerStudy, scans: list[_Scan], n_untested: int, panel_size: int) -> list[str]:
    notes, rows = [*study.notes], "pair(s)" if study.names else "feature(s)"
    if curved := [name for name in study.covariates if any(name in s.curved for s in scans)]:
        notes.append(f"A straight line did not fit {some(curved)}, so a curve is adjusted for.")
    if any(response.for_tests is not None for response in study.responses):
        notes.append(
            "A few extreme outcomes would rule the tests, so p_value and direction are for their "
            "ranks. The effect is a difference in the mean, which those few can even reverse."
        )
    if n_untested:
        notes.append(
            f"{n_untested} {rows} were not tested: the feature is nearly constant, or the "
            "covariates leave nothing of it, or of the outcome."
        )
    if study.names and panel_size:
        notes.append("A panel is for one outcome: to get one, give that column alone.")
    return notes
