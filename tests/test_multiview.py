from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.feature_selection import f_classif
from sklearn.linear_model import LogisticRegression, SGDClassifier
from sklearn.metrics import matthews_corrcoef
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier

import sstack_py as ss
from sstack_py.data import Table
from sstack_py.learners import Training
from sstack_py.multiview import _estimator, plain_predictor
from sstack_py.multiview._meta import _solve_path
from sstack_py.multiview._paper_learners import QuadraticLearner
from sstack_py.multiview._preparation import prepare_omics
from sstack_py.multiview._yeo_johnson import apply_yeo_johnson, fit_yeo_johnson
from sstack_py.outcomes import Classes


def microbiome(n=100, n_classes=2, seed=0):
    rng = np.random.default_rng(seed)
    ids, codes = [f"S{number}" for number in range(n)], np.arange(n) % 3 % n_classes
    rates = np.ones((n, 30))
    rates[np.arange(n), codes] = 6
    clinical = pd.DataFrame({"age": rng.normal(50, 9, n), "sex": rng.choice(["f", "m"], n)}, ids)
    views = {"clinical": clinical, "otu": pd.DataFrame(rng.poisson(rates), ids).add_prefix("otu")}
    return views, pd.Series(np.array(["normal", "cancer", "polyp"])[codes], ids)


def training_of(X, y):
    return Training(Table.of_numbers(X), y, Classes(np.unique(y)))


@given(st.integers(0, 2**32), st.sampled_from(["counts", "mixed", "positive", "negative"]))
def test_yeo_johnson_equals_scipys(seed, kind):
    rng = np.random.default_rng(seed)
    skewed = rng.lognormal(size=60)
    column = {
        "counts": np.r_[0, 1, rng.negative_binomial(0.5, 0.05, 58)] * 1.0,
        "mixed": skewed - 1,
        "positive": skewed + 1,
        "negative": -skewed,
    }[kind][:, None]
    ours = apply_yeo_johnson(column, fit_yeo_johnson(column))
    np.testing.assert_allclose(
        ours[:, 0], stats.zscore(stats.yeojohnson(column[:, 0])[0]), atol=1e-3
    )


def test_yeo_johnson_bears_proportions_offsets_and_gaps():
    skewed = np.random.default_rng(0).lognormal(size=200)
    X = np.column_stack([skewed * 1e-7, skewed + 1e9, np.r_[np.nan, skewed[1:]]])
    ours = apply_yeo_johnson(X, fit_yeo_johnson(X))
    np.testing.assert_allclose(ours.std(axis=0), 1, atol=0.01)
    assert np.abs(stats.skew(ours)).max() < 0.8 < stats.skew(skewed)


def test_filter_equals_scikit_learns_anova_and_never_empties_a_view():
    rng = np.random.default_rng(0)
    X, y, rows, columns = (
        rng.poisson(2, (60, 300)) * 1.0,
        np.arange(60) % 3,
        np.arange(60),
        np.arange(300),
    )
    p_values = f_classif(apply_yeo_johnson(X, fit_yeo_johnson(X)), y)[1]
    kept = prepare_omics(training_of(X, y), rows, columns, 0, None).design.columns
    np.testing.assert_array_equal(kept, np.flatnonzero(p_values < 0.05))
    corrected = prepare_omics(training_of(X, y), rows, columns, 0, "fdr").design.columns
    assert set(corrected) == set(np.argsort(p_values)[:10])


def test_a_taxon_seen_twice_does_not_pass_the_filter():
    y = (np.arange(100) < 10).astype(int)
    X = np.column_stack([np.arange(100) < 2, y * 3 + np.arange(100) % 2]) * 1.0
    kept = prepare_omics(training_of(X, y), np.arange(100), np.arange(2), 0, None).design.columns
    assert kept.tolist() == [1]


