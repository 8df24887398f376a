"""AutoStack is right whichever views are absent."""

import io
import runpy
import tracemalloc
import zipfile

import numpy as np
import pandas as pd
import pytest
from conftest import ROOT

import sstack_py as ss
from benchmarks.studies import Study


def redundant_views(n, rng, n_views):
    """Omics views that share one signal, and a weak clinical view."""
    signal, arrays = rng.normal(size=n), {"clinic": rng.normal(size=(n, 3))}
    arrays |= {f"omics{k}": signal[:, None] + rng.normal(size=(n, 10)) for k in range(n_views)}
    views = {
        name: pd.DataFrame(one).add_prefix("x").add_prefix("S", axis=0)
        for name, one in arrays.items()
    }
    return views, 0.4 * views["clinic"]["x0"] + signal + 0.5 * rng.normal(size=n)


def test_pure_noise_claims_no_skill():
    views, _, y, *_ = Study(0, "even", "none", "scattered", 300, 20, False).training()
    model = ss.AutoStackRegressor(n_estimators=50, random_state=0).fit(views, y)
    assert model.member_table().loc["stack", "held_out_mse"] > 0.97 * y.var()


def test_a_rare_class_keeps_its_prevalence_for_any_views():
    rng = np.random.default_rng(0)
    (views, y), (new, _) = redundant_views(600, rng, 4), redundant_views(3000, rng, 4)
    rare = y > y.quantile(0.9)
    model = ss.AutoStackClassifier(n_estimators=50, random_state=0).fit(views, rare)
    for names in (["clinic"], ["omics0"], ["clinic", "omics1"], ["omics1", "omics2"], list(new)):
        chances = model.predict_proba({name: new[name] for name in names})[True]
        assert chances.mean() == pytest.approx(0.1, abs=0.025), names


def test_any_subset_is_predicted_as_by_a_model_fitted_on_it():
    rng = np.random.default_rng(0)
    (views, y), (new, truth) = redundant_views(300, rng, 4), redundant_views(2000, rng, 4)
    model = ss.AutoStackRegressor(random_state=0).fit(views, y)
    for names in (["clinic"], ["omics0"], ["clinic", "omics1"], ["omics1", "omics2"]):
        refitted = ss.AutoStackRegressor(random_state=1).fit({n: views[n] for n in names}, y)
        X = {name: new[name] for name in names}
        one, own = (((fit.predict(X) - truth) ** 2).mean() for fit in (model, refitted))
        assert one < 1.05 * own, names


def test_a_partly_measured_view_helps_and_widens_the_interval():
    rng, found = np.random.default_rng(0), []
    for seed in range(4):
        (views, y), (new, truth) = redundant_views(300, rng, 1), redundant_views(1000, rng, 1)
        model = ss.AutoStackRegressor(n_estimators=50, random_state=seed).fit(views, y)
        for count in (10, 5, 1, 0):
            omics = new["omics0"].iloc[:, :count].reindex(columns=new["omics0"].columns)
            X = new | {"omics0": omics}
            bounds, error = model.predict_interval(X), ((model.predict(X) - truth) ** 2).mean()
            covered = truth.between(bounds["lower"], bounds["upper"]).mean()
            found.append((count, error, covered, (bounds["upper"] - bounds["lower"]).mean()))
    means = (
        pd.DataFrame(found, columns=["count", "error", "coverage", "width"]).groupby("count").mean()
    )
    assert means["error"].is_monotonic_decreasing and means["width"].is_monotonic_decreasing
    assert means["coverage"].between(0.87, 0.93).all(), means


def test_a_wide_table_is_not_copied_whole_and_its_file_is_small(tmp_path):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(600, 12_000)), rng.random(600) < 0.5
    model = ss.AutoStackClassifier(n_estimators=20, random_state=0, n_jobs=1)
    model.fit(X[:50, :50], y[:50])  # Compiling is no part of it.
    tracemalloc.start()
    model.fit(X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    ss.save(model, tmp_path / "wide.sstack")
    assert peak < 2 * X.nbytes
    assert (tmp_path / "wide.sstack").stat().st_size < X.nbytes / 10


def test_a_saved_model_holds_no_profile_and_no_outcome(tmp_path):
    views, y = redundant_views(137, np.random.default_rng(0), 2)
    ss.save(ss.AutoStackRegressor(random_state=0).fit(views, y), tmp_path / "model.sstack")
    with zipfile.ZipFile(tmp_path / "model.sstack") as archive:
        names = [name for name in archive.namelist() if name.endswith(".npy")]
        arrays = [np.load(io.BytesIO(archive.read(name))) for name in names]
    assert not [array.shape for array in arrays if 137 in array.shape]
    numbers = np.concatenate([array.ravel() for array in arrays if array.dtype.kind == "f"])
    assert not np.isin(pd.concat([y, *views.values()], axis=1), numbers).any()


def test_the_view_table_credits_the_view_that_predicts():
    views, y = redundant_views(300, np.random.default_rng(0), 1)
    table = ss.AutoStackRegressor(random_state=0).fit(views, y).view_table()
    assert table.loc["omics0", "share"] > 0.7 and table["share"].sum() == pytest.approx(1)
    assert table["held_out_mse"].idxmin() == "omics0"


def test_a_model_of_format_1_is_unbiased_for_patterns_that_its_training_lacked():
    folder = ROOT / "tests" / "fixtures" / "format1"
    views, y = runpy.run_path(str(folder / "write_more.py"))["make_study"](12, 1500)
    regressor, classifier = (
        ss.load(folder / f"auto-{kind}-twelve-views.sstack") for kind in ("regressor", "classifier")
    )
    # The models saw 72 samples, whose own means are off by about 0.05.
    for names in (["clinic"], ["omics3"], ["omics1", "omics2"]):
        X = {name: views[name] for name in names}
        assert classifier.predict_proba(X)["case"].mean() == pytest.approx(0.3, abs=0.07)
        bounds = regressor.predict_interval(X)
        assert y.between(bounds["lower"], bounds["upper"]).mean() > 0.85, names


def test_an_absence_is_not_read_as_one_that_training_meant_differently():
    rng = np.random.default_rng(0)
    (views, y), (new, truth) = redundant_views(300, rng, 3), redundant_views(1000, rng, 3)
    failed = y.index[:40]  # Biopsies without tumour, on which no omics could be run.
    views |= {name: views[name].drop(failed) for name in ("omics0", "omics1", "omics2")}
    model = ss.AutoStackRegressor(n_estimators=50, random_state=0).fit(
        views, y - 2 * y.index.isin(failed)
    )
    without_one = model.predict({name: new[name] for name in ("clinic", "omics1", "omics2")})
    assert abs((without_one - truth).mean()) < 0.15
