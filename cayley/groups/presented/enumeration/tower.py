"""Listing a group from a subgroup K that leaves out one generator, and K in the same way.

The relators that do without that generator present a group that maps onto K, so the cosets of K
times the states of that smaller presentation bound the states from above. Each edge between
cosets gets a permutation of the smaller presentation's states, deduced from the relators as in
the Reidemeister–Schreier method. If every relator then closes, there is an action as large as the
bound, which is therefore the one sought. Coxeter's E7 takes 56 cosets instead of 2,903,040.
"""

from collections.abc import Iterator

import numpy as np

from cayley.groups.permutation.arithmetic import invert
from cayley.groups.presented.enumeration.cosets import HLT, CosetAction, CosetEnumeration, CosetPlan
from cayley.groups.presented.enumeration.race import plans
from cayley.groups.presented.enumeration.spelling import Spelling
from solvers.support.numbers import Ints

_GLANCE = 150_000
"""The work that a small enumeration takes, and that is not worth a detour."""
_FLOOR_WORK = 1_500_000
"""The work for listing a subgroup that cannot itself be built up."""
_TABLE_BYTES, _MAPS_BYTES = 100_000_000, 300_000_000
"""The memory for each small enumeration, and for the permutations on the edges."""
_TRIES = 3
"""How many generators are tried as the one to leave out."""
_MOST_GENERATORS, _LONGEST_RELATOR = 64, 128
"""Beyond these, the attempts would delay the enumeration that is likelier to succeed."""
_MOST_LETTERS = 100_000
"""How many letters Python may follow, over all the cosets."""
_UNKNOWN = -1


def climb(spelling: Spelling, most: int, work: int = _GLANCE) -> CosetAction | None:
    """Return the action if it has at most `most` states, and is small or can be built up."""
    direct = CosetEnumeration(spelling, plans(spelling)[0], _TABLE_BYTES)
    found = direct.run(_GLANCE) or from_subgroup(spelling, most) or direct.run(work)
    return found if found and found.size() <= most else None


