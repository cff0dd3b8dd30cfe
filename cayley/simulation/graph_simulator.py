"""An expanded task as a simulator, whose states are its vertices."""

from functools import partial
from typing import Any

import numpy as np

from cayley.graph.cayley_graph import CayleyGraph
from cayley.simulation.scramble import scrambled_model
from cayley.simulation.simulator import Payment, opening_menu
from cayley.simulation.starts import ListedStarts, Starts, uniform_starts
from cayley.tasks.memo import Memo
from solvers.learning.simulator import FINISHED, Simulator, SimulatorMenu
from solvers.mdp.model import TERMINAL, Model


class GraphSimulator(Simulator):
    """Plays a graph from its tables alone, so that none of the user's functions runs again.

    With `scramble`, episodes start up to that many random moves from the goal.
    """

    def __init__(self, graph: CayleyGraph, scramble: int | None = None) -> None:
        self.graph = graph
        self.scramble = scramble
        self.model = model = scrambled_model(graph, scramble) if scramble else graph.model
        self.discount = float(model.discount)
        self.random = np.random.default_rng(0)
        starts = _starts(model)
        self.draws_starts = starts.drawn
        self.start = opening_menu(starts, self)
        menus = Memo(partial(_menu, model))
        rule = model.rule.data
        self.menu = lambda vertex: menus[rule[vertex]]

    def __reduce__(self) -> tuple[Any, ...]:
        return GraphSimulator, (self.graph, self.scramble)

    def resolve(self, written: Any) -> int:
        return self.graph.vertex(written)

    def element(self, state: int) -> Any:
        return self.graph.element(state)

    def label(self, state: int) -> str:
        return self.graph.label(state)


def _starts(model: Model) -> Starts:
    if model.start_weights is None:
        return uniform_starts(model.starts, int)
    return ListedStarts(model.starts.tolist(), model.start_probabilities().tolist())


def _menu(model: Model, rule: int) -> SimulatorMenu:
    """Return the menu of a rule, with a slot for each of its outcomes."""
    rules = model.rules
    if rules.turn[rule] == TERMINAL:
        return FINISHED
    choices = range(rules.first_choice[rule], rules.first_choice[rule + 1])
    slots: list[int] = []
    payments: list[Payment] = []
    chances = []
    for choice in choices:
        outcomes = model.outcomes(choice)
        chances.append(list(enumerate(rules.probability[outcomes].tolist(), len(slots))))
        slots += rules.slot[outcomes].tolist()
        payments += [
            model.reward_distribution(each) or rules.reward.item(each) for each in outcomes
        ]
    first_slot = model.first_slot.data
    neighbours = model.neighbours.data

    def step(vertex: int, outcome: int) -> tuple[int, Payment]:
        return neighbours[first_slot[vertex] + slots[outcome]], payments[outcome]

    return SimulatorMenu(rules.turn.item(rule), list(map(model.action, choices)), chances, step)
