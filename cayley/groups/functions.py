"""Generators that are Python functions on the user's own states."""

from collections.abc import Callable, Hashable, Iterable, Mapping
from contextlib import suppress
from typing import Any, TypeAlias

from cayley.groups.base import Concrete, State
from cayley.orbits.query import reachable
from cayley.words import Alphabet, Word
from cayley.words.syllables import length
from solvers.support.errors import InputError, LimitError, shorten, unknown

__all__ = ["Functions", "functions"]

StateFunction: TypeAlias = Callable[[Any], Hashable]
Inverses: TypeAlias = Mapping[str, str | StateFunction] | Iterable[tuple[str, str]]

LONGEST_WORD = 1_000_000
"""A power of a function is that many calls, so a huge exponent would never end."""
CHECKED_STATES = 200
"""How many states near the origin are used to check that inverses undo their moves."""


def functions(
    generators: Mapping[str, StateFunction], origin: Hashable, *, inverses: Inverses | None = None
) -> "Functions":
    """Return the monoid of these functions, or their group if they are given inverses.

    Parameters
    ----------
    generators
        {name: function}, each from a state to a state. States are any hashable values.
    origin
        The state that words are applied to.
    inverses
        Which moves undo each other: {"left": "right", "flip": "flip"}, or a list of such pairs.
        An inverse that is no generator is given as a function. Every generator needs one. The
        claim is checked on the states near the origin.

    Returns
    -------
    Functions
        A monoid or group whose elements are the states themselves.

    Examples
    --------
    >>> import cayley
    >>> moves = {"on": lambda hour: (hour + 1) % 12, "back": lambda hour: (hour - 1) % 12}
    >>> graph = cayley.Task(functions(moves, 0, inverses={"on": "back"})).expand()
    >>> len(graph), graph.element(graph.vertex("on^-3"))
    (12, 9)
    """
    if not isinstance(generators, Mapping) or not all(map(callable, generators.values())):
        raise InputError("functions takes a mapping from each generator's name to a function.")
    if inverses is None:
        return Functions(dict(generators), origin, [])
    group = Functions(dict(generators), origin, _read_inverses(inverses, generators))
    _check_inverses(group)
    return group


def _read_inverses(inverses: Any, generators: Mapping[str, StateFunction]) -> list[StateFunction]:
    """Return the function that undoes each generator."""
    try:
        pairs = dict(inverses)
    except (TypeError, ValueError):
        raise InputError(
            'inverses pairs the moves that undo each other, such as {"left": "right"}, not'
            f" {shorten(repr(inverses))}."
        ) from None
    undoing: dict[str, StateFunction] = {}
    for name, other in pairs.items():
        for each in [name] if callable(other) else [name, other]:
            if not isinstance(each, str) or each not in generators:
                raise unknown("generator", each, generators, "inverses")
        if callable(other):
            undoing[name] = other
        else:
            undoing[name] = generators[other]
            undoing.setdefault(other, generators[name])
    for name in generators:
        if name not in undoing:
            raise InputError(
                f"inverses does not say what undoes {name}. If it undoes itself, add"
                f" {{{name!r}: {name!r}}}."
            )
    return [undoing[name] for name in generators]


def _check_inverses(group: "Functions") -> None:
    """Raise if, near the origin, a move and its inverse do not undo each other."""
    faults: list[str] = []
    moves = list(zip(group.alphabet.names, group.generators, group.inverses, strict=True))

    def following(state: State) -> list[State]:
        found = []
        for name, move, undo in moves:
            for first, second in (move, undo), (undo, move):
                with suppress(Exception):  # The task may never make this move here.
                    after = group.state(first(state))
                    if second(after) != state:
                        faults.append(
                            f"{name} and its inverse do not undo each other: they lead from"
                            f" {shorten(repr(state))} to {shorten(repr(after))}, and then to"
                            f" {shorten(repr(second(after)))}."
                        )
                    found.append(after)
        return [] if faults else found

    reachable([group.origin], following, CHECKED_STATES)
    if faults:
        raise InputError(faults[0])


class Functions(Concrete):
    """The user's own states, moved by the user's own functions."""

    text_states = True

    def __init__(
        self, generators: dict[str, StateFunction], origin: Hashable, inverses: list[StateFunction]
    ) -> None:
        self.alphabet = Alphabet(tuple(generators), invertible=bool(inverses))
        self.generators = list(generators.values())
        self.inverses = inverses
        """The function that undoes each generator. A monoid has none."""
        self.origin = self.state(origin)

    def mover(self, word: Word) -> Callable[[State], State]:
        if length(word) > LONGEST_WORD:
            raise LimitError(
                f"{shorten(self.alphabet.spell(word))} needs more than {LONGEST_WORD:,} calls."
            )
        steps = []
        for generator, exponent in word:
            moves = self.generators if exponent > 0 else self.inverses
            steps += [moves[generator]] * abs(exponent)
        if len(steps) == 1:
            return steps[0]

        def move(state: State) -> State:
            for step in steps:
                state = step(state)
            return state

        return move

    def effect(self, word: Word) -> Hashable:
        """Write each inverse as the generator that it is, where it is one."""
        syllables = []
        for generator, exponent in word:
            if exponent < 0 and self.inverses[generator] in self.generators:
                syllables.append((self.generators.index(self.inverses[generator]), -exponent))
            else:
                syllables.append((generator, exponent))
        return tuple(syllables)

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
