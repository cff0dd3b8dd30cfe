"""What the learners make of graphs, games, random rewards and environments."""

import inspect
import math
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from fractions import Fraction

import gymnasium
import networkx as nx
import numpy as np
import pytest
from scipy import stats

import solvers
from solvers import InputError, mc_prediction, q_learning
from solvers.mdp.rewards import RandomRewards, RewardDistribution
from solvers.readers import as_model
from tests.solvers.learning.worlds import Scripted, geometric, graph

NAMES = """learn mc_prediction td_prediction mc_exploring_starts mc_control mc_off_policy_control
    sarsa expected_sarsa q_learning double_q_learning dyna_q""".split()  # noqa: SIM905
CONTROL = [name for name in NAMES if "prediction" not in name]


@pytest.mark.parametrize("name", NAMES)
def test_help_tells_of_every_keyword(name):
    learner = getattr(solvers, name)
    own = set(inspect.signature(learner).parameters) - {"options"}
    for keyword in own | {"episodes", "max_steps", "seed", "discount", "checkpoints", "executor"}:
        assert f"\n{keyword} : " in inspect.getdoc(learner)


def test_outcomes_are_drawn_with_their_probabilities():
    chances = [Fraction(weight, 1000) for weight in (1, 400, 9, 90, 250, 250)]
    edges = [("s", "go", place, chance, 0) for place, chance in enumerate(chances)]
    world = graph(*edges, *((place, "go", "end", 1, 0) for place in range(len(chances))))
    estimate = mc_prediction(world, episodes=10**6)
    for place, chance in enumerate(chances):
        assert abs(estimate.visits(place) - 1e6 * chance) < 4 * math.sqrt(1e6 * chance)


@pytest.mark.parametrize("given", [{0: 0.5, 4: 0.5}, stats.norm(2, 2)])
def test_random_rewards_are_drawn(given):
    model = as_model(graph(("s", "go", "end", 1, 2)))
    model = replace(model, random_rewards=RandomRewards.collect([RewardDistribution.read(given)]))
    for learner in mc_prediction, q_learning:
        returns = learner(model, episodes=20_000).returns
        assert returns.mean() == pytest.approx(2, abs=0.06)
        assert returns.std() == pytest.approx(2, abs=0.06)
    assert len(set(returns)) == (2 if isinstance(given, dict) else 20_000)


def test_unvisited_is_unknown():
    world = graph(("s", "a", "end", 1, 1), ("s", "b", "t", 1, 0), ("t", "a", "end", 1, 0))
    estimate = mc_prediction(world, "a", episodes=100)
    assert (estimate.visits("s"), estimate.visits("t")) == (100, 0)
    unknown = [estimate.value("t"), estimate.standard_error("t"), estimate.action_values("s")["b"]]
    assert np.isnan(unknown).all()
    with pytest.raises(InputError, match="never takes 'a' in s"):
        mc_prediction(world, "a", behaviour={"s": "b", "t": "a"})


@pytest.mark.parametrize("name", CONTROL)
def test_the_policy_finishes_although_a_loop_ties(name):
    world = graph(("s", "wait", "s", 1, 0), ("s", "go", "end", 1, 1))
    assert getattr(solvers, name)(world, episodes=2000).action("s") == "go"


def game(*edges, discount=1):
    """Return a game whose turns follow from the first letters of its states."""
    result = nx.DiGraph(discount=discount)
    result.add_weighted_edges_from(edges, weight="reward")
    for state, data in result.nodes(data=True):
        data.update(terminal=state == "end", start=float(state == edges[0][0]))
        data["turn"] = "opponent" if state[0] == "o" else "agent"
    return result


@pytest.mark.parametrize("name", ["q_learning", "sarsa", "mc_prediction"])
def test_the_opponent_makes_every_best_reply_and_no_other(name):
    replies = [("o", state, 0) for state in ("a1", "a2", "a3")]
    ends = [("a1", "end", 1), ("a2", "end", 1), ("a3", "end", 9)]
    estimate = getattr(solvers, name)(game(("a0", "o", 0), *replies, *ends), episodes=2000)
    assert estimate.start_value == pytest.approx(1, abs=0.01)
    assert min(estimate.visits("a1"), estimate.visits("a2")) > 800
    assert estimate.visits("a3") == 0
    assert estimate.action("o") in ("a1", "a2")


