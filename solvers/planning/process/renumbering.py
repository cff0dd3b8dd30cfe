"""The same process with its states in another order, so that sweeps read memory in order."""

from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from solvers.mdp.model import offsets, spans
from solvers.numerics.searches import places_in
from solvers.numerics.vectors import CACHED, Margin, Numbers
from solvers.planning.process import Process, Transitions, transitions_of
from solvers.support.jit import adaptive, sealed
from solvers.support.numbers import Flags, Ints
from solvers.support.threads import in_blocks, stretches


class _Rows(NamedTuple):
    """The arrays of a process in which each state has a rule of its own."""

    first_pair: Ints
    first_slot: Ints
    first_outcome: Ints
    neighbours: Ints
    slot: Ints
    probability: Numbers
    reward: Numbers
    reward_free: Flags


def renumbered(process: Process, order: Ints) -> Process:
    """Return `process` with state `order[i]` as state i. Direct choices move with their states."""
    if process.direct:
        return _with_rules_moved(process, order)
    graph = process.graph
    place = places_in(order)
    if process.width:
        first_slot = graph.first_slot
        rows = graph.neighbours.reshape(-1, process.width).take(order, axis=0).ravel()
    else:
        lengths = np.diff(graph.first_slot)[order]
        first_slot = offsets(lengths)
        rows = graph.neighbours[spans(graph.first_slot[order], lengths)]
    for low, high in stretches(len(rows), CACHED):  # In pieces, since NumPy widens the indices.
        rows[low:high] = place.take(rows[low:high])
    rules = graph.first_choice, graph.first_outcome, graph.slot
    return replace(process, graph=transitions_of(first_slot, rows, graph.rule[order], *rules))


def restored(by_state: Any, order: Ints) -> Any:
    """Return an array by state as it was before renumbering. A number for all is left as it is."""
    if not np.ndim(by_state):
        return by_state
    original = np.empty_like(by_state)
    original[order] = by_state
    return original


def restored_margin(margin: Margin, order: Ints) -> Margin:
    """Return a margin as it was before renumbering."""
    return Margin(margin.relative, restored(margin.absolute, order))


def _with_rules_moved(process: Process, order: Ints) -> Process:
    graph = process.graph
    old = _Rows(
        graph.first_pair,
        graph.first_slot,
        graph.first_outcome,
        graph.neighbours,
        graph.slot,
        sealed(process.probability),
        sealed(process.reward),
        sealed(process.reward_free),
    )
    first_choice = offsets(np.diff(graph.first_pair).take(order))
    new = _Rows._make(map(np.empty_like, old))._replace(
        first_pair=first_choice.astype(np.int32),
        first_slot=offsets(np.diff(graph.first_slot).take(order)),
    )
    new.first_outcome[-1] = graph.first_outcome[-1]
    in_blocks(partial(_move_rows, old, new, places_in(order)), 0, len(process), process.breadth)
    table = new.first_slot, new.neighbours, np.arange(len(order), dtype=np.int32)
    rules = first_choice, new.first_outcome, new.slot, new.first_pair
    return replace(
        process,
        graph=Transitions._make(map(sealed, table + rules)),
        sense=process.sense.take(graph.rule.take(order)),
        reward=new.reward,
        reward_free=new.reward_free,
        probability=new.probability,
        width=0,
    )


@adaptive
def _move_rows(old: _Rows, new: _Rows, place: Ints, low: int, high: int) -> None:
    """Read in the old order and write in the new, since only reads have to wait for memory."""
    for state in range(low, high):
        moved = np.uint32(place[state])
        to_pair = new.first_pair[moved] - old.first_pair[state]
        to_outcome = new.first_slot[moved] - old.first_slot[state]
        for pair in range(old.first_pair[state], old.first_pair[state + 1]):
            source = np.uint64(pair)
            target = np.uint64(pair + to_pair)
            new.reward[target] = old.reward[source]
            new.reward_free[target] = old.reward_free[source]
            new.first_outcome[target] = old.first_outcome[source] + to_outcome
        for outcome in range(old.first_slot[state], old.first_slot[state + 1]):
            source = np.uint64(outcome)
            target = np.uint64(outcome + to_outcome)
            new.neighbours[target] = place[np.uint32(old.neighbours[source])]
            new.slot[target] = old.slot[source]
            new.probability[target] = old.probability[source]
