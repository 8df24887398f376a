import copy

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import r2_score

import sstack_py as ss
from sstack_py.data import Table, keep_in_place, read_features, spelling_variants, unchecked
from sstack_py.outcomes import Classes, Numbers, choose_kind, read_labelled


def stack(**settings):
    return ss.BootstrapStackRegressor(n_estimators=5, resamples=3, random_state=0, **settings)


def changed(views, name, change):
    return views | {name: change(views[name].copy())}


def with_cell(frame, value):
    frame = frame.astype({"g1": type(value) if isinstance(value, float) else object})
    frame.loc["S3", "g1"] = value
    return frame


def renamed(old, new):
    return lambda frame: frame.rename(index={old: new})


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (renamed("S3", "S4"), "duplicate ids: 'S4'"),
        (renamed("S3", "s3"), "nearly match: 'S3' and 's3'"),
        (renamed("S3", "S3 "), "nearly match: 'S3' and 'S3 '"),
        (renamed("S3", None), "no id in row 4"),
        (lambda f: f.rename(columns={"g1": "g2"}), "duplicate feature names: 'g2'"),
        (lambda f: with_cell(f, np.inf), "Infinite.*'S3' in column 'g1' of view 'lipid'"),
        (lambda f: with_cell(f, "<0.1"), "'<0.1' for sample 'S3' in column 'g1'"),
        (lambda f: f.assign(name=f.index), "'name'.*probably the sample id"),
        (lambda f: f.reset_index(drop=True), "has no ids.*set_index"),
        (lambda f: f.T, r"No id of view 'lipid' \('g0'.*y \('S0'"),
        (lambda f: f.assign(day=pd.Timestamp(0)), "Dates.*'day'"),
    ],
)
def test_bad_view_at_fit(study, change, message):
    with pytest.raises(ss.InputError, match=message):
        stack().fit(changed(study[0], "lipid", change), study[1])


@pytest.mark.parametrize(
    ("right", "wrong"),
    [("22RV1", "X22RV1"), ("TCGA-OR-A5J1", "TCGA.OR.A5J1"), ("00123", 123), ("1939.100", 1939.1)],
)
def test_ids_that_r_or_a_spreadsheet_changed(study, right, wrong):
    views = {name: renamed("S0", right)(view) for name, view in study[0].items()}
    with pytest.raises(ss.InputError, match=f"'{right}' and '{wrong}'"):
        stack().fit(views, study[1].rename({"S0": wrong}))


def test_two_spellings_in_one_table_are_two_samples():
    y = pd.Series([1.0, 2, 3], ["a", "A", "b"])
    views = {"u": pd.DataFrame({"x": [1, 2]}, ["a", "b"]), "v": pd.DataFrame({"x": [1]}, ["A"])}
    assert read_labelled(views, y, Numbers).y.tolist() == [1, 3, 2]


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda v: {"RNA": v["rna"]}, "Unknown view 'RNA'.*'rna'"),
        (lambda v: ss.join_views({"RNA": v["rna"], "lipid": v["lipid"]}), "Unknown view 'RNA'"),
        (lambda v: {"rna": v["rna"].drop(columns="g2")}, "lacks 1 .*'g2'.*fill_value=0"),
        (lambda v: ss.join_views(v).drop(columns="rna::g2"), "lacks 1 .*'rna::g2'"),
        (lambda v: {"rna": v["rna"].drop("S7").reindex(["S1", "S7"])}, "No view.*'S7'"),
        (lambda v: {"rna": with_cell(v["rna"], "high")}, "'high' for sample 'S3'"),
        (lambda v: v["rna"], "without their view"),
        (lambda v: np.ones((2, 3)), "has 3 features.*expecting 13"),
    ],
)
def test_bad_input_at_prediction(study, make, message):
    with pytest.raises(ss.InputError, match=message):
        stack().fit(*study).predict(make(study[0]))


def test_order_extras_and_shape_change_no_prediction(study):
    views, y = study
    model = stack().fit(views, y)
    expected = model.predict(views)
    mixed = {name: view.iloc[::-1, ::-1].assign(note="x") for name, view in reversed(views.items())}
    pd.testing.assert_series_equal(model.predict(mixed)[y.index], expected, check_exact=True)
    np.testing.assert_array_equal(model.predict(ss.join_views(views).iloc[:, ::-1]), expected)
    np.testing.assert_array_equal(stack().fit(*ss.join_views(views, y)).predict(views), expected)
    assert model.predict({"rna": views["rna"]})["S119"] == expected["S119"]


def test_callers_objects_are_unchanged(study):
    study[0]["rna"]["site"] = ["a", "b", None] * 40
    before = copy.deepcopy(study)
    stack().fit(*study).predict(study[0])
    joined, _ = ss.join_views(*study)
    joined.iloc[:, 0] = 0
    for name, view in study[0].items():
        pd.testing.assert_frame_equal(view, before[0][name])


