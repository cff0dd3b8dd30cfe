"""Reading a graph for its picture: one arrow for each vertex and move, whatever the slip."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from functools import cached_property
from numbers import Integral
from typing import Any, NamedTuple, Protocol, runtime_checkable

import numpy as np
from matplotlib.axes import Axes

from cayley.graph.cayley_graph import CayleyGraph
from cayley.graph.colors import palette
from cayley.groups.presented.spaces.words import WordSpace
from cayley.pictures.layouts.skeleton import Skeleton
from cayley.pictures.notation import typeset_word
from cayley.pictures.reading.compass import headings_of
from cayley.pictures.reading.labels import alphabet_of, spelled_word, typeset_label
from cayley.tasks.specification import Specification
from cayley.words.alphabet import Word, inverse
from solvers.mdp.model import AGENT, TERMINAL, TURNS
from solvers.support.errors import InputError, shorten, unknown
from solvers.support.numbers import Ints, number

SLIP_ROUNDING = 1e-12
"""Chances that differ by less are one chance, added up in two ways."""
LARGEST_COORDINATE = 1 << 31
"""Larger numbers are no row or column, and their products would overflow."""


@runtime_checkable
class Drawable(Protocol):
    """A `CayleyGraph`, or any other NetworkX graph."""

    def is_multigraph(self) -> bool: ...
    def __len__(self) -> int: ...
    def __iter__(self) -> Iterator[Any]: ...


class Usage(NamedTuple):
    """What an arrow is for. Arrows that are used alike share one."""

    move: str
    action: str
    """The action that is likeliest to follow it, or "" where the graph names none."""
    color: Any
    probabilities: dict[str, float]
    """The chance that each action follows it."""
    rewards: dict[str, float]
    """The actions that mean to follow it, and do not merely slip there, with what each earns."""

    @property
    def kind(self) -> str:
        """What arrows that are alike share: the move, or where there is none the action."""
        return self.move or self.action


class Diagram(ABC):
    """The vertices 0 … n−1 of a graph, and its arrows."""

    graph: Any
    nodes: Sequence[Hashable]
    turns: Ints
    all_starts: Ints
    sources: Ints
    targets: Ints
    usage: Ints
    """By arrow: a place in `usages`."""
    usages: list[Usage]
    named: set[int]
    """The vertices whose labels the user chose."""
    inverses: dict[str, str]
    """Each move that is written as the inverse of another, and that other."""
    class_sizes: list[int] | None
    """How many states each vertex stands for, if the graph is reduced by symmetry."""
    origin: int = 0
    slip: object = 0
    picture: Callable[[Any, Axes], object] | None = None
    has_walls: bool = False

    def __len__(self) -> int:
        return len(self.nodes)

    @abstractmethod
    def vertex(self, state: Any) -> int:
        """Return the vertex of a state as the user writes it, or raise `InputError`."""

    @abstractmethod
    def element(self, vertex: int) -> Any:
        """Return what the user's functions are given for a vertex."""

    @abstractmethod
    def label(self, vertex: int) -> str:
        """Return the text of a vertex as the graph has it."""

    @abstractmethod
    def typeset_label(self, vertex: int) -> str:
        """Return the text of a vertex as a picture shows it."""

    @abstractmethod
    def typeset_move(self, name: str) -> str:
        """Return a move, or an action that is named for one, as a picture shows it."""

    def relators(self) -> list[list[tuple[str, int]]]:
        """Return the closed paths that the group is known to have, as (move, power)."""
        return []

    def is_wall(self, cell: tuple[int, int]) -> bool:
        """Return whether a pair that is no vertex is a wall, and not just out of reach."""
        return True

    def listed_walls(self) -> list[Any]:
        """Return the elements that are walls, where the task lists them."""
        return []

    @cached_property
    def starts(self) -> Ints:
        """The vertices to mark as starts: none, where an episode may start almost anywhere."""
        if len(self.all_starts) > max(1, (self.turns == AGENT).sum() / 2):
            return self.all_starts[:0]
        return self.all_starts

    def elements_are_words(self) -> bool:
        """Return whether the vertices are the elements of a presentation."""
        return False

    @cached_property
    def coordinates(self) -> Ints | None:
        """The elements as an (n, 2) array, if all are pairs of whole numbers."""
        if self.elements_are_words():  # Making even one would load SymPy.
            return None
        pairs = []
        for element in map(self.element, range(len(self))):
            if not is_cell(element):
                return None
            pairs.append(element)
        return np.array(pairs, int)

    @cached_property
    def headings(self) -> dict[str, complex]:
        """The step on the page of each action that is named for a direction."""
        return headings_of(list({action for use in self.usages for action in use.rewards}))

    @cached_property
    def skeleton(self) -> Skeleton:
        """The structure that layouts work from. Generators come before their inverses."""
        names = sorted(dict.fromkeys(use.kind for use in self.usages), key=self.is_backward)
        kinds = {name: kind for kind, name in enumerate(names)}
        compass = [use for use in self.usages if use.action in self.headings]
        headings = {kinds[use.kind]: self.headings[use.action] for use in compass}
        relators = [each for each in self.relators() if all(move in kinds for move, _ in each)]
        return Skeleton(
            len(self),
            self.sources,
            self.targets,
            np.array([kinds[use.kind] for use in self.usages], int)[self.usage],
            roots=self.starts if len(self.starts) else np.zeros(1, int),
            terminal=self.turns == TERMINAL,
            ball="radius" in self.graph.graph,
            game=not np.isin(self.turns, (AGENT, TERMINAL)).all(),
            reduced=bool(self.class_sizes),
            headings=headings,
            origin=self.origin,
            relators=tuple(
                tuple((kinds[move], power) for move, power in each) for each in relators
            ),
            coordinates=self.coordinates,
            maze=(self.has_walls or bool(headings)) and not (self.class_sizes or self.picture),
        )

    def is_backward(self, move: str) -> bool:
        """Return whether a move is written with an inverse."""
        return move in self.inverses


