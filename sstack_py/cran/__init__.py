"""CRAN Sstack's functions, with its argument names, order, defaults and results."""

from ._functions import BSHorizontalStack, BSLStack, BSstack, BSstack_predict, BSVerticalStack
from ._running import RList, is_stack_result

__all__ = [
    "BSHorizontalStack",
    "BSLStack",
    "BSVerticalStack",
    "BSstack",
    "BSstack_predict",
    "RList",
    "is_stack_result",
]
