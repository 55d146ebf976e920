"""Any executor gives the serial graph, bit for bit, with a cost defined in a closure."""

import os
from concurrent.futures import Executor, ThreadPoolExecutor

import loky
import numpy as np
import psutil
import pytest
from diagrams import exact_graph
from distributed import Client, LocalCluster
from tables import random_table

import contsym


def closure_problem():
    """A χ² cost in the fast form, which holds on to a local variable."""
    table = random_table(4)
    weights, marginal = table.sum(axis=0), table.sum(axis=1)

    def d(shares):
        return np.sum(shares**2 / marginal) / np.sum(shares)

    def gradient(shares):
        return (2 * shares / marginal - d(shares)) / np.sum(shares)

    def hessian(shares):
        slopes = gradient(shares)
        return (np.diag(2 / marginal) - np.add.outer(slopes, slopes)) / np.sum(shares)

    relevance = contsym.Function(d, gradient=gradient, hessian=hessian)
    return contsym.entropic(weights, table, d=relevance, classes=5)


def graph_of(problem, **options):
    diagram = contsym.trace(problem, 12.0, **options)
    assert diagram.reasons == []
    assert len(diagram.branches) > 6
    return exact_graph(diagram)


@pytest.fixture(scope="module")
def serial():
    return graph_of(closure_problem())


class Watched(Executor):
    """Keeps the futures, and calls `disaster` once, straight after the fifth job is handed out."""

    def __init__(self, executor, disaster=None):
        self.executor, self.disaster, self.futures = executor, disaster, []

    def submit(self, function, /, *arguments):
        self.futures.append(self.executor.submit(function, *arguments))
        if self.disaster and len(self.futures) == 5:
            self.disaster()
            self.disaster = None
        return self.futures[-1]

    def finished_jobs(self):
        done = (future for future in self.futures if future.done() and not future.cancelled())
        return sum(future.exception() is None for future in done)


@pytest.mark.parametrize("pool", [ThreadPoolExecutor, loky.ProcessPoolExecutor])
def test_a_pool_gives_the_serial_graph(serial, pool):
    table = random_table(3, zeros=0.3)
    with pool(2) as executor:
        watched = Watched(executor)
        assert graph_of(closure_problem(), executor=watched) == serial
        assert watched.finished_jobs() > 6
        for name in ("id", "ib"):
            first, second = (contsym.problem(name, table, classes=3) for _ in range(2))
            assert graph_of(first, executor=executor) == graph_of(second)


def test_a_pool_whose_worker_is_killed(serial):
    with loky.ProcessPoolExecutor(2) as executor:
        worker = psutil.Process(executor.submit(os.getpid).result())
        watched = Watched(executor, worker.kill)
        assert graph_of(closure_problem(), executor=watched) == serial
    assert watched.disaster is None


def test_a_dask_cluster_whose_worker_is_killed(serial, tmp_path):
    cluster = LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        scheduler_port=0,
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        local_directory=str(tmp_path),
    )
    with cluster, Client(cluster, set_as_default=False) as client:
        worker = psutil.Process(min(client.run(os.getpid).values()))
        watched = Watched(client.get_executor(pure=False), worker.kill)
        assert graph_of(closure_problem(), executor=watched) == serial
        assert watched.disaster is None
        assert watched.finished_jobs() > 6
