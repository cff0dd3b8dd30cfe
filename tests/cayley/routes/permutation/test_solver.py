import copy
import math
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from cayley.routes.permutation import solver
from cayley.routes.permutation.solver import PuzzleSolver
from solvers.support.errors import LimitError
from solvers.support.progress import listener
from tests.permutation_puzzles import SMALL, case, cube, cycle, flips, random_case, ring

CASES = SMALL | {f"random {seed}": random_case(seed) for seed in range(24)}


def shuffles(puzzle, least, count):
    """Return solvable positions, the farthest among them, and others that may not be."""
    rng = np.random.default_rng(1)
    states = list(least)
    chosen = [states[0], states[-1], *(states[n] for n in rng.integers(len(states), size=count))]
    return [*map(np.array, chosen), *(rng.permutation(puzzle.goals[0]) for _ in range(count))]


def check_against_dijkstra(puzzle, count, **options):
    least = puzzle.least_costs()
    search = PuzzleSolver(*puzzle)
    for start in shuffles(puzzle, least, count):
        found = search.solve(start, **options)
        if tuple(start) not in least:
            assert found is None
            continue
        assert puzzle.solves(start, found.moves)
        assert found.cost == pytest.approx(puzzle.costs[found.moves].sum())
        assert found.lower_bound - 1e-8 <= least[tuple(start)] <= found.cost + 1e-8
        if options.get("optimal"):
            assert found.lower_bound == found.cost


@pytest.fixture
def no_search_from_both_ends(monkeypatch):
    for name in ("FIRST_STEPS", "FEW_STATES_STEPS", "MOST_STEPS"):
        monkeypatch.setattr(solver, name, 0)


@pytest.mark.parametrize("name", CASES)
def test_small_puzzles_are_solved_optimally_or_refused(name):
    check_against_dijkstra(CASES[name], 4, optimal=True)


@pytest.mark.parametrize("name", CASES)
def test_bounds_for_a_batch_never_exceed_the_least_cost(name, monkeypatch):
    monkeypatch.setattr(solver, "NEAR_GOAL_STEPS", 30)
    least = CASES[name].least_costs()
    bounds = PuzzleSolver(*CASES[name]).lower_bounds(np.array(list(least)))
    costs = np.array(list(least.values()))
    assert (bounds <= costs + 1e-8).all()
    assert ((bounds > 0) == (costs > 0)).all()


def test_bounds_for_a_batch_are_exact_near_the_goal():
    puzzle = cube(3)
    starts = [puzzle.play(puzzle.goals[0], [0, 4, 8][:length]) for length in range(4)]
    assert PuzzleSolver(*puzzle).lower_bounds(np.array(starts)).tolist() == [0, 1, 2, 3]


# Few beads on a long ring have few states and very many words, which suits the other search.
@pytest.mark.slow
@pytest.mark.parametrize("name", [name for name in CASES if name != "few beads"])
def test_iterative_deepening_agrees_with_dijkstra(name, no_search_from_both_ends):
    check_against_dijkstra(CASES[name], 3, optimal=True)


@pytest.mark.slow
@pytest.mark.parametrize("name", CASES)
def test_the_least_effort_still_gives_a_route(name, no_search_from_both_ends):
    check_against_dijkstra(CASES[name], 2, effort=1e-9)


def test_moves_that_do_nothing():
    for moves in (np.zeros((0, 3), dtype=int), np.array([[0, 1, 2]])):
        search = PuzzleSolver(moves, np.ones(len(moves)), np.array([[0, 1, 2]]))
        search.prepare()
        assert search.solve(np.array([0, 1, 2])) == ([], 0, 0)
        assert search.solve(np.array([1, 0, 2])) is None
        assert search.lower_bounds(np.array([[0, 1, 2], [1, 0, 2]])).tolist() == [0, math.inf]


def test_moves_that_do_nothing_with_more_goals_than_are_expanded(monkeypatch):
    monkeypatch.setattr(solver, "NEAR_GOAL_STEPS", 0)
    search = PuzzleSolver(*case([[0, 1, 2]]))
    assert search.lower_bounds(np.array([[0, 1, 2], [1, 0, 2]])).tolist() == [0, math.inf]


@pytest.mark.parametrize("dearest", [1e4, 1e7, 1e9, 1e11, 1e13, 1e300])
def test_a_very_dear_move_does_not_hide_the_ratios_of_the_others(dearest):
    turn = cycle(5, *range(5))
    twice = np.array(turn)[turn]
    puzzle = case([turn, twice, cycle(5, 0, 1)], costs=[1, 3, dearest])
    found = PuzzleSolver(*puzzle).solve(np.argsort(twice), optimal=True)
    assert found == ([0, 0], 2, 2)


def test_costs_that_are_rounded_to_a_tie_prove_nothing():
    swap = cycle(3, 0, 1)
    puzzle = case([swap, swap, cycle(3, 1, 2)], costs=[1.25, 1, 1e13])
    assert PuzzleSolver(*puzzle).solve(np.array(swap)).lower_bound <= 1


