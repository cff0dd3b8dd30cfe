"""How a random walk forgets where it began."""

import math
from array import array
from functools import cached_property

import numpy as np

from solvers.markov.chains import censored, chain_of, shared_probabilities, total_variation_distance
from solvers.markov.leaps import Leaps
from solvers.markov.long_run import LongRun
from solvers.mdp.model import AGENT, TERMINAL, Model
from solvers.support.errors import InputError, LimitError
from solvers.support.numbers import Floats, Ints, Number, proportion, whole
from solvers.support.progress import report

__all__ = ["RandomWalk"]

MOST_STARTS = 2500
"""The most states for which every start is tried, at a cost like the square of their number."""
STEPS_BEFORE_LEAPING = 2000
"""A walk takes this many steps one by one, shared among its starts. Leaps pay only beyond them."""
MOST_STEPS = 10_000_000
"""A walk that cannot leap is given up after these, which take minutes at the least."""
LONGEST_CURVE = 1_000_000
"""The most steps in a curve of no given length."""
STEPS_BEFORE_LOOKING = 20_000
"""A leap past the longest curve costs about half as many, and can save taking all its steps."""
SETTLED = 1e-3
"""A curve of no given length ends this near its limit, where a plot can no longer show it."""
LEAST_DISTANCE = 1e-9
"""The long-run distribution is known no better than this."""
SLACK = 1e-12
"""Rounding must not hide a distance that is met exactly."""


