"""Permutation puzzles: generators that rearrange pieces, some of which may look alike."""

import math
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from operator import itemgetter
from typing import Any, cast

import numpy as np

from cayley.groups.base import Concrete, State
from cayley.groups.given import named
from cayley.groups.permutation.arrangements import Form, forms
from cayley.groups.permutation.chain import (
    StabiliserChain,
    invert,
    map_power,
    orbit_numbers,
    order_exceeds,
    stabiliser_chain,
)
from cayley.groups.permutation.cycles import is_sympy_permutation, read_permutations
from cayley.orbits.machines import Machine
from cayley.orbits.packing import Codec, Packable
from cayley.words.alphabet import Alphabet, Word, product
from solvers.support.errors import InputError, LimitError, listing, shorten
from solvers.support.numbers import Ints

__all__ = ["Permutations", "permutations"]

SEARCHED = 1_000_000
"""How many entries the permutations may have that are searched for a word."""


def permutations(
    generators: Any, arrangement: Iterable[Hashable] | None = None, base: int | None = None
) -> "Permutations":
    """Return the group of these permutations, acting on an arrangement of pieces.

    `generators` maps names to image lists, cycles or SymPy permutations, or is a SymPy
    `PermutationGroup`, whose generators are named a, b, c, d, f, …. A permutation g carries the
    piece at place i to place g(i). Equal pieces cannot be told apart, and by default the pieces are
    0 … n−1. `base` is the number of the first place in cycles and image lists, 0 or 1.

    >>> beads = permutations({"turn": "(0 1 2 3)", "swap": [1, 0, 2, 3]}, arrangement="RRGB")
    >>> beads.size()
    12
    >>> beads.mover(beads.alphabet.read("turn"))(beads.origin)
    ('B', 'R', 'R', 'G')
    """
    if isinstance(base, bool) or base not in (None, 0, 1):
        raise InputError(f"base must be 0 or 1, not {shorten(repr(base))}.")
    if hasattr(generators, "schreier_sims"):
        generators = list(generators.generators)
    given = named(generators, "permutations", '{"a": "(0 1 2)"}')
    pieces = None if arrangement is None else _pieces(arrangement)
    images = read_permutations(given, None if pieces is None else len(pieces), base and int(base))
    return Permutations(Alphabet(tuple(given)), images, pieces or tuple(range(images.shape[1])))


def _pieces(arrangement: Any) -> tuple[Hashable, ...]:
    listed = arrangement.tolist() if isinstance(arrangement, np.ndarray) else arrangement
    try:
        pieces = () if isinstance(listed, Mapping | set | frozenset) else tuple(listed)
        hash(pieces)
    except TypeError:
        pieces = ()
    if not pieces or any(piece != piece for piece in pieces):
        raise InputError(
            "An arrangement must list the piece at each place, as numbers, text or other hashable"
            f" values, not {shorten(repr(arrangement))}."
        )
    return pieces


