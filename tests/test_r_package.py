"""The R package, installed in a temporary library and run by real R."""

import os
import re
import shutil
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from conftest import ROOT, missing_tool

import sstack_py

NEEDED = ("reticulate", "testthat", "callr", "tibble", "doParallel", "litedown")


@pytest.fixture(scope="module")
def workshop(tmp_path_factory):
    return tmp_path_factory.mktemp("r")


@pytest.fixture(scope="module")
def run(workshop):
    """Build and install the package; return a function that runs one of R's commands."""
    if not shutil.which("Rscript"):
        missing_tool("R is not installed")
    library = workshop / "library"
    library.mkdir()
    environment = os.environ | {
        "R_LIBS": os.pathsep.join([str(library), os.environ.get("R_LIBS", "")]),
        "RETICULATE_PYTHON": sys.executable,
        "PYTHONPATH": str(ROOT),
        # R CMD check would otherwise ask CRAN for its index.
        "R_PROFILE_USER": str(workshop / "profile.R"),
    }
    (workshop / "src" / "contrib").mkdir(parents=True)
    (workshop / "src" / "contrib" / "PACKAGES").touch()
    (workshop / "profile.R").write_text(f"options(repos = c(CRAN = '{workshop.as_uri()}'))\n")

    def run(*command, cwd=workshop):
        done = subprocess.run(
            command, cwd=cwd, env=environment, capture_output=True, text=True, timeout=600
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    installed = run("Rscript", "-e", "cat(.packages(all.available = TRUE))").split()
    if lacking := [name for name in NEEDED if name not in installed]:
        missing_tool(f"R lacks {', '.join(lacking)}")
    run("R", "CMD", "build", ROOT / "r_package")
    run("R", "CMD", "INSTALL", f"--library={library}", *workshop.glob("*.tar.gz"))
    return run


def test_testthat_passes(run, tmp_path):
    shutil.copytree(ROOT / "r_package" / "tests", tmp_path, dirs_exist_ok=True)
    assert "FAIL 0 | WARN 0 | SKIP 0" in run("Rscript", "testthat.R", cwd=tmp_path)


def test_r_cmd_check_has_no_errors_or_warnings(run, workshop):
    report = run("R", "CMD", "check", "--no-manual", "--no-tests", *workshop.glob("*.tar.gz"))
    assert re.search(r"^Status: (OK|\d+ NOTEs?)$", report, re.MULTILINE), report


def test_the_manual_and_the_vignette_run(run, tmp_path):
    pages = ROOT / "docs" / "r.md", ROOT / "r_package" / "vignettes" / "moving-from-sstack.Rmd"
    blocks = re.findall(r"```r\n(.*?)```", "".join(p.read_text("utf-8") for p in pages), re.DOTALL)
    (tmp_path / "pages.R").write_text("".join(b for b in blocks if "install.packages" not in b))
    assert re.search(r"fit +lwr +upr\nP400", run("Rscript", "pages.R", cwd=tmp_path))


def test_integer_na_is_missing_when_python_is_called_directly(run):
    script = """
        sstack_py <- reticulate::import("sstack_py")
        forest <- function() sstack_py$ForestRegressor(5L, random_state = 1L)
        predicted <- function(X) forest()$fit(X, 1:30)$predict(X)
        counts <- c(1:29, NA)
        sizes <- c(NA, 2:30 / 2)
        stopifnot(
          identical(predicted(data.frame(counts, sizes)), predicted(cbind(counts + 0, sizes))),
          identical(predicted(cbind(counts, 1L)), predicted(cbind(counts + 0, 1))),
          forest()$fit(cbind(1:30), counts)$n_samples_ == 29,
          forest()$fit(cbind(1:30), data.frame(counts))$n_samples_ == 29
        )
        tryCatch(forest()$fit(cbind(1:30), 1:30, groups = counts), error = conditionMessage)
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
