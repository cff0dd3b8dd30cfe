"""One-hot observations, scrambled starts and batched regret."""

import itertools
from collections import Counter

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import cayley
import solvers
from cayley import Task, gallery
from cayley.simulation import observations, simulator

SHEARS = {"a": [[1, 1], [0, 1]], "b": [[1, 0], [1, 1]]}
TASKS = {
    "permutations": (lambda: gallery.pancake(6), "F3 F6"),
    "torus": (lambda: gallery.torus(40), "x^3 y"),
    "walls": (gallery.gridworld, (2, 1)),
    "cliff": (gallery.cliff, (1, 7)),
    "gambler": (lambda: gallery.gambler(10), (3,)),
    "presentation": (lambda: gallery.dihedral(7), "r^2 s"),
    "named": (lambda: Task("Q8 x C3", step_reward=-1), "e"),
    "matrices": (lambda: Task(cayley.matrices(SHEARS, modulus=3)), "ab"),
    "nim": (gallery.nim, (2, 4, 1, 0)),
    "blackjack": (gallery.blackjack, (15, 4, True)),
}


@pytest.mark.parametrize("name", TASKS)
def test_a_one_hot_code_depends_on_the_element_alone(name):
    define, other_start = TASKS[name]
    task = define()
    expanded = task.env(observation="one-hot")
    moved = task.replace(start=other_start, rewards=())
    others = [moved.env(observation="one-hot", expand=expand) for expand in (True, False)]
    check_env(expanded, skip_render_check=True)
    assert expanded.observation_space.dtype == np.float32

    graph = others[0].graph
    turns = graph.nodes(data="turn")
    elements = [graph.element(vertex) for vertex, turn in turns if turn == "agent"][:200]
    codes = set()
    for element in elements:
        code, _ = expanded.reset(options={"start": element})
        assert set(code.tolist()) == {0, 1}
        codes.add(code.tobytes())
        for other in others:
            assert np.array_equal(other.reset(options={"start": element})[0], code)
    assert len(codes) == len(elements) > 1


def test_a_permutation_is_its_matrix():
    env = gallery.pancake(4).env(observation="one-hot", expand=False)
    code, _ = env.reset(options={"start": (2, 0, 3, 1)})
    assert np.array_equal(code.reshape(4, 4), np.eye(4)[[2, 0, 3, 1]])
    assert gallery.rubiks_cube().env(observation="one-hot").observation_space.shape == (54 * 6,)
    tiles = gallery.sliding_puzzle(4).env(observation="one-hot", scramble=5, expand=False)
    assert (tiles.reset(seed=0)[0].reshape(16, 16).sum(axis=0) == 1).all()


@pytest.mark.parametrize(
    ("task", "options", "message"),
    [
        (Task(cayley.abelian({"a": 0})), {"observation": "one-hot"}, "no one-hot code"),
        (Task("<a, b | >"), {"observation": "one-hot"}, "too many states"),
        (gallery.torus(), {"observation": "onehot"}, "Did you mean 'one-hot'"),
        (gallery.torus(), {"observation": "vertex", "expand": False}, "needs expand=True"),
        (gallery.torus(), {"scrambel": 2}, "Did you mean 'scramble'"),
        (gallery.torus(), {"scramble": 0}, "at least 1"),
        (Task("<a | a^5>"), {"scramble": 2}, "reaches none"),
        (gallery.blackjack(), {"scramble": 2, "expand": False}, "expand=True"),
    ],
)
def test_faults_are_named(task, options, message):
    with pytest.raises(solvers.InputError, match=message):
        task.env(**options)


