"""Relative value iteration by Gauss–Seidel sweeps, which find the gain as they go.

A sweep in place covers more steps from some states than from others. So beside each value is the
expected time over which it was earned. At one *home* state, the rise in value over the rise in time
is what the gain lacks, and the times tell what the new gain does to every other value.

Values that are too high fall only by the difference of two gains a step, which can take for ever,
while values that are too low are soon raised from next door. So when progress stalls, the sweeps
start again from where the most is earned, with every other state far too low.
"""

from collections.abc import Iterator
from itertools import count
from math import inf

import numpy as np

from solvers.mdp.model import offsets
from solvers.numerics.anderson import Anderson
from solvers.numerics.searches import distances, in_order, places_in
from solvers.planning.criteria.average.bounds import Accuracy, RelativeValues, certify, rounding
from solvers.planning.criteria.average.components import Components
from solvers.planning.process import Coefficients, Transitions
from solvers.planning.process.backups import best_of, target_of, write_action_values
from solvers.planning.process.searches import links
from solvers.support.jit import adaptive
from solvers.support.numbers import Flags, Floats, Ints
from solvers.support.progress import report
from solvers.support.threads import in_blocks, stretches

METHOD = "relative value iteration"
SWEEPS_PER_ROUND = 6
"""A round ends with a new gain and its proof, which cost about two sweeps."""
FEWEST_ROUNDS = 5
"""The first rounds tell little about the pace, or about where the most is earned."""
STEEPNESS = 100
"""On a restart, each move away from home costs this many times the error at the first stall."""
SWEEPS_BY_EXTENT = 20
"""Policy iteration costs about this many sweeps for each move across the graph. Factorising is
cheap if the graph is narrow, and Krylov methods are if it is shallow, so the shorter way counts."""
FIRST_BUDGET = 1000
"""The sweeps allowed without a stall, and so before the graph has been measured."""
MIXING_SWEEPS = 300
"""What is left after this many is taken to be slow modes, however far the answer may be."""
NEAR_ROUNDING = 4
"""An error within this many times the rounding of a backup will fall no further."""


def value_iteration(
    components: Components, accuracy: Accuracy, start: RelativeValues | None, may_restart: bool
) -> RelativeValues:
    """Sweep until `accuracy` is met in half the states, or policy iteration would be quicker."""
    gain = np.zeros(len(components)) if start is None else start.gain
    values = components.process.zeros() if start is None else start.values
    rounds = _rounds(components, gain, values)
    errors: list[float] = []
    # A stall is acted on only below this error: any at first, then that of the first stall, and
    # none once restarts are ruled out. The sweeps then run to the end of their budget.
    restart_below = inf
    budget = FIRST_BUDGET
    for sweeps in count(SWEEPS_PER_ROUND, SWEEPS_PER_ROUND):
        report("Sweeping", sweeps)
        found, rise = next(rounds)
        is_unsolved = _can_improve(components, accuracy, found)
        if sweeps >= budget or components.are_few(is_unsolved):
            break
        errors.append(found.error[is_unsolved].max())
        if errors[-1] >= restart_below or not _has_stalled(errors):
            continue
        if components.process.most_choices == 1:  # One evaluation is all that it takes.
            break

        distance = _distance_to_best_earners(components, found.values, rise)
        budget = SWEEPS_BY_EXTENT * _extent(components, distance)
        if not may_restart or sweeps >= budget:
            restart_below = 0
            continue
        if restart_below == inf:  # From now on, a greater error is of values that still rise.
            restart_below = errors[-1]
        too_low = -STEEPNESS * restart_below * distance
        values = np.where(components.by_state(is_unsolved), too_low, found.values)
        rounds = _rounds(components, found.gain, values)
        errors = []
    return found


