import warnings

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn import metrics
from sklearn.compose import make_column_transformer
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.impute import KNNImputer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import (
    FixedThresholdClassifier,
    GroupKFold,
    KFold,
    LeaveOneGroupOut,
    LeaveOneOut,
    PredefinedSplit,
    StratifiedKFold,
)
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline

import sstack_py as ss
from benchmarks import evaluation as benchmark
from sstack_py.evaluation import Split, corrected_test
from sstack_py.evaluation._neighbours import choose_donors, filled_from_neighbours


def run(X, y, models, **arguments):
    return ss.compare(X, y, models, **{"repeats": 1, "random_state": 0, "n_jobs": 1} | arguments)


def scores(result, metric):
    return result.table.query("metric == @metric").set_index("model")


def noise(n, width=5, seed=0):
    rng = np.random.default_rng(seed)
    ids = [f"S{number}" for number in range(n)]
    return pd.DataFrame(rng.normal(size=(n, width)), ids).add_prefix("x"), rng


def test_built_in_models_on_shared_stratified_folds(study):
    views, y = study
    views["rna"]["site"] = ["a", "b", None] * 40
    labels = y.gt(0.8).map({True: "cancer", False: "normal"})
    result = ss.compare(views, labels, cv=3, repeats=1, random_state=0)
    assert result.pos_label == "cancer"
    auc = result.table.query("metric == 'auc'").set_index("model")
    assert auc.index.tolist() == [
        "AutoStack",
        "forest",
        "knn + forest",
        "linear",
        "best view",
        "presence",
    ]
    assert auc["value"].drop("presence").min() > 0.65 > auc.loc["presence", "value"]
    assert ((auc["low"] < auc["value"]) & (auc["value"] < auc["high"])).all()
    assert not result.notes

    assert result.predictions.groupby("sample")["fold"].nunique().eq(1).all()
    ours = result.predictions.query("model == 'AutoStack'")
    assert auc.loc["AutoStack", "value"] == pytest.approx(
        metrics.roc_auc_score(ours["observed"] == "cancer", ours["proba_cancer"]), abs=0.01
    )
    strata = pd.crosstab(
        [ours["observed"], ours["sample"].isin(views["lipid"].index)], ours["fold"]
    )
    assert (strata.max(axis=1) - strata.min(axis=1)).max() <= 1


def test_wilcoxon_by_name_with_benjamini_hochberg(study):
    models = {"few": ss.ForestRegressor(2), "many": ss.ForestRegressor(40)}
    one, two = (
        ss.compare(*study, models, repeats=2, test="wilcoxon", random_state=0, n_jobs=n)
        for n in (1, 2)
    )
    pd.testing.assert_frame_equal(one.table, two.table)
    scores = one.fold_scores.query("metric == 'mse'").groupby("model")["validation"].apply(list)
    tests = one.tests.query("metric == 'mse'")
    assert tests["p_value"].iloc[0] == stats.wilcoxon(scores["few"], scores["many"]).pvalue
    np.testing.assert_allclose(tests["p_adjusted"], stats.false_discovery_control(tests["p_value"]))
    assert not hasattr(models["few"], "members_")


def test_groups_stay_whole_however_they_are_given():
    rng = np.random.default_rng(0)
    patient = np.repeat(np.arange(50), 3)
    X, y = (
        pd.DataFrame(rng.normal(size=(50, 5))[patient] + rng.normal(0, 0.01, (150, 5))).add_prefix(
            "x"
        ),
        rng.normal(size=50)[patient],
    )

    def r(X, model, **arguments):
        result = ss.compare(X, y, [model], repeats=1, random_state=0, **arguments)
        return result.table.query("metric == 'r'")["value"].iloc[0]

    forest, named = ss.ForestRegressor(30), X.assign(patient=patient)
    assert r(X, forest) > 0.6
    assert r(X, forest, groups=patient) == r(named, forest, groups="patient") < 0.3
    assert r(named, ss.ForestRegressor(30, groups="patient")) < 0.3
    assert r(X, forest, groups=patient, cv=GroupKFold(3)) < 0.3
    with pytest.raises(ss.InputError, match="both sides"):
        r(X, forest, groups=patient, cv=KFold(3, shuffle=True, random_state=0))


