"""Choosing among the layouts."""

from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from cayley.pictures.layouts import lattice
from cayley.pictures.layouts.clutter import is_flat, score
from cayley.pictures.layouts.cosets import MOST_IN_COSETS, cosets
from cayley.pictures.layouts.embedding import MOST_EMBEDDED, embedding
from cayley.pictures.layouts.geometry import crossings, nearest
from cayley.pictures.layouts.layers import layers, ranks
from cayley.pictures.layouts.placement import Geometry, Placement
from cayley.pictures.layouts.planar import planar, rounded
from cayley.pictures.layouts.radial import radial, radial_like, shells
from cayley.pictures.layouts.rings import MOST_ON_RINGS, rings, untangled
from cayley.pictures.layouts.skeleton import Skeleton
from cayley.pictures.layouts.solid import solid
from cayley.pictures.layouts.stress import spread, stress
from cayley.pictures.layouts.symmetric import MOST_SYMMETRIC, cornered, symmetric
from cayley.pictures.layouts.tiling import disc, tiled
from solvers.support.errors import InputError, unknown
from solvers.support.numbers import Ints

FlatLayout: TypeAlias = Literal[
    "line", "circle", "grid", "cells", "planar", "cosets", "rings", "symmetric",
    "tiling", "disc", "layers", "radial", "shells", "stress",
]  # fmt: skip
LayoutName: TypeAlias = FlatLayout | Literal["solid"]

LONGEST_LINE = 14
"""With more edges than this, the arcs over a line are better seen as chords of a circle."""
MOST_SCORED = 1200
"""With more edges, crossings are past counting, by the eye or by a score."""
MOST_TIDIED = 300
"""Up to this many edges, vertices are moved one at a time to tidy a drawing."""
MOST_FLATTENED = 120
"""A larger ball that is planar by chance would hide its branches within each other."""
SMALL_PRISM = 8
"""Up to this many vertices, the largest face of a prism is not the cycle that textbooks show."""
FEWEST_BANDED = 200
"""With fewer vertices, the bands of `shells` would be single rings."""
DENSE = 3
"""No planar graph has this many edges for each vertex."""
FEW_TRANSLATIONS = 3
"""A graph with no more translations than this is not drawn as a group."""
SHORT_ARROW, MOSTLY = 2.5, 0.8
"""A grid is used if this share of its arrows are shorter than so many cells."""
WELL_FILLED, SPARSEST_MAZE = 0.7, 0.05
"""The share of its rectangle that a grid fills if it has few holes, and that a maze must fill."""
PART_GAP, SHELF_WIDTH = 1.3, 1.5
"""Unconnected parts lie so many edges apart, on shelves so much wider than a square's side."""
UNTANGLED, LAYERED, SYMMETRIC = 1.3, 1.5, 0.45
"""Handicaps on the scores of drawings that hide the graph's shape, or that show it."""


class LayoutMethod(NamedTuple):
    """A way to place a connected graph, and what it needs where it may return None."""

    place: Callable[[Skeleton], Placement | None]
    needs: str = ""


def _grid_or_block(skeleton: Skeleton) -> Placement | None:
    return lattice.grid(skeleton) or lattice.block(skeleton)


def _cosets(skeleton: Skeleton) -> Placement | None:
    return cosets(skeleton, _factor)


LAYOUTS = {
    "line": LayoutMethod(lattice.line, "a path, or one move that passes through every vertex"),
    "circle": LayoutMethod(lattice.circle, "a cycle, or one move that passes through every vertex"),
    "grid": LayoutMethod(_grid_or_block, "two or three commuting moves that reach every vertex"),
    "cells": LayoutMethod(
        lattice.cells, "states that are pairs of whole numbers, or a connected grid"
    ),
    "planar": LayoutMethod(planar, f"a planar graph of at most {MOST_EMBEDDED:,} vertices"),
    "cosets": LayoutMethod(
        _cosets,
        f"a whole group of at most {MOST_IN_COSETS} elements, some of whose generators generate a "
        "normal subgroup",
    ),
    "rings": LayoutMethod(
        rings, f"a symmetry that keeps every move, and at most {MOST_ON_RINGS:,} vertices"
    ),
    "symmetric": LayoutMethod(symmetric, f"a symmetry, and at most {MOST_SYMMETRIC} vertices"),
    "tiling": LayoutMethod(tiled, "part of an infinite group whose Cayley graph tiles a plane"),
    "disc": LayoutMethod(disc, "a tree, or part of a group that tiles the hyperbolic plane"),
    "solid": LayoutMethod(solid),
    "layers": LayoutMethod(layers),
    "radial": LayoutMethod(radial),
    "shells": LayoutMethod(shells),
    "stress": LayoutMethod(stress),
}
CURVED = ("disc", "solid")
"""These cannot put unconnected parts side by side."""