class TaskDiagram(Diagram):
    """A `CayleyGraph`, read from its arrays and its group."""

    graph: CayleyGraph

    def __init__(self, graph: CayleyGraph) -> None:
        model = graph.model
        self.graph = graph
        self.space = graph.dynamics.space
        self.words: dict[str, Word] = {move.name: move.word for move in graph.dynamics.moves}
        self.nodes = range(len(graph))
        self.turns = model.turn
        self.all_starts = np.sort(model.starts)
        self.named = set(graph.named)
        self.origin = graph.orbit.vertex(self.space.origin) or 0
        self.slip = graph.task.slip
        self.picture = graph.task.picture
        self.has_walls = graph.task.blocked is not None
        self.class_sizes = model.class_sizes.tolist() if model.states.reduced else None
        moves = {word: name for name, word in self.words.items()}
        self.inverses = {
            name: moves[inverse(word)]
            for word, name in moves.items()
            if len(word) == 1 and word[0][1] == -1 and inverse(word) in moves
        }

        self.sources, self.targets, numbers = graph.arrows()
        # Vertices with one rule use their arrows alike, so one of them speaks for all.
        keys = model.rule[self.sources].astype(np.int64) * len(self.words) + numbers
        _, samples, self.usage = np.unique(keys, return_index=True, return_inverse=True)
        rows = {vertex: _usages(graph, vertex) for vertex in set(self.sources[samples].tolist())}
        self.usages = []
        for arrow in samples:
            move = graph.dynamics.moves[numbers[arrow]].name
            self.usages.append(rows[self.sources[arrow]][self.targets[arrow], move])

    def vertex(self, state: Any) -> int:
        try:
            return self.graph.vertex(state)
        except InputError:
            if isinstance(state, Integral) and state in self.nodes:
                return int(state)
            raise

    def element(self, vertex: int) -> Any:
        return self.graph.element(vertex)

    def elements_are_words(self) -> bool:
        return isinstance(self.space, WordSpace)

    def label(self, vertex: int) -> str:
        return self.graph.label(vertex)

    def typeset_label(self, vertex: int) -> str:
        return typeset_label(self.graph.model.states, vertex)

    def typeset_move(self, name: str) -> str:
        return typeset_word(self.words[name], self.space.alphabet) if name in self.words else name

    def relators(self) -> list[list[tuple[str, int]]]:
        alphabet = self.space.alphabet
        words = self.graph.task.group.known_relators() if alphabet.invertible else []
        return [
            [(alphabet.spell(((letter, 1),)), power) for letter, power in each] for each in words
        ]

    def is_backward(self, move: str) -> bool:
        return any(power < 0 for _, power in self.words[move])

    def is_wall(self, cell: tuple[int, int]) -> bool:
        try:
            return bool(self.graph.dynamics.blocked(self.space.state(cell)))
        except InputError:
            return True

    def listed_walls(self) -> list[Any]:
        return [self.space.element(state) for state in self.graph.dynamics.blocked.states]


