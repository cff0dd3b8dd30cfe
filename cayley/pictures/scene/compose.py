"""Choosing a picture's scale, and putting its parts on the page."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from cayley.pictures.colors import Theme
from cayley.pictures.layouts.placement import Geometry, Placement
from cayley.pictures.reading.content import Content
from cayley.pictures.scene.cells import Cells
from cayley.pictures.scene.frame import LEGEND_GAP, NARROWEST_LEGEND, Frame, Rectangle
from cayley.pictures.scene.marks import Marks
from cayley.pictures.scene.network import MOST_TEXTS, Network
from cayley.pictures.scene.page import Page
from cayley.pictures.text import LARGEST_FONT, SMALLEST_FONT, title_extent
from solvers.support.errors import InputError, listing
from solvers.support.numbers import Floats

OWN_PAGE = np.array([880.0, 640.0])
"""The most room that a graph takes when nothing limits it: about the shape of a slide."""
LARGER_PAGES = (1, 1.5, 2.25)
"""The page grows by these factors in turn, until the user's own labels have room."""
TALLEST = 1.25
"""At a given width, the graph is at most this many times as high."""
MARGIN, TIGHT_MARGIN = 10, 2
GROWTH_IN_AXES = 1.3
"""In given axes, a small graph may be this much larger than its text needs."""
FONTS_ACROSS, SCREEN_FONT, PRINT_FONT = 40, 11, 8
"""The legend's font is the picture's width over this, and at least so large."""
SMALLEST_PICTURE = 20
FITTINGS, SPARE = 5, 0.995
"""How often a picture whose text sticks out is drawn again, a little smaller than just fits."""


@dataclass(frozen=True)
class Scene:
    """One picture, ready for any renderer."""

    content: Content
    placement: Placement
    marks: Marks
    frame: Frame
    theme: Theme
    scale: float
    """The points to a unit of the layout."""
    picture: Rectangle
    """What the marks cover."""
    window: Rectangle
    """The whole page, less the title above it."""

    @property
    def legend_top(self) -> Floats:
        """The middle of the legend's upper edge."""
        middle = self.window.left + self.window.width / 2
        return np.array([middle, self.picture.bottom - LEGEND_GAP * self.frame.font])


def compose(
    contents: Sequence[Content], placement: Placement, page: Page, titles: Sequence[str]
) -> list[Scene]:
    """Return a scene for each content and title, all of one size and with one legend."""
    kind = Cells if placement.geometry is Geometry.CELLS else Network
    drawing = kind(contents, placement, page)
    title = max(titles, key=title_extent)
    if page.width is None:
        scale, marks, frame = _on_own_page(drawing, contents, title)
    else:
        scale, marks, frame = _on_given_page(drawing, contents, title, page)
    if marks[0].unlabelled and not page.interactive:
        _check_labels(contents[0], marks[0])
    picture, window = _arranged(_bounds(marks), frame, page)
    return [
        Scene(
            content, placement, each, replace(frame, title=text), page.theme, scale, picture, window
        )
        for content, each, text in zip(contents, marks, titles, strict=True)
    ]


def _on_own_page(
    drawing: Network | Cells, contents: Sequence[Content], title: str
) -> tuple[float, list[Marks], Frame]:
    for factor in LARGER_PAGES:
        scale = min(drawing.wanted_scale * factor, *(factor * OWN_PAGE / drawing.span))
        marks = [drawing.marks(content, scale) for content in contents]
        if not 0 < len(marks[0].unlabelled) <= MOST_TEXTS or contents[0].given_labels is None:
            break
    font = float(np.clip(scale * drawing.span.max() / FONTS_ACROSS, SCREEN_FONT, LARGEST_FONT))
    frame = _frame(contents[0], marks, title, font, np.inf)
    width = float(np.ptp(_bounds(marks)[:, 0])) + frame.bar_room
    width = max(width, NARROWEST_LEGEND * font, min(frame.title_size[0], OWN_PAGE[0]))
    return scale, marks, replace(frame, width=width)


