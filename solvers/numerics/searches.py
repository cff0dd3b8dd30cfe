"""Searches of a directed graph in compressed rows."""

from typing import NamedTuple

import numpy as np

from solvers.support.jit import adaptive, sealed
from solvers.support.numbers import Flags, Ints
from solvers.support.threads import stretches

UNREACHABLE = 2**31 - 2
"""The distance of a state that has no way there."""
FORWARD_PASSES = 4
"""Reversing a graph and searching it costs about this many passes over its rows."""
STATES_PER_CALL = 1_000_000
"""How many states a breadth-first search takes before it returns to hear Ctrl-C."""
SAMPLED_LINKS = 501
"""Enough to see which way most links lead."""
_FINISHED = 2**31 - 1
"""Tarjan's search marks a state with this less its component, which exceeds any visit's number."""


class NeighbourTable(NamedTuple):
    """The table of neighbours, and which of its slots may be followed."""

    first_slot: Ints
    neighbours: Ints
    usable: Flags


class StrongComponents(NamedTuple):
    """Strong components, numbered so that no link leads to a greater number."""

    label: Ints
    """By state: its component."""
    order: Ints
    """The states by component. Within one, each comes after its successors, but for the links
    that close a cycle (depth-first postorder)."""
    first: Ints
    """Component c is order[first[c] : first[c + 1]]."""


def distances(links: NeighbourTable, goals: Flags) -> Ints:
    """Return the fewest moves from each state to one of `goals`, or `UNREACHABLE`."""
    count = len(goals)
    distance = np.where(goals, np.int32(0), np.int32(UNREACHABLE))
    if not goals.any():
        return distance
    # States often come nearest first. Then a few passes will do, with no need to reverse the graph.
    for _ in range(FORWARD_PASSES):
        changes = sum(_relax(links, distance, *ends) for ends in stretches(count))
        # If a pass leaves them in order, goals first, no later state can offer a shorter way.
        if not changes or (distance[-1] < UNREACHABLE and in_order(distance)):
            return distance
        if np.count_nonzero(distance == UNREACHABLE) > count // 2:
            break

    distance[~goals] = UNREACHABLE
    queue = np.empty(count, np.int32)
    head = 0
    tail = int(np.count_nonzero(goals))
    queue[:tail] = np.flatnonzero(goals)
    first_source, sources = predecessors(links)
    while head < tail:
        head, tail = _search_backwards(first_source, sources, distance, queue, head, tail)
    return distance


def in_order(distance: Ints) -> bool:
    """Return whether the states are nearest first."""
    return bool((distance[:-1] <= distance[1:]).all())


def nearest_first(distance: Ints) -> Ints:
    """Return the states in order of distance."""
    longest = np.max(distance, where=distance < UNREACHABLE, initial=0)
    short = np.iinfo(np.uint16).max
    if longest < short:  # NumPy sorts short keys in linear time.
        distance = np.minimum(distance, short).astype(np.uint16)
    return np.argsort(distance, kind="stable").astype(np.int32)


def places_in(order: Ints) -> Ints:
    """Return each state's place in `order`, which has them all."""
    place = np.empty(len(order), np.int32)
    place[order] = np.arange(len(order), dtype=np.int32)
    return place


def decompose(links: NeighbourTable) -> StrongComponents:
    """Return the strong components (Tarjan, 1972)."""
    components = _components(links, stop_at_cycle=False)
    assert components is not None
    return components


def topological_order(links: NeighbourTable) -> StrongComponents | None:
    """Return each state as a component of its own, or None as soon as a cycle is found."""
    return _components(links, stop_at_cycle=True)


def predecessors(links: NeighbourTable) -> tuple[Ints, Ints]:
    """Return the reversed graph: where each state's row begins, and the sources of its links."""
    count = len(links.first_slot) - 1
    first_source = np.zeros(count + 2, np.int64)
    sources = np.empty(np.count_nonzero(links.usable), np.int32)
    for low, high in stretches(count):
        _file_sources(links, first_source[2:], sources[:0], low, high)
    np.cumsum(first_source, out=first_source)
    for low, high in stretches(count):
        _file_sources(links, first_source[1:], sources, low, high)
    return first_source, sources


class _DepthFirstPath(NamedTuple):
    """The path of a depth-first search, by depth."""

    state: Ints
    slot: Ints
    """The next slot to follow."""
    visit: Ints
    """The state's number in the order of first visits."""
    height: Ints
    """How many states were waiting for their component when this one was entered."""


