import io
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from conftest import missing_tool
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.model_selection import FixedThresholdClassifier
from test_exports import HINTS, save

import sstack_py as ss
from sstack_py.cli import _arguments, _models, _parser, main
from sstack_py.data import TRANSFORMS
from sstack_py.evaluation import MODEL_NAMES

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
        found, (out, err) = main(shlex.split(command)), capsys.readouterr()
        assert found == code, err
        assert all(line.startswith(("sstack: ", "sstack_py: ")) for line in err.splitlines())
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
    command += " --training-data"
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
        ("predict m.sstack study --interval 0.9", "--model AutoStack"),
        ("predict m.sstack study --interval 90", "a share such as 0.9"),
        ("predict m.sstack study -o p.xlsx", ".csv or .tsv"),
        ("predict m.sstack study --times 5", "--times is for survival"),
        (f"{FIT} --time response", "both --time and --event"),
        (f"{FIT} --time response --event died", "has 'response'; got 'died'"),
        (f"{FIT} --transform rna=sqrt", "VIEW=relative|clr|log|rank"),
        (f"{FIT} --transform RNA=rank", "--transform"),
        ("explain m.sstack study --sample T1", "--sample T1 is in none"),
        ("compare study -y study/target.csv --plot p.gif", ".pdf or .svg"),
        ("compare study -y study/target.csv --by site", "--by site is no column"),
        ("compare study -y study/target.csv --pos-label 1", "--pos-label is for classes"),
        ("compare study -y study/target.csv --models cox", "'cox' is for survival"),
        ("compare study -y study/target.csv --models svm", "got 'svm'"),
        (f"{FIT} --model svm", "one of AutoStack, forest, horizontal, vertical, L; got 'svm'"),
        (f"{FIT} --risk-quantiles 0.5", "--risk-quantiles is for survival"),
        (f"{FIT} --risk-quantiles 50", "shares such as 0.5,0.9"),
        ("compare study -y study/target.csv --models rna+dna", "got 'rna+dna'"),
        ("compare study -y study/target.csv --horizon 5", "--horizon is for survival"),
        ("compare study -y study/target.csv --net-benefit n.csv", "not for regression"),
        ("compare study -y study/target.csv --plot pie=p.png", "the plots are comparison,"),
        ("compare study -y study/target.csv --plot p.png --plot predicted=p.png", "two outputs"),
        ("validate m.sstack m.sstack study -y study/target.csv", "second model named 'm'"),
        ("validate m.sstack a=m.sstack -y study/target.csv", "views after the models"),
        ("biomarkers study -y study/target.csv --times 5", "--times is for survival"),
        ("biomarkers study -y study/target.csv --panel-size 0 --panel-model p", "no panel"),
        ("report study -y study/target.csv --baseline dna -o r.html", "--baseline must name"),
        ("predict m.sstack study --known study/target.csv", "several outcomes"),
        ("outcomes m.sstack", "predicts one outcome"),
        ("compare study -y study/target.csv --folds 500", "--folds 500 is more folds"),
        ("compare study -y study/target.csv -o a.csv --predictions a.csv", "two outputs"),
    ],
)
def test_bad_input(run, command, message):
    run(FIT)
    out, err = run(command, 2)
    assert not out and message in err


def in_a_process(*arguments, flags=(), **variables):
    environment = {**os.environ, "PYTHONPATH": str(Path(__file__).parents[1]), **variables}
    command = [sys.executable, *flags, "-m", "sstack_py", *arguments]
    return subprocess.run(command, env=environment, capture_output=True, encoding="utf-8")


@pytest.mark.parametrize(
    ("command", "code", "text"),
    [
        ("--help", 0, "sstack predict model.sstack"),
        ("biomarkers --help", 0, "--adjust"),
        ("fit study -y y.csv -o m.sstack --seed x", 2, "a whole number"),
        ("fit study -y y.csv -o m.sstack --time t", 2, "--event"),
        ("compare study -y y.csv -o absent/scores.csv", 2, "a folder that exists"),
    ],
)
def test_help_and_wrong_arguments_wait_for_no_library(command, code, text):
    done = in_a_process(*command.split(), flags=["-X", "importtime"])
    assert done.returncode == code and text in done.stdout + done.stderr
    imported = set(re.findall(r"^import time:.*\| +(\w+)", done.stderr, re.MULTILINE))
    assert "argparse" in imported
    assert not imported & {"numpy", "pandas", "sklearn", "scipy", "numba", "matplotlib"}


def test_the_help_names_what_there_is():
    assert {*_parser.METHOD_NAMES} == {*_models._METHODS}
    assert {*_parser.RIVAL_NAMES} == {*MODEL_NAMES} - {*_models._METHODS, "presence"}
    assert {*_arguments.TRANSFORM_NAMES} == {*TRANSFORMS}


def test_standard_output_is_utf_8(run, study):
    run(FIT)
    study[0]["rna"].rename({"S0": "Δ0"}).to_csv("rna.csv")
    done = in_a_process("predict", "m.sstack", "rna.csv", PYTHONIOENCODING="cp1252")
    assert done.returncode == 0 and "\nΔ0," in done.stdout


