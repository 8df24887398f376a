import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

ROOT = Path(__file__).parents[1]


@pytest.fixture(scope="session")
def shared():
    folder = Path(os.environ.get("SSTACK_SHARED", ROOT.parent / "shared"))
    if not (folder / "data").is_dir():
        pytest.skip("the real data sets are not here; set SSTACK_SHARED to their folder")
    return folder


@pytest.fixture(scope="session")
def ccle(shared):
    def read(name):
        return pd.read_csv(shared / "data" / "ccle" / name, index_col=0, dtype={"sample_id": str})

    views = {name: read(f"{name}.csv.gz") for name in ("gene_expression", "rppa")}
    return views, read("target.csv")["AUC"]


@pytest.fixture
def study():
    """Three views on 120, 90 and 60 samples, and an outcome that depends on each."""
    rng = np.random.default_rng(0)
    ids = [f"S{number}" for number in range(120)]
    whole = {
        name: pd.DataFrame(rng.normal(size=(120, width)), ids, [f"g{j}" for j in range(width)])
        for name, width in (("rna", 6), ("protein", 4), ("lipid", 3))
    }
    y = sum(view["g0"] for view in whole.values()) + rng.normal(scale=0.3, size=120)
    views = {name: whole[name].iloc[:n] for name, n in zip(whole, (120, 90, 60), strict=True)}
    return views, y.rename("response")


def missing_tool(reason):
    """Skip, except in CI, where R must be present."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


@pytest.fixture(scope="session")
def r():
    try:
        from r_reference import harness
    except Exception as error:  # rpy2 raises several kinds when it cannot find R.
        missing_tool(f"R cannot be reached through rpy2: {error}")
    if not harness.has_package("randomForest"):
        missing_tool("R lacks the package randomForest")
    return harness


@pytest.fixture(scope="session")
def cran(r):
    if not r.has_package("Sstack"):
        pytest.skip("R lacks CRAN's Sstack")
    return r
