"""Cross-validating several models on the same folds."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from .._errors import one_of, some
from .._tasks import Seed, draw_seed, generator, one_blas_thread, run_tasks
from ..data import Views, has_ids
from ..learners import Training
from ..models import explained_share, presence_note, presence_share, telling_gaps
from ..outcomes import (
    Labelled,
    ManyNumbers,
    Outcome,
    choose_kind,
    holds_many_outcomes,
    read_labelled,
)
from ._decisions import net_benefit_table
from ._entrants import Entrant, enter, groups_column, is_estimator, named_models
from ._folds import Fold, Predictions, Split, make_splits
from ._gain import gain_note, gain_table, like_with_like
from ._levels import Levels, read_levels
from ._results import Comparison
from ._rivals import Rivals
from ._scores import Scorer, levelled
from ._significance import TESTS, Difference, fold_test, paired_tests, wilcoxon_p_value
from ._task_rules import TASK_RULES


def compare(
    X: Any,
    y: Any,
    models: Any = None,
    groups: Any = None,
    cv: Any = 5,
    repeats: int = 3,
    *,
    by: Any = None,
    horizon: float | None = None,
    test: str = "corrected",
    task: str | None = None,
    pos_label: Any = None,
    views: Views = None,
    transform: Any = None,
    random_state: Seed = None,
    n_jobs: int | None = None,
    verbose: bool | None = None,
) -> Comparison:
    """Cross-validate models on the same folds, with a fresh clone for each fold.

    Parameters
    ----------
    X : dict of tables, list of tables, or table
        The views, the databases, or one table with gaps.
    y : array-like or DataFrame
        Numbers, classes, the columns `time` and `event`, or a table of numeric outcomes with gaps.
    models : dict or list, optional
        Each is a scikit-learn estimator, or one of "AutoStack", "forest", "knn + forest", "linear"
        and "best view", which are the default. For survival the default is "AutoStack", "forest",
        "Cox" (one for each narrow view) and "Kaplan-Meier"; for a table of outcomes, "AutoStack",
        "forest" (one for each) and "mean". "presence" is always added. A view's name, or several
        as "clinic+lab", is AutoStack on those alone: a baseline, to which the other views are then
        said to add or not.
    groups : array-like or str, optional
        Each sample's patient, or the name of that column of `X`. Folds keep groups whole, and
        models that take groups get them.
    cv : int, splitter, or list of (training, test) positions
        The number of folds, stratified by class or event and by pattern of views. Positions refer
        to `y` as given.
    repeats : int
        How often cross-validation is repeated with new folds, if `cv` is a number.
    by : array-like or str, optional
        A possible confounder such as the site, or the name of that column of `X`. Models are also
        scored within each of its levels, and a baseline that sees only `by` is added.
    horizon : float, optional
        For survival, a time at which to score too, in the unit of `y`. It adds the metrics `auc`,
        `brier` and `observed_expected`, and the net benefit.
    test : {"corrected", "wilcoxon"}
        How models are tested against each other. The first is Nadeau and Bengio's t-test, which
        allows for folds sharing their samples. The second does not, and so finds differences that
        are not there; it is for reproducing papers that used it.
    task : {"regression", "classification", "survival"}, optional
        By default the models' kind, or else what `y` holds.
    pos_label : optional
        The class that is scored. Of two, the default is 1, True or the disease, or else the rarer.
    views : dict, optional
        The views of one table, as `{name: columns}`.
    transform : dict, optional
        "relative", "clr", "log" or "rank" for some views, applied for every model.
    random_state : int, optional
        A seed, which gives the same result for any `n_jobs`.
    n_jobs : int, optional
        Threads; all cores by default.
    verbose : bool, optional
        Whether to show a progress bar; by default, on a terminal.

    Returns
    -------
    Comparison
        Tidy tables of scores, predictions and tests, with notes. It prints readably.

    Examples
    --------
    >>> import sstack_py as ss
    >>> views, y = ss.datasets.load_diabetes()
    >>> result = ss.compare(views, y, ["linear"], repeats=1, random_state=0)
    >>> result.table.query("metric == 'r'")["model"].tolist()
    ['linear', 'presence']
    """
    one_of(test, "test", TESTS)
    named = named_models(models)
    estimators = [model for model in named.values() if is_estimator(model)]
    data = read_study(
        X, y, groups, estimators, task=task, views=views, transform=transform, takes_table=True
    )
    # Without ids, `by` has a row for each of `y`, also for those that were left out.
    rows = slice(None) if by is None or has_ids(X) else data.y_rows
    levels, rng = read_levels(X, by, data.table.samples, rows), generator(random_state)
    grouped = groups is not None or groups_column(estimators) is not None
    splits = make_splits(data, cv, repeats, rng, grouped=grouped)
    outcome = scoring_outcome(data, splits, pos_label, horizon)
    entrants = enter(named, data, levels, transform)
    seeds = [draw_seed(rng) for _ in splits]

    def fit(some: Mapping[str, Entrant]) -> dict[str, list[Predictions]]:
        return _fit_all(some, data, outcome, splits, seeds, n_jobs, verbose)

    with one_blas_thread():
        fits = fit(entrants)
        pair = like_with_like(entrants, Scorer.of_folds(data, splits, fits, outcome), data)
        if pair is not None and pair.baseline not in fits:
            # It stands before the baselines that see no measurements, which come last.
            n_last = 1 if levels is None else 2
            fitted, twin = list(fits.items()), fit({pair.baseline: pair.entrant})
            fits = dict(fitted[:-n_last]) | twin | dict(fitted[-n_last:])
        scorer = Scorer.of_folds(data, splits, fits, outcome)
        table = scorer.table(rng)
        by_level = scorer.by("level", levels and levels.labels, table, rng)
        tested, trained = (_fold_scores(fits, data, outcome, splits, p) for p in ("test", "train"))
        tests = paired_tests(scorer, _paired_test(test, scorer, tested))
        gain = gain_table(scorer, pair, data)
        notes = [
            *presence_notes(data),
            *_confounder_notes(data, levels),
            *gain_note(gain, len(splits)),
        ]
    unseen = {name: Predictions.out_of_fold(found, splits) for name, found in fits.items()}
    on_one_level = {
        name: unseen[name]._replace(values=levelled(fits[name], splits, outcome)) for name in fits
    }
    predictions = _prediction_table(unseen, data, outcome, splits)
    return Comparison(
        table=table,
        by_level=by_level,
        by_outcome=scorer.by_outcome(),
        predictions=predictions,
        levelled=_prediction_table(on_one_level, data, outcome, splits),
        fold_scores=_fold_table(list(fits), splits, tested, trained),
        tests=tests,
        gain=gain,
        net_benefit=net_benefit_table(predictions, outcome),
        outcome=outcome,
        statement=data.statement(outcome),
        notes=notes,
    )


def read_study(
    X: Any,
    y: Any,
    groups: Any,
    estimators: Sequence[Any] = (),
    *,
    task: str | None = None,
    views: Views = None,
    transform: Any = None,
    takes_table: bool = False,
) -> Labelled:
    """Read a study and choose its kind of outcome. `groups` may name a column."""
    if isinstance(X, Labelled):
        return X
    is_name = isinstance(groups, str)
    is_table = task in (None, "regression") and holds_many_outcomes(y)
    kind = choose_kind(y, "regression" if is_table else task, estimators, X=X)
    return read_labelled(
        X,
        y,
        ManyNumbers if is_table and takes_table else kind,  # Numbers refuses a table.
        groups=None if is_name else groups,
        groups_column=groups if is_name else groups_column(estimators),
        views=views,
        transform=transform,
    )


def scoring_outcome(
    data: Labelled, splits: Sequence[Split], pos_label: Any = None, horizon: float | None = None
) -> Outcome:
    """Return the outcome to score against, within the follow-up of every fold's training."""
    return TASK_RULES[data.outcome.task].within_follow_up(
        data.outcome.for_scoring(data.y, pos_label),
        data.y,
        lambda: min(data.y[split.train, 0].max() for split in splits),
        horizon,
    )


