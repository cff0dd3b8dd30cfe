"""From the table that a search found to a model: which states share a rule, and what it is."""

from collections.abc import Hashable, Sequence
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from cayley.orbits.query import WALL, Orbit
from cayley.tasks.actions import Menu, spelled
from cayley.tasks.dynamics import Dynamics
from cayley.tasks.places import Places
from cayley.tasks.rewards import Condition, as_list, bits
from solvers.mdp.model import AGENT, TERMINAL, Model, Rules, offsets
from solvers.mdp.states import States
from solvers.support.errors import InputError, unknown
from solvers.support.numbers import Ints, Number

CHUNK = 1 << 20
"""How many slots are looked at in one go, which bounds the memory on the side."""


class Tables(NamedTuple):
    model: Model
    menus: list[Menu | None]
    """By rule: None if terminal."""


class Vertices(States):
    """The look-up for the states of an expanded task."""

    def __init__(self, places: Places, orbit: Orbit) -> None:
        self.places, self.orbit = places, orbit

    def index(self, state: object) -> int:
        found = self.places.one(state)
        self.places.settle_doubts(lambda text: self.orbit.vertex(text) is not None)
        vertex = self.orbit.vertex(found)
        if vertex is None:
            if isinstance(state, str) and found is state:
                labels = map(self.label, range(self.orbit.count))
                raise unknown("state", state, labels)
            raise InputError(f"The state {self.places.label(found)} is not in the graph.")
        return vertex

    def element(self, index: int) -> object:
        return self.places.space.element(self.orbit.state(index))

    def label(self, index: int) -> str:
        return self.places.label(self.orbit.state(index))

    def action(self, written: object) -> object:
        return spelled(written, self.places.space)


def tabulate(
    dynamics: Dynamics,
    orbit: Orbit,
    menu_of: Sequence[Menu | None] | None,
    *,
    complete: bool,
    twins: Sequence[int] = (),
) -> Tables:
    """Return the model of `orbit`, whose walls become loops. With `complete`, check the rewards.

    `menu_of` gives each vertex's menu, unless that is the fixed one wherever it is not terminal.
    Where the vertices are classes, `twins` has a mask for each set of rewards that the symmetries
    exchange, and every reward is in one.
    """
    if menu_of is None:
        menus = [dynamics.fixed_menu, None]
        rule = np.zeros(orbit.count, np.int32)
        ends = [orbit.vertex(state) for state in dynamics.terminal.states]
        rule[[vertex for vertex in ends if vertex is not None]] = 1
    else:
        numbers: dict[Menu | None, int] = {}
        rule = np.array([numbers.setdefault(menu, len(numbers)) for menu in menu_of], np.int32)
        menus = list(numbers)
    menus, masks = _split_by_rewards(dynamics, orbit, rule, menus, bool(twins))
    if complete:
        _check_rewards(dynamics, menus, masks, twins)
    if dynamics.blocked.states or dynamics.blocked.predicate:
        walls = np.flatnonzero(orbit.neighbours == WALL)
        orbit.neighbours[walls] = np.searchsorted(orbit.first_slot, walls, "right") - 1
    if dynamics.payments.computed:
        menus, rewards = _split_by_values(dynamics, orbit, rule, menus, masks)
    else:
        rewards = [[*map(dynamics.payments.constant, row)] for row in masks]
    return Tables(_assemble(dynamics, orbit, rule, menus, rewards), menus)


def _classes(condition: Condition, orbit: Orbit) -> tuple[Ints, list[int]]:
    """Return a class for each vertex, and each class's mask. Class 0 meets no condition."""
    numbers = {condition.free: 0}
    vertices = range(orbit.count) if condition.tests else map(orbit.vertex, condition.listed)
    # Two more at the end are where WALL and OUTSIDE point: they enter nothing.
    classes = np.zeros(orbit.count + 2, np.int32)
    for vertex in vertices:
        if vertex is not None:
            classes[vertex] = numbers.setdefault(condition(orbit.state(vertex)), len(numbers))
    return classes, list(numbers)


