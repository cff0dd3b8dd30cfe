"""End components side by side, as one process in which each has a gain of its own."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from solvers.mdp.model import offsets
from solvers.numerics.vectors import Numbers
from solvers.planning.process import Process
from solvers.planning.process.quotient import quotient, restricted
from solvers.planning.process.renumbering import renumbered
from solvers.planning.process.rewrites import PairTable
from solvers.support.numbers import Flags, Ints


class Clock(NamedTuple):
    """How time passes. Only the agent's moves are steps, so chance's take no time."""

    duration: Numbers
    """By state: 1 if its move is a step, and else 0."""
    moves_per_step: float
    """A bound on the expected number of moves from any state to the end of a step."""


@dataclass(frozen=True)
class Components:
    """A process whose states fall into sets that cannot be left, and within which all can meet."""

    process: Process
    """States outside every component are terminal here."""
    label: Ints
    """By state: its component, counted from 0, or −1."""
    clock: Clock

    @classmethod
    def of(cls, process: Process, label: Ints, inside: Flags, clock: Clock) -> "Components":
        """Return the components that `end_components` found, with only the pairs `inside` them."""
        if not inside.all():
            process = without_end(restricted(process, inside))
        is_used = np.bincount(label[label >= 0], minlength=1) > 0
        renumbered = np.append(np.cumsum(is_used) - 1, -1)[label]
        return cls(process, renumbered, clock)

    def __len__(self) -> int:
        return len(self.sizes)

    def with_rewards(self, reward: Numbers) -> "Components":
        """Return these components with other rewards, by choice."""
        return replace(self, process=with_rewards(self.process, reward))

    def renumbered(self, order: Ints) -> "Components":
        """Return these components with state `order[i]` as state i, for sweeps to read in order."""
        clock = self.clock._replace(duration=self.clock.duration[order])
        return Components(renumbered(self.process, order), self.label[order], clock)

    def only(self, chosen: Flags) -> tuple["Components", Ints]:
        """Return the `chosen` components by themselves, and the old numbers of their states."""
        states = np.flatnonzero(self.by_state(chosen))
        node = np.full(len(self.process), len(states), np.int32)
        node[states] = np.arange(len(states))
        process = without_end(quotient(self.process, states, node, len(states))[0])
        label = (np.cumsum(chosen) - 1)[self.label[states]]
        clock = self.clock._replace(duration=self.clock.duration[states])
        return Components(process, label, clock), states

    def are_few(self, chosen: Flags) -> bool:
        """Return whether the `chosen` components have at most half of the states."""
        return bool(2 * self.sizes[chosen].sum() <= self.sizes.sum())

    def by_state(self, by_component: Numbers) -> Numbers:
        """Return each state's component's entry, and zero outside them."""
        return np.append(by_component, self.process.zeros(1).astype(by_component.dtype))[self.label]

    def charge(self, gain: Numbers) -> Numbers:
        """Return the share of `gain` that each state's move has to earn."""
        return np.asarray(self.by_state(gain) * self.clock.duration)

    def greatest(self, by_state: Numbers) -> Numbers:
        """Return the greatest entry in each component."""
        return np.maximum.reduceat(by_state[self._members], self._first_member)

    def least(self, by_state: Numbers) -> Numbers:
        """Return the least entry in each component."""
        return np.minimum.reduceat(by_state[self._members], self._first_member)

    def argmax(self, by_state: Numbers) -> Ints:
        """Return the first state of each component that has its greatest entry."""
        is_less = by_state < self.by_state(self.greatest(by_state))
        return self.least(np.where(is_less, len(by_state), np.arange(len(by_state))))

    @cached_property
    def sizes(self) -> Ints:
        """The number of states in each component."""
        return np.bincount(self.label[self.label >= 0])

    @cached_property
    def _members(self) -> Ints | slice:
        """The states, in order of component."""
        if not self.label.any():
            return slice(None)
        return np.argsort(self.label, kind="stable")[np.count_nonzero(self.label < 0) :]

    @cached_property
    def _first_member(self) -> Ints:
        return offsets(self.sizes)[:-1]


def with_rewards(process: Process, reward: Numbers) -> Process:
    """Return `process` with other rewards, by choice."""
    return replace(process, reward=reward, reward_free=np.asarray(reward == 0))


def without_end(process: Process) -> Process:
    """Return `process` without the terminal state that a rewrite added, where none leads."""
    graph = process.graph
    shorter = graph._replace(
        first_slot=graph.first_slot[:-1],
        rule=graph.rule[:-1],
        first_choice=graph.first_choice[:-1],
        first_pair=graph.first_pair[:-1],
    )
    return replace(process, graph=shorter, sense=process.sense[:-1])


def expectations(rows: PairTable, values: Numbers) -> Numbers:
    """Return the expected value of the state that each pair leads to. Rows must be in order."""
    first_outcome = offsets(np.bincount(rows.pair))[:-1]
    return np.add.reduceat(rows.probability * values[rows.target], first_outcome)


def among_all_choices(process: Process, allowed: Flags, policy: Ints) -> Ints:
    """Renumber a policy that counts only the `allowed` choices of each state."""
    first_pair = process.graph.first_pair[:-1]
    first_allowed = offsets(allowed.view(np.int8))[first_pair]
    states = np.flatnonzero(policy >= 0)
    pairs = np.flatnonzero(allowed)[first_allowed[states] + policy[states]]
    renumbered = process.no_policy()
    renumbered[states] = pairs - first_pair[states]
    return renumbered
