"""One step of backward induction or of value iteration, whoever moves in between."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from solvers.mdp.model import AGENT, Model
from solvers.numerics.searches import topological_order
from solvers.numerics.vectors import Numbers
from solvers.planning.certificate.residual import SAFETY
from solvers.planning.criteria.total import optimise
from solvers.planning.methods.sweeps import backed_up, one_pass
from solvers.planning.process import Process
from solvers.planning.process.quotient import restricted
from solvers.planning.process.reading import discounting, has_turns, process_of
from solvers.planning.process.rewrites import all_maximising, in_floats, with_fixed_values
from solvers.planning.process.searches import links
from solvers.planning.settings import Settings
from solvers.support.errors import InputError
from solvers.support.numbers import Ints


class Backup(NamedTuple):
    """The agent's values with one more step to go."""

    values: Numbers
    change: Any
    """The most that a value moved."""
    error: float
    """What the step adds to the error."""


class StepBackup:
    """Backs values up over one step, which runs from a turn of the agent to its next."""

    def __init__(self, model: Model, exact: bool, settings: Settings) -> None:
        self.process = process_of(model, exact)
        self.settings = settings
        self.discount, _ = discounting(model.discount, exact)
        self.has_turns = has_turns(model)
        if not self.has_turns:
            return
        self.agents = model.turn == AGENT
        self.others = restricted(self.process, self.process.by_pair(~self.agents))
        self.order = topological_order(links(self.others))
        if self.order is not None:
            self.most_moves = _most_moves(self.others, self.order.order)

    def between(self, values: Numbers) -> tuple[Numbers, float]:
        """Return the agent's `values` with those of the others' turns, and the error that adds."""
        if not self.has_turns:
            return values, 0
        if self.order is not None:
            filled = np.append(values, self.process.zeros(1))
            one_pass(self.others, filled, self.order.order)
            return filled[:-1], self.most_moves * self.process.rounding_error(filled)
        found = optimise(with_fixed_values(self.process, self.agents, values), self.settings)
        if found.infinite.any():
            raise InputError(
                "The others can keep the agent from its turn for ever while rewards add up, so no "
                "number of its steps ends the episode. Give the agent a turn on that loop."
            )
        return found.values[:-1], found.error

    def ahead(self, values: Numbers) -> tuple[Numbers, float]:
        """Return what the agent's move leads to, when its next turn is worth `values`."""
        return self.between(values * self.discount if self.has_turns else values)

    def step(self, values: Numbers) -> Backup:
        """Return the agent's values with one more step to go."""
        ahead, error = self.ahead(values)
        best, change = backed_up(self.process, ahead)
        if not self.process.exact:
            error += self.process.rounding_error(ahead) + 2 * self.process.precision * change
        if self.has_turns:
            change = abs(best - values)[self.agents].max(initial=change * 0)
        return Backup(best, change, error)


def _most_moves(process: Process, order: Ints) -> float:
    """Bound the expected moves to a finish, in a process with this topological `order`."""
    counter = replace(all_maximising(in_floats(process)), reward=np.ones(len(process.reward)))
    moves = counter.zeros()
    one_pass(counter, moves, order)
    return float(moves.max() * SAFETY)
