"""Searches along the pairs that are allowed. They read no numbers, so exact work shares them."""

from typing import NamedTuple

import numpy as np

from solvers.mdp.model import offsets
from solvers.planning.process import Graph, Process
from solvers.support.jit import adaptive, sealed
from solvers.support.numbers import Flags, Floats, Ints
from solvers.support.threads import stretches

FAR = 2**31 - 2
"""The distance of a state that has no way there."""


class Links(NamedTuple):
    """The table of neighbours, and which of its slots may be followed."""

    first_slot: Ints
    neighbours: Ints
    usable: Flags


def links(process: Process, allowed: Flags | None = None, graph: Graph | None = None) -> Links:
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


def distances(ways: Links, goals: Flags) -> Ints:
    """Return the fewest moves from each state to one of `goals`, or FAR."""
    distance = np.where(goals, np.int32(0), np.int32(FAR))
    if not goals.any():
        return distance
    # States often come nearest first. Then a few passes will do, with no need to reverse the graph.
    for _ in range(4):
        changes = sum(_relax(ways, distance, *ends) for ends in stretches(len(goals)))
        # One pass is enough if it finds them in order, since no later state is then nearer.
        if not changes or (distance[-1] < FAR and in_order(distance)):
            return distance
        if np.count_nonzero(distance == FAR) > len(goals) // 2:
            break
    distance[~goals] = FAR
    queue, head, tail = np.empty(len(goals), np.int32), 0, int(np.count_nonzero(goals))
    queue[:tail] = np.flatnonzero(goals)
    first_source, sources = _reversed(ways)
    while head < tail:
        head, tail = _spread(first_source, sources, distance, queue, head, tail)
    return distance


def in_order(distance: Ints) -> bool:
    """Return whether the states are nearest first."""
    return bool((distance[:-1] <= distance[1:]).all())


def components(ways: Links, stop_at_cycle: bool = False) -> Ints | None:
    """Number the strong components so that no link leads to a greater number.

    With `stop_at_cycle`, return None as soon as there is a cycle.
    """
    count = len(ways.first_slot) - 1
    label, visit, low, stack, path = np.zeros((5, count), np.int32)
    cursor = np.empty(count, np.int64)
    done = _tarjan(ways, stop_at_cycle, label, visit, low, stack, path, cursor)
    return label - 1 if done else None


def end_components(process: Process, allowed: Flags) -> tuple[Ints, Flags]:
    """Find the greatest sets that `allowed` pairs can stay in for ever, visiting all their states.

    Return each state's set, or −1, and the pairs that stay within one.
    """
    inside, nowhere = allowed.copy(), np.zeros(len(process), bool)
    while True:
        ways = links(process, inside)
        label = components(ways)
        assert label is not None
        if not _confine(process, ways, inside, label.copy(), nowhere):
            return np.where(process.first_of(inside) >= 0, label, -1), inside


def sure_to_reach(process: Process, goals: Flags) -> tuple[Flags, Flags]:
    """Return the states that can be sure to reach `goals`, and the pairs that keep them so."""
    safe = process.pairs()
    while True:
        ways = links(process, safe)
        label = np.where(distances(ways, goals) < FAR, np.int32(0), np.int32(-1))
        if not _confine(process, ways, safe, label, goals):
            return label == 0, safe & process.by_pair(label == 0)


def approach(process: Process, allowed: Flags, goals: Flags, picks: Ints) -> Flags:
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
            _descend(view, sealed(chances), allowed, distance, picks, low, high)
        goals = distance < FAR
        if goals.all() or likeliest.all():
            break
    return goals


def _reversed(ways: Links) -> tuple[Ints, Ints]:
    count = len(ways.first_slot) - 1
    first_source = np.zeros(count + 2, np.int64)
    sources = np.empty(np.count_nonzero(ways.usable), np.int32)
    for low, high in stretches(count):
        _file_sources(ways, first_source[2:], sources[:0], low, high)
    np.cumsum(first_source, out=first_source)
    for low, high in stretches(count):
        _file_sources(ways, first_source[1:], sources, low, high)
    return first_source, sources


def _confine(process: Process, ways: Links, allowed: Flags, label: Ints, goals: Flags) -> bool:
    """Forbid the pairs that can change `label`, and return whether there were any."""
    stack = np.arange(len(process), dtype=np.int32)
    waiting = np.ones(len(process), bool)
    return _peel(process.graph, *_reversed(ways), allowed, label, goals, stack, waiting)


