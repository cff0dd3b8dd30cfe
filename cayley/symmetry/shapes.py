"""How each kind of group is drawn in a figure, and what an automorphism of that does to a state.

A shape draws its *points* first, so they are the vertices 0, 1, … of the figure.
"""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from operator import add, sub
from typing import Protocol

import numpy as np

from cayley.groups.abelian import Lattice, nearest
from cayley.groups.base import Space, State
from cayley.groups.matrices import Matrices, Matrix, inverse
from cayley.groups.permutation.chain import invert
from cayley.groups.permutation.group import Permutations
from cayley.symmetry.figure import Figure
from cayley.words import Word
from solvers.support.numbers import Ints


class Shape(Protocol):
    anchored: bool
    """Whether it shows only the symmetries that fix one given state."""
    thorough: bool
    """Whether it usually shows all that exchange the generators."""

    def is_regular(self, state: State) -> bool:
        """Return whether the group is finite, and no element but the identity fixes `state`."""

    def draw_points(self, figure: Figure) -> None: ...
    def draw_move(self, figure: Figure, vertex: int, word: Word) -> None: ...
    def draw_state(self, figure: Figure, vertex: int, state: State) -> None: ...
    def images(self, symmetries: Ints, state: State) -> list[State]: ...


def shape_of(space: Space, anchor: State, named: Iterable[State]) -> Shape | None:
    """Return a shape in which the `named` states can be drawn, if the space has one."""
    if isinstance(space, Permutations):
        if anchor != space.origin and len(space.pieces) < len(space.origin):
            numbered = _Numbered(space)
            if all(map(numbered.lift, named)):
                return numbered
        return _Pieces(space)
    # Other coordinates would hide the symmetries between generators.
    if isinstance(space, Lattice) and all(sum(map(abs, v)) <= 1 for v in space.vectors):
        return _Axes(space, anchor)
    if isinstance(space, Matrices) and (undo := inverse(anchor, space.modulus)):
        return _Entries(space, anchor, undo)
    return None


class _Pieces:
    """A symmetry renumbers the places, which conjugates the moves, and renames the pieces."""

    anchored, thorough = False, True

    def __init__(self, puzzle: Permutations) -> None:
        self.puzzle, self.degree = puzzle, len(puzzle.origin)

    def is_regular(self, state: State) -> bool:
        if len(self.puzzle.pieces) == self.degree:
            return True
        fixing = self.puzzle.carrying(state, state)
        return fixing is not None and len(fixing) == 1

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


class _Numbered(_Pieces):
    """Pieces that look alike but can be told apart by where the others are, as on a cube.

    A symmetry of a scrambled goal may part pieces that are alike, so each is given a number.
    """

    def __init__(self, plain: Permutations) -> None:
        super().__init__(
            Permutations(plain.alphabet, plain.generators, tuple(range(len(plain.origin))))
        )
        self.plain, self.lift = plain, lru_cache(1 << 16)(self._lift)

    def _lift(self, state: State) -> State | None:
        """Return the numbered arrangement, if just one that can be reached looks like `state`."""
        found = self.plain.carrying(self.plain.origin, state)
        return None if found is None or len(found) != 1 else tuple(invert(found[0]).tolist())

    def draw_state(self, figure: Figure, vertex: int, state: State) -> None:
        super().draw_state(figure, vertex, self.lift(state) or ())

    def images(self, symmetries: Ints, state: State) -> list[State]:
        if (numbered := self.lift(state)) is None:  # No search meets it.
            return [state] * len(symmetries)
        pieces = self.plain.origin
        return [tuple(pieces[i] for i in image) for image in super().images(symmetries, numbered)]


class _Axes:
    """A symmetry exchanges and reverses axes of equal order, about the anchor."""

    anchored, thorough = True, True

    def __init__(self, lattice: Lattice, anchor: State) -> None:
        self.lattice, self.anchor, self.rank = lattice, anchor, len(lattice.orders)

    def is_regular(self, state: State) -> bool:
        return all(self.lattice.orders)

    def draw_points(self, figure: Figure) -> None:
        _draw_axes(figure, self.lattice.orders)

    def draw_move(self, figure: Figure, vertex: int, word: Word) -> None:
        _draw_vector(figure, vertex, self.lattice.vector(word), self.lattice.orders)

    def draw_state(self, figure: Figure, vertex: int, state: State) -> None:
        _draw_vector(figure, vertex, self._offset(state), self.lattice.orders)

    def images(self, symmetries: Ints, state: State) -> list[State]:
        offset, rows = self._offset(state), symmetries[:, : 2 * self.rank : 2].tolist()
        return [self.lattice.reduced(map(add, self.anchor, _turned(offset, row))) for row in rows]

    def _offset(self, state: State) -> list[int]:
        return list(map(sub, state, self.anchor))


class _Entries:
    """A symmetry conjugates by a permutation matrix with signs, about the anchor."""

    anchored, thorough = True, False

    def __init__(self, matrices: Matrices, anchor: Matrix, undo: Matrix) -> None:
        self.matrices, self.anchor, self.undo = matrices, anchor, undo
        self.orders = [matrices.modulus] * len(anchor)

    def is_regular(self, state: State) -> bool:
        modulus = self.matrices.modulus
        return bool(modulus and self.matrices.alphabet.invertible and inverse(state, modulus))

    def draw_points(self, figure: Figure) -> None:
        _draw_axes(figure, self.orders)

    def draw_move(self, figure: Figure, vertex: int, word: Word) -> None:
        self._draw(figure, vertex, self.matrices.matrix(word))

    def draw_state(self, figure: Figure, vertex: int, state: State) -> None:
        self._draw(figure, vertex, self.matrices.product(self.undo, state))

    def images(self, symmetries: Ints, state: State) -> list[State]:
        offset, found = self.matrices.product(self.undo, state), []
        for directions in symmetries[:, : 2 * len(self.orders) : 2].tolist():
            columns = zip(*(_turned(row, directions) for row in offset), strict=True)
            rows = zip(*(_turned(column, directions) for column in columns), strict=True)
            image = self.matrices.product(self.anchor, tuple(rows))
            found.append(self.matrices.state(image))
        return found

    def _draw(self, figure: Figure, vertex: int, matrix: Matrix) -> None:
        for axis, row in enumerate(matrix):
            for direction, vector in (2 * axis, row), (2 * axis + 1, [-x for x in row]):
                _draw_vector(figure, figure.add("row", of=[vertex, direction]), vector, self.orders)


def _draw_axes(figure: Figure, orders: Sequence[int]) -> None:
    """Draw the two directions of axis i as points 2i and 2i + 1, and after those the axes."""
    for direction in range(2 * len(orders)):
        # Reversing an axis of order 2 does nothing, and would only slow BLISS down.
        figure.add(("direction", orders[direction // 2] in (1, 2) and direction % 2))
    for axis, order in enumerate(orders):
        figure.add(("axis", order), to=[2 * axis, 2 * axis + 1])


def _draw_vector(figure: Figure, vertex: int, vector: Sequence[int], orders: Sequence[int]) -> None:
    for axis, order in enumerate(orders):
        if length := nearest(vector[axis], order):
            point = 2 * len(orders) + axis if 2 * length == order else 2 * axis + (length < 0)
            figure.add(("length", abs(length)), to=[point], of=[vertex])


def _turned(vector: Sequence[int], directions: list[int]) -> list[int]:
    """Return `vector` with each axis sent in a new direction."""
    image = [0] * len(vector)
    for direction, length in zip(directions, vector, strict=True):
        image[direction // 2] = -length if direction % 2 else length
    return image
