"""The Python half of the R package's conversions.

reticulate's own conversion of data frames loses ids and gaps, so only arrays, text, lists and
dicts cross between the languages.
"""

from ._calls import (
    account,
    calibration,
    features,
    fit,
    held_out,
    kaplan_meier,
    predict,
    restore,
    save_fit,
    save_stack,
    task_of,
    training_order,
)
from ._conversions import outcome, table, text_column
from ._running import run

__all__ = [
    "account",
    "calibration",
    "features",
    "fit",
    "held_out",
    "kaplan_meier",
    "outcome",
    "predict",
    "restore",
    "run",
    "save_fit",
    "save_stack",
    "table",
    "task_of",
    "text_column",
    "training_order",
]
