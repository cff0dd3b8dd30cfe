"""Planning on the counts, and how far the plan is to be trusted."""

import math
from functools import cached_property

import numpy as np

from solvers.learning.engine.records import NO_CELL, Records
from solvers.mdp.mixtures import deterministic_policy
from solvers.mdp.model import AGENT, TERMINAL, Model, Rules, offsets
from solvers.mdp.states import Listed
from solvers.planning.planners import policy_evaluation, solve
from solvers.planning.solution import Solution
from solvers.support.errors import InputError, LimitError
from solvers.support.numbers import Flags, Floats, Ints

FALLBACK_DISCOUNT = 0.9999
"""A few samples can make loops whose total is undefined. They are planned with this discount."""
UNCERTAINTY_DEPTH = 30
"""How many steps back the uncertainty of a value is passed, to the actions that lead there."""
CONTENDING = 3.0
"""An action may yet be the best while it is within this many standard errors of the best."""


class CountedPlan:
    """The best policy for the counted transitions.

    Only the states where an action has been tried are planned for. A move to any other is taken
    to stay put, which promises nothing that has not been seen.

    Attributes
    ----------
    states, pairs
        The cells that are planned for, in order.
    values, q_values
        By state and by pair.
    best
        By state, the place of its best action in `pairs`.
    """

    def __init__(self, cells: Records, transitions: Records, discount: float) -> None:
        self._discount = discount
        order = np.argsort(transitions["pair"], kind="stable")
        pair_cells = transitions["pair"][order]
        self._firsts = _run_starts(pair_cells)
        self._sizes = np.diff(self._firsts, append=len(order))
        self.pairs: Ints = pair_cells[self._firsts]
        owners = transitions["source"][order[self._firsts]]
        self._first_pairs = _run_starts(owners)
        self._pair_counts = np.diff(self._first_pairs, append=len(owners))
        self.states: Ints = owners[self._first_pairs]

        self._tries = cells["visits"][self.pairs]
        self._counts = transitions["count"][order]
        self._chances = self._counts / np.repeat(self._tries, self._sizes)
        self._rewards = transitions["reward"][order]
        self._reward_squares = transitions["squares"][order]
        self._targets = self._numbered(transitions["target"][order], len(cells))

        solution = self._solve()
        self.values: Floats = solution.values[:-1]
        self._choices = solution.local_choices()
        self.best: Ints = self._first_pairs + self._choices[:-1]
        with np.errstate(invalid="ignore"):
            ahead = discount * solution.values[self._targets] if discount else 0
            self._samples = self._rewards + ahead
            self.q_values: Floats = self._by_pair(self._chances * self._samples)

    def contenders(self) -> Flags:
        """Flag the pairs that are not the best of their state, but may yet prove to be."""
        gaps, errors = self._rivalry
        return gaps < CONTENDING * errors

    def doubts(self) -> Floats:
        """Return by state the expected gain from the likeliest rival, if errors are normal."""
        from scipy.special import ndtr

        gaps, errors = self._rivalry
        gains = np.zeros(len(gaps))
        rivals = np.flatnonzero(np.isfinite(gaps) & (errors > 0))
        z = gaps[rivals] / errors[rivals]
        density = np.exp(-z * z / 2) / math.sqrt(2 * math.pi)
        gains[rivals] = errors[rivals] * (density - z * ndtr(-z))
        return np.maximum.reduceat(gains, self._first_pairs)

    def total_doubts(self) -> Floats:
        """Return by pair the sum of the doubts that the plan expects to meet from its state on."""
        doubts = np.repeat(np.repeat(self.doubts(), self._pair_counts), self._sizes)
        model = self._model(doubts)
        try:
            totals = policy_evaluation(model, deterministic_policy(model, self._choices)).values
        except LimitError:
            return np.zeros(len(self.pairs))
        return np.repeat(np.nan_to_num(totals[:-1], posinf=0), self._pair_counts)

    def typical_error(self) -> float:
        """Return the root mean square of the values' standard errors, by visits."""
        own, inherited = self._variances
        visits = np.add.reduceat(self._tries, self._first_pairs)
        return math.sqrt(np.average((own + inherited)[self.best], weights=visits))

    @cached_property
    def _variances(self) -> tuple[Floats, Floats]:
        """By pair, the variance of Q from its own transitions, and from the values after it."""
        own = self._sampling_variances()
        return own, self._inherited_variances(own)

    @cached_property
    def _rivalry(self) -> tuple[Floats, Floats]:
        """By pair, how far it is behind the best of its state, and the standard error of that."""
        best = np.repeat(self.best, self._pair_counts)
        own, inherited = self._variances
        # What two actions inherit is mostly from the same states, so only an excess counts.
        variances = own + own[best] + np.maximum(inherited - inherited[best], 0)
        with np.errstate(invalid="ignore"):
            gaps = np.maximum(self.q_values[best] - self.q_values, 0)
        gaps[self.best] = np.inf
        return gaps, np.sqrt(variances)

    def _sampling_variances(self) -> Floats:
        """Return the variance of each Q that comes from its own transitions.

        A few samples may all agree by chance, so each pair gets one more of the usual spread.
        """
        with np.errstate(invalid="ignore"):
            deviations = self._samples - np.repeat(self.q_values, self._sizes)
        squares = self._by_pair(self._counts * deviations**2 + self._reward_squares)
        squares[~np.isfinite(squares)] = 0
        usual = np.mean(squares / np.maximum(self._tries - 1, 1))
        return (squares + usual) / self._tries.astype(float) ** 2  # type: ignore[no-any-return]

    def _inherited_variances(self, own: Floats) -> Floats:
        """Return the variance of each Q that comes from the values of the states after it."""
        from scipy.sparse import csr_array

        shape = (len(self.pairs), len(self.states) + 1)
        weights = (self._discount * self._chances) ** 2
        passing = csr_array((weights, self._targets, offsets(self._sizes)), shape)
        along_plan = passing[self.best]
        of_states = np.zeros(len(self.states) + 1)
        for _ in range(UNCERTAINTY_DEPTH):
            of_states[:-1] = own[self.best] + along_plan @ of_states
        return passing @ of_states  # type: ignore[no-any-return]

    def _numbered(self, target_cells: Ints, cell_count: int) -> Ints:
        """Return the model's number for the target of each transition. The last is the finish."""
        numbers = np.full(cell_count, -1, np.int32)
        numbers[self.states] = np.arange(len(self.states))
        numbers[NO_CELL] = len(self.states)
        targets = numbers[target_cells]
        sources = np.repeat(np.repeat(numbers[self.states], self._pair_counts), self._sizes)
        return np.where(targets < 0, sources, targets)

    def _solve(self) -> Solution:
        model = self._model(self._rewards)
        try:
            return solve(model)
        except (InputError, LimitError):
            return solve(model, discount=min(self._discount, FALLBACK_DISCOUNT))

    def _model(self, rewards: Floats) -> Model:
        count = len(self.states)
        places = self.pairs - np.repeat(self.states, self._pair_counts) - 1
        first_choice = offsets(np.append(self._pair_counts, 0))
        first_outcome = offsets(self._sizes)
        first_slot = first_outcome[first_choice]
        slots = np.arange(len(self._targets)) - np.repeat(first_slot[:-1], np.diff(first_slot))
        rules = Rules(
            turn=np.append(np.full(count, AGENT), TERMINAL).astype(np.int8),
            first_choice=first_choice,
            action=places.astype(np.int32),
            first_outcome=first_outcome,
            slot=slots.astype(np.int32),
            probability=self._chances,
            reward=rewards,
        )
        return Model(
            first_slot=first_slot,
            neighbours=self._targets,
            width=0,
            rule=np.arange(count + 1, dtype=np.int32),
            rules=rules,
            actions=range(places.max() + 1),
            states=Listed(range(count + 1)),
            starts=np.arange(count),
            discount=self._discount,
            direct=True,
        )

    def _by_pair(self, by_transition: Floats) -> Floats:
        return np.add.reduceat(by_transition, self._firsts)


def _run_starts(ordered: Ints) -> Ints:
    """Return where each run of equal entries begins."""
    return np.flatnonzero(np.diff(ordered, prepend=-1))
