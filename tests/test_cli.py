import io
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import sstack_py as ss
from sstack_py.cli import main

SMALL = "--model forest --set n_estimators=5"
FIT = f"fit study -y study/target.csv -o m.sstack {SMALL}"


@pytest.fixture
def run(study, tmp_path, monkeypatch, capsys):
    """Write the study to a folder, and return a function that runs a command beside it."""
    monkeypatch.chdir(tmp_path)
    os.mkdir("study")
    views, y = study
    for name, table in {**views, "target": y}.items():
        table.to_csv(f"study/{name}.csv", index_label="id")

    def run(command, code=0):
        found, (out, err) = main(command.split()), capsys.readouterr()
        assert found == code, err
        assert all(line.startswith("sstack: ") for line in err.splitlines())
        assert err.count("sstack: error: ") == (code == 2)
        return out, err

    return run


def table_of(text, **options):
    # Older pandas rounds the last digit unless told not to.
    exact = {"float_precision": "round_trip"} if pd.__version__ < "3.1" else {}
    return pd.read_csv(io.StringIO(text), index_col=0, **exact, **options)


def test_fit_and_predict_equal_the_library(run, study):
    views, y = dict(sorted(study[0].items())), study[1]
    out, err = run("fit study -y study/target.csv -o m.sstack --set n_estimators=5 --seed 3 -j 1")
    model = ss.AutoStackRegressor(n_estimators=5, random_state=3).fit(views, y)
    assert out.strip() == model.summary() and "Regression: 'response'" in err
    table = table_of(run("predict m.sstack study --interval 0.8")[0])
    assert_array_equal(table["prediction"], model.predict(views))
    assert_array_equal(table[["lower", "upper"]], model.predict_interval(views, 0.8))

    out, err = run("predict m.sstack study/rna.csv -o p.tsv")
    table = table_of(Path("p.tsv").read_text(), sep="\t")
    assert_array_equal(table["prediction"], model.predict({"rna": views["rna"]}))
    assert not out and "without 'lipid', 'protein'" in err


def test_whole_numbers_are_classes_unless_told(run, study):
    np.sign(study[1]).where(study[1].abs() > 0.1).to_csv("study/target.csv", index_label="id")
    assert "Classification: 'response' has the classes '-1', '1'. Pass --task" in run(FIT)[1]
    table = table_of(run("predict m.sstack study --probabilities")[0], dtype={"prediction": str})
    assert list(table) == ["prediction", "proba_-1", "proba_1"]
    assert_array_equal(table["prediction"], np.where(table["proba_1"] > 0.5, "1", "-1"))
    run(f"{FIT} --task regression")
    assert isinstance(ss.load("m.sstack"), ss.ForestRegressor)


@pytest.mark.parametrize(
    "write",
    [
        lambda table: table.to_csv(sep=";", decimal=","),
        lambda table: "\ufeff" + table.to_csv(lineterminator="\r\n"),
        lambda table: "Study of 2024\n\n" + table.to_csv().replace("\nS5,", "\n\nS5,"),
        lambda table: table.to_csv(index_label=False),
        lambda table: table.to_csv(na_rep="NA"),
        lambda table: table.to_csv(na_rep="NaN"),
        lambda table: table.T.to_csv(index_label="gene"),
        lambda table: table.T.assign(symbol=list("ABCDEF")).to_csv(sep="\t"),
    ],
)
def test_every_form_of_a_file_gives_the_same_predictions(run, study, write):
    rna, found = study[0]["rna"].rename_axis("id"), []
    rna.iloc[3, 2] = np.nan
    for text in (rna.to_csv(), write(rna)):
        Path("study/rna.csv").write_bytes(text.encode())
        run(FIT)
        found.append(run("predict m.sstack study")[0])
    assert found[0] == found[1]