def test_says_when_presence_predicts_and_bears_a_class_of_one(study):
    views, y = study
    labels = y.gt(0).astype(int).mask(y.index == "S5", 2)
    views["lipid"] = views["rna"][y > 0]
    result = ss.compare(views, labels, ["linear", "best view"], repeats=1, random_state=0)
    assert "Presence alone predicts" in repr(result)
    assert result.table["value"].notna().all()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"models": ["lasso"]}, "must be one of 'AutoStack'"),
        ({"models": [Ridge(), ss.ForestClassifier()]}, "one kind of outcome"),
        ({"models": ["Cox"]}, "or a view's \\('rna'"),
        ({"cv": 500}, "more folds than the 120"),
        ({"cv": [(np.arange(100), np.arange(100, 121))]}, "among the 120 rows of y"),
        ({"cv": [(np.arange(100), np.arange(99, 120))]}, "both sides"),
        ({"cv": [(np.arange(100), np.arange(0))]}, "and 0 to test"),
        ({"cv": iter(())}, "gave no splits"),
        ({"test": "t"}, "'corrected', 'wilcoxon'"),
        ({"by": "site"}, "names no column"),
        ({"by": "g1"}, "has 120 levels"),
    ],
)
def test_bad_arguments(study, arguments, message):
    with pytest.raises(ss.InputError, match=message):
        ss.compare(*study, **arguments)


def test_the_corrected_test_is_nadeau_and_bengios():
    differences = np.array([0.3, -0.1, 0.2, np.nan, 0.5])
    splits = [Split(0, np.arange(80), np.arange(80, 100))] * 5
    plain = stats.ttest_1samp(differences, 0, nan_policy="omit").statistic
    found = corrected_test(differences, splits)
    assert found.p_value == pytest.approx(2 * stats.t.sf(plain / np.sqrt(1 + 4 * 20 / 80), 3))
    assert found.low < 0 < found.mean < found.high
    assert np.isnan(corrected_test(differences[:1], splits).p_value)


@pytest.mark.parametrize("task", ["regression", "classification"])
def test_equal_models_seldom_differ_and_a_better_one_does(task):
    study = benchmark.simulate(task, benchmark.EQUAL, 60, 0, messy=True)
    tests = benchmark.compared(task, 2, 0, *study).tests.query("model_b == 'b'").set_index("metric")
    short_cut = benchmark.p_values(task, 2, 0, *study)["corrected"]
    np.testing.assert_allclose(tests.loc[short_cut.index, "p_value"], short_cut)

    equal = benchmark.share_found(task, 10, benchmark.EQUAL, 60).mean()
    assert equal["corrected"] <= 0.1 and equal["wilcoxon"] > 0.3
    assert benchmark.share_found(task, 3, benchmark.UNEQUAL, 10)["corrected"].mean() >= 0.8


@pytest.mark.parametrize("cv", [5, LeaveOneOut(), KFold(4)], ids=["dealt", "one out", "plain"])
def test_a_constant_scores_as_chance(cv):
    X, rng = noise(40)
    y = rng.normal(size=40)
    models = {"mean": DummyRegressor(), "fixed": DummyRegressor(strategy="constant", constant=1)}
    found = scores(run(X, y, models, cv=cv), "r")
    assert (found["value"] == 0).all() and found[["low", "high"]].isna().all(axis=None)
    for labels in (y > 0.3, np.digitize(y, [-0.4, 0.5])):
        result = run(X, labels, [DummyClassifier()], cv=cv)
        assert scores(result, "auc")["value"].tolist() == pytest.approx([0.5, 0.5])


