"""Four ways to pack an arrangement of pieces into a key, and which is quickest when.

An arrangement is given by its `colours`: the number of the piece at each place.
"""

import math
from functools import lru_cache
from typing import Protocol

import numpy as np

from cayley.groups.permutation.chain import StabiliserChain, invert
from cayley.orbits.machines import CosetRanks, Fields, Lookup, Machine, Tracks
from cayley.orbits.packing import Change, affine, lay_out
from solvers.support.numbers import Ints

_SUBGROUP = 1024
"""The largest subgroup whose multiplication table stays in the cache."""


class Form(Protocol):
    fields: Fields
    cost: float
    """Roughly the steps that one move takes."""

    def coordinates(self, colours: Ints) -> Ints | None: ...
    def colours(self, coordinates: Ints) -> Ints: ...
    def machine(self, images: Ints) -> Machine: ...


def forms(moves: Ints, roots: Ints, chain: StabiliserChain | None, depth: int) -> list[Form]:
    """Return the forms that may suit a search, best first. A chain says that all pieces differ."""
    found: list[Form] = [_Places(moves, roots)]
    if roots.any():
        found.append(_Pieces(roots[0]))
    if chain and chain.levels:
        found.append(_Base(chain))
        # Ranking pays for the whole group, so it is for searches that are free to visit it all.
        if 100_000 < chain.order <= min(depth, 2**30) and len(chain.levels[-1].there) <= _SUBGROUP:
            found.append(_Rank(chain))
    return sorted(found, key=lambda form: form.cost)


class _Places:
    """Keys that hold the piece at each place where it can change."""

    def __init__(self, moves: Ints, roots: Ints) -> None:
        moved = (moves != np.arange(moves.shape[1])).any(axis=0)
        changing = moved | (roots != roots[0]).any(axis=0)
        changing[0] |= not changing.any()
        self.root, self.places = roots[0], np.flatnonzero(changing)
        self.bits = max(1, int(roots.max()).bit_length())
        self.fields = lay_out([self.bits] * len(self.places))
        self.width = int(self.fields.word[-1]) + 1
        self.cost: float = min(6 * self.width**2, 3 * len(self.places))

    def coordinates(self, colours: Ints) -> Ints | None:
        differ = colours != self.root
        differ[self.places] = False
        return None if differ.any() else colours[self.places]

    def colours(self, coordinates: Ints) -> Ints:
        colours: Ints = self.root.copy()
        colours[self.places] = coordinates
        return colours

    def machine(self, images: Ints) -> Machine:
        targets = np.searchsorted(self.places, images[:, self.places])
        if self.width <= 8 and len(targets) * self.width**2 <= 1 << 12:
            return self._lookup(targets)
        changes: list[list[Change]] = [
            [(to, 0, {field: 1}) for field, to in enumerate(row) if to != field]
            for row in targets.tolist()
        ]
        return affine(self.fields, [0] * len(self.places), changes)

    def _lookup(self, targets: Ints) -> Lookup:
        word, shift, _ = self.fields
        span = len(targets) * self.width
        # Moving pieces only moves bits, so a byte need not hold whole fields.
        starts = 64 * word + shift
        bits = (starts[:, None] + np.arange(self.bits)).ravel()
        goes_to = (starts[targets][:, :, None] + np.arange(self.bits)).reshape(len(targets), -1)
        chunks = int(bits[-1]) // 8 + 1
        single = np.zeros((chunks * 8, (span + 3) & ~3), dtype=np.int64)
        columns = np.arange(0, span, self.width)[:, None] + goes_to // 64
        single[bits, columns] = 1 << goes_to % 64
        table = (np.arange(256)[:, None] >> np.arange(8) & 1) @ single.reshape(chunks, 8, -1)
        return Lookup(table.ravel(), chunks)


