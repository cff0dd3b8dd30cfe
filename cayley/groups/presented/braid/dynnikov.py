"""Braid groups, and the Artin groups that lie inside them, by Dynnikov's coordinates.

A braid moves some curves round the punctures of a disc. Two integers for each strand count where
the curves cross a fixed triangulation, and only the trivial braid leaves them as they were
(Dehornoy, "Efficient solutions to the braid isotopy problem", 2008).
"""

import itertools
import math
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from cayley.groups.base import State
from cayley.groups.presented.braid.embedding import Crossing, braid_images
from cayley.groups.presented.diagrams import read_artin_diagram
from cayley.groups.presented.problem import Budget, WordProblem
from cayley.groups.presented.spaces.forms import too_long
from cayley.groups.presented.spaces.words import WordSpace
from cayley.limits import LIMITS
from cayley.orbits.machines import STEPS, Fields, at
from cayley.orbits.packing import Codec, Packable, lay_out
from cayley.words import Alphabet
from cayley.words.syllables import Word, inverse, length, product
from solvers.support.jit import helper
from solvers.support.numbers import Ints

_FIELD_BITS = (8, 10, 12, 16, 21, 32, 58)
"""Widths that fill a key well. The last leaves room for the sums in `_cross`."""
_BITS_PER_CROSSING = 0.7
"""The coordinates grow at most by the golden ratio at each crossing."""
_FIRST_BITS = 16
"""The widest fields that a search starts with, since walls may keep it near the origin."""


def braid_group(problem: WordProblem, budget: Budget) -> "BraidSpace | None":
    """Decide an Artin group whose generators can be given as braids."""
    diagram = read_artin_diagram(problem)
    images = braid_images(diagram) if diagram else None
    if not diagram or not images:
        return None
    space = BraidSpace(problem.alphabet, images)
    return space if diagram.holds_in(space) else None


class BraidSpace(WordSpace, Packable):
    """A state is the tuple (a₁, b₁, a₂, b₂, …). `images` has each generator's crossings."""

    def __init__(self, alphabet: Alphabet, images: list[list[Crossing]]) -> None:
        self.alphabet = alphabet
        self._images = images
        strands = 2 + max(strand for image in images for strand, _ in image)
        self.origin = (0, 1) * strands

    def mover(self, word: Word) -> Callable[[State], State]:
        return partial(_braided, self._crossings(word))

    def effect(self, word: Word) -> State:
        return self.mover(word)(self.origin)

    def size(self) -> float:
        return math.inf

    def _crossings(self, word: Word) -> list[Crossing]:
        if length(word) > LIMITS.move_letters:
            raise too_long()
        crossings: list[Crossing] = []
        for generator, exponent in word:
            image = self._images[generator]
            crossings += list(image if exponent > 0 else inverse(tuple(image))) * abs(exponent)
        return crossings

    def any_word(self, state: State) -> Word | None:
        """Untangle the curves by sliding one puncture at a time past its neighbours.

        Some slide always shortens them (Jugé, "The relaxation normal form of braids is regular").
        """
        if any(len(image) > 1 for image in self._images):
            return None  # A slide need not lie in the subgroup.
        letters = {strand: (g, sign) for g, ((strand, sign),) in enumerate(self._images)}
        undoing = []
        while state != self.origin:
            slides = _slides(state, letters.keys())
            slide, state = min(slides, key=lambda pair: _axis_crossings(pair[1]))
            undoing += [(letters[strand][0], letters[strand][1] * sign) for strand, sign in slide]
        return inverse(product([tuple(undoing)]))

    def packings(
        self, moves: Sequence[Word], roots: Sequence[State], depth: int
    ) -> Iterator[tuple[Codec, Any]]:
        crossings = list(map(self._crossings, moves))
        first_of_move = np.array([0, *itertools.accumulate(map(len, crossings))], dtype=np.int64)
        flat = np.array([each for move in crossings for each in move], np.int64).reshape(-1, 2)
        reach = depth * max(map(len, crossings))
        needed = min(2 + _BITS_PER_CROSSING * reach, _FIRST_BITS)
        for bits in (bits for bits in _FIELD_BITS if bits >= needed):
            fields = lay_out([bits] * len(self.origin))
            offset = 1 << bits - 1
            codec = Codec(fields, partial(_shifted, offset), partial(_shifted, -offset))
            yield codec, BraidMachine(fields, offset, first_of_move, flat)


