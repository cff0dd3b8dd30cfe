"""Reading a graph for its picture: one arrow for each vertex and move, whatever the slip."""

from collections.abc import Hashable, Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from cayley.graph.cayley_graph import CayleyGraph
from cayley.graph.colors import palette
from cayley.pictures.layouts.skeleton import Skeleton
from cayley.pictures.text import Notation
from solvers.mdp.model import AGENT, TERMINAL, TURNS
from solvers.mdp.states import Classes
from solvers.support.errors import InputError
from solvers.support.numbers import Floats, Ints, number

COMPASS: dict[str, complex] = {"right": 1, "left": -1, "up": 1j, "down": -1j}
COMPASS |= {"east": 1, "west": -1, "north": 1j, "south": -1j}


class Use(NamedTuple):
    """What an arrow is for."""

    move: str
    action: str
    """The action that is likeliest to follow it, or "" where the graph names none."""
    color: Any
    probability: float
    rewards: dict[str, float]
    """The actions that mean to follow it, and do not merely slip there, with what each earns."""

    @property
    def kind(self) -> str:
        """What arrows that are alike share: the move, or where there is none the action."""
        return self.move or self.action


class Diagram:
    """The vertices and arrows of a `CayleyGraph`, or of any graph with the same attributes."""

    nodes: Sequence[Hashable]
    turns: Ints
    start: Floats
    sources: Ints
    targets: Ints
    use: Ints
    """By arrow: a place in `uses`."""
    uses: list[Use]

    def __init__(self, graph: Any) -> None:
        self.graph, self.uses = graph, []
        if isinstance(graph, CayleyGraph):
            self._read_arrays(graph)
        else:
            self._read_attributes(graph)
        spare = dict.fromkeys(use.action for use in self.uses if use.color is None)
        taken = {str(use.color) for use in self.uses}
        free = (color for color in palette(len(spare) + len(taken)) if color not in taken)
        colors = dict(zip(spare, free, strict=False))
        self.uses = [use._replace(color=use.color or colors[use.action]) for use in self.uses]
        letters = graph.task.group.alphabet.names if isinstance(graph, CayleyGraph) else ()
        self.notation = Notation({*letters, *(use.move for use in self.uses)})

    def _read_arrays(self, graph: CayleyGraph) -> None:
        model = graph.model
        self.nodes, self.turns, self.start = range(len(graph)), model.turn, np.zeros(len(graph))
        self.start[model.starts] = 1
        self.sources, self.targets, moves = graph.arrows()
        # Vertices with one rule use their arrows alike, so one of them speaks for all.
        keys = model.rule[self.sources].astype(np.int64) << 32 | moves
        _, samples, self.use = np.unique(keys, return_index=True, return_inverse=True)
        rows = {vertex: _uses(graph, vertex) for vertex in set(self.sources[samples].tolist())}
        for arrow in samples:
            name = graph.dynamics.moves[moves[arrow]].name
            self.uses.append(rows[self.sources[arrow]][self.targets[arrow], name])

    def _read_attributes(self, graph: Any) -> None:
        self.nodes = list(graph)
        numbers = {node: vertex for vertex, node in enumerate(self.nodes)}
        data = [graph.nodes[node] for node in self.nodes]
        turns = {name: turn for turn, name in enumerate(TURNS)}
        self.turns = np.array(
            [TERMINAL if d.get("terminal") else turns.get(d.get("turn"), AGENT) for d in data]
        )
        self.start = np.array([bool(each.get("start")) for each in data], float)
        ends = []
        for source in np.flatnonzero(self.turns != TERMINAL):
            for (target, _), use in _uses(graph, self.nodes[source]).items():
                ends.append((source, numbers[target]))
                self.uses.append(use)
        self.sources, self.targets = np.array(ends, int).reshape(-1, 2).T
        self.use = np.arange(len(ends))

    def __len__(self) -> int:
        return len(self.nodes)

    def label(self, vertex: int) -> str:
        """Return the text of a vertex as the graph has it."""
        node = self.nodes[vertex]
        return str(self.graph.nodes[node].get("label", node))

    @cached_property
    def named(self) -> set[int]:
        """The vertices whose labels are the user's own, and not words or elements."""
        if isinstance(self.graph, CayleyGraph):
            return set(self.graph.named)
        return {
            vertex for vertex in range(len(self)) if not self.notation.wrote(self.label(vertex))
        }

    @cached_property
    def sizes(self) -> list[int] | None:
        """How many states each vertex stands for, if the graph is reduced by symmetry."""
        if isinstance(self.graph, CayleyGraph) and not isinstance(self.graph.model.states, Classes):
            return None
        sizes = [self.graph.nodes[node].get("size") for node in self.nodes]
        return sizes if all(isinstance(size, int) for size in sizes) else None

    @cached_property
    def starts(self) -> Ints:
        """The vertices to mark as starts: none, where an episode may start almost anywhere."""
        starts = np.flatnonzero(self.start)
        return starts[:0] if len(starts) > max(1, (self.turns == AGENT).sum() / 2) else starts

    @cached_property
    def skeleton(self) -> Skeleton:
        """The structure that layouts work from. Generators come before their inverses."""
        names = [use.kind for use in self.uses]
        order = sorted(dict.fromkeys(names), key=lambda name: "^-" in name)
        numbers = {name: kind for kind, name in enumerate(order)}
        kinds = np.array([numbers[name] for name in names], int)
        headings = {
            int(kind): COMPASS[use.action.lower()]
            for kind, use in zip(kinds, self.uses, strict=True)
            if use.action.lower() in COMPASS
        }
        return Skeleton(
            len(self),
            self.sources,
            self.targets,
            kinds[self.use],
            roots=self.starts if len(self.starts) else np.zeros(1, int),
            terminal=self.turns == TERMINAL,
            ball="radius" in self.graph.graph,
            game=not np.isin(self.turns, (AGENT, TERMINAL)).all(),
            reduced=bool(self.sizes),
            headings=headings,
            origin=self._origin(),
        )

    def _origin(self) -> int:
        if isinstance(self.graph, CayleyGraph):
            return self.graph.orbit.vertex(self.graph.dynamics.space.origin) or 0
        return next((vertex for vertex in range(len(self)) if self.label(vertex) == "e"), 0)


