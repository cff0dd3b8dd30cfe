"""Planar graphs without crossings: Tutte's embedding, relaxed so that the centre has room."""

from collections.abc import Callable

import networkx as nx
import numpy as np

from cayley.pictures.layouts.geometry import (
    Placement,
    Points,
    cross,
    foot,
    nearest,
    polygon,
    room_for,
    symmetries,
    upright,
)
from cayley.pictures.layouts.skeleton import Skeleton
from solvers.support.numbers import Floats, Ints

MOST_VERTICES, MOST_OPENED = 1000, 120
CRUSHED = 0.2
"""With less than this share of a comfortable gap between vertices, another start is tried."""
EFFORT = 12_000_000
"""How many gaps between a vertex and an edge may be measured. It fixes the time taken."""
SPRING, STRUT, PUSH, CORNER, PRESSURE = 0.1, 1.5, 0.2, 3.0, 4.0
"""The penalties for long edges, short ones, vertices near edges, irregular faces and a wide rim."""

Energy = Callable[[Points], tuple[float, Points, Floats]]


def embedding(count: int, edges: Ints) -> "nx.PlanarEmbedding | None":
    """Return the order of the edges round each vertex in a drawing without crossings, if any."""
    if count > 2 and len(edges) > 3 * count - 6:
        return None
    return nx.check_planarity(nx.Graph(edges.tolist()))[1]


def planar(skeleton: Skeleton) -> Placement | None:
    """Place a planar graph inside its largest face, keeping its rotations and mirrors."""
    if not 3 <= skeleton.count <= MOST_VERTICES:
        return None
    edges, root = skeleton.whole_edges, int(skeleton.roots[0])
    if (plan := embedding(skeleton.count, edges)) is None:
        return None

    def by_size(plan: "nx.PlanarEmbedding") -> list[list[int]]:
        return sorted(_faces(plan), key=lambda face: (-len(set(face)), root not in face))

    faces, small = by_size(plan), skeleton.count <= MOST_OPENED
    ragged = any(len(set(face)) < len(face) for face in faces)
    orders = [faces, by_size(_opened(skeleton))] if ragged and small else [faces]
    if small and not ragged:  # Of the largest faces, one may keep more symmetry than the others.
        rims = [face for face in faces[:4] if len(face) == len(faces[0])]
        orders = [[rim, *(face for face in faces if face is not rim)] for rim in rims]
    drafts = [(_tutte(skeleton.count, order), order) for order in orders]
    folds = [len(symmetries(points, edges)) for points, _ in drafts]
    drafts = [draft for draft, fold in zip(drafts, folds, strict=True) if fold == max(folds)]
    sizes, tried = np.ones(skeleton.count), drafts if ragged else drafts[:1]
    drawings = [_relaxed(points, edges, order, sizes, PRESSURE) for points, order in tried]
    if max(_roominess(points, edges) for points in drawings) < CRUSHED:
        # Tutte's drawing shrinks exponentially where cycles nest, but one on a grid cannot.
        for _, order in tried:
            points = _on_grid(skeleton.count, order)
            for _ in range(3):  # It starts far from even.
                points = _relaxed(points, edges, _seen_faces(points, edges), sizes, PRESSURE)
            drawings.append(points)
    points = max(drawings, key=lambda points: _roominess(points, edges))
    return Placement(skeleton.clockwise(upright(points, edges, root)))


def rounded(skeleton: Skeleton, points: Points) -> Placement:
    """Make the faces of a ball without crossings regular, and smaller towards its rim."""
    faces, root = _seen_faces(points, skeleton.edges), int(skeleton.roots[0])
    depths = skeleton.depths([root])
    growth, radius = np.bincount(depths), depths.max()
    excess = max(1, growth[-1] / growth[1] / radius)  # How far the ball outgrows the plane.
    sizes = (0.8 * excess + 0.2) ** (-depths / radius)
    points = _relaxed(points / abs(points).max(), skeleton.edges, faces, sizes, 0)
    return Placement(upright(points - points[root], skeleton.edges, root), sizes=sizes)


def _opened(skeleton: Skeleton) -> "nx.PlanarEmbedding":
    """Return an embedding with much of the graph on one face, so that little is nested."""
    graph, outside = nx.Graph(skeleton.whole_edges.tolist()), skeleton.count
    for vertex in np.argsort(-skeleton.distances.sum(axis=1), kind="stable").tolist():
        graph.add_edge(outside, vertex)
        if not nx.is_planar(graph):
            graph.remove_edge(outside, vertex)
    around, plan = nx.check_planarity(graph)[1].get_data(), nx.PlanarEmbedding()
    plan.set_data({v: [w for w in around[v] if w != outside] for v in range(outside)})
    return plan


