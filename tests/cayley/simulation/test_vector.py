"""The compiled vector environment, against Gymnasium's own and the book's values."""

import copy
import pickle

import gymnasium
import numpy as np
import pytest
from gymnasium.vector import SyncVectorEnv

import cayley
import solvers
from cayley import Reward, Task, gallery
from cayley.simulation.vector import TaskVectorEnv, make_vector_env
from tests.known import cases, floats

TEXTBOOK = cases("textbook")


def first_returns(envs, choose):
    """The return of each copy's first episode."""
    observations, info = envs.reset(seed=0)
    totals = np.zeros(envs.num_envs)
    playing = np.ones(envs.num_envs, bool)
    while playing.any():
        observations, rewards, terminated, _, info = envs.step(choose(observations, info))
        totals += rewards * playing
        playing &= ~terminated
    return totals


def assert_mean(totals, expected):
    assert abs(totals.mean() - expected) < 4 * totals.std() / len(totals) ** 0.5


@pytest.mark.parametrize("observation", ["vertex", "one-hot"])
def test_without_luck_it_is_gymnasiums_own(observation):
    task = gallery.cliff().replace(start=(2, 9))
    options = {"max_steps": 6, "observation": observation}
    ours = make_vector_env(task, 5, **options)
    theirs = SyncVectorEnv([lambda: task.env(**options)] * 5)
    assert isinstance(ours, TaskVectorEnv)
    assert ours.observation_space == theirs.observation_space
    np.testing.assert_equal(ours.reset(seed=0), theirs.reset(seed=0))
    ends = np.zeros(2)
    for actions in np.random.default_rng(0).choice(4, (300, 5), p=[0.1, 0.3, 0.1, 0.5]):
        step = ours.step(actions)
        np.testing.assert_equal(step, theirs.step(actions))
        ends += step[2].sum(), step[3].sum()
    assert ends.min() > 10
    flags = np.array([True, False, False, True, False])
    expected, _ = theirs.reset(options={"reset_mask": flags})
    np.testing.assert_equal(ours.reset(options={"reset_mask": flags})[0], expected)


def test_blackjack_pays_what_the_book_says():
    envs = gymnasium.make_vec("cayley/Blackjack-v0", 100_000)
    env = envs.single_env
    totals = [env.graph.element(vertex)[0] for vertex in env.graph]
    names = ["hit" if isinstance(total, int) and total < 20 else "stick" for total in totals]
    policy = np.array([env.actions.index(name) for name in names])
    returns = first_returns(envs, lambda observations, _: policy[observations])
    assert_mean(returns, TEXTBOOK["blackjack"]["deal"]["sab"]["stick20"])


def test_masked_actions_are_random_and_a_perfect_opponent_never_loses():
    def stubborn(_, info):
        masks = info["action_mask"]
        return np.where(masks.all(axis=1), np.arange(len(masks)) % 9, masks.argmin(axis=1))

    win, _, loss = floats(TEXTBOOK["tic_tac_toe"]["uniform_vs_uniform_XDO"])
    assert_mean(first_returns(make_vector_env(gallery.tic_tac_toe(), 18_000), stubborn), win - loss)
    perfect = make_vector_env(gallery.tic_tac_toe(opponent="perfect"), 2000)
    assert first_returns(perfect, stubborn).max() == 0


def test_random_rewards_before_and_after_the_agents_turn():
    task = Task(
        cayley.abelian({"a": 0}),
        actions=["a"],
        turn=lambda place: "agent" if place == (1,) else "chance",
        start={"e": 0.75, "a": 0.25},
        terminal="a^3",
        rewards=[Reward({0: 0.5, 1: 0.5})],
    )
    returns = first_returns(make_vector_env(task, 20_000), lambda seen, _: np.zeros_like(seen))
    shares = np.bincount(returns.astype(int)) / len(returns)
    expected = 0.75 * np.array([1, 3, 3, 1]) / 8 + 0.25 * np.array([1, 2, 1, 0]) / 4
    assert shares == pytest.approx(expected, abs=0.015)


def test_copies_play_on_alike_and_bad_actions_are_refused():
    envs = make_vector_env(gallery.pancake(5, slip=0.5), 8, scramble=3)
    with pytest.raises(gymnasium.error.ResetNeeded):
        envs.step([0] * 8)
    observations, _ = envs.reset(seed=0)
    assert observations.min() > 0
    twins = [copy.deepcopy(envs), pickle.loads(pickle.dumps(envs))]
    expected = envs.step([1] * 8)
    for twin in twins:
        np.testing.assert_equal(twin.step([1] * 8), expected)
    for bad in [0] * 7, [4] * 8, [-1] * 8, [0.5] * 8:
        with pytest.raises(solvers.InputError, match="from 0 to 3"):
            envs.step(bad)
    assert set(envs.reset(options={"start": "F2"})[0]) == {envs.single_env.graph.vertex("F2")}


def test_a_reset_mask_needs_a_flag_for_each_copy():
    envs = gallery.pancake(3).vector_env(3)
    envs.reset(seed=0)
    with pytest.raises(solvers.InputError, match="each of 3 copies"):
        envs.reset(options={"reset_mask": [True]})
