"""Each guard against the kind of mistake it is for, and against honest data that resemble it."""

import warnings
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import sstack_py as ss
from sstack_py.outcomes import Classes, Numbers, Survival, read_labelled
from sstack_py.outcomes._leaks import _longest_rise

pytestmark = pytest.mark.filterwarnings("error", "ignore:.*copies of others")
IDS = pd.Index([f"P{at}" for at in range(400)])


def noise(rng, n=400, width=5):
    return pd.DataFrame(rng.normal(size=(n, width)), IDS[:n]).add_prefix("x")


# Ids


@pytest.mark.parametrize("key", ["eid", "f.eid", "USUBJID"])
def test_polars_tables_are_matched_by_a_registrys_id(key):
    pl, rng = pytest.importorskip("polars"), np.random.default_rng(0)
    ids, order = rng.choice(10**6, 30, replace=False), rng.permutation(30)
    views = {
        "a": pl.DataFrame({key: ids, "u": ids / 7}),
        "b": pl.DataFrame({key: ids[order], "v": ids[order] / 7}),
    }
    joined = ss.join_views(views)
    assert joined.columns.tolist() == ["a::u", "b::v"]
    assert joined["a::u"].equals(joined["b::v"])


def test_a_key_of_any_name_in_another_order_is_refused():
    rng = np.random.default_rng(0)
    first = pd.DataFrame({"nr": rng.permutation(30) + 500, "u": rng.normal(size=30)})
    second = first.sort_values("nr", ignore_index=True)
    with pytest.raises(ss.InputError, match=r"'nr'.*another order.*probably the sample id"):
        ss.join_views({"a": first, "b": second})
    assert ss.join_views({"a": first, "b": second.assign(nr=second["nr"] * 1000)}).shape == (30, 4)


# The outcome among the features


def with_cells(values, n, code):
    return values.mask(np.arange(len(values)) < n, code)


@pytest.mark.parametrize(
    "disguise",
    [
        lambda months: (months / 12).round(),
        lambda months: months // 12,
        lambda months: np.log(months).round(1),
        lambda months: -months.round(-1),
        lambda months: with_cells((months / 12).round(), 40, -9),
        lambda months: with_cells(months, 120, 999),
        lambda months: with_cells(months, 3, 30.0),
        lambda months: with_cells(months.round(), 350, np.nan),
    ],
)
@pytest.mark.parametrize("kind", [Numbers, Survival])
def test_a_rounded_outcome_is_a_leak(disguise, kind):
    rng = np.random.default_rng(0)
    months = pd.Series(rng.uniform(1, 90, 400), IDS)
    y = months if kind is Numbers else pd.DataFrame({"time": months, "event": months.index > "P2"})
    with pytest.raises(ss.InputError, match="'copy' is the outcome"):
        read_labelled(noise(rng).assign(copy=disguise(months)), y, kind)


def test_a_feature_of_which_the_outcome_is_the_rounding_is_a_leak():
    X = noise(np.random.default_rng(0))
    with pytest.raises(ss.InputError, match="'x3' is the outcome"):
        read_labelled(X, (2 * X["x3"]).round().rename("y"), Numbers)


@pytest.mark.parametrize("code", [-9, 0, 99])
@pytest.mark.parametrize("n_classes", [2, 3])
def test_classes_with_a_code_for_unknown_are_a_leak(code, n_classes):
    rng = np.random.default_rng(0)
    y = pd.Series(rng.integers(1, n_classes + 1, 60), IDS[:60])
    with pytest.raises(ss.InputError, match="'status' is the outcome"):
        read_labelled(noise(rng, 60).assign(status=with_cells(y, 3, code)), y, Classes)


@pytest.mark.parametrize("seed", range(5))
def test_strong_markers_are_no_leak(seed):
    rng = np.random.default_rng(seed)
    y, X = pd.Series(rng.normal(size=400), IDS), noise(rng)
    is_case = y > 0
    read_labelled(X.assign(a=y + 0.05 * X["x0"], b=(3 * y + X["x1"] / 2).round()), y, Numbers)
    markers = {
        "nearly": is_case ^ (np.arange(400) < 4),
        "only_in_cases": is_case & (X["x0"] > -1),
        "zero_in_controls": is_case * rng.poisson(9, 400),
        "genotype": np.where(X["x1"] > 0, 1, 2 * is_case),
    }
    read_labelled(X.assign(**markers), is_case, Classes)
    read_labelled(X.assign(**markers), is_case * 2.5, Numbers)


@given(st.lists(st.integers(0, 5), max_size=12))
def test_the_longest_rise_is_that_of_brute_force(values):
    best = []
    for at, value in enumerate(values):
        best.append(1 + max((best[j] for j in range(at) if values[j] <= value), default=0))
    assert _longest_rise(np.array(values)) == max(best, default=0)