def _rounds(
    components: Components, gain: Floats, values: Floats
) -> Iterator[tuple[RelativeValues, Floats]]:
    """Yield the solution after each round, and how much the last sweep raised each value.

    Each component is swept from the greatest of its `values` down, and that first state is home.
    Once the answer is near, only a few slow modes are left, which Anderson's mixing removes.
    """
    order = np.lexsort((-values, components.label)).astype(np.int32)
    place = places_in(order)
    ranked = components if in_order(order) else components.renumbered(order)
    values = values[order]
    times = np.zeros(len(values))
    homes = ranked.least(np.arange(len(values)))
    lowest = np.full(len(ranked), -inf)
    highest = np.full(len(ranked), inf)
    mixer = None
    for sweeps in count(SWEEPS_PER_ROUND, SWEEPS_PER_ROUND):
        _sweep(ranked, gain, values, times, SWEEPS_PER_ROUND - 1)
        values_before = values.copy()
        times_before = times[homes]
        _sweep(ranked, gain, values, times, 1)
        rise = values - values_before

        elapsed = np.maximum(times[homes] - times_before, 1)
        new_gain = np.clip(gain + rise[homes] / elapsed, lowest, highest)
        times -= ranked.by_state(times[homes])
        values -= ranked.by_state(values[homes])
        values -= ranked.by_state(new_gain - gain) * times
        gain = new_gain

        found = certify(components, gain, values[place], METHOD)
        yield found, rise[place]
        lowest = np.maximum(lowest, gain - found.error)
        highest = np.minimum(highest, gain + found.error)
        if mixer:
            mixer.mix(values)
        elif found.is_near or sweeps > MIXING_SWEEPS:
            mixer = Anderson(values)


def _has_stalled(errors: list[float]) -> bool:
    """Return whether the latter half of the rounds has failed to halve the error."""
    return len(errors) >= FEWEST_ROUNDS and errors[-1] > errors[(len(errors) - 1) // 2] / 2


def _can_improve(components: Components, accuracy: Accuracy, found: RelativeValues) -> Flags:
    """Flag the components whose error is too great, and is neither rounding nor overflow."""
    least = rounding(components, found.gain, found.values) * components.clock.moves_per_step
    enough = np.maximum(accuracy.allowed(found.gain), NEAR_ROUNDING * least)
    return np.asarray((enough < found.error) & (found.error < inf))


def _distance_to_best_earners(components: Components, values: Floats, rise: Floats) -> Ints:
    """Return the moves to the state of greatest value among those that rise fastest."""
    middle = (components.greatest(rise) + components.least(rise)) / 2
    is_fast = rise >= components.by_state(middle)
    is_home = np.zeros(len(values), bool)
    is_home[components.argmax(np.where(is_fast, values, -inf))] = True
    return distances(links(components.process), is_home)


def _extent(components: Components, distance: Ints) -> int:
    """Return the lesser of depth and width, in the component where that is most: 2 for a ring."""
    depth = components.greatest(distance) + 1
    return int(np.minimum(depth, components.sizes // depth).max())


def _sweep(
    components: Components, gain: Floats, values: Floats, times: Floats, sweeps: int
) -> None:
    """Sweep the components side by side. The states must be in order of component."""
    process = components.process
    outside = len(process) - components.sizes.sum()
    first = (outside + offsets(components.sizes)).tolist()
    fixed = process.graph, process.terms, components.clock.duration, components.label, gain

    def sweep_some(low: int, high: int) -> None:
        worth = process.scratch()
        base = first[low]
        for _ in range(sweeps):
            for start, stop in stretches(first[high] - base):
                _back_up_in_turn(*fixed, worth, values, times, base + start, base + stop)

    in_blocks(sweep_some, 0, len(components), sweeps * process.breadth * components.sizes.mean())


@adaptive
def _back_up_in_turn(
    graph: Transitions,
    terms: Coefficients,
    duration: Floats,
    label: Ints,
    gain: Floats,
    worth: Floats,
    values: Floats,
    times: Floats,
    low: int,
    high: int,
) -> None:
    """Overwrite each state's value with its backup, and its time with that choice's."""
    for state in range(low, high):
        best = best_of(worth, write_action_values(graph, terms, worth, values, state), 1)
        values[state] = worth[best] - gain[label[state]] * duration[state]
        choice = graph.first_choice[graph.rule[state]] + best
        time = duration[state]
        for signed in range(graph.first_outcome[choice], graph.first_outcome[choice + 1]):
            outcome = np.uint64(signed)
            target = target_of(graph, terms, graph.first_slot[state], outcome)
            time += terms.probability[outcome] * times[target]
        times[state] = time
