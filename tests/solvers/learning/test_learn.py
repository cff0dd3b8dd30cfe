"""`learn`, on worlds whose answers are known in closed form."""

import math

import gymnasium
import numpy as np
import pytest

import solvers
from solvers import learn
from tests.known import cases
from tests.solvers.learning.worlds import Noisy, annuity, corridor, graph


@pytest.mark.parametrize("forward", [1, 0.35])
def test_a_far_prize_behind_a_near_one(forward):
    estimate = learn(corridor(100, forward, discount=0.999))
    each_cell = 0.999 * forward / (1 - 0.999 * (1 - forward))
    assert estimate.start_value == pytest.approx(100 * each_cell**100 / 0.999, abs=2)
    assert estimate.path(0) == ["on"] * 100


def test_without_luck_it_tries_each_action_only_a_few_times():
    estimate = learn(corridor(3000, discount=1))
    assert estimate.start_value == pytest.approx(100)
    trips_to_see_that_the_prize_is_sure = 17
    assert estimate.steps < 10 * 6000 + trips_to_see_that_the_prize_is_sure * 3000


@pytest.mark.parametrize("seed", range(5))
def test_a_far_prize_that_is_a_lottery(seed):
    world = corridor(100, discount=1)
    world.remove_edge(99, "end")
    world.add_edge(99, "end", action="on", probability=0.3, reward=100)
    world.add_edge(99, "end", action="on", probability=0.7, reward=0)
    estimate = learn(world, seed=seed)
    assert estimate.action(0) == "on"
    assert estimate.start_value == pytest.approx(30, abs=2)


@pytest.mark.parametrize("seed", range(5))
def test_a_far_prize_behind_a_door_that_seldom_opens(seed):
    world = corridor(100, discount=1)
    world.remove_edge(70, 71)
    world.add_edge(70, 71, action="on", probability=0.2, reward=0)
    world.add_edge(70, 70, action="on", probability=0.8, reward=0)
    assert learn(world, seed=seed).start_value == pytest.approx(100, abs=2)


@pytest.mark.parametrize("seed", range(3))
def test_a_far_prize_where_each_step_seldom_works(seed):
    estimate = learn(corridor(40, forward=0.05, discount=1), seed=seed)
    assert estimate.start_value == pytest.approx(100, abs=2)


@pytest.mark.parametrize("seed", range(5))
def test_a_far_prize_where_each_mistake_leads_back_to_the_start(seed):
    edges = [(0, "back", "end", 1, 1), (59, "on", "end", 1, 100)]
    edges += [(cell, "on", cell + 1, 1, 0) for cell in range(59)]
    edges += [(cell, "back", 0, 1, 0) for cell in range(1, 60)]
    estimate = learn(graph(*edges, discount=0.99), seed=seed)
    assert estimate.start_value == pytest.approx(100 * 0.99**59)


@pytest.mark.parametrize("seed", range(3))
def test_one_better_coin_among_many_that_are_alike(seed):
    heads = [0.5] * 60 + [0.6]
    edges = [("s", coin, "end", chance, 1) for coin, chance in enumerate(heads)]
    edges += [("s", coin, "end", 1 - chance, 0) for coin, chance in enumerate(heads)]
    assert learn(graph(*edges), seed=seed).action("s") == 60


def test_a_free_wait_does_not_keep_it_in_doubt():
    edges = [("s", "wait", "s", 1, 0), ("s", "bet", "end", 0.5, 1), ("s", "bet", "end", 0.5, 0)]
    estimate = learn(graph(*edges))
    assert estimate.start_value == pytest.approx(0.5, abs=0.02)
    assert estimate.steps < 1_000_000


def test_luck_does_not_make_a_trap_seem_unavoidable():
    edges = [("s", "in", "trap", 1, 5), ("trap", "stay", "trap", 1, -1)]
    edges += [("s", "out", "end", 0.5, 1), ("s", "out", "end", 0.5, 3)]
    assert learn(graph(*edges)).start_value == pytest.approx(2, abs=0.06)


@pytest.mark.parametrize("seed", range(5))
def test_a_rare_jackpot_beside_a_sure_thing(seed):
    edges = [
        ("s", "sure", "end", 1, 1),
        ("s", "bet", "end", 0.02, 100),
        ("s", "bet", "end", 0.98, 0),
    ]
    estimate = learn(graph(*edges), seed=seed)
    assert estimate.action("s") == "bet"
    assert estimate.start_value == pytest.approx(2, abs=0.8)


def test_the_luckiest_of_many_equal_actions_is_not_believed():
    coins = [("s", coin, "end", 0.5, side) for coin in range(200) for side in (-1, 1)]
    assert learn(graph(*coins)).start_value == pytest.approx(0, abs=0.02)


def test_every_start_is_found():
    world = graph(*((s, a, "end", 1, int(a == s % 3)) for s in range(300) for a in range(3)))
    for state in range(300):
        world.nodes[state]["start"] = 1
    estimate = learn(world)
    assert [estimate.action(state) for state in range(300)] == [0, 1, 2] * 100


def test_tasks_that_never_finish():
    assert learn(annuity(0.99)).start_value == pytest.approx(100)
    assert learn(annuity(1)).start_value == math.inf
    assert learn(graph(("s", "go", "s", 1, -1))).start_value == -math.inf
    assert learn(annuity(0.99), episodes=300).steps < 1_000_000


def test_a_trap_is_avoided():
    world = graph(
        ("s", "in", "trap", 1, 5), ("trap", "stay", "trap", 1, -1), ("s", "out", "end", 1, 1)
    )
    estimate = learn(world)
    assert estimate.action_values("s") == {"in": -math.inf, "out": 1}


def test_a_run_of_any_length_returns():
    for episodes in 1, 2, 50:
        estimate = learn(Noisy(), discount=0.9, episodes=episodes)
        assert estimate.episodes == len(estimate.lengths) == episodes
        assert estimate.lengths.sum() == estimate.steps
        assert np.isfinite(estimate.start_value)


@pytest.mark.parametrize(
    "name", ["CliffWalking-v1", "Taxi-v4", pytest.param("FrozenLake-v1", marks=pytest.mark.slow)]
)
def test_gymnasium_environments(name):
    env = gymnasium.make(name)
    [known] = [case for case in cases("gymnasium") if case["id"] == name and not case["kwargs"]]
    best = known["start_value"]["0.99"]
    estimate = learn(env, discount=0.99)
    earned = solvers.policy_evaluation(solvers.from_gymnasium(env), estimate, discount=0.99)
    allowed = 0.02 * max(abs(best), 20 if name == "Taxi-v4" else 1)
    assert estimate.start_value == pytest.approx(best, abs=allowed)
    assert earned.start_value == pytest.approx(best, abs=allowed)
