"""A graph's rows of edges, made when they are asked for.

NetworkX holds the parallel edges between two vertices in one mapping, from key to attributes. Here
that is a *bundle*: the outcomes that go through one slot of one rule. All vertices with that rule
share it.
"""

from collections.abc import Callable, Hashable, Iterable
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np

from cayley.expansion.arrays import distinct_rows
from cayley.expansion.expansion import Expansion
from cayley.graph.colors import palette
from cayley.graph.views import Frozen
from cayley.orbits.query import OUTSIDE
from solvers.mdp.model import TERMINAL, offsets
from solvers.mdp.rewards import RewardDistribution
from solvers.support.numbers import Ints

Row = dict[int, Frozen]
"""By neighbour, its bundle."""


class RandomEdge(Frozen):
    """The attributes of an edge whose reward is random. They show its mean, which files can hold.

    A copy also has `reward_distribution`, so that learners draw from it on `graph.copy()` too.
    """

    __slots__ = ("distribution",)
    distribution: RewardDistribution

    def copy(self) -> dict[Any, Any]:
        return {**self, "reward_distribution": self.distribution}


class Adjacency:
    """The edges of an expansion."""

    def __init__(self, expansion: Expansion) -> None:
        self.expansion = expansion
        self.orbit = expansion.orbit
        self.table = expansion.table
        self._bundles: dict[int, list[Frozen]] = {}

    @cached_property
    def edge_count(self) -> int:
        """How many edges there are: an outcome that leaves the radius is none."""
        table = self.table
        vertices_by_rule = np.bincount(table.rule, minlength=len(table.menu))
        total = int(vertices_by_rule @ table.menus.outcome_counts()[table.menu])
        if not self.orbit.cut_short:
            return total
        places = np.flatnonzero(self.orbit.neighbours == OUTSIDE)
        sources = np.searchsorted(self.orbit.first_slot, places, "right") - 1
        rules = table.rule[sources]
        slots = places - self.orbit.first_slot[sources]
        samples, alike = distinct_rows(rules, slots)
        for sample, times in zip(samples, np.bincount(alike).tolist(), strict=True):
            bundles = self.bundles(int(rules[sample]))
            total -= times * len(bundles[slots[sample]]) if bundles else 0
        return total

    def bundles(self, rule: int) -> list[Frozen]:
        """Return the bundle in each slot of a rule."""
        if rule not in self._bundles:
            self._bundles[rule] = self._make_bundles(rule)
        return self._bundles[rule]

    def arrows(self) -> tuple[Ints, Ints, Ints]:
        """Return the source, slot and target of every slot that is an edge."""
        orbit = self.orbit
        widths = np.diff(orbit.first_slot)
        is_edge = np.repeat(self.expansion.turn != TERMINAL, widths) & (orbit.neighbours != OUTSIDE)
        sources = np.repeat(np.arange(orbit.count, dtype=np.int32), widths)
        slots = np.arange(len(sources)) - np.repeat(orbit.first_slot[:-1], widths)
        return sources[is_edge], slots[is_edge].astype(np.int32), orbit.neighbours[is_edge]

    def successors(self) -> Callable[[int], Row]:
        """Return the function that makes a vertex's row. It is the inner loop of NetworkX."""
        by_rule: list[list[Frozen] | None] = [None] * len(self.table.menu)
        first = self.orbit.first_slot.data
        neighbours = self.orbit.neighbours.data
        rule = self.table.rule.data

        def row(vertex: int) -> Row:
            bundles = by_rule[rule[vertex]]
            if bundles is None:
                bundles = by_rule[rule[vertex]] = self.bundles(rule[vertex])
            targets = neighbours[first[vertex] : first[vertex + 1]]
            found = dict(zip(targets, bundles))  # noqa: B905 (a terminal row has no bundles)
            if len(found) < len(bundles) or OUTSIDE in found:
                return _merged(zip(targets, bundles, strict=True))
            return found

        return row

    def predecessors(self) -> Callable[[int], Row]:
        """Return the function that makes a vertex's row of edges in."""
        transposed = self._transposed
        by_rule = list(map(self.bundles, range(len(self.table.menu))))
        first_bundle = offsets(list(map(len, by_rule)))[self.table.rule]
        numbers = first_bundle[transposed.indices] + transposed.data
        all_bundles = np.fromiter(chain.from_iterable(by_rule), object)[numbers].tolist()
        first = transposed.indptr.data
        neighbours = transposed.indices.data

        def row(vertex: int) -> Row:
            span = slice(first[vertex], first[vertex + 1])
            bundles = all_bundles[span]
            found = dict(zip(neighbours[span], bundles))  # noqa: B905 (the check is slow)
            if len(found) < len(bundles):
                return _merged(zip(neighbours[span], bundles, strict=True))
            return found

        return row

    def targets(self) -> Callable[[int], Iterable[int]]:
        """Return the function that gives the keys alone of a vertex's row, which is quicker."""
        first = self.orbit.first_slot.data
        neighbours = self.orbit.neighbours.data
        is_left = (self.expansion.turn != TERMINAL).data

        def keys(vertex: int) -> Iterable[int]:
            found = dict.fromkeys(neighbours[first[vertex] : first[vertex + 1]])
            found.pop(OUTSIDE, None)
            return found if is_left[vertex] else ()

        return keys

    def sources(self) -> Callable[[int], Iterable[int]]:
        """Return the same for a row of edges in."""
        merged = self._transposed.copy()
        merged.sum_duplicates()
        first = merged.indptr.data
        neighbours = merged.indices.data
        return lambda vertex: neighbours[first[vertex] : first[vertex + 1]]

    @cached_property
    def _transposed(self) -> Any:
        """The slot of each arrow, in compressed columns."""
        from scipy import sparse

        sources, slots, targets = self.arrows()
        count = self.orbit.count
        # Transposing is a counting sort, which keeps each vertex's sources in order.
        starts = offsets(np.bincount(sources, minlength=count))
        return sparse.csr_array((slots, targets, starts), (count, count)).tocsc()

    def _make_bundles(self, rule: int) -> list[Frozen]:
        menu = self.expansion.menus[rule]
        if menu is None:
            return []
        model = self.expansion.model
        rules = model.rules
        moves = [self.expansion.dynamics.moves[move].name for move in menu.moves]
        edges: list[list[Frozen]] = [[] for _ in moves]
        for choice in range(rules.first_choice[rule], rules.first_choice[rule + 1]):
            action = model.action(choice)
            for outcome in model.outcomes(choice):
                slot = rules.slot.item(outcome)
                attributes = {
                    "action": action if isinstance(action, str | int | float) else str(action),
                    "move": moves[slot],
                    "probability": rules.probability.item(outcome),
                    "reward": rules.reward.item(outcome),
                    "color": self._colors[action],
                }
                edges[slot].append(_edge(attributes, model.reward_distribution(outcome)))
        return [Frozen(enumerate(parallel)) for parallel in edges]

    @cached_property
    def _colors(self) -> dict[Hashable, str]:
        dynamics = self.expansion.dynamics
        actions = self.table.menus.actions
        shades = list(range(len(actions)))
        if dynamics.task.actions is None:  # As in textbooks, an inverse has its generator's colour.
            shades = [move.word[0][0] for move in dynamics.moves[: len(actions)]]
        colors = palette(max(shades, default=0) + 1)
        usual = {action: colors[shade] for action, shade in zip(actions, shades, strict=True)}
        return usual | dynamics.task.colors


def _edge(attributes: dict[str, Any], distribution: RewardDistribution | None) -> Frozen:
    if distribution is None:
        return Frozen(attributes)
    edge = RandomEdge(attributes)
    edge.distribution = distribution
    return edge


def _merged(bundles: Iterable[tuple[int, Frozen]]) -> Row:
    """Return a row in which slots that hold the same neighbour are parallel edges."""
    edges: dict[int, list[Frozen]] = {}
    for vertex, bundle in bundles:
        if vertex != OUTSIDE:
            edges.setdefault(vertex, []).extend(bundle.values())
    return {vertex: Frozen(enumerate(parallel)) for vertex, parallel in edges.items()}