def _fit_all(
    entrants: Mapping[str, Entrant],
    data: Labelled,
    outcome: Outcome,
    splits: Sequence[Split],
    seeds: Sequence[int],
    n_jobs: int | None,
    verbose: bool | None,
) -> dict[str, list[Predictions]]:
    """Return each model's predictions in each fold. A fold's rivals are one task, to share work."""
    batches = [{name: one} for name, one in entrants.items() if not one.is_rival]
    batches.append({name: one for name, one in entrants.items() if one.is_rival})
    tasks = [
        (batch, *fold) for batch in batches if batch for fold in zip(splits, seeds, strict=True)
    ]
    fits: dict[str, list[Predictions]] = {name: [] for name in entrants}
    shared = (data, outcome)
    for found in run_tasks(_fit_fold, tasks, n_jobs, shared=shared, label="folds", verbose=verbose):
        for name, predictions in found.items():
            fits[name].append(predictions)
    return fits


def _fit_fold(
    data: Labelled, outcome: Outcome, batch: Mapping[str, Entrant], split: Split, seed: int
) -> dict[str, Predictions]:
    fold = Fold.of(data, split)
    rivals, known = Rivals(fold, outcome, seed), split.known or {}

    def fit(one: Entrant) -> Predictions:
        return rivals.predict(one.fit) if one.is_rival else one.fit(fold, outcome, seed)

    return {name: known[name] if name in known else fit(one) for name, one in batch.items()}


