"""The states near a start, as a model whose rim is given values from outside."""

from collections.abc import Hashable
from itertools import chain

import numpy as np
from scipy import sparse

from cayley.groups.base import State
from cayley.routes.prices import Prices
from cayley.tasks.menus import Menu
from solvers.mdp.model import AGENT, TERMINAL, Model, Rules, offsets, spans
from solvers.mdp.states import Listed
from solvers.support.numbers import Floats, Ints

__all__ = ["Neighbourhood"]

NEGLIGIBLE_FLOW = 1e-12
"""Once less probability than this is left inside, the flow to the rim is known well enough."""
MOST_FLOW_STEPS = 2_000
"""A policy may stay inside for ever. The flow only ranks the rim, so it can be cut short."""


class Neighbourhood:
    """States are numbered as they are met, the start first.

    The *inner* ones have been expanded, and are the first vertices of the model. The *rim* is
    the rest, apart from terminal states.
    """

    def __init__(self, prices: Prices, start: State) -> None:
        self.prices = prices
        self.dynamics = prices.dynamics
        self.states: list[State] = []
        self.numbers: dict[State, int] = {}
        self.inner: dict[int, int] = {}
        """The vertex of each inner state."""
        self.rows: list[list[int]] = []
        """By vertex, the state that each move leads to."""
        self.edges = 0
        self._terminal: list[bool] = []
        self._ordinary: list[bool] = []
        self._rule: list[int] = []
        self._rules: dict[tuple[Menu, tuple[float, ...]], int] = {}
        self._ordinary_rules: dict[Menu, int] = {}
        self._meet(start)

    def is_rim(self, number: int) -> bool:
        """Return whether a state has yet to be expanded."""
        return number not in self.inner and not self._terminal[number]

    def rim(self) -> Ints:
        """Return the numbers of the states on the rim."""
        waiting = ~np.array(self._terminal)
        waiting[list(self.inner)] = False
        return np.flatnonzero(waiting)

    def expand(self, number: int) -> list[int]:
        """Make a state of the rim an inner one, and return its row."""
        dynamics = self.dynamics
        state = self.states[number]
        menu = dynamics.menu(state)
        targets = [dynamics.moves[move].apply(state) for move in menu.moves]
        entered = [not dynamics.blocked(target) for target in targets]
        row = [
            self._meet(target) if is_open else number
            for target, is_open in zip(targets, entered, strict=True)
        ]
        ordinary = self._ordinary[number] and all(self._ordinary[each] for each in row)
        rule = self._ordinary_rules.get(menu) if ordinary else None
        if rule is None:
            rule = self._rule_for(state, menu, row, entered)
        if ordinary:
            self._ordinary_rules[menu] = rule
        self.inner[number] = len(self.rows)
        self.rows.append(row)
        self._rule.append(rule)
        self.edges += len(row)
        return row

    def model(self, rim: Ints, rim_values: Floats) -> Model:
        """Return the model in which a state of the rim pays its value, and ends the episode.

        States of the rim that have the same value share a vertex. The last vertex is the end.
        """
        values, kinds = np.unique(rim_values, return_inverse=True)
        inner = len(self.rows)
        end = inner + len(values)
        vertex = np.full(len(self.states), end, np.int32)
        vertex[list(self.inner)] = np.arange(inner)
        vertex[rim] = inner + kinds
        outer = len(values) + 1
        actions, rules = self._rule_arrays(values.tolist())
        return Model(
            first_slot=offsets([*map(len, self.rows), *[1] * outer]),
            neighbours=np.concatenate([vertex[self._targets()], np.full(outer, end, np.int32)]),
            width=0,
            rule=np.array([*self._rule, *range(len(self._rules), len(rules.turn))], np.int32),
            rules=rules,
            actions=actions,
            states=Listed(range(end + 1)),
            starts=np.zeros(1, np.int32),
            discount=self.dynamics.task.discount,
        )

    def flow(self, model: Model, local_choices: Ints) -> Floats:
        """Return, by state, how often a policy arrives there from the start before it leaves."""
        rules = model.rules
        inner = len(self.rows)
        choices = rules.first_choice[model.rule[:inner]] + local_choices[:inner]
        counts = np.diff(rules.first_outcome)[choices]
        outcomes = spans(rules.first_outcome[choices], counts)
        sources = np.repeat(np.arange(inner), counts)
        targets = self._targets()[model.first_slot[sources] + rules.slot[outcomes]]
        weights = self.prices.discount * rules.probability[outcomes]
        arriving = sparse.csr_array((weights, (targets, sources)), (len(self.states), inner))
        staying = arriving[list(self.inner)]
        present = np.zeros(inner)
        present[0] = 1
        visits = np.zeros(inner)
        for _ in range(MOST_FLOW_STEPS):
            visits += present
            present = staying @ present
            if present.sum() < NEGLIGIBLE_FLOW:
                break
        return np.asarray(arriving @ visits)

    def _meet(self, state: State) -> int:
        number = self.numbers.setdefault(state, len(self.states))
        if number == len(self.states):
            self.states.append(state)
            self._terminal.append(self.dynamics.terminal(state))
            self._ordinary.append(self.prices.is_ordinary(state))
        return number

    def _targets(self) -> Ints:
        return np.fromiter(chain.from_iterable(self.rows), np.int64, self.edges)

    def _rule_for(self, state: State, menu: Menu, row: list[int], entered: list[bool]) -> int:
        reward = self.dynamics.reward
        rewards = tuple(
            float(reward(state, action, menu.moves[slot], self.states[row[slot]], entered[slot]))
            for action, chances in zip(menu.actions, menu.chances, strict=True)
            for slot, _ in chances
        )
        return self._rules.setdefault((menu, rewards), len(self._rules))

    def _rule_arrays(self, rim_values: list[float]) -> tuple[list[Hashable], Rules]:
        """Return the inner rules, then one for each value of the rim, and then the end's."""
        menus = [menu for menu, _ in self._rules]
        actions = list(dict.fromkeys(action for menu in menus for action in menu.actions))
        numbers = {action: number for number, action in enumerate(actions)}
        choices = [chances for menu in menus for chances in menu.chances]
        outcomes = list(chain.from_iterable(choices))
        action = [numbers[action] for menu in menus for action in menu.actions]
        reward = [reward for _, rewards in self._rules for reward in rewards]
        ones = [1] * len(rim_values)
        zeros = [0] * len(rim_values)
        return actions, Rules(
            turn=np.array([AGENT] * (len(menus) + len(ones)) + [TERMINAL], np.int8),
            first_choice=offsets([len(menu.actions) for menu in menus] + ones + [0]),
            action=np.array(action + zeros, np.int32),
            first_outcome=offsets([len(chances) for chances in choices] + ones),
            slot=np.array([slot for slot, _ in outcomes] + zeros, np.int32),
            probability=np.array([chance for _, chance in outcomes] + ones, float),
            reward=np.array(reward + rim_values, float),
        )
