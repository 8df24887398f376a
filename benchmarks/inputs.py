"""The input rules on real data: what they refuse, and what reading costs."""

from __future__ import annotations

import timeit
import tracemalloc
import warnings
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache, partial
from typing import Any

import numpy as np
import pandas as pd

import sstack_py as ss
from sstack_py.data import Table, find_copies, learn_scales, read_new_samples, require_same_scale
from sstack_py.outcomes import Classes, Labelled, Numbers, Survival, read_labelled

from .report import run_parts
from .tasks import SHARED, load

SEEDS = (0, 1, 2)
Change = Callable[[np.ndarray], np.ndarray]


def _closed(total: float) -> Change:
    return lambda values: total * values / np.maximum(values.sum(axis=1, keepdims=True), 1e-300)


def _as_given(values: np.ndarray) -> np.ndarray:
    return values


def _clr(values: np.ndarray) -> np.ndarray:
    logs = np.log(values + values[values > 0].min() / 2)
    return logs - logs.mean(axis=1, keepdims=True)


COUNTS = [("baxter_crc", "otu"), ("risk_ibd", "otu"), ("asd", "16s")]
SHARES = [("gut_cohorts", "species"), ("franzosa_ibd", "species"), ("infant_age", "genera")]
LOGS = [("infant_age", "metabolites"), ("sinha_crc", "metabolites"), ("mars_ibs", "bile_acids")]
LOGS += [("labor_onset", "proteomics"), ("breast_tcga", "mrna"), ("ccle", "gene_expression")]
MISTAKES: dict[str, tuple[list[tuple[str, str]], Change, Change]] = {
    "counts and proportions": (COUNTS, _as_given, _closed(1)),
    "counts and percentages": (COUNTS, _as_given, _closed(100)),
    "percentages and proportions": (COUNTS + SHARES, _closed(100), _closed(1)),
    "abundances and their logs": (COUNTS + SHARES[:2], _as_given, np.log1p),
    "logged assays and raw values": (LOGS, _as_given, np.exp2),
    "percentages and log-ratios": (COUNTS + SHARES, _closed(100), _clr),
}


LOGS_OF_AMOUNTS = {
    "breast_tcga": "mrna mirna",
    "ccle": "gene_expression",
    "gdsc": "mrna",
    "infant_age": "genera metabolites",
    "labor_onset": "proteomics",
    "mars_ibs": "bile_acids genera nmr tryptophan",
    "metabric": "expression",
    "sinha_crc": "genera",
    "tcga": "mirna",
}
LOG_RATIOS = {
    "breast_tcga": "protein",
    "ccle": "rppa",
    "mini_acc": "rppa",
    "sinha_crc": "metabolites",
    "tcga": "rppa cnv",
}
BASES = {"2 and 10": np.log2(10), "e and 10": np.log(10), "2 and e": 1 / np.log(2)}


def _names() -> list[str]:
    return sorted(path.parent.name for path in (SHARED / "data").glob("*/target.csv"))


def _outcome(name: str) -> tuple[Any, Any]:
    target = load(name)[1]
    if "event" in target:
        return target[["time", "event"]], Survival
    y = target["disease"] if "disease" in target else target.iloc[:, 0]
    return y, Numbers if y.nunique() > 12 else Classes


@cache
def _labelled(name: str) -> Labelled:
    return read_labelled(load(name)[0], *_outcome(name))


def _scales(data: Labelled, table: Table, rows: np.ndarray) -> Any:
    targets = data.outcome.targets(data.y[rows])
    return learn_scales(table.take(rows), targets.values, targets.weights)


def _held_out(data: Labelled, train: np.ndarray, test: np.ndarray) -> Table:
    schema = replace(data.table.schema, scales=_scales(data, data.table, train))
    return replace(data.table.take(test), schema=schema)


def _changed(table: Table, columns: Any, change: Change) -> Table:
    values = table.values.copy()
    values[:, columns] = change(values[:, columns])
    return replace(table, values=values)


def _refuses(table: Table) -> bool:
    try:
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            require_same_scale(table)
    except ss.InputError:
        return True
    return False


