"""Searches of a directed graph in compressed rows."""

from typing import NamedTuple

import numpy as np

from solvers.support.jit import adaptive
from solvers.support.numbers import Flags, Ints
from solvers.support.threads import stretches

UNREACHABLE = 2**31 - 2
"""The distance of a state that has no way there."""


class Links(NamedTuple):
    """The table of neighbours, and which of its slots may be followed."""

    first_slot: Ints
    neighbours: Ints
    usable: Flags


def distances(ways: Links, goals: Flags) -> Ints:
    """Return the fewest moves from each state to one of `goals`, or FAR."""
    distance = np.where(goals, np.int32(0), np.int32(UNREACHABLE))
    if not goals.any():
        return distance
    # States often come nearest first. Then a few passes will do, with no need to reverse the graph.
    for _ in range(4):
        changes = sum(_relax(ways, distance, *ends) for ends in stretches(len(goals)))
        # One pass is enough if it finds them in order, since no later state is then nearer.
        if not changes or (distance[-1] < UNREACHABLE and in_order(distance)):
            return distance
        if np.count_nonzero(distance == UNREACHABLE) > len(goals) // 2:
            break
    distance[~goals] = UNREACHABLE
    queue, head, tail = np.empty(len(goals), np.int32), 0, int(np.count_nonzero(goals))
    queue[:tail] = np.flatnonzero(goals)
    first_source, sources = predecessors(ways)
    while head < tail:
        head, tail = _spread(first_source, sources, distance, queue, head, tail)
    return distance


def in_order(distance: Ints) -> bool:
    """Return whether the states are nearest first."""
    return bool((distance[:-1] <= distance[1:]).all())


def strong_components(ways: Links, stop_at_cycle: bool = False) -> Ints | None:
    """Number the strong components so that no link leads to a greater number.

    With `stop_at_cycle`, return None as soon as there is a cycle.
    """
    count = len(ways.first_slot) - 1
    label, visit, low, stack, path = np.zeros((5, count), np.int32)
    cursor = np.empty(count, np.int64)
    done = _tarjan(ways, stop_at_cycle, label, visit, low, stack, path, cursor)
    return label - 1 if done else None


def predecessors(ways: Links) -> tuple[Ints, Ints]:
    count = len(ways.first_slot) - 1
    first_source = np.zeros(count + 2, np.int64)
    sources = np.empty(np.count_nonzero(ways.usable), np.int32)
    for low, high in stretches(count):
        _file_sources(ways, first_source[2:], sources[:0], low, high)
    np.cumsum(first_source, out=first_source)
    for low, high in stretches(count):
        _file_sources(ways, first_source[1:], sources, low, high)
    return first_source, sources


@adaptive
def _relax(ways: Links, distance: Ints, low: int, high: int) -> int:
    changes = 0
    for state in range(low, high):
        nearest = UNREACHABLE
        for signed in range(ways.first_slot[state], ways.first_slot[state + 1]):
            place = np.uint64(signed)
            further = distance[np.uint32(ways.neighbours[place])]
            nearest = min(nearest, further if ways.usable[place] else UNREACHABLE)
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
            if distance[source] == UNREACHABLE:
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
