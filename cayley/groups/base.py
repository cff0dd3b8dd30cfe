"""What every kind of group provides, so that tasks, solvers and pictures need not care which."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable
from typing import Any, TypeAlias

import numpy as np

from cayley.orbits.query import State
from cayley.words import Alphabet, Word
from cayley.words.syllables import inverse, product
from solvers.support.errors import listing

__all__ = ["Concrete", "Group", "Relation", "Space", "State"]

Relation: TypeAlias = tuple[Word, Word]
"""Two words that are equal. A relator is equal to the empty word."""


class Space(ABC):
    """The elements of a group or monoid, or whatever else it acts on, ready to be walked.

    Only `mover` and `state` must be given. The other methods tell what else a space knows, and by
    default say that it knows nothing.
    """

    alphabet: Alphabet
    origin: State
    text_states = False
    """Whether an element may itself be text, and so be mistaken for a word."""

    @abstractmethod
    def mover(self, word: Word) -> Callable[[State], State]:
        """Return the function that multiplies a state by `word` on the right."""

    def search_mover(self, word: Word) -> Callable[[State], State]:
        """Return `mover(word)` for one search. It may raise `LimitError` once it has cost much."""
        return self.mover(word)

    def effect(self, word: Word) -> Hashable:
        """Return a key that two words share only if they are the same move at every state."""
        return word

    @abstractmethod
    def state(self, element: Any) -> State:
        """Return the state of an element as a user writes it, or raise `InputError`."""

    def parse(self, text: str) -> State | None:
        """Return the state that `text` spells in a notation of the space's own, such as cycles.

        None says that the text is in no such notation. It may still be a word or an element.
        """
        return None

    def element(self, state: State) -> Any:
        """Return the element that the user's functions see."""
        return state

    def label(self, state: State) -> str:
        """Return short text that tells this state from every other."""
        return str(self.element(state))

    def label_word(self, state: State) -> Word | None:
        """Return the word that `label` spells, or None where the label is no word."""
        return None

    def cycles(self, state: State) -> str | None:
        """Return the permutation from the origin to `state` in cycles, if there is just one."""
        return None

    def size(self) -> int | float | None:
        """Return how many states the generators reach: `inf` if proved, None if not known."""
        return None

    def exceeds(self, limit: int) -> bool:
        """Return whether a size that is not known can be shown to be more than `limit`."""
        return False

    def sphere_sizes(self, radius: int | None) -> list[int] | None:
        """Return how many states lie at each distance from the origin, if there is a shortcut.

        The moves are all the generators and their inverses. The list ends at `radius`, or at the
        last sphere that has a state. None says that only a search can count them.
        """
        return None

    def length(self, state: State) -> int | None:
        """Return a lower bound on the letters that lead from the origin to `state`, if any.

        It is 0 at the origin, and changes by at most 1 with each letter.
        """
        return None

    def separation(self, state: State, other: State) -> int:
        """Return a lower bound on the letters that lead from one state to the other."""
        first = self.length(state)
        second = self.length(other)
        if first is None or second is None:
            return 0
        return abs(first - second)

    @property
    def can_sample(self) -> bool:
        """Whether `random_state` is offered."""
        return type(self).random_state is not Space.random_state

    def random_state(self, rng: np.random.Generator) -> State:
        """Return a state drawn uniformly from those that the generators reach."""
        raise NotImplementedError


class Group(ABC):
    """A group as the user defined it. Making one is quick: any long work waits for `space`."""

    alphabet: Alphabet
    name: str | None = None
    """What the textbooks call it, if it was asked for by name."""
    known_order: int | float | None = None
    """Its order in the textbooks, if it was asked for by name."""
    relations: tuple[Relation, ...] | None = None
    """Defining relations, where they are known. A free group has none: ()."""
    has_cosets = False
    """Whether the states are the cosets of a subgroup, so that they need not all look alike."""

    @abstractmethod
    def space(self, max_states: int, *, partial: bool) -> Space:
        """Return a way to compare and multiply elements, or raise `LimitError`.

        `partial` says that the task may stay in a small part of the group (it has a radius,
        walls or terminal states, or is only sampled), so a huge group is no reason to refuse.
        """

    def order(self) -> int | float | None:
        """Return the number of elements if it is known without listing them: `inf` if proved.

        Where the states are cosets, or some pieces look alike, `Space.size` is smaller.
        """
        return self.known_order

    def known_relators(self) -> list[Word]:
        """Return the known relations of a group as words that equal the identity."""
        if not self.alphabet.invertible:
            return []
        return [product([left, inverse(right)]) for left, right in self.relations or ()]

    def generator_labels(self) -> dict[str, str]:
        """Return what each generator is, as text, where it is more than its name."""
        return {}


class Concrete(Group, Space):
    """A group whose elements can be compared as they stand."""

    def __repr__(self) -> str:
        if self.name:
            return self.name
        kind = "group" if self.alphabet.invertible else "monoid"
        return f"the {kind} of {listing(self.alphabet.names, 6)}"

    def space(self, max_states: int, *, partial: bool) -> Space:
        return self