class Permutations(Concrete, Packable):
    """Arrangements of pieces, as tuples. Row g of `generators` has the images under generator g."""

    def __init__(self, alphabet: Alphabet, generators: Ints, origin: tuple[Hashable, ...]) -> None:
        self.alphabet, self.generators, self.origin = alphabet, generators, origin
        self.counts = Counter(origin)
        self.pieces = list(self.counts)
        self.numbers = {piece: number for number, piece in enumerate(self.pieces)}

    def images(self, word: Word) -> Ints:
        """Return the place to which `word` carries each place."""
        images: Ints = np.arange(len(self.origin), dtype=np.int32)
        for generator, exponent in word:
            images = map_power(self.generators[generator], exponent)[images]
        return images

    def colours(self, state: State) -> Ints:
        """Return the number of the piece at each place."""
        return np.fromiter(map(self.numbers.__getitem__, state), np.int64, len(state))

    def arranged(self, colours: Ints) -> State:
        """Return the state that has these `colours`."""
        return tuple(map(self.pieces.__getitem__, colours.tolist()))

    def mover(self, word: Word) -> Callable[[State], State]:
        return _carrier(self.images(word))

    def state(self, element: Any) -> State:
        if is_sympy_permutation(element):
            return _carrier(self._padded(element))(self.origin)
        if not isinstance(element, tuple | list | np.ndarray):
            raise InputError(
                f"{shorten(repr(element))} is not a state. Write a word, a SymPy Permutation, or an"
                f" arrangement such as {shorten(self.origin)}."
            )
        pieces = _pieces(element)
        if (counts := Counter(pieces)) != self.counts:
            faults = {"lacks": self.counts - counts, "has too many of": counts - self.counts}
            found = [f"{how} {listing(map(repr, which))}" for how, which in faults.items() if which]
            raise InputError(
                f"{shorten(pieces)} is not a rearrangement of {shorten(self.origin)}:"
                f" it {' and '.join(found)}."
            )
        return self.arranged(self.colours(pieces))

    def label(self, state: State) -> str:
        return f"[{' '.join(map(self._spelling, state))}]"

    @cached_property
    def _spelling(self) -> Callable[[object], str]:
        texts = {str(piece) for piece in self.pieces}
        plain = len(texts) == len(self.pieces) and all(text.split() == [text] for text in texts)
        return str if plain else repr

    def word(self, permutation: Any) -> Word:
        """Return a shortest word for a SymPy permutation, so that it can be a move."""
        letters = [((g, sign),) for sign in (1, -1) for g in range(len(self.generators))]
        steps = {letter: self.images(letter) for letter in letters}
        goal, words = self._padded(permutation).tobytes(), {self.effect(()): cast(Word, ())}
        queue = [self.images(())]
        for images in queue:
            if goal in words:
                return words[goal]
            for letter, step in steps.items() if len(queue) * images.size < SEARCHED else ():
                if (key := step[images].tobytes()) not in words:
                    words[key] = product([words[images.tobytes()], letter])
                    queue.append(step[images])
        raise InputError(
            f"No short word in {listing(self.alphabet.names)} gives {shorten(permutation)}. Write"
            " the move as a word, or make it a generator."
        )

    def _padded(self, permutation: Any) -> Ints:
        if max(permutation.support(), default=0) >= len(self.origin):
            raise InputError(f"{shorten(permutation)} needs more than {len(self.origin)} places.")
        images = self.images(())
        images[: permutation.size] = permutation.array_form[: len(images)]
        return images

    def effect(self, word: Word) -> Hashable:
        return self.images(word).tobytes()

    @cached_property
    def chain(self) -> StabiliserChain | None:
        return stabiliser_chain(self.generators)

    def order(self) -> int | None:
        return self.chain.order if self.chain else None

    def size(self) -> int | None:
        return self._size

    @cached_property
    def _size(self) -> int | None:
        if self.chain is None or len(self.pieces) == len(self.origin):
            return self.chain.order if self.chain else None
        everything, alike = self._shuffles
        if self.chain.order == everything:
            return everything // alike
        fixing = self.carrying(self.origin, self.origin)
        return None if fixing is None else self.chain.order // len(fixing)

    def carrying(self, state: State, other: State) -> Ints | None:
        """Return the permutations in the group that turn `state` into `other`, if they are few."""
        if self.chain is None:
            return None
        return self.chain.carrying(self.colours(state), self.colours(other))

    @cached_property
    def _shuffles(self) -> tuple[int, int]:
        """How many permutations keep the places' orbits, and how many of those fix the origin."""
        orbits = orbit_numbers(self.generators).tolist()
        runs = Counter(orbits), Counter(zip(orbits, self.origin, strict=True))
        everything, alike = (math.prod(map(math.factorial, each.values())) for each in runs)
        return everything, alike

    def exceeds(self, limit: int) -> bool:
        return len(self.pieces) == len(self.origin) and order_exceeds(self.generators, limit)

    def bound(self) -> int | None:
        if self.chain is None:
            return None
        return self.size() or min(self.chain.order, self._shuffles[0] // self._shuffles[1])

    def random_state(self, rng: np.random.Generator) -> State:
        """Return a state drawn uniformly from those that the generators reach."""
        if self.chain is None:
            raise LimitError(
                f"This group on {len(self.origin):,} places is too large to sample uniformly."
                " Name the states to start from."
            )
        # The inverse of a uniform element is uniform too.
        return tuple(map(self.origin.__getitem__, self.chain.random(rng).tolist()))

    def packings(
        self, moves: Sequence[Word], roots: Sequence[State], depth: int
    ) -> Iterator[tuple[Codec, Machine]]:
        images = np.array([self.images(move) for move in moves])
        colours = np.array([self.colours(root) for root in roots])
        chain = self.chain if len(self.pieces) == len(self.origin) else None
        for form in forms(images, colours, chain, depth):
            yield self._codec(form), form.machine(images)

    def _codec(self, form: Form) -> Codec:
        return Codec(
            form.fields,
            lambda state: form.coordinates(self.colours(state)),
            lambda coordinates: self.arranged(form.colours(coordinates)),
        )


def _carrier(images: Ints) -> Callable[[State], State]:
    return itemgetter(*invert(images).tolist()) if len(images) > 1 else tuple
