"""How each kind of group is drawn in a figure, and what an automorphism of that does to a state.

A shape draws its *points* first, so they are the vertices 0, 1, … of the figure.
"""

from typing import Protocol

import numpy as np

from cayley.groups.abelian import Lattice, nearest
from cayley.groups.base import Space, State
from cayley.groups.permutations import Puzzle
from cayley.symmetry.figure import Figure
from cayley.words import Word
from solvers.numbers import Ints


class Shape(Protocol):
    anchored: bool
    """Whether it shows only the symmetries that fix one given state."""
    regular: bool
    """Whether the states are the elements of a finite group."""

    def draw_points(self, figure: Figure) -> None: ...
    def draw_move(self, figure: Figure, vertex: int, word: Word) -> None: ...
    def draw_state(self, figure: Figure, vertex: int, state: State) -> None: ...
    def images(self, symmetries: Ints, state: State) -> list[State]: ...


def shape_of(space: Space, anchor: State) -> Shape | None:
    """Return the shape of a space, if it has one."""
    if isinstance(space, Puzzle):
        return _Pieces(space)
    # Other coordinates would hide the symmetries between generators.
    if isinstance(space, Lattice) and all(sum(map(abs, v)) <= 1 for v in space.vectors):
        return _Axes(space, anchor)
    return None


class _Pieces:
    """A symmetry renumbers the places, which conjugates the moves, and renames the pieces."""

    anchored = False

    def __init__(self, puzzle: Puzzle) -> None:
        self.puzzle, self.degree = puzzle, len(puzzle.origin)
        chain, distinct = puzzle.chain, len(puzzle.pieces) == self.degree
        self.regular = distinct or (chain is not None and puzzle.size() == chain.order)

    def draw_points(self, figure: Figure) -> None:
        for colour in ["place"] * self.degree + ["piece"] * len(self.puzzle.pieces):
            figure.add(colour)

    def draw_move(self, figure: Figure, vertex: int, word: Word) -> None:
        for place, image in enumerate(self.puzzle.images(word).tolist()):
            if place != image:
                figure.add("carries", to=[image], of=[vertex, place])

    def draw_state(self, figure: Figure, vertex: int, state: State) -> None:
        for place, piece in enumerate(self.puzzle.colours(state).tolist()):
            figure.add("holds", to=[place, self.degree + piece], of=[vertex])

    def images(self, symmetries: Ints, state: State) -> list[State]:
        pieces = symmetries[:, self.degree + self.puzzle.colours(state)] - self.degree
        colours = np.empty_like(pieces)
        colours[np.arange(len(pieces))[:, None], symmetries[:, : self.degree]] = pieces
        return [self.puzzle.arranged(row) for row in colours]


class _Axes:
    """A symmetry exchanges and reverses axes of equal order, about the anchor.

    Points 2i and 2i + 1 are the two directions of axis i, and the axes themselves follow.
    """

    anchored = True

    def __init__(self, lattice: Lattice, anchor: State) -> None:
        self.lattice, self.anchor, self.rank = lattice, anchor, len(lattice.orders)
        self.regular = all(lattice.orders)

    def draw_points(self, figure: Figure) -> None:
        for direction in range(2 * self.rank):
            # Reversing an axis of order 2 does nothing, and would only slow BLISS down.
            figure.add(
                ("direction", self.lattice.orders[direction // 2] in (1, 2) and direction % 2)
            )
        for axis, order in enumerate(self.lattice.orders):
            figure.add(("axis", order), to=[2 * axis, 2 * axis + 1])

    def draw_move(self, figure: Figure, vertex: int, word: Word) -> None:
        self._draw(figure, vertex, self.lattice.vector(word))

    def draw_state(self, figure: Figure, vertex: int, state: State) -> None:
        self._draw(figure, vertex, self._offset(state))

    def images(self, symmetries: Ints, state: State) -> list[State]:
        offset, found = self._offset(state), []
        for directions in symmetries[:, : 2 * self.rank : 2].tolist():
            image = list(self.anchor)
            for direction, length in zip(directions, offset, strict=True):
                image[direction // 2] += -length if direction % 2 else length
            found.append(self.lattice.reduced(image))
        return found

    def _offset(self, state: State) -> tuple[int, ...]:
        return tuple(x - centre for x, centre in zip(state, self.anchor, strict=True))

    def _draw(self, figure: Figure, vertex: int, vector: tuple[int, ...]) -> None:
        for axis, order in enumerate(self.lattice.orders):
            if length := nearest(vector[axis], order):
                point = 2 * self.rank + axis if 2 * length == order else 2 * axis + (length < 0)
                figure.add(("length", abs(length)), to=[point], of=[vertex])
