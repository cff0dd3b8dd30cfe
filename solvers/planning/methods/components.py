"""Topological value iteration (Dai and Goldsmith, 2007): one strong component at a time.

Each is swept after those that it leads to, so a state on no cycle is backed up just once. Where
sweeps prove slow, policy iteration takes over that component and the next few.
"""

import numpy as np

from solvers.numerics.convergence import work_left
from solvers.numerics.searches import StrongComponents
from solvers.numerics.vectors import Margin, largest
from solvers.planning.methods.policy_iteration import block_policy, optimise_policy, toll
from solvers.planning.methods.shape import Shape
from solvers.planning.process import Coefficients, Transitions
from solvers.planning.process.backups import (
    Residual,
    has_dense_choices,
    residual_of,
    update,
)
from solvers.planning.process.quotient import block_of
from solvers.planning.process.weights import NO_WEIGHTS, Weights
from solvers.support.jit import Tiered, helper, sealed
from solvers.support.numbers import Floats, Ints
from solvers.support.progress import report

SWEEPS_PER_LOOK = 4
"""A large component gets this many sweeps between two looks at their progress."""
BACKUPS_PER_LOOK = 8192
"""A small one gets this many backups, which is what a return to Python costs."""
LEAST_BLOCK = 16_384
MOST_BLOCKS = 64
"""Policy iteration takes blocks large and few enough to outweigh the cost of setting them up."""
TYPICAL_SWEEPS = 10
"""What one call of a kernel is taken to do, in deciding whether to compile it."""


def solve_by_components(shape: Shape, values: Floats, goal: Margin) -> Residual | None:
    """Settle each strong component in turn, if the process decomposes."""
    process = shape.process
    if not (shape.is_acyclic or shape.decomposes):
        return None
    components = shape.components
    given = process.graph, process.terms, NO_WEIGHTS, process.scratch(), values
    stages = sealed(components.order), sealed(components.first)
    current = spent = 0
    # The components from this one on have no values yet, and may well be worth less than 0.
    fresh = 0 if process.reward.min() < 0 and not values.any() else len(components.first)
    before = np.inf
    while True:
        report("Solving components", components.first[current], len(process))
        sweep = _SWEEP.for_steps(steps_in_a_call(shape))
        stalled, sweeps, change = sweep(*given, *stages, current, fresh, *goal, shape.patience)
        if not sweeps:
            return residual_of(process, values, goal)
        fresh = max(fresh, stalled + 1)
        if stalled > current:
            current = stalled
            spent = 0
            before = np.inf
        spent += sweeps
        states = components.order[components.first[current] : components.first[current + 1]]
        target = goal.relative * largest(values[states]) + goal.absolute
        if spent + work_left(before, change, target, sweeps) < shape.patience:
            before = change
            continue

        shape.slow_components.add(current)
        states, current = block_from(components, current)
        if not solve_block(shape, states, values, goal):
            return None
        spent = 0
        before = np.inf


def block_from(components: StrongComponents, component: int) -> tuple[Ints, int]:
    """Return the states of a block that begins with `component`, and the component after it."""
    first = components.first
    size = max(LEAST_BLOCK, len(components.order) // MOST_BLOCKS)
    end = min(int(first[component]) + size, len(components.order))
    after = int(np.searchsorted(first, np.int32(end)))
    return components.order[first[component] : first[after]], after


def solve_block(shape: Shape, states: Ints, values: Floats, goal: Margin) -> bool:
    """Solve for `states` by policy iteration, with the other values fixed; say if that worked."""
    block = block_of(shape.process, states, values)
    guess = np.append(values[states], 0)
    policy = block_policy(block, guess, shape.always_finishes)
    found = optimise_policy(block, policy, guess, goal, toll(shape, goal), shape.always_finishes)
    if not np.isfinite(found).all():
        return False
    values[states] = found[:-1]
    return True


def steps_in_a_call(shape: Shape) -> float:
    """Return about how much work a kernel does that sweeps until it has something to report."""
    return shape.process.outcome_count * (1 if shape.is_acyclic else TYPICAL_SWEEPS)


@helper
def sweeps_before_look(size: int, patience: int) -> int:
    """Return how often a kernel sweeps a component of this size before it reports back."""
    return min(patience, SWEEPS_PER_LOOK + BACKUPS_PER_LOOK // size)


@helper
def _start_low(graph: Transitions, terms: Coefficients, values: Floats, states: Ints) -> None:
    """Start a component at its worst way out.

    A sweep carries good news all the way, but bad news only past one link that closes a cycle.
    """
    worst_value = worst_reward = 0.0
    for state in states:
        rule = graph.rule[state]
        if terms.terminal[state]:
            return
        for choice in range(graph.first_choice[rule], graph.first_choice[rule + 1]):
            worst_reward = min(worst_reward, terms.reward[np.uint64(choice)])
        for slot in range(graph.first_slot[state], graph.first_slot[state + 1]):
            worst_value = min(worst_value, values[np.uint32(graph.neighbours[np.uint64(slot)])])
    for state in states:
        values[state] = worst_value + worst_reward


def _sweep_components(
    graph: Transitions,
    terms: Coefficients,
    weights: Weights,
    worth: Floats,
    values: Floats,
    order: Ints,
    first: Ints,
    start: int,
    fresh: int,
    relative: float,
    absolute: float,
    patience: int,
) -> tuple[int, int, float]:
    """Settle the components from `start` on, until one takes too long.

    Return that one, its sweeps and the last one's change; or no sweeps, if all are settled.
    """
    for component in range(start, len(first) - 1):
        states = order[first[component] : first[component + 1]]
        is_solved_at_once = len(states) == 1 and not has_dense_choices(terms)
        if component >= fresh and not is_solved_at_once:
            _start_low(graph, terms, values, states)
        sweeps = 0
        while True:
            change = 0.0
            for state in states:
                moved = update(graph, terms, weights, worth, values, np.uint32(state), relative)
                change = max(change, moved)
            sweeps += 1
            if is_solved_at_once or change <= absolute:
                break
            if sweeps >= sweeps_before_look(len(states), patience):
                return component, sweeps, change
    return len(first) - 1, 0, 0.0


_SWEEP = Tiered(_sweep_components)
