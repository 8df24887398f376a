"""Measure accuracy on the shared data sets: `python -m benchmarks.accuracy [part ...]`."""

from . import absent_views, autostack, constants, many_outcomes, papers, promises, survival
from .report import run_parts

PARTS = {
    "tasks": autostack.against_rivals,
    "release": autostack.against_release,
    "microbiome": autostack.microbiome,
    "controls": autostack.controls,
    "subsets": absent_views.subsets,
    "promises": promises.numbers_and_classes,
    "partly-measured": absent_views.partly_measured,
    "survival": survival.cohorts,
    "survival-controls": survival.controls,
    "survival-views": survival.single_views,
    "survival-promises": promises.survival_curves,
    "screens": many_outcomes.screens,
    "unrelated-outcomes": many_outcomes.unrelated,
    "constants": constants.sensitivity,
    "boosting": papers.boosting,
    "multiview": papers.multiview,
}

if __name__ == "__main__":
    run_parts(PARTS, __doc__)
