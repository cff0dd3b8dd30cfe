"""Which vertices share a rule: the same menu, and the same reward on each of its edges."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cayley.expansion.arrays import CHUNK, one_of_each, rows_as_bytes
from cayley.expansion.layout import MenuArrays, MenuEdges
from cayley.expansion.pricing import Pricer
from cayley.expansion.vertices import VertexStates
from cayley.tasks.amounts import Amount
from cayley.tasks.dynamics import Dynamics
from cayley.tasks.keywords import as_list
from cayley.tasks.memo import Numbering
from cayley.tasks.menus import Menu
from solvers.mdp.model import TERMINAL, offsets, spans
from solvers.support.errors import InputError, unknown
from solvers.support.numbers import Ints
from solvers.support.progress import report


@dataclass(frozen=True, eq=False)
class RuleTable:
    """The distinct rules, with one reward for each edge, and not yet for each outcome."""

    rule: Ints
    """int32, by vertex."""
    menu: Ints
    """By rule: a menu in `menus`."""
    amount: Ints
    """By rule and edge of its menu, laid end to end: a place in `amounts`."""
    menus: MenuArrays
    edges: MenuEdges
    amounts: list[Amount]
    earned: set[int]
    """The rewards that some edge earns."""

    def turn(self) -> Ints:
        """Return whose turn it is at each vertex."""
        return self.menus.turn[self.menu][self.rule]

    def amount_of(self, outcomes: Ints) -> Ints:
        """Return the place in `amounts` for each of `menus.outcomes(menu)`."""
        first = offsets(np.diff(self.edges.first_edge)[self.menu])[:-1]
        counts = self.menus.outcome_counts()[self.menu]
        edges: Ints = np.repeat(first, counts) + self.edges.of_outcome[outcomes]
        return self.amount[edges]


def find_rules(
    vertices: VertexStates, menu_of: Sequence[Menu | None] | None, reduced: bool
) -> RuleTable:
    """Return the rules of a search's vertices. `menu_of` is as `Expansion.of` takes it."""
    menus, menu = _numbered_menus(vertices, menu_of)
    pricer = Pricer(vertices, menus, reduced)
    group, samples = _alike_vertices(pricer, menu)

    rules = Numbering[tuple[int, bytes]]()
    rule_of_group = np.zeros(len(samples), np.int32)
    used = np.flatnonzero(samples >= 0)
    for chunk in pricer.chunks(len(used)):
        priced = samples[used[chunk]]
        amount = pricer.price(priced, menu[priced])
        first = offsets(np.diff(pricer.edges.first_edge)[menu[priced]])
        keys = zip(menu[priced].tolist(), rows_as_bytes(amount, first), strict=True)
        rule_of_group[used[chunk]] = list(map(rules.__getitem__, keys))
        report("Working out rewards", chunk.start, len(used))

    return RuleTable(
        rule=rule_of_group[group],
        menu=np.array([number for number, _ in rules]),
        amount=np.frombuffer(b"".join(row for _, row in rules), np.int32),
        menus=menus,
        edges=pricer.edges,
        amounts=pricer.amounts,
        earned=pricer.earned,
    )


def check_rewards(dynamics: Dynamics, table: RuleTable, reward_orbits: Ints | None) -> None:
    """Raise if a reward names an unknown action or move, or would never be paid.

    In a reduced graph, it is enough that some reward in its orbit under the symmetries is paid.
    """
    rewards = dynamics.task.rewards
    dynamics.check_actions(dict.fromkeys(table.menus.actions))
    _check_moves(dynamics)
    orbit_of = range(len(rewards)) if reward_orbits is None else reward_orbits.tolist()
    paid = {orbit_of[number] for number in table.earned}
    for reward, orbit in zip(rewards, orbit_of, strict=True):
        if orbit not in paid:
            raise InputError(f"{reward} matches no edge of the graph, so it would never be paid.")


def _check_moves(dynamics: Dynamics) -> None:
    space = dynamics.space
    named = {text: reward for reward in dynamics.task.rewards for text in as_list(reward.move)}
    if not named:
        return
    effects = {space.effect(move.word) for move in dynamics.moves}
    for text, reward in named.items():
        if space.effect(space.alphabet.read(text)) not in effects:
            raise unknown("move", text, (move.name for move in dynamics.moves), str(reward))


def _numbered_menus(
    vertices: VertexStates, menu_of: Sequence[Menu | None] | None
) -> tuple[MenuArrays, Ints]:
    """Return the distinct menus, and each vertex's number among them."""
    if menu_of is not None:
        numbers = Numbering[Menu | None]()
        menu = np.fromiter(map(numbers.__getitem__, menu_of), np.int32, len(menu_of))
        return MenuArrays(list(numbers)), menu
    dynamics = vertices.dynamics
    ends = map(vertices.orbit.vertex, dynamics.terminal.states)
    menu = np.zeros(len(vertices), np.int32)
    menu[[vertex for vertex in ends if vertex is not None]] = 1
    return MenuArrays([dynamics.fixed_menu, None]), menu


def _alike_vertices(pricer: Pricer, menu: Ints) -> tuple[Ints, Ints]:
    """Group the vertices that no reward can tell apart.

    Return each vertex's group, and a vertex of each group, or −1 if it has none. The vertices that
    no reward comes near are grouped by their menu alone.
    """
    if pricer.rewards.has_functions:  # A function can tell any two apart.
        everything = np.arange(len(menu), dtype=np.int32)
        return everything, everything
    orbit = pricer.vertices.orbit
    menu_count = len(pricer.menus.turn)
    near = _near_rewards(pricer)
    near = near[pricer.menus.turn[menu[near]] != TERMINAL]
    if not len(near):
        return menu, one_of_each(menu, menu_count)

    widths = orbit.first_slot[near + 1] - orbit.first_slot[near]
    entered = pricer.entering.number[orbit.neighbours[spans(orbit.first_slot[near], widths)]]
    # Which member of a class a move enters does not show in the row, so each class stands alone.
    left = near if pricer.reduced else pricer.leaving.number[near]
    keys = zip(
        menu[near].tolist(),
        left.tolist(),
        rows_as_bytes(entered, offsets(widths)),
        strict=True,
    )
    groups = Numbering[tuple[int, int, bytes]]()
    group = menu.copy()
    group[near] = menu_count + np.fromiter(map(groups.__getitem__, keys), np.int32, len(near))
    return group, one_of_each(group, menu_count + len(groups))


def _near_rewards(pricer: Pricer) -> Ints:
    """Return the vertices that a reward names as left, or that lead to one named as entered."""
    orbit = pricer.vertices.orbit
    is_near = pricer.leaving.number[: orbit.count] > 0
    if len(pricer.entering.sets) > 1:
        is_named = pricer.entering.number > 0
        for begin in range(0, len(orbit.neighbours), CHUNK):
            slots = begin + np.flatnonzero(is_named.take(orbit.neighbours[begin : begin + CHUNK]))
            is_near[np.searchsorted(orbit.first_slot, slots, "right") - 1] = True
    return np.flatnonzero(is_near)
