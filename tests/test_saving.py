import dataclasses
import datetime
import inspect
import io
import json
import os
import pickle
import runpy
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import sklearn
from numpy.testing import assert_array_equal
from sklearn.base import clone
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import (
    GradientBoostingRegressor,
    HistGradientBoostingClassifier,
    RandomForestClassifier,
)
from sklearn.feature_selection import SelectKBest
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression, Ridge, TweedieRegressor
from sklearn.metrics import f1_score, make_scorer
from sklearn.model_selection import (
    FixedThresholdClassifier,
    GridSearchCV,
    KFold,
    TunedThresholdClassifierCV,
)
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeRegressor

import sstack_py as ss
from sstack_py import InputError, load, save
from sstack_py._paths import replacing
from sstack_py.models import MemberModel
from sstack_py.saving import describe, from_bytes, to_bytes
from sstack_py.saving._kinds import SAVED_KINDS

ROOT = Path(__file__).parents[1]
FORMAT1 = ROOT / "tests" / "fixtures" / "format1"
recipe = runpy.run_path(str(FORMAT1 / "write.py"))
outputs, (VIEWS, Y, LABELS) = recipe["outputs"], recipe["make_study"]()
EXPECTED = json.loads((FORMAT1 / "expected.json").read_text())


@pytest.fixture(scope="module")
def models():
    return recipe["fit_models"]()


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.sstack"


def again(model, path, training_data=True, **options):
    save(model, path, training_data=training_data, **options)
    return load(path, **options)


def assert_same(found, wanted):
    assert type(found) is type(wanted)
    if isinstance(wanted, pd.DataFrame):
        pd.testing.assert_frame_equal(found, wanted, check_exact=True)
    elif isinstance(wanted, pd.Series):
        pd.testing.assert_series_equal(found, wanted, check_exact=True)
    elif isinstance(wanted, pd.Index):
        pd.testing.assert_index_equal(found, wanted, exact=True)
    elif isinstance(wanted, np.ndarray):
        assert_array_equal(found, wanted, strict=True)
        assert found.flags.f_contiguous or not wanted.flags.f_contiguous
    elif isinstance(wanted, dict):
        assert_same(list(found.items()), list(wanted.items()))
    elif isinstance(wanted, list | tuple):
        for pair in zip(found, wanted, strict=True):
            assert_same(*pair)
    elif dataclasses.is_dataclass(wanted):
        for field in dataclasses.fields(wanted):
            assert_same(getattr(found, field.name), getattr(wanted, field.name))
    elif isinstance(wanted, MemberModel):
        assert_same(sorted(vars(found).items()), sorted(vars(wanted).items()))
    else:
        assert repr(found) == repr(wanted)


def contents_of(path):
    with zipfile.ZipFile(path) as archive:
        return json.loads(archive.read("model.json"))


def rewrite(path, name, data):
    with zipfile.ZipFile(path) as archive:
        entries = {entry: archive.read(entry) for entry in archive.namelist()}
    with zipfile.ZipFile(path, "w") as archive:
        for entry, held in (entries | {name: data}).items():
            archive.writestr(entry, held)


@pytest.mark.parametrize("name", EXPECTED)
def test_everything_fitted_is_kept(models, name, path):
    model, loaded = models[name], again(models[name], path)
    assert_same(loaded, model)
    assert_array_equal(outputs(loaded), outputs(model))
    assert_array_equal(outputs(pickle.loads(pickle.dumps(model))), outputs(model))
    if hasattr(model, "summary"):
        assert loaded.summary() == model.summary()


def test_a_loaded_model_does_all_that_a_fitted_one_does(models, path):
    model = models["auto-stack-regressor"]
    loaded = again(model, path)
    assert_same(loaded.predict_interval(VIEWS), model.predict_interval(VIEWS))
    assert_same(*(ss.importance(m, VIEWS, Y, random_state=0) for m in (loaded, model)))
    assert_array_equal(outputs(clone(loaded).fit(VIEWS, Y)), outputs(model))
    assert_array_equal(outputs(loaded.fit(VIEWS, Y)), outputs(model))
    assert_array_equal(outputs(again(clone(model), path).fit(VIEWS, Y)), outputs(model))


