import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from conftest import ROOT
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score, roc_auc_score
from sklearn.naive_bayes import GaussianNB

import sstack_py as ss
from sstack_py import plot

pyplot = pytest.importorskip("matplotlib.pyplot")
pyplot.switch_backend("agg")

LABELS = pd.Series(["cancer", "normal", "cancer", "normal", "normal"], list("abcde"))
SCORES = pd.Series([0.9, 0.8, 0.7, 0.2, 0.1], LABELS.index)
PROBABILITIES = pd.DataFrame({"normal": 1 - SCORES, "cancer": SCORES})


@pytest.fixture(autouse=True)
def close_figures():
    yield
    pyplot.close("all")


@pytest.fixture
def classes(study):
    views, y = study
    return views, (y > 0.8).map({True: "case", False: "control"})


@pytest.fixture
def multiview(classes):
    learners = {view: {"NB": GaussianNB()} for view in classes[0]}
    model = ss.MultiViewStackClassifier(
        learners=learners, final_estimator=LogisticRegression(), cv=2, random_state=0
    )
    return model.fit(*classes)


def compared(views, y):
    forest = ss.ForestRegressor if y.dtype.kind == "f" else ss.ForestClassifier
    return ss.compare(
        views, y, {"forest": forest(n_estimators=10)}, cv=3, repeats=2, random_state=0
    )


def rows(ax):
    return [label.get_text() for label in ax.get_yticklabels()]


def widths(ax):
    return [bar.get_width() for bar in ax.patches]


def segments(ax):
    return np.array(ax.collections[0].get_segments())


