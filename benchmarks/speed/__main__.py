"""Time every feature beside its peers: `python -m benchmarks.speed [part ...]`."""

from collections.abc import Callable
from functools import partial

import pandas as pd

from ..report import run_parts
from . import autostack, cran, findings, forests, interfaces, methods, scaling, survival

PARTS: dict[str, Callable[[], pd.DataFrame]] = {
    "cran": cran.against_cran,
    "forests": forests.fitting,
    "gaps-weights": forests.with_gaps_or_weights,
    "prediction": forests.prediction,
    "cores": forests.two_cores,
    "lightgbm": autostack.against_lightgbm,
    "lightgbm-long": autostack.against_lightgbm_on_long_tables,
    "many-classes": autostack.many_classes,
    "screen-speed": autostack.whole_screen,
    "autostack-prediction": autostack.batch_prediction,
    "compare-speed": autostack.compare_against_release,
    "cox-lasso": survival.against_cox_lasso,
    "survival-forests": survival.against_log_rank_forests,
    "biomarker-loops": findings.biomarkers_against_loops,
    "shap": findings.against_shap,
    "report-speed": findings.report_against_compare,
    "methods": methods.beside_peers,
    "scaling": partial(scaling.growth, scaling.ESTIMATORS),
    "scaling-analyses": partial(scaling.growth, scaling.ANALYSES),
    "scaling-samples": scaling.growth_with_samples,
    "memory": scaling.memory,
    "compiling": interfaces.compiling,
    "startup": interfaces.startup,
    "interfaces": interfaces.three_interfaces,
    "short-waits": interfaces.short_waits,
    "files": interfaces.files,
}

if __name__ == "__main__":
    run_parts(PARTS, __doc__)
