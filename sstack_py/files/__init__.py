"""Users' files."""

from ._reading import read_table, read_views

__all__ = ["read_table", "read_views"]
