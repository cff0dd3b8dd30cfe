"""What surrounds a picture of a graph: the title, the legend, the colour bar and the margins."""

import math
import textwrap
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from matplotlib.ticker import MaxNLocator

from cayley.pictures.colors import ColorScale
from cayley.pictures.notation import ROUND_STEPS, numerals
from cayley.pictures.scene.marks import Key
from cayley.pictures.text import SMALLEST_FONT, extent, title_extent
from solvers.support.numbers import Floats

# Lengths are in font sizes.
HANDLE, HANDLE_GAP, COLUMN_GAP = 1.9, 0.5, 1.3
"""The width of a key's sample, and the gaps after it and after its caption."""
ROW, LEGEND_GAP = 1.62, 0.9
BAR_GAP, BAR_WIDTH, TICK_GAP = 1.6, 0.9, 0.7
SHORTEST_BAR, LONGEST_BAR, BAR_SHARE = 6, 22, 0.6
"""The colour bar takes this share of the picture's height, within these bounds."""
BAR_HEADING = "value"
HEADING_ROOM = 2
TICKS = MaxNLocator(5, steps=ROUND_STEPS)
TICK_FONT, TITLE_FONT, TITLE_GAP = 0.9, 1.3, 0.5
NARROWEST_LEGEND = 30
LETTER_WIDTH = 0.62
"""About the widest that ordinary text is on average, for wrapping it."""


class Rectangle(NamedTuple):
    """A part of the page."""

    left: float
    bottom: float
    width: float
    height: float


@dataclass(frozen=True)
class Frame:
    """The parts round a picture, and the room that they need on a page of some width."""

    keys: list[Key]
    remarks: list[str]
    scale: ColorScale | None
    title: str
    font: float
    width: float

    @cached_property
    def columns(self) -> list[list[Key]]:
        """The keys in as many columns as fit, with the rows evenly filled."""
        columns: list[list[Key]] = []
        for rows in range(1, len(self.keys) + 1):
            parts = np.array_split(np.arange(len(self.keys)), math.ceil(len(self.keys) / rows))
            columns = [[self.keys[number] for number in part] for part in parts]
            if self._legend_width(columns) <= self.width:
                break
        return columns

    @cached_property
    def remark(self) -> str:
        """The remarks, in rows that fit."""
        text = ";  ".join(self.remarks)
        if extent(text).width * self.font <= self.width:
            return text
        return textwrap.fill(text, self._letters(self.font))

    @property
    def remark_height(self) -> float:
        """The height of the remarks."""
        return ROW * self.font * len(self.remark.splitlines())

    @property
    def legend_size(self) -> Floats:
        """The width and height of the keys and the remarks, with the gap above them."""
        width = max(self._legend_width(self.columns), extent(self.remark).width * self.font)
        height = ROW * self.font * max(map(len, self.columns), default=0) + self.remark_height
        return np.array([width, height + LEGEND_GAP * self.font * bool(height)])

    @cached_property
    def ticks(self) -> dict[float, str]:
        """The values to mark on the colour bar, and their text."""
        if self.scale is None:
            return {}
        slack = np.finfo(np.float32).eps * (self.scale.high - self.scale.low)
        values = np.array(TICKS.tick_values(self.scale.low, self.scale.high))
        values = values[(self.scale.low - slack <= values) & (values <= self.scale.high + slack)]
        return dict(zip(values.tolist(), numerals(values.tolist()), strict=True))

    @property
    def tick_font(self) -> float:
        """The size of the numbers on the colour bar."""
        return max(TICK_FONT * self.font, SMALLEST_FONT)

    @property
    def bar_room(self) -> float:
        """The width of the colour bar with its numbers and the gap before it."""
        if self.scale is None:
            return 0
        numbers = max([extent(text).width for text in self.ticks.values()] + [1])
        return (BAR_GAP + BAR_WIDTH + TICK_GAP + numbers) * self.font

    @cached_property
    def title_font(self) -> float:
        """The size of the title: less than usual, if that makes it fit."""
        fitting = self.width / max(title_extent(self.title).width, 1)
        return max(min(TITLE_FONT * self.font, fitting), self.font)

    @cached_property
    def wrapped_title(self) -> str:
        """The title in rows that fit. A break never falls within mathematics."""
        if title_extent(self.title).width * self.title_font <= self.width + 1:
            return self.title
        rows = [""]
        for word in self.title.split(" "):
            in_math = rows[-1].replace(r"\$", "").count("$") % 2
            longer = f"{rows[-1]} {word}".lstrip()
            if rows[-1] and not in_math and extent(longer).width * self.title_font > self.width:
                rows.append(word)
            else:
                rows[-1] = longer
        return "\n".join(rows)

    @property
    def title_size(self) -> Floats:
        """The width and height of the title, with a gap above and below."""
        if not self.title:
            return np.zeros(2)
        return np.add(title_extent(self.wrapped_title), [0, 2 * TITLE_GAP]) * self.title_font

    def least_height(self) -> float:
        """Return the height that the colour bar needs beside the picture."""
        return (SHORTEST_BAR + HEADING_ROOM) * self.font * (self.scale is not None)

    def bar(self, picture: Rectangle) -> Rectangle:
        """Return where the colour bar goes."""
        length = np.clip(BAR_SHARE * picture.height / self.font, SHORTEST_BAR, LONGEST_BAR)
        middle = picture.bottom + picture.height / 2
        left = picture.left + picture.width + BAR_GAP * self.font
        bottom = middle - (length + HEADING_ROOM) * self.font / 2
        return Rectangle(left, bottom, BAR_WIDTH * self.font, length * self.font)

    def key_positions(self, top: Floats) -> list[tuple[Key, Floats]]:
        """Return the left end of each key's sample, where `top` is the middle of the legend's."""
        left = top[0] - self._legend_width(self.columns) / 2
        found = []
        for column in self.columns:
            for row, key in enumerate(column):
                height = top[1] - self.remark_height - (row + 1 / 2) * ROW * self.font
                found.append((key, np.array([left, height])))
            left += self._legend_width([column]) + COLUMN_GAP * self.font
        return found

    def _legend_width(self, columns: list[list[Key]]) -> float:
        captions = [max(extent(key.caption).width for key in column) for column in columns]
        gaps = (HANDLE + HANDLE_GAP + COLUMN_GAP) * len(columns) - COLUMN_GAP
        return max(0, sum(captions) + gaps) * self.font

    def _letters(self, font: float) -> int:
        return max(1, int(self.width / font / LETTER_WIDTH))
