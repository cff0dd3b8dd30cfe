"""The most that a permutation group can be, given how its places move together as pieces.

Places that have the same stabiliser form a *piece*, such as the three stickers of a cube's corner.
On an orbit of m pieces with k twists each, the group lies in the wreath product C_k wr S_m. The
total twist and the sign of the pieces' permutation are homomorphisms from that to C_k and C_2, so
the generators' values of these *invariants* bound the order. Most puzzles attain the bound. That
proves a stabiliser chain at once, and gives the number of arrangements of alike pieces by formula.
"""

import math
from collections import Counter
from typing import NamedTuple

import numpy as np

from cayley.groups.permutation.arithmetic import is_odd, orbit_numbers, transversal
from cayley.groups.spans import span_size
from solvers.support.numbers import Ints

__all__ = ["PieceOrbit", "WreathBound", "piece_orbits"]

TWISTS_TRIED = 16
"""How many places of a piece are tried as one twist of it. Giving up only loosens the bound."""


class PieceOrbit(NamedTuple):
    """An orbit of places, grouped into pieces."""

    places: Ints
    """By piece and twist."""
    companions: Ints
    """By piece and twist: all the places, in any orbit, whose images follow from that one's."""


class WreathBound:
    """The elements of the wreath products whose invariants are sums of those of the generators."""

    def __init__(self, generators: Ints) -> None:
        self._orbits = piece_orbits(generators)
        self._moduli: list[int] = []
        for orbit in self._orbits:
            pieces, twists = orbit.places.shape
            self._moduli += [twists, min(pieces, 2)]
        self._invariants = [self._invariants_of(generator) for generator in generators]
        self.order = self.arrangements(np.arange(generators.shape[1]))

    def arrangements(self, colours: Ints) -> int:
        """Return how many arrangements these elements make from one with these `colours`."""
        everything = 1
        invariants = list(self._invariants)
        for number, orbit in enumerate(self._orbits):
            pieces, twists = orbit.places.shape
            everything *= twists**pieces * math.factorial(pieces)
            for kind, alike in _kinds(colours[orbit.companions]).items():
                everything //= (twists // len(kind)) ** alike * math.factorial(alike)
                # A twist or a swap that does not show frees an invariant.
                unseen = [0] * len(self._moduli)
                unseen[2 * number] = len(kind)
                invariants.append(unseen)
                if alike > 1:
                    invariants.append([int(axis == 2 * number + 1) for axis in range(len(unseen))])
        distinct = sorted(set(map(tuple, invariants)))
        return everything * int(span_size(distinct, self._moduli)) // math.prod(self._moduli)

    def _invariants_of(self, element: Ints) -> list[int]:
        """Return the total twist and the sign on each orbit in turn."""
        invariants = []
        position = np.zeros(len(element), dtype=np.int64)
        for orbit in self._orbits:
            position[orbit.places.ravel()] = np.arange(orbit.places.size)
            twists = orbit.places.shape[1]
            pieces, turns = np.divmod(position[element[orbit.places[:, 0]]], twists)
            invariants += [int(turns.sum()) % twists, int(is_odd(pieces))]
        return invariants


def piece_orbits(generators: Ints) -> list[PieceOrbit]:
    """Return the orbits as pieces, leaving out each that moves as a larger one dictates."""
    orbit_of = orbit_numbers(generators)
    sizes = np.bincount(orbit_of, minlength=len(orbit_of))
    moving = np.flatnonzero(sizes[orbit_of] > 1)
    covered = sizes < 2
    orbits = []
    for point in np.argsort(-sizes, kind="stable").tolist():
        if covered[point]:
            continue
        row, there = transversal(point, generators)
        fixed = moving
        for generator in generators:  # By Schreier's lemma, these are what the stabiliser fixes.
            rows = row[generator[there[:, point]]]
            images = there[:, fixed]
            fixed = fixed[(generator[images] == images[rows]).all(axis=0)]
        covered[orbit_of[fixed]] = True
        places = _pieces(point, fixed[row[fixed] >= 0], row, there)
        orbits.append(PieceOrbit(places, there[:, fixed][row[places]]))
    return orbits


def _pieces(point: int, piece: Ints, row: Ints, there: Ints) -> Ints:
    """Return the orbit of `point` by piece and twist, given the places of its own piece."""
    orbit = there[:, point]
    for place in piece[:TWISTS_TRIED].tolist():
        twist = there[:, place]  # By row. It commutes with every element of the group.
        places = [np.unique(there[:, piece].min(axis=1))]
        while len(places) < len(piece) and twist[row[places[-1][0]]] != places[0][0]:
            places.append(twist[row[places[-1]]])
        if len(places) == len(piece):
            return np.column_stack(places)
    return orbit[:, None]


def _kinds(colours: Ints) -> Counter[frozenset[bytes]]:
    """Count the pieces of each kind. A kind is the set of its looks, in all its twists."""
    return Counter(frozenset(look.tobytes() for look in piece) for piece in colours)
