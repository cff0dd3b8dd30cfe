"""Four ways to pack an arrangement of pieces into a key, and which is quickest when.

An arrangement is given by its `colours`: the number of the piece at each place.
"""

import math
from typing import Protocol

import numpy as np

from cayley.groups.permutation.arithmetic import invert
from cayley.groups.permutation.chain import StabiliserChain
from cayley.orbits.machines import (
    BYTE_BITS,
    LOOKUP_SUMS,
    WORD_BITS,
    CosetRanks,
    Fields,
    Lookup,
    Machine,
    Tracks,
)
from cayley.orbits.packing import Change, affine, lay_out
from solvers.support.numbers import Ints

__all__ = ["KeyForm", "coset_ranks", "forms"]

LOOKUP_STEPS = 6
"""The cost of a move by table lookup, for each pair of words in the key."""
COPY_STEPS = 3
"""The cost of a move that copies fields, for each place."""
TRACK_STEPS = 2
"""The cost of following one piece to its next place."""
WIDEST_LOOKUP = 8
"""The most words in a key for which lookups beat copying."""
LARGEST_LOOKUP = 1 << 12
"""The most moves times squared words whose lookup tables stay in the cache."""
LARGEST_SUBGROUP = 1024
"""The largest subgroup whose multiplication table stays in the cache."""
RANKED_ORDERS = range(100_001, 2**30 + 1)
"""Smaller groups do not repay the tables of ranks, and larger ones outgrow 32-bit keys."""
COSETS_AT_ONCE = 1 << 16
"""How many cosets are ranked together, which bounds the working memory."""


class KeyForm(Protocol):
    """One way to turn an arrangement into the fields of a key."""

    fields: Fields
    cost: float
    """Roughly the steps that one move takes."""

    def coordinates(self, colours: Ints) -> Ints | None: ...
    def colours(self, coordinates: Ints) -> Ints: ...
    def machine(self, images: Ints) -> Machine: ...


def forms(moves: Ints, roots: Ints, chain: StabiliserChain | None, depth: int) -> list[KeyForm]:
    """Return the forms that may suit a search, best first. A chain says that all pieces differ."""
    found: list[KeyForm] = [PieceAtEachPlace(moves, roots)]
    if roots.any():
        found.append(PlaceOfEachPiece(roots[0]))
    if chain and chain.levels:
        found.append(BaseImages(chain))
        # Ranking pays for the whole group, so it is for searches that are free to visit it all.
        worth_ranking = chain.order in RANKED_ORDERS and chain.order <= depth
        if worth_ranking and len(chain.levels[-1].there) <= LARGEST_SUBGROUP:
            found.append(ElementRank(chain))
    return sorted(found, key=lambda form: form.cost)


class PieceAtEachPlace:
    """Keys that hold the piece at each place where it can change."""

    def __init__(self, moves: Ints, roots: Ints) -> None:
        moved = (moves != np.arange(moves.shape[1])).any(axis=0)
        changing = moved | (roots != roots[0]).any(axis=0)
        if not changing.any():
            changing[0] = True  # A key needs a field.
        self.root = roots[0]
        self.places = np.flatnonzero(changing)
        self.bits = max(1, int(roots.max()).bit_length())
        self.fields = lay_out([self.bits] * len(self.places))
        self.width = int(self.fields.word[-1]) + 1
        self.cost: float = min(LOOKUP_STEPS * self.width**2, COPY_STEPS * len(self.places))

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
        if self.width <= WIDEST_LOOKUP and len(targets) * self.width**2 <= LARGEST_LOOKUP:
            return self._lookup(targets)
        changes: list[list[Change]] = [
            [(target, 0, {field: 1}) for field, target in enumerate(row) if target != field]
            for row in targets.tolist()
        ]
        return affine(self.fields, [0] * len(self.places), changes)

    def _lookup(self, targets: Ints) -> Lookup:
        """Tabulate where each byte's bits go. A byte need not hold whole fields."""
        starts = WORD_BITS * self.fields.word + self.fields.shift
        within = np.arange(self.bits)
        sources = (starts[:, None] + within).ravel()
        goes_to = (starts[targets][:, :, None] + within).reshape(len(targets), -1)

        chunks = int(sources[-1]) // BYTE_BITS + 1
        row_words = len(targets) * self.width
        padded = math.ceil(row_words / LOOKUP_SUMS) * LOOKUP_SUMS
        by_bit = np.zeros((chunks * BYTE_BITS, padded), dtype=np.int64)
        columns = np.arange(0, row_words, self.width)[:, None] + goes_to // WORD_BITS
        by_bit[sources, columns] = 1 << goes_to % WORD_BITS

        bits_of_bytes = np.arange(1 << BYTE_BITS)[:, None] >> np.arange(BYTE_BITS) & 1
        table = bits_of_bytes @ by_bit.reshape(chunks, BYTE_BITS, -1)
        return Lookup(table.ravel(), chunks)


