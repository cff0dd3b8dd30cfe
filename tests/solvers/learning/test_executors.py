"""A seed fixes the numbers, whatever does the work."""

from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from multiprocessing import get_context

import gymnasium
import numpy as np
import pytest

import solvers
from cayley import gallery


def numbers(estimate):
    errors = [row.get("standard_error", 0) for row in estimate.rows()]
    curve = [checkpoint.start_value for checkpoint in estimate.checkpoints]
    return np.concatenate([estimate.values, errors, curve, [estimate.steps]]).tobytes()


def everything(executor=None):
    blackjack, stick = gallery.blackjack(), lambda hand: "stick" if hand[0] >= 20 else "hit"
    keywords = {"seed": 7, "executor": executor, "checkpoints": 3}
    runs = [
        solvers.mc_prediction(blackjack.expand(), stick, episodes=400_000, **keywords),
        solvers.mc_prediction(blackjack, stick, episodes=2000, **keywords),
    ]
    for learner, world in [
        (solvers.mc_control, blackjack.expand()),
        (solvers.mc_prediction, blackjack.expand()),
        (solvers.q_learning, blackjack),
        (solvers.sarsa, gymnasium.make("FrozenLake-v1")),
    ]:
        runs += solvers.repeat(learner, world, runs=3, episodes=200, **keywords)
    return [numbers(run) for run in runs]


@pytest.fixture(scope="module")
def expected():
    found = everything()
    assert len(set(found)) == len(found)
    return found


@pytest.mark.parametrize("threads", ["1", "5"])
def test_threads(threads, expected, monkeypatch):
    monkeypatch.setenv("NUMBA_NUM_THREADS", threads)
    assert everything() == expected


def test_pools(expected):
    for pool in ThreadPoolExecutor(3), ProcessPoolExecutor(1, get_context("spawn")):
        with pool:
            assert everything(pool) == expected


def test_dask_cluster(expected):
    distributed = pytest.importorskip("distributed")
    local = dict.fromkeys(["dashboard_address", "worker_dashboard_address"], "127.0.0.1:0")
    with (
        distributed.LocalCluster(
            n_workers=2, threads_per_worker=1, host="127.0.0.1", **local
        ) as cluster,
        distributed.Client(cluster) as client,
    ):
        assert everything(client.get_executor()) == expected
        done = client.run(lambda dask_worker: dask_worker.state.executed_count)
    assert len(done) == 2 and min(done.values()) > 0


def test_seeds():
    graph = gallery.random_walk().expand()
    values = [
        solvers.td_prediction(graph, episodes=99, seed=s).start_value for s in (0, 0, 1, None)
    ]
    twins = [solvers.mc_prediction(graph, episodes=99, seed=np.random.default_rng(5)) for _ in "ab"]
    assert numbers(twins[0]) == numbers(twins[1])
    assert values[0] == values[1] and len(set(values)) == 3
