"""From a cohort's files to risk groups and a validated panel, on the command line."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from test_cli import FIT, SMALL, assert_written, cohort, in_a_process, run, table_of  # noqa: F401

import sstack_py as ss

# ruff: noqa: F811
TIMES = "-y follow_up.csv --time MONTHS --event STATUS"


def test_risk_groups_are_cut_at_the_fit_and_written(run, cohort):
    views, _, _, times = cohort
    run(f"fit study {TIMES} -o m.sstack --model ForestSurvival --risk-quantiles 0.8")
    model = ss.ForestSurvival(risk_quantiles=0.8, random_state=0).fit(views, times)
    groups = table_of(run("predict m.sstack study")[0])["group"]
    assert_array_equal(groups, model.predict_group(views).astype(str))
    assert set(groups) == {"low", "high"}


def test_compare_at_a_horizon_with_a_baseline_of_two_views(run, cohort):
    views, _, _, times = cohort
    flags = "--models linear,lipid+protein --folds 2 --repeats 1 --gain g.csv --net-benefit n.csv"
    assert "add --horizon" in run(f"compare study {TIMES} {flags}", 2)[1]
    plots = "--plot decision_curve=d.svg --plot risk-groups=k.svg"
    run(f"compare study {TIMES} {flags} --horizon 0.5 --risk-groups r.csv {plots}")
    options = {"cv": 2, "repeats": 1, "horizon": 0.5, "random_state": 0}
    wanted = ss.compare(views, times, ["linear", "lipid+protein"], **options)
    assert_allclose(pd.read_csv("n.csv")["net_benefit"], wanted.net_benefit["net_benefit"])
    assert pd.read_csv("g.csv")["views"].tolist() == ["lipid+protein"]
    groups = pd.read_csv("r.csv").query("model == 'linear'")
    assert_allclose(groups["hazard_ratio"], wanted.risk_groups("linear").table["hazard_ratio"])
    assert "net benefit" in Path("d.svg").read_text() and "log-rank" in Path("k.svg").read_text()


def test_models_are_spelt_as_in_python_or_without_quotes(run):
    found = []
    for names in ("'knn + forest,best view'", "knn-forest,best-view"):
        run(f"compare study -y study/target.csv --models {names} --folds 2 --repeats 1 -o s.csv")
        found.append(pd.read_csv("s.csv"))
    assert found[0]["model"].unique().tolist() == ["knn + forest", "best view", "presence"]
    assert_array_equal(found[0]["value"], found[1]["value"])


def test_several_models_are_validated_on_the_views_that_each_knows(run, cohort):
    views, y, _, _ = cohort
    views["protein"] = views["protein"].add_prefix("p")
    views["protein"].to_csv("study/protein.csv")
    run(f"fit study/rna.csv study/lipid.csv -y study/target.csv --column response -o a {SMALL}")
    ss.save(ss.ForestRegressor(5, random_state=0).fit(views["protein"], y), "b.sstack")
    run("validate wide=a b.sstack study -y study/target.csv --column response --tests t.csv")
    wanted = ss.validate({"wide": ss.load("a"), "b": ss.load("b.sstack")}, views, y)
    assert_written("t.csv", wanted.tests)


def test_a_panel_is_saved_printed_and_validated(run, cohort):
    views, y, site, _ = cohort
    views = {name: view.add_prefix(name) for name, view in views.items()}
    for name, view in views.items():
        view.to_csv(f"study/{name}.csv")
    flags = "--adjust site --panel-model p.sstack --spreadsheet p.csv --plot volcano=v.png"
    out = run(f"biomarkers study -y study/target.csv {flags}")[0]
    model = ss.biomarkers(views, y, adjust=site.to_frame(), random_state=0).panel_model
    assert model.formula() in out and model.formula() in run("inspect p.sstack")[0]
    assert_written("p.csv", model.spreadsheet())

    # The covariate is found again in the outcome's file.
    flags = "--column response --predictions v.csv"
    assert "without" not in run(f"validate p.sstack study -y study/target.csv {flags}")[1]
    wanted = model.predict(views | {"covariates": site.to_frame()})
    assert_allclose(pd.read_csv("v.csv", index_col="sample")["predicted"][y.index], wanted[y.index])

    # One table of the panel's own features is enough.
    flat = pd.concat([*views.values(), site], axis=1)[list(model.schema_.features)]
    flat.to_csv("assay.csv", index_label="id")
    found = table_of(run("predict p.sstack assay.csv")[0])["prediction"]
    assert_allclose(found[y.index], wanted[y.index])


def test_importance_equals_the_library(run, study):
    run(FIT)
    run("importance m.sstack study -y study/target.csv --repeats 2 -o f.csv --plot i.png")
    views = dict(sorted(study[0].items()))
    wanted = ss.importance(ss.load("m.sstack"), views, study[1], n_repeats=2, random_state=0)
    assert_written("f.csv", wanted.features)


def test_a_file_that_is_not_given_differs_from_one_that_lacks_the_sample(run, study):
    rna, y = study[0]["rna"], study[1]
    biopsy = study[0]["rna"][y > 0].rename(columns=str.upper).sample(frac=1, random_state=0)
    biopsy[:] = np.random.default_rng(0).normal(size=biopsy.shape)  # Only having it tells.
    biopsy.to_csv("biopsy.csv")
    run("fit study/rna.csv biopsy.csv -y study/target.csv -o m.sstack --set n_estimators=5")
    model, lacking = ss.load("m.sstack"), y.index[y <= 0]
    not_given, given = (
        table_of(run(f"predict m.sstack study/rna.csv {more}")[0])["prediction"][lacking]
        for more in ("", "biopsy.csv")
    )
    assert_array_equal(not_given, model.predict({"rna": rna})[lacking])
    assert_array_equal(given, model.predict({"rna": rna, "biopsy": biopsy})[lacking])
    assert given.mean() < not_given.mean() - 0.05 * y.std()

    # For one patient, a row of empty cells says that the view was not measured.
    rna.loc[lacking[:1]].to_csv("rna.csv")
    biopsy.reindex(lacking[:1]).to_csv("biopsy.csv")
    alone = table_of(run("predict m.sstack rna.csv biopsy.csv")[0])["prediction"]
    assert alone.iloc[0] == pytest.approx(given.iloc[0])


def test_predict_imports_no_analysis(run):
    run("fit study -y study/target.csv -o m.sstack --set n_estimators=5")
    done = in_a_process("predict", "m.sstack", "study", flags=["-v"])
    imported = set(re.findall(r"^import '(\w+\.?\w*)", done.stderr, re.MULTILINE))
    assert done.returncode == 0 and "sstack_py.autostack" in imported
    unneeded = {f"sstack_py.{name}" for name in ("evaluation", "explanation", "multiview", "plot")}
    assert not imported & {*unneeded, "matplotlib", "sklearn.ensemble", "sklearn.linear_model"}
