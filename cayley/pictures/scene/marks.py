"""The parts of a scene. A colour in an array is a row of red, green, blue and opacity."""

from collections.abc import Callable
from dataclasses import dataclass, field, fields, replace
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes

from cayley.pictures.reading.links import Head
from cayley.pictures.scene.boxes import Boxes
from cayley.pictures.scene.curves import Curves
from cayley.pictures.text import LINE, OVER, extent
from solvers.support.numbers import Flags, Floats, Ints

DASHES = (2.2, 1.3)
"""On and off, in widths of the line."""
HEAD_WIDTH, HEAD_INSET = 0.72, 0.18
"""The width of an arrow's head and the depth of its notch, against its length."""
HEAD_SHAPE = np.array([[0.08, 0], [1, HEAD_WIDTH / 2], [1 - HEAD_INSET, 0], [1, -HEAD_WIDTH / 2]])
"""The corners of an arrow's head, back from its tip and to its side, in lengths of the head."""
HEAD_RIM, HOLLOW_RIM = 0.06, 0.11
"""The outline of a head, against its length."""
NECK = 0.8
"""The shaft stops this share of a head short of the tip, so that it does not blunt it."""
MANY_LINES, FINE_TRACK, COARSE_TRACK = 3000, 25, 6
"""How many positions trace a curve, among few lines and among many."""
FRACTION_BAR, BAR_DROP = 1 / 15, 0.94
"""The width of a fraction's bar in font sizes, and its lines below the numerator's top."""


@dataclass(frozen=True)
class Vertices:
    """The marks of all the vertices, in order."""

    boxes: Boxes
    fills: Floats
    outlines: Floats
    """The colours of the outlines."""
    widths: Floats
    dashed: Flags
    rings: Floats
    """How far out a start's second ring is, and 0 at other vertices."""
    behind: Flags
    """Whether the vertex is on the far side of a solid."""


@dataclass(frozen=True)
class Lines:
    """Lines and arrows, each of which belongs to an edge."""

    curves: Curves
    ends: Ints
    """By line: its source and target."""
    attached: Flags
    """By line: whether it reaches the one and the other."""
    moves: list[str]
    emphases: Ints
    heads: Ints
    head_lengths: Floats
    colors: Floats
    widths: Floats
    dashed: Flags
    behind: Flags

    def __len__(self) -> int:
        return len(self.widths)

    def subset(self, which: Flags) -> "Lines":
        """Return some of the lines."""
        arrays = {each.name: getattr(self, each.name) for each in fields(self)}
        chosen: dict[str, Any] = {
            name: array[which] for name, array in arrays.items() if isinstance(array, np.ndarray)
        }
        moves = [self.moves[line] for line in np.flatnonzero(which).tolist()]
        return replace(self, curves=self.curves.subset(which), moves=moves, **chosen)

    @property
    def samples(self) -> int:
        """How many positions to trace each line by."""
        return FINE_TRACK if len(self) < MANY_LINES else COARSE_TRACK

    def shafts_and_heads(self) -> tuple[Curves, Floats]:
        """Return each line up to its head, and the corners of the heads of those that have one."""
        curves = self.curves
        headed = self.heads != Head.NONE
        tips = curves.at(curves.end)
        dots = Boxes(tips, np.zeros_like(tips), np.zeros(len(tips)))
        necks = curves.leaving(dots, NECK * self.head_lengths, curves.end, curves.begin)
        back = curves.at(necks) - tips
        lengths = np.linalg.norm(back, axis=1).clip(np.finfo(float).eps)
        back *= (self.head_lengths / lengths)[:, None]
        axes = np.stack([back, back[:, ::-1] * [-1, 1]], axis=1)
        corners = tips[:, None] + HEAD_SHAPE @ axes
        return curves._replace(end=np.where(headed, necks, curves.end)), corners[headed]


class Areas(NamedTuple):
    """Filled polygons of one kind, such as walls or faces."""

    name: str
    polygons: list[Floats]
    fills: Floats
    outline: str = "none"
    width: float = 0
    raised: bool = False
    """Whether they lie over what is behind a solid, and over the cells of a maze."""


class Caption(NamedTuple):
    """Plain text, centred on a position."""

    text: str
    centre: Floats
    size: float
    color: Any
    halo: bool = False
    """Whether lines run under it, so that it needs a rim of paper."""
    inside: int | None = None
    """The vertex that holds it, if one does."""
    beside: int | None = None
    """The vertex that it names from nearby, if it does."""

    @property
    def plain(self) -> str:
        """The text, less the marks for fractions' bars."""
        return self.text.replace(OVER, "")

    def bars(self) -> list[Floats]:
        """Return the ends of each fraction's bar."""
        rows = self.text.split("\n")
        found = []
        for number, row in enumerate(rows):
            if row.endswith(OVER):
                reach = extent("\n".join(rows[number : number + 2])).width / 2
                height = LINE * (len(rows) / 2 - number - BAR_DROP)
                found.append(
                    self.centre + self.size * np.array([[-reach, height], [reach, height]])
                )
        return found


class Inset(NamedTuple):
    """A square that the task's own function paints."""

    centre: Floats
    half: float
    paint: Callable[[Axes], object]


class Key(NamedTuple):
    """An entry of the legend: a line that may have a head, or a small vertex."""

    caption: str
    color: Any
    width: float = 0
    dashed: bool = False
    head: Head = Head.NONE
    outlines: tuple[tuple[float, float, float], ...] = ()
    """Half the width and the radius of the corners, in font sizes, and the width of the edge."""
    fill: Any = "none"


@dataclass
class Marks:
    """The graph itself. Renderers draw what is behind, the raised areas, the route, the lines, the
    vertices and the text, in that order; but the cells of a maze come first of all."""

    vertices: Vertices
    lines: Lines
    route: Lines
    areas: list[Areas] = field(default_factory=list)
    captions: list[Caption] = field(default_factory=list)
    insets: list[Inset] = field(default_factory=list)
    keys: list[Key] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)
    unlabelled: list[int] = field(default_factory=list)
    """The vertices whose labels were asked for and found no room."""

    def bounds(self) -> Floats:
        """Return the lower left and the upper right corner of all the marks."""
        boxes = self.vertices.boxes.grown(self.vertices.rings + self.vertices.widths / 2)
        covered = [boxes.centres - boxes.halves, boxes.centres + boxes.halves]
        covered.append(self.lines.curves.tracks(COARSE_TRACK + 1).reshape(-1, 2))
        covered += [polygon for areas in self.areas for polygon in areas.polygons]
        for caption in self.captions:
            half = caption.size * np.array(extent(caption.text)) / 2
            covered.append(np.array([caption.centre - half, caption.centre + half]))
        positions = np.vstack(covered)
        return np.array([positions.min(axis=0), positions.max(axis=0)])
