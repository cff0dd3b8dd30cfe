"""Permutation groups: generators that rearrange pieces, some of which may look alike."""

import re
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from operator import itemgetter
from typing import Any

import numpy as np

from cayley.groups.base import Concrete, State
from cayley.groups.foreign import PermutationLike, SympyPermutation
from cayley.groups.permutation.arithmetic import invert, map_power, orbit_numbers
from cayley.groups.permutation.arrangements import KeyForm, forms
from cayley.groups.permutation.chain import (
    StabiliserChain,
    giant_order,
    order_exceeds,
    stabiliser_chain,
)
from cayley.groups.permutation.cycles import CYCLES, read_cycles, read_permutation, spell_cycles
from cayley.groups.permutation.wreath import WreathBound
from cayley.orbits.machines import Machine
from cayley.orbits.packing import Codec, Packable
from cayley.orbits.query import reachable
from cayley.words import Alphabet, Word
from cayley.words.syllables import product
from solvers.support.errors import InputError, LimitError, listing, shorten
from solvers.support.numbers import Ints

__all__ = ["Permutations", "read_arrangement"]

SEARCHED_IMAGES = 1_000_000
"""How many images the permutations may have in all that are searched for a short word."""
ORBITS_TRIED = 8
"""How many of the largest orbits `exceeds` counts. In a large puzzle, most are of a few kinds."""


def read_arrangement(arrangement: Any) -> tuple[Hashable, ...]:
    """Return the piece at each place."""
    listed = arrangement.tolist() if isinstance(arrangement, np.ndarray) else arrangement
    try:
        pieces = () if isinstance(listed, Mapping | set | frozenset) else tuple(listed)
        hash(pieces)
    except TypeError:
        pieces = ()
    if not pieces or any(piece != piece for piece in pieces):  # NaN is not even like itself.
        raise InputError(
            "An arrangement must list the piece at each place, as numbers, text or other hashable"
            f" values, not {shorten(repr(arrangement))}."
        )
    return pieces


