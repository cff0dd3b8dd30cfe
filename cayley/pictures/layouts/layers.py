"""Rows, for games, acyclic graphs and graphs reduced by symmetry."""

import networkx as nx
import numpy as np

from cayley.pictures.layouts.geometry import DIGITS
from cayley.pictures.layouts.placement import Placement
from cayley.pictures.layouts.skeleton import Skeleton
from solvers.support.numbers import Floats, Ints

SWEEPS = 3
"""How often the rows are ordered, downward and then upward. More seldom changes anything."""
INERTIA = 1e-3
"""The pull of a vertex's present place, which holds one that has no neighbours to go by."""
SPREAD = 0.7
"""A short row spreads out by this power of the room that it has."""
TALL, COLUMN_GAP = 1.5, 1.3
"""A graph with this many times more rows than columns is laid on its side, so far apart."""
LONGEST_ROW, ROW_PER_ROOT = 40, 2.4
"""A longer row is staggered over lanes. In a large graph, rows grow with the root of its size."""
HEIGHT = 0.65
"""The height to aim for, against the width."""
LEAST_GAP, WIDE_GAP, FEWEST_GAPS = 1.2, 2.2, 4
"""Rows are at least so far apart. They are more than a wide gap apart only in a wide picture, and
then by no more than if it had the fewest gaps."""


def ranks(skeleton: Skeleton) -> Ints | None:
    """Return rows in which every arrow but a loop leads down, or None if there is a cycle."""
    moving = skeleton.sources != skeleton.targets
    if np.bincount(skeleton.targets[moving], minlength=skeleton.count).all():
        return None  # There is no source. This spares most groups the building of a graph.
    graph = nx.empty_graph(skeleton.count, nx.DiGraph)
    graph.add_edges_from(np.column_stack([skeleton.sources, skeleton.targets])[moving].tolist())
    try:
        generations = list(nx.topological_generations(graph))
    except nx.NetworkXUnfeasible:
        return None
    early = np.zeros(skeleton.count, int)
    for rank, generation in enumerate(generations):
        early[generation] = rank
    if len(generations[0]) == 1:
        return early
    # With several sources, arrows may be shorter if each vertex comes as late as it can.
    late = early.copy()
    for vertex in np.argsort(-early).tolist():
        late[vertex] = min((late[target] - 1 for target in graph[vertex]), default=early[vertex])
    return min(
        early, late, key=lambda rank: (rank[skeleton.targets] - rank[skeleton.sources]).sum()
    )


def layers(skeleton: Skeleton) -> Placement:
    """Place the vertices in rows, so that arrows lead down, or else by their distance.

    Each row is ordered by the mean place of its neighbours (Sugiyama, Tagawa and Toda, 1981).
    """
    depth = ranks(skeleton)
    if depth is None:
        depth = skeleton.depths(skeleton.roots.tolist())
    rows = grouped(depth, depth.max() + 1)
    x = _ordered(skeleton.edges, depth, rows)
    if len(rows) > TALL * max(map(len, rows)):
        return Placement(np.column_stack([COLUMN_GAP * depth, -x]))
    return Placement(_staggered(x, depth, rows))


def grouped(keys: Ints, count: int) -> list[Ints]:
    """Return where each of 0 … count−1 stands in `keys`."""
    ends = np.bincount(keys, minlength=count).cumsum()
    return np.split(np.argsort(keys, kind="stable"), ends[:-1])


def _ordered(edges: Ints, depth: Ints, rows: list[Ints]) -> Floats:
    """Return each vertex's place along its row, near the mean place of its neighbours."""
    tails, heads = np.concatenate([edges, edges[:, ::-1]]).T
    rows_and_arrivals = list(zip(rows, grouped(depth[heads], len(rows)), strict=True))
    widest = max(map(len, rows))
    x = np.zeros(len(depth))
    place = np.zeros(len(depth), int)
    for row in rows:
        place[row] = np.arange(len(row))
        x[row] = (place[row] + 1 / 2) * widest / len(row)
    for way in (1, -1) * SWEEPS:
        for row, arrivals in rows_and_arrivals[::way]:
            settled = arrivals[way * (depth[heads[arrivals]] - depth[tails[arrivals]]) > 0]
            pulled = place[heads[settled]]
            pulls = np.bincount(pulled, x[tails[settled]], len(row)) + INERTIA * x[row]
            wish = pulls / (np.bincount(pulled, minlength=len(row)) + INERTIA)
            order = np.argsort(wish.round(DIGITS), kind="stable")
            x[row[order]] = _spread(wish[order], (widest / len(row)) ** SPREAD)
    return x


def _staggered(x: Floats, depth: Ints, rows: list[Ints]) -> Floats:
    """Return the positions, with each long row dealt out over several lanes."""
    widest = max(map(len, rows))
    width = min(widest, max(LONGEST_ROW, ROW_PER_ROOT * np.sqrt(len(x))))
    lanes = np.ceil(np.bincount(depth) / width).astype(int)
    gap = max(LEAST_GAP, (HEIGHT * width - (lanes - 1).sum()) / max(1, len(rows) - 1))
    gap = min(gap, max(WIDE_GAP, width / min(FEWEST_GAPS, len(rows) + 1)))
    positions = np.zeros((len(x), 2))
    top = 0.0
    for row, count in zip(rows, lanes, strict=True):
        in_order = row[np.argsort(x[row], kind="stable")]
        positions[in_order, 0] = _spread(x[in_order] * width / widest, 1 / count)
        positions[in_order, 1] = top - np.arange(len(row)) % count
        top -= count - 1 + gap
    return positions


def _spread(wishes: Floats, gap: float) -> Floats:
    """Return places near the ascending `wishes` that are at least `gap` apart."""
    offsets = gap * np.arange(len(wishes))
    slack = wishes - offsets
    pushed: Floats = np.maximum.accumulate(slack) + np.minimum.accumulate(slack[::-1])[::-1]
    return offsets + pushed / 2
