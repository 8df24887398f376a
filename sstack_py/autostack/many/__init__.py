"""AutoStack for a table of outcomes: stacks on what they share, and sparse effects on the rest."""

from ._blend import Component, ManyBlend, Rotated
from ._factors import FactorModel
from ._fitting import fit_many
from ._widths import ErrorSizes

__all__ = ["Component", "ErrorSizes", "FactorModel", "ManyBlend", "Rotated", "fit_many"]
