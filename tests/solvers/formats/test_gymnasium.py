import random
import threading
from types import SimpleNamespace

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces, wrappers
from gymnasium.envs.toy_text.frozen_lake import FrozenLakeEnv, generate_random_map

import solvers
from tests.known import cases


def lake(**keywords):
    return gymnasium.make("FrozenLake-v1", **{"is_slippery": False} | keywords)


class Coin(gymnasium.Env):
    """Each step pays 1. The table says that it ends one time in five."""

    def __init__(self, ending=0.2, starts=(0,)):
        self.ending, self.starts = ending, starts
        self.observation_space, self.action_space = spaces.Discrete(2), spaces.Discrete(1)
        self.P = {
            1: {0: [(1.0, 1, 1, True)]},
            0: {0: [(0.8, 0, 1, False), (0.2, 0, 1, True)]},
        }
        self.lock = threading.Lock()

    def reset(self, *, seed=None, options=None):
        self.state = random.choice(self.starts)
        return self.state, {}

    def step(self, action):
        return self.state, 1, self.state == 1 or random.random() < self.ending, False, {}


class GoalBonus(gymnasium.Wrapper):
    def step(self, action):
        observation, reward, *rest = self.env.step(action)
        return observation, 2 * reward, *rest


class RicherLake(FrozenLakeEnv):
    """Too large to search in full, and its goal pays more than the table says."""

    def __init__(self):
        super().__init__(desc=generate_random_map(40, p=0.9, seed=2))

    def step(self, action):
        observation, reward, *rest = super().step(action)
        return observation, 2 * reward, *rest


class Watcher(gymnasium.Wrapper):
    def step(self, action):
        return self.env.step(action)


@pytest.mark.parametrize("case", cases("gymnasium"), ids=lambda case: case["id"])
def test_the_wrappers_of_make_change_nothing(case):
    model = solvers.from_gymnasium(gymnasium.make(case["id"], **case["kwargs"]))
    assert solvers.solve(model, discount=0.99).start_value == pytest.approx(
        case["start_value"]["0.99"]
    )


def test_a_wrapper_that_changes_nothing_is_seen_to():
    watched = Watcher(lake(map_name="8x8", is_slippery=True))
    assert solvers.solve(watched).start_value == pytest.approx(1)


def test_wrappers_that_map_are_applied():
    env = wrappers.TransformReward(lake(), lambda paid: 20.0 if paid else -1.0)
    env = wrappers.TransformAction(env, lambda action: 3 - action, spaces.Discrete(4))
    env = wrappers.TransformObservation(env, lambda cell: 15 - cell, spaces.Discrete(16))
    solution = solvers.solve(Watcher(wrappers.RecordEpisodeStatistics(env)))
    # Six steps to the goal, which is right (2) of cell 14.
    assert (solution.start_value, solution.values[15], solution.policy[15 - 14]) == (15, 15, 3 - 2)
    assert solvers.solve(wrappers.FlattenObservation(lake())).action(14) == 2


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: gymnasium.make("Taxi-v4", fickle_passenger=True), "which it does not list"),
        (lambda: GoalBonus(lake(map_name="8x8", is_slippery=True)), "with reward 2"),
        (lambda: wrappers.StickyAction(lake(is_slippery=True), 0.25), "not what the environment"),
        (lambda: wrappers.NormalizeReward(lake()), "not what the environment"),
        (lambda: wrappers.TransformObservation(lake(), lambda s: s // 4, None), "look alike"),
        (RicherLake, "with reward 2"),
        (lambda: Coin(ending=0.25), "probabilities 0.8, 0.2 came up"),
        (lambda: Coin(starts=(0, 0, 1)), "cannot be told"),
    ],
)
def test_a_table_that_is_not_the_environment_is_refused(make, message):
    with pytest.raises(solvers.InputError, match=message):
        solvers.solve(make())


def test_the_table_may_be_trusted_and_the_start_given():
    model = solvers.from_gymnasium(Coin(ending=0.9), check=False, start={0: 0.25, 1: 0.75})
    assert solvers.solve(model, exact=True).start_value == 2


@pytest.mark.parametrize(("starts", "value"), [((0,), 5), ((1,), 1), ((0, 1), 3)])
def test_the_start_is_that_of_reset(starts, value):
    solution = solvers.solve(Coin(starts=starts), exact=True)
    assert (solution.start_value, solution.values.tolist()) == (value, [5, 1])


def test_reading_leaves_the_environment_and_the_global_generators_as_they_were():
    env, twin = lake(is_slippery=True), lake(is_slippery=True)
    env.reset(seed=3), twin.reset(seed=3)
    before = random.getstate()
    solvers.from_gymnasium(env), solvers.from_gymnasium(Coin())
    assert random.getstate() == before
    assert [env.step(1)[0] for _ in range(20)] == [twin.step(1)[0] for _ in range(20)]


def test_an_environment_that_edits_its_table_does_so_on_the_copy():
    class Crumbling(Coin):
        def step(self, action):
            self.P[0][0].reverse()
            self.P[0]["trodden"] = []
            return super().step(action)

    env = Crumbling()
    solvers.from_gymnasium(env)
    assert env.P == Coin().P


def test_the_outermost_table_counts():
    env = gymnasium.Wrapper(lake())
    env.P = {state: {0: [(1.0, 0, 3.0 + state, True)]} for state in range(16)}
    assert solvers.solve(env).start_value == 3


def test_done_ends_the_episode_whichever_state_it_names():
    table = {0: {1: [(1.0, 1, 0, "False")], 0: [(1.0, 7, 5, True)]}, 1: {0: [(1.0, 0, 1, 1)]}}
    solution = solvers.solve(solvers.from_gymnasium(SimpleNamespace(P=table)))
    assert (solution.q_values[0].tolist(), solution.path(0)) == ([5, 1], [0])
    with pytest.raises(solvers.InputError, match="Unknown state"):
        solution.value("done")


@pytest.mark.parametrize(
    "table",
    [
        {0: {0: [(1.0, 1, 2.0, True)]}, 1: {0: []}},
        [[[(np.float32(1 / 3), 0, 2.0, True)] * 3]],
    ],
)
def test_home_made_tables(table):
    assert solvers.solve(solvers.from_gymnasium(SimpleNamespace(P=table))).value(
        0
    ) == pytest.approx(2)


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (None, "no table P"),
        ({0: {0: [(1.0, 0, 2.0)]}}, r"P\[0\]\[0\] is"),
        (np.full((2, 1, 2), 0.5), "use from_arrays"),
        ({0: {0: [(1.0, 1, 0, False)]}, 1: {}}, "not marked done"),
        ({0: {0: [(1.0, 9, 0, False)]}}, "Unknown state 9"),
    ],
)
def test_what_is_no_table(table, message):
    with pytest.raises(solvers.InputError, match=message):
        solvers.from_gymnasium(SimpleNamespace(P=table))
