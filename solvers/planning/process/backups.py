"""Bellman backups: the best choices under given values, and improving a policy."""

from typing import Any

import numpy as np

from solvers.numerics.vectors import Numbers
from solvers.planning.process import Coefficients, Process, Transitions
from solvers.support.jit import adaptive, helper
from solvers.support.numbers import Flags, Ints
from solvers.support.threads import in_blocks, stretches


def bellman_residual(
    process: Process,
    values: Numbers,
    *,
    best: Numbers | None = None,
    policy: Ints | None = None,
    ties: Flags | None = None,
    slack: Any = 0,
) -> Any:
    """Return the largest change that a backup would make to `values`, and fill the arrays given.

    `best` gets the backed-up values and `picks` the first best choices. Only the pairs flagged in
    `ties` are considered, and those more than `slack` from the best lose their flag.
    """
    terms, values, scale = _cleared(process, values) if best is None else (process.terms, values, 1)
    outputs = (
        process.zeros(0) if best is None else best,
        np.empty(0, np.int32) if policy is None else policy,
        np.empty(0, bool) if ties is None else ties,
        slack * scale if process.exact else float(slack),
    )

    def run(low: int, high: int) -> Any:
        worth = process.scratch()
        return _survey(process.graph, terms, worth, values, *outputs, low, high)

    return max(in_blocks(run, 0, len(process), process.breadth)) / scale


def action_values(process: Process, values: Numbers, state: int) -> Numbers:
    """Return the value of each choice of one state."""
    worth = process.scratch()
    return worth[: write_action_values(process.graph, process.terms, worth, values, int(state))]


def improve(
    process: Process, values: Numbers, policy: Ints, margin: Any, side: int = 1, back: bool = False
) -> Any:
    """Switch the picks of one side wherever that gains more than `margin`; return the most gained.

    `values` must be those of the picks. Each gain is written to them at once, so that one pass
    carries it along the states, from the first or `back` from the last.
    """
    worth, gain = process.scratch(), margin * 0
    terms, scaled, scale = _cleared(process, values)
    for low, high in stretches(len(process))[:: -1 if back else 1]:
        ends = (high - 1, low - 1, -1) if back else (low, high, 1)
        step = _improve(process.graph, terms, worth, scaled, policy, margin * scale, side, *ends)
        gain = max(gain, step / scale)
    if scaled is not values:
        values[:] = scaled / scale
    return gain


def _cleared(process: Process, values: Numbers) -> tuple[Coefficients, Numbers, Any]:
    """Multiply long fractions by their common denominator, to save a gcd in every sum."""
    terms = process.terms
    if process.exact and (longest := max(each.q for each in values)).bit_length() > 500:
        scale = longest
        for each in values:
            if (scale := scale.lcm(each.q)) > longest * longest:
                return terms, values, 1
        return terms._replace(reward=terms.reward * scale), values * scale, scale
    return terms, values, 1


@helper
def write_action_values(
    graph: Transitions, terms: Coefficients, worth: Numbers, values: Numbers, state: int
) -> int:
    """Write the value of each choice to `worth`, and return how many there are."""
    rule, row = graph.rule[state], graph.first_slot[state]
    first = graph.first_choice[rule]
    count = graph.first_choice[rule + 1] - first
    # Unsigned indices skip the test for wrapping round.
    if len(terms.common):
        shared = terms.discount * 0
        for slot in range(count):
            worth[slot] = values[np.uint32(graph.neighbours[np.uint64(row + slot)])]
            shared += terms.common[rule, slot] * worth[slot]
        for slot in range(count):
            ahead = shared + terms.lead[rule, slot] * worth[slot]
            worth[slot] = terms.reward[np.uint64(first + slot)] + terms.discount * ahead
        return int(count)
    for place in range(count):
        choice, ahead = np.uint64(first + place), terms.discount * 0
        for signed in range(graph.first_outcome[choice], graph.first_outcome[first + place + 1]):
            outcome = np.uint64(signed)
            target = graph.neighbours[
                outcome if terms.direct else np.uint64(row + graph.slot[outcome])
            ]
            ahead += terms.probability[outcome] * values[np.uint32(target)]
        worth[place] = terms.reward[choice] + terms.discount * ahead
    return int(count)


@helper
def best_of(worth: Numbers, count: int, sense: int) -> int:
    """Return the place of the first greatest entry, or the first least if `sense` is −1."""
    pick, best = 0, worth[0]
    for choice in range(1, count):
        better = worth[choice] > best if sense > 0 else worth[choice] < best
        pick, best = (choice, worth[choice]) if better else (pick, best)
    return pick


@adaptive
def _survey(
    graph: Transitions,
    terms: Coefficients,
    worth: Numbers,
    values: Numbers,
    best: Numbers,
    policy: Ints,
    ties: Flags,
    slack: Any,
    low: int,
    high: int,
) -> Any:
    change = terms.discount * 0
    for state in range(low, high):
        wanted = not len(ties)
        for pair in range(graph.first_pair[state], graph.first_pair[state + 1] * (not wanted)):
            wanted |= ties[pair]
        count = write_action_values(graph, terms, worth, values, state) if wanted else 0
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
            for choice in range(count):
                ties[first + choice] &= abs(worth[choice] - worth[pick]) <= slack
        else:
            pick = best_of(worth, count, sense)
        change = max(change, abs(worth[pick] - values[state]))
        if len(best):
            best[state] = worth[pick]
        if len(policy):
            policy[state] = pick
    return change


@adaptive
def _improve(
    graph: Transitions,
    terms: Coefficients,
    worth: Numbers,
    values: Numbers,
    policy: Ints,
    margin: Any,
    side: int,
    start: int,
    stop: int,
    step: int,
) -> Any:
    most = terms.discount * 0
    for state in range(start, stop, step):
        if terms.sense[graph.rule[state]] == side and policy[state] >= 0:
            pick = best_of(worth, write_action_values(graph, terms, worth, values, state), side)
            gain = side * (worth[pick] - worth[policy[state]])
            if gain > margin:
                most, policy[state] = max(most, gain), pick
            if side * (worth[policy[state]] - values[state]) > margin:
                values[state] = worth[policy[state]]
    return most
