"""Layers: rows for games and acyclic graphs, circles for balls, and shells for large graphs."""

import numpy as np

from cayley.pictures.layouts.geometry import Placement, nearest
from cayley.pictures.layouts.planar import MOST_VERTICES, embedding
from cayley.pictures.layouts.skeleton import Skeleton
from solvers.support.numbers import Floats, Ints

LONGEST_ROW = 40
"""A layer of a small graph is staggered over several lanes if it is longer."""


def ranks(skeleton: Skeleton) -> Ints | None:
    """Return rows in which every arrow but a loop leads down, or None if there is a cycle."""
    after: list[list[int]] = [[] for _ in range(skeleton.count)]
    waiting, rank = [0] * skeleton.count, [0] * skeleton.count
    for source, target in zip(skeleton.sources.tolist(), skeleton.targets.tolist(), strict=True):
        if source != target:
            after[source].append(target)
            waiting[target] += 1
    ready = [vertex for vertex, count in enumerate(waiting) if not count]
    for vertex in ready:
        for target in after[vertex]:
            rank[target] = max(rank[target], rank[vertex] + 1)
            waiting[target] -= 1
            if not waiting[target]:
                ready.append(target)
    if len(ready) < skeleton.count:
        return None
    if rank.count(0) == 1:
        return np.array(rank)
    # With several sources, arrows may be shorter if each vertex comes as late as it can.
    late = list(rank)
    for vertex in reversed(ready):
        late[vertex] = min((late[target] - 1 for target in after[vertex]), default=rank[vertex])
    both = np.array([rank, late])
    shortest: Ints = both[(both[:, skeleton.targets] - both[:, skeleton.sources]).sum(1).argmin()]
    return shortest


def layers(skeleton: Skeleton) -> Placement:
    """Place the vertices in rows, so that arrows lead down, or else by their distance.

    Each row is ordered by the mean place of its neighbours (Sugiyama, Tagawa and Toda, 1981).
    """
    depth = ranks(skeleton)
    if depth is None:
        depth = skeleton.depths(skeleton.roots.tolist())
    rows = _groups(depth, depth.max() + 1)
    tails, heads = np.concatenate([skeleton.edges, skeleton.edges[:, ::-1]]).T
    into = _groups(depth[heads], len(rows))
    widest, x, place = max(map(len, rows)), np.zeros(skeleton.count), np.zeros(skeleton.count, int)
    for row in rows:
        place[row] = np.arange(len(row))
        x[row] = (place[row] + 0.5) * widest / len(row)
    for way in (1, -1, 1, -1, 1, -1):
        for row, own in list(zip(rows, into, strict=True))[::way]:
            own = own[way * (depth[heads[own]] - depth[tails[own]]) > 0]
            pulls = np.bincount(place[heads[own]], x[tails[own]], len(row)) + 1e-3 * x[row]
            wish = pulls / (np.bincount(place[heads[own]], minlength=len(row)) + 1e-3)
            order = np.argsort(wish.round(6), kind="stable")
            x[row[order]] = _spread(wish[order], (widest / len(row)) ** 0.7)
    if len(rows) > 1.5 * widest:
        return Placement(1.3 * depth - 1j * x)
    width = min(widest, max(LONGEST_ROW, 2.4 * np.sqrt(skeleton.count)))
    lanes = np.ceil(np.bincount(depth) / width).astype(int)
    gap = max(1.2, (0.65 * width - (lanes - 1).sum()) / max(1, len(rows) - 1))
    gap = min(gap, max(2.2, width / min(4, len(rows) + 1)))
    for row in rows:
        row[:] = row[np.argsort(x[row], kind="stable")]
        place[row] = np.arange(len(row))
        x[row] = _spread(x[row] * width / widest, 1 / lanes[depth[row[0]]])
    tops = np.cumsum(lanes - 1 + gap) - lanes + 1 - gap
    return Placement(x - 1j * (tops[depth] + place % lanes[depth]))


