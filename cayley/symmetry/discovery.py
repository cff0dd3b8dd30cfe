"""Finding every symmetry of a graph that has been expanded.

BLISS finds the automorphisms of a small part round some *seeds*, a set of vertices that all
symmetries keep. Where one of those sends a state and the moves settles where it sends the state's
neighbours, so each is then extended to the whole graph, and counts only if that meets no clash.

An automorphism of the part is a row of images for the moves, and then for the seeds.
"""

from collections.abc import Hashable, Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from cayley.expansion.expansion import Expansion
from cayley.groups.permutation.arithmetic import orbit_numbers
from cayley.symmetry.digraph import ColouredDigraph, closure
from cayley.symmetry.outcomes import exact_outcomes
from cayley.tasks.memo import Numbering
from solvers.mdp.model import TERMINAL, offsets, spans
from solvers.support.numbers import Ints
from solvers.support.progress import report

PART_SIZE = 3_000
"""BLISS takes the whole of a graph with this many moves, and as much of a larger one."""
PART_GROWTH = 8
"""A part that has far too many automorphisms grows by this factor, so that few tries are needed."""
MOST_SEED_PARTS = 30
"""Seeds that fill more parts than this are most likely translates, and BLISS would take long."""
REFINEMENT_ROUNDS = 12
"""How many moves ahead to look for what tells vertices apart. Each costs a pass over the graph."""


class RuleKind(NamedTuple):
    """A rule without the names or the order of its actions."""

    turn: int
    actions: tuple[tuple[tuple[int, int], ...], ...]
    """By action and outcome: the move, and a number for the probability and reward."""

    def renamed(self, moves: Sequence[int]) -> "RuleKind":
        """Return the kind in which each move m has become `moves[m]`."""
        actions = (
            tuple(sorted((moves[move], weight) for move, weight in outcomes))
            for outcomes in self.actions
        )
        return RuleKind(self.turn, tuple(sorted(actions)))


def discovered_classes(expansion: Expansion) -> Ints:
    """Return for each vertex the least that some symmetry takes it to."""
    graph = _UnnamedGraph(expansion)
    seeds = graph.seeds()
    size = PART_SIZE
    while True:
        report("Finding symmetries", size)
        generators = graph.automorphisms(seeds, size)
        if len(seeds) == len(graph):
            return orbit_numbers(generators[:, graph.move_count :] - graph.move_count)
        symmetries = _extended_subgroup(graph, seeds, generators)
        if symmetries is not None:
            return orbit_numbers(np.array(symmetries, np.int32).reshape(-1, len(graph)))
        size *= PART_GROWTH
        if size > len(expansion.orbit.neighbours):
            seeds = np.arange(len(graph))


def _extended_subgroup(graph: "_UnnamedGraph", seeds: Ints, generators: Ints) -> list[Ints] | None:
    """Return generators for the automorphisms that extend, or None if too many must be tried."""
    extended = [graph.extend(seeds, generator) for generator in generators]
    symmetries = [each for each in extended if each is not None]
    if len(symmetries) == len(generators):
        return symmetries

    degree = generators.shape[1]
    candidates = closure(generators, degree, np.ndarray.tobytes)
    if candidates is None:
        return None
    symmetries = []
    proved: list[Ints] = []
    generated = {next(iter(candidates))}
    for key, candidate in candidates.items():
        symmetry = None if key in generated else graph.extend(seeds, candidate)
        if symmetry is not None:
            symmetries.append(symmetry)
            proved.append(candidate)
            generated = set(closure(proved, degree, np.ndarray.tobytes) or ())
    return symmetries


