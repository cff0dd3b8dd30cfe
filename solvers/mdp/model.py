"""The one model that every solver works on: a table of neighbours, and a few rules.

On a Cayley graph nearly all states have the same actions, probabilities and rewards, and only
their neighbours differ. So a state has a row of neighbours and the number of a rule, and a rule
speaks of *slots* in that row. An irregular graph is the same thing with a rule for each state.

    state ──rule──> choices (one for each open action) ──> outcomes (slot, probability, reward)
"""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from solvers.mdp.rewards import RandomRewards, RewardDistribution
from solvers.mdp.states import States
from solvers.support.numbers import Flags, Floats, Ints, Number, fraction

__all__ = ["AGENT", "CHANCE", "OPPONENT", "TERMINAL", "TURNS", "Model", "Rules"]

AGENT, CHANCE, OPPONENT, TERMINAL = range(4)
TURNS = ("agent", "chance", "opponent")
SINGLE_PRECISION = 1e-5
"""How far from 1 probabilities may add up when given in single precision, as a network's are."""


class Rules(NamedTuple):
    """The distinct rules, as nested compressed rows that a kernel can take whole."""

    turn: Ints
    """int8, by rule. Chance picks a choice uniformly. A terminal rule has no choices."""
    first_choice: Ints
    """int64: rule r has the choices first_choice[r] … first_choice[r + 1] − 1."""
    action: Ints
    """int32, by choice: a place in `Model.actions`."""
    first_outcome: Ints
    """int64: choice c has the outcomes first_outcome[c] … first_outcome[c + 1] − 1."""
    slot: Ints
    """int32, by outcome: a place in the state's row. Two slots may hold the same neighbour."""
    probability: Floats
    """By outcome: positive, and adding to 1 over a choice up to rounding."""
    reward: Floats
    """By outcome: finite, and the mean where the reward is random."""


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """A finite decision process that has been checked. Nothing may write to its arrays.

    The discount is applied on arriving at each turn of the agent but its first. A state's value
    is that of an episode which starts there.
    """

    first_slot: Ints
    """int64: the row of state s is neighbours[first_slot[s] : first_slot[s + 1]]."""
    neighbours: Ints
    """int32. Every entry is a state, but only the slots that the rule names are edges."""
    width: int
    """The length of every row, or 0 where the lengths differ."""
    rule: Ints
    """int32, by state."""
    rules: Rules
    actions: Sequence[Hashable]
    states: States
    starts: Ints
    """The distinct states where an episode may start."""
    start_weights: Sequence[Number] | None = None
    """Their probabilities, up to rounding, or None for uniform."""
    discount: Number = 1
    given_probability: Sequence[Number] | None = None
    """By outcome, as the user gave it, where the float may have lost something. Only the
    proportions within a choice count."""
    given_reward: Sequence[Number] | None = None
    hidden: int = 0
    """How many states at the end are the reader's own, and are left out of a result's `values`."""
    direct: bool = False
    """Whether outcome i is known to lead to `neighbours[i]`, so that slots need not be read."""
    random_rewards: RandomRewards | None = None
    """What learners and environments draw rewards from. Planners need only `rules.reward`."""

    def __len__(self) -> int:
        return len(self.rule)

    def __repr__(self) -> str:
        return f"<Model of {self.listed:,} states and {len(self.actions):,} actions>"

    @cached_property
    def turn(self) -> Ints:
        """Whose turn it is in each state."""
        return self.rules.turn[self.rule]

    @property
    def listed(self) -> int:
        """How many states the user knows of: all but the hidden ones."""
        return len(self) - self.hidden

    @property
    def class_sizes(self) -> NDArray[Any]:
        """How many of the task's states each state stands for: 1, unless reduced by symmetry."""
        return self.states.class_sizes(len(self))

    def pairs(self) -> tuple[Ints, Ints]:
        """Return the state and the choice of each state-action pair, in order of state."""
        counts = np.diff(self.rules.first_choice)[self.rule]
        states = np.repeat(np.arange(len(self)), counts)
        return states, spans(self.rules.first_choice[self.rule], counts)

    def choices(self, state: int) -> range:
        """Return the choices of a state."""
        rule = self.rule[state]
        return range(self.rules.first_choice[rule], self.rules.first_choice[rule + 1])

    def outcomes(self, choice: int) -> range:
        """Return the outcomes of a choice."""
        return range(self.rules.first_outcome[choice], self.rules.first_outcome[choice + 1])

    def action(self, choice: int) -> Hashable:
        """Return the user's name for a choice."""
        return self.actions[int(self.rules.action[choice])]

    def target(self, state: int, outcome: int) -> int:
        """Return where one of the state's outcomes leads."""
        return int(self.neighbours[self.first_slot[state] + self.rules.slot[outcome]])

    def reward_distribution(self, outcome: int) -> RewardDistribution | None:
        """Return what an outcome's reward is drawn from, or None where it is sure."""
        if self.random_rewards is None:
            return None
        number = self.random_rewards.by_outcome[outcome]
        return None if number < 0 else self.random_rewards.distributions[number]

    def exact_probabilities(self) -> list[Fraction]:
        """Return each outcome's probability, adding to exactly 1 over a choice."""
        given = self.given_probability or self.rules.probability.tolist()
        exact: list[Fraction] = []
        for choice in range(len(self.rules.action)):
            shares = [fraction(given[outcome]) for outcome in self.outcomes(choice)]
            total = sum(shares)
            exact += [share / total for share in shares]
        return exact

    def exact_rewards(self) -> list[Fraction]:
        """Return each outcome's reward."""
        return [fraction(reward) for reward in self.given_reward or self.rules.reward.tolist()]

    def start_probabilities(self) -> Floats:
        """Return the probability of each of `starts`."""
        if self.start_weights is None:
            return np.broadcast_to(1 / len(self.starts), len(self.starts))
        weights: Floats = np.array(self.start_weights, dtype=float)
        return weights / math.fsum(weights)


def offsets(lengths: Ints | Flags | Sequence[int]) -> Ints:
    """Return where rows of these lengths begin when laid end to end, and where the last ends."""
    starts = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=starts[1:])
    return starts


def spans(starts: Ints, lengths: Ints) -> Ints:
    """Return the ranges with these starts and lengths, laid end to end."""
    places = offsets(lengths)
    return np.repeat(starts - places[:-1], lengths) + np.arange(places[-1])
