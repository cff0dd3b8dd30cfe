"""How each kind of group is encoded in a digraph, and what an automorphism of that does to a state.

An encoding adds its *points* first, so they are the vertices 0, 1, … of the digraph.
"""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterable, Sequence
from operator import add, sub

import numpy as np

from cayley.groups.abelian import Lattice, nearest
from cayley.groups.base import Space, State
from cayley.groups.matrices import Matrices, Matrix, inverse
from cayley.groups.permutation.arithmetic import invert
from cayley.groups.permutation.group import Permutations
from cayley.symmetry.digraph import ColouredDigraph
from cayley.tasks.memo import Memo
from cayley.words import Word
from solvers.support.numbers import Ints

REMEMBERED_NUMBERINGS = 1 << 16
"""Enough for all the states that a task may name, each of which is asked about many times."""


class Encoding(ABC):
    """The points that a space's symmetries permute, and its moves and states in terms of them."""

    fixes_anchor: bool
    """Whether it shows only the symmetries that fix one given state."""
    shows_most: bool
    """Whether it usually shows all the symmetries that exchange the generators."""
    frame: Hashable
    """All that the image of a state depends on, besides the symmetry."""

    @abstractmethod
    def is_regular(self, state: State) -> bool:
        """Return whether the group is finite, and no element but the identity fixes `state`."""

    @abstractmethod
    def add_points(self, digraph: ColouredDigraph) -> None:
        """Add the points to an empty digraph."""

    @abstractmethod
    def add_move(self, digraph: ColouredDigraph, vertex: int, word: Word) -> None:
        """Tie `vertex` to the points so that it stands for a move."""

    @abstractmethod
    def add_state(self, digraph: ColouredDigraph, vertex: int, state: State) -> None:
        """Tie `vertex` to the points so that it stands for a state."""

    @abstractmethod
    def images(self, symmetries: Ints, state: State) -> list[State]:
        """Return the image of `state` under each row of `symmetries`."""


def encoding_of(space: Space, anchor: State, named: Iterable[State]) -> Encoding | None:
    """Return an encoding that can hold the `named` states, if the space has one."""
    if isinstance(space, Permutations):
        has_alike_pieces = len(space.pieces) < len(space.origin)
        if has_alike_pieces and anchor != space.origin:
            encoding = NumberedPieceEncoding(space)
            if all(encoding.numbered[state] for state in named):
                return encoding
        return PieceEncoding(space)
    if isinstance(space, Lattice):
        # Other coordinates would hide the symmetries between generators.
        along_axes = all(sum(map(abs, vector)) <= 1 for vector in space.vectors)
        return AxisEncoding(space, anchor) if along_axes else None
    if isinstance(space, Matrices):
        anchor_inverse = inverse(anchor, space.modulus)
        return MatrixEncoding(space, anchor, anchor_inverse) if anchor_inverse else None
    return None


class PieceEncoding(Encoding):
    """A symmetry renumbers the places, which conjugates the moves, and renames the pieces."""

    fixes_anchor = False
    shows_most = True

    def __init__(self, space: Permutations) -> None:
        self.space = space
        self.degree = len(space.origin)
        self.frame = self.degree, tuple(space.pieces)

    def is_regular(self, state: State) -> bool:
        if len(self.space.pieces) == self.degree:
            return True
        stabiliser = self.space.carrying(state, state)
        return stabiliser is not None and len(stabiliser) == 1

    def add_points(self, digraph: ColouredDigraph) -> None:
        for colour in ["place"] * self.degree + ["piece"] * len(self.space.pieces):
            digraph.add(colour)

    def add_move(self, digraph: ColouredDigraph, vertex: int, word: Word) -> None:
        for place, image in enumerate(self.space.images(word).tolist()):
            if place != image:
                digraph.add("carries", to=[image], of=[vertex, place])

    def add_state(self, digraph: ColouredDigraph, vertex: int, state: State) -> None:
        for place, piece in enumerate(self.space.colours(state).tolist()):
            digraph.add("holds", to=[place, self.degree + piece], of=[vertex])

    def images(self, symmetries: Ints, state: State) -> list[State]:
        new_places = symmetries[:, : self.degree]
        new_pieces = symmetries[:, self.degree + self.space.colours(state)] - self.degree
        colours = np.empty_like(new_pieces)
        np.put_along_axis(colours, new_places, new_pieces, axis=1)
        return [self.space.arranged(row) for row in colours]


class NumberedPieceEncoding(PieceEncoding):
    """Pieces that look alike but can be told apart by where the others are, as on a cube.

    A symmetry of a scrambled goal may part pieces that are alike, so each is given a number.
    """

    def __init__(self, unnumbered: Permutations) -> None:
        numbers = tuple(range(len(unnumbered.origin)))
        super().__init__(Permutations(unnumbered.alphabet, unnumbered.generators, numbers))
        self.unnumbered = unnumbered
        self.frame = unnumbered.origin, np.asarray(unnumbered.generators).tobytes()
        self.numbered = Memo(self._numbered, REMEMBERED_NUMBERINGS)

    def add_state(self, digraph: ColouredDigraph, vertex: int, state: State) -> None:
        super().add_state(digraph, vertex, self.numbered[state] or ())

    def images(self, symmetries: Ints, state: State) -> list[State]:
        numbered = self.numbered[state]
        if numbered is None:  # No search meets it.
            return [state] * len(symmetries)
        pieces = self.unnumbered.origin
        return [tuple(pieces[i] for i in image) for image in super().images(symmetries, numbered)]

    def _numbered(self, state: State) -> State | None:
        """Return the numbered arrangement, if just one that can be reached looks like `state`."""
        found = self.unnumbered.carrying(self.unnumbered.origin, state)
        if found is None or len(found) != 1:
            return None
        return tuple(invert(found[0]).tolist())


