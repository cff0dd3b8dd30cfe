"""Value iteration in a window that moves out from the goal.

A sweep in order of distance carries news all the way out, but every slip backwards reads a stale
value. Plain sweeps so take as many rounds as a long episode has slips. Here each sweep takes in
one more layer of states, and leaves out the layers that have settled. If the policy drifts
towards the goal, a layer settles after a number of sweeps that does not grow with the depth.
Every step is an ordinary backup, so the iteration cannot diverge.
"""

import numpy as np

from solvers.numerics.vectors import Margin
from solvers.planning.methods.components import solve_block, steps_in_a_call
from solvers.planning.methods.shape import Shape
from solvers.planning.methods.sweeps import layer_bounds
from solvers.planning.process import Coefficients, Transitions
from solvers.planning.process.backups import Residual, residual_of, update
from solvers.planning.process.payoffs import next_to_terminal
from solvers.planning.process.renumbering import renumbered
from solvers.planning.process.weights import Weights, can_unroll, weights_of
from solvers.support.jit import Tiered, sealed
from solvers.support.numbers import Floats, Ints
from solvers.support.progress import report
from solvers.support.threads import STRETCH

CORE_LAYERS = 40
"""If the layers round a prize that recurs have not settled by this depth, they feed themselves."""
LARGEST_CORE = 1 / 8
"""The largest share of the states that is worth solving apart."""
SWEEPS_PER_PASS = 30
"""A first pass that takes more than this many sweeps' work may have its states in the wrong order.
A later one gets as much as all before it."""
LAYERS_PER_REPEAT = 16
MOST_REPEATS = 7
"""A window grows deep because a few of its states are slow. Between two sweeps of it all, those
that still move get a sweep of their own for every so many layers, up to this many."""
WEIGHED_SPEED_UP = 6
"""A sweep with tables of weights is about this much quicker than a plain one."""
SETTLED = 1 / 4
"""A layer settles at this share of the goal, since the layers beyond will still move a little."""


def wavefront_value_iteration(shape: Shape, values: Floats, goal: Margin) -> Residual | None:
    """Move the window out, again and again, until that has cost as much as policy iteration would.

    The rate of progress is no guide: a few slow states can hold up the residual for many passes.
    """
    process = shape.process
    layers = layer_bounds(shape.distance)
    order = np.arange(len(process), dtype=np.int32)
    ranked = shape
    # Where time counts, a best action leads to greater values on the whole.
    values_give_order = process.stop_probability or shape.payoffs.cost > 0
    prize_recurs = shape.prizes is not None and not next_to_terminal(process)[shape.prizes].all()
    spent = 0.0
    patience = shape.patience
    if values_give_order and can_unroll(process):  # Else plateaus creep, however cheap a sweep is.
        patience *= WEIGHED_SPEED_UP
    while spent < patience:
        budget = max(SWEEPS_PER_PASS, min(spent, patience - spent)) * len(process)
        ranked_values = values[order]
        backups = _pass(ranked, ranked_values, goal, layers, budget, prize_recurs)
        values[order] = ranked_values
        spent += 1 + backups / len(process)
        residual = residual_of(process, values, goal)
        if residual.excess <= 1:
            return residual
        if values_give_order:
            # Renumbering keeps the window together in memory, which makes it several times faster.
            best_first = np.argsort(-ranked_values, kind="stable").astype(np.int32)
            order = order[best_first]
            ranked = Shape(renumbered(ranked.process, best_first), shape.always_finishes)
    return None


def _pass(
    shape: Shape, values: Floats, goal: Margin, layers: Ints, budget: float, prize_recurs: bool
) -> int:
    """Move the window from the first of `layers` towards the last; return the backups made."""
    process = shape.process
    moving = np.empty(len(process), np.int32)
    slide = _SLIDE.for_steps(steps_in_a_call(shape))
    tables = process.graph, process.terms, weights_of(process)
    given = *tables, process.scratch(), values, moving, sealed(layers)
    limits = goal.times(SETTLED)
    core = layers[: CORE_LAYERS + 1]
    backups_to_cross_core = int(core.sum())  # If no layer settles, and the window only grows.
    low, high, backups = slide(*given, 0, 0, *limits, backups_to_cross_core)
    if prize_recurs and low <= 1 and core[-1] < LARGEST_CORE * len(process):
        solve_block(shape, np.arange(core[-1]), values, limits)
    while low < len(layers) - 1 and backups < budget:
        report("Sweeping", layers[low], len(process))
        low, high, more = slide(*given, low, high, *limits, min(STRETCH, len(process)))
        backups += more
    return int(backups)


def _slide(
    graph: Transitions,
    terms: Coefficients,
    weights: Weights,
    worth: Floats,
    values: Floats,
    moving: Ints,
    layers: Ints,
    low: int,
    high: int,
    relative: float,
    absolute: float,
    budget: int,
) -> tuple[int, int, int]:
    """Sweep the window of layers low … high − 1 as it moves; return its ends and the backups."""
    backups = 0
    while low < len(layers) - 1 and backups < budget:
        repeats = min((high - low) // LAYERS_PER_REPEAT, MOST_REPEATS)
        high = min(high + 1 + repeats, len(layers) - 1)
        count = 0
        for state in range(layers[low], layers[high]):
            change = update(graph, terms, weights, worth, values, np.uint32(state), relative)
            moving[np.uint32(count)] = state
            count += change > absolute
        for _ in range(repeats):
            for state in moving[:count]:
                update(graph, terms, weights, worth, values, np.uint32(state), relative)
        backups += layers[high] - layers[low] + repeats * count

        quiet = low
        while quiet < high and (count == 0 or layers[quiet + 1] <= moving[0]):
            quiet += 1
        # A quiet layer has settled only if the next, which it read stale, is quiet too.
        low = quiet if quiet == len(layers) - 1 else max(low, quiet - 1)
    return low, high, backups


_SLIDE = Tiered(_slide)
