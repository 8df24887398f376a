"""Kaplan-Meier curves of risk groups, with hazard ratios and the log-rank test."""

import numpy as np
import pandas as pd
import pytest

import sstack_py as ss
from sstack_py.evaluation import Predicted
from sstack_py.outcomes import Survival


def groups_of(table, n_groups=None):
    table = table.assign(model="model", sample=np.arange(len(table)))
    return Predicted(predictions=table, levelled=table, outcome=Survival()).risk_groups(
        None, n_groups
    )


def tied(n=150, seed=0):
    rng = np.random.default_rng(seed)
    risks = rng.normal(size=n)
    times, followed = np.ceil(rng.exponential(5 / np.exp(risks))), rng.integers(1, 12, n)
    return pd.DataFrame(
        {"time": np.minimum(times, followed), "event": 1 * (times <= followed), "predicted": risks}
    )


def test_hazard_ratios_and_the_log_rank_test_are_rs(r):
    from rpy2 import robjects

    if not r.has_package("survival"):
        pytest.skip("R lacks the package survival")
    table = tied()
    fit = robjects.r(
        """function(time, event, risk) {
          group <- cut(risk, quantile(risk, 0:3 / 3), include.lowest = TRUE)
          formula <- survival::Surv(time, event) ~ group
          cox <- summary(survival::coxph(formula))
          c(cox$conf.int[, -2], cox$coefficients[, 5], survival::survdiff(formula)$chisq)
        }"""
    )
    *expected, statistic = fit(*(robjects.FloatVector(column) for _, column in table.items()))
    found = groups_of(table)
    ours = found.table[["hazard_ratio", "low", "high", "p_value"]][1:].to_numpy().T.ravel()
    np.testing.assert_allclose(ours, expected, rtol=1e-5)
    np.testing.assert_allclose(found.p_value, np.exp(-statistic / 2), rtol=1e-6)


def test_a_ratio_with_no_finite_value_is_blank():
    table = tied()
    low = table["predicted"] <= table["predicted"].median()
    for without_events in (low, ~low):
        found = groups_of(table.assign(event=table["event"] * ~without_events), 2)
        assert found.table[["hazard_ratio", "low", "high"]].iloc[1].isna().all()
        assert found.p_value < 0.001
    constant = groups_of(table.assign(predicted=0.0))
    assert len(constant.table) == 1 and np.isnan(constant.p_value)


def test_repeated_patients_count_once():
    table = tied().assign(group=np.arange(150))
    once, often = groups_of(table), groups_of(table.loc[table.index.repeat(4)])
    widths = [np.log(one.table["high"] / one.table["low"])[1:].tolist() for one in (once, often)]
    assert widths[1] == pytest.approx(widths[0], rel=0.1)


@pytest.fixture(scope="module")
def fitted():
    X, y = ss.join_views(*ss.datasets.make_survival(200))
    return ss.ForestSurvival(50, random_state=0).fit(X, y), X, y


def test_a_new_cohort_is_cut_where_training_was(fitted):
    model = fitted[0]
    X, y = ss.join_views(*ss.datasets.make_survival(200, random_state=1))  # With the same ids.
    ill = X[model.predict(X) > np.quantile(model.predict(X), 0.4)]
    found = ss.validate(model, ill, y).risk_groups()
    counts = model.predict_group(ill).value_counts(sort=False)
    assert found.table.set_index("group")["n_samples"].to_dict() == counts[counts > 0].to_dict()
    assert found.cutoffs == "training" and counts["high"] > len(ill) / 3 + 10


def test_training_samples_are_placed_by_their_held_out_risks(fitted):
    _, X, y = fitted
    noise = y.sample(frac=1, random_state=0).set_axis(y.index)
    model = ss.ForestSurvival(50, random_state=0).fit(X, noise)
    result = ss.validate(model, X, noise)
    placed = result.predictions.set_index("sample")["risk_group"]
    assert placed.to_dict() == model.held_out_groups_.to_dict()
    assert result.risk_groups().p_value > 0.01 and model.score(X, noise) > 0.7