@given(st.lists(st.integers(0, 999), min_size=2, unique=True), st.randoms())
def test_outcomes_follow_their_ids(ids, random):
    X = pd.DataFrame({"x": ids}, ids)
    shuffled = random.sample(ids, len(ids))
    with unchecked():
        data = read_labelled({"v": X}, pd.Series(shuffled, map(str, shuffled)), Numbers)
    assert data.y.tolist() == data.table.values[:, 0].tolist() == ids


def test_slices_of_one_numbered_table_match_by_row_number():
    table = pd.DataFrame({"a": np.arange(10.0), "b": np.arange(10.0)})
    data = read_labelled([table.iloc[:7, :1], table.iloc[4:, 1:]], np.arange(10.0), Numbers)
    np.testing.assert_array_equal(np.nanmax(data.table.values, axis=1), data.y)


def test_position_needs_equal_lengths_and_one_order(study):
    rna, y = study[0]["rna"], study[1]
    assert read_labelled(rna.to_numpy(), y, Numbers).table.samples.equals(y.index)
    with pytest.raises(ss.InputError, match="X has 120, y has 119"):
        stack().fit(rna.to_numpy(), y.to_numpy()[1:])
    with pytest.raises(ss.InputError, match="could pair with either"):
        stack().fit({"a": rna, "b": rna[::-1]}, y.to_numpy())
    with pytest.raises(ss.InputError, match="equally long but have different ids"):
        stack().fit(rna.iloc[1:], y.iloc[:-1])


def test_unmatched_samples_are_counted(study):
    y = pd.concat([study[1].iloc[3:].mask(lambda s: s.index == "S9"), pd.Series({"Z": 1.0})])
    model = stack().fit(study[0], y)
    assert (model.n_samples_, model.n_without_outcome_, model.n_without_view_) == (116, 4, 1)


def test_score_matches_outcomes_by_id(study):
    model = stack().fit(*study)
    assert model.score(study[0], study[1][::-1]) == model.score(*study) > 0.5


def test_column_types():
    frame = pd.DataFrame(
        {
            "count": pd.array([0, None, 2], "Int64"),
            "flag": pd.array([True, None, False], "boolean"),
            "from_r": np.array([5, -(2**31), 7], np.int32),
            "digits": ["1.5", " ", "2"],
            "grade": pd.Categorical([3, None, 1]),
            "site": pd.array(["b", None, "a"], "string"),
        }
    )
    table = read_features(frame)
    expected = [[0, 1, 5, 1.5, 1, 1], [np.nan] * 6, [2, 0, 7, 2, 0, 0]]
    np.testing.assert_array_equal(table.values, expected)
    assert table.schema.levels == {4: ["1", "3"], 5: ["a", "b"]}


def test_categorical_dtype_overrides_mostly_numbers():
    stage = pd.DataFrame({"stage": ["1", "2"] * 9 + ["2b"]})
    assert read_features(stage.astype("category")).schema.levels == {0: ["1", "2", "2b"]}


