"""The proof that an acceptor and its multipliers are an automatic structure.

The multipliers relate only words that are truly equal after the multiplication, and the acceptor
takes every least word. If the multipliers also permute the accepted words and every relator acts
trivially, then the group acts on those words, and so no two of them are equal (Epstein and others,
Word Processing in Groups, chapters 5 and 6).
"""

from collections.abc import Sequence

from cayley.groups.presented.automatic.kernels import LETTER, Transducer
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
        """Return whether each letter's inverse undoes it, and each relator acts trivially."""
        for letter in range(1, len(self._inverse)):
            if not are_equal(self._of((letter, self._inverse[letter])), self._of(())):
                return False
        # Letters may now change sides, and short words cost least.
        for relator in sorted(relators, key=len):
            middle = len(relator) // 2
            one = self._of(tuple(relator[:middle]))
            other = self._of(self._inverted(relator[middle:]))
            if not are_equal(one, other):
                return False
        return True

    def _inverted(self, word: Sequence[int]) -> Letters:
        return tuple(self._inverse[letter] for letter in reversed(word))

    def _of(self, word: Letters) -> Transducer:
        """Return the minimal transducer that multiplies by a word."""
        if word not in self._known:
            self._known[word] = self._build(word)
        return self._known[word]

    def _build(self, word: Letters) -> Transducer:
        if len(word) <= 1:
            return self._of_letter(sum(word))
        if self._inverted(word) in self._known:
            return self._workshop.canonical(transposed(self._known[self._inverted(word)]))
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
