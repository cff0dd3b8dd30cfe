"""Sweeps of all the states: in place (Gauss–Seidel), or into new values (Jacobi).

With the states nearest a finish first, one sweep in place carries news all the way out. What holds
it back is the chance q of slipping to a state not yet swept, whose value is stale. Supposing that
it will change as this one does, each change is stretched by 1 / (1 − q). That is over-relaxation
with a factor for each state; on a path it leaves an error of q / (1 − q) however long the path is.
"""

from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from solvers.numerics.vectors import Numbers
from solvers.planning.process import Coefficients, Process, Transitions
from solvers.planning.process.backups import (
    UNIT_GOAL,
    bellman_residual,
    best_of,
    residual_of,
    solved_backup,
    target_of,
    write_action_values,
)
from solvers.planning.process.weights import NO_WEIGHTS, Weights, can_unroll, weights_of
from solvers.support.jit import adaptive, sealed
from solvers.support.jit.rows import Count
from solvers.support.numbers import Floats, Ints
from solvers.support.threads import BLOCK, in_blocks, stretches

LEAST_WAVE = 2 * BLOCK
"""The neighbours that a layer needs for two threads to have a block each."""

_NOT_STRETCHED = np.zeros(0, np.float32)


class _Part(NamedTuple):
    """The states start … stop − 1."""

    start: int
    stop: int
    is_wave: bool


class Sweeper:
    """Sweeps a process in place, whose states are in order of `distance`.

    A wide layer of states at one distance is a *wave*: its states read each other's old values, so
    threads can share it. The waves depend on the model alone, and so does the result.
    """

    def __init__(self, process: Process, distance: Ints) -> None:
        self.process = process
        self.weights = NO_WEIGHTS if _unrolls_slip(process) else weights_of(process)
        self.stale = _NOT_STRETCHED
        self.parts = _parts(distance, process.breadth)
        widest = max((part.stop - part.start for part in self.parts if part.is_wave), default=0)
        self.room = np.empty(widest)

    def over_relax(self, most: float) -> None:
        """Stretch the changes from now on, making up for a stale chance of at `most` this."""
        process = self.process
        self.stale = np.empty(len(process), np.float32)

        def run(low: int, high: int) -> None:
            for start, stop, is_wave in self.parts:
                overlap = max(start, low), min(stop, high)
                wave_start = start if is_wave else len(process)
                _find_stale(process.graph, process.terms, self.stale, most, *overlap, wave_start)

        in_blocks(run, 0, len(process), process.breadth)

    def sweep(self, values: Floats, relative: float) -> float:
        """Back up `values`; return the most that a backup moved one, less `relative` of it."""
        return max(self._sweep_part(values, relative, part) for part in self.parts)

    def _sweep_part(self, values: Floats, relative: float, part: _Part) -> float:
        start, stop, is_wave = part
        run = partial(_back_up, self.process, self.weights, values, self.stale, relative)
        if not is_wave:
            return run(values, 0, start, stop)
        change = max(in_blocks(partial(run, self.room, start), start, stop, self.process.breadth))
        values[start:stop] = self.room[: stop - start]
        return change


def layer_bounds(distance: Ints) -> Ints:
    """Return where each run of equal `distance` begins, and where the last ends."""
    cuts = np.flatnonzero(distance[1:] != distance[:-1]) + 1
    return np.concatenate([[0], cuts, [len(distance)]])


def _parts(distance: Ints, breadth: float) -> list[_Part]:
    """Cut the states into waves and the runs of narrow layers between, each in stretches."""
    runs = []
    done = 0
    for start, stop in pairwise(layer_bounds(distance).tolist()):
        if (stop - start) * breadth >= LEAST_WAVE:
            runs += [_Part(done, start, is_wave=False), _Part(start, stop, is_wave=True)]
            done = stop
    runs.append(_Part(done, len(distance), is_wave=False))
    return [
        _Part(start + low, start + high, is_wave)
        for start, stop, is_wave in runs
        for low, high in stretches(stop - start)
    ]


def backed_up(process: Process, values: Numbers) -> tuple[Numbers, Any]:
    """Return new values that are all backed up from `values`, and the largest change."""
    if process.exact:
        best = process.zeros()
        return best, bellman_residual(process, values, best=best)
    out = np.empty_like(values)
    if not _unrolls_slip(process):
        return out, residual_of(process, values, UNIT_GOAL, out).largest
    run = partial(_back_up, process, NO_WEIGHTS, values, _NOT_STRETCHED, 0.0, out, 0)
    return out, max(in_blocks(run, 0, len(process), process.breadth))


