"""Permutation groups as they are defined in GAP, Magma and Sage, or as <(1 2), (1 2 3)>."""

import re
from typing import NamedTuple, NoReturn, TypeAlias

from cayley.groups.given import default_names
from cayley.groups.permutation.cycles import CYCLES
from cayley.words.statements import (
    Statement,
    bracketed,
    is_query,
    listed,
    read_statements,
    without_replies,
)
from solvers.support.errors import InputError, shorten

__all__ = ["PermutationProgram", "is_permutation_program", "read_permutation_program"]

Written: TypeAlias = str | list[int]
"""Cycles, or a list of images."""
Listing: TypeAlias = list[tuple[str | None, Written]]
"""Permutations, each with its name if it has one."""

_CALL = r"(?:Permutation)?Group(?:(?:With|By)Generators)?\s*"
_MAGMA = r"(?:PermutationGroup|sub)\s*<[^|<>]*\|"
_DEFINES_A_GROUP = re.compile(rf"(?<!\w)(?:{_CALL}\(|{_MAGMA}\s*\(\s*\d)")
_IN_ANGLES = re.compile(r"[^<⟨|]{0,100}?(?:[<⟨]|\\langle)\s*\(\s*\d")
_GROUP = re.compile(
    rf"(?:(?:Size|Order)\s*\(\s*{_CALL}\((.*)\)\s*\)|{_CALL}\((.*?)\)(?:\.order\(\))?"
    rf"|(?:{_MAGMA}|<)(.*)>)",
    re.DOTALL,
)
_NUMBERS = re.compile(r"\s*+\d{1,18}+\s*+(?:,\s*+\d{1,18}+\s*+)*+")
_CONVERSION = re.compile(r"(?:PermList|PermutationGroupElement)\s*\(\s*(.*\S)\s*\)", re.DOTALL)
MOST_PLACES = 1_000_000
"""How far a list of images is filled in to match the other generators."""
ALIKE = "ip"
"""PuzzleGeometry's variable for the sets of identical pieces."""


class PermutationProgram(NamedTuple):
    generators: dict[str, Written]
    base: int
    alike: list[list[int]]
    """The sets of places whose pieces look alike."""


def is_permutation_program(text: str) -> bool:
    """Return whether a text defines a group by permutations, and not by relations."""
    if "Free" in text or "free_group" in text:
        return False
    calls = "Group" in text or "sub" in text  # Much quicker than a pattern, for long relations.
    return bool(_IN_ANGLES.match(text) or (calls and _DEFINES_A_GROUP.search(text)))


def read_permutation_program(text: str) -> PermutationProgram:
    """Return the generators of the group, or of the last list, or else all that are named.

    >>> read_permutation_program("r := (1,2,3);; G := Group(r, (1,2)); Size(G);").generators
    {'r': '(1,2,3)', 'a': '(1,2)'}
    """
    # GAP breaks a long line anywhere, with a backslash.
    reader = _Reader(without_replies(re.sub(r"\\\r?\n", "", text)))
    for statement in read_statements(reader.text):
        reader.read(statement)
    listing = reader.generators()
    if not listing:
        raise InputError("No permutations are defined, as in G := Group((1,2,3), (1,2));")
    taken = {name for name, _ in listing}
    unused = (name for name in default_names() if name not in taken)
    places = [int(place) for _, written in listing for place in re.findall(r"\d+", str(written))]
    base = 0 if 0 in places else 1
    generators: dict[str, Written] = {}
    for name, written in listing:
        if isinstance(written, list):  # These programs let it stop at the last place that moves.
            written = [*written, *range(base + len(written), min(max(places), MOST_PLACES) + 1)]
        generators[name or next(unused)] = written
    return PermutationProgram(generators, base, reader.alike)


class _Reader:
    """What the statements so far have defined."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.named: dict[str, Written] = {}
        self.lists: dict[str, Listing] = {}
        self.group: Listing | None = None
        self.variables: set[str] = set()
        self.alike: list[list[int]] = []

    def generators(self) -> Listing:
        if self.group is not None:
            return self.group
        return [*self.lists.values()][-1] if self.lists else list(self.named.items())

    def read(self, statement: Statement) -> None:
        name = statement.targets
        group = _GROUP.fullmatch(self.text, statement.value.start, statement.value.stop)
        if group:
            self._read_group(range(*group.span(group.lastindex or 0)))
        elif name == ALIKE:
            self.alike = [self._numbers(each) for each in self._items(statement.value)]
        elif self._is_query(statement):
            return
        elif not re.fullmatch(r"\w+", name) or self.group is not None:
            self._refuse(statement.start, "This statement cannot be read. No code is run.")
        elif self.text[statement.value.start : statement.value.start + 1] == "[":
            self.lists[name] = [self._generator(each) for each in self._items(statement.value)]
        else:
            self.named[name] = self._generator(statement.value)[1]
        self.variables.add(name)

    def _is_query(self, statement: Statement) -> bool:
        """Before the group is made, a statement about a list may change it."""
        value = self._text(statement.value)
        if not statement.sign and re.match(r"(?:Size|Order|Print)\s*\(", value):
            return bool(self.variables)
        settled = self.variables if self.group is not None else set()
        return is_query(self.text, statement, settled)

    def _read_group(self, arguments: range) -> None:
        items = listed(self.text, arguments)
        if len(items) == 1 and self._text(items[0]) in self.lists:
            group = self.lists[self._text(items[0])]
        elif len(items) == 1 and self._text(items[0]).startswith("["):
            group = [self._generator(each) for each in self._items(items[0])]
        else:
            group = [self._generator(each) for each in items]
        if self.group not in (None, group):
            self._refuse(arguments.start, "This is a second group. Leave in only one.")
        self.group = group

    def _generator(self, span: range) -> tuple[str | None, Written]:
        text = self._text(span).strip("'\"")
        if text in self.named:
            return text, self.named[text]
        if CYCLES.fullmatch(text):
            return None, text
        conversion = _CONVERSION.fullmatch(self.text, span.start, span.stop)
        if conversion:
            return self._generator(range(*conversion.span(1)))
        inside = bracketed(self.text, span, "[")
        if inside is not None and _NUMBERS.fullmatch(self._text(inside)):
            return None, self._numbers(span)
        cycles = "".join(map(self._text, listed(self.text, inside or range(0))))
        if not CYCLES.fullmatch(cycles):  # Sage lists the cycles of one permutation.
            self._refuse(span.start, "Expected cycles such as (1,2,3)(4,5), or the name of some.")
        return None, cycles

    def _items(self, span: range) -> list[range]:
        inside = bracketed(self.text, span, "[")
        if inside is None:
            self._refuse(span.start, "Expected a list in square brackets.")
        return listed(self.text, inside)

    def _numbers(self, span: range) -> list[int]:
        numbers = self._text(bracketed(self.text, span, "[") or range(0))
        if not _NUMBERS.fullmatch(numbers):
            self._refuse(span.start, "Expected a list of places, such as [1,2,3].")
        return list(map(int, numbers.split(",")))

    def _text(self, span: range) -> str:
        return self.text[span.start : span.stop]

    def _refuse(self, place: int, fault: str) -> NoReturn:
        line = self.text.count("\n", 0, place) + 1
        shown = shorten(self.text[place:].partition("\n")[0].strip())
        raise InputError(f"In line {line}, at {shown!r}: {fault}")
