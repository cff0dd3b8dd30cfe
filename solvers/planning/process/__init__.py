"""A model reduced to what planning needs.

Numbers are floats or, in exact work, FLINT's fractions in arrays of objects. A *pair* is a state
with one of its choices; pairs are numbered state by state. A *policy* gives each state the place
of a choice among its own, or −1 for none.

reading, rewrites    a process from a model, and new processes from one
renumbering          the same process in a better order
quotient             a smaller process, with states merged or cut off
backups, weights     the Bellman backup, and a quicker one for sweeps
evaluation           the values of a policy
searches, collapse   what the graph alone tells, and episodes that never end
payoffs, ties        what the rewards alone tell, and choosing among equally good actions
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from solvers.mdp.model import spans
from solvers.numerics.vectors import ROUNDING, UNDERFLOW, Margin, Numbers, largest
from solvers.support.errors import LimitError
from solvers.support.jit import adaptive, sealed
from solvers.support.numbers import Flags, Ints

EXTRA_ROUNDINGS = 12
"""Beside one for each outcome: those of the model's own numbers, the discount and the reward."""
LARGEST_SLIP_TABLE = 5_000_000
"""The most entries that are written out to see whether the rules have the form of slip."""
SLIP_ROUNDING = 4 * ROUNDING
"""Probabilities that differ by no more than this, relatively, were meant to be equal."""
FEW_OUTCOMES = 3
"""With no more to a choice, reading them one by one is as quick as a dense product."""
CACHE_LINE = 8
"""In floats."""
MANY_STATES_TO_A_RULE = 4
"""From this ratio, work by rule is negligible beside work by state."""


class Transitions(NamedTuple):
    """Where choices lead, laid out as in `Model`, for kernels."""

    first_slot: Ints
    neighbours: Ints
    rule: Ints
    first_choice: Ints
    first_outcome: Ints
    slot: Ints
    first_pair: Ints


class Coefficients(NamedTuple):
    """The numbers of a backup, for kernels."""

    sense: Ints
    reward: Numbers
    probability: Numbers
    terminal: Flags
    discount: Any
    direct: bool
    common: Numbers
    """By rule and slot, or empty. Under slip, choice i reaches each slot with this chance …"""
    lead: Numbers
    """… and slot i with this much more, so that a backup is linear in the number of moves."""
    stop_probability: Any
    dense: Numbers
    """By choice and slot, or empty: the probabilities, where most choices reach most slots."""


