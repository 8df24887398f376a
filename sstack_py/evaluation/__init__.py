"""Comparing models, and explaining one."""

from ._compare import compare
from ._comparison import Comparison
from ._importance import Importance, importance

__all__ = ["Comparison", "Importance", "compare", "importance"]