def test_too_many_levels_are_refused():
    X = pd.DataFrame({"who": pd.Categorical(np.arange(2200) // 2)})
    with pytest.raises(ss.InputError, match="1100 categories; the limit is 1024"):
        ss.ForestRegressor().fit(X, np.arange(2200.0))


def test_groups_column_is_never_a_feature(study):
    views = changed(study[0], "rna", lambda f: f.assign(patient=np.arange(120) // 2))
    model = stack(groups="patient").fit(views, study[1])
    given = stack().fit(*study, groups=pd.Series(np.arange(120) // 2, study[1].index)[::-1])
    pd.testing.assert_series_equal(model.predict(study[0]), given.predict(views))
    with pytest.raises(ss.InputError, match=r"No group for sample\(s\) 'S0'"):
        stack().fit(*study, groups=study[1].round().iloc[1:])


def test_merge_tables_joins_by_name_and_refuses_conflicts():
    first = pd.DataFrame({"a": [1, 2], "site": ["x", "x"]}, [1, 2])
    second = pd.DataFrame({"b": [5, 6], "a": [2, 3]}, ["2", "3"])
    merged = ss.merge_tables([first, second])
    np.testing.assert_array_equal(merged[["a", "b"]], [[1, np.nan], [2, 5], [3, 6]])
    with pytest.raises(ss.InputError, match=r"'a' has two values for sample '2': 2\.0.*9\.0"):
        ss.merge_tables([first, second.assign(a=9)])


@settings(max_examples=40)
@given(st.integers(0, 2**32), st.sampled_from([0, 0.02, 0.15]), st.booleans())
def test_views_are_found_despite_scattered_gaps(seed, scatter, nested):
    rng = np.random.default_rng(seed)
    widths = rng.integers(8, 40, rng.integers(1, 6))
    owner, X = (
        rng.permutation(np.repeat(np.arange(len(widths)), widths)),
        rng.random((200, sum(widths))),
    )
    for view in range(1, len(widths)):
        lacking = np.arange(200) < 35 * view if nested else rng.random(200) < 0.3
        X[np.ix_(lacking, owner == view)] = np.nan
    X[rng.random(X.shape) < scatter] = np.nan
    found = {tuple(part) for part in read_features(X).schema.views.values()}
    assert found == {tuple(np.flatnonzero(owner == view)) for view in range(len(widths))}


def test_staircase_is_the_same_from_views_databases_and_gaps():
    views, _ = ss.datasets.load_diabetes()
    table = pd.concat(views.values(), axis=1)
    with_bmi, with_serum = table["bmi"].notna(), table["s1"].notna()
    databases = [table[with_serum], table[~with_bmi].iloc[:, :3], table[with_bmi].iloc[:, :4]]
    for X in (views, table, databases):
        staircase = ss.Staircase(X)
        assert list(staircase.blocks.values()) == [view.columns.tolist() for view in views.values()]
        assert staircase.steps["n_samples"].tolist() == [221, 133, 88]
        assert staircase.is_strict
    assert "serum          6      221    #    .   ." in repr(ss.Staircase(views))


def test_named_views(study):
    X = study[0]["rna"]
    model = stack(views={"a": ["g0", "g1"], "b": slice(2, 4), "c": [4, 5]}).fit(X, study[1])
    assert model.views_ == {"a": ["g0", "g1"], "b": ["g2", "g3"], "c": ["g4", "g5"]}
    with pytest.raises(ss.InputError, match="X lacks: 'g9'"):
        stack(views={"a": ["g9"]}).fit(X, study[1])


def test_rs_double_na_hides_neither_its_integer_na_nor_infinity():
    na = np.array([0x7FF00000000007A2], np.uint64).view(float)[0]
    frame = pd.DataFrame({"k": np.array([-(2**31), 2], np.int32), "r": np.array([na, -0.5])})
    np.testing.assert_array_equal(read_features(frame).values, [[np.nan, np.nan], [2, -0.5]])
    with pytest.raises(ss.InputError, match="Infinite"):
        read_features(np.array([[1, np.inf, na, 2], [1, na, 3, 4]]).T)


def test_each_sample_knows_its_row_of_y(study):
    y = pd.concat([pd.Series({"Z": 1.0}), study[1][:4:-1]])
    data = read_labelled(study[0], y, Numbers)
    assert (y.index[data.y_rows].tolist(), data.n_y) == (data.table.samples.tolist(), 116)


@given(st.randoms(), st.booleans())
def test_leaving_samples_out_moves_no_cell(random, by_column):
    values = np.arange(60.0).reshape(12, 5)
    rows = np.sort(random.sample(range(12), random.randint(2, 12)))
    table = Table.of_numbers(values.copy("F" if by_column else "C"))
    np.testing.assert_array_equal(keep_in_place(table, rows).values, values[rows])


def test_order_of_predictions(study):
    views, y = study
    model = stack().fit(views, y[::-1])
    expected = model.predict(views)
    with_all = {"lipid": views["lipid"], "rna": views["rna"][::-1], "protein": views["protein"]}
    assert model.predict(with_all).equals(expected[::-1])
    ragged = {"rna": views["rna"][:9:-1], "lipid": views["lipid"]}
    predicted = model.predict(ragged)
    assert predicted.index.tolist() == sorted(y.index)
    assert model.predict(ragged, samples=["S7", "S70"]).equals(predicted[["S7", "S70"]])
    assert model.score(ragged, y) == pytest.approx(r2_score(y, predicted[y.index]))
    assert model.training_places(["S119", "S0", "new"]).tolist() == [0, 119, -1]
    with pytest.raises(ss.InputError, match="samples has ids that X lacks: 'Z'"):
        model.predict(views, samples=["Z"])


@pytest.mark.parametrize(
    ("values", "task"),
    [
        ([2, 4, 6, 12], "regression"),
        ([0, 10, 20], "regression"),
        ([7, 8, 9], "regression"),
        ([0.5, 1.5], "regression"),
        ([0, 1, 2], "classification"),
        ([1, 2, 3, 4], "classification"),
        ([-1, 0, 1], "classification"),
        ([3, 8], "classification"),
        ([True, False], "classification"),
        (["2", "4", "x"], "classification"),
    ],
)
def test_what_reads_as_classes(values, task):
    assert choose_kind(values * 5).task == task
    assert choose_kind(pd.Categorical(values * 5)).task == "classification"


@pytest.mark.parametrize(
    ("common", "rare", "positive"),
    [
        ("IBD", "healthy", "IBD"),
        ("cirrhosis", "Healthy_Control", "cirrhosis"),
        ("responder", "non-responder", "responder"),
        ("ER+", "ER-", "ER+"),
        ("1:DECEASED", "0:LIVING", "1:DECEASED"),
        ("TRUE", "FALSE", "TRUE"),
        (True, False, True),
        (1, 0, 1),
        (1, -1, 1),
        ("normal", "cancer", "cancer"),
        ("CD", "UC", "UC"),
        ("UC", "CD", "CD"),
    ],
)
def test_the_positive_class(common, rare, positive):
    data = read_labelled(np.arange(9.0)[:, None], [common, common, rare] * 3, Classes)
    assert data.outcome.for_scoring(data.y).pos_label == positive
    assert data.outcome.for_scoring(data.y, rare).pos_label == rare


def ordered(values, levels):
    return pd.DataFrame({"stage": pd.Categorical(values, levels, ordered=True)})


@pytest.mark.parametrize(
    ("levels", "new"),
    [
        ([1, 2, 3, 4], ordered([4, 5, 1, 0], range(6))),
        ([1, 2, 3, 4], pd.DataFrame({"stage": [4, 5, 1, 0]})),
        (
            ["in situ", "I", "II", "III"],
            ordered(["III", "IV", "in situ", "-"], ["-", "in situ", "I", "II", "III", "IV"]),
        ),
        (
            ["low", "mid", "high", "top", "over"],
            pd.DataFrame({"stage": ["top", "over", "low", "low"]}),
        ),
    ],
)
def test_an_ordered_feature_keeps_its_order(levels, new):
    place = np.arange(80) % 4
    X, y = ordered(np.array(levels)[place], levels), place + np.sin(np.arange(80)) / 5
    highest, beyond, lowest, below = ss.ForestRegressor(20).fit(X, y).predict(new)
    assert beyond == highest > 2.8
    assert below == lowest < 0.2
    assert ss.join_views({"v": X})["v::stage"].cat.categories.tolist() == list(map(str, levels))


def test_an_ordered_outcome_keeps_its_order(study):
    y = pd.qcut(study[1], 3, ["low", "mid", "high"])
    model = ss.ForestClassifier(10).fit(study[0], y)
    assert model.predict(study[0]).dtype == y.dtype
    assert model.classes_[model.outcome_.shown].tolist() == ["low", "mid", "high"]
    assert model.score(study[0], y) > 0.9
    data = read_labelled(study[0], pd.cut(study[1], [-9, -1, 9], labels=["mild", "grave"]), Classes)
    assert data.outcome.for_scoring(data.y).pos_label == "grave"


@pytest.mark.parametrize("variant", ["Female", "female.", " female", "FEMALE "])
def test_spellings_of_one_level_never_pass_in_silence(study, variant):
    rna, y = study[0]["rna"], study[1]
    sex = pd.Series(["female", "male", variant] * 40, y.index)
    with pytest.raises(ss.InputError, match=r"column 'sex'.*differ only by case"):
        ss.ForestRegressor(5).fit(rna.assign(sex=sex), y)
    with pytest.raises(ss.InputError, match=r"In y, .*differ only by case"):
        ss.ForestClassifier(5).fit(rna, sex)
    with pytest.warns(UserWarning, match="taken as different levels"):
        ss.ForestClassifier(5).fit(rna, sex.astype("category"))
    clean = rna.assign(sex=sex.replace(variant, "female"))
    model = ss.ForestRegressor(5).fit(clean, y + 5 * (sex == "male"))
    with pytest.warns(UserWarning, match="taken for one level"):
        np.testing.assert_array_equal(model.predict(rna.assign(sex=sex)), model.predict(clean))


def test_signs_and_genotypes_are_no_spellings():
    assert not spelling_variants(["ER+", "ER-", "ER", "<5", ">5", "5", "-5", ".", "AA", "Aa", "aa"])


def test_r_and_the_command_line_get_their_own_advice(study):
    with pytest.raises(ss.InputError) as caught:
        stack().fit(*study).predict({"rna": study[0]["rna"].drop(columns="g2")})
    assert "--absent-features zero" in caught.value.worded("cli", str)
    assert caught.value.worded("r", str).endswith('NA, as with absent_features = "missing".')


def test_measurements_with_many_values_below_detection_never_become_categories():
    levels = ["<0.5"] * 10 + [f"{0.6 + 0.17 * step:.2f}" for step in range(10)]
    with pytest.raises(ss.InputError, match=r"Found '<0\.5'"):
        read_features(pd.DataFrame({"crp": levels}))
    chromosomes = [*map(str, range(1, 13)), *"XXXXYYYY"]
    assert read_features(pd.DataFrame({"chromosome": chromosomes})).schema.n_levels[0] == 14