@adaptive
def _open_slots(graph: Graph, allowed: Flags, usable: Flags, low: int, high: int) -> None:
    for state in range(low, high):
        row, first = graph.first_slot[state], graph.first_pair[state]
        to_choice = graph.first_choice[graph.rule[state]] - first
        for pair in range(first, graph.first_pair[state + 1]):
            if allowed[pair]:
                choice = pair + to_choice
                for outcome in range(graph.first_outcome[choice], graph.first_outcome[choice + 1]):
                    usable[row + graph.slot[outcome]] = True


@adaptive
def _relax(ways: Links, distance: Ints, low: int, high: int) -> int:
    changes = 0
    for state in range(low, high):
        nearest = FAR
        for signed in range(ways.first_slot[state], ways.first_slot[state + 1]):
            place = np.uint64(signed)
            further = distance[np.uint32(ways.neighbours[place])]
            nearest = min(nearest, further if ways.usable[place] else FAR)
        if nearest + 1 < distance[state]:
            distance[state] = nearest + 1
            changes += 1
    return changes


@adaptive
def _file_sources(ways: Links, cursor: Ints, sources: Ints, low: int, high: int) -> None:
    """Advance each target's cursor, writing the source there unless `sources` is empty."""
    for state in range(low, high):
        for place in range(ways.first_slot[state], ways.first_slot[state + 1]):
            if ways.usable[place]:
                target = ways.neighbours[place]
                if len(sources):
                    sources[cursor[target]] = state
                cursor[target] += 1


@adaptive
def _spread(
    first_source: Ints, sources: Ints, distance: Ints, queue: Ints, head: int, tail: int
) -> tuple[int, int]:
    """Search breadth first for a while, and return the new ends of the queue."""
    pause = head + 1_000_000
    while head < min(tail, pause):
        state = queue[head]
        head += 1
        for place in range(first_source[state], first_source[state + 1]):
            source = sources[place]
            if distance[source] == FAR:
                distance[source] = distance[state] + 1
                queue[tail] = source
                tail += 1
    return head, tail


@adaptive
def _tarjan(
    ways: Links,
    stop_at_cycle: bool,
    label: Ints,
    visit: Ints,
    low: Ints,
    stack: Ints,
    path: Ints,
    cursor: Ints,
) -> bool:
    """Label the strong components from 1 (Tarjan, 1972). The arrays start as zeros."""
    visits = labels = height = 0
    for root in range(len(label)):
        depth = -1 if visit[root] else 0
        path[0] = root
        while depth >= 0:
            state = path[depth]
            if not visit[state]:
                visits += 1
                visit[state] = low[state] = visits
                cursor[state], stack[height] = ways.first_slot[state], state
                height += 1
            place = cursor[state]
            if place == ways.first_slot[state + 1]:
                depth -= 1
                if low[state] == visit[state]:
                    labels += 1
                    while not label[state]:
                        height -= 1
                        label[stack[height]] = labels
                continue
            target = ways.neighbours[place]
            if ways.usable[place] and not visit[target]:
                depth += 1
                path[depth] = target
                continue
            if ways.usable[place] and not label[target]:
                if stop_at_cycle:
                    return False
                low[state] = min(low[state], low[target])
            cursor[state] += 1
    return True


@adaptive
def _peel(
    graph: Graph,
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
    graph: Graph, chance: Floats, allowed: Flags, distance: Ints, picks: Ints, low: int, high: int
) -> None:
    """Pick the allowed choice that is likeliest to lessen `distance`."""
    for state in range(low, high):
        if distance[state] == FAR:
            continue
        row, first, best = graph.first_slot[state], graph.first_pair[state], -1.0
        for pair in range(first, graph.first_pair[state + 1]):
            if allowed[pair]:
                choice, progress = graph.first_choice[graph.rule[state]] + pair - first, -1.0
                for outcome in range(graph.first_outcome[choice], graph.first_outcome[choice + 1]):
                    if distance[graph.neighbours[row + graph.slot[outcome]]] < distance[state]:
                        progress = max(progress, 0.0) + chance[outcome]
                if progress > best:
                    best, picks[state] = progress, pair - first
