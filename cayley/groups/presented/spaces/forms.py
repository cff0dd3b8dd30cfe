"""Spaces whose states are normal forms: one word, as text, for each element."""

from abc import abstractmethod
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import accumulate
from typing import Any

import numpy as np

from cayley.groups.base import State
from cayley.groups.presented.problem import (
    LetterCodes,
    WordProblem,
    as_text,
    as_word,
    inverse_letter,
)
from cayley.groups.presented.spaces.stepping import FormWorkspace
from cayley.groups.presented.spaces.words import WordSpace
from cayley.limits import LIMITS
from cayley.orbits.machines import WORD_BITS
from cayley.orbits.packing import Codec, Packable, lay_out
from cayley.words.syllables import Word, length
from solvers.support.errors import LimitError
from solvers.support.numbers import Ints

_FREE_STEPS = 50
"""The steps for each letter of a move that a search in Python is not charged for."""
_PYTHON_SLOWDOWN = 200
"""A step in Python uses this much of the fuel of a compiled one."""
_WIDEST_FIRST_KEY = 4
"""Keys start wide enough for the radius, if this many words are, or else with one word."""


class NormalFormSpace(WordSpace, Packable):
    """A state is text in the letters of `codes`, which are in the order that picks the forms."""

    shortest = True
    """Whether a normal form is as short as any word for its element."""

    def __init__(self, problem: WordProblem, letters: str) -> None:
        self.alphabet = problem.alphabet
        self.origin = problem.origin
        self.codes = LetterCodes(letters)

    @abstractmethod
    def extend(self, form: str, letters: str) -> tuple[str, int]:
        """Return the normal form of a normal form and more letters, and the steps that it took."""

    @abstractmethod
    def machine(self, workspace: Callable[[Ints], FormWorkspace]) -> Any:
        """Return the machine for the compiled search, given what makes its common part."""

    def mover(self, word: Word) -> Callable[[State], State]:
        return partial(self._multiply, self.effect(word))

    def _multiply(self, letters: str, form: str) -> str:
        return self.extend(form, letters)[0]

    def search_mover(self, word: Word) -> Callable[[State], State]:
        letters = self.effect(word)
        fuel = LIMITS.rewriting_steps * self.max_states // _PYTHON_SLOWDOWN

        def move(form: str) -> str:
            nonlocal fuel
            form, steps = self.extend(form, letters)
            fuel -= max(0, steps + len(form) // 2 - _FREE_STEPS * len(letters))
            if fuel < 0:
                raise _out_of_fuel()
            return form

        return move

    def effect(self, word: Word) -> str:
        if length(word) <= LIMITS.move_letters:
            return self.extend("", as_text(word))[0]
        form = ""
        for generator, exponent in word:  # By squaring, since the generator's order may be small.
            letter = chr(2 * generator + (exponent < 0))
            power = ""
            for bit in f"{abs(exponent):b}":
                power = self._short_product(power, power + letter * int(bit))
            form = self._short_product(form, power)
        return form

    def _short_product(self, form: str, letters: str) -> str:
        form = self._multiply(letters, form)
        if len(form) > LIMITS.move_letters:
            raise too_long()
        return form

    def any_word(self, state: State) -> Word:
        return as_word(state.removeprefix(self.origin))

    def length(self, state: State) -> int | None:
        return len(state) - len(self.origin) if self.shortest else None

    def word(self, state: State) -> Word:
        letters = self.codes.letters
        if self.shortest and list(letters) == sorted(letters):
            return self.any_word(state)
        if not self.shortest or self.origin or not self.alphabet.invertible:
            return super().word(state)
        # Lengths are right, so peel off the least letter that leaves a shorter element.
        least = []
        while state:
            for letter in sorted(letters):
                rest = self._without_first(letter, state)
                if len(rest) < len(state):
                    least.append(letter)
                    state = rest
                    break
        return as_word("".join(least))

    def _without_first(self, letter: str, form: str) -> str:
        if letter == form[0]:
            return form[1:]
        return self._multiply(inverse_letter(letter) + form, "")

    def packings(
        self, moves: Sequence[Word], roots: Sequence[State], depth: int
    ) -> Iterator[tuple[Codec, Any]]:
        spelled = list(map(self.effect, moves))
        bits = len(self.codes.letters).bit_length()
        per_word = WORD_BITS // bits
        reach = max(map(len, roots)) + depth * max(map(len, spelled))
        width = -(-reach // per_word)
        if not 0 < width <= _WIDEST_FIRST_KEY:
            width = 1
        fuel = np.array(
            [min(LIMITS.rewriting_steps * self.max_states, np.iinfo(np.int64).max // 2)]
        )
        while width * per_word <= 2 * LIMITS.move_letters and fuel[0] >= 0:
            room = width * per_word
            codec = Codec(lay_out([bits] * room), partial(self._padded, room), self._form_of)
            yield codec, self.machine(partial(self._workspace, spelled, bits, room, fuel))
            width *= 2
        raise _out_of_fuel()

    def _workspace(
        self, moves: list[str], bits: int, room: int, fuel: Ints, follow: Ints
    ) -> FormWorkspace:
        # A form may be longer on the way than when it is finished.
        letters, nodes = np.zeros((2, 2 * (room + max(map(len, moves)) + 1)), dtype=np.int64)
        first_of_move = np.array([0, *accumulate(map(len, moves))], dtype=np.int64)
        codes = np.array(self.codes.encode("".join(moves)), dtype=np.int64)
        return FormWorkspace(follow, bits, first_of_move, codes, letters, nodes, fuel)

    def _padded(self, room: int, form: str) -> list[int] | None:
        if len(form) > room:
            return None
        return self.codes.encode(form) + [0] * (room - len(form))

    def _form_of(self, codes: Ints) -> str:
        return self.codes.decode(codes.tolist())


def _out_of_fuel() -> LimitError:
    return LimitError(
        "The search did not close before its words grew too long to work with. Check the"
        " relations, stay within a smaller radius, or raise max_states."
    )


def too_long() -> LimitError:
    """Return the error for a move that takes a state too far."""
    return LimitError(
        "A state's normal form is too long to work out: the limit is"
        f" {LIMITS.move_letters:,} more letters at a time. Stay closer to the origin."
    )
