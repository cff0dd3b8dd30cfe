"""What is to be shown at each vertex and along each edge, before anything has a size."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from numbers import Real
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np
from matplotlib.typing import ColorType

from cayley.graph.colors import palette
from cayley.pictures.colors import ColorScale, mixed, rgba
from cayley.pictures.notation import is_rounded, numerals
from cayley.pictures.reading.cosets import partition
from cayley.pictures.reading.diagram import Diagram, TaskDiagram
from cayley.pictures.reading.links import Link, Links
from cayley.pictures.reading.overlay import Overlay
from cayley.pictures.text import fitted
from solvers.mdp.result import Result
from solvers.planning.tracing import Round
from solvers.support.errors import InputError, shorten
from solvers.support.numbers import Floats

Labels: TypeAlias = bool | Literal["cycles"] | Mapping[Any, object] | Callable[[Any], object]
VertexColors: TypeAlias = (
    Mapping[Any, ColorType | float] | Callable[[Any], ColorType | float | None]
)

MOST_PALE = 1200
"""In a larger graph vertices hold no text, so their colours may be strong."""
COSET_TINT = 0.5
"""How far towards white a coset's colour is taken, so that it is not mistaken for an action's."""
COSET_COLORS = (3, 5, 6, 2, 9, 8, 1, 4, 0)
"""The places in the palette of the first cosets' colours. The first actions' come last."""
MOST_COSET_KEYS = 12


@dataclass(frozen=True)
class Choices:
    """The arguments of `draw` that say what to show."""

    labels: Labels | None = None
    policy: bool = True
    route: Any = None
    cosets: Iterable[Any] | str | None = None
    vertex_colors: VertexColors | None = None
    limits: Sequence[float] | None = None

    def check(self, has_solution: bool) -> None:
        """Raise for a choice that could not be honoured in any picture."""
        if self.route is not None and not has_solution:
            raise InputError("A route follows a solution's policy, so draw needs a solution too.")
        if self.cosets is not None and self.vertex_colors is not None:
            raise InputError("cosets and vertex_colors both colour the vertices. Give just one.")
        if not isinstance(self.policy, bool | np.bool_):
            raise InputError(
                f"policy must be True or False, not {shorten(repr(self.policy))}. To show a policy "
                "of your own, draw the result of policy_evaluation."
            )
        labels = self.labels
        is_cycles = isinstance(labels, str) and labels == "cycles"
        is_given = isinstance(labels, Mapping) or callable(labels)
        if not (is_cycles or is_given or isinstance(labels, bool | np.bool_ | None)):
            raise InputError(
                'labels must be True, False, "cycles", a mapping from states or a function of the '
                f"element, not {shorten(repr(labels))}."
            )


class Swatch(NamedTuple):
    """A colour of vertices, and what it means."""

    caption: str
    color: Floats


@dataclass(frozen=True)
class Coloring:
    """How vertices are filled."""

    fills: Floats | None = None
    """By vertex: red, green, blue and opacity. One with no opacity is left as the paper is."""
    scale: ColorScale | None = None
    swatches: list[Swatch] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Content:
    """Everything that one picture says."""

    diagram: Diagram
    links: Links
    choices: Choices
    given_labels: list[str] | None
    """By vertex, where the user gave them."""
    overlay: Overlay | None
    numerals: list[str]
    """By vertex: its value as text."""
    coloring: Coloring
    route: list[int]
    """The arrows of the highlighted route."""
    remarks: list[str]

    def lines(self) -> list[Link]:
        """Return the lines to draw."""
        shows_policy = self.overlay and self.choices.policy
        emphases = self.overlay.emphases if self.overlay and shows_policy else None
        return self.links.lines(emphases, set(self.route))

    def label(self, vertex: int) -> str:
        """Return the text that names a vertex."""
        if self.given_labels is None:
            return fitted(self.diagram.typeset_label(vertex))
        return self.given_labels[vertex]


def contents(
    diagram: Diagram, solutions: Sequence[Result | Round], choices: Choices
) -> list[Content]:
    """Return each solution's content, all on one scale, or for none that of the bare graph."""
    links = Links(diagram)
    labels = _given_labels(diagram, choices.labels)
    coloring = _given_coloring(diagram, choices)
    remarks = [f"slip {diagram.slip}"] if diagram.slip else []
    if diagram.graph.graph.get("discount", 1) != 1:
        remarks.append(f"discount {diagram.graph.graph['discount']}")
    has_scale = coloring.scale is not None if coloring else bool(solutions)
    if choices.limits is not None and not has_scale:
        raise InputError("limits are those of a colour scale, and no values colour this picture.")
    if not solutions:
        blank = [""] * len(diagram)
        return [
            Content(
                diagram, links, choices, labels, None, blank, coloring or Coloring(), [], remarks
            )
        ]

    first = Overlay(diagram, solutions[0])
    overlays = [first, *(Overlay(diagram, each, like=first) for each in solutions[1:])]
    values = [value for overlay in overlays for value in overlay.values]
    table = np.array(values, float).reshape(len(overlays), -1)
    texts = np.reshape(numerals(values), table.shape).tolist()
    scale = ColorScale.of(table, choices.limits, pale=len(diagram) <= MOST_PALE)
    shown_scale = scale if np.isfinite(table).any() or choices.limits else None
    if is_rounded(values):
        remarks.append("values rounded")
    found = []
    for overlay, row, written in zip(overlays, table, texts, strict=True):
        route = [] if choices.route is None else overlay.route(choices.route)
        fills = coloring or Coloring(scale.colors(row), shown_scale)
        found.append(
            Content(diagram, links, choices, labels, overlay, written, fills, route, remarks)
        )
    return found


