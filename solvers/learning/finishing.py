"""Choosing a learned policy that finishes.

At discount 1 a step round a loop can look as good as the way out, and with noise, better. So among
the best actions the policy follows shortest paths to a finish, and where none leads to one, it
gives up as little estimated value as it can. Only actions that were tried are considered.
"""

from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from solvers.learning.engine.records import FIRST_STATE, ROOT, joint_key
from solvers.learning.readings import Readings
from solvers.mdp.model import CHANCE, TERMINAL, offsets, spans
from solvers.support.numbers import Flags, Floats, Ints

TIE = 1e-12
"""The share of a value that rounding may account for."""
RAREST = 1e-4
"""A move costs its expected number of tries, but one that is rarer than this costs no more."""
ANY_SHORTFALL = 1e8
"""The cost of an action that is not among the best: more than any number of moves."""
LARGEST_SHORTFALL = 1e12
"""What the worst action costs on top of that. The others pay in proportion."""
MOST_GIVEN_UP = 1 / 2
"""A way out that loses more than this share of a loop's value is clearly worse, and not noise."""

Seen = Mapping[tuple[int, int, int], int]


class KnownMoves(NamedTuple):
    """Where some choices are known to lead, as columns."""

    source: Ints
    place: Ints
    target: Ints
    chance: Floats


class MoveTable:
    """Finds the known moves of choices: the world's own, or in an environment those seen."""

    def __init__(self, readings: Readings, seen: Seen) -> None:
        self._readings = readings
        self._seen = _tabulate_seen(seen) if seen else None

    def of(self, nodes: Ints, places: Ints) -> KnownMoves:
        """Return the moves of choice number `places[i]` of each `nodes[i]`."""
        if self._seen is not None:
            keys = joint_key(self._seen.source, self._seen.place)
            firsts = np.searchsorted(keys, joint_key(nodes, places), "left")
            ends = np.searchsorted(keys, joint_key(nodes, places), "right")
            return _rows(self._seen, spans(firsts, ends - firsts))
        world = self._readings.world
        choices = world.choices[world.nodes["choice"][nodes] + places]
        outcomes = spans(choices["first"], choices["count"])
        sources = np.repeat(nodes, choices["count"])
        targets = self._readings.targets(sources, world.outcomes["slot"][outcomes])
        chances = world.outcomes["chance"][outcomes]
        moves = KnownMoves(sources, np.repeat(places, choices["count"]), targets, chances)
        return _rows(moves, np.flatnonzero(targets != ROOT))


def finishing_places(readings: Readings, moves: MoveTable) -> Ints:
    """Return by node the place of a best action, or where none leads to a finish, a next best."""
    best = readings.best_by_cell()
    shortfalls = readings.shortfalls
    is_best = (readings.action_values == best) | (shortfalls <= TIE * np.abs(best))
    nodes, places = _pairs(readings, is_best)
    chosen = np.zeros(len(readings.world.nodes), np.int32)
    chosen[nodes[::-1]] = places[::-1]  # The last write stands, so each node gets its first.

    penalties = np.where(is_best, 0.0, np.inf)
    finishes = _head_for_a_finish(readings, moves, penalties, chosen)
    if readings.run["discount"] < 1:  # Looping may then be best.
        return chosen
    # At discount 1, looping is best only where it is free or pays, and finishing is clearly worse.
    is_stuck = readings.spread(finishes[readings.agent_nodes].astype(float)) == 0
    is_next_best = is_stuck & ~is_best & np.isfinite(shortfalls)
    is_next_best &= (best < 0) | (shortfalls <= MOST_GIVEN_UP * best)
    if is_next_best.any():
        shares = shortfalls[is_next_best] / shortfalls[is_next_best].max()
        penalties[is_next_best] = ANY_SHORTFALL + LARGEST_SHORTFALL * shares
        _head_for_a_finish(readings, moves, penalties, chosen)
    return chosen


def _head_for_a_finish(
    readings: Readings, table: MoveTable, penalties: Floats, chosen: Ints
) -> Flags:
    """Overwrite `chosen` along the cheapest paths to a finish, and flag the nodes that have one."""
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import dijkstra

    nodes = readings.world.nodes
    sources, places = _pairs(readings, np.isfinite(penalties))
    by_chance = FIRST_STATE + np.flatnonzero(nodes["turn"][FIRST_STATE:] == CHANCE)
    moves = table.of(np.append(sources, by_chance), np.append(places, np.zeros_like(by_chance)))
    moves = _rows(moves, np.argsort(moves.target, kind="stable"))
    costs = 1 / np.maximum(moves.chance, RAREST)
    is_agents = nodes["turn"][moves.source] != CHANCE
    costs[is_agents] += penalties[(nodes["cell"][moves.source] + 1 + moves.place)[is_agents]]

    rows = offsets(np.bincount(moves.target, minlength=len(nodes))).astype(np.int32)
    backward = csr_array((costs, moves.source.astype(np.int32), rows), (len(nodes), len(nodes)))
    finishes = np.flatnonzero(nodes["turn"] == TERMINAL)
    distances, toward, _ = dijkstra(
        backward, indices=finishes, min_only=True, return_predecessors=True
    )
    taken = np.flatnonzero(toward[moves.source] == moves.target)
    dearest_first = taken[np.argsort(costs[taken], kind="stable")][::-1]
    chosen[moves.source[dearest_first]] = moves.place[dearest_first]
    return np.isfinite(distances)  # type: ignore[no-any-return]


def _pairs(readings: Readings, flags: Flags) -> tuple[Ints, Ints]:
    """Return the node and the action's place for each flagged cell."""
    cells = np.flatnonzero(flags)
    states = np.searchsorted(readings.state_cells, cells) - 1
    return readings.agent_nodes[states], cells - readings.state_cells[states] - 1


def _tabulate_seen(seen: Seen) -> KnownMoves:
    tries: Counter[tuple[int, int]] = Counter()
    for (source, place, _), count in seen.items():
        tries[source, place] += count
    ordered = sorted(seen)
    source, place, target = np.array(ordered).T
    chances = np.array([seen[move] / tries[move[:2]] for move in ordered])
    return KnownMoves(source, place, target, chances)


def _rows(moves: KnownMoves, rows: Ints) -> KnownMoves:
    return KnownMoves(moves.source[rows], moves.place[rows], moves.target[rows], moves.chance[rows])
