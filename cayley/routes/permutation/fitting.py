"""Pattern tables whose sum predicts how far a state is from a goal.

This is Monte Carlo prediction with the tables as linear features (Sutton and Barto, 9.3): along
random walks away from the goals, each step moves the sum towards how far the walk has come. Entries
with the same signature share a weight, so that a symmetric puzzle learns from far fewer walks.

Only +, −, ×, ÷ and square roots are used, in a fixed order, so all machines get the same tables.
"""

import math

import numpy as np
from numpy.typing import NDArray

from cayley.routes.permutation.patterns import (
    FIRST,
    FIRST_STRIDE,
    OFFSET,
    SECOND,
    SECOND_STRIDE,
    THIRD,
    PatternTables,
)
from cayley.routes.permutation.words import ShortWords
from solvers.support.jit import kernel
from solvers.support.numbers import Floats, Ints
from solvers.support.progress import report

__all__ = ["fit"]

Singles = NDArray[np.float32]

ROUND = 1 << 23
"""The look-ups between two returns to Python, where Ctrl-C is heard."""
STATES_PER_WEIGHT = 200
"""More states than this for each weight shorten no routes."""
CACHED_WEIGHTS = 300_000
"""With this many weights, most miss the processor's cache, and a look-up takes twice as long."""
STEP_SIZE = 1.0
"""How far the sum moves at the first step. AdaGrad and a linear decay then shrink it."""


def fit(tables: PatternTables, horizon: int, most_lookups: float) -> Floats:
    """Return a value for each entry, from walks of `horizon` moves, whose ends are worth 1."""
    pieces = tables.pieces
    puzzle = pieces.puzzle
    distinct, weight_of = np.unique(tables.signatures(), return_inverse=True)
    weight_of = weight_of.astype(np.int32)
    # Each weight, beside the sum of the squared errors that it has seen.
    weights = np.tile(np.array([0, 1], dtype=np.float32), (len(distinct), 1))

    follow = ShortWords(puzzle.backwards, keep_ties=True).follow
    rng = np.random.default_rng(0)
    lookups = len(tables.lookups)
    walks = 1 + ROUND // (horizon * lookups)
    most_lookups /= 1 + min(len(distinct) / CACHED_WEIGHTS, 1)
    rounds = math.ceil(min(STATES_PER_WEIGHT * len(distinct) * lookups, most_lookups) / ROUND)
    for done in range(rounds):
        report("Fitting tables", done, rounds)
        starts = pieces.homes[rng.integers(len(pieces.homes), size=walks)]
        moves = _choose_moves(follow, rng.integers(np.iinfo(np.int32).max, size=(walks, horizon)))
        shares = puzzle.costs[moves].cumsum(axis=1) / (horizon * puzzle.costs.mean())
        # The last moves of a walk leave little trace in the tables, so the targets level off.
        shortfalls = np.maximum(1 - shares, 0)
        targets = -(shortfalls * shortfalls).astype(np.float32)
        states = _walk(starts, moves, pieces.preimages)
        step_size = np.float32(STEP_SIZE * (1 - done / rounds) / lookups)
        _learn(states, targets.ravel(), tables.lookups, weight_of, weights, step_size)
    return np.asarray(weights[weight_of, 0], dtype=np.float64)


@kernel
def _choose_moves(follow: Ints, draws: Ints) -> Ints:
    """Replace each row of random numbers by a walk with no wasteful part, and return them."""
    allowed = np.empty(follow.shape[1], dtype=np.int64)
    for walk in range(len(draws)):
        node = 0
        for step in range(draws.shape[1]):
            count = 0
            for move in range(follow.shape[1]):
                allowed[count] = move
                count += follow[node, move] >= 0
            if count:
                draws[walk, step] = allowed[draws[walk, step] % count]
            else:
                draws[walk, step] %= len(allowed)
            node = max(follow[node, draws[walk, step]], 0)
    return draws


@kernel
def _walk(starts: Ints, moves: Ints, images: Ints) -> Ints:
    """Return the state after each move of each walk. Overwrites `starts`."""
    states = np.empty((moves.size, starts.shape[1]), dtype=starts.dtype)
    for walk in range(len(moves)):
        for step in range(moves.shape[1]):
            for piece in range(starts.shape[1]):
                starts[walk, piece] = images[moves[walk, step], starts[walk, piece]]
                states[walk * moves.shape[1] + step, piece] = starts[walk, piece]
    return states


@kernel
def _learn(
    states: Ints,
    targets: Singles,
    lookups: Ints,
    weight_of: Ints,
    weights: Singles,
    step_size: np.float32,
) -> None:
    """Move each state's sum towards its target, by a step of AdaGrad."""
    active = np.empty(len(lookups), dtype=np.uint32)
    for row in range(len(states)):
        state = states[row]
        for number in range(len(lookups)):
            entry = np.int64(lookups[number, OFFSET]) + state[np.uint32(lookups[number, THIRD])]
            entry += state[np.uint32(lookups[number, FIRST])] * lookups[number, FIRST_STRIDE]
            entry += state[np.uint32(lookups[number, SECOND])] * lookups[number, SECOND_STRIDE]
            active[number] = weight_of[np.uint64(entry)]
        error = targets[row]
        for number in range(len(active)):
            error -= weights[active[number], 0]
        for number in range(len(active)):
            weight = active[number]
            weights[weight, 1] += error * error
            weights[weight, 0] += step_size * error / np.sqrt(weights[weight, 1])
