"""The marks of a maze or a grid: squares, walls, and an arrow for the policy in each square."""

from collections.abc import Sequence

import numpy as np

from cayley.pictures.colors import ROUTE, ink_on, mixed, rgba
from cayley.pictures.layouts.geometry import as_points, as_positions
from cayley.pictures.layouts.placement import Placement
from cayley.pictures.notation import with_minus
from cayley.pictures.reading.compass import ARROWS
from cayley.pictures.reading.content import Content
from cayley.pictures.reading.floor import Floor
from cayley.pictures.reading.links import Head
from cayley.pictures.reading.overlay import Emphasis
from cayley.pictures.scene.boxes import Boxes
from cayley.pictures.scene.curves import straight
from cayley.pictures.scene.keys import BOLD_WIDTH, PLAIN_WIDTH, ROUTE_WIDTH, swatch_keys
from cayley.pictures.scene.marks import Areas, Caption, Key, Lines, Marks, Vertices
from cayley.pictures.scene.page import Page
from cayley.pictures.text import LARGEST_FONT, SMALLEST_FONT, extent, stacked
from solvers.mdp.model import AGENT, OPPONENT, TERMINAL
from solvers.support.numbers import Floats

FULL_SIDE = 62
"""The points to a cell, where there is room."""
UNIT_SQUARE = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]]) / 2
WALL_INK, UNREACHED_INK, GRID_INK = 0.82, 0.12, 0.25
"""The share of ink in a wall, in floor that is out of reach, and in the lines between cells."""
START, GOAL, WIND = "#0072b2", "#d62f1f", "#3a7ca5"
# The following lengths are in sides of a cell.
FENCE, PARTITION, GRID_LINE = 0.1, 0.08, 0.015
MARKER, MARKER_WIDTH, SMALLEST_MARKER = 0.44, 0.05, 4
"""Half the width of the ring on a start and the square on a terminal state, and at least so many
points."""
START_CORNER = 0.6
TEXT_WIDTH, TEXT_SIZE, LETTER_SIZE = 0.8, 0.22, 0.45
ARROW_ROOM, FLOOR_MARGIN = 0.45, 0.07
"""The height that text must leave for the arrows, and the margin under it."""
ARM, BOLD_ARROW, THIN_ARROW, BOLD_HEAD, THIN_HEAD = 0.85, 0.075, 0.05, 0.32, 0.26
"""A lone arrow's length, and the widths and heads of arrows, against the room that they have."""
ROUTE_BAND = 0.24
WIND_CORNER = np.array([-0.3, 0.33])
SMALLEST_ARROWED = 5
"""In points. Smaller cells show only their values."""
AXIS_FONT, TICK_ROOM = 11, 1.6
"""The largest numbers on the axes, and how many times their width they need."""
TICK_STEPS = [step * 10**power for power in range(7) for step in (1, 2, 5)]
BLOCK = ((0.5, 0, 0.0),)
RING, FRAME = ((0.48, 0.3, 1.8),), ((0.48, 0, 1.8),)


