"""An outcome is read rightly or refused, said aloud, and remembered by the model."""

import shlex

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import sstack_py as ss
from sstack_py.cli import main
from sstack_py.outcomes import Survival, choose_kind, read_known, read_labelled

RNG = np.random.default_rng(0)
IDS = pd.Index([f"P{number:02}" for number in range(60)], name="id")
X = pd.DataFrame(RNG.normal(size=(60, 3)), IDS, ["m1", "m2", "m3"])
TIME = pd.Series(np.ceil(400 * RNG.exponential(size=60) * np.exp(-X["m1"] / 2)), IDS)
DIED = pd.Series(RNG.permutation(60) < 36, IDS)
Y = pd.DataFrame({"time": TIME, "event": DIED * 1})


def coded(name, event, censored, time="time"):
    return pd.DataFrame({time: TIME, name: DIED.map({True: event, False: censored})})


def read(y):
    return read_labelled(X, y, Survival).y


def forest(y, X=X, kind=ss.ForestSurvival, **options):
    return kind(5, random_state=0, n_jobs=1).fit(X, y, **options)


@pytest.fixture
def sstack(tmp_path, monkeypatch, capsys):
    """Return a function that runs a command beside X and an outcome, and gives what it printed."""
    monkeypatch.chdir(tmp_path)
    X.to_csv("markers.csv")

    def run(command, y=None, code=0):
        if y is not None:
            y.to_csv("y.csv")
        found, printed = main(shlex.split(command)), capsys.readouterr()
        assert found == code, printed.err
        return printed.out + printed.err

    return run


FIT = "fit markers.csv -y y.csv -o m.sstack --model forest --set n_estimators=5 -j 1"
CODINGS = [
    ("CNSR", 0, 1),
    ("PFS_CNSR", "N", "Y"),
    ("alive", 0, 1),
    ("isAlive", False, True),
    ("survived", "no", "yes"),
    ("status", "1: Dead", "2: Alive"),
    ("status", "0 = dead", "1 = alive"),
    ("status", "Deceased (1)", "Living (2)"),
    ("death", "1: Yes", "2: No"),
    ("censor", "Event", "Censored"),
    ("DFS_STATUS", "Recurred/Progressed", "DiseaseFree"),
    ("DFS_STATUS", "1:Recurred/Progressed", "0:DiseaseFree"),
    ("DSS_STATUS", "1:DEAD WITH TUMOR", "0:ALIVE OR DEAD TUMOR FREE"),
    ("RFS_STATUS", "1:Recurred", "0:Not Recurred"),
    ("PFS_STATUS", "1:Metastasis", "0:None seen"),
    ("outcome", "Relapse", "No relapse"),
    ("vital", "DOD", "NED"),
    ("survival_status", 1, 0),
    ("event_free_survival_event", 1, 0),
    ("OS", 1.0, 0.0),
    ("fustat", 2, 1),
]


@pytest.mark.parametrize(("name", "event", "censored"), CODINGS)
def test_words_and_names_say_which_value_is_the_event(name, event, censored):
    y = coded(name, event, censored, "follow_up_days")
    assert_array_equal(read(y), Y)
    assert_array_equal(read(y.iloc[:, ::-1]), Y)


def test_trial_data_need_no_choice_of_columns_and_may_give_reasons_for_censoring(sstack):
    y = coded("CNSR", 0, 1, "AVAL").assign(PARAMCD="OS")
    y["CNSR"] *= np.arange(60) % 3 + 1
    assert_array_equal(read(y), Y)
    assert "36 events ('CNSR' is '0')" in sstack("inspect markers.csv -y y.csv", y)


@pytest.mark.parametrize(
    "name", ["cens", "censored", "is_censored", "overall_survival", "event_free", "dead_or_alive"]
)
def test_a_name_that_is_used_both_ways_is_refused_until_the_value_is_named(name, sstack):
    with pytest.raises(ss.InputError, match="leaves open whether 1 marks an event"):
        read(y := coded(name, 0, 1))
    flags = f"inspect markers.csv -y y.csv --time time --event {name}"
    assert "--event-value" in sstack(flags, y, code=2)
    assert "36 events" in sstack(f"{flags} --event-value 0")


def test_scikit_survivals_arrays_have_the_event_first_unless_its_name_denies_it():
    rows = list(zip(DIED, TIME, strict=True))
    assert_array_equal(read(np.array(rows, [("cens", bool), ("time", float)])), Y)
    with pytest.raises(ss.InputError, match="leaves open"):
        read(np.array(rows, [("alive", bool), ("time", float)]))


@pytest.mark.parametrize("word", ["Withdrew", "9: Unclear", "Died of Other Causes"])
def test_a_stray_word_is_named(word):
    y = coded("status", "Dead", "Alive")
    y.iloc[3, 1] = word
    with pytest.raises(ss.InputError, match=f"'{word}' says neither") as raised:
        read(y)
    assert "ompeting" not in str(raised.value)


