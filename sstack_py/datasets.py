"""Example data that needs no download: real cohorts from scikit-learn, with blocks withheld."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from sklearn import datasets

from ._errors import InputError, whole_number
from ._tasks import Seed, generator
from .data import feature_sources

__all__ = [
    "load_breast_cancer",
    "load_diabetes",
    "make_drug_screen",
    "make_staircase",
    "make_survival",
]

Views = dict[str, pd.DataFrame]


def __dir__() -> list[str]:
    return __all__


def load_diabetes(complete: bool = False) -> tuple[Views, pd.Series]:
    """Return views of 442 diabetes patients, and the disease's progression after a year.

    The views are `clinic` (age, sex, blood pressure), `bmi` and `serum` (six blood measurements).
    Unless `complete`, BMI is kept for 354 patients and serum for 221 of those. The data are from
    Efron, Hastie, Johnstone and Tibshirani (2004), who measured everything for everyone.

    Parameters
    ----------
    complete : bool
        Whether every sample keeps every view.

    Returns
    -------
    views : dict of DataFrame
        The three views, each with only the samples that it has.
    y : Series
        The outcome.

    Examples
    --------
    >>> import sstack_py as ss
    >>> views, y = ss.datasets.load_diabetes()
    >>> [len(view) for view in views.values()]
    [442, 354, 221]
    """
    X, y = datasets.load_diabetes(return_X_y=True, as_frame=True, scaled=False)
    X.index = y.index = pd.Index([f"P{number:03}" for number in X.index], name="patient")
    views = {"clinic": X[["age", "sex", "bp"]], "bmi": X[["bmi"]], "serum": X.loc[:, "s1":]}
    return views if complete else make_staircase(views, [1, 0.8, 0.5], 0), y.rename("progression")


def load_breast_cancer(complete: bool = False) -> tuple[Views, pd.Series]:
    """Return views of 569 breast biopsies, and whether each is `benign` or `malignant`.

    The views are the `mean`, the standard `error` and the `worst` value of ten measurements of
    cell nuclei. Unless `complete`, the last two are kept for 70% and 40% of the biopsies. The
    data are from Street, Wolberg and Mangasarian (1993).

    Parameters
    ----------
    complete : bool
        Whether every sample keeps every view.

    Returns
    -------
    views : dict of DataFrame
        The three views, each with only the samples that it has.
    y : Series
        The outcome.

    Examples
    --------
    >>> import sstack_py as ss
    >>> views, y = ss.datasets.load_breast_cancer(complete=True)
    >>> list(views), len(y)
    (['mean', 'error', 'worst'], 569)
    """
    X, y = datasets.load_breast_cancer(return_X_y=True, as_frame=True)
    X.index = y.index = pd.Index([f"B{number:03}" for number in X.index], name="biopsy")
    views = {name: X.filter(like=name) for name in ("mean", "error", "worst")}
    diagnosis = y.map({0: "malignant", 1: "benign"}).rename("diagnosis")
    return views if complete else make_staircase(views, [1, 0.7, 0.4], 0), diagnosis


def make_survival(n_samples: int = 300, random_state: Seed = 0) -> tuple[Views, pd.DataFrame]:
    """Simulate a cohort that is followed for up to ten years, with views missing.

    The hazard rises with `age` and `stage` in the view `clinic`, and with `gene1` and `gene2` in
    `rna`, which 70% have. `protein`, which 40% have, echoes `gene1` and adds nothing.

    Parameters
    ----------
    n_samples : int
        The number of patients.
    random_state : int or None
        The seed.

    Returns
    -------
    views : dict of DataFrame
        The three views.
    y : DataFrame
        The `time` in years, and the `event`: 1 for a death and 0 for censoring.

    Examples
    --------
    >>> import sstack_py as ss
    >>> views, y = ss.datasets.make_survival()
    >>> list(views), list(y)
    (['clinic', 'rna', 'protein'], ['time', 'event'])
    """
    rng, n = generator(random_state), whole_number(n_samples, "n_samples")
    ids = pd.Index([f"P{number:03}" for number in range(n)], name="patient")
    clinic = pd.DataFrame(
        {"age": rng.normal(62, 10, n).round(), "stage": rng.integers(1, 5, n)}, ids
    )
    rna = pd.DataFrame(rng.normal(size=(n, 30)), ids, [f"gene{k}" for k in range(1, 31)])
    protein = pd.DataFrame(rng.normal(size=(n, 10)), ids, [f"protein{k}" for k in range(1, 11)])
    protein["protein1"] += rna["gene1"]
    risks = 0.04 * (clinic["age"] - 62) + 0.4 * (clinic["stage"] - 2.5)
    risks += 0.7 * rna["gene1"] + 0.4 * rna["gene2"]
    deaths, follow_up = rng.exponential(6 / np.exp(risks)), rng.uniform(2, 10, n)
    y = pd.DataFrame(
        {"time": np.minimum(deaths, follow_up), "event": 1 * (deaths <= follow_up)}, ids
    )
    views = {"clinic": clinic, "rna": rna, "protein": protein}
    return make_staircase(views, [1, 0.7, 0.4], rng), y


def make_drug_screen(n_samples: int = 200, random_state: Seed = 0) -> tuple[Views, pd.DataFrame]:
    """Simulate cell lines that were each tried with most of twelve drugs.

    Drugs 1 to 6 share a pathway that `gene1` in the view `rna` reports, and drugs 7 to 12 one that
    `gene2` does. Lines with `mutation1`, in the view `mutations`, are sensitive to `drug1`. A
    line's general sensitivity shows in no view, so only its other drugs tell of it.

    Parameters
    ----------
    n_samples : int
        The number of cell lines.
    random_state : int or None
        The seed.

    Returns
    -------
    views : dict of DataFrame
        `rna` for every line, and `mutations` for 80%.
    y : DataFrame
        The log IC50 of each drug, which is lower for a sensitive line; 15% are not measured.

    Examples
    --------
    >>> import sstack_py as ss
    >>> views, y = ss.datasets.make_drug_screen()
    >>> list(views), y.shape
    (['rna', 'mutations'], (200, 12))
    """
    rng, n = generator(random_state), whole_number(n_samples, "n_samples")
    ids = pd.Index([f"L{number:03}" for number in range(n)], name="line")
    rna = pd.DataFrame(rng.normal(size=(n, 30)), ids, [f"gene{k}" for k in range(1, 31)])
    mutations = pd.DataFrame(
        1 * (rng.random((n, 10)) < 0.15), ids, [f"mutation{k}" for k in range(1, 11)]
    )
    pathways = rna[["gene1", "gene2"]].to_numpy() + 0.5 * rng.normal(size=(n, 2))
    response = (
        pathways.repeat(6, axis=1) + 0.8 * rng.normal(size=(n, 1)) + 0.5 * rng.normal(size=(n, 12))
    )
    y = pd.DataFrame(response + rng.normal(size=12), ids, [f"drug{k}" for k in range(1, 13)])
    y["drug1"] -= 2 * mutations["mutation1"]
    views = make_staircase({"rna": rna, "mutations": mutations}, [1, 0.8], rng)
    return views, y.mask(rng.random(y.shape) < 0.15)


def make_staircase(
    views: Mapping[str, pd.DataFrame],
    shares: Sequence[float] | None = None,
    random_state: Seed = None,
) -> Views:
    """Withhold samples from complete views, so that each view's samples include the next one's.

    Parameters
    ----------
    views : dict of DataFrame
        Views that all have the first one's samples.
    shares : list of float, optional
        The share of the samples that each view keeps; by default view k of n keeps (n − k + 1)/n.
    random_state : int, optional
        The seed.

    Returns
    -------
    dict of DataFrame
        The views, each with the samples that it keeps.

    Examples
    --------
    >>> import sstack_py as ss
    >>> views, y = ss.datasets.load_diabetes(complete=True)
    >>> [len(view) for view in ss.datasets.make_staircase(views, [1, 0.5, 0.1]).values()]
    [442, 221, 44]
    """
    views = {source.name: source.frame for source in feature_sources(views)[1]}
    shares = [1 - k / len(views) for k in range(len(views))] if shares is None else shares
    if len(shares) != len(views) or not all(0 < share <= 1 for share in shares):
        raise InputError(f"shares must be {len(views)} numbers above 0 and up to 1; got {shares}.")
    ids = next(iter(views.values())).index
    order = generator(random_state).permutation(len(ids))
    return {
        name: view.loc[ids[np.sort(order[: round(share * len(ids))])]]
        for (name, view), share in zip(views.items(), shares, strict=True)
    }
