"""What a layout returns."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum
from typing import Any, Self

import numpy as np

from cayley.pictures.layouts.geometry import Points, as_points, as_positions
from solvers.support.numbers import Floats, Ints


class Geometry(Enum):
    """The space that the positions are in, which decides how they are drawn."""

    PLANE = "plane"
    DISC = "disc"
    """The Poincaré disc, in which edges are arcs."""
    CELLS = "cells"
    """Whole numbers, each pair the centre of a square."""
    SPACE = "space"
    """Three dimensions, within the unit ball, seen from far along the z axis."""


@dataclass(frozen=True)
class Wrapping:
    """How the sides of a grid are joined."""

    cells: Ints
    """By vertex: its coordinates along the grid's axes."""
    periods: Ints
    """Row k returns to where it set out after the fewest steps along axis k, or is 0."""
    axes: Floats
    """Row k is one step along axis k, on the page."""

    def shifts(self, sources: Ints, targets: Ints) -> Floats:
        """Return what to take off each arrow, so that it goes the short way round."""
        displacements = self.cells[targets] - self.cells[sources]
        return whole_periods(displacements, self.periods, np.round) @ self.axes


def whole_periods(cells: Ints, periods: Ints, rounding: Callable[[Floats], Floats]) -> Ints:
    """Return the sum of whole periods in each of `cells`, with their numbers rounded so."""
    total = np.zeros_like(cells)
    for axis in np.argsort(-np.count_nonzero(periods, axis=1), kind="stable"):
        if periods[axis, axis]:
            times = rounding((cells - total)[:, axis] / periods[axis, axis])
            total += np.outer(times, periods[axis]).astype(int)
    return total


@dataclass(frozen=True)
class Placement:
    """Where the vertices go."""

    positions: Floats
    """An (n, 2) array, or in space (n, 3)."""
    geometry: Geometry = Geometry.PLANE
    sizes: Floats | None = None
    """Each vertex's share of the full size, where they differ."""
    wrapping: Wrapping | None = None
    faces: tuple[tuple[int, ...], ...] = ()
    """The vertices round each face, where they make a convex polyhedron."""
    cosets: Ints | None = None
    """By vertex: the number of its coset, where the layout goes by cosets."""
    clustered: bool = False
    """Whether each coset lies apart from the others, and not round them."""
    remarks: tuple[str, ...] = ()
    """What a reader must be told to make sense of the positions."""

    @classmethod
    def at(cls, points: Points, **rest: Any) -> Self:
        """Return the placement at these points of the complex plane."""
        return cls(as_positions(points), **rest)

    @property
    def points(self) -> Points:
        """The positions in the complex plane."""
        return as_points(self.positions)
