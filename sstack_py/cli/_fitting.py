"""The commands `inspect`, `fit` and `outcomes`."""

from __future__ import annotations

from argparse import Namespace

from .._errors import InputError, some
from .._extras import import_extra
from .._paths import as_path
from ..data import Staircase
from ..multiview import MultiViewStackClassifier
from ..outcomes import ManyNumbers, read_labelled
from ..saving import describe, save
from ._messages import say
from ._models import make_model
from ._output import write_table
from ._saved import is_model_file, load_model
from ._study import Study, load_study


def inspect(arguments: Namespace) -> None:
    path = as_path(arguments.views[0])
    if len(arguments.views) == 1 and is_model_file(path):
        print(describe(path))
        return
    study = load_study(arguments)
    for name, view in study.views.items():
        gaps = view.dropna(how="all").isna().to_numpy()
        print(
            f"{name}: {len(view)} samples ({some(view.index, 2)}), {view.shape[1]} features "
            f"({some(view.columns, 2)}), {gaps.sum()} missing cell(s)"
        )
    if study.y is not None:
        _print_unmatched(study)
    print(f"\n{Staircase(study.views)}")
    if study.y is not None:
        kind = ManyNumbers if study.has_several_outcomes else study.choose_kind()
        data = read_labelled(study.views, study.y, kind, groups=study.groups)
        in_groups = "" if data.groups is None else f" in {len(set(data.groups))} groups"
        print(f"\n{data.statement()}\n{len(data.y)} samples{in_groups} can be used for fitting.")


def _print_unmatched(study: Study) -> None:
    known = study.y.dropna(how="all" if study.has_several_outcomes else "any").index
    print(f"outcome {some(study.outcome_names)}: {len(known)} samples")
    for name, view in study.views.items():
        if len(unmatched := view.index[~view.index.isin(known)]):
            print(f"In {name} without an outcome: {len(unmatched)} ({some(unmatched)})")
    seen = {label for view in study.views.values() for label in view.index}
    if unmatched := [label for label in known if label not in seen]:
        print(f"Outcomes without any view: {len(unmatched)} ({some(unmatched)})")


def fit(arguments: Namespace) -> None:
    study = load_study(arguments)
    model = make_model(arguments.model, study.choose_kind().task, arguments.set)
    if isinstance(model, MultiViewStackClassifier):
        import_extra("skops.io", "skops")  # Fail now, and not when the fit is saved.
    if study.has_several_outcomes and not hasattr(model, "outcome_table"):
        raise InputError("Only --model AutoStack takes several outcomes; choose one with --column.")
    if arguments.risk_quantiles is not None:
        if "risk_quantiles" not in model.get_params() or not study.has_one_risk:
            raise InputError(
                "--risk-quantiles is for survival, or for AutoStack with two classes; leave it out."
            )
        model.set_params(risk_quantiles=arguments.risk_quantiles)
    transform = dict(arguments.transform) or None
    model.set_params(transform=transform, random_state=arguments.seed, n_jobs=arguments.jobs)
    model.fit(study.views, study.y, groups=study.groups)
    model.layers_ = study.layers
    save(
        model.set_params(n_jobs=None), arguments.output.path, training_data=arguments.training_data
    )
    if "summary" in model.abilities:
        print(model.summary())
    else:  # The file is described, because it holds less than the model does.
        print(describe(arguments.output.path), model.outcome_statement(), sep="\n")
    say(f"Saved {arguments.output.path}.")


def outcomes(arguments: Namespace) -> None:
    if not (names := (saved := load_model(arguments.model, arguments)).outcomes):
        raise InputError(f"{arguments.model} predicts one outcome; `sstack inspect` describes it.")
    if (k := arguments.to_measure) is not None and k >= len(names):
        raise InputError(f"--to-measure must be under the {len(names)} outcomes; got {k}.")
    table = saved.model.outcome_table() if k is None else saved.model.outcomes_to_measure(k)
    write_table(table.reset_index(), arguments.output)
