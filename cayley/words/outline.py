"""Finding the generators and the relations in a text, whatever else was pasted with them.

A few lines of GAP, Magma, Sage or SymPy are matched against the usual statements, and never run.
"""

import re
from typing import NamedTuple

from cayley.words.notation import Text, plain

CLOSERS = {"(": ")", "[": "]", "{": "}"}

_SHAPE = "A presentation looks like <a, b | a^2, b^3, (ab)^5>."
_NAME = r"[^\W\d][\w\u0300-\u036f]*(?:\.[0-9]+)?'*"
_STATEMENT = re.compile(
    r"""(?: (?P<free>\w+) \.? (?:<(?P<bound>[\w\s,]+)> | ,(?P<unpacked>[\w\s,]+))? \s*:?=\s*
            (?:FreeGroup|free_group) \s*\( (?P<listed>[\w\s,"'\[\]]*) \)
        | (?P<alias>\w+) \s*:?=\s* (?P<numbered>\w+\.[0-9]+)
        | AssignGeneratorVariables\(\w+\) | from[ ][\w.]+[ ]import[ ][\w ,*]+ | \#.*
        | (?:\w+ (?:<[\w\s,]+>)? \s*:?=\s*)? quo\s*<\s*\w+\s*\| (?P<magma>[^<>]*) >
        | (?:\w+\s*:?=\s*)? (?:\w+\s*/\s* | FpGroup\(\s*\w+\s*,\s*)? \[ (?P<list>[^;=]*) \] \)?
        | \w+\s*:?=\s* (?:\w+\s*/\s*\w+ | FpGroup\(\s*\w+\s*,\s*\w+\s*\))
    ) [ \t\r]* (?:;|$|(?=\#))""",
    re.VERBOSE | re.MULTILINE,
)
_PROMPT = re.compile(r"^ *(?:gap>|sage:|>>>|>)(?= +[^\s;])", re.MULTILINE)
_NEXT = re.compile(r"[^\s;]")


class Outline(NamedTuple):
    names: tuple[str, ...]
    relations: range
    aliases: dict[str, int]
    """What else the generators are called, such as F.1."""


def outline(text: Text) -> Outline:
    """Return the names that `text` declares, and where its relations stand."""
    if re.search(r"(Free(Group|Monoid|Semigroup)|free_group)\s*\(", text.text):
        return _program(text)
    inside = _inside(text)
    bar = re.compile("[|:;]").search(text.text, inside.start, inside.stop)
    names = _names(text, range(inside.start, bar.start() if bar else inside.stop))
    span = range(bar.end() if bar else inside.stop, inside.stop)
    # Braces round all the relations make them a set.
    as_set = re.compile(r"\s*\{((?:[^{}]|\{[^{}]*\})*+)\}\s*")
    listed = as_set.fullmatch(text.text, span.start, span.stop)
    return Outline(names, range(*listed.span(1)) if listed else span, {})


def _inside(source: Text) -> range:
    """Return what lies between the presentation's brackets, having checked what lies outside."""
    text = source.text
    opening, closing = text.rfind("<"), text.rfind(">")
    if opening < 0 and closing < 0:
        start, stop = len(text) - len(text.lstrip()), len(text.rstrip(" \t\r\n."))
        if not re.search("[|:;]", text):
            source.fail(start, "Expected '<'", _SHAPE)
        wrapped = CLOSERS.get(text[start]) == text[stop - 1]
        return range(start + wrapped, stop - wrapped)
    if opening < 0:
        source.fail(0, "Expected '<'", _SHAPE)
    if closing < opening:
        source.fail(len(text.rstrip()), "Expected '>'", _SHAPE)
    # Before it may stand "G =", "Group", or the rendered copy that Wikipedia pastes with its LaTeX.
    title = re.split("[=:]", text[:opening])[-1]
    copy = source.source.count("\\displaystyle") == 1 and re.search(r">[\s.,]*\{\s*$", title)
    if not copy and not re.fullmatch(r"[\w\s{\"'`]*", title):
        source.fail(opening - len(title.lstrip()), "Unexpected text before '<'", _SHAPE)
    tail = text[closing + 1 :].lstrip(" \t\r\n}.,;\"'`")
    if tail and tail[0] != "=":
        source.fail(len(text) - len(tail), "Unexpected text after '>'", _SHAPE)
    return range(opening + 1, closing)


def _names(source: Text, span: range) -> tuple[str, ...]:
    names: list[str] = []
    for match in re.compile(rf"({_NAME})|[^\s,{{}}]").finditer(source.text, span.start, span.stop):
        if not match[1]:
            dots = source.text.startswith("..", match.start())
            advice = "List them all, without dots." if dots else _SHAPE
            source.fail(
                match.start(), f"Expected a generator's name but found {match[0]!r}", advice
            )
        names.append(match[1])
    if not names:
        source.fail(span.start, "Expected a generator's name", _SHAPE)
    # A name keeps the user's own form, such as σ₁, unless that is LaTeX or a mathematical font.
    spelled = re.findall(r"(?<![\w\\])\w+", source.source)
    written = {plain(name): name for name in spelled if max(name) < "\u2100"}
    own = set(spelled)
    return tuple(name if name in own else written.get(name, name) for name in names)


def _program(source: Text) -> Outline:
    text = source.text = _PROMPT.sub(lambda prompt: " " * len(prompt[0]), source.text)
    names: list[str] = []
    aliases: dict[str, int] = {}
    relations, at = range(0), 0
    while start := _NEXT.search(text, at):
        found = _STATEMENT.match(text, at := start.start())
        again = found and ((found["free"] and names) or (relations and _relations(found)))
        if not found or again or (found["alias"] and found["numbered"] not in aliases):
            source.fail(at, "This statement cannot be read", f"No code is run. {_SHAPE}")
        if found["free"]:
            names = re.findall(r"\w+", found["bound"] or found["unpacked"] or found["listed"])
            if names and re.fullmatch("[0-9]{1,4}", names[0]):  # FreeGroup(2) or FreeGroup(2, "x")
                stem = names[1] if names[1:] else "f"
                names = [f"{stem}{number + 1}" for number in range(int(names[0]))]
            aliases = {f"{found['free']}.{number + 1}": number for number in range(len(names))}
        elif found["alias"]:
            aliases[found["alias"]] = aliases[found["numbered"]]
        relations, at = relations or _relations(found), found.end()
    if not names:
        source.fail(0, "Expected a generator's name", _SHAPE)
    return Outline(tuple(names), relations, aliases)


def _relations(statement: re.Match[str]) -> range:
    return range(*statement.span("magma" if statement["magma"] else "list"))
