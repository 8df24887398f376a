"""Survival curves against known truths: from any views, with crossing hazards and odd times."""

import numpy as np
import pandas as pd
import pytest

import sstack_py as ss
from benchmarks.promises import checked
from benchmarks.studies import SURVIVAL, Study
from sstack_py.saving import from_bytes, to_bytes

pytestmark = pytest.mark.parametrize("kind", [ss.AutoStackSurvival, ss.ForestSurvival])


def cohort(n, seed, draw_times):
    rng = np.random.default_rng(seed)
    ids = [f"S{number}" for number in range(n)]
    views = {
        name: pd.DataFrame(rng.normal(size=(n, 4)), ids).add_prefix("x")
        for name in ("clinic", "omics")
    }
    times = draw_times(views["clinic"]["x0"], views["omics"]["x0"], rng.exponential(size=n))
    followed = rng.uniform(3, 12, n).round()
    y = pd.DataFrame({"time": np.minimum(times, followed), "event": times <= followed}, ids)
    return views, y, pd.Series(times, ids)


def strong_omics(clinic, omics, needed):
    return needed * 3 / np.exp(0.5 * clinic + 1.5 * omics)


def fitted(kind, views, y, **options):
    return kind(n_estimators=100, random_state=0, **options).fit(views, y)


def misses(model, views, times, at):
    curves = model.predict_survival(views, at)
    return curves - pd.DataFrame({time: times > time for time in curves})


def test_curves_from_one_view_are_the_mixture_over_the_other(kind):
    (views, y, _), (new, _, times) = cohort(1500, 0, strong_omics), cohort(5000, 1, strong_omics)
    model = fitted(kind, views, y)
    for names in (["clinic"], ["omics"], ["clinic", "omics"]):
        found = misses(model, {name: new[name] for name in names}, times, [1, 3, 6])
        assert found.mean().abs().max() < 0.035, names
    assert abs(model.predict(new).mean()) < 0.1


def test_hazards_that_cross_give_each_group_its_own_curve(kind):
    def crossing(clinic, omics, needed):
        early, late = np.where(clinic > 0, 0.5, 0.03), np.where(clinic > 0, 0.08, 0.35)
        return np.where(needed < early, needed / early, 1 + (needed - early) / late)

    (views, y, _), (new, _, times) = cohort(1500, 0, crossing), cohort(5000, 1, crossing)
    for one in (views, new):
        one["clinic"]["x0"] = 1.0 * (one["clinic"]["x0"] > 0)
    model = fitted(kind, views, y)
    found = misses(model, new, times, [1, 3, 7]).groupby(new["clinic"]["x0"]).mean()
    assert found.abs().max(axis=None) < 0.05  # After a year the truth is 0.97 and 0.61.
    again = from_bytes(to_bytes(model, training_data=False))
    pd.testing.assert_frame_equal(
        again.predict_survival(new, [1]), model.predict_survival(new, [1])
    )


def test_whole_years_give_the_worst_fifth_its_observed_survival(kind):
    def yearly(clinic, omics, needed):
        return np.ceil(needed / np.exp(clinic + 0.5 * omics))

    (views, y, _), (new, _, times) = cohort(1500, 0, yearly), cohort(5000, 1, yearly)
    model = fitted(kind, views, y)
    fifths = pd.qcut(model.predict(new), 5, labels=False)
    assert misses(model, new, times, [1, 2]).groupby(fifths).mean().abs().max(axis=None) < 0.06


@pytest.mark.parametrize("event", [False, True])
def test_one_absurd_time_changes_no_curve(kind, event):
    views, y, _ = cohort(300, 0, strong_omics)
    last, curves = y["time"].idxmax(), []
    for time in (13, 999_999):
        y.loc[last] = time, event
        with ss.unchecked():
            curves.append(fitted(kind, views, y).predict_survival(views, [0.5, 2, 6]))
    assert (curves[0] - curves[1]).abs().mean(axis=None) < 0.005


def test_a_view_without_signal_scores_about_half_held_out(kind):
    scores = []
    for seed in range(8):
        rng = np.random.default_rng(seed)
        _, y, _ = cohort(90, seed, strong_omics)
        mutations = pd.DataFrame(1.0 * (rng.random((90, 60)) < 0.02), y.index).add_prefix("m")
        model = fitted(kind, {"mutations": mutations}, y)
        table = model.member_table() if "summary" in model.abilities else None
        scores.append(
            model.oob_score_ if table is None else table["held_out_concordance"]["forest"]
        )
    assert 0.42 < np.mean(scores) < 0.56


def test_the_promises_hold_over_a_few_generated_studies(kind):
    fixed = {"outcome": SURVIVAL, "n_samples": 500, "n_views": 3, "repeated": False}
    studies = [Study.random(seed, **fixed) for seed in range(4)]
    table = checked(studies, n_jobs=1, kind=kind, refit=False)
    means = table.groupby(["promise", "views"])["value"].mean()
    assert means["bias"].abs().max() < 0.03
    fifths = table.query("promise == 'bias in a fifth'").groupby("part")["value"].mean()
    if kind is ss.ForestSurvival and 0.05 <= fifths.abs().max() < 0.06:
        pytest.xfail("the lone forest misses this promise, as docs/limits.md says")
    assert fifths.abs().max() < 0.05


def test_risk_groups_are_cut_at_the_held_out_risks_and_saved(kind):
    views, y, _ = cohort(300, 0, strong_omics)
    model = fitted(kind, views, y)
    assert model.held_out_groups_.value_counts().tolist() == [100, 100, 100]
    again = from_bytes(to_bytes(fitted(kind, views, y, risk_quantiles=[0.9]), training_data=False))
    (cutoff,) = again.risk_cutoffs_
    assert cutoff == np.sort(model.held_out_risks_["risk"])[269]
    assert (again.predict_group(views) == "high").equals(
        (model.predict(views) > cutoff).rename("group")
    )
    with pytest.raises(
        ss.InputError, match="risk_quantiles must be rising numbers between 0 and 1"
    ):
        fitted(kind, views, y, risk_quantiles=[33, 67])