def test_unknown_words_among_1_and_2_and_two_kinds_of_event_are_refused():
    with pytest.raises(ss.InputError, match="says neither"):
        read(coded("status", "1: Gestorben", "2: Lebend"))
    y = coded("status", "Dead", "Alive")
    y.iloc[:5, 1] = "Relapse"
    with pytest.raises(ss.InputError, match="Competing risks"):
        read(y)


@pytest.mark.parametrize(
    ("y", "message"),
    [
        (Y.assign(time=TIME.where(DIED)), "24 of the 24 censored samples have no time"),
        (Y.assign(time=TIME.where(DIED, 0)), "24 of the 24 censored samples have no time"),
        (Y.assign(time=TIME.mask(DIED)), "36 of the 36 samples with an event have no time"),
        (Y.assign(event=DIED.map({True: 1})), "marks only events"),
    ],
)
def test_gaps_that_go_with_the_status_are_refused(y, message):
    with pytest.raises(ss.InputError, match=message):
        read(y)


def test_scattered_gaps_pass_and_the_follow_up_column_is_pointed_to(sstack):
    assert len(read(Y.assign(time=TIME.mask(np.arange(60) % 4 == 0)))) == 45
    y = pd.DataFrame({"days_to_death": TIME.where(DIED), "last_contact": TIME.mask(DIED)})
    y["vital_status"] = np.where(DIED, "Dead", "Alive")
    with pytest.raises(ss.InputError, match="seems to be in 'last_contact'"):
        read(y)
    printed = sstack(f"{FIT} --time days_to_death --event vital_status", y, code=2)
    assert "seems to be in 'last_contact'" in printed


@pytest.mark.parametrize(
    ("start", "stop"),
    [
        *[("time", "time2"), ("start", "time"), ("entry", "time"), ("tstart", "tstop")],
        *[("age_at_entry", "time"), ("Start Time", "duration"), ("t0", "time")],
    ],
)
def test_start_and_stop_times_are_refused(start, stop, sstack):
    entry = TIME.rank()
    y = pd.DataFrame({start: entry, stop: entry + TIME, "event": DIED * 1})
    with pytest.raises(ss.InputError, match="start and stop times"):
        read(y)
    assert "start and stop times" in sstack(f"{FIT} --time {stop} --event event", y, code=2)
    if "time" in y:
        assert "start and stop times" in sstack(FIT, code=2)


def test_a_column_that_only_mentions_entry_is_no_start_time():
    assert_array_equal(read(Y.assign(year_of_entry=2005)), Y)


def test_two_columns_are_survival_only_if_one_is_an_event():
    for y in (coded("OS", 1, 0, "OS.time"), coded("CNSR", 0, 1, "AVAL"), coded("relapse", 1, 0)):
        assert choose_kind(y) is Survival
    assert choose_kind(coded("male", 1, 0, "days"), "regression") is not Survival
    with pytest.raises(ss.InputError, match="would ignore the censoring"):
        forest(coded("OS", 1, 0, "OS.time"), kind=ss.ForestRegressor)


def saved(model, folder):
    ss.save(model, folder / "model.sstack")
    return ss.load(folder / "model.sstack")


@pytest.mark.parametrize(
    ("trained", "new", "events"),
    [
        (coded("status", 2, 1), coded("status", 1, 1), 0 * DIED),
        (coded("status", 1, 0), coded("status", 1, 1), 0 * DIED + 1),
        (coded("status", 2, 1), coded("status", 1, 0), DIED),
        (coded("status", "1: Dead", "2: Alive"), coded("status", 1, 2), DIED),
        (coded("CNSR", 0, 1), coded("event", 1, 0), DIED),
        (coded("CNSR", 0, 1), coded("CNSR", 0, 1).to_numpy(), DIED),
    ],
)
def test_new_samples_are_read_in_the_models_coding(trained, new, events, tmp_path):
    model = saved(forest(trained), tmp_path)
    assert_array_equal(read_known(X, new, model.outcome_)[1][:, 1], events)


def test_a_cohort_without_deaths_is_not_scored_as_all_dead():
    with pytest.raises(ss.InputError, match="No sample has an event"):
        ss.validate(forest(coded("status", 2, 1)), X, coded("status", 1, 1))
    with pytest.raises(ss.InputError, match="Every sample has 1"):
        ss.validate(forest(coded("status", "Dead", "Alive")), X, coded("status", 1, 1))


@pytest.mark.parametrize("factor", [1 / 365.25, 1 / 30.4, 1 / 12, 12, 365.25])
def test_times_in_another_unit_are_refused(factor, tmp_path):
    model, new = saved(forest(Y), tmp_path), Y.assign(time=TIME * factor)
    with pytest.raises(ss.InputError, match=r"another unit: most run from .* fitted on from"):
        ss.validate(model, X, new)
    with ss.unchecked():
        assert len(read_known(X, new, model.outcome_)[0]) == 60