@pytest.mark.parametrize("width", [3, 12])
def test_qda_with_fewer_and_more_features_than_samples(width):
    X, y = np.random.default_rng(0).normal(size=(17, width)), np.arange(17) % 2
    fit = QuadraticLearner().fit(training_of(X, y), np.arange(11), np.arange(width), 0)
    parts = [X[:11][y[:11] == k] for k in (0, 1)]
    joint = np.column_stack(
        [
            len(p) * stats.multivariate_normal(p.mean(0), (np.cov(p.T) + np.eye(width)) / 2).pdf(X)
            for p in parts
        ]
    )
    np.testing.assert_allclose(
        fit.predictor.predict(X, np.arange(17)), joint / joint.sum(1)[:, None]
    )


@pytest.mark.filterwarnings("ignore::FutureWarning", "ignore::UserWarning")
@pytest.mark.parametrize(("C", "l1_ratio"), [(0.3, 0.8), (100, 0.1)])
def test_elastic_net_equals_scikit_learns(C, l1_ratio):
    rng = np.random.default_rng(0)
    X, weights = rng.random((150, 5)), rng.uniform(0.5, 2, 150)
    y = X[:, 0] - X[:, 1] + rng.normal(0, 0.3, 150) > 0
    theirs = LogisticRegression(C=C, l1_ratio=l1_ratio, solver="saga", tol=1e-9, max_iter=99999)
    if theirs.get_params().get("penalty") == "l2":  # Before 1.8, l1_ratio alone did nothing.
        theirs.set_params(penalty="elasticnet")
    theirs.fit(X, y, sample_weight=weights)
    ours = _solve_path(np.column_stack([X, np.ones(150)]), y, weights, 5, np.array([[C, l1_ratio]]))
    np.testing.assert_allclose(ours[0], np.r_[theirs.coef_[0], theirs.intercept_], atol=1e-4)


def test_the_papers_learners_with_one_preparation_a_fold(monkeypatch):
    sizes = []

    def counting(training, rows, *rest):
        sizes.append(len(rows))
        return prepare_omics(training, rows, *rest)

    monkeypatch.setattr(_estimator, "prepare_omics", counting)
    (views, y), (new, truth) = microbiome(), microbiome(seed=1)
    model = ss.MultiViewStackClassifier(random_state=0).fit(views, y)
    assert sorted(sizes) == [80] * 5 + [100]
    learners = ["HGBC", "SGD_LL", "SGD_HL", "MLP", "QDA", "KNN", "RF"]
    assert model.meta_weights_.index.tolist() == ["HGBC_clinical"] + [f"{n}_otu" for n in learners]
    assert (model.pos_label_, model.meta_weights_.abs().max()) == ("cancer", 1)
    assert model.score(new, truth) > 0.9

    members = model.predict_members(new).xs("cancer", axis=1, level="class")
    np.testing.assert_allclose(model.predict_soft_vote(new)["cancer"], members.mean(axis=1))
    expected = matthews_corrcoef(members["QDA_otu"] > 0.5, truth == "cancer")
    assert model.agreement(new, truth).loc["QDA_otu", "label"] == pytest.approx(expected)
    assert model.mcc_matrix_.loc["HGBC_clinical", "label"] < 0.3 < expected


@pytest.mark.parametrize("preset", [None, "ibd"])
def test_three_classes_proportions_and_missing_views(preset):
    (views, y), (new, truth) = microbiome(n_classes=3), microbiome(n_classes=3, seed=1)
    views, new = (v | {"otu": v["otu"].div(v["otu"].sum(axis=1), axis=0)} for v in (views, new))
    views = {"clinical": views["clinical"][20:], "otu": views["otu"][:80]}
    model = ss.MultiViewStackClassifier(preset, cv=3, random_state=0).fit(views, y)
    assert model.score({"otu": new["otu"]}, truth) > 0.8
    np.testing.assert_allclose(model.predict_proba({"clinical": new["clinical"]}).sum(axis=1), 1)


