"""Finding every symmetry of a graph that has been expanded.

BLISS finds the automorphisms of a small part that all symmetries keep. Where one of those sends a
state and the moves settles where it sends the state's neighbours, so each is then spread over the
whole graph, and counts only if that meets no contradiction.
"""

from collections.abc import Hashable, Sequence
from fractions import Fraction

import numpy as np

from cayley.expansion.tabulate import Tables
from cayley.groups.permutation.chain import orbit_numbers
from cayley.orbits.query import Orbit
from cayley.symmetry.figure import Figure, closure
from cayley.tasks.dynamics import Dynamics
from solvers.mdp.model import TERMINAL, offsets, spans
from solvers.support.numbers import Ints
from solvers.support.progress import report

WHOLE = 3_000
"""BLISS takes the whole of a graph with this many moves, and as much of a larger one."""

_ROUNDS = 12

Kind = tuple[int, tuple[tuple[tuple[int, int], ...], ...]]
"""A rule without names or order: its turn, and by action each outcome's move and worth."""


def discovered_classes(dynamics: Dynamics, orbit: Orbit, tables: Tables) -> Ints:
    """Return for each vertex the least that some symmetry takes it to."""
    graph = _Graph(dynamics, orbit, tables)
    seeds, size = graph.seeds(), WHOLE
    while True:
        report("Finding symmetries", size)
        generators = graph.automorphisms(seeds, size)
        if len(seeds) == len(graph):
            return orbit_numbers(generators[:, graph.move_count :] - graph.move_count)
        maps = [graph.spread(seeds, each) for each in generators]
        if all(each is not None for each in maps):
            break
        degree, key = generators.shape[1], np.ndarray.tobytes
        if candidates := closure(generators, degree, key):
            proved, known, maps = [], {}, []
            for candidate in list(candidates.values())[1:]:
                if key(candidate) in known or (found := graph.spread(seeds, candidate)) is None:
                    continue
                proved.append(candidate)
                maps.append(found)
                known = closure(proved, degree, key) or {}
            break
        size *= 8
        if size > len(orbit.neighbours):
            seeds = np.arange(len(graph))
    return orbit_numbers(np.array(maps, np.int32).reshape(-1, len(graph)))


def _renamed(kind: Kind, moves: Sequence[int]) -> Kind:
    choices = (tuple(sorted((moves[move], worth) for move, worth in each)) for each in kind[1])
    return kind[0], tuple(sorted(choices))


