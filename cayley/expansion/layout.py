"""The menus of an expanded task, laid end to end in arrays."""

from collections.abc import Hashable, Sequence
from itertools import chain

import numpy as np

from cayley.expansion.arrays import Gathered, distinct_rows
from cayley.tasks.dynamics import Dynamics
from cayley.tasks.memo import Numbering
from cayley.tasks.menus import Menu
from cayley.tasks.reward_index import EdgeKind, RewardSet
from solvers.mdp.model import AGENT, TERMINAL, Rules, offsets, spans
from solvers.support.numbers import Floats, Ints, Number

_NOTHING_TO_CHOOSE = Menu(TERMINAL, (), (), (), ())


class MenuArrays:
    """The choices and outcomes of some menus, laid out as `Rules` lays out those of rules."""

    def __init__(self, menus: Sequence[Menu | None]) -> None:
        """None stands for the menu of a terminal state."""
        self.menus = menus
        full = [menu or _NOTHING_TO_CHOOSE for menu in menus]
        numbers = Numbering[Hashable]()
        self.turn = np.array([menu.turn for menu in full], np.int8)
        self.first_slot = offsets([len(menu.moves) for menu in full])
        self.move = np.array([move for menu in full for move in menu.moves], np.int32)
        """By slot."""
        self.first_choice = offsets([len(menu.actions) for menu in full])
        self.action = np.array([numbers[name] for menu in full for name in menu.actions], np.int32)
        """By choice: a place in `actions`."""
        self.actions = list(numbers)
        slots = [row for menu in full for row in menu.slots]
        self.first_outcome = offsets(list(map(len, slots)))
        self.slot = np.fromiter(chain.from_iterable(slots), np.int32)
        """By outcome, as are `probability` and `weights`."""
        probabilities = (row for menu in full for row in menu.probabilities())
        self.probability = np.fromiter(chain.from_iterable(probabilities), float)
        self.weights = list(chain.from_iterable(row for menu in full for row in menu.weights))

    def outcome_counts(self) -> Ints:
        """Return how many outcomes each menu has."""
        return np.diff(self.first_outcome[self.first_choice])

    def outcomes(self, menus: Ints) -> Ints:
        """Return the outcomes of these menus, laid end to end."""
        return spans(self.first_outcome[self.first_choice[menus]], self.outcome_counts()[menus])

    def rules(self, menus: Ints, outcomes: Ints, reward: Floats) -> Rules:
        """Return a rule for each of `menus`, given their `outcomes` and the reward of each."""
        counts = np.diff(self.first_choice)[menus]
        choices = spans(self.first_choice[menus], counts)
        return Rules(
            turn=self.turn[menus],
            first_choice=offsets(counts),
            action=self.action[choices],
            first_outcome=offsets(np.diff(self.first_outcome)[choices]),
            slot=self.slot[outcomes],
            probability=self.probability[outcomes],
            reward=reward,
        )

    def given_probabilities(self, outcomes: Ints) -> Sequence[Number]:
        """Return the probabilities of `outcomes`, with nothing lost to floats."""
        return Gathered(self.weights, outcomes.astype(np.int32))


class MenuEdges:
    """The *edges* of each menu: its outcomes, merged where no reward can tell them apart.

    Under slip every action can lead through every slot, but unless a reward looks at the action,
    there is still only one edge for each slot.
    """

    def __init__(self, dynamics: Dynamics, menus: MenuArrays) -> None:
        rewards = dynamics.rewards
        sets = Numbering[RewardSet]()
        action_set = np.array([sets[rewards.naming_action(name)] for name in menus.actions], int)
        move_set = np.array([sets[rewards.naming_move(move)] for move in dynamics.moves], int)

        menu = np.repeat(np.arange(len(menus.turn)), menus.outcome_counts())
        action = np.repeat(menus.action, np.diff(menus.first_outcome))
        seen_of_action = action if rewards.has_functions else action_set[action]
        samples, edge = distinct_rows(menus.first_slot[menu] + menus.slot, seen_of_action)

        self.first_edge = offsets(np.bincount(menu[samples], minlength=len(menus.turn)))
        """By menu."""
        self.of_outcome = (edge - self.first_edge[menu]).astype(np.int32)
        """By outcome: its place among the edges of its menu."""
        self.slot = menus.slot[samples]
        """By edge, as are `action`, `move` and `kind`."""
        self.action = action[samples]
        self.move = menus.move[menus.first_slot[menu[samples]] + self.slot]

        is_agents = menus.turn[menu[samples]] == AGENT
        columns = is_agents.astype(int), action_set[self.action], move_set[self.move]
        samples, self.kind = distinct_rows(*columns)
        listed = list(sets)
        self.kinds = [
            EdgeKind(bool(agents), listed[by_action], listed[by_move])
            for agents, by_action, by_move in np.transpose(columns)[samples].tolist()
        ]
        """The distinct kinds, between states that no reward names."""
