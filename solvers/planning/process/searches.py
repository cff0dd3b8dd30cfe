"""Searches along the pairs that are allowed. They read no rewards, so exact work shares them."""

from typing import Any, NamedTuple

import numpy as np

from solvers.numerics.searches import (
    FORWARD_PASSES,
    UNREACHABLE,
    NeighbourTable,
    StrongComponents,
    decompose,
    distances,
    predecessors,
)
from solvers.planning.process import Process, Transitions
from solvers.support.jit import adaptive, helper, sealed
from solvers.support.numbers import Flags, Floats, Ints
from solvers.support.threads import stretches

STATES_PER_PASS = 2000
"""Starting a pass costs as much as looking at this many states."""
USUAL_ROUNDS = 8
"""A search that takes more rounds is peeling off one small trap after another, as on a strip."""
TRAP_GROWTH = 4
"""Each further round looks for traps of this many more states. That costs at most a few times
what the rounds so far did, and it leaves about √n rounds in the worst case, in place of n."""


def links(
    process: Process, allowed: Flags | None = None, graph: Transitions | None = None
) -> NeighbourTable:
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
    return NeighbourTable(graph.first_slot, graph.neighbours, usable)


def end_components(
    process: Process, allowed: Flags, components: StrongComponents | None = None
) -> tuple[Ints, Flags]:
    """Find the greatest sets that `allowed` pairs can stay in for ever, visiting all their states.

    Return each state's set, or −1, and the pairs that stay within one. `components` are the
    strong components of the allowed pairs, if they are known.
    """
    inside = allowed.copy()
    nowhere = np.zeros(len(process), bool)
    rounds = 0
    while inside.any():
        components = components or decompose(links(process, inside))
        if not _confine(process, inside, components.label.copy(), nowhere, rounds):
            return np.where(process.states_with(inside), components.label, -1), inside
        components = None
        rounds += 1
    return process.no_policy(), inside


def almost_surely_reaching(
    process: Process, goals: Flags, allowed: Flags | None = None
) -> tuple[Flags, Flags]:
    """Return the states that can be sure to reach `goals`, and the pairs that keep them so."""
    safe = process.pairs() if allowed is None else allowed.copy()
    rounds = 0
    while True:
        reaches = distances(links(process, safe), goals) < UNREACHABLE
        if reaches.all():
            return reaches, safe
        if not _confine(process, safe, reaches.astype(np.int32) - 1, goals, rounds):
            return reaches, safe & process.by_pair(reaches)
        rounds += 1


def approach(process: Process, allowed: Flags, goals: Flags, policy: Ints) -> Flags:
    """Take allowed choices that lead nearest to `goals`, and return the states that get there.

    Distance is along likeliest outcomes where it can be, since under slip any action can make any
    move. The choices of the goals, and of states with no way there, are left as they were.
    """
    graph = process.graph
    probability = process.probability.astype(float, copy=False)
    first_outcome = np.zeros_like(graph.first_outcome)
    slot = np.empty_like(graph.slot)
    likeliest = probability.copy()
    kept = _keep_likeliest(graph, first_outcome, slot, likeliest)
    intended = graph._replace(first_outcome=sealed(first_outcome), slot=sealed(slot))
    for view, chances in (intended, likeliest), (graph, probability):
        distance = distances(links(process, allowed, view), goals)
        for low, high in stretches(len(process)):
            _descend(view, sealed(chances), allowed, distance, policy, low, high)
        goals = distance < UNREACHABLE
        if goals.all() or kept == len(probability):
            break
    return goals


def nearest_policy(process: Process) -> Ints:
    """Return the policy that heads for the nearest terminal state, where there is one."""
    policy = -process.terminal.astype(np.int32)
    if process.most_choices > 1 and process.terminal.any():
        approach(process, process.pairs(), process.terminal, policy)
    return policy


def never_finishing(process: Process, policy: Ints) -> Flags:
    """Flag the states from which `policy` has no way to a terminal state."""
    distance = distances(links(process, process.pairs(policy)), process.terminal)
    return np.asarray(distance == UNREACHABLE)


