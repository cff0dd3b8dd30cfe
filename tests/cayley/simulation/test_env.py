"""Tasks as Gymnasium environments."""

import copy
import subprocess
import sys
import warnings

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import cayley
import solvers
from cayley import gallery
from tests.known import cases, floats

TEXTBOOK = cases("textbook")
IDS = [name for name in gymnasium.registry if name.startswith("cayley/")]


def mean_return(env, choose, episodes):
    env.reset(seed=0)
    totals = np.zeros(episodes)
    for episode in range(episodes):
        (observation, info), over = env.reset(), False
        while not over:
            observation, reward, over, _, info = env.step(choose(observation, info))
            totals[episode] += reward
    return totals.mean(), totals.std() / np.sqrt(episodes)


@pytest.mark.parametrize("name", IDS)
@pytest.mark.parametrize("expand", [None, False])
def test_gallery_passes_check_env(name, expand):
    assert len(IDS) == len(gallery.TASKS)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        check_env(gymnasium.make(name, expand=expand).unwrapped, skip_render_check=True)


@pytest.mark.parametrize(
    "task",
    [
        gallery.random_walk(),
        gallery.tic_tac_toe(opponent="perfect"),
        gallery.rubiks_cube(),
        cayley.Task("<a, b | >", terminal="ab", step_reward=-1),
    ],
)
def test_own_environments_pass_check_env_with_rendering(task):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        check_env(task.env())


def test_import_registers_and_stays_light():
    code = """if True:
        import sys, cayley, gymnasium
        assert not {"numba", "sympy", "matplotlib", "networkx", "scipy"} & set(sys.modules)
        assert gymnasium.make("cayley/RandomWalk-v0", n=7).observation_space.n == 8"""
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize("expand", [True, False])
def test_blackjack_pays_what_the_book_says(expand):
    env = gallery.blackjack().env(expand=expand)
    hand_of = env.graph.element if expand else tuple

    def choose(observation, _):
        total = hand_of(observation)[0]
        return env.actions.index("hit" if isinstance(total, int) and total < 20 else "stick")

    mean, error = mean_return(env, choose, 20_000)
    assert abs(mean - TEXTBOOK["blackjack"]["deal"]["sab"]["stick20"]) < 4 * error


def test_masks_and_masked_actions():
    env = gallery.tic_tac_toe().env()
    _, info = env.reset(seed=0)
    assert info["action_mask"].tolist() == [1] * 9
    *_, info = env.step(4)
    assert info["action_mask"].sum() == 7 and not info["action_mask"][4]
    assert env.action_masks().tolist() == info["action_mask"].astype(bool).tolist()
    assert env.step(4)[4]["action_mask"].sum() == 5
    for bad in 9, -1, 0.5, "1":
        with pytest.raises(ValueError, match="not an action"):
            env.step(bad)
    # An agent that only ever asks for masked cells plays uniformly at random.
    win, _, loss = floats(TEXTBOOK["tic_tac_toe"]["uniform_vs_uniform_XDO"])
    first = env.np_random.integers

    def stubborn(_, info):
        return first(9) if info["action_mask"].all() else info["action_mask"].argmin()

    mean, error = mean_return(env, stubborn, 4000)
    assert abs(mean - (win - loss)) < 4 * error


def test_the_time_limit_truncates():
    made = gymnasium.make("cayley/Cliff-v0", max_episode_steps=3)
    for env in gallery.cliff().env(max_steps=3), made:
        env.reset()
        assert [env.step(0)[2:4] for _ in range(3)] == [(False, False)] * 2 + [(False, True)]


def test_steps_need_a_reset():
    env = gallery.random_walk().env()
    with pytest.raises(gymnasium.error.ResetNeeded):
        env.step(0)
    env.reset(options={"start": "E"})
    assert env.step(1)[:3] == (env.graph.vertex("F"), 1, True)
    with pytest.raises(gymnasium.error.ResetNeeded):
        env.step(0)


