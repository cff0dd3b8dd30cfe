"""Reading values and standard errors off a run's tables. NaN means unknown."""

import math
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property
from typing import NamedTuple

import numpy as np

from solvers.learning.engine.records import NO_CELL, ROOT, Record, Records, World
from solvers.learning.rules.tallies import TALLY, standard_errors, widest_gap
from solvers.mdp.model import AGENT, CHANCE, TERMINAL
from solvers.support.numbers import Floats, Ints


class Aim(Enum):
    """Whose values a learner estimates."""

    GIVEN_POLICY = auto()
    BEST_POLICY = auto()
    BEST_SOFT_POLICY = auto()
    """The best that explores with the learner's ε."""


class StartSamples(NamedTuple):
    """Where the agent's first turn comes, and how often."""

    nodes: Ints
    shares: Floats
    sampled: bool
    """Whether the shares were counted, and are not the task's own."""


@dataclass(frozen=True, eq=False)
class Readings:
    """A run's tables without their spare room, and what they say."""

    world: World
    cells: Records
    run: Record
    aim: Aim
    off_policy: bool
    """Whether returns were weighted by importance sampling."""
    starts_are_chances: bool

    @cached_property
    def agent_nodes(self) -> Ints:
        """The nodes where the agent chooses."""
        return np.flatnonzero(self.world.nodes["turn"] == AGENT)

    @cached_property
    def state_cells(self) -> Ints:
        """The cell of each of `agent_nodes`."""
        return self.world.nodes["cell"][self.agent_nodes]

    @property
    def epsilon(self) -> float:
        """The share of uniform play in the policy whose values these are."""
        return float(self.run["epsilon"]) if self.aim is Aim.BEST_SOFT_POLICY else 0.0

    @property
    def averages_returns(self) -> bool:
        """Whether this is Monte Carlo, which has standard errors."""
        return self.cells.dtype == TALLY

    @cached_property
    def action_values(self) -> Floats:
        """By cell, and NaN in the cells of states."""
        values = np.where(self.cells["visits"] > 0, self.cells["value"], np.nan)
        values[self.state_cells] = np.nan
        values[NO_CELL] = np.nan
        return values

    @cached_property
    def shortfalls(self) -> Floats:
        """By cell, how far an action's value is below the best of its state."""
        with np.errstate(invalid="ignore"):
            return self.best_by_cell() - self.action_values

    @cached_property
    def values(self) -> Floats:
        """By node. In control, that of the best action tried, mixed with the others by ε."""
        if self.aim is Aim.GIVEN_POLICY:
            cells = self.cells[["visits", "value"]][self.state_cells]
            return self._by_node(np.where(cells["visits"] > 0, cells["value"], np.nan))
        values = self.by_state(np.fmax, self.action_values)
        if self.epsilon:
            is_tried = ~np.isnan(self.action_values)
            total = self.by_state(np.add, np.where(is_tried, self.action_values, 0))
            mean = total / np.maximum(self.by_state(np.add, is_tried.astype(float)), 1)
            values += self.epsilon * (mean - values)
        return self._by_node(values)

    @cached_property
    def visits(self) -> Ints:
        """By node: the state's own count where the rule keeps one, and else that of its actions."""
        counts = self.cells["visits"]
        own = counts[self.state_cells]
        visits = np.zeros(len(self.world.nodes), np.int64)
        visits[self.agent_nodes] = np.where(own > 0, own, self.by_state(np.add, counts))
        return visits

    @cached_property
    def start_value(self) -> float:
        """The value of an episode from the start."""
        if self._has_start_tally:
            return float(self.cells["value"][NO_CELL])
        if self.run["episodes"] == 0:
            return math.nan
        starts = self.starts
        with np.errstate(invalid="ignore"):
            return float(starts.shares @ self.values[starts.nodes] + self._opening_mean)

    @property
    def start_sampling_error(self) -> float:
        """The part of the error in `start_value` that comes from sampling where episodes begin."""
        starts = self.starts
        if not starts.sampled:
            return 0.0
        values = self.values[starts.nodes]
        episodes = self.run["episodes"]
        with np.errstate(invalid="ignore"):
            variance = starts.shares @ (values - starts.shares @ values) ** 2
        variance += max(self.run["opening_squares"] / episodes - self._opening_mean**2, 0)
        return math.sqrt(variance / episodes)

    @cached_property
    def cell_errors(self) -> Floats:
        """The standard error of each cell, which is unknown for a rule that bootstraps."""
        if not self.averages_returns:
            return np.full(len(self.cells), np.nan)
        errors = standard_errors(self.cells, self._largest_known_reward(), self.off_policy)
        if self.aim is Aim.GIVEN_POLICY and self.run["truncated"]:
            errors[~np.isnan(errors)] = np.inf  # Nothing bounds what the cuts left out.
        return errors

    @cached_property
    def errors(self) -> Floats:
        """The standard error of each of `values`."""
        if self.aim is Aim.BEST_POLICY:
            of_best = np.where(self.shortfalls == 0, self.cell_errors, np.nan)
            return self._by_node(self.by_state(np.fmax, of_best))
        return self._by_node(self.cell_errors[self.state_cells])

    @property
    def start_error(self) -> float:
        """The standard error of `start_value`.

        A start with too few samples may be off by any return, but counts only by its share.
        """
        if self._has_start_tally or not self.averages_returns:
            return float(self.cell_errors[NO_CELL])
        errors = self.errors[self.starts.nodes]
        if np.isinf(errors).all():
            return math.inf
        widest = widest_gap(self.cells, self._largest_known_reward())
        parts = self.starts.shares * np.where(np.isinf(errors), widest, errors)
        return math.hypot(np.linalg.norm(parts), self.start_sampling_error)

    def by_state(self, combine: np.ufunc, by_cell: Floats) -> Floats:
        """Return `combine` over the cells of each of `agent_nodes`."""
        return combine.reduceat(by_cell, self.state_cells)

    def spread(self, by_state: Floats) -> Floats:
        """Return by cell the entry of its state, from one for each of `agent_nodes`."""
        sizes = self.world.nodes["count"][self.agent_nodes] + 1
        return np.append(np.nan, np.repeat(by_state, sizes))

    def best_by_cell(self) -> Floats:
        """Return by cell the value of the best action that was tried in its state."""
        return self.spread(self.by_state(np.fmax, self.action_values))

    def targets(self, sources: Ints | int, slots: Ints) -> Ints:
        """Return the node that each slot of each source leads to, or `ROOT` if it is untried."""
        world = self.world
        neighbours: Ints = world.neighbours[world.nodes["row"][sources] + slots]
        if self.run["growing"]:
            return world.edges["target"][neighbours]
        return neighbours

    def listed_starts(self) -> Ints:
        """Return the node of each start, with `ROOT` for one that has never been drawn."""
        return self.targets(ROOT, self._start_outcomes["slot"])

    @property
    def _has_start_tally(self) -> bool:
        return self.averages_returns and self.aim is Aim.GIVEN_POLICY

    @property
    def _opening_mean(self) -> float:
        return float(self.run["opening_rewards"] / self.run["episodes"])

    @property
    def _start_outcomes(self) -> Records:
        choice = self.world.choices[self.world.nodes["choice"][ROOT]]
        return self.world.outcomes[choice["first"] : choice["first"] + choice["count"]]

    @cached_property
    def starts(self) -> StartSamples:
        """The task's own starts if all have values, and else those of the episodes played."""
        nodes = self.world.nodes
        listed = self.listed_starts()
        is_direct = not self.starts_are_chances and CHANCE not in nodes["turn"][listed]
        if is_direct and not np.isnan(self.values[listed]).any():
            return StartSamples(listed, self._start_outcomes["chance"], sampled=False)
        drawn = np.flatnonzero(nodes["starts"])
        counts = nodes["starts"][drawn]
        return StartSamples(drawn, counts / counts.sum(), sampled=True)

    def _largest_known_reward(self) -> float:
        tables = (
            self.world.outcomes["reward"],
            self.world.edges["reward"],
            self.world.pools[:, 1:],
        )
        return max(self.run["largest_reward"], *(np.abs(each).max(initial=0) for each in tables))  # type: ignore[no-any-return]

    def _by_node(self, by_state: Floats) -> Floats:
        by_node = np.where(self.world.nodes["turn"] == TERMINAL, 0.0, np.nan)
        by_node[self.agent_nodes] = by_state
        return by_node
