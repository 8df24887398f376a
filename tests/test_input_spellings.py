"""Other spellings of mistakes in outcomes, ids and units, and honest data that resemble them."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import sstack_py as ss
from sstack_py.files import read_table
from sstack_py.outcomes import Classes, Numbers, Survival, read_labelled

pytestmark = pytest.mark.filterwarnings("error")
RNG = np.random.default_rng(0)
X = pd.DataFrame(RNG.normal(size=(80, 3)), columns=["m1", "m2", "m3"])
Y = pd.DataFrame({"time": 90 + RNG.integers(0, 900, 80), "event": RNG.integers(0, 2, 80)})


def read(y):
    return read_labelled(X, y, Survival).y


@pytest.mark.parametrize(
    "name", ["OSCENS", "censflag", "event_free_5y", "RelapseFreeFlag", "noevent", "NED", "ongoing"]
)
def test_a_name_that_may_deny_the_event_is_refused_wherever_it_says_so(name):
    with pytest.raises(ss.InputError, match="leaves open"):
        read(Y.rename(columns={"event": name}))


@pytest.mark.parametrize("name", ["censored", "event_free"])
def test_a_declared_event_whose_name_denies_it_is_refused(name):
    with pytest.raises(ss.InputError, match="leaves open"):
        read(np.array(list(zip(Y["event"], Y["time"], strict=True)), [(name, bool), ("t", float)]))


def test_a_word_within_a_label_outranks_its_number():
    with pytest.raises(ss.InputError, match="says neither"):
        read(Y.assign(event=Y["event"].map({1: "0 = patient died", 0: "1 = patient alive"})))
    for words in (["0 = patient alive", "1 = patient died"], ["0:No late relapse", "1:Late one"]):
        assert_array_equal(read(Y.assign(event=np.array(words)[Y["event"]])), Y)


def test_a_trials_own_columns_outrank_others_of_usual_names():
    trial = {"STATUS": 1, "DURATION": 28, "AVAL": Y["time"], "CNSR": 1 - Y["event"]}
    assert_array_equal(read(pd.DataFrame(trial)), Y)


def test_a_code_as_the_time_of_the_censored_is_a_gap():
    with pytest.raises(ss.InputError, match="censored samples have no time"):
        read(Y.assign(time=Y["time"].where(Y["event"] == 1, 9999)))
    assert len(read(Y.assign(time=Y["time"].where(Y["event"] == 1, 999)))) == 80


def test_a_column_below_every_time_is_no_start_time():
    assert_array_equal(read(Y.assign(age_at_entry=40 + Y.index / 2, left_sided=Y.index % 2)), Y)


@pytest.mark.parametrize(
    "labels", [("R", "NR"), ("Recurrence", "NoRecurrence"), ("infected", "uninfected")]
)
@pytest.mark.parametrize("n_positive", [20, 60])
def test_the_positive_class_is_the_one_that_the_other_negates(labels, n_positive):
    y = np.where(X.index < n_positive, *labels)
    assert read_labelled(X, y, Classes).outcome.pos_label == labels[0]


def test_a_key_in_another_order_is_refused_under_two_names_and_beside_survival():
    key, order = 5000 + np.arange(80), np.random.default_rng(1).permutation(80)
    first = X.assign(RID=key)
    with pytest.raises(ss.InputError, match=r"'RID'.*another order.*as 'roster'"):
        read_labelled({"a": first, "b": X.assign(roster=key[order])}, Y, Survival)
    with pytest.raises(ss.InputError, match=r"'RID'.*another order"):
        read_labelled(first, Y.assign(RID=key[order]), Survival)
    assert len(read_labelled({"a": X.rank(), "b": -X}, Y, Survival).y) == 80
    assert (
        len(read_labelled({"a": X.rank(), "b": (-X).rank().add_prefix("r")}, Y, Survival).y) == 80
    )


def test_bands_of_the_outcome_and_a_copy_with_two_codes_are_leaks():
    age = pd.Series(np.random.default_rng(1).uniform(20, 80, 80))
    coded = age.round().mask(age.index < 6, -9).mask(age.index > 73, 999)
    for copy in (coded, (age // 10).map("{:.0f}0 and over".format)):
        with pytest.raises(ss.InputError, match="'copy' is the outcome"):
            read_labelled(X.assign(copy=copy), age, Numbers)


def test_a_value_is_no_code_while_honest_ones_lead_up_to_it():
    stays = np.repeat([1.0, 2, 3, 4, 6, 7, 9], [5, 12, 10, 8, 1, 1, 1])
    assert len(Numbers.values(Numbers.source(stays, "y"))) == 38
    with pytest.raises(ss.InputError, match=r"is 999 for .* others are 1 to 9"):
        Numbers.values(Numbers.source(np.r_[stays, 999], "y"))
    with pytest.raises(ss.InputError, match="is 9999 for"):
        Numbers.values(Numbers.source(np.r_[stays, [9999] * 25], "y"))


@pytest.mark.parametrize("seed", range(3))
def test_people_who_answer_a_questionnaire_alike_are_no_copies(seed):
    rng = np.random.default_rng(seed)
    trait = rng.normal(size=(300, 1))
    answers = (3 + 1.2 * trait + rng.normal(0, 0.35, (300, 12))).round().clip(1, 5)
    y = trait[:, 0] + rng.normal(size=300) > 0
    assert read_labelled(answers, y, Classes).groups is None


def test_part_of_a_cohort_in_another_unit_gets_a_warning_and_codes_are_refused():
    rng = np.random.default_rng(1)
    clinic = pd.DataFrame({"age": rng.normal(60, 9, 200), "stage": rng.integers(1, 5, 200)})
    y = clinic["age"] / 9 + clinic["stage"] + rng.normal(size=200)
    model = ss.ForestRegressor(2, n_jobs=1).fit(clinic, y)
    with pytest.warns(UserWarning, match="'age' was within"):
        model.predict(clinic.assign(age=clinic["age"] * np.where(clinic.index < 60, 365, 1)))
    with pytest.raises(ss.InputError, match=r"'stage'.* is -3 "):
        model.predict(clinic[:1].assign(stage=-3))


def test_log_ratios_that_vary_between_samples_are_refused_in_a_smaller_base():
    rng = np.random.default_rng(1)
    # As with copy number, many samples are nearly flat, and none is far wilder than the usual.
    ratios = pd.DataFrame(rng.normal(size=(300, 60)) * rng.uniform(0.004, 0.1, (300, 1)))
    model = ss.ForestRegressor(2, n_jobs=1).fit({"cnv": ratios[:200]}, rng.normal(size=200))
    new = ratios[200:]
    for ids in (new.std(axis=1).nlargest(30).index, new.std(axis=1).nsmallest(30).index):
        assert len(model.predict({"cnv": new.loc[ids]})) == 30
    with pytest.raises(ss.InputError, match="a sample's values spread"):
        model.predict({"cnv": new * np.log2(10)})


def test_the_summary_rows_of_early_htseq_are_set_aside(tmp_path):
    path = tmp_path / "counts.tsv"
    path.write_text("gene\tP1\tP2\ng1\t1\t2\nno_feature\t90\t80\nnot_aligned\t7\t6\n")
    assert read_table(path, samples=["P1", "P2"]).columns.tolist() == ["g1"]