def test_regret_is_exact():
    env = gallery.random_walk().env()
    assert env.optimal_values[env.graph.vertex("A")] == pytest.approx(1)
    assert env.regret(np.ones(6, int)) == pytest.approx(0, abs=1e-6)
    assert env.regret(lambda observation: 0) == pytest.approx(1)
    assert env.regret(np.full((6, 2), 0.5)) == env.regret("uniform") == pytest.approx(0.5)
    assert env.regret(solvers.q_learning(env, episodes=200)) == pytest.approx(0, abs=1e-6)
    assert env.regret(env.solution) == pytest.approx(0, abs=1e-6)
    for bad in [0], np.full(6, 2), np.ones((6, 2)), {0: 1}:
        with pytest.raises(ValueError, match="an action from 0 to 1"):
            env.regret(bad)
    uniform = gallery.tic_tac_toe().env()
    assert uniform.regret(np.full((5478, 9), 1 / 9)) == pytest.approx(191 / 192 - 374 / 1260)


def test_the_model_is_in_the_environments_terms():
    env = gallery.gridworld().env()
    solution = solvers.solve(env.model)
    assert env.actions[solution.action(env.graph.vertex((0, 1)))] == "left"
    assert solvers.mc_prediction(env, solution, episodes=100).value(env.graph.vertex((1, 1))) == -2
    assert env.regret(solution) == 0


def test_a_perfect_opponent_never_loses():
    env = gallery.tic_tac_toe(opponent="perfect").env()
    env.action_space.seed(0)
    mean, error = mean_return(
        env, lambda _, info: env.action_space.sample(info["action_mask"]), 1000
    )
    exact = solvers.policy_evaluation(env.graph).start_value
    assert exact - 4 * error < mean < 0
    with pytest.raises(ValueError, match="without the graph"):
        gallery.tic_tac_toe(opponent="perfect").env(expand=False)


def test_unexpanded_observes_the_element():
    env = cayley.Task(cayley.abelian({"x": 0, "y": 0}), step_reward=-1).env()
    assert env.reset()[0] == (0, 0)
    for _ in range(500):
        observation, reward, *_ = env.step(env.actions.index("y^-1"))
    assert (observation, reward) == ((0, -500), -1) and observation in env.observation_space
    assert not hasattr(env, "optimal_values")
    cubes = gallery.rubiks_cube().env()
    assert cubes.reset(seed=1)[0] != cubes.reset(seed=2)[0]


def test_a_copy_plays_on_alike():
    env = gallery.pancake(5, slip=0.5).env()
    env.reset(seed=3)
    twin = copy.deepcopy(env)
    assert [env.step(1)[0] for _ in range(3)] == [twin.step(1)[0] for _ in range(3)]


@pytest.mark.parametrize("task", [gallery.random_walk, gallery.tic_tac_toe, gallery.pocket_cube])
def test_frames_show_the_state(task):
    env = task().env(render_mode="rgb_array")
    env.reset(seed=0)
    before = env.render()
    env.step(0)
    after = env.render()
    env.reset(seed=0)
    assert (
        before.shape == after.shape and (before != after).any() and (before == env.render()).all()
    )


def test_text_frames():
    env = gymnasium.make("cayley/RandomWalk-v0", render_mode="ansi")
    env.reset()
    assert env.render() == "C"


def test_vector_environments():
    envs = gymnasium.make_vec("cayley/Pancake-v0", 3, expand=False)
    envs.reset(seed=0)
    assert envs.step(np.array([0, 1, 2]))[1].tolist() == [-1] * 3


@pytest.mark.parametrize("options", [{"actions": "F2"}, {"expand": "no"}])
def test_text_is_not_taken_for_a_list_or_a_flag(options):
    [(key, _)] = options.items()
    with pytest.raises(solvers.InputError, match=key):
        gallery.pancake(3).env(**options)


def test_the_advice_for_starts_that_cannot_be_listed_works():
    task = cayley.Task("F2", terminal="e", step_reward=-1)
    with pytest.raises(solvers.LimitError, match="start, or give its environment a scramble"):
        task.env()
    assert len(task.env(scramble=3).reset(seed=0)[0]) in (1, 2, 3)
    assert len(task.replace(start="ab").env(expand=False).reset(seed=0)[0]) == 2
