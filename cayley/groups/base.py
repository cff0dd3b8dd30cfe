"""What every kind of group provides, so that tasks, solvers and pictures need not care which."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable
from typing import Any, TypeAlias

from cayley.words import Alphabet, Word
from solvers.support.errors import listing

State: TypeAlias = Any
"""A space's own cheap, hashable form of an element. Equal elements have equal states."""

Relation: TypeAlias = tuple[Word, Word]
"""Two words that are equal. A relator is equal to the empty word."""


class Space(ABC):
    """The elements of a group or monoid, or whatever else it acts on, ready to be walked."""

    alphabet: Alphabet
    origin: State
    text_states = False
    """Whether an element may itself be text, and so be mistaken for a word."""

    @abstractmethod
    def mover(self, word: Word) -> Callable[[State], State]:
        """Return the function that multiplies a state by `word` on the right."""

    @abstractmethod
    def state(self, element: Any) -> State:
        """Return the state of an element as a user writes it, or raise `InputError`."""

    def element(self, state: State) -> Any:
        """Return the element that the user's functions see."""
        return state

    def label(self, state: State) -> str:
        """Return short text that tells this state from every other."""
        return str(self.element(state))

    def effect(self, word: Word) -> Hashable:
        """Return a key that two words share only if they are the same move at every state."""
        return word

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


class Group(ABC):
    """A group as the user defined it. Making one is quick: any long work waits for `space`."""

    alphabet: Alphabet
    name: str | None = None
    """What the textbooks call it, if it was asked for by name."""
    relations: tuple[Relation, ...] | None = None
    """Defining relations, for display, where they are known. A free group has none: ()."""

    def order(self) -> int | float | None:
        """Return the number of elements if it is known without listing them: `inf` if proved.

        Where the states are cosets, or some pieces look alike, `Space.size` is smaller.
        """
        return None

    def generator_labels(self) -> dict[str, str]:
        """Return what each generator is, as text, where it is more than its name."""
        return {}

    @abstractmethod
    def space(self, max_states: int, *, partial: bool) -> Space:
        """Return a way to compare and multiply elements, or raise `LimitError`.

        `partial` says that the task may stay in a small part of the group (it has a radius,
        walls or terminal states, or is only sampled), so a huge group is no reason to refuse.
        """


class Concrete(Group, Space):
    """A group whose elements can be compared as they stand."""

    def __repr__(self) -> str:
        if self.name:
            return self.name
        kind = "group" if self.alphabet.invertible else "monoid"
        return f"the {kind} of {listing(self.alphabet.names, 6)}"

    def space(self, max_states: int, *, partial: bool) -> Space:
        return self
