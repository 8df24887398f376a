"""What `biomarkers` claims, on studies whose truth is known."""

import matplotlib
import numpy as np
import pandas as pd
import pytest
from scipy import stats

import sstack_py as ss
from benchmarks import markers
from benchmarks.findings import OUTCOMES, Study, outcome_of
from benchmarks.markers import NULLS, table_of
from benchmarks.tasks import load

matplotlib.use("Agg")


def found(*arguments, **options):
    return set(ss.biomarkers(*arguments, panel_size=0, fdr=0.01, **options).found["feature"])


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def X(rng):
    return pd.DataFrame(rng.normal(size=(200, 30))).add_prefix("x").rename(index="S{}".format)


@pytest.mark.parametrize("null", NULLS)
def test_p_values_hold_in_the_tail_where_nothing_matters(null):
    tables = [markers.null_table(null, kind, seed, 500) for kind in OUTCOMES for seed in range(4)]
    assert (pd.concat(tables)["p_value"].dropna() < 0.002).mean() < 0.0045
    assert sum((table["q_value"] < 0.1).any() for table in tables) <= 3


@pytest.mark.parametrize(
    ("null", "ignored"), [(list(NULLS)[2], "groups"), (list(NULLS)[3], "adjust")]
)
def test_those_nulls_mislead_without_their_groups_or_covariates(null, ignored, rng):
    assert found(*NULLS[null]("numbers", rng, 200)._replace(**{ignored: None}))


def test_generated_studies_have_few_findings_in_their_view_of_noise():
    assert np.mean([markers.generated_run(seed) for seed in range(40)]) <= 0.1


@pytest.mark.parametrize("name", ["franzosa_ibd metabolome", "mars_ibs genera, repeated"])
def test_few_findings_are_from_a_shuffled_copy_of_a_real_table(shared, name):
    runs = [markers.planted_run(name, kind, seed) for kind in OUTCOMES for seed in range(4)]
    n_found, false = np.mean(runs, axis=0)
    assert n_found > 5 and false <= 0.1


def test_known_markers_lead(shared):
    rows = markers.known_markers()
    assert len(rows) == 6 and rows["rank"].max() <= 2 and rows["q_value"].max() < 0.001
    assert 3e-9 < rows["p_value"]["gdsc, nilotinib"] < 3e-8  # The exact rank test gives 9e-9.


def test_q_is_benjamini_and_hochbergs_and_untested_features_do_not_count(X, rng):
    result = ss.biomarkers(X.assign(flat=1.0), X["x0"] + rng.normal(size=200), panel_size=0)
    p_values, q_values = result.table[["p_value", "q_value"]][:30].to_numpy().T
    expected = np.minimum.accumulate((p_values * 30 / np.arange(1, 31))[::-1])[::-1]
    np.testing.assert_allclose(q_values, expected)
    flat = result.table.iloc[30]
    assert (flat["feature"], flat["q_value"], flat["direction"]) == ("flat", 1, 0)
    assert " of 30 features" in result.verdict and "1 feature(s)" in result.notes[0]


@pytest.mark.parametrize("kind", OUTCOMES)
def test_directions_importance_and_stability(X, kind, rng):
    y = outcome_of((2 * X["x0"] - X["x1"]).to_numpy(), kind, rng)
    table = table_of(Study(X, y)).set_index("feature")
    assert table.index[:2].tolist() == ["x0", "x1"]
    assert table["direction"][:2].tolist() == [1, -1]
    assert table["importance"]["x0"] > table["importance"]["x1"] > 0 > table["importance"].median()
    assert table["stability"]["x0"] == 1 and table["stability"].median() < 0.2