def test_levelling_breaks_no_ties_in_a_models_favour():
    X, rng = noise(50)
    result = run(X, rng.random(50) < 0.5, {"knn": KNeighborsClassifier(3)}, cv=LeaveOneOut())
    own, label = result.predictions.query("model == 'knn'"), result.pos_label
    plain = metrics.roc_auc_score(own["observed"] == label, own[f"proba_{label}"])
    assert scores(result, "auc").loc["knn", "value"] == pytest.approx(plain)


def test_positions_refer_to_y_as_given(study):
    views, y = study
    y = pd.concat([pd.Series({"no view": 0.0}), y.sample(frac=1, random_state=0)])
    y.iloc[5] = np.nan
    fold = pd.Series(np.arange(len(y)) // 41, y.index)
    masks = [(fold.to_numpy() != k, fold.to_numpy() == k) for k in range(3)]
    for cv in (list(PredefinedSplit(fold).split()), PredefinedSplit(fold), masks):
        found = run(views, y, ["linear"], cv=cv).predictions
        assert found["fold"].tolist() == (fold[found["sample"]] + 1).tolist()
    found = run(views, y, ["linear"], cv=KFold(3)).predictions.query("model == 'linear'")
    assert found["sample"].tolist() == y.dropna().index[1:].tolist()


def test_studies_are_left_out_one_or_each_in_turn(study):
    views, y = study
    site = pd.Series(np.arange(120) % 2, y.index)
    models = ["AutoStack", "best view", "linear", ss.ForestRegressor(20)]
    both = run(views, y, models, groups=site, cv=LeaveOneGroupOut())
    assert scores(both, "r")["value"].drop("presence").min() > 0.3
    one = run(
        views,
        y,
        ["linear"],
        groups=site,
        cv=[(site[site == 0].index.map(y.index.get_loc), np.flatnonzero(site))],
    )
    value, low, high = scores(one, "r").loc["linear", ["value", "low", "high"]]
    assert low < value - 0.03 and value + 0.03 < high


def test_copies_are_never_trained_on_and_tested():
    X, rng = noise(40)
    X, y = np.repeat(X.to_numpy(), 3, axis=0), np.repeat(rng.normal(size=40), 3)
    for cv in (5, KFold(5, shuffle=True, random_state=0)):
        assert scores(run(X, y, ["forest"], cv=cv), "r").loc["forest", "value"] < 0.35


def test_presence_sees_the_gaps_of_one_column():
    X, rng = noise(200, 50)
    y = rng.random(200) < 0.5
    X = X.mask(rng.random(X.shape) < 0.05)
    assert not run(X, y, ["presence"]).notes
    X["x7"] = X["x7"].mask(rng.random(200) < np.where(y, 0.8, 0.1))
    result = run(X, y, ["presence"])
    assert scores(result, "auc").loc["presence", "value"] > 0.75
    assert "Presence alone" in result.notes[0] and "'x7'" in result.notes[0]


def test_linear_bears_rounding_residue_and_logs_abundances():
    X, rng = noise(150, 20)
    y = X.iloc[:, :5].sum(axis=1) + rng.normal(size=150)

    def error(X):
        return scores(run(X, y, ["linear"]), "mse").loc["linear", "value"]

    assert error(X) < 1.7
    assert error(X.assign(residue=np.r_[1, rng.normal(size=149) * 1e-17])) < 1.8
    assert error(np.exp(2 * X)) < 2.5 < 5 < y.var()


def test_linear_is_logistic_regression_for_classes():
    X, rng = noise(600, 4)
    y = X["x0"] * 2 - X["x1"] + rng.logistic(size=600) > 1
    found = run(X, y, ["linear", LogisticRegression()]).predictions.groupby("model")["proba_True"]
    ours, theirs = (found.get_group(name).to_numpy() for name in ("linear", "LogisticRegression"))
    assert np.abs(ours - theirs).mean() < 0.015


@given(st.integers(0, 2**32), st.floats(0.05, 0.6))
def test_neighbours_fill_as_scikit_learn_does(seed, share):
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(30, 7))
    values[:, 1:4][rng.random((30, 3)) < share] = np.nan
    values[rng.random(30) < share, 4:] = np.nan
    theirs = KNNImputer(keep_empty_features=True).fit(values[:20]).transform(values)
    np.testing.assert_allclose(filled_from_neighbours(values, np.arange(20)), theirs)


