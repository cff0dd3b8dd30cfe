"""Tasks, graphs and environments come back from pickles and copies as the same thing."""

import copy
import multiprocessing
import pickle
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import pytest

import cayley
import solvers
from cayley import Reward, Task, gallery

COPIES = [lambda thing: pickle.loads(pickle.dumps(thing)), copy.deepcopy]
TASKS = {
    "permutations": lambda: gallery.pancake(7, slip=0.1),
    "presentation": lambda: gallery.dihedral(9).replace(rewards=[Reward({1: 0.5, -3: 0.5})]),
    "named": lambda: Task("SL(2,3)", terminal="e", step_reward=-1),
    "monoid": lambda: Task(cayley.monoid("<a, b | a^3 = a, b^2 = b, ab = ba>"), discount=0.5),
    "functions": gallery.blackjack,
    "actions by state": lambda: gallery.gambler(12),
}


def facts(graph):
    some = range(0, len(graph), 1 + len(graph) // 50)
    return [
        (graph.nodes[v], list(graph.edges(v, data=True)), graph.vertex(graph.element(v)))
        for v in some
    ]


@pytest.mark.parametrize("name", TASKS)
@pytest.mark.parametrize("symmetry", [False, True])
def test_graphs(name, symmetry):
    graph = TASKS[name]().expand(symmetry=symmetry)
    for duplicate in COPIES:
        assert facts(duplicate(graph)) == facts(graph)
        assert facts(duplicate(graph.task).expand(symmetry=symmetry)) == facts(graph)


def test_graphs_that_were_never_built_in_full():
    for task in gallery.hypercube(20), gallery.torus(300):
        solution = solvers.solve(task.expand(symmetry=True))
        word = " ".join(task.group.alphabet.names[:2])
        assert COPIES[0](solution).best_actions(word) == solution.best_actions(word)


def test_a_graph_outlives_a_change_to_what_its_functions_see():
    graphs = []
    for n in 3, 5, 7:
        task = Task(
            cayley.abelian({"a": 0}),
            terminal=lambda place: abs(place[0]) == n,  # noqa: B023
            rewards=[Reward(lambda *edge: -n)],  # noqa: B023
        )
        graphs.append(task.expand(symmetry=True))
    for twins in graphs, *(duplicate(graphs) for duplicate in COPIES):
        solutions = [solvers.solve(graph) for graph in twins]
        assert [each.value("a^-1") for each in solutions] == pytest.approx([-6, -20, -42])
        assert [each.action("a^-1") for each in solutions] == ["a^-1"] * 3


def played(env, steps=12):
    seen = []
    for _ in range(steps):
        observation, reward, over, _, _ = env.step(0)
        seen.append((observation, reward))
        if over:
            seen.append(env.reset()[0])
    return seen


@pytest.mark.parametrize("name", TASKS)
@pytest.mark.parametrize("expand", [True, False])
def test_environments_play_on_alike(name, expand):
    env = TASKS[name]().env(expand=expand)
    env.reset(seed=1)
    played(env, 3)
    twins = [duplicate(env) for duplicate in COPIES]
    expected = played(env)
    for twin, duplicate in zip(twins, COPIES, strict=True):
        assert played(twin) == expected == duplicate(expected)
        assert twin.observation_space == env.observation_space


@pytest.mark.slow
def test_a_process_pool():
    graph = gallery.blackjack().expand()
    env = gallery.dihedral(9).env(expand=False)
    env.reset(seed=0)
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        solution = pool.submit(solvers.solve, graph).result()
        assert pool.submit(env.step, 0).result()[:2] == env.step(0)[:2]
    assert np.array_equal(solution.values, solvers.solve(graph).values)
