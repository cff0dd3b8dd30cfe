"""Measuring text, and keeping a user's text as plain text."""

from functools import cache, lru_cache
from typing import Any, NamedTuple

from matplotlib.cbook import is_math_text
from matplotlib.font_manager import FontProperties, findfont, fontManager, get_font
from matplotlib.ft2font import FT2Font, LoadFlags
from matplotlib.textpath import text_to_path

from solvers.support.errors import InputError, shorten

FONT = "DejaVu Sans"
"""It comes with matplotlib, so a picture is the same everywhere."""
SMALLEST_FONT, LARGEST_FONT = 7.0, 14.0
"""In points. Text that has no room at the smallest size is left out."""
LINE = 1.2
"""The height of a line of text, in font sizes."""
OVER = "\x1f"
"""Ends a row that has a fraction's bar beneath it. `fitted` keeps it out of a user's text."""
LONGEST_NAME, MOST_ROWS, KEPT_END = 32, 4, 8
"""A longer text loses its middle, and keeps so many characters at its end."""
UNKNOWN_WIDTH = 1.15
"""In font sizes: enough for an ideograph in whatever font the reader has."""
MEASURING_SIZE, POINTS_PER_INCH = 100, 72
FIXED_POINT = 1 << 16
"""FreeType's unit of advance."""


class Extent(NamedTuple):
    """The size of some text, in font sizes."""

    width: float
    height: float


def fitted(text: object, width: int = LONGEST_NAME, lines: int = MOST_ROWS) -> str:
    """Return printable text of a size that a picture can hold."""
    rows = str(text).split("\n")
    if len(rows) > lines:
        rows = [*rows[: lines - 1], "…"] if lines > 1 else [" ".join(rows)]
    return "\n".join(_fitted_row(row, width) for row in rows)


def _fitted_row(row: str, width: int) -> str:
    if len(row) > width:
        row = f"{row[: width - KEPT_END - 1]}…{row[-KEPT_END:]}"
    return "".join(sign if sign.isprintable() else " " for sign in row)


def stacked(*texts: str) -> str:
    """Return the texts that are not empty, one above another."""
    return "\n".join(filter(None, texts))


def fonts_for(text: str) -> list[str]:
    """Return the usual font, and then installed ones with the signs of `text` that it lacks."""
    others = (_font_with(sign) for sign in text if not sign.isascii())
    return list(dict.fromkeys([FONT, *filter(None, others)]))


def literal(text: str) -> dict[str, Any]:
    """Return the properties under which matplotlib shows `text` as it stands."""
    return {"fontfamily": fonts_for(text), "parse_math": False, "usetex": False}


def in_usual_font(text: str) -> bool:
    """Return whether the font that comes with matplotlib has every sign of `text`."""
    return all(sign.isascii() or _font_with(sign) == FONT for sign in text)


@lru_cache(maxsize=4096)
def extent(text: str) -> Extent:
    """Return the width and height of plain text."""
    if not text:
        return Extent(0, 0)
    rows = text.replace(OVER, "").split("\n")
    return Extent(max(sum(map(_advance, row)) for row in rows), LINE * len(rows))


def title_extent(title: str) -> Extent:
    """Return the size of a title, in which mathematics stands between dollar signs."""
    font = FontProperties(family=fonts_for(title), size=MEASURING_SIZE)
    widths = []
    for row in title.split("\n"):
        if not is_math_text(row):
            widths.append(extent(row).width)
            continue
        try:
            width, _, _ = text_to_path.get_text_width_height_descent(row, font, ismath=True)
        except ValueError as error:
            reason = str(error).strip().splitlines()[-1]
            raise InputError(
                f"The mathematics in the title {shorten(title)!r} cannot be read: {reason}. "
                r"For a plain dollar sign, write \$."
            ) from None
        widths.append(width / MEASURING_SIZE)
    return Extent(max(widths), LINE * len(widths))


@cache
def _advance(sign: str) -> float:
    name = _font_with(sign)
    if name is None:
        return UNKNOWN_WIDTH
    font = _font(name)
    font.set_size(MEASURING_SIZE, POINTS_PER_INCH)
    glyph = font.load_char(ord(sign), LoadFlags.NO_HINTING)
    return float(glyph.linearHoriAdvance / FIXED_POINT / MEASURING_SIZE)


@cache
def _font_with(sign: str) -> str | None:
    """Return the usual font if it has `sign`, or else an installed one that does."""
    if _font(FONT).get_char_index(ord(sign)):
        return FONT
    for entry in sorted(fontManager.ttflist, key=lambda entry: entry.name):
        if "Last Resort" not in entry.name and get_font(entry.fname).get_char_index(ord(sign)):
            return str(entry.name)
    return None


def _font(name: str) -> FT2Font:
    return get_font(findfont(FontProperties(family=[name])))
