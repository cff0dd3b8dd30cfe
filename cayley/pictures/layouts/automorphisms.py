"""Automorphisms as rows of images: those that could be shown as rotations, and as mirrors."""

import numpy as np

from solvers.support.numbers import Ints


def powers_of(permutation: Ints) -> Ints:
    """Return the powers of a permutation as rows, from the identity on."""
    powers: list[Ints] = [np.arange(len(permutation))]
    while (permutation[powers[-1]] != powers[0]).any():
        powers.append(permutation[powers[-1]])
    return np.array(powers)


def equal_orbits(permutation: Ints) -> Ints | None:
    """Return the cycles of a permutation as rows, if all have one length."""
    table = powers_of(permutation).T
    orbits: Ints = table[table.min(axis=1) == table[:, 0]]
    return orbits if orbits.size == len(permutation) else None


def involutions_in(group: Ints) -> Ints:
    """Return the elements of order 2."""
    identity = np.arange(group.shape[1])
    squares = np.take_along_axis(group, group, 1)
    found: Ints = group[(squares == identity).all(axis=1) & (group != identity).any(axis=1)]
    return found


def mirrors_for(rotation: Ints, involutions: Ints) -> Ints:
    """Return the involutions that invert `rotation`, as a mirror does."""
    found: Ints = involutions[(rotation[involutions[:, rotation]] == involutions).all(axis=1)]
    return found


def displacements(automorphism: Ints, distances: Ints) -> tuple[int, ...]:
    """Return how far the vertices move, in order.

    Conjugate elements agree in this, and give the same picture.
    """
    return tuple(sorted(distances[np.arange(len(distances)), automorphism].tolist()))
