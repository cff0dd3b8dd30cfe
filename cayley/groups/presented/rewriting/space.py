"""A group, monoid or coset space whose states are the normal forms of a complete system."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, partial
from itertools import groupby
from typing import Any

import numpy as np

from cayley.groups.base import State
from cayley.groups.presented.rewriting.completion import Problem, System, text
from cayley.groups.presented.rewriting.rewriter import Automaton
from cayley.groups.presented.shortlex import Worded
from cayley.orbits.packing import Codec, Packable, lay_out
from cayley.words.alphabet import Alphabet, Word, length, power, product
from solvers.support.errors import LimitError

MAX_LETTERS = 20_000
"""The longest normal form."""
_MAX_STEPS = 100 * MAX_LETTERS
_FUEL = 100
"""The steps of rewriting that a search may take for each state that `max_states` allows. Where
forms grow long, as on a line or a plane, the limit on states alone would allow hours."""


class Rewriting(Worded, Packable):
    """States are text, as in `cayley.groups.completion`."""

    def __init__(self, alphabet: Alphabet, problem: Problem, system: System) -> None:
        self.alphabet, self.system, self.origin = alphabet, system, problem.origin
        self.in_order = system.letters == problem.letters(range(problem.generators))
        self.automaton = Automaton(system)

    def extend(self, form: str, letters: str, fuel: list[int] | None = None) -> str:
        """Return the normal form of a normal form followed by more letters.

        Whatever steps it takes beyond a few for each letter are charged to `fuel`.
        """
        rules, sizes = self.system.rules, self.automaton.sizes
        waiting = list(letters[::-1])
        for steps in range(_MAX_STEPS):
            if not waiting:
                if fuel and (extra := steps + len(form) // 2 - _FUEL * len(letters) // 2) > 0:
                    fuel[0] -= extra
                    if fuel[0] < 0:
                        raise _out_of_fuel()
                return form
            letter = waiting.pop()
            form += letter
            for size in sizes[letter]:
                if (right := rules.get(form[-size:])) is not None:
                    form = form[:-size]
                    waiting += right[::-1]
                    break
            if len(form) > MAX_LETTERS:
                break
        raise _too_long()

    def mover(self, word: Word) -> Callable[[State], State]:
        return partial(self.extend, letters=self.effect(word), fuel=[self.max_states // 2])

    def effect(self, word: Word) -> str:
        if length(word) <= MAX_LETTERS:
            return self.extend("", text(word))
        form = ""
        for generator, exponent in word:  # By squaring, since the generator's order may be small.
            letter, run = text(((generator, 1 if exponent > 0 else -1),)), ""
            for bit in f"{abs(exponent):b}":
                run = self.extend(run, run + letter * int(bit))
            form = self.extend(form, run)
        return form

    def size(self) -> int | float:
        return self._size

    @cached_property
    def _size(self) -> int | float:
        return self.automaton.count(self.origin)

    def word(self, state: State) -> Word:
        if self.system.shortest and self.in_order:
            return _syllables(state[len(self.origin) :])
        if not self.system.shortest or self.origin or not self.alphabet.invertible:
            return super().word(state)
        # Lengths are right, so peel off the least letter that leaves a shorter element.
        least = []
        while state:
            for letter in sorted(self.system.letters):
                undone = chr(ord(letter) ^ 1)
                rest = state[1:] if letter == state[0] else self.extend("", undone + state)
                if len(rest) < len(state):
                    least.append(letter)
                    state = rest
                    break
        return _syllables("".join(least))

    def rough_label(self, state: State) -> str:
        words = [((g, 1),) for g in range(len(self.alphabet.names))] + [self.system.added]
        syllables = _syllables(state[len(self.origin) :])
        return self.alphabet.spell(product(power(words[g], n) for g, n in syllables))

    def packings(
        self, moves: Sequence[Word], roots: Sequence[State], depth: int
    ) -> Iterator[tuple[Codec, Any]]:
        automaton, spelled = self.automaton, list(map(self.effect, moves))
        bits = len(automaton.letters).bit_length()
        reach = max(map(len, roots)) + depth * max(map(len, spelled))
        width = -(-reach // (63 // bits)) if 0 < reach * bits <= 240 else 1
        fuel = np.array([min(_FUEL * self.max_states, 2**62)])
        while (room := width * (64 // bits)) <= 2 * MAX_LETTERS and fuel[0] >= 0:
            codec = Codec(
                lay_out([bits] * room), partial(automaton.codes, room=room), automaton.text
            )
            yield codec, automaton.machine(spelled, bits, room, fuel)
            width *= 2
        raise _out_of_fuel()


def _syllables(letters: str) -> Word:
    runs = ((ord(letter), len(list(run))) for letter, run in groupby(letters))
    return tuple((code // 2, -count if code % 2 else count) for code, count in runs)


def _out_of_fuel() -> LimitError:
    return LimitError(
        "The search did not close before its words grew too long to work with. Check the"
        " relations, stay within a smaller radius, or raise max_states."
    )


def _too_long() -> LimitError:
    return LimitError(
        f"A state's normal form is too long to work out: the limit is {MAX_LETTERS:,} letters."
        " Stay closer to the origin."
    )