def _components(links: NeighbourTable, stop_at_cycle: bool) -> StrongComponents | None:
    count = len(links.first_slot) - 1
    lowest = np.zeros(count, np.int32)
    waiting, order, states, visits, heights = np.empty((5, count), np.int32)
    path = _DepthFirstPath(states, np.empty(count, np.int64), visits, heights)
    first = np.zeros(count + 1, np.int32)
    links = NeighbourTable(*map(sealed, links))
    from_last = _mostly_lead_on(links)
    found = _tarjan(links, stop_at_cycle, from_last, path, lowest, waiting, order, first)
    if found < 0:
        return None
    label = np.subtract(_FINISHED, lowest, out=lowest)
    return StrongComponents(label, order.copy(), first[: found + 1])


def _mostly_lead_on(links: NeighbourTable) -> bool:
    """Return whether most links lead to a greater number, as when states were found from a start.

    A search that begins where the links lead then stays shallow, and reads memory in order.
    """
    slots = np.arange(0, len(links.neighbours), 1 + len(links.neighbours) // SAMPLED_LINKS)
    sources = np.searchsorted(links.first_slot, slots.astype(links.first_slot.dtype), "right") - 1
    return bool(np.sign(links.neighbours[slots] - sources).sum() > 0)


@adaptive
def _relax(links: NeighbourTable, distance: Ints, low: int, high: int) -> int:
    """Lower each distance to one more than the nearest neighbour's, and count the changes."""
    changes = 0
    for state in range(low, high):
        if distance[state] <= 1:
            continue
        nearest = UNREACHABLE
        for signed in range(links.first_slot[state], links.first_slot[state + 1]):
            slot = np.uint64(signed)  # Unsigned indices skip the test for wrapping round.
            further = distance[np.uint32(links.neighbours[slot])]
            nearest = min(nearest, further if links.usable[slot] else UNREACHABLE)
        if nearest + 1 < distance[state]:
            distance[state] = nearest + 1
            changes += 1
    return changes


@adaptive
def _file_sources(links: NeighbourTable, cursor: Ints, sources: Ints, low: int, high: int) -> None:
    """Advance each target's cursor: to count, if `sources` is empty, and else to fill it."""
    for state in range(low, high):
        for slot in range(links.first_slot[state], links.first_slot[state + 1]):
            if links.usable[slot]:
                target = links.neighbours[slot]
                if len(sources):
                    sources[cursor[target]] = state
                cursor[target] += 1


@adaptive
def _search_backwards(
    first_source: Ints, sources: Ints, distance: Ints, queue: Ints, head: int, tail: int
) -> tuple[int, int]:
    """Search breadth first for a while, and return the new ends of the queue."""
    pause = head + STATES_PER_CALL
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
    links: NeighbourTable,
    stop_at_cycle: bool,
    from_last: bool,
    path: _DepthFirstPath,
    lowest: Ints,
    waiting: Ints,
    order: Ints,
    first: Ints,
) -> int:
    """Fill `order` and `first`, and return the number of components, or −1 on stopping.

    `lowest` starts as zeros. It holds the earliest visit that a state is known to reach.
    """
    visits = components = height = placed = 0
    for turn in range(len(lowest)):
        root = len(lowest) - 1 - turn if from_last else turn
        child = -1 if lowest[root] else root
        depth = -1
        while child >= 0 or depth >= 0:
            if child >= 0:
                depth += 1
                visits += 1
                lowest[child] = path.visit[depth] = visits
                path.state[depth] = child
                path.slot[depth] = links.first_slot[child]
                path.height[depth] = height

            state = path.state[depth]
            earliest = lowest[state]
            child = -1
            for slot in range(path.slot[depth], links.first_slot[state + 1]):
                if links.usable[np.uint64(slot)]:
                    target = links.neighbours[np.uint64(slot)]
                    reached = lowest[np.uint32(target)]
                    if not reached:
                        child = target
                        path.slot[depth] = slot
                        break
                    if stop_at_cycle and reached <= visits:
                        return -1
                    earliest = min(earliest, reached)
            lowest[state] = earliest
            if child >= 0:
                continue

            waiting[height] = state
            height += 1
            if earliest == path.visit[depth]:
                for place in range(path.height[depth], height):
                    order[placed] = waiting[place]
                    lowest[waiting[place]] = _FINISHED - components
                    placed += 1
                height = path.height[depth]
                components += 1
                first[components] = placed
            depth -= 1
    return components
