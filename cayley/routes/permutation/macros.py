"""Macros: words that move only a few pieces, such as 3-cycles.

Two elements that share one piece have a 3-cycle as their commutator, and a power of an element
drops all its cycles of some lengths. A few macros found so are then conjugated to everywhere.
"""

import math
from collections.abc import Iterator

import numpy as np

from cayley.groups.permutation.arithmetic import orbit_numbers
from cayley.routes.permutation.pieces import Pieces
from cayley.routes.permutation.products import Elements, StraightLineProgram
from cayley.routes.permutation.puzzle import mixed
from cayley.routes.permutation.words import ShortWords
from solvers.support.numbers import Flags, Floats, Ints
from solvers.support.progress import report

__all__ = ["Macros"]

POOL_PLACES = 1 << 19
"""The random words of each length hold this many places in all."""
POOL_LENGTH = 6
"""The longest random word. Longer ones disturb too much to overlap in one piece."""
POWERED = 3_000
"""Of how many words the powers are looked at."""
PARTNERS = 48
"""How many moves are commuted with the pool, beside twice as many elements that move few pieces."""
COMMUTATORS = 200
"""How many commutators are kept for each orbit in each round."""
ROUNDS = 3
"""Commutators of commutators of commutators are as deep as twisty puzzles need."""
THREE_CYCLE = 3
MOST_PIECES = 8
"""A word that moves more pieces has too many conjugates to list."""
MOST_MACROS = 400_000
"""All the 3-cycles of 100 pieces fit."""
MOST_OFFERS = 1 << 23
"""The most macros times moves, since each is conjugated by each."""
MOST_CONJUGATES = 1 << 18
"""How many conjugates are made at once."""
LONGEST = 100_000
"""The most moves in a macro before it is conjugated, or in the undoing of one move."""