@dataclass(frozen=True, eq=False)
class Process:
    """A decision process that discounts every move alike. A state with no choices ends it."""

    graph: Transitions
    sense: Ints
    """int8, by rule: 1 where the best choice is the greatest, and −1 where it is the least."""
    reward: Numbers
    """By choice: the expected reward."""
    reward_free: Flags
    """By choice: whether no outcome has a reward."""
    probability: Numbers
    discount: Any
    stop_probability: Any
    """1 − discount, worked out before rounding."""
    reward_error: float = 0.0
    """How far rewards may be from the truth, beyond their own rounding."""
    width: int = 0
    direct: bool = False
    """These two are as in `Model`."""
    has_discount_state: bool = False
    """Whether the last state stands for the discount, and is no real finish."""

    def __len__(self) -> int:
        return len(self.graph.rule)

    @property
    def exact(self) -> bool:
        return bool(self.reward.dtype == object)

    @property
    def deterministic(self) -> bool:
        """Whether every choice has only one outcome."""
        return len(self.probability) == len(self.reward)

    @cached_property
    def terminal(self) -> Flags:
        return np.asarray((np.diff(self.graph.first_choice) == 0)[self.graph.rule])

    @cached_property
    def most_choices(self) -> int:
        return int(np.diff(self.graph.first_choice).max())

    @property
    def breadth(self) -> float:
        """The neighbours of an average state, or 0 in exact work, which threads cannot share."""
        return 0 if self.exact else len(self.graph.neighbours) / len(self)

    @property
    def outcomes_per_choice(self) -> float:
        return len(self.probability) / max(len(self.reward), 1)

    @property
    def outcome_count(self) -> float:
        """About how many outcomes all the pairs have."""
        return float(self.graph.first_pair[-1]) * self.outcomes_per_choice

    @property
    def shares_rules(self) -> bool:
        """Whether most states look alike, as those of a group do."""
        return MANY_STATES_TO_A_RULE * len(self.sense) <= len(self)

    @property
    def uses_every_slot(self) -> bool:
        """Whether a look at a few shared rules shows that each names all the slots of its rows."""
        graph = self.graph
        if not self.width or MANY_STATES_TO_A_RULE * len(graph.slot) > len(graph.neighbours):
            return False
        rules = len(self.sense)
        rule = np.repeat(np.arange(rules), np.diff(graph.first_outcome[graph.first_choice]))
        named = np.zeros((rules, self.width), bool)
        named[rule, graph.slot] = True
        return bool(named[np.diff(graph.first_choice) > 0].all())

    @cached_property
    def has_opponent(self) -> bool:
        """Whether a minimiser has something to choose."""
        minimises = np.flatnonzero(self.sense < 0)
        first_choice = self.graph.first_choice
        return bool((first_choice[minimises + 1] - first_choice[minimises] > 1).any())

    @cached_property
    def precision(self) -> float:
        """The relative error of a backup, allowing for the rounding of the model itself."""
        return 0 if self.exact else backup_precision(self.width, self.graph.first_outcome)

    @cached_property
    def least_reward(self) -> float:
        """The least magnitude of a reward that is not zero, or 0 if there is none."""
        sizes = np.abs(self.reward[self.reward != 0])
        return float(sizes.min()) if len(sizes) else 0.0

    @cached_property
    def has_both_signs(self) -> bool:
        """Whether rewards can cancel, between the steps or between the outcomes of one."""
        if self.reward_error:
            return True
        return bool(self.reward.min(initial=0) < 0 < self.reward.max(initial=0))

    def rounding_error(self, values: Numbers) -> float:
        """Return how far rounding can move the backup of a nearly best choice, at any state."""
        if self.exact or not (scale := largest(values)):
            return self.reward_error
        # Such a choice's reward is within twice the largest value.
        return self.precision * 2 * scale + self.reward_error + UNDERFLOW

    def rounding_margin(self, values: Numbers) -> Margin:
        """Return the same for each state. Only what cancels can exceed the state's own value."""
        above = values.max(initial=0) + self.reward.max(initial=0)
        below = values.min(initial=0) + self.reward.min(initial=0)
        cancelling = min(above, -below, 2 * largest(values))
        return Margin(self.precision, 2 * self.precision * cancelling + self.reward_error)

    @cached_property
    def terms(self) -> Coefficients:
        common, lead = self._slip()
        return Coefficients(
            sense=sealed(self.sense),
            reward=sealed(self.reward),
            probability=sealed(self.probability),
            terminal=sealed(self.terminal),
            discount=self.discount,
            direct=self.direct,
            common=sealed(common),
            lead=sealed(lead),
            stop_probability=self.stop_probability,
            dense=sealed(
                self.chances_by_slot() if self._is_dense and not len(common) else common[:0]
            ),
        )

    def zeros(self, count: int | None = None) -> Numbers:
        """Return a zero of the right kind for each state, or `count` of them."""
        count = len(self) if count is None else count
        return np.full(count, self.discount * 0) if self.exact else np.zeros(count)

    def scratch(self) -> Numbers:
        """Return room for one state's choices and neighbours, on cache lines of its own."""
        return self.zeros(self.most_choices + self.width + 2 * CACHE_LINE)[CACHE_LINE:-CACHE_LINE]

    def by_pair(self, by_state: NDArray[Any]) -> NDArray[Any]:
        """Repeat each state's entry for each of its pairs."""
        return np.repeat(by_state, np.diff(self.graph.first_pair))

    def choices(self) -> Ints:
        """Return the choice of each pair."""
        if self.direct:
            return np.arange(len(self.reward))
        return spans(self.graph.first_choice[self.graph.rule], np.diff(self.graph.first_pair))

    def owners(self, pairs: Ints) -> Ints:
        """Return the state of each of these pairs."""
        first_pair = self.graph.first_pair
        return np.searchsorted(first_pair, pairs.astype(first_pair.dtype), "right") - 1

    def first_of(self, pairs: Flags) -> Ints:
        """Return the policy that takes each state's first choice among `pairs`."""
        policy = self.no_policy()
        _first_flagged(self.graph.first_pair, pairs, policy)
        return policy

    def states_with(self, pairs: Flags) -> Flags:
        """Flag the states that have one of `pairs`."""
        return self.first_of(pairs) >= 0

    def no_policy(self) -> Ints:
        """Return −1 for each state."""
        return np.full(len(self), -1, np.int32)

    def pairs(self, policy: Ints | None = None) -> Flags:
        """Flag every pair, or those that `policy` takes."""
        flags = np.full(self.graph.first_pair[-1], policy is None)
        if policy is not None:
            flags[(self.graph.first_pair[:-1] + policy)[policy >= 0]] = True
        return flags

    @property
    def _is_dense(self) -> bool:
        is_regular = self.width > 0 and self.shares_rules and not self.direct
        return is_regular and self.outcomes_per_choice > max(FEW_OUTCOMES, self.width / 2)

    def chances_by_slot(self) -> Numbers:
        """Return each choice's probability of leading through each slot."""
        graph = self.graph
        rows = np.repeat(np.arange(len(self.reward)), np.diff(graph.first_outcome))
        dense = self.zeros(len(self.reward) * self.width)
        np.add.at(dense, rows * self.width + graph.slot, self.probability)
        return dense.reshape(-1, self.width)

    def _slip(self) -> tuple[Numbers, Numbers]:
        """Return `common` and `lead`, which are empty unless every rule has the form of slip."""
        graph = self.graph
        width = self.width
        none = self.zeros(0).reshape(0, 0)
        size = len(self.sense) * width**2
        if self.direct or not 0 < size < LARGEST_SLIP_TABLE:
            return none, none
        counts = np.diff(graph.first_choice)
        if ((counts > 0) & (counts != width)).any():
            return none, none

        dense = self.zeros(size).reshape(-1, width, width)  # By rule, choice and slot.
        dense[counts > 0] = self.chances_by_slot().reshape(-1, width, width)
        slots = np.arange(width)
        common = dense[:, slots - 1, slots] if width > 1 else dense[:, 0] * 0
        lead = dense[:, slots, slots] - common
        allowed = 0 if self.exact else SLIP_ROUNDING
        differs = abs(dense - common[:, None]) > allowed * dense
        if (differs & (slots[:, None] != slots)).any() or (lead[counts > 0] <= 0).any():
            return none, none
        return common, lead