class RandomWalk:
    """A walk that has been set up once, and takes no step twice. `random_walk` makes one.

    Its methods give what the functions of the same names do.
    """

    def __init__(self, chain: Model, turn: Ints, start: int | None) -> None:
        """`chain` has one choice in each state, whose turn it was by `turn`."""
        self._model = chain
        self._start = start
        # A step runs from one turn of the agent to its next, so other states are passed through.
        self._is_seen = (turn == AGENT) | (turn == TERMINAL) | (AGENT not in turn)
        self._agent_states = int(np.count_nonzero(turn == AGENT))
        self._chain = chain_of(chain)
        self._arrivals = None
        if not self._is_seen.all():
            self._chain, self._arrivals = censored(self._chain, self._is_seen)
        self._sizes = chain.class_sizes[self._is_seen]
        self._long_run = LongRun(self._chain, (self._sizes / self._sizes.max()).astype(float))
        self._distances = array("d")
        self._floors = array("d")
        """By step: a distance that the walk never goes below from then on."""

    def __repr__(self) -> str:
        return f"<RandomWalk on {len(self._chain):,} states>"

    def total_variation(self, steps: int | None = None) -> Floats:
        """Return the distance from the long-run distribution after 0, 1, … `steps` steps."""
        if steps is not None:
            last = whole(steps, "steps")
            self._distance_at(last)
            return np.array(self._distances[: last + 1])
        for step in range(LONGEST_CURVE + 1):
            if self._distance_at(step) <= self._floors[step] + SETTLED:
                return np.array(self._distances[: step + 1])
            if step == STEPS_BEFORE_LOOKING and self._outlasts_the_curve():
                break
        raise LimitError(f"The walk has not settled after {LONGEST_CURVE:,} steps. Give steps=.")

    def mixing_time(self, distance: Number | str = 1 / 4) -> int:
        """Return the first step at which `total_variation` is at most `distance`."""
        within = float(proportion(distance, "distance"))
        if within < LEAST_DISTANCE:
            raise InputError(f"distance must be at least 1e-9, not {distance}.")
        within += SLACK
        found = self._first_step_within(within, STEPS_BEFORE_LEAPING // self._starts.shape[1])
        if found is not None:
            return found
        leaps = Leaps(self._chain, self._limit)
        if leaps.are_possible:
            return self._mixing_time_by_leaps(leaps, within)
        found = self._first_step_within(within, MOST_STEPS)
        if found is None:
            last = self._distances[-1]
            raise LimitError(f"The walk is still {last:.3g} away after {MOST_STEPS:,} steps.")
        return found

    def period(self) -> int:
        """Return the steps after which the walk repeats itself in the long run: 1 if it mixes."""
        long_run = self._long_run
        reached = long_run.classes_reached(self._mixed_start[:, 0] > 0)
        if self._model.states.reduced:
            # Returns to a class of several states need not be returns to the state.
            is_shown = (self._sizes == 1) | (self._model.turn == TERMINAL)[self._is_seen]
            if not np.isin(reached, long_run.closed_class[is_shown]).all():
                raise InputError(
                    "The walk ends among states that the symmetries all move, so its period does "
                    "not survive the reduction. Expand without symmetry."
                )
        return math.lcm(*np.unique(long_run.periods[reached]).tolist())

    def spectral_gap(self) -> float:
        """Return 1 less the second largest modulus of an eigenvalue."""
        if (self._model.class_sizes > 1).any():
            raise InputError(
                "A graph that is reduced by symmetry has lost some eigenvalues, so the spectral "
                "gap does not survive the reduction. Expand without symmetry."
            )
        if self._long_run.periods.sum() > 1:  # Each phase of each closed class has a modulus 1.
            return 0.0
        from solvers.markov.spectrum import second_modulus

        return 1 - second_modulus(self._chain.matrix, self._long_run.is_closed)

    @cached_property
    def _mixed_start(self) -> Floats:
        """The distribution at step 0, as one column."""
        model = self._model
        start = np.zeros((len(model), 1))
        if self._start is None:
            start[model.starts, 0] = model.start_probabilities()
        else:
            start[self._start] = 1
        return self._as_seen(start)

    @cached_property
    def _starts(self) -> Floats:
        """The distributions at step 0: the model's own or, if it starts anywhere, each state's."""
        model = self._model
        states = model.starts if self._start is None else np.array([self._start])
        is_anywhere = self._starts_anywhere()
        is_symmetric = self._start is None and not is_anywhere and model.states.symmetric_start
        if not is_symmetric and (model.class_sizes[states] > 1).any():
            raise InputError(
                "The walk's start is not symmetric, so its distribution does not survive the "
                "reduction. Start at a state that the symmetries fix, or expand without symmetry."
            )
        if not is_anywhere:
            return self._mixed_start
        if model.states.transitive and shared_probabilities(model) is not None:
            states = states[:1]
        elif len(model) > MOST_STARTS:
            raise LimitError(
                "The walk may start anywhere, and the worst start is found only among up to "
                f"{MOST_STARTS:,} states. Give start=."
            )
        starts = np.zeros((len(model), len(states)))
        starts[states, np.arange(len(states))] = 1
        return self._as_seen(starts)

    def _starts_anywhere(self) -> bool:
        """Return whether the start is uniform on the agent's states, and they are several."""
        model = self._model
        sizes = model.class_sizes[model.starts]
        if self._start is not None or len(model.starts) < self._agent_states or sizes.sum() < 2:
            return False
        if model.start_weights is None:
            return True
        shares = model.start_probabilities() / (sizes / sizes.sum()).astype(float)
        return bool(abs(shares - 1).max() < SLACK)

    def _as_seen(self, distributions: Floats) -> Floats:
        if self._arrivals is None:
            return distributions
        return np.asarray(self._arrivals.T @ distributions)

    @cached_property
    def _limit(self) -> Floats:
        return self._long_run.limit(self._starts)

    def _distance_at(self, step: int) -> float:
        """Return the distance after this many steps, walking on as far as that needs."""
        while len(self._distances) <= step:
            report("Walking", len(self._distances))
            if not self._distances:
                now = self._starts
                distance = total_variation_distance(now, self._limit)
            else:
                now, distance = self._chain.step(self._now, self._limit)
            # The floor moves only as mass arrives from transient states.
            is_fixed = bool(self._floors) and self._is_recurrent
            floor = self._floors[0] if is_fixed else self._long_run.least_distance(now, self._limit)
            self._now: Floats = now
            self._distances.append(distance)
            self._floors.append(floor)
        return self._distances[step]

    @cached_property
    def _is_recurrent(self) -> bool:
        return bool(self._long_run.is_closed.all())

    def _outlasts_the_curve(self) -> bool:
        """Return whether a cheap leap shows the walk unsettled after `LONGEST_CURVE` steps."""
        leaps = Leaps(self._chain, self._limit)
        if not leaps.is_reversible:
            return False
        later = leaps.take(self._now, LONGEST_CURVE.bit_length())
        floor = self._long_run.least_distance(later, self._limit)
        return total_variation_distance(later, self._limit) > floor + SETTLED

    def _first_step_within(self, within: float, most_steps: int) -> int | None:
        for step in range(max(most_steps + 1, len(self._distances))):
            if self._distance_at(step) <= within:
                return step
            self._refuse_periodic(self._floors[step], within)
        return None

    def _mixing_time_by_leaps(self, leaps: Leaps, within: float) -> int:
        """The distance never rises, so double the leaps until it is met, and then halve them."""
        now = self._now
        steps_too_few = len(self._distances) - 1
        doublings = 0
        is_halving = False
        while doublings >= 0:
            later = leaps.take(now, doublings)
            if total_variation_distance(later, self._limit) <= within:
                is_halving = True
            else:
                self._refuse_periodic(self._long_run.least_distance(later, self._limit), within)
                now = later
                steps_too_few += 2**doublings
            doublings += -1 if is_halving else 1
        return steps_too_few + 1

    def _refuse_periodic(self, floor: float, within: float) -> None:
        if floor > within:
            raise InputError(
                f"The walk is periodic, with period {self.period()}, so it never mixes: its "
                f"distance stays at {floor:.3g} or more. Make it lazy, with an action that stays "
                "put."
            )
