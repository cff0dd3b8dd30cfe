"""Typesetting words and numbers, and keeping a user's text as plain text."""

import math
import re
from collections.abc import Iterable, Sequence
from fractions import Fraction
from functools import cache, lru_cache
from typing import Any

RAISED = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
LOWERED = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉", "_")
FONT = "DejaVu Sans"
"""It comes with matplotlib, so a picture is the same everywhere."""
LINE = 1.2
"""The height of a line of text, in font sizes."""
OVER = "\x1f"
"""Ends a row that has a fraction's bar beneath it. `fitted` keeps it out of a user's text."""
_INDEX = r"(?<=[^\W\d_])_?[0-9]+(?![0-9_])"
_REPEAT = re.compile(r"([a-zA-Z][^ *]+?)\1{3,}(?![⁻⁰¹²³⁴⁵⁶⁷⁸⁹₀-₉])")
_POWER = r"\^(-?\d+)"


class Notation:
    """Tells the labels that the library wrote, which may be typeset, from a user's own."""

    def __init__(self, moves: Iterable[str]) -> None:
        letters = {part for move in moves for part in re.split(r"\^-?\d+|[ *]", move) if part}
        if all(re.fullmatch(r"([^\W\d_](_?\d+)?)+", letter) for letter in letters):
            letters |= {one for each in letters for one in re.findall(r"[^\W\d_](?:_?\d+)?", each)}
        self._in_use = bool(letters)
        either = "|".join(map(re.escape, sorted(letters | {"e"}, key=len, reverse=True)))
        self._word = re.compile(rf"((?>{either})(?:{_POWER})?[ *]?)+")

    def wrote(self, label: str) -> bool:
        """Return whether `label` is a word in the moves' generators, a tuple or a number."""
        return bool(self._word.fullmatch(label) or re.fullmatch(r"[(\[].*[)\]]|-?\d+", label))

    def typeset(self, label: str) -> str:
        """Return a word with raised powers, or a tuple or matrix in brief; else `label` itself.

        >>> notation = Notation(["a", "s1"])
        >>> [notation.typeset(label) for label in ("a^-1s1", "[2 0 1]", "x^2")]
        ['a⁻¹s₁', '201', 'x^2']
        """
        if not self._in_use:  # With no moves, the graph and all its labels are the user's.
            return label
        if self._word.fullmatch(label):
            label = re.sub(_POWER, lambda match: match[1].translate(RAISED), label)
            label = re.sub(_INDEX, lambda match: match[0].translate(LOWERED), label)
            return _REPEAT.sub(_as_power, label) if 12 <= len(label) <= 400 else label
        if re.fullmatch(r"\[\w( \w)+\]", label):
            return label[1:-1].replace(" ", "")
        if re.fullmatch(r"\[[-\d/ ;]+\]|\(-?\d+(, -?\d+)*,?\)|-\d+", label):
            return label.strip("[(,)]").replace("; ", "\n").replace(", ", ",").replace("-", "−")
        return label


def _as_power(repeat: re.Match[str]) -> str:
    return f"({repeat[1]})" + str(len(repeat[0]) // len(repeat[1])).translate(RAISED)


def fitted(text: object, width: int = 32, lines: int = 4) -> str:
    """Return printable text of a size that a picture can hold."""
    rows = str(text).split("\n")
    rows = rows if len(rows) <= lines else [*rows[: lines - 1], "…"]
    rows = [row if len(row) <= width else f"{row[: width - 9]}…{row[-8:]}" for row in rows]
    return "\n".join("".join(c if c.isprintable() else " " for c in row) for row in rows)


def stacked(*texts: str) -> str:
    """Return the texts that are not empty, one above another."""
    return "\n".join(filter(None, texts))


def numerals(values: Sequence[Any]) -> list[str]:
    """Write numbers alike: short fractions exactly, and the rest to the same decimal place.

    >>> numerals([Fraction(1, 6), -math.inf, math.nan]), numerals([-12.345, 0.5])
    (['1/6', '−∞', '?'], ['−12.3', '0.5'])
    """
    finite = [float(value) for value in values if math.isfinite(value)]
    largest = max(map(abs, finite), default=0) or 1
    spread = (max(finite) - min(finite) if finite else 0) or largest
    # Three figures of the largest, or more where the values differ only after those.
    scale = min(largest, max(10 * spread, largest / 1e3))
    places = max(0, 2 - math.floor(math.log10(scale * (1 + 1e-9))))
    while places and all(abs(round(x, places - 1) - x) < 1e-6 * largest for x in finite):
        places -= 1
    exact = not is_rounded(values)

    def write(value: Any) -> str:
        if not math.isfinite(value):
            return "?" if math.isnan(value) else "∞" if value > 0 else "-∞"
        if isinstance(value, Fraction) and exact:
            return str(value)
        if largest >= 1e7 or places > 6:
            return f"{float(value):.3g}"
        return f"{float(value):z.{places}f}" if value else "0"

    return [write(value).replace("-", "−") for value in values]


def is_rounded(values: Sequence[Any]) -> bool:
    """Return whether there are fractions too long to write. Fewer values leave room for more."""
    limit = 10**7 if len(values) <= 30 else 10**4
    fractions = [value for value in values if isinstance(value, Fraction)]
    return any(max(abs(each.numerator), each.denominator) >= limit for each in fractions)


def upright_fraction(numeral: str) -> str:
    """Return a long fraction with its numerator over its denominator, or else `numeral` itself."""
    return numeral.replace("/", f"{OVER}\n") if len(numeral) > 7 else numeral


def literal(text: str) -> dict[str, Any]:
    """Return the properties under which matplotlib shows `text` as it stands."""
    fonts = dict.fromkeys([FONT, *(_font_for(sign) for sign in text if not sign.isascii())])
    return {"fontfamily": list(fonts), "parse_math": False, "usetex": False}


@lru_cache(maxsize=4096)
def extent(text: str) -> complex:
    """Return the width and height of `text`, in font sizes."""
    if not text:
        return 0
    rows = text.replace(OVER, "").split("\n")
    return complex(max(sum(map(_advance, row)) for row in rows), LINE * len(rows))


@cache
def _advance(sign: str) -> float:
    from matplotlib.ft2font import LoadFlags

    font = _font(_font_for(sign))
    if not font.get_char_index(ord(sign)):
        return 1.15
    font.set_size(100, 72)
    return float(font.load_char(ord(sign), LoadFlags.NO_HINTING).linearHoriAdvance / 65536 / 100)


@cache
def _font_for(sign: str) -> str:
    """Return the usual font if it has `sign`, or else an installed one that does."""
    from matplotlib.font_manager import fontManager, get_font

    if _font(FONT).get_char_index(ord(sign)):
        return FONT
    for entry in sorted(fontManager.ttflist, key=lambda entry: entry.name):
        if "Last Resort" not in entry.name and get_font(entry.fname).get_char_index(ord(sign)):
            return str(entry.name)
    return FONT


def _font(name: str) -> Any:
    from matplotlib.font_manager import FontProperties, findfont, get_font

    return get_font(findfont(FontProperties(family=[name])))