def test_a_new_process_predicts_bit_for_bit(models, tmp_path):
    for name, model in models.items():
        save(model, tmp_path / f"{name}.sstack")
    script = (
        "import runpy, sys, pathlib, numpy, sstack_py\n"
        "outputs = runpy.run_path(sys.argv[1])['outputs']\n"
        "for path in pathlib.Path(sys.argv[2]).glob('*.sstack'):\n"
        "    numpy.save(path.with_suffix('.npy'), outputs(sstack_py.load(path)))"
    )
    command = [sys.executable, "-c", script, FORMAT1 / "write.py", tmp_path]
    subprocess.run(command, cwd=ROOT, check=True)
    for name, model in models.items():
        assert_array_equal(np.load(tmp_path / f"{name}.npy"), outputs(model))


def test_a_bsmodel_alone_and_shared_objects(models, path):
    loaded = again(models["bsstack"].BSmodel, path)
    assert_array_equal(outputs(loaded), outputs(models["bsstack"]))
    assert loaded.fNames[0] is loaded.RFn[0].schema_.columns
    first, second = again(models["multi-view-stack"], path).members_[-2:]
    assert first.predictor.preparation is second.predictor.preparation


def test_classes_have_not_drifted_from_the_format():
    for name, kind in SAVED_KINDS.items():
        made_by, listed = kind.made_by, set(kind.arguments.split())
        if name != "survival":  # Its fields serve scoring, and a model's are empty.
            assert set(inspect.signature(made_by).parameters) == listed, name
    estimators = {getattr(ss, name) for name in ss.__all__ if hasattr(getattr(ss, name), "fit")}
    assert estimators <= {kind.made_by for kind in SAVED_KINDS.values()}


def arrays_outside_trees(path):
    trees = [entry for entry in contents_of(path)["objects"] if entry["kind"] == "trees"]
    theirs = {f"{part['ref']}.npy" for one in trees for part in one.values() if part != "trees"}
    with zipfile.ZipFile(path) as archive:
        names = [name for name in set(archive.namelist()) - theirs if name.endswith(".npy")]
        return [np.load(io.BytesIO(archive.read(name))) for name in names]


@pytest.mark.parametrize("name", EXPECTED)
def test_by_default_no_training_sample_is_saved_and_none_is_needed(models, name, path):
    model, loaded = models[name], again(models[name], path, training_data=False)
    assert not any(f'"{sample}"'.encode() in path.read_bytes() for sample in Y.index)
    if name != "multi-view-stack":  # Its nearest-neighbour member keeps the rows of one view.
        assert not [a.shape for a in arrays_outside_trees(path) if {36, 48} & set(a.shape[-2:])]
    assert_array_equal(outputs(loaded), outputs(model))
    if hasattr(model, "summary"):
        assert loaded.summary() == model.summary()
        alone = {"clinic": VIEWS["clinic"]}
        assert_same(loaded.predict(alone), model.predict(alone))
    assert "not held" in describe(path)


@pytest.mark.parametrize(
    ("name", "attribute"),
    [
        ("forest-regressor", "oob_prediction_"),
        ("bootstrap-stack", "overlap_"),
        ("bandit-boosting", "sample_weights_"),
        ("multi-view-stack", "held_out_"),
        ("bsstack", "Overlap"),
    ],
)
def test_what_was_left_out_says_how_to_keep_it(models, name, attribute, path):
    loaded = again(again(models[name], path, training_data=False), path)
    assert not hasattr(loaded, attribute)
    with pytest.raises(InputError, match="training_data=True"):
        getattr(loaded, attribute)


def test_every_estimator_is_kept_whole_and_no_new_attribute_is_forgotten(path):
    for model in runpy.run_path(str(FORMAT1.with_name("format2") / "write.py"))[
        "fit_models"
    ]().values():
        if isinstance(model, MemberModel):
            assert vars(again(model, path)).keys() == vars(model).keys()
            save(model, path)
            assert b'"P20"' not in path.read_bytes()