class AxisEncoding(Encoding):
    """A symmetry exchanges and reverses axes of equal order, about the anchor."""

    fixes_anchor = True
    shows_most = True

    def __init__(self, lattice: Lattice, anchor: State) -> None:
        self.lattice = lattice
        self.anchor = anchor
        self.frame = anchor, tuple(lattice.orders)

    def is_regular(self, state: State) -> bool:
        return all(self.lattice.orders)

    def add_points(self, digraph: ColouredDigraph) -> None:
        _add_axes(digraph, self.lattice.orders)

    def add_move(self, digraph: ColouredDigraph, vertex: int, word: Word) -> None:
        _add_vector(digraph, vertex, self.lattice.vector(word), self.lattice.orders)

    def add_state(self, digraph: ColouredDigraph, vertex: int, state: State) -> None:
        _add_vector(digraph, vertex, self._offset(state), self.lattice.orders)

    def images(self, symmetries: Ints, state: State) -> list[State]:
        offset = self._offset(state)
        return [
            self.lattice.reduced(map(add, self.anchor, _turned(offset, directions)))
            for directions in _new_directions(symmetries, len(offset))
        ]

    def _offset(self, state: State) -> list[int]:
        return list(map(sub, state, self.anchor))


class MatrixEncoding(Encoding):
    """A symmetry conjugates by a permutation matrix with signs, about the anchor."""

    fixes_anchor = True
    shows_most = False

    def __init__(self, matrices: Matrices, anchor: Matrix, anchor_inverse: Matrix) -> None:
        self.matrices = matrices
        self.anchor = anchor
        self.anchor_inverse = anchor_inverse
        self.orders = [matrices.modulus] * len(anchor)
        self.frame = anchor, matrices.modulus

    def is_regular(self, state: State) -> bool:
        modulus = self.matrices.modulus
        is_finite_group = modulus and self.matrices.alphabet.invertible
        return bool(is_finite_group and inverse(state, modulus))

    def add_points(self, digraph: ColouredDigraph) -> None:
        _add_axes(digraph, self.orders)

    def add_move(self, digraph: ColouredDigraph, vertex: int, word: Word) -> None:
        self._add_matrix(digraph, vertex, self.matrices.matrix(word))

    def add_state(self, digraph: ColouredDigraph, vertex: int, state: State) -> None:
        self._add_matrix(digraph, vertex, self.matrices.product(self.anchor_inverse, state))

    def images(self, symmetries: Ints, state: State) -> list[State]:
        offset = self.matrices.product(self.anchor_inverse, state)
        found = []
        for directions in _new_directions(symmetries, len(self.orders)):
            columns = zip(*(_turned(row, directions) for row in offset), strict=True)
            rows = zip(*(_turned(column, directions) for column in columns), strict=True)
            image = self.matrices.product(self.anchor, tuple(rows))
            found.append(self.matrices.state(image))
        return found

    def _add_matrix(self, digraph: ColouredDigraph, vertex: int, matrix: Matrix) -> None:
        for axis, row in enumerate(matrix):
            forwards = digraph.add("row", of=[vertex, 2 * axis])
            _add_vector(digraph, forwards, row, self.orders)
            backwards = digraph.add("row", of=[vertex, 2 * axis + 1])
            _add_vector(digraph, backwards, [-entry for entry in row], self.orders)


def _add_axes(digraph: ColouredDigraph, orders: Sequence[int]) -> None:
    """Add the two directions of axis i as points 2i and 2i + 1, and after those the axes."""
    for order in orders:
        digraph.add("direction")
        # Reversing an axis of order 2 does nothing, and would only slow BLISS down.
        digraph.add("idle direction" if order in (1, 2) else "direction")
    for axis, order in enumerate(orders):
        digraph.add(("axis", order), to=[2 * axis, 2 * axis + 1])


def _add_vector(
    digraph: ColouredDigraph, vertex: int, vector: Sequence[int], orders: Sequence[int]
) -> None:
    for axis, order in enumerate(orders):
        length = nearest(vector[axis], order)
        if not length:
            continue
        is_half_way_round = 2 * length == order  # Then it has an axis, but no direction.
        point = 2 * len(orders) + axis if is_half_way_round else 2 * axis + (length < 0)
        digraph.add(("length", abs(length)), to=[point], of=[vertex])


def _new_directions(symmetries: Ints, rank: int) -> list[list[int]]:
    """Return for each symmetry the direction in which it sends each axis."""
    directions: list[list[int]] = symmetries[:, : 2 * rank : 2].tolist()
    return directions


def _turned(vector: Sequence[int], directions: list[int]) -> list[int]:
    """Return `vector` with each axis sent in a new direction."""
    image = [0] * len(vector)
    for direction, length in zip(directions, vector, strict=True):
        axis, is_reversed = divmod(direction, 2)
        image[axis] = -length if is_reversed else length
    return image
