"""Words in named generators."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, TypeAlias

Word: TypeAlias = tuple[tuple[int, int], ...]
"""Pairs (generator's number, exponent), with no exponent 0 and no generator twice running."""


def product(words: Iterable[Word]) -> Word:
    """Return the freely reduced product of `words`."""
    syllables: list[tuple[int, int]] = []
    for word in words:
        for generator, exponent in word:
            if syllables and syllables[-1][0] == generator:
                exponent += syllables.pop()[1]
            if exponent:
                syllables.append((generator, exponent))
    return tuple(syllables)


def inverse(word: Word) -> Word:
    """Return the word that undoes `word`."""
    return tuple((generator, -exponent) for generator, exponent in reversed(word))


@dataclass(frozen=True)
class Alphabet:
    """The generators' names, and whether they have inverses."""

    names: tuple[str, ...]
    invertible: bool = True

    def read(self, word: Any, where: str = "") -> Word:
        """Return the word for text or a SymPy free-group element; `where` goes into errors."""
        raise NotImplementedError

    def spell(self, word: Word) -> str:
        """Return short text, such as "a^-1" or "ab^2", that `read` takes back to `word`."""
        raise NotImplementedError
