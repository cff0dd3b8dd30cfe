"""The marks of a graph that is drawn as vertices and arrows, in any geometry."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial

import numpy as np

from cayley.pictures.colors import ink_on, mixed, rgba
from cayley.pictures.layouts.geometry import as_points, nearest
from cayley.pictures.layouts.placement import Geometry, Placement
from cayley.pictures.layouts.solid import in_perspective, in_sight
from cayley.pictures.reading.content import Content
from cayley.pictures.reading.links import Link
from cayley.pictures.scene import backdrops
from cayley.pictures.scene.boxes import Boxes, Fitting, fit_cards, fit_vertices, wanted_spacing
from cayley.pictures.scene.curves import courses
from cayley.pictures.scene.keys import network_keys
from cayley.pictures.scene.lettering import Lettering, Spot
from cayley.pictures.scene.lines import glow, styled, weights_for
from cayley.pictures.scene.marks import Caption, Inset, Lines, Marks, Vertices
from cayley.pictures.scene.page import Page
from cayley.pictures.text import OVER, SMALLEST_FONT, extent, stacked
from solvers.mdp.model import AGENT, CHANCE, OPPONENT, TERMINAL
from solvers.support.numbers import Flags, Floats

MOST_LABELS, MOST_TEXTS, MOST_PICTURES = 64, 300, 100
"""Up to so many vertices get labels by default, any text at all, and the task's own pictures."""
MOST_BESIDE, CRAMPED = 60, 1.2
"""By default, words go beside up to so many vertices, if they are at most so many gaps long."""
LONGEST_LABELS = 400
"""In font sizes, end to end. More words or elements than this would bury the graph."""
LONGEST_FRACTION = 7
"""A longer one is written with its numerator over its denominator."""
LARGEST_WHOLE_SIZE = 10**7
CROWD, TOUCHING = 400, 0.3
"""Among more vertices than this, this share may be closer than the spacing allows for."""
SIZE_STEP = 1.12
"""Vertices that shrink come in sizes that differ by this factor, and each is fitted once."""
READABLE_SIZE, ROOM_BESIDE = 0.3, 25
"""In the disc, a label needs by default this share of the full size, or in a small ball so many
points between vertices."""
RIM_OF_A_SOLID, FAR_SIZE = 1.45, 0.4
"""At the rim of a solid, vertices may be this much closer than the spacing; and the size of those
behind."""
SMALLEST_RING = 3
"""A vertex of less radius is a dot, with no outline."""
BARE_DOT, DOT_INK = 0.55, 0.8
"""A dot with no colour to show is so much smaller, and this dark."""
SMALLEST_CLASS, CLASS_RANGE = 0.4, 0.8
"""Where classes are too many to write their sizes, their dots grow from this by up to this."""
FEW_LINKS, WITHIN, BETWEEN, COSET_BEND = 20, 1.25, 0.62, 2.5
"""Among more than a few, lines within a coset are heavier and those between cosets lighter. They
bend by at most so many radii of a vertex."""
OVER_INK = 0.25
"""By default, words are left out if more than this share would lie on lines or find no room."""
OUTLINE, OPPONENT_OUTLINE, RING_GAP = 0.7, 1.9, 1.2
"""Outlines in line weights, and the points between a start and its ring."""
PICTURE_SHARE, CAPTION_DROP = 0.82, 0.93
"""The side of a card's picture, and how far down its caption is, against the card's width."""
GAPS_PER_FONT, LARGEST_BESIDE, NAME_FONT = 5, 13, 12
"""Text beside a vertex is a fifth of the spacing, up to so many points. A name is at least so."""