def place(skeleton: Skeleton, name: str | None = None) -> Placement:
    """Place the vertices by the named layout or the best one, each connected part on its own."""
    if name is not None and name not in LAYOUTS:
        raise unknown("layout", name, LAYOUTS)
    if name == "cells" or (name is None and is_maze(skeleton)):
        return _named(skeleton, "cells")
    parts = skeleton.components()
    if len(parts) == 1:
        return _connected(skeleton, name)
    if name in CURVED:
        raise InputError(f"The {name} layout needs a connected graph. Draw each part by itself.")
    return _shelved(parts, [_connected(skeleton.restricted(part), name) for part in parts])


def is_maze(skeleton: Skeleton) -> bool:
    """Return whether the states are the cells of a floor, and most moves lead to one nearby."""
    if skeleton.coordinates is None or not skeleton.maze or not len(skeleton.edges):
        return False
    tails, heads = skeleton.coordinates[skeleton.edges.T]
    area = np.prod(np.ptp(skeleton.coordinates, axis=0) + 1.0)
    short = (abs(heads - tails) < SHORT_ARROW).all(axis=1)
    return bool(short.mean() > 1 / 2 and skeleton.count > SPARSEST_MAZE * area)


def _connected(skeleton: Skeleton, name: str | None) -> Placement:
    if skeleton.count <= 2 and name not in CURVED:
        return _side_by_side(skeleton)
    return _best(skeleton) if name is None else _named(skeleton, name)


def _side_by_side(skeleton: Skeleton) -> Placement:
    return Placement.at(np.arange(skeleton.count) + 0j)


def _named(skeleton: Skeleton, name: str) -> Placement:
    placement = LAYOUTS[name].place(skeleton)
    if placement is None:
        needs = LAYOUTS[name].needs
        raise InputError(f"The {name} layout needs {needs}. Leave it out to have one chosen.")
    return placement


def _shelved(parts: list[Ints], placements: list[Placement]) -> Placement:
    """Put the parts in rows, largest first, at a common scale."""
    shapes = [each.positions / np.median(nearest(each.points)) for each in placements]
    sizes = np.array([np.ptp(shape, axis=0) for shape in shapes]) + PART_GAP
    shelf_width = SHELF_WIDTH * np.sqrt(sizes.prod(axis=1).sum())
    positions = np.zeros((sum(map(len, parts)), 2))
    left = top = floor = 0.0
    for number in np.argsort([-len(part) for part in parts], kind="stable"):
        shape = shapes[number]
        width, height = sizes[number]
        if left and left + width > shelf_width:
            left = 0
            top = floor
        positions[parts[number]] = shape - (shape[:, 0].min() - left, shape[:, 1].max() - top)
        left += width
        floor = min(floor, top - height)
    return Placement(positions)


def _best(skeleton: Skeleton) -> Placement:
    acyclic = ranks(skeleton) is not None
    if acyclic and skeleton.game:
        return layers(skeleton)
    exact = _exact(skeleton)
    if exact:
        return exact
    if acyclic:
        return layers(skeleton)
    if skeleton.ball and not (skeleton.reduced or skeleton.is_tree):
        return _ball(skeleton) if len(skeleton.edges) <= MOST_SCORED else _large(skeleton)
    if skeleton.reduced and len(skeleton.edges) > DENSE * skeleton.count:
        return layers(skeleton)
    if skeleton.reduced and skeleton.count <= len(skeleton.edges) <= MOST_SCORED:
        stressed = stress(skeleton)
        return stressed if is_flat(stressed.points, skeleton.edges) else layers(skeleton)
    return _uncrossed(skeleton, _searched(skeleton))


def _exact(skeleton: Skeleton) -> Placement | None:
    """Return the drawing of a graph that has a shape of its own."""
    if max(map(len, skeleton.neighbours)) <= 2:
        return lattice.rows(skeleton) or lattice.circle(skeleton)
    if skeleton.ball:
        tiling = tiled(skeleton)
        if tiling and tiling.geometry is Geometry.DISC:
            return tiling
        return _lattice(skeleton) or tiling or _along_one_move(skeleton)
    return _lattice(skeleton) or _along_one_move(skeleton) or cornered(skeleton)


def _lattice(skeleton: Skeleton) -> Placement | None:
    found = _grid_or_block(skeleton)
    if found is None:
        return None
    tails, heads = skeleton.edges.T
    arrows = found.positions[heads] - found.positions[tails]
    if found.wrapping:
        arrows -= found.wrapping.shifts(tails, heads)
    if (np.linalg.norm(arrows, axis=1) < SHORT_ARROW).mean() <= MOSTLY:
        return None
    # A prism, a cube or a ring with a tail is better seen whole than cut open.
    has_holes = skeleton.count < WELL_FILLED * np.prod(np.ptp(found.positions, axis=0) + 1)
    if found.wrapping and (has_holes or skeleton.is_cayley_graph):
        return _prism(skeleton) or planar(skeleton) or found
    return found


