"""What the coloured arrows of a graph say about its structure."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import permutations, product
from typing import NamedTuple

import numpy as np

from cayley.orbits.query import reachable
from cayley.pictures.layouts.geometry import TOLERANCE, Points, wedge
from solvers.support.numbers import Flags, Ints

NOWHERE = -1
MOST_KINDS = 64
"""Past this many kinds of arrow, only the commonest are searched for structure."""
TRANSLATION_ENTRIES, FEWEST_TRANSLATIONS = 200_000, 8
"""The translations of a large graph are sampled: so many entries in all, but at least so many."""
MOST_TWISTED, MOST_PERMUTED = 256, 3
"""Automorphisms that permute the steps are sought up to so many vertices; all of them, up to so
many steps."""


class Generator(NamedTuple):
    """A kind of arrow, joined with its inverse, as a one-to-one map of vertices.

    Each map has a spare last entry, which takes `NOWHERE` to `NOWHERE`.
    """

    kind: int
    forward: Ints
    backward: Ints

    @property
    def is_involution(self) -> bool:
        """Whether the arrow undoes itself."""
        return bool((self.forward == self.backward).all())

    def is_undone_by(self, tails: Ints, heads: Ints) -> bool:
        """Return whether these arrows run against this generator's, wherever both are known."""
        back = self.forward[heads]
        forth = self.backward[tails]
        agree = ((back == tails) | (back == NOWHERE)) & ((forth == heads) | (forth == NOWHERE))
        return bool(agree.all() and (back == tails).any())