def _folds(units: np.ndarray, seed: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    folds = (np.random.default_rng(seed).permutation(units.max() + 1) % 5)[units]
    return ((np.flatnonzero(folds != k), np.flatnonzero(folds == k)) for k in range(5))


def _patient_folds(name: str, seed: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    target = load(name)[1].loc[_labelled(name).table.samples]
    patients = next((target[c] for c in ("group_id", "patient_id") if c in target), target.index)
    return _folds(pd.factorize(patients, use_na_sentinel=False)[0], seed)


def _honest_samples(name: str) -> Iterator[tuple[str, Table]]:
    """Yield new samples that must be accepted, each with the scales of its training part."""
    data = _labelled(name)
    for seed in SEEDS:
        rng = np.random.default_rng(seed)
        for train, test in _patient_folds(name, seed):
            new = _held_out(data, train, test)
            yield "held-out fold", new
            for row in range(len(test)) if seed == SEEDS[0] else ():
                yield "single sample", new.take(np.array([row]))
            for size in (3, 3, 3, 5, 5, 10, 10):
                few = rng.choice(len(test), min(size, len(test)), replace=False)
                yield "three to ten samples", new.take(few)
            order = np.argsort(data.y.reshape(len(data.y), -1)[test, 0], kind="stable")
            for end in np.array_split(order, 5)[::4]:
                yield "lowest or highest fifth of the outcome", new.take(end)
            odd = new.values * np.where(np.arange(len(test)) == 0, 1000, 1)[:, None]
            yield "fold with one sample × 1000", replace(new, values=odd)
            spread = np.nan_to_num(pd.DataFrame(new.values).std().to_numpy())
            spread *= pd.DataFrame(data.table.values).nunique().to_numpy() > 2
            shifted = new.values + rng.normal(0, 0.5, len(spread)) * spread
            yield "batch: each measurement ± 0.5 SD", replace(new, values=shifted)
            for share in (0.02, 0.5, 0.8):
                measured = np.where(rng.random(len(spread)) < share, new.values, np.nan)
                yield "fold with features unmeasured", replace(new, values=measured)
    if "study" in (target := load(name)[1].loc[data.table.samples]):
        studies = [np.flatnonzero(target["study"] == one) for one in target["study"].unique()]
        for test in studies:
            others = [train for train in studies if train is not test]
            for train in [*others, np.concatenate(others)]:
                new = _held_out(data, train, test)
                yield "another study", new
                for row in range(len(test)):
                    yield "single sample of another study", new.take(np.array([row]))


def _strongest_number(name: str) -> int:
    """Return the feature of more than two values that a forest finds most important."""
    data, (y, kind) = _labelled(name), _outcome(name)
    forest = {
        Numbers: ss.ForestRegressor,
        Classes: ss.ForestClassifier,
        Survival: ss.ForestSurvival,
    }
    model = forest[kind](100, random_state=0, n_jobs=1).fit(load(name)[0], y)
    is_number = pd.DataFrame(data.table.values).nunique().to_numpy() > 2
    return int(np.argmax(model.feature_importances_ * (is_number & ~data.table.schema.is_category)))


def _z_scores(values: np.ndarray) -> np.ndarray:
    frame = pd.DataFrame(values)
    return ((frame - frame.mean()) / frame.std().replace(0, 1)).to_numpy()


def _planted_samples(name: str) -> Iterator[tuple[str, Table]]:
    """Yield held-out folds in which one view or one feature was put on another scale."""
    data, strongest = _labelled(name), _strongest_number(name)
    schema, family = data.table.schema, "tcga" if name.startswith("tcga") else name
    measured = [v for v, part in schema.views.items() if np.nanmax(data.table.values[:, part]) != 1]
    for train, test in (fold for seed in SEEDS for fold in _patient_folds(name, seed)):
        new = _held_out(data, train, test)
        for factor in (10, 0.1):
            yield (
                "strongest feature × or ÷ 10",
                _changed(new, [strongest], partial(np.multiply, factor)),
            )
        for view in measured:
            columns = schema.numeric_columns(view)
            yield "z-scores", _changed(new, columns, _z_scores)
            for kind, views in (("logs of amounts", LOGS_OF_AMOUNTS), ("log ratios", LOG_RATIOS)):
                for bases, factor in BASES.items() if view in views.get(family, "").split() else ():
                    for way in (factor, 1 / factor):
                        yield (
                            f"{kind}, bases {bases}",
                            _changed(new, columns, partial(np.multiply, way)),
                        )


def _mistaken_samples() -> Iterator[tuple[str, str, bool]]:
    for mistake, (sources, first, second) in MISTAKES.items():
        for name, view in sources:
            data = read_labelled({view: load(name)[0][view].fillna(0)}, *_outcome(name))
            one, other = (_changed(data.table, slice(None), way) for way in (first, second))
            for seed in SEEDS:
                train, test = next(_folds(np.arange(len(data.y)), seed))
                for old, new in ((one, other), (other, one)):
                    fitted = _held_out(replace(data, table=old), train, test)
                    yield mistake, name, _refuses(replace(fitted, values=new.values[test]))


def _counted(trials: list[tuple[str, str, bool]], what: str, verdict: str) -> pd.DataFrame:
    frame = pd.DataFrame(trials, columns=[what, "data set", verdict])
    counts = {"data sets": ("data set", "nunique"), "trials": (verdict, "size")}
    return frame.groupby(what, sort=False).agg(**counts, **{verdict: (verdict, "sum")})


def scale() -> pd.DataFrame:
    """Count the refusals of honest new samples, and of those in the wrong unit."""
    trials = [
        (case, name, _refuses(new))
        for samples in (_honest_samples, _planted_samples)
        for name in _names()
        for case, new in samples(name)
    ]
    return _counted([*trials, *_mistaken_samples()], "new samples", "refused")


def _is_refused_at_fit(X: Any, y: Any, kind: Any) -> bool:
    try:
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            read_labelled(X, y, kind)
    except ss.InputError:
        return True
    return False


def _training_trials(name: str) -> Iterator[tuple[str, bool]]:
    (views, target), (y, kind), data = load(name), _outcome(name), _labelled(name)
    rng, n = np.random.default_rng(0), len(data.y)
    yield "real features, as a leak", _is_refused_at_fit(views, y, kind)
    for _, column in target.select_dtypes(float).items():
        yield (
            "real numeric outcome, as a leak or a code",
            _is_refused_at_fit(views, column, Numbers),
        )
    yield from (("real sample, as a copy", at < data.n_copies) for at in range(n))

    first = pd.DataFrame(y).iloc[:, 0].dropna()
    if kind is Classes:
        leak = pd.Series(pd.factorize(first)[0] + 1, first.index)
    else:
        leak = (12 * first / (first.max() - first.min())).round()
    leak = leak.mask(rng.random(len(leak)) < 0.05, -99).to_frame("leak")
    yield (
        "outcome recoded or rounded, 5% unknown",
        _is_refused_at_fit(views | {"extra": leak}, y, kind),
    )

    entries: dict[str, Change] = {
        "to 4 decimals": lambda values: values.round(4),
        "as 32-bit floats": lambda values: values.astype(np.float32),
        "with 2% gaps": lambda values: np.where(rng.random(values.shape) < 0.02, np.nan, values),
    }
    twice = data.table.take(np.tile(np.arange(n), 2))
    for how, change in entries.items():
        values = np.vstack([data.table.values, change(data.table.values)])
        groups = find_copies(replace(twice, values=values), np.concatenate([data.y, data.y]))
        together = np.zeros(n, bool) if groups is None else groups[:n] == groups[n:]
        yield from ((f"sample entered again, {how}", one) for one in together)


def training() -> pd.DataFrame:
    """Count what is taken for a leak, a code or a copy, among real and planted cases."""
    trials = [(case, name, found) for name in _names() for case, found in _training_trials(name)]
    return _counted(trials, "training data", "found")


def _study(n: int, width: int, as_views: bool) -> tuple[Any, pd.Series]:
    rng, ids = np.random.default_rng(0), pd.Index([f"S{number}" for number in range(n)])
    frame = pd.DataFrame(rng.random((n, width)), ids).add_prefix("x")
    views = {"a": frame.iloc[:, : width // 2], "b": frame.iloc[: 2 * n // 3, width // 2 :]}
    return views if as_views else frame, pd.Series(rng.normal(size=n), ids)


def peak_bytes(work: Callable[[], Any]) -> int:
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def _costs(n: int, width: int, as_views: bool) -> dict[str, Any]:
    X, y = _study(n, width, as_views)
    one = {name: view.iloc[:1] for name, view in X.items()} if as_views else X.iloc[:1]

    def for_fit() -> Any:
        data = read_labelled(X, y, Numbers)
        scales = learn_scales(data.table, data.y[:, None])
        return replace(data.table.schema, scales=scales), data.sample_hashes()

    schema = for_fit()[0]
    steps = {
        "fit": for_fit,
        "predict": lambda: read_new_samples(X, schema),
        "one row": lambda: read_new_samples(one, schema),
    }
    times = {f"{k}, ms": 1e3 * min(timeit.repeat(step, number=1)) for k, step in steps.items()}
    copies = max(peak_bytes(steps[k]) for k in ("fit", "predict")) / (8 * n * width)
    shape = f"{n:,} × {width:,}, {'two views' if as_views else 'one table'}"
    return {"input": shape, **times, "most memory, in tables": copies}


def reading() -> pd.DataFrame:
    """Time the input rules alone, and measure their memory."""
    sizes = [(300, 2000), (100_000, 300), (600, 100_000)]
    return pd.DataFrame([_costs(*size, as_views) for size in sizes for as_views in (False, True)])


if __name__ == "__main__":
    run_parts({"scale": scale, "training": training, "reading": reading}, __doc__)
