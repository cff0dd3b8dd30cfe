"""Scores for a beam search from the number of gaps, which takes no tables at any size."""

import numpy as np

from cayley.routes.permutation.bounds import Bonds
from cayley.routes.permutation.pieces import Pieces
from solvers.support.jit import helper, kernel
from solvers.support.numbers import Ints

__all__ = ["GapGuide", "change_in_gaps"]


class GapGuide:
    """Scores that count gaps."""

    def __init__(self, pieces: Pieces, bonds: Bonds) -> None:
        self.bonds = bonds
        self.mates = pieces.mates
        goal = pieces.puzzle.goals[0]
        self.piece_colours = goal[pieces.mates[pieces.homes[0, :-1]]].astype(np.uint32)
        # The pieces that are not followed are of the commonest colour in their orbit.
        copies = np.bincount(goal)[goal]
        background = goal.copy()
        for orbit in np.unique(pieces.orbit_of[:-1]):
            places = np.flatnonzero(pieces.orbit_of[:-1] == orbit)
            background[places] = goal[places[copies[places].argmax()]]
        self.background = bonds.on_table(background)
        self.move_score = pieces.puzzle.cheapest / bonds.cost_per_gap
        self.work = int(2 * (self.piece_colours.size + len(bonds.pairs) + bonds.changes.size // 2))

    def add_scores(self, states: Ints, scores: Ints) -> None:
        """Add to scores[i, m] the gaps of state i after move m."""
        bonds = self.bonds
        _add_gaps(
            states,
            (self.mates, self.piece_colours, self.background),
            (bonds.pairs, bonds.changes, bonds.is_gap),
            scores,
        )


@helper
def change_in_gaps(colours: Ints, move: int, changes: Ints, is_gap: Ints) -> int:
    """Return how many more gaps the arrangement has after the move."""
    change = 0
    for row in range(changes.shape[1]):
        change -= int(is_gap[colours[changes[move, row, 0]], colours[changes[move, row, 1]]])
        change += int(is_gap[colours[changes[move, row, 2]], colours[changes[move, row, 3]]])
    return change


@kernel
def _add_gaps(
    states: Ints, paint: tuple[Ints, Ints, Ints], bonds: tuple[Ints, Ints, Ints], scores: Ints
) -> None:
    mates, piece_colours, background = paint
    pairs, changes, is_gap = bonds
    colours = background.copy()
    for state in range(len(states)):
        for place in range(len(colours)):
            colours[place] = background[place]
        for piece in range(len(piece_colours)):
            for mate in range(mates.shape[1]):
                colours[mates[states[state, piece], mate]] = piece_colours[piece, mate]
        gaps = 0
        for pair in range(len(pairs)):
            gaps += int(is_gap[colours[pairs[pair, 0]], colours[pairs[pair, 1]]])
        for move in range(len(changes)):
            scores[state, move] += gaps + change_in_gaps(colours, move, changes, is_gap)
