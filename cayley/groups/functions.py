"""Generators that are Python functions on the user's own states."""

from collections.abc import Callable, Hashable, Mapping
from typing import Any

from cayley.groups.base import Concrete, State
from cayley.words import Alphabet, Word
from solvers.support.errors import InputError, LimitError, shorten

__all__ = ["functions"]

LONGEST_WORD = 1_000_000


def functions(generators: Mapping[str, Callable[[Any], Hashable]], origin: Hashable) -> "Functions":
    """Return the monoid of these functions, acting on any hashable states from `origin`.

    Examples
    --------
    >>> import cayley
    >>> clock = functions({"tick": lambda hour: (hour + 1) % 12}, 0)
    >>> len(cayley.Task(clock).expand())
    12
    """
    if not isinstance(generators, Mapping) or not all(map(callable, generators.values())):
        raise InputError("functions takes a mapping from each generator's name to a function.")
    return Functions(dict(generators), origin)


class Functions(Concrete):
    text_states = True

    def __init__(self, generators: dict[str, Callable[[Any], Hashable]], origin: Hashable) -> None:
        self.alphabet = Alphabet(tuple(generators), invertible=False)
        self.generators = list(generators.values())
        self.origin = self.state(origin)

    def mover(self, word: Word) -> Callable[[State], State]:
        if sum(power for _, power in word) > LONGEST_WORD:
            raise LimitError(
                f"{shorten(self.alphabet.spell(word))} needs more than {LONGEST_WORD:,} calls."
            )
        steps = [self.generators[letter] for letter, power in word for _ in range(power)]

        def move(state: State) -> State:
            for step in steps:
                state = step(state)
            return state

        return steps[0] if len(steps) == 1 else move

    def state(self, element: Any) -> State:
        try:
            hash(element)
        except TypeError:
            raise InputError(
                f"A state must be hashable, and {shorten(repr(element))} is not. "
                "Use a tuple in place of a list."
            ) from None
        return element

    def label(self, state: State) -> str:
        # Among other states, the text "1" must not look like the number.
        plain = not isinstance(state, str) or isinstance(self.origin, str)
        return str(state) if plain else repr(state)
