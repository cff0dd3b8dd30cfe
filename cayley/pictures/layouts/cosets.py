"""Products of groups, drawn as textbooks and Group Explorer do: a coset at a time.

The cosets of a normal cyclic subgroup of small index are concentric polygons. Otherwise, where the
generators part into two sets with G = KH, each coset kH is a small copy of H at the place of k.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from cayley.orbits.query import reachable
from cayley.pictures.layouts.automorphisms import equal_orbits
from cayley.pictures.layouts.clutter import clutter, score
from cayley.pictures.layouts.geometry import (
    GOLDEN_ANGLE,
    SLANT,
    TOLERANCE,
    Points,
    in_unit_disc,
    nearest,
    on_circle,
)
from cayley.pictures.layouts.placement import Placement
from cayley.pictures.layouts.rings import MIRROR_ALLOWANCE, Wheel
from cayley.pictures.layouts.skeleton import NOWHERE, Generator, Skeleton
from solvers.support.numbers import Flags, Ints

MOST_IN_COSETS, MOST_GENERATORS = 200, 6
"""The whole multiplication table is made, and every subset of the generators is tried."""
MOST_RINGS = 4
"""More concentric polygons than this are hard to tell apart."""
INNER_RADII = {2: (0.4, 0.5, 0.6), 3: (0.3, 0.4), 4: (0.25, 0.31)}
"""The radii to try for the innermost of so many polygons."""
OFFSETS = 4
"""A polygon is tried at this many angles between one corner and the next."""
CLUSTER_RADIUS = 0.36
"""The radius of a coset's copy, against the distance to the nearest other."""
TWIST_EFFORT, FEWEST_TWISTS, MOST_TWISTS = 1.5e5, 4, 12
"""The copies are tried at up to so many angles, comparing about so many pairs of edges in all."""
MOST_FACTORISATIONS = 4
"""How many are drawn and compared, those with the most equal factors first."""


class Factorisation(NamedTuple):
    """Two subgroups, as their vertices from the root on, such that each vertex is one kh."""

    outer: Ints
    inner: Ints
    products: Ints
    """By k and h: the vertex kh."""
    direct: bool


def cosets(
    skeleton: Skeleton, place: Callable[[Skeleton], Placement], textbook_only: bool = False
) -> Placement | None:
    """Place a direct product, a semidirect product or a cyclic extension by its cosets.

    `place` draws a factor. With `textbook_only`, a semidirect product must have cyclic factors.
    """
    if skeleton.count > MOST_IN_COSETS or not skeleton.is_cayley_graph:
        return None
    # Row g is left multiplication by g, where the root is the identity.
    table = skeleton.translations[np.argsort(skeleton.translations[:, skeleton.root])]
    found = list(_factorisations(skeleton, table))
    if any(each.direct for each in found) or (textbook_only and len(skeleton.generators) > 2):
        found = [each for each in found if each.direct]
    found.sort(key=lambda each: abs(np.log(len(each.inner) / len(each.outer))))
    drawings = [_concentric(skeleton, table)]
    drawings += [_clustered(skeleton, each, place) for each in found[:MOST_FACTORISATIONS]]
    if not any(drawings):
        return None
    edges = skeleton.whole_edges
    return min(filter(None, drawings), key=lambda each: round(score(each.points, edges), 1))


def _subgroup(generators: Sequence[Generator], table: Ints, root: int) -> Ints:
    """Return the vertices of the subgroup that some generators generate, the root first."""
    elements = []
    for generator in generators:
        tail = np.flatnonzero(generator.forward != NOWHERE)[0]  # The root may be terminal.
        elements.append(np.flatnonzero(table[tail] == generator.forward[tail])[0])
    return np.array(reachable([root], lambda vertex: table[vertex, elements].tolist()))


def _is_normal(subgroup: Ints, table: Ints) -> bool:
    return bool((np.sort(table[:, subgroup]) == np.sort(table[subgroup].T)).all())


