"""Bellman backups: the best choices under given values, and improving a policy."""

from math import inf
from typing import Any, NamedTuple

import numpy as np

from solvers.numerics.vectors import Margin, Numbers
from solvers.planning.process import Coefficients, Process, Transitions
from solvers.planning.process.weights import Weights, has_weights, weighed_backup
from solvers.support.jit import adaptive, helper
from solvers.support.numbers import Flags, Floats, Ints
from solvers.support.threads import in_blocks, stretches

LONG_DENOMINATOR = 500
"""From this many bits, the gcd in each sum of fractions is most of its cost."""
UNIT_GOAL = Margin(0, 1)
"""For a caller of `residual_of` who has no goal, and does not read the excess."""


class Residual(NamedTuple):
    """What one more backup would do to some values."""

    policy: Ints
    """Each state's first best choice."""
    largest: float
    """The largest change."""
    excess: float
    """The largest change as a multiple of the state's goal."""


def residual_of(
    process: Process, values: Floats, goal: Margin, backed_up: Floats | None = None
) -> Residual:
    """Measure the residual of `values` against `goal`, writing the backups to `backed_up`."""
    policy = np.empty(len(process), np.int32)
    out = np.empty(0) if backed_up is None else backed_up
    limits = float(goal.relative), float(goal.absolute)

    def run(low: int, high: int) -> tuple[float, float]:
        worth = process.scratch()
        return _back_up(
            process.graph, process.terms, worth, values, *limits, out, policy, low, high
        )

    largest, excess = np.max(in_blocks(run, 0, len(process), process.breadth), axis=0)
    return Residual(policy, float(largest), float(excess))