def test_cubes_that_were_tampered_with_are_refused():
    puzzle = cube(4)
    search = PuzzleSolver(*puzzle)
    scrambled = puzzle.scrambled(60)
    moved_by = (puzzle.moves != np.arange(96)).T
    corner = np.flatnonzero((moved_by == moved_by[0]).all(axis=1)).tolist()
    assert len(corner) == 3
    assert search.solve(scrambled[cycle(96, *corner)]) is None
    assert search.solve(scrambled[cycle(96, *corner[:2])]) is None
    assert search.solve(np.where(scrambled == 5, 0, scrambled)) is None
    assert search.solve(scrambled + 1) is None


@pytest.mark.parametrize("size", [31, 601])
def test_an_odd_permutation_is_refused_where_all_moves_are_even(size):
    puzzle = case([cycle(size, 0, 1, 2), cycle(size, *range(size))])
    assert PuzzleSolver(*puzzle).solve(puzzle.scrambled(900)[cycle(size, 3, 4)]) is None


def test_a_shallow_cube_loads_no_compiler():
    program = """
import sys
from cayley.routes.permutation.solver import PuzzleSolver
from tests.permutation_puzzles import cube
puzzle = cube(3)
found = PuzzleSolver(*puzzle).solve(puzzle.play(puzzle.goals[0], [0, 4, 8, 2, 6, 10]))
print(found.cost, found.lower_bound, "numba" in sys.modules)
"""
    printed = subprocess.check_output([sys.executable, "-c", program], text=True)
    assert printed.split() == ["6.0", "6.0", "False"]


@pytest.mark.slow
def test_a_cube_fourteen_turns_deep_waits_for_no_large_tables():
    puzzle = cube(3)
    start = puzzle.play(puzzle.goals[0], [0, 4, 8, 3, 6, 11, 1, 7, 9, 2, 5, 10, 0, 7])
    activities = set()
    token = listener.set(lambda activity, *_: activities.add(activity))
    found = PuzzleSolver(*puzzle).solve(start)
    listener.reset(token)
    assert puzzle.solves(start, found.moves)
    assert found.cost <= 14
    assert activities
    assert "Trying guides" not in activities


@pytest.mark.slow
def test_large_stacks_come_within_two_flips_of_their_gaps():
    puzzle = case(flips(60))
    start = np.random.default_rng(0).permutation(60)
    gaps = (abs(np.diff(start, append=60)) > 1).sum()
    found = PuzzleSolver(*puzzle).solve(start)
    assert puzzle.solves(start, found.moves)
    assert gaps <= found.lower_bound <= found.cost <= gaps + 2


@pytest.mark.slow
def test_a_cube_is_proved_optimal_through_the_filters():
    puzzle = cube(3)
    # The pattern four spots, known to need 12 quarter turns: F2 B2 U D' R2 L2 U D'.
    route = [0, 0, 2, 2, 4, 6, 8, 8, 10, 10, 4, 6]
    start = puzzle.play(puzzle.goals[0], route)
    found = PuzzleSolver(*puzzle).solve(start, optimal=True)
    assert puzzle.solves(start, found.moves)
    assert found.cost == found.lower_bound == 12


@pytest.mark.slow
def test_ctrl_c_leaves_the_solver_whole():
    puzzle = case(flips(30))
    start = np.random.default_rng(5).permutation(30)
    search = PuzzleSolver(*puzzle)

    def interrupt(activity, *_):
        if activity.startswith("Marking"):
            raise KeyboardInterrupt

    token = listener.set(interrupt)
    with pytest.raises(KeyboardInterrupt):
        search.solve(start, optimal=True)
    listener.reset(token)
    assert search.solve(start, optimal=True) == PuzzleSolver(*puzzle).solve(start, optimal=True)


@pytest.mark.slow
def test_the_limit_of_a_proof_names_both_bounds():
    puzzle = cube(3)
    with pytest.raises(LimitError, match=r"None costs less than \d+.*Raise effort"):
        PuzzleSolver(*puzzle).solve(puzzle.scrambled(100), optimal=True, effort=1e-3)


@pytest.mark.slow
def test_routes_depend_on_neither_threads_nor_earlier_calls_nor_copying(monkeypatch):
    puzzle = case(ring(16))
    starts = [np.random.default_rng(seed).permutation(16) for seed in range(3)]

    def routes(search, order=starts):
        return [search.solve(start, effort=0.2) for start in order]

    monkeypatch.setenv("NUMBA_NUM_THREADS", "1")
    first = PuzzleSolver(*puzzle)
    expected = routes(first)
    assert all(map(puzzle.solves, starts, (found.moves for found in expected)))
    monkeypatch.setenv("NUMBA_NUM_THREADS", "3")
    first.solve(starts[0], effort=2)
    assert routes(first, starts[::-1]) == expected[::-1]
    assert routes(pickle.loads(pickle.dumps(first))) == expected
    assert routes(copy.deepcopy(first)) == expected
    fresh = PuzzleSolver(*puzzle)
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(lambda start: fresh.solve(start, effort=0.2), starts)) == expected


@pytest.mark.slow
def test_a_random_cube_gets_a_route_within_the_diameter():
    puzzle = cube(3)
    start = puzzle.scrambled(300)
    found = PuzzleSolver(*puzzle).solve(start, effort=0.2)
    assert puzzle.solves(start, found.moves)
    assert found.cost <= 26  # Rokicki and Davidson, 2014.
