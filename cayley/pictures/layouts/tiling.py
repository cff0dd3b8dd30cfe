"""A group's own geometry: the tiling by regular polygons whose edges are its Cayley graph.

In a planar Cayley graph every vertex has the same faces round it, with p₁, p₂, … sides. If all are
regular, with edges of length l, their angles are 2 asin(cos(π/pᵢ) / c), where c is cos(l/2) on the
sphere, 1 in the plane and cosh(l/2) in the hyperbolic plane. The angles must add up to 2π, which
decides both the geometry and l. Each generator is then an isometry, a 3 × 3 matrix.

A *dart* is an edge as it leaves a vertex: a generator, or the inverse of one that is no involution.
"""

import math
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import islice, permutations, product
from typing import NamedTuple

import networkx as nx
import numpy as np

from cayley.orbits.query import reachable
from cayley.pictures.layouts.embedding import embedding
from cayley.pictures.layouts.geometry import DIGITS, TOLERANCE, as_points
from cayley.pictures.layouts.placement import Geometry, Placement
from cayley.pictures.layouts.skeleton import NOWHERE, Skeleton
from solvers.support.numbers import Floats, Ints

SPHERICAL, EUCLIDEAN, HYPERBOLIC = 1, 0, -1
"""The curvatures."""
MOST_SCHEMES, MOST_TRIED = 2000, 8
"""How many orders of the darts are scored, and how many of the best are laid out."""
PLANARITY_SAMPLE = 100
"""So many vertices near the root show at little cost that most graphs are not planar."""
REGULAR = 0.7
"""Within the rim, this share of the darts must be there. Walls may take away the rest."""
LONGEST_RELATOR = 1000
"""A face with more sides is as good as endless."""
BISECTIONS = 60
"""Enough to find the length of an edge to the last bit."""
MIRROR = np.diag([1.0, -1.0, 1.0])


class Tiling(NamedTuple):
    """Vertices on the unit sphere, the plane z = 1 or the hyperboloid, the root at (0, 0, 1)."""

    curvature: int
    positions: Floats


class Darts(NamedTuple):
    """A graph in which the same darts leave every vertex, and some closed paths of darts."""

    after: Ints
    """By dart and vertex: where it leads, or `NOWHERE`."""
    opposite: list[int]
    root: int
    radius: int
    """The distance of the farthest vertex from the root."""
    relators: list[tuple[int, ...]]


class Scheme(NamedTuple):
    """How the darts lie in the plane."""

    order: tuple[int, ...]
    """The darts, anticlockwise round the root."""
    reflects: tuple[bool, ...]
    """By dart: whether the order runs the other way round the vertex that it leads to."""


def disc(skeleton: Skeleton) -> Placement | None:
    """Place a tree, or part of a tiling of the hyperbolic plane, in the Poincaré disc."""
    found = tiling(skeleton)
    if (found is None or found.curvature != HYPERBOLIC) and skeleton.is_tree:
        found = _tiling_by(_darts_of_tree(skeleton))
    return flattened(found) if found and found.curvature == HYPERBOLIC else None


def tiled(skeleton: Skeleton) -> Placement | None:
    """Place part of a tiling of the Euclidean or the hyperbolic plane."""
    found = tiling(skeleton)
    return flattened(found) if found and found.curvature != SPHERICAL else None


def flattened(found: Tiling) -> Placement:
    """Return the page's view of a tiling of either plane."""
    if found.curvature == EUCLIDEAN:
        return Placement(found.positions[:, :2])
    heights = found.positions[:, 2]
    points = as_points(found.positions) / (1 + heights)
    return Placement.at(points, geometry=Geometry.DISC, sizes=2 / (1 + heights))


def tiling(skeleton: Skeleton) -> Tiling | None:
    """Return the tiling that a connected graph is part of, if there is one."""
    near = reachable([skeleton.root], skeleton.neighbours.__getitem__, PLANARITY_SAMPLE)
    sample = skeleton.restricted(np.array(near))
    if not skeleton.generators or embedding(sample.count, sample.edges) is None:
        return None
    darts = _darts(skeleton)
    inner = np.flatnonzero(skeleton.depths([skeleton.root]) < darts.radius)
    is_regular = (darts.after[:, inner] != NOWHERE).mean() > REGULAR
    if len(darts.opposite) > 1 and is_regular and _has_every_edge(darts, skeleton.edges):
        return _tiling_by(darts)
    return None


def _has_every_edge(darts: Darts, edges: Ints) -> bool:
    return bool((darts.after[:, edges[:, 0]] == edges[:, 1]).any(axis=0).all())


def _darts(skeleton: Skeleton) -> Darts:
    """Number the generators and then their inverses, so that by default each faces its own."""
    generators = list({each.forward.tobytes(): each for each in skeleton.generators}.values())
    after = [each.forward for each in generators]
    opposite = list(range(len(generators)))
    for dart, generator in enumerate(generators):
        if not generator.is_involution:
            opposite[dart] = len(after)
            opposite.append(dart)
            after.append(generator.backward)
    forward = {generator.kind: dart for dart, generator in enumerate(generators)}
    relators = []
    for relator in skeleton.relators:
        known = all(kind in forward for kind, _ in relator)
        if known and sum(abs(power) for _, power in relator) <= LONGEST_RELATOR:
            powers = [(forward[kind], power) for kind, power in relator]
            relators.append(_cyclically_reduced(powers, opposite))
    radius = skeleton.depths([skeleton.root]).max()
    return Darts(np.array(after), opposite, skeleton.root, radius, list(filter(None, relators)))


