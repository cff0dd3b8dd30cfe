"""Listing a group from a subgroup K that leaves out one generator, and K in the same way.

The relators that do without that generator present a group that maps onto K, so the cosets of K
times the states of that smaller presentation bound the states from above. Each edge between
cosets gets a permutation of the smaller presentation's states, deduced from the relators as in
the Reidemeister–Schreier method. If every relator then closes, there is an action as large as the
bound, which is therefore the one sought. Coxeter's E7 takes 56 cosets instead of 2,903,040.
"""

from collections.abc import Callable
from functools import cache

import numpy as np

from cayley.groups.permutation.chain import invert
from cayley.groups.presented.enumeration.cosets import Cosets, Enumeration, Spelling
from cayley.groups.presented.enumeration.race import plans
from solvers.support.numbers import Ints

_GLANCE = 150_000
"""The work that a small enumeration takes, and that is not worth a detour."""
_FLOOR_WORK = 1_500_000
_MEMORY = 100_000_000
_TRIES, _LONGEST = 3, 128
_MOST_LETTERS = 100_000
"""How many letters Python may follow, over all the cosets."""


def climb(spelling: Spelling, most: int) -> Cosets | None:
    """Return the action if it has at most `most` states, and is small or can be built up."""
    return _climb(spelling, most, _GLANCE)


def _climb(spelling: Spelling, most: int, work: int) -> Cosets | None:
    direct = Enumeration(spelling, *plans(spelling)[0], _MEMORY)
    found = direct.run(_GLANCE) or _from_subgroup(spelling, most) or direct.run(work)
    return found if found and found.size() <= most else None


def _from_subgroup(spelling: Spelling, most: int) -> Cosets | None:
    generators, inverse = spelling.generators, spelling.inverse
    if not 2 < len(generators) <= 64 or max(map(len, spelling.relators), default=0) > _LONGEST:
        return None
    # The generator that the relators mention least leaves the largest subgroup.
    relators, used = "".join(spelling.relators), set("".join(spelling.subgroup))
    pairs = [{letter, letter.translate(inverse)} for letter in reversed(generators)]
    spare = [pair for pair in pairs if not pair & used]
    for pair in sorted(spare, key=lambda pair: sum(map(relators.count, pair)))[:_TRIES]:
        rest = [letter for letter in generators if letter not in pair]
        if set(rest) <= set(spelling.subgroup):
            break
        outer = Enumeration(spelling, rest, False, "hlt", _MEMORY).run(2 * _GLANCE)
        if outer and len(outer.targets) * len(relators) <= _MOST_LETTERS:
            kept = [x for x in range(len(inverse)) if chr(x) not in pair]
            inner = _climb(_restrict(spelling, kept), most // len(outer.targets), _FLOOR_WORK)
            if not inner:
                break
            return _lift(spelling, outer.targets, dict(zip(kept, inner.table().T, strict=True)))
    return None


def _restrict(spelling: Spelling, kept: list[int]) -> Spelling:
    """Return the presentation on some of the columns, with the relators that need no others."""
    place, letters = {x: number for number, x in enumerate(kept)}, set(map(chr, kept))
    return Spelling(
        [place[spelling.inverse[x]] for x in kept],
        [word.translate(place) for word in spelling.relators if letters.issuperset(word)],
        [word.translate(place) for word in spelling.subgroup],
    )


class _Maps:
    """Permutations, each stored once and known by a number. The identity is 0."""

    def __init__(self, points: int) -> None:
        self.numbers: dict[bytes, int] = {}
        self.images: list[Ints] = []
        self.number(np.arange(points, dtype=np.int32))
        self.inverse: Callable[[int], int] = cache(self._inverse)
        self.product: Callable[[tuple[int, ...]], int] = cache(self._product)

    def number(self, images: Ints) -> int:
        key = images.tobytes()
        if key not in self.numbers:
            self.numbers[key] = len(self.images)
            self.images.append(np.frombuffer(key, np.int32))
        return self.numbers[key]

    def _inverse(self, number: int) -> int:
        return self.number(invert(self.images[number]))

    def _product(self, numbers: tuple[int, ...]) -> int:
        if len(numbers) < 2:
            return sum(numbers)
        if len(numbers) == 2 and numbers[0] == self.inverse(numbers[1]):
            return 0
        images = self.images[numbers[0]]
        for number in numbers[1:]:
            images = self.images[number].take(images)
        return self.number(images)


def _lift(spelling: Spelling, targets: Ints, inner: dict[int, Ints]) -> Cosets | None:
    """Return the action on pairs of a coset and an inner state, or None if there is none."""
    maps, width = _Maps(len(inner[min(inner)])), targets.shape[1]
    # Edge c·width + x leaves coset c by column x.
    back = (targets * width + spelling.inverse).ravel().tolist()
    twists = [-1] * targets.size
    for x, images in inner.items():
        twists[x] = maps.number(images)
    reached = {0}
    for edge, target in enumerate(targets.ravel().tolist()):
        if target not in reached and edge // width in reached:  # A spanning tree is not twisted.
            reached.add(target)
            twists[edge] = twists[back[edge]] = 0
    cycles = _cycles(spelling, targets)
    while cycles and len(reached) == len(targets):
        waiting = []
        for cycle in cycles:
            known = [twist for edge in cycle if (twist := twists[edge])]
            if -1 not in known:
                if maps.product(tuple(known)):
                    return None
            elif known.count(-1) == 1:
                edge, at = next(edge for edge in cycle if twists[edge] < 0), known.index(-1)
                twists[back[edge]] = undone = maps.product((*known[at + 1 :], *known[:at]))
                twists[edge] = maps.inverse(undone)
                if len(maps.images) * maps.images[0].nbytes > 3 * _MEMORY:
                    return None
            else:
                waiting.append(cycle)
        if len(waiting) == len(cycles):
            return None
        cycles = waiting
    # An involution's square is not among the relators, so its loops are checked here.
    if -1 in twists or any(twists[e] != maps.inverse(t) for e, t in zip(back, twists, strict=True)):
        return None
    used, numbers = np.unique(twists, return_inverse=True)
    images = np.array([maps.images[number] for number in used])
    return Cosets(targets, numbers.reshape(targets.shape), images.shape[1], images)


def _cycles(spelling: Spelling, targets: Ints) -> list[list[int]]:
    """Return the edges that each relator follows from each coset, coset by coset."""
    by_size: dict[int, list[list[int]]] = {}
    for relator in spelling.relators:
        by_size.setdefault(len(relator), []).append(list(map(ord, relator)))
    groups, starts = [], (targets * targets.shape[1]).ravel()
    for words in by_size.values():
        edges, at = [], np.arange(0, targets.size, targets.shape[1])[:, None]
        for letters in np.array(words).T:
            edges.append(at + letters)
            at = starts[edges[-1]]
        groups.append(np.stack(edges, axis=2).tolist())
    return [cycle for coset in zip(*groups, strict=True) for cycles in coset for cycle in cycles]
