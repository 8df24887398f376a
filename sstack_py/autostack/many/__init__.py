"""AutoStack for a table of outcomes: stacks on what they share, and sparse effects on the rest."""

from ._blend import Component, ManyBlend, Rotated
from ._factors import FactorModel
from ._fitting import fit_many

__all__ = ["Component", "FactorModel", "ManyBlend", "Rotated", "fit_many"]