class Permutations(Concrete, Packable):
    """Arrangements of pieces, as tuples. Row g of `generators` has the images under generator g."""

    base = 0
    """The number that the user gives the first place."""
    cycle_labels = False
    """Whether a state's label is its permutation in cycles, and not its arrangement."""
    commas_in_cycles = False
    """Whether the user writes cycles with commas, so that "(2, 0, 1)" may well be one."""

    def __init__(self, alphabet: Alphabet, generators: Ints, origin: tuple[Hashable, ...]) -> None:
        self.alphabet = alphabet
        self.generators = generators
        self.origin = origin
        self.counts = Counter(origin)
        self.pieces = list(self.counts)
        self.numbers = {piece: number for number, piece in enumerate(self.pieces)}
        self.all_differ = len(self.pieces) == len(origin)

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

    def effect(self, word: Word) -> Hashable:
        return self.images(word).tobytes()

    def permutation(self, given: PermutationLike, what: str = "The permutation") -> Ints:
        """Return the images of a permutation of the places, as a user writes it."""
        return read_permutation(given, len(self.origin), self.base, what)

    def word(self, permutation: PermutationLike) -> Word:
        """Return a shortest word for a permutation, so that it can be a move."""
        goal = self.permutation(permutation).tobytes()
        letters = sorted(self.alphabet.letters(), key=lambda letter: letter[0][1] < 0)
        steps = {letter: self.images(letter) for letter in letters}
        identity = self.images(()).tobytes()
        words: dict[bytes, Word] = {identity: ()}

        def following(key: bytes) -> Iterable[bytes]:
            if goal in words:
                return
            for letter, step in steps.items():
                after = step[np.frombuffer(key, dtype=np.int32)].tobytes()
                words.setdefault(after, product([words[key], letter]))
                yield after

        reachable([identity], following, SEARCHED_IMAGES / len(self.origin))
        if goal not in words:
            raise InputError(
                f"No short word in {listing(self.alphabet.names)} gives {shorten(permutation)}."
                " Write the move as a word, or make it a generator."
            )
        return words[goal]

    def state(self, element: Any) -> State:
        if isinstance(element, tuple | list | np.ndarray):
            return self._rearranged(read_arrangement(element))
        if isinstance(element, SympyPermutation):
            return _carrier(self.permutation(element))(self.origin)
        raise InputError(
            f"{shorten(repr(element))} is not a state. Write a word, cycles, a SymPy Permutation,"
            f" or an arrangement such as {shorten(self.origin)}."
        )

    def _rearranged(self, pieces: tuple[Hashable, ...]) -> State:
        counts = Counter(pieces)
        if counts == self.counts:
            return self.arranged(self.colours(pieces))
        faults = {"lacks": self.counts - counts, "has too many of": counts - self.counts}
        found = [f"{how} {listing(map(repr, which))}" for how, which in faults.items() if which]
        raise InputError(
            f"{shorten(pieces)} is not a rearrangement of {shorten(self.origin)}:"
            f" it {' and '.join(found)}."
        )

    def parse(self, text: str) -> State | None:
        if not CYCLES.fullmatch(text) or self._could_be_a_word(text):
            return None
        cycles = read_cycles(text, "The state")
        places = cycles[0]
        if len(cycles) == 1 and "," in text and len(places) == len(self.origin):
            if Counter(places) == self.counts:
                return self._arrangement_or_cycle(places)
            if len(set(places)) < len(places):  # No cycle, but a faulty arrangement.
                return None
        return _carrier(self.permutation(text, "The state"))(self.origin)

    def _could_be_a_word(self, text: str) -> bool:
        """Declared names win, and generators may be named by numbers or by their cycles."""
        if self.cycle_labels:
            return False
        names = self.alphabet.names
        brackets = set(re.findall(r"\([^)]*\)", text))
        return any(map(str.isdigit, names)) or text in names or brackets <= set(names)

    def _arrangement_or_cycle(self, places: list[int]) -> State:
        """Read a tuple that lists every piece as an arrangement, unless it may well be a cycle."""
        spaced = " ".join(map(str, places))
        is_cycle = sorted(places) == list(range(self.base, self.base + len(places)))
        if is_cycle and self.commas_in_cycles:
            raise InputError(
                f"{shorten(tuple(places))} has two readings. Write ({shorten(spaced)}) for the"
                f" cycle, or [{shorten(spaced)}] for the arrangement."
            )
        return self.state(places)

    def label(self, state: State) -> str:
        if self.cycle_labels:
            return self.cycle_label(state)
        return f"[{' '.join(map(self._spelling, state))}]"

    @cached_property
    def _spelling(self) -> Callable[[object], str]:
        texts = {str(piece) for piece in self.pieces}
        plain = len(texts) == len(self.pieces) and all(text.split() == [text] for text in texts)
        return str if plain else repr

    def cycles(self, state: State) -> str | None:
        return self.cycle_label(state) if self.all_differ else None

    def cycle_label(self, state: State) -> str:
        """Return the permutation that leads from the origin to `state`, in cycles."""
        if not self.all_differ:
            raise InputError("Some pieces look alike, so a state is not one permutation.")
        return spell_cycles(invert(self.colours(state)), self.base)

    def generator_labels(self) -> dict[str, str]:
        rows = zip(self.alphabet.names, self.generators, strict=True)
        return {name: spell_cycles(images, self.base) for name, images in rows}

    @cached_property
    def chain(self) -> StabiliserChain | None:
        """The group's stabiliser chain, or None where it would be too large to build or prove."""
        return stabiliser_chain(self.generators)

    def order(self) -> int | None:
        return self._order

    @cached_property
    def _order(self) -> int | None:
        if self.known_order:
            return int(self.known_order)
        return self.chain.order if self.chain else giant_order(self.generators)

    def size(self) -> int | None:
        return self._size

    @cached_property
    def _size(self) -> int | None:
        order = self.order()
        if order is None or self.all_differ:
            return order
        fixing = self.carrying(self.origin, self.origin)
        if fixing is not None:
            return order // len(fixing)
        return self._most_arrangements if order == self._wreath_bound.order else None

    @cached_property
    def _wreath_bound(self) -> WreathBound:
        return WreathBound(self.generators)

    @cached_property
    def _most_arrangements(self) -> int:
        return self._wreath_bound.arrangements(self.colours(self.origin))

    def carrying(self, state: State, other: State) -> Ints | None:
        """Return the permutations in the group that turn `state` into `other`, if they are few."""
        if self.chain is None:
            return None
        return self.chain.carrying(self.colours(state), self.colours(other))

    def exceeds(self, limit: int) -> bool:
        if self.all_differ:
            return order_exceeds(self.generators, limit)
        # There are at least as many arrangements as can be seen on one orbit of places.
        orbit_of = orbit_numbers(self.generators)
        for orbit, _ in Counter(orbit_of.tolist()).most_common(ORBITS_TRIED):
            if (self._restricted(np.flatnonzero(orbit_of == orbit)).size() or 0) > limit:
                return True
        return False

    def _restricted(self, places: Ints) -> "Permutations":
        """Return the action on these places, which are in order and are carried to one another."""
        generators = np.searchsorted(places, self.generators[:, places]).astype(np.int32)
        return Permutations(self.alphabet, generators, tuple(self.origin[at] for at in places))

    def bound(self) -> int | None:
        order = self.order()
        if order is None:
            return None
        return self.size() or min(order, self._most_arrangements)

    def random_state(self, rng: np.random.Generator) -> State:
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
        chain = self.chain if self.all_differ else None
        for form in forms(images, colours, chain, depth):
            yield self._codec(form), form.machine(images)

    def _codec(self, form: KeyForm) -> Codec:
        return Codec(
            form.fields,
            lambda state: form.coordinates(self.colours(state)),
            lambda coordinates: self.arranged(form.colours(coordinates)),
        )


def _carrier(images: Ints) -> Callable[[State], State]:
    """Return the function that carries the piece at each place to its image."""
    if len(images) == 1:  # There, itemgetter would not return a tuple.
        return tuple
    return itemgetter(*invert(images).tolist())
