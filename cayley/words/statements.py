"""Cutting a pasted program or session into statements. Nothing is ever run."""

import re
from collections.abc import Iterator
from typing import NamedTuple

__all__ = [
    "Statement",
    "bracketed",
    "is_query",
    "items",
    "listed",
    "read_statements",
    "without_replies",
]

_PROMPT = re.compile(r"[ \t]*(?:gap>|brk>|sage:|>>>|\.\.\.\.?:?(?= )|In \[\d+\]:|>(?= +[^\s;]))")
_COMMENT = re.compile(r"(?:#|//).*")
_REPLY = re.compile(
    r"""\s*(?: <[a-z]+[ ](?:group|monoid)\b | Free[ ]Group[ ]on\b | Finitely[ ]presented\b
    | Defining[ ] | (?:\d+|\+?[Ii]nfinity|true|false|"[^"]*")\s*$ )""",
    re.VERBOSE,
)
"""How the programs answer, for sessions that were pasted without their prompts."""
_ASSIGNMENT = re.compile(r"([\w\s,.<>()\[\]]++)(:?=)\s*")
_BREAK = re.compile(r"[][(){};]|(?<=[^\s,=/*^|<+-])[ \t\r]*+\n\s*+(?=[^\W\d]|[\w\s,()\[\]]++=)")
"""A bracket, a semicolon, or a line break that follows no operator and comes before a statement."""
_HARMLESS = re.compile(r"(?:from|import|LoadPackage|quit|QUIT|exit|last)\b")
_MAKES_A_GROUP = re.compile(r"/|\bquo|FpGroup\s*\(|\bGroup\s*[(<]")


class Statement(NamedTuple):
    start: int
    targets: str
    """What stands before the assignment sign, if there is one."""
    sign: str
    """ ":=", "=" or nothing."""
    value: range


def without_replies(text: str) -> str:
    """Return `text` with spaces in place of prompts, comments and the program's replies."""
    lines = text.split("\n")
    has_prompts = any(map(_PROMPT.match, lines))
    depth = 0
    kept = []
    for line in lines:
        prompt = _PROMPT.match(line)
        code = _COMMENT.sub(_blank, _PROMPT.sub(_blank, line, count=1) if prompt else line)
        if not prompt and not depth and _is_reply(code, has_prompts):
            code = " " * len(code)
        depth += sum(map(code.count, "([{")) - sum(map(code.count, ")]}"))
        kept.append(code)
    return "\n".join(kept)


def _blank(match: re.Match[str]) -> str:
    return " " * len(match[0])


def _is_reply(line: str, has_prompts: bool) -> bool:
    if _REPLY.match(line):
        return True
    # Copying often misses the first prompt, and a continued line may have none.
    return has_prompts and not _ASSIGNMENT.match(line) and not line.rstrip().endswith((";", "/"))


def read_statements(text: str) -> Iterator[Statement]:
    """Yield the statements of a program that has no prompts, comments or replies."""
    for span in _split(text, range(len(text)), _BREAK):
        assignment = _ASSIGNMENT.match(text, span.start, span.stop)
        if assignment and _is_balanced(assignment[1]):
            value = range(assignment.end(), span.stop)
            yield Statement(span.start, assignment[1].strip(), assignment[2], value)
        else:
            yield Statement(span.start, "", "", span)


def _is_balanced(text: str) -> bool:
    return text.count("(") == text.count(")")


def is_query(text: str, statement: Statement, variables: set[str]) -> bool:
    """Return whether a statement only asks about some of `variables`, or has no bearing."""
    value = text[statement.value.start : statement.value.stop]
    if _MAKES_A_GROUP.search(value):
        return False
    if statement.sign and not re.search(r"^(Size|Order)\b|\.(order|cardinality)\(\)$", value):
        return False
    return bool(_HARMLESS.match(value) or variables.intersection(re.findall(r"\w+", value)))


def listed(text: str, span: range) -> list[range]:
    """Return the items that commas part in a span, outside all brackets."""
    return list(_split(text, span, re.compile(r"[][(){},]")))


def items(text: str) -> list[str]:
    """Return the parts of a text between its commas, or the whole if it has nothing else.

    >>> items("a, [a, b]^2")
    ['a', '[a, b]^2']
    """
    return [text[span.start : span.stop] for span in listed(text, range(len(text)))] or [text]


def bracketed(text: str, span: range, openings: str) -> range | None:
    """Return the inside of a span that is one pair of brackets of these kinds."""
    if not span or text[span.start] not in openings:
        return None
    depth = 0
    for bracket in re.compile(r"[][(){}]").finditer(text, span.start, span.stop):
        depth += 1 if bracket[0] in "([{" else -1
        if not depth:
            return range(span.start + 1, span.stop - 1) if bracket.end() == span.stop else None
    return None


def _split(text: str, span: range, marks: re.Pattern[str]) -> Iterator[range]:
    """Yield the parts of a span between those of the `marks` that are no brackets, nor in any."""
    depth = 0
    start = span.start
    for mark in marks.finditer(text, span.start, span.stop):
        if mark[0] in ("(", "[", "{"):
            depth += 1
        elif mark[0] in (")", "]", "}"):
            depth -= 1
        elif not depth:
            yield from _trimmed(text, start, mark.start())
            start = mark.end()
    yield from _trimmed(text, start, span.stop)


def _trimmed(text: str, start: int, stop: int) -> Iterator[range]:
    part = text[start:stop]
    if part.strip():
        yield range(stop - len(part.lstrip()), start + len(part.rstrip()))