def test_a_cohort_that_was_followed_for_less_or_more_time_is_not_refused():
    rng = np.random.default_rng(1)
    features, time = rng.normal(size=(400, 2)), 900 * rng.weibull(0.6, 400)
    long, short = (np.column_stack([np.minimum(time, end), time < end]) for end in (3650, 60))
    for trained, new in ((long, short), (short, long)):
        assert len(read_known(features, new, forest(trained, features).outcome_)[0]) == 400


def test_the_positive_class_is_chosen_once(tmp_path):
    y = pd.Series(np.where(X["m1"].rank() <= 20, "resistant", "sensitive"), IDS, name="response")
    model, few = saved(forest(y, kind=ss.ForestClassifier), tmp_path), X["m1"].rank() <= 26
    found = [
        ss.compare(X, y, ["linear"], cv=2, repeats=1, n_jobs=1).pos_label,
        ss.validate(model, X[few], y[few]).pos_label,
        ss.importance(model, X[few], y[few], n_repeats=1, n_jobs=1).pos_label,
        *ss.explain(model, X, n_jobs=1).label,
    ]
    assert set(found) == {"resistant"}
    assert model.outcome_statement() == (
        "Outcome: 'response', 2 classes (20 'resistant', 40 'sensitive'), positive class "
        "'resistant'; 60 samples; none left out."
    )


def test_the_statement_of_a_survival_outcome_is_worked_by_hand():
    # With censoring as the event, the curve is 4/5 at 2, 8/15 at 4, and 4/15 at 5.
    y = pd.DataFrame(
        {"days": [1, 2, 3, 4, 5, 6, 7, np.nan, 9], "status": [2, 1, 2, 1, 1, 2, 1, 1, 2]}
    )
    weights = pd.Series([1, 1, 1, 1, 1, 1, 0, 1], IDS[:8])
    model = forest(y.set_axis(IDS[:9]), {"markers": X[:8]}, sample_weight=weights)
    assert model.n_samples_ == 6
    assert model.outcome_statement() == (
        "Outcome: time 'days' to an event, 3 events ('status' is '2'), median follow-up 5; "
        "6 samples; left out: 1 without an outcome, 1 without any view, 1 of weight 0."
    )


def test_fit_states_the_outcome_and_what_the_file_holds(sstack):
    printed = sstack(FIT, Y)
    assert "36 events ('event' is '1')" in printed and "predictions: not held" in printed
    assert "predictions: held" in sstack(f"{FIT} --training-data")


def test_a_model_reads_the_layer_that_it_was_fitted_on(sstack, tmp_path):
    anndata, mudata = pytest.importorskip("anndata"), pytest.importorskip("mudata")
    cells = anndata.AnnData(X[::-1].set_axis(IDS), layers={"corrected": X.to_numpy()})
    y = X["m1"].rename("level") + RNG.normal(size=60)
    expected = forest(y, kind=ss.ForestRegressor).predict(X)
    for new in (cells, {"rna": cells}, mudata.MuData({"rna": cells})):
        model = forest(y, ss.with_layer(new, "corrected"), ss.ForestRegressor)
        assert_array_equal(saved(model, tmp_path).predict(new), expected)
    assert (model.predict(ss.with_layer(new)) != expected).any()
    with pytest.raises(ss.InputError, match="has no layer 'corrected'"):
        model.predict({"rna": anndata.AnnData(X)})

    cells.write_h5ad("rna.h5ad")
    cells.write_h5ad("later.h5ad")
    sstack(f"{FIT.replace('markers.csv', 'rna.h5ad')} --layer corrected", y)
    chosen = sstack("predict m.sstack rna.h5ad --layer corrected")
    assert sstack("predict m.sstack rna.h5ad") == sstack("predict m.sstack later.h5ad") == chosen


def test_a_mudata_whose_parts_are_sets_of_samples_is_refused():
    anndata, mudata = pytest.importorskip("anndata"), pytest.importorskip("mudata")
    parts = {"first": anndata.AnnData(X[:30]), "second": anndata.AnnData(X[30:])}
    with pytest.raises(ss.InputError, match="axis=1"):
        forest(Y, mudata.MuData(parts, axis=1))


def test_importance_honours_the_models_column_of_groups():
    rng, patient = np.random.default_rng(2), np.repeat(np.arange(60), 4)
    table = pd.DataFrame(X.to_numpy()[patient] + rng.normal(0, 0.1, (240, 3)), columns=X.columns)
    table["patient"], y = patient, (X["m1"] + rng.normal(size=60)).to_numpy()[patient]
    model = ss.ForestRegressor(5, groups="patient", random_state=0).fit(table, y)
    by_default, by_name, by_vector = (
        ss.importance(model, table, y, groups=groups, n_repeats=2, random_state=0).features
        for groups in (None, "patient", patient)
    )
    assert by_default.equals(by_vector) and by_name.equals(by_vector)


def test_tab_completion_offers_only_what_users_call():
    offered = set(dir(ss.AutoStackRegressor()))
    assert {"fit", "summary"} <= offered and not {"read_new", "outputs", "probe"} & offered