def from_subgroup(spelling: Spelling, most: int) -> CosetAction | None:
    """Return the action as built from a subgroup of small index, if there is one."""
    letters = sum(map(len, spelling.relators))
    for dropped in _spare_generators(spelling):
        rest = [letter for letter in spelling.generators if letter not in dropped]
        if set(rest) <= set(spelling.subgroup):
            return None
        outer = CosetEnumeration(spelling, CosetPlan(rest, False, HLT), _TABLE_BYTES).run(
            2 * _GLANCE
        )
        if not outer or len(outer.targets) * letters > _MOST_LETTERS:
            continue
        kept = [x for x in range(len(spelling.inverse)) if chr(x) not in dropped]
        inner = climb(_restrict(spelling, kept), most // len(outer.targets), _FLOOR_WORK)
        if not inner:
            return None
        columns = dict(zip(kept, inner.table().T, strict=True))
        return _Lift(spelling, outer.targets, columns).action()
    return None


def _spare_generators(spelling: Spelling) -> list[set[str]]:
    """Return some generators that might be left out, each with its inverse."""
    if not 2 < len(spelling.generators) <= _MOST_GENERATORS:
        return []
    if max(map(len, spelling.relators), default=0) > _LONGEST_RELATOR:
        return []
    relators = "".join(spelling.relators)
    needed = set("".join(spelling.subgroup))
    pairs = [{letter, letter.translate(spelling.inverse)} for letter in spelling.generators[::-1]]
    spare = [pair for pair in pairs if not pair & needed]
    # The generator that the relators mention least leaves the largest subgroup.
    return sorted(spare, key=lambda pair: sum(map(relators.count, pair)))[:_TRIES]


def _restrict(spelling: Spelling, kept: list[int]) -> Spelling:
    """Return the presentation on some of the columns, with the relators that need no others."""
    place = {x: number for number, x in enumerate(kept)}
    letters = set(map(chr, kept))
    return Spelling(
        [place[spelling.inverse[x]] for x in kept],
        [word.translate(place) for word in spelling.relators if letters.issuperset(word)],
        [word.translate(place) for word in spelling.subgroup],
    )


class _NumberedMaps:
    """Permutations, each stored once and known by a number. The identity is 0."""

    def __init__(self, points: int) -> None:
        self.images: list[Ints] = []
        self._numbers: dict[bytes, int] = {}
        self._inverses: dict[int, int] = {}
        self._products: dict[tuple[int, ...], int] = {}
        self.number(np.arange(points, dtype=np.int32))

    @property
    def is_too_large(self) -> bool:
        return len(self.images) * self.images[0].nbytes > _MAPS_BYTES

    def number(self, images: Ints) -> int:
        key = images.tobytes()
        if key not in self._numbers:
            self._numbers[key] = len(self.images)
            self.images.append(np.frombuffer(key, np.int32))
        return self._numbers[key]

    def inverse(self, number: int) -> int:
        if number not in self._inverses:
            self._inverses[number] = self.number(invert(self.images[number]))
        return self._inverses[number]

    def product(self, numbers: tuple[int, ...]) -> int:
        if len(numbers) < 2:
            return sum(numbers)
        if len(numbers) == 2 and numbers[0] == self.inverse(numbers[1]):
            return 0
        if numbers not in self._products:
            images = self.images[numbers[0]]
            for number in numbers[1:]:
                images = self.images[number].take(images)
            self._products[numbers] = self.number(images)
        return self._products[numbers]


class _Lift:
    """Deduces a twist, which is a permutation of the inner states, for each edge between cosets.

    Edge c·width + x leaves coset c by column x. `inner` has the twists at the first coset.
    """

    def __init__(self, spelling: Spelling, targets: Ints, inner: dict[int, Ints]) -> None:
        self.spelling = spelling
        self.targets = targets
        self.maps = _NumberedMaps(len(inner[min(inner)]))
        self.back: list[int] = (targets * targets.shape[1] + spelling.inverse).ravel().tolist()
        self.twists = [_UNKNOWN] * targets.size
        for x, images in inner.items():
            self.twists[x] = self.maps.number(images)

    def action(self) -> CosetAction | None:
        """Return the action on pairs of a coset and an inner state, or None if there is none."""
        if not self._span() or not self._deduce() or _UNKNOWN in self.twists:
            return None
        # An involution's square is not among the relators, so its loops are checked here.
        undone = [self.twists[edge] for edge in self.back]
        if undone != list(map(self.maps.inverse, self.twists)):
            return None
        used, numbers = np.unique(self.twists, return_inverse=True)
        images = np.array([self.maps.images[number] for number in used])
        twists = numbers.reshape(self.targets.shape)
        return CosetAction(self.targets, twists, images.shape[1], images)

    def _span(self) -> bool:
        """Leave the edges of a spanning tree untwisted, and return whether one was found."""
        width = self.targets.shape[1]
        reached = {0}
        for edge, target in enumerate(self.targets.ravel().tolist()):
            if target not in reached and edge // width in reached:
                reached.add(target)
                self.twists[edge] = self.twists[self.back[edge]] = 0
        return len(reached) == len(self.targets)

    def _deduce(self) -> bool:
        """Close each relator's cycles that lack one twist, and return whether all of them close."""
        twists = self.twists
        cycles = list(self._cycles())
        while cycles:
            waiting = []
            for cycle in cycles:
                along = [twists[edge] for edge in cycle if twists[edge]]
                unknowns = along.count(_UNKNOWN)
                if unknowns > 1:
                    waiting.append(cycle)
                elif unknowns:
                    self._solve(cycle, along)
                    if self.maps.is_too_large:
                        return False
                elif self.maps.product(tuple(along)):
                    return False
            if len(waiting) == len(cycles):
                return False
            cycles = waiting
        return True

    def _solve(self, cycle: list[int], along: list[int]) -> None:
        edge = next(edge for edge in cycle if self.twists[edge] == _UNKNOWN)
        place = along.index(_UNKNOWN)
        rest = self.maps.product((*along[place + 1 :], *along[:place]))
        self.twists[self.back[edge]] = rest
        self.twists[edge] = self.maps.inverse(rest)

    def _cycles(self) -> Iterator[list[int]]:
        """Yield the edges that each relator follows from each coset, coset by coset."""
        by_size: dict[int, list[list[int]]] = {}
        for relator in self.spelling.relators:
            by_size.setdefault(len(relator), []).append(list(map(ord, relator)))
        width = self.targets.shape[1]
        first_edge_after = (self.targets * width).ravel()
        groups = []
        for words in by_size.values():
            edges = []
            first_edge = np.arange(0, self.targets.size, width)[:, None]
            for letters in np.array(words).T:
                edges.append(first_edge + letters)
                first_edge = first_edge_after[edges[-1]]
            groups.append(np.stack(edges, axis=2).tolist())
        for at_coset in zip(*groups, strict=True):
            for cycles in at_coset:
                yield from cycles
