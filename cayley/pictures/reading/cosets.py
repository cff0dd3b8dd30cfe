"""Sorting the vertices of a graph into the left cosets gH of a subgroup."""

from collections import deque
from collections.abc import Iterable
from typing import Any, NamedTuple

import networkx as nx
import numpy as np

from cayley.pictures.notation import typeset_word
from cayley.pictures.reading.diagram import Diagram, TaskDiagram
from cayley.words.alphabet import inverse, is_sympy_word
from cayley.words.statements import items
from solvers.support.errors import InputError, shorten
from solvers.support.numbers import Ints

MOST_OUTSIDE = 10_000
"""A coset may leave a ball and come back. It is followed through so many states outside."""


class LeftCosets(NamedTuple):
    """The cosets that meet a graph, numbered from the origin's on."""

    numbers: Ints
    """By vertex."""
    subgroup: str


def partition(diagram: Diagram, words: Iterable[Any] | str) -> LeftCosets:
    """Return the cosets of the subgroup that `words` generate."""
    if not isinstance(diagram, TaskDiagram) or diagram.class_sizes:
        raise InputError(
            "cosets needs a task's own graph, and not a copy or one reduced by symmetry. "
            "vertex_colors can colour any graph."
        )
    alphabet = diagram.space.alphabet
    listed = [words] if is_sympy_word(words) else words
    if isinstance(words, str):
        listed = items(words)
    if not isinstance(listed, Iterable):
        raise InputError(f"cosets must be a list of words, not {shorten(repr(words))}.")
    if not alphabet.invertible:
        raise InputError("cosets needs a group, and this is a monoid.")
    generators = [alphabet.read(word, "cosets") for word in listed]
    movers = [diagram.space.mover(word) for word in [*generators, *map(inverse, generators)]]

    orbit = diagram.graph.orbit
    states = [orbit.state(vertex) for vertex in range(len(diagram))]
    owners = {state: vertex for vertex, state in enumerate(states)}
    joined = nx.utils.UnionFind(range(len(diagram)))
    queue = deque(states)
    # One search from all the vertices at once: where two meet, they are in one coset.
    for _ in range(len(states) + MOST_OUTSIDE):
        if not queue:
            break
        state = queue.popleft()
        for mover in movers:
            after = mover(state)
            if after not in owners:
                owners[after] = owners[state]
                queue.append(after)
            joined.union(owners[after], owners[state])

    numbers = {joined[diagram.origin]: 0}
    by_vertex = [numbers.setdefault(joined[vertex], len(numbers)) for vertex in range(len(states))]
    spelled = ", ".join(typeset_word(word, alphabet) for word in generators or [()])
    return LeftCosets(np.array(by_vertex), f"⟨{spelled}⟩")
