"""Bellman backups: sweeping values, improving a policy, and surveying both."""

from itertools import pairwise
from typing import Any

import numpy as np

from solvers.kernels import threaded
from solvers.numbers import Flags, Floats, Ints
from solvers.planning.process import Graph, Numbers, Process, Terms
from solvers.planning.running import STRETCH, adaptive, helper, stretches

BLOCK = 1 << 14
"""The fewest states worth giving to a thread."""
BLOCKS_IN_WAVE = 4


def wave_size(process: Process) -> int:
    """Return how many states are swept at once. `sweep` needs that much room after the values."""
    count = len(process)
    if process.exact or count < 2 * BLOCK * BLOCKS_IN_WAVE:
        return 0
    return min(max(BLOCK * BLOCKS_IN_WAVE, -(-count // 4)), STRETCH // 2)


def sweep(process: Process, values: Numbers) -> Any:
    """Back up the states in order, in place, and return the largest change.

    Where `values` has room for a wave, the wave's blocks run side by side, each working on a copy
    of itself in that room. The blocks depend on the model alone, so threads cannot change a result.
    """
    count, terms = len(process), process.terms
    slippery = len(terms.common) and not process.exact and count > BLOCK and process.width <= 32

    def run(low: int, high: int, shift: int) -> Any:
        values[low + shift : high + shift] = values[low:high]
        if slippery:
            return _sweep_slip(process.graph, terms, (0,) * process.width, values, low, high, shift)
        worth = process.zeros(process.most_choices)
        return _sweep(process.graph, terms, worth, values, low, high, shift)

    if len(values) == count:
        return max(run(low, high, 0) for low, high in stretches(count))
    change = 0.0
    for low, high in stretches(count, len(values) - count):
        ends = np.linspace(low, high, BLOCKS_IN_WAVE + 1).astype(int).tolist()
        blocks = [(*block, count - low) for block in pairwise(ends)]
        change = max(change, *threaded(lambda block: run(*block), blocks))
        values[low:high] = values[count : count + high - low]
    return change


def survey(
    process: Process,
    values: Numbers,
    *,
    best: Numbers | None = None,
    picks: Ints | None = None,
    ties: Flags | None = None,
    slack: Any = 0,
) -> Any:
    """Return the largest change that a backup would make to `values`, and fill the arrays given.

    `best` gets the backed-up values and `picks` the first best choices. Only the pairs flagged in
    `ties` are considered, and those more than `slack` from the best lose their flag.
    """
    outputs = (
        process.zeros(0) if best is None else best,
        np.empty(0, np.int32) if picks is None else picks,
        np.empty(0, bool) if ties is None else ties,
        slack if process.exact else float(slack),
    )

    def run(ends: tuple[int, int]) -> Any:
        worth = process.zeros(process.most_choices)
        return _survey(process.graph, process.terms, worth, values, *outputs, *ends)

    return max(threaded(run, stretches(len(process), 2 * BLOCK)))


def appraise(process: Process, values: Numbers, state: int) -> Numbers:
    """Return the value of each choice of one state."""
    worth = process.zeros(process.most_choices)
    return worth[: _appraise(process.graph, process.terms, worth, values, int(state), 0, 0)]


def improve(
    process: Process, values: Numbers, picks: Ints, margin: Any, side: int = 1, back: bool = False
) -> Any:
    """Switch the picks of one side wherever that gains more than `margin`; return the most gained.

    `values` must be those of the picks. Each gain is written to them at once, so that one pass
    carries it along the states, from the first or `back` from the last.
    """
    worth, gain = process.zeros(process.most_choices), margin * 0
    for low, high in stretches(len(process))[:: -1 if back else 1]:
        ends = (high - 1, low - 1, -1) if back else (low, high, 1)
        step = _improve(process.graph, process.terms, worth, values, picks, margin, side, *ends)
        gain = max(gain, step)
    return gain


@helper
def _appraise(
    graph: Graph, terms: Terms, worth: Numbers, values: Numbers, state: int, low: int, shift: int
) -> int:
    """Write the value of each choice to `worth`, and return how many there are.

    The values of the states from `low` to this one are read `shift` places further on.
    """
    rule, row = graph.rule[state], graph.first_slot[state]
    first = graph.first_choice[rule]
    count = graph.first_choice[rule + 1] - first
    if len(terms.common):
        shared = terms.discount * 0
        for slot in range(count):
            target = graph.neighbours[row + slot]
            worth[slot] = values[np.uint64(target + (shift if low <= target < state else 0))]
            shared += terms.common[rule, slot] * worth[slot]
        for slot in range(count):
            ahead = shared + terms.lead[rule, slot] * worth[slot]
            worth[slot] = terms.reward[first + slot] + terms.discount * ahead
        return int(count)
    for choice in range(first, first + count):
        ahead = terms.discount * 0
        for signed in range(graph.first_outcome[choice], graph.first_outcome[choice + 1]):
            outcome = np.uint64(signed)  # Unsigned indices skip the test for wrapping round.
            target = graph.neighbours[np.uint64(row + graph.slot[outcome])]
            place = np.uint64(target + (shift if low <= target < state else 0))
            ahead += terms.probability[outcome] * values[place]
        worth[choice - first] = terms.reward[choice] + terms.discount * ahead
    return int(count)


@helper
def _best(worth: Numbers, count: int, sense: int) -> int:
    pick, best = 0, worth[0]
    for choice in range(1, count):
        better = worth[choice] > best if sense > 0 else worth[choice] < best
        pick, best = (choice, worth[choice]) if better else (pick, best)
    return pick


@adaptive
def _sweep(
    graph: Graph, terms: Terms, worth: Numbers, values: Numbers, low: int, high: int, shift: int
) -> Any:
    change = terms.discount * 0
    for state in range(low, high):
        count = _appraise(graph, terms, worth, values, state, low, shift)
        if count:
            best = worth[_best(worth, count, terms.sense[graph.rule[state]])]
            change = max(change, abs(best - values[state]))
            values[state + shift] = best
    return change


@adaptive
def _sweep_slip(
    graph: Graph,
    terms: Terms,
    slots: tuple[int, ...],
    values: Floats,
    low: int,
    high: int,
    shift: int,
) -> float:
    """Do as `_sweep`, in registers: the length of `slots` makes the width known to the compiler."""
    change, width = 0.0, len(slots)
    for state in range(low, high):
        rule = np.uint32(graph.rule[np.uint64(state)])
        first = graph.first_choice[rule]
        if first == graph.first_choice[rule + 1]:
            continue
        shared, best, sense = 0.0, -np.inf, float(terms.sense[rule])
        for slot in range(width):
            target = graph.neighbours[np.uint64(state * width + slot)]
            own = np.uint64(target - low) < np.uint64(state - low)
            value = terms.discount * values[np.uint64(target + shift * own)]
            shared += terms.common[rule, slot] * value
            worth = terms.reward[np.uint64(first + slot)] + terms.lead[rule, slot] * value
            best = max(best, sense * worth)
        best = sense * best + shared
        change = max(change, abs(best - values[np.uint64(state)]))
        values[np.uint64(state + shift)] = best
    return change


@adaptive
def _survey(
    graph: Graph,
    terms: Terms,
    worth: Numbers,
    values: Numbers,
    best: Numbers,
    picks: Ints,
    ties: Flags,
    slack: Any,
    low: int,
    high: int,
) -> Any:
    change = terms.discount * 0
    for state in range(low, high):
        count = _appraise(graph, terms, worth, values, state, 0, 0)
        if not count:
            continue
        sense = terms.sense[graph.rule[state]]
        if len(ties):
            pick, first = -1, graph.first_pair[state]
            for choice in range(count):
                if ties[first + choice] and (
                    pick < 0 or (worth[choice] > worth[pick]) == (sense > 0)
                ):
                    pick = choice
            if pick < 0:
                continue
            for choice in range(count):
                ties[first + choice] &= abs(worth[choice] - worth[pick]) <= slack
        else:
            pick = _best(worth, count, sense)
        change = max(change, abs(worth[pick] - values[state]))
        if len(best):
            best[state] = worth[pick]
        if len(picks):
            picks[state] = pick
    return change


@adaptive
def _improve(
    graph: Graph,
    terms: Terms,
    worth: Numbers,
    values: Numbers,
    picks: Ints,
    margin: Any,
    side: int,
    start: int,
    stop: int,
    step: int,
) -> Any:
    most = terms.discount * 0
    for state in range(start, stop, step):
        if terms.sense[graph.rule[state]] == side and picks[state] >= 0:
            pick = _best(worth, _appraise(graph, terms, worth, values, state, 0, 0), side)
            gain = side * (worth[pick] - worth[picks[state]])
            if gain > margin:
                most, picks[state] = max(most, gain), pick
            if side * (worth[picks[state]] - values[state]) > margin:
                values[state] = worth[picks[state]]
    return most
