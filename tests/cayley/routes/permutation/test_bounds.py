import numpy as np
import pytest

from cayley.routes.permutation.bounds import Bonds, Travel
from cayley.routes.permutation.puzzle import Puzzle
from tests.permutation_puzzles import case, cycle, flips


def plain(moves):
    puzzle = case(moves)
    return Puzzle(puzzle.moves, puzzle.costs.astype(int), puzzle.goals)


@pytest.mark.parametrize("size", [9, 20, 41])
@pytest.mark.parametrize("sides", [1, 2])
def test_the_gap_bound_is_found_however_the_places_are_numbered(size, sides):
    rng = np.random.default_rng(size)
    names = rng.permutation(size * sides)
    stack = (sides * rng.permutation(size)[:, None] + np.arange(sides)).ravel()
    gaps = (abs(np.diff(stack, append=size * sides)) > 1).sum()
    where = np.argsort(names)
    bonds = Bonds(plain(names[np.array(flips(size, sides))[:, where]]))
    assert bonds.bound(names[stack[where]]) == gaps


def test_a_reversal_closes_at_most_two_gaps():
    places = list(range(16))
    ends = [(low, high) for high in range(17) for low in range(high - 1)]
    moves = [places[:low] + places[low:high][::-1] + places[high:] for low, high in ends]
    evens_first = np.array(places[::2] + places[1::2])
    assert Bonds(plain(moves)).bound(evens_first) == 15 / 2


def test_a_swap_of_neighbours_moves_two_pieces_one_place():
    travel = Travel(plain([cycle(10, place, place + 1) for place in range(9)]))
    assert travel.bound(np.arange(10)[::-1]) == 2 * (9 + 7 + 5 + 3 + 1) / 2
    assert travel.bound(np.roll(np.arange(10), 1)) == 9
