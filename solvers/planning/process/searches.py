"""Searches along the pairs that are allowed. They read no numbers, so exact work shares them."""

import numpy as np

from solvers.mdp.model import offsets
from solvers.numerics.searches import UNREACHABLE, Links, distances, predecessors, strong_components
from solvers.planning.process import Process, Transitions
from solvers.support.jit import adaptive, sealed
from solvers.support.numbers import Flags, Floats, Ints
from solvers.support.threads import stretches


def links(
    process: Process, allowed: Flags | None = None, graph: Transitions | None = None
) -> Links:
    """Return the slots that some pair, or some `allowed` pair, can lead through."""
    graph = graph or process.graph
    if allowed is None and process.direct:
        usable = np.ones(len(graph.neighbours), bool)
    elif allowed is None and process.uses_every_slot:
        usable = np.ones(len(graph.neighbours), bool)
        usable.reshape(-1, process.width)[process.terminal] = False
    else:
        usable = np.zeros(len(graph.neighbours), bool)
        allowed = process.pairs() if allowed is None else allowed
        for low, high in stretches(len(process)):
            _open_slots(graph, allowed, usable, low, high)
    return Links(graph.first_slot, graph.neighbours, usable)


def end_components(process: Process, allowed: Flags) -> tuple[Ints, Flags]:
    """Find the greatest sets that `allowed` pairs can stay in for ever, visiting all their states.

    Return each state's set, or −1, and the pairs that stay within one.
    """
    inside, nowhere = allowed.copy(), np.zeros(len(process), bool)
    while True:
        ways = links(process, inside)
        label = strong_components(ways)
        assert label is not None
        if not _confine(process, ways, inside, label.copy(), nowhere):
            return np.where(process.first_of(inside) >= 0, label, -1), inside


def almost_surely_reaching(process: Process, goals: Flags) -> tuple[Flags, Flags]:
    """Return the states that can be sure to reach `goals`, and the pairs that keep them so."""
    safe = process.pairs()
    while True:
        ways = links(process, safe)
        label = np.where(distances(ways, goals) < UNREACHABLE, np.int32(0), np.int32(-1))
        if not _confine(process, ways, safe, label, goals):
            return label == 0, safe & process.by_pair(label == 0)


def approach(process: Process, allowed: Flags, goals: Flags, policy: Ints) -> Flags:
    """Pick allowed choices that lead nearest to `goals`, and return the states that get there.

    Distance is along likeliest outcomes where it can be, since under slip any action can make any
    move. The picks of the goals, and of states with no way there, are left as they were.
    """
    graph, chance = process.graph, process.probability.astype(float, copy=False)
    lengths = np.diff(graph.first_outcome)
    likeliest = chance >= np.repeat(np.maximum.reduceat(chance, graph.first_outcome[:-1]), lengths)
    direct = graph._replace(
        first_outcome=sealed(offsets(likeliest.view(np.int8))[graph.first_outcome]),
        slot=sealed(graph.slot[likeliest]),
    )
    for view, chances in (direct, chance[likeliest]), (graph, chance):
        distance = distances(links(process, allowed, view), goals)
        for low, high in stretches(len(process)):
            _descend(view, sealed(chances), allowed, distance, policy, low, high)
        goals = distance < UNREACHABLE
        if goals.all() or likeliest.all():
            break
    return goals


def _confine(process: Process, ways: Links, allowed: Flags, label: Ints, goals: Flags) -> bool:
    """Forbid the pairs that can change `label`, and return whether there were any."""
    stack = np.arange(len(process), dtype=np.int32)
    waiting = np.ones(len(process), bool)
    return _peel(process.graph, *predecessors(ways), allowed, label, goals, stack, waiting)


@adaptive
def _open_slots(graph: Transitions, allowed: Flags, usable: Flags, low: int, high: int) -> None:
    for state in range(low, high):
        row, first = graph.first_slot[state], graph.first_pair[state]
        to_choice = graph.first_choice[graph.rule[state]] - first
        for pair in range(first, graph.first_pair[state + 1]):
            if allowed[pair]:
                choice = pair + to_choice
                for outcome in range(graph.first_outcome[choice], graph.first_outcome[choice + 1]):
                    usable[row + graph.slot[outcome]] = True


@adaptive
def _peel(
    graph: Transitions,
    first_source: Ints,
    sources: Ints,
    allowed: Flags,
    label: Ints,
    goals: Flags,
    stack: Ints,
    waiting: Flags,
) -> bool:
    """Forbid pairs that change label. A state that cannot move loses its label, unless a goal."""
    changed, height = False, len(stack)
    while height:
        height -= 1
        state = stack[height]
        waiting[state] = moves = False
        row, first = graph.first_slot[state], graph.first_pair[state]
        for pair in range(first, graph.first_pair[state + 1]):
            if not allowed[pair]:
                continue
            choice, leaves = graph.first_choice[graph.rule[state]] + pair - first, False
            for outcome in range(graph.first_outcome[choice], graph.first_outcome[choice + 1]):
                target = graph.neighbours[row + graph.slot[outcome]]
                if target != state:
                    leaves = True
                    if label[target] != label[state] or label[state] < 0:
                        allowed[pair], changed = False, True
                        break
            moves = moves or (leaves and allowed[pair])
        if not moves and not goals[state] and label[state] >= 0:
            label[state] = -1
            for place in range(first_source[state], first_source[state + 1]):
                if not waiting[sources[place]]:
                    waiting[sources[place]] = True
                    stack[height] = sources[place]
                    height += 1
    return changed


@adaptive
def _descend(
    graph: Transitions,
    chance: Floats,
    allowed: Flags,
    distance: Ints,
    policy: Ints,
    low: int,
    high: int,
) -> None:
    """Pick the allowed choice that is likeliest to lessen `distance`."""
    for state in range(low, high):
        if distance[state] == UNREACHABLE:
            continue
        row, first, best = graph.first_slot[state], graph.first_pair[state], -1.0
        for pair in range(first, graph.first_pair[state + 1]):
            if allowed[pair]:
                choice, progress = graph.first_choice[graph.rule[state]] + pair - first, -1.0
                for outcome in range(graph.first_outcome[choice], graph.first_outcome[choice + 1]):
                    if distance[graph.neighbours[row + graph.slot[outcome]]] < distance[state]:
                        progress = max(progress, 0.0) + chance[outcome]
                if progress > best:
                    best, policy[state] = progress, pair - first