def _along_one_move(skeleton: Skeleton) -> Placement | None:
    line = lattice.line(skeleton)
    if line is None or len(skeleton.translations) > FEW_TRANSLATIONS:
        return None
    circle = lattice.circle(skeleton)
    if circle and len(skeleton.edges) > LONGEST_LINE:
        return _uncrossed(skeleton, circle)
    return line


def _searched(skeleton: Skeleton) -> Placement:
    """Return the best drawing that a search finds."""
    if skeleton.is_tree:
        return _tree(skeleton)
    if len(skeleton.edges) > MOST_SCORED:
        return planar(skeleton) or _large(skeleton)
    if len(skeleton.translations) > FEW_TRANSLATIONS:
        as_group = _whole_group(skeleton)
        if as_group:
            return as_group
    stressed = stress(skeleton)
    candidates: list[tuple[Placement | None, float]] = [(stressed, 1)]
    if len(skeleton.edges) <= MOST_TIDIED and not is_flat(stressed.points, skeleton.edges):
        candidates.append((untangled(skeleton, stressed.points), UNTANGLED))
    candidates += [(planar(skeleton), 1), (lattice.circle(skeleton), 1)]
    candidates += [(layers(skeleton), LAYERED), (symmetric(skeleton), SYMMETRIC)]
    return _clearest(skeleton, candidates)


def _tree(skeleton: Skeleton) -> Placement:
    circles = radial(skeleton)
    if skeleton.count > MOST_TIDIED or not crossings(circles.points, skeleton.edges):
        return circles
    stressed = stress(skeleton)
    return stressed if is_flat(stressed.points, skeleton.edges) else circles


def _large(skeleton: Skeleton) -> Placement:
    """Few moves lead everywhere in most large graphs, and no plane does justice to that."""
    is_wide = skeleton.depths([0]).max() ** 3 > 3 * skeleton.count  # Wider than a cube.
    if is_wide or skeleton.count <= FEWEST_BANDED:
        return stress(skeleton)
    return shells(skeleton)


def _ball(skeleton: Skeleton) -> Placement:
    circles = radial(skeleton)
    edges = skeleton.edges
    if is_flat(circles.points, edges):
        return rounded(skeleton, circles.points) if len(edges) <= MOST_TIDIED else circles
    stressed = Placement.at(spread(stress(skeleton).points))
    growth = np.bincount(skeleton.depths([skeleton.root]))
    if len(growth) > 2 and growth[-1] <= growth[-2]:  # It is long and thin, and not round.
        return stressed
    candidates: list[tuple[Placement, float]] = [(circles, 1), (stressed, 1)]
    candidates.append((radial_like(skeleton, stressed.points), 1))
    mirrored = symmetric(skeleton)
    if mirrored:
        candidates += [(mirrored, SYMMETRIC), (radial_like(skeleton, mirrored.points), SYMMETRIC)]
    flat = planar(skeleton) if len(edges) <= MOST_FLATTENED else None
    return _clearest(skeleton, [*candidates, (flat, 1)])


def _prism(skeleton: Skeleton) -> Placement | None:
    found = cosets(skeleton, _factor) if skeleton.count <= SMALL_PRISM else None
    if found is None or found.clustered:
        return None
    return found if is_flat(found.points, skeleton.whole_edges) else None


def _whole_group(skeleton: Skeleton) -> Placement | None:
    flat = _prism(skeleton) or planar(skeleton)
    return flat or cosets(skeleton, _factor, textbook_only=True) or rings(skeleton)


def _factor(skeleton: Skeleton) -> Placement:
    """Place a factor of a product: whole, and not cut open as a grid."""
    if skeleton.count <= 2:
        return _side_by_side(skeleton)
    return lattice.circle(skeleton) or _whole_group(skeleton) or stress(skeleton)


def _uncrossed(skeleton: Skeleton, placement: Placement) -> Placement:
    """Return the planar layout in place of one that has crossings for no need."""
    is_planar = skeleton.count <= MOST_EMBEDDED and embedding(skeleton.count, skeleton.edges)
    if is_planar and crossings(placement.points, skeleton.edges):
        return planar(skeleton) or placement
    return placement


def _clearest(
    skeleton: Skeleton, candidates: Sequence[tuple[Placement | None, float]]
) -> Placement:
    """Return the candidate that is flat if any is, with the least score times its handicap."""

    def badness(candidate: tuple[Placement, float]) -> tuple[bool, float]:
        points = candidate[0].points
        return not is_flat(points, skeleton.edges), candidate[1] * score(points, skeleton.edges)

    return min(((each, handicap) for each, handicap in candidates if each), key=badness)[0]
