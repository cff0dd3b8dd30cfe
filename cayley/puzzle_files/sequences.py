"""Moves that a file derives from others, in cubers' notation.

sequence = unit, then more units
unit     = move, (sequence), [sequence: sequence] or [sequence, sequence], then an amount
amount   = nothing, n, ' or n'

Here [A: B] is A B A' and [A, B] is A B A' B', unlike in our own words.
"""

import re
from collections.abc import Mapping

import numpy as np

from cayley.groups.permutation.arithmetic import invert, map_power
from solvers.support.errors import InputError, shorten, unknown
from solvers.support.numbers import Ints

__all__ = ["with_derived"]

_TOKEN = re.compile(r"[^\s()\[\]:,]+|[)\]]\d{0,9}'?|\S")
_AMOUNT = re.compile(r"(.+?)(\d{0,9})('?)$")
_ENDS = ")]:,"


def with_derived(basic: Mapping[str, Ints], derived: Mapping[str, str]) -> dict[str, Ints]:
    """Return the basic moves and then the derived ones, which may use each other in any order."""
    for name in derived:
        if name in basic:
            raise InputError(f"The move {name} is defined twice.")
    moves = _Derivation(basic, derived)
    try:
        return {name: moves.named(name) for name in [*basic, *derived]}
    except RecursionError:
        raise InputError("The derived moves are nested too deeply.") from None


class _Derivation:
    """Works out each derived move when it is first needed."""

    def __init__(self, basic: Mapping[str, Ints], derived: Mapping[str, str]) -> None:
        self.known = dict(basic)
        self.derived = derived
        self.identity = np.arange(len(next(iter(basic.values()))), dtype=np.int32)
        self.unfinished: list[str] = []

    def named(self, name: str) -> Ints:
        if name in self.known:
            return self.known[name]
        if name in self.unfinished:
            raise InputError(f"The move {name} is derived from itself.")
        self.unfinished.append(name)
        tokens = _TOKEN.findall(self.derived[name])[::-1]
        self.known[name] = self._sequence(tokens)
        if tokens:
            raise self._unreadable()
        self.unfinished.pop()
        return self.known[name]

    def _sequence(self, tokens: list[str]) -> Ints:
        """Read units from the end of `tokens`, which is the start of the text."""
        images: Ints = self.identity
        while tokens and tokens[-1][0] not in _ENDS:
            images = self._unit(tokens)[images]
        return images

    def _unit(self, tokens: list[str]) -> Ints:
        token = tokens.pop()
        if token not in ("(", "["):
            return self._move(token)
        images = self._sequence(tokens)
        if token == "[":
            sign = self._expect(tokens, ":,")
            inner = self._sequence(tokens)
            images = invert(images)[inner[images]]
            if sign == ",":
                images = invert(inner)[images]
        closing = self._expect(tokens, "]" if token == "[" else ")")
        return self._repeated(images, _split_amount(closing)[1])

    def _move(self, token: str) -> Ints:
        if self._is_name(token):
            return self.named(token)
        if token.endswith("'") and self._is_name(token[:-1]):  # A name may end in a digit.
            return invert(self.named(token[:-1]))
        name, amount = _split_amount(token)
        if not self._is_name(name):
            where = f"the derived move {self.unfinished[-1]}"
            raise unknown("move", name, [*self.known, *self.derived], where)
        return self._repeated(self.named(name), amount)

    def _is_name(self, text: str) -> bool:
        return text in self.known or text in self.derived

    def _repeated(self, images: Ints, amount: int) -> Ints:
        return map_power(images, amount) if amount else self.identity

    def _expect(self, tokens: list[str], signs: str) -> str:
        if not tokens or tokens[-1][0] not in signs:
            raise self._unreadable()
        return tokens.pop()

    def _unreadable(self) -> InputError:
        name = self.unfinished[-1]
        return InputError(
            f"The derived move {name}, {shorten(repr(self.derived[name]))}, cannot be read. Check"
            " its brackets."
        )


def _split_amount(token: str) -> tuple[str, int]:
    name, digits, prime = _AMOUNT.findall(token)[0]
    times = int(digits or 1)
    return name, -times if prime else times
