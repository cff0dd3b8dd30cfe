"""Finding the generators and the relations in a text, whatever else was pasted with them."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from cayley.words.notation import SourceText, plain
from cayley.words.syllables import Word

__all__ = ["CLOSERS", "SHAPE", "Outline", "read_names", "read_outline"]

CLOSERS = {"(": ")", "[": "]", "{": "}"}
SHAPE = "A presentation looks like <a, b | a^2, b^3, (ab)^5>."
FIRST_MATHEMATICAL_LETTER = "\u2100"
"""From here on, letters are only fonts of others."""

_BAR = re.compile("[|:;]")
_NAME_OR_STRAY = re.compile(r"([^\W\d][\w\u0300-\u036f]*(?:\.[0-9]+)?'*)|[^\s,{}]")
_SET = re.compile(r"\s*\{((?:[^{}]++|\{[^{}]*+\})*+)\}\s*")


class Outline(NamedTuple):
    """Where the parts of a presentation stand in its plain text."""

    names: tuple[str, ...]
    relations: range
    aliases: Mapping[str, Word] = {}
    """What else a program calls the generators, such as F.1."""
    definitions: Sequence[tuple[str, range]] = ()
    """The words that a program names on the way, in order."""


def read_outline(source: SourceText) -> Outline:
    """Return the names that a presentation declares, and where its relations stand."""
    inside = _inside(source)
    bar = _BAR.search(source.text, inside.start, inside.stop)
    if not bar:
        return Outline(read_names(source, inside), range(inside.stop, inside.stop))
    names = read_names(source, range(inside.start, bar.start()))
    in_braces = _SET.fullmatch(source.text, bar.end(), inside.stop)
    if in_braces:
        return Outline(names, range(*in_braces.span(1)))
    return Outline(names, range(bar.end(), inside.stop))


def _inside(source: SourceText) -> range:
    """Return what lies between the presentation's brackets, having checked what lies outside."""
    opening = source.text.rfind("<")
    closing = source.text.rfind(">")
    if opening < 0 and closing < 0:
        return _without_angles(source)
    if opening < 0:
        source.fail(0, "Expected '<'", SHAPE)
    if closing < opening:
        source.fail(len(source.text.rstrip()), "Expected '>'", SHAPE)
    _check_title(source, opening)
    tail = source.text[closing + 1 :].lstrip(" \t\r\n}.,;\"'`")
    if tail and tail[0] != "=":
        source.fail(len(source.text) - len(tail), "Unexpected text after '>'", SHAPE)
    return range(opening + 1, closing)


def _without_angles(source: SourceText) -> range:
    text = source.text
    start = len(text) - len(text.lstrip())
    stop = len(text.rstrip(" \t\r\n."))
    if not _BAR.search(text):
        source.fail(start, "Expected '<'", SHAPE)
    if CLOSERS.get(text[start]) == text[stop - 1]:
        return range(start + 1, stop - 1)
    return range(start, stop)


def _check_title(source: SourceText, opening: int) -> None:
    """Allow "G =", "Group", or the rendered copy that Wikipedia pastes before its LaTeX."""
    title = re.split("[=:]", source.text[:opening])[-1]
    is_copy = source.written.count("\\displaystyle") == 1 and re.search(r">[\s.,]*\{\s*$", title)
    if not is_copy and not re.fullmatch(r"[\w\s{\"'`]*", title):
        source.fail(opening - len(title.lstrip()), "Unexpected text before '<'", SHAPE)


def read_names(source: SourceText, span: range) -> tuple[str, ...]:
    """Return the generators that are listed in a span of the text."""
    names: list[str] = []
    for match in _NAME_OR_STRAY.finditer(source.text, span.start, span.stop):
        if not match[1]:
            has_dots = source.text.startswith("..", match.start())
            advice = "List them all, without dots." if has_dots else SHAPE
            source.fail(
                match.start(), f"Expected a generator's name but found {match[0]!r}", advice
            )
        names.append(match[1])
    if not names:
        source.fail(span.start, "Expected a generator's name", SHAPE)
    # A name keeps the user's own form, such as σ₁, unless that is LaTeX or a mathematical font.
    written = re.findall(r"(?<![\w\\])\w+", source.written[: source.written_place(span.stop)])
    own_form = {plain(name): name for name in written if max(name) < FIRST_MATHEMATICAL_LETTER}
    own_form |= {name: name for name in written}
    return tuple(own_form.get(name, name) for name in names)
