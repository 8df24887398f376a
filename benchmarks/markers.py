"""Whether `biomarkers` holds: false discoveries, tails, coverage, known markers, and panels.

python -m benchmarks.markers [parts] [--write]
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit

import sstack_py as ss

from . import studies
from .findings import OUTCOMES, Rng, Study, in_blocks, outcome_of
from .report import run_parts
from .tasks import SHARED, load

N_RUNS = 30


def table_of(study: Study, **options: Any) -> pd.DataFrame:
    with ss.unchecked():
        return ss.biomarkers(*study, panel_size=0, random_state=0, **options).table


def by_outcome(title: str, rows: Iterable[str], cell: Callable[[str, str], str]) -> pd.DataFrame:
    cells = {row: {kind: cell(row, kind) for kind in OUTCOMES} for row in rows}
    return pd.DataFrame(cells).T.rename_axis(title)


# For each: the data set, the view that holds the markers, any covariates' view, and the patients.
REAL_TABLES = {
    "tcga_kirc copy number": ("tcga_kirc", "cnv", None, None),
    "tcga_kirc mutations, with clinical covariates": ("tcga_kirc", "mutation", "clinical", None),
    "mice_weight SNPs": ("mice_weight", "snp", None, None),
    "franzosa_ibd metabolome": ("franzosa_ibd", "metabolome", None, None),
    "franzosa_ibd species": ("franzosa_ibd", "species", None, None),
    "infant_age genera, repeated": ("infant_age", "genera", None, "group_id"),
    "mars_ibs genera, repeated": ("mars_ibs", "genera", None, "group_id"),
}


def planted_in_real(name: str, kind: str, seed: int) -> Study:
    """Five real features make the outcome. The view `shuffled` is the same table, in another order.

    A quarter of the samples lack each view. Patients are shuffled whole, among those with as many
    samples, and share their noise.
    """
    folder, view, covariates, group = REAL_TABLES[name]
    (views, target), rng = load(folder), np.random.default_rng(seed)
    X = views[view].iloc[:500]
    patients = np.arange(len(X)) if group is None else pd.factorize(target[group][X.index])[0]
    X, patients = X.iloc[np.argsort(patients, kind="stable")], np.sort(patients)
    sizes, partner = np.bincount(patients), np.arange(patients.max() + 1)
    for size in np.unique(sizes):
        # In a chain nobody stays, unless no other patient has as many samples.
        chain = rng.permutation(np.flatnonzero(sizes == size))
        partner[chain] = np.roll(chain, 1)
    # Visits are shuffled too, as everyone's first is at much the same age.
    shuffled = X.iloc[np.lexsort((rng.random(len(X)), partner[patients]))].set_axis(X.index)
    shuffled = shuffled[partner[patients] != patients]

    common = X.columns[X.apply(lambda column: column.value_counts().max() < 0.95 * len(X))]
    ranks = X[rng.choice(common, 5, replace=False)].rank().fillna(len(X) / 2)
    signal = 0.6 * ((ranks - ranks.mean()) / ranks.std()).sum(axis=1).to_numpy()
    adjust = None
    if covariates:
        adjust = views[covariates].reindex(X.index)[["age", "stage"]]
        signal = signal + ((adjust - adjust.mean()) / adjust.std()).sum(axis=1).to_numpy() / 2
    if group:
        signal = signal + 1.5 * rng.normal(size=len(sizes))[patients]
    y = outcome_of(signal, kind, rng, prevalence=0.1 if seed % 2 else 0.5)
    given = {"real": X, "shuffled": shuffled}
    return Study(
        {key: part[rng.random(len(part)) < 0.75] for key, part in given.items()},
        pd.DataFrame(y).set_axis(X.index).squeeze(),
        pd.Series(patients, X.index) if group else None,
        adjust,
    )


def planted_run(name: str, kind: str, seed: int) -> tuple[int, float]:
    """Return the number of findings, and the share of them that is from the shuffled view."""
    found = table_of(planted_in_real(name, kind, seed)).query("q_value < 0.1")
    return len(found), (found["view"] == "shuffled").sum() / max(len(found), 1)


def planted(n_runs: int = 20) -> pd.DataFrame:
    def cell(name: str, kind: str) -> str:
        found, false = np.mean([planted_run(name, kind, seed) for seed in range(n_runs)], axis=0)
        return f"{false:.1%} of {found:.0f}"

    return by_outcome("findings from the shuffled view", REAL_TABLES, cell)


def _shuffled(kind: str, rng: Rng, width: int) -> Study:
    X = in_blocks(rng.normal(size=(200, width)), rng, 0.5)
    return Study(X, outcome_of(rng.permutation(X[:, :5].sum(axis=1)), kind, rng))


def _sparse(kind: str, rng: Rng, width: int) -> Study:
    X = rng.lognormal(0, 2, (200, width)) * (rng.random((200, width)) < rng.beta(0.5, 4, width))
    return Study(X, outcome_of(np.zeros(200), kind, rng, prevalence=0.1))


def _repeated(kind: str, rng: Rng, width: int) -> Study:
    patients = np.repeat(np.arange(50), rng.integers(1, 8, 50))
    own = rng.normal(size=(50, width)) * (rng.random((50, width)) < rng.random(width))
    X = own[patients] + 0.2 * rng.normal(size=(len(patients), width))
    y = pd.DataFrame(outcome_of(np.zeros(50), kind, rng, prevalence=0.25)).iloc[patients]
    return Study(X, y.reset_index(drop=True).squeeze(), groups=patients)


def _confounded(kind: str, rng: Rng, width: int) -> Study:
    age, batch = rng.lognormal(0, 0.6, 200), rng.integers(4, size=200)
    X = rng.normal(size=(200, width)) * (1 + batch[:, None]) / 3
    X += np.outer(age, rng.normal(size=width)) + rng.normal(size=(4, width))[batch]
    X[rng.random(X.shape) < 0.1] = np.nan
    covariates = pd.DataFrame({"age": age, "batch": pd.Categorical(batch)})
    return Study(X, outcome_of(2 * np.log(age) + batch / 2, kind, rng), adjust=covariates)


def _absent(kind: str, rng: Rng, width: int) -> Study:
    signal, X = rng.normal(size=200), pd.DataFrame(rng.normal(5, 1, (200, width)))
    X[X.columns[:20]] = rng.choice(["a", "b", "c", "d"], (200, 20), p=[0.6, 0.3, 0.07, 0.03])
    X.iloc[signal + rng.normal(size=200) > 0, width // 2 :] = np.nan
    return Study(X, outcome_of(signal, kind, rng))


def _rare(kind: str, rng: Rng, width: int) -> Study:
    X = (rng.random((400, width)) < rng.uniform(0.005, 0.03, width)) * 1.0
    y = outcome_of(np.zeros(400), kind, rng, prevalence=0.05)
    return Study(X, np.exp(0.7 * y) if kind == "numbers" else y)


def _two_switches(kind: str, rng: Rng, width: int) -> Study:
    switches = pd.DataFrame(rng.integers(2, size=(400, 2)), columns=["a", "b"])
    X = rng.normal(size=(400, width))
    X[:, : width // 10] += 3 * switches.prod(axis=1).to_numpy()[:, None]
    signal = 2.5 * switches.sum(axis=1).to_numpy() - 4.5
    y = rng.random(400) < expit(signal) if kind == "classes" else outcome_of(signal, kind, rng)
    return Study(X, y, adjust=switches)


def _noisy_tissue(kind: str, rng: Rng, width: int) -> Study:
    tissue = rng.integers(6, size=300)
    X = (rng.random((300, width)) < np.where(tissue == 0, 0.15, 0.01)[:, None]) * 1.0
    y = outcome_of(1.5 * (tissue == 0), kind, rng, prevalence=0.2)
    y = y + 3 * (tissue == 0) * rng.normal(size=300) if kind == "numbers" else y
    return Study(X, y, adjust=pd.Series(pd.Categorical(tissue)))


def _small(kind: str, rng: Rng, width: int) -> Study:
    covariates = pd.DataFrame(rng.normal(size=(30, 3)))
    y = outcome_of(covariates[0].to_numpy() / 2, kind, rng)
    return Study(rng.normal(size=(30, width)), y, adjust=covariates)


def _few_patients(kind: str, rng: Rng, width: int) -> Study:
    patients = np.repeat(np.arange(14), 8)
    X = rng.normal(size=(14, width))[patients] * rng.random(width) * 2
    y = outcome_of(rng.normal(size=14)[patients], kind, rng)
    return Study(X + rng.normal(size=X.shape), y, groups=patients)


NULLS = {
    "shuffled outcome": _shuffled,
    "sparse, skewed features; rare outcome": _sparse,
    "1 to 7 samples of each of 50 patients": _repeated,
    "features track adjusted age and batch; 10% gaps": _confounded,
    "categories; a view absent mostly in the ill": _absent,
    "mutations in 2 to 12 of 400; rare or skewed outcome": _rare,
    "features raised where two covariates are both 1": _two_switches,
    "mutations of a tissue with a higher, noisier outcome": _noisy_tissue,
    "30 samples and three covariates": _small,
    "8 samples of each of 14 patients": _few_patients,
}


def null_table(null: str, kind: str, seed: int, width: int) -> pd.DataFrame:
    return table_of(NULLS[null](kind, np.random.default_rng(seed), width))


def nulls() -> pd.DataFrame:
    def cell(null: str, kind: str) -> str:
        tables = [null_table(null, kind, seed, 1000) for seed in range(N_RUNS)]
        any_found = np.mean([(table["q_value"] < 0.1).any() for table in tables])
        p_values = pd.concat(tables)["p_value"].dropna()
        return f"{any_found:.0%}, {1000 * (p_values < 0.001).mean():.1f}"

    return by_outcome("no feature matters", NULLS, cell)


DESIGNS = ("a number", "a mark in 20%", "a number, with a covariate", "three samples a patient")


def covers(design: str, kind: str, seed: int, n: int = 300) -> bool:
    """Tell whether the interval holds the true coefficient, of 0.5."""
    rng, patients = np.random.default_rng(seed), np.arange(n) // 3
    age, x = rng.normal(size=(2, n))
    is_repeated, is_adjusted = design == DESIGNS[3], design == DESIGNS[2]
    x = {DESIGNS[1]: (x > 0.84) * 1.0, DESIGNS[2]: x + age}.get(design, x)
    luck = rng.random(n)
    if (
        is_repeated
    ):  # Most samples share their patient's luck, which leaves each one's law as it is.
        x = x + rng.normal(size=n)[patients]
        luck = np.where(rng.random(n) < 0.8, rng.random(n)[patients], luck)
    signal = 0.5 * x + 0.7 * age * is_adjusted
    times, followed = -np.log(luck) / np.exp(signal), rng.exponential(2, n)
    y = {
        "numbers": signal + np.log(luck / (1 - luck)),
        "classes": luck < expit(signal),
        "survival": pd.DataFrame({"time": np.minimum(times, followed), "event": times < followed}),
    }[kind]
    study = Study(x[:, None], y, patients if is_repeated else None, age if is_adjusted else None)
    row = table_of(study).fillna({"sd": 1}).iloc[0]
    truth = 0.5 * row["sd"]
    return bool(row["low"] < (truth if kind == "numbers" else np.exp(truth)) < row["high"])


def coverage(n_runs: int = 1000) -> pd.DataFrame:
    def cell(design: str, kind: str) -> str:
        return f"{np.mean([covers(design, kind, seed) for seed in range(n_runs)]):.1%}"

    return by_outcome("95% intervals that cover", DESIGNS, cell)


def generated_run(seed: int, **fixed: Any) -> float:
    """Return the share of a generated study's findings that are from its view of noise."""
    study = studies.Study.random(seed, n_views=(3, 4, 8), n_samples=(60, 150, 500), **fixed)
    cohort = study.training()
    if len(np.unique(cohort.y)) < 2:  # A small study of a rare class can lack it.
        return np.nan
    found = table_of(Study(cohort.views, cohort.y, cohort.groups)).query("q_value < 0.1")
    is_false = (found["view"] == study.noise_view) | (study.signal == "none")
    return is_false.sum() / max(len(found), 1)