def test_own_learners_meta_learner_and_groups():
    views, y = microbiome(40)
    X, patient = ss.join_views(views), np.repeat(np.arange(40), 3)
    X, y = X.iloc[patient].reset_index(drop=True), np.random.default_rng(0).permutation(y)[patient]
    X["clinical::age"] += np.tile([0, 0.1, 0.2], 40)  # Copies within rounding are grouped unasked.
    learners = {"clinical": {"near": KNeighborsClassifier(1)}, "otu": [GaussianNB()]}
    model = ss.MultiViewStackClassifier(
        learners=learners, final_estimator=LogisticRegression(), random_state=0
    )
    assert model.fit(X, y).meta_weights_.to_dict()["near_clinical"] == 1
    assert model.member_table().loc["near_clinical", "held_out_ap"] > 0.9
    assert model.fit(X, y, groups=patient).member_table()["held_out_ap"].max() < 0.6


def rare_disease(n, n_views, seed):
    """Return a strong view and weak ones, and an outcome that 5% have."""
    rng, y = np.random.default_rng(seed), (np.arange(n) % 20 == 0).astype(int)
    effects = {"strong": 2.0} | {f"weak{view}": 0.3 for view in range(1, n_views)}
    shape = (n, 2)
    return {v: pd.DataFrame(rng.normal(e * y[:, None], 1, shape)) for v, e in effects.items()}, y


@pytest.mark.parametrize("n_views", [2, 8])
def test_probabilities_are_risks_whichever_views_are_absent(n_views):
    (views, y), (new, truth) = rare_disease(600, n_views, 0), rare_disease(4000, n_views, 1)
    learners = {view: [LogisticRegression(class_weight="balanced")] for view in views}
    model = ss.MultiViewStackClassifier(learners=learners, random_state=0, n_jobs=1).fit(views, y)
    constant = 0.05 * 0.95
    for kept, brier in [
        (list(new), constant / 2),
        (["weak1"], constant),
        (list(new)[1:4], constant),
    ]:
        risks = model.predict_proba({view: new[view] for view in kept})[1]
        assert risks.mean() == pytest.approx(0.05, abs=0.01)
        assert ((risks - truth) ** 2).mean() < 1.02 * brier

    risks = model.predict_proba(new)[1]
    model.meta_ = replace(model.meta_, recalibration=None)
    papers = model.predict_proba(new)[1]
    assert papers.mean() > 0.1
    assert stats.spearmanr(risks, papers).statistic == pytest.approx(1, abs=1e-9)


@pytest.mark.parametrize("n_classes", [2, 3])
def test_plain_arrays_predict_as_scikit_learn_does(n_classes):
    rng = np.random.default_rng(0)
    X = np.column_stack([rng.normal(size=400), rng.integers(0, 40, 400) * 3, rng.normal(size=400)])
    y = (X[:, 1] % 7 + (X[:, 0] > 0)).astype(int) % n_classes + 1  # Class 0 is never met.
    with_gaps = np.where(rng.random(X.shape) < 0.1, np.nan, X)
    with_gaps[300:330, 1] += 1  # levels that training lacks
    for estimator, values in [
        (HistGradientBoostingClassifier(max_iter=5, categorical_features=[1]), with_gaps),
        (HistGradientBoostingClassifier(max_iter=5), with_gaps),
        (SGDClassifier("log_loss", random_state=0), X / 50),
        (SGDClassifier("modified_huber", random_state=0), X / 50),
        (MLPClassifier((3,), "tanh", tol=1, random_state=0), X),
        (KNeighborsClassifier(5, algorithm="brute"), X.round()),
    ]:
        plain = plain_predictor(estimator.fit(values[:300], y[:300]), n_classes + 1)
        found = plain.predict(values, np.arange(400))
        np.testing.assert_allclose(found[:, 1:], estimator.predict_proba(values), atol=1e-12)
        assert not found[:, 0].any()


def test_same_seed_for_any_n_jobs():
    views, y = microbiome()
    one, two = (
        ss.MultiViewStackClassifier(cv=2, random_state=0, n_jobs=n)
        .fit(views, y)
        .predict_proba(views)
        for n in (1, 2)
    )
    pd.testing.assert_frame_equal(one, two, check_exact=True)
