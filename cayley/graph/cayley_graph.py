"""The expanded task: arrays inside, a NetworkX graph outside."""

from collections.abc import Callable, Hashable, Iterable
from functools import cached_property
from itertools import chain
from typing import Any

import networkx as nx
import numpy as np

from cayley.expansion.tabulate import Tables
from cayley.graph.colors import palette
from cayley.graph.views import ByVertex, Frozen, refuse
from cayley.orbits.query import Orbit
from cayley.tasks.dynamics import Dynamics
from cayley.tasks.specification import Specification
from solvers.mdp.model import AGENT, TERMINAL, TURNS, offsets
from solvers.mdp.states import Classes
from solvers.support.errors import InputError
from solvers.support.numbers import Ints

__all__ = ["CayleyGraph"]

Recipe = tuple[Specification, int | None, int | None, bool]


class CayleyGraph(nx.MultiDiGraph):  # type: ignore[misc]
    """A read-only `networkx.MultiDiGraph` whose vertices 0 … n−1 are the states of a task.

    A vertex has the attributes `label`, `terminal`, `start` and, unless terminal, `turn`. There
    is an edge for each outcome of an action, with `action`, `move`, `probability`, `reward` and
    `color`. `copy()` gives an ordinary graph, which can be edited and then solved or drawn.

    Examples
    --------
    >>> import cayley
    >>> graph = cayley.gallery.random_walk().expand()
    >>> graph.edges[graph.vertex("E"), graph.vertex("F"), 0]["reward"]
    1.0
    """

    def __new__(cls, *arguments: Any, **attributes: Any) -> Any:
        # NetworkX calls the class for its copies and views, which are ordinary graphs.
        return nx.MultiDiGraph(*arguments, **attributes)

    @classmethod
    def served_from(
        cls, dynamics: Dynamics, orbit: Orbit, tables: Tables, cut_at: int | None, recipe: Recipe
    ) -> "CayleyGraph":
        """Return the graph that `recipe`, the arguments of `Task.expand`, has made."""
        graph: CayleyGraph = object.__new__(cls)
        graph._serve(dynamics, orbit, tables, cut_at, recipe)
        return graph

    def _serve(
        self, dynamics: Dynamics, orbit: Orbit, tables: Tables, cut_at: int | None, recipe: Recipe
    ) -> None:
        super().__init__()
        self.task, self.dynamics, self.orbit = dynamics.task, dynamics, orbit
        self.model, self.menus = tables
        self.cut_short, self._recipe = cut_at is not None, recipe
        radius = {"radius": cut_at} if self.cut_short else {}
        self.graph = Frozen(discount=float(self.model.discount), **radius)
        # These must not refer back to the graph: a cycle would keep its arrays after its last use.
        self._edges = _Edges(dynamics, tables)
        count = len(self.model)
        self._node = ByVertex(count, lambda: _Attributes(tables).of)
        self._adj = ByVertex(count, self._edges.successors)
        self._pred = ByVertex(count, self._edges.predecessors)

    add_node = add_nodes_from = remove_node = remove_nodes_from = refuse
    add_edge = add_edges_from = add_weighted_edges_from = refuse
    remove_edge = remove_edges_from = clear = clear_edges = update = refuse
    frozen = True

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self.task).expand, self._recipe

    def __repr__(self) -> str:
        return f"<CayleyGraph of {len(self):,} states and {self.number_of_edges():,} edges>"

    def _repr_png_(self) -> bytes:
        from cayley.pictures import notebook_png

        return notebook_png(self)

    def vertex(self, state: Any) -> int:
        """Return the vertex of a state, given by name, word or element."""
        return self.model.states.index(state)

    def element(self, vertex: int) -> Any:
        """Return the element at a vertex."""
        return self.model.states.element(self._checked(vertex))

    def label(self, vertex: int) -> str:
        """Return the user's name for a vertex, or else a short word or the element."""
        return self.model.states.label(self._checked(vertex))

    def growth(self) -> list[int]:
        """Count the vertices by their number of moves from the start."""
        return list(self.orbit.growth.tolist())

    def number_of_edges(self, u: int | None = None, v: int | None = None) -> int:
        return self._edges.count if u is None else int(super().number_of_edges(u, v))

    def size(self, weight: str | None = None) -> Any:
        return self._edges.count if weight is None else super().size(weight)

    def arrows(self) -> tuple[Ints, Ints, Ints]:
        """Return sources, targets and move numbers: one arrow for each vertex and move."""
        sources, slots, targets = self._edges.arrows()
        moves = [menu.moves if menu else () for menu in self.menus]
        first = offsets([len(row) for row in moves])
        flat = np.array([move for row in moves for move in row], np.int32)
        return sources, targets, flat[first[self.model.rule[sources]] + slots]

    @cached_property
    def named(self) -> dict[int, str]:
        """The user's name for each vertex that has one."""
        found = ((self.orbit.vertex(s), name) for s, name in self.dynamics.places.name_of.items())
        return {vertex: name for vertex, name in found if vertex is not None}

    def _checked(self, vertex: int) -> int:
        if vertex not in self._node:
            raise InputError(f"The vertices are 0 … {len(self) - 1}, and {vertex!r} is not one.")
        return int(vertex)


