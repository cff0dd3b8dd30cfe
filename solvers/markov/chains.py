"""Markov chains, and one step of their distributions. Those are columns, one for each start."""

import math
from functools import cached_property
from typing import Any

import numpy as np

from solvers.formats.matrices import choice_matrix
from solvers.mdp.model import TERMINAL, Model
from solvers.numerics.searches import NeighbourTable
from solvers.support.errors import InputError
from solvers.support.jit import adaptive, sealed
from solvers.support.numbers import Flags, Floats, Ints
from solvers.support.threads import stretches, threaded

EVEN = 1e-13
"""A relative change in a probability that rounding can explain."""
CLEAR_OF_ROUNDING = 10
"""A flow this many times the rounding of all the states together cannot hide in it."""
NO_MASS = 1e-17
"""A probability that is lost in rounding when it is added to 1."""
MOST_SQUARINGS = 64
"""Others' turns that last for 2⁶⁴ moves are taken to go on for ever."""
FEWEST_COMPILED = 200_000
"""From this many edges, a compiled step on threads gains more than it takes to load."""
BLOCK = 1 << 17
"""The states that one thread takes at a time. It is fixed, so that sums are the same on any."""


class MarkovChain:
    """A chain given by its sparse matrix, whose rows add to 1."""

    def __init__(self, matrix: Any) -> None:
        self.matrix = matrix

    def __len__(self) -> int:
        return int(self.matrix.shape[0])

    @cached_property
    def ways(self) -> NeighbourTable:
        """The edges, for searches."""
        first = self.matrix.indptr.astype(np.int64)
        targets = self.matrix.indices.astype(np.int32)
        return NeighbourTable(sealed(first), sealed(targets), np.ones(len(targets), bool))

    @cached_property
    def arrivals(self) -> Any:
        """The transpose of the matrix."""
        return self.matrix.T

    def step(self, now: Floats, limit: Floats) -> tuple[Floats, float]:
        """Return the distributions a step after `now`, and their distance from `limit`."""
        later = self.arrivals @ now
        return later, total_variation_distance(later, limit)

    def keeps(self, weights: Floats) -> bool:
        """Return whether `weights` are stationary, as far as rounding shows."""
        return bool((abs(self.arrivals @ weights - weights) <= EVEN * weights).all())

    def surely_keeps(self, weights: Floats) -> bool:
        """Return whether they are stationary, with no leak so slow that rounding could hide it."""
        least_flow = self.matrix.data.min() * weights.min() / weights.max()
        return bool(least_flow > CLEAR_OF_ROUNDING * EVEN * len(self)) and self.keeps(weights)


class PermutationChain(MarkovChain):
    """A chain that applies one of a few permutations at random, as a walk on a group does."""

    def __init__(self, images: Ints, preimages: Ints, probabilities: Floats) -> None:
        """`images` and `preimages` are states × permutations."""
        self.images = images
        self.preimages = preimages
        self.probabilities = probabilities

    def __len__(self) -> int:
        return len(self.images)

    @cached_property
    def matrix(self) -> Any:
        matrix = self._with_rows(self.images).copy()
        matrix.sum_duplicates()
        return matrix

    @cached_property
    def arrivals(self) -> Any:
        return self._with_rows(self.preimages)

    @cached_property
    def ways(self) -> NeighbourTable:
        """The edges backwards, which have the same cycles. A search then goes in order of state."""
        first = np.arange(0, self.images.size + 1, self.images.shape[1])
        sources = sealed(self.preimages.ravel())
        return NeighbourTable(sealed(first), sources, np.ones(len(sources), bool))

    def step(self, now: Floats, limit: Floats) -> tuple[Floats, float]:
        if now.shape[1] > 1 or self.images.size < FEWEST_COMPILED:
            return super().step(now, limit)
        later = np.empty_like(now)
        arrays = self.preimages, self.probabilities, now.ravel(), limit.ravel(), later.ravel()
        sums = threaded(lambda ends: _gather(*arrays, *ends), stretches(len(self), BLOCK))
        return later, math.fsum(sums) / 2

    def surely_keeps(self, weights: Floats) -> bool:
        return bool((weights == weights[0]).all())

    def _with_rows(self, columns: Ints) -> Any:
        from scipy import sparse

        # The narrowest signed type that fits, or SciPy would widen the columns to match.
        first = self.ways.first_slot.astype(np.min_scalar_type(-1 - columns.size))
        rows = np.tile(self.probabilities, len(self)), columns.ravel(), first
        return sparse.csr_array(rows, (len(self), len(self)))


def chain_of(model: Model) -> MarkovChain:
    """Return the chain of a model with one choice in each state. Terminal states stay put."""
    by_slot = shared_probabilities(model)
    if by_slot is not None:
        images = model.neighbours.reshape(-1, model.width)
        if not by_slot.all():
            images = np.ascontiguousarray(images[:, by_slot > 0])
        preimages = np.full(images.shape, -1, np.int32)
        states = np.arange(len(model), dtype=np.int32)
        for image, preimage in zip(images.T, preimages.T, strict=True):
            preimage[image] = states
        if preimages.min() >= 0:
            return PermutationChain(images, preimages, by_slot[by_slot > 0])
    return MarkovChain(choice_matrix(model).transitions)


def shared_probabilities(model: Model) -> Floats | None:
    """Return the probability of each slot, if that is the same in every state."""
    rules = model.rules
    if not model.width or TERMINAL in model.turn:
        return None
    rule = np.repeat(np.arange(len(rules.turn)), np.diff(rules.first_outcome[rules.first_choice]))
    table = np.zeros((len(rules.turn), model.width))
    np.add.at(table, (rule, rules.slot), rules.probability)
    used = table[np.bincount(model.rule, minlength=len(rules.turn)) > 0]
    return np.asarray(used[0]) if (abs(used - used[0]) <= EVEN * used[0]).all() else None


def censored(chain: MarkovChain, seen: Flags) -> tuple[MarkovChain, Any]:
    """Return the chain on only the states `seen`, and where among them each state first arrives."""
    from scipy import sparse

    hidden_moves = sparse.diags_array(~seen * 1.0) @ chain.matrix
    onward = sparse.csr_array(sparse.diags_array(seen * 1.0) + hidden_moves)
    for _ in range(MOST_SQUARINGS):
        if not onward[:, ~seen].sum(axis=1).max() > NO_MASS:
            arrivals = onward[:, seen]
            return MarkovChain(sparse.csr_array(chain.matrix[seen] @ arrivals)), arrivals
        onward = onward @ onward
    raise InputError("The walk can go on for ever without a turn of the agent, so it has no steps.")


def total_variation_distance(distributions: Floats, limit: Floats) -> float:
    """Return the greatest distance of any of `distributions` from its limit."""
    excess = distributions - limit
    return float(np.abs(excess, out=excess).sum(axis=0).max() / 2)


@adaptive
def _gather(
    preimages: Ints,
    probabilities: Floats,
    now: Floats,
    limit: Floats,
    later: Floats,
    low: int,
    high: int,
) -> float:
    """Write the mass that arrives in each state to `later`, and add up its gaps to `limit`."""
    difference = 0.0
    for signed in range(low, high):
        state = np.uint32(signed)  # Unsigned indices skip the test for wrapping round.
        mass = 0.0
        for move in range(len(probabilities)):
            mass += probabilities[move] * now[np.uint32(preimages[state, move])]
        later[state] = mass
        difference += abs(mass - limit[state])
    return difference
