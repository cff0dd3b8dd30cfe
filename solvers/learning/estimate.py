"""What a learner returns."""

import math
from collections.abc import Hashable, Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from solvers.learning import readings
from solvers.learning.finishing import TIE, finishing_places, known_moves
from solvers.learning.simulator import Met, Simulator
from solvers.learning.tables import FIRST_STATE, ROOT, TD, Records
from solvers.learning.training import Checkpoint, Learned
from solvers.mdp.model import AGENT, CHANCE, OPPONENT, TERMINAL, Model
from solvers.mdp.result import Result, steps_to_finish
from solvers.mdp.states import Step
from solvers.support.errors import InputError
from solvers.support.numbers import Floats, Ints, Number

__all__ = ["Estimate"]

UNMET = -1


class Estimate(Result):
    """Values and a policy learned from episodes.

    What was never tried is unknown, and is NaN. So are the values of chance's and the opponent's
    states, except a sole start, since a learner sees only its own turns. Without a model, `values`
    holds the states in the order that they were met, or a Discrete space's observations in order.

    Examples
    --------
    >>> import cayley, solvers
    >>> estimate = solvers.mc_prediction(cayley.gallery.random_walk().expand(), episodes=10_000)
    >>> estimate.visits("C"), round(estimate.standard_error("C"), 3)
    (10000, 0.005)
    """

    episodes: int
    steps: int
    """How many actions the agent took in all."""
    cuts: int
    """How many episodes were cut before they finished."""
    checkpoints: list[Checkpoint]

    def __init__(
        self, learned: Learned, world: Model | Simulator, replies: Ints | None, epsilon: Number
    ) -> None:
        self._learned, self._tables, self._replies = learned, learned.tables, replies
        self.epsilon = epsilon
        totals = self._tables.run[["episodes", "steps", "cuts"]]
        self.episodes, self.steps, self.cuts = totals.item()
        self._nodes: Ints
        """The node of each state, or `UNMET`."""
        if isinstance(world, Model):
            self.model, self.states, listed = world, world.states, len(world) - world.hidden
            self._nodes = np.arange(len(world)) + FIRST_STATE
        else:
            states, places = world.listing(learned.states[FIRST_STATE:])
            self.model, self.states, listed = None, Met(world, states), len(states)
            self._nodes = np.where(places < 0, UNMET, places + FIRST_STATE)
        self._values = readings.node_values(self._tables)
        self.start_value = readings.start_value(self._tables, self._values)[0]
        self._values[self._opening] = self.start_value
        self.values = self._by_state(self._values)[:listed]
        self.checkpoints = [
            each._replace(values=self._by_state(each.values)[:listed])
            for each in learned.checkpoints
        ]

    @property
    def from_environment(self) -> bool:
        """Whether states are an environment's observations, and actions its numbers."""
        return isinstance(self.states, Met) and self.states.simulator.forgetful

    def value(self, state: Any) -> float:
        return self._read(self._values, self.states.index(state))

    def visits(self, state: Any) -> int:
        """Return how many samples the state's estimates rest on.

        That is one for each episode that reached it in first-visit Monte Carlo, and otherwise
        one for each action taken there.
        """
        return self._visits_at(self.states.index(state))

    def standard_error(self, state: Any = ...) -> float:
        """Return the standard error of `value(state)`, or with no state, of `start_value`.

        It is infinite after a single episode, or where weighted importance sampling has plainly
        missed the episodes that matter. It is NaN where the value is unknown or was learned by
        temporal differences. In control it measures the noise in the learned policy's value, and
        not how far that policy is from the best.
        """
        if state is ...:
            return readings.start_error(self._tables, self._values, self._errors)
        return self._read(self._errors, self.states.index(state))

    def action_errors(self, state: Any) -> dict[Hashable, float]:
        """Return the standard error of each of `action_values(state)`."""
        errors = self._by_action(self._cell_errors, self.states.index(state))
        return {self._own(state, action): error for action, error in errors.items()}

    def action_values_at(self, index: int) -> dict[Hashable, float]:
        return self._by_action(self._cell_values, index)

    def best_actions_at(self, index: int) -> list[Hashable]:
        values, chosen = self.action_values_at(index), self.action_at(index)
        tried = [action for action, value in values.items() if not math.isnan(value)]
        if not tried:
            return list(values) or ([] if chosen is None else [chosen])
        best, errors = max(tried, key=values.__getitem__), self._by_action(self._cell_errors, index)

        def is_close(action: Hashable) -> bool:
            gap, noise = values[best] - values[action], math.hypot(errors[action], errors[best])
            return gap <= TIE * abs(values[best]) or gap <= 2 * noise

        return [action for action in values if action == chosen or is_close(action)]

    def action_at(self, index: int) -> Hashable | None:
        if self.model and self._replies is not None and self.model.turn[index] == OPPONENT:
            return self.model.action(self.model.choices(index)[self._replies[index]])
        if isinstance(self.states, Met) and self._turn(index) == TERMINAL:
            # An observation that ended an episode may still be the agent's in a model.
            return next(iter(self.states.menu(index).actions), None)
        actions, node = self._actions(index), self._node(index)
        return actions[0 if node == UNMET else self._places[node]] if actions else None

    def picks(self) -> Ints:
        assert self.model is not None
        others = -1 if self._replies is None else self._replies
        return np.where(self.model.turn == AGENT, self._places[FIRST_STATE:], others)

    def path(self, state: Any) -> list[Hashable]:
        if self.model is not None:
            return super().path(state)
        index, turn = self.states.index(state), self._tables.nodes["turn"]
        if self._turn(index) == TERMINAL:
            return []
        steps = None
        if (start := self._node(index)) != UNMET:
            steps = steps_to_finish(start, lambda node: turn[node] == TERMINAL, self._tried)
        if not steps:
            raise InputError(
                f"The learner has not found its way from {self.states.label(index)} to a finish. "
                "Give it more episodes, or start some there."
            )
        return [step.action for step in steps if turn[step.source] == AGENT]

    def rows(self) -> Iterator[dict[str, Any]]:
        for index, row in enumerate(super().rows()):
            row["visits"] = self._visits_at(index)
            if self._tables.run["rule"][0] < TD:
                row["standard_error"] = self._read(self._errors, index)
            yield row

    @cached_property
    def _cell_values(self) -> Floats:
        return readings.cell_values(self._tables)

    @cached_property
    def _cell_errors(self) -> Floats:
        return readings.cell_errors(self._tables)

    @cached_property
    def _errors(self) -> Floats:
        errors = readings.node_errors(self._tables)
        if self._opening:
            errors[self._opening] = readings.start_error(self._tables, self._values, errors)
        return errors

    @cached_property
    def _opening(self) -> list[int]:
        """The node of the start, if it is the only one and is chance's: its value is known."""
        tables = self._tables
        if self.model is not None:
            starts = self.model.starts + FIRST_STATE
        else:
            starts = tables.edges["target"][tables.neighbours[: tables.nodes["width"][ROOT]]]
        sole = len(starts) == 1 and starts[0] != ROOT and tables.nodes["turn"][starts[0]] == CHANCE
        return [int(starts[0])] if sole else []

    @cached_property
    def _moves(self) -> Records:
        return known_moves(self._tables, self._learned.seen)

    @cached_property
    def _sources(self) -> Ints:
        return np.searchsorted(self._moves["source"], np.arange(len(self._tables.nodes) + 1))

    @cached_property
    def _places(self) -> Ints:
        return finishing_places(self._tables, self._moves)

    def _tried(self, node: int) -> Iterator[Step]:
        """Yield the steps that the policy's action is known to make, the likeliest first."""
        place, choice = self._places[node], self._tables.nodes["choice"][node]
        moves = self._moves[self._sources[node] : self._sources[node + 1]]
        moves = moves[moves["place"] == place]
        for target in moves["target"][np.argsort(-moves["chance"], kind="stable")].tolist():
            yield Step(node, self._learned.actions[choice][place], target)

    def _node(self, index: int) -> int:
        return int(self._nodes[index]) if index < len(self._nodes) else UNMET

    def _turn(self, index: int) -> int:
        if (node := self._node(index)) != UNMET:
            return int(self._tables.nodes["turn"][node])
        assert isinstance(self.states, Met)
        return self.states.menu(index).turn

    def _actions(self, index: int) -> Sequence[Hashable]:
        """Return the agent's open actions, which are none on anyone else's turn."""
        if self._turn(index) != AGENT:
            return ()
        if self.model is not None:
            return [self.model.action(choice) for choice in self.model.choices(index)]
        if (node := self._node(index)) != UNMET:
            return self._learned.actions[self._tables.nodes["choice"][node]]
        assert isinstance(self.states, Met)
        return self.states.menu(index).actions

    def _by_action(self, cells: Floats, index: int) -> dict[Hashable, float]:
        actions, node = self._actions(index), self._node(index)
        if node == UNMET:
            return dict.fromkeys(actions, math.nan)
        first = self._tables.nodes["cell"][node]
        return dict(zip(actions, cells[first : first + len(actions)].tolist(), strict=True))

    def _by_state(self, by_node: Floats) -> Floats:
        known = (self._nodes != UNMET) & (self._nodes < len(by_node))
        return np.where(known, by_node.take(self._nodes, mode="clip"), np.nan)

    def _read(self, by_node: Floats, index: int) -> float:
        if (node := self._node(index)) != UNMET:
            return float(by_node[node])
        return 0.0 if self._turn(index) == TERMINAL else math.nan

    def _visits_at(self, index: int) -> int:
        if self._node(index) == UNMET or self._turn(index) != AGENT:
            return 0
        node = self._tables.nodes[self._node(index)]
        return int(self._tables.cells["visits"][node["cell"] + node["count"]])
