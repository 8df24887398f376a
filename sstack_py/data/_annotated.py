"""AnnData and MuData, which keep annotations of the samples beside their matrices.

Both are known by their attributes, so that neither library is imported.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from .._errors import InputError, Option, Phrase, some
from ._memory import require_memory


@dataclass(frozen=True, eq=False)
class Annotated:
    """The matrices of an AnnData or MuData as tables, with what it knows of the samples."""

    tables: dict[str, Any]  # by view; a lone AnnData's is named ""
    obs: dict[str, pd.DataFrame]  # by view; the outermost is named ""
    layers: dict[str, str]  # of the views that are not read from `X`


def with_layer(data: Any, layer: str | Mapping[str, str] | None = None) -> Annotated:
    """Choose which layer of an AnnData or MuData holds the features.

    Parameters
    ----------
    data : AnnData, MuData or dict of AnnData
        The views. Those of a MuData within a MuData are named `outer.inner`.
    layer : str or dict of view to str, optional
        The layer of every view, or of some; the others use their `X`. A model remembers the
        layers, and takes the same from any AnnData or MuData that it is given later.

    Returns
    -------
    Annotated
        What every estimator and function takes in place of `data`, with its `obs`.

    Examples
    --------
    >>> import anndata, numpy as np, sstack_py as ss
    >>> counts = np.random.default_rng(0).poisson(9, (30, 4))
    >>> cells = anndata.AnnData(np.log1p(counts), layers={"counts": counts})
    >>> cells.obs["age"] = np.arange(30.0)
    >>> ss.ForestRegressor(10).fit(ss.with_layer(cells, "counts"), "age").n_samples_
    30
    """
    if isinstance(data, Annotated) and layer is None:
        return data
    if isinstance(data, Annotated) or not is_annotated(data):
        raise InputError(f"Only AnnData and MuData have layers; got {type(data).__name__}.")
    views = {name: part for name, part in annotated_parts(data) if not hasattr(part, "mod")}
    layers = layer if isinstance(layer, Mapping) else dict.fromkeys(views, layer)
    unknown = [name for name in layers if not _is_anndata(views.get(name))]
    if unknown and isinstance(layer, Mapping):
        raise InputError(
            Option("layer"), f" names {some(unknown)}, but the views are {some(views, 20)}."
        )
    tables = {
        name: _layer_table(view, layers.get(name), name) if _is_anndata(view) else view
        for name, view in views.items()
    }
    chosen = {name: one for name, one in layers.items() if one and _is_anndata(views[name])}
    return Annotated(tables, _obs(data), chosen)


def layers_of(X: Any) -> dict[str, str]:
    """Return the layers that `with_layer` chose for the views of `X`; a database's is named ""."""
    if isinstance(X, Annotated):
        return X.layers
    is_dict = isinstance(X, Mapping) and not sparse.issparse(X)
    parts = X.items() if is_dict else (("", x) for x in X) if isinstance(X, list | tuple) else ()
    lone = {str(name): part for name, part in parts if isinstance(part, Annotated)}
    return {name: part.layers[""] for name, part in lone.items() if "" in part.layers}


def in_layers(X: Any, layers: Mapping[str, str]) -> Any:
    """Return new data with a model's `layers` chosen, wherever the caller has chosen none."""
    if layers and isinstance(X, list | tuple):
        return [in_layers(database, layers) for database in X]
    if not layers or isinstance(X, Annotated) or not is_annotated(X):
        return X
    views = [name for name, part in annotated_parts(X) if _is_anndata(part)]
    return with_layer(X, {name: layers[name] for name in views if name in layers})


def is_annotated(X: Any) -> bool:
    if isinstance(X, Mapping) and not sparse.issparse(X) and not _has_obs(X):
        return any(map(_has_obs, X.values()))
    return isinstance(X, Annotated) or _has_obs(X)


def _has_obs(data: Any) -> bool:
    return hasattr(type(data), "obs_names")  # Of the type, since a table's columns are attributes.


def _is_anndata(data: Any) -> bool:
    return _has_obs(data) and not hasattr(data, "mod")


def annotated_parts(data: Any, name: str = "") -> Iterator[tuple[str, Any]]:
    """Yield every MuData, AnnData and plain table, the outermost first."""
    if _has_obs(data) and getattr(data, "axis", 0) == 1:
        raise InputError(
            "This MuData has axis=1, so its parts are sets of samples with the same features, and "
            "no views. Join them into one AnnData, as with anndata.concat(data.mod)."
        )
    if _has_obs(data) or name:
        yield name, data
    inner = getattr(data, "mod", {}) if _has_obs(data) else {} if name else data
    for key, part in inner.items():
        yield from annotated_parts(part, f"{name}.{key}" if name else str(key))


def _obs(data: Any) -> dict[str, pd.DataFrame]:
    if isinstance(data, Annotated):
        return data.obs
    return {name: part.obs for name, part in annotated_parts(data) if _has_obs(part)}


def _layer_table(view: Any, layer: str | None, name: str) -> pd.DataFrame:
    matrix = view.X if layer is None else view.layers.get(layer)
    if matrix is None:
        layers = [key for key in view.layers if key is not None]
        lacks = "has no matrix X" if layer is None else f"has no layer {layer!r}"
        where = f"View {name!r}" if name else "The AnnData"
        if not layers:
            raise InputError(f"{where} {lacks}, and no other layer.")
        choice = {name: layers[0]} if name else layers[0]
        raise InputError(
            f"{where} {lacks}; its layers are {some(layers, 20)}. Choose one, as with ",
            Phrase(f"with_layer(data, {choice!r})", cli=f"--layer {layers[0]}"),
            ".",
        )
    if hasattr(matrix, "to_memory"):  # A sparse matrix that is still in its file.
        matrix = matrix.to_memory()
    values = dense(matrix) if sparse.issparse(matrix) else np.asarray(matrix)
    return pd.DataFrame(values, view.obs_names, view.var_names, copy=False)


def dense(matrix: Any) -> np.ndarray:
    require_memory(matrix.shape, 1)
    return matrix.astype(float, copy=False).toarray()


def obs_columns(X: Any, name: str) -> list[pd.Series]:
    """Return the column `name` of the outermost `obs` or, failing that, of each view's."""
    found = {
        view: obs[column]
        for view, obs in (_obs(X) if is_annotated(X) else {}).items()
        for column in {name, name.removeprefix(f"{view}:")}  # MuData's spelling of a view's column.
        if column in obs
    }
    return [found[""]] if "" in found else list(found.values())


def obs_column(X: Any, name: str, argument: str) -> pd.Series:
    """Return the one column of `obs` that an argument names."""
    if not (found := obs_columns(X, name)):
        known = dict.fromkeys(column for obs in _obs(X).values() for column in obs)
        has = f"which has {some(known, 20)}" if known else "which has no columns"
        raise InputError(Option(argument), f" names {name!r}, which is no column of obs, {has}.")
    if len(found) == 1:
        return found[0]
    stacked = pd.concat(found).dropna()
    by_sample = stacked.groupby(level=0, sort=False)
    if (differ := by_sample.nunique() > 1).any():
        raise InputError(
            f"The views' obs disagree on the {name!r} of {some(differ.index[differ])}. Correct "
            f"them, or name one view's column, as in 'view:{name}'."
        )
    return by_sample.first()