def _shifted(offset: int, coordinates: Sequence[int] | Ints) -> tuple[int, ...]:
    return tuple(int(coordinate) + offset for coordinate in coordinates)


def _braided(crossings: list[Crossing], state: State) -> State:
    coordinates = list(state)
    for strand, sign in crossings:
        _cross(coordinates, 2 * strand, sign)
    return tuple(coordinates)


def _slides(state: State, strands: Collection[int]) -> Iterator[tuple[list[Crossing], State]]:
    """Yield each run of like crossings of these strands, to the left or right, with its result."""
    for first, direction, sign in itertools.product(strands, (1, -1), (1, -1)):
        slide: list[Crossing] = []
        slid = state
        strand = first
        while strand in strands:
            slide = [*slide, (strand, sign)]
            slid = _braided([(strand, sign)], slid)
            yield slide, slid
            strand += direction


def _axis_crossings(state: State) -> int:
    """Return, up to a constant, how often the curves cross the line through the punctures."""
    steps = itertools.pairwise([0, *state[::2], 0])
    return sum(abs(after - before) for before, after in steps) + sum(map(abs, state[1::2]))


@helper
def _cross(coordinates: Any, place: int, sign: int) -> None:
    """Apply a crossing to the four coordinates from `place` on. Its inverse is its mirror image."""
    a1 = sign * coordinates[place]
    b1 = coordinates[place + 1]
    a2 = sign * coordinates[place + 2]
    b2 = coordinates[place + 3]
    z = a1 - min(b1, 0) - a2 + max(b2, 0)
    coordinates[place] = sign * (a1 + max(b1, 0) + max(max(b2, 0) - z, 0))
    coordinates[place + 1] = b2 - max(z, 0)
    coordinates[place + 2] = sign * (a2 + min(b2, 0) + min(min(b1, 0) + z, 0))
    coordinates[place + 3] = b1 + max(z, 0)


class BraidMachine(NamedTuple):
    """Crossings for the compiled search. A field holds a coordinate plus `offset`."""

    fields: Fields
    offset: int
    first_of_move: Ints
    crossings: Ints


@helper
def _cross_in_key(machine: BraidMachine, crossing: int, out: Ints, to: int, four: Ints) -> int:
    """Apply a crossing to the key at `out[to]`. Return 0 if the coordinates still fit."""
    fields = machine.fields
    first = 2 * machine.crossings[crossing, 0]
    mask = fields.mask[0]
    for i in range(4):
        word = at(to + fields.word[at(first + i)])
        value = out[word] >> fields.shift[at(first + i)] & mask
        out[word] ^= value << fields.shift[at(first + i)]
        four[i] = value - machine.offset
    _cross(four, 0, machine.crossings[crossing, 1])
    spilled = 0
    for i in range(4):
        value = four[i] + machine.offset
        spilled |= value & ~mask
        out[at(to + fields.word[at(first + i)])] |= value << fields.shift[at(first + i)]
    return spilled


def _step(machine, keys, first, last, width, moves, out, scratch):  # type: ignore[no-untyped-def]
    for key in range(first, last):
        for move in range(moves):
            to = ((key - first) * moves + move) * width
            for word in range(width):
                out[at(to + word)] = keys[at(key * width + word)]
            for crossing in range(machine.first_of_move[move], machine.first_of_move[move + 1]):
                if _cross_in_key(machine, crossing, out, to, scratch):
                    return False
    return True


STEPS[BraidMachine] = _step
