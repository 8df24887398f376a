"""The formulas for censored times, against R's survival and against brute force."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import minimize
from scipy.stats import CensoredData, ecdf

from sstack_py.outcomes import AtHorizon, Survival, cox_slope
from sstack_py.outcomes._hazard import (
    BaselineHazard,
    RiskSets,
    kalbfleisch_prentice_steps,
    kaplan_meier,
    proportional_hazards,
)

Y = np.array([[1, 1, 1, 2, 2, 2, 2, 3, 4, 4, 5, 6.0], [1, 1, 0, 1, 1, 1, 0, 1, 0, 1, 1, 0]]).T
RISKS = np.array([1.2, 0.3, -0.4, 0.8, -1.0, 0.1, 0.5, -0.2, 0.0, 0.9, -0.7, -1.5])
WEIGHTS = np.array([1, 2, 1, 0.5, 3, 1, 1, 2, 1, 1, 0.5, 2])
# R 4.5, survival 3.8: fit <- coxph(Surv(time, event) ~ risk, weights = w, init = 1, iter.max = 0)
# survfit(fit, newdata = data.frame(risk = 0), stype = 1)$surv
R_SURVIVAL = [0.809380472, 0.489026965, 0.325884378, 0.226325803, 0.092866213, 0.092866213]


def test_the_baseline_is_rs_with_ties_and_weights():
    steps = kalbfleisch_prentice_steps(RiskSets(Y), Y[:, 1], RISKS, WEIGHTS)
    assert_allclose(np.exp(-steps.cumsum()), R_SURVIVAL, rtol=1e-6)
    saved = BaselineHazard.of(Y, RISKS, WEIGHTS)
    assert_allclose(saved.survival(np.zeros(1), np.arange(1, 7) + 0.0)[0, :2], R_SURVIVAL[:2], 1e-6)
    assert_allclose(saved.survival(np.zeros(1), np.arange(3, 6) + 0.5)[0], R_SURVIVAL[2:5], 1e-6)


def test_kaplan_meier_is_scipys_and_a_weight_is_a_repeat():
    counts = np.array([np.ones(12, int), np.arange(12) % 3])
    for weights, found in zip(counts, kaplan_meier(Y, counts)(np.arange(7)), strict=True):
        time, event = Y.repeat(weights, axis=0).T
        expected = ecdf(CensoredData.right_censored(time, event == 0)).sf.evaluate(np.arange(7))
        assert_allclose(found, expected)


def test_equal_risks_give_kaplan_meiers_curve_even_if_the_last_all_die():
    y = np.r_[Y, [[7, 1], [7, 1]]]
    steps = kalbfleisch_prentice_steps(RiskSets(y), y[:, 1], np.zeros(14), np.ones(14))
    assert_allclose(np.exp(-steps.cumsum()), kaplan_meier(y).values, atol=1e-8)


def test_the_coefficients_maximise_the_likelihood_of_grouped_times():
    covariates, prior, sds = np.array([RISKS, WEIGHTS]), np.array([1, 0.0]), np.array([0.5, 2])
    time, event = Y[:, 0].astype(int), Y[:, 1]

    def loss(free):
        ratios, steps = np.exp(free[:2] @ covariates), np.r_[0, np.exp(free[2:]), 0]
        before, last = steps.cumsum()[time - 1] * ratios, steps[time] * ratios
        chances = np.exp(-before) * np.where(event, 1 - np.exp(-last), np.exp(-last))
        return -WEIGHTS @ np.log(chances) + (((free[:2] - prior) / sds) ** 2).sum() / 2

    expected = minimize(loss, np.zeros(7), tol=1e-10).x[:2]
    assert proportional_hazards(Y, covariates, WEIGHTS, prior, sds) == pytest.approx(
        expected, abs=1e-3
    )


def test_the_calibration_slope_averages_the_log_hazards_or_is_at_the_horizon():
    early, late = np.exp(RISKS), np.exp(RISKS[::-1] + RISKS)  # Each sample's hazard in two spans.
    outputs = np.column_stack([RISKS, np.exp(-early / 9), np.exp(-(early + late) / 9)])
    outcome, ones = Survival(times=np.array([2.0, 5])), np.ones(12)
    expected = cox_slope(Y, np.log(early * late) / 2, ones)
    assert outcome.score("calibration_slope", Y, outputs) == pytest.approx(expected, abs=1e-4)
    cut = np.column_stack([np.minimum(Y[:, 0], 2), Y[:, 1] * (Y[:, 0] <= 2)])
    found = AtHorizon.of(outcome, 2.0).score("calibration_slope", Y, outputs)
    assert found == pytest.approx(cox_slope(cut, RISKS, ones), abs=1e-4)
