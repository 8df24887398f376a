"""The Boost.SH family."""

from ._boosting import BoostSHClassifier, IRBoostSHClassifier

__all__ = ["BoostSHClassifier", "IRBoostSHClassifier"]
