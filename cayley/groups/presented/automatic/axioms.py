"""The proof that an acceptor and its multipliers are an automatic structure.

The multipliers relate only words that are truly equal after the multiplication, and the acceptor
takes every least word. If the multipliers also permute the accepted words and every relator acts
trivially, then the group acts on those words, and so no two of them are equal (Epstein and others,
Word Processing in Groups, chapters 5 and 6). For cosets, the subgroup must also fix the origin.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from cayley.groups.presented.automatic.kernels import LETTER, READ, WRITE, Transducer
from cayley.groups.presented.automatic.transducers import (
    Workshop,
    are_equal,
    transposed,
    with_edges,
)

Letters = tuple[int, ...]


class AxiomCheck:
    """Composes multipliers. What it has built is kept if the workshop runs out of work."""

    def __init__(self, multiplier: Transducer, inverse: list[int], workshop: Workshop) -> None:
        self._multiplier = multiplier
        self._inverse = inverse
        self._workshop = workshop
        self._known: dict[Letters, Transducer] = {}

    def holds(self, relators: Sequence[Sequence[int]]) -> bool:
        """Return whether 1 changes no word, inverses undo, and each relator acts trivially."""
        identity = self._of(()).labels
        if not np.array_equal(identity >> READ, identity >> WRITE & LETTER):
            return False
        for letter, inverse in enumerate(self._inverse):
            if 0 < inverse < letter and not are_equal(self._of((letter,)), self._of_letter(letter)):
                return False
        for letter in self._independent_letters(relators):
            undone = (letter, self._inverse[letter])
            if not are_equal(self._of(undone), self._of(())):
                return False
            is_involution = are_equal(self._of(undone[:1]), self._of(undone[1:]))
            if not is_involution and not are_equal(self._of(undone[::-1]), self._of(())):
                return False
        # Each relator is split in two, since short words cost least.
        for relator in sorted(relators, key=len):
            middle = len(relator) // 2
            one = self._of(tuple(relator[:middle]))
            other = self._of(self._inverted(relator[middle:]))
            if not are_equal(one, other):
                return False
        return True

    def _independent_letters(self, relators: Sequence[Sequence[int]]) -> Iterator[int]:
        """Yield enough generators that, if they are permutations, the relators make all so."""
        unknown = {letter for letter, inverse in enumerate(self._inverse) if letter < inverse}
        words = [[min(x, self._inverse[x]) for x in relator] for relator in relators]
        while unknown:
            left_over = ([x for x in word if x in unknown] for word in words)
            implied = {letters[0] for letters in left_over if len(letters) == 1}
            if not implied:
                implied = {min(unknown)}
                yield from implied
            unknown -= implied

    def _inverted(self, word: Sequence[int]) -> Letters:
        return tuple(self._inverse[letter] for letter in reversed(word))

    def _of(self, word: Letters) -> Transducer:
        """Return the minimal transducer that multiplies by a word."""
        if word not in self._known:
            self._known[word] = self._build(word)
        return self._known[word]

    def _build(self, word: Letters) -> Transducer:
        inverted = self._inverted(word)
        if len(word) <= 1 and word <= inverted:
            return self._of_letter(sum(word))
        if len(word) == 1 or inverted in self._known:
            return self._workshop.canonical(transposed(self._of(inverted)))
        cut = max(range(1, len(word)), key=lambda cut: self._merit(word[:cut], word[cut:]))
        return self._workshop.composite(self._of(word[:cut]), self._of(word[cut:]))

    def _merit(self, *parts: Letters) -> tuple[int, int]:
        """Rank a cut by the compositions that known words save, then by how even it is."""
        known = [part for part in parts if self._known.keys() & {part, self._inverted(part)}]
        return sum(len(part) - 1 for part in known), min(map(len, parts))

    def _of_letter(self, letter: int) -> Transducer:
        tags = self._multiplier.labels & LETTER
        machine = with_edges(self._multiplier, (tags == 0) | (tags == letter + 1))
        return self._workshop.canonical(machine._replace(labels=machine.labels & ~LETTER))
