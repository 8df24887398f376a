"""Measure accuracy on the shared data sets: `python -m benchmarks.accuracy [part ...]`."""

from . import autostack, papers
from .report import run_parts

PARTS = {
    "tasks": autostack.twelve_tasks,
    "microbiome": autostack.microbiome,
    "controls": autostack.controls,
    "untouched": autostack.untouched,
    "boosting": papers.boosting,
    "multiview": papers.multiview,
}

if __name__ == "__main__":
    run_parts(PARTS, __doc__)
