"""Lamplighter groups: a lighter walks along a street, and switches the lamp where they stand."""

import math
from collections.abc import Callable, Hashable
from typing import Any, TypeAlias

from cayley.groups.abelian import nearest
from cayley.groups.base import Concrete, Group, State
from cayley.groups.given import integer
from cayley.groups.named.common import MOST_POINTS, check_range, related, titled
from cayley.words import Alphabet, Word
from cayley.words.syllables import product
from solvers.support.errors import InputError, shorten

Street: TypeAlias = tuple[int, tuple[tuple[int, int], ...]]
"""Where the lighter stands, and the place and setting of each lamp that is lit, in order."""

SWITCH, STEP = 0, 1
"""The generators a and t."""


def lamplighter(settings: int = 2, lamps: int | None = None) -> Group:
    """Return C_settings wr Z, or C_settings wr C_lamps for a street that is a ring."""
    check_range(settings, "The number of a lamp's settings", 2, MOST_POINTS)
    if lamps is None:
        return titled(Lamplighter(settings, 0), f"C{settings} wr Z", math.inf)
    check_range(lamps, "The number of lamps", 2, MOST_POINTS)
    group = titled(
        Lamplighter(settings, lamps), f"C{settings} wr C{lamps}", lamps * settings**lamps
    )
    commuting = [f"[a, t^-{k} a t^{k}]" for k in range(1, lamps // 2 + 1)]
    return related(group, [f"a^{settings}", f"t^{lamps}", *commuting])


class Lamplighter(Concrete):
    """States are streets, with this many `lamps` in a ring, or 0 for an endless line."""

    origin: Street = (0, ())

    def __init__(self, settings: int, lamps: int) -> None:
        self.alphabet = Alphabet(("a", "t"))
        self.settings = settings
        self.lamps = lamps

    def mover(self, word: Word) -> Callable[[State], State]:
        return lambda street: self._after(street, word)

    def _after(self, street: Street, word: Word) -> Street:
        place = street[0]
        lit = dict(street[1])
        for generator, exponent in word:
            if generator == STEP:
                place = nearest(place + exponent, self.lamps)
            else:
                lit[place] = (lit.get(place, 0) + exponent) % self.settings
        return place, tuple(sorted(lamp for lamp in lit.items() if lamp[1]))

    def effect(self, word: Word) -> Hashable:
        return self._after(self.origin, word)

    def state(self, element: Any) -> State:
        try:
            place, lit = element
            lamps = [(integer(at, "A place"), integer(level, "A setting")) for at, level in lit]
            return self._after(self.origin, _word((integer(place, "A place"), tuple(lamps))))
        except (TypeError, ValueError):
            raise InputError(
                f"{shorten(repr(element))} is not a state. Write a word, or the lighter's place and"
                " the (place, setting) of each lit lamp, such as (0, ((2, 1),))."
            ) from None

    def label(self, state: State) -> str:
        return self.alphabet.spell(_word(state))

    def label_word(self, state: State) -> Word:
        return _word(state)

    def size(self) -> int | float | None:
        return self.known_order


def _word(street: Street) -> Word:
    """Return the word that lights the lamps from left to right, and then walks to the lighter."""
    syllables = []
    place = 0
    for lamp, setting in street[1]:
        syllables += [(STEP, lamp - place), (SWITCH, setting)]
        place = lamp
    return product([(*syllables, (STEP, street[0] - place))])
