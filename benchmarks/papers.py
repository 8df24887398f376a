"""irBoost.SH and multi-view stacking beside the baselines of their papers."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from itertools import count
from typing import Any

import pandas as pd
from sklearn.impute import SimpleImputer
from sklearn.model_selection import StratifiedKFold

import sstack_py as ss

from .tasks import Split, Views, folds, load, over_splits, scored


def filtered_views(counts: pd.DataFrame) -> Views:
    """Return the paper's ten views of one table: by total reads, by prevalence, and unfiltered."""
    reads, prevalence = counts.sum(), (counts > 0).mean()
    return (
        {f"{least} reads": counts.loc[:, reads >= least] for least in (2, 5, 10, 50)}
        | {f"{p}% of samples": counts.loc[:, prevalence >= p / 100] for p in (2, 5, 10, 20, 50)}
        | {"unfiltered": counts}
    )


def _tenfold(views: Views, y: pd.Series, seed: int) -> Iterator[Split]:
    X, y = ss.join_views(views, y)
    for repeat in count(seed):
        for train, test in StratifiedKFold(10, shuffle=True, random_state=repeat).split(X, y):
            yield Split(X.iloc[train], y.iloc[train], X.iloc[test], y.iloc[test])


def _boosting_models(split: Split, seed: int) -> dict[str, float]:
    X, y, X_test, _, _ = split
    shared: dict[str, Any] = {"random_state": seed, "n_jobs": 1}
    filler = SimpleImputer().set_output(transform="pandas").fit(X)
    filled, filled_test = filler.transform(X), filler.transform(X_test)
    published = partial(ss.IRBoostSHClassifier, edge="training", **shared)
    forest = ss.ForestClassifier(50, **shared)
    default = ss.IRBoostSHClassifier(**shared).fit(X, y)
    found = {
        "default": default.predict_proba(X_test),
        "published rule": published().fit(X, y).predict_proba(X_test),
        "joined views": forest.fit(filled, y).predict_proba(filled_test),
    }
    if y.nunique() == 2:
        found["rBoost.SH"] = published(voting="hard").fit(filled, y).predict_proba(filled_test)
    for view, features in default.views_.items():
        columns = [f"{view}::{feature}" for feature in features]
        if X[columns[0]].notna().all() and X_test[columns[0]].notna().all():
            found[f"view {view}"] = forest.fit(X[columns], y).predict_proba(X_test[columns])
    return {name: scored("f1", split, outputs) for name, outputs in found.items()}


def boosting() -> pd.DataFrame:
    (asd, target), (crc, crc_target) = load("asd"), load("baxter_crc3")
    amplicon, shotgun, label = asd["16s"].index, asd["shotgun"].index, target["label"]
    settings = {
        "asd, has 16S (254)": (asd, label[amplicon], 3),
        "asd, has shotgun (60)": (asd, label[shotgun], 5),
        "asd, has both (56)": (asd, label[amplicon.intersection(shotgun)], 5),
        "baxter_crc3, 10 views": (filtered_views(crc["otu"]), crc_target["diagnosis"], 3),
    }
    rows = {}
    for name, (views, y, n_seeds) in settings.items():
        means = over_splits(_boosting_models, partial(_tenfold, views, y), 10 * n_seeds).mean()
        single = means.filter(like="view ")
        rows[name] = {
            "worst view": single.min(),
            "best view": single.max(),
            **means.drop(single.index),
        }
    return pd.DataFrame(rows).T.rename_axis("setting")


def _stack_and_parts(preset: str | None, split: Split, seed: int) -> dict[str, float]:
    model = ss.MultiViewStackClassifier(preset, random_state=seed, n_jobs=1)
    members = model.fit(split.X_train, split.y_train, split.groups).predict_members(split.X_test)
    found = {name: members[name].to_numpy() for name in model.meta_weights_.index}
    found |= {
        "stack": model.predict_proba(split.X_test),
        "soft vote": model.predict_soft_vote(split.X_test),
    }
    return {name: scored("average_precision", split, outputs) for name, outputs in found.items()}


def multiview() -> pd.DataFrame:
    rows = []
    for name, groups, preset in [
        ("baxter_crc", None, None),
        ("baxter_crc", None, "crc"),
        ("risk_ibd", None, None),
        ("risk_ibd", None, "ibd"),
        ("risk_ibd", "patient_id", None),
    ]:
        task = partial(folds, name, "diagnosis", groups=groups)
        scores = over_splits(partial(_stack_and_parts, preset), task, 30)
        base = scores.drop(columns=["stack", "soft vote"]).mean()
        rows.append(
            {
                "task": name + (" by patient" if groups else ""),
                "preset": preset or "default",
                "stack": scores["stack"].mean(),
                "sd": scores["stack"].std(),
                "soft vote": scores["soft vote"].mean(),
                "best learner": f"{base.max():.3f} ({base.idxmax()})",
            }
        )
    return pd.DataFrame(rows)