def _on_given_page(
    drawing: Network | Cells, contents: Sequence[Content], title: str, page: Page
) -> tuple[float, list[Marks], Frame]:
    assert page.width is not None
    width = page.width - 2 * TIGHT_MARGIN
    font = float(np.clip(width / FONTS_ACROSS, PRINT_FONT, LARGEST_FONT))
    room = np.array([width, page.height or TALLEST * width])
    scale = min(room / drawing.span)
    if page.height:
        scale = min(scale, GROWTH_IN_AXES * drawing.wanted_scale)
    # The legend and the text beside vertices are known only once the picture has been drawn.
    for _ in range(FITTINGS):
        drawn_at = float(scale)
        marks = [drawing.marks(content, drawn_at) for content in contents]
        frame = _frame(contents[0], marks, title, font, width)
        below = frame.legend_size[1] + 2 * TIGHT_MARGIN if page.height else 0
        free = np.maximum(room - [frame.bar_room, below], SMALLEST_PICTURE)
        excess = np.ptp(_bounds(marks), axis=0) - free
        if (excess <= 0).all():
            break
        size = scale * drawing.span
        scale *= SPARE * max(min((size - excess) / size), 1 / 2)
    return drawn_at, marks, frame


def _frame(content: Content, marks: list[Marks], title: str, font: float, width: float) -> Frame:
    fullest_first = sorted(marks, key=lambda each: -len(each.keys))
    by_caption = {key.caption: key for each in fullest_first for key in each.keys}
    keys = marks[0].keys if len(marks) == 1 else list(by_caption.values())
    remarks = [*content.coloring.remarks, *marks[0].remarks, *content.remarks]
    missing = len(marks[0].unlabelled)
    if missing:
        remarks.append(f"no room for {missing:,} of the labels")
    return Frame(keys, remarks, content.coloring.scale, title, font, width)


def _bounds(marks: list[Marks]) -> Floats:
    corners = np.vstack([each.bounds() for each in marks])
    return np.array([corners.min(axis=0), corners.max(axis=0)])


def _arranged(bounds: Floats, frame: Frame, page: Page) -> tuple[Rectangle, Rectangle]:
    """Return the rectangles of the picture and of the page, which has it above the legend."""
    centre = bounds.mean(axis=0)
    size = np.maximum(bounds[1] - bounds[0], [0, frame.least_height()])
    legend_width, legend_height = frame.legend_size
    needed = np.array([max(size[0] + frame.bar_room, legend_width), size[1] + legend_height])
    if page.width is None:
        whole = np.maximum(needed, [frame.title_size[0], 0]) + 2 * MARGIN
    elif page.height is None:
        if max(needed[0], frame.title_size[0]) > page.width:
            raise InputError(
                f"That width is too small for this picture's text, at {SMALLEST_FONT:g} points."
            )
        whole = np.array([page.width, needed[1] + 2 * TIGHT_MARGIN])
    else:  # Axes that are too small show all of it, shrunk.
        given = np.array([page.width, page.height])
        whole = given * max(1, *(needed / given))
    middle = centre + np.array([frame.bar_room, -legend_height]) / 2
    return Rectangle(*(centre - size / 2), *size), Rectangle(*(middle - whole / 2), *whole)


def _check_labels(content: Content, marks: Marks) -> None:
    """Raise if a label that the user gave by name has no room, or if no label has."""
    missing = [content.diagram.label(vertex) for vertex in marks.unlabelled]
    shown = any(each.inside is not None or each.beside is not None for each in marks.captions)
    if isinstance(content.choices.labels, Mapping) or not shown:
        raise InputError(
            f"There is no room for the labels of {listing(missing, 4)}. Label fewer states, give a "
            "larger width, or write an .html page, which shows a label when it is pointed at."
        )