def test_replies_take_the_discount_into_account():
    # Paying 3 now beats leaving 4 to the agent, unless that 4 is halved.
    edges = [("o", "end", 3), ("o", "a1", 0), ("a1", "end", 4)]
    assert q_learning(game(*edges, discount=0.5), episodes=100).start_value == 3
    later = game(("a0", "o", 0), *edges, discount=0.5)
    assert q_learning(later, step_size=1, episodes=100).start_value == 2


class Masked(gymnasium.Env):
    """Three cells, whose mask forbids stepping off the left end."""

    observation_space = gymnasium.spaces.MultiDiscrete([4])
    action_space = gymnasium.spaces.Discrete(2, start=-1)

    def reset(self, *, seed=None, options=None):
        self.cell = 0
        return [0], {"action_mask": [0, 1]}

    def step(self, action):
        self.cell += action or 1
        assert self.cell >= 0
        return [self.cell], -1, self.cell == 3, False, {"action_mask": [self.cell > 0, 1]}


@pytest.mark.parametrize("name", CONTROL)
def test_masks_and_array_observations(name):
    estimate = getattr(solvers, name)(Masked(), episodes=300)
    assert estimate.path([0]) == [0, 0, 0]
    assert list(estimate.action_values([0])) == [0]
    assert estimate.actions == [-1, 0]


@pytest.mark.parametrize("reward", [np.True_, np.float32(1), np.int8(1), np.array([1.0])])
def test_numpy_rewards_and_narrow_spaces(reward):
    narrow = gymnasium.spaces.Discrete(100, start=28, dtype=np.int8)
    estimate = q_learning(Scripted([reward] * 3, narrow), episodes=3)
    assert (estimate.value(28), len(estimate.values)) == (1, 100)


class OldReset(Scripted):
    def reset(self):
        return 0


class OldStep(Scripted):
    def step(self, action):
        return 1, 0.0, True, {}


@pytest.mark.parametrize(
    ("env", "message"),
    [
        (OldReset([1]), "old Gym"),
        (OldStep([1]), "old Gym"),
        (Scripted([math.nan]), "must be finite"),
        (Scripted([None]), "paid None"),
        (gymnasium.make("CartPole-v1"), "discrete observations"),
    ],
)
def test_environments_that_are_refused(env, message):
    with pytest.raises(InputError, match=message):
        q_learning(env, episodes=1)


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"episodes": 0}, "episodes must be"),
        ({"max_steps": 1.5}, "max_steps must be"),
        ({"epsilon": 2}, "epsilon must be"),
        ({"epsilon": lambda episode: 1 - episode / 4, "episodes": 9}, r"epsilon\(5\) must be"),
        ({"step_size": 0}, "step_size must be"),
        ({"step_size": lambda update: None}, r"step_size\(1\) must be"),
        ({"initial_value": math.inf}, "initial_value must be"),
        ({"n_steps": 0}, "n_steps must be"),
        ({"seed": -1}, "seed must be"),
        ({"discount": math.nan}, "discount must be"),
        ({"episode": 5}, "Did you mean 'episodes'"),
        ({"episodes": 5, "checkpoints": [6]}, "beyond"),
        ({"executor": 4}, "Executor"),
    ],
)
def test_bad_keywords(keywords, message):
    with pytest.raises(InputError, match=message):
        solvers.sarsa(geometric(), **keywords)


def test_a_seed_fixes_the_numbers_whatever_does_the_work(monkeypatch):
    def numbers(**keywords):
        estimate = mc_prediction(geometric(), episodes=400_000, **keywords)
        return estimate.start_value, estimate.standard_error(), estimate.returns.tobytes()

    expected = numbers()
    with ThreadPoolExecutor(3) as pool:
        assert numbers(executor=pool) == expected
    monkeypatch.setenv("NUMBA_NUM_THREADS", "1")
    assert numbers() == expected
    assert numbers(seed=1) != expected
    assert numbers(seed=np.random.default_rng(5)) == numbers(seed=np.random.default_rng(5))


@pytest.mark.parametrize("name", ["learn", "q_learning", "mc_prediction", "mc_exploring_starts"])
def test_a_world_where_the_agent_never_moves(name):
    world = graph(("s", "toss", "end", 0.5, 2), ("s", "toss", "end", 0.5, 4))
    world.nodes["s"]["turn"] = "chance"
    estimate = getattr(solvers, name)(world)
    assert estimate.value("s") == pytest.approx(3, abs=0.06)
    assert estimate.steps == 0
