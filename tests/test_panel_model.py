"""The panel's model: what it chooses, what it claims, and that its formula is the model."""

import re

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

import sstack_py as ss
from benchmarks.findings import OUTCOMES, outcome_of
from benchmarks.markers import panel_run
from sstack_py.explanation._likelihoods import Multinomial, fit_ridge
from sstack_py.saving import describe

KINDS = (*OUTCOMES, "three classes")


def cohort(kind, seed=0, n=240):
    """A gene with ten near copies, a weaker skewed marker, and a clinic of every kind of column."""
    rng, ids = np.random.default_rng(seed), [f"S{seed}-{number}" for number in range(n)]
    gene, weak, age = rng.normal(size=(3, n))
    rna = pd.DataFrame(rng.normal(size=(n, 30)), ids).add_prefix("g")
    rna.iloc[:, :10] = 7 + gene[:, None] + 0.1 * rna.iloc[:, :10]
    grade = pd.Categorical.from_codes(rng.integers(3, size=n), ["low", "mid", "high"], True)
    site = rng.choice(["arm", 'le"g', "=gut"], n)
    clinic = pd.DataFrame({"age": 60 + 9 * age, "site": site, "grade": grade}, ids)
    lipid = pd.DataFrame({"-crp": np.exp(2 * weak), "other": rng.normal(size=n)}, ids)
    signal = 1.5 * gene + weak + 0.5 * age + 0.5 * (site == "arm") + 0.3 * grade.codes
    if kind == "three classes":
        y = np.array([*"abc"])[np.digitize(signal + rng.normal(size=n), [-0.5, 1.5])]
    else:
        y = outcome_of(signal, kind, rng)
    views = {
        "clinic": clinic,
        "rna": rna,
        "lipid": lipid[: 4 * n // 5],
        "unused": rna[["g20"]] ** 2,
    }
    return views, pd.DataFrame(y).set_axis(ids).squeeze()


@pytest.fixture(scope="module", params=KINDS)
def fitted(request):
    result = ss.biomarkers(*cohort(request.param), adjust="clinic", random_state=0, n_jobs=1)
    return result, *cohort(request.param, seed=1)


def predictions(model, X):
    if "probabilities" in model.abilities:
        return pd.DataFrame(model.predict_proba(X), columns=model.classes_).add_prefix("proba_")
    if "curves" in model.abilities:
        curve = np.ravel(model.predict_survival(X, 0.5))
        return pd.DataFrame({"risk": model.predict(X), "survival_0.5": curve})
    return pd.DataFrame({"prediction": model.predict(X)})


def evaluate(formula, cells):
    """Work a formula out as a spreadsheet does, in which an empty cell is also 0."""
    pieces = re.split(r'("(?:[^"]|"")*")', formula.removeprefix("="))
    pieces[1::2] = [repr(text[1:-1].replace('""', '"')) for text in pieces[1::2]]
    code = re.sub(r"([A-Z]+2) = ''", r"'\1' in EMPTY", "".join(pieces))
    functions = {"EXP": np.exp, "LN": np.log, "MAX": max, "EXACT": lambda a, b: a == b}
    functions["IF"] = lambda test, yes, no: yes if test else no
    empty = {name for name, value in cells.items() if pd.isna(value)}
    return eval(code, functions | cells | dict.fromkeys(empty, 0) | {"EMPTY": empty})


def test_the_panel_takes_one_of_a_cluster_and_the_marker_that_adds_to_it(fitted):
    result = fitted[0]
    assert result.found["feature"][:10].str.fullmatch(r"g\d").all()
    assert result.panel["view"].tolist() == ["rna", "lipid"]
    assert list(result.panel_model.views_) == ["clinic", "rna", "lipid"]


def test_the_gain_is_the_difference_of_the_scores_and_holds_in_a_new_cohort(fitted):
    result, views, y = fitted
    name = result.outcome.loss
    scores = result.panel_scores.set_index(["metric", "model"]).loc[name]
    gain = result.panel_gain.set_index("metric").loc[name]
    assert gain["gain"] == pytest.approx(np.ptp(scores["value"])) and gain["low"] > 0
    assert "adds to the covariates" in result.panel_verdict
    new = ss.validate(result.panel_model, views, y).table.set_index("metric")["value"]
    assert new[name] == pytest.approx(scores["value"].iloc[0], abs=gain["gain"] / 2)


def test_the_spreadsheet_gives_the_models_predictions(fitted):
    model, views = fitted[0].panel_model, fitted[1]
    sheet = model.spreadsheet(0.5 if "curves" in model.abilities else None).iloc[0]
    inputs, formulas = sheet.index[sheet.isna()], sheet.dropna()
    table = pd.concat([views[view][names] for view, names in model.views_.items()], axis=1)
    table.loc[table.index[:3], ["site", "grade", "age"]] = np.nan
    assert "'-crp" in inputs and "LN(" in formulas.iloc[0] and table["-crp"].hasnans
    rows = table[inputs.str.removeprefix("'")]
    rows.columns = [f"{letter}2" for letter in "ABCDEFGH"[: len(inputs)]]
    expected = predictions(model, table)
    for name, formula in formulas.items():
        found = [evaluate(formula, cells) for cells in rows.to_dict("records")]
        np.testing.assert_allclose(found, expected[name], rtol=1e-10, atol=1e-12)


def test_the_printed_formula_gives_them_too(fitted):
    model, views = fitted[0].panel_model, fitted[1]
    cells = {k: v for name in model.views_ for k, v in views[name].iloc[0].items()}
    expected = predictions(model, views).iloc[0]
    for line in str(model).splitlines():
        name, formula = line.replace("-crp", "crp").split(" = ")
        assert evaluate(formula, cells | {"crp": cells["-crp"]}) == pytest.approx(expected[name])


def test_it_is_saved_and_needs_only_its_features(fitted, tmp_path):
    model, views = fitted[0].panel_model, fitted[1]
    ss.save(model, tmp_path / "panel.sstack")
    loaded, expected = ss.load(tmp_path / "panel.sstack"), predictions(model, views)
    few = {view: views[view][names] for view, names in model.views_.items()}
    for X in (views, few, ss.join_views(views)):
        np.testing.assert_array_equal(predictions(loaded, X), expected)
    assert loaded.summary() == model.summary() and "sample_hashes_" not in vars(loaded)
    assert "ridge" in describe(tmp_path / "panel.sstack")
    with pytest.raises(ss.InputError, match="lacks 1 feature"):
        loaded.predict(few | {"clinic": views["clinic"].drop(columns="age")})
    if "risk_cutoffs_" in vars(model):
        assert loaded.predict_group(views).value_counts().min() > 50


@pytest.mark.parametrize("transform", [None, "log", "clr"])
def test_bare_arrays_covariates_beside_them_and_transforms(transform):
    rng = np.random.default_rng(0)
    X, age = rng.lognormal(2, 0.5, (150, 12)), rng.normal(size=150)
    y = 3 * np.log(X[:, 7]) + age + rng.normal(size=150)
    alone = ss.biomarkers(X, y, transform=transform, fdr=1e-4, random_state=0).panel_model
    assert alone.score(X, y) > 0.4 and alone.n_features_in_ == (12 if transform == "clr" else 1)
    term = {None: "* 7", "log": "LN(MAX(7, 0) + 1)", "clr": "clr(7)"}[transform]
    assert term in alone.formula()
    both = ss.biomarkers(X, y, adjust={"age": age}, transform=transform, random_state=0).panel_model
    assert both.score(pd.DataFrame(X).assign(age=age), y) > alone.score(X, y) + 0.15


def test_the_panel_is_scored_where_it_was_not_chosen():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(80, 1000)), rng.normal(size=80)
    # So lax a threshold fills the panel with noise, which fits well where it was chosen.
    result = ss.biomarkers(X, y, fdr=1, random_state=0)
    assert result.panel_scores["value"][0] > 0.97 * y.var() and len(result.panel)
    assert "adds nothing" in result.panel_verdict and "adds nothing" in result.panel_model.summary()
    with pytest.raises(ss.InputError, match="made by biomarkers"):
        ss.compare(X, y, [result.panel_model])