def generated(n_runs: int = 60) -> pd.DataFrame:
    def rate(outcome: str, signal: Any) -> str:
        runs = [generated_run(seed, outcome=outcome, signal=signal) for seed in range(n_runs)]
        return f"{np.nanmean(runs):.0%}"

    signals = {"no signal": "none", "some signal": studies.SIGNALS[1:]}
    rates = {name: {o: rate(o, s) for o in studies.OUTCOMES} for name, s in signals.items()}
    return pd.DataFrame(rates).rename_axis("false discovery rate")


def thinned(counts: pd.DataFrame, is_thinned: np.ndarray, share: float, rng: Rng) -> pd.DataFrame:
    kept = np.where(is_thinned, share, 1)[:, None]
    return pd.DataFrame(rng.binomial(counts.astype(int), kept), counts.index, counts.columns)


def depth(n_runs: int = 5) -> pd.DataFrame:
    """One class of baxter_crc loses reads: a class drawn at random, or the true cancers."""
    views, target = load("baxter_crc")
    counts = views["otu"].loc[:, (views["otu"] > 0).mean() >= 0.05]
    is_cancer = (target["diagnosis"][counts.index] == "cancer").to_numpy()

    def n_found(transform: str, share: float, is_true: bool, seed: int) -> int:
        rng = np.random.default_rng(seed)
        y = is_cancer if is_true else rng.permutation(is_cancer)
        table = table_of(Study(thinned(counts, y, share, rng), y), transform=transform)
        return int((table["q_value"] < 0.1).sum())

    rows = {
        f"{'cancers' if is_true else 'a random class'} at {share:.0%} of the reads": {
            name: np.mean([n_found(name, share, is_true, seed) for seed in range(n_runs)])
            for name in ("relative", "clr", "rank")
        }
        for is_true in (False, True)
        for share in (1, 0.7, 0.1)
    }
    return pd.DataFrame(rows).T.rename_axis("taxa found")


