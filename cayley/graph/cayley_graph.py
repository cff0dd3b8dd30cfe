"""The expanded task: arrays inside, a NetworkX graph outside."""

import json
import math
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from typing import TYPE_CHECKING, Any, NoReturn

import networkx as nx
from numpy.typing import NDArray

from cayley.expansion.expansion import Expansion
from cayley.expansion.relay import exported_model, planning_model
from cayley.graph.attributes import VertexAttributes
from cayley.graph.edges import Adjacency
from cayley.graph.listing import Bounds, is_finite, list_states
from cayley.graph.views import ByVertex, Frozen, refuse
from cayley.tasks.keywords import StateLike
from cayley.tasks.menus import Menu
from solvers.mdp.model import Model
from solvers.support.errors import InputError, LimitError
from solvers.support.numbers import Ints

__all__ = ["CayleyGraph"]

if TYPE_CHECKING:
    _MultiDiGraph = nx.MultiDiGraph[int]
else:
    _MultiDiGraph = nx.MultiDiGraph


class CayleyGraph(_MultiDiGraph):
    """A read-only `networkx.MultiDiGraph` whose vertices 0 … n−1 are the states of a task.

    `Task.expand` makes one. A vertex has the attributes `label`, `terminal`, `start` and, unless
    terminal, `turn`. There is an edge for each outcome of an action, with `action`, `move`,
    `probability`, `reward` and `color`. `copy()` gives an ordinary graph, which can be edited and
    then solved or drawn.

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

    @staticmethod
    def of(expansion: Expansion, bounds: Bounds) -> "CayleyGraph":
        """Return the graph of an expansion that was made within `bounds`."""
        graph: CayleyGraph = object.__new__(CayleyGraph)
        graph._show(expansion, bounds)
        return graph

    def _show(self, expansion: Expansion, bounds: Bounds) -> None:
        super().__init__()
        self.expansion = expansion
        self.dynamics = expansion.dynamics
        self.task = expansion.dynamics.task
        self.orbit = expansion.orbit
        self.cut_short = bounds.radius is not None and expansion.orbit.cut_short
        self._bounds = bounds
        self._count = len(expansion)
        radius = {"radius": bounds.radius} if self.cut_short else {}
        # As text, which graph files can hold. With it, pictures of a copy still typeset its words.
        generators = json.dumps(self.dynamics.space.alphabet.names, ensure_ascii=False)
        self.graph = Frozen(discount=float(self.task.discount), generators=generators, **radius)
        # These must not refer back to the graph: a cycle would keep its arrays after its last use.
        self._adjacency = Adjacency(expansion)
        attributes = VertexAttributes(expansion)
        self._node = ByVertex(len(expansion), lambda: attributes.of, attributes.of_all)
        self._adj = ByVertex(len(expansion), self._adjacency.successors)
        self._pred = ByVertex(len(expansion), self._adjacency.predecessors)

    def _refuse(self, *arguments: Any, **keywords: Any) -> NoReturn:
        refuse()

    add_node = add_nodes_from = remove_node = remove_nodes_from = _refuse
    add_edge = add_edges_from = add_weighted_edges_from = _refuse
    remove_edge = remove_edges_from = clear = clear_edges = update = _refuse
    frozen = True

    def __reduce__(self) -> tuple[Any, ...]:
        return CayleyGraph.of, (self.expansion, self._bounds)

    def __repr__(self) -> str:
        return f"<CayleyGraph of {len(self):,} states and {self.number_of_edges():,} edges>"

    def _repr_png_(self) -> bytes:
        from cayley.pictures import notebook_png

        return notebook_png(self)

    def vertex(self, state: StateLike) -> int:
        """Return the vertex of a state.

        Parameters
        ----------
        state
            A name, a word applied to the origin, or an element.

        Returns
        -------
        int

        Examples
        --------
        >>> import cayley
        >>> graph = cayley.gallery.pancake(3).expand()
        >>> graph.vertex("F2"), graph.vertex((1, 0, 2))
        (1, 1)
        """
        return self.expansion.vertices.index(state)

    def element(self, vertex: int) -> Any:
        """Return the element at a vertex, as the task's functions see it.

        Parameters
        ----------
        vertex
            One of 0 … n−1.

        Returns
        -------
        object
            A tuple for permutations, commuting generators and matrices, and a SymPy word for a
            presentation.

        Examples
        --------
        >>> import cayley
        >>> cayley.gallery.pancake(3).expand().element(1)
        (1, 0, 2)
        """
        return self.expansion.vertices.element(self._checked(vertex))

    def elements(self) -> NDArray[Any]:
        """Return all the elements as one array, where they are tuples of numbers or of letters.

        Returns
        -------
        numpy.ndarray
            Row v is the element at vertex v.

        Raises
        ------
        InputError
            Where the elements are words, or differ in length or kind.

        Examples
        --------
        >>> import cayley
        >>> cayley.gallery.pancake(3).expand().elements()[:3]
        array([[0, 1, 2],
               [1, 0, 2],
               [2, 1, 0]])
        """
        return self.expansion.vertices.elements()

    def label(self, vertex: int) -> str:
        """Return the user's name for a vertex, or else a short word or the element.

        Parameters
        ----------
        vertex
            One of 0 … n−1.

        Returns
        -------
        str

        Examples
        --------
        >>> import cayley
        >>> cayley.gallery.random_walk().expand().label(0)
        'C'
        """
        return self.expansion.vertices.label(self._checked(vertex))

    def growth(self) -> list[int]:
        """Count the vertices by their number of moves from the start.

        Returns
        -------
        list of int
            By distance. Where the start is "any", distances are from the origin.

        Examples
        --------
        >>> import cayley
        >>> cayley.gallery.pancake(4).expand().growth()
        [1, 3, 6, 11, 3]
        """
        return list(self.orbit.growth.tolist())

    def successors(self, n: int) -> Iterator[int]:
        if type(n) is int and 0 <= n < self._count:
            return iter(self._targets(n))
        return super().successors(n)

    def predecessors(self, n: int) -> Iterator[int]:
        if type(n) is int and 0 <= n < self._count:
            return iter(self._sources(n))
        return super().predecessors(n)

    neighbors = successors

    @cached_property
    def _targets(self) -> Callable[[int], Iterable[int]]:
        return self._adjacency.targets()

    @cached_property
    def _sources(self) -> Callable[[int], Iterable[int]]:
        return self._adjacency.sources()

    def number_of_edges(self, u: int | None = None, v: int | None = None) -> int:
        return self._adjacency.edge_count if u is None else super().number_of_edges(u, v)

    def size(self, weight: str | None = None) -> Any:
        return self._adjacency.edge_count if weight is None else super().size(weight)

    @property
    def model(self) -> Model:
        """The model that the solvers work on, whose states are the vertices."""
        return self.expansion.model

    @cached_property
    def planning_model(self) -> Model:
        """`model`, or one with the same values that is much smaller."""
        return planning_model(self.expansion)

    def exported_model(self) -> Model:
        """Return `model`, or one with the same values that makes a much smaller file."""
        return exported_model(self.expansion)

    @property
    def menus(self) -> list[Menu | None]:
        """By rule of `model`: None if terminal."""
        return self.expansion.menus

    @cached_property
    def named(self) -> dict[int, str]:
        """The user's name for each vertex that has one."""
        names = self.dynamics.reader.name_of
        found = ((self.orbit.vertex(state), name) for state, name in names.items())
        return {vertex: name for vertex, name in found if vertex is not None}

    def arrows(self) -> tuple[Ints, Ints, Ints]:
        """Return sources, targets and move numbers: one arrow for each vertex and move."""
        sources, slots, targets = self._adjacency.arrows()
        table = self.expansion.table
        first_slot = table.menus.first_slot[table.menu]
        return sources, targets, table.menus.move[first_slot[table.rule[sources]] + slots]

    def without_terminals(self) -> "CayleyGraph":
        """Return the graph of the walk that nothing stops, or raise `InputError` if there is none.

        Where the start is "any", that walk starts at the origin.
        """
        if self.task.terminal is None:
            return self
        if self._endless is None:
            raise InputError("This task cannot be walked without its terminal states.")
        return self._endless

    @cached_property
    def _endless(self) -> "CayleyGraph | None":
        task = self.task
        if task.searches_in_python:  # The user's functions need not be defined beyond the end.
            return None
        if task.blocked is None and self.dynamics.space.size() == math.inf:
            return None
        start = None if self.dynamics.starts is None else task.start
        endless = task.replace(terminal=None, rewards=(), start=start)
        try:
            return CayleyGraph.of(list_states(endless, self._bounds), self._bounds)
        except LimitError:
            if is_finite(self.dynamics):
                raise
            return None

    def _checked(self, vertex: int) -> int:
        if vertex not in self._node:
            raise InputError(f"The vertices are 0 … {len(self) - 1}, and {vertex!r} is not one.")
        return int(vertex)
