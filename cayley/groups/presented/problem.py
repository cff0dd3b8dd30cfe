"""What the deciders are given: a presentation as plain data, and its words as text.

In text, character 2g is generator g and character 2g + 1 is its inverse.
"""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

from cayley.limits import LIMITS
from cayley.words.alphabet import Alphabet
from cayley.words.syllables import Word, inverse, length, peel, product

Equation = tuple[str, str]

LONGEST_RULE = 2_000
"""Rewriting is not tried with longer relations: their overlaps alone would use up its work."""
_RUN = re.compile(r"((.)\2*+)", re.DOTALL)


def as_text(word: Word) -> str:
    """Return the letters of a word."""
    return "".join([chr(2 * g + (n < 0)) * abs(n) for g, n in word])


def as_word(letters: str) -> Word:
    """Return the word of some letters that are freely reduced."""
    return tuple(map(_as_syllable, _RUN.findall(letters)))


@lru_cache(1024)  # Words are made of few different runs.
def _as_syllable(match: tuple[str, str]) -> tuple[int, int]:
    run, letter = match
    generator, is_inverse = divmod(ord(letter), 2)
    return generator, -len(run) if is_inverse else len(run)


def inverse_letter(letter: str) -> str:
    """Return the letter that undoes `letter`."""
    return chr(ord(letter) ^ 1)


def cyclically_reduced(word: Word) -> Word:
    """Return the shortest conjugate of a word, turned so that its end generators differ."""
    core = peel(word)[1]
    if len(core) > 1 and core[0][0] == core[-1][0]:
        return ((core[0][0], core[0][1] + core[-1][1]), *core[1:-1])
    return core


def modulo_squares(word: Word, involutions: Iterable[int]) -> Word:
    """Return a word reduced as far as it can be where these generators square to 1."""
    involutions = frozenset(involutions)
    syllables: list[tuple[int, int]] = []
    for generator, exponent in word:
        if syllables and syllables[-1][0] == generator:
            exponent += syllables.pop()[1]
        if generator in involutions:
            exponent %= 2
        if exponent:
            syllables.append((generator, exponent))
    return tuple(syllables)


@dataclass(frozen=True)
class WordProblem:
    """Which words are equal, given that the two of each relation are.

    With a subgroup, it is which words lead to the same right coset.
    """

    alphabet: Alphabet
    relations: tuple[tuple[Word, Word], ...]
    subgroup: tuple[Word, ...] = ()
    known_size: int | float | None = None
    """The number of states, if the textbooks give it. It only chooses among the deciders."""

    @property
    def generators(self) -> int:
        return len(self.alphabet.names)

    @cached_property
    def relators(self) -> tuple[Word, ...]:
        """The relations of a group, as words that are equal to 1."""
        words = (product([u, inverse(v)]) if v else u for u, v in self.relations)
        return tuple(filter(None, words))

    @cached_property
    def involutions(self) -> frozenset[int]:
        """The generators whose square is a relator."""
        cores = map(cyclically_reduced, self.relators)
        return frozenset(core[0][0] for core in cores if len(core) == 1 and abs(core[0][1]) == 2)

    @cached_property
    def lengths(self) -> list[int]:
        """How many letters each word has when it is written out."""
        sides = [side for relation in self.relations for side in relation]
        return [length(word) for word in [*sides, *self.subgroup]]

    @property
    def suits_rewriting(self) -> bool:
        return max(self.lengths, default=0) <= LONGEST_RULE

    @property
    def origin(self) -> str:
        """A coset is written as a word after this letter, which swallows the subgroup's words."""
        return chr(2 * self.generators + 2) if self.subgroup else ""

    def letters(self, order: Sequence[int] | None = None) -> str:
        """Return all the letters, with the generators in this order or else as declared."""
        if order is None:
            order = range(self.generators)
        signs = range(1 + self.alphabet.invertible)
        return "".join(chr(2 * g + sign) for g in order for sign in signs) + self.origin

    def equations(self, added: Word = ()) -> list[Equation]:
        """Return the equations between letters, with one more generator for `added`, if given."""
        equations = [(as_text(left), as_text(right)) for left, right in self.relations]
        equations += [(self.origin + as_text(word), self.origin) for word in self.subgroup]
        if added:
            equations.append((as_text(added), chr(2 * self.generators)))
        if self.alphabet.invertible:
            letters = map(chr, range(2 * (self.generators + bool(added))))
            equations += [(letter + inverse_letter(letter), "") for letter in letters]
        return equations


@dataclass(frozen=True)
class Budget:
    """What may be spent on a word problem, which follows from `max_states`."""

    max_states: int

    @property
    def listable(self) -> int:
        """The most states that are worth listing. A table numbers them in 31 bits."""
        return min(max(self.max_states, LIMITS.states), 2**31 - 1)

    def work(self, limit: int, share: float = math.inf) -> int:
        """Return this share of a limit on work, or all that is allowed if that is less."""
        return int(limit * min(share, LIMITS.effort(self.max_states)))

    def room(self, limit: int) -> int:
        """Return a limit on size. It grows with `max_states` but does not shrink."""
        return int(limit * max(1, LIMITS.effort(self.max_states)))


class LetterCodes:
    """Numbers some letters from 1 in their order, as kernels read them. Code 0 is padding."""

    def __init__(self, letters: str) -> None:
        self.letters = letters
        self.width = len(letters) + 1
        self._codes = {letter: code for code, letter in enumerate(letters, 1)}
        self._translation = str.maketrans(self._codes)

    def view(self, text: str) -> Sequence[int]:
        """Return the codes of a long text without a step in Python for each."""
        return memoryview(text.translate(self._translation).encode("utf-32"))[4:].cast("I")

    def encode(self, text: str) -> list[int]:
        return list(map(self._codes.__getitem__, text))

    def decode(self, codes: Iterable[int]) -> str:
        return "".join([self.letters[code - 1] for code in codes if code])

    def inverses(self) -> list[int]:
        """Return by code that of the inverse letter, or 0 where there is none."""
        return [0, *(self._codes.get(inverse_letter(letter), 0) for letter in self.letters)]
