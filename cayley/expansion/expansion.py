"""An expanded task, and its model."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cayley.expansion.arrays import Gathered
from cayley.expansion.layout import MenuArrays
from cayley.expansion.rules import RuleTable, check_rewards, find_rules
from cayley.expansion.vertices import VertexStates
from cayley.orbits.query import WALL, Orbit
from cayley.tasks.amounts import Amount, mean
from cayley.tasks.dynamics import Dynamics
from cayley.tasks.menus import Menu
from cayley.tasks.pickling import CloudPickled
from solvers.mdp.model import AGENT, Model
from solvers.mdp.rewards import RandomRewards, RewardDistribution
from solvers.support.errors import InputError, LimitError
from solvers.support.numbers import Ints, Number

MOST_OUTCOMES = 500_000_000
"""Laying out this many takes 20 GB."""


@dataclass(frozen=True, eq=False, repr=False)
class Expansion(CloudPickled):
    """The states that a search found, with their rules. The user's functions have had their say."""

    vertices: VertexStates
    table: RuleTable
    starts: Ints
    start_weights: Sequence[Number] | None
    """The probability of each of `starts`, or None for uniform."""

    @classmethod
    def of(
        cls,
        dynamics: Dynamics,
        orbit: Orbit,
        menu_of: Sequence[Menu | None] | None,
        *,
        complete: bool,
        reward_orbits: Ints | None = None,
    ) -> "Expansion":
        """Return the expansion of `orbit`, whose walls become loops.

        `menu_of` gives each vertex's menu, unless that is the fixed one wherever it is not
        terminal. If the search was `complete`, every reward must be paid somewhere. Where the
        vertices are classes, `reward_orbits` numbers alike the rewards that symmetries exchange.
        """
        reduced = reward_orbits is not None
        vertices = VertexStates(dynamics, orbit, follows_moves=menu_of is None and not reduced)
        table = find_rules(vertices, menu_of, reduced)
        if complete:
            check_rewards(dynamics, table, reward_orbits)
        if not dynamics.blocked.is_empty:
            walls = np.flatnonzero(orbit.neighbours == WALL)
            orbit.neighbours[walls] = np.searchsorted(orbit.first_slot, walls, "right") - 1
        if dynamics.starts is None:
            return cls(vertices, table, _agents_vertices(orbit, table), None)
        starts = np.array(list(map(orbit.vertex, dynamics.starts)), np.int32)
        return cls(vertices, table, starts, list(dynamics.starts.values()))

    def __len__(self) -> int:
        return len(self.vertices)

    @property
    def dynamics(self) -> Dynamics:
        """The task, bound to the elements that the vertices stand for."""
        return self.vertices.dynamics

    @property
    def orbit(self) -> Orbit:
        """The rows of neighbours, and the look-up between vertices and states."""
        return self.vertices.orbit

    @cached_property
    def menus(self) -> list[Menu | None]:
        """By rule: None if terminal."""
        return [self.table.menus.menus[number] for number in self.table.menu.tolist()]

    @property
    def actions(self) -> list[Hashable]:
        """The name of each action."""
        return self.table.menus.actions

    @cached_property
    def turn(self) -> Ints:
        """Whose turn it is at each vertex."""
        return self.table.turn()

    @property
    def class_sizes(self) -> NDArray[Any]:
        """How many of the task's states each vertex stands for."""
        return self.vertices.class_sizes(len(self))

    @property
    def outcome_count(self) -> int:
        """How many outcomes the rules of `model` have. Under slip that can be very many."""
        return int(self.table.menus.outcome_counts()[self.table.menu].sum())

    @cached_property
    def model(self) -> Model:
        """The model, whose states are the vertices."""
        if self.outcome_count > MOST_OUTCOMES:
            raise LimitError(
                f"With {len(self.actions):,} actions and rewards that tell {len(self.table.menu):,}"
                f" states apart, the model has {self.outcome_count:,} outcomes, and the limit is"
                f" {MOST_OUTCOMES:,}. Use fewer actions, or no slip."
            )
        table = self.table
        outcomes = table.menus.outcomes(table.menu)
        fixed_menu = self.dynamics.fixed_menu
        return self.model_with(
            table.menus,
            table.menu,
            outcomes,
            table.amount_of(outcomes),
            table.amounts,
            first_slot=self.orbit.first_slot,
            neighbours=self.orbit.neighbours,
            width=len(fixed_menu.moves) if fixed_menu else 0,
            rule=table.rule,
            states=self.vertices,
        )

    def model_with(
        self,
        menus: MenuArrays,
        menu: Ints,
        outcomes: Ints,
        amount: Ints,
        amounts: list[Amount],
        **fields: Any,
    ) -> Model:
        """Return a model from each rule's `menu` and each outcome's place in `amounts`."""
        means = list(map(mean, amounts))
        random_rewards = RandomRewards.collect(
            each if isinstance(each, RewardDistribution) else None for each in amounts
        )
        if random_rewards:
            random_rewards = random_rewards._replace(by_outcome=random_rewards.by_outcome[amount])
        return Model(
            rules=menus.rules(menu, outcomes, np.array(means, float)[amount]),
            actions=menus.actions,
            starts=self.starts,
            start_weights=self.start_weights,
            discount=self.dynamics.task.discount,
            given_probability=menus.given_probabilities(outcomes),
            given_reward=Gathered(means, amount),
            random_rewards=random_rewards,
            **fields,
        )


def _agents_vertices(orbit: Orbit, table: RuleTable) -> Ints:
    """Return the starts that "any" stands for."""
    is_agents = table.turn() == AGENT
    starts: Ints = np.arange(len(is_agents), dtype=np.int32)[is_agents]
    if not len(starts) and not orbit.cut_short:
        raise InputError('start is "any", but no state of the agent\'s can be reached.')
    return starts
