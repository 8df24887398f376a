import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge

import sstack_py as ss

MODELS = [
    ss.ForestRegressor(20),
    ss.ForestClassifier(20),
    ss.BootstrapStackRegressor("L", n_estimators=5, resamples=3),
    ss.AutoStackRegressor(n_estimators=10, estimators=[Ridge()]),
    ss.AutoStackClassifier(n_estimators=10),
    ss.IRBoostSHClassifier(4, n_trees=5),
    ss.BoostSHClassifier(2, n_trees=5, voting="hard"),
    ss.MultiViewStackClassifier(cv=2),
]


@pytest.mark.parametrize("model", MODELS, ids=lambda model: type(model).__name__)
def test_equals_brute_force(study, model):
    views, y = study
    views["rna"] = views["rna"].assign(site=["a", "b", None] * 40)
    views["protein"] = np.exp(2 * views["protein"]).round().mask(np.eye(90, 4, dtype=bool))
    classify = hasattr(model, "predict_proba")
    X, y = ss.join_views(views, y > 0.5 if classify else y)
    model.set_params(random_state=0).fit(X[::2], y[::2])
    X, y = X[1::2], y[1::2]
    found = ss.importance(model, X, y, n_repeats=2, random_state=0)

    def loss(table):
        predicted = model.predict_proba(table)[:, 1] if classify else model.predict(table)
        return np.mean((predicted - y) ** 2)

    def rises(view, columns):
        shuffled = (X[columns].iloc[donors].set_axis(X.index) for donors in found.donors[view])
        return [loss(X.assign(**part)) - loss(X) for part in shuffled]

    expected = [rises(v, X.filter(like=f"{v}::").columns) for v in found.views["view"]]
    expected += [rises(v, [f"{v}::{f}"]) for v, f in found.features[["view", "feature"]].values]
    table = pd.concat([found.views, found.features])
    np.testing.assert_allclose(table["importance"], np.mean(expected, axis=1), atol=1e-10)
    np.testing.assert_allclose(table["std"], np.std(expected, axis=1), atol=1e-10)
    assert found.baseline == pytest.approx(loss(X))


def test_finds_the_signal_with_any_metric_and_n_jobs(study):
    views, y = study
    labels = y.gt(1).map({True: "case", False: "control"})
    model = ss.ForestClassifier(50, random_state=0).fit(views, labels)
    one, two = (
        ss.importance(model, views, labels[::-1], metric="auc", random_state=0, n_jobs=n)
        for n in (1, 2)
    )
    pd.testing.assert_frame_equal(one.features, two.features)
    assert one.features["feature"][:2].tolist() == ["g0", "g0"]
    assert one.pos_label == "case"
