"""Choosing among the layouts."""

from collections.abc import Callable, Sequence

import numpy as np

from cayley.pictures.layouts import lattice
from cayley.pictures.layouts.geometry import (
    Placement,
    Points,
    clearances,
    crossings,
    nearest,
    room_for,
    score,
)
from cayley.pictures.layouts.layers import layers, radial, ranks, shells
from cayley.pictures.layouts.planar import MOST_VERTICES, embedding, planar, rounded
from cayley.pictures.layouts.rings import rings, untangled
from cayley.pictures.layouts.skeleton import Skeleton
from cayley.pictures.layouts.stress import stress
from solvers.support.errors import InputError, unknown
from solvers.support.numbers import Ints

Method = Callable[[Skeleton], Placement | None]

METHODS: dict[str, tuple[Method, str]] = {
    "line": (lattice.line, "a path, or one move that passes through every vertex"),
    "circle": (lattice.circle, "a cycle, or one move that passes through every vertex"),
    "grid": (
        lambda s: lattice.grid(s) or lattice.block(s),
        "two or three commuting moves that reach every vertex",
    ),
    "planar": (planar, f"a planar graph of at most {MOST_VERTICES} vertices"),
    "rings": (rings, "a symmetry that keeps every move, and at most 1,000 vertices"),
    "layers": (layers, ""),
    "radial": (radial, ""),
    "shells": (shells, ""),
    "stress": (stress, ""),
}
"""Each layout, and what it needs."""
LONGEST_LINE, MOST_ROUNDED, FEWEST_BANDED = 14, 300, 200
MOST_SCORED = 1200
"""With more edges, crossings are past counting, by the eye or by a score."""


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
    width = 1.5 * np.sqrt(sum(size.real * size.imag for size in sizes))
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
    acyclic = ranks(skeleton) is not None
    if not (acyclic and skeleton.game) and (regular := _regular(skeleton)):
        return regular
    if acyclic:
        return layers(skeleton)
    edges = skeleton.edges
    if skeleton.reduced and len(edges) > 3 * skeleton.count:
        return layers(skeleton)
    if skeleton.reduced and skeleton.count <= len(edges) <= MOST_SCORED:
        stressed = stress(skeleton)
        return stressed if _is_flat(stressed.points, edges) else layers(skeleton)
    return _uncrossed(skeleton, _irregular(skeleton))


def _uncrossed(skeleton: Skeleton, placement: Placement) -> Placement:
    """Return the planar layout in place of one that has crossings for no need."""
    count, edges = skeleton.count, skeleton.edges
    if count <= MOST_VERTICES and embedding(count, edges) and crossings(placement.points, edges):
        return planar(skeleton) or placement
    return placement


def _irregular(skeleton: Skeleton) -> Placement:
    edges = skeleton.edges
    if len(edges) < skeleton.count:
        return radial(skeleton)
    if len(edges) > MOST_SCORED:
        # Few moves lead everywhere in most large graphs, and no plane does justice to that.
        wide = skeleton.depths([0]).max() ** 3 > 3 * skeleton.count
        banded = not wide and skeleton.count > FEWEST_BANDED
        return planar(skeleton) or (shells if banded else stress)(skeleton)
    if skeleton.ball:
        round_one = radial(skeleton)
        if _is_flat(round_one.points, edges):
            return rounded(skeleton, round_one.points) if len(edges) <= MOST_ROUNDED else round_one
        return _clearest(skeleton, [(round_one, 1), (planar(skeleton), 2), (stress(skeleton), 2)])
    if len(skeleton.translations) > 3 and (symmetric := planar(skeleton) or rings(skeleton)):
        return symmetric
    stressed = stress(skeleton)
    tangled = len(edges) <= MOST_ROUNDED and not _is_flat(stressed.points, edges)
    others = [(planar(skeleton), 1), (lattice.circle(skeleton), 1), (layers(skeleton), 1.5)]
    tidied = untangled(skeleton, stressed.points) if tangled else None
    return _clearest(skeleton, [(stressed, 1), (tidied, 1.3), *others])


def _clearest(
    skeleton: Skeleton, candidates: Sequence[tuple[Placement | None, float]]
) -> Placement:
    """Return the candidate that is flat if any is, with the least score times its handicap."""
    marks = [
        (not _is_flat(each.points, skeleton.edges), handicap * score(each.points, skeleton.edges))
        if each
        else (True, np.inf)
        for each, handicap in candidates
    ]
    best = candidates[marks.index(min(marks))][0]
    assert best is not None
    return best


def _is_flat(points: Points, edges: Ints) -> bool:
    """Return whether no edge meets another edge or runs through a vertex, and none are crushed."""
    gaps = nearest(points)
    clear = (clearances(points, edges) > 0.05 * gaps).all()
    roomy = gaps.min() > 0.1 * room_for(len(points)) * abs(points - points.mean()).max()
    return bool(clear and roomy) and not crossings(points, edges)


def _regular(skeleton: Skeleton) -> Placement | None:
    """Return the line, circle, grid or block of a graph that has such a shape."""
    if max(map(len, skeleton.neighbours)) <= 2:
        return lattice.rows(skeleton) or lattice.circle(skeleton)
    if found := lattice.grid(skeleton) or lattice.block(skeleton):
        ends = skeleton.edges.T
        along = np.diff(found.points[ends], axis=0) - (found.wraps(*ends) if found.wraps else 0)
        if (abs(along) < 2.5).mean() > 0.8:
            # A prism, a cube or a ring with a tail is better seen whole than cut open.
            cells = (np.ptp(found.points.real) + 1) * (np.ptp(found.points.imag) + 1)
            bare = skeleton.count < 0.7 * cells
            whole = found.wraps and (bare or len(skeleton.translations) == skeleton.count)
            return (planar(skeleton) or found) if whole else found
    if len(skeleton.translations) <= 3 and (line := lattice.line(skeleton)):
        circle = lattice.circle(skeleton) if len(skeleton.edges) > LONGEST_LINE else None
        return _uncrossed(skeleton, circle) if circle else line
    return None