def legend(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def test_matplotlib_is_imported_only_on_use():
    code = "import sys, sstack_py as ss; ss.plot.roc; assert 'matplotlib' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True, cwd=ROOT)


def test_missing_matplotlib_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib.pyplot", None)
    with pytest.raises(ImportError, match="pip install matplotlib"):
        plot.weights([1, 2])


def test_staircase_draws_each_run_of_samples():
    ids = {"small": "ae", "large": "abcd"}
    views = {name: pd.DataFrame({"x": 1.0}, list(own)) for name, own in ids.items()}
    ax = plot.staircase(views)
    assert rows(ax) == ["large (4 × 1)", "small (2 × 1)"]
    assert [(bar.get_x(), bar.get_width()) for bar in ax.patches] == [(0, 4), (0, 1), (4, 1)]
    assert widths(plot.staircase(ss.Staircase(views))) == widths(ax)


def test_weights_of_a_bootstrap_stack(study):
    model = ss.BootstrapStackRegressor(n_estimators=5, resamples=5, random_state=0).fit(*study)
    for source in (model, model.resample_weights_.iloc[:, 1:]):
        ax = plot.weights(source)
        assert rows(ax) == ["rna", "protein", "lipid"]
        assert widths(ax) == pytest.approx(model.weights_.to_numpy()[1:])
        spans = np.ptp(segments(ax)[:, :, 0], axis=1)
        assert spans == pytest.approx(2 * model.weights_std_.to_numpy()[1:])


def test_top_keeps_the_largest_weights_in_size():
    ax = plot.weights(pd.Series({"a": 0.1, "b": -3, "c": 2}), top=2)
    assert (rows(ax), widths(ax), ax.get_title("left")) == (["b", "c"], [-3, 2], "Largest 2 of 3")


def test_results_of_BSstack(study):
    views, y = study
    X1, X2 = views["rna"], views["lipid"].add_prefix("lipid_")
    fit = ss.BSstack(T=5, iter=3, CV=3, Y=y, X1=X1, X2=X2, ECHO=False, seed=0)
    assert widths(plot.weights(fit)) == pytest.approx(fit.BSmodel.w[1:])
    drawn = plot.predicted(fit).collections[0].get_offsets()
    assert np.allclose(drawn, np.column_stack([fit.Act[:, -1], fit.Pred[:, -1]]))
    new = X2.join(X1)
    drawn = plot.predicted(fit, new, y).collections[0].get_offsets()
    assert np.allclose(
        drawn, np.column_stack([y[new.index], ss.BSstack_predict(fit, new)["stack"]])
    )


def test_predictions_and_intervals_are_matched_by_id():
    y = pd.Series({"a": 1.0, "b": 2.0, "c": np.nan, "d": 9.0})
    values = pd.Series({"b": 2.5, "c": 0.0, "a": 1.5})
    intervals = pd.DataFrame({"lower": values - 0.1, "upper": values + 1}).iloc[::-1]
    intervals.loc["a", "lower"] = 0
    ax = plot.predicted(values, y=y, intervals=intervals)
    assert ax.collections[1].get_offsets().tolist() == [[2, 2.5], [1, 1.5]]
    assert segments(ax).tolist() == [[[2, 2.4], [2, 3.5]], [[1, 0], [1, 2.5]]]
    assert "hold 50%" in ax.get_title("left")


@pytest.mark.parametrize("as_table", [False, True])
def test_a_model_brings_its_intervals_and_importance(study, as_table):
    X, y = ss.join_views(*study) if as_table else study
    model = ss.AutoStackRegressor(n_estimators=10, random_state=0).fit(X, y)
    ax = plot.predicted(model, X, y.iloc[:10:-1], coverage=0.8)
    assert np.allclose(segments(ax)[:, :, 1], np.asarray(model.predict_interval(X, 0.8))[11:])
    assert np.allclose(segments(ax)[:, 0, 0], y.iloc[11:])
    assert widths(plot.weights(model, "members")) == pytest.approx(model.weights_.to_numpy())

    shares = plot.weights(model)
    assert (
        dict(zip(rows(shares), widths(shares), strict=True))
        == model.view_table()["share"].to_dict()
    )

    found = ss.importance(model, X, y, n_repeats=2, random_state=0)
    assert widths(plot.importance(found)) == pytest.approx(found.views["importance"].tolist())
    best = found.features.iloc[0]
    assert rows(plot.importance(found, "features", top=1)) == [f"{best.feature} ({best['view']})"]


@pytest.mark.parametrize(
    "scores",
    [SCORES[::-1], SCORES.to_numpy(), PROBABILITIES, PROBABILITIES.to_numpy()[:, ::-1]],
    ids=["series", "array", "named columns", "sorted columns"],
)
def test_curves_are_for_the_rarer_class(scores):
    ax = plot.precision_recall(scores, y=LABELS)
    recall, precision = ax.lines[0].get_data()
    assert recall == pytest.approx([1, 1, 1, 0.5, 0.5, 0])
    assert precision == pytest.approx([2 / 5, 2 / 4, 2 / 3, 1 / 2, 1, 1])
    assert legend(ax) == ["scores (0.83)", "chance (0.40)"]
    assert ax.get_title("left") == "Positive class: cancer"
    assert np.trapezoid(*plot.roc(scores, y=LABELS).lines[0].get_data()[::-1]) == pytest.approx(
        5 / 6
    )


def test_another_positive_class():
    for ax in (
        plot.precision_recall(PROBABILITIES, y=LABELS, pos_label="normal"),
        plot.precision_recall(PROBABILITIES["normal"], y=LABELS),
    ):
        assert ax.get_title("left") == "Positive class: normal"
        assert legend(ax) == ["scores (0.92)", "chance (0.60)"]


def test_members_are_scored_on_their_own_samples(classes, multiview):
    views, y = classes
    lipid = multiview.predict_members(views)["NB_lipid", "case"].dropna()
    area = roc_auc_score(y[lipid.index] == "case", lipid)
    assert legend(plot.roc(multiview, views, y, members=True))[3] == f"NB_lipid ({area:.2f})"


def test_mcc(classes, multiview):
    assert np.allclose(plot.mcc(multiview).images[0].get_array(), multiview.mcc_matrix_)
    table = multiview.agreement(*classes)
    assert np.allclose(plot.mcc(multiview, *classes).images[0].get_array(), table)
    assert rows(plot.mcc(table, top=1)) == [table["label"].iloc[:-1].idxmax(), "label"]


def test_confusion_has_observed_classes_in_rows():
    called = pd.Series(["normal", "normal", "cancer", "cancer", "cancer"], list("edcba"))
    ax = plot.confusion(called, y=LABELS)
    assert rows(ax) == ["cancer", "normal"]
    assert [text.get_text() for text in ax.texts] == ["2", "0", "1", "2"]
    assert np.allclose(ax.images[0].get_array(), [[1, 0], [1 / 3, 2 / 3]])


def test_view_choices(classes):
    model = ss.IRBoostSHClassifier(12, n_trees=5, random_state=0).fit(*classes)
    ax = plot.view_choices(model)
    drawn = np.concatenate([dots.get_offsets() for dots in ax.collections]).astype(int)
    assert {at: rows(ax)[row].split()[0] for at, row in drawn} == model.history_["view"].to_dict()
    areas, alphas = ax.collections[0].get_sizes(), model.history_.query("alpha > 0")["alpha"]
    assert np.allclose(areas / areas.max(), alphas / alphas.max())
    assert widths(plot.weights(model)) == model.view_relevance_["share_of_alpha"].tolist()


def test_a_comparison_of_regressors(study):
    result = compared(*study)
    table = result.table.query("metric == 'mse'")
    ax = plot.comparison(result)
    assert rows(ax) == ["forest", "presence"] == rows(plot.comparison(result, "r"))
    assert np.allclose(ax.lines[0].get_xdata(), table["value"])
    assert np.allclose(segments(ax)[:, :, 0], table[["low", "high"]])

    ax, folds = plot.training_validation(result, "mae"), result.fold_scores.query("metric == 'mae'")
    assert np.allclose(ax.collections[0].get_offsets()[:, 0], folds["training"])
    assert np.allclose(ax.collections[2].get_offsets()[:, 0], folds["validation"])

    ax = plot.error_by_size({120: result})
    assert np.allclose(segments(ax)[0, :, 1], table[["low", "high"]].iloc[0])
    assert len(plot.predicted(result).collections[0].get_offsets()) == 120
    with pytest.raises(ss.InputError, match="is for classes"):
        plot.roc(result)
    with pytest.raises(ss.InputError, match="'forest', 'presence'; got 'tree'"):
        plot.predicted(result, model="tree")


def test_a_comparison_of_classifiers(classes):
    result = compared(*classes)
    forest = result.predictions.query("model == 'forest'")
    area = average_precision_score(forest["observed"] == "case", forest["proba_case"])
    assert legend(plot.precision_recall(result))[0] == f"forest ({area:.2f})"
    assert sum(int(text.get_text()) for text in plot.confusion(result).texts) == 120
    assert plot.comparison(result).get_xlabel() == "average precision for case"


def test_an_ordered_outcome_keeps_its_order(study):
    views, y = study
    grade = pd.cut(y, [-9, -1, 1, 9], labels=["low", "mid", "high"])
    result, model = compared(views, grade), ss.ForestClassifier(10).fit(views, grade)
    for ax in (
        plot.confusion(result),
        plot.confusion(model, views, grade),
        plot.confusion(grade, y=grade),
    ):
        assert rows(ax) == ["low", "mid", "high"]
    forest = result.levelled.query("model == 'forest'")
    area = roc_auc_score(forest["observed"] == "high", forest["proba_high"])
    assert legend(plot.roc(result, pos_label="high"))[0] == f"forest ({area:.2f})"
    assert legend(plot.calibration(result))[:3] == ["low", "mid", "high"]


def test_calibration_of_probabilities_and_of_a_new_cohort(classes):
    chances = np.repeat([0.2, 0.9], 50)
    ax = plot.calibration(chances, y=np.r_[np.arange(50) < 10, np.arange(50) < 30])
    assert np.allclose(ax.lines[0].get_data(), [[0.2, 0.9], [0.2, 0.6]])
    assert segments(ax)[0, :, 1] == pytest.approx([0.112, 0.330], abs=1e-3)  # Wilson's interval

    model = ss.ForestClassifier(10).fit(*classes)
    result = ss.validate(model, *classes)
    for ax in (plot.calibration(result), plot.calibration(model, *classes)):
        assert np.allclose(ax.lines[0].get_data(), result.calibration[["predicted", "observed"]].T)
    assert rows(plot.comparison(result))[:2] == ["all (120)", "rna+protein+lipid (60)"]
    with pytest.raises(ss.InputError, match="for survival; these predict classes"):
        plot.risk_groups(result)


def test_survival_plots():
    views, y = ss.datasets.make_survival(150)
    model = ss.ForestSurvival(20, random_state=0).fit(views, y)
    ax = plot.risk_groups(model, views, y, n_groups=2)
    risks = model.held_out_risks_["risk"]
    ticks = [tick for tick in ax.get_xticks() if tick <= y["time"].max()]
    at_risk = [str((y["time"][risks > risks.median()] >= tick).sum()) for tick in ticks]
    assert [text.get_text() for text in ax.texts][-len(ticks) - 1 :] == ["high risk", *at_risk]

    times, curve = plot.survival_curves(model, views, "P007").lines[0].get_data()
    assert times[-1] == y["time"].max()
    assert np.allclose(curve, model.predict_survival(views, times).loc["P007"])
    with pytest.raises(ss.InputError, match="has 'P999'"):
        plot.survival_curves(model, views, "P999")

    exact = plot.calibration(model, views, y, time=2).lines[0].get_xdata()
    between = plot.calibration(ss.validate(model, views, y), time=2).lines[0].get_xdata()
    assert between == pytest.approx(exact, abs=0.03)


def test_error_by_size_draws_means_with_intervals():
    errors = np.random.default_rng(0).normal([[2], [5]], 1, (2, 400))
    table = pd.DataFrame(
        {"model": "a", "n_samples": np.repeat([90, 30], 400), "mse": errors.ravel()}
    )
    ax = plot.error_by_size(table)
    assert np.allclose(ax.lines[0].get_data(), [[30, 90], errors.mean(axis=1)[::-1]])
    spans = np.ptp(segments(ax)[:, :, 1], axis=1)
    assert spans == pytest.approx(2 * 1.645 * errors.std(axis=1)[::-1] / 20, rel=0.1)


def test_given_axes_are_used_and_their_figure_is_left_alone():
    figure, ax = pyplot.subplots(figsize=(3, 2))
    assert plot.roc(SCORES, y=LABELS, ax=ax) is ax
    assert figure.get_size_inches().tolist() == [3, 2] and len(pyplot.get_fignums()) == 1


@pytest.mark.parametrize("n_names", [2, 40])
def test_names_stay_text_and_fit(n_names):
    # As mathematics, this name would fail to draw.
    names = [
        f"_cost $^$ {number} " + "of a long name " * (number % 11) for number in range(n_names)
    ]
    names = [name.strip() for name in names]
    curves = plot.roc(dict.fromkeys(names, SCORES), y=LABELS.replace("cancer", names[0]))
    assert legend(curves)[0] == f"{names[0]} (0.83)"
    bars = plot.weights(pd.Series(1.0, names))
    assert rows(bars)[0] == names[0]
    for ax in (curves, bars, plot.mcc(pd.DataFrame(np.eye(n_names), names, names), top=9)):
        drawn, page = ax.figure.get_tightbbox(), ax.figure.bbox_inches
        assert (drawn.min >= page.min).all() and (drawn.max <= page.max).all()
        boxes = [label.get_window_extent() for label in ax.get_yticklabels()]
        assert all(box.count_overlaps(boxes) == 1 for box in boxes)


@pytest.mark.parametrize(
    ("draw", "message"),
    [
        (lambda: plot.roc(SCORES, LABELS), r"\(predictions, y=y\)"),
        (lambda: plot.roc(SCORES, y=LABELS, pos_label="tumour"), "got 'tumour'"),
        (lambda: plot.roc(SCORES.add_prefix("x"), y=LABELS), "No id of"),
        (lambda: plot.roc(SCORES[["a", "c"]], y=LABELS), "and of another class"),
        (lambda: plot.roc(LABELS, y=LABELS), "needs scores"),
        (lambda: plot.roc(PROBABILITIES[["normal"]], y=LABELS), "got 'cancer'"),
        (lambda: plot.roc(np.eye(5), y=LABELS), "5 unnamed columns"),
        (lambda: plot.confusion(SCORES, y=LABELS), "needs class labels"),
        (lambda: plot.confusion(PROBABILITIES, y=LABELS), "must be one column"),
        (lambda: plot.predicted(SCORES, y=SCORES, intervals=SCORES), "2 columns"),
        (lambda: plot.comparison(PROBABILITIES), "result of compare; got DataFrame"),
        (lambda: plot.error_by_size(PROBABILITIES), "'model', 'n_samples', 'mse'"),
        (lambda: plot.weights(ss.ForestRegressor()), "got ForestRegressor"),
        (lambda: plot.mcc(PROBABILITIES), "must be the same"),
    ],
)
def test_bad_input_is_explained_and_leaves_no_figure(draw, message):
    with pytest.raises(ss.InputError, match=message):
        draw()
    assert not pyplot.get_fignums()