def known_markers() -> pd.DataFrame:
    """In Zeller et al. (2014), cancers are set against no or small adenomas."""
    (gut, people), (lines, drugs), (cll, viability) = map(load, ("gut_cohorts", "gdsc", "cll_drug"))
    disease = people["disease"][people["study"].str.startswith("Zeller")]
    species = ["Peptostreptococcus_stomatis", "Fusobacterium_nucleatum"]
    sought = {
        "gdsc, nilotinib": (Study(lines, drugs["Nilotinib"]), ["BCR_ABL.MUT"]),
        "the same, given tissue": (
            Study(lines, drugs["Nilotinib"], None, "tissue"),
            ["BCR_ABL.MUT"],
        ),
        "Zeller's cancers": (Study(gut, disease[disease != "large_adenoma"] == "cancer"), species),
        "cll_drug, nutlin-3": (Study(cll, viability["nutlin-3"]), ["TP53"]),
        "cll_drug, ibrutinib": (Study(cll, viability["ibrutinib"]), ["IGHV"]),
    }
    rows = pd.concat(
        table_of(study).assign(study=name, rank=lambda t: t.index + 1).query(f"feature in {names}")
        for name, (study, names) in sought.items()
    )
    shown = ["feature", "rank", "effect", "low", "high", "contrast", "p_value", "q_value"]
    return rows.set_index("study")[shown]


