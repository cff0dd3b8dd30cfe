"""Shared rules as small dense tables, so that a backup weighs all its choices at once.

Sweeps may use them, but no certificate does, since they round in another order.
"""

from typing import Any, NamedTuple

import numpy as np

from solvers.planning.process import Process, Transitions
from solvers.support.jit import adaptive, helper, sealed
from solvers.support.jit.rows import Count, greatest_sum
from solvers.support.numbers import Flags, Floats, Ints

UNROLLED = 10_000
"""From this many neighbours in all, it pays to compile a sweep for the width of their rows."""
WIDEST_UNROLLED = 40
"""Wider rows take long to compile, and gain nothing."""
WEIGHTS_PER_OUTCOME = 12
"""A vector register weighs this many zeros in the time that one outcome is read by itself."""
MOST_WEIGHTS = 1 << 17
"""A larger table would fall out of the cache."""
MOST_LANES = 64
"""Longer vectors take seconds to compile."""
SAMPLE = 101
"""Enough states to see which slots mostly stay put."""


class Weights(NamedTuple):
    """Each choice's value as a weighted sum of the values of the neighbours."""

    table: Floats
    """By rule, slot and choice. After the last slot come the rewards."""
    slots: Count
    choices: Count
    """Padded to a power of two, with copies of the last."""
    applies: Flags
    """By state. The table repeats a choice for as long as it stays put, so it applies only to
    states whose slots stay put just where most states' do."""


NO_WEIGHTS = Weights(sealed(np.zeros((0, 2, 1))), (0,), (0,), np.zeros(0, bool))


def can_unroll(process: Process) -> bool:
    """Return whether it pays to compile a sweep for the width of this process."""
    return len(process.graph.neighbours) >= UNROLLED and 1 < process.width <= WIDEST_UNROLLED


def weights_of(process: Process) -> Weights:
    """Return the tables of `process`, or `NO_WEIGHTS` if they would not make it quicker."""
    graph = process.graph
    width = process.width
    lanes = 1 << (process.most_choices - 1).bit_length()
    size = len(process.sense) * width * lanes
    is_compact = size <= min(MOST_WEIGHTS, WEIGHTS_PER_OUTCOME * _padded_outcomes(process))
    is_compact &= lanes <= MOST_LANES
    if process.direct or process.has_opponent or not (can_unroll(process) and is_compact):
        return NO_WEIGHTS

    sample = np.arange(0, len(process), 1 + len(process) // SAMPLE)
    stays = (graph.neighbours.reshape(-1, width)[sample] == sample[:, None]).mean(axis=0) > 1 / 2
    moving = process.discount * process.chances_by_slot() * ~stays
    leaving = process.stop_probability + moving.sum(axis=1, keepdims=True)
    if not leaving.all():
        return NO_WEIGHTS
    by_choice = np.column_stack([moving, process.reward]) / (leaving if stays.any() else 1)

    counts = np.diff(graph.first_choice)[:, None]
    choices = graph.first_choice[:-1, None] + np.minimum(np.arange(lanes), counts - 1)
    table = np.where(counts[:, None] > 0, by_choice[choices].transpose(0, 2, 1), 0)
    applies = np.empty(len(process), bool)
    _flag_applicable(graph.neighbours, stays, applies)
    return Weights(sealed(table), (0,) * width, (0,) * lanes, applies)


def _padded_outcomes(process: Process) -> float:
    """Return the outcomes that the rules would have, if none were terminal."""
    choosing = int(np.count_nonzero(np.diff(process.graph.first_choice)))
    return len(process.probability) * len(process.sense) / max(choosing, 1)


@adaptive
def _flag_applicable(neighbours: Ints, stays: Flags, applies: Flags) -> None:
    for state in range(len(applies)):
        is_alike = True
        for slot in range(len(stays)):
            is_alike &= (neighbours[np.uint64(state * len(stays) + slot)] == state) == stays[slot]
        applies[state] = is_alike


@helper
def has_weights(weights: Weights, state: Any) -> Any:
    """Return whether `weighed_backup` is right for this state."""
    return len(weights.slots) > 1 and weights.applies[state]


@helper
def weighed_backup(graph: Transitions, weights: Weights, values: Floats, state: Any) -> Any:
    """Return the value of the best choice."""
    table = weights.table[np.uint32(graph.rule[state])]
    row: Any = np.int64(state) * len(weights.slots)
    return greatest_sum(table, values, graph.neighbours, row, weights.slots, weights.choices)
