"""A smaller model for planners and for files, where there are dozens of actions and each may slip.

With n actions, slip gives a rule n² outcomes. A reward for entering one state then gives each of
its n neighbours a rule of its own, and the model n³ outcomes. Here an action that slips goes
first to a hidden state of chance's, the *relay* of its own state, which draws the move. No
discount falls on that step, so all values stay the same, and a rule has about 3n outcomes.
"""

from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from cayley.expansion.arrays import distinct_rows
from cayley.expansion.expansion import Expansion
from cayley.expansion.layout import MenuArrays
from cayley.expansion.rules import RuleTable
from cayley.expansion.vertices import VertexStates
from cayley.tasks.amounts import Amount, add, mean
from cayley.tasks.menus import Menu
from cayley.tasks.rewards import Reward
from solvers.mdp.model import AGENT, CHANCE, TERMINAL, Model
from solvers.mdp.rewards import RewardDistribution
from solvers.support.numbers import Ints

FEW_OUTCOMES = 1 << 22
"""A model with up to this many outcomes takes about 100 MB, and is best left as it is."""
MANY_ACTIONS = 30
"""From this many, relays make a file ten times smaller, which is worth its extra states."""

_DIRECT, _RELAY, _END = range(3)
"""The menus of the smaller model."""


def planning_model(expansion: Expansion) -> Model:
    """Return the model with relays if that saves much memory, and otherwise the usual one."""
    is_large = expansion.outcome_count > max(FEW_OUTCOMES, len(expansion.orbit.neighbours))
    return _relayed(expansion) if is_large else expansion.model


def exported_model(expansion: Expansion) -> Model:
    """Return the same for a file, in which each state has outcomes of its own."""
    table = expansion.table
    outcomes = table.menus.outcome_counts()[table.menu][table.rule].sum()
    is_large = outcomes > FEW_OUTCOMES and len(table.menus.actions) >= MANY_ACTIONS
    return _relayed(expansion) if is_large else expansion.model


def _relayed(expansion: Expansion) -> Model:
    """Return the model with relays, or the usual one if the task has no such form."""
    task = expansion.dynamics.task
    menu = expansion.dynamics.fixed_menu
    if menu is None or not 0 < task.slip < 1 or expansion.vertices.reduced:
        return expansion.model
    return _with_relays(expansion, menu) if _rewards_separate(task.rewards) else expansion.model


def _rewards_separate(rewards: Sequence[Reward]) -> bool:
    """Return whether an edge earns a part for its action and a part for its move.

    A relay does not know which action slipped.
    """
    if any(callable(reward.value) for reward in rewards):
        return False
    by_action = [reward for reward in rewards if reward.action is not None]
    if by_action and any(isinstance(reward.value, RewardDistribution) for reward in rewards):
        return False  # The parts are found by subtraction.
    return all(reward.move is None and reward.entering is None for reward in by_action)


def _with_relays(expansion: Expansion, menu: Menu) -> Model:
    """Return the model in which v + count is the relay of v, and the last slot leads to it."""
    table = expansion.table
    count = len(expansion)
    width = len(menu.moves)
    rows = expansion.orbit.neighbours.reshape(count, width)
    rows = np.column_stack([rows, np.arange(count, 2 * count, dtype=np.int32)])

    ends = table.menus.turn[table.menu] == TERMINAL
    menu_of_rule = np.concatenate([np.where(ends, _END, _DIRECT), np.where(ends, _END, _RELAY)])
    menus = MenuArrays([*_split(menu), None])
    return expansion.model_with(
        menus,
        menu_of_rule,
        menus.outcomes(menu_of_rule),
        *_amounts(table, menus),
        first_slot=np.arange(2 * count + 1) * (width + 1),
        neighbours=np.tile(rows.ravel(), 2),
        width=width + 1,
        rule=np.concatenate([table.rule, table.rule + len(ends)]),
        states=_RelayedVertices(expansion.dynamics, expansion.orbit, follows_moves=False),
        hidden=count,
    )


def _amounts(table: RuleTable, menus: MenuArrays) -> tuple[Ints, list[Amount]]:
    """Return each outcome's place among the amounts, the agent's rules first, and the amounts.

    A relay pays what the best paid action would. The step to it pays the difference.
    """
    # Under slip, a rule has an edge for each slot and each kind of action that rewards tell apart.
    width = len(table.menus.move)  # Only one menu has slots.
    kinds = len(table.edges.slot) // width
    paid = table.amount.reshape(-1, width, kinds)  # By rule, slot and kind.
    kind_of_action = table.edges.of_outcome[table.menus.first_outcome[:-1]] % kinds
    means = np.array(list(map(mean, table.amounts)), float)
    # Kinds differ by the same amount in every slot, so the first slot is enough to compare them.
    best_kind = means[paid[:, 0]].argmax(axis=1)
    by_best = paid[np.arange(len(paid)), :, best_kind]

    # Each distinct difference becomes a new amount, numbered after the table's.
    own = paid[:, 0].ravel()
    best = np.repeat(by_best[:, 0], kinds)
    samples, pair = distinct_rows(own, best)
    differences = [
        0 if one == other else add(table.amounts[one], -mean(table.amounts[other]))
        for one, other in zip(own[samples], best[samples], strict=True)
    ]
    to_relay = len(table.amounts) + pair.reshape(-1, kinds)

    # An agent's outcome is its own move, which pays as before, or the step to the relay.
    direct = menus.outcomes(np.array([_DIRECT]))
    slot = menus.slot[direct]
    kind = np.repeat(kind_of_action, np.diff(menus.first_outcome)[: len(kind_of_action)])
    by_agent = np.where(slot == width, to_relay[:, kind], paid[:, slot % width, kind])
    amount = np.concatenate([by_agent.ravel(), by_best.ravel()]).astype(np.int32)
    return amount, [*table.amounts, *differences]


def _split(menu: Menu) -> tuple[Menu, Menu]:
    """Return the agent's menu and the relay's, which has the outcomes that all actions share."""
    rows = [dict(chances) for chances in menu.chances]
    width = len(menu.moves)
    shared = {slot: min(row[slot] for row in rows) for slot in range(width)}
    slips = sum(shared.values(), Fraction(0))
    own = [
        {slot: chance - shared[slot] for slot, chance in row.items() if chance != shared[slot]}
        | {width: slips}
        for row in rows
    ]
    drawn = {slot: chance / slips for slot, chance in shared.items()}
    # Chance's one choice borrows a name, so that the model has no action of its own.
    return _menu(AGENT, menu, own), _menu(CHANCE, menu, [drawn])


def _menu(turn: int, like: Menu, rows: Sequence[dict[int, Fraction]]) -> Menu:
    slots = tuple(tuple(row) for row in rows)
    weights = tuple(tuple(row.values()) for row in rows)
    return Menu(turn, like.actions[: len(rows)], like.moves, slots, weights)


class _RelayedVertices(VertexStates):
    """A relay is known by the element and label of its own state."""

    transitive = False

    def element(self, index: int) -> object:
        return super().element(index % len(self))

    def label(self, index: int) -> str:
        return super().label(index % len(self))
