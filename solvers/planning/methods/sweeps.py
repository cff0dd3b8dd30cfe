"""Sweeps: backing up every state in order, in place (Gauss–Seidel).

With the states nearest a finish first, one sweep carries news all the way out. What holds it back
is the chance q of slipping to a state not yet swept, whose value is stale. Supposing that it will
change as this one does, each change is stretched by 1 / (1 − q). That is over-relaxation with a
factor for each state; on a path it leaves an error of q / (1 − q) however long the path is.
"""

from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np

from solvers.numerics.vectors import Numbers
from solvers.planning.process import Coefficients, Process, Transitions
from solvers.planning.process.backups import best_of, write_action_values
from solvers.support.jit import adaptive
from solvers.support.numbers import Floats, Ints
from solvers.support.threads import BLOCK, STRETCH, in_blocks, stretches

UNROLLED = 100_000
"""From this many neighbours in all, it pays to compile a sweep for the width of their rows."""


class Sweeper:
    """Sweeps a process whose states are in order of `distance`.

    A wide layer of states at one distance is a *wave*: its states read each other's old values, so
    threads can share it. The waves depend on the model alone, and so does the result.
    """

    def __init__(self, process: Process, distance: Ints | None = None) -> None:
        self.process, count = process, len(process)
        self.stale = np.zeros(0, np.float32)
        waves = []
        if distance is not None and count * process.breadth >= 2 * BLOCK:
            cuts = [0, *(np.flatnonzero(distance[1:] != distance[:-1]) + 1).tolist(), count]
            waves = [(a, b) for a, b in pairwise(cuts) if (b - a) * process.breadth >= 2 * BLOCK]
        ends = [0, *(end for wave in waves for end in wave), count]
        self.parts = [
            (start + low, start + high, place % 2 == 1)
            for place, (start, stop) in enumerate(pairwise(ends))
            for low, high in stretches(stop - start)
        ]
        self.room = process.zeros(min(STRETCH, max((b - a for a, b in waves), default=0)))

    def hasten(self, most: float) -> None:
        """Stretch the changes from now on, making up for a stale chance of at `most` this."""
        process = self.process
        self.stale = np.empty(len(process), np.float32)

        def run(low: int, high: int) -> None:
            for start, stop, is_wave in self.parts:
                ends = max(start, low), min(stop, high), start if is_wave else len(process)
                _find_stale(process.graph, process.terms, self.stale, most, *ends)

        in_blocks(run, 0, len(process), process.breadth)

    def sweep(self, values: Numbers) -> Any:
        """Back up `values` in place, and return the largest change that a backup asked for."""
        return max(self._sweep_part(values, *part) for part in self.parts)

    def _sweep_part(self, values: Numbers, start: int, stop: int, is_wave: bool) -> Any:
        if not is_wave:
            return _run(self.process, values, self.stale, values, 0, start, stop)
        run = partial(_run, self.process, values, self.stale, self.room, start)
        change = max(in_blocks(run, start, stop, self.process.breadth))
        values[start:stop] = self.room[: stop - start]
        return change


def sweep(process: Process, values: Numbers) -> None:
    """Back up each state once, in order and in place."""
    Sweeper(process).sweep(values)


def backed_up(process: Process, values: Numbers) -> tuple[Numbers, Any]:
    """Return new values that are all backed up from `values`, and the largest change."""
    out = np.empty_like(values)
    run = partial(_run, process, values, np.zeros(0, np.float32), out, 0)
    return out, max(in_blocks(run, 0, len(process), process.breadth))


def _run(
    process: Process,
    values: Numbers,
    stale: Numbers,
    out: Numbers,
    origin: int,
    low: int,
    high: int,
) -> Any:
    """Back up the states low … high − 1 into `out`, whose first place is state `origin`."""
    graph, terms = process.graph, process.terms
    rest = values, stale, out[low - origin :], low, high
    if len(terms.common) and process.width <= 40 and len(process) * process.breadth >= UNROLLED:
        return _sweep_slip(graph, terms, (0,) * process.width, *rest)
    return _sweep(graph, terms, process.scratch(), *rest)


@adaptive
def _find_stale(
    graph: Transitions,
    terms: Coefficients,
    stale: Numbers,
    most: float,
    low: int,
    high: int,
    wave: int,
) -> None:
    """Write each state's least chance of leading to a stale one, discounted."""
    for state in range(low, high):
        rule, row, fresh = graph.rule[state], graph.first_slot[state], min(state, wave)
        first, last = graph.first_choice[rule], graph.first_choice[rule + 1]
        least = 0.0
        if len(terms.common):
            for slot in range(last - first):
                least += terms.common[rule, slot] * (
                    graph.neighbours[np.uint64(row + slot)] >= fresh
                )
        else:
            for choice in range(first, last):
                chance = 0.0
                for outcome in range(graph.first_outcome[choice], graph.first_outcome[choice + 1]):
                    target = graph.neighbours[row + graph.slot[outcome]]
                    chance += terms.probability[outcome] * (target >= fresh)
                least = chance if choice == first else min(least, chance)
        stale[state] = min(terms.discount * least, most)


@adaptive
def _sweep(
    graph: Transitions,
    terms: Coefficients,
    worth: Numbers,
    values: Numbers,
    stale: Numbers,
    out: Numbers,
    low: int,
    high: int,
) -> Any:
    change = terms.discount * 0
    for state in range(low, high):
        best = old = values[state]
        count = write_action_values(graph, terms, worth, values, state)
        if count:
            best = worth[best_of(worth, count, terms.sense[graph.rule[state]])]
            change = max(change, abs(best - old))
        if len(stale):
            best = old + (best - old) / (1 - np.float64(stale[state]))
        out[state - low] = best
    return change


@adaptive
def _sweep_slip(
    graph: Transitions,
    terms: Coefficients,
    slots: tuple[int, ...],
    values: Floats,
    stale: Numbers,
    out: Floats,
    low: int,
    high: int,
) -> float:
    """Do as `_sweep`, in registers: the length of `slots` makes the width known to the compiler."""
    change, width = 0.0, len(slots)
    for signed in range(low, high):
        state = np.uint64(signed)
        rule, old = np.uint32(graph.rule[state]), values[state]
        first, best = graph.first_choice[rule], old
        if first < graph.first_choice[rule + 1]:
            shared, best, sense = 0.0, -np.inf, float(terms.sense[rule])
            for slot in range(width):
                target = np.uint32(graph.neighbours[np.uint64(signed * width + slot)])
                value = terms.discount * values[target]
                shared += terms.common[rule, slot] * value
                worth = terms.reward[np.uint64(first + slot)] + terms.lead[rule, slot] * value
                best = max(best, sense * worth)
            best = sense * best + shared
            change = max(change, abs(best - old))
        if len(stale):
            best = old + (best - old) / (1 - np.float64(stale[state]))
        out[np.uint64(signed - low)] = best
    return change
