import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.model_selection import cross_val_score

import sstack_py as ss
from sstack_py.outcomes import Survival, cox_slope
from sstack_py.outcomes._survival_metrics import brier_by_time

VIEWS, Y = ss.datasets.make_survival(400)
NEW, TRUTH = ss.datasets.make_survival(3000, random_state=1)
KINDS = [ss.AutoStackSurvival, ss.ForestSurvival]


def fitted(kind, X=VIEWS, y=Y, **options):
    return kind(n_estimators=50, random_state=0).fit(X, y, **options)


def read(y):
    return Survival.values(Survival.source(y, "y"))


@pytest.fixture(scope="module", params=KINDS)
def model(request):
    return fitted(request.param)


@pytest.mark.parametrize("names", [["clinic", "rna", "protein"], ["clinic"], ["rna"]])
def test_risks_rank_and_curves_are_calibrated_for_any_views(model, names):
    X = {name: NEW[name] for name in names}
    risks, curves = model.predict(X), model.predict_survival(X, [0, 1, 2])
    truth = TRUTH.loc[risks.index]
    assert model.score(X, TRUTH) > (0.65 if len(names) > 1 else 0.6)
    # Nobody is censored within two years, so training's shares are the ones to reproduce.
    assert_allclose(curves.mean(), [(Y["time"] > t).mean() for t in (0, 1, 2)], atol=0.03)
    assert curves[2].corr(risks, "spearman") < -0.99  # These hazards are proportional.
    if isinstance(model, ss.AutoStackSurvival):
        assert 0.75 < cox_slope(truth.to_numpy(), risks.to_numpy(), np.ones(len(risks))) < 1.3


def test_curves_end_at_the_last_follow_up(model):
    last = Y["time"].max()
    curves = model.predict_survival(VIEWS, [last, last + 0.01])
    assert model.last_follow_up_ == last
    assert curves.iloc[:, 0].between(0, 1).all() and curves.iloc[:, 1].isna().all()
    with pytest.raises(ss.InputError, match="times must be numbers of 0 or more"):
        model.predict_survival(VIEWS, [-1])


def test_saved_models_predict_the_same(model, tmp_path):
    ss.save(model, tmp_path / "model.sstack")
    again = ss.load(tmp_path / "model.sstack")
    assert_array_equal(again.predict_survival(NEW, [1, 5]), model.predict_survival(NEW, [1, 5]))


@pytest.mark.parametrize("kind", KINDS)
def test_only_the_order_of_times_counts_and_ties_are_fine(kind):
    yearly = Y.assign(time=np.ceil(Y["time"]))
    model = fitted(kind, y=yearly)
    assert model.score(NEW, TRUTH) > 0.65
    assert_array_equal(
        model.predict(NEW), fitted(kind, y=yearly.assign(time=yearly["time"] ** 2)).predict(NEW)
    )
    assert model.predict_survival(NEW, [1]).mean().item() == pytest.approx(
        (Y["time"] > 1).mean(), abs=0.02
    )


def test_shuffled_outcomes_and_repeated_patients_claim_no_skill():
    rng, claims = np.random.default_rng(0), []
    X, y = ss.join_views(*ss.datasets.make_survival(150))
    patient = np.repeat(np.arange(150), 2)
    for _ in range(10):
        twice = X.iloc[patient].reset_index(drop=True) + rng.normal(0, 0.01, (300, X.shape[1]))
        shuffled = y.to_numpy()[rng.permutation(150)][patient]
        model = fitted(ss.AutoStackSurvival, twice, shuffled, groups=patient)
        claims.append(model.member_table().loc["stack", "held_out_concordance"])
    assert 0.45 < np.mean(claims) < 0.54


def test_a_scikit_survival_member_and_scikit_learns_cross_validation():
    linear_model = pytest.importorskip("sksurv.linear_model")
    model = ss.AutoStackSurvival(
        estimators={"cox": linear_model.CoxPHSurvivalAnalysis(1)}, n_estimators=20, random_state=0
    )
    X, y = ss.join_views(VIEWS, Y)
    assert model.fit(X, y).member_table().loc["cox", "held_out_concordance"] > 0.6
    assert cross_val_score(ss.ForestSurvival(20, random_state=0), X, y, cv=2).min() > 0.6


