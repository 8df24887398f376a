"""Why each sample got its prediction."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from .._compile import kernel
from .._errors import InputError, Option, Phrase
from .._tasks import one_blas_thread, progress
from ..blending import mixed
from ..cran import is_stack_result
from ..data import SEPARATOR, Table, feature_sources, join_views, merge_tables
from ..evaluation import Summarised, unwrap
from ..models import MemberModel, Weighing

# A member's contributions are dense, so they are asked for about 16 MB at a time.
_CELLS_PER_BATCH = 1 << 21
_MOST_SHOWN = 5


@dataclass(frozen=True, eq=False, repr=False)
class Explanation(Summarised):
    """Each sample's prediction, taken apart. Every table and Series is indexed by sample.

    ``prediction = baseline + views.sum(axis=1) = baseline + features.sum(axis=1)``, and
    ``baseline = average + absence.sum(axis=1)``.

    Attributes
    ----------
    table : DataFrame
        `prediction`, `baseline` and any `label`, then `views` and `absence`, whose columns begin
        with ``view_`` and ``absent_``.
    prediction : Series
        What the model predicts, on `scale`.
    baseline : Series
        The starting point, given only what was and was not measured for the sample.
    views : DataFrame
        What each view's measurements add; 0 for an absent view.
    features : DataFrame
        The same for each feature, named ``view::feature``.
    average : Series
        The starting point of a sample in which everything was measured.
    absence : DataFrame
        What it adds that a view, or part of it, was not measured.
    values : DataFrame
        The samples' features, as the model saw them.
    scale : str
        "outcome", "probability", "log-odds" or "log relative risk". For AutoStack on more than two
        classes it is "mean log-odds": the mean of the class's log-odds against each other class.
    label : Series or None
        The class that is explained.

    Examples
    --------
    >>> import sstack_py as ss
    >>> views, y = ss.datasets.load_diabetes()
    >>> why = ss.explain(ss.ForestRegressor(20, random_state=0).fit(views, y), views)
    >>> why.scale, list(why.absence)
    ('outcome', ['clinic', 'bmi', 'serum'])
    """

    prediction: pd.Series
    baseline: pd.Series
    views: pd.DataFrame
    features: pd.DataFrame
    average: pd.Series
    absence: pd.DataFrame
    values: pd.DataFrame
    scale: str
    label: pd.Series | None

    @property
    def table(self) -> pd.DataFrame:
        """The prediction and its parts, view by view."""
        by_view = [self.views.add_prefix("view_"), self.absence.add_prefix("absent_")]
        return pd.concat([self.prediction, self.baseline, self.label, *by_view], axis=1)

    @property
    def subject(self) -> str:
        """What the numbers are, in words."""
        if self.label is None:
            return self.scale
        one = f"{self.label.iloc[0]}" if self.label.nunique() == 1 else "the predicted class"
        return f"{self.scale} of {one}"

    def _text(self) -> str:
        start = {"average": self.average, "absence": self.absence.sum(axis=1)}
        parts = [pd.DataFrame(start), self.views, self.prediction, self.label]
        table = pd.concat(parts, axis=1).head(_MOST_SHOWN)
        return (
            f"Contributions to the {self.subject}, for {len(table)} of {len(self.views)} samples:\n"
            + table.to_string(float_format="{:.3g}".format)
        )


def explain(
    model: Any,
    X: Any,
    *,
    pos_label: Any = None,
    outcome: Any = None,
    n_jobs: int | None = None,
    verbose: bool | None = None,
) -> Explanation:
    """Return what each view and feature adds to each sample's prediction.

    Forests are explained by TreeSHAP, and ridge members by their coefficients. A stack's
    contributions are its members', weighted as their predictions are. They always add up. Trees
    grown on over about 1,500 samples are pruned far from each sample's own path, which moves the
    values less than another seed would.

    Parameters
    ----------
    model : estimator or result of BSstack
        A fitted forest, AutoStack, bootstrap stack, or boosting model with soft votes, whose
        members are this package's own. It may be the last step of a Pipeline.
    X : dict of views, list of databases, or table
        The samples, as for `predict`.
    pos_label : label, optional
        The class to explain. By default it is the positive one of two, and otherwise the one
        that each sample is predicted to have.
    outcome : str, optional
        The outcome to explain, for a model of several.
    n_jobs : int, optional
        The number of threads; all cores by default.
    verbose : bool, optional
        Whether to show progress; by default on a terminal.

    Returns
    -------
    Explanation

    Examples
    --------
    >>> import sstack_py as ss
    >>> views, y = ss.datasets.load_diabetes()
    >>> model = ss.ForestRegressor(20, random_state=0).fit(views, y)
    >>> why = ss.explain(model, views)
    >>> total = why.baseline + why.views.sum(axis=1)
    >>> bool((total - model.predict(views)).abs().max() < 1e-6)
    True
    """
    if is_stack_result(model):
        return _explain_stack(model.get("BSmodel", model), X, pos_label, n_jobs, verbose)
    wrapped = unwrap(model)
    core, pos_label = wrapped.core, wrapped.pos_label if pos_label is None else pos_label
    core = core._for_outcome(outcome)
    if "weighing" not in core.abilities:
        raise _cannot_explain(f"{type(core).__name__} does not add up its members")
    table = core.read_new(wrapped.prepare(X))
    with one_blas_thread():
        weighing = core.weighing(table)
        chosen, labels = _chosen_outputs(core, table, pos_label)
        contrasts, scale = _contrasts(chosen, weighing)
        of_members = mixed(contrasts, weighing.mixing)
        starts, features = _contributions(core, table, weighing, of_members, n_jobs, verbose)
        first, pattern = _patterns_of_gaps(table)
        by_pattern = _by_absence(core, table.take(first), starts)
    average, absence = (np.einsum("s...o,so->s...", x[pattern], contrasts) for x in by_pattern)

    # Trees that learnt where a gap goes credit it to the features of the absent view.
    views = np.zeros(absence.shape)
    for view, columns in enumerate(table.schema.views.values()):
        has, total = table.present[:, view], features[:, columns].sum(axis=1)
        views[has, view] = total[has]
        absence[~has, view] += total[~has]
        features[np.ix_(~has, columns)] = 0

    def frame(values: np.ndarray, names: Any) -> pd.DataFrame:
        return pd.DataFrame(values, table.samples, list(names), copy=False)

    baseline, names = average + absence.sum(axis=1), _feature_names(table)
    return Explanation(
        prediction=pd.Series(baseline + views.sum(axis=1), table.samples, name="prediction"),
        baseline=pd.Series(baseline, table.samples, name="baseline"),
        views=frame(views, table.schema.views),
        features=frame(features, names),
        average=pd.Series(average, table.samples, name="average"),
        absence=frame(absence, table.schema.views),
        values=table.to_frame().set_axis(names, axis=1),
        scale=scale,
        label=None if labels is None else pd.Series(labels, table.samples, name="label"),
    )


def _cannot_explain(reason: str) -> InputError:
    return InputError(
        f"{reason}, so its predictions cannot be taken apart exactly. Use ",
        Phrase("importance(model, X, y)", r="view_importance()", cli="sstack importance"),
        ", which works for every model.",
    )


def _feature_names(table: Table) -> list[str]:
    schema = table.schema
    view_of = {column: view for view, columns in schema.views.items() for column in columns}
    return [f"{view_of[at]}{SEPARATOR}{name}" for at, name in enumerate(schema.features)]


def _chosen_outputs(
    model: MemberModel, table: Table, pos_label: Any
) -> tuple[np.ndarray, np.ndarray | None]:
    """Return which output to explain for each sample and, for classes, its label."""
    n_samples = len(table.values)
    if "probabilities" not in model.abilities:
        if pos_label is not None:
            raise InputError(Option("pos_label"), f" is for classes, not {model.outcome_.noun}.")
        return np.zeros(n_samples, int), None
    outcome: Any = model.outcome_
    positive = outcome.for_scoring(np.arange(outcome.n_outputs), pos_label).positive
    if positive is None:
        chosen = model.outputs(table).argmax(axis=1)
    else:
        chosen = np.full(n_samples, positive)
    return chosen, outcome.labels[chosen]


def _contrasts(chosen: np.ndarray, weighing: Weighing) -> tuple[np.ndarray, str]:
    """Return (samples, outputs), whose product with the outputs is explained, and its scale."""
    n_outputs = weighing.offsets.shape[1]
    marks = np.eye(n_outputs)[chosen]
    if weighing.scale != "log-odds":
        return marks, weighing.scale
    # The inputs of a softmax mean something only as differences: from each other class in turn.
    return marks - (1 - marks) / (n_outputs - 1), "log-odds" if n_outputs == 2 else "mean log-odds"


def _contributions(
    model: MemberModel,
    table: Table,
    weighing: Weighing,
    contrasts: np.ndarray,
    n_jobs: int | None,
    verbose: bool | None,
) -> tuple[dict[int, np.ndarray], np.ndarray]:
    """Return the baseline of each member that has a say, and (samples, features)."""
    size = max(1, _CELLS_PER_BATCH // table.values.shape[1])
    batches = [
        (member, rows[at : at + size])
        for member, rows in enumerate(map(np.flatnonzero, weighing.weights.T))
        for at in range(0, len(rows), size)
    ]
    starts, features = {}, np.zeros(table.values.shape, order="F")
    for member, rows in progress(batches, len(batches), "members", verbose):
        weights = contrasts[rows] * weighing.weights[rows, member, None]
        starts[member], parts = _explainable(model, member).contributions(
            table.values, rows, weights, n_jobs
        )
        _add_to_rows(features.T, rows, np.ascontiguousarray(parts.T))
    return starts, features


@kernel
def _add_to_rows(totals: np.ndarray, rows: np.ndarray, parts: np.ndarray) -> None:
    """`totals[:, rows] += parts`, for which NumPy would copy them out and back."""
    for feature in range(len(totals)):
        for at, row in enumerate(rows):
            totals[feature, row] += parts[feature, at]


def _explainable(model: MemberModel, member: int) -> Any:
    fitted = model.members_[member]
    if not hasattr(fitted.predictor, "contributions"):
        raise _cannot_explain(f"The model's member {fitted.name!r} is neither a forest nor a ridge")
    return fitted.predictor


def _patterns_of_gaps(table: Table) -> tuple[np.ndarray, np.ndarray]:
    """Return one sample with each pattern, and each sample's pattern."""
    bits = np.packbits(np.hstack([np.isnan(table.values), table.present]), axis=1).copy("C")
    keys = bits.view(f"V{bits.shape[1]}").ravel()
    return np.unique(keys, return_index=True, return_inverse=True)[1:]


