"""Puzzles as twsearch and KPuzzle describe them: sets of pieces, each with some orientations.

Here a piece with k orientations becomes k stickers, so that a move is a plain permutation.
"""

from collections.abc import Hashable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from cayley.groups.permutation.arithmetic import invert
from solvers.support.errors import InputError, LimitError, shorten, unknown
from solvers.support.numbers import Ints

__all__ = ["PieceSet", "PieceSets", "SetChange", "SetPosition"]

MOST_STICKERS = 1_000_000
"""Checked before anything is allocated. The 40 × 40 × 40 cube has 9,600."""


class PieceSet(NamedTuple):
    pieces: int
    orientations: int


class SetPosition(NamedTuple):
    """The piece in each slot of a set. Equal numbers are pieces that look alike."""

    pieces: Sequence[int]
    orientations: Sequence[int]
    moduli: Sequence[int]
    """How many of each piece's orientations can be told apart."""


class SetChange(NamedTuple):
    """What a move does to a set: the slot that each slot's piece comes from, and its twist."""

    sources: Sequence[int]
    twists: Sequence[int]


class PieceSets:
    """A puzzle's sets and its solved position, in which the least piece is numbered `first`."""

    def __init__(
        self, sets: Mapping[str, PieceSet], solved: Mapping[str, SetPosition], first: int
    ) -> None:
        self.sets = sets
        self.first = first
        stickers = sum(pieces * orientations for pieces, orientations in sets.values())
        if not stickers:
            raise InputError("The puzzle has no pieces.")
        if stickers > MOST_STICKERS:
            raise LimitError(
                f"The puzzle has {stickers:,} stickers, over the limit of {MOST_STICKERS:,}."
            )
        self._check_positions(solved, "the solved position")
        self.solved = {name: solved.get(name) or self._in_order(name) for name in sets}
        self._moduli = {name: _moduli(name, each) for name, each in self.solved.items()}
        self._only_numbers = [each.orientations for each in sets.values()] == [1]

    def _in_order(self, name: str) -> SetPosition:
        pieces, orientations = self.sets[name]
        numbers = range(self.first, self.first + pieces)
        return SetPosition(numbers, [0] * pieces, [orientations] * pieces)

    def arrangement(self, position: Mapping[str, SetPosition]) -> tuple[Hashable, ...]:
        """Return the sticker at each place. A set that is not given is solved.

        A sticker is "set:piece:side", or just its piece where there is nothing else to tell.
        """
        self._check_positions(position, "the position")
        stickers: list[Hashable] = []
        for name, (pieces, orientations, _) in (self.solved | dict(position)).items():
            sides = range(self.sets[name].orientations)
            for piece, orientation in zip(pieces, orientations, strict=True):
                if piece not in self._moduli[name]:
                    raise InputError(f"The set {name} has no piece {piece}.")
                modulus = self._moduli[name][piece]
                if self._only_numbers:
                    stickers.append(piece)
                else:
                    stickers += [f"{name}:{piece}:{(s - orientation) % modulus}" for s in sides]
        return tuple(stickers)

    def images(self, move: Mapping[str, SetChange], what: str) -> Ints:
        """Return where a move carries each sticker. A set that is not given stays as it is."""
        self._check_names(move, what)
        sources: list[Ints] = []
        offset = 0
        for name, (pieces, orientations) in self.sets.items():
            change = move.get(name) or SetChange(range(pieces), [0] * pieces)
            self._check_rows(name, [change.sources], change.twists, what)
            if sorted(change.sources) != list(range(pieces)):
                raise InputError(f"In {what}, the pieces of {name} are not a permutation.")
            sides = (np.arange(orientations) - np.array(change.twists)[:, None]) % orientations
            slots = np.array(change.sources)[:, None]
            sources.append((offset + slots * orientations + sides).ravel())
            offset += pieces * orientations
        return invert(np.concatenate(sources).astype(np.int32))

    def _check_names(self, given: Mapping[str, object], what: str) -> None:
        for name in given:
            if name not in self.sets:
                raise unknown("set", name, self.sets, what)

    def _check_positions(self, position: Mapping[str, SetPosition], what: str) -> None:
        self._check_names(position, what)
        for name, (pieces, orientations, moduli) in position.items():
            self._check_rows(name, [pieces, moduli], orientations, what)
            for modulus in moduli:
                if modulus < 1 or self.sets[name].orientations % modulus:
                    raise InputError(
                        f"In {what}, the orientationMod {modulus} does not divide the"
                        f" {self.sets[name].orientations} orientations of {name}."
                    )

    def _check_rows(
        self, name: str, rows: list[Sequence[int]], twists: Sequence[int], what: str
    ) -> None:
        pieces, orientations = self.sets[name]
        for row in *rows, twists:
            if len(row) != pieces:
                raise InputError(
                    f"In {what}, a row of {name} has {len(row)} numbers, but the set has {pieces}"
                    " pieces."
                )
        for twist in twists:
            if not 0 <= twist < orientations:
                raise InputError(
                    f"In {what}, the orientations of {name} must be from 0 to {orientations - 1},"
                    f" not {shorten(twist)}."
                )


def _moduli(name: str, solved: SetPosition) -> dict[int, int]:
    """Return how many orientations each piece shows."""
    moduli: dict[int, int] = {}
    for piece, modulus in zip(solved.pieces, solved.moduli, strict=True):
        if moduli.setdefault(piece, modulus) != modulus:
            raise InputError(
                f"In {name}, the pieces numbered {piece} look alike, but differ in whether their"
                " orientation matters."
            )
    return moduli
