"""The compiled search against published growth and against the plain Python walk."""

import random
import subprocess
import sys

import numpy as np
import pytest

import cayley
from cayley import Task
from cayley.expansion.explore import walk
from cayley.groups.permutation import arrangements
from cayley.groups.permutation import group as permutations
from cayley.orbits import search
from cayley.orbits.query import Query
from solvers import LimitError
from solvers.support.progress import listener
from tests.known import cases

PUZZLES = [
    pytest.param(case, id=case["name"], marks=[pytest.mark.slow] * (case["states"] > 400_000))
    for case in cases("puzzles")
]
SHEARS = {"a": [[1, 1], [0, 1]], "b": [[1, 0], [1, 1]]}


@pytest.mark.parametrize("case", PUZZLES)
def test_growth_of_known_puzzles(case):
    generators = dict(zip(case["generator_names"], case["generators"], strict=True))
    group = cayley.permutations(generators, arrangement=case["start"])
    assert Task(group).expand(max_states=case["states"]).growth() == case["growth"]
    assert group.size() in (case["states"], None)


def compare(group, rng, radius=None):
    """Search from random starts among random walls and ends, both ways."""
    names = group.alphabet.names

    def words(count):
        return [" ".join(rng.choices(names, k=rng.randint(1, 6))) for _ in range(count)]

    roots, terminal, blocked = (words(rng.randint(1, 3)) for _ in range(3))
    task = Task(group, actions=sorted({*names, *words(2)}), start=roots, terminal=terminal)
    dynamics = task.dynamics()
    blocked = [word for word in blocked if dynamics.resolve(word) not in dynamics.starts]
    dynamics = task.replace(blocked=blocked or None).dynamics()
    query = Query(
        list(dynamics.starts),
        [move.word for move in dynamics.moves],
        dynamics.terminal.states,
        dynamics.blocked.states,
        rng.random() < 0.5,
        radius,
        10**7,
    )
    ours, (plain, _) = search.search(dynamics.space, query), walk(dynamics, query)
    assert np.array_equal(ours.neighbours, plain.neighbours)
    assert np.array_equal(ours.growth, plain.growth)
    for vertex in rng.choices(range(plain.growth.sum()), k=20):
        assert ours.state(vertex) == plain.state(vertex)
        assert ours.vertex(plain.state(vertex)) == vertex
    assert all(ours.vertex(state) is None for state in query.blocked)


@pytest.fixture(autouse=True)
def always_compiled(monkeypatch):
    monkeypatch.setattr("solvers.support.jit.SMALL_JOB", 0)


def shuffled(rng, degree):
    return {name: rng.sample(range(degree), degree) for name in "ab"}


@pytest.mark.parametrize(
    "form", ["PieceAtEachPlace", "PlaceOfEachPiece", "BaseImages", "ElementRank"]
)
def test_each_packing_of_arrangements(form, monkeypatch):
    def only(moves, roots, chain, _):
        given = {"PieceAtEachPlace": (moves, roots), "PlaceOfEachPiece": (roots[0],)}.get(
            form, (chain,)
        )
        return [getattr(arrangements, form)(*given)]

    monkeypatch.setattr(permutations, "forms", only)
    monkeypatch.setattr(arrangements, "LARGEST_SUBGROUP", 30)
    rng = random.Random(1)
    for _ in range(6):
        pieces = (
            "RRGGGBW"
            if form in ("PieceAtEachPlace", "PlaceOfEachPiece") and rng.random() < 0.5
            else None
        )
        compare(cayley.permutations(shuffled(rng, 7), pieces), rng, rng.choice([None, 4]))


@pytest.mark.parametrize(
    ("degree", "colours"), [(17, 17), (40, 3), (70, 2), (130, 130), (300, 5), (1500, 1500)]
)
def test_wide_arrangements(degree, colours):
    rng = random.Random(degree)
    pieces = [place % colours for place in range(degree)]
    compare(cayley.permutations(shuffled(rng, degree), pieces), rng, radius=4)


