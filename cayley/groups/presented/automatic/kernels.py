"""The inner loops of the operations on transducers.

Those that build one write its edges to `out` and number its states in `states`, breadth first.
They return the steps taken, or `NO_ROOM` if either fills up or the steps pass `most_steps`.
"""

from typing import NamedTuple

from cayley.groups.presented.sequences import ABSENT, COUNT, SequenceTable, number, number_set
from solvers.support.jit import Tiered, helper
from solvers.support.numbers import Ints

NO_ROOM = -1

READ, WRITE = 16, 8
"""A label is (letter read << READ) + (letter written << WRITE) + a tag."""
LETTER = 255
"""The mask for each of the three."""


class Transducer(NamedTuple):
    """An automaton that reads one word and writes another in step. It starts in state 0."""

    first: Ints
    """By state: its first edge. One more entry ends the last state's."""
    labels: Ints
    targets: Ints


@helper
def _add_edge(out: Transducer, edge: int, label: int, target: int) -> bool:
    if target == ABSENT or edge == len(out.labels):
        return False
    out.labels[edge] = label
    out.targets[edge] = target
    return True


@Tiered
def restrict(
    machine: Transducer,
    acceptor: Ints,
    triple: Ints,
    most_steps: int,
    states: SequenceTable,
    out: Transducer,
) -> int:
    """Follow `machine` while `acceptor`, a table with −1 for refusal, takes both of its words."""
    number(states, triple, 3)
    state = edges = steps = 0
    while state < states.registers[COUNT]:
        out.first[state] = edges
        reading = states.items[3 * state]
        writing = states.items[3 * state + 1]
        inner = states.items[3 * state + 2]
        for edge in range(machine.first[inner], machine.first[inner + 1]):
            label = machine.labels[edge]
            triple[0] = acceptor[reading, label >> READ]
            triple[1] = acceptor[writing, label >> WRITE & LETTER]
            if triple[0] | triple[1] < 0:
                continue
            triple[2] = machine.targets[edge]
            if not _add_edge(out, edges, label, number(states, triple, 3)):
                return NO_ROOM
            edges += 1
        steps += machine.first[inner + 1] - machine.first[inner]
        if steps > most_steps:
            return NO_ROOM
        state += 1
    out.first[state] = edges
    return steps


@Tiered
def chain(
    one: Transducer,
    other: Transducer,
    first_reading: Ints,
    pair: Ints,
    most_steps: int,
    states: SequenceTable,
    out: Transducer,
) -> int:
    """Let `other` read what `one` writes. `first_reading` has its edges by state and letter."""
    number(states, pair, 2)
    state = edges = steps = 0
    while state < states.registers[COUNT]:
        out.first[state] = edges
        here = states.items[2 * state]
        there = states.items[2 * state + 1]
        for edge in range(one.first[here], one.first[here + 1]):
            read = one.labels[edge] >> READ << READ
            middle = one.labels[edge] >> WRITE & LETTER
            pair[0] = one.targets[edge]
            for then in range(first_reading[there, middle], first_reading[there, middle + 1]):
                pair[1] = other.targets[then]
                label = read | other.labels[then] & LETTER << WRITE
                if not _add_edge(out, edges, label, number(states, pair, 2)):
                    return NO_ROOM
                edges += 1
        steps += one.first[here + 1] - one.first[here]
        if steps > most_steps:
            return NO_ROOM
        state += 1
    out.first[state] = edges
    return steps


class SubsetScratch(NamedTuple):
    """The edges that leave one subset, in a linked list for each label."""

    newest: Ints
    """By label: its latest edge plus 1, or 0."""
    earlier: Ints
    """By edge: the one before it in its list plus 1, or 0."""
    labels: Ints
    """The labels met, in order."""
    members: Ints
    marks: Ints
    """By state: the last subset that it was put in."""


@helper
def _gather(machine: Transducer, states: SequenceTable, state: int, scratch: SubsetScratch) -> int:
    """List the edges that leave a subset, and return how many labels they have."""
    labels = 0
    for place in range(states.starts[state], states.starts[state + 1]):
        member = states.items[place]
        for edge in range(machine.first[member], machine.first[member + 1]):
            label = machine.labels[edge]
            if not scratch.newest[label]:
                slot = labels
                while slot and scratch.labels[slot - 1] > label:
                    scratch.labels[slot] = scratch.labels[slot - 1]
                    slot -= 1
                scratch.labels[slot] = label
                labels += 1
            scratch.earlier[edge] = scratch.newest[label]
            scratch.newest[label] = edge + 1
    return labels


@Tiered
def subsets(
    machine: Transducer,
    forbidden: int,
    scratch: SubsetScratch,
    most_steps: int,
    states: SequenceTable,
    out: Transducer,
) -> int:
    """Make the subset construction, leaving out subsets that hold the state `forbidden`."""
    mark = 1
    scratch.members[0] = 0
    scratch.marks[0] = mark
    number_set(states, scratch.members, 1, scratch.marks, mark)
    state = edges = steps = 0
    while state < states.registers[COUNT]:
        out.first[state] = edges
        for slot in range(_gather(machine, states, state, scratch)):
            label = scratch.labels[slot]
            edge = scratch.newest[label] - 1
            scratch.newest[label] = 0
            mark += 1
            size = 0
            while edge >= 0:
                target = machine.targets[edge]
                scratch.members[size] = target
                size += scratch.marks[target] != mark
                scratch.marks[target] = mark
                edge = scratch.earlier[edge] - 1
                steps += 1
            if scratch.marks[forbidden] == mark:
                continue
            target = number_set(states, scratch.members, size, scratch.marks, mark)
            if not _add_edge(out, edges, label, target):
                return NO_ROOM
            edges += 1
        if steps > most_steps:
            return NO_ROOM
        state += 1
    out.first[state] = edges
    return steps


@Tiered
def mark_ancestors(
    sources: Ints, targets: Ints, marked: Ints, newest: Ints, earlier: Ints, stack: Ints
) -> None:
    """Mark every state that leads to a marked one. `newest` starts as zeros."""
    for edge in range(len(targets)):
        earlier[edge] = newest[targets[edge]]
        newest[targets[edge]] = edge + 1
    top = 0
    for state in range(len(marked)):
        stack[top] = state
        top += marked[state]
    while top:
        top -= 1
        edge = newest[stack[top]] - 1
        while edge >= 0:
            if not marked[sources[edge]]:
                marked[sources[edge]] = True
                stack[top] = sources[edge]
                top += 1
            edge = earlier[edge] - 1


@Tiered
def refine(machine: Transducer, classes: Ints, row: Ints, rows: SequenceTable, finer: Ints) -> None:
    """Put two states in one `finer` class if their edges agree in label and in class reached."""
    for state in range(len(classes)):
        size = 0
        for edge in range(machine.first[state], machine.first[state + 1]):
            row[size] = machine.labels[edge]
            row[size + 1] = classes[machine.targets[edge]]
            size += 2
        finer[state] = number(rows, row, size)
