"""One study, in every shape, is paired with its outcomes alike by Python, R and the commands."""

import shlex
import shutil
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from conftest import ROOT, missing_tool
from numpy.testing import assert_allclose
from r_session import RSession

import sstack_py as ss
from sstack_py.autostack import AUTOSTACKS
from sstack_py.cli import main

N = 40
TASKS = ("regression", "classification", "survival")
SHAPES = list(product(TASKS, ("named", "unnamed"), ("sorted", "shuffled"), ("equal", "unequal")))
IN_R = """
library(sstackpy)
for (folder in list.dirs(".", recursive = FALSE)) {
  read <- function(name) read.csv(file.path(folder, paste0(name, ".csv")), na.strings = "")
  is_named <- !grepl("unnamed", folder)
  tables <- lapply(c(a = "a", b = "b", y = "y"), function(name) {
    table <- read(name)
    if (is_named) rownames(table) <- table$id
    # A slice of a numbered table keeps its row numbers.
    if (!is_named && table$id[1] > 0) rownames(table) <- table$id + 1L
    table[-1]
  })
  X <- tables[c("a", "b")]
  table <- tables$y
  vector <- if (ncol(table) == 2) survival::Surv(table$time, table$event) else table[[1]]
  if (is_named) names(vector) <- rownames(table)
  forms <- list(vector = vector, table = table, matrix = as.matrix(table))
  for (form in names(forms)) {
    fit <- AutoStack(X, forms[[form]], n_estimators = 5, seed = 1, n_jobs = 1)
    save_model(fit, file.path(folder, paste0(form, ".sstack")))
  }
  found <- validate(fit, X, vector)$predictions
  if (!is_named) found$sample <- as.integer(found$sample) - 1L
  write.csv(found, file.path(folder, "paired.csv"), row.names = FALSE)
}
"""


def make_study(task, naming, order, lengths):
    """Return views and outcomes, in sixty-fourths so that every parser reads the same numbers."""
    rng = np.random.default_rng(SHAPES.index((task, naming, order, lengths)))
    values = np.round(rng.normal(size=(N, 5)) * 64) / 64
    whole = pd.DataFrame(values, columns=["a1", "a2", "b1", "b2", "noise"])
    if naming == "named":
        whole.index = [f"S{number}" for number in range(N)]
    signal = whole["a1"] + whole["noise"]
    y = {
        "regression": signal.to_frame("level"),
        "classification": signal.gt(0).map({True: "up", False: "down"}).to_frame("way"),
        "survival": pd.DataFrame(
            {"time": np.ceil(64 * np.exp(-signal)), "event": (rng.random(N) < 0.7) * 1.0}
        ),
    }[task]
    y.iloc[rng.choice(N, 2, replace=False)] = np.nan
    tables = [whole[["a1", "a2"]], whole[["b1", "b2"]].iloc[10 * (lengths == "unequal") :], y]
    if order == "shuffled" and naming == "named":
        tables = [table.iloc[rng.permutation(len(table))] for table in tables]
    elif order == "shuffled":  # Only a slice has ids to be shuffled by.
        tables[1] = tables[1].iloc[::-1] if lengths == "unequal" else tables[1]
    return {"a": tables[0], "b": tables[1]}, tables[2]


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    root = tmp_path_factory.mktemp("fronts")
    for shape in SHAPES:
        (folder := root / "-".join(shape)).mkdir()
        views, y = make_study(*shape)
        for name, table in (views | {"y": y}).items():
            table.to_csv(folder / f"{name}.csv", index_label="id")
    return root


@pytest.fixture(scope="module")
def r_has_run(folders, tmp_path_factory):
    if not (program := shutil.which("Rscript")):
        missing_tool("R is not installed")
    run = RSession(Path(program).parent, tmp_path_factory.mktemp("r"))
    if lacking := run.lacks("reticulate", "generics", "survival"):
        missing_tool(f"R lacks {', '.join(lacking)}")
    run.install(ROOT / "r_package")
    (folders / "fronts.R").write_text(IN_R)
    run("Rscript", "fronts.R", cwd=folders)


def in_python(folder, model, views, y):
    return [model], ss.validate(model, views, y).predictions


def on_the_command_line(folder, model, views, y):
    a, b, outcome, saved, paired = (
        shlex.quote(str(folder / name))
        for name in ("a.csv", "b.csv", "y.csv", "cli.sstack", "cli.csv")
    )
    study = f"{a} {b} -y {outcome} -j 1 --samples-in rows --id-column id --id-column outcome=id"
    assert main(shlex.split(f"fit {study} -o {saved} --set n_estimators=5 --seed 1")) == 0
    assert main(shlex.split(f"validate {saved} {study} --predictions {paired}")) == 0
    return [ss.load(folder / "cli.sstack")], pd.read_csv(folder / "cli.csv")


def in_r(folder, model, views, y):
    models = [ss.load(folder / f"{form}.sstack") for form in ("vector", "table", "matrix")]
    return models, pd.read_csv(folder / "paired.csv")


@pytest.mark.parametrize("front", [in_python, on_the_command_line, in_r])
def test_every_front_pairs_each_patient_with_their_own_outcome(front, folders, request):
    if front is in_r:
        request.getfixturevalue("r_has_run")
    for shape in SHAPES:
        views, y = make_study(*shape)
        model = AUTOSTACKS[shape[0]](n_estimators=5, random_state=1, n_jobs=1).fit(views, y)
        models, paired = front(folders / "-".join(shape), model, views, y)

        observed = paired.set_index("sample")[["time", "event"] if "time" in y else ["observed"]]
        assert len(observed) == N - 2, shape
        assert observed.to_numpy().tolist() == y.loc[observed.index].to_numpy().tolist(), shape
        # With one seed, only the same pairs give the same model.
        for other in models:
            predictions = [getattr(m, "predict_proba", m.predict)(views) for m in (other, model)]
            assert_allclose(*predictions, atol=1e-9, err_msg=str(shape))
            assert other.outcome_statement().endswith("38 samples; left out: 2 without an outcome.")