def _faces(plan: "nx.PlanarEmbedding") -> list[list[int]]:
    seen: set[tuple[int, int]] = set()
    return [plan.traverse_face(*edge, seen) for edge in sorted(plan.edges) if edge not in seen]


def _seen_faces(points: Points, edges: Ints) -> list[list[int]]:
    """Return the faces of a drawing without crossings, the outer one first."""
    plan = nx.PlanarEmbedding()
    for vertex, row in nx.Graph(edges.tolist()).adjacency():
        others = list(row)
        turns = np.argsort(-np.angle(points[others] - points[vertex]))
        plan.set_data({vertex: [others[turn] for turn in turns]})
    # Only the outer face runs anticlockwise.
    return sorted(_faces(plan), key=lambda f: np.vdot(points[np.roll(f, -1)], points[f]).imag)


def _roominess(points: Points, edges: Ints) -> float:
    """Return the least gap between vertices, as a share of a comfortable one."""
    radius = abs(points - points.mean()).max()
    return round(float(nearest(points).min() / radius / room_for(len(points))), 5)


def _on_grid(count: int, faces: list[list[int]]) -> Points:
    """Draw the faces on a grid of about 2n by n points (Chrobak and Payne, 1995)."""
    plan = nx.PlanarEmbedding()
    turns = {(face[k - 1], face[k - 2]): face[k] for face in faces for k in range(len(face))}
    for vertex, first in dict(list(turns)).items():
        around = [first]
        while (following := turns[vertex, around[-1]]) != first:
            around.append(following)
        plan.set_data({vertex: around})
    places = nx.combinatorial_embedding_to_pos(plan)
    points = np.array([places[vertex] for vertex in range(count)]) @ [1, 1.7j]
    scaled: Points = (points - points.mean()) / abs(points - points.mean()).max()
    return scaled


