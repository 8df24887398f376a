"""`biomarkers` on a table of numeric outcomes."""

import matplotlib
import numpy as np
import pandas as pd
import pytest
from scipy import stats

import sstack_py as ss
from benchmarks.markers import drug_screen

matplotlib.use("Agg")


@pytest.fixture
def screen():
    """Three drugs in their own units, with gaps, in another order than the features."""
    rng, ids = np.random.default_rng(0), [f"line{number}" for number in range(150)]
    X = pd.DataFrame(rng.normal(size=(150, 20)), ids).add_prefix("g")
    Y = pd.DataFrame({"a": X["g0"], "b": X["g0"] - X["g1"], "c": 0}) + rng.normal(size=(150, 3))
    Y = (Y * [1, 1000, 1]).mask(rng.random(Y.shape) < 0.2)
    return {"rna": X, "protein": X[["g2", "g3"]][:100].abs()}, Y[::-1], X["g19"] > 0


def test_each_pair_is_as_in_its_own_analysis_and_q_is_over_all_pairs(screen):
    views, Y, site = screen
    result = ss.biomarkers(views, Y, adjust="g18", by=site, fdr=0.01, n_jobs=2)
    pairs = {*result.found[["outcome", "feature"]].itertuples(index=False, name=None)}
    assert pairs == {("a", "g0"), ("b", "g0"), ("b", "g1")}
    assert result.found["cluster"].tolist() == [1, 2, 3] and result.panel_model is None
    table = result.table
    np.testing.assert_allclose(table["q_value"], stats.false_discovery_control(table["p_value"]))
    for name in Y:
        alone = ss.biomarkers(views, Y[name], adjust="g18", by=site, panel_size=0).table
        own = table[table["outcome"] == name]
        assert (
            own[["feature", "n_samples"]].values.tolist()
            == alone[["feature", "n_samples"]].values.tolist()
        )
        np.testing.assert_allclose(own["p_value"], alone["p_value"], rtol=1e-3)
        np.testing.assert_allclose(own["high"] / own["sd"], alone["high"] / alone["sd"], rtol=1e-4)
    assert len(result.by_level) == 2 * len(table) and "pairs of an outcome" in result.summary()
    forest = ss.plot.biomarkers(result, top=3)
    assert " for " in forest.get_yticklabels()[0].get_text()
    assert len(forest.collections[2].get_segments()) == 3
    matplotlib.pyplot.close("all")


def test_an_array_and_outcomes_that_are_hardly_measured(screen):
    views, Y, _ = screen
    Y = Y.loc[views["rna"].index].assign(two=[1.0, 2.0] + [np.nan] * 148)
    table = ss.biomarkers(views["rna"].to_numpy(), Y.to_numpy()).table
    assert table["p_value"].groupby(table["outcome"]).count().tolist() == [20, 20, 20, 0]


def test_a_long_table_gives_the_same(screen):
    views, Y, site = screen
    long = Y.rename_axis("sample").reset_index().melt("sample", var_name="drug").dropna()
    wide, given = (ss.biomarkers(views, y, adjust=1.0 * site, random_state=0) for y in (Y, long))
    pd.testing.assert_frame_equal(wide.table, given.table)


def test_correlated_outcomes_of_noise_seldom_give_a_finding():
    def finds(seed):
        rng = np.random.default_rng(seed)
        Y = rng.normal(size=(80, 1)) + rng.normal(size=(80, 12))
        return len(ss.biomarkers(rng.normal(size=(80, 40)), Y, n_jobs=1).found) > 0

    assert sum(map(finds, range(12))) <= 3


def test_the_known_markers_of_a_drug_screen_lead(shared):
    rows = drug_screen("(?i)PLX|dabrafenib|nutlin|cisplatin")
    assert set(rows["feature"]) == {"BRAF_mut", "TP53_mut"} and (rows["rank_for_drug"] == 1).all()
    assert rows["q_value"].max() < 1e-6
    assert ((rows["high"] < 0) == (rows["feature"] == "BRAF_mut")).all()