class _Pieces:
    """Keys that hold the place of each piece, but for those of the commonest kind."""

    def __init__(self, root: Ints) -> None:
        self.degree, self.background = len(root), np.bincount(root).argmax()
        self.followed = np.sort(root[root != self.background])
        self.first_alike = np.searchsorted(self.followed, self.followed)
        self.fields = lay_out([(self.degree - 1).bit_length()] * len(self.followed))
        self.cost = float((2 + np.arange(len(self.followed)) - self.first_alike).sum())

    def coordinates(self, colours: Ints) -> Ints | None:
        places = np.flatnonzero(colours != self.background)
        return places[np.argsort(colours[places], kind="stable")]

    def colours(self, coordinates: Ints) -> Ints:
        colours = np.full(self.degree, self.background)
        colours[coordinates] = self.followed
        return colours

    def machine(self, images: Ints) -> Machine:
        return Tracks(self.fields, np.ascontiguousarray(images.T), self.first_alike)


class _Base:
    """Keys that hold the places of a few distinct pieces, which settle where the others are."""

    def __init__(self, chain: StabiliserChain) -> None:
        self.chain, self.cost = chain, 2.0 * len(chain.base)
        self.fields = lay_out([(len(chain.identity) - 1).bit_length()] * len(chain.base))

    def coordinates(self, colours: Ints) -> Ints | None:
        images = invert(colours)
        element = self.chain.element(images[self.chain.base])
        in_group = element is not None and np.array_equal(element, images)
        return images[self.chain.base] if in_group else None

    def colours(self, coordinates: Ints) -> Ints:
        element = self.chain.element(coordinates)
        assert element is not None
        return invert(element)

    def machine(self, images: Ints) -> Machine:
        return Tracks(self.fields, np.ascontiguousarray(images.T), np.arange(len(self.chain.base)))


class _Rank:
    """Keys that number the group's elements, nearly without gaps, so that none need be hashed."""

    cost = 0.0

    def __init__(self, chain: StabiliserChain) -> None:
        sizes = [len(level.there) for level in chain.levels]
        self.split = next(i for i in range(len(sizes)) if math.prod(sizes[i:]) <= _SUBGROUP)
        self.chain, self.subgroup = (
            chain,
            StabiliserChain(chain.levels[self.split :], len(chain.identity)),
        )
        self.undone = lru_cache(1 << 16)(lambda rank: invert(chain.unrank(rank)))
        self.bits = (self.subgroup.order - 1).bit_length()
        self.fields = lay_out([self.bits, (chain.order // self.subgroup.order - 1).bit_length()])

    def coordinates(self, colours: Ints) -> Ints | None:
        rank = self.chain.rank(invert(colours))
        return None if rank is None else np.array(divmod(rank, self.subgroup.order)[::-1])

    def colours(self, coordinates: Ints) -> Ints:
        inside, coset = coordinates.tolist()
        return self.undone(inside).take(self.undone(coset * self.subgroup.order))

    def machine(self, images: Ints) -> Machine:
        chain, subgroup = self.chain, self.subgroup
        cosets = _base_images(chain, self.split)
        coset, inside = np.divmod([chain.ranks(move[cosets]) for move in images], subgroup.order)
        steps = np.ascontiguousarray((coset << self.bits | inside).T, dtype=np.int32)
        # The row of a product is one row followed by another, so few need to be ranked.
        members = _base_images(subgroup, len(subgroup.levels))
        products = np.arange(subgroup.order, dtype=np.int16)[None]
        for level in reversed(subgroup.levels):
            rows = subgroup.ranks(level.there[:, members].reshape(-1, members.shape[1]))
            products = rows.astype(np.int16).reshape(len(level.there), -1).take(products, axis=1)
            products = products.reshape(-1, subgroup.order)
        return CosetRanks(self.bits, steps, products)


def _base_images(chain: StabiliserChain, depth: int) -> Ints:
    """Return, by rank, the base's images under the elements that the first levels make."""
    images = np.array([chain.base])
    for level in reversed(chain.levels[:depth]):
        images = level.there[:, images].reshape(-1, len(chain.base))
    return images