def test_an_ambiguous_file_names_the_flag_that_settles_it(run, study):
    counts = (1000 + 100 * study[0]["lipid"].abs()).astype(int).map("{:,}".format)
    counts.to_csv("study/lipid.csv", sep=";", index_label="id")
    assert "--decimal lipid=',' or --decimal lipid='.'" in run(FIT, 2)[1]
    run(f"{FIT} --decimal lipid=,")
    assert "'lipids', which is none of" in run(f"{FIT} --decimal lipid=, --sep lipids=;", 2)[1]


@pytest.mark.parametrize("flags", ["", "--annotations none"])
def test_the_outcome_and_the_groups_never_become_features(run, study, flags):
    views, y = study
    clinic = pd.DataFrame({"response": y, "age": y.index.str.len(), "patient": np.arange(120) // 2})
    clinic.to_csv("study/clinic.csv", index_label="id")
    views["rna"].assign(Response=y).T.to_csv("study/rna.csv")
    command = f"-y study/clinic.csv --column response --groups patient -o m.sstack {SMALL} {flags}"
    assert "'clinic' holds the outcome" in run(f"fit study {command}")[1]
    assert list(ss.load("m.sstack").views_) == ["lipid", "protein", "rna"]

    run(f"fit study/clinic.csv study/rna.csv study/target.csv {command}")
    used = {"clinic": clinic[["age"]], "rna": views["rna"]}
    model = ss.ForestRegressor(5, random_state=0).fit(used, y, groups=clinic["patient"])
    assert ss.load("m.sstack").views_ == model.views_
    assert_array_equal(ss.load("m.sstack").oob_prediction_, model.oob_prediction_)
    assert (
        "120 samples in 60 groups" in run("inspect study -y study/target.csv --groups patient")[0]
    )


def test_inspect_shows_ids_that_do_not_match(run, study):
    study[1].rename({"S7": "T7"}).to_csv("study/target.csv")
    out = run("inspect study -y study/target.csv")[0]
    assert "protein: 90 samples ('S0', 'S1' and 88 more), 4 features" in out
    assert "In rna without an outcome: 1 ('S7')" in out and "any view: 1 ('T7')" in out
    assert "119 samples can be used" in out
    study[1].rename({"S7": "s7"}).to_csv("study/target.csv")
    assert "'S7' and 's7'" in run("inspect study -y study/target.csv", 2)[1]


def test_compare_equals_the_library(run, study):
    flags = "--models linear --folds 2 --repeats 1 -o s.csv --predictions p.csv"
    out = run(f"compare study -y study/target.csv {flags}")[0]
    views = dict(sorted(study[0].items()))
    wanted = ss.compare(views, study[1], ["linear"], cv=2, repeats=1, random_state=0)
    assert out.strip() == repr(wanted)
    assert_array_equal(table_of(Path("s.csv").read_text())["value"], wanted.table["value"])
    assert len(pd.read_csv("p.csv")) == 2 * 120


def test_absent_features(run, study):
    run(FIT)
    study[0]["rna"].drop(columns="g0").to_csv("rna.csv")
    assert "--absent-features zero" in run("predict m.sstack rna.csv", 2)[1]
    for how, value in (("zero", 0.0), ("missing", np.nan)):
        table = table_of(run(f"predict m.sstack rna.csv --absent-features {how}")[0])
        wanted = ss.load("m.sstack").predict({"rna": study[0]["rna"].assign(g0=value)})
        assert_array_equal(table["prediction"], wanted)


def test_models_fitted_in_python(run, study):
    rna, y = study[0]["rna"], study[1]
    ss.save(forest := ss.ForestRegressor(3).fit(rna, y), "forest.sstack")
    found = table_of(run("predict forest.sstack study/rna.csv")[0])
    assert_array_equal(found["prediction"], forest.predict(rna))
    fit = ss.BSstack(3, iter=3, Xn=[rna.iloc[:, :3], rna.iloc[:, 3:]], Y=y, ECHO=False)
    ss.save(fit, "fit.sstack")
    found = table_of(run("predict fit.sstack study/rna.csv")[0])
    assert_array_equal(found["prediction"], ss.BSstack_predict(fit, rna)["stack"])


def test_text_stays_text(run, study):
    ids = {"S0": "=1+1", "S1": "@SUM(A1)", "S2": "-2+3", "S3": "-4", "S4": "007"}
    study[0]["rna"].rename(ids).to_csv("rna.csv")
    (study[1] > 0).map({True: "+ve", False: "-ve"}).rename(ids).to_csv("y.csv")
    run(f"fit rna.csv -y y.csv -o m.sstack {SMALL}")
    table = table_of(run("predict m.sstack rna.csv")[0])
    assert list(table.index[:5]) == ["'=1+1", "'@SUM(A1)", "'-2+3", "-4", "007"]
    assert set(table["prediction"]) == {"'+ve", "'-ve"}


@pytest.mark.parametrize("link", [None, os.symlink, os.link])
@pytest.mark.parametrize("victim", ["study/rna.csv", "study/target.csv", "m.sstack"])
def test_no_input_is_overwritten(run, victim, link):
    run(FIT)
    before, output = Path(victim).read_bytes(), "link.csv" if link else victim
    if link:
        link(victim, output)
    assert "would overwrite the input" in run(f"predict m.sstack study -o {output}", 2)[1]
    if victim != "m.sstack":
        assert "would overwrite the input" in run(f"{FIT} -o {output}", 2)[1]
    assert Path(victim).read_bytes() == before


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("", "required: COMMAND"),
        (f"{FIT} --seed -1", "--seed: must be a whole number of at least 0"),
        (f"{FIT} --jobs 0", "other than 0"),
        (f"{FIT} --set trees=3", "has bootstrap, max_depth"),
        (f"{FIT} --set n_estimators=many", "whole number"),
        (f"{FIT} --model irboost", "not for regression"),
        (f"{FIT} --task classification", "--task regression"),
        (f"{FIT} --column y", "has 'response'; got 'y'"),
        (f"{FIT} --groups patient", "--groups patient is no column"),
        (f"{FIT} --id-column rna=gene", "--id-column rna=gene is no column"),
        (f"{FIT} --samples-in sideways", "--samples-in must be one of"),
        ("fit absent.csv -y absent.csv -o no/m.sstack", "a folder that exists"),
        ("fit absent.csv -y study/target.csv -o new.sstack", "There is no file absent.csv"),
        (
            "fit study rna=study/rna.csv -y study/target.csv -o new.sstack",
            "second view named 'rna'",
        ),
        ("predict study/rna.csv study", "not a model file"),
        ("predict m.sstack RNA=study/rna.csv", "'RNA' is none of the model's views"),
        ("predict m.sstack study --probabilities", "is for classes"),
        ("predict m.sstack study --interval 0.9", "--model auto"),
        ("predict m.sstack study --interval 90", "a share such as 0.9"),
        ("predict m.sstack study -o p.xlsx", ".csv or .tsv"),
        ("compare study -y study/target.csv --models svm", "got 'svm'"),
        ("compare study -y study/target.csv --folds 500", "--folds 500 is more folds"),
        ("compare study -y study/target.csv -o a.csv --predictions a.csv", "two outputs"),
    ],
)
def test_bad_input(run, command, message):
    run(FIT)
    out, err = run(command, 2)
    assert not out and message in err


def test_help_has_examples_and_imports_no_extra():
    command = [sys.executable, "-X", "importtime", "-m", "sstack_py", "--help"]
    done = subprocess.run(command, cwd=Path(__file__).parents[1], capture_output=True, text=True)
    assert done.returncode == 0 and "sstack predict model.sstack" in done.stdout
    assert not [
        name for name in ("matplotlib", "skops", "distributed") if f" {name}\n" in done.stderr
    ]


def test_published_files_in_either_orientation(run, shared):
    published, tidy = shared / "files/asd_16s_as_published.csv", shared / "data/asd"
    run(f"fit 16s={published} -y {tidy}/target.csv -o m.sstack {SMALL}")
    first, second = (
        table_of(run(f"predict m.sstack {path} --probabilities")[0]).sort_index()
        for path in (published, tidy / "16s.csv.gz")
    )
    assert len(first) == 254 and first.equals(second)