# Copies


@settings(max_examples=40, deadline=None, derandomize=True)
@given(
    st.integers(0, 2**32),
    st.sampled_from([8, 40, 600]),
    st.sampled_from(["4 decimals", "2 decimals", "4 digits", "float32", "gaps"]),
    st.sampled_from([Classes, Numbers]),
)
def test_copies_are_grouped_despite_rounding_and_gaps(seed, width, how, kind):
    rng = np.random.default_rng(seed)
    change = {
        "4 decimals": lambda x: x.round(4),
        "2 decimals": lambda x: x.round(2),
        "4 digits": np.vectorize(lambda x: float(f"{x:.4g}")),
        "float32": lambda x: x.astype(np.float32),
        "gaps": lambda x: np.where(rng.random(x.shape) < 0.02 * (x.ndim - 1), np.nan, x),
    }[how]
    X = rng.normal(5, 1, (60, width))
    y = np.arange(60) % 2 if kind is Classes else rng.normal(size=60)
    groups = read_labelled(
        np.vstack([X, change(X), change(X)]), np.r_[y, change(y), y], kind
    ).groups
    assert len(set(groups[:60])) == 60
    assert np.mean(groups == np.tile(groups[:60], 3)) > 0.98


@pytest.mark.parametrize("n", [40, 400, 4000])
def test_close_neighbours_are_no_copies(n):
    rng = np.random.default_rng(n)
    t, three = rng.normal(size=n), rng.normal(size=(n, 3))
    on_one_curve = np.c_[t, t**3, np.exp(t), 2 * t + 1]
    assert read_labelled(on_one_curve, t > 0, Classes).n_copies <= n // 500
    for X in (three, three.round(1), three.round(2)):
        assert read_labelled(X, t > 0, Classes).groups is None


# Units


@pytest.fixture(scope="module")
def clinic():
    rng = np.random.default_rng(0)
    labs = pd.DataFrame(
        {
            "bilirubin": rng.lognormal(0.5, 1, 400),
            "albumin": rng.normal(3.5, 0.4, 400),
            "weight": rng.normal(75, 11, 400),
            "score": rng.normal(size=400),
            "stage": rng.integers(1, 5, 400),
            "smoker": rng.integers(0, 2, 400),
            "batch": 1 + np.arange(400) // 60,
        },
        IDS,
    )
    genes = noise(rng, width=50) + rng.uniform(3, 12, 50)
    parts = labs.drop(columns="batch").assign(bilirubin=np.log(labs["bilirubin"]), x=genes["x0"])
    y = ((parts - parts.mean()) / parts.std()).sum(axis=1) + rng.normal(size=400)
    model = ss.ForestRegressor(5, random_state=0, n_jobs=1)
    model.fit({"labs": labs[:300], "genes": genes[:300]}, y)
    return model, labs[300:], genes[300:], y[300:]


@pytest.mark.parametrize(
    ("feature", "factor"),
    [("bilirubin", 17.1), ("weight", 2.2)]
    + [(name, by) for name in ("bilirubin", "albumin", "score", "stage") for by in (10, 0.1)],
)
def test_one_feature_in_another_unit_is_refused(clinic, feature, factor):
    model, labs, *_ = clinic
    with pytest.raises(ss.InputError, match=f"'labs' is on another scale.*'{feature}' was within"):
        model.predict({"labs": labs.assign(**{feature: labs[feature] * factor})})


@pytest.mark.parametrize(
    "change",
    [
        lambda x: x * np.log10(2),
        lambda x: x * np.log(2),
        lambda x: x / np.log(2),
        lambda x: x[:1] * np.log10(2),
        lambda x: x + 8,
        lambda x: (x - x.mean()) / x.std(),
        lambda x: ((x - x.mean()) / x.std())[:1],
        lambda x: 2**x,
    ],
)
def test_a_view_on_another_scale_is_refused(clinic, change):
    with pytest.raises(ss.InputError, match="'genes' is on another scale"):
        clinic[0].predict({"genes": change(clinic[2])})


def test_subgroups_and_what_the_model_ignores_pass(clinic):
    model, labs, genes, y = clinic
    for key in (y, *(labs[name] for name in labs)):
        for ids in (key.nsmallest(15).index, key.nlargest(15).index):
            model.predict({"labs": labs.loc[ids], "genes": genes.loc[ids] + 1})
    assert len(model.predict({"labs": labs.assign(batch=labs["batch"] + 40)})) == 100


