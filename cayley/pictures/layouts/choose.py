"""Choosing among the layouts."""

from collections.abc import Callable

import numpy as np

from cayley.pictures.layouts import lattice
from cayley.pictures.layouts.geometry import Placement, crossings, nearest, score
from cayley.pictures.layouts.layers import layers, radial, ranks
from cayley.pictures.layouts.planar import MOST_VERTICES, planar
from cayley.pictures.layouts.rings import rings
from cayley.pictures.layouts.skeleton import Skeleton
from cayley.pictures.layouts.stress import MOST_VERTICES as MOST_STRESSED
from cayley.pictures.layouts.stress import stress
from solvers.errors import InputError, unknown

Method = Callable[[Skeleton], Placement | None]

METHODS: dict[str, tuple[Method, str]] = {
    "line": (lattice.line, "a path, or one move that passes through every vertex"),
    "circle": (lattice.circle, "a cycle, or one move that passes through every vertex"),
    "grid": (lattice.grid, "two commuting moves that reach every vertex"),
    "planar": (planar, f"a planar graph of at most {MOST_VERTICES} vertices"),
    "rings": (rings, "a symmetry of high enough order that keeps every move"),
    "layers": (layers, ""),
    "radial": (radial, ""),
    "stress": (stress, f"at most {MOST_STRESSED:,} vertices"),
}
"""Each layout, and what it needs."""
MOST_SCORED = 1200
"""Scores compare all pairs of edges. With more edges, the first layout that applies is taken."""


def place(skeleton: Skeleton, method: str | None = None) -> Placement:
    """Place the vertices by the named method or the best one, each connected part on its own."""
    if method is not None and method not in METHODS:
        raise unknown("layout", method, METHODS)
    parts = skeleton.components()
    placements = [_connected(part, method) for _, part in parts]
    if len(parts) == 1:
        return placements[0]
    # Shelve the parts, largest first, at a common scale.
    shapes = [each.points / np.median(nearest(each.points)) for each in placements]
    sizes = [complex(np.ptp(shape.real), np.ptp(shape.imag)) + 1.3 + 1.3j for shape in shapes]
    width = 1.2 * np.sqrt(sum(size.real * size.imag for size in sizes))
    points, corner, floor = np.zeros(skeleton.count, complex), 0j, 0.0
    for number in np.argsort([-len(shape) for shape in shapes], kind="stable"):
        shape, size = shapes[number], sizes[number]
        if corner.real + size.real > width and corner.real:
            corner = 1j * floor
        points[parts[number][0]] = shape - complex(shape.real.min(), shape.imag.max()) + corner
        corner, floor = corner + size.real, min(floor, corner.imag - size.imag)
    return Placement(points)


def _connected(skeleton: Skeleton, method: str | None) -> Placement:
    if skeleton.count <= 2:
        return Placement(np.arange(skeleton.count) + 0j)
    if method is None:
        return _best(skeleton)
    function, need = METHODS[method]
    if (placement := function(skeleton)) is None:
        raise InputError(f"The {method} layout needs {need}. Leave it out to have one chosen.")
    return placement


def _best(skeleton: Skeleton) -> Placement:
    edges = skeleton.edges
    if max(map(len, skeleton.neighbours)) <= 2:
        simple = lattice.rows(skeleton) or lattice.circle(skeleton)
        assert simple is not None
        return simple
    acyclic = ranks(skeleton) is not None
    if acyclic and skeleton.game:
        return layers(skeleton)
    if grid := lattice.grid(skeleton):
        # A prism is better seen whole than cut open.
        return (planar(skeleton) or grid) if grid.period and not skeleton.ball else grid

    # Each candidate, with the factor by which its score must beat the others'.
    candidates: dict[Method, float]
    if acyclic:
        candidates = {layers: 1, planar: 2}
    elif skeleton.ball or len(edges) < skeleton.count:
        candidates = {radial: 1, planar: 2, stress: 2}
    elif len(skeleton.translations) > 3:
        return planar(skeleton) or rings(skeleton) or stress(skeleton) or radial(skeleton)
    else:
        candidates = {planar: 1, stress: 1, lattice.circle: 1, layers: 1.2}
    found = []
    for method, handicap in candidates.items():
        if placement := method(skeleton):
            if len(edges) > MOST_SCORED:
                return placement
            crossed = crossings(placement.points, edges) > 0
            if not crossed and method in (layers, radial) and handicap == 1:
                return placement
            found.append(((crossed, handicap * score(placement.points, edges)), placement))
    return min(found, key=lambda each: each[0])[1] if found else radial(skeleton)
