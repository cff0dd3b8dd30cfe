import numpy as np
import pytest
from sympy.combinatorics import Permutation, PermutationGroup

from cayley.routes.permutation.finishing import Finisher
from cayley.routes.permutation.solver import PuzzleSolver
from tests.permutation_puzzles import SMALL, case, cube, cycle, flips, random_case, ring

CASES = SMALL | {f"random {seed}": random_case(seed) for seed in range(12)}
M24 = [
    [*range(1, 23), 0, 23],
    Permutation(
        [[2, 16, 9, 6, 8], [3, 12, 13, 18, 4], [7, 17, 10, 11, 22], [14, 19, 21, 20, 15]], size=24
    ).array_form,
    Permutation(
        [
            [0, 23],
            [1, 22],
            [2, 11],
            [3, 15],
            [4, 17],
            [5, 9],
            [6, 19],
            [7, 13],
            [8, 20],
            [10, 16],
            [12, 21],
            [14, 18],
        ]
    ).array_form,
]


def recoloured(puzzle, start):
    """Return the solver's form of the puzzle, and of a position."""
    search = PuzzleSolver(*puzzle)
    inventory, colours = search._anatomy.recolour(np.array(start))
    return search._by_inventory.get(inventory), colours


def finisher(subpuzzle):
    return Finisher(subpuzzle.pieces, subpuzzle.words, subpuzzle.membership)


@pytest.mark.parametrize("name", CASES)
def test_membership_agrees_with_dijkstra(name):
    puzzle = CASES[name]
    least = puzzle.least_costs()
    rng = np.random.default_rng(0)
    for start in [list(least)[-1], *(rng.permutation(puzzle.goals[0]) for _ in range(8))]:
        subpuzzle, colours = recoloured(puzzle, start)
        element = subpuzzle and subpuzzle.membership.solution(colours)
        assert (element is not None) == (tuple(start) in least)
        assert element is None or subpuzzle.puzzle.is_goal(colours[element])


def test_one_turned_piece_among_many_alike_is_refused_without_trying_their_orders():
    swaps = [np.repeat(2 * np.array(move), 2) + np.tile([0, 1], 30) for move in ring(30)]
    turn_two = [1, 0, 3, 2, *range(4, 60)]
    puzzle = case([*swaps, turn_two], [[0, 1] * 30])
    for turned, solvable in ((7, False), (8, True)):
        subpuzzle, colours = recoloured(puzzle, [0, 1] * (30 - turned) + [1, 0] * turned)
        assert (subpuzzle.membership.solution(colours) is not None) == solvable


@pytest.mark.parametrize(
    ("puzzle", "most"),
    [(case(M24), 150), (cube(3), 250), (case(ring(12)), 400), (SMALL["LX"], 150)],
)
def test_words_on_the_chain_solve_random_positions(puzzle, most):
    start = puzzle.scrambled(501)
    subpuzzle, colours = recoloured(puzzle, start)
    route = finisher(subpuzzle).transversals.spell(subpuzzle.membership.solution(colours))
    assert puzzle.solves(start, route)
    assert len(route) <= most


def test_the_mathieu_group_has_no_macros():
    assert PermutationGroup([Permutation(move) for move in M24]).order() == 244_823_040
    subpuzzle, _ = recoloured(case(M24), range(24))
    assert len(finisher(subpuzzle).macros) == 0


def test_every_three_cycle_of_corners_is_a_macro_that_does_what_it_says():
    subpuzzle, _ = recoloured(cube(2), cube(2).goals[0])
    macros = finisher(subpuzzle).macros
    places = np.arange(24)
    three_cycles = 0
    for number, arrows in enumerate(macros.arrows):
        claimed = np.arange(25)
        claimed[arrows[:, 0]] = arrows[:, 1]
        word = macros.spell(number)
        assert subpuzzle.puzzle.play(places, word).tolist() == claimed[:24].tolist()
        assert len(word) == macros.costs[number]
        slots = subpuzzle.pieces.slot_of
        three_cycles += (slots[claimed[:24]] != slots).sum() == 9
    assert three_cycles == 8 * 7 * 6 // 3 * 9


@pytest.mark.slow
@pytest.mark.parametrize(
    "puzzle",
    [
        *CASES.values(),
        cube(4),
        case(flips(12, sides=2)),
        case([np.random.default_rng(seed).permutation(24) for seed in (1, 2)]),
        case([cycle(24, *range(23)), cycle(24, 0, 5, 23, 9)]),
    ],
)
def test_any_position_is_finished_from_no_moves_at_all(puzzle):
    start = puzzle.scrambled(301)
    subpuzzle, colours = recoloured(puzzle, start)
    assert puzzle.solves(start, finisher(subpuzzle).finish(colours, []).route)


@pytest.mark.slow
def test_a_dear_move_is_not_taken_for_a_long_word():
    puzzle = case(ring(24), costs=[1, 1, 10**7])
    subpuzzle, colours = recoloured(puzzle, puzzle.scrambled(3_000))
    route = finisher(subpuzzle).finish(colours, []).route
    assert puzzle.solves(puzzle.scrambled(3_000), route)