class Network:
    """Draws one graph at any scale. Several contents, the frames of a film, get the same shapes."""

    def __init__(self, contents: Sequence[Content], placement: Placement, page: Page) -> None:
        content = contents[0]
        self.diagram = content.diagram
        self.placement = placement
        self.theme = page.theme
        self.can_turn = page.interactive
        self.insists = bool(content.choices.labels)
        self.positions = placement.positions
        self.behind = np.zeros(len(self.diagram), bool)
        if placement.geometry is Geometry.SPACE:
            self.positions = in_perspective(placement.positions)
            self.behind = ~in_sight(placement.positions, placement.faces)
        self.sizes = self._sizes()
        self.spacing = self._spacing()
        self.has_cards = bool(self.diagram.picture) and len(self.diagram) <= MOST_PICTURES
        too_small = np.sort(self.sizes)[::-1][MOST_TEXTS] if len(self.sizes) > MOST_TEXTS else 0
        self.legible = np.flatnonzero((self.sizes > too_small) & ~self.behind).tolist()
        """The vertices that may hold text: the largest, or none if the largest are too many."""
        self.labels = self._labels(content)
        self.class_sizes = self._class_sizes()
        self.widest_values = [
            max(texts, key=lambda text: extent(text)[::-1])
            for texts in zip(*map(self._values, contents), strict=True)
        ]

    @property
    def span(self) -> Floats:
        """The width and height of the layout, with half a gap all round."""
        if self.placement.geometry is Geometry.DISC and backdrops.shows_boundary(self.placement):
            return np.full(2, 2.0)
        span: Floats = np.ptp(self.positions, axis=0) + self.spacing * self.sizes.min()
        return span

    @property
    def wanted_scale(self) -> float:
        """The points to a unit of the layout at which all the text has its full size."""
        texts = list(map(stacked, self.labels, self.widest_values))
        least = np.quantile(self.sizes[self.legible], TOUCHING) if self.legible else 1
        return float(wanted_spacing(texts) / self.spacing / least)

    def marks(self, content: Content, scale: float) -> Marks:
        """Return the marks, with `scale` points to a unit of the layout."""
        spacings = self.spacing * scale * self.sizes
        weights = weights_for(spacings)
        fitting = self._fitting(self.positions * scale, spacings, content)
        vertices = self._vertices(fitting, content, weights)
        links = content.lines()
        lines, on_route = self._lines(links, vertices, weights, scale)
        marks = Marks(vertices, lines, glow(lines.subset(on_route)))
        marks.areas = backdrops.areas(self.placement, scale, fitting.boxes, lines, self.theme)
        marks.keys = network_keys(content, links, self.theme)
        marks.remarks = [*content.links.rewards.remarks, *self.placement.remarks]
        if any(self.class_sizes):
            marks.remarks.append("×n: a class of n states")
        elif self.diagram.class_sizes:
            marks.remarks.append("a larger dot is a larger class of states")
        self._write_inside(marks, fitting, self._values(content))
        self._write_beside(marks, fitting, links, spacings)
        if self.placement.geometry is Geometry.SPACE and not self.can_turn:
            backdrops.fade_with_depth(marks, self.placement, self.theme)
        marks.unlabelled += self._passed_over(content)
        return marks

    def _passed_over(self, content: Content) -> list[int]:
        """Return the vertices in sight whose labels were asked for, but are too many to try."""
        if not self.insists:
            return []
        given = content.given_labels
        bare = [v for v in np.flatnonzero(~self.behind).tolist() if not self.labels[v]]
        return [vertex for vertex in bare if given is None or given[vertex]]

    def _sizes(self) -> Floats:
        sizes = self.placement.sizes
        if sizes is None:
            return np.where(self.behind & (not self.can_turn), FAR_SIZE, 1)
        if self.placement.geometry is not Geometry.DISC:
            return sizes
        stepped: Floats = SIZE_STEP ** np.round(np.log(sizes) / np.log(SIZE_STEP))
        return stepped

    def _spacing(self) -> float:
        """Return the distance between neighbouring vertices of full size."""
        counted = ~self.behind
        if self.placement.geometry is Geometry.DISC:  # It is the same everywhere, so ask a few.
            counted = self.sizes >= np.sort(self.sizes)[-CROWD:][0]
        gaps = nearest(as_points(self.positions[counted])) / self.sizes[counted]
        gaps = gaps[gaps > 0] if gaps.any() else np.ones(1)
        if len(gaps) > CROWD:
            return float(np.quantile(gaps, TOUCHING))
        if self.placement.geometry is Geometry.SPACE:
            if len(gaps) > MOST_LABELS:  # They hold no text, and one may well hide another.
                return float(np.median(gaps))
            return float(min(RIM_OF_A_SOLID * gaps.min(), np.median(gaps)))
        return float(gaps.min())

    def _labels(self, content: Content) -> list[str]:
        wanted = content.choices.labels
        labels = [""] * len(self.diagram)
        if wanted is not None and not wanted:
            return labels
        if content.given_labels is not None:
            given = {vertex for vertex, text in enumerate(content.given_labels) if text}
            # Those that are named one by one are shown even on the far side of a solid.
            everywhere = isinstance(wanted, Mapping) or not self.behind.any()
            chosen = given if everywhere and len(given) <= MOST_TEXTS else given & {*self.legible}
        else:
            chosen = set(self.diagram.named) if len(self.diagram.named) <= MOST_TEXTS else set()
            chosen |= set(self.legible if wanted else self._worth_labelling(content))
        for vertex in chosen:
            labels[vertex] = content.label(vertex)
        return labels

    def _worth_labelling(self, content: Content) -> list[int]:
        vertices = self.legible
        if self.placement.geometry is Geometry.DISC and len(self.diagram) > MOST_LABELS:
            vertices = [vertex for vertex in vertices if self.sizes[vertex] >= READABLE_SIZE]
        if self.has_cards or len(vertices) > MOST_LABELS:
            return []
        words = [content.label(vertex) for vertex in vertices if vertex not in self.diagram.named]
        return vertices if sum(extent(word).width for word in words) <= LONGEST_LABELS else []

    def _class_sizes(self) -> list[str]:
        texts = [""] * len(self.diagram)
        for vertex in self.legible if self.diagram.class_sizes else ():
            size = (self.diagram.class_sizes or [])[vertex]
            texts[vertex] = f"×{size:,}" if size < LARGEST_WHOLE_SIZE else f"×{size:.2g}"
        return texts

    def _values(self, content: Content) -> list[str]:
        """Return each vertex's value, over the size of its class."""
        texts = [""] * len(self.diagram)
        for vertex in self.legible:
            numeral = content.numerals[vertex]
            if len(numeral) > LONGEST_FRACTION:
                numeral = numeral.replace("/", f"{OVER}\n")
            texts[vertex] = stacked(numeral, self.class_sizes[vertex])
        return texts

    def _fitting(self, centres: Floats, spacings: Floats, content: Content) -> Fitting:
        if self.has_cards:
            return fit_cards(centres, self.widest_values, spacings.max())
        square = self.diagram.turns == TERMINAL
        fitting = fit_vertices(centres, spacings, self.labels, self.widest_values, square)
        factors = np.ones(len(centres))
        if self.diagram.class_sizes and not any(self.class_sizes):
            logs = np.log(2 * np.array(self.diagram.class_sizes, float))
            factors = SMALLEST_CLASS + CLASS_RANGE * logs / logs.max()
        elif content.coloring.fills is None:
            factors[self._dots(fitting, content)] = BARE_DOT
        return fitting._replace(boxes=fitting.boxes.scaled(factors))

    def _dots(self, fitting: Fitting, content: Content) -> Flags:
        """Flag the vertices that are too small for an outline, or among many show nothing."""
        is_bare = (fitting.fonts == 0) & (self.diagram.turns == AGENT) & (not self.has_cards)
        is_bare &= content.coloring.fills is None and len(self.diagram) > MOST_LABELS
        is_dot: Flags = is_bare | (fitting.boxes.radii < SMALLEST_RING)
        return is_dot

    def _vertices(self, fitting: Fitting, content: Content, weights: Floats) -> Vertices:
        boxes = fitting.boxes
        turns = self.diagram.turns
        is_dot = self._dots(fitting, content)
        paper = rgba([self.theme.paper] * len(boxes), "The paper's")
        fills = mixed(paper, self.theme.ink, DOT_INK * is_dot)
        if content.coloring.fills is not None:
            given = content.coloring.fills
            fills = np.where(given[:, -1:] > 0, given, fills)
        widths = weights * np.where(turns == OPPONENT, OPPONENT_OUTLINE, OUTLINE)
        widths[is_dot & (fills != paper).any(axis=1)] = 0
        rings = np.zeros(len(boxes))
        rings[self.diagram.starts] = RING_GAP + weights[self.diagram.starts]
        outlines = mixed(paper, self.theme.ink, 1)
        dashed = (turns == CHANCE) & ~is_dot
        return Vertices(boxes, fills, outlines, widths, dashed, rings, self.behind)

    def _lines(
        self, links: list[Link], vertices: Vertices, weights: Floats, scale: float
    ) -> tuple[Lines, Flags]:
        """Return the lines, and which of them are on the route."""
        ends = np.array([link[:2] for link in links], int).reshape(-1, 2)
        wrapping = self.placement.wrapping
        geometry = self.placement.geometry
        found = courses(
            links,
            vertices.boxes,
            vertices.rings + weights / 2 * (vertices.widths > 0),
            shifts=wrapping.shifts(*ends.T) * scale if wrapping else None,
            disc=scale if geometry is Geometry.DISC else None,
            widest_bend=self._widest_bend(vertices.boxes),
        )
        link_weights = weights[ends].mean(axis=1)
        cosets = self.placement.cosets
        if cosets is not None and len(links) > FEW_LINKS and (cosets == 0).sum() > 2:
            link_weights *= np.where(cosets[ends[:, 0]] == cosets[ends[:, 1]], WITHIN, BETWEEN)
        lines = styled(links, found, link_weights, self.theme)
        if geometry is Geometry.SPACE:
            lines.behind[:] = backdrops.hidden_edges(self.placement, lines.ends)
        return lines, np.array([link.on_route for link in links], bool)[found.link]

    def _widest_bend(self, boxes: Boxes) -> float:
        """Lines that run side by side are easier to follow than ones that each find their way."""
        if self.placement.geometry is not Geometry.PLANE:
            return 0
        return np.inf if self.placement.cosets is None else COSET_BEND * boxes.radii.max()

    def _write_inside(self, marks: Marks, fitting: Fitting, values: list[str]) -> None:
        boxes = fitting.boxes
        centres = boxes.centres
        if self.diagram.picture and self.has_cards:
            half, tall = boxes.halves[0]
            centres = centres - [0, CAPTION_DROP * half]
            for vertex in np.flatnonzero(~self.behind | self.can_turn).tolist():
                paint = partial(self.diagram.picture, self.diagram.element(vertex))
                middle = boxes.centres[vertex] + [0, tall - half]
                marks.insets.append(Inset(middle, PICTURE_SHARE * half, paint))
        for vertex in np.flatnonzero(fitting.fonts).tolist():
            text = stacked(self.labels[vertex] * int(fitting.holds_label[vertex]), values[vertex])
            color = ink_on(marks.vertices.fills[vertex])
            font = fitting.fonts[vertex]
            if text:
                marks.captions.append(Caption(text, centres[vertex], font, color, inside=vertex))

    def _left_over(self, fitting: Fitting, spacings: Floats) -> dict[int, str]:
        """Return the text to write beside each vertex, the user's own names first."""
        named = self.diagram.named
        texts = {
            v: text for v, text in enumerate(self.labels) if text and not fitting.holds_label[v]
        }
        if self.placement.geometry is Geometry.DISC and not self.insists:
            roomy = (spacings >= ROOM_BESIDE) & (len(self.diagram) <= MOST_LABELS)
            texts = {vertex: texts[vertex] for vertex in texts if roomy[vertex] or vertex in named}
        if texts and not self.insists:
            length = np.mean([extent(text).width for text in texts.values()]) * SMALLEST_FONT
            if length > CRAMPED * np.median(spacings[list(texts)]) or len(texts) > MOST_BESIDE:
                # Only some would find room, and it would be hard to tell whose they were.
                texts = {vertex: text for vertex, text in texts.items() if vertex in named}
        for vertex in self.legible:
            if self.class_sizes[vertex] and not fitting.fonts[vertex]:
                texts[vertex] = stacked(texts.get(vertex, ""), self.class_sizes[vertex])
        return {vertex: texts[vertex] for vertex in sorted(texts, key=lambda v: v not in named)}

    def _write_beside(
        self, marks: Marks, fitting: Fitting, links: list[Link], spacings: Floats
    ) -> None:
        texts = self._left_over(fitting, spacings)
        noted = [line for line, link in enumerate(links) if link.note]
        if not texts and not noted:
            return
        lines = marks.lines
        boxes = fitting.boxes.grown(marks.vertices.rings)
        tracks = lines.curves.tracks(lines.samples)
        heads = lines.subset(~lines.behind).shafts_and_heads()[1]
        ink = np.vstack([each.reshape(-1, 2) for each in (tracks[~lines.behind], heads)])
        lettering = Lettering(boxes[~self.behind], ink, boxes.centres.mean(axis=0))
        fonts = np.clip(spacings / GAPS_PER_FONT, SMALLEST_FONT + 1, LARGEST_BESIDE)
        for line in noted:
            color = self.theme.ink if links[line].color is None else links[line].color
            find = partial(lettering.along, tracks[line])
            caption = _lettered(links[line].note, fonts[lines.ends[line]].min(), color, find)
            if caption and not lines.behind[line]:
                marks.captions.append(caption)
        captions = {}
        for vertex, text in texts.items():
            font = max(fonts[vertex], NAME_FONT * (vertex in self.diagram.named))
            color = self.theme.grey if self.behind[vertex] else self.theme.ink
            caption = _lettered(text, font, color, partial(lettering.beside, boxes[vertex]))
            if caption:
                captions[vertex] = caption._replace(beside=vertex)
        if self.insists:
            marks.unlabelled += [vertex for vertex in texts if vertex not in captions]
        elif not self.diagram.class_sizes:
            clear = sum(not caption.halo for caption in captions.values())
            if clear < (1 - OVER_INK) * len(texts):
                kept = {*self.diagram.named, *self.diagram.starts.tolist()}
                captions = {vertex: each for vertex, each in captions.items() if vertex in kept}
        marks.captions += captions.values()


def _lettered(
    text: str, font: float, color: object, find: Callable[[Floats], Spot | None]
) -> Caption | None:
    """Return the caption at the largest of three sizes that finds room."""
    for size in (font, (font + SMALLEST_FONT) / 2, SMALLEST_FONT):
        spot = find(np.array(extent(text)) * size / 2)
        if spot:
            return Caption(text, spot.centre, size, color, halo=spot.over_ink)
    return None
