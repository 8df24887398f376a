"""A table of outcomes on the command line."""

from pathlib import Path

import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from test_cli import assert_written, run, table_of  # noqa: F401

import sstack_py as ss

# ruff: noqa: F811
FIT = "fit screen -o m.sstack --set n_estimators=5"


@pytest.fixture
def screen(run):
    views, drugs = ss.datasets.make_drug_screen()
    drugs = drugs.iloc[:, :4].rename_axis("line")
    Path("screen").mkdir()
    for name, view in views.items():
        view.to_csv(f"screen/{name}.csv", index_label="line")
    drugs.to_csv("wide.csv")
    long = drugs.reset_index().melt("line", var_name="drug", value_name="ic50")
    long.to_csv("long.csv", index=False)
    long.assign(plate="A").iloc[:, ::-1].to_csv("export.csv", index=False)
    return dict(sorted(views.items())), drugs


@pytest.mark.parametrize(
    "outcomes", ["wide.csv", "long.csv", "export.csv --long outcome=line,drug,ic50"]
)
def test_wide_and_long_tables_give_the_librarys_model(run, screen, outcomes):
    views, drugs = screen
    assert "Regression of 4 outcomes" in run(f"{FIT} -y {outcomes}")[1]
    model = ss.AutoStackRegressor(n_estimators=5, random_state=0).fit(views, drugs)
    table = table_of(run("predict m.sstack screen")[0])
    assert list(table) == list(drugs)
    assert_allclose(table, model.predict(views))


def test_known_outcomes_and_which_to_measure(run, screen):
    views, drugs = screen
    run(f"{FIT} -y wide.csv --column drug1,drug2,drug4")
    model = ss.load("m.sstack")
    assert run("outcomes m.sstack")[0] == model.outcome_table().to_csv(lineterminator="\n")
    run("outcomes m.sstack --to-measure 2 -o two.csv")
    assert_written("two.csv", model.outcomes_to_measure(2).reset_index())

    known = drugs[["drug4", "drug1"]].dropna().head(1)
    known.to_csv("known_wide.csv")
    known.stack().rename_axis(["line", "drug"]).rename("ic50").to_csv("known_long.csv")
    for form in ("wide", "long"):
        table = table_of(run(f"predict m.sstack screen --known known_{form}.csv --interval 0.8")[0])
        assert_allclose(table.iloc[:, :3], model.predict(views, known=known))
        upper = model.predict_interval(views, 0.8, known=known)["upper"]
        assert_allclose(table["upper_drug2"], upper["drug2"])
    run("predict m.sstack screen --known known_wide.csv --ranking r.csv --plot r.svg")
    ranked = pd.read_csv("r.csv")
    assert set(ranked["outcome"][ranked["is_known"]]) == {"drug1", "drug4"}
    assert "percentile" in Path("r.svg").read_text()


def test_explain_and_importance_take_one_of_them(run, screen):
    run(f"{FIT} -y wide.csv")
    assert "--column drug1" in run("explain m.sstack screen", 2)[1]
    run("explain m.sstack screen --column drug3 -o e.csv")
    wanted = ss.load("m.sstack").predict(screen[0])["drug3"]
    assert_allclose(pd.read_csv("e.csv")["prediction"], wanted)
    run("importance m.sstack screen -y wide.csv --column drug3 --repeats 1")


def test_biomarkers_compare_and_validate_equal_the_library(run, screen):
    views, drugs = screen
    run("biomarkers screen -y long.csv -o b.csv --plot b.png")
    wanted = ss.biomarkers(views, drugs, random_state=0).table
    assert_array_equal(pd.read_csv("b.csv")["outcome"], wanted["outcome"])
    assert_allclose(pd.read_csv("b.csv")["q_value"], wanted["q_value"])

    run("compare screen -y long.csv --models mean --folds 2 --repeats 1 --by-outcome c.csv")
    wanted = ss.compare(views, drugs, ["mean"], cv=2, repeats=1, random_state=0).by_outcome
    assert_allclose(pd.read_csv("c.csv")["mse"], wanted["mse"])

    run(f"{FIT} -y wide.csv --column drug1,drug2,drug3")
    drugs[["drug1"]].to_csv("known.csv")
    run("validate m.sstack screen -y wide.csv --known known.csv --by-outcome v.csv")
    wanted = ss.validate(ss.load("m.sstack"), views, drugs.iloc[:, :3], known=drugs[["drug1"]])
    assert_allclose(pd.read_csv("v.csv")["mse"], wanted.by_outcome["mse"])


@pytest.mark.parametrize(
    ("command", "message"),
    [
        (
            "report screen -y wide.csv -o r.html",
            "report takes one outcome. Choose it with",
        ),
        ("view-value screen -y long.csv", "view-value takes one outcome"),
        (f"{FIT} -y wide.csv --model forest", "Only --model AutoStack"),
        (f"{FIT} -y wide.csv --column drug1,drug9", "got 'drug9'"),
        (f"{FIT} -y wide.csv --task classification", "must all be numbers"),
        (f"{FIT} -y with_codes.csv", "Choose the outcome with --column"),
    ],
)
def test_what_takes_one_outcome_says_so(run, screen, command, message):
    screen[1].assign(fold=[1, 2, 3, 4] * 50).to_csv("with_codes.csv")
    assert message in run(command, 2)[1]
