"""Value iteration with sweeps out from the goal, over-relaxed and then mixed."""

from math import inf

import numpy as np

from solvers.numerics.anderson import Anderson
from solvers.numerics.vectors import Margin
from solvers.planning.methods.graph_search import guess_from_distances
from solvers.planning.methods.shape import Shape
from solvers.planning.methods.sweeps import Sweeper
from solvers.planning.process.backups import Residual, residual_of
from solvers.support.numbers import Floats
from solvers.support.progress import report

MOST_SWEEPS = 250
"""Past this, mixing has not found the slow modes."""
STALL = 16
"""So many sweeps without progress are evidence against the method."""
SHALLOW = 50
"""Up to this depth, sweeps are slow for a few reasons only, which mixing removes."""
DEEP = 25
"""Past this depth, a layer leans mostly on its neighbours, and bears more over-relaxation."""
STALE_WHEN_DEEP = 0.45
STALE_WHEN_SHALLOW = 0.25
"""The most stale chance to make up for. At a half sweeps would diverge, and well before that in a
shallow graph, whose layers lean on themselves."""
OVERSHOOT = 3
"""If so many sweeps have made the change greater, they are stretching it too far …"""
EASING = 0.8
"""… and the stretch is cut to this share."""
BEFORE_EASING = 2 * OVERSHOOT + 2
"""In so many first sweeps the change may grow with no fault of the stretch."""
WIDE = 5
"""With more neighbours to a state, a sweep costs more than mixing does."""
SLOW_WHEN_WIDE = 0.55
SLOW_WHEN_NARROW = 0.7
"""The contraction of a sweep from which mixing pays. It costs as much as a sweep of narrow rows."""
WARM_UP = 3
LAYERS_PER_SWEEP = 5
"""The first sweeps carry news outwards, and tell nothing yet about the rate."""


def accelerated_value_iteration(shape: Shape, values: Floats, goal: Margin) -> Residual | None:
    """Sweep until the change is within `goal`, or stops falling."""
    process = shape.process
    sweeper = Sweeper(process, shape.distance)
    if not (process.deterministic or len(process.terms.dense)):
        sweeper.over_relax(STALE_WHEN_DEEP if shape.depth > DEEP else STALE_WHEN_SHALLOW)
    slow = SLOW_WHEN_WIDE if process.breadth > WIDE else SLOW_WHEN_NARROW
    warm_up = WARM_UP + shape.depth // LAYERS_PER_SWEEP
    may_mix = shape.depth <= SHALLOW and not process.deterministic
    mixer = None
    changes: list[float] = []
    while len(changes) < MOST_SWEEPS:
        report("Sweeping", len(changes))
        change = sweeper.sweep(values, goal.relative)
        changes.append(change)
        if change <= goal.absolute:
            residual = residual_of(process, values, goal)
            if residual.excess <= 1:
                return residual
        if _has_stalled(changes, shape.depth) or not change < inf:
            break
        if mixer:
            mixer.mix(values)
        elif may_mix and len(changes) > warm_up and _is_slower_than(changes, slow):
            mixer = Anderson(values)
        if not mixer and _overshoots(changes):
            sweeper.stale *= EASING
    if not (changes[-1] <= changes[0] and np.isfinite(values).all()):
        values[:] = guess_from_distances(shape)
    return None


def _has_stalled(changes: list[float], depth: int) -> bool:
    """Return whether the change has stopped falling, though news has had time to get out."""
    return len(changes) > min(depth, SHALLOW) + STALL and not changes[-1] < changes[-STALL]


def _is_slower_than(changes: list[float], contraction: float) -> bool:
    """Return whether the last two sweeps together contracted by less than this each."""
    return changes[-1] > contraction**2 * changes[-3]


def _overshoots(changes: list[float]) -> bool:
    return len(changes) > BEFORE_EASING and changes[-1] > changes[-1 - OVERSHOOT]
