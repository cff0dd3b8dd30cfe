"""Choosing a picture's scale and text, and putting its parts on the page in order."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from cayley.graph.cayley_graph import CayleyGraph
from cayley.pictures.canvas import INK, Shades, ink_on, new_figure
from cayley.pictures.curves import route
from cayley.pictures.frame import Frame, keys_for
from cayley.pictures.layouts.geometry import Placement, Points
from cayley.pictures.lettering import Lettering
from cayley.pictures.links import Links
from cayley.pictures.scene import SMALLEST_RING, Scene
from cayley.pictures.text import extent, fitted, is_rounded, numerals, stacked, upright_fraction
from cayley.pictures.vertices import SMALLEST_FONT, Boxes, arrange, cards, spacing_for, spacing_of
from solvers.mdp.model import TERMINAL
from solvers.support.numbers import Floats

MOST_BESIDE, MOST_LABELS, MOST_PICTURES, MOST_TEXTS = 60, 64, 100, 300
LONGEST_LABELS = 400
"""In font sizes, end to end. More words or elements than this would bury the graph."""
PAGE = 880 + 640j
"""The most room, in points, that a graph takes on a figure of its own."""


class Page:
    """What is to be shown at each vertex, and the steps that draw it. Lengths are in points."""

    def __init__(self, links: Links, values: list[Any] | None, labels: bool | None) -> None:
        self.links, self.diagram, self.insists = links, links.diagram, bool(labels)
        diagram, count = self.diagram, len(self.diagram)
        self.picture: Callable[[Any, Axes], object] | None = None
        if isinstance(diagram.graph, CayleyGraph) and count <= MOST_PICTURES:
            self.picture = diagram.graph.task.picture
        self.labels, self.numbers = self._labels(labels), [""] * count
        self.shades, self.fills = None, np.ones((count, 4))
        if values is not None:
            amounts = np.array(values, float)
            shades = Shades(amounts, pale=count <= MOST_TEXTS)
            self.shades, self.fills = shades if np.isfinite(amounts).any() else None, shades.fills
            if count <= MOST_TEXTS:
                self.numbers = list(map(upright_fraction, numerals(values)))
                links.remarks += ["values rounded"] * is_rounded(values)
        self.sizes = [""] * count
        if diagram.sizes and count <= MOST_TEXTS:
            self.sizes = [f"×{n:,}" if n < 1e7 else f"×{n:.2g}" for n in diagram.sizes]
            self.numbers = list(map(stacked, self.numbers, self.sizes))
            links.remarks.append("×n: a class of n states")
        elif diagram.sizes:
            links.remarks.append("a larger dot is a larger class of states")

    def _labels(self, wanted: bool | None) -> list[str]:
        diagram, count = self.diagram, len(self.diagram)
        labels = [""] * count
        if wanted is False:
            return labels
        names = diagram.named if len(diagram.named) <= MOST_TEXTS else set()
        for vertex in names:
            labels[vertex] = fitted(diagram.label(vertex))
        if count > (MOST_TEXTS if wanted else 0 if self.picture else MOST_LABELS):
            return labels
        others = [vertex for vertex in range(count) if vertex not in names]
        words = [fitted(diagram.notation.typeset(diagram.label(vertex))) for vertex in others]
        if wanted or sum(extent(word).real for word in words) <= LONGEST_LABELS:
            for vertex, word in zip(others, words, strict=True):
                labels[vertex] = word
        return labels

    def put(self, places: Placement, ax: Axes | None, title: str | None) -> Axes:
        """Draw everything, on `ax` or on a new figure."""
        points = places.points
        sizes = np.ones(len(points)) if places.sizes is None else places.sizes
        spacing = spacing_of(points, sizes)
        span = complex(np.ptp(points.real), np.ptp(points.imag)) + spacing * sizes.min() * (1 + 1j)
        wanted = spacing_for(list(map(stacked, self.labels, self.numbers))) / spacing
        room, free = None, PAGE
        if ax:
            box = ax.get_position(original=True).transformed(ax.figure.transSubfigure)
            room = free = complex(box.width, box.height) * 72 / ax.figure.dpi
        scale = min(wanted * (1.3 if ax else 1), free.real / span.real, free.imag / span.imag)
        across = free.real if ax else scale * max(span.real, span.imag)
        font = float(np.clip(across / 40, 8 if ax else 11, 14))
        keys = keys_for(self.links)
        frame = Frame(keys, [*self.links.remarks, *places.remarks], self.shades, font)
        if room:
            free = room - complex(frame.bar, frame.legend_height(room.real))
            scale = min(scale, max(free.real, 20) / span.real, max(free.imag, 20) / span.imag)
        ax = ax or new_figure(1, 1, "none").add_axes((0, 0, 1, 1))
        ax.set_axis_off()
        scene = Scene(ax, scale)
        self._fill(scene, places, spacing * scale * sizes)
        frame.surround(scene, room, title)
        return ax

    def _fill(self, scene: Scene, places: Placement, spacings: Floats) -> None:
        diagram, lines, centres = self.diagram, self.links.lines, places.points * scene.scale
        boxes, beside = self._inner_parts(scene, centres, spacings)
        weights = np.clip(0.27 * np.sqrt(spacings) - 0.2, 0.35, 2.4)
        rings = np.zeros(len(centres))
        rings[diagram.starts] = 1.2 + weights[diagram.starts]
        ends = np.array([line[:2] for line in lines], int).reshape(-1, 2)
        wraps = places.wraps(*ends.T) * scene.scale if places.wraps else np.zeros(len(ends))
        curves = route(lines, boxes, rings + 0.5 * weights, wraps + 0j)
        tracks = scene.lines(lines, curves, weights[ends].mean(axis=1))
        scene.vertices(boxes, self.fills, diagram.turns, rings, weights)

        outer = Boxes(centres, boxes.halves + rings * (1 + 1j), boxes.corners + rings)
        lettering = Lettering(outer, np.append(tracks, scene.barbs))
        fonts = np.clip(spacings / 5, SMALLEST_FONT + 1, 13)

        def write(text: str, size: float, find: Callable[[Any], Any], color: Any = INK) -> None:
            for font in (size, (size + SMALLEST_FONT) / 2, SMALLEST_FONT):
                half = extent(text) * font / 2
                if found := find(half):
                    scene.write(text, found[0], half, font, color, halo=found[1])
                    return

        for curve, line in enumerate(lines):
            if line.note:
                find = partial(lettering.by_line, tracks[curve])
                write(line.note, fonts[ends[curve]].min(), find, line.color)
        captioned = np.flatnonzero(beside).tolist()
        for vertex in sorted(captioned, key=lambda vertex: vertex not in diagram.named):
            size = max(fonts[vertex], 12 if vertex in diagram.named else 0)
            write(beside[vertex], size, partial(lettering.by_vertex, vertex))

    def _inner_parts(self, scene: Scene, centres: Points, spacings: Floats) -> tuple[Boxes, Any]:
        """Draw what the vertices hold. Return their boxes, and the text left to go beside them."""
        if self.picture:
            inside, beside = self.numbers, self.labels
            boxes, fonts = cards(centres, inside, spacings.max())
            half, lift = boxes.halves[0].real, boxes.halves[0].imag - boxes.halves[0].real
            for vertex, centre in enumerate(centres):
                paint = partial(self.picture, self.diagram.graph.element(vertex))
                scene.inset(centre + 1j * lift, 0.82 * half, paint)
            spots = centres - 0.93j * half
        else:
            square, spots = self.diagram.turns == TERMINAL, centres
            boxes, fonts, inside, beside = arrange(
                centres, spacings, self.labels, self.numbers, square
            )
            if self.diagram.sizes and not any(self.sizes):
                logs = np.log(2 * np.array(self.diagram.sizes, float))
                boxes = boxes.scaled(0.4 + 0.8 * logs / logs.max())
            elif not self.shades:  # A dot has no colour to show, so it can leave more room.
                boxes = boxes.scaled(np.where(boxes.halves.imag < SMALLEST_RING, 0.6, 1))
            words = [extent(text).real for text in beside if text] or [0]
            cramped = np.mean(words) * SMALLEST_FONT > 1.2 * np.median(spacings)
            if (cramped or len(words) > MOST_BESIDE) and not self.insists:
                # Only some would find room, and it would be hard to tell whose they were.
                beside = [text * (v in self.diagram.named) for v, text in enumerate(beside)]
            beside = [
                text if within else stacked(text, size)
                for text, within, size in zip(beside, inside, self.sizes, strict=True)
            ]
        for vertex in np.flatnonzero(fonts).tolist():
            color = ink_on(self.fills[vertex])
            scene.write(inside[vertex], spots[vertex], 0, fonts[vertex], color, halo=False)
        return boxes, beside