@dataclass(frozen=True, eq=False)
class Skeleton:
    """The vertices 0 … count−1 and the arrows between them, each of some kind."""

    count: int
    sources: Ints
    targets: Ints
    kinds: Ints
    roots: Ints
    """Where distances are measured from."""
    terminal: Flags
    ball: bool = False
    """Whether the graph was cut short at some distance."""
    game: bool = False
    reduced: bool = False
    """Whether vertices are classes of states, so that the kinds of arrow mean little."""
    headings: dict[int, complex] = field(default_factory=dict)
    """The way that a kind should point, where its name says so."""
    origin: int = 0
    """The corner of a grid that wraps round."""
    relators: tuple[tuple[tuple[int, int], ...], ...] = ()
    """Closed paths, as (kind, power), which a small ball may not hold."""
    coordinates: Ints | None = None
    """An (n, 2) array, where every element is a pair of whole numbers."""
    maze: bool = False
    """Whether the task speaks of a floor: it has walls, or actions named for the compass."""

    @property
    def root(self) -> int:
        """The vertex to put at the centre or the top."""
        return int(self.roots[0])

    @cached_property
    def edges(self) -> Ints:
        """The distinct pairs of neighbours, the lesser first."""
        return self._pairs(self.sources, self.targets)

    @cached_property
    def whole_edges(self) -> Ints:
        """The edges, with those that terminal vertices would have if the episode went on."""
        if not self.terminal.any() or len(self.translations) < 2:
            return self.edges
        copies = self.translations[:FEWEST_TRANSLATIONS, self.edges].reshape(-1, 2)
        return self._pairs(*np.concatenate([self.edges, copies]).T)

    @property
    def is_tree(self) -> bool:
        """Whether a connected graph has no cycle."""
        return len(self.edges) < self.count

    @cached_property
    def neighbours(self) -> list[list[int]]:
        """Each vertex's neighbours, whichever way the arrows point."""
        lists: list[list[int]] = [[] for _ in range(self.count)]
        for one, other in self.edges.tolist():
            lists[one].append(other)
            lists[other].append(one)
        return lists

    def nearest_first(self, roots: list[int]) -> list[int]:
        """Return the vertices that are joined to `roots`, breadth first."""
        return reachable(roots, self.neighbours.__getitem__)

    def parents(self, roots: list[int]) -> dict[int, int]:
        """Map each vertex that is joined to `roots`, nearest first, to its parent or `NOWHERE`."""
        parents = dict.fromkeys(roots, NOWHERE)
        for vertex in self.nearest_first(roots):
            for other in self.neighbours[vertex]:
                parents.setdefault(other, vertex)
        return parents

    def depths(self, roots: list[int]) -> Ints:
        """Return each vertex's distance from `roots`, and 0 for those not joined to them."""
        depths = [0] * self.count
        for vertex, parent in self.parents(roots).items():
            if parent != NOWHERE:
                depths[vertex] = depths[parent] + 1
        return np.array(depths)

    @cached_property
    def distances(self) -> Ints:
        """The distance between each two vertices of a connected graph."""
        # Every vertex's search advances at once, as one bit in the row of each vertex it reaches.
        tails = np.concatenate(self.neighbours)
        first = np.cumsum([0, *map(len, self.neighbours)])[:-1]
        reached = np.packbits(np.eye(self.count, dtype=bool), axis=1)
        distances = np.zeros((self.count, self.count), np.int16)
        while (missing := np.unpackbits(~reached, axis=1, count=self.count)).any():
            distances += missing
            reached |= np.bitwise_or.reduceat(reached[tails], first)
        return distances

    def components(self) -> list[Ints]:
        """Return the vertices of each connected part, in order."""
        seen = np.zeros(self.count, bool)
        parts = []
        for vertex in range(self.count):
            if not seen[vertex]:
                parts.append(np.sort(self.nearest_first([vertex])))
                seen[parts[-1]] = True
        return parts

    def restricted(self, vertices: Ints) -> "Skeleton":
        """Return the skeleton of some vertices, numbered in the order given."""
        number = np.full(self.count, NOWHERE)
        number[vertices] = np.arange(len(vertices))
        kept = (number[self.sources] != NOWHERE) & (number[self.targets] != NOWHERE)
        roots = [root for root in number[self.roots] if root != NOWHERE]
        return replace(
            self,
            count=len(vertices),
            sources=number[self.sources[kept]],
            targets=number[self.targets[kept]],
            kinds=self.kinds[kept],
            roots=np.array(roots or [0]),
            terminal=self.terminal[vertices],
            origin=0,
            coordinates=None,
        )

    @cached_property
    def generators(self) -> list[Generator]:
        """The kinds of arrow as maps, less loops and any arrows that share an end."""
        found: list[Generator] = []
        moving = (self.sources != self.targets) & (not self.reduced)
        commonest = np.argsort(-np.bincount(self.kinds[moving]), kind="stable")[:MOST_KINDS]
        for kind in sorted(commonest.tolist()):
            own = moving & (self.kinds == kind)
            tails, heads = _one_to_one(self.sources[own], self.targets[own])
            new = Generator(kind, *np.full((2, self.count + 1), NOWHERE))
            new.forward[tails] = heads
            new.backward[heads] = tails
            undone = next((each for each in [new, *found] if each.is_undone_by(tails, heads)), None)
            if undone is not None:
                undone.forward[heads] = tails
                undone.backward[tails] = heads
            if len(tails) and (undone is None or undone is new):
                found.append(new)
        return found

    @cached_property
    def translations(self) -> Ints:
        """The automorphisms that keep the kinds of arrow, as rows; of a large graph, a sample.

        On a Cayley graph they are the left multiplications.
        """
        most = max(FEWEST_TRANSLATIONS, TRANSLATION_ENTRIES // self.count)
        images = np.sort(np.random.default_rng(0).permutation(self.count)[:most])
        return self._automorphisms(images, np.arange(2 * len(self.generators))[:, None])

    @property
    def is_cayley_graph(self) -> bool:
        """Whether translations are known to take any vertex to any other."""
        return len(self.translations) == self.count

    @cached_property
    def automorphisms(self) -> Ints:
        """The translations, and then the automorphisms that permute or invert the generators."""
        count = len(self.generators)
        if not count or self.count > MOST_TWISTED:
            return self.translations
        forward = _signed_permutations(count)
        counterparts = np.stack([forward.T, forward.T ^ 1], axis=1).reshape(2 * count, -1)
        fixed = np.full(len(forward), self.terminal.argmin())
        twists = np.unique(self._automorphisms(fixed, counterparts), axis=0)  # The identity first.
        return self.translations[:, twists].swapaxes(0, 1).reshape(-1, self.count)

    def clockwise(self, points: Points) -> Points:
        """Mirror a drawing if its first kind of directed arrow runs mostly anticlockwise."""
        for generator in self.generators:
            tails = np.flatnonzero(generator.forward != NOWHERE)
            swept = wedge(points[tails], points[generator.forward[tails]]).sum()
            if swept > TOLERANCE:
                return -points.conj()
            if swept < -TOLERANCE:
                break
        return points

    def _pairs(self, sources: Ints, targets: Ints) -> Ints:
        """Return the distinct edges among some arrows, leaving out loops."""
        low = np.minimum(sources, targets).astype(np.int64)
        high = np.maximum(sources, targets)
        keys = np.unique((low * self.count + high)[low != high])
        return np.column_stack(np.divmod(keys, self.count))

    def _automorphisms(self, images: Ints, counterparts: Ints) -> Ints:
        """Return, as rows, the automorphisms that take one vertex to each of `images`, if any do.

        Each carries generator k, forward and backward, to entries 2k and 2k + 1 of its column of
        `counterparts`. Arrows that a terminal vertex lacks are no obstacle.
        """
        maps = as_maps(self.generators)
        pairs = list(zip(maps, counterparts, strict=True))
        image = np.full((self.count + 1, len(images)), NOWHERE)
        frontier = np.array([self.terminal.argmin()])
        image[frontier] = images
        while len(frontier):
            grown = [frontier[:0]]
            for after, counterpart in pairs:
                tails = frontier[after[frontier] != NOWHERE]
                heads = after[tails]
                offered = maps[counterpart, image[tails]]
                is_new = (image[heads] == NOWHERE) & (offered != NOWHERE)
                image[heads] = np.where(is_new, offered, image[heads])
                grown.append(heads[is_new.any(axis=1)])
            frontier = np.unique(np.concatenate(grown))

        valid = (np.sort(image[:-1], axis=0) == np.arange(self.count)[:, None]).all(axis=0)
        terminal = np.append(self.terminal, False)
        excused = terminal[:, None] | terminal[image]
        for after, counterpart in pairs[::2]:
            one = image[after]
            other = maps[counterpart, image]
            missing = (one == NOWHERE) | (other == NOWHERE)
            valid &= ((one == other) | (excused & missing)).all(axis=0)
        return image[:-1, valid].T


def as_maps(generators: Sequence[Generator]) -> Ints:
    """Return each generator, forward and then backward, as rows."""
    return np.array([way for each in generators for way in (each.forward, each.backward)])


def _one_to_one(tails: Ints, heads: Ints) -> tuple[Ints, Ints]:
    """Return the arrows that share neither their tail nor their head with another."""
    alone = (np.bincount(tails)[tails] == 1) & (np.bincount(heads)[heads] == 1)
    return tails[alone], heads[alone]


def _signed_permutations(count: int) -> Ints:
    """Return ways to permute and invert generators. An entry 2k is generator k, and 2k + 1 its
    inverse."""
    same = list(range(count))
    orders = [same, same[-1:] + same[:-1], same[::-1]]
    signs = [(0,) * count, (1,) * count]
    if count <= MOST_PERMUTED:
        orders = [list(order) for order in permutations(same)]
        signs = list(product((0, 1), repeat=count))
    return np.array([2 * np.array(order) + sign for order, sign in product(orders, signs)])