def radial(skeleton: Skeleton) -> Placement:
    """Place the vertices on circles by their distance from the root, ever closer outward."""
    depth, circles, angle = _fan(skeleton)
    for circle in circles[1:]:
        even = np.arange(len(circle)) / len(circle)
        angle[circle] = (angle[circle] + even + (angle[circle] - even).mean()) / 2
    radii = np.cumsum([0, *np.geomspace(1, 0.55, len(circles) - 1)])
    points = radii[depth] * np.exp(2j * np.pi * angle)
    room = nearest(points)
    least = np.minimum.accumulate([room[circle].min() for circle in circles])
    return Placement(points, sizes=np.minimum(least / min(1, radii[-1] / 4.5 + 1e-9), 1)[depth])


def shells(skeleton: Skeleton) -> Placement:
    """Place the vertices in bands by their distance from the root, each as thick as it needs."""
    _, circles, angle = _fan(skeleton)
    points, inner = np.zeros(skeleton.count, complex), 0.0
    gap = max(1.5, 0.42 * np.sqrt(skeleton.count) / len(circles))
    for circle in circles[1:]:
        inner, place = inner + gap, np.arange(len(circle))
        lanes = int(np.ceil(len(circle) / (2 * np.pi * inner)))
        even = place / len(circle)
        turns = even + (angle[circle] - even).mean()
        points[circle] = (inner + place % lanes) * np.exp(2j * np.pi * turns)
        inner += lanes - 1
    return Placement(points, remarks=("a band for each distance from the centre",))


def _fan(skeleton: Skeleton) -> tuple[Ints, list[Ints], Floats]:
    """Fan out a tree of shortest ways. Return depths, each depth's vertices in order, and turns."""
    root = int(skeleton.roots[0])
    parents, depth = skeleton.search([root]), skeleton.depths([root])
    children: list[list[int]] = [[] for _ in range(skeleton.count)]
    leaves = np.zeros(skeleton.count + 1)
    for vertex, parent in reversed(parents.items()):
        leaves[vertex] = max(leaves[vertex], 1 if depth[vertex] == depth.max() else 0.5)
        leaves[parent] += leaves[vertex]
    around = _rotation(skeleton, depth)
    edge = np.zeros(skeleton.count)
    for vertex, parent in parents.items():
        turn = around[vertex].index(parent) if parent >= 0 else 0
        ahead = around[vertex][turn:] + around[vertex][:turn]
        children[vertex] = [other for other in ahead if parents.get(other) == vertex]
        shares = leaves[children[vertex]]
        edge[children[vertex]] = edge[vertex] + shares.cumsum() - shares
    angle = (edge + leaves[:-1] / 2) / leaves[root]
    angle -= angle[children[root][0]] if children[root] else 0
    circles = _groups(depth, depth.max() + 1)
    return depth, [circle[np.argsort(angle[circle], kind="stable")] for circle in circles], angle


def _rotation(skeleton: Skeleton, depth: Ints) -> list[list[int]]:
    """Return each vertex's neighbours in order round it: without crossings, if that can be."""
    if skeleton.count <= len(skeleton.edges) and skeleton.count <= MOST_VERTICES:
        # A vertex at infinity, joined to the rim, keeps the rim outside.
        rim = np.flatnonzero(depth == depth.max())
        spokes = np.column_stack([rim, np.full(len(rim), skeleton.count)])
        if plan := embedding(skeleton.count + 1, np.concatenate([skeleton.edges, spokes])):
            return [list(plan.neighbors_cw_order(vertex)) for vertex in range(skeleton.count)]
    # Otherwise the generators and then their inverses, so that each faces its own inverse.
    ways = [step.forward for step in skeleton.steps] + [step.backward for step in skeleton.steps]
    known = np.reshape(ways, (-1, skeleton.count + 1)).T.tolist()
    return [
        list(dict.fromkeys([*known[vertex], *others]))
        for vertex, others in enumerate(skeleton.neighbours)
    ]


def _groups(keys: Ints, count: int) -> list[Ints]:
    """Return where each of 0 … count−1 stands in `keys`."""
    ends = np.bincount(keys, minlength=count).cumsum()
    return np.split(np.argsort(keys, kind="stable"), ends[:-1])


def _spread(wishes: Floats, gap: float) -> Floats:
    """Return places near the ascending `wishes` that are at least `gap` apart."""
    offsets = gap * np.arange(len(wishes))
    slack = wishes - offsets
    pushed: Floats = np.maximum.accumulate(slack) + np.minimum.accumulate(slack[::-1])[::-1]
    return offsets + pushed / 2
