"""Cross-validating several models on the same folds."""

from __future__ import annotations

import numbers
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import is_classifier
from sklearn.model_selection import check_cv

from .._tasks import Seed, draw_seed, generator, one_blas_thread, run_tasks
from ..data import (
    InputError,
    Labelled,
    Views,
    find_patterns,
    holds_classes,
    one_of,
    positive_class,
    read_labelled,
    some,
    whole_number,
)
from ..models import (
    MemberModel,
    Training,
    by_name,
    deal_folds,
    groups_argument,
    outputs_of,
    presence_note,
    presence_share,
    seeded_clone,
)
from ..stacking import AutoStackClassifier, AutoStackRegressor
from ._comparison import Comparison, Split, summarise
from ._rivals import PRESENCE, RIVALS, built_in

BUILT_IN = ("AutoStack", *RIVALS, PRESENCE)


def compare(
    X: Any,
    y: Any,
    models: Any = None,
    groups: Any = None,
    cv: Any = 5,
    repeats: int = 3,
    *,
    task: str | None = None,
    pos_label: Any = None,
    views: Views = None,
    random_state: Seed = None,
    n_jobs: int | None = None,
    verbose: bool | None = None,
) -> Comparison:
    """Cross-validate models on the same folds, with a fresh clone for each fold.

    Parameters
    ----------
    models : dict of name to model, or a list. A model is a scikit-learn estimator or one of
        "AutoStack", "forest", "knn + forest", "linear" and "best view"; by default all five.
        The "presence" baseline is always added.
    groups : each sample's patient, or the name of that column of `X`. Folds keep groups whole,
        and models that take groups get them.
    cv, repeats : the number of folds, stratified by class and by pattern of views, and how often
        they are dealt. `cv` may also be a scikit-learn splitter, which is run once.
    task : "regression" or "classification"; by default the models' kind, or else what `y` holds
    pos_label : the class of two that is scored; by default the rarer

    The Wilcoxon tests pair the folds' scores. Folds share training samples, so those scores are
    not independent and the p-values are too small, the more so with more `repeats`.
    """
    named = _named(models)
    classify = _classifies(named, y, task)
    column = groups if isinstance(groups, str) else _groups_column(named)
    given = None if isinstance(groups, str) else groups
    data = read_labelled(X, y, classify=classify, groups=given, groups_column=column, views=views)
    rng, schema = generator(random_state), data.table.schema
    positive = None
    if data.classes is not None and (len(data.classes) == 2 or pos_label is not None):
        positive = positive_class(data.classes, data.y, pos_label)
    splits = _splits(data, cv, whole_number(repeats, "repeats"), rng)

    columns = {view: [schema.columns[at] for at in part] for view, part in schema.views.items()}
    ready = {name: _prepared(model, classify, columns) for name, model in named.items()}
    frame = data.table.to_frame().reset_index(drop=True)
    shared = (frame.loc[:, ~frame.columns.duplicated()], data.y, data.classes, data.groups)
    seeds = [draw_seed(rng) for _ in splits]
    tasks = [
        (model, split, seed)
        for model in ready.values()
        for split, seed in zip(splits, seeds, strict=True)
    ]
    with one_blas_thread():
        fits = list(
            run_tasks(_fit_fold, tasks, n_jobs, shared=shared, label="folds", verbose=verbose)
        )
    outputs = {name: fits[at * len(splits) :][: len(splits)] for at, name in enumerate(ready)}
    note = presence_note(presence_share(Training.of(data)))
    return summarise(data, splits, outputs, positive, [note] if note else [], rng)


def _named(models: Any) -> dict[str, Any]:
    models = by_name(BUILT_IN if models is None else models)
    for name, model in models.items():
        if isinstance(model, str):
            one_of(model, "A model's name", BUILT_IN)
        elif isinstance(model, type) or not hasattr(model, "__sklearn_tags__"):
            raise InputError(f"Model {name!r} must be a scikit-learn estimator; got {model!r}.")
    return {**models, PRESENCE: models.get(PRESENCE, PRESENCE)}


def _classifies(models: dict[str, Any], y: Any, task: str | None) -> bool:
    one_of(task, "task", (None, "regression", "classification"))
    kinds = {is_classifier(model) for model in models.values() if not isinstance(model, str)}
    kinds |= set() if task is None else {task == "classification"}
    if len(kinds) > 1:
        raise InputError("The models, and task, must be all for regression or all for classes.")
    return kinds.pop() if kinds else holds_classes(y)


def _groups_column(models: dict[str, Any]) -> Any:
    """Return the column that a model names as its groups: the outer folds must respect it too."""
    named = {model.groups for model in models.values() if isinstance(model, MemberModel)} - {None}
    if len(named) > 1:
        raise InputError(f"The models name different columns as groups: {some(named)}.")
    return named.pop() if named else None


def _prepared(model: Any, classify: bool, columns: dict[str, list[str]]) -> Any:
    if isinstance(model, str):
        auto = AutoStackClassifier() if classify else AutoStackRegressor()
        model = auto if model == "AutoStack" else built_in(model, classify, columns)
    model = seeded_clone(model, None)
    if isinstance(model, MemberModel):
        model.set_params(views=model.views or columns, groups=None, verbose=False)
    # The folds already fill the cores.
    return model.set_params(**{name: 1 for name in model.get_params() if name.endswith("n_jobs")})


def _splits(data: Labelled, cv: Any, repeats: int, rng: np.random.Generator) -> list[Split]:
    if not isinstance(cv, numbers.Real):
        pairs = check_cv(cv).split(data.table.values, data.y, data.groups)
        splits = [Split(0, np.asarray(train), np.asarray(test)) for train, test in pairs]
        units = np.arange(len(data.y)) if data.groups is None else data.groups
        if any(np.isin(units[split.test], units[split.train]).any() for split in splits):
            raise InputError(
                "cv puts a sample or group on both sides of a split. Give a number of folds, or a "
                "splitter such as GroupKFold."
            )
        return splits
    n_folds, n_units = (
        whole_number(cv, "cv", 2),
        len(data.y if data.groups is None else set(data.groups)),
    )
    if n_folds > n_units:
        raise InputError(f"cv={n_folds} is more folds than the {n_units} samples or groups.")
    patterns, strata = find_patterns(data.table.present)
    if data.classes is not None:
        strata = strata + data.y * len(patterns)
    splits = []
    for repeat in range(repeats):
        folds = deal_folds(strata, data.groups, n_folds, draw_seed(rng))
        splits += [
            Split(repeat, np.flatnonzero(folds != fold), np.flatnonzero(folds == fold))
            for fold in range(n_folds)
        ]
    return splits


def _fit_fold(
    X: pd.DataFrame,
    y: np.ndarray,
    classes: np.ndarray | None,
    groups: np.ndarray | None,
    model: Any,
    split: Split,
    seed: int,
) -> np.ndarray:
    """Return the outputs, for every sample, of a clone fitted on the training part."""
    if classes is not None and len(set(y[split.train])) == 1:
        return np.tile(np.eye(len(classes))[y[split.train[0]]], (len(y), 1))
    model = seeded_clone(model, seed)
    extra = groups_argument(model, groups, split.train)
    model.fit(X.iloc[split.train], (y if classes is None else classes[y])[split.train], **extra)
    return outputs_of(model, X, 0 if classes is None else len(classes), classes)