@pytest.mark.parametrize(
    ("group", "radius"),
    [
        (cayley.abelian({"a": 30, "b": 7, "c": 1}), None),
        (cayley.abelian({"a": 0}), 300),
        (cayley.abelian({"a": 0, "b": 10**30, "c": 2}), 9),
        (cayley.abelian({f"g{axis}": 3 for axis in range(40)}), 1),
        (cayley.matrices(SHEARS, modulus=12), None),
        (cayley.matrices(SHEARS, modulus=2**31 - 1), 5),
        (cayley.matrices({"a": [[2, -3], [1, -1]], "b": [[0, -1], [1, 0]]}), 5),
        (cayley.matrices({"a": [[2, 1], [0, 1]], "b": [[1, 0], [3, 3]]}, modulus=6), None),
        (cayley.presentation("<a, b | a^2, b^3, (ab)^7, [a, b]^4>"), None),
    ],
)
def test_other_spaces(group, radius):
    for seed in range(3):
        compare(group, random.Random(seed), radius)


def test_entries_that_outgrow_a_machine_word_stay_exact():
    fibonacci = cayley.matrices({"f": [[1, 1], [1, 0]]})
    graph = Task(fibonacci, actions=["f"]).expand(radius=100)
    assert graph.element(100)[0][1] == 354224848179261915075  # The 100th Fibonacci number.


def test_a_thin_graph():
    graph = Task(cayley.abelian({"a": 10**6})).expand()
    assert graph.growth() == [1, *[2] * 499_999, 1]


def test_a_small_part_of_a_huge_group():
    # The published counts of positions of Rubik's cube within three turns.
    assert cayley.gallery.rubiks_cube().expand(radius=3).growth() == [1, 18, 243, 3240]


def test_the_limit_is_exact():
    task = Task(cayley.matrices(SHEARS, modulus=13))
    assert len(task.expand(max_states=13 * 168)) == 13 * 168
    with pytest.raises(LimitError, match=r"group of a, b did not close within 2,183 states\. "):
        task.expand(max_states=13 * 168 - 1)


def test_a_known_size_is_refused_without_a_search(monkeypatch):
    monkeypatch.setattr("cayley.expansion.explore.search", None)
    with pytest.raises(LimitError, match="43,252,003,274,489,856,000 states"):
        cayley.gallery.rubiks_cube().expand()
    with pytest.raises(LimitError, match="more than 10,000,000 states"):
        cayley.gallery.lrx(1600).expand()
    with pytest.raises(LimitError, match="infinitely many"):
        Task(cayley.matrices(SHEARS)).expand()


def test_a_long_search_can_be_interrupted():
    def interrupt(_, done, total):
        if done > 100_000:
            raise KeyboardInterrupt

    token = listener.set(interrupt)
    with pytest.raises(KeyboardInterrupt):
        cayley.gallery.pancake(12).expand(radius=30)
    listener.reset(token)


@pytest.mark.parametrize(
    ("grow", "origin"),
    [(lambda n: 2 * n, 1), (lambda t: (t[0] + "x",), ("",)), (lambda s: s + s, "x")],
)
def test_states_that_keep_growing_are_refused_before_memory_runs_out(grow, origin, monkeypatch):
    monkeypatch.setattr("cayley.expansion.explore._STATE_BYTES", 10)
    with pytest.raises(LimitError, match="bytes each"):
        Task(cayley.functions({"a": grow}, origin)).expand()


def test_what_states_share_is_not_counted_against_them(monkeypatch):
    monkeypatch.setattr("cayley.expansion.explore._STATE_BYTES", 10)
    counter = cayley.functions({"a": lambda s: (s[0], (s[1] + 1) % 5000)}, ("x" * 10**6, 0))
    assert len(Task(counter).expand()) == 5000


def test_a_tiny_task_does_not_load_numba():
    code = "import sys, cayley; cayley.gallery.pancake(4).expand(); print('numba' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"