def test_a_gene_and_its_echoes_are_one_cluster_and_a_shared_covariate_makes_none(X, rng):
    age = pd.Series(rng.normal(size=200), X.index)
    y = 1.5 * X["x0"] + X["x1"] + rng.normal(size=200)
    echoes = pd.DataFrame(X[["x0"]].to_numpy() + rng.normal(0, 0.7, (200, 5)), X.index)
    views = {"rna": X[:160].add(3 * age[:160], axis=0), "protein": -echoes.add_prefix("p")}
    result = ss.biomarkers(views, y, adjust=age, fdr=0.001, panel_size=0)
    members = result.found.groupby("cluster")["feature"].agg(set).tolist()
    assert members == [{"x0", "p0", "p1", "p2", "p3", "p4"}, {"x1"}]
    assert result.strongest["feature"].iloc[1] == "x1" and "in 2 cluster(s)" in result.summary()


def test_the_best_level_and_class_are_named_and_paid_for(X, rng):
    y = rng.choice(["a", "b", "c"], 200)
    site = np.where((y == "b") & (rng.random(200) < 0.5), "gut", rng.choice(["x", "y", "z"], 200))
    X["x0"] -= 2 * (y == "c")
    rows = table_of(Study(X.assign(site=site), y)).set_index("feature")
    named = rows.loc["site", ["level", "contrast", "label", "direction"]].tolist()
    assert named == ["gut", "gut vs the rest", "b", 1]
    assert rows.loc["x0", ["label", "direction"]].tolist() == ["c", -1]
    alone = table_of(Study(1.0 * (site == "gut")[:, None], y == "b"))["p_value"][0]
    assert rows["p_value"]["site"] / alone == pytest.approx(4 * 3)


def test_a_skewed_feature_is_ranked_and_a_skewed_outcome_keeps_its_units(X, rng):
    y = np.exp(2 * (X["x0"] + X["x1"]) + rng.normal(size=200))
    rows = table_of(Study(X.assign(x1=np.exp(3 * X["x1"])), y)).set_index("feature")
    assert rows["contrast"][["x0", "x1"]].tolist() == ["per SD", "per SD of ranks"]
    assert rows["p_value"][["x0", "x1"]].max() < 1e-15
    slope = stats.linregress(X["x0"], y).slope
    assert rows["effect"]["x0"] / rows["sd"]["x0"] == pytest.approx(slope, 1e-5)


def test_covariates_by_name_view_or_value(X, rng):
    age = pd.Series(rng.normal(size=200), X.index, name="age")
    X["x0"] = np.exp(age)
    y = age + X["x1"] + rng.normal(size=200)
    views = {"clinic": age.to_frame(), "rna": X}
    assert found(X, y) == {"x0", "x1"}
    for adjust in ("age", ["clinic::age"], "clinic"):
        assert found(views, y, adjust=adjust) == {"x1"}
    for adjust in (age[::-1], age.to_frame()[::-1], age.to_numpy(), age.tolist(), {"a": age}):
        assert found(X, y, adjust=adjust) == {"x1"}
    assert found(X[::-1], y, adjust=age.sample(frac=1, random_state=0)) == {"x1"}
    partly = ss.biomarkers(X, y, adjust=age[:150], panel_size=0)
    assert partly.table["n_samples"].max() == 150 and "50 sample(s)" in partly.notes[0]
    with pytest.raises(ss.InputError, match="'sex', which is neither"):
        found(views, y, adjust="sex")


def test_unnamed_covariates_from_r_stay_with_their_rows(X, rng):
    X = X.set_axis(map(str, range(1, 201)))
    y = (X["x0"] + X["x1"] + rng.normal(size=200)).rename("y")
    adjust = pd.DataFrame(X[["x0"]].to_numpy())
    adjust.attrs["first_row_number"] = 1
    table = table_of(Study({"a": X, "b": X[["x5"]][:150] ** 2}, y, None, adjust))
    assert table.query("q_value < 0.01")[["view", "feature"]].values.tolist() == [["a", "x1"]]


@pytest.mark.parametrize("kind", OUTCOMES)
def test_a_curved_covariate_makes_no_finding(X, kind, rng):
    age = rng.uniform(-2, 2, 200)
    X["x0"] += 2 * age**2
    result = ss.biomarkers(X, outcome_of(age**2, kind, rng), adjust=age, fdr=0.01, panel_size=0)
    assert result.found.empty and "a curve is adjusted for" in result.notes[0]