def _fold_scores(
    fits: Mapping[str, Sequence[Predictions]],
    data: Labelled,
    outcome: Outcome,
    splits: Sequence[Split],
    part: str,
) -> dict[str, np.ndarray]:
    """Return each metric as (folds, models), on the "test" or the "train" part of each fold."""
    scores = {name: np.empty((len(splits), len(fits))) for name in outcome.metrics}
    for at, split in enumerate(splits):
        rows = getattr(split, part)
        values, calls = np.stack([found[at].take(rows) for found in fits.values()], axis=1)
        for name, metric in outcome.metrics.items():
            outputs = calls if metric.judges == "calls" else values
            scores[name][at] = outcome.score(name, data.y[rows], outputs)
    return scores


def _paired_test(
    test: str, scorer: Scorer, fold_scores: Mapping[str, np.ndarray]
) -> Callable[[str, str, str], Difference]:
    corrected, models = fold_test(scorer), list(scorer.models)

    def wilcoxon(metric: str, a: str, b: str) -> Difference:
        of_a, of_b = (fold_scores[metric][:, models.index(one)] for one in (a, b))
        return corrected(metric, a, b)._replace(p_value=wilcoxon_p_value(of_a - of_b))

    return wilcoxon if test == "wilcoxon" else corrected


def _numbered(splits: Sequence[Split]) -> pd.DataFrame:
    repeats = pd.Series([split.repeat + 1 for split in splits])
    return pd.DataFrame({"repeat": repeats, "fold": repeats.groupby(repeats).cumcount() + 1})


def _fold_table(
    models: list[str],
    splits: Sequence[Split],
    unseen: Mapping[str, np.ndarray],
    seen: Mapping[str, np.ndarray],
) -> pd.DataFrame:
    rows = [
        (model, *label, metric, unseen[metric][at, number], seen[metric][at, number])
        for number, model in enumerate(models)
        for at, label in enumerate(_numbered(splits).itertuples(index=False))
        for metric in unseen
    ]
    columns = ["model", "repeat", "fold", "metric", "validation", "training"]
    return pd.DataFrame(rows, columns=columns)


def _prediction_table(
    fits: Mapping[str, Predictions],
    data: Labelled,
    outcome: Outcome,
    splits: Sequence[Split],
) -> pd.DataFrame:
    rows, sizes = np.concatenate([s.test for s in splits]), [len(s.test) for s in splits]
    shared = {
        name: np.repeat(column.to_numpy(), sizes) for name, column in _numbered(splits).items()
    }
    shared |= {"sample": data.table.samples[rows]}
    shared |= {} if data.groups is None else {"group": data.groups[rows]}
    shared |= outcome.observed_columns(data.y[rows])
    tables = [
        pd.DataFrame({"model": name} | shared | found.columns(outcome))
        for name, found in fits.items()
    ]
    return pd.concat(tables, ignore_index=True)


def presence_notes(data: Labelled) -> list[str]:
    """Return a note if what the samples lack predicts their outcome."""
    training = Training.of(data)
    if not (note := presence_note(presence_share(training))):
        return []
    names = [data.table.schema.columns[at] for at in telling_gaps(training).columns]
    return [note + (f" Gaps that go with the outcome: {some(names)}." if names else "")]


def _confounder_notes(data: Labelled, levels: Levels | None) -> list[str]:
    if levels is None:
        return []
    # If each level is a group, as when studies are left out in turn, no fold has seen its own.
    training = Training(data.table, data.y, data.outcome)
    if not (share := explained_share(training, levels.marks())):
        return []
    return [
        f"{levels.name!r} alone predicts the outcome: it explains {share:.0%} of its variance. "
        "Models can learn that in place of biology, so judge them within each level."
    ]
