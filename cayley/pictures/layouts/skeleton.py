"""What the coloured arrows of a graph say about its structure."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import permutations, product
from typing import NamedTuple

import numpy as np

from cayley.pictures.layouts.geometry import Points
from solvers.mdp.model import offsets
from solvers.support.numbers import Flags, Ints

MOST_KINDS = 64
"""Past this many kinds of arrow, only the commonest are searched for structure."""


class Step(NamedTuple):
    """A kind of arrow, joined with its inverse, as a one-to-one map of vertices.

    −1 stands for nowhere, and a spare last entry takes nowhere to nowhere.
    """

    kind: int
    forward: Ints
    backward: Ints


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

    @cached_property
    def edges(self) -> Ints:
        """The distinct pairs of neighbours, the lesser first."""
        return self.pairs(self.sources, self.targets)

    def pairs(self, sources: Ints, targets: Ints) -> Ints:
        """Return the distinct edges among some arrows, leaving out loops."""
        low, high = np.minimum(sources, targets), np.maximum(sources, targets)
        keys = np.unique((low.astype(np.int64) * self.count + high)[low != high])
        return np.column_stack(np.divmod(keys, self.count))

    @cached_property
    def neighbours(self) -> list[list[int]]:
        """Each vertex's neighbours, whichever way the arrows point."""
        lists: list[list[int]] = [[] for _ in range(self.count)]
        for one, other in self.edges.tolist():
            lists[one].append(other)
            lists[other].append(one)
        return lists

    def search(self, roots: list[int]) -> dict[int, int]:
        """Map each vertex that is joined to `roots` to its parent or −1, breadth first."""
        parents, queue = dict.fromkeys(roots, -1), list(roots)
        for vertex in queue:
            for other in self.neighbours[vertex]:
                if other not in parents:
                    parents[other] = vertex
                    queue.append(other)
        return parents

    def depths(self, roots: list[int]) -> Ints:
        """Return each vertex's distance from `roots`."""
        depths = [0] * self.count
        for vertex, parent in self.search(roots).items():
            depths[vertex] = 0 if parent < 0 else depths[parent] + 1
        return np.array(depths)

    @cached_property
    def distances(self) -> Ints:
        """The distance between each two vertices of a connected graph."""
        # Every vertex's search advances at once, as one bit in the row of each vertex it reaches.
        tails = np.concatenate(self.neighbours)
        first = offsets([len(row) for row in self.neighbours])[:-1]
        reached = np.packbits(np.eye(self.count, dtype=bool), axis=1)
        distances = np.zeros((self.count, self.count), np.int16)
        while (missing := np.unpackbits(~reached, axis=1, count=self.count)).any():
            distances += missing
            reached |= np.bitwise_or.reduceat(reached[tails], first)
        return distances

    def components(self) -> list[tuple[Ints, "Skeleton"]]:
        """Return the vertices and the skeleton of each connected part."""
        part, place = np.full(self.count, -1), np.zeros(self.count, int)
        members: list[Ints] = []
        for vertex in range(self.count):
            if part[vertex] < 0:
                found = np.array(sorted(self.search([vertex])))
                part[found], place[found] = len(members), np.arange(len(found))
                members.append(found)
        if len(members) == 1:
            return [(members[0], self)]
        parts, owner = [], part[self.sources]
        for number, found in enumerate(members):
            own, roots = owner == number, place[self.roots[part[self.roots] == number]]
            piece = replace(
                self,
                count=len(found),
                sources=place[self.sources[own]],
                targets=place[self.targets[own]],
                kinds=self.kinds[own],
                roots=roots if len(roots) else np.zeros(1, int),
                terminal=self.terminal[found],
                origin=0,
            )
            parts.append((found, piece))
        return parts

    @cached_property
    def steps(self) -> list[Step]:
        """The kinds of arrow as maps, less loops and any arrows that share an end."""
        steps: list[Step] = []
        moving = (self.sources != self.targets) & (not self.reduced)
        commonest = np.argsort(-np.bincount(self.kinds[moving]), kind="stable")[:MOST_KINDS]
        for kind in sorted(commonest.tolist()):
            own = moving & (self.kinds == kind)
            tails, heads = self.sources[own], self.targets[own]
            alone = (np.bincount(tails)[tails] == 1) & (np.bincount(heads)[heads] == 1)
            tails, heads = tails[alone], heads[alone]
            new = Step(kind, np.full(self.count + 1, -1), np.full(self.count + 1, -1))
            new.forward[tails], new.backward[heads] = heads, tails
            undone = next((step for step in [new, *steps] if _undoes(step, tails, heads)), None)
            if undone is not None:
                undone.forward[heads], undone.backward[tails] = tails, heads
            if len(tails) and (undone is None or undone is new):
                steps.append(new)
        return steps

    @cached_property
    def translations(self) -> Ints:
        """The automorphisms that keep the kinds of arrow, or of a large graph a sample.

        On a Cayley graph they are the left multiplications.
        """
        chosen = np.random.default_rng(0).permutation(self.count)[: max(8, 200_000 // self.count)]
        return self._automorphisms(np.sort(chosen), np.arange(2 * len(self.steps))[:, None])

    @cached_property
    def symmetries(self) -> Ints:
        """The translations, and then the automorphisms that permute or reverse the steps."""
        count = len(self.steps)
        if not count or self.count > 256:
            return self.translations
        steps = np.arange(count)
        orders = permutations(steps) if count <= 3 else (steps, np.roll(steps, 1), steps[::-1])
        signs = product((0, 1), repeat=count) if count <= 3 else (0 * steps, 1 + 0 * steps)
        forward = np.array([2 * np.array(order) + sign for order, sign in product(orders, signs)])
        ways = np.stack([forward.T, forward.T ^ 1], axis=1).reshape(2 * count, -1)
        twists = self._automorphisms(np.full(len(forward), self.terminal.argmin()), ways)
        twists = np.unique(twists, axis=0)  # The identity sorts first.
        return self.translations[:, twists].swapaxes(0, 1).reshape(-1, self.count)

    @cached_property
    def whole_edges(self) -> Ints:
        """The edges, with those that terminal vertices would have if the episode went on."""
        if not self.terminal.any() or len(self.translations) < 2:
            return self.edges
        copies = self.translations[:8, self.edges].reshape(-1, 2)
        return self.pairs(*np.concatenate([self.edges, copies]).T)

    def clockwise(self, points: Points) -> Points:
        """Mirror a drawing if its first kind of directed arrow runs mostly anticlockwise."""
        for step in self.steps:
            tails = np.flatnonzero(step.forward >= 0)
            swept = (points[step.forward[tails]] * points[tails].conj()).imag.sum()
            if abs(swept) > 1e-6:
                return -points.conj() if swept > 0 else points
        return points

    def _automorphisms(self, images: Ints, ways: Ints) -> Ints:
        """Return, as rows, the automorphisms that take one vertex to each of `images`, if any do.

        Each carries step k, forward and backward, to entries 2k and 2k + 1 of its column of
        `ways`. Arrows that a terminal vertex lacks are no obstacle.
        """
        maps = as_maps(self.steps)
        pairs = list(zip(maps, ways, strict=True))
        image = np.full((self.count + 1, len(images)), -1)
        fresh = np.array([self.terminal.argmin()])
        image[fresh] = images
        while len(fresh):
            grown = [fresh[:0]]
            for way, counterparts in pairs:
                known = fresh[way[fresh] >= 0]
                before, offered = image[way[known]], maps[counterparts, image[known]]
                news = (before < 0) & (offered >= 0)
                image[way[known]] = np.where(news, offered, before)
                grown.append(way[known][news.any(axis=1)])
            fresh = np.unique(np.concatenate(grown))
        valid = (np.sort(image[:-1], axis=0) == np.arange(self.count)[:, None]).all(axis=0)
        ends = np.append(self.terminal, False)
        excused = ends[:, None] | ends[image]
        for way, counterparts in pairs[::2]:
            one, other = image[way], maps[counterparts, image]
            valid &= ((one == other) | (excused & ((one < 0) | (other < 0)))).all(axis=0)
        return image[:-1, valid].T


def as_maps(steps: Sequence[Step]) -> Ints:
    """Return each step, forward and then backward, as rows."""
    return np.array([way for step in steps for way in (step.forward, step.backward)])


def _undoes(step: Step, tails: Ints, heads: Ints) -> bool:
    back, forth = step.forward[heads], step.backward[tails]
    agree = ((back == tails) | (back < 0)) & ((forth == heads) | (forth < 0))
    return bool(agree.all() and (back == tails).any())
