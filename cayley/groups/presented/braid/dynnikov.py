"""Braid groups and their direct products, by Dynnikov's coordinates.

A braid moves some curves round the punctures of a disc. Two integers for each strand count where
the curves cross a fixed triangulation, and only the trivial braid leaves them as they were
(Dehornoy, "Efficient solutions to the braid isotopy problem", 2008).
"""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

import numpy as np

from cayley.groups.base import State
from cayley.groups.presented.diagrams import ArtinDiagram, read_diagram
from cayley.groups.presented.problem import Budget, WordProblem
from cayley.groups.presented.spaces.forms import too_long
from cayley.groups.presented.spaces.words import WordSpace
from cayley.limits import LIMITS
from cayley.orbits.machines import STEPS, Fields, at
from cayley.orbits.packing import Codec, Packable, lay_out
from cayley.orbits.query import reachable
from cayley.words import Alphabet
from cayley.words.syllables import Word, inverse, length, product
from solvers.support.jit import helper
from solvers.support.numbers import Ints

_BRAID_LABEL = 3
_FIELD_BITS = (8, 10, 12, 16, 21, 32, 58)
"""Widths that fill a key well. The last leaves room for the sums in `_cross`."""
_BITS_PER_CROSSING = 0.7
"""The coordinates grow at most by the golden ratio at each crossing."""
_FIRST_BITS = 16
"""The widest fields that a search starts with, since walls may keep it near the origin."""

Crossing = tuple[int, int]
"""The first of two neighbouring strands, and 1 or −1 for which passes over."""


def braid_group(problem: WordProblem, budget: Budget) -> "BraidSpace | None":
    """Decide a group whose diagram is made of paths with label 3."""
    diagram = read_diagram(problem)
    if diagram is None or diagram.involutions or problem.subgroup:
        return None
    if not ((diagram.labels > 0) & (diagram.labels <= _BRAID_LABEL)).all():
        return None
    paths = [_as_path(diagram, part) for part in diagram.components()]
    signs = diagram.signs()
    if not all(paths) or not signs:
        return None
    space = BraidSpace(problem.alphabet, paths, signs)
    return space if diagram.holds_in(space) else None


def _as_path(diagram: ArtinDiagram, part: list[int]) -> list[int]:
    """Return a connected part from one end to the other, or nothing if it is no path."""
    valency = {generator: len(diagram.neighbours(generator)) for generator in part}
    end = min(part, key=valency.__getitem__)
    if valency[end] > 1 or max(valency.values()) > 2:
        return []
    return reachable([end], diagram.neighbours)


class BraidSpace(WordSpace, Packable):
    """A state is the tuple (a₁, b₁, a₂, b₂, …). Each path has strands of its own."""

    def __init__(self, alphabet: Alphabet, paths: list[list[int]], signs: list[int]) -> None:
        self.alphabet = alphabet
        self._paths = paths
        self._signs = signs
        strands = [generator for path in paths for generator in [*path, None]]
        self._strand = {generator: strand for strand, generator in enumerate(strands)}
        self.origin = (0, 1) * len(strands)

    def mover(self, word: Word) -> Callable[[State], State]:
        return partial(_braided, self._crossings(word))

    def effect(self, word: Word) -> State:
        return self.mover(word)(self.origin)

    def size(self) -> float:
        return math.inf

    def _crossings(self, word: Word) -> list[Crossing]:
        if length(word) > LIMITS.move_letters:
            raise too_long()
        crossings = []
        for generator, exponent in word:
            sign = self._signs[generator] if exponent > 0 else -self._signs[generator]
            crossings += [(self._strand[generator], sign)] * abs(exponent)
        return crossings

    def any_word(self, state: State) -> Word:
        """Untangle the curves by sliding one puncture at a time past its neighbours.

        Some slide always shortens them (Jugé, "The relaxation normal form of braids is regular").
        """
        undoing = []
        while state != self.origin:
            slide, state = min(self._slides(state), key=lambda pair: _axis_crossings(pair[1]))
            undoing.append(slide)
        return inverse(product(undoing))

    def _slides(self, state: State) -> Iterator[tuple[Word, State]]:
        routes = [path[i:] for path in self._paths for i in range(len(path))]
        routes += [path[i::-1] for path in self._paths for i in range(len(path))]
        for route in routes:
            for sign in (1, -1):
                slide: Word = ()
                slid = state
                for generator in route:
                    slide += ((generator, sign * self._signs[generator]),)
                    slid = _braided([(self._strand[generator], sign)], slid)
                    yield slide, slid

    def packings(
        self, moves: Sequence[Word], roots: Sequence[State], depth: int
    ) -> Iterator[tuple[Codec, Any]]:
        crossings = list(map(self._crossings, moves))
        first_of_move = np.array([0, *accumulate(map(len, crossings))], dtype=np.int64)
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


def _axis_crossings(state: State) -> int:
    """Return, up to a constant, how often the curves cross the line through the punctures."""
    steps = pairwise([0, *state[::2], 0])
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