def test_r_reads_the_predictions(run, study):
    if not shutil.which("Rscript"):
        missing_tool("R is not installed")
    ids = {"S0": "=1+1", "S1": "007", "S2": "Δ"}
    study[0]["rna"].rename(ids).to_csv("rna.csv")
    (study[1] > 0).map({True: "ill", False: "well"}).rename(ids).to_csv("y.csv")
    run(f"fit rna.csv -y y.csv -o m.sstack {SMALL}")
    run("predict m.sstack rna.csv --probabilities -o p.rds")
    script = """p <- readRDS("p.rds")
    cat(class(p), nrow(p), sapply(p, class), p$sample[1:2], charToRaw(p$sample[3]), "\\n")
    cat(sprintf("%.17g", p$proba_ill))"""
    done = subprocess.run(["Rscript", "-"], input=script, capture_output=True, text=True)
    form, numbers = done.stdout.splitlines()
    assert form == "data.frame 120 character character numeric numeric =1+1 007 ce 94 "
    wanted = ss.load("m.sstack").predict_proba({"rna": study[0]["rna"]})["ill"]
    assert_array_equal([float(number) for number in numbers.split()], wanted)


@pytest.mark.parametrize("name", HINTS)
def test_a_hint_can_be_pasted(run, tmp_path, capsys, name):
    text, samples, _, expected = HINTS[name]
    command = f"inspect v={save(tmp_path, text)}"
    if samples:
        pd.Series([0.5, 1.7, 0.2], samples, name="y").to_csv("y.csv", index_label="id")
        command += " -y y.csv"
    flag = r"--[a-z-]+ v=(?!\.\.\.)(?:'[^']*'|[\w-]+(?:,[\w-]+)*)"
    for _ in range(3):
        main(shlex.split(command))
        out, err = capsys.readouterr()
        if not (hint := re.search(f"{flag}( and {flag})?", err)):
            break
        command += " " + hint[0].replace(" and ", " ")
    assert command.count(" v=") > 1
    assert re.match(rf"v: {len(expected)} samples .* {expected.shape[1]} features", out), err


def test_ids_from_a_table_and_the_outcome_from_obs(run, study):
    anndata = pytest.importorskip("anndata")
    rna, y = study[0]["rna"], study[1]
    anndata.AnnData(rna, y.to_frame()).write_h5ad("rna.h5ad")
    study[0]["lipid"].rename(lambda label: f"run{label[1:]}").T.to_csv("lipid.csv")
    pd.Series(y.index, [f"run{label[1:]}" for label in y.index]).rename("id").to_csv("ids.csv")
    out = run("inspect rna.h5ad lipid.csv -y rna.h5ad --id-map lipid=ids.csv")[0]
    assert "lipid: 60 samples ('S0', 'S1'" in out and "120 samples can be used" in out


def test_a_saved_model_is_described_and_keeps_no_patient_unless_asked(run):
    run(FIT)
    assert "ForestRegressor, fitted on 120 samples" in run("inspect m.sstack")[0]
    assert not hasattr(ss.load("m.sstack"), "oob_prediction_")
    run(f"{FIT} --training-data")
    assert len(ss.load("m.sstack").oob_prediction_) == 120


def test_a_change_of_scale_is_refused_with_the_way_out(run, study):
    counts = np.exp(study[0]["rna"] + 6).round()
    counts.to_csv("rna.csv")
    counts.div(counts.sum(axis=1), axis=0).to_csv("shares.csv")
    fit = f"fit rna.csv -y study/target.csv -o m.sstack {SMALL}"
    run(fit)
    err = run("predict m.sstack rna=shares.csv", 2)[1]
    assert "--transform rna=relative" in err and "--unchecked" in err
    run("predict m.sstack rna=shares.csv --unchecked")
    run(f"{fit} --transform rna=relative")
    found = [table_of(run(f"predict m.sstack rna={name}.csv")[0]) for name in ("rna", "shares")]
    assert_allclose(*found)


def test_a_threshold_makes_the_calls(run, study):
    rna, ill = study[0]["rna"], (study[1] > 0).map({True: "ill", False: "well"})
    forest = ss.ForestClassifier(5, random_state=0)
    model = FixedThresholdClassifier(forest, threshold=0.15, pos_label="ill").fit(rna, ill)
    ss.save(model, "m.sstack")
    found = table_of(run("predict m.sstack study/rna.csv")[0])["prediction"]
    assert_array_equal(found, model.predict(rna))
    assert (found != model.estimator_.predict(rna)).any()


