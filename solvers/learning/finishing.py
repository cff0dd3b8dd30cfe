"""Choosing a learned policy that finishes.

At discount 1 a step round a loop can look as good as the way out, and with noise, better. So the
policy follows shortest paths to a finish, on which giving up any estimated value costs more than
any number of steps.
"""

from collections import Counter

import numpy as np

from solvers.learning.draws import entry
from solvers.learning.explorer import Seen
from solvers.learning.readings import regrets
from solvers.learning.tables import FIRST_STATE, Records, Tables
from solvers.mdp.model import AGENT, TERMINAL, offsets
from solvers.support.numbers import Ints

MOVE = np.dtype([("source", "i4"), ("place", "i4"), ("target", "i4"), ("chance", "f4")])
MOST_MOVES = 20_000_000
"""Past this many, the moves that are rarer than their choice's average are left out."""
TIE = 1e-12
"""The share of a value that rounding may account for."""


@entry
def _list_moves(tables: Tables, moves: Records, rare: float) -> int:
    """Write as many of the known moves as fit, and return how many there are."""
    count = 0
    for source in range(FIRST_STATE, len(tables.nodes)):
        node = tables.nodes[source]
        for place in range(0 if node.turn == TERMINAL else max(node.count, 1)):
            choice = tables.choices[node.choice + place]
            for number in range(choice.first, choice.first + choice.count):
                outcome = tables.outcomes[number]
                target = tables.neighbours[node.row + outcome.slot]
                if target == 0 or outcome.chance * choice.count < rare:
                    continue
                if count < len(moves):
                    move = moves[count]
                    move.source, move.place, move.chance = source, place, outcome.chance
                    move.target = tables.edges[target].target if tables.run[0].growing else target
                count += 1
    return count


def known_moves(tables: Tables, seen: Seen) -> Records:
    """Return the moves of the model, or those that were made, sorted by their source."""
    if seen:
        tries: Counter[tuple[int, int]] = Counter()
        for (source, place, _), count in seen.items():
            tries[source, place] += count
        return np.array([(*move, seen[move] / tries[move[:2]]) for move in sorted(seen)], MOVE)
    moves = np.zeros(0, MOVE)
    rare = 0.99 if _list_moves(tables, moves, 0.0) > MOST_MOVES else 0.0
    moves = np.zeros(_list_moves(tables, moves, rare), MOVE)
    _list_moves(tables, moves, rare)
    return moves


def finishing_places(tables: Tables, moves: Records) -> Ints:
    """Return by node the place of a best action, or where none leads to a finish, a next best."""
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import dijkstra

    nodes, undiscounted = tables.nodes, tables.run["discount"][0] == 1
    regret, best = regrets(tables)
    regret[np.isnan(best)] = 0
    regret[regret <= TIE * np.abs(best)] = 0
    # Looping can be best: under a discount, and at discount 1 if it is free or pays.
    allowed = (regret == 0) | (undiscounted & ((best < 0) | (regret <= best / 2)))
    share = np.nan_to_num(regret / (np.nanmax(regret) or 1), nan=2)
    penalty = np.where(allowed, (regret != 0) * (1e8 + 1e12 * share), np.inf)

    places = np.zeros(len(nodes), np.int32)
    firsts, greedy = nodes["cell"][tables.agents], np.flatnonzero(regret == 0)
    places[tables.agents] = greedy[np.searchsorted(greedy, firsts)] - firsts

    own = (nodes["turn"] == AGENT)[moves["source"]]
    cells = np.where(own, nodes["cell"][moves["source"]] + moves["place"], 0)
    costs = penalty[cells] + 1 / np.maximum(moves["chance"], 1e-4)
    order = np.flatnonzero(costs < np.inf)
    order = order[np.argsort(moves["target"][order], kind="stable")]
    moves, costs = moves[order], costs[order]
    rows = offsets(np.bincount(moves["target"], minlength=len(nodes)))
    backward = csr_array((costs, moves["source"].copy(), rows.astype(np.int32)), (len(nodes),) * 2)
    finishes = np.flatnonzero(nodes["turn"] == TERMINAL)
    toward = dijkstra(backward, indices=finishes, min_only=True, return_predecessors=True)[1]
    taken = np.flatnonzero(toward[moves["source"]] == moves["target"])
    taken = taken[np.argsort(costs[taken], kind="stable")]
    sources, cheapest = np.unique(moves["source"][taken], return_index=True)
    places[sources] = moves["place"][taken[cheapest]]
    return places
