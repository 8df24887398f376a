"""The input rules, the aligned table and the staircase."""

from ._annotated import Annotated, annotated_parts, in_layers, layers_of, obs_columns, with_layer
from ._cells import distinct_cells
from ._codes import is_code, spelt_as_code
from ._copies import find_copies
from ._features import Views, column_names, is_column, learn_table
from ._joining import join_views, merge_tables, read_features
from ._levels import check_spellings, spelling_variants
from ._matching import near_misses, show_pairs
from ._memory import as_block, evenly, pieces, require_memory
from ._neighbours import connected
from ._new_samples import SamplesWithoutViews, read_new_samples
from ._order import id_hashes, prediction_order
from ._scale import Shift, learn_scales, shifted_views
from ._schema import Scale, Schema, Sizes, Watched
from ._sources import (
    SEPARATOR,
    Shape,
    Source,
    as_text,
    beside,
    feature_sources,
    has_ids,
    is_id_name,
    is_numbering,
    text_index,
    vector_source,
)
from ._staircase import Staircase, by_falling_count, find_patterns
from ._table import Table, decode, keep_in_place, transformed
from ._transforms import TRANSFORMS
from ._unchecked import UNCHECKED, is_checking, unchecked
from ._units import require_same_scale
from ._vectors import align, match_with_vectors, read_labels, read_numbers

__all__ = [
    "SEPARATOR",
    "TRANSFORMS",
    "UNCHECKED",
    "Annotated",
    "SamplesWithoutViews",
    "Scale",
    "Schema",
    "Shape",
    "Shift",
    "Sizes",
    "Source",
    "Staircase",
    "Table",
    "Views",
    "Watched",
    "align",
    "annotated_parts",
    "as_block",
    "as_text",
    "beside",
    "by_falling_count",
    "check_spellings",
    "column_names",
    "connected",
    "decode",
    "distinct_cells",
    "evenly",
    "feature_sources",
    "find_copies",
    "find_patterns",
    "has_ids",
    "id_hashes",
    "in_layers",
    "is_checking",
    "is_code",
    "is_column",
    "is_id_name",
    "is_numbering",
    "join_views",
    "keep_in_place",
    "layers_of",
    "learn_scales",
    "learn_table",
    "match_with_vectors",
    "merge_tables",
    "near_misses",
    "obs_columns",
    "pieces",
    "prediction_order",
    "read_features",
    "read_labels",
    "read_new_samples",
    "read_numbers",
    "require_memory",
    "require_same_scale",
    "shifted_views",
    "show_pairs",
    "spelling_variants",
    "spelt_as_code",
    "text_index",
    "transformed",
    "unchecked",
    "vector_source",
    "with_layer",
]