class Cells:
    """Draws one floor at any scale. Several contents, the frames of a film, get the same shapes."""

    wanted_scale = float(FULL_SIDE)

    def __init__(self, contents: Sequence[Content], placement: Placement, page: Page) -> None:
        content = contents[0]
        self.diagram = content.diagram
        self.positions = placement.positions
        self.theme = page.theme
        self.floor = Floor(self.diagram, placement.positions)
        self.walls, self.unreached = self.floor.gaps()
        self.span: Floats = self.floor.high - self.floor.low + 1 + 2 * FENCE
        self.labels = self._labels(content)
        self.rewards = self._rewards(content)
        texts = {text for each in contents for text in self._texts(each, self.labels)}
        self.largest_text = np.max([extent(text) for text in texts], axis=0)
        values = {text for each in contents for text in each.numerals} | set(self.rewards)
        self.largest_value = np.max([extent(text) for text in values], axis=0)

    def marks(self, content: Content, scale: float) -> Marks:
        """Return the marks, with cells of `scale` points."""
        has_arrows = bool(content.overlay and content.choices.policy) and scale >= SMALLEST_ARROWED
        labels = self.labels
        largest = self.largest_text
        if _font(largest, scale, has_arrows) < SMALLEST_FONT:
            labels = [""] * len(labels)
            largest = self.largest_value
        font = _font(largest, scale, has_arrows)
        texts = self._texts(content, labels) if font >= SMALLEST_FONT else [""] * len(labels)

        vertices = self._vertices(content, scale)
        heights = [font * extent(text).height for text in texts]
        arrows = self._arrows(content, vertices, heights) if has_arrows else _lines([], [], [])
        marks = Marks(vertices, arrows, self._route(content, scale, np.median(heights) / 2))
        marks.areas = [*self._walls(scale), *self._markers(scale)]
        self._write(marks, texts, font, has_arrows)
        self._letter(marks, scale)
        self._show_wind(marks, scale)
        marks.captions += self._axes(scale)
        marks.keys = self._keys(content, arrows)
        marks.remarks += content.links.rewards.remarks
        if content.choices.labels and labels is not self.labels:
            marks.unlabelled = [vertex for vertex, text in enumerate(self.labels) if text]
        return marks

    def _labels(self, content: Content) -> list[str]:
        """Rows and columns name the cells, so by default only the user's own names are written."""
        wanted = content.choices.labels
        vertices = range(len(self.diagram))
        if content.given_labels is not None or (wanted and self.floor.axes is None):
            return [content.label(vertex) for vertex in vertices]
        if wanted is not None and not wanted:
            return [""] * len(vertices)
        labels = [with_minus(str(self.diagram.element(v))) if wanted else "" for v in vertices]
        for vertex in self.diagram.named:
            labels[vertex] = content.label(vertex)
        return labels

    def _rewards(self, content: Content) -> list[str]:
        """Return the unusual reward for entering each cell, where every way in has the same."""
        diagram = self.diagram
        paid: list[set[str]] = [set() for _ in range(len(diagram))]
        entering = (diagram.sources != diagram.targets) & (diagram.turns[diagram.sources] == AGENT)
        for target, usage in zip(diagram.targets[entering], diagram.usage[entering], strict=True):
            paid[target].add(content.links.rewards.unusual[usage])
        return [each.pop() if len(each) == 1 else "" for each in paid]

    def _texts(self, content: Content, labels: list[str]) -> list[str]:
        """Where nobody chooses, what it pays to enter says more than the value."""
        texts = []
        for vertex, turn in enumerate(self.diagram.turns.tolist()):
            reward = self.rewards[vertex]
            value = content.numerals[vertex]
            shows_reward = reward and (turn != AGENT or not value)
            texts.append(stacked(labels[vertex], reward if shows_reward else value))
        return texts

    def _vertices(self, content: Content, scale: float) -> Vertices:
        count = len(self.diagram)
        boxes = Boxes(self.positions * scale, np.full((count, 2), scale / 2), np.zeros(count))
        paper = rgba([self.theme.paper] * count, "The paper's")
        is_others = ~np.isin(self.diagram.turns, (AGENT, TERMINAL))
        fills = mixed(paper, self.theme.ink, GRID_INK * is_others)
        if content.coloring.fills is not None:
            given = content.coloring.fills
            keeps_grey = is_others & bool(content.overlay and content.coloring.scale)
            fills = np.where(((given[:, -1] > 0) & ~keeps_grey)[:, None], given, fills)
        outlines = mixed(fills, self.theme.ink, GRID_INK * (scale >= SMALLEST_ARROWED))
        widths = np.full(count, max(GRID_LINE * scale, 1 / 4))
        nowhere = np.zeros(count, bool)
        return Vertices(boxes, fills, outlines, widths, nowhere, np.zeros(count), nowhere)

    def _arrows(self, content: Content, vertices: Vertices, text_heights: list[float]) -> Lines:
        """Return an arrow across each cell, or where there are ties several from its middle."""
        assert content.overlay is not None
        side = 2 * vertices.boxes.radii[0]
        rooms = side * (1 - 2 * FLOOR_MARGIN) - np.array(text_heights)
        hubs = as_points(vertices.boxes.centres) + 1j * np.array(text_heights) / 2
        owners = []
        strokes = []
        chosen = []
        for vertex, verdict in enumerate(content.overlay.verdicts):
            ways = self._ways(vertex, verdict.best)
            for way, actions in ways.items():
                reach = way * rooms[vertex] / 2
                stroke = (-ARM * reach, ARM * reach) if len(ways) == 1 else (0, reach)
                owners.append((vertex, vertex))
                strokes.append((hubs[vertex] + stroke[0], hubs[vertex] + stroke[1]))
                chosen.append(verdict.chosen in actions)
        lines = _lines(owners, strokes, chosen)
        cells = lines.ends[:, 0]
        bold = lines.emphases == Emphasis.CHOSEN
        fills = vertices.fills[cells]
        inks = rgba([ink_on(tuple(fill)) for fill in fills], "An arrow's")
        lines.colors[:] = np.where(bold[:, None], inks, (inks + fills) / 2)
        lines.widths[:] = rooms[cells] * np.where(bold, BOLD_ARROW, THIN_ARROW)
        lines.heads[:] = Head.FILLED
        lines.head_lengths[:] = rooms[cells] * np.where(bold, BOLD_HEAD, THIN_HEAD)
        return lines

    def _ways(self, vertex: int, actions: frozenset[str]) -> dict[complex, list[str]]:
        """Return the unit step on the page of some actions. Those that stay put have none."""
        ways: dict[complex, list[str]] = {}
        for action in sorted(actions):
            step = self.floor.headings.get(action) or self.floor.steps[vertex].get(action)
            if step:
                ways.setdefault(step / abs(step), []).append(action)
        return ways

    def _route(self, content: Content, scale: float, lift: float) -> Lines:
        """Return a band through the cells of the route, at the height of their arrows."""
        ends = [(self.diagram.sources[each], self.diagram.targets[each]) for each in content.route]
        hubs = as_points(self.positions) * scale + 1j * lift
        strokes = [(hubs[source], hubs[target]) for source, target in ends]
        lines = _lines(ends, strokes, [True] * len(ends))
        lines.colors[:] = rgba([ROUTE], "The route's")
        lines.widths[:] = max(ROUTE_BAND * scale, 2)
        return lines

    def _walls(self, scale: float) -> list[Areas]:
        def squares(cells: list[complex]) -> list[Floats]:
            return list((as_positions(np.array(cells, complex))[:, None] + UNIT_SQUARE) * scale)

        walls = squares(self.walls)
        for cell, side in self.floor.partitions():
            shape = PARTITION + np.abs([side.imag, side.real])
            walls.append((as_positions(np.array(cell + side / 2)) + UNIT_SQUARE * shape) * scale)
        if self.floor.is_enclosed:
            middle = (self.floor.low + self.floor.high) / 2
            for axis in np.eye(2):
                shape = np.where(axis, FENCE, self.span)
                offset = axis * (self.span - FENCE) / 2
                walls += [(middle + way * offset + UNIT_SQUARE * shape) * scale for way in (1, -1)]
        wall = self.theme.tint(WALL_INK)
        bare = self.theme.tint(UNREACHED_INK)
        # An outline of the same colour hides the seams between squares.
        return [
            Areas("unreached", squares(self.unreached), rgba([bare], "The floor's"), bare, 1 / 2),
            Areas("walls", walls, rgba([wall], "A wall's"), wall, 1 / 2, raised=True),
        ]

    def _markers(self, scale: float) -> list[Areas]:
        half = max(MARKER * scale, SMALLEST_MARKER)
        width = max(MARKER_WIDTH * scale, 1 + 1 / 2)
        centres = self.positions * scale
        sizes = np.full(centres.shape, half)
        rings = list(
            Boxes(centres, sizes, sizes[:, 0] * START_CORNER)[self.diagram.starts].outlines()
        )
        frames = list(centres[self.diagram.turns == TERMINAL, None] + 2 * half * UNIT_SQUARE)
        hollow = rgba(["none"], "A marker's")
        return [
            Areas("starts", rings, hollow, START, width, raised=True),
            Areas("terminals", frames, hollow, GOAL, width, raised=True),
        ]

    def _write(self, marks: Marks, texts: list[str], font: float, has_arrows: bool) -> None:
        """Write each cell's text: under its arrows if it has any, and else in the middle."""
        boxes = marks.vertices.boxes
        chooses = np.isin(self.diagram.turns, (AGENT, OPPONENT)) & has_arrows
        for vertex, text in enumerate(texts):
            if not text:
                continue
            drop = boxes.radii[vertex] * (1 - 2 * FLOOR_MARGIN) - font * extent(text).height / 2
            centre = boxes.centres[vertex] - [0, drop * chooses[vertex]]
            color = ink_on(marks.vertices.fills[vertex])
            marks.captions.append(Caption(text, centre, font, color, inside=vertex))

    def _letter(self, marks: Marks, scale: float) -> None:
        """Write S and G in the starts and the terminal states that hold nothing else."""
        taken = {caption.inside for caption in marks.captions}
        taken.update(marks.lines.ends[:, 0].tolist())
        letters = dict.fromkeys(self.diagram.starts.tolist(), ("S", START))
        terminals = np.flatnonzero(self.diagram.turns == TERMINAL).tolist()
        letters |= dict.fromkeys(terminals, ("G", GOAL))
        size = LETTER_SIZE * scale
        for vertex, (letter, color) in letters.items():
            if vertex not in taken and size >= SMALLEST_FONT and not self.rewards[vertex]:
                centre = marks.vertices.boxes.centres[vertex]
                marks.captions.append(Caption(letter, centre, size, color, inside=vertex))

    def _show_wind(self, marks: Marks, scale: float) -> None:
        size = min(TEXT_SIZE * scale, AXIS_FONT)
        if size < SMALLEST_FONT or not any(self.floor.wind):
            return
        for vertex, push in enumerate(self.floor.wind):
            if push:
                arrow = ARROWS[complex(np.sign(push.real), np.sign(push.imag))]
                strength = int(max(abs(push.real), abs(push.imag)))
                centre = (self.positions[vertex] + WIND_CORNER) * scale
                color = WIND if marks.lines.ends.size == 0 else ink_on(marks.vertices.fills[vertex])
                marks.captions.append(Caption(f"{arrow}{strength}", centre, size, color))
        marks.remarks.append("in a corner: the wind, in cells")

    def _axes(self, scale: float) -> list[Caption]:
        """Number the columns along the top, and the rows down the left."""
        floor = self.floor
        if floor.axes is None:
            return []
        font = float(np.clip(TEXT_SIZE * scale, SMALLEST_FONT + 1, AXIS_FONT))
        corner = np.array([floor.low[0] - 1 / 2 - FENCE, floor.high[1] + 1 / 2 + FENCE]) * scale
        captions = []
        for axis, outward in enumerate((1, -1)):
            places = range(floor.low[axis], floor.high[axis] + 1)
            numbers = [place * floor.axes[:, axis].sum() for place in places]
            sizes = np.array([extent(with_minus(str(number))) for number in numbers]).max(axis=0)
            step = next(
                each for each in TICK_STEPS if each * scale >= TICK_ROOM * font * sizes[axis]
            )
            for place, number in zip(places, numbers, strict=True):
                if number % step == 0:
                    centre = corner + outward * font * (sizes + 1 / 2) / 2
                    centre[axis] = place * scale
                    captions.append(Caption(with_minus(str(number)), centre, font, self.theme.grey))
        return captions

    def _keys(self, content: Content, arrows: Lines) -> list[Key]:
        theme = self.theme
        turns = self.diagram.turns
        has_others = not np.isin(turns, (AGENT, TERMINAL)).all()
        other = "opponent's turn" if OPPONENT in turns else "chance's turn"
        best = Key("best action", theme.ink, BOLD_WIDTH, head=Head.FILLED)
        tied = Key("equally good", theme.grey, PLAIN_WIDTH, head=Head.FILLED)
        blocks = [
            (self.walls, "wall", WALL_INK),
            (self.unreached, "out of reach", UNREACHED_INK),
            (has_others, other, GRID_INK),
        ]
        possible = [
            (Emphasis.CHOSEN in arrows.emphases, best),
            (Emphasis.TIED in arrows.emphases, tied),
            (len(content.route), Key("route", ROUTE, ROUTE_WIDTH)),
            (len(self.diagram.starts), Key("start", START, outlines=RING)),
            (TERMINAL in turns, Key("terminal", GOAL, outlines=FRAME)),
        ]
        keys = [key for used, key in possible if used]
        for used, caption, ink in blocks:
            if used:
                keys.append(Key(caption, theme.ink, outlines=BLOCK, fill=theme.tint(ink)))
        return keys + swatch_keys(content, theme)