def check_graph(graph: Any) -> None:
    """Raise unless `graph` is something that can be drawn."""
    if not hasattr(graph, "is_multigraph"):
        hint = " Call its expand() first." if hasattr(graph, "expand") else ""
        raise InputError(f"A picture needs a graph, and this is a {type(graph).__name__}.{hint}")
    if not len(graph):
        raise InputError("The graph has no vertices to draw.")


def _edges(graph: Any, node: Hashable) -> Iterator[tuple[Hashable, str, dict[str, Any]]]:
    """Yield each edge's target, its action as the solvers name it, and its attributes."""
    for target, edges in graph.adj[node].items():
        for key, edge in edges.items() if graph.is_multigraph() else [(0, edges)]:
            yield target, str(edge.get("action", (target, key) if key else target)), edge


def _uses(graph: Any, node: Hashable) -> dict[tuple[Any, str], Use]:
    """Return the use of each arrow out of a vertex, by its target and move."""
    arrows: dict[tuple[Hashable, str], dict[str, dict[str, Any]]] = {}
    for target, action, edge in _edges(graph, node):
        # With no moves to go by, chance outcomes share an arrow and sure ones each have their own.
        sure = edge.get("probability", 1) == 1
        arrows.setdefault((target, str(edge.get("move", action * sure))), {})[action] = edge
    actions = {action for edges in arrows.values() for action in edges}
    uses = {}
    for key, edges in arrows.items():
        chances = {action: _number(edge.get("probability", 1)) for action, edge in edges.items()}
        # A slip gives every action the same chance of a move, so any more than that is meant.
        floor = min(chances.values()) if len(chances) == len(actions) else 0
        meant = [action for action in edges if chances[action] > floor + 1e-12] or list(edges)
        owner = max(meant, key=chances.__getitem__)
        rewards = {action: _number(edges[action].get("reward", 0)) for action in meant}
        name = owner if "action" in edges[owner] else ""
        move = str(edges[owner].get("move", ""))
        uses[key] = Use(move, name, edges[owner].get("color"), chances[owner], rewards)
    return uses


def _number(value: object) -> float:
    if isinstance(value, float):
        return value
    return float(number(value, "An edge's probability or reward"))