def test_bytes_hold_the_whole_model(models):
    model = models["bootstrap-stack"]
    assert_same(from_bytes(bytearray(to_bytes(model))), model)
    with pytest.raises(InputError, match="truncated or damaged"):
        from_bytes(to_bytes(model)[:-30])


def test_describe(models, path):
    save(models["multi-view-stack"], path, training_data=True)
    lines = describe(path).splitlines()
    assert lines[0] == f"Saved by sstack_py {ss.__version__} in format 3."
    assert lines[1].endswith("fitted on 48 samples, predicts classes: 'high', 'low'.")
    assert lines[3] == "View 'rna': 3 feature(s), 'g1', 'g2', 'g3'."
    assert lines[4].endswith(": held.")
    assert lines[5].startswith("Member(s) 'KNN_rna' hold training samples' features")
    assert describe(models["bsstack"]).startswith("A stack of 2 forests")


@pytest.mark.parametrize(
    "ids",
    [
        pd.RangeIndex(48),
        pd.Index(np.arange(48) * 3, name="id"),
        pd.Index(range(48), dtype="Int64"),
        pd.Index(Y.index, dtype="string"),
        pd.Index(Y.index, dtype=object),
        pd.CategoricalIndex(Y.index),
        pd.DatetimeIndex(pd.date_range("2020-03-01", periods=48, tz="Europe/Rome"), freq=None),
        pd.period_range("2020-01", periods=48, freq="M"),
        pd.Index([datetime.date(2000 + year, 1, 1) for year in range(48)]),
    ],
    ids=lambda ids: str(ids.dtype),
)
def test_ids_of_any_type(ids, path):
    model = ss.ForestRegressor(2, random_state=0).fit(VIEWS["clinic"].set_axis(ids), Y.to_numpy())
    assert_same(again(model, path), model)


@pytest.mark.parametrize("pair", [(False, True), (3, 7), (1.0, 2.0), ("nan", "é\n"), (b"a", b"b")])
@pytest.mark.parametrize("dtype", [None, "category"])
def test_labels_of_any_type(pair, dtype, path):
    labels = pd.Series([pair[label == "high"] for label in LABELS], LABELS.index, dtype)
    model = ss.ForestClassifier(2, class_weight={pair[0]: 2.0}, random_state=0).fit(VIEWS, labels)
    assert_same(again(model, path).predict(VIEWS), model.predict(VIEWS))


@pytest.mark.parametrize("seeder", [np.random.RandomState, np.random.default_rng])
def test_views_and_seeds_as_objects(seeder, path):
    table = ss.join_views(VIEWS)
    views = {"a": slice(0, 2), "b": table.columns[2:4], "c": range(4, 5)}
    model = ss.AutoStackRegressor(n_estimators=np.int64(3), views=views, random_state=seeder(1))
    loaded = again(model.fit(table, Y), path)
    assert_same(loaded.views, views)
    assert_array_equal(loaded.fit(table, Y).predict(table), model.fit(table, Y).predict(table))


def test_users_estimators(path):
    words = make_column_selector(dtype_exclude="number")
    encoder = make_column_transformer((OneHotEncoder(), words), remainder="passthrough")
    stopping = HistGradientBoostingClassifier(max_iter=2, early_stopping=True, scoring="roc_auc")
    learners = {
        "clinic": [make_pipeline(encoder, LogisticRegression()), ss.ForestClassifier(2)],
        "rna": {
            "ours within theirs": make_pipeline(StandardScaler(), ss.ForestClassifier(2)),
            "search": GridSearchCV(SVC(), {"C": [1, 2]}, cv=KFold(2), scoring="accuracy"),
            "trees": make_pipeline(SelectKBest(k=1), RandomForestClassifier(2)),
            "boosting": make_pipeline(stopping),
            "neighbours": KNeighborsClassifier(3),
        },
    }
    model = ss.MultiViewStackClassifier(
        learners=learners, final_estimator=LogisticRegression(), cv=2, random_state=0, n_jobs=1
    ).fit(VIEWS, LABELS)
    loaded = again(model, path)
    assert_same(loaded.predict_members(VIEWS), model.predict_members(VIEWS))
    assert_array_equal(outputs(clone(loaded).fit(VIEWS, LABELS)), outputs(model))
    assert b"sstack_py." not in path.read_bytes()


