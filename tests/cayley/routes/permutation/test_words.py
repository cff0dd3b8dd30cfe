from itertools import pairwise

import numpy as np

from cayley.routes.permutation.puzzle import Puzzle
from cayley.routes.permutation.words import ShortWords
from tests.permutation_puzzles import cube, cycle, ring


def words_of(moves, costs=1):
    moves = np.array(moves)
    goals = np.arange(moves.shape[1])[None]
    return ShortWords(Puzzle(moves, np.full(len(moves), costs), goals))


def test_the_automaton_accepts_one_word_for_each_cube_near_the_goal():
    follow = words_of(cube(3).moves).follow
    nodes = np.zeros(1, dtype=int)
    counts = []
    for _ in range(5):
        nodes = follow[nodes][follow[nodes] >= 0]
        counts.append(len(nodes))
    assert counts == [12, 114, 1_068, 10_011, 93_840]  # OEIS A080602


def test_a_route_loses_its_detours():
    words = words_of(cube(3).moves)
    # Move 1 undoes move 0, and move 2 turns the opposite face.
    assert words.shorten([4, 0, 2, 1, 8, 8, 8, 6, 7]) == [4, 2, 9]
    assert words.shorten([]) == []


def test_moves_cancel_across_any_number_that_they_commute_with():
    words = words_of([cycle(80, 2 * switch, 2 * switch + 1) for switch in range(40)])
    assert words.shorten([*range(40), *range(1, 40)]) == [0]


def test_a_dear_move_gives_way_to_cheap_ones():
    words = words_of(ring(5), costs=[1, 10, 1])
    assert words.shorten([2, 1]) == [2, 0, 0, 0, 0]


def test_the_powers_of_one_move_are_not_all_listed():
    cycles = [np.roll(range(first, last), 1) for first, last in pairwise([0, 7, 18, 31, 48, 67])]
    words = words_of([np.concatenate(cycles)])
    assert len(words.costs) < 100
    assert words.inverses == [([0], 7 * 11 * 13 * 17 * 19 - 1)]
    assert words.shorten([0] * 3_000) == [0] * 3_000