def made_proper(process: Process, policy: Ints, spare: Ints | None = None) -> Ints:
    """Return a policy that finishes: `policy` where it can, else `spare` or the nearest way."""
    if process.stop_probability:
        return policy
    stuck = never_finishing(process, policy)
    if not stuck.any():
        return policy
    return np.where(stuck, nearest_policy(process) if spare is None else spare, policy)


class _Trap(NamedTuple):
    """Room to search for a *trap*: a few states with no goal, which no allowed pair leaves."""

    states: Ints
    """As long as the largest trap that is looked for."""
    is_member: Flags


def _confine(process: Process, allowed: Flags, label: Ints, goals: Flags, rounds: int) -> bool:
    """Forbid the pairs that can change `label`, and return whether there were any.

    A state that is then unable to move loses its label, unless it is one of `goals`. After many
    `rounds`, a trap gets a label of its own too (Chatterjee and Henzinger, 2011).
    """
    given = process.graph, allowed, label, sealed(goals)
    before = np.count_nonzero(allowed)
    largest_trap = TRAP_GROWTH * max(rounds - USUAL_ROUNDS, 0)
    waiting = np.arange(len(process) + 1, dtype=np.int32)
    kept = len(process)
    # States mostly come after those they lead to, and then a few passes will do.
    budget = 0 if largest_trap else FORWARD_PASSES * len(process)
    while budget > 0:
        looked_at = kept
        kept = _prune_in_turn(*given, waiting[:kept])
        if kept in (0, looked_at):
            break
        budget -= looked_at + STATES_PER_PASS
    else:
        sources = predecessors(links(process, allowed))
        trap = _Trap(np.empty(largest_trap, np.int32), np.zeros(len(process), bool))
        is_waiting = np.zeros(len(process), bool)
        is_waiting[waiting[:kept]] = True
        _prune_from_queue(*given, *sources, waiting, kept, is_waiting, trap)
    return bool(np.count_nonzero(allowed) < before)


@adaptive
def _keep_likeliest(graph: Transitions, first_outcome: Ints, slot: Ints, chances: Floats) -> int:
    """Move each choice's likeliest outcomes to the front of `chances`, and count them all."""
    kept = 0
    for choice in range(len(first_outcome) - 1):
        outcomes = range(graph.first_outcome[choice], graph.first_outcome[choice + 1])
        greatest = 0.0
        for outcome in outcomes:
            greatest = max(greatest, chances[np.uint64(outcome)])
        for outcome in outcomes:
            chance = chances[np.uint64(outcome)]
            chances[np.uint64(kept)] = chance
            slot[np.uint64(kept)] = graph.slot[np.uint64(outcome)]
            kept += chance == greatest
        first_outcome[choice + 1] = kept
    return kept


@adaptive
def _open_slots(graph: Transitions, allowed: Flags, usable: Flags, low: int, high: int) -> None:
    for state in range(low, high):
        for pair in range(graph.first_pair[state], graph.first_pair[state + 1]):
            if allowed[pair]:
                row = graph.first_slot[state]
                choice = graph.first_choice[graph.rule[state]] + pair - graph.first_pair[state]
                for outcome in range(graph.first_outcome[choice], graph.first_outcome[choice + 1]):
                    usable[row + graph.slot[outcome]] = True


@helper
def _prune(graph: Transitions, allowed: Flags, label: Ints, goals: Flags, state: Any) -> bool:
    """Do the work of `_confine` at one state, and return whether it keeps its label."""
    row = graph.first_slot[state]
    first = graph.first_pair[state]
    to_choice = graph.first_choice[np.uint32(graph.rule[state])] - first
    own = label[state]
    can_move = False
    for pair in range(first, graph.first_pair[state + 1]):
        if not allowed[np.uint64(pair)]:
            continue
        moves = leaves = False
        start = graph.first_outcome[np.uint64(pair + to_choice)]
        for outcome in range(start, graph.first_outcome[np.uint64(pair + to_choice + 1)]):
            target = np.uint32(graph.neighbours[np.uint64(row + graph.slot[np.uint64(outcome)])])
            moves |= target != state
            leaves |= label[target] != own
        is_kept = not (moves & (leaves | (own < 0)))
        allowed[np.uint64(pair)] = is_kept
        can_move |= moves & is_kept
    if not can_move and not goals[state]:
        label[state] = -1
    return bool(label[state] >= 0)