class _Attributes:
    """Makes the attributes of vertices."""

    def __init__(self, tables: Tables) -> None:
        self.model = tables.model

    @cached_property
    def weights(self) -> dict[int, float]:
        shares = self.model.start_probabilities().tolist()
        return dict(zip(self.model.starts.tolist(), shares, strict=True))

    def of(self, vertex: int) -> Frozen:
        model, vertex = self.model, int(vertex)
        turn = model.turn.item(vertex)
        if model.start_weights is None:
            start = 1 / len(model.starts) if turn == AGENT else 0.0
        else:
            start = self.weights.get(vertex, 0.0)
        found = {"label": model.states.label(vertex), "terminal": turn == TERMINAL, "start": start}
        if turn != TERMINAL:
            found["turn"] = TURNS[turn]
        if isinstance(model.states, Classes):
            found["size"] = model.states.size(vertex)
        return Frozen(found)


class _Edges:
    """Makes rows of edges. The edges through one slot of one rule share their attributes."""

    def __init__(self, dynamics: Dynamics, tables: Tables) -> None:
        self.dynamics = dynamics
        self.model, self.menus = tables
        self.bundles: dict[int, list[Frozen]] = {}

    @cached_property
    def colors(self) -> dict[Hashable, str]:
        task, actions = self.dynamics.task, self.model.actions
        shades: list[Any] = list(range(len(actions)))
        if task.actions is None:  # As in the textbooks, an inverse has its generator's colour.
            shades = [move.word[0][0] for move in self.dynamics.moves][: len(actions)]
        colors = palette(max(shades, default=0) + 1)
        return {a: task.colors.get(a, colors[i]) for a, i in zip(actions, shades, strict=True)}

    @cached_property
    def count(self) -> int:
        model, rules = self.model, self.model.rules
        outcomes = np.diff(rules.first_outcome[rules.first_choice])
        total = int(np.bincount(model.rule, minlength=len(outcomes)) @ outcomes)
        if model.neighbours.min(initial=0) < 0:  # Less the edges that leave the radius.
            places = np.flatnonzero(model.neighbours < 0)
            sources = np.searchsorted(model.first_slot, places, "right") - 1
            keys = model.rule[sources].astype(np.int64) << 32 | places - model.first_slot[sources]
            for key, times in zip(*np.unique(keys, return_counts=True), strict=True):
                if bundles := self.by_slot(int(key >> 32)):
                    total -= int(times) * len(bundles[key & 0xFFFFFFFF])
        return total

    def by_slot(self, rule: int) -> list[Frozen]:
        """Return, for each slot of a rule, its edges' attributes by key."""
        if rule not in self.bundles:
            menu, model, rules = self.menus[rule], self.model, self.model.rules
            moves = [self.dynamics.moves[move].name for move in menu.moves] if menu else []
            edges: list[list[Frozen]] = [[] for _ in moves]
            for choice in range(rules.first_choice[rule], rules.first_choice[rule + 1]):
                action = model.action(choice)
                for outcome in model.outcomes(choice):
                    edge = Frozen(
                        action=action if isinstance(action, str | int | float) else str(action),
                        move=moves[rules.slot[outcome]],
                        probability=rules.probability.item(outcome),
                        reward=rules.reward.item(outcome),
                        color=self.colors[action],
                    )
                    edges[rules.slot[outcome]].append(edge)
            self.bundles[rule] = [Frozen(enumerate(bundle)) for bundle in edges]
        return self.bundles[rule]

    def successors(self) -> Callable[[int], dict[int, Frozen]]:
        """Return the function that makes a vertex's row. It is the inner loop of NetworkX."""
        model, by_slot = self.model, self.by_slot
        known: list[Any] = [None] * len(self.menus)
        first, neighbours, rule = model.first_slot.data, model.neighbours.data, model.rule.data

        def row(vertex: int) -> dict[int, Frozen]:
            if (bundles := known[rule[vertex]]) is None:
                bundles = known[rule[vertex]] = by_slot(rule[vertex])
            targets = neighbours[first[vertex] : first[vertex + 1]]
            found = dict(zip(targets, bundles))  # noqa: B905 (a terminal row has no bundles)
            if len(found) < len(bundles) or -1 in found:
                return _merged(zip(targets, bundles, strict=True))
            return found

        return row

    def arrows(self) -> tuple[Ints, Ints, Ints]:
        """Return the source, slot and target of every slot that is an edge."""
        model = self.model
        widths = np.diff(model.first_slot)
        is_edge = np.repeat(model.turn != TERMINAL, widths) & (model.neighbours >= 0)
        sources = np.repeat(np.arange(len(model), dtype=np.int32), widths)
        slots = np.arange(len(sources)) - np.repeat(model.first_slot[:-1], widths)
        return sources[is_edge], slots[is_edge].astype(np.int32), model.neighbours[is_edge]

    def predecessors(self) -> Callable[[int], dict[int, Frozen]]:
        """Return the function that makes a vertex's row of edges in."""
        from scipy import sparse

        sources, slots, targets = self.arrows()
        count = len(self.model)
        # Transposing is a counting sort, which keeps each vertex's sources in order.
        starts = offsets(np.bincount(sources, minlength=count))
        turned = sparse.csr_array((slots, targets, starts), (count, count)).tocsc()
        by_rule = [self.by_slot(rule) for rule in range(len(self.menus))]
        kinds = offsets([*map(len, by_rule)])[self.model.rule][turned.indices] + turned.data
        bundles = np.fromiter(chain.from_iterable(by_rule), object)[kinds].tolist()
        first, neighbours = turned.indptr.data, turned.indices.data

        def row(vertex: int) -> dict[int, Frozen]:
            span = slice(first[vertex], first[vertex + 1])
            found = dict(zip(neighbours[span], own := bundles[span]))  # noqa: B905
            if len(found) < len(own):
                return _merged(zip(neighbours[span], own, strict=True))
            return found

        return row


def _merged(bundles: Iterable[tuple[int, Frozen]]) -> dict[int, Frozen]:
    """Return a row in which slots that hold the same neighbour are parallel edges."""
    edges: dict[int, list[Frozen]] = {}
    for vertex, bundle in bundles:
        if vertex >= 0:
            edges.setdefault(vertex, []).extend(bundle.values())
    return {vertex: Frozen(enumerate(parallel)) for vertex, parallel in edges.items()}
