"""The pickle in an R fit of release 0.1.0, read into the records of format 1.

It names private modules that have since moved, so none of those names is imported.
"""

from __future__ import annotations

import io
import pickle
import warnings
from types import SimpleNamespace
from typing import Any, Self

from sklearn.exceptions import InconsistentVersionWarning

from ._format1 import Record, upgrade
from ._trust import objects_within, require_trust

_KIND_OF_CLASS = {
    "AsGiven": "as-given",
    "AutoStackClassifier": "auto-stack-classifier",
    "AutoStackRegressor": "auto-stack-regressor",
    "Blend": "blend",
    "BoostSHClassifier": "greedy-boosting",
    "BootstrapStackRegressor": "bootstrap-stack",
    "ConstantPredictor": "constant",
    "Design": "design",
    "ElasticNetMeta": "elastic-net-meta",
    "FittedMember": "member",
    "ForestClassifier": "forest-classifier",
    "ForestPredictor": "forest",
    "ForestRegressor": "forest-regressor",
    "IRBoostSHClassifier": "bandit-boosting",
    "KernelPredictor": "kernel-ridge",
    "KernelTerm": "kernel-term",
    "MultiViewStackClassifier": "multi-view-stack",
    "Preparation": "preparation",
    "PreparedPredictor": "prepared-predictor",
    "QuadraticPredictor": "quadratic",
    "Scaling": "scaling",
    "Schema": "schema",
    "SklearnMeta": "external-meta",
    "SklearnPredictor": "external-predictor",
    "Solution": "solution",
    "Trees": "trees",
}
_TREE_ARRAYS = ("roots", "children", "rules", "thresholds", "leaves", "subsets")
_CACHES = ("column_index", "n_levels")
_USERS_ESTIMATORS = ("estimator", "estimators", "learners", "final_estimator")

# What rebuilds plain data, by library. Each library moves these between its modules.
_DATA = {
    "builtins": "bytearray range set slice",
    "datetime": "date datetime timedelta timezone",
    "decimal": "Decimal",
    "numpy": "dtype float64 ndarray scalar _frombuffer _reconstruct MT19937 PCG64 SeedSequence "
    "__bit_generator_ctor __generator_ctor __randomstate_ctor __pyx_unpickle_SeedSequence",
    "pandas": "ArrowStringArray BlockManager Categorical CategoricalDtype CategoricalIndex "
    "DataFrame DatetimeArray DatetimeIndex Index NA PeriodArray PeriodDtype PeriodIndex "
    "RangeIndex Series SingleBlockManager StringArray StringDtype _new_DatetimeIndex _new_Index "
    "_unpickle_block __pyx_unpickle_NDArrayBacked",
    "pyarrow": "py_buffer type_for_alias _restore_array",
}
_SCIKIT_LEARN = (
    "sklearn",
    "_loss",
)  # Some versions name their compiled losses without the package.


class _PickledRecord(Record):
    def __new__(cls, *arrays: Any) -> Self:
        """A named tuple comes with its items, and any other object gets its state later."""
        record = super().__new__(cls)
        record.fields = dict(zip(_TREE_ARRAYS, arrays, strict=False))
        return record

    def __setstate__(self, state: dict[str, Any]) -> None:
        kept = (name for name in state if name[0] != "_" and name not in _CACHES)
        self.fields = {name: state[name] for name in kept}


class _BareState(SimpleNamespace):
    """Stands in for any class or function of scikit-learn's, and only collects attributes."""

    def __init__(self, *arguments: Any) -> None:
        pass

    def __setstate__(self, state: Any) -> None:
        vars(self).update(state if isinstance(state, dict) else {})


class _Unpickler(pickle.Unpickler):
    """Builds records and plain data. It builds estimators only if it is given `trusted`."""

    def __init__(self, data: bytes, trusted: list[str] | None) -> None:
        super().__init__(io.BytesIO(data))
        self.trusted = trusted
        self.met_other_code = False  # whether it named any that the paper's learners do not

    def find_class(self, module: str, name: str) -> Any:
        library = module.partition(".")[0]
        if library == "sstack_py" and name in _KIND_OF_CLASS:
            return type(name, (_PickledRecord,), {"kind": _KIND_OF_CLASS[name]})
        if name in _DATA.get(library, "").split():
            return super().find_class(module, name)
        if self.trusted is None:
            self.met_other_code |= library not in (*_SCIKIT_LEARN, "functools", "builtins")
            return type(name, (_BareState,), {})
        if (module, name) == ("builtins", "getattr"):
            return _own_method
        if library in _SCIKIT_LEARN and "." not in name:
            found = super().find_class(module, name)
            rebuilds = isinstance(found, type) or name.startswith(("__pyx_unpickle", "newObj"))
            if rebuilds and found.__module__.partition(".")[0] in _SCIKIT_LEARN:
                return found
        require_trust([f"{module}.{name}"], self.trusted)
        return super().find_class(module, name)


def _own_method(estimator: Any, name: str) -> Any:
    """Early stopping leaves histogram boosting with one of these as an attribute."""
    if name not in ("predict", "predict_proba", "decision_function"):
        raise ValueError(f"it asks for the attribute {name!r}")
    return getattr(type(estimator), name).__get__(estimator)


def read_pickle(data: bytes, trusted: list[str]) -> Any:
    first_reading = _Unpickler(data, None)
    bare = first_reading.load()
    if not isinstance(bare, Record):
        return None
    stamps = (getattr(part, "_sklearn_version", None) for part in objects_within(bare))
    versions = {"sklearn": next(filter(None, stamps), "")}
    model = bare
    if first_reading.met_other_code or any(bare.fields.get(name) for name in _USERS_ESTIMATORS):
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", InconsistentVersionWarning)
            model = _Unpickler(data, trusted).load()
    for part in list(objects_within(model)):
        if isinstance(part, Record) and part.kind in ("external-predictor", "external-meta"):
            held = {"value": part.fields["estimator"], "versions": versions}
            part.fields["estimator"] = Record("unpickled", held)
    return upgrade(model, trusted)