def test_without_findings_the_model_is_the_covariates_or_none():
    views, y = cohort("survival")
    noise = {"clinic": views["clinic"], "rna": views["rna"].iloc[:, 20:]}
    result = ss.biomarkers(noise, y, adjust="clinic", fdr=0.001, random_state=0)
    assert list(result.panel_model.views_) == ["clinic"] and "adds nothing" in result.summary()
    assert ss.biomarkers(noise["rna"], y, fdr=0.001).panel_model is None


def test_a_panel_of_noise_is_seldom_said_to_add():
    assert sum(panel_run(kind, 0, seed).adds for kind in OUTCOMES for seed in range(4)) <= 1


def test_folds_in_which_nothing_can_be_tested_have_no_panel():
    views, y = cohort("classes")
    result = ss.biomarkers(views["rna"], y, np.arange(240) % 3, fdr=1, random_state=0)
    assert len(result.panel) and "adds nothing" in result.panel_verdict


def test_threads_change_nothing():
    one, two = (ss.biomarkers(*cohort("classes"), random_state=0, n_jobs=n) for n in (1, 2))
    pd.testing.assert_frame_equal(one.panel_gain, two.panel_gain)
    assert one.summary() == two.summary() and str(one.panel_model) == str(two.panel_model)


def test_the_multinomial_ridge_is_scikit_learns():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(60, 2)), rng.integers(3, size=60)
    design, known = np.kron(np.eye(3), X.T), np.ones((1, 180), bool)
    found = fit_ridge(Multinomial(np.eye(3)[y].T), design, known, 4).parameters.reshape(3, 2)
    expected = LogisticRegression(C=1 / 4, fit_intercept=False, tol=1e-9).fit(X, y).coef_
    np.testing.assert_allclose(found, expected, atol=1e-5)
