"""Users' files."""

from ._archive import replacing
from ._arranging import arrange
from ._formats import is_table_file, open_file, view_name
from ._locating import NoSampleFound, Samples, expected_samples, oriented_by_features
from ._reading import as_path, read_table, read_views, table_name, view_files
from ._saving import load, save
from ._stored import Options, Stored

__all__ = [
    "NoSampleFound",
    "Options",
    "Samples",
    "Stored",
    "arrange",
    "as_path",
    "expected_samples",
    "is_table_file",
    "load",
    "open_file",
    "oriented_by_features",
    "read_table",
    "read_views",
    "replacing",
    "save",
    "table_name",
    "view_files",
    "view_name",
]
