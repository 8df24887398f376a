"""Intervals hold the truth at their level, or are left blank."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import sstack_py as ss
from benchmarks.scores import cohort, coverage
from sstack_py.evaluation import (
    Predictions,
    Scorer,
    Split,
    binned_calibration,
    calibration_table,
    corrected_test,
)
from sstack_py.evaluation._scores import _resamples
from sstack_py.outcomes import Classes, Numbers


def scored(y, outputs, outcome, groups=None):
    scorer = Scorer.of_cohort({"model": Predictions(outputs, outputs)}, y, groups, outcome)
    return scorer.table(np.random.default_rng(0)).set_index("metric")[["value", "low", "high"]]


@pytest.mark.parametrize(("right", "n"), [(14, 15), (12, 12), (0, 4), (160, 200)])
def test_a_share_gets_clopper_and_pearsons_interval(right, n):
    y = np.arange(n) % 2
    calls = np.eye(2)[np.where(np.arange(n) < right, y, 1 - y)]
    found = scored(y, calls, Classes(np.arange(2), 1)).loc["accuracy"]
    exact = stats.binomtest(right, n).proportion_ci(0.95)
    assert found[["low", "high"]].tolist() == pytest.approx(list(exact), abs=0.004)


def test_numbers_get_the_textbooks_95_percent_intervals():
    y, outputs, _ = cohort("regression", 3000, 0, 1, np.random.default_rng(0))
    found, errors = scored(y, outputs, Numbers()), y - outputs[:, 0]
    expected = {
        "mse": 2 * 1.96 * stats.sem(errors**2),
        "mae": 2 * 1.96 * stats.sem(np.abs(errors)),
        "r": np.ptp(stats.pearsonr(y, outputs[:, 0]).confidence_interval(0.95)),
        "calibration_slope": 2 * 1.96 * stats.linregress(outputs[:, 0], y).stderr,
    }
    # A 90% interval would be 16% narrower.
    assert (found["high"] - found["low"]).to_dict() == pytest.approx(expected, rel=0.09)


def test_the_auc_gets_delongs_width_in_a_large_cohort():
    y, outputs, classes = cohort("classification", 2000, 600, 1, np.random.default_rng(0))
    wins = outputs[y == 1, 1, None] > outputs[y == 0, 1]
    error = np.hypot(stats.sem(wins.mean(axis=0)), stats.sem(wins.mean(axis=1)))
    found = scored(y, outputs, classes).loc["auc"]
    assert found["high"] - found["low"] == pytest.approx(2 * 1.96 * error, rel=0.09)


def test_the_corrected_tests_interval_is_students_at_95_percent():
    differences = np.array([0.3, -0.1, 0.2, 0.1, 0.5])
    found = corrected_test(differences, [Split(0, np.arange(80), np.arange(80, 100))] * 5)
    reach = 2.7764 * differences.std(ddof=1) * np.sqrt(1 / 5 + 20 / 80)
    assert [found.low, found.high] == pytest.approx([0.2 - reach, 0.2 + reach], abs=1e-4)


@pytest.mark.parametrize("task", ["classification", "survival"])
def test_intervals_cover_with_a_few_cases(task):
    found = coverage(task, 40, 5, 2, 80)
    assert found.loc["auc", "given"] > 0.9 and found["held"].min() >= 0.9


def test_patients_that_come_again_count_once():
    y, outputs, classes = cohort("classification", 60, 20, 1.5, np.random.default_rng(0))
    again = np.repeat(np.arange(60), 5)
    once, often = scored(y, outputs, classes), scored(y[again], outputs[again], classes, again)
    ratios = (often["high"] - often["low"]) / (once["high"] - once["low"])
    assert ratios.between(0.8, 1.2).all()
    flawless = scored(y[again], np.eye(2)[y[again]], classes, again)
    assert flawless.loc["accuracy", "low"] == pytest.approx(0.025 ** (1 / 60))


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("task", ["regression", "classification", "survival"])
def test_what_a_tiny_stratum_cannot_show_is_blank(task):
    rng = np.random.default_rng(0)
    y, outputs, outcome = cohort(task, 90, 40, 3, rng)
    levels = pd.Categorical(rng.permutation(np.repeat(np.arange(30), np.tile([1, 2, 3, 4, 5], 6))))
    scorer = Scorer.of_cohort({"model": Predictions(outputs, outputs)}, y, None, outcome)
    table = scorer.by("level", levels, scorer.table(rng), rng)
    given = table.dropna(subset="low")
    assert 0 < len(given) < len(table) and (given["high"] - given["low"] > 0.01).all()
    assert given["value"].between(given["low"], given["high"]).all()
    slopes = table[table["metric"] == "calibration_slope"]
    assert not np.isclose(slopes[["value", "low", "high"]].abs(), 10, atol=0.01).any()


def test_a_blank_interval_prints_as_nothing(study):
    views, y = study
    text = ss.compare(views["rna"], y, ["presence"], repeats=1).summary()
    assert text.splitlines()[-1].endswith("]  0.00")


def test_calibration_bars_stay_narrow_when_whole_studies_are_left_out():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(900, 3))
    y, study = X[:, 0] + rng.logistic(size=900) > 0, np.arange(900) % 3
    result = ss.compare(X, y, ["linear"], study, cv=3, random_state=0, n_jobs=1)
    bands = calibration_table(result)
    assert (bands["high"] - bands["low"]).between(0.1, 0.4).all()


def test_calibration_bars_are_wilsons():
    bands = binned_calibration(np.arange(40) % 4 == 0, np.repeat([0.2, 0.3], 20))
    expected = stats.binomtest(5, 20).proportion_ci(0.95, "wilson")
    assert bands.loc[0, ["low", "high"]].tolist() == pytest.approx(list(expected))


def test_the_number_of_batches_does_not_grow_with_the_cohort():
    """Each batch sorts all samples, so more batches for more samples would be quadratic."""
    rng = np.random.default_rng(0)
    assert len({sum(1 for _ in _resamples(np.arange(n), 100, rng)) for n in (25_000, 50_000)}) == 1
