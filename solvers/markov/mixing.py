"""The distribution of a Markov chain, step by step and in the long run."""

import math
from collections.abc import Iterator
from functools import cached_property
from itertools import count
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from solvers.mdp.model import Model, offsets
from solvers.mdp.states import Classes
from solvers.planning.chains import solve_matrix
from solvers.planning.reading import move_by_move
from solvers.planning.rewrites import listed
from solvers.support.errors import InputError, LimitError
from solvers.support.numbers import Flags, Floats, Ints
from solvers.support.progress import report

DENSE = 2500
"""The most states for which every start is tried, and for which a slow walk is squared."""
MOST_STEPS = 10_000_000
SLACK = 1e-12
"""Rounding must not hide a distance that is met exactly."""


class Walk:
    """A chain seen in its `resting` states. Distributions are columns, one for each start tried."""

    def __init__(self, model: Model, resting: Flags, starts: Ints, chances: Floats | None) -> None:
        size = len(model)
        if chances is None and size > DENSE:
            raise LimitError(
                f"The walk may start anywhere, and the worst start is found only among up to "
                f"{DENSE:,} states. Give start=."
            )
        if chances is None:
            first = np.zeros((size, len(starts)))
            first[starts, np.arange(len(starts))] = 1
        else:
            first = np.zeros((size, 1))
            first[starts, 0] = chances
        moves = _moves(model)
        if not resting.all():
            onward = _arrivals(moves, resting)
            moves, first = sparse.csr_array(onward @ moves[:, resting]), onward @ first
        self.moves, self.first = moves, first
        """`moves[next, state]` is the chance of that step."""
        sizes = model.states.sizes[resting] if isinstance(model.states, Classes) else None
        even = np.ones(len(first)) if sizes is None else (sizes / sizes.max()).astype(float)
        # The parts are the strong components. Those that the walk cannot leave are closed.
        self.part, self.closed = np.zeros(len(first), np.int32), np.ones(len(first), bool)
        # A walk that keeps an even spread, as on a group, can always come back: unless it leaks
        # so slowly that rounding hides it.
        returns = moves.data.min() * even.min() > 1e-12 * len(even) and self._keeps(even)
        if returns and len(csgraph.breadth_first_order(moves.T, 0)[0]) == len(first):
            self.limit = even[:, None] / even.sum()
            return
        moves.sum_duplicates()  # SciPy's search for components can loop for ever on repeats.
        parts, self.part = csgraph.connected_components(moves.T, connection="strong")
        if parts > 1:
            target, source = (self.part[ends] for ends in moves.tocoo().coords)
            self.closed = ~np.isin(self.part, source[source != target])
        self.limit = self._stationary(even)[:, None] * self._absorbed()[self.part]

    def _keeps(self, weights: Floats) -> bool:
        return bool((abs(self.moves @ weights - weights) <= 1e-13 * weights).all())

    def curve(self) -> Iterator[tuple[float, Floats]]:
        """Yield the distance and the distributions at each step."""
        now = self.first
        for step in count():
            report("Walking", step)
            yield self._distance(now), now
            now = self.moves @ now

    def first_within(self, distance: float) -> int:
        """Return the first step at which the walk is within `distance` of its limit."""
        size = len(self.first)
        patience = 200 + size // self.first.shape[1] if size <= DENSE else MOST_STEPS
        for step, (found, now) in zip(range(patience), self.curve(), strict=False):
            if found <= distance + SLACK:
                return step
            if step % 32 == 31:
                self._refuse_periodic(now, distance)
        if size > DENSE:
            raise LimitError(f"The walk is still {found:.3g} away after {MOST_STEPS:,} steps.")
        # The distance never rises, so double the steps until it is met, and then halve them.
        powers = [self.moves.toarray()]
        while self._distance(now := powers[-1] @ self.first) > distance + SLACK:
            self._refuse_periodic(now, distance)
            if len(powers) > 45:
                raise LimitError("The walk needs more than 10¹³ steps, which floats cannot count.")
            report("Doubling the steps", len(powers))
            squared = powers[-1] @ powers[-1]
            powers.append(squared / squared.sum(axis=0))
        now, steps = self.first, 0
        for bit, power in reversed(list(enumerate(powers))):
            if self._distance(later := power @ now) > distance + SLACK:
                now, steps = later, steps + (1 << bit)
        return steps + 1

    def _distance(self, now: Floats) -> float:
        excess = now - self.limit
        return float(np.abs(excess, out=excess).sum(axis=0).max() / 2)

    def floor(self, now: Floats) -> float:
        """Return a distance that the walk never goes below: its phases only hand their mass on."""
        if self.period == 1:
            return 0
        excess = self._phases[0] @ (now - self.limit)
        return float(np.maximum(excess, 0).sum(axis=0).max())

    @property
    def period(self) -> int:
        return self._phases[1]

    def _refuse_periodic(self, now: Floats, distance: float) -> None:
        if (floor := self.floor(now)) > distance + SLACK:
            raise InputError(
                f"The walk is periodic, with period {self.period}, so it never mixes: its distance "
                f"stays at {floor:.3g} or more. Make it lazy, with an action that stays put."
            )

    @cached_property
    def _phases(self) -> tuple[Any, int]:
        """Return the matrix that adds up each phase of each closed part, and the walk's period."""
        forward, size, parts = self.moves.T, len(self.first), self.part.max() + 1
        target, source = self.moves.tocoo().coords
        roots = np.unique(self.part, return_index=True)[1]
        roots = roots[self.closed[roots]]
        depth, inside = _depths(forward, roots), self.closed[source]
        source, target = source[inside], target[inside]
        periods = np.zeros(parts, np.int64)
        np.gcd.at(periods, self.part[source], depth[source] + 1 - depth[target])
        states = np.flatnonzero(self.closed)
        part = self.part[states]
        phase = offsets(periods)[part] + depth[states] % periods[part]
        phases = sparse.csr_array((np.ones(len(states)), (phase, states)), (periods.sum(), size))
        met = periods[periods > 0]
        if len(met) > 1:
            reached = _depths(forward, np.flatnonzero(self.first.any(axis=1))) >= 0
            met = periods[self.part[reached & self.closed]]
        return phases, math.lcm(*np.unique(met).tolist())

    def _absorbed(self) -> Floats:
        """Return, by part and start, the chance that the walk ends up there."""
        arriving, passing = self.first * self.closed[:, None], ~self.closed
        mass = np.zeros((self.part.max() + 1, self.first.shape[1]))
        if np.ptp(parts := self.part[self.closed]) == 0:
            mass[parts[0]] = 1
            return mass
        if passing.any():
            visits = [_visits(self.moves, passing, column) for column in self.first[passing].T]
            arriving += self.moves[:, passing] @ np.transpose(visits) * self.closed[:, None]
        np.add.at(mass, self.part, arriving)
        return mass

    def _stationary(self, even: Floats) -> Floats:
        """Return the stationary distribution of each closed part. On a group it is `even`."""
        weights = even * self.closed
        if not self._keeps(weights):
            # Count the visits between two returns to one state, which had better be a likely one.
            for _ in range(200):
                weights = (weights + self.moves @ weights) / 2
            order = np.argsort(-weights, kind="stable")
            homes = np.zeros(len(weights), bool)
            homes[order[np.unique(self.part[order], return_index=True)[1]]] = True
            weights, others = (homes & self.closed).astype(float), self.closed & ~homes
            if others.any():
                weights[others] = _visits(self.moves, others, (self.moves @ weights)[others])
        totals = np.bincount(self.part, weights)[self.part]
        return np.asarray(weights / np.where(self.closed, totals, 1))