def test_donors_are_limited_but_a_rare_view_keeps_its_own():
    present = np.column_stack([np.ones(50_000, bool), np.arange(50_000) < 30])
    donors = choose_donors(present, np.arange(50_000), np.random.default_rng(0))
    assert len(donors) <= 1030 and present[donors, 1].sum() == 30


@pytest.mark.parametrize("form", ["series", "column", "array"])
def test_by_exposes_a_confounder(form):
    X, rng = noise(240)
    site = pd.Series(np.repeat(["north", "south"], 120), X.index, name="site")
    y = pd.Series(1.0 * (rng.random(240) < np.where(site == "north", 0.85, 0.15)), X.index)
    y.iloc[:7] = np.nan
    X["x0"] += 4 * (site == "north")
    X, y, by, name = {
        "series": (X, y, site[::-1], "site"),
        "column": (X.assign(site=site), y, "site", "site"),
        "array": (X.to_numpy(), y.to_numpy(), site.to_numpy(), "by"),
    }[form]
    result = run(X, y, ["linear"], by=by)
    assert scores(result, "auc").loc[["linear", f"{name} alone"], "value"].min() > 0.75
    within = result.by_level.query("metric == 'auc' and model == 'linear'")
    assert within[["level", "n_samples"]].to_numpy().tolist() == [["north", 113], ["south", 120]]
    assert ((within["low"] < 0.5) & (within["high"] > 0.5)).all()
    assert f"{name!r} alone predicts" in repr(result) and "north (113)" in repr(result)


def test_a_view_alone_is_named_and_set_against_the_whole(study):
    views, y = study
    models = {"all": "linear", "lipid": "lipid", "forest": ss.ForestRegressor(20, views="lipid")}
    result = run(views, y, models, repeats=2)
    changed = run(views | {"rna": views["rna"] ** 2}, y, models, repeats=2)
    alone = "model in ('lipid', 'forest')"
    pd.testing.assert_frame_equal(result.predictions.query(alone), changed.predictions.query(alone))
    assert scores(result, "r").loc[["lipid", "forest"], "value"].min() > 0.15
    assert result.notes[0].startswith("The other views add to 'lipid': all differs")


def test_transform_reaches_every_model():
    X, rng = noise(60)
    counts, y = np.exp(X), X["x0"] + rng.normal(size=60)
    models = ["linear", Ridge(), ss.ForestRegressor(5, transform={"taxa": "clr"})]
    first, second = (
        run({"taxa": counts.mul(depth, axis=0)}, y, models, transform={"taxa": "clr"})
        for depth in (1, 2.0 ** rng.integers(10, size=60))
    )
    np.testing.assert_allclose(first.table["value"], second.table["value"], rtol=0.05, atol=1e-6)


def test_a_threshold_decides_the_calls(study):
    views, y = study
    labels = y.gt(0.8).map({True: "case", False: "control"})
    eager = FixedThresholdClassifier(ss.ForestClassifier(20), threshold=0.1, pos_label="case")
    result = run(views, labels, {"eager": eager})
    own = result.predictions.query("model == 'eager'")
    assert (own["predicted"] == "case").equals(own["proba_case"] >= 0.1)
    recall = metrics.recall_score(own["observed"], own["predicted"], pos_label="case")
    assert scores(result, "recall").loc["eager", "value"] == pytest.approx(recall)


def test_a_pipeline_still_gets_the_columns_by_name(study):
    picks = make_pipeline(make_column_transformer(("passthrough", ["rna::g0"])), Ridge())
    assert scores(run(*study, {"picks": picks}), "r").loc["picks", "value"] > 0.4