@adaptive
def _prune_in_turn(
    graph: Transitions, allowed: Flags, label: Ints, goals: Flags, states: Ints
) -> int:
    """Prune each of `states`. Move those that keep their label to the front, and count them."""
    kept = 0
    for state in states:
        if _prune(graph, allowed, label, goals, np.uint32(state)):
            states[kept] = state
            kept += 1
    return kept


@helper
def _count_allowed(graph: Transitions, allowed: Flags, state: Any) -> int:
    count = 0
    for pair in range(graph.first_pair[state], graph.first_pair[state + 1]):
        count += int(allowed[pair])
    return count


@helper
def _find_trap(graph: Transitions, allowed: Flags, goals: Flags, trap: _Trap, start: Any) -> int:
    """List the states that `start` can reach. Return how many, or 0 if they are not a trap."""
    trap.states[0] = start
    trap.is_member[start] = True
    head = 0
    size = 1
    while head < size < len(trap.states) and not goals[trap.states[head]]:
        state = trap.states[head]
        head += 1
        to_choice = graph.first_choice[graph.rule[state]] - graph.first_pair[state]
        for pair in range(graph.first_pair[state], graph.first_pair[state + 1]):
            choice = pair + to_choice
            for outcome in range(graph.first_outcome[choice], graph.first_outcome[choice + 1]):
                target = graph.neighbours[graph.first_slot[state] + graph.slot[outcome]]
                if allowed[pair] and not trap.is_member[target] and size < len(trap.states):
                    trap.is_member[target] = True
                    trap.states[size] = target
                    size += 1
    for member in trap.states[:size]:
        trap.is_member[member] = False
    return size if head == size else 0


@helper
def _wake_sources(
    first_source: Ints,
    sources: Ints,
    label: Ints,
    is_waiting: Flags,
    queue: Ints,
    tail: int,
    state: Any,
) -> int:
    """Queue the states that lead to `state` and have another label; return the new tail."""
    for source in sources[first_source[state] : first_source[state + 1]]:
        if 0 <= label[source] != label[state] and not is_waiting[source]:
            is_waiting[source] = True
            queue[tail] = source
            tail = tail + 1 if tail + 1 < len(queue) else 0
    return tail


@adaptive
def _prune_from_queue(
    graph: Transitions,
    allowed: Flags,
    label: Ints,
    goals: Flags,
    first_source: Ints,
    sources: Ints,
    queue: Ints,
    tail: int,
    is_waiting: Flags,
    trap: _Trap,
) -> None:
    """Prune the states in `queue`, and again those that lead to one whose label changes.

    The queue is a ring with room for every state and one more.
    """
    head = 0
    unused_label = len(label)
    while head != tail:
        state = queue[head]
        head = head + 1 if head + 1 < len(queue) else 0
        is_waiting[state] = False
        before = _count_allowed(graph, allowed, state) if len(trap.states) else 0
        if not _prune(graph, allowed, label, goals, state):
            tail = _wake_sources(first_source, sources, label, is_waiting, queue, tail, state)
        elif before and _count_allowed(graph, allowed, state) < before:
            members = trap.states[: _find_trap(graph, allowed, goals, trap, state)]
            for member in members:
                label[member] = unused_label
            unused_label += len(members) > 0
            for member in members:
                tail = _wake_sources(first_source, sources, label, is_waiting, queue, tail, member)


@adaptive
def _descend(
    graph: Transitions,
    probability: Floats,
    allowed: Flags,
    distance: Ints,
    policy: Ints,
    low: int,
    high: int,
) -> None:
    """Take the allowed choice that is likeliest to lessen `distance`."""
    for state in range(low, high):
        if distance[state] == UNREACHABLE:
            continue
        row = graph.first_slot[state]
        first = graph.first_pair[state]
        best = -1.0
        for pair in range(first, graph.first_pair[state + 1]):
            if not allowed[pair]:
                continue
            choice = graph.first_choice[graph.rule[state]] + pair - first
            progress = -1.0  # A chance that has underflowed is still better than none.
            for outcome in range(graph.first_outcome[choice], graph.first_outcome[choice + 1]):
                if distance[graph.neighbours[row + graph.slot[outcome]]] < distance[state]:
                    progress = max(progress, 0.0) + probability[outcome]
            if progress > best:
                best = progress
                policy[state] = pair - first