def backup_precision(width: int, first_outcome: Ints) -> float:
    """Return the relative error of a backup in floats, from the length of its longest sum."""
    longest_sum = max(width, int(np.diff(first_outcome).max(initial=0)))
    return (longest_sum + EXTRA_ROUNDINGS) * ROUNDING


def transitions_of(
    first_slot: Ints,
    neighbours: Ints,
    rule: Ints,
    first_choice: Ints,
    first_outcome: Ints,
    slot: Ints,
) -> Transitions:
    """Return the transitions with these arrays, and their pairs numbered."""
    first_pair = np.zeros(len(rule) + 1, np.int32)
    np.take(np.diff(first_choice).astype(np.int32), rule, out=first_pair[1:], mode="clip")
    if first_pair.sum(dtype=np.int64) > np.iinfo(np.int32).max:
        raise LimitError("Planners take fewer than 2³¹ pairs of a state and an action.")
    np.cumsum(first_pair, out=first_pair)
    arrays = first_slot, neighbours, rule, first_choice, first_outcome, slot, first_pair
    return Transitions._make(map(sealed, arrays))


@adaptive
def _first_flagged(first_pair: Ints, pairs: Flags, policy: Ints) -> None:
    for state in range(len(policy)):
        for pair in range(first_pair[state], first_pair[state + 1]):
            if pairs[pair]:
                policy[state] = pair - first_pair[state]
                break
