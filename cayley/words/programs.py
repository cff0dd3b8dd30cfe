"""Presentations as they are defined in GAP, Magma, Sage and SymPy. Nothing is ever run."""

import re
from typing import NoReturn

from cayley.words.notation import SourceText
from cayley.words.outline import SHAPE, Outline, read_names
from cayley.words.statements import (
    Statement,
    bracketed,
    is_query,
    listed,
    read_statements,
    without_replies,
)
from cayley.words.syllables import Word, product

__all__ = ["defines_a_monoid", "is_program", "read_program"]

_PROGRAM = re.compile(
    r"(?:Free(?:Group|Monoid|Semigroup)|free_group)\s*\( | :=\s*Group\s*<[^>]*>\s*;\s*\S",
    re.VERBOSE,
)
"""Magma's G := Group<…> is a presentation as it stands, unless more follows."""
_FREE = re.compile(
    r"""(?P<kind>Free(?:Group|Monoid|Semigroup)|free_group) \s*
    \( (?P<arguments>[\w\s,="'\[\]]*) \) (?:\[0\])?""",
    re.VERBOSE,
)
_MAGMA_GROUP = re.compile(r"Group\s*<(?P<names>[^|]*)\|(?P<relations>[^>]*)>")
_MAGMA_QUOTIENT = re.compile(r"quo\s*<\s*(?P<free>\w+)\s*\|\s*(?P<relations>[^<>]*?)\s*>")
_QUOTIENTS = [
    re.compile(pattern, re.DOTALL)
    for pattern in (
        r"(?P<free>\w+)\s*/\s*(?P<relations>.*)",
        r"(?P<free>\w+)\.quotient\(\s*(?P<relations>.*\S)\s*\)",
        r"(?:FactorGroup)?FpGroup(?:ByRels)?\(\s*(?P<free>\w+)\s*,\s*(?P<relations>.*\S)\s*\)",
    )
]
_SIZE = re.compile(r"(?:Size|Order)\s*\(\s*(\w+\s*/.*\S)\s*\)", re.DOTALL)
_PARSE_RELATORS = re.compile(r'ParseRelators\s*\([^"]*"([^"]*)"\s*\)')
_GENERATORS_OF = r"(?:GeneratorsOf\w+\(\s*{0}\s*\)|{0}\.gen(?:erator)?s(?:\(\))?)"
"""With the group's variable filled in, matches the list of its generators."""


def is_program(text: str) -> bool:
    """Return whether a presentation's text is a program."""
    return bool(_PROGRAM.search(text))


def defines_a_monoid(text: str) -> bool:
    """Return whether a text is a program that presents a monoid."""
    return bool(re.search(r"FreeMonoid\s*\(", text))


def read_program(source: SourceText, invertible: bool) -> Outline:
    """Return the outline of the one group or monoid that a program defines."""
    source.text = without_replies(source.text)
    program = _PresentationReader(source, invertible)
    for statement in read_statements(source.text):
        if not program.read(statement):
            source.fail(
                statement.start, "This statement cannot be read", f"No code is run. {SHAPE}"
            )
    return program.outline()


