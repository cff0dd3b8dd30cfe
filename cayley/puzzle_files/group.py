"""The group of a puzzle from twsearch or KPuzzle, which also reads positions as they do."""

import re
from collections.abc import Mapping
from typing import Any

from cayley.groups.base import State
from cayley.groups.permutation.group import Permutations
from cayley.puzzle_files.kpuzzle import read_json, read_pattern
from cayley.puzzle_files.pieces import PieceSets
from cayley.puzzle_files.twsearch import read_scramble
from cayley.words import Alphabet
from solvers.support.numbers import Ints

__all__ = ["StickerPermutations"]

_PATTERN = re.compile(r'\s*\{\s*"')
_SCRAMBLE = re.compile(r"(?:\s*#[^\n]*\n)*+\s*Scramble(?:State)?\s.*\bEnd\b", re.DOTALL)


class StickerPermutations(Permutations):
    """A state may also be a KPuzzle pattern, as a mapping or JSON, or a `Scramble` block."""

    def __init__(self, alphabet: Alphabet, generators: Ints, piece_sets: PieceSets) -> None:
        super().__init__(alphabet, generators, piece_sets.arrangement({}))
        self.piece_sets = piece_sets

    def state(self, element: Any) -> State:
        if isinstance(element, Mapping):
            element = self.piece_sets.arrangement(read_pattern(element, self.piece_sets.sets))
        return super().state(element)

    def parse(self, text: str) -> State | None:
        if _PATTERN.match(text):
            return self.state(read_json(text))
        if _SCRAMBLE.match(text):
            return self.state(self.piece_sets.arrangement(read_scramble(text, self.piece_sets)))
        return super().parse(text)
