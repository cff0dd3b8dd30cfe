"""A model reduced to what planning needs.

Numbers are floats or, in exact work, FLINT's fractions in arrays of objects. A *pair* is a state
with one of its choices; pairs are numbered state by state.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from solvers.mdp.model import spans
from solvers.numerics.vectors import ROUNDING, Numbers, largest
from solvers.support.errors import LimitError
from solvers.support.jit import sealed
from solvers.support.numbers import Flags, Ints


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
    def uses_every_slot(self) -> bool:
        """Whether a look at a few shared rules shows that each names all the slots of its rows."""
        graph, rules = self.graph, len(self.sense)
        if not self.width or len(graph.slot) > len(graph.neighbours) / 4:
            return False
        rule = np.repeat(np.arange(rules), np.diff(graph.first_outcome[graph.first_choice]))
        named = np.zeros((rules, self.width), bool)
        named[rule, graph.slot] = True
        return bool(named[np.diff(graph.first_choice) > 0].all())

    @cached_property
    def has_opponent(self) -> bool:
        """Whether a minimiser has something to choose."""
        return bool((np.diff(self.graph.first_choice)[self.sense < 0] > 1).any())

    @cached_property
    def precision(self) -> float:
        """The relative error of a backup, allowing for the rounding of the model itself."""
        terms = max(self.width, int(np.diff(self.graph.first_outcome).max(initial=0)))
        return 0 if self.exact else (terms + 12) * ROUNDING

    @cached_property
    def grain(self) -> float:
        """A thousandth of the least reward that is not zero."""
        sizes = np.abs(self.reward)
        return float(sizes.min(where=sizes > 0, initial=sizes.max(initial=0))) / 1000

    def rounding_error(self, values: Numbers) -> float:
        """Return how far rounding can move the backup of a nearly best choice."""
        # Such a choice's reward is within twice the largest value; the constant covers underflow.
        scale = 0 if self.exact else largest(values)
        return self.precision * 2 * scale + self.reward_error + (1e-320 if scale else 0)

    @cached_property
    def terms(self) -> Coefficients:
        arrays = map(sealed, (self.sense, self.reward, self.probability, self.terminal))
        return Coefficients(*arrays, self.discount, self.direct, *map(sealed, self._slip()))  # type: ignore[call-arg]

    def zeros(self, count: int | None = None) -> Numbers:
        """Return a zero of the right kind for each state, or `count` of them."""
        count = len(self) if count is None else count
        return np.full(count, self.discount * 0) if self.exact else np.zeros(count)

    def scratch(self) -> Numbers:
        """Return room for the values of one state's choices, on cache lines of its own."""
        return self.zeros(self.most_choices + 16)[8:-8]

    def by_pair(self, by_state: NDArray[Any]) -> NDArray[Any]:
        """Repeat each state's entry for each of its pairs."""
        return np.repeat(by_state, np.diff(self.graph.first_pair))

    def choices(self) -> Ints:
        """Return the choice of each pair."""
        return spans(self.graph.first_choice[self.graph.rule], np.diff(self.graph.first_pair))

    def first_of(self, pairs: Flags) -> Ints:
        """Return each state's first choice among `pairs`, or −1."""
        flagged = np.append(np.flatnonzero(pairs), len(pairs))
        first = flagged[np.searchsorted(flagged, self.graph.first_pair[:-1])]
        found = first < self.graph.first_pair[1:]
        return np.where(found, first - self.graph.first_pair[:-1], -1).astype(np.int32)

    def pairs(self, policy: Ints | None = None) -> Flags:
        """Flag every pair, or those that are picked."""
        flags = np.full(self.graph.first_pair[-1], policy is None)
        if policy is not None:
            flags[(self.graph.first_pair[:-1] + policy)[policy >= 0]] = True
        return flags

    def _slip(self) -> tuple[Numbers, Numbers]:
        """Return `common` and `lead` of `Terms`, which are empty unless every rule has slip."""
        graph, width = self.graph, self.width
        counts, none = np.diff(graph.first_choice), self.zeros(0).reshape(0, 0)
        if not 0 < len(counts) * width**2 < 5e6 or ((counts > 0) & (counts != width)).any():
            return none, none
        rows = spans(np.arange(len(counts)) * width, counts)
        dense = self.zeros(len(counts) * width**2)
        places = np.repeat(rows * width, np.diff(graph.first_outcome)) + graph.slot
        np.add.at(dense, places, self.probability)
        dense = dense.reshape(-1, width, width)
        slots = np.arange(width)
        common = dense[:, slots - 1, slots] if width > 1 else dense[:, 0] * 0
        lead = dense[:, slots, slots] - common
        unlike = abs(dense - common[:, None]) > (0 if self.exact else 4 * ROUNDING) * dense
        if (unlike & (slots[:, None] != slots)).any() or (lead[counts > 0] <= 0).any():
            return none, none
        return common, lead


def transitions_of(*arrays: Ints) -> Transitions:
    """Return the graph with these fields, from `first_slot` to `slot`."""
    rule, counts = arrays[2], np.diff(arrays[3]).astype(np.int32)
    pairs = np.zeros(len(rule) + 1, np.int32)
    np.take(counts, rule, out=pairs[1:], mode="clip")
    if pairs.sum(dtype=np.int64) >= 2**31:
        raise LimitError("Planners take fewer than 2³¹ pairs of a state and an action.")
    return Transitions(*map(sealed, (*arrays, np.cumsum(pairs, out=pairs))))
