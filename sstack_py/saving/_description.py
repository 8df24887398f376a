"""What a model is, and what its file holds, in words."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from .._errors import some
from ..cran import is_stack_result
from ..models import MemberModel, Summary
from ._kinds import SAVED_KINDS, innermost, kind_name
from ._model_file import is_model, read_file


def describe(model: Any, *, trusted: Iterable[Any] = ()) -> Summary:
    """Return an account of a model: its outcome, views, members and training data.

    Parameters
    ----------
    model : str, path or estimator
        A model's file, or anything that `save` takes.
    trusted : list
        As for `load`.

    Returns
    -------
    str
        The text, to print.

    Examples
    --------
    >>> import sstack_py as ss
    >>> from sstack_py.saving import describe
    >>> describe(ss.ForestRegressor(10).fit(*ss.datasets.load_diabetes())).splitlines()[0]
    'ForestRegressor, fitted on 442 samples, predicts numbers.'
    """
    lines = []
    if not is_model(model):
        model, contents = read_file(model, trusted)
        lines.append(f"Saved by sstack_py {contents['sstack_py']} in format {contents['version']}.")
    if is_stack_result(model):
        return Summary("\n".join([*lines, *_stack_result(model)]))
    if (core := innermost(model)) is not model:
        lines.append(f"A {type(model).__name__} around:")
    return Summary("\n".join([*lines, *_estimator(core)]))


def _estimator(model: MemberModel) -> list[str]:
    name = type(model).__name__
    if not model.__sklearn_is_fitted__():
        return [f"{name}, not fitted."]
    labels = getattr(model.outcome_, "labels", None)
    outcome = model.outcome_.noun + ("" if labels is None else f": {some(labels, 20)}")
    lines = [f"{name}, fitted on {model.n_samples_} samples, predicts {outcome}."]
    transforms = model.get_params(deep=False)["transform"]
    for view, features in model.views_.items():
        lines.append(f"View {view!r}: {len(features):,} feature(s), {some(features, 3)}.")
    if transforms:
        lines.append(f"Transforms: {transforms}.")
    private = SAVED_KINDS[str(kind_name(model))].training_data.split()
    lines.append(_training_data(any(attribute in vars(model) for attribute in private)))
    if keeping := [member.name for member in model.members_ if _keeps_samples(member.predictor)]:
        lines.append(f"Member(s) {some(keeping)} hold training samples' features, to predict by.")
    account = model.summary() if "summary" in model.abilities else model.outcome_statement()
    return [*lines, "", account]


def _keeps_samples(predictor: Any) -> bool:
    return kind_name(getattr(predictor, "inner", predictor)) in ("neighbours", "landmark-ridge")


def _stack_result(result: Any) -> list[str]:
    stack = result.get("BSmodel", result)
    intercept, *weights = stack["w"]
    lines = [f"A stack of {len(weights)} forests from BSstack, with intercept {intercept:.4g}."]
    for forest, weight in zip(stack["RFn"], weights, strict=True):
        features = forest.schema_.columns
        lines.append(
            f"Weight {weight:.4g}: {forest.n_samples_} samples and {len(features):,} feature(s), "
            f"{some(features, 3)}."
        )
    return [*lines, _training_data("Overlap" in result)]


def _training_data(is_held: bool) -> str:
    held = "held" if is_held else "not held"
    return f"The training samples' ids, outcomes or held-out predictions: {held}."
