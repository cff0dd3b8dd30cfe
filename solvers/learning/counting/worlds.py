"""The worlds that the counts may have come from, as models for the planners."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from solvers.learning.counting.counts import Counts
from solvers.mdp.mixtures import deterministic_policy
from solvers.mdp.model import AGENT, CHANCE, TERMINAL, Model, Rules, offsets
from solvers.mdp.states import Listed
from solvers.planning.planners import policy_evaluation
from solvers.support.errors import InputError, LimitError
from solvers.support.numbers import Flags, Floats, Ints

PRECISION = 1e-5
"""Of a policy's values. Its error from sampling is hundreds of times as large."""
SMALL_GAIN = 1e-3
MOST_IMPROVEMENTS = 12
"""Policy iteration ends once no value gains this share of the largest, or after so many rounds."""


class OutcomeRows(NamedTuple):
    """The outcomes of some choices, laid end to end."""

    sizes: Ints
    target: Ints
    chance: Floats
    reward: Floats

    def keep(self, is_kept: Flags) -> "OutcomeRows":
        """Return only the flagged outcomes."""
        kept_before = offsets(is_kept)[offsets(self.sizes)]
        sizes = kept_before[1:] - kept_before[:-1]
        return OutcomeRows(sizes, self.target[is_kept], self.chance[is_kept], self.reward[is_kept])

    def means(self, ahead: Floats) -> Floats:
        """Return by choice the expected reward plus `ahead` of the target."""
        with np.errstate(invalid="ignore"):
            terms = self.chance * (self.reward + ahead[self.target])
            return np.add.reduceat(terms, offsets(self.sizes)[:-1])


class Valued(NamedTuple):
    """A policy, and what it earns."""

    pairs: Ints
    """By state, the pair that it takes."""
    values: Floats
    """By state, and then 0 for the finish."""


@dataclass(frozen=True)
class PossibleWorld:
    """The states and pairs of `counts`, with odds of its own.

    With `slips`, each state has a twin, numbered after the finish, where chance picks a move.
    """

    counts: Counts
    discount: float
    outcomes: OutcomeRows
    slips: OutcomeRows | None = None

    def q_values(self, values: Floats) -> Floats:
        """Return the value of each pair, from those of the states."""
        ahead = self.discount * values if self.discount else np.zeros(len(values))
        if self.slips is not None:
            ahead = np.append(ahead, self.slips.means(ahead))
        return self.outcomes.means(ahead)

    def evaluated(self, pairs: Ints) -> Valued | None:
        """Return a policy with its values, or None if they are undefined or beyond floats."""
        counts = self.counts
        choices = np.zeros(len(self.model), np.int32)
        choices[: counts.finish] = pairs - counts.of_state.firsts
        policy = deterministic_policy(self.model, choices)
        try:
            values = policy_evaluation(self.model, policy, tolerance=PRECISION).values
        except (InputError, LimitError):
            return None
        return Valued(pairs, values[: counts.finish + 1])

    def improved(self, policy: Valued) -> Valued:
        """Return a policy that is about the best, by policy iteration.

        The one given is nearly as good, so this is far quicker than solving from nothing.
        """
        of_state = self.counts.of_state
        is_finite = np.isfinite(policy.values)
        scale = max(np.abs(policy.values[is_finite]).max(), self.counts.largest_reward)
        for _ in range(MOST_IMPROVEMENTS):
            q_values = np.nan_to_num(self.q_values(policy.values), nan=-np.inf)
            best = of_state.argmax(q_values)
            # A tie must not be taken, since it may close a loop that never finishes.
            is_better = q_values[best] > q_values[policy.pairs] + PRECISION * scale
            if not is_better.any():
                break
            better = self.evaluated(np.where(is_better, best, policy.pairs))
            if better is None or not np.isfinite(better.values[is_finite]).all():
                break
            gain = np.max(better.values[is_finite] - policy.values[is_finite])
            policy = better
            if gain <= SMALL_GAIN * scale:
                break
        return policy

    @cached_property
    def model(self) -> Model:
        """The same, as planners take it."""
        counts = self.counts
        outcomes = self.outcomes
        twins = 0
        if self.slips is not None:
            twins = counts.finish
            outcomes = OutcomeRows._make(
                map(np.concatenate, zip(outcomes, self.slips, strict=True))
            )
        turn = np.repeat([AGENT, TERMINAL, CHANCE], [counts.finish, 1, twins])
        first_choice = offsets(np.concatenate([counts.of_state.sizes, [0], np.ones(twins, int)]))
        first_outcome = offsets(outcomes.sizes)
        first_slot = first_outcome[first_choice]
        slots = np.arange(first_slot[-1]) - np.repeat(first_slot[:-1], np.diff(first_slot))
        rules = Rules(
            turn=turn.astype(np.int8),
            first_choice=first_choice,
            action=np.pad(counts.places, (0, twins)).astype(np.int32),
            first_outcome=first_outcome,
            slot=slots.astype(np.int32),
            probability=outcomes.chance,
            reward=outcomes.reward,
        )
        return Model(
            first_slot=first_slot,
            neighbours=outcomes.target,
            width=0,
            rule=np.arange(len(turn), dtype=np.int32),
            rules=rules,
            actions=range(counts.places.max() + 1),
            states=Listed(range(len(turn))),
            starts=np.arange(counts.finish),
            discount=self.discount,
            direct=True,
        )