def _cyclically_reduced(powers: list[tuple[int, int]], opposite: list[int]) -> tuple[int, ...]:
    """Return a closed path dart by dart, less the darts that only undo the one before."""
    path: list[int] = []
    for forward, power in powers:
        for dart in [forward if power > 0 else opposite[forward]] * abs(power):
            if path and path[-1] == opposite[dart]:
                path.pop()
            else:
                path.append(dart)
    while len(path) > 1 and path[0] == opposite[path[-1]]:
        path = path[1:-1]
    return tuple(path)


def _darts_of_tree(skeleton: Skeleton) -> Darts:
    """Colour the edges of any tree, as part of a free product of groups of order 2."""
    degree = max(3, *map(len, skeleton.neighbours))
    after = np.full((degree, skeleton.count + 1), NOWHERE)
    arrival = {skeleton.root: 0}
    for vertex, parent in skeleton.parents([skeleton.root]).items():
        others = sorted(skeleton.neighbours[vertex], key=lambda other: other != parent)
        for place, other in enumerate(others):
            dart = (arrival[vertex] + place * degree // len(others)) % degree
            after[dart, vertex] = other
            arrival.setdefault(other, dart)
    radius = skeleton.depths([skeleton.root]).max()
    return Darts(after, list(range(degree)), skeleton.root, radius, [])


def _tiling_by(darts: Darts) -> Tiling | None:
    """Try the schemes that have the smallest faces, until one closes every cycle."""
    sides_of = cache(lambda word: _sides(darts, word))
    candidates = []
    for scheme in islice(_schemes(darts), MOST_SCHEMES if _has_cycles(darts) else 1):
        sides = [sides_of(_face(darts, scheme, dart)) for dart in scheme.order]
        if all(count > 2 for count in sides):
            candidates.append((scheme, sides))
    candidates.sort(key=lambda candidate: -math.fsum(1 / count for count in candidate[1]))
    for scheme, sides in candidates[:MOST_TRIED]:
        curvature, moves = _isometries(darts, scheme, _shortened(sides, darts.radius))
        frames = _frames(darts, moves) if _closes(darts.relators, moves) else None
        if frames is not None and _are_distinct(frames[:, :, 2]):
            return Tiling(curvature, frames[:, :, 2])
    return None


def _are_distinct(positions: Floats) -> bool:
    """A graph that only covers a tiling closes every cycle too, but lies over itself."""
    return len(np.unique(positions.round(DIGITS), axis=0)) == len(positions)


def _shortened(sides: list[float], radius: int) -> list[float]:
    """Treat each endless face as the smallest polygon that the graph does not reach round.

    That shortens the edges, so that more of a small tree is seen away from the boundary.
    """
    shorter = [2 * (radius + 1) + 1 if count == math.inf else count for count in sides]
    return shorter if _curvature(shorter)[0] == HYPERBOLIC else sides


def _has_cycles(darts: Darts) -> bool:
    edges = (darts.after != NOWHERE).sum() // 2
    return bool(darts.relators) or edges >= darts.after.shape[1] - 1


def _schemes(darts: Darts) -> Iterator[Scheme]:
    """Yield the schemes in which the relators are faces, and then all the others."""
    count = len(darts.opposite)
    corners = nx.empty_graph(count)
    for relator in darts.relators:
        corners.add_edges_from(
            (darts.opposite[relator[k - 1]], relator[k]) for k in range(len(relator))
        )
    single = [[dart] for dart in range(count)]
    if corners.number_of_edges() and max(degree for _, degree in corners.degree) <= 2:
        ends = [min(part, key=corners.degree) for part in nx.connected_components(corners)]
        chains = [list(nx.dfs_preorder_nodes(corners, end)) for end in ends]
        yield from _schemes_of_chains(darts, chains)
    yield from _schemes_of_chains(darts, single)


def _schemes_of_chains(darts: Darts, chains: list[list[int]]) -> Iterator[Scheme]:
    """Yield the schemes that keep each chain of darts together."""
    generators = [min(dart, other) for dart, other in enumerate(darts.opposite)]
    for rest in permutations(chains[1:]):
        for senses in product(*(dict.fromkeys([(*chain,), (*chain[::-1],)]) for chain in rest)):
            order = (*chains[0], *(dart for chain in senses for dart in chain))
            # Involutions are most often mirrors, and other generators seldom.
            likeliest_first = [
                (darts.opposite[dart] == dart, darts.opposite[dart] != dart)
                for dart in range(max(generators) + 1)
            ]
            for reflects in product(*likeliest_first):
                yield Scheme(order, tuple(reflects[generator] for generator in generators))


def _face(darts: Darts, scheme: Scheme, first: int) -> tuple[int, ...]:
    """Return the darts round the face to the left of `first`, until they repeat."""
    word: list[int] = []
    dart = first
    sense = 1
    while not word or (dart, sense) != (first, 1):
        word.append(dart)
        if scheme.reflects[dart]:
            sense = -sense
        arrival = scheme.order.index(darts.opposite[dart])
        dart = scheme.order[(arrival - sense) % len(scheme.order)]
    return tuple(word)


def _sides(darts: Darts, word: tuple[int, ...]) -> float:
    """Return the sides of the face that repeats `word`: infinite if it is not known to close, and
    0 if it runs into itself."""
    turns = [word[k:] + word[:k] for k in range(len(word))]
    for turn in turns:
        sides = _sides_in_graph(darts, turn)
        if sides < math.inf:
            return sides
    turns += [tuple(darts.opposite[dart] for dart in reversed(turn)) for turn in turns]
    lengths = [
        len(relator)
        for relator in darts.relators
        if any(relator == turn * (len(relator) // len(word)) for turn in turns)
    ]
    return min(lengths, default=math.inf)


def _sides_in_graph(darts: Darts, word: tuple[int, ...]) -> float:
    seen: set[int] = set()
    here = darts.root
    while here not in seen:
        if here == NOWHERE:
            return math.inf
        dart = word[len(seen) % len(word)]
        seen.add(here)
        here = darts.after.item(dart, here)
    return len(seen) if here == darts.root and len(seen) % len(word) == 0 else 0


def _isometries(darts: Darts, scheme: Scheme, sides: Sequence[float]) -> tuple[int, Floats]:
    """Return the curvature, and for each dart the matrix that takes the root along it."""
    curvature, c = _curvature(sides)
    angles = _angles(sides, c)
    bearings = np.zeros(len(angles))
    bearings[list(scheme.order)] = angles.cumsum() - angles
    # A generator points to the right, and an involution up, which shows a mirror best.
    bearings += (darts.opposite[0] == 0) * np.pi / 2 - bearings[0]
    along = 2 * c**2 - 1  # The cosine of the length, or its hyperbolic cosine.
    aside = math.sqrt(abs(1 - along**2)) if curvature else 1
    advance = np.array([[along, 0, aside], [0, 1, 0], [-curvature * aside, 0, along]])
    moves = []
    for dart, other in enumerate(darts.opposite):
        arrive = advance @ MIRROR if scheme.reflects[dart] else advance
        moves.append(_rotation(bearings[dart]) @ arrive @ _rotation(np.pi - bearings[other]))
    return curvature, np.array(moves)


def _angles(sides: Sequence[float], c: float) -> Floats:
    angles: Floats = 2 * np.arcsin(np.minimum(np.cos(np.pi / np.array(sides)) / c, 1))
    return angles


def _curvature(sides: Sequence[float]) -> tuple[int, float]:
    """Return the curvature and the c at which the angles of these faces add up to 2π."""
    excess = _angles(sides, 1).sum() - 2 * np.pi
    if abs(excess) < TOLERANCE:
        return EUCLIDEAN, 1
    low = math.cos(math.pi / max(sides))
    high = float(len(sides))
    for _ in range(BISECTIONS):
        middle = (low + high) / 2
        if _angles(sides, middle).sum() > 2 * np.pi:
            low = middle
        else:
            high = middle
    return (HYPERBOLIC if excess > 0 else SPHERICAL), low


def _rotation(angle: float) -> Floats:
    cos = math.cos(angle)
    sin = math.sin(angle)
    return np.array([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]])


def _closes(relators: list[tuple[int, ...]], moves: Floats) -> bool:
    """Return whether the first half of each relator is undone by the second."""
    for relator in relators:
        there = back = np.eye(len(MIRROR))
        for dart in relator[: len(relator) // 2]:
            there = there @ moves[dart]
        for dart in reversed(relator[len(relator) // 2 :]):
            back = back @ np.linalg.inv(moves[dart])
        if not _agree(there, back):
            return False
    return True


def _frames(darts: Darts, moves: Floats) -> Floats | None:
    """Return the isometry that takes the root to each vertex, if all ways there agree."""
    count = darts.after.shape[1] - 1
    frames = np.zeros((count, *MIRROR.shape))
    frames[darts.root] = np.eye(len(MIRROR))
    placed = np.arange(count) == darts.root
    frontier = np.array([darts.root])
    while len(frontier):
        used, tails = np.nonzero(darts.after[:, frontier] != NOWHERE)
        heads = darts.after[used, frontier[tails]]
        offered = frames[frontier[tails]] @ moves[used]
        is_new = ~placed[heads]
        frames[heads[is_new]] = offered[is_new]
        if not _agree(frames[heads], offered):
            return None
        frontier = np.unique(heads[is_new])
        placed[frontier] = True
    return frames if placed.all() else None


def _agree(one: Floats, other: Floats) -> bool:
    """Return whether matrices are equal but for rounding, which grows with their entries."""
    axes = (-1, -2)
    return bool((abs(one - other).max(axes) < TOLERANCE * abs(one).max(axes)).all())