def _relaxed(
    points: Points, edges: Ints, faces: list[list[int]], sizes: Floats, pressure: float
) -> Points:
    """Lower a drawing's energy, keeping its faces, rotations and mirrors."""
    kept = symmetries(points, edges)
    images = np.array([each.image for each in kept])
    turns, mirrors = np.array([[each.turn] for each in kept]), [[each.mirror] for each in kept]

    def allowed(motion: Points) -> Points:
        moved = motion[images] / turns
        even: Points = np.where(mirrors, moved.conj(), moved).mean(axis=0)
        return even

    steps = np.clip(EFFORT // sum(len(face) ** 2 for face in faces), 10, 300)
    return _descend(points, _energy(faces, edges, sizes, pressure), allowed, steps)


def _tutte(count: int, faces: list[list[int]]) -> Points:
    """Put each vertex at the mean of its neighbours, with the first face outside.

    Tutte (1963) needs a 3-connected graph, so every face is first filled with triangles.
    """
    links: list[tuple[int, int]] = []
    total, rim = count, faces[0]
    for face in faces:
        inner = face
        links += zip(face, face[1:] + face[:1], strict=True)
        if len(set(face)) < len(face):
            inner = list(range(total, total + len(face)))
            total += len(face)
            for others in (face, face[1:] + face[:1], inner[1:] + inner[:1]):
                links += zip(inner, others, strict=True)
        if face is faces[0]:
            rim = inner
        else:
            links += [(total, vertex) for vertex in inner]
            total += 1
    tails, heads = np.unique(np.sort(links), axis=0).T
    weights, pinned = np.ones(len(tails)), np.zeros(total, complex)
    pinned[rim] = polygon(len(rim)).conj()
    # Any positive weights keep it flat, so where it is crushed the long edges can pull harder.
    for _ in range(int(np.clip(6e8 / total**3, 1, 40))):
        system = np.zeros((total, total))
        system[tails, heads] = system[heads, tails] = -weights
        np.fill_diagonal(system, -system.sum(axis=1))
        system[rim] = np.eye(total)[rim]
        points: Points = np.linalg.solve(system, pinned.view(float).reshape(-1, 2)) @ [1, 1j]
        if nearest(points[:count]).min() > 0.15 * room_for(count):
            break
        weights *= np.sqrt(abs(points[tails] - points[heads]).clip(1e-6))
        weights = (weights / weights.max()).clip(1e-7)
    return points[:count]


def _energy(faces: list[list[int]], edges: Ints, sizes: Floats, pressure: float) -> Energy:
    """Return the function that gives a drawing's energy, its slope and each vertex's room."""
    count, units = len(sizes), 1.5 * sizes / np.linalg.norm(sizes)
    unit = units[edges].mean(axis=1)
    corner = np.concatenate(faces)
    before, after = (np.concatenate([np.roll(face, by) for face in faces]) for by in (1, -1))
    sides = np.array([len(face) for face in faces])
    regular = np.repeat(np.pi - 2 * np.pi / sides, sides)
    rim, outer, visits = np.unique(faces[0], return_inverse=True, return_counts=True)
    regular[: sides[0]] = 2 * np.pi - regular[0]
    if len(rim) < sides[0] or not pressure:  # A ragged rim has what the inner faces leave over.
        taken = np.bincount(corner[sides[0] :], regular[sides[0] :], count)
        regular[: sides[0]] = ((2 * np.pi - taken[rim]).clip(1) / visits)[outer]
    # In a drawing without crossings, only a side of one of its own faces can be near a vertex.
    owner = np.repeat(np.arange(len(faces)), sides)
    one, other = np.nonzero(owner[:, None] == owner)
    apart = (corner[one] != corner[other]) & (corner[one] != after[other])
    vertex, onward = corner[one][apart], after[one][apart]
    tail, head = corner[other][apart], after[other][apart]
    shove = PUSH if pressure else PUSH / 4  # With room to spread, even lengths matter more.
    squeeze = pressure * count / len(rim) * (len(rim) == sides[0])
    pushed = np.concatenate([vertex, tail, head, *edges.T, before, after, corner])

    def energy(points: Points) -> tuple[float, Points, Floats]:
        back, forth = points[before] - points[corner], points[after] - points[corner]
        angles = np.where(before == after, 2 * np.pi, np.angle(forth * back.conj()) % (2 * np.pi))
        here, start, end = points[vertex], points[tail], points[head]
        share = foot(here, start, end)
        offset = here - start - share * (end - start)
        distance, along = abs(offset), points[edges[:, 0]] - points[edges[:, 1]]
        folded = angles.sum() > 2 * np.pi * count + 1 or not distance.all()
        if folded or cross(here, points[onward], start, end).any():
            return np.inf, points, units
        repulsion, bend = shove * (units[vertex] / distance) ** 2, angles - regular
        length = abs(along / unit) ** 2
        total = repulsion.sum() + (SPRING * length + STRUT / length**2).sum() + CORNER * bend @ bend
        push = -2 * repulsion * offset / distance**2
        pull = 2 * (SPRING - 2 * STRUT / length**3) * along / unit**2
        opening, closing = (2j * CORNER * bend / arm.conj() for arm in (forth, -back))
        forces = [push, (share - 1) * push, -share * push, pull, -pull]
        slope, room = np.zeros(count, complex), units.copy()
        np.add.at(slope, pushed, np.concatenate([*forces, closing, opening, -opening - closing]))
        np.minimum.at(room, pushed[: 3 * len(vertex)], np.tile(distance, 3))
        slope[rim] += 2 * squeeze * points[rim]
        return float(total + squeeze * (abs(points[rim]) ** 2).sum()), slope, room

    return energy


def _descend(
    points: Points, energy: Energy, allowed: Callable[[Points], Points], steps: int
) -> Points:
    """Lower the energy by L-BFGS, with steps short enough that it stays finite."""
    level, slope, room = energy(points)
    history: list[tuple[Points, Points, float]] = []
    for _ in range(steps):
        motion, weights = -slope, []
        for step, change, curve in reversed(history):
            weights.append(np.vdot(step, motion).real / curve)
            motion = motion - weights[-1] * change
        motion = allowed(motion * room**4 / room.max() ** 2 / 20)
        for step, change, curve in history:
            motion = motion + (weights.pop() - np.vdot(change, motion).real / curve) * step
        if not history:
            motion /= np.maximum(1, 3 * abs(motion) / room)
        for _ in range(12):
            lower, new_slope, new_room = energy(points + motion)
            if lower < level:
                break
            motion = motion / 2
        else:
            if not history:
                break
            history = []
            continue
        points, change = points + motion, allowed(new_slope - slope)
        if (curve := float(np.vdot(motion, change).real)) > 0:
            history = [*history[-7:], (motion, change, curve)]
        if level - lower < 1e-9 * level:
            break
        level, slope, room = lower, new_slope, new_room
    return points