def _moves(model: Model) -> Any:
    process = move_by_move(model, exact=False)
    graph, ends, shape = process.graph, process.terminal, (len(model), len(model))
    if process.width and len(process.reward) == 1 and not ends.any():  # A walk on a group.
        targets = graph.neighbours.reshape(-1, process.width).take(graph.slot, axis=1).ravel()
        chances = np.tile(process.probability, len(model))
        ranks = np.arange(0, len(targets) + 1, len(graph.slot), dtype=np.int32)
        return sparse.csc_array((chances, targets, ranks), shape)
    rows = listed(process)
    first = offsets(np.bincount(rows.owner[rows.pair], minlength=len(model)))
    staying = sparse.diags_array(ends * 1.0, format="csc")
    return sparse.csc_array((rows.probability, rows.target, first), shape) + staying


def _arrivals(moves: Any, resting: Flags) -> Any:
    """Return, from each state, the chance that each resting state is the first to be met."""
    onward = sparse.diags_array(resting * 1.0) + moves @ sparse.diags_array(~resting * 1.0)
    for _ in range(64):
        if not onward[~resting].sum(axis=0).max() > 1e-17:
            return sparse.csr_array(onward[resting])
        onward = onward @ onward
    raise InputError("The walk can go on for ever without a turn of the agent, so it has no steps.")


def _depths(forward: Any, roots: Ints) -> Ints:
    """Return the fewest steps from one of `roots` to each state, or −1."""
    depth = csgraph.dijkstra(forward, indices=roots, unweighted=True, min_only=True)
    return np.where(depth < np.inf, depth, -1).astype(np.int64)


def _visits(moves: Any, among: Flags, entering: Floats) -> Floats:
    """Return the expected visits to each state, until the walk leaves those `among`."""
    away = (moves - sparse.diags_array(moves.diagonal())).tocsr()[:, among]
    visits = solve_matrix(away.sum(axis=0), away[among], entering)
    leaving = (away[~among] @ visits).sum()
    if not abs(leaving - entering.sum()) <= 1e-9 * entering.sum():
        raise LimitError("The walk is too slow for floats to find its long-run distribution.")
    return visits
