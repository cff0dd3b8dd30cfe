"""Arithmetic on words, which are kept as runs of one generator so that a^(10^14) is small."""

from collections.abc import Iterable
from typing import TypeAlias

Word: TypeAlias = tuple[tuple[int, int], ...]
"""Pairs (generator's number, exponent), with no exponent 0 and no generator twice running."""


def product(words: Iterable[Word]) -> Word:
    """Return the freely reduced product of `words`."""
    syllables: list[tuple[int, int]] = []
    for word in words:
        for syllable in word:  # Sharing the pairs keeps a long word to one pointer a syllable.
            if syllables and syllables[-1][0] == syllable[0]:
                syllable = (syllable[0], syllable[1] + syllables.pop()[1])
            if syllable[1]:
                syllables.append(syllable)
    return tuple(syllables)


def inverse(word: Word) -> Word:
    """Return the word that undoes `word`."""
    undoing = {(generator, exponent): (generator, -exponent) for generator, exponent in set(word)}
    return tuple(map(undoing.__getitem__, reversed(word)))


def length(word: Word) -> int:
    """Return how many letters `word` has when it is written out."""
    return sum(abs(exponent) for _, exponent in word)


def peel(word: Word) -> tuple[Word, Word]:
    """Return u and c such that `word` is u c u⁻¹, and c's outer syllables do not cancel."""
    depth = 0
    while 2 * depth < len(word) - 1:
        generator, exponent = word[-1 - depth]
        if word[depth] != (generator, -exponent):
            break
        depth += 1
    return word[:depth], word[depth : len(word) - depth]


def power(word: Word, exponent: int) -> Word:
    """Return `word` to the power `exponent`."""
    if exponent < 0:
        return power(inverse(word), -exponent)
    shell, core = peel(word)
    if len(core) > 1:
        return product([shell, core * exponent, inverse(shell)])
    return product([shell, tuple((g, n * exponent) for g, n in core), inverse(shell)])