def drug_screen(drugs: str = ".") -> pd.DataFrame:
    """Every drug of gdsc against its mutations, given the tissue: known pairs, and their ranks."""

    def read(name: str) -> pd.DataFrame:
        return pd.read_csv(SHARED / "panels" / "gdsc" / f"{name}.csv.gz", index_col=0)

    views, outcomes = {name: read(name) for name in ("mutation", "tissue")}, read("target")
    table = table_of(Study(views, outcomes.filter(regex=drugs), None, "tissue"))
    table["rank_for_drug"] = table.groupby("outcome").cumcount() + 1
    is_known = table["outcome"].str.contains("(?i)PLX|dabrafenib|SB590885") & (
        table["feature"] == "BRAF_mut"
    )
    is_known |= table["outcome"].str.contains("(?i)nutlin") & (table["feature"] == "TP53_mut")
    shown = ["outcome", "feature", "rank_for_drug", "effect", "low", "high", "q_value", "n_samples"]
    return table[is_known][shown]


class PanelRun(NamedTuple):
    adds: bool  # what the result says
    covers: bool  # whether the gain's interval holds the gain in a new cohort
    slope: float  # of the calibration there


def panel_run(kind: str, size: float, seed: int) -> PanelRun:
    """Three of 200 correlated features have a coefficient of `size`, beside a covariate.

    Without any, the threshold is so lax that a panel is made all the same.
    """
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(in_blocks(rng.normal(size=(2200, 200)), rng, 0.5)).add_prefix("x")
    X["age"] = rng.normal(size=2200)
    y = outcome_of((X["age"] + size * X[["x0", "x20", "x40"]].sum(axis=1)).to_numpy(), kind, rng)
    result, plain = (
        ss.biomarkers(X[:200], y[:200], None, "age", fdr=fdr, random_state=seed, n_jobs=1)
        for fdr in (0.1 if size else 1, 0)
    )
    if result.panel.empty:
        return PanelRun(False, True, np.nan)
    outcome, new = result.outcome, np.asarray(y[200:], float if kind != "classes" else int)
    full, base = (one.panel_model for one in (result, plain))
    outputs = [model.outputs(model.read_new(X[200:])) for model in (full, base) if model]
    scores = [outcome.score(outcome.loss, new, one) for one in outputs]
    gain = (scores[1] - scores[0]) * (1 if outcome.metrics[outcome.loss].lower_is_better else -1)
    low, high = result.panel_gain.set_index("metric").loc[outcome.loss, ["low", "high"]]
    slope = outcome.score("calibration_slope", new, outputs[0])
    return PanelRun(low > 0, low <= gain <= high, float(slope))


def panels(n_runs: int = 40) -> pd.DataFrame:
    sizes = {"no marker": 0, "three weak markers": 0.3, "three strong markers": 0.7}

    def cell(name: str, kind: str) -> str:
        adds, covers, slope = np.nanmean(
            [panel_run(kind, sizes[name], s) for s in range(n_runs)], 0
        )
        return f"{adds:.0%}, {covers:.0%}, {slope:.2f}"

    return by_outcome("said to add, interval covers, slope", sizes, cell)


if __name__ == "__main__":
    parts = (planted, nulls, coverage, generated, depth, known_markers, drug_screen, panels)
    run_parts({part.__name__.replace("_", "-"): part for part in parts}, __doc__)
