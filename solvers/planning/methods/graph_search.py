"""Sure moves that all cost: the values are the lengths of shortest paths."""

import numpy as np

from solvers.mdp.model import offsets
from solvers.numerics.vectors import CACHED, Margin
from solvers.planning.methods.shape import Shape
from solvers.planning.process import Process
from solvers.planning.process.backups import Residual, residual_of
from solvers.planning.process.rewrites import pair_table
from solvers.support.numbers import Floats
from solvers.support.threads import stretches

WORTH_SCIPY = 2000
"""Below this many states, importing SciPy takes longer than any other method."""


def shortest_paths(shape: Shape, values: Floats, goal: Margin) -> Residual | None:
    """Count the moves where they cost alike, and otherwise run Dijkstra's search."""
    process = shape.process
    guess = guess_from_distances(shape)
    residual = residual_of(process, guess, goal)
    if residual.largest > process.rounding_error(guess):
        if process.stop_probability or process.has_opponent or len(process) < WORTH_SCIPY:
            return None
        guess = _dijkstra(process)
        residual = residual_of(process, guess, goal)
    values[:] = guess
    return residual


def guess_from_distances(shape: Shape) -> Floats:
    """Guess the values from the distances and the cost of a step at the last state.

    The guess is exact for sure moves of one cost. Otherwise it errs low, since a sweep carries
    good news all the way out from the goal, but bad news only one step.
    """
    process = shape.process
    graph = process.graph
    values = np.zeros(len(process))
    last_moving = len(process) - 1 - np.argmin(process.terminal[::-1])
    rule = graph.rule[last_moving]
    first, last = graph.first_choice[rule : rule + 2]
    reward = process.reward[first:last].mean()
    if reward >= 0:
        return values
    ends = graph.first_outcome[first : last + 1]
    likeliest = np.maximum.reduceat(process.probability[: ends[-1]], ends[:-1])
    progress_per_step = likeliest.min() ** 2  # Squared, so that the guess errs low.
    steps = np.arange(shape.depth + 2) / progress_per_step
    if process.stop_probability:
        steps[-1] = np.inf  # For the states that cannot get there.
        steps = (1 - process.discount**steps) / process.stop_probability
    by_distance = reward * steps + 0.0  # Adding turns −0 into 0.
    for low, high in stretches(len(process), CACHED):  # In pieces, since NumPy widens the indices.
        np.take(by_distance, shape.distance[low:high], out=values[low:high], mode="clip")
    return values


def _dijkstra(process: Process) -> Floats:
    from scipy.sparse import csgraph, csr_array

    rows = pair_table(process)
    count = len(process)
    # A move that ends may also pay, so all of those are made dearer alike.
    prize = max(rows.reward.max(), 0)
    costs = prize * process.terminal[rows.target] - rows.reward
    order = np.argsort(rows.target, kind="stable")
    first = offsets(np.bincount(rows.target, minlength=count)).astype(np.int32)
    backwards = csr_array((costs[order], rows.owner[order].astype(np.int32), first), (count, count))
    paid = csgraph.dijkstra(backwards, indices=np.flatnonzero(process.terminal), min_only=True)
    return np.where(process.terminal, 0, prize - paid)