def by_vertex(diagram: Diagram, given: Any, argument: str) -> list[Any]:
    """Return what a mapping from states or a function of the element gives each vertex, or None."""
    if not isinstance(given, Mapping):
        return [given(diagram.element(vertex)) for vertex in range(len(diagram))]
    found: list[Any] = [None] * len(diagram)
    keys: dict[int, Any] = {}
    for state, entry in given.items():
        try:
            vertex = diagram.vertex(state)
        except InputError as error:
            raise InputError(f"In {argument}: {error}") from None
        if vertex in keys and repr(found[vertex]) != repr(entry):
            raise InputError(
                f"In {argument}, {keys[vertex]!r} and {state!r} are one state, but differ."
            )
        keys[vertex] = state
        found[vertex] = entry
    return found


def _given_labels(diagram: Diagram, labels: Labels | None) -> list[str] | None:
    if labels is None or isinstance(labels, bool | np.bool_):
        return None
    if isinstance(labels, Mapping) or callable(labels):
        return [
            fitted("" if each is None else each) for each in by_vertex(diagram, labels, "labels")
        ]
    if not isinstance(diagram, TaskDiagram) or diagram.space.cycles(diagram.space.origin) is None:
        raise InputError(
            'labels="cycles" needs the graph of a task on permutations, with no two pieces alike.'
        )
    states = map(diagram.graph.orbit.state, range(len(diagram)))
    return [fitted(diagram.space.cycles(state)) for state in states]


def _given_coloring(diagram: Diagram, choices: Choices) -> Coloring | None:
    if choices.cosets is not None:
        return _coset_coloring(diagram, choices.cosets)
    given = choices.vertex_colors
    if given is None:
        return None
    if not (isinstance(given, Mapping) or callable(given)):
        raise InputError(
            "vertex_colors must be a mapping from states or a function of the element, "
            f"not {shorten(repr(given))}."
        )
    entries = by_vertex(diagram, given, "vertex_colors")
    chosen = [entry for entry in entries if entry is not None]
    if chosen and all(isinstance(entry, Real | np.bool_) for entry in chosen):
        numbers = np.array(entries, float)
        scale = ColorScale.of(numbers, choices.limits, pale=len(diagram) <= MOST_PALE)
        return Coloring(scale.colors(numbers), scale)
    return Coloring(rgba(["none" if each is None else each for each in entries], "A vertex's"))


def _coset_coloring(diagram: Diagram, words: Iterable[Any] | str) -> Coloring:
    numbers, subgroup = partition(diagram, words)
    count = numbers.max() + 1
    shades = palette(max(count, max(COSET_COLORS) + 1))
    order = [*COSET_COLORS, *(place for place in range(len(shades)) if place not in COSET_COLORS)]
    colors = mixed(rgba(shades, "A coset's")[order], "white", COSET_TINT)
    if count > MOST_COSET_KEYS:
        return Coloring(colors[numbers], remarks=[f"a colour for each coset of {subgroup}"])
    swatches = []
    for number in range(count):
        member = int(np.argmax(numbers == number))
        name = fitted(diagram.typeset_label(member), lines=1)
        is_subgroup = numbers[diagram.origin] == number
        swatches.append(Swatch("H" if is_subgroup else f"{name} H", colors[number]))
    return Coloring(colors[numbers], swatches=swatches, remarks=[f"H = {subgroup}"])
