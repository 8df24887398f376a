"""The R package, installed in a temporary library and run by real R."""

import re
import shutil
import tarfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from conftest import ROOT, missing_tool
from r_session import RSession

import sstack_py

NEEDED = (
    *("reticulate", "generics", "testthat", "callr", "tibble", "doParallel", "litedown", "bit64"),
    *("roxygen2", "survival", "ggplot2", "parsnip", "tune", "caret", "workflows"),
)
PACKAGE = ROOT / "r_package"


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """Build and install the package; return a function that runs one of R's commands."""
    if not (program := shutil.which("Rscript")):
        missing_tool("R is not installed")
    run = RSession(Path(program).parent, tmp_path_factory.mktemp("r"))
    if lacking := run.lacks(*NEEDED):
        missing_tool(f"R lacks {', '.join(lacking)}")
    run("R", "CMD", "build", PACKAGE)
    run.install(tarball(run))
    return run


def tarball(run):
    return next(run.workshop.glob("*.tar.gz"))


def test_the_tarball_carries_the_python_code_of_its_own_version(run):
    with tarfile.open(tarball(run)) as archive:
        carried = {
            entry.name.removeprefix("sstackpy/inst/python/"): archive.extractfile(entry).read()
            for entry in archive
            if entry.isfile() and "/inst/python/" in entry.name
        }
    sources = [ROOT / "pyproject.toml", *(ROOT / "sstack_py").rglob("*.*")]
    sources = [path for path in sources if "__pycache__" not in path.parts]
    assert set(carried) == {path.relative_to(ROOT).as_posix() for path in sources}
    assert [name for name, code in carried.items() if code != (ROOT / name).read_bytes()] == []
    assert tarball(run).name == f"sstackpy_{sstack_py.__version__}.tar.gz"


def test_testthat_passes(run, tmp_path):
    run.testthat(tmp_path, filter="'bioconductor'", invert="TRUE")


def test_r_cmd_check_is_clean(run):
    report = run("R", "CMD", "check", "--no-manual", "--no-tests", tarball(run))
    assert re.search(r"^Status: OK$", report, re.MULTILINE), report


def test_the_help_pages_are_what_roxygen_writes(run, tmp_path):
    copy = shutil.copytree(PACKAGE, tmp_path / "copy", ignore=shutil.ignore_patterns("inst"))
    run("Rscript", "-e", "roxygen2::roxygenise('copy', load_code = 'installed')", cwd=tmp_path)

    def pages(folder):
        paths = [folder / "NAMESPACE", *folder.glob("man/*")]
        return {path.name: path.read_text("utf-8") for path in paths}

    assert pages(PACKAGE) == pages(copy), "run make r-help"


@pytest.mark.parametrize("page", ["docs/r.md", "r_package/vignettes/moving-from-sstack.Rmd"])
def test_the_manual_and_the_vignette_run(run, tmp_path, page):
    assert re.search(r"fit +lwr +upr\nP400", run.run_page(ROOT / page, tmp_path))


def test_fits_that_release_1_saved_predict_as_before(run):
    script = """
        library(sstackpy)
        saved <- readRDS("r-fits.rds")
        for (name in names(saved$fits)) {
          fit <- saved$fits[[name]]
          predictions <- function(fit) {
            if (!inherits(fit, "sstack_fit")) return(BSstack_predict(fit, saved$table))
            if (is.null(fit$classes)) predict(fit, saved$views, interval = "prediction")
            else predict(fit, saved$views, "prob")
          }
          expected <- saved$expected[[name]]
          testthat::expect_equal(predictions(fit), expected, label = name)
          testthat::expect_equal(predictions(load_model(save_model(fit, tempfile()))), expected)
          cat(name, "")
        }
    """
    assert len(run("Rscript", "-e", script, cwd=ROOT / "tests/fixtures/format1").split()) == 6


@pytest.mark.parametrize("folder", ["format2", "format3"])
def test_fits_and_results_that_later_releases_saved_answer_as_before(run, folder):
    script = """
        library(sstackpy)
        pdf(NULL)
        saved <- readRDS("r-fits.rds")
        for (at in seq_along(saved$questions)) {
          fit <- saved$fits[[names(saved$questions)[at]]]
          for (copy in list(fit, load_model(save_model(fit, tempfile(), training_data = TRUE)))) {
            found <- eval(saved$questions[[at]], c(list(fit = copy), saved))
            testthat::expect_equal(found, saved$expected[[at]], label = names(saved$questions)[at])
          }
          cat("answered\\n")
        }
        for (one in c(saved$fits, saved$results)) print(one)
        print(summary(saved$fits$survival))
        plot(saved$results[[1]], what = "risk_groups")
    """
    printed = run("Rscript", "-e", script, cwd=ROOT / "tests" / "fixtures" / folder)
    assert printed.count("answered") >= 14


