"""Reduced and full answers agree on random tasks, by each way of finding symmetries."""

import random
from collections import Counter

import pytest

import cayley
import solvers
from cayley import Reward, Task
from cayley.orbits.query import TooManyStates
from cayley.symmetry import digraph, discovery, reduction
from solvers.mdp.states import Classes

SWAPS = {f"s{i}{j}": f"({i} {j})" for i in range(4) for j in range(i)}
CONCRETE = [
    cayley.abelian({"a": 8}),
    cayley.abelian({"a": 4, "b": 4}),
    cayley.abelian({"a": 5, "b": 5}),
    cayley.abelian({"a": 3, "b": 6}),
    cayley.abelian({"a": 2, "b": 2, "c": 2, "d": 2}),
    cayley.permutations(SWAPS),
    cayley.permutations(SWAPS, arrangement="RRGB"),
    cayley.permutations({"a": "(0 1 2)", "b": "(1 2 3)"}, arrangement="RRGB"),
    cayley.permutations({"a": "(0 1)", "b": "(1 2)", "c": "(2 3)"}),
    cayley.permutations({"a": "(0 1 2 3 4 5)", "b": "(0 1)"}, arrangement="RRRGGG"),
    cayley.permutations({"a": "(0 1 2)", "b": "(1 2 3)", "c": "(0 1 2)"}),
    cayley.presentation("<a, b | a^4, b^4, [a, b]>"),
    cayley.matrices({"a": [[1, 1], [0, 1]], "b": [[1, 0], [1, 1]]}, modulus=4),
    cayley.matrices({"a": [[0, -1], [1, 0]], "b": [[1, 0], [0, -1]]}),
]
OTHERS = [
    cayley.matrices({"a": [[2, 0], [0, 1]], "b": [[1, 0], [0, 2]]}, modulus=12),
    cayley.presentation("<a, b | a^2, b^2, (ab)^6>"),
    cayley.presentation("<a, b | a^3, b^3, (ab)^2>"),
    cayley.presentation("<a, b | a^2, b^3, (ab)^5>", subgroup=["b"]),
    cayley.monoid("<a, b | a^3 = a^2, b^3 = b^2, ab = ba>"),
]


def random_task(rng, group):
    """Return a task that mostly keeps some symmetry, and now and then names one edge."""
    names = group.alphabet.names
    letters = [*names, *(f"{name}^-1" for name in names if group.alphabet.invertible)]

    def word(most=3):
        return " ".join(rng.choices(letters, k=rng.randint(0, most))) or "e"

    def sometimes(chance, value, otherwise=None):
        return value if rng.random() < chance else otherwise

    def pair():
        letter, other = rng.sample(letters, 2)
        return [f"{goal} {letter}", f"{goal} {other}"], [letter, other]

    goal = sometimes(0.4, word(), "e")
    states, moves = pair()
    extras = [
        [],
        [Reward(5, entering=goal)],
        [Reward(2, entering=states)],
        [Reward(2, leaving=state) for state in states],
        [Reward(3, move=move, entering=state) for move, state in zip(moves, states, strict=True)],
        [Reward(1, move=moves)],
        [Reward(1, move=moves[0], leaving=word())],
        [Reward(1, action=moves[0])],
    ]
    windy = {letter: {letter: "3/4", "e": "1/4"} for letter in letters}
    return Task(
        group,
        actions=rng.choice([letters, letters, list(names), windy]),
        slip=rng.choice([0, "1/5"]),
        start=rng.choice([None, "any", "any", word(), [word(), word()]]),
        terminal=rng.choice([goal, goal, goal, [goal, word()], states, None]),
        blocked=sometimes(0.3, rng.choice([pair()[0], word()])),
        step_reward=-1,
        rewards=rng.choice(extras),
        discount="3/4",
    )


@pytest.fixture(params=["graph", "part of the graph", "least images", "canonical forms"])
def groups(request, monkeypatch):
    """Send small tasks the way that large ones go, and return the groups that can go that way."""

    def too_large(*_):
        raise TooManyStates

    if request.param == "part of the graph":
        monkeypatch.setattr(discovery, "PART_SIZE", 2)
    if request.param == "canonical forms":
        monkeypatch.setattr(digraph, "MOST_LISTED", 1)
    if "graph" in request.param:
        return CONCRETE + OTHERS
    monkeypatch.setattr(reduction, "explore", too_large)
    return CONCRETE


