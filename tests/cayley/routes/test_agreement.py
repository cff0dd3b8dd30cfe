"""`search`, `size` and `growth` against the whole graph, on small tasks of every kind."""

import math
import random
import zlib
from itertools import pairwise

import pytest

import cayley
import solvers
from cayley import Reward, Task
from cayley.graph.expand import expand
from cayley.routes.search import Router
from solvers import InputError, LimitError

GROUPS = [
    cayley.abelian({"a": 17, "b": 1}),
    cayley.abelian({"a": 5, "b": 6}),
    cayley.permutations({"a": "(0 1 2 3)", "b": "(0 1)"}),
    cayley.permutations({"a": "(0 1 2 3 4)", "b": "(0 1)"}, "xxyyz"),
    cayley.permutations({"a": "(0 1 2 3 4)", "b": "(0 1)"}, subgroup=["ab"]),
    cayley.matrices({"a": [[1, 1], [0, 1]], "b": [[0, 2], [1, 0]]}, modulus=3),
    cayley.presentation("<a, b | a^9, b^2, (ab)^2>"),
    cayley.presentation("<a, b | a^5, b^2, (ab)^3>", subgroup=["b"]),
    cayley.monoid("<a, b | a^5 = a^2, b^4 = b, ab = ba>"),
]
SLACK = 1e-5


def scatter(element, count):
    """Return a number below `count` that depends on the element alone."""
    return zlib.crc32(str(element).encode()) % count


def some_actions(rng, words):
    def menu(lucky):
        actions = {word: word for word in rng.sample(words, rng.randint(1, 4))}
        if lucky:
            likely, unlikely = rng.sample(words, 2)
            actions["gamble"] = {likely: 0.7, unlikely: 0.3}
        return actions

    menus = [menu(False), menu(False), menu(False), menu(rng.random() < 0.7)]
    return rng.choice(
        [None, menu(False), menu(True), lambda element: menus[scatter(element, len(menus))]]
    )


def some_rewards(rng, elements, terminal, goals):
    offered = [
        Reward(rng.choice([1, 4, -3]), entering=goals[:1]),
        Reward(rng.choice([2, 9]), entering=goals[-1:]),
        Reward(3, entering=terminal or goals),
        Reward(rng.choice([-2, 0.5]), entering=rng.sample(elements, 3)),
        Reward(-1, leaving=lambda element: scatter(element, 3) == 0),
        Reward(rng.choice([-2, 1, {-4: 0.5, 0: 0.5}]), move="a"),
        Reward(lambda element, action, after: -scatter(after, 3)),
    ]
    odds = [0.4, 0.3, 0.15, 0.15, 0.1, 0.2, 0.05]
    return [reward for reward, odd in zip(offered, odds, strict=True) if rng.random() < odd]


def some_task(seed):
    rng = random.Random(seed)
    group = rng.choice(GROUPS)
    whole = Task(group).expand()
    elements = [whole.element(vertex) for vertex in whole]
    start, *others = rng.sample(elements, 8)
    goals = others[: rng.randint(1, 4)]
    walls = others[4:]
    words = ["a", "b", "ab", "a^3", "e"]
    if group.alphabet.invertible:
        words += ["a^-1", "b^-1"]
    terminal = rng.choice([goals] * 7 + [lambda element: element in goals] * 2 + [None])
    turns = ["agent", "agent", rng.choice(["chance", "opponent"])]
    return Task(
        group,
        start=[start],
        actions=some_actions(rng, words),
        terminal=terminal,
        blocked=rng.choice([None, None, walls, lambda element: element in walls]),
        slip=rng.choice([0, 0, 0, 0.1, 0.6]),
        discount=rng.choice([1, 1, 1, 0.9, 0.3]),
        step_reward=rng.choice([-1, -1, -3, 0]),
        rewards=some_rewards(rng, elements, terminal, goals),
        turn=rng.choice([None] * 12 + [lambda element: turns[scatter(element, 3)]]),
    )


def check(seed, whole_graph, monkeypatch):
    task = some_task(seed)
    graph = expand(task, checked=False)
    assert task.growth() == graph.growth()
    assert task.size() == len(graph)
    try:
        best = solvers.solve(graph).value(task.start[0])
    except InputError:  # The planner finds the total undefined.
        return
    if not whole_graph and task.turn is None:
        monkeypatch.setattr(Router, "_solution_from", lambda *_: None)
        monkeypatch.setattr("cayley.routes.luck.FEWEST_ADDED", 1)
    try:
        route = task.search(effort=1 if whole_graph else 1e-4)
    except InputError:
        finishes = any(terminal for _, terminal in graph.nodes(data="terminal"))
        assert best == -math.inf or not finishes
        return
    except LimitError:
        assert not whole_graph
        return
    assert route.value - SLACK <= best <= route.bound + SLACK
    if task.turn is None:
        vertices = [graph.vertex({"element": element}) for element in route.states]
        for (here, there), action in zip(pairwise(vertices), route.actions, strict=True):
            assert action in [edge["action"] for edge in graph[here][there].values()]
    if route.optimal:
        assert route.value == pytest.approx(best, abs=SLACK)
    if whole_graph:
        assert task.search(optimal=True).value == pytest.approx(best, abs=SLACK)


@pytest.mark.parametrize("whole_graph", [True, False], ids=["whole", "partial"])
@pytest.mark.parametrize(
    "seeds", [range(20), pytest.param(range(20, 600), marks=pytest.mark.slow)], ids=["few", "many"]
)
def test_every_kind_of_task(seeds, whole_graph):
    for seed in seeds:
        with pytest.MonkeyPatch.context() as patch:
            check(seed, whole_graph, patch)
