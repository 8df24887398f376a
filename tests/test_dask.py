"""A real cluster: two worker processes on this machine."""

import os

import joblib
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from sklearn.linear_model import Ridge
from sklearn.model_selection import cross_val_score

import sstack_py as ss

distributed = pytest.importorskip("distributed")


class Ledger(distributed.SchedulerPlugin):
    """Notes the worker that finished each task, and the bytes that clients submitted."""

    name = "ledger"

    def __init__(self):
        self.workers, self.n_bytes = [], 0

    def transition(self, key, start, finish, *arguments, **details):
        if (start, finish) == ("processing", "memory"):
            self.workers.append(details["worker"])


@pytest.fixture(scope="module")
def client():
    with (
        distributed.LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        ) as cluster,
        distributed.Client(cluster) as client,
    ):
        yield client


@pytest.fixture
def ledger(client, monkeypatch):
    client.wait_for_workers(2, timeout=120)
    ledger, scheduler = Ledger(), client.cluster.scheduler
    receive = scheduler.stream_handlers["update-graph"]

    async def counted(**message):
        frames = distributed.protocol.dumps(message)
        ledger.n_bytes += sum(memoryview(frame).nbytes for frame in frames)
        await receive(**message)

    monkeypatch.setitem(scheduler.stream_handlers, "update-graph", counted)
    scheduler.add_plugin(ledger)
    yield ledger
    scheduler.remove_plugin(ledger.name)


@pytest.fixture(scope="module")
def wide():
    """A table far larger than any task's own arguments."""
    rng, ids = np.random.default_rng(0), [f"S{number}" for number in range(300)]
    views = {
        name: pd.DataFrame(rng.normal(size=(n, 150)), ids[:n]).add_prefix(name)
        for name, n in (("rna", 300), ("protein", 240))
    }
    return views, views["rna"]["rna0"] + rng.normal(size=300)


def compared(views, y):
    models = {"forest": ss.ForestRegressor(5), "auto": ss.AutoStackRegressor(n_estimators=3)}
    models |= {name: name for name in ("linear", "knn + forest", "protein")}
    return ss.compare(views, y, models, cv=3, repeats=2, random_state=0).predictions["predicted"]


def cross_validated(views, y):
    fit = ss.BSstack(3, iter=3, CV=3, Xn=list(views.values()), Y=y, ECHO=False, seed=0)
    complete = views["protein"].join(views["rna"])
    return np.r_[fit.Pred.ravel(), ss.BSstack_predict(fit, complete)["stack"]]


def bootstrapped(views, y, estimator=None):
    model = ss.BootstrapStackRegressor(
        estimator=estimator, resamples=10, n_estimators=3, random_state=0
    )
    return model.fit(views, y).predict(views)


@pytest.mark.parametrize(
    ("run", "passes"), [(compared, 2), (cross_validated, 1), (bootstrapped, 1)]
)
def test_the_cluster_equals_the_local_run_and_gets_the_table_once_a_pass(ledger, wide, run, passes):
    local, table_bytes = run(*wide), 300 * 300 * 8
    assert not ledger.workers
    with joblib.parallel_config(backend="dask"):
        assert_array_equal(run(*wide), local)
    assert len(ledger.workers) > 18 and len(set(ledger.workers)) == 2
    assert passes * table_bytes < ledger.n_bytes < (passes + 1) * table_bytes


def test_scikit_learns_cross_validation(ledger, study):
    X, y = ss.join_views(*study)
    model = ss.BootstrapStackRegressor(resamples=3, n_estimators=3, random_state=0)
    local = cross_val_score(model, X, y, cv=3)
    with joblib.parallel_config(backend="dask"):
        assert_array_equal(cross_val_score(model, X, y, cv=3, n_jobs=-1), local)
    assert ledger.workers


def test_a_tasks_error_reaches_the_caller(ledger, study):
    with joblib.parallel_config(backend="dask"), pytest.raises(ss.InputError, match="max_features"):
        ss.BootstrapStackRegressor(max_features=-1).fit(*study)


def test_a_worker_killed_midway(client, ledger, wide, tmp_path):
    tally, home = tmp_path / "fits", os.getpid()

    class Fatal(Ridge):
        """Ends its worker without warning at the sixth fit on the cluster."""

        def fit(self, X, y):
            if os.getpid() != home:
                with tally.open("ab", buffering=0) as file:
                    file.write(b".")
                    if file.tell() == 6:
                        os._exit(1)
            return super().fit(X, y)

    local, before = bootstrapped(*wide, Fatal()), set(client.run(os.getpid).values())
    with joblib.parallel_config(backend="dask"):
        assert_array_equal(bootstrapped(*wide, Fatal()), local)
    client.wait_for_workers(2, timeout=120)
    assert len(before - set(client.run(os.getpid).values())) == 1
