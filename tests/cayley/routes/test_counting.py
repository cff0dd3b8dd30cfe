import dataclasses
import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import cayley
from cayley import Task, gallery
from cayley.limits import LIMITS
from cayley.orbits import frontier
from cayley.routes import counting
from solvers import InputError, LimitError

# CayleyPy's data. The diameters agree with the OEIS.
PANCAKE_11 = [1, 10, 90, 809, 6429, 43891, 252737, 1174766, 4126515, 9981073, 14250471, 9123648]
PANCAKE_11 += [956354, 6]


def layers(moves, roots, terminal=()):
    """Count by the plainest search, where a move carries place i to move[i]."""
    seen, layer, sizes = set(roots), set(roots), []
    while layer:
        sizes.append(len(layer))
        layer = {
            tuple(state[move.index(place)] for place in range(len(move)))
            for state in layer - set(terminal)
            for move in moves
        } - seen
        seen |= layer
    return sizes


def task_of(moves, arrangement=None, **keywords):
    named = {f"m{number}": list(move) for number, move in enumerate(moves)}
    return Task(cayley.permutations(named, arrangement, base=0), actions=list(named), **keywords)


def some_moves(degree):
    return st.lists(st.permutations(range(degree)), min_size=1, max_size=3)


@settings(max_examples=25)
@given(some_moves(7), st.sampled_from([None, "aabbccd", "aaabbbb"]))
@pytest.mark.parametrize("fewest_ranked", [1, math.inf], ids=["ranked", "hashed"])
def test_growth_under_any_moves(fewest_ranked, moves, arrangement):
    expected = layers(moves, [tuple(arrangement or range(7))])
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(counting, "FEWEST_RANKED", fewest_ranked)
        patch.setattr(frontier, "FIRST_ROOM", 8)
        patch.setattr("solvers.support.jit.SMALL_JOB", 0)
        task = task_of(moves, arrangement)
        assert task.growth() == expected
        assert task.growth(radius=3) == expected[:4]
        assert task.size() == sum(expected)


@settings(max_examples=150)
@given(some_moves(4), st.lists(st.permutations(range(4)).map(tuple), min_size=1, max_size=2))
def test_size_with_a_goal_in_the_way(moves, starts):
    goal = (0, 1, 2, 3)
    expected = layers(moves, starts, [goal])
    task = task_of(moves, start=starts, terminal="e")
    assert task.size() == sum(expected)
    assert task.growth() == expected


def test_eleven_pancakes():
    assert gallery.pancake(11).growth() == PANCAKE_11


def test_the_cube_near_solved():
    # OEIS A080601.
    assert gallery.rubiks_cube().growth(radius=5) == [1, 18, 243, 3240, 43239, 574908]


def test_old_layers_are_forgotten(monkeypatch):
    monkeypatch.setattr(counting, "LIMITS", dataclasses.replace(LIMITS, frontier_bytes=3_000_000))
    plane = Task(cayley.abelian({"x": 0, "y": 0}), actions=["x", "x^-1", "xy", "y^-1 x^-1"])
    assert plane.growth(radius=1000) == [1, *range(4, 4001, 4)]


def test_layers_that_outgrow_the_memory_are_refused(monkeypatch):
    monkeypatch.setattr(counting, "LIMITS", dataclasses.replace(LIMITS, frontier_bytes=3_000_000))
    with pytest.raises(LimitError, match="smaller radius"):
        gallery.rubiks_cube().growth(radius=5)


def test_a_long_ring():
    assert Task(cayley.abelian({"a": 200_001}), actions=["a^2", "a^-2"]).growth() == (
        [1] + [2] * 100_000
    )


@pytest.mark.parametrize(
    ("task", "size"),
    [
        (gallery.pancake(30), math.factorial(30)),
        (gallery.rubiks_cube(scramble=1), 43_252_003_274_489_856_000),
        (gallery.rubiks_cube().replace(actions=["R", "U"]), 73_483_200),
        (Task(cayley.abelian({"x": 0}), terminal="e", start="x^3"), math.inf),
        (Task(cayley.abelian({"x": 0}), terminal=["x^-2", "x^4"]), 7),
        (Task(cayley.abelian({"x": 0, "y": 0}), actions=["x^2", "y"]), math.inf),
        (Task(cayley.abelian({"x": 10**12}), actions=["x^8"]), 10**12 // 8),
        (Task(cayley.abelian({"x": 12}), actions=["x^4"], start=["e", "x"]), 6),
        (Task("<a, b | >", start="ab"), math.inf),
        (gallery.tic_tac_toe(), 5478),
    ],
)
def test_known_sizes(task, size):
    assert task.size() == size


def test_refusals():
    with pytest.raises(LimitError, match="radius"):
        gallery.rubiks_cube().growth()
    with pytest.raises(LimitError, match="at distance 5"):
        gallery.rubiks_cube().growth(radius=12)
    with pytest.raises(LimitError, match="infinitely many"):
        Task("<a, b | >").growth()
    with pytest.raises(LimitError, match="1,000"):
        gallery.pancake(9).growth(max_states=1000)
    with pytest.raises(InputError, match="radius"):
        gallery.pancake(4).growth(radius=-1)


def test_a_puzzle_with_no_chain_is_refused_without_a_count(monkeypatch):
    monkeypatch.setattr(frontier, "count_layers", None)
    with pytest.raises(LimitError, match="more than"):
        gallery.cube(14).size()


def test_one_goal_leaves_an_infinite_group_infinite_but_may_shut_in_a_coset():
    assert Task("<a, b |>", terminal="ab").size() == math.inf
    # The cosets of <a> in the infinite dihedral group are a ray, which b cuts.
    ray = cayley.presentation("<a, b | a^2, b^2>", subgroup="a")
    assert Task(ray, start="e", terminal="b").size() == 2