@pytest.mark.parametrize("expand", [True, False])
def test_scrambles_have_the_distribution_of_a_walk_back(expand):
    # On a ring with moves of +1 and +3, worked out by listing the walks that avoid the goal.
    task = Task(cayley.abelian({"a": 6}), actions=["a", "a^3"], terminal="e", step_reward=-1)
    expected = {5: 1 / 4, 3: 1 / 4, 4: 1 / 8, 2: 1 / 8 + 1 / 4}
    env = task.env(scramble=2, expand=expand)
    element = env.graph.element if expand else tuple
    env.reset(seed=0)
    counts = Counter(element(env.reset()[0])[0] for _ in range(4000))
    assert {place: n / 4000 for place, n in counts.items()} == pytest.approx(expected, abs=0.03)
    if expand:
        moves_needed = {5: 1, 3: 1, 4: 2, 2: 2}
        always_one = sum(p * (6 - place - moves_needed[place]) for place, p in expected.items())
        assert env.regret(lambda vertex: 0) == pytest.approx(always_one)


def test_scrambles_without_inverses_are_those_of_the_graph():
    task = gallery.sliding_puzzle(2, 3)
    expanded = task.env(scramble=3)
    exact = dict(zip(expanded.model.starts, expanded.model.start_probabilities(), strict=True))
    env = task.env(scramble=3, expand=False)
    env.reset(seed=0)
    counts = Counter(env.reset()[0] for _ in range(2000))
    drawn = {expanded.graph.vertex(tiles): n / 2000 for tiles, n in counts.items()}
    assert drawn == pytest.approx(exact, abs=0.04)


def test_scrambles_of_huge_and_infinite_groups():
    near = gallery.rubiks_cube().expand(radius=2)
    env = gymnasium.make("cayley/Cube-v0", n=3, scramble=2)
    cubes = gallery.rubiks_cube().env(scramble=2)
    assert all(near.vertex(cubes.reset(seed=seed)[0]) > 0 for seed in range(50))
    assert env.reset(seed=0)[0] in env.observation_space
    free = Task("<a, b | >", terminal="e", step_reward=-1).env(scramble=3)
    assert {len(free.reset(seed=seed)[0]) for seed in range(50)} == {1, 2, 3}


def test_regret_scores_a_batched_function_in_one_call(monkeypatch):
    env = gallery.pancake(5).replace(discount=0.9).env(observation="one-hot")
    batches = []

    def flip_by_top(codes):
        batches.append(codes.shape)
        return np.maximum(codes[:, :5].argmax(axis=1), 1) - 1

    regret = env.regret(flip_by_top)
    assert batches == [(119, 25)]

    def value(stack):
        total = 0
        for step in range(400):
            if stack == tuple(range(5)):
                break
            count = max(stack[0], 1) + 1
            stack = stack[:count][::-1] + stack[count:]
            total -= 0.9**step
        return total

    earned = np.mean([value(stack) for stack in itertools.permutations(range(5))][1:])
    assert regret == pytest.approx(env.solution.start_value - earned, abs=1e-5)
    assert env.regret(lambda codes: np.eye(4, dtype=np.float32)[flip_by_top(codes)]) == regret
    monkeypatch.setattr(observations, "LARGEST_BATCH", 50 * 25)
    assert env.regret(flip_by_top) == regret and batches[-1] == (19, 25)


def test_a_long_life_costs_no_memory(monkeypatch):
    monkeypatch.setattr(simulator, "REMEMBERED", 50)
    plane = cayley.abelian({"x": 0, "y": 0})
    task = Task(plane, terminal=lambda cell: cell[0] < 0, actions=lambda cell: {cell[1] % 2: "x"})
    env = task.env(expand=False, max_steps=None)
    env.reset(seed=0)
    for _ in range(1000):
        observation, *_ = env.step(0)
    assert observation == (1000, 0)
    assert len(env.simulator.dynamics.terminal.predicate.__self__) <= 50
    assert len(env.simulator.menu.__self__) <= 50


def test_make_changes_the_time_limit_and_adds_render_modes():
    env = gymnasium.make(gallery.cliff().env(max_steps=2).spec, max_episode_steps=4)
    env.reset()
    assert [env.step(0)[3] for _ in range(4)] == [False, False, False, True]
    for recipe in "cayley/RandomWalk-v0", gallery.random_walk().env().spec:
        env = gymnasium.make(recipe, render_mode="ansi_list")
        env.reset()
        env.step(1)
        assert env.render() == ["C", "D"]
