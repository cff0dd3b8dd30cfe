"""From moves that lead near a goal, or nowhere, to a route that is sure to reach one."""

import numpy as np

from cayley.routes.permutation.insertions import insert_macros
from cayley.routes.permutation.keeping import Keeper, kept
from cayley.routes.permutation.macros import Macros
from cayley.routes.permutation.membership import Membership
from cayley.routes.permutation.pieces import Pieces
from cayley.routes.permutation.puzzle import Bracket
from cayley.routes.permutation.transversals import Transversals
from cayley.routes.permutation.words import ShortWords
from solvers.support.errors import LimitError
from solvers.support.numbers import Ints

__all__ = ["Finisher"]

HELPERS = 2_000
"""How many macros help to find the words of the stabiliser chain."""
PIECES_PER_MACRO = 1.5
"""About how many pieces an inserted macro puts right."""
MACRO_MOVES = 30
"""What a macro is taken to cost, in moves, on a puzzle that has none."""


class Finisher(Keeper):
    """Macros for the last few pieces, and words on a stabiliser chain for whatever they leave."""

    def __init__(self, pieces: Pieces, words: ShortWords, membership: Membership | None) -> None:
        super().__init__()
        self.pieces = pieces
        self.words = words
        self.membership = membership

    def finish(self, start: Ints, route: list[int]) -> Bracket:
        """Return a route to a goal, made from these moves and then shortened."""
        puzzle = self.pieces.puzzle
        if not puzzle.is_goal(puzzle.play(start, route)):
            route = insert_macros(self.macros, start, route)
        end = puzzle.play(start, route)
        if not puzzle.is_goal(end):
            element = None if self.membership is None else self.membership.solution(end)
            if element is None:
                raise LimitError(
                    f"No route was found, and the moves' group on {puzzle.size:,} places "
                    "is too large to decide whether there is one."
                )
            route = route + self.transversals.spell(element)
        route = self.words.shorten(route)
        return Bracket(0, puzzle.cost(route), route)

    def wrong_pieces(self, start: Ints, route: list[int]) -> int:
        """Return how many pieces these moves leave wrong, for the goal that they come nearest."""
        puzzle = self.pieces.puzzle
        differences = puzzle.goals != puzzle.play(start, route)
        return int(differences[:, self.pieces.slots].sum(axis=1).min())

    def estimate(self, start: Ints, route: list[int]) -> float:
        """Return about what these moves would cost once finished."""
        puzzle = self.pieces.puzzle
        wrong = self.wrong_pieces(start, route)
        if not wrong:
            return puzzle.cost(route)
        macro_cost = MACRO_MOVES * puzzle.cheapest
        if len(self.macros):
            macro_cost = int(np.median(self.macros.costs))
        return puzzle.cost(route) + wrong / PIECES_PER_MACRO * macro_cost

    @kept
    def macros(self) -> Macros:
        return Macros(self.pieces, self.words)

    @kept
    def transversals(self) -> Transversals:
        assert self.membership is not None
        chosen = range(0, len(self.macros), 1 + len(self.macros) // HELPERS)
        return Transversals(self.words, self.membership, [self.macros.spell(n) for n in chosen])
