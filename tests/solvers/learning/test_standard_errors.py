"""Standard errors cover the true value about 95% of the time, or are infinite."""

import math

import numpy as np
import pytest

from solvers import mc_prediction, repeat
from solvers.readers import as_model
from tests.solvers.learning.worlds import geometric, graph

RUNS = 200


def coverage(world, truth, **keywords):
    """Return the share of runs that cover the truth, and their standard errors."""
    runs = repeat(mc_prediction, as_model(world), runs=RUNS, **keywords)
    errors = np.array([run.standard_error() for run in runs])
    gaps = np.array([abs(run.start_value - truth) for run in runs])
    return np.mean(~(gaps > 1.96 * errors)), errors


def lottery(chance):
    return graph(("s", "go", "end", chance, 1), ("s", "go", "end", 1 - chance, 0))


@pytest.mark.parametrize(("chance", "episodes"), [(0.5, 3), (0.1, 35), (0.02, 100), (0.005, 100)])
def test_rare_rewards_after_few_visits(chance, episodes):
    covered, errors = coverage(lottery(chance), chance, episodes=episodes)
    assert covered >= 0.92
    assert np.isfinite(errors).all() == (episodes > 3)


@pytest.mark.parametrize(
    "keywords",
    [
        {},
        {"every_visit": True},
        {"behaviour": "uniform"},
        {"behaviour": "uniform", "weighted": False},
    ],
)
def test_they_are_no_wider_than_they_need_be(keywords):
    world = graph(
        ("s", "go", "s", 0.6, 1), ("s", "go", "end", 0.4, 0), ("s", "stop", "end", 1, 0.5)
    )
    policy = {"s": {"go": 0.6, "stop": 0.4}}
    truth = (0.6 * 0.6 + 0.4 * 0.5) / (1 - 0.6 * 0.6)
    runs = repeat(mc_prediction, world, runs=RUNS, policy=policy, episodes=2000, **keywords)
    scores = np.array([(run.value("s") - truth) / run.standard_error("s") for run in runs])
    assert abs(scores.mean()) < 0.35
    assert 0.8 < scores.std() < 1.15


@pytest.mark.parametrize("weighted", [True, False])
@pytest.mark.parametrize("episodes", [100, 3000])
def test_weights_of_infinite_variance(weighted, episodes):
    # Example 5.5 of the book, with a cost for each step so that the returns differ.
    world = graph(
        ("s", "left", "s", 0.9, -1), ("s", "left", "end", 0.1, -1), ("s", "right", "end", 1, 0)
    )
    keywords = {"policy": "left", "behaviour": "uniform", "weighted": weighted}
    covered, _ = coverage(world, -10, episodes=episodes, **keywords)
    assert covered >= 0.92


def test_they_are_finite_once_a_hundred_samples_count():
    world = graph(
        ("s", "good", "end", 0.5, 3), ("s", "good", "end", 0.5, 1), ("s", "bad", "end", 1, 0)
    )
    covered, errors = coverage(world, 2, policy="good", behaviour="uniform", episodes=250)
    assert 0.9 <= covered <= 0.99
    assert errors.max() < 0.12


def test_large_rewards_keep_their_standard_error():
    world = graph(("s", "go", "end", 0.5, 1e12), ("s", "go", "end", 0.5, 1e12 + 2))
    assert mc_prediction(world, episodes=10**6).standard_error("s") == pytest.approx(1e-3, rel=0.01)


def test_cuts_leave_no_bound():
    estimate = mc_prediction(geometric(), episodes=10_000, max_steps=2)
    assert abs(estimate.cuts - 10_000 * 0.75**2) < 200
    assert estimate.standard_error() == estimate.standard_error("s") == math.inf


def test_discounting_aware_sampling_needs_no_finish():
    edges = [("s", "go", "t", 0.5, 0), ("s", "go", "end", 0.5, 0), ("t", "stay", "t", 1, 1)]
    world = graph(*edges, ("t", "quit", "end", 1, 0), discount=0.5)
    keywords = {"policy": {"s": "go", "t": "stay"}, "behaviour": "uniform", "episodes": 100_000}
    aware = mc_prediction(world, discounting_aware=True, **keywords)
    assert abs(aware.value("t") - 2) < 4 * aware.standard_error("t") < 0.1
    plain = mc_prediction(world, **keywords)  # It sees only the episodes that finish.
    assert plain.converged is False
    assert abs(plain.start_value - 0.5) < 2 * plain.standard_error()