def test_integer_na_is_missing_when_python_is_called_directly(run):
    script = """
        sstack_py <- reticulate::import("sstack_py")
        forest <- function() sstack_py$ForestRegressor(5L, random_state = 1L)
        predicted <- function(X) forest()$fit(X, sin(1:30))$predict(X)
        counts <- c(1:29, NA)
        sizes <- c(NA, 2:30 / 2)
        stopifnot(
          identical(predicted(data.frame(counts, sizes)), predicted(cbind(counts + 0, sizes))),
          identical(predicted(cbind(counts, 1L)), predicted(cbind(counts + 0, 1))),
          forest()$fit(cbind(sin(1:30)), counts)$n_samples_ == 29,
          forest()$fit(cbind(sin(1:30)), data.frame(counts))$n_samples_ == 29
        )
        tryCatch(forest()$fit(cbind(1:30), sin(1:30), groups = counts), error = conditionMessage)
    """
    assert "No group for sample(s) '29'" in run("Rscript", "-e", script)


def test_r_and_python_agree_exactly_and_read_each_others_files(run, study, tmp_path):
    views, y = study
    # Sixty-fourths survive both languages' parsers unchanged.
    X, y = {name: (view * 64).round() / 64 for name, view in views.items()}, (y * 64).round() / 64
    lipid = X.pop("lipid")
    X["clinic"] = pd.DataFrame(
        {
            "site": pd.Series(np.where(lipid["g0"] > 0, "north", "east"), lipid.index),
            "visits": lipid["g1"].round().astype("Int64"),
            "smoker": (lipid["g2"] > 0).astype("boolean"),
        }
    ).mask(np.eye(len(lipid), 3, dtype=bool))
    for name, table in (X | {"y": y}).items():
        text = table.to_csv().replace("True", "TRUE").replace("False", "FALSE")
        (tmp_path / f"{name}.csv").write_text(text)

    classes = (y > 0).map({True: "high", False: "low"})
    stack = {"T": 5, "iter": 3, "Xn": [X["rna"], X["clinic"]], "Y": y, "seed": 7}
    fits = {
        "regressor": sstack_py.AutoStackRegressor(n_estimators=10, random_state=7).fit(X, y),
        "classifier": sstack_py.AutoStackClassifier(n_estimators=10, random_state=7).fit(
            X, classes
        ),
        "boosting": sstack_py.IRBoostSHClassifier(6, n_trees=10, random_state=7).fit(X, classes),
        "multiview": sstack_py.MultiViewStackClassifier(cv=2, random_state=7).fit(
            {name: X[name] for name in ("protein", "clinic")}, classes
        ),
        "stack": sstack_py.BSstack(**stack),
        "l_stack": sstack_py.BSLStack(**stack),
    }
    for name, fit in fits.items():
        sstack_py.save(fit, tmp_path / f"{name}-python.sstack")
    run("Rscript", ROOT / "tests" / "r_parity.R", cwd=tmp_path)

    def predictions(fit):
        if isinstance(fit, dict):
            return sstack_py.BSstack_predict(fit, X["rna"].join(X["clinic"], how="inner"))
        return getattr(fit, "predict_proba", fit.predict)({name: X[name] for name in fit.views_})

    def assert_r_wrote(name, expected):
        found = np.fromfile(tmp_path / f"{name}.bin")
        np.testing.assert_array_equal(found, expected.to_numpy().ravel("F"), err_msg=name)

    for name, fit in fits.items():
        assert_r_wrote(f"{name}-fitted", predictions(fit))
        assert_r_wrote(f"{name}-loaded", predictions(fit))
        assert_r_wrote(f"{name}-fitted", predictions(sstack_py.load(tmp_path / f"{name}-r.sstack")))
    scores = sstack_py.compare(X, y, ["linear"], cv=2, repeats=1, random_state=7)
    assert_r_wrote("compare", scores.table["value"])
    found = sstack_py.importance(fits["regressor"], X, y, random_state=7)
    assert_r_wrote("importance", found.views["importance"])
