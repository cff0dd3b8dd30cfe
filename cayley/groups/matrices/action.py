"""A finite group of matrices as permutations of row vectors, which gives it a stabiliser chain."""

from collections.abc import Sequence

import numpy as np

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
        self.vectors = vectors
        self.modulus = modulus
        self.numbers = {vector: number for number, vector in enumerate(vectors)}
        self.chain = StabiliserChain([], len(vectors))

    def permutation(self, matrix: Matrix) -> Ints | None:
        """Return how a matrix moves the vectors, or None if it does not keep them as a set."""
        images = [self.numbers.get(vector, -1) for vector in self._images(matrix)]
        return None if -1 in images else np.array(images, dtype=np.int32)

    def holds(self, matrix: Matrix) -> bool:
        """Return whether a matrix is in the group."""
        images = self.permutation(matrix)
        return images is not None and self.chain.rank(images) is not None

    def least_in_coset(self, matrix: Matrix) -> Matrix:
        """Return the least of the products h × `matrix`, for h in the group."""
        images = self._images(matrix)
        # The group's own vectors come first, so that the identity stands for the group itself.
        keys = [(self.numbers.get(vector, len(images)), vector) for vector in images]
        in_order = sorted(range(len(images)), key=keys.__getitem__)
        ranks = self.chain.least_image(np.argsort(in_order))
        return tuple(images[in_order[rank]] for rank in ranks[: len(matrix)].tolist())

    def _images(self, matrix: Matrix) -> Matrix:
        return times(columns(matrix), self.modulus, self.vectors)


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
