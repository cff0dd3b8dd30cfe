"""Reading the name of a group in its usual spellings: `S4`, `S_4`, `S₄`, `Z_3 × Z_3`."""

import math
import re
import unicodedata
from collections.abc import Callable, Sequence
from difflib import get_close_matches
from functools import partial
from typing import TypeAlias

from cayley.groups.base import Group
from cayley.groups.named.catalogue import EXAMPLES, FAMILIES, NamedFamily
from cayley.groups.named.common import MOST_POINTS, check_range
from cayley.groups.named.infinite import FULL_WALLPAPER_NAMES, WALLPAPER, wallpaper
from cayley.groups.named.products import direct_product
from cayley.words.notation import plain
from cayley.words.statements import bracketed
from solvers.support.errors import InputError, shorten

__all__ = ["is_name", "named_group", "unknown_name"]

Factor: TypeAlias = tuple[Callable[[], Group], int]
"""How to make a group, and its power."""

MOST_NESTED = 100
"""Each bracket and power takes a frame or two of Python's stack."""
LONGEST_NAME = 1000
"""Longer text is no name, and is not worth matching against every family."""
SPELLED_OUT = ("cyclic", "dihedral", "symmetric", "alternating", "dicyclic", "Mathieu", "Coxeter A")
"""Offered as near matches, beside the examples, since most of those are too short to mistype."""

_SIGNS = {
    r"×|⊕|⨯|✕|\\times|\\oplus": " x ",
    r"⋊|\\rtimes": ":",
    r"≀|\\wr": " wr ",
    r"\\widetilde|\\tilde|~": " affine ",
    r"\\mathfrak|\\mathbb|\\mathrm|\\operatorname": "",
}
"""What `plain` would read as in a word, and means something else in a name."""
_NUMBER = re.compile(r"(?:(?<=[(,])-)?\d+|∞|infinity|infty|inf(?!inite)|(?<![a-z])oo")
_NO_MEANING = re.compile(r"(?<![a-z])(?:the|of)(?![a-z])|(?<!dihedral)groups?|[\s_(){},\-]")
_ASSIGNED = re.compile(r"^\s*(?:gap>|sage:)?\s*\w+\s*:?=")
"""What stands before the name in G := SymmetricGroup(4);"""
_PERMUTATIONS = re.compile(r"^\s*Group\s*\(|\[\s*\(")
"""Without its round brackets, Group([(2,3), (3,4)]) would be the Coxeter group [2,3,3,4]."""
_POWER = re.compile(r"(.+)\^\s*[{(]?\s*(\d+)\s*[})]?\s*")


def is_name(text: str) -> bool:
    """Return whether `text` has the form of a name. Its numbers may still be out of range."""
    return _factors(text) is not None


def named_group(text: str) -> Group:
    """Return the group that `text` names, or raise `InputError` with the nearest name."""
    factors = _factors(text)
    if factors is None:
        raise unknown_name(text)
    check_range(sum(times for _, times in factors), "The number of factors", 1, MOST_POINTS)
    groups = [[build() for _ in range(times)] for build, times in factors if times]
    if len(groups) == len(groups[0]) == 1:
        return groups[0][0]
    name = " × ".join(_power_name(copies) for copies in groups)
    return direct_product([group for copies in groups for group in copies], name)


def _power_name(copies: list[Group]) -> str:
    return f"{copies[0].name}^{len(copies)}" if len(copies) > 1 else f"{copies[0].name}"


def _factors(text: str) -> list[Factor] | None:
    """Return the direct factors that a name lists, or None if one of them is unknown."""
    if len(text) > LONGEST_NAME:
        return None
    text = _ASSIGNED.sub("", text)
    if _PERMUTATIONS.search(text):
        return None
    text = unicodedata.normalize("NFD", text).replace("\u0303", "~")
    for sign, meaning in _SIGNS.items():
        text = re.sub(sign, meaning, text)
    text = plain(text).lower().replace("ς", "σ").replace(" affine ", "~")
    if max(text.count("("), text.count("^")) > MOST_NESTED:
        return None
    return _product(text.strip().rstrip(".;"), 1)


