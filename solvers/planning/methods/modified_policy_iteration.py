"""Modified policy iteration (Puterman and Shin, 1978), for discounted models that never end.

There the slowest error is a shift of all values alike. Each step of evaluation takes that out, so
that the pace is set by how fast the chain mixes and not by the discount.
"""

from functools import partial
from math import inf
from typing import NamedTuple

import numpy as np

from solvers.mdp.model import offsets
from solvers.numerics.convergence import work_left
from solvers.numerics.vectors import Margin
from solvers.planning.methods.shape import Shape
from solvers.planning.process import Coefficients, Process, Transitions
from solvers.planning.process.backups import Residual, residual_of, target_of
from solvers.support.jit import adaptive
from solvers.support.numbers import Floats, Ints
from solvers.support.progress import report
from solvers.support.threads import in_blocks

MOST_STEPS = 40
"""The longest evaluation between two improvements."""
STEPS_PER_SWEEP = 4
"""A step under one policy is about this much cheaper than a backup of all the choices."""
ROUGHEST = 0.15
ROUGHNESS_PER_SWITCH = 5
"""An evaluation cuts the residual to this multiple of the share of states that have switched,
or to `ROUGHEST`: the fewer still switch, the more it is worth knowing their values well."""


class _PolicyRows(NamedTuple):
    """The moves of a policy, in rows with room for any choice, so that one can be changed alone."""

    policy: Ints
    first: Ints
    last: Ints
    target: Ints
    weight: Floats
    reward: Floats


def modified_policy_iteration(shape: Shape, values: Floats, goal: Margin) -> Residual | None:
    """Alternate improvement with a few steps of evaluation, for as long as the pace is good."""
    process = shape.process
    rows = _empty_rows(process)
    breadth = len(rows.target) / len(process)
    ahead = np.empty(len(process))
    budget = shape.patience * STEPS_PER_SWEEP  # What policy iteration would cost instead.
    steps = 0
    while steps < 2 * budget:
        report("Improving the policy", steps)
        residual = residual_of(process, values, goal, ahead)
        if residual.excess <= 1:
            return residual
        write = partial(_write_switches, process.graph, process.terms, residual.policy, rows)
        switched = sum(in_blocks(write, 0, len(process), breadth)) / len(process)
        enough = residual.largest / residual.excess
        share = min(ROUGHNESS_PER_SWITCH * switched, ROUGHEST)
        changes = _evaluate(process, rows, values, ahead, max(residual.largest * share, enough / 2))
        steps += len(changes) + STEPS_PER_SWEEP
        half = MOST_STEPS // 2
        if (
            len(changes) == MOST_STEPS
            and work_left(changes[-half], changes[-1], enough, half) > budget
        ):
            break
    return None


def _empty_rows(process: Process) -> _PolicyRows:
    graph = process.graph
    longest = np.maximum.reduceat(np.diff(graph.first_outcome), graph.first_choice[:-1])
    first = offsets(longest[graph.rule])
    moves = np.empty(first[-1], np.uint32), np.empty(first[-1])
    return _PolicyRows(process.no_policy(), first, first[:-1].copy(), *moves, process.zeros())


def _evaluate(
    process: Process, rows: _PolicyRows, values: Floats, ahead: Floats, enough: float
) -> list[float]:
    """Step `values` on, given the first step `ahead`, until they change by only `enough`.

    Return each step's largest change.
    """
    step = partial(_step, rows, values, ahead)
    changes: list[float] = []
    change = inf
    while change > enough and len(changes) < MOST_STEPS:
        mean_change = np.subtract(ahead, values, out=values).mean()
        np.add(ahead, mean_change * process.discount / process.stop_probability, out=values)
        change = max(in_blocks(step, 0, len(process), len(rows.target) / len(process)))
        changes.append(change)
    values[:] = ahead
    return changes


@adaptive
def _write_switches(
    graph: Transitions, terms: Coefficients, policy: Ints, rows: _PolicyRows, low: int, high: int
) -> int:
    """Bring `rows` up to date with `policy`, and count the states that have switched."""
    switches = 0
    for state in range(low, high):
        if policy[state] == rows.policy[state]:
            continue
        choice = graph.first_choice[graph.rule[state]] + policy[state]
        entry = rows.first[state]
        for outcome in range(graph.first_outcome[choice], graph.first_outcome[choice + 1]):
            rows.target[entry] = target_of(
                graph, terms, graph.first_slot[state], np.uint64(outcome)
            )
            rows.weight[entry] = terms.discount * terms.probability[outcome]
            entry += 1
        rows.policy[state] = policy[state]
        rows.last[state] = entry
        rows.reward[state] = terms.reward[choice]
        switches += 1
    return switches


@adaptive
def _step(rows: _PolicyRows, values: Floats, out: Floats, low: int, high: int) -> float:
    change = 0.0
    for signed in range(low, high):
        state = np.uint64(signed)
        total = rows.reward[state]
        for entry in range(rows.first[state], rows.last[state]):
            total += rows.weight[np.uint64(entry)] * values[rows.target[np.uint64(entry)]]
        out[state] = total
        change = max(change, abs(total - values[state]))
    return change