@pytest.mark.parametrize("prefix", ["lightgbm.LGBM", "xgboost.XGB", "catboost.CatBoost"])
def test_boosting_libraries_are_models_and_members(prefix, study, tmp_path, monkeypatch, capfd):
    module, stem = prefix.split(".")
    library, (views, y) = pytest.importorskip(module), study
    monkeypatch.chdir(tmp_path)
    views["rna"]["site [a<b]"] = ["a", "b", None] * 40
    labels = y.gt(0).map({True: "high", False: "low"}).mask(y.index == "S5", "alone")
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        for outcome, kind, metric in ((y, "Regressor", "r"), (labels, "Classifier", "accuracy")):
            model = getattr(library, stem + kind)(n_estimators=10, max_depth=2)
            result = run(views, outcome, {"it": model}, cv=3)
            assert scores(result, metric).loc["it", "value"] > 0.5
            stack = getattr(ss, "AutoStack" + kind)(estimators={"it": model}, n_estimators=10)
            assert stack.fit(views, outcome).predict_members(views)["it"].notna().all(axis=None)
        run(views, labels, [LogisticRegression()], cv=3)
    assert capfd.readouterr() == ("", "") and not list(tmp_path.iterdir())


def test_survival_says_whether_the_other_views_add():
    views, y = ss.datasets.make_survival(900)
    wide = views | {"rna": views["rna"].join(noise(900, 25)[0].set_axis(y.index))}
    result = run(wide, y, ["linear", "forest", "Cox", "Kaplan-Meier"], repeats=2)
    found = scores(result, "concordance")["value"]
    assert found.index.tolist()[2:] == ["Cox: clinic", "Cox: protein", "Kaplan-Meier", "presence"]
    assert found["Kaplan-Meier"] == 0.5 and found["linear"] > found["Cox: clinic"] > 0.6
    brier = scores(result, "integrated_brier")["value"]
    assert brier["Cox: clinic"] < brier["Kaplan-Meier"] > brier["forest"]
    assert scores(result, "calibration_slope").loc["Cox: clinic", "value"] == pytest.approx(
        1, abs=0.25
    )
    assert result.notes[0].startswith("The other views add to 'clinic'")
    last = (
        result.risk_groups()
        .curves.query("time < 4")
        .groupby("group", sort=False)["survival"]
        .last()
    )
    assert last.index[0] == "low" and last.is_monotonic_decreasing

    wide["rna"] = wide["rna"].drop(columns=["gene1", "gene2"])
    del wide["protein"]
    assert run(wide, y, ["linear", "Cox"]).notes[0].startswith("No clear gain")


def test_survival_defaults_and_other_libraries_models():
    cox = pytest.importorskip("sksurv.linear_model").CoxPHSurvivalAnalysis(alpha=1)
    views, y = ss.datasets.make_survival(150)
    result = run(views, y, None, cv=StratifiedKFold(3))
    assert result.table["model"].unique().tolist()[:3] == ["AutoStack", "forest", "Cox: clinic"]
    assert result.table["value"].notna().all()
    values = run({"clinic": views["clinic"]}, y, {"ours": "Cox", "theirs": cox}).table
    ours, theirs, _ = (part["value"].to_numpy() for _, part in values.groupby("model", sort=False))
    assert ours[:3] == pytest.approx(theirs[:3], abs=0.01)


def test_curves_are_scored_only_within_the_training_follow_up():
    views, y = ss.datasets.make_survival(200)
    early = np.arange(200) < 100
    y = y.assign(
        time=y["time"].mask(early, y["time"].clip(upper=2)),
        event=y["event"].mask(early & (y["time"] > 2), 0),
    )
    result = run(views, y, [ss.ForestSurvival(20)], cv=[(early, ~early)])
    assert result.outcome.times.max() <= 2
    assert scores(result, "integrated_brier")["value"].between(0.02, 0.25).all()
