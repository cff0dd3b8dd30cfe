"""A reader's place among the tokens of a text, and the errors that point there."""

import re
from collections.abc import Iterator, Sequence
from typing import NoReturn

from cayley.words.notation import SourceText, plain
from cayley.words.tokens import Token
from solvers.support.errors import InputError, shorten, unknown

__all__ = ["Cursor"]

LONGEST_NAME = 200
"""How much of an unknown name is looked at for the nearest match."""


class Cursor:
    """Holds only the last token and the next two, so that long text takes no more memory."""

    def __init__(self, source: SourceText, tokens: Iterator[Token]) -> None:
        self.source = source
        self._tokens = tokens
        self.next = next(tokens)
        self.after_next = next(tokens)
        self.last = self.next
        self.before_last = self.next

    def advance(self) -> Token:
        """Move past the next token, and return it."""
        self.before_last = self.last
        self.last = self.next
        self.next = self.after_next
        self.after_next = next(self._tokens)
        return self.last

    def take(self, *kinds: str) -> bool:
        """Move past the next token if it is of one of these kinds, and return whether it was."""
        found = self.next.kind in kinds
        if found:
            self.advance()
        return found

    def since(self, start: int) -> str:
        """Return the text from `start` up to the next token."""
        return self.source.text[start : self.next.place].strip()

    def touching(self) -> bool:
        """Return whether there is no space before the next token."""
        return self.last.place + len(self.last.text) == self.next.place

    def after_line_break(self) -> bool:
        return self.source.text.find("\n", self.last.place, self.next.place) >= 0

    def unexpected(self, wanted: str) -> NoReturn:
        token = self.next
        if self.source.text.startswith("..", token.place):
            self.source.fail(token.place, "Dots cannot be filled in", "Write it out in full.")
        command = re.compile(r"\\[a-zA-Z]+").match(self.source.text, token.place)
        found = command[0] if command else token.text
        seen = repr(shorten(found)) if found else "nothing"
        self.source.fail(token.place, f"Expected {wanted} but found {seen}")

    def two_readings(self, place: int, one: str, other: str) -> NoReturn:
        advice = f"It could mean {shorten(one)} or {shorten(other)}. Write the one you mean."
        self.source.fail(place, "Text with two readings", advice)

    def unknown_generator(self, start: int, names: Sequence[str]) -> NoReturn:
        """Raise for the name at `start`, taken to be shaped like the declared ones."""
        text = self.source.text
        if not all(re.fullmatch(r"\w_?\d*", plain(name)) for name in names):
            pattern = r"\w+"
            while text[start - 1 : start].isalpha() or text[start - 1 : start] == "_":
                start -= 1
        elif any(len(name) > 1 for name in names):
            pattern = r"\w_?\d*"
        else:
            pattern = r"\w(?:_\d+)?"
        name = re.findall(pattern, text[start : start + LONGEST_NAME])[0]
        error = unknown("generator", name, names, self.source.where)
        raise InputError(f"{error}{self.source.pointer(start)}")