def _product(text: str, times: int) -> list[Factor] | None:
    factors = []
    part = ""
    for piece in re.split(r"(?<!co)x", text):
        part += piece
        if part.count("(") > part.count(")"):  # This x is within brackets.
            part += "x"
            continue
        found = _power(part.strip(), times)
        if found is None:
            return None
        factors += found
        part = ""
    return None if part else factors


def _power(text: str, times: int) -> list[Factor] | None:
    power = _POWER.fullmatch(text)
    if power:
        return _power(power[1].strip(), times * int(power[2]))
    if bracketed(text, range(len(text)), "("):
        return _product(text[1:-1], times)
    build = _builder(text)
    return None if build is None else [(build, times)]


def _builder(part: str) -> Callable[[], Group] | None:
    symbol = re.sub("^wallpaper|wallpaper$", "", _NO_MEANING.sub("", part))
    symbol = FULL_WALLPAPER_NAMES.get(symbol, symbol)
    if symbol in WALLPAPER:
        return partial(wallpaper, symbol)
    part = re.sub(r",\s+", ",", part)
    numbers = [int(n) if n[-1].isdigit() else math.inf for n in _NUMBER.findall(part)]
    outline = _NO_MEANING.sub("", _NUMBER.sub("#", part))
    for family in FAMILIES:
        if re.fullmatch(family.outline, outline):
            arguments = _arguments(family, numbers)
            if arguments is not None:
                return partial(family.build, *arguments)
    return None


def _arguments(family: NamedFamily, numbers: Sequence[int | float]) -> Sequence[int | float] | None:
    """Return the numbers that choose a member of the family, or None if they do not suit it."""
    if math.inf in numbers and not family.takes_infinity:
        return None
    if family.numbers is None:
        return numbers
    pairs = list(zip(numbers, family.numbers, strict=False))
    if any(fixed not in (None, number) for number, fixed in pairs):
        return None
    return [number for number, fixed in pairs if fixed is None]


def unknown_name(text: str) -> InputError:
    """Return the error for text that names no group, with the nearest name."""
    message = f"Unknown group {shorten(repr(text))}."
    nearest = _nearest(text[:LONGEST_NAME])
    if "*" in text and is_name(text.replace("*", " x ")):
        message += " A direct product is written with x. For a free product, give a presentation."
    elif nearest and nearest != text:
        message += f" Did you mean {nearest!r}?"
    return InputError(
        f"{message} A group is a name, such as S4, D6, Q8, SL(2,3), Coxeter H3, p6m or C2 x A4; a"
        " presentation, such as <a, b | a^2, b^3, (ab)^5>; or permutations, such as"
        " Group((1,2), (1,2,3))."
    )


def _nearest(text: str) -> str | None:
    """Return `text` with each unknown factor replaced by a like name, if all have one."""
    parts = [part.strip() for part in re.split(r"\sx\s|×", text)]
    repaired = [part if is_name(part) else _nearest_factor(part) for part in parts]
    return None if None in repaired else " x ".join(filter(None, repaired))


def _nearest_factor(text: str) -> str | None:
    """Prefer a name with the user's own numbers."""
    numbers = re.findall(r"\d+", text)
    names = [*EXAMPLES, *(f"{word} 4" for word in SPELLED_OUT)]
    renumbered = [_with_numbers(name, numbers) for name in names]
    by_letters = {_letters(name): name for name in [*names, *filter(is_name, renumbered)]}
    near = get_close_matches(_letters(text), by_letters, n=1)
    return by_letters[near[0]] if near else None


def _with_numbers(name: str, numbers: list[str]) -> str:
    template, found = re.subn(r"\d+", "{}", name)
    return template.format(*numbers) if found == len(numbers) else name


def _letters(name: str) -> str:
    return _NO_MEANING.sub("", name.lower())
