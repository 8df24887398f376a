"""From what the user lists as `models` to something that can be fitted in each fold."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterable, Mapping
from functools import partial
from typing import Any, NamedTuple

import joblib
import numpy as np

from .._errors import InputError, Option, some
from ..data import Schema
from ..learners import by_name, parts_of, seeded_clone
from ..models import MemberModel
from ..outcomes import Labelled
from ._estimators import fit_autostack, fit_estimator, fit_on_views
from ._levels import Levels
from ._rivals import RIVALS, Rivals, fit_rival, no_features
from ._task_rules import TASK_RULES

MODEL_NAMES = ("AutoStack", *RIVALS, "Cox", "Kaplan-Meier", "mean")
# Clinical tables are narrower than this, and omics wider.
WIDEST_NARROW_VIEW = 50


class Entrant(NamedTuple):
    fit: Callable[..., Any]  # a rival's takes `Rivals`; any other's the fold, outcome and seed
    is_rival: bool = False
    views: tuple[str, ...] = ()  # if it sees only those
    learner: str | None = None  # equal for entrants that differ only in their views
    # For one that sees every view: makes the same learner on some of them.
    on_views: Callable[[tuple[str, ...]], Entrant] | None = None
    is_implied: bool = False  # whether its views were chosen for the user, as by "Cox"


def named_models(models: Any) -> dict[str, Any]:
    """Return the models by name. A list of views among them is named as "clinic+lab"."""
    if isinstance(models, list | tuple):
        models = [("+".join(one), one) if _is_view_list(one) else one for one in models]
    named = {} if models is None else by_name(models)
    for name, model in named.items():
        if not is_estimator(model) and not isinstance(model, str):
            if not _is_view_list(model, list | tuple):
                raise InputError(f"Model {name!r} must be a scikit-learn estimator; got {model!r}.")
            named[name] = list(model)
    return named


def model_named(given: Any, names: Iterable[str], views: Collection[str] = ()) -> str | None:
    """Return the one of `names` that is meant, whatever its case and punctuation.

    So "knn-forest", which a shell takes without quotes, is "knn + forest". A view keeps its name.
    """
    if not isinstance(given, str) or (given in views and given not in names):
        return None
    by_letters = {re.sub(r"\W", "", name).casefold(): name for name in names}
    return (by_letters | {"auto": "AutoStack"}).get(re.sub(r"\W", "", given).casefold())


def is_estimator(model: Any) -> bool:
    return hasattr(model, "__sklearn_tags__") and not isinstance(model, type)


def _is_view_list(given: Any, kinds: Any = list) -> bool:
    return isinstance(given, kinds) and bool(given) and all(isinstance(one, str) for one in given)


def groups_column(estimators: Iterable[Any]) -> Any:
    """Return the column that a model names as its groups: the outer folds must respect it too."""
    ours = (part for one in estimators for part in parts_of(one) if isinstance(part, MemberModel))
    named = {part.groups for part in ours} - {None}
    if len(named) > 1:
        raise InputError(f"The models name different columns as groups: {some(named)}.")
    return named.pop() if named else None


def enter(
    named: Mapping[str, Any], data: Labelled, levels: Levels | None, transform: Any
) -> dict[str, Entrant]:
    """Return the models, or the default ones, with the baselines last."""
    schema, defaults = data.table.schema, TASK_RULES[data.outcome.task].models
    known = [name for name in MODEL_NAMES if name in RIVALS or name in defaults]
    entrants = {}
    for name, model in (named or dict(zip(defaults, defaults, strict=True))).items():
        if is_estimator(model):
            entrants[name] = _estimator(model, schema, transform)
        elif own := model_named(model, known, schema.views):
            entrants |= _built_in(name, own, schema, required=bool(named))
        elif views := _views_named(model, schema):
            entrants[name] = _named_learner("AutoStack", views)
        else:
            raise InputError(
                f"A model's name must be one of {some(known, 20)}, or a view's "
                f"({some(schema.views, 20)}), or several views' joined by '+'; got {model!r}."
            )
    if levels is not None:
        baseline = partial(Rivals.on_marks, marks=levels.marks())
        entrants.setdefault(f"{levels.name} alone", Entrant(baseline, is_rival=True))
    entrants.setdefault("presence", Entrant(RIVALS["presence"], is_rival=True))
    return entrants


def _views_named(given: Any, schema: Schema) -> tuple[str, ...]:
    """Return the views of a name, of names joined by "+" or of a list; none if any is unknown."""
    if isinstance(given, str):
        given = [given] if given in schema.views else [name.strip() for name in given.split("+")]
    is_known = set(given) <= set(schema.views)
    return tuple(view for view in schema.views if is_known and view in given)


def _named_learner(model: str, views: tuple[str, ...] = ()) -> Entrant:
    """Return AutoStack or a rival, on some views or on all."""
    is_rival = model in RIVALS
    if views:
        fit = partial(fit_rival, model) if is_rival else fit_autostack
        return Entrant(partial(fit_on_views, views, fit), views=views, learner=model)
    on_views = partial(_named_learner, model)
    return Entrant(RIVALS.get(model, fit_autostack), is_rival, learner=model, on_views=on_views)


def _built_in(name: str, model: str, schema: Schema, *, required: bool) -> dict[str, Entrant]:
    if model in ("Kaplan-Meier", "mean"):
        return {name: Entrant(no_features, is_rival=True)}
    if model in ("presence", "best view"):
        return {name: Entrant(RIVALS[model], is_rival=True)}
    if model != "Cox":
        return {name: _named_learner(model)}
    narrow = {
        f"{name}: {view}": _named_learner("linear", (view,))._replace(is_implied=True)
        for view, columns in schema.views.items()
        if len(columns) <= WIDEST_NARROW_VIEW
    }
    if required and not narrow:
        raise InputError(
            f"'Cox' is for views of up to {WIDEST_NARROW_VIEW} features, and there is none. "
            "'linear' is a ridge Cox model on all the views."
        )
    return narrow


def _estimator(estimator: Any, schema: Schema, transform: Any) -> Entrant:
    """Set up ours for a table whose groups are taken out and whose views are transformed."""
    model = seeded_clone(estimator, None)
    for part in parts_of(model):
        if isinstance(part, MemberModel):
            own = _still_to_do(part.get_params()["transform"], transform)
            part.set_params(groups=None, verbose=False, transform=own)
    if not isinstance(model, MemberModel) or isinstance(model.views, Mapping):
        return Entrant(partial(fit_estimator, model))
    if (wanted := model.views) is None:
        return _own_learner(model, schema)
    if not (views := _views_named(wanted, schema)):
        raise InputError(Option("views", wanted), f" is none of {some(schema.views, 20)}.")
    return _own_learner(model.set_params(views=None), schema, views)


def _own_learner(estimator: Any, schema: Schema, views: tuple[str, ...] = ()) -> Entrant:
    """Return an estimator of ours, on some views or on all."""
    model, settings = seeded_clone(estimator, None), estimator.get_params(deep=False)
    learner = joblib.hash([type(model), settings | {"random_state": None, "n_jobs": None}])
    kept = views or tuple(schema.views)
    for name, setting in settings.items():
        if isinstance(setting, Mapping) and set(setting) <= set(schema.views):
            model.set_params(**{name: {v: setting[v] for v in kept if v in setting} or None})
    model.set_params(views={v: np.take(schema.columns, schema.views[v]).tolist() for v in kept})
    fit = partial(fit_estimator, model)
    if views:
        return Entrant(partial(fit_on_views, views, fit), views=views, learner=learner)
    return Entrant(fit, learner=learner, on_views=partial(_own_learner, estimator, schema))


def _still_to_do(own: Any, done: Any) -> Any:
    if not own or not done:
        return own
    if own != done:
        raise InputError(
            "A model has ",
            Option("transform", own),
            f" and the comparison has {done!r}. Give it to the comparison or to each model.",
        )
    return None