def _font(largest: Floats, scale: float, has_arrows: bool) -> float:
    """Return the size at which text of the largest extent fits a cell."""
    room = scale * np.array([TEXT_WIDTH, 1 - 2 * FLOOR_MARGIN - ARROW_ROOM * has_arrows])
    usual = max(TEXT_SIZE * scale, SMALLEST_FONT)
    return float(min(LARGEST_FONT, usual, *(room / np.maximum(largest, 1))))


def _lines(
    ends: Sequence[tuple[int, int]], strokes: Sequence[tuple[complex, complex]], chosen: list[bool]
) -> Lines:
    """Return straight lines that touch no outline, for the caller to give colours and widths."""
    count = len(ends)
    starts, tips = as_positions(np.array(strokes, complex).reshape(-1, 2).T)
    return Lines(
        curves=straight(starts, tips),
        ends=np.array(ends, int).reshape(-1, 2),
        attached=np.zeros((count, 2), bool),
        moves=[""] * count,
        emphases=np.where(chosen, Emphasis.CHOSEN, Emphasis.TIED),
        heads=np.full(count, Head.NONE),
        head_lengths=np.zeros(count),
        colors=rgba(["none"] * count, "A line's"),
        widths=np.zeros(count),
        dashed=np.zeros(count, bool),
        behind=np.zeros(count, bool),
    )