class NetworkDiagram(Diagram):
    """Any other NetworkX graph, read from its attributes.

    All of its text is the user's, but for the words in a copy or a part of a task's graph.
    """

    def __init__(self, graph: Any) -> None:
        self.graph = graph
        self.alphabet = alphabet_of(graph.graph)
        self.nodes = list(graph)
        self.numbers = {node: vertex for vertex, node in enumerate(self.nodes)}
        attributes = [graph.nodes[node] for node in self.nodes]
        self.labels = [str(each.get("label", node)) for node, each in graph.nodes(data=True)]
        self.turns = np.array([_turn(each) for each in attributes])
        self.all_starts = np.flatnonzero([bool(each.get("start")) for each in attributes])
        sizes = [each.get("size") for each in attributes]
        self.class_sizes = sizes if all(isinstance(size, int) for size in sizes) else None

        ends = []
        usages = []
        for source in np.flatnonzero(self.turns != TERMINAL):
            for (target, _), usage in _usages(graph, self.nodes[source]).items():
                ends.append((source, self.numbers[target]))
                usages.append(usage)
        self.sources, self.targets = np.array(ends, int).reshape(-1, 2).T
        self.usage = np.arange(len(ends))
        self.usages = _colored(usages)
        self.inverses = self._inverses()
        # Where there are moves, the labels are a task's words.
        has_moves = any(usage.move for usage in usages)
        self.named = {
            vertex
            for vertex, node in enumerate(self.nodes)
            if isinstance(node, str) or ("label" in attributes[vertex] and not has_moves)
        }

    def vertex(self, state: Any) -> int:
        if isinstance(state, Hashable) and state in self.numbers:
            return self.numbers[state]
        if state in self.labels:
            return self.labels.index(state)
        raise unknown("state", state, self.labels)

    def element(self, vertex: int) -> Any:
        return self.nodes[vertex]

    def label(self, vertex: int) -> str:
        return self.labels[vertex]

    def typeset_label(self, vertex: int) -> str:
        return self._typeset(self.labels[vertex])

    def typeset_move(self, name: str) -> str:
        return self._typeset(name) if name in self._moves else name

    @cached_property
    def _moves(self) -> set[str]:
        return {usage.move for usage in self.usages}

    def _typeset(self, text: str) -> str:
        if self.alphabet is None:
            return text
        word = spelled_word(text, self.alphabet)
        return text if word is None else typeset_word(word, self.alphabet)

    def _inverses(self) -> dict[str, str]:
        """Pair the moves that have one colour and undo each other."""
        arrows: dict[str, dict[str, set[tuple[int, int]]]] = {}
        for usage, *ends in zip(self.usages, self.sources, self.targets, strict=True):
            if usage.move:
                arrows.setdefault(str(usage.color), {}).setdefault(usage.move, set()).add((*ends,))
        pairs = [sorted(moves, key=len) for moves in arrows.values() if len(moves) == 2]
        made = {move: ends for moves in arrows.values() for move, ends in moves.items()}
        return {
            back: forth
            for forth, back in pairs
            if any((target, source) in made[forth] for source, target in made[back])
        }


