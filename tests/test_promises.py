"""AutoStack on studies whose truth is known. `benchmarks/promises.py` runs hundreds."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, softmax

import sstack_py as ss
from benchmarks.promises import checked
from benchmarks.studies import CLASSES, NUMBERS, Study
from benchmarks.tasks import load
from sstack_py.blending import _probabilities, _regression
from sstack_py.saving import from_bytes, to_bytes


def frames(**arrays):
    return {
        name: pd.DataFrame(one).add_prefix("x").add_prefix("S", axis=0)
        for name, one in arrays.items()
    }


def beside(views, values):
    return pd.Series(values, next(iter(views.values())).index)


@pytest.mark.parametrize("outcomes", [NUMBERS, CLASSES], ids=["numbers", "classes"])
def test_the_promises_hold_over_a_few_generated_studies(outcomes):
    studies = [Study.random(seed, outcome=outcomes, n_samples=300, n_views=3) for seed in range(6)]
    table = checked(studies, n_jobs=1).set_index("promise")
    means = table.groupby(["promise", "views"])["value"].mean()
    assert means["error ÷ refit's"].max() < 1.05
    assert means["error with noise ÷ without"].max() < 1.03
    assert means["claimed ÷ real error"].between(0.85, 1.15).all()
    assert means["bias"].abs().max() < 0.06
    if outcomes == NUMBERS:
        assert means["coverage"].between(0.87, 0.93).all()
        assert table.loc["coverage in a tenth"].groupby("part")["value"].mean().min() > 0.8


@pytest.mark.parametrize("interacts", [False, True])
def test_leaving_out_a_view_of_noise_costs_nothing_and_intervals_still_cover(interacts):
    def cohort(n, rng):
        genes, clinic = rng.normal(size=(n, 20 if interacts else 600)), rng.normal(size=(n, 4))
        views = frames(genes=genes, clinic=clinic, noise=rng.normal(size=(n, 20)))
        signal = genes[:, :3].sum(axis=1) + 1.5 * clinic[:, 0]
        if interacts:
            signal = 2 * genes[:, 0] * (clinic[:, 0] > 0) + genes[:, 1]
        return views, beside(views, signal + rng.normal(size=n))

    rng, ratios, covered = np.random.default_rng(0), [], []
    for seed in range(3):
        (views, y), (new, truth) = cohort(300, rng), cohort(1000, rng)
        model = ss.AutoStackRegressor(random_state=seed).fit(views, y)
        del views["noise"], new["noise"]
        refit = ss.AutoStackRegressor(random_state=seed).fit(views, y)
        ratios.append((1 - model.score(new, truth)) / (1 - refit.score(new, truth)))
        bounds = model.predict_interval({"genes": new["genes"]})
        covered.append(truth.between(bounds["lower"], bounds["upper"]).mean())
    assert np.mean(ratios) < 1.05 and 0.87 < np.mean(covered) < 0.93


def ordered_for_cases(n, rng):
    clinic, omics = rng.normal(size=(n, 4)), rng.normal(size=(n, 20))
    is_case = rng.random(n) < expit(clinic[:, 0] + omics[:, 0] - 1.1)
    views = frames(clinic=clinic, omics=omics)
    views["omics"] = views["omics"][rng.random(n) < np.where(is_case, 0.9, 0.2)]
    return views, beside(views, is_case)


def test_an_absence_that_tells_is_used_only_where_the_assay_was_on_offer():
    rng = np.random.default_rng(0)
    (views, y), (new, truth) = ordered_for_cases(1000, rng), ordered_for_cases(4000, rng)
    with pytest.warns(ss.InputWarning, match="'omics' predicts its outcome.*leave the view out"):
        model = ss.AutoStackClassifier(random_state=0).fit(views, y)
    assert model.telling_views_ == ["omics"] and "leave the view out" in " ".join(
        model.summary().split()
    )
    risks = model.predict_proba(new)[True]
    assert (risks - truth).groupby(truth.index.isin(new["omics"].index)).mean().abs().max() < 0.03
    no_assay = model.predict_proba({"clinic": new["clinic"]})[True]
    assert no_assay.mean() == pytest.approx(truth.mean(), abs=0.03)

    # One table says the same with its columns, whatever the rest of the batch has.
    table, lacking = ss.join_views(new), truth.index.difference(new["omics"].index)[:3]
    assert model.predict_proba(table.loc[lacking])[:, 1] == pytest.approx(risks[lacking])
    without = model.predict_proba(table.loc[lacking].filter(like="clinic"))
    assert without[:, 1] == pytest.approx(no_assay[lacking])


def test_two_absences_that_tell_give_each_pattern_its_own_risk():
    def cohort(n, rng):
        views = frames(**{name: rng.normal(size=(n, 3)) for name in "abc"})
        is_case = rng.random(n) < expit(views["a"]["x0"] - 1)
        has = rng.random((2, n)) < np.where(is_case, 0.9, 0.2)
        return views | {"b": views["b"][has[0]], "c": views["c"][has[1]]}, is_case, has.sum(axis=0)

    rng, misses = np.random.default_rng(0), []
    for seed in range(10):
        (views, y, _), (new, truth, n_assays) = cohort(800, rng), cohort(2000, rng)
        with ss.unchecked():
            model = ss.AutoStackClassifier(n_estimators=30, random_state=seed).fit(views, y)
        misses.append((model.predict_proba(new)[True] - truth).groupby(n_assays).mean())
    assert np.abs(np.mean(misses, axis=0)).max() < 0.03


def test_intervals_widen_with_a_skewed_outcome():
    study = Study(0, "skewed", "sparse", "none", 1000, 2, False)
    cohort, new = study.training(), study.new(4000)
    bounds = (
        ss.AutoStackRegressor(random_state=0)
        .fit(cohort.views, cohort.y)
        .predict_interval(new.views)
    )
    covered = new.y.between(bounds["lower"], bounds["upper"])
    assert covered.groupby(pd.qcut(bounds.mean(axis=1), 10), observed=True).mean().min() > 0.8


def test_intervals_cover_among_the_assayed_if_they_vary_more():
    def cohort(n, rng):
        views, has = (
            frames(a=rng.normal(size=(n, 4)), b=rng.normal(size=(n, 8))),
            rng.random(n) < 0.25,
        )
        y = views["a"]["x0"] + 0.5 * views["b"]["x0"] + rng.normal(size=n) * (1 + has)
        return views | {"b": views["b"][has]}, y, has

    rng, covered = np.random.default_rng(0), []
    for seed in range(3):
        (views, y, _), (new, truth, has) = cohort(600, rng), cohort(2000, rng)
        model = ss.AutoStackRegressor(n_estimators=50, random_state=seed).fit(views, y)
        bounds = model.predict_interval(new)
        covered.append(truth.between(bounds["lower"], bounds["upper"]).groupby(has).mean())
    assert pd.DataFrame(covered).mean().between(0.86, 0.93).all()


def test_calls_between_two_classes_that_are_alike_claim_what_they_get():
    def cohort(n, rng):
        classes, centres = rng.integers(6, size=n), 3.5 * np.eye(20)[[0, 1, 2, 3, 4, 4]]
        centres[5, 5] = 0.7
        views = frames(
            rna=centres[classes] + rng.normal(size=(n, 20)), other=rng.normal(size=(n, 5))
        )
        return views, beside(views, classes)

    rng, gaps = np.random.default_rng(0), []
    for seed in range(3):
        (views, y), (new, truth) = cohort(600, rng), cohort(4000, rng)
        chances = ss.AutoStackClassifier(random_state=seed).fit(views, y).predict_proba(new)
        calls = chances.idxmax(axis=1)
        gaps.append((chances.max(axis=1) - (calls == truth))[calls >= 4].mean())
    assert abs(np.mean(gaps)) < 0.04


def test_probabilities_of_several_classes_are_explained_exactly():
    cohort = Study(0, "several classes", "added", "staircase", 200, 3, False).training()
    model = ss.AutoStackClassifier(n_estimators=20, random_state=0).fit(cohort.views, cohort.y)
    logits = [ss.explain(model, cohort.views, pos_label=one).prediction for one in model.classes_]
    chances = softmax(np.transpose(logits) * 3 / 4, axis=1)
    np.testing.assert_allclose(chances, model.predict_proba(cohort.views), atol=1e-6)


@pytest.mark.parametrize("n", [2500, 16_000])
def test_boosting_finds_interactions_among_thousands_of_samples(n):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n + 2000, 8))
    y = 2 * X[:, 0] * X[:, 4] + 2 * (X[:, 1] > 0) * (X[:, 5] > 0) + rng.normal(size=len(X))
    model = ss.AutoStackRegressor(n_estimators=20, random_state=0).fit(X[:n], y[:n])
    error, table = np.mean((model.predict(X[n:]) - y[n:]) ** 2), model.member_table()
    assert table["weight"]["boosted trees"] > 0.2 and error < (1.4 if n < 5000 else 1.2)
    assert table["held_out_mse"]["stack"] == pytest.approx(error, rel=0.15)
    assert len(model.held_out_) == (n if n < 5000 else n / 5)
    np.testing.assert_allclose(ss.explain(model, X[:3]).prediction, model.predict(X[:3]), atol=1e-6)


def test_boosting_of_classes_is_calibrated_and_explained_exactly():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(5000, 6))
    chances = expit(4 * X[:, 0] * X[:, 3] + X[:, 1])
    y = rng.random(5000) < chances
    model = ss.AutoStackClassifier(n_estimators=20, random_state=0).fit(X[:3000], y[:3000])
    found = model.predict_proba(X[3000:])[:, 1]
    assert model.weights_["boosted trees"] > 0.2 and np.mean((found - chances[3000:]) ** 2) < 0.015
    np.testing.assert_allclose(expit(ss.explain(model, X[3000:3005]).prediction), found[:5], 1e-6)


def test_two_studies_as_the_groups_cost_little(shared):
    views, target = load("gut_cohorts")
    target = target[target["study"].str.contains("t2d", case=False)]
    y, species = target["disease"].str.contains("t2d"), views["species"]
    X, new = (species.loc[y.index[(target["study"] == "WT2D") == side]] for side in (False, True))
    with ss.unchecked():
        spreads = [
            ss.AutoStackClassifier(random_state=0)
            .fit(X, y[X.index], groups)
            .predict_proba(new)[:, 1]
            .std()
            for groups in (target["study"][X.index], None)
        ]
    assert spreads[0] > 0.8 * spreads[1] > 0.04


def test_the_file_alone_decides_what_a_saved_model_predicts(monkeypatch):
    cohort = Study(0, "common class", "added", "scattered", 150, 3, False).training()
    model = ss.AutoStackClassifier(n_estimators=20, random_state=0).fit(cohort.views, cohort.y)
    expected, data = model.predict_proba(cohort.views), to_bytes(model)
    monkeypatch.setattr(_regression, "_VIEW_SPREADS", (9.0, 9.0))
    monkeypatch.setattr(_regression, "_JOINT_PRIOR", 0.0)
    monkeypatch.setattr(_probabilities, "_MOST_EXPLAINED", 0.1)
    pd.testing.assert_frame_equal(from_bytes(data).predict_proba(cohort.views), expected)


def test_a_users_member_cannot_take_a_name_of_ours(study):
    with pytest.raises(ss.InputError, match="'forest', the name of one of AutoStack's own"):
        ss.AutoStackRegressor(estimators={"forest": ss.ForestRegressor(2)}).fit(*study)