@pytest.mark.parametrize("kind", OUTCOMES)
def test_by_shows_a_marker_of_one_study_and_removes_the_studies_own(kind, rng):
    study = np.repeat(["north", "south", "west"], 200)
    X = pd.DataFrame(rng.normal(size=(600, 3)), columns=["everywhere", "local", "batch"])
    X["batch"] += 2 * (study == "west")
    y = outcome_of(
        (X["everywhere"] + 1.5 * X["local"] * (study == "north")).values + (study == "west"),
        kind,
        rng,
    )
    result = ss.biomarkers(X, y, by=study, fdr=0.01, panel_size=0)
    assert set(result.found["feature"]) == {"everywhere", "local"} == found(X, y) - {"batch"}
    differs = result.table.set_index("feature")["p_heterogeneity"]
    assert differs["local"] < 1e-4 < 1e-3 < differs["batch"]
    own = result.by_level.query("feature == 'local'").set_index("level")
    assert own["low"]["north"] > own["high"][["south", "west"]].max()
    north = table_of(Study(X[:200], y[:200])).set_index("feature").loc["local"]
    assert own["p_value"]["north"] == pytest.approx(north["p_value"], rel=1e-3, abs=0)
    assert own["n_samples"].tolist() == [200] * 3


def test_the_test_of_levels_is_cochrans(rng):
    x, site = rng.normal(size=(4000, 1)), np.arange(4000) % 2
    result = ss.biomarkers(x, rng.random(4000) < 0.5 + 0.03 * x[:, 0] * site, by=site, panel_size=0)
    logs = np.log(result.by_level[["effect", "high"]])
    errors = (logs["high"] - logs["effect"]) / stats.norm.ppf(0.975)
    expected = 2 * stats.norm.sf(np.ptp(logs["effect"]) / np.hypot(*errors))
    assert result.table["p_heterogeneity"][0] == pytest.approx(expected)


@pytest.mark.parametrize("transform", ["clr", "rank", "relative"])
@pytest.mark.parametrize("spread", [0, 0.8])
@pytest.mark.parametrize("as_shares", [False, True])
def test_depth_makes_no_finding_and_hides_none(transform, spread, as_shares, rng):
    y, amounts = np.arange(200) < 100, rng.lognormal(np.linspace(3, -5, 300), 1, (200, 300))
    amounts[y, 60] *= 5
    depth = 3000 * np.where(y, 0.5, 1) * rng.lognormal(0, spread, 200)
    counts = rng.multinomial(depth.astype(int), amounts / amounts.sum(axis=1, keepdims=True))
    given = counts / counts.sum(axis=1, keepdims=True) if as_shares else counts
    assert found(given, y, transform=transform) == {"60"}


@pytest.mark.parametrize("transform", ["clr", "rank"])
def test_thinning_one_class_of_a_real_table_makes_no_finding(shared, transform, rng):
    counts = load("baxter_crc")[0]["otu"]
    counts, y = counts.loc[:, (counts > 0).mean() >= 0.05], rng.random(291) < 0.4
    assert found(markers.thinned(counts, y, 0.7, rng), y, transform=transform) == set()


@pytest.mark.parametrize("kind", OUTCOMES)
def test_the_plots_show_the_tables_own_numbers(X, kind, rng):
    y = outcome_of(X["x0"].to_numpy(), kind, rng)
    result = ss.biomarkers(X.assign(flat=0), y, by=np.arange(200) % 2, panel_size=0)
    rows, forest = result.strongest, ss.plot.biomarkers(result, top=5)
    lines = np.array(forest.collections[0].get_segments())[..., 0]
    np.testing.assert_allclose(lines, rows[["low", "high"]][:5])
    assert len(forest.collections) == 6 and (forest.get_xscale() == "log") == (kind != "numbers")
    points = np.vstack([dots.get_offsets() for dots in ss.plot.volcano(result).collections])
    assert len(points) == 30
    np.testing.assert_allclose(points[0], [rows["effect"][0], -np.log10(rows["p_value"][0])])
    matplotlib.pyplot.close("all")