class _UnnamedGraph:
    """An expansion in the terms that a symmetry keeps."""

    def __init__(self, expansion: Expansion) -> None:
        self.orbit = expansion.orbit
        self.menus = expansion.menus
        self.rule = expansion.table.rule
        self.move_count = len(expansion.dynamics.moves)
        moves = [menu.moves if menu else () for menu in self.menus]
        self.moves = np.array([move for row in moves for move in row], np.int32)
        self.first_move = offsets(list(map(len, moves)))
        self.widths = np.diff(self.first_move)[self.rule]
        self.kinds = Numbering[RuleKind]()
        self.kind = np.array([self.kinds[kind] for kind in _rule_kinds(expansion)], np.int32)
        """By rule."""

        # Where all states are alike, only the start tells them apart, and a walk needs it kept.
        self.start_shares: dict[int, Hashable] = {}
        if len(self.kinds) == 1:
            dynamics = expansion.dynamics
            starts = dynamics.starts or {dynamics.space.origin: Fraction(1)}
            for state, share in starts.items():
                self.start_shares[self.orbit.vertex(state) or 0] = share

    def __len__(self) -> int:
        return len(self.rule)

    def seeds(self) -> Ints:
        """Return a few vertices that all symmetries keep, and from which all can be reached."""
        everything = np.arange(len(self))
        if self.widths.sum() <= PART_SIZE:
            return everything
        seeds = np.array(sorted(self.start_shares)) if self.start_shares else self._rarest()
        if self._reach_all(seeds):
            return seeds
        never_entered = np.setdiff1d(everything, self._targets(everything))
        seeds = np.union1d(seeds, never_entered)
        return seeds if self._reach_all(seeds) else everything

    def automorphisms(self, seeds: Ints, size: int) -> Ints:
        """Return generators, as they move the moves and seeds, for a part with `size` moves."""
        inner = layer = seeds
        while self.widths[inner].sum() < size and len(layer):
            layer = self._next_layer(layer, inner)
            inner = np.append(inner, layer)
        part = np.append(inner, self._next_layer(inner, inner))

        digraph = ColouredDigraph()
        for _ in range(self.move_count):
            digraph.add("move")
        stands_for = {
            vertex: digraph.add((place < len(seeds), self.start_shares.get(vertex)))
            for place, vertex in enumerate(part.tolist())
        }
        self._add_rules(digraph, stands_for)
        for vertex in inner.tolist():
            self._add_edges(digraph, stands_for, vertex)
        return digraph.generators(self.move_count + len(seeds))

    def extend(self, seeds: Ints, automorphism: Ints) -> Ints | None:
        """Return the image of each vertex under the symmetry that begins so, if there is one."""
        from cayley.symmetry import extension  # Loads numba.

        move_image = automorphism[: self.move_count].copy()
        moves = move_image.tolist()
        kind_image = np.array([self.kinds.get(kind.renamed(moves), -1) for kind in self.kinds])
        image = np.full(len(self), -1, np.int32)
        image[seeds] = seeds[automorphism[self.move_count :] - self.move_count]
        queue = np.empty(len(self), np.int32)
        queue[: len(seeds)] = seeds
        orbit = self.orbit
        rows = extension.LabelledRows(
            orbit.first_slot, orbit.neighbours, self.rule, self.first_move, self.moves, self.kind
        )
        head = 0
        count = len(seeds)
        while head < count:
            count = extension.extend_images(rows, kind_image, move_image, image, queue, head, count)
            head += extension.VERTICES_PER_CALL
        is_bijection = count == len(self) and np.bincount(image).max() == 1
        return image if is_bijection else None

    def _reach_all(self, seeds: Ints) -> bool:
        identity = np.arange(self.move_count + len(seeds), dtype=np.int32)
        return self.extend(seeds, identity) is not None

    def _targets(self, vertices: Ints) -> Ints:
        return self.orbit.neighbours[spans(self.orbit.first_slot[vertices], self.widths[vertices])]

    def _next_layer(self, layer: Ints, known: Ints) -> Ints:
        return np.setdiff1d(self._targets(layer), known)

    def _add_rules(self, digraph: ColouredDigraph, stands_for: dict[int, int]) -> None:
        """Add each kind of rule once, with arcs from the vertices that have it."""
        holders: dict[int, list[int]] = {}
        for vertex, added in stands_for.items():
            holders.setdefault(self.kind.item(self.rule[vertex]), []).append(added)
        for kind, number in self.kinds.items():
            if number not in holders:
                continue
            rule = digraph.add(("turn", kind.turn), of=holders[number])
            for outcomes in kind.actions:
                action = digraph.add("action", of=[rule])
                for move, weight in outcomes:
                    digraph.add(("weight", weight), to=[move], of=[action])

    def _add_edges(self, digraph: ColouredDigraph, stands_for: dict[int, int], vertex: int) -> None:
        menu = self.menus[self.rule[vertex]]
        if menu is None:
            return
        row = self.orbit.neighbours[self.orbit.first_slot[vertex] :][: len(menu.moves)].tolist()
        for move, target in zip(menu.moves, row, strict=True):
            digraph.add("edge", to=[move, stands_for[target]], of=[stands_for[vertex]])

    def _rarest(self) -> Ints:
        """Return the fewest vertices that look alike, in their rules and those some moves ahead.

        This is colour refinement. Sums of random numbers stand for the multisets of neighbours'
        colours; a collision only costs time.
        """
        without_moves = Numbering[RuleKind]()
        by_kind = [without_moves[kind.renamed([0] * self.move_count)] for kind in self.kinds]
        colours = np.array(by_kind)[self.kind][self.rule]
        count = len(without_moves)
        left = np.flatnonzero(self.widths)
        random = np.random.default_rng(0)
        for _ in range(REFINEMENT_ROUNDS):
            sizes = np.bincount(colours)[colours[left]]
            rarest: Ints = left[colours[left] == colours[left[sizes.argmin()]]]
            if self.widths[rarest].sum() <= PART_SIZE:
                break
            as_own, as_neighbour = random.integers(np.iinfo(np.int64).max, size=(2, count))
            sums = as_own[colours]
            ahead = as_neighbour[colours][self._targets(left)]
            sums[left] += np.add.reduceat(ahead, offsets(self.widths[left])[:-1])
            distinct, colours = np.unique(sums, return_inverse=True)
            if len(distinct) == count:
                break
            count = len(distinct)
        if self.widths[rarest].sum() > MOST_SEED_PARTS * PART_SIZE:
            return rarest[:1]  # Only the symmetries that fix this one will be found.
        return rarest


def _rule_kinds(expansion: Expansion) -> list[RuleKind]:
    weights = Numbering[Hashable]()
    kinds = []
    for menu, by_action in zip(expansion.menus, exact_outcomes(expansion), strict=True):
        if menu is None:
            kinds.append(RuleKind(TERMINAL, ()))
            continue
        by_slot = tuple(
            tuple((each.slot, weights[each.probability, each.reward]) for each in outcomes)
            for outcomes in by_action.values()
        )
        kinds.append(RuleKind(menu.turn, by_slot).renamed(menu.moves))
    return kinds