class _Graph:
    """A model in the terms that a symmetry keeps."""

    def __init__(self, dynamics: Dynamics, orbit: Orbit, tables: Tables) -> None:
        model, menus = self.model, self.menus = tables
        self.move_count = len(dynamics.moves)
        self.moves = np.array([move for menu in menus if menu for move in menu.moves], np.int32)
        self.first_move = offsets([len(menu.moves) if menu else 0 for menu in menus])
        self.widths = np.diff(self.first_move)[model.rule]

        worths: dict[Hashable, int] = {}
        pairs = zip(model.given_probability or (), model.exact_rewards(), strict=True)
        worth = [worths.setdefault(pair, len(worths)) for pair in pairs]
        slot, first = model.rules.slot.tolist(), model.rules.first_outcome.tolist()
        outcomes = list(zip(slot, worth, strict=True))
        self.kinds: dict[Kind, int] = {}
        kinds = []
        for rule, menu in enumerate(menus):
            choices = range(*model.rules.first_choice[rule : rule + 2])
            rows = tuple(tuple(outcomes[first[each] : first[each + 1]]) for each in choices)
            kind = _renamed((menu.turn, rows), menu.moves) if menu else (TERMINAL, ())
            kinds.append(self.kinds.setdefault(kind, len(self.kinds)))
        self.kind = np.array(kinds, np.int32)

        # Where all states are alike, only the start tells them apart, and a walk needs it kept.
        self.pins: dict[int, Hashable] = {}
        if len(self.kinds) == 1:
            starts = (dynamics.starts or {dynamics.space.origin: Fraction(1)}).items()
            self.pins = {orbit.vertex(state) or 0: share for state, share in starts}

    def __len__(self) -> int:
        return len(self.model)

    def seeds(self) -> Ints:
        """Return a few vertices that all symmetries keep, and from which all can be reached."""
        everything = np.arange(len(self))
        if self.widths.sum() <= WHOLE:
            return everything
        seeds = np.array(sorted(self.pins)) if self.pins else self._rarest()
        identity = np.arange(self.move_count + len(seeds), dtype=np.int32)
        if self.spread(seeds, identity) is None:
            entered = np.zeros(len(self) + 1, bool)
            entered[self._targets(everything)] = True
            seeds = np.union1d(seeds, np.flatnonzero(~entered[:-1]))
            identity = np.arange(self.move_count + len(seeds), dtype=np.int32)
        return everything if self.spread(seeds, identity) is None else seeds

    def automorphisms(self, seeds: Ints, size: int) -> Ints:
        """Return generators, as they move the moves and seeds, for a part with `size` moves."""
        model, figure = self.model, Figure()
        inner, layer = seeds, seeds
        while self.widths[inner].sum() < size and len(layer):
            layer = np.setdiff1d(self._targets(layer), np.append(inner, -1))
            inner = np.append(inner, layer)
        rim = np.setdiff1d(self._targets(inner), np.append(inner, -1))
        for _ in range(self.move_count):
            figure.add("move")
        states = {
            vertex: figure.add((place < len(seeds), self.pins.get(vertex)))
            for place, vertex in enumerate(np.append(inner, rim).tolist())
        }
        holders: dict[int, list[int]] = {}
        for vertex, state in states.items():
            holders.setdefault(self.kind.item(model.rule[vertex]), []).append(state)
        for (turn, choices), kind in self.kinds.items():
            if kind in holders:
                rule = figure.add(("turn", turn), of=holders[kind])
                for outcomes in choices:
                    choice = figure.add("action", of=[rule])
                    for move, worth in outcomes:
                        figure.add(("worth", worth), to=[move], of=[choice])
        for vertex in inner.tolist():
            if menu := self.menus[model.rule[vertex]]:
                row = model.neighbours[model.first_slot[vertex] :][: len(menu.moves)].tolist()
                for move, target in zip(menu.moves, row, strict=True):
                    ends = [move, states[target]] if target >= 0 else [move]
                    figure.add("edge", to=ends, of=[states[vertex]])
        return figure.generators(self.move_count + len(seeds))

    def spread(self, seeds: Ints, candidate: Ints) -> Ints | None:
        """Return the image of each vertex under the symmetry that begins so, if there is one."""
        from cayley.symmetry.spreading import STRETCH, spread_images  # Loads numba.

        model, moves = self.model, candidate[: self.move_count]
        listed = moves.tolist()
        becomes = np.array([self.kinds.get(_renamed(kind, listed), -1) for kind in self.kinds])
        image, queue = np.full(len(self), -1, np.int32), np.empty(len(self), np.int32)
        image[seeds] = seeds[candidate[self.move_count :] - self.move_count]
        queue[: len(seeds)] = seeds
        graph = model.first_slot, model.neighbours, model.rule, self.first_move, self.moves
        arrays = *graph, self.kind, becomes, moves.copy(), image, queue
        head, reached = 0, len(seeds)
        while head < reached:
            head, reached = head + STRETCH, spread_images(*arrays, head, reached)
        return image if reached == len(self) and np.bincount(image).max() == 1 else None

    def _targets(self, vertices: Ints) -> Ints:
        return self.model.neighbours[spans(self.model.first_slot[vertices], self.widths[vertices])]

    def _rarest(self) -> Ints:
        """Return the fewest vertices that look alike, in their rules and those some moves ahead."""
        model, numbers = self.model, dict[Kind, int]()
        nameless = [0] * self.move_count
        looks = [numbers.setdefault(_renamed(kind, nameless), len(numbers)) for kind in self.kinds]
        colours, count = np.array(looks)[self.kind][model.rule], len(numbers)
        left, rng = np.flatnonzero(self.widths), np.random.default_rng(0)
        for _ in range(_ROUNDS):
            sizes = np.bincount(colours)[colours[left]]
            rarest: Ints = left[colours[left] == colours[left[sizes.argmin()]]]
            if self.widths[rarest].sum() <= WHOLE:
                break
            # Sums of random numbers ignore the order of the moves. A collision only costs time.
            own, seen = rng.integers(2**63, size=(2, count))
            marks = own[colours]
            ahead = seen[colours][self._targets(left)]
            marks[left] += np.add.reduceat(ahead, offsets(self.widths[left])[:-1])
            distinct, colours = np.unique(marks, return_inverse=True)
            if len(distinct) == count:
                break
            count = len(distinct)
        # So many are most likely translates, and BLISS would take long: keep one of them fixed.
        return rarest if self.widths[rarest].sum() <= 30 * WHOLE else rarest[:1]