def _by_absence(
    model: MemberModel, table: Table, starts: dict[int, np.ndarray]
) -> tuple[np.ndarray, np.ndarray]:
    """Return the starting point with everything measured, and each view's shift from it.

    A stack weighs its members by what a sample has, so its starting point moves with that. The
    gaps are opened view by view, forwards and backwards, and the two shifts are averaged.
    """

    def starting_point(values: np.ndarray, present: np.ndarray) -> np.ndarray:
        weights, offsets, _, mixing = model.weighing(replace(table, values=values, present=present))
        for member in np.flatnonzero(weights.any(axis=0)).tolist():
            if member not in starts:
                predictor, first = _explainable(model, member), np.zeros(1, int)
                starts[member], _ = predictor.contributions(values, first, 0 * offsets[first])
            offsets = offsets + weights[:, [member]] * mixed(starts[member], mixing)
        return offsets

    views, gaps = list(table.schema.views.values()), np.isnan(table.values)
    has_gaps = [at for at, part in enumerate(views) if gaps[:, part].any()]
    shifts = np.zeros((*table.present.shape, model.outcome_.n_outputs))
    for order in (has_gaps, has_gaps[::-1]):
        values, present = np.where(gaps, 0.0, table.values), np.ones_like(table.present)
        average = before = starting_point(values, present)
        for view in order:
            values[:, views[view]] = table.values[:, views[view]]
            present[:, view] = table.present[:, view]
            after = starting_point(values, present)
            shifts[:, view] += (after - before) / 2
            before = after
    return average, shifts


def _explain_stack(
    stack: Any, X: Any, pos_label: Any, n_jobs: int | None, verbose: bool | None
) -> Explanation:
    """Add up the explanations of the forests in a result of BSstack."""
    if (shape := feature_sources(X)[0]) != "table":
        X = join_views(X) if shape == "views" else merge_tables(X)
    intercept, *weights = np.asarray(stack["w"], float)
    parts = [
        explain(forest, X, pos_label=pos_label, n_jobs=n_jobs, verbose=verbose)
        for forest in stack["RFn"]
    ]

    def total(name: str) -> Any:
        terms = [weight * getattr(part, name) for weight, part in zip(weights, parts, strict=True)]
        if isinstance(terms[0], pd.Series):
            return intercept + sum(terms)
        return pd.concat(terms, axis=1).T.groupby(level=0, sort=False).sum().T

    values = pd.concat([part.values for part in parts], axis=1)
    added = ("prediction", "baseline", "views", "features", "average", "absence")
    return replace(
        parts[0],
        values=values.loc[:, ~values.columns.duplicated()],
        **{name: total(name) for name in added},
    )