class PlaceOfEachPiece:
    """Keys that hold the place of each piece, but for those of the commonest kind."""

    def __init__(self, root: Ints) -> None:
        self.degree = len(root)
        self.background = np.bincount(root).argmax()
        self.followed = np.sort(root[root != self.background])
        self.first_alike = np.searchsorted(self.followed, self.followed)
        self.fields = lay_out([(self.degree - 1).bit_length()] * len(self.followed))
        sorting_steps = np.arange(len(self.followed)) - self.first_alike
        self.cost = float((TRACK_STEPS + sorting_steps).sum())

    def coordinates(self, colours: Ints) -> Ints | None:
        places = np.flatnonzero(colours != self.background)
        return places[np.argsort(colours[places], kind="stable")]

    def colours(self, coordinates: Ints) -> Ints:
        colours = np.full(self.degree, self.background)
        colours[coordinates] = self.followed
        return colours

    def machine(self, images: Ints) -> Machine:
        return Tracks(self.fields, np.ascontiguousarray(images.T), self.first_alike)


class BaseImages:
    """Keys that hold the places of a few distinct pieces, which settle where the others are."""

    def __init__(self, chain: StabiliserChain) -> None:
        self.chain = chain
        self.cost = float(TRACK_STEPS * len(chain.base))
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


class ElementRank:
    """Keys that number the group's elements, nearly without gaps, so that none need be hashed."""

    cost = 0.0

    def __init__(self, chain: StabiliserChain) -> None:
        sizes = [len(level.there) for level in chain.levels]
        self.chain = chain
        self.split = next(i for i in range(len(sizes)) if math.prod(sizes[i:]) <= LARGEST_SUBGROUP)
        self.coset_size = math.prod(sizes[self.split :])
        cosets = chain.order // self.coset_size
        self.fields = lay_out([(self.coset_size - 1).bit_length(), (cosets - 1).bit_length()])
        self._inverses: dict[int, Ints] = {}

    def coordinates(self, colours: Ints) -> Ints | None:
        rank = self.chain.rank(invert(colours))
        if rank is None:
            return None
        coset, inside = divmod(rank, self.coset_size)
        return np.array([inside, coset])

    def colours(self, coordinates: Ints) -> Ints:
        inside, coset = coordinates.tolist()
        return self._inverse(inside).take(self._inverse(coset * self.coset_size))

    def _inverse(self, rank: int) -> Ints:
        if rank not in self._inverses:
            if len(self._inverses) >= COSETS_AT_ONCE:
                self._inverses.clear()
            self._inverses[rank] = invert(self.chain.unrank(rank))
        return self._inverses[rank]

    def machine(self, images: Ints) -> Machine:
        return coset_ranks(self.chain, self.split, images)


def coset_ranks(chain: StabiliserChain, split: int, images: Ints) -> CosetRanks:
    """Return the machine that moves ranks by each row of `images`. Key 0 is the identity.

    The subgroup is that of `chain.levels[split:]`, and has fewer than 2^15 elements.
    """
    subgroup = StabiliserChain(chain.levels[split:], len(chain.identity))
    bits = (subgroup.order - 1).bit_length()
    cosets = chain.order // subgroup.order
    keys = np.int32 if cosets << bits <= np.iinfo(np.int32).max else np.int64
    steps = np.empty((cosets, len(images)), dtype=keys)

    sizes = [len(level.there) for level in chain.levels[:split]]
    outer = next(i for i in range(split + 1) if math.prod(sizes[i:]) <= COSETS_AT_ONCE)
    block = _base_images(chain, outer, split)
    for first in range(0, cosets, len(block)):
        leader = chain.unrank(first * subgroup.order)
        for column, move in enumerate(images):
            coset, inside = np.divmod(chain.ranks(move[leader][block]), subgroup.order)
            steps[first : first + len(block), column] = coset << bits | inside
    return CosetRanks(bits, steps, _multiplication_table(subgroup))


def _multiplication_table(group: StabiliserChain) -> Ints:
    """Return by k and h the rank of h·k. A product's row is one row and then another."""
    members = _base_images(group, 0, len(group.levels))
    products = np.arange(group.order, dtype=np.int16)[None]
    for level in reversed(group.levels):
        ranks = group.ranks(level.there[:, members].reshape(-1, members.shape[1]))
        rows = ranks.astype(np.int16).reshape(len(level.there), -1)
        products = rows.take(products, axis=1).reshape(-1, group.order)
    return products


def _base_images(chain: StabiliserChain, start: int, stop: int) -> Ints:
    """Return, by rank, the base's images under the elements that these levels make."""
    images = np.array([chain.base])
    for level in reversed(chain.levels[start:stop]):
        images = level.there[:, images].reshape(-1, len(chain.base))
    return images