def test_the_papers_learners_with_categories_and_early_stopping(path):
    model = ss.MultiViewStackClassifier(cv=2, random_state=0, n_jobs=1).fit(VIEWS, LABELS)
    assert_same(again(model, path).predict_members(VIEWS), model.predict_members(VIEWS))
    assert "skops" not in [entry["kind"] for entry in contents_of(path)["objects"]]


def doubled(X):
    return 2 * X


def stack_of(estimator):
    return ss.BootstrapStackRegressor(estimator=estimator, resamples=2, n_jobs=1).fit(VIEWS, Y)


def test_users_own_code_must_be_trusted_by_name(path):
    model = stack_of(make_pipeline(FunctionTransformer(doubled), Ridge()))
    with pytest.raises(InputError, match=r"trusted=\['.*doubled'\]"):
        save(model, path)
    assert not list(path.parent.iterdir())
    assert_array_equal(outputs(again(model, path, trusted=[doubled])), outputs(model))
    with pytest.raises(InputError, match=r"doubled.*would import and run"):
        load(path)
    model = stack_of(make_pipeline(FunctionTransformer(lambda X: X), Ridge()))
    with pytest.raises(InputError, match="cannot be saved"):
        save(model, path, trusted=[f"{__name__}.<lambda>"])


def halved(X):
    return X / 2


def test_the_suggested_trust_is_complete(path):
    model = stack_of(make_pipeline(*map(FunctionTransformer, [doubled, halved]), Ridge()))
    with pytest.raises(InputError) as refusal:
        save(model, path, trusted=[doubled])
    assert_array_equal(outputs(again(model, path, **refusal.value.remedy)), outputs(model))


@pytest.mark.parametrize("member", [TweedieRegressor(), GradientBoostingRegressor(n_estimators=2)])
def test_estimators_that_keep_their_loss(member, path):
    model = stack_of(member)
    assert_array_equal(outputs(again(model, path)), outputs(model))


@pytest.mark.parametrize(
    ("library", "name", "settings"),
    [
        ("lightgbm", "LGBMRegressor", {"verbose": -1, "min_child_samples": 3, "n_jobs": 1}),
        ("xgboost", "XGBRegressor", {"n_jobs": 1}),
        ("catboost", "CatBoostRegressor", {"verbose": 0, "allow_writing_files": False}),
    ],
)
def test_other_libraries_members_save_with_the_suggested_trust(library, name, settings, path):
    model = stack_of(getattr(pytest.importorskip(library), name)(n_estimators=3, **settings))
    with pytest.raises(InputError, match=f"trusted=.*{name}") as refusal:
        save(model, path)
    assert_array_equal(outputs(again(model, path, **refusal.value.remedy)), outputs(model))
    assert b'"predictions"' in path.read_bytes()


def test_a_users_member_loads_under_any_version_that_predicts_alike(path, monkeypatch):
    model = stack_of(make_pipeline(StandardScaler(), DecisionTreeRegressor()))
    save(model, path)
    written = sklearn.__version__
    monkeypatch.setattr(sklearn, "__version__", "9.0")
    assert_array_equal(outputs(load(path)), outputs(model))

    monkeypatch.setattr(StandardScaler, "transform", lambda self, X: X - self.mean_)
    with pytest.raises(InputError, match=f"no longer gives.*pip install scikit-learn=={written}"):
        load(path)
    monkeypatch.setattr(StandardScaler, "transform", lambda self, X: self.renamed_)
    with pytest.raises(InputError, match=r"fails to predict.*renamed_"):
        load(path)


def test_a_users_function_that_has_changed_is_noticed(path, monkeypatch):
    model = stack_of(make_pipeline(FunctionTransformer(doubled), Ridge()))
    save(model, path, trusted=[doubled])
    monkeypatch.setattr(doubled, "__code__", halved.__code__)
    with pytest.raises(InputError, match=r"no longer gives.*code of your own"):
        load(path, trusted=[doubled])