def test_one_patient_far_above_training_gets_a_warning(clinic):
    with pytest.warns(UserWarning, match=r"'albumin' was within .* is 35 here"):
        clinic[0].predict({"labs": clinic[1][:1].assign(albumin=35)})


@pytest.mark.parametrize("n", [1, 100])
@pytest.mark.parametrize(
    ("feature", "code", "span"),
    [
        ("stage", 9, "1 to 4"),
        ("stage", 99, "1 to 4"),
        ("stage", -1, "1 to 4"),
        ("smoker", 9, "0 to 1"),
        ("weight", 999, r"\d+ to \d+"),
        ("weight", -9, r"\d+ to \d+"),
    ],
)
def test_a_code_for_unknown_in_a_new_patient_is_refused(clinic, feature, code, span, n):
    labs = clinic[1][-n:].copy()
    labs.loc["P399", feature] = code
    with pytest.raises(ss.InputError, match=f"'{feature}'.* is {code} .*'P399'.* within {span} "):
        clinic[0].predict({"labs": labs})


def test_the_next_step_of_a_scale_is_no_code(clinic):
    assert len(clinic[0].predict({"labs": clinic[1][:1].assign(stage=5, weight=99)})) == 1


@pytest.mark.parametrize(
    "new", [[0.01, 0.02, 0.01, 9], [0.01, 0.02, 0.01, 0.03], [0.01] * 6 + [9] * 4]
)
def test_a_marker_that_fell_after_surgery_is_predicted(new):
    rng = np.random.default_rng(0)
    psa = pd.DataFrame({"psa": rng.lognormal(2, 0.5, 200)})
    model = ss.ForestRegressor(5).fit({"blood": psa}, np.log(psa["psa"]) + rng.normal(size=200))
    assert len(model.predict({"blood": pd.DataFrame({"psa": new})})) == len(new)


def test_a_saved_model_keeps_its_guards_and_no_patients_value(clinic, tmp_path):
    ss.save(clinic[0], tmp_path / "model.sstack")
    with pytest.raises(ss.InputError, match="'stage'"):
        ss.load(tmp_path / "model.sstack").predict({"labs": clinic[1][:1].assign(stage=9)})
    X = np.exp(noise(np.random.default_rng(0), 41, 12))
    (scale,) = ss.ForestRegressor(1).fit(X, X["x0"] + X["x1"]).schema_.scales.values()
    sizes = scale.watched.sizes
    kept = np.r_[scale.watched.low, scale.watched.high, np.exp([sizes.low, sizes.high]).ravel()]
    assert abs(kept[:, None] - X.to_numpy().ravel()).min() > 1e-7


# Codes in the outcome


@pytest.mark.parametrize(
    "codes", [[999], [-999], [99], [-99, 999], [999] * 30, [500.5], [1e6, 2e6]]
)
def test_a_code_among_the_outcomes_is_refused(codes):
    rng = np.random.default_rng(0)
    y = pd.Series(np.r_[codes, rng.normal(size=400 - len(codes))], IDS)
    with pytest.raises(ss.InputError, match=r"'P0'.*probably a code"):
        read_labelled(noise(rng), y, Numbers)
    with ss.unchecked():
        read_labelled(noise(rng), y, Numbers)


def test_a_negative_code_among_amounts_is_refused():
    rng = np.random.default_rng(0)
    y = pd.Series(np.r_[-9, rng.lognormal(3, 1, 399)], IDS)
    with pytest.raises(ss.InputError, match="is -9 for sample"):
        read_labelled(noise(rng), y, Numbers)


@pytest.mark.parametrize("n", [30, 400])
def test_skewed_outcomes_are_no_codes(n):
    for seed in range(40):
        rng = np.random.default_rng(seed)
        for y in (
            rng.lognormal(0, 2, n),
            rng.standard_t(3, n),
            rng.pareto(1.5, n),
            rng.negative_binomial(0.5, 0.01, n),
            rng.lognormal(7, 1.5, n) * (rng.random(n) < 0.2),
            rng.integers(-1, 6, n),
        ):
            with warnings.catch_warnings(action="error"):
                assert len(Numbers.values(Numbers.source(y, "y"))) == n


def test_a_scale_of_format_2_still_refuses_another_unit():
    X = noise(np.random.default_rng(0), width=20) + 9
    model = ss.ForestRegressor(2).fit({"genes": X}, X["x0"] + X["x1"])
    old = replace(model.schema_.scales["genes"], spread=None, watched=None)
    scales = {"genes": replace(old, peaks=np.array([10.0, 11, 12]))}
    model.schema_ = replace(model.schema_, scales=scales)
    assert len(model.predict({"genes": X * 2})) == 400
    with pytest.raises(ss.InputError, match="another scale"):
        model.predict({"genes": 2**X})