def _split_by_rewards(
    dynamics: Dynamics, orbit: Orbit, rule: Ints, menus: list[Menu | None], reduced: bool
) -> tuple[list[Menu | None], list[list[int]]]:
    """Refine `rule` until its states earn the same rewards. Return each rule's menu and masks."""
    payments, first_slot, neighbours = dynamics.payments, orbit.first_slot, orbit.neighbours
    leaving, leaving_masks = _classes(payments.leaving, orbit)
    entering, entering_masks = _classes(payments.entering, orbit)
    marked = [np.flatnonzero(leaving)] if len(leaving_masks) > 1 else [np.empty(0, int)]
    if len(entering_masks) > 1:
        rewarding = entering > 0
        for begin in range(0, len(neighbours), CHUNK):
            slots = begin + np.flatnonzero(rewarding.take(neighbours[begin : begin + CHUNK]))
            marked.append(np.unique(np.searchsorted(first_slot, slots, "right") - 1))
    special = np.unique(np.concatenate(marked))
    special = special[np.array([menu is not None for menu in menus])[rule[special]]]

    # A rule is its menu, and the rewards allowed by the state left and through each slot.
    unmarked = payments.leaving.free, payments.entering.free
    kinds = [(menu, unmarked[0], [unmarked[1]] * len(menu.moves) if menu else []) for menu in menus]
    widths = first_slot[special + 1] - first_slot[special]
    for width in np.unique(widths).tolist():
        vertices = special[widths == width]
        key = rule[vertices].astype(np.int64) * len(leaving_masks) + leaving[vertices]
        for slot in range(width):
            if int(key.max()) * len(entering_masks) >= 2**62:
                key = np.unique(key, return_inverse=True)[1]
            key = key * len(entering_masks) + entering[neighbours[first_slot[vertices] + slot]]
        # A move may enter another member of a class than the one that stands for it.
        key = vertices if reduced else key
        _, samples, kind = np.unique(key, return_index=True, return_inverse=True)
        first_new = len(kinds)
        for vertex in vertices[samples].tolist():
            row = neighbours[first_slot[vertex] :][:width]
            entered = [entering_masks[number] for number in entering[row]]
            for slot in np.flatnonzero(entering[row]).tolist() if reduced else ():
                entered[slot] = payments.entering(dynamics.moves[slot].apply(orbit.state(vertex)))
            kinds.append((menus[rule[vertex]], leaving_masks[leaving[vertex]], entered))
        rule[vertices] = first_new + kind

    used = np.zeros(len(kinds), bool)
    used[rule] = True
    if not used.all():
        rule[:] = (np.cumsum(used, dtype=np.int32) - 1)[rule]
    kinds = [kinds[number] for number in np.flatnonzero(used)]
    allowed = {menu: _allowed(dynamics, menu) for menu in menus}
    return [menu for menu, _, _ in kinds], [
        [mask & left & entered[slot] for slot, mask in allowed[menu]]
        for menu, left, entered in kinds
    ]


def _outcomes(menu: Menu | None) -> list[tuple[Hashable, int, Fraction]]:
    """Return the action, slot and probability of each outcome."""
    rows = zip(menu.actions, menu.chances, strict=True) if menu else ()
    return [(action, slot, chance) for action, chances in rows for slot, chance in chances]


def _allowed(dynamics: Dynamics, menu: Menu | None) -> list[tuple[int, int]]:
    """Return each outcome's slot, and the rewards that allow its action and move."""
    return [
        (slot, dynamics.payments.for_move(menu.turn, action, dynamics.moves[menu.moves[slot]]))
        for action, slot, _ in _outcomes(menu)
        if menu
    ]