def test_the_slope_equals_scikit_survivals():
    linear_model = pytest.importorskip("sksurv.linear_model")
    y, age = (
        Y.assign(time=np.ceil(Y["time"])).to_numpy(),
        VIEWS["clinic"][["age"]].loc[Y.index] / 10 - 6,
    )
    cox = linear_model.CoxPHSurvivalAnalysis().fit(age, Survival().for_estimator(y))
    assert cox_slope(y, age["age"].to_numpy(), np.ones(len(y))) == pytest.approx(
        cox.coef_[0], abs=1e-3
    )


@given(
    st.lists(st.tuples(st.floats(0, 1e6), st.booleans()), min_size=2).filter(
        lambda rows: any(e for _, e in rows)
    )
)
def test_every_usual_form_reads_alike(rows):
    time, event = map(np.array, zip(*rows, strict=True))
    for y in [
        pd.DataFrame({"time": time, "event": event}),
        pd.DataFrame({"fold": 1, "Status": event + 1, "Time": time}),
        pd.DataFrame({"OS_MONTHS": time, "OS_STATUS": np.where(event, "1:DECEASED", "0:LIVING")}),
        pd.DataFrame({"days": time, "vital": np.where(event, "Dead", "Alive")}),
        np.array([(e, t) for t, e in rows], [("died", bool), ("days", float)]),
        np.column_stack([time, event]),
    ]:
        assert_array_equal(read(y), np.column_stack([time, event]))


@pytest.mark.parametrize(
    ("y", "message"),
    [
        (Y.assign(time=Y["time"] - 1), "Times must be 0 or more"),
        (Y.assign(event=np.arange(400) % 3), "must be binary.*Competing risks"),
        (Y.assign(event="unknown"), "must be binary"),
        (Y.assign(event=0), "has no events"),
        (Y.set_axis(["event", "time"], axis=1), "swapped"),
        (Y.to_numpy()[:, ::-1], "swapped"),
        (Y.assign(start=0).rename(columns={"time": "stop"}), "start and stop"),
        (Y.rename(columns={"event": "censored"}), "leaves open whether 1 marks an event"),
        (Y["time"], "must be a table with the columns 'time' and 'event'"),
    ],
)
def test_bad_outcomes_name_their_cause(y, message):
    with pytest.raises(ss.InputError, match=message):
        ss.ForestSurvival(2).fit(ss.join_views(VIEWS), y)


@pytest.mark.parametrize(
    "kind", [ss.AutoStackRegressor, ss.ForestClassifier, ss.IRBoostSHClassifier]
)
@pytest.mark.parametrize(
    "y", [Y, Survival().for_estimator(Y.to_numpy()), Y.set_axis(["OS_MONTHS", "OS_STATUS"], axis=1)]
)
def test_other_estimators_refuse_a_survival_outcome(kind, y):
    with pytest.raises(ss.InputError, match="would ignore the censoring; use AutoStackSurvival"):
        kind().fit(ss.join_views(VIEWS), y)


def test_curves_survive_a_few_large_groups_and_one_dominant_weight():
    by_study = fitted(ss.AutoStackSurvival, groups=pd.Series(np.arange(400) % 3, Y.index))
    risks = by_study.predict(NEW)[TRUTH.index].to_numpy()
    assert 0.8 < cox_slope(TRUTH.to_numpy(), risks, np.ones(len(risks))) < 1.3
    weights = pd.Series(np.exp(3 * np.random.default_rng(3).normal(size=400)), Y.index)
    model = fitted(ss.AutoStackSurvival, sample_weight=weights)
    weighted = np.average(Y["time"] > 2, weights=weights)
    assert model.predict_survival(NEW, [2]).mean().item() == pytest.approx(weighted, abs=0.15)


def test_kaplan_meiers_brier_score_is_its_variance_when_deaths_and_censoring_tie():
    y = Y.assign(time=np.ceil(Y["time"] / 2)).to_numpy()
    outcome = Survival().for_scoring(y)
    outputs = np.tile(outcome.uninformed(y), (len(y), 1))
    scores, alive = brier_by_time(outcome, y, outputs, np.ones(len(y))), outputs[0, 1:]
    followed = outcome.times < y[:, 0].max()
    assert_allclose(scores[followed], (alive * (1 - alive))[followed])
