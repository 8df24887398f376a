"""Users' files."""

from ._archive import replacing
from ._reading import read_table, read_views
from ._saving import load, save

__all__ = ["load", "read_table", "read_views", "replacing", "save"]
