import numpy as np
import pandas as pd
import pytest

import sstack_py as ss
from benchmarks.findings import OUTCOMES, with_echo
from sstack_py.explanation import _view_value


@pytest.mark.parametrize("kind", OUTCOMES)
def test_an_echo_predicts_alone_but_gains_nothing(kind):
    X, y, *_ = with_echo(kind, 0)
    X["noise"] = np.random.default_rng(0).normal(size=(200, 3))
    result = ss.view_value(X, y, repeats=2, n_points=0, random_state=0)
    views, sign = result.views.set_index("view"), -1 if kind == "survival" else 1
    assert views["low"]["echo"] <= 0 <= views["high"]["echo"]
    assert views["low"]["other"] > 0 and views.index[0] == "other"
    assert sign * views["alone"]["echo"] < sign * views["alone"]["noise"]
    assert views["n_samples"]["echo"] == np.isfinite(X["echo"][:, 0]).sum()


def test_curves_tell_a_useful_view_from_more_patients():
    rng = np.random.default_rng(0)
    cheap, costly = rng.normal(size=(200, 2)), rng.normal(size=(200, 20))
    y = cheap[:, 0] / 3 + costly.sum(axis=1) / 2 + rng.normal(size=200) / 3
    costly[80:] = np.nan
    X, options = {"cheap": cheap, "costly": costly}, {"cv": 4, "repeats": 1, "random_state": 0}
    one, two = (ss.view_value(X, y, n_jobs=n, **options) for n in (1, 2))
    pd.testing.assert_frame_equal(one.curves, two.curves)
    curves = one.curves[one.curves["view"] == "costly"]
    view, patients = (curves[curves["more"] == more] for more in ("view", "patients"))
    assert view[["n_samples", "n_with_view"]].values.tolist() == [[150, 0], [150, 30], [150, 60]]
    assert patients[["n_samples", "n_with_view"]].values.tolist() == [[30, 30], [90, 30], [150, 30]]
    assert view["value"].is_monotonic_decreasing
    assert view["value"].iloc[-1] == pytest.approx(one.views["together"][0])
    assert view["value"].iloc[-1] < patients["value"].min()


def test_no_fit_has_seen_a_patient_that_it_scores(study, monkeypatch):
    views, y = study
    patients = pd.Series(np.arange(120) // 3, y.index)
    predict, fit, seen = _view_value._predict_from_design, _view_value.fit_autostack, []
    splits = [
        (np.flatnonzero(patients % 2 == k), np.flatnonzero(patients % 2 != k)) for k in (0, 1)
    ]

    def watched_fit(data, outcome, seed):
        seen.append(set(patients[data.table.samples]))
        assert len(data.y) == 3 * len(seen[-1])
        return fit(data, outcome, seed)

    def watched_design(study, split, seed, design):
        outputs = predict(study, split, seed, design)
        assert not seen[-1] & set(patients[study.data.table.samples[split.test]])
        return outputs

    monkeypatch.setattr(_view_value, "fit_autostack", watched_fit)
    monkeypatch.setattr(_view_value, "_predict_from_design", watched_design)
    ss.view_value(views, y, patients, cv=splits, random_state=0, n_jobs=1)
    assert seen[:2] == [set(range(0, 40, 2)), set(range(1, 40, 2))] and len(seen) > 2


def test_a_single_view_is_set_against_no_features(study):
    views, y = study
    (row,) = ss.view_value(views["lipid"], y, repeats=1, n_points=0).views.itertuples()
    assert row.alone == row.together
    assert row.alone + row.gain == pytest.approx(y[:60].var(), rel=0.1)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("n_jobs", [1, 2])
def test_only_a_view_that_is_really_too_small_is_noted(n_jobs):
    rng = np.random.default_rng(0)
    cheap, costly = rng.normal(size=(2, 60, 2))
    X, y = {"cheap": cheap, "costly": costly}, cheap[:, 0] + costly[:, 0]
    options = {"cv": 3, "repeats": 1, "random_state": 0, "n_jobs": n_jobs}
    costly[24:] = np.nan
    result = ss.view_value(X, y, **options)
    assert result.curves["n_with_view"].between(1, 9).any() and not result.notes
    costly[9:] = np.nan
    assert "learnt nothing from view(s) 'costly'" in ss.view_value(X, y, **options).notes[0]