def greedy_policy(process: Process, values: Floats) -> Ints:
    """Return each state's first best choice."""
    return residual_of(process, values, UNIT_GOAL).policy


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

    `best` gets the backed-up values and `policy` the first best choices. Only the pairs flagged in
    `ties` are considered, and those more than `slack` from the best lose their flag. The slack is
    one number, or one for each state.
    """
    terms, scale = process.terms, 1
    if best is None:
        terms, values, scale = _over_common_denominator(process, values)
    outputs = (
        process.zeros(0) if best is None else best,
        np.empty(0, np.int32) if policy is None else policy,
        np.empty(0, bool) if ties is None else ties,
        process.zeros(0) if ties is None else process.zeros() + slack * scale,
    )

    def run(low: int, high: int) -> Any:
        return _compare(process.graph, terms, process.scratch(), values, *outputs, low, high)

    return max(in_blocks(run, 0, len(process), process.breadth)) / scale


def action_values(process: Process, values: Numbers, state: int) -> Numbers:
    """Return the value of each choice of one state."""
    worth = process.scratch()
    return worth[: write_action_values(process.graph, process.terms, worth, values, int(state))]


def all_action_values(process: Process, values: Numbers) -> Numbers:
    """Return the value of each pair."""
    pairs = int(process.graph.first_pair[-1])
    worth = process.zeros(pairs + process.width)
    for low, high in stretches(len(process)):
        _write_all(process.graph, process.terms, worth, values, low, high)
    return worth[:pairs]


def improve(
    process: Process,
    values: Numbers,
    policy: Ints,
    margin: Any,
    side: int = 1,
    backwards: bool = False,
    bonus: Any = 0,
) -> Any:
    """Switch one side's choices wherever that gains more than `margin`; return the most gained.

    `values` must be those of `policy`, when each step also pays `bonus`. Each gain is written to
    them at once, so that one pass carries it along the states. The margin and the bonus are each
    one number, or one for each state.
    """
    terms, scaled, scale = _over_common_denominator(process, values)
    zeros = process.zeros()
    given = process.scratch(), scaled, policy, zeros + margin * scale, zeros + bonus * scale, side
    ranges = [(low, high, 1) for low, high in stretches(len(process))]
    if backwards:
        ranges = [(high - 1, low - 1, -1) for low, high, _ in reversed(ranges)]
    gain = max(_improve(process.graph, terms, *given, *each) for each in ranges)
    if scaled is not values:
        values[:] = scaled / scale
    return gain / scale


def _over_common_denominator(
    process: Process, values: Numbers
) -> tuple[Coefficients, Numbers, Any]:
    """Return the rewards and values times a scale that clears long denominators, and the scale."""
    terms = process.terms
    longest = max(each.q for each in values) if process.exact else 1
    if longest.bit_length() <= LONG_DENOMINATOR:
        return terms, values, 1
    scale: Any = longest
    for each in values:
        scale = scale.lcm(each.q)
        if scale > longest * longest:
            return terms, values, 1
    return terms._replace(reward=terms.reward * scale), values * scale, scale


# In the kernels, unsigned indices skip the test for wrapping round.
ONE = np.uint64(1)


@helper
def target_of(graph: Transitions, terms: Coefficients, row: int, outcome: Any) -> Any:
    """Return where an outcome leads from the state whose neighbours begin at `row`."""
    slot = outcome if terms.direct else np.uint64(row + graph.slot[outcome])
    return np.uint32(graph.neighbours[slot])


@helper
def _expected(
    graph: Transitions, terms: Coefficients, values: Numbers, state: Any, row: int, choice: Any
) -> tuple[Any, bool]:
    """Return the mean of `values` after a choice, and whether it can stay put.

    Most choices have one outcome and none has fewer, so the first is read outside the loop.
    """
    outcome = np.uint64(graph.first_outcome[choice])
    last = np.uint64(graph.first_outcome[choice + ONE])
    target = target_of(graph, terms, row, outcome)
    mean = terms.probability[outcome] * values[target]
    stays = target == state
    while outcome + ONE < last:
        outcome += ONE
        target = target_of(graph, terms, row, outcome)
        mean += terms.probability[outcome] * values[target]
        stays |= target == state
    return mean, stays


@helper
def write_action_values(
    graph: Transitions, terms: Coefficients, worth: Numbers, values: Numbers, state: int
) -> int:
    """Write the value of each choice to `worth`, and return how many there are."""
    rule = np.uint32(graph.rule[state])
    row = graph.first_slot[state]
    first = graph.first_choice[rule]
    count = graph.first_choice[rule + 1] - first
    if len(terms.common):
        shared = terms.discount * 0
        for slot in range(count):
            worth[slot] = values[np.uint32(graph.neighbours[np.uint64(row + slot)])]
            shared += terms.common[rule, slot] * worth[slot]
        for slot in range(count):
            ahead = shared + terms.lead[rule, slot] * worth[slot]
            worth[slot] = terms.reward[np.uint64(first + slot)] + terms.discount * ahead
        return int(count)
    if len(terms.dense) and count:
        width = terms.dense.shape[1]
        nearby = worth[count:]
        for slot in range(width):
            nearby[slot] = values[np.uint32(graph.neighbours[np.uint64(row + slot)])]
        for place in range(count):
            choice = np.uint64(first + place)
            ahead = terms.discount * 0
            for slot in range(width):
                ahead += terms.dense[choice, slot] * nearby[slot]
            worth[place] = terms.reward[choice] + terms.discount * ahead
        return int(count)
    for place in range(count):
        choice = np.uint64(first + place)
        ahead, _ = _expected(graph, terms, values, state, row, choice)
        worth[place] = terms.reward[choice] + terms.discount * ahead
    return int(count)


@helper
def best_of(worth: Numbers, count: int, sense: int) -> int:
    """Return the place of the first greatest entry, or the first least if `sense` is −1."""
    place = 0
    best = worth[0]
    for other in range(1, count):
        if (worth[other] > best) if sense > 0 else (worth[other] < best):
            place = other
            best = worth[other]
    return place


@helper
def has_dense_choices(terms: Coefficients) -> bool:
    """Return whether most choices can lead to most neighbours."""
    return len(terms.common) > 0 or len(terms.dense) > 0


@helper
def solved_backup(
    graph: Transitions,
    terms: Coefficients,
    weights: Weights,
    worth: Floats,
    values: Floats,
    state: Any,
) -> Any:
    """Return the backup of a state, repeated for as long as its choice stays put.

    Where choices are dense, staying put is rare, and the plain backup is much quicker.
    """
    if has_weights(weights, state):
        return weighed_backup(graph, weights, values, state)
    rule = np.uint32(graph.rule[state])
    first = graph.first_choice[rule]
    last = graph.first_choice[rule + 1]
    sense = float(terms.sense[rule])
    if first == last:
        return 0.0
    row = graph.first_slot[state]
    best = -inf
    if has_dense_choices(terms):
        count = write_action_values(graph, terms, worth, values, state)
        return worth[best_of(worth, count, terms.sense[rule])]
    for choice in range(first, last):
        ahead, stays = _expected(graph, terms, values, state, row, np.uint64(choice))
        value = terms.reward[np.uint64(choice)] + terms.discount * ahead
        if stays:
            value = _until_it_moves(graph, terms, values, state, choice)
        best = max(best, sense * value)
    return sense * best


@helper
def _until_it_moves(
    graph: Transitions, terms: Coefficients, values: Floats, state: Any, choice: int
) -> Any:
    """Return the value of repeating a choice for as long as it stays put. Never moving loses."""
    ahead = moving = 0.0
    for outcome in range(graph.first_outcome[choice], graph.first_outcome[choice + 1]):
        target = target_of(graph, terms, graph.first_slot[state], np.uint64(outcome))
        if target != state:
            ahead += terms.probability[outcome] * values[target]
            moving += terms.probability[outcome]
    leaving = terms.stop_probability + terms.discount * moving
    if not leaving:
        return -inf * terms.sense[graph.rule[state]]
    return (terms.reward[choice] + terms.discount * ahead) / leaving


@helper
def update(
    graph: Transitions,
    terms: Coefficients,
    weights: Weights,
    worth: Floats,
    values: Floats,
    state: Any,
    relative: float,
) -> Any:
    """Back up a state in place; return how far it moved, less `relative` of its value."""
    value = solved_backup(graph, terms, weights, worth, values, state)
    change = abs(value - values[state]) - relative * abs(value)
    values[state] = value
    return change


@adaptive
def _back_up(
    graph: Transitions,
    terms: Coefficients,
    worth: Floats,
    values: Floats,
    relative: float,
    absolute: float,
    out: Floats,
    policy: Ints,
    low: int,
    high: int,
) -> tuple[float, float]:
    largest = excess = 0.0
    for state in range(low, high):
        count = write_action_values(graph, terms, worth, values, state)
        place = best_of(worth, count, terms.sense[np.uint32(graph.rule[state])]) if count else -1
        best = worth[place] if count else 0.0
        change = abs(best - values[state])
        if not change < inf:
            return inf, inf
        largest = max(largest, change)
        allowed = relative * abs(values[state]) + absolute
        if change > excess * allowed:
            excess = change / allowed
        policy[state] = place
        if len(out):
            out[state] = best
    return largest, excess


@adaptive
def _write_all(
    graph: Transitions, terms: Coefficients, worth: Numbers, values: Numbers, low: int, high: int
) -> None:
    for state in range(low, high):
        write_action_values(graph, terms, worth[graph.first_pair[state] :], values, state)


@helper
def _best_flagged(worth: Numbers, flags: Flags, sense: int) -> int:
    """Do as `best_of` among the entries that are flagged."""
    place = -1
    for other in range(len(flags)):
        if flags[other] and (place < 0 or sense * (worth[other] - worth[place]) > 0):
            place = other
    return place


@helper
def _any(flags: Flags) -> bool:
    found = False
    for flag in flags:
        found |= flag
    return found


@adaptive
def _compare(
    graph: Transitions,
    terms: Coefficients,
    worth: Numbers,
    values: Numbers,
    best: Numbers,
    policy: Ints,
    ties: Flags,
    slack: Numbers,
    low: int,
    high: int,
) -> Any:
    change = terms.discount * 0
    for state in range(low, high):
        own = ties[graph.first_pair[state] : graph.first_pair[state + 1]]
        if terms.terminal[state] or (len(ties) and not _any(own)):
            continue
        count = write_action_values(graph, terms, worth, values, state)
        sense = int(terms.sense[graph.rule[state]])
        place = _best_flagged(worth, own, sense) if len(ties) else best_of(worth, count, sense)
        for other in range(len(own)):
            own[other] &= abs(worth[other] - worth[place]) <= slack[state]
        change = max(change, abs(worth[place] - values[state]))
        if len(best):
            best[state] = worth[place]
        if len(policy):
            policy[state] = place
    return change


@adaptive
def _improve(
    graph: Transitions,
    terms: Coefficients,
    worth: Numbers,
    values: Numbers,
    policy: Ints,
    margin: Numbers,
    bonus: Numbers,
    side: int,
    start: int,
    stop: int,
    step: int,
) -> Any:
    most = terms.discount * 0
    for state in range(start, stop, step):
        if terms.sense[graph.rule[state]] != side or policy[state] < 0:
            continue
        place = best_of(worth, write_action_values(graph, terms, worth, values, state), side)
        gain = side * (worth[place] - worth[policy[state]])
        if gain > margin[state]:
            most = max(most, gain)
            policy[state] = place
        value = worth[policy[state]] + bonus[state]
        if side * (value - values[state]) > margin[state]:
            values[state] = value
    return most
