"""What users saved with earlier releases must open, and answer as it did."""

import json
import os
import pickle
import runpy
from decimal import Decimal
from pathlib import Path

import pandas as pd
import pytest
import sklearn
from numpy.testing import assert_allclose

import sstack_py as ss
from sstack_py.saving import from_bytes, from_release_1_pickle, to_bytes

FORMAT1 = Path(__file__).parent / "fixtures" / "format1"
outputs = runpy.run_path(str(FORMAT1 / "write.py"))["outputs"]
answers = runpy.run_path(str(FORMAT1 / "write_more.py"))["answers"]
EXPECTED = json.loads((FORMAT1 / "expected.json").read_text())
EXPECTED_MORE = json.loads((FORMAT1 / "expected_more.json").read_text())
FORMAT2 = FORMAT1.with_name("format2")
LATER = {
    folder.name: (
        folder,
        runpy.run_path(str(folder / "write.py"))["answers"],
        json.loads((folder / "expected.json").read_text()),
    )
    for folder in (FORMAT2, FORMAT2.with_name("format3"))
}
answers_2_more = runpy.run_path(str(FORMAT2 / "write_more.py"))["answers"]
EXPECTED_2_MORE = json.loads((FORMAT2 / "expected_more.json").read_text())


def and_saved_again(model):
    return [model, from_bytes(to_bytes(model, training_data=False))]


def assert_answers_as_before(model, name):
    expected = EXPECTED_MORE[name]["answers"]
    found = answers(model, EXPECTED_MORE[name]["n_views"])
    assert found.keys() == expected.keys()
    if name.startswith("auto"):
        # Release 0.1.0 was biased for the patterns that training lacked; test_auto.py has those.
        expected = {key: value for key, value in expected.items() if key.endswith(", seen")}
    for key, value in expected.items():
        if key == "summary":
            assert found[key].splitlines()[1] == value.splitlines()[1]
        elif key == "member_table":
            table = pd.DataFrame(**value)
            pd.testing.assert_frame_equal(pd.DataFrame(**found[key])[table.columns], table)
        else:
            assert_allclose(found[key], value, rtol=1e-8, atol=1e-10, err_msg=key)


@pytest.mark.parametrize("name", EXPECTED)
def test_each_estimator_of_format_1(name):
    for model in and_saved_again(ss.load(FORMAT1 / f"{name}.sstack")):
        assert_allclose(outputs(model)[::4], EXPECTED[name], rtol=1e-9, atol=1e-12)


@pytest.mark.parametrize("name", EXPECTED_MORE)
def test_intervals_unseen_patterns_and_summaries_of_format_1(name):
    if name == "multi-view-own-forest" and not sklearn.__version__.startswith("1.9."):
        pytest.skip("A user's own forest is refused under another version; see the next test.")
    for model in and_saved_again(ss.load(FORMAT1 / f"{name}.sstack")):
        assert_answers_as_before(model, name)


def test_only_a_users_member_with_private_state_is_tied_to_its_version(monkeypatch):
    monkeypatch.setattr(sklearn, "__version__", "9.0")
    for name in ("multi-view-default", "auto-own-member"):
        assert_answers_as_before(ss.load(FORMAT1 / f"{name}.sstack"), name)
    with pytest.raises(ss.InputError, match=r"pip install scikit-learn==1\.9\.1"):
        ss.load(FORMAT1 / "multi-view-own-forest.sstack")


def test_format_1_keeps_its_training_data():
    assert ss.load(FORMAT1 / "forest-decimal-ids.sstack").oob_samples_[1] == Decimal("0.25")
    assert ss.load(FORMAT1 / "forest-period-ids.sstack").oob_samples_[1] == pd.Period("2020-02")
    assert len(ss.load(FORMAT1 / "bootstrap-stack.sstack").overlap_) == 36
    assert ss.load(FORMAT1 / "multi-view-default.sstack").held_out_.shape == (15, 72, 2)
    assert ss.load(FORMAT1 / "bsstack.sstack").Act.shape == (36, 3)


@pytest.mark.parametrize("name", ["multi-view-default", "auto-own-member", "forest-period-ids"])
def test_the_pickles_in_r_fits(name):
    pytest.importorskip("pyarrow")  # pandas kept the fixtures' text in it.
    model = from_release_1_pickle(bytearray((FORMAT1 / f"{name}.pickle").read_bytes()))
    assert_answers_as_before(model, name)
    assert_answers_as_before(from_bytes(to_bytes(model)), name)


def test_a_pickle_of_something_else_is_refused_without_being_run(tmp_path):
    class Other:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "made"),)

    with pytest.raises(ss.InputError, match="holds no model"):
        from_release_1_pickle(pickle.dumps(Other()))
    assert not (tmp_path / "made").exists()


@pytest.mark.parametrize(("version", "name"), [(v, name) for v in LATER for name in LATER[v][2]])
def test_files_of_later_formats(version, name):
    folder, answers, expected = LATER[version]
    for model in and_saved_again(ss.load(folder / f"{name}.sstack")):
        found = answers(model)
        assert found.keys() == expected[name].keys()
        for key, value in expected[name].items():
            assert_allclose(found[key], value, rtol=1e-6, atol=1e-9, err_msg=key)


@pytest.mark.parametrize("version", LATER)
def test_every_estimator_has_a_file_of_each_later_format(version):
    estimators = {getattr(ss, name) for name in ss.__all__ if hasattr(getattr(ss, name), "fit")}
    assert estimators <= {type(ss.load(path)) for path in LATER[version][0].glob("*.sstack")}


@pytest.mark.parametrize("name", EXPECTED_2_MORE)
def test_every_route_of_the_blend_of_format_2(name):
    for model in and_saved_again(ss.load(FORMAT2 / f"{name}.sstack")):
        assert_allclose(answers_2_more(model, name), EXPECTED_2_MORE[name], rtol=1e-6)
