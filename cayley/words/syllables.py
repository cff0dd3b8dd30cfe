"""Arithmetic on words, which are kept as runs of one generator so that a^(10^14) is small."""

from collections.abc import Iterable
from typing import TypeAlias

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


def length(word: Word) -> int:
    """Return how many letters `word` has when it is written out."""
    return sum(abs(exponent) for _, exponent in word)


def peel(word: Word) -> tuple[Word, Word]:
    """Return u and c such that `word` is u c u⁻¹, and c's outer syllables do not cancel."""
    depth, last = 0, len(word) - 1
    while 2 * depth < last and word[depth] == (word[last - depth][0], -word[last - depth][1]):
        depth += 1
    return word[:depth], word[depth : len(word) - depth]


def power(word: Word, exponent: int) -> Word:
    """Return `word` to the power `exponent`."""
    shell, core = peel(word if exponent > 0 else inverse(word))
    if len(core) > 1:
        return product([shell, core * abs(exponent), inverse(shell)])
    return product([shell, tuple((g, n * abs(exponent)) for g, n in core), inverse(shell)])
