"""Finishing a route that leaves a few pieces wrong, by inserting macros into it.

A macro inserted part of the way along has the effect of a conjugate at the end, at no extra cost,
so some point of the route nearly always offers a short macro for just the pieces that are wrong.
"""

import numpy as np

from cayley.routes.permutation.macros import Macros
from cayley.routes.permutation.pieces import Pieces
from solvers.support.jit import kernel
from solvers.support.numbers import Floats, Ints
from solvers.support.progress import report
from solvers.support.threads import threaded

__all__ = ["insert_macros"]

MISPLACED = 5
TWISTED = 8
"""A piece twisted in its own slot must leave and come back, so it is worse than a misplaced one."""
WINDOW = 2_000
"""Macros go among this many last moves, so that a long route does not take quadratic time."""
MOST_TRIALS = 1 << 24
"""How many pairs of a macro and a point of the route are tried for one insertion."""


def insert_macros(macros: Macros, start: Ints, route: list[int]) -> list[int]:
    """Return the route with macros inserted, for as long as any brings its end nearer a goal."""
    pieces = macros.pieces
    puzzle = pieces.puzzle
    faults = _faults(pieces)
    end = puzzle.play(start, route)
    goal = min(
        puzzle.goals,
        key=lambda goal: (pieces.parities(goal) != pieces.parities(end), faults[end, goal].sum()),
    )
    settled: list[int] = []
    while len(macros) and not puzzle.is_goal(puzzle.play(start, route)):
        start = puzzle.play(start, route[:-WINDOW])
        settled += route[:-WINDOW]
        route = route[-WINDOW:]
        report("Inserting macros, moves so far", len(settled) + len(route))
        held = _along(start, puzzle.moves, route)
        wanted = _along(goal, puzzle.images, route[::-1])[::-1]
        stride = 1 + len(route) * len(macros) // MOST_TRIALS
        points = range(len(route), -1, -stride)
        offers = threaded(
            lambda colours: _best_macro(*colours, faults, macros.arrows, macros.costs),
            [(held[point], wanted[point]) for point in points],
        )
        (gain, macro), point = max(zip(offers, points, strict=True))
        if gain <= 0:
            break
        route = route[:point] + macros.spell(macro) + route[point:]
    return settled + route


def _faults(pieces: Pieces) -> Ints:
    """Return, by the colour held and the colour wanted, a sticker's share of its piece's fault."""
    goal = pieces.puzzle.goals[0]
    colours = np.arange(pieces.puzzle.colour_count + 1)
    kinds = colours.copy()
    kinds[goal] = goal[pieces.mates].min(axis=1)
    stickers = np.ones_like(colours)
    stickers[goal] = np.bincount(pieces.slot_of)[pieces.slot_of]
    faults = np.where(kinds[:, None] == kinds, TWISTED, MISPLACED)
    faults[colours, colours] = 0
    return np.asarray(faults * (np.lcm.reduce(stickers) // stickers))


def _along(arrangement: Ints, moves: Ints, route: list[int]) -> Ints:
    """Return the arrangement before and after each move, with a last column for the anchor."""
    rows = np.zeros((len(route) + 1, len(arrangement) + 1), dtype=np.uint32)
    rows[0, :-1] = arrangement
    for step, move in enumerate(route):
        rows[step + 1, :-1] = rows[step, moves[move]]
    return rows


@kernel
def _best_macro(
    held: Ints, wanted: Ints, faults: Ints, arrows: Ints, costs: Floats
) -> tuple[float, int]:
    """Return the greatest fall in faults for each unit of cost, and the macro that gives it."""
    before = np.empty(len(held), dtype=np.int64)
    for place in range(len(held)):
        before[place] = faults[held[place], wanted[place]]
    best = (0.0, 0)
    for macro in range(len(arrows)):
        fall = 0
        for arrow in range(arrows.shape[1]):
            place = arrows[macro, arrow, 0]
            fall += before[place] - faults[held[arrows[macro, arrow, 1]], wanted[place]]
        if fall > best[0] * costs[macro]:
            best = (fall / costs[macro], macro)
    return best
