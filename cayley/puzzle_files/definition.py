"""What every reader makes of its file."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from cayley.puzzle_files.pieces import PieceSets
from solvers.support.numbers import Ints

__all__ = ["PuzzleDefinition", "is_rotation"]


class PuzzleDefinition(NamedTuple):
    """A puzzle in our own convention: a permutation gives the place that each sticker goes to."""

    pieces: PieceSets | tuple[int, ...]
    """The sets of pieces, or in a GAP file just the solved arrangement."""
    permutations: Mapping[str, Ints]
    """Everything that the file names: moves, rotations of the whole puzzle, and sequences."""
    moves: list[str]
    """Those that a solver may use."""


def is_rotation(name: str) -> bool:
    """Return whether twsearch takes a name for a rotation of the whole puzzle, such as x or Uv."""
    return bool(re.fullmatch(r"[xyz][2']?|[A-Z_]+v", name))