def diagram_of(graph: Drawable) -> Diagram:
    """Read a graph that `check_graph` has passed."""
    return TaskDiagram(graph) if isinstance(graph, CayleyGraph) else NetworkDiagram(graph)


def check_graph(graph: object) -> None:
    """Raise unless `graph` is something that can be drawn."""
    if isinstance(graph, Specification):
        raise InputError("A picture needs a graph, and this is a Task. Call its expand() first.")
    if not isinstance(graph, Drawable):
        raise InputError(f"A picture needs a graph, and this is {shorten(repr(graph))}.")
    if not len(graph):
        raise InputError("The graph has no vertices to draw.")


def is_cell(element: object) -> bool:
    """Return whether an element is a pair of whole numbers."""
    if not isinstance(element, tuple) or len(element) != 2:
        return False
    return all(isinstance(x, Integral) and abs(int(x)) < LARGEST_COORDINATE for x in element)


def _turn(attributes: Mapping[str, Any]) -> int:
    if attributes.get("terminal"):
        return TERMINAL
    return TURNS.index(attributes["turn"]) if attributes.get("turn") in TURNS else AGENT


def _colored(usages: list[Usage]) -> list[Usage]:
    """Give each action that has no colour one that no other has."""
    bare = dict.fromkeys(usage.action for usage in usages if usage.color is None)
    taken = {str(usage.color) for usage in usages}
    free = (color for color in palette(len(bare) + len(taken)) if color not in taken)
    colors = dict(zip(bare, free, strict=False))
    return [
        each._replace(color=colors[each.action]) if each.color is None else each for each in usages
    ]


def _edges(graph: Any, node: Hashable) -> Iterator[tuple[Hashable, str, Mapping[str, Any]]]:
    """Yield each edge's target, its action as the solvers name it, and its attributes."""
    for target, edges in graph.adj[node].items():
        for key, edge in edges.items() if graph.is_multigraph() else [(0, edges)]:
            yield target, str(edge.get("action", (target, key) if key else target)), edge


def _usages(graph: Any, node: Hashable) -> dict[tuple[Any, str], Usage]:
    """Return the usage of each arrow out of a vertex, by its target and move."""
    arrows: dict[tuple[Hashable, str], dict[str, Mapping[str, Any]]] = {}
    for target, action, edge in _edges(graph, node):
        # With no moves to go by, chance outcomes share an arrow and sure ones each have their own.
        is_sure = edge.get("probability", 1) == 1
        move = str(edge.get("move", action if is_sure else ""))
        arrows.setdefault((target, move), {})[action] = edge
    actions = {action for edges in arrows.values() for action in edges}
    return {key: _usage(edges, len(actions)) for key, edges in arrows.items()}


def _usage(edges: dict[str, Mapping[str, Any]], open_actions: int) -> Usage:
    """Return the usage of one arrow, from the edge that each action has along it."""
    chances = {action: _number(edge.get("probability", 1)) for action, edge in edges.items()}
    # A slip gives every action the same chance of a move, so any more than that is meant.
    slip = min(chances.values()) if len(chances) == open_actions else 0
    meant = [action for action in edges if chances[action] > slip + SLIP_ROUNDING] or list(edges)
    owner = max(meant, key=chances.__getitem__)
    return Usage(
        move=str(edges[owner].get("move", "")),
        action=owner if "action" in edges[owner] else "",
        color=edges[owner].get("color"),
        probabilities=chances,
        rewards={action: _number(edges[action].get("reward", 0)) for action in meant},
    )


def _number(value: object) -> float:
    if isinstance(value, float):
        return value
    return float(number(value, "An edge's probability or reward"))