def one_pass(process: Process, values: Numbers, order: Ints) -> None:
    """Back up each state once, in `order` and in place. Terminal states keep their values."""
    _back_up_in_order(process.graph, process.terms, process.scratch(), values, sealed(order))


def _unrolls_slip(process: Process) -> bool:
    return len(process.terms.common) > 0 and can_unroll(process)


def _back_up(
    process: Process,
    weights: Weights,
    values: Floats,
    stale: Numbers,
    relative: float,
    out: Floats,
    origin: int,
    low: int,
    high: int,
) -> float:
    """Back up the states low … high − 1 into `out`, whose first place is state `origin`."""
    rest = values, stale, relative, out[low - origin :], low, high
    terms = process.terms
    if _unrolls_slip(process):
        return _sweep_with_slip(process.graph, terms, (0,) * process.width, *rest)
    return _sweep(process.graph, terms, weights, process.scratch(), *rest)


@adaptive
def _back_up_in_order(
    graph: Transitions, terms: Coefficients, worth: Numbers, values: Numbers, order: Ints
) -> None:
    for state in order:
        count = write_action_values(graph, terms, worth, values, state)
        if count:
            values[state] = worth[best_of(worth, count, terms.sense[graph.rule[state]])]


@adaptive
def _find_stale(
    graph: Transitions,
    terms: Coefficients,
    stale: Numbers,
    most: float,
    low: int,
    high: int,
    wave_start: int,
) -> None:
    """Write each state's least chance of leading to a stale one, discounted."""
    for state in range(low, high):
        rule = graph.rule[state]
        row = graph.first_slot[state]
        first = graph.first_choice[rule]
        last = graph.first_choice[rule + 1]
        first_stale = min(state, wave_start)
        least = 0.0
        if len(terms.common):
            for slot in range(last - first):
                is_stale = graph.neighbours[np.uint64(row + slot)] >= first_stale
                least += terms.common[rule, slot] * is_stale
        else:
            for choice in range(first, last):
                chance = 0.0
                for signed in range(graph.first_outcome[choice], graph.first_outcome[choice + 1]):
                    outcome = np.uint64(signed)
                    target = target_of(graph, terms, row, outcome)
                    is_stale = (target >= first_stale) & (target != state)
                    chance += terms.probability[outcome] * is_stale
                least = chance if choice == first else min(least, chance)
        stale[state] = min(terms.discount * least, most)


@adaptive
def _sweep(
    graph: Transitions,
    terms: Coefficients,
    weights: Weights,
    worth: Floats,
    values: Floats,
    stale: Numbers,
    relative: float,
    out: Floats,
    low: int,
    high: int,
) -> float:
    change = 0.0
    for state in range(low, high):
        old = values[state]
        best = solved_backup(graph, terms, weights, worth, values, state)
        change = max(change, abs(best - old) - relative * abs(best))
        if len(stale):
            best = old + (best - old) / (1 - np.float64(stale[state]))
        out[state - low] = best
    return change


@adaptive
def _sweep_with_slip(
    graph: Transitions,
    terms: Coefficients,
    slots: Count,
    values: Floats,
    stale: Numbers,
    relative: float,
    out: Floats,
    low: int,
    high: int,
) -> float:
    """Do as `_sweep`, where the rules have the form of slip."""
    change = 0.0
    width = len(slots)
    for signed in range(low, high):
        state = np.uint64(signed)
        rule = np.uint32(graph.rule[state])
        first = graph.first_choice[rule]
        best = old = values[state]
        if first < graph.first_choice[rule + 1]:
            sense = float(terms.sense[rule])
            shared = 0.0
            best = -np.inf
            for slot in range(width):
                target = np.uint32(graph.neighbours[np.uint64(signed * width + slot)])
                value = terms.discount * values[target]
                shared += terms.common[rule, slot] * value
                worth = terms.reward[np.uint64(first + slot)] + terms.lead[rule, slot] * value
                best = max(best, sense * worth)
            best = sense * best + shared
            change = max(change, abs(best - old) - relative * abs(best))
        if len(stale):
            best = old + (best - old) / (1 - np.float64(stale[state]))
        out[np.uint64(signed - low)] = best
    return change
