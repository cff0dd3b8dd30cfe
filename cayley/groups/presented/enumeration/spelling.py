"""A presentation as coset enumeration reads it: words in the columns of the table."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate

import numpy as np

from cayley.groups.presented.enumeration.kernels import TracedWords
from cayley.groups.presented.problem import WordProblem, modulo_squares
from cayley.words.syllables import Word, peel

_LONGEST_ROTATED, _MOST_ROTATIONS = 2_000, 100_000
"""Tracing longer relators, or more rotations, at each new edge would cost more than it saves."""
_MARK_BITS = 30
"""How many relators a row's last cell can mark as closed."""
_LEAST_MARKED_POWER = 3
"""Marking the cosets on a lower power would cost as much as tracing it again."""

Span = tuple[int, int, int, int, int]
"""The five numbers of `TracedWords.spans`."""


@dataclass(frozen=True)
class Spelling:
    """Words as text, with one character for each column. An involution has only one column."""

    inverse: list[int]
    relators: list[str]
    subgroup: list[str]

    @property
    def generators(self) -> list[str]:
        return [chr(x) for x, back in enumerate(self.inverse) if x <= back]

    @property
    def columns(self) -> list[int]:
        """By letter: 2g for generator g, and 2g + 1 for its inverse."""
        return [y for x in map(ord, self.generators) for y in (x, self.inverse[x])]

    def traced(self, subgroup: Sequence[str], twist: int, with_rotations: bool) -> TracedWords:
        """Return the arrays for an enumeration in which each of `subgroup` is w to the `twist`."""
        text = _Concatenation()
        by_first_column: list[list[Span]] = [[] for _ in self.inverse]
        relator_spans: list[Span] = []
        marks = self._marks()
        rotations_left = _MOST_ROTATIONS if with_rotations else 0
        for relator in self.relators:
            size = len(relator)
            period = len(root(relator))
            start = text.add(relator + relator[:period])
            mark = marks.get(relator, 0)
            relator_spans.append((start, start + size, 0, self._stride(relator), mark))
            if size > _LONGEST_ROTATED or period > rotations_left:
                continue
            rotations_left -= period
            forms = [(relator, start)]
            backward = relator[::-1].translate(self.inverse)
            if backward not in relator * 2:
                forms.append((backward, text.add(backward + backward[:period])))
            for form, start in forms:
                for i in range(period):
                    by_first_column[ord(form[i])].append(
                        (start + i, start + i + size, 0, period, 0)
                    )

        subgroup_spans: list[Span] = []
        for word in subgroup:
            start = text.add(word)
            subgroup_spans.append((start, start + len(word), twist, 1, 0))

        runs = [*by_first_column, relator_spans, subgroup_spans]
        inverse = np.array(self.inverse, dtype=np.uint32)
        letters = np.frombuffer(
            "".join(text.pieces).encode("utf-32-le", "surrogatepass"), np.uint32
        )
        return TracedWords(
            letters=np.column_stack([letters, inverse[letters]]).ravel(),
            spans=np.array([span for run in runs for span in run], dtype=np.int64).ravel(),
            first=np.array([0, *accumulate(map(len, runs))]),
            inverse=inverse,
        )

    def _stride(self, relator: str) -> int:
        """A power that closes at one coset closes a period later; (st)ⁿ does so at every letter."""
        period = root(relator)
        if len(period) == 2 and period.translate(self.inverse) == period:
            return 1
        return len(period)

    def _marks(self) -> dict[str, int]:
        """Return a bit for each of the longest relators that are powers."""
        powers = [
            relator
            for relator in reversed(self.relators)
            if len(relator) >= _LEAST_MARKED_POWER * self._stride(relator)
        ]
        return {relator: 1 << bit for bit, relator in enumerate(powers[:_MARK_BITS])}


class _Concatenation:
    """Pieces of text, laid end to end."""

    def __init__(self) -> None:
        self.pieces: list[str] = []
        self._length = 0

    def add(self, piece: str) -> int:
        """Add a piece, and return where it starts."""
        self.pieces.append(piece)
        self._length += len(piece)
        return self._length - len(piece)


def spell_out(problem: WordProblem) -> Spelling:
    """Return a group's presentation in columns, with its relators shortest first."""
    columns: list[int] = []
    inverse: list[int] = []
    for generator in range(problem.generators):
        column = len(inverse)
        if generator in problem.involutions:
            columns += [column, column]
            inverse += [column]
        else:
            columns += [column, column + 1]
            inverse += [column + 1, column]

    def spell(word: Word) -> str:
        return "".join([chr(columns[2 * g + (n < 0)]) * abs(n) for g, n in word])

    reduced = (modulo_squares(word, problem.involutions) for word in problem.relators)
    relators = dict.fromkeys(spell(peel(word)[1]) for word in reduced)
    subgroup = list(map(spell, problem.subgroup))
    return Spelling(inverse, sorted(filter(None, relators), key=len), subgroup)


def root(text: str) -> str:
    """Return the shortest text of which `text` is a power."""
    return text[: (text * 2).find(text, 1)]