def _concentric(skeleton: Skeleton, table: Ints) -> Placement | None:
    """Place the cosets of the largest normal subgroup that one generator generates as polygons."""
    cycles = [_subgroup([each], table, skeleton.root) for each in skeleton.generators]
    cycle = max((each for each in cycles if _is_normal(each, table)), key=len, default=table[0, :0])
    if len(cycle) <= 2 or not 1 < skeleton.count // len(cycle) <= min(MOST_RINGS, len(cycle)):
        return None
    orbits = equal_orbits(table[cycle[1]])
    assert orbits is not None
    wheel = Wheel(orbits, skeleton.whole_edges)
    outermost_first = _in_turn(wheel.ring, skeleton)
    angles = on_circle(np.linspace(0, 1, OFFSETS * len(cycle), endpoint=False))
    drawings = []
    for inner in INNER_RADII[len(orbits)]:
        # Each polygon is turned by the same angle against the one outside it.
        seats = np.zeros((len(angles), len(orbits)), complex)
        turns = angles[:, None] ** np.arange(len(orbits))
        seats[:, outermost_first] = np.linspace(1, inner, len(orbits)) * turns
        drawings += list(seats / wheel.points(seats)[:, [skeleton.root]])
    scores = wheel.scores(np.array(drawings))
    scores[_has_mirror(wheel.points(np.array(drawings)), wheel.edges)] /= MIRROR_ALLOWANCE
    points = wheel.points(drawings[scores.argmin()])
    return Placement.at(1j * points.conj(), cosets=wheel.ring)  # Clockwise, from the top.


def _has_mirror(drawings: Points, edges: Ints) -> Flags:
    """Flag the drawings whose edges have middles that are symmetric about the x axis."""
    middles = drawings[:, edges].mean(axis=2)
    one, other = (np.sort((each * SLANT).real) for each in (middles, middles.conj()))
    mirrored: Flags = abs(one - other).max(axis=1) < TOLERANCE
    return mirrored


def _in_turn(ring: Ints, skeleton: Skeleton) -> list[int]:
    """Return the rings in the order that the generators lead through them, the root's first."""
    after = np.transpose([each.forward for each in skeleton.generators]).tolist()
    ahead = [
        vertex for vertex in reachable([skeleton.root], after.__getitem__) if vertex != NOWHERE
    ]
    return list(dict.fromkeys([*ring[ahead].tolist(), *ring.tolist()]))


def _factorisations(skeleton: Skeleton, table: Ints) -> Iterator[Factorisation]:
    """Yield the ways to part the generators between a subgroup and a normal complement."""
    generators = skeleton.generators
    if len(generators) > MOST_GENERATORS:
        return
    for size in range(1, len(generators)):
        for chosen in combinations(range(len(generators)), size):
            others = [each for number, each in enumerate(generators) if number not in chosen]
            inner = _subgroup([generators[number] for number in chosen], table, skeleton.root)
            outer = _subgroup(others, table, skeleton.root)
            products = table[outer][:, inner]
            if not products.size == len(np.unique(products)) == skeleton.count:
                continue
            normal = _is_normal(inner, table) + _is_normal(outer, table)
            if normal:
                yield Factorisation(outer, inner, products, direct=normal == 2)


def _clustered(
    skeleton: Skeleton, factors: Factorisation, place: Callable[[Skeleton], Placement]
) -> Placement:
    edges = skeleton.whole_edges
    outer = in_unit_disc(place(skeleton.restricted(factors.outer)).points)
    inner = in_unit_disc(place(skeleton.restricted(factors.inner)).points)
    twists = int(np.clip(TWIST_EFFORT / len(edges) ** 2, FEWEST_TWISTS, MOST_TWISTS))
    order = np.argsort(factors.products.ravel())
    drawings = np.array(
        [in_unit_disc(each.ravel()[order]) for each in _copies(outer, inner, twists)]
    )
    everything = np.arange(skeleton.count), np.arange(len(edges))
    costs = clutter(drawings.astype(np.complex64), edges, *everything).round(1)
    return Placement.at(drawings[costs.argmin()], cosets=order // len(inner), clustered=True)


def _copies(outer: Points, inner: Points, twists: int) -> Iterator[Points]:
    """Yield a row of points for each coset: copies that are parallel, or all face the centre."""
    radius = CLUSTER_RADIUS * nearest(outer).min()
    facing = np.exp(1j * np.angle(outer / outer[0]))[:, None]
    for twist in np.exp(1j * GOLDEN_ANGLE * np.arange(twists)):
        copy = radius * twist * inner
        yield outer[:, None] + copy
        yield outer[:, None] + facing * copy