@pytest.fixture
def cohort(run, study):
    """Give the study's outcome a site, and write a survival outcome too."""
    views, y = dict(sorted(study[0].items())), study[1]
    site = pd.Series(np.tile(["north", "south"], 60), y.index, name="site")
    pd.concat([y, site], axis=1).to_csv("study/target.csv", index_label="id")
    rng = np.random.default_rng(1)
    times = pd.DataFrame({"time": rng.exponential(np.exp(-y)), "event": rng.random(120) < 0.7})
    times = times.set_axis(y.index)
    follow_up = times.set_axis(["MONTHS", "STATUS"], axis=1)
    follow_up["STATUS"] = np.where(times["event"], "1:DECEASED", "0:LIVING")
    follow_up.to_csv("follow_up.csv", index_label="id")
    return views, y, site, times


def test_survival(run, cohort):
    views, _, _, times = cohort
    outcome = "-y follow_up.csv --time MONTHS --event STATUS"
    assert "--time and --event" in run("inspect study -y follow_up.csv", 2)[1]
    assert "120 samples can be used" in run(f"inspect study {outcome}")[0]
    assert "Survival: the time is 'MONTHS'" in run(f"fit study {outcome} -o m.sstack {SMALL}")[1]
    model = ss.ForestSurvival(5, random_state=0).fit(views, times)
    out, err = run("predict m.sstack study --times 0.5,1e6")
    table = table_of(out)
    assert list(table) == ["prediction", "survival_0.5", "survival_1000000", "group"]
    assert_array_equal(table["prediction"], model.predict(views))
    assert_array_equal(table.iloc[:, 1:3], model.predict_survival(views, [0.5, 1e6]))
    assert "follow-up ended" in err

    run(f"validate m.sstack study {outcome} -o v.csv")
    scores = pd.read_csv("v.csv").drop_duplicates("metric").set_index("metric")["value"]
    assert scores["concordance"] == pytest.approx(model.score(views, times))
    flags = "--models cox,kaplan-meier --folds 2 --repeats 1"
    assert "cox: rna" in run(f"compare study {outcome} {flags}")[0]


def test_a_time_is_not_taken_without_its_event(run, cohort):
    cohort[3].to_csv("y.csv")
    assert "Survival" in run("inspect study -y y.csv")[1]
    assert "ignore the censoring" in run("inspect study -y y.csv --column time", 2)[1]


def assert_written(path, table):
    assert Path(path).read_text() == table.to_csv(index=False, lineterminator="\n")


def test_validate_and_compare_by_level_equal_the_library(run, cohort):
    views, y, site, _ = cohort
    run(f"{FIT} --column response")
    out = run("validate m.sstack study -y study/target.csv --by site --by-level l.csv --plot v.png")
    wanted = ss.validate(ss.load("m.sstack"), views, y, by=site, random_state=0)
    assert out[0].strip() == repr(wanted).strip()
    assert_written("l.csv", wanted.by_level)
    assert Path("v.png").read_bytes().startswith(b"\x89PNG")

    flags = "--by site --models linear,lipid --folds 2 --repeats 1 --by-level l.csv --plot c.svg"
    run(f"compare study -y study/target.csv {flags}")
    wanted = ss.compare(views, y, ["linear", "lipid"], cv=2, repeats=1, by=site, random_state=0)
    assert_written("l.csv", wanted.by_level)
    assert "<svg" in Path("c.svg").read_text()


def test_explain_adds_up_to_the_prediction(run):
    run(FIT)
    run("explain m.sstack study -o e.csv --features f.csv --sample S3 --plot e.pdf")
    views, features = (table_of(Path(name).read_text()) for name in ("e.csv", "f.csv"))
    predicted = table_of(run("predict m.sstack study")[0])["prediction"]
    assert_allclose(views["baseline"] + views.filter(like="view_").sum(axis=1), predicted)
    assert_allclose(views["baseline"] + features.sum(axis=1), predicted)
    assert Path("e.pdf").read_bytes().startswith(b"%PDF")


def test_biomarkers_and_view_value_equal_the_library(run, cohort):
    views, y, site, _ = cohort
    run("biomarkers study -y study/target.csv --adjust site -o b.csv --plot b.png")
    assert_written("b.csv", ss.biomarkers(views, y, adjust=site.to_frame(), random_state=0).table)
    flags = "--column response --folds 2 --repeats 1 -o v.csv --plot v.png"
    run(f"view-value study -y study/target.csv {flags}")
    wanted = ss.view_value(views, y, cv=2, repeats=1, n_points=0, random_state=0)
    assert_written("v.csv", wanted.views)


def test_report(run, cohort):
    flags = "--by site --folds 2 --repeats 1 --title 'A <b> study' -o r.html"
    run(f"report study/rna.csv study/lipid.csv -y study/target.csv {flags}")
    page = Path("r.html").read_text("utf-8")
    assert "A &lt;b&gt; study" in page and "north" in page


def test_published_files_in_either_orientation(run, shared):
    published, tidy = shared / "files/asd_16s_as_published.csv", shared / "data/asd"
    run(f"fit 16s={published} -y {tidy}/target.csv -o m.sstack {SMALL}")
    first, second = (
        table_of(run(f"predict m.sstack {path} --probabilities")[0]).sort_index()
        for path in (published, tidy / "16s.csv.gz")
    )
    assert len(first) == 254 and first.equals(second)
