"""Where a Markov chain ends up: its closed classes, their periods and its limit."""

import math
from functools import cached_property
from typing import Any

import numpy as np

from solvers.markov.chains import MarkovChain
from solvers.mdp.model import offsets
from solvers.numerics.linear import solve_matrix
from solvers.numerics.recurrence import closed_classes, heaviest
from solvers.numerics.searches import UNREACHABLE, NeighbourTable, distances
from solvers.support.errors import LimitError
from solvers.support.jit import adaptive
from solvers.support.numbers import SUM_TOLERANCE, Flags, Floats, Ints

SETTLING_STEPS = 200
"""The steps for which a chain is followed to find a likely state in each closed class."""


class LongRun:
    """The closed classes of a chain. `sizes` says how many states each of its own stands for."""

    def __init__(self, chain: MarkovChain, sizes: Floats) -> None:
        self.chain = chain
        self.sizes = sizes
        self.is_even = chain.surely_keeps(sizes)
        """Whether the chain keeps an even spread, as on a group. Then no state is transient."""
        self.closed_class: Ints = np.zeros(len(chain), np.int32)
        """By state: its closed class, counted from 0, or −1 if it is transient."""
        if self.is_even:
            self._depth = distances(chain.ways, np.arange(len(chain)) == 0)
            if self._depth.max() < UNREACHABLE:
                return
        label = closed_classes(chain.ways)
        is_closed = label >= 0
        _, first, numbers = np.unique(label[is_closed], return_index=True, return_inverse=True)
        self.closed_class[~is_closed] = -1
        self.closed_class[is_closed] = numbers
        is_root = np.zeros(len(chain), bool)
        is_root[np.flatnonzero(is_closed)[first]] = True
        self._depth = distances(chain.ways, is_root)

    @cached_property
    def is_closed(self) -> Flags:
        """By state: whether it is in a closed class."""
        return self.closed_class >= 0

    @cached_property
    def periods(self) -> Ints:
        """The period of each closed class."""
        periods = np.zeros(self.closed_class.max() + 1, np.int64)
        _write_periods(self.chain.ways, self.closed_class, self._depth, periods)
        return periods

    def classes_reached(self, starts: Flags) -> Ints:
        """Return the closed classes that the chain can enter from `starts`."""
        if len(self.periods) == 1:
            return np.zeros(1, np.int64)
        backward = MarkovChain(self.chain.matrix.T.tocsr())
        is_reached = distances(backward.ways, starts) < UNREACHABLE
        return np.unique(self.closed_class[is_reached & self.is_closed])

    def limit(self, starts: Floats) -> Floats:
        """Return the mean distribution in the long run: for each start, or one for all of them."""
        stationary = self._stationary()[:, None]
        if not self.closed_class.max():
            return stationary
        return np.asarray(stationary * self._absorbed(starts)[self.closed_class])

    def least_distance(self, now: Floats, limit: Floats) -> float:
        """Return a distance from `limit` that `now` never goes below, however long it walks.

        The phases of a periodic class only hand their mass on, and so keep any excess of it.
        """
        if self.periods.max() == 1:
            return 0.0
        excess = self._phase_sums @ (now - limit)
        return float(np.maximum(excess, 0).sum(axis=0).max())

    @cached_property
    def _phase_sums(self) -> Any:
        """The matrix that adds up each phase of each closed class."""
        from scipy import sparse

        states = np.flatnonzero(self.is_closed)
        number = self.closed_class[states]
        phase = offsets(self.periods)[number] + self._depth[states] % self.periods[number]
        columns = (np.ones(len(states)), phase, offsets(self.is_closed.view(np.int8)))
        return sparse.csc_array(columns, (self.periods.sum(), len(self.chain)))

    def _absorbed(self, starts: Floats) -> Floats:
        """Return, by closed class and start, the probability of ending up there."""
        from scipy import sparse

        closed = np.flatnonzero(self.is_closed)
        shape = self.closed_class.max() + 1, len(self.chain)
        by_class = sparse.csr_array(
            (np.ones(len(closed)), (self.closed_class[closed], closed)), shape
        )
        mass: Floats = by_class @ starts
        is_transient = ~self.is_closed
        if not is_transient.any():
            return mass
        leaving = by_class @ self.chain.matrix[is_transient].T
        if starts.shape[1] <= len(mass):  # A system is solved for each start, or for each class.
            return np.asarray(
                mass + leaving @ _visits(self.chain, is_transient, starts[is_transient])
            )
        return mass + _endings(self.chain, is_transient, leaving.toarray()) @ starts[is_transient]

    def _stationary(self) -> Floats:
        """Return the stationary distribution of each closed class, side by side."""
        weights = self.sizes * self.is_closed
        if not (self.is_even or self.chain.keeps(weights)):
            weights = self._visits_between_returns(weights)
        totals = np.bincount(self.closed_class + 1, weights)[self.closed_class + 1]
        return np.asarray(weights / np.where(self.is_closed, totals, 1))

    def _visits_between_returns(self, guess: Floats) -> Floats:
        """Count the visits between two returns to one state, which had better be a likely one."""
        arrivals = self.chain.matrix.T
        for _ in range(SETTLING_STEPS):
            guess = (guess + arrivals @ guess) / 2
        visits = np.zeros(len(guess))
        visits[heaviest(self.closed_class, guess)] = 1
        others = self.is_closed & (visits == 0)
        if others.any():
            visits[others] = _visits(self.chain, others, (arrivals @ visits)[others, None])[:, 0]
        return visits


def _visits(chain: MarkovChain, among: Flags, entering: Floats) -> Floats:
    """Return the expected visits to each state `among`, for each column of mass that enters."""
    moving = _moves(chain, among)
    leaving = moving.sum(axis=1)
    arrivals = moving[:, among].T.tocsr()
    visits = np.zeros(entering.shape)
    for column in np.flatnonzero(entering.any(axis=0)):
        visits[:, column] = solve_matrix(leaving, arrivals, entering[:, column])
    escaped = moving[:, ~among].sum(axis=1) @ visits
    entered = entering.sum(axis=0)
    if not (abs(escaped - entered) <= SUM_TOLERANCE * entered).all():
        raise _too_slow()
    return visits


def _endings(chain: MarkovChain, among: Flags, exits: Floats) -> Floats:
    """From the chance that each state `among` takes each exit next, return that it ever does."""
    moving = _moves(chain, among)
    onward = moving[:, among]
    endings = np.array([solve_matrix(moving.sum(axis=1), onward, each) for each in exits])
    if not (abs(endings.sum(axis=0) - 1) <= SUM_TOLERANCE).all():
        raise _too_slow()
    return endings


def _moves(chain: MarkovChain, among: Flags) -> Any:
    """Return the rows of some states, without what stays put.

    Adding up what leaves a state is more accurate than taking what stays from 1.
    """
    from scipy import sparse

    return (chain.matrix - sparse.diags_array(chain.matrix.diagonal())).tocsr()[among]


def _too_slow() -> LimitError:
    return LimitError("The walk is too slow for floats to find its long-run distribution.")


@adaptive
def _write_periods(ways: NeighbourTable, closed_class: Ints, depth: Ints, periods: Ints) -> None:
    """Write each class's greatest common divisor of what an edge adds to the way to its root."""
    for state in range(len(depth)):
        number = closed_class[state]
        if number < 0 or periods[number] == 1:
            continue
        for place in range(ways.first_slot[state], ways.first_slot[state + 1]):
            detour = depth[ways.neighbours[place]] + 1 - depth[state]
            if detour != 0 and detour != periods[number]:
                periods[number] = math.gcd(periods[number], detour)