class Macros:
    """The macros that were found, in order of cost."""

    def __init__(self, pieces: Pieces, words: ShortWords) -> None:
        self.pieces = pieces
        self._program = StraightLineProgram(words)
        self._seeds = self._smallest(self._explore())
        self._seed_arrows = _arrows(self._seeds.effects, pieces.preimages.dtype)
        self.arrows = self._seed_arrows[:0]
        """For each macro, rows of a place that it changes and the place that fills it."""
        self.costs: Floats = np.zeros(0)
        self._origins = np.zeros((0, 2), dtype=np.int64)
        """Rows of an earlier macro and the move that conjugates it, or of a seed and −1."""
        self._conjugate()

    def __len__(self) -> int:
        return len(self.costs)

    def spell(self, macro: int) -> list[int]:
        """Return the moves of a macro."""
        setup = []
        parent, move = self._origins[macro].tolist()
        while move >= 0:
            setup.append(move)
            parent, move = self._origins[parent].tolist()
        core = self._program.spell(int(self._seeds.lines[parent]))
        undoing = [step for move in reversed(setup) for step in self._program.spell(~move)]
        return setup + core + undoing

    def _moved(self, elements: Elements) -> Flags:
        """Return which slots each element disturbs."""
        return np.asarray(elements.effects[:, self.pieces.slots] != self.pieces.slots)

    def _partners(self, pool: Elements) -> Elements:
        """Return some moves, and for each orbit the elements that disturb it and least else."""
        moved = self._moved(pool)
        by_size = np.argsort(moved.sum(axis=1), kind="stable")
        orbits = list(self._orbits())
        share = math.ceil(2 * PARTNERS / len(orbits))
        rows = [by_size.compress(moved[by_size][:, slots].any(axis=1))[:share] for slots in orbits]
        return self._program.moves[:PARTNERS] + pool[np.unique(np.concatenate(rows))]

    def _orbits(self) -> Iterator[Flags]:
        """Yield which slots are in each orbit."""
        orbits = self.pieces.orbit_of[self.pieces.slots]
        for orbit in np.unique(orbits):
            yield orbits == orbit

    def _explore(self) -> Elements:
        """Return short words, their powers and their commutators."""
        program = self._program
        rng = np.random.default_rng(0)
        count = 1 + POOL_PLACES // self.pieces.puzzle.size
        pool = program.moves
        for _ in range(POOL_LENGTH - 1):
            starts = pool[rng.integers(len(pool), size=count)]
            moves = program.moves[rng.integers(len(program.moves), size=count)]
            pool = (pool + program.product(starts, moves)).distinct()
        found = self._with_commutators(pool)
        moved = self._moved(found)
        has_three_cycle = moved[moved.sum(axis=1) == THREE_CYCLE].any(axis=0)
        if not all(has_three_cycle[slots].any() for slots in self._orbits()):
            # Powers are long, and would have crowded out shorter macros.
            found += self._with_commutators((pool + self._powers(pool)).distinct())
        return found[np.flatnonzero(found.lengths <= LONGEST)]

    def _with_commutators(self, pool: Elements) -> Elements:
        for done in range(ROUNDS):
            report("Finding macros", done, ROUNDS)
            pool = (pool + self._commutators(pool, self._partners(pool))).distinct()
        return pool

    def _powers(self, pool: Elements) -> Elements:
        """Return the smallest powers that have order 2 or 3, of short words and of longer ones."""
        rng = np.random.default_rng(0)
        firsts, seconds = rng.integers(len(pool), size=(2, POWERED))
        bases = pool[:POWERED] + self._program.product(pool[firsts], pool[seconds])
        count, size = bases.effects.shape
        side_by_side = bases.effects + size * np.arange(count)[:, None]
        cycles = orbit_numbers(side_by_side.reshape(1, -1))
        lengths = np.bincount(cycles)[cycles].reshape(count, size)
        offers = []
        for row, cycle_lengths in enumerate(lengths):
            distinct = set(cycle_lengths.tolist())
            order = math.lcm(*distinct)
            for exponent in (order // prime for prime in (2, THREE_CYCLE) if order % prime == 0):
                if exponent <= LONGEST:
                    moved = np.count_nonzero(exponent % cycle_lengths)
                    offers.append(
                        (max(moved, THREE_CYCLE), exponent * bases.costs[row], row, exponent)
                    )
        powers = self._program.identity
        for *_, row, exponent in sorted(offers)[:PARTNERS]:
            powers += self._program.power(bases[row : row + 1], exponent)
        return powers

    def _commutators(self, pool: Elements, partners: Elements) -> Elements:
        """Return, for each orbit, the cheapest commutators of pairs that overlap least in it."""
        ours = self._moved(pool).astype(np.float32)
        theirs = self._moved(partners).astype(np.float32).T
        overlaps = ours @ theirs
        chosen = []
        for slots in self._orbits():
            meets = ours[:, slots] @ theirs[slots] > 0
            pairs = np.flatnonzero(meets & (overlaps == overlaps[meets].min(initial=np.inf)))
            rows, columns = np.divmod(pairs, len(partners))
            costs = pool.costs + pool.inverse_costs
            costs = costs[rows] + (partners.costs + partners.inverse_costs)[columns]
            chosen.append(pairs[np.argsort(costs, kind="stable")[:COMMUTATORS]])
        rows, columns = np.divmod(np.concatenate(chosen), len(partners))
        return self._program.commutator(pool[rows], partners[columns])

    def _smallest(self, pool: Elements) -> Elements:
        """Return the 3-cycles and less, and the least there is for orbits that have none."""
        moved = self._moved(pool)
        sizes = moved.sum(axis=1)
        is_small = sizes <= THREE_CYCLE
        for slots in self._orbits():
            touches = moved[:, slots].any(axis=1)
            is_small |= touches & (sizes == sizes[touches].min(initial=MOST_PIECES))
        small = pool[np.flatnonzero(is_small)]
        inverses = small[np.flatnonzero(small.inverse_lengths <= LONGEST)].inverse()
        return (small + inverses).distinct()

    def _conjugate(self) -> None:
        """List the seeds' conjugates, the cheapest first, by Dijkstra's method in bands of cost."""
        moves = self._program.moves
        setups = moves[np.flatnonzero(moves.inverse_lengths <= LONGEST)]
        setup_costs = setups.costs + setups.inverse_costs
        room = min(MOST_MACROS, MOST_OFFERS // len(moves))
        hashes = np.zeros(0, dtype=np.int64)
        offers = np.column_stack([np.arange(len(self._seeds)), np.full(len(self._seeds), -1)])
        costs = self._seeds.costs
        while len(offers) and len(self) < room:
            due = np.flatnonzero(costs < costs.min() + setup_costs.min(initial=math.inf))
            due = due[np.argsort(costs[due], kind="stable")][:MOST_CONJUGATES]
            arrows = self._arrows_of(offers[due])
            keys, firsts = np.unique(_hash(arrows), return_index=True)
            new = np.sort(firsts[~np.isin(keys, hashes)])[: room - len(self)]

            numbers = len(self) + np.arange(len(new))
            hashes = np.append(hashes, _hash(arrows[new]))
            self.arrows = np.vstack([self.arrows, arrows[new]])
            self.costs = np.append(self.costs, costs[due[new]])
            self._origins = np.vstack([self._origins, offers[due[new]]])

            further = np.stack(np.meshgrid(numbers, setups.lines, indexing="ij"), axis=-1)
            offers = np.vstack([np.delete(offers, due, axis=0), further.reshape(-1, 2)])
            costs = np.append(np.delete(costs, due), self.costs[numbers, None] + setup_costs)

    def _arrows_of(self, origins: Ints) -> Ints:
        parents, setups = origins.T
        is_seed = setups < 0
        arrows = np.empty((len(origins), *self.arrows.shape[1:]), dtype=self.arrows.dtype)
        arrows[is_seed] = self._seed_arrows[parents[is_seed]]
        inner = self.arrows[parents[~is_seed]]
        arrows[~is_seed] = self.pieces.preimages[setups[~is_seed, None, None], inner]
        return arrows


def _arrows(effects: Ints, dtype: np.dtype[np.integer]) -> Ints:
    """Return each permutation's changed places with their sources, padded with the anchor's."""
    size = effects.shape[1]
    moved = effects != np.arange(size)
    arrows = np.full((len(effects), moved.sum(axis=1).max(initial=1), 2), size, dtype=dtype)
    rows, places = np.nonzero(moved)
    columns = moved.cumsum(axis=1)[rows, places] - 1
    arrows[rows, columns] = np.column_stack([places, effects[rows, places]])
    return arrows


def _hash(arrows: Ints) -> Ints:
    codes = (arrows[..., 0].astype(np.int64) << 32) + arrows[..., 1]
    return np.asarray(mixed(codes).sum(axis=1))
