"""The input rules, the aligned table and the staircase."""

from ._applying import read_new_samples
from ._errors import InputError, number_within, one_of, some, whole_number
from ._joining import join_views, merge_tables, read_features
from ._labelled import (
    Labelled,
    class_codes,
    class_position,
    holds_classes,
    positive_class,
    read_labelled,
    read_outcomes,
)
from ._learning import Views
from ._matching import near_misses, show_pairs
from ._sources import SEPARATOR, as_text, feature_sources, is_numbering, text_index
from ._staircase import Staircase, by_falling_count, find_patterns
from ._table import Schema, Table, decode

__all__ = [
    "SEPARATOR",
    "InputError",
    "Labelled",
    "Schema",
    "Staircase",
    "Table",
    "Views",
    "as_text",
    "by_falling_count",
    "class_codes",
    "class_position",
    "decode",
    "feature_sources",
    "find_patterns",
    "holds_classes",
    "is_numbering",
    "join_views",
    "merge_tables",
    "near_misses",
    "number_within",
    "one_of",
    "positive_class",
    "read_features",
    "read_labelled",
    "read_new_samples",
    "read_outcomes",
    "show_pairs",
    "some",
    "text_index",
    "whole_number",
]
