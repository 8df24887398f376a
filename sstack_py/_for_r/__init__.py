"""The Python half of the R package's conversions.

reticulate's own conversion of data frames loses ids and gaps, so only arrays, text, lists and
dicts cross between the languages.
"""

from ..evaluation import ranked_outcomes
from ._calls import (
    account,
    ask_panel,
    check_survival,
    features,
    fit,
    held_out,
    predict,
    restore,
    save_fit,
    save_stack,
    task_of,
    training_order,
)
from ._conversions import only_column, outcome, table, text_column
from ._results import (
    calibration,
    held_out_risk_groups,
    named_by_taxa,
    risk_groups,
    roc,
    with_taxa,
)
from ._rivals import compare_fits
from ._running import run

__all__ = [
    "account",
    "ask_panel",
    "calibration",
    "check_survival",
    "compare_fits",
    "features",
    "fit",
    "held_out",
    "held_out_risk_groups",
    "named_by_taxa",
    "only_column",
    "outcome",
    "predict",
    "ranked_outcomes",
    "restore",
    "risk_groups",
    "roc",
    "run",
    "save_fit",
    "save_stack",
    "table",
    "task_of",
    "text_column",
    "training_order",
    "with_taxa",
]