def check_against_full(task, full, reduced):
    ours, theirs = solvers.solve(reduced, tolerance=1e-10), solvers.solve(full, tolerance=1e-10)
    assert ours.start_value == pytest.approx(theirs.start_value, abs=1e-7)
    sizes = Counter()
    for state in map(full.element, full):
        sizes[reduced.vertex(state)] += 1
        assert ours.value(state) == pytest.approx(theirs.value(state), abs=1e-7)
        assert ours.action_values(state) == pytest.approx(theirs.action_values(state), abs=1e-7)
    assert sizes == dict(reduced.nodes(data="size", default=1))
    assert isinstance(reduced.model.states, Classes) == (len(reduced) < len(full))
    assert sum(reduced.growth()) == len(reduced)


def test_random_tasks_give_the_answers_of_the_full_graph(groups, rounds=70):
    rng, outcomes = random.Random(7), Counter()
    for _ in range(rounds):
        task = random_task(rng, rng.choice(groups))
        try:
            full = task.expand()
        except solvers.InputError:
            with pytest.raises(solvers.InputError):
                task.expand(symmetry=True)
            outcomes["refused"] += 1
            continue
        reduced = task.expand(symmetry=True)
        check_against_full(task, full, reduced)
        outcomes["reduced" if len(reduced) < len(full) else "kept"] += 1
    assert min(outcomes[each] for each in ("refused", "reduced", "kept")) > rounds // 20


@pytest.mark.slow
def test_many_more_random_tasks(groups):
    test_random_tasks_give_the_answers_of_the_full_graph(groups, rounds=600)


def test_a_radius_keeps_the_growth_of_the_full_graph(groups):
    rng = random.Random(11)
    for _ in range(25):
        task = random_task(rng, rng.choice(groups)).replace(blocked=None, rewards=[])
        try:
            full = task.expand(radius=2)
        except solvers.InputError:
            continue
        reduced = task.expand(radius=2, symmetry=True)
        sizes = iter([size for _, size in reduced.nodes(data="size", default=1)])
        layers = [sum(next(sizes) for _ in range(count)) for count in reduced.growth()]
        if full.cut_short:
            assert layers == full.growth()
        assert sum(layers) == len(full)


@pytest.mark.parametrize(
    ("rewards", "classes"),
    [
        ([], 10),  # The points 0 ≤ x ≤ y ≤ 3.
        ([Reward(1, entering="x y")], 21),  # Only the mirror x = y is left: (36 + 6) / 2.
        ([Reward(1, entering="x")], 24),  # Only y ↦ −y: (36 + 12) / 2.
        ([Reward(1, entering="x y^2")], 36),
        ([Reward(1, action="x", leaving="y^2")], 36),
    ],
)
def test_one_reward_breaks_symmetries(groups, rewards, classes):
    task = cayley.gallery.torus(6, slip=0.1).replace(rewards=rewards, terminal="e", discount=0.9)
    reduced = task.expand(symmetry=True)
    check_against_full(task, task.expand(), reduced)
    assert len(reduced) == classes


def test_rewards_that_a_mirror_exchanges_are_each_paid_and_count_as_matched(groups):
    rewards = [Reward(4, move="a", entering="a^2"), Reward(4, move="a^-1", entering="a^-2")]
    task = Task(cayley.abelian({"a": 9}), terminal="e", rewards=rewards, discount=0.5)
    reduced = task.expand(symmetry=True)
    assert len(reduced) == 5
    check_against_full(task, task.expand(), reduced)


def test_a_path_is_told_in_the_moves_of_the_state_itself(groups):
    task = cayley.gallery.torus(7, slip=0.1).replace(terminal="x^2 y")
    solution = solvers.solve(task.expand(symmetry=True))
    for x in range(7):
        for y in range(7):
            path = Counter(solution.path((x, y)))
            end = x + path["x"] - path["x^-1"], y + path["y"] - path["y^-1"]
            assert (end[0] % 7, end[1] % 7) == (2, 1)
            assert path.total() == sum(min(d % 7, -d % 7) for d in (x - 2, y - 1))


def test_policies_are_taken_only_where_they_are_symmetric(groups):
    task = Task(cayley.abelian({"a": 8}), terminal="e", step_reward=-1)
    reduced = task.expand(symmetry=True)
    home = solvers.policy_evaluation(reduced, lambda s: "a" if s[0] >= 4 else "a^-1")
    assert [home.value((k,)) for k in range(8)] == pytest.approx([0, -1, -2, -3, -4, -3, -2, -1])
    with pytest.raises(solvers.InputError, match="not symmetric"):
        solvers.policy_evaluation(reduced, lambda _: "a")