def _split_by_values(
    dynamics: Dynamics, orbit: Orbit, rule: Ints, menus: list[Menu | None], masks: list[list[int]]
) -> tuple[list[Menu | None], list[Sequence[Number]]]:
    """Refine `rule` by what the reward functions return. Return each rule's menu and rewards."""
    numbers: dict[tuple[Menu | None, tuple[Number, ...]], int] = {}
    outcomes = {menu: _outcomes(menu) for menu in set(menus)}
    for vertex, old in enumerate(rule.tolist()):
        state = orbit.state(vertex)
        row = orbit.neighbours[orbit.first_slot[vertex] : orbit.first_slot[vertex + 1]].tolist()
        afters = [orbit.state(target) if target >= 0 else None for target in row]
        rewards = tuple(
            dynamics.payments.total(mask, state, action, afters[slot]) if row[slot] >= 0 else 0
            for (action, slot, _), mask in zip(outcomes[menus[old]], masks[old], strict=True)
        )
        rule[vertex] = numbers.setdefault((menus[old], rewards), len(numbers))
    return [menu for menu, _ in numbers], [rewards for _, rewards in numbers]


def _check_rewards(
    dynamics: Dynamics, menus: list[Menu | None], masks: list[list[int]], twins: Sequence[int]
) -> None:
    payments, space = dynamics.payments, dynamics.space
    actions = {action: None for menu in dict.fromkeys(menus) if menu for action in menu.actions}
    dynamics.check_actions(tuple(actions))
    unpaid = (1 << len(payments.rewards)) - 2
    for mask in {mask for row in masks for mask in row}:
        unpaid &= ~mask
    unpaid &= ~sum(mask for mask in twins if mask & ~unpaid)
    moves = [
        (reward, text)
        for reward in payments.rewards
        if reward.move
        for text in as_list(reward.move)
    ]
    effects = {space.effect(move.word) for move in dynamics.moves} if moves else set()
    for reward, text in moves:
        if space.effect(space.alphabet.read(text)) not in effects:
            raise unknown("move", text, (move.name for move in dynamics.moves), str(reward))
    for bit in bits(unpaid):
        raise InputError(
            f"{payments.rewards[bit]} matches no edge of the graph, so it would never be paid."
        )


def _assemble(
    dynamics: Dynamics,
    orbit: Orbit,
    rule: Ints,
    menus: list[Menu | None],
    rewards: Sequence[Sequence[Number]],
) -> Model:
    actions: dict[Hashable, int] = {}
    parts: dict[Menu | None, tuple[list[Any], ...]] = {}
    for menu in dict.fromkeys(menus):
        outcomes = _outcomes(menu)
        parts[menu] = (
            [actions.setdefault(action, len(actions)) for action in (menu.actions if menu else ())],
            [len(chances) for chances in (menu.chances if menu else ())],
            [slot for _, slot, _ in outcomes],
            [chance for _, _, chance in outcomes],
            [float(chance) for _, _, chance in outcomes],
        )
    action, lengths, slot, exact, probability = (
        [entry for menu in menus for entry in parts[menu][column]] for column in range(5)
    )
    reward = [each for row in rewards for each in row]
    rules = Rules(
        np.array([menu.turn if menu else TERMINAL for menu in menus], np.int8),
        offsets([len(parts[menu][0]) for menu in menus]),
        np.array(action, np.int32),
        offsets(lengths),
        np.array(slot, np.int32),
        np.array(probability, float),
        np.array(reward, float),
    )
    starts, weights = _starts(dynamics, orbit, (rules.turn == AGENT)[rule])
    return Model(
        first_slot=orbit.first_slot,
        neighbours=orbit.neighbours,
        width=len(dynamics.fixed_menu.moves) if dynamics.fixed_menu else 0,
        rule=rule,
        rules=rules,
        actions=list(actions),
        states=Vertices(dynamics.places, orbit),
        starts=starts,
        start_weights=weights,
        discount=dynamics.task.discount,
        given_probability=exact,
        given_reward=reward,
    )


def _starts(dynamics: Dynamics, orbit: Orbit, agents: Ints) -> tuple[Ints, list[Fraction] | None]:
    if dynamics.starts is not None:
        vertices = [orbit.vertex(state) for state in dynamics.starts]
        return np.array(vertices, np.int32), list(dynamics.starts.values())
    starts = np.arange(len(agents), dtype=np.int32)[agents]
    if not len(starts) and not (orbit.neighbours < 0).any():
        raise InputError('start is "any", but no state of the agent\'s can be reached.')
    return starts, None