class _PresentationReader:
    """What the statements so far have defined. Each reader returns whether it knew the form."""

    def __init__(self, source: SourceText, invertible: bool) -> None:
        self.source = source
        self.invertible = invertible
        self.names: tuple[str, ...] = ()
        self.free = ""
        self.is_python = False
        """Sage and SymPy count generators from 0, and GAP and Magma from 1."""
        self.quotient = ""
        self.relations: range | None = None
        self.lists: dict[str, range] = {}
        self.generator_lists: list[str] = []
        self.aliases: dict[str, Word] = {}
        self.definitions: dict[str, range] = {}

    def read(self, statement: Statement) -> bool:
        if statement.sign and self._match("[0-9]+", statement.value):
            advice = f"Write the number itself wherever {statement.targets} stands."
            self.source.fail(statement.start, "A parameter cannot be filled in", advice)
        if not self.names:
            is_start = self._read_free(statement) or self._read_magma_group(statement)
            return is_start or is_query(self.source.text, statement, set())
        if self.relations is not None:
            variables = {self.free, self.quotient, *self.names, *self.lists, *self.definitions}
            asks = is_query(self.source.text, statement, variables | set(self.aliases))
            return asks or self._names_generators_again(statement)
        return (
            self._read_quotient(statement)
            or self._read_generators(statement)
            or self._read_list(statement)
            or self._asks_about_the_free_group(statement)
            or self._read_definition(statement)
        )

    def outline(self) -> Outline:
        if not self.names:
            self.source.fail(0, "Expected a generator's name", SHAPE)
        if self.relations is None and (len(self.lists) > 1 or "" in self.lists):
            self.source.fail(len(self.source.text), "Expected the quotient by one of the lists")
        relations = self.relations
        if relations is None:  # A lone list can only be the relations.
            relations = next(iter(self.lists.values()), range(0))
        if not self.invertible:
            self._equate_pairs(relations)
        for span in relations, *self.definitions.values():
            self._add_numbered_aliases(span)
        return Outline(self.names, relations, self.aliases, list(self.definitions.items()))

    def _match(self, pattern: re.Pattern[str] | str, span: range) -> re.Match[str] | None:
        return re.compile(pattern).fullmatch(self.source.text, span.start, span.stop)

    def _text(self, span: range) -> str:
        return self.source.text[span.start : span.stop]

    def _read_free(self, statement: Statement) -> bool:
        free = self._match(_FREE, statement.value)
        if not free:
            return False
        self._check_kind(free["kind"], free.start())
        self.is_python = statement.sign == "="
        self.free, *bound = re.findall(r"\w+", statement.targets) or ["last"]
        arguments = re.findall(r"\w++(?!\s*=)", free["arguments"])
        if not bound and arguments and re.fullmatch("[0-9]{1,4}", arguments[0]):
            arguments = self._numbered(int(arguments[0]), arguments[1:])
        self.names = tuple(bound or arguments)
        return bool(self.names) and not any(name[0].isdigit() for name in self.names)

    def _check_kind(self, kind: str, place: int) -> None:
        if kind == "FreeSemigroup":
            advice = "Use FreeMonoid, which adds an identity to start from."
            self.source.fail(place, "A semigroup cannot be read", advice)
        if self.invertible == (kind == "FreeMonoid"):
            wanted = "monoid" if self.invertible else "presentation"
            self.source.fail(place, f"{kind} cannot be read here", f"Use cayley.{wanted}.")

    def _numbered(self, rank: int, given: list[str]) -> list[str]:
        """Return the names that FreeGroup(2), FreeGroup(2, "x") or FreeGroup(2, "a,b") makes."""
        if len(given) > 1:
            return given
        if self.is_python:
            stem = given[0] if given else "x"
            return [f"{stem}{number}" for number in range(rank)]
        usual = "f" if self.invertible else "m"
        return [f"{given[0] if given else usual}{number}" for number in range(1, rank + 1)]

    def _read_magma_group(self, statement: Statement) -> bool:
        group = self._match(_MAGMA_GROUP, statement.value)
        if group:
            self.names = read_names(self.source, range(*group.span("names")))
            self._set_quotient(statement, range(*group.span("relations")))
            self.free = self.quotient
        return bool(group)

    def _read_quotient(self, statement: Statement) -> bool:
        size = self._match(_SIZE, statement.value)
        value = range(*size.span(1)) if size else statement.value
        for pattern in _MAGMA_QUOTIENT, *_QUOTIENTS:
            quotient = self._match(pattern, value)
            if not quotient or quotient["free"] != self.free:
                continue
            span = range(*quotient.span("relations"))
            if pattern is _MAGMA_QUOTIENT:
                self._set_quotient(statement, self.lists.get(self._text(span), span))
            else:
                self._set_quotient(statement, self._list(span))
            return self.relations is not None
        return False

    def _set_quotient(self, statement: Statement, relations: range | None) -> None:
        self.quotient = (re.findall(r"\w+", statement.targets) or ["last"])[0]
        self.relations = relations

    def _list(self, span: range) -> range | None:
        """Return where the items of a list stand, be it written out, named or to be parsed."""
        parsed = self._match(_PARSE_RELATORS, span)
        if parsed:
            return range(*parsed.span(1))
        if self._text(span) in self.lists:
            return self.lists[self._text(span)]
        inside = bracketed(self.source.text, span, "[{")
        if inside is None and self.is_python:
            inside = bracketed(self.source.text, span, "(")
        return inside

    def _read_list(self, statement: Statement) -> bool:
        items = self._list(statement.value)
        if items is not None and not statement.sign:  # Most likely a reply. It names nothing.
            self.lists[""] = range(0)
            return True
        if items is None or not statement.targets.isidentifier():
            return False
        if self._text(statement.value).startswith("(") and "," not in self._text(items):
            return False  # A word in brackets.
        self.lists[statement.targets] = items
        return True

    def _read_generators(self, statement: Statement) -> bool:
        """Read L := GeneratorsOfGroup(F), or a, b = F.gens()."""
        if not statement.sign or not self._match(_GENERATORS_OF.format(self.free), statement.value):
            return False
        if statement.targets.isidentifier():
            self.generator_lists.append(statement.targets)
            return True
        names = re.findall(r"\w+", statement.targets)
        self.aliases |= {name: ((number, 1),) for number, name in enumerate(names)}
        return len(names) == len(self.names)

    def _asks_about_the_free_group(self, statement: Statement) -> bool:
        """A statement that mentions a list may change it, as Add does."""
        value = self._text(statement.value)
        if not statement.sign and value.isidentifier():
            return True
        changes_a_list = not self.lists.keys().isdisjoint(re.findall(r"\w+", value))
        return not changes_a_list and is_query(self.source.text, statement, {self.free})

    def _read_definition(self, statement: Statement) -> bool:
        """Read a := F.1, or c := a*b."""
        name = statement.targets
        if not name.isidentifier() or name in self.definitions or self.lists.get(name):
            return False
        if any(re.search(rf"\b{name}\b", self._text(items)) for items in self.lists.values()):
            return False  # The list took the name's earlier meaning.
        self.definitions[name] = statement.value
        return bool(self._match(r"[\w\s.,*/^()\[\]{}+-]+", statement.value))

    def _names_generators_again(self, statement: Statement) -> bool:
        """Pass over a := G.1, which has no bearing on G."""
        generators = _GENERATORS_OF.format(self.quotient)
        pattern = rf"{generators}(?:\[\d+\])?|{self.quotient}\.(?:\d+|gen\(\d+\))"
        return bool(self._match(pattern, statement.value))

    def _add_numbered_aliases(self, span: range) -> None:
        """Give a meaning to each F.1, F.gen(0), L[1] and Sage's F([1, -2]) in a span."""
        lists = "|".join([_GENERATORS_OF.format(self.free), *self.generator_lists])
        numbered = re.compile(
            rf"\b(?:{self.free}\.(\d{{1,9}})|{self.free}\.gen\((\d{{1,9}})\)"
            rf"|(?:{lists})\[(\d{{1,9}})\]|{self.free}\(\[(?P<letters>[-\d, ]*)\]\))"
        )
        for match in numbered.finditer(self.source.text, span.start, span.stop):
            if match[0] in self.aliases:
                continue
            if match["letters"] is None:
                number = int(match[match.lastindex or 0]) - (not self.is_python)
                letters = [(number, 1)]
            else:  # These count from 1 even in Sage, so that a sign can mark an inverse.
                signed = map(int, re.findall(r"-?\d{1,9}", match["letters"]))
                letters = [(abs(n) - 1, 1 if n > 0 else -1) for n in signed]
            if not all(0 <= number < len(self.names) for number, _ in letters):
                self._refuse_number(match)
            self.aliases[match[0]] = product([tuple(letters)])

    def _refuse_number(self, match: re.Match[str]) -> NoReturn:
        if self.is_python:
            advice = "With = this is Sage, which counts from 0. GAP and Magma assign with :=."
        else:
            advice = "With := this is GAP or Magma, which count from 1. Sage assigns with =."
        self.source.fail(match.start(), f"There is no generator {match[0]}", advice)

    def _equate_pairs(self, relations: range) -> None:
        """Rewrite each [u, v] of a monoid as u = v, keeping every character's place."""
        characters = list(self.source.text)
        for item in listed(self.source.text, relations):
            pair = bracketed(self.source.text, item, "[(")
            sides = listed(self.source.text, pair or range(0))
            if len(sides) == 2:
                characters[item.start] = characters[item.stop - 1] = " "
                characters[self.source.text.index(",", sides[0].stop)] = "="
        self.source.text = "".join(characters)