def encoded_then(model):
    words = make_column_selector(dtype_exclude="number")
    encoder = make_column_transformer((OneHotEncoder(), words), remainder=StandardScaler())
    return make_pipeline(encoder, model)


@pytest.mark.parametrize(
    "wrap",
    [
        encoded_then,
        lambda model: FixedThresholdClassifier(model, threshold=0.2, pos_label="high"),
        lambda model: FixedThresholdClassifier(
            FrozenEstimator(model.fit(*ss.join_views(VIEWS, LABELS))), threshold=0.8
        ),
        lambda model: TunedThresholdClassifierCV(
            encoded_then(model), scoring=make_scorer(f1_score, pos_label="high"), cv=2
        ),
    ],
    ids=["pipeline", "fixed threshold", "frozen", "tuned threshold"],
)
def test_wrappers_around_our_estimators(wrap, path, monkeypatch):
    table, labels = ss.join_views(VIEWS, LABELS)
    model = wrap(ss.ForestClassifier(9, random_state=0)).fit(table, labels)
    save(model, path)
    assert b'"S01"' not in path.read_bytes()
    monkeypatch.setattr(sklearn, "__version__", "9.0")
    loaded = load(path)
    assert type(loaded) is type(model)
    assert_array_equal(loaded.predict(table), model.predict(table))
    assert_array_equal(loaded.predict_proba(table), model.predict_proba(table))
    assert "ForestClassifier, fitted on 48" in describe(path)


def test_only_models_are_saved(models, path):
    for model, target in [
        (make_pipeline(Ridge()), path),
        ({"a": 1}, path),
        (path, models["bsstack"]),
    ]:
        with pytest.raises(InputError, match="takes an estimator of sstack_py"):
            save(model, target)
    with pytest.raises(InputError, match="a folder that exists"):
        save(models["bsstack"], path / "inner")


def test_a_failed_save_leaves_the_earlier_file(models, path, monkeypatch):
    save(models["forest-regressor"], path)
    before = path.read_bytes()

    def disk_full(file, *arguments, **options):
        file.write(b"half")
        raise OSError("No space left on device")

    monkeypatch.setattr(np, "save", disk_full)
    with pytest.raises(OSError, match="No space"):
        save(models["bsstack"], path)
    assert path.read_bytes() == before
    assert list(path.parent.iterdir()) == [path]


def test_the_next_save_clears_a_killed_ones_draft_but_not_a_running_ones(models, path):
    script = (
        "import os, pathlib, sys, sstack_py._paths as paths\n"
        "with paths.replacing(pathlib.Path(sys.argv[1])): os._exit(0)"
    )
    subprocess.run([sys.executable, "-c", script, path], cwd=ROOT, check=True)
    (abandoned,) = path.parent.iterdir()
    with replacing(other := path.with_name("other")) as file:
        save(models["bsstack"], path)
        file.write(b"whole")
    assert sorted(path.parent.iterdir()) == [path, other] and not abandoned.exists()
    assert other.read_bytes() == b"whole"


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions")
def test_permissions_and_links_are_as_for_any_file(models, path):
    plain, link = path.with_name("plain"), path.with_name("latest")
    plain.touch()
    save(models["bsstack"], path)
    assert path.stat().st_mode == plain.stat().st_mode
    path.chmod(0o640)
    link.symlink_to(path)
    save(models["forest-regressor"], link)
    assert link.is_symlink() and path.stat().st_mode & 0o777 == 0o640
    assert isinstance(load(path), ss.ForestRegressor)


