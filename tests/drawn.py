"""Measuring layouts and figures, with none of the library's own geometry."""

from itertools import combinations

import networkx as nx
import numpy as np
from matplotlib.colors import to_hex
from matplotlib.path import Path
from matplotlib.text import Text


def segments(graph, places):
    """Return the straight edges as {(u, v): (start, end)}."""
    edges = [(u, v) for u, v in nx.Graph(graph).edges if u != v]
    return {(u, v): (complex(*places[u]), complex(*places[v])) for u, v in edges}


def crossings(graph, places):
    def parts(a, b, c, d):
        return ((c - a) / (b - a)).imag * ((d - a) / (b - a)).imag < -1e-12

    lines = segments(graph, places).values()
    return sum(parts(*one, *other) and parts(*other, *one) for one, other in combinations(lines, 2))


def width(places):
    return np.ptp([*places.values()], axis=0).max()


def spacing(places):
    """Return the least distance between two vertices, against that of a square grid as wide."""
    points = np.array([complex(*place) for place in places.values()])
    gaps = abs(points[:, None] - points)[np.triu_indices(len(points), 1)]
    return gaps.min() / width(places) * np.sqrt(len(places))


def clearance(graph, places):
    """Return the least distance from a vertex to another's edge, in the unit of `spacing`."""
    least = np.inf
    for ends, (start, end) in segments(graph, places).items():
        others = np.array([complex(*at) for vertex, at in places.items() if vertex not in ends])
        seen = (others - start) / (end - start)
        least = min(least, abs(seen - seen.real.clip(0, 1)).min() * abs(end - start))
    return least / width(places) * np.sqrt(len(places))


def keeps(places, motion):
    """Return whether a motion about the centre takes the vertices to themselves."""
    points = np.array([complex(*place) for place in places.values()])
    points -= points.mean()
    return abs(motion(points)[:, None] - points).min(axis=1).max() < 1e-5 * width(places)


def shapes(ax, name):
    """Return the corners, as complex numbers, and colour of each shape of one kind."""
    found = []
    for each in ax.collections:
        if each.get_gid().startswith(name):
            colors = each.get_facecolor() if name == "vertices" else each.get_edgecolor()
            for number, path in enumerate(each.get_paths()):
                found.append((path.vertices @ [1, 1j], to_hex(colors[number % len(colors)])))
    return found


def journeys(ax, places, name):
    """Return the vertices nearest to the two ends of each line of one kind, and its colour."""

    def nearest(point):
        return min(places, key=lambda vertex: abs(complex(*places[vertex]) - point))

    return [(nearest(line[0]), nearest(line[-1]), color) for line, color in shapes(ax, name)]


def inside(outline, points):
    path = Path(np.column_stack([outline.real, outline.imag]))
    return path.contains_points(np.column_stack([np.real(points), np.imag(points)]))


def shrunk(outline):
    """Return an outline a little smaller, since the cells of a maze touch."""
    return 0.999 * outline + 0.001 * outline.mean()


def texts(ax):
    return [text.get_text() for text in ax.texts]


def captions(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def faults(figure):
    """List the texts that overlap each other, straddle a vertex or leave the figure."""
    figure.draw_without_rendering()
    found = []
    for ax in figure.axes:
        key = ax.get_legend()
        written = [*ax.texts, ax.title, *(key.findobj(Text) if key else ())]
        boxes = [(t.get_text(), t.get_window_extent()) for t in written if t.get_text().strip()]
        for (one, box), (other, second) in combinations(boxes, 2):
            if box.padded(-0.5).overlaps(second.padded(-0.5)):
                found.append(f"{one!r} overlaps {other!r}")
        outlines = [outline for outline, _ in shapes(ax, "vertices")]
        for text, box in boxes:
            if figure.bbox.padded(1).count_contains(box.corners()) < 4:
                found.append(f"{text!r} leaves the figure")
            # Letters do not reach into the corners of their box.
            x, y = (box.x0 + box.x1) / 2, (box.y0 + box.y1) / 2
            sides = [(x, y), (box.x0, y), (box.x1, y), (x, box.y0), (x, box.y1)]
            spots = ax.transData.inverted().transform(sides) @ [1, 1j]
            if any(len(set(inside(outline, spots))) > 1 for outline in outlines):
                found.append(f"{text!r} straddles a vertex")
        for one, other in combinations(outlines if len(outlines) <= 130 else (), 2):
            if abs(one[0] - other[0]) < 2 * np.ptp(one.real) and inside(one, shrunk(other)).any():
                found.append("two vertices overlap")
    return found
