"""A finite group of matrices as permutations of row vectors, which gives it a stabiliser chain."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cayley.groups.matrices.arithmetic import Matrix, columns, identity, times
from cayley.groups.permutation.chain import StabiliserChain, stabiliser_chain
from cayley.orbits.query import reachable
from solvers.support.errors import LimitError
from solvers.support.numbers import Ints

__all__ = ["MOST_VECTORS", "VectorAction", "vector_action"]

MOST_VECTORS = 5_000
"""A chain on more points than this does not fit in its memory."""


class VectorAction:
    """The rows of all the matrices of a group, numbered with the identity's first."""

    def __init__(self, vectors: Matrix, modulus: int) -> None:
        self.modulus = modulus
        self.numbers = {vector: number for number, vector in enumerate(vectors)}
        self.chain = StabiliserChain([], len(vectors))
        self.size = len(vectors[0])
        sums_fit = 0 < self.size * modulus**2 <= np.iinfo(np.int64).max
        self.vectors = np.array(vectors, np.int64 if sums_fit else object)

    def permutation(self, matrix: Matrix) -> Ints | None:
        """Return how a matrix moves the vectors, or None if it does not keep them as a set."""
        images = [self.numbers.get(tuple(row), -1) for row in self._images(matrix).tolist()]
        return None if -1 in images else np.array(images, dtype=np.int32)

    def holds(self, matrix: Matrix) -> bool:
        """Return whether a matrix is in the group."""
        images = self.permutation(matrix)
        return images is not None and self.chain.rank(images) is not None

    def representative(self, matrix: Matrix) -> Matrix:
        """Return the least of the products h × `matrix`, or for the group itself the identity."""
        least = self._least_in_coset(matrix)
        return identity(self.size) if least == self._least_member else least

    @cached_property
    def _least_member(self) -> Matrix:
        return self._least_in_coset(identity(self.size))

    def _least_in_coset(self, matrix: Matrix) -> Matrix:
        images = self._images(matrix)
        in_order = np.lexsort(images.T[::-1])
        ranks = self.chain.least_image(in_order.argsort())
        return tuple(map(tuple, images[in_order[ranks[: self.size]]].tolist()))

    def _images(self, matrix: Matrix) -> NDArray[Any]:
        images: NDArray[Any] = self.vectors @ np.array(matrix, self.vectors.dtype)
        return images % self.modulus if self.modulus else images


def vector_action(generators: Sequence[Matrix], modulus: int) -> VectorAction | None:
    """Return the action of the group of some invertible matrices, or None if it is too large."""
    steps = [columns(generator) for generator in generators]
    try:
        vectors = reachable(
            identity(len(generators[0])),
            lambda vector: [times(step, modulus, (vector,))[0] for step in steps],
            MOST_VECTORS + 1,
        )
    except LimitError:  # The entries grow without end.
        return None
    if len(vectors) > MOST_VECTORS:
        return None
    action = VectorAction(tuple(vectors), modulus)
    chain = stabiliser_chain(np.array([action.permutation(each) for each in generators]))
    if chain is None:
        return None
    action.chain = chain
    return action
