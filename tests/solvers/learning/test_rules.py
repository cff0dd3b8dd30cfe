"""Each rule takes the same actions as its box, and has the same table after every episode."""

import math

import pytest

import solvers
from tests.solvers.learning.boxes import ACTIONS, Plain
from tests.solvers.learning.worlds import Noisy, Scripted, annuity, graph

EPISODES = 120
DISCOUNT = 0.9
POLICY = (0.5, 0.125, 0.375)
BEHAVIOUR = (0.25, 0.25, 0.5)
EXPLORING = {"epsilon": lambda episode: 0.1 + 0.5 / episode}
STEPPING = {"step_size": lambda update: 0.7 / update**0.6, "initial_value": 0.25}


def everywhere(probabilities):
    return lambda state: dict(enumerate(probabilities))


@pytest.mark.parametrize(
    ("name", "shared", "own"),
    [
        ("mc_exploring_starts", {}, {}),
        ("mc_control", EXPLORING, {}),
        ("mc_off_policy_control", EXPLORING, {}),
        ("sarsa", EXPLORING | STEPPING, {}),
        ("sarsa", EXPLORING | STEPPING, {"n_steps": 3}),
        ("expected_sarsa", EXPLORING | STEPPING, {}),
        ("q_learning", EXPLORING | STEPPING, {}),
        ("double_q_learning", EXPLORING | STEPPING, {}),
        ("dyna_q", EXPLORING | STEPPING, {"planning_steps": 4}),
    ],
)
def test_control(name, shared, own):
    start = {"initial_value": -math.inf} if name == "mc_off_policy_control" else {}
    plain = Plain(Noisy(), DISCOUNT, **shared, **start)
    for episodes in range(1, EPISODES + 1):
        getattr(plain, name)(**own)
        if episodes not in (1, 2, 3, 10, EPISODES):
            continue
        env = Noisy()
        learner = getattr(solvers, name)
        estimate = learner(env, discount=DISCOUNT, episodes=episodes, **shared, **own)
        assert env.log == plain.env.log
        learned = {
            (state, action): value
            for state in range(4)
            for action, value in estimate.action_values(state).items()
            if not math.isnan(value)
        }
        assert learned == pytest.approx({pair: plain.Q[pair] for pair in learned}, abs=1e-11)
    assert len(learned) >= 3 * len(ACTIONS)


@pytest.mark.parametrize(
    ("name", "shared", "own"),
    [
        ("mc_prediction", {}, {}),
        ("mc_prediction", {}, {"every_visit": True}),
        ("mc_prediction", {}, {"behaviour": BEHAVIOUR}),
        ("mc_prediction", {}, {"behaviour": BEHAVIOUR, "every_visit": True}),
        ("mc_prediction", {}, {"behaviour": BEHAVIOUR, "weighted": False}),
        ("td_prediction", STEPPING, {}),
        ("td_prediction", STEPPING, {"n_steps": 4}),
        ("td_prediction", STEPPING, {"lam": 0.7}),
    ],
)
def test_prediction(name, shared, own):
    keywords = shared | own | {"discount": DISCOUNT, "episodes": EPISODES, "checkpoints": EPISODES}
    if "behaviour" in own:
        keywords["behaviour"] = everywhere(BEHAVIOUR)
    env = Noisy()
    estimate = getattr(solvers, name)(env, everywhere(POLICY), **keywords)
    plain = Plain(Noisy(), DISCOUNT, **shared)
    assert len(estimate.checkpoints) == EPISODES
    for checkpoint in estimate.checkpoints:
        getattr(plain, name)(POLICY, **own)
        visited = sorted({state for state, _ in plain.env.log})
        expected = [plain.V[state] for state in visited]
        assert checkpoint.values[visited] == pytest.approx(expected, abs=1e-11)
    assert env.log == plain.env.log


@pytest.mark.parametrize(
    "name", ["mc_prediction", "mc_control", "mc_exploring_starts", "mc_off_policy_control"]
)
def test_monte_carlo_averages_evenly(name):
    estimate = getattr(solvers, name)(Scripted([0, 0, 0, 10]), episodes=4)
    assert estimate.action_values(0) == {0: 2.5}
    assert estimate.returns.tolist() == [0, 0, 0, 10]
    assert estimate.lengths.tolist() == [1, 1, 1, 1]


def test_q_learning_by_hand():
    world = graph(("a", "go", "b", 1, 2), ("b", "go", "end", 1, 4), discount=0.5)
    estimate = solvers.q_learning(world, step_size=0.5, episodes=2)
    # The first episode leaves 1 and 2; the second moves them halfway to 2 + ½ × 2 and to 4.
    assert (estimate.value("a"), estimate.value("b")) == (2, 3)
    assert estimate.returns.tolist() == [4, 4]


def test_a_long_schedule_of_step_sizes_is_followed_to_its_end():
    rewards = [float(number % 7) for number in range(5000)]
    estimate = solvers.q_learning(Scripted(rewards), step_size=lambda n: 1 / n, episodes=5000)
    assert estimate.value(0) == pytest.approx(sum(rewards) / 5000, abs=1e-12)


@pytest.mark.parametrize(
    ("name", "own"),
    [
        ("td_prediction", {}),
        ("td_prediction", {"n_steps": 5}),
        ("td_prediction", {"lam": 0.5}),
        ("sarsa", {}),
        ("sarsa", {"n_steps": 2}),
        ("expected_sarsa", {}),
        ("q_learning", {}),
        ("double_q_learning", {}),
        ("dyna_q", {}),
    ],
)
def test_a_cut_is_not_a_finish(name, own):
    estimate = getattr(solvers, name)(annuity(0.9), episodes=20_000, max_steps=3, **own)
    assert estimate.value("s") == pytest.approx(10, rel=0.01)
    assert estimate.cuts == 20_000