def test_truncated_flipped_and_foreign_files(models, path):
    with pytest.raises(InputError, match="There is no file"):
        load(path)
    save(models["forest-regressor"], path)
    whole = path.read_bytes()
    at = whole.index(models["forest-regressor"].members_[0].predictor.trees.leaves.tobytes())
    np.savez(other_zip := io.BytesIO(), a=[1])
    for data, message in [
        (whole[:-30], "truncated or damaged"),
        (whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :], "damaged.*CRC"),
        (b"", "not a model file"),
        (pickle.dumps(models["forest-regressor"]), "not a model file"),
        (other_zip.getvalue(), "not a model file"),
    ]:
        path.write_bytes(data)
        with pytest.raises(InputError, match=message):
            load(path)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 4, "sstack_py": "3.0"}, "has format 4.*Upgrade to sstack_py 3.0"),
        ({"objects": [{"kind": "numbers", "novel": 1}]}, "unknown fields"),
        ({"format": "other"}, "not a model file"),
        ({"objects": [{"kind": "novel"}]}, "unknown kind 'novel'"),
        ({"objects": [{"kind": "list", "items": [{"ref": 0}]}]}, "leads nowhere"),
        ({"objects": [{"kind": "list", "items": []}]}, "holds no model"),
    ],
)
def test_unusable_contents(models, path, change, message):
    save(models["forest-regressor"], path)
    rewrite(path, "model.json", json.dumps(contents_of(path) | change))
    with pytest.raises(InputError, match=message):
        load(path)


@pytest.mark.parametrize(
    ("dtype", "message"), [("<f8", "declares 8,000,000,000,000 bytes but has 0"), ("O", "objects")]
)
def test_arrays_are_checked_before_they_are_allocated(models, path, dtype, message):
    save(models["forest-regressor"], path)
    header = {"descr": dtype, "fortran_order": False, "shape": (10**12,)}
    np.lib.format.write_array_header_1_0(data := io.BytesIO(), header)
    kinds = [entry["kind"] for entry in contents_of(path)["objects"]]
    rewrite(path, f"{kinds.index('array')}.npy", data.getvalue())
    with pytest.raises(InputError, match=message):
        load(path)


def test_an_entry_larger_than_its_file(path):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("model.json", "{}")
        archive.getinfo("model.json").file_size = 10**9
    with pytest.raises(InputError, match="declares 1,000,000,000 bytes"):
        load(path)


@pytest.mark.parametrize(
    ("field", "damage", "message"),
    [
        ("roots", lambda t: t.roots + len(t.children), "roots are out of range"),
        ("roots", lambda t: t.roots[:0], "roots are out of range"),
        ("children", lambda t: t.children.astype(np.int64), "children have the wrong type"),
        ("children", lambda t: np.minimum(t.children, 1), "children are out of range"),
        ("children", lambda t: t.children * 1000, "children are out of range"),
        ("rules", lambda t: np.where(t.children, t.rules + 20, t.rules), "features are out of"),
        ("rules", lambda t: np.where(t.children, t.rules, -1), "leaves are out of range"),
        ("thresholds", lambda t: t.thresholds[1:], "uneven"),
        ("thresholds", lambda t: t.thresholds * np.nan, "subsets are out of range"),
        ("leaves", lambda t: t.leaves[:-1], "leaves are out of range"),
        ("leaves", lambda t: t.leaves[:, :0], "do not fit the outcome"),
        ("children", lambda t: (t.children > 0) * t.children.max(), "do not form trees"),
        ("right_shares", lambda t: t.right_shares[1:], "shares are uneven"),
        ("subsets", lambda t: t.subsets[:, :0], "do not fit the levels"),
    ],
)
def test_damaged_trees_are_refused(path, field, damage, message):
    model = ss.ForestRegressor(3, max_features=None, random_state=0).fit(VIEWS, Y)
    (member,) = model.members_
    trees = member.predictor.trees._replace(**{field: damage(member.predictor.trees)})
    model.members_ = [dataclasses.replace(member, predictor=type(member.predictor)(trees))]
    with pytest.raises(InputError, match=message):
        again(model, path)


def test_damaged_scikit_learn_trees_are_refused(path):
    model = stack_of(DecisionTreeRegressor(max_depth=2))
    model.members_[0].predictor.estimator.tree_.children_left[0] = 99
    with pytest.raises(InputError, match="scikit-learn tree is out of range"):
        again(model, path)
