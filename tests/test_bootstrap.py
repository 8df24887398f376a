import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import sstack_py as ss


def stack(layout="horizontal", **settings):
    defaults = {"n_estimators": 20, "resamples": 6, "random_state": 0}
    return ss.BootstrapStackRegressor(layout, **defaults | settings)


@pytest.mark.parametrize(
    ("layout", "members"),
    [
        ("horizontal", {"a": 392, "b": 294, "c": 196, "d": 98}),
        ("vertical", {"a": 98, "a+b": 98, "a+b+c": 98, "a+b+c+d": 98}),
        ("L", {"a": 392, "b": 294, "a+b+c": 98, "a+b+c+d": 98}),
    ],
)
def test_the_papers_staircase(ccle, layout, members):
    genes, y = ccle[0]["gene_expression"], ccle[1]
    blocks = {name: genes.iloc[:, k::4] for k, name in enumerate("abcd")}
    train = {name: blocks[name].iloc[: 392 - 98 * "abcd".index(name)] for name in "cadb"}
    model = stack(layout).fit(train, y)
    assert model.member_table()["n_samples"].to_dict() == members
    assert model.score({name: block.iloc[392:] for name, block in blocks.items()}, y) > 0


def test_missing_blocks_get_weights_of_their_own(study):
    views, y = study
    resamples = list(np.random.default_rng(0).integers(60, size=(5, 60)))
    whole = stack(estimator=LinearRegression(), resamples=resamples).fit(views, y)
    slopes = []
    for drawn in resamples:
        rows, unseen = np.r_[drawn, 60:120], np.setdiff1d(np.arange(60), drawn)
        member = LinearRegression().fit(views["rna"].iloc[rows], y.iloc[rows])
        slopes.append(np.polyfit(member.predict(views["rna"].iloc[unseen]), y.iloc[unseen], 1))
    final = LinearRegression().fit(views["rna"], y).predict(views["rna"])
    expected = np.polyval(np.mean(slopes, axis=0), final)
    np.testing.assert_allclose(whole.predict({"rna": views["rna"]}), expected)


def test_vertical_stack_predicts_a_sample_without_the_first_block(study):
    views, y = study
    assert stack("vertical").fit(views, y).score({"lipid": views["lipid"]}, y) > 0.3


@pytest.mark.parametrize("layout", ["horizontal", "vertical", "L"])
def test_same_seed_for_any_n_jobs(study, layout):
    one, three = (stack(layout, n_jobs=n).fit(*study).predict(study[0]) for n in (1, 3))
    pd.testing.assert_series_equal(one, three, check_exact=True)


def test_groups_keep_held_out_errors_honest_also_outside_the_overlap():
    rng = np.random.default_rng(0)
    patient = np.tile(np.arange(60), 3)
    X = pd.DataFrame(rng.normal(size=(60, 3))[patient], [f"S{i}" for i in range(180)])
    X += rng.normal(scale=0.03, size=X.shape)  # Copies within rounding would be grouped unasked.
    views, y = {"a": X, "b": X.iloc[:120]}, pd.Series(rng.normal(size=60)[patient], X.index)
    model = stack(estimator=KNeighborsRegressor(1))
    assert model.fit(views, y).member_table().loc["a", "held_out_mse"] == 0
    honest = model.fit(views, y, groups=pd.Series(patient, X.index)).member_table()
    assert honest["held_out_mse"].min() > y.var()


@pytest.mark.parametrize("n_common", [8, 10, 14, 20])
def test_a_small_overlap_gives_tame_weights(study, n_common):
    views = study[0] | {"lipid": study[0]["lipid"].iloc[:n_common]}
    for seed in range(5):
        assert stack(random_state=seed).fit(views, study[1]).weights_.abs().max() < 5


def test_constant_outcome_constant_view_and_single_column(study):
    views, y = study
    np.testing.assert_allclose(stack().fit(views, y * 0 + 0.1).predict(views), 0.1)
    odd = {"flat": views["rna"] * 0, "one": views["rna"]["g0"]}
    weights = stack().fit(odd, y).weights_
    assert weights["flat"] == pytest.approx(0, abs=1e-12)
    assert weights["one"] > 0.3


def test_estimators_get_numbers_and_pipelines_their_own_columns(study):
    X = study[0]["rna"].assign(site=["a", "b", None] * 40)
    y = (X["site"] == "a") * 3.0
    by_name = make_pipeline(make_column_transformer((OneHotEncoder(), ["site"])), Ridge())
    for estimator in (Ridge(), by_name):
        assert stack(estimator=estimator, views={"all": X.columns}).fit(X, y).score(X, y) > 0.7


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"layout": "diagonal"}, "layout must be one of"),
        ({"resamples": 0}, "resamples must be a whole number"),
        ({"resamples": [[0, 60]]}, "positions from 0 to 59.*'60'"),
        ({"estimator": Ridge}, "instance of a scikit-learn regressor"),
        ({"max_features": -1}, "max_features must be"),
    ],
)
def test_bad_settings(study, settings, message):
    with pytest.raises(ss.InputError, match=message):
        stack(**settings).fit(*study)


def test_long_fits_show_progress(study, monkeypatch, capsys):
    monkeypatch.setattr("sstack_py._tasks._SECONDS_BEFORE_PROGRESS", 0)
    stack(verbose=True).fit(*study)
    assert "members" in capsys.readouterr().err
