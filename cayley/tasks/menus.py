"""Menus: what can be chosen in a state, and which moves may follow."""

import math
from collections.abc import Callable, Hashable, Iterator, Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any, NamedTuple

from cayley.groups.base import Space, State
from cayley.tasks.actions import Actions, exact_probabilities, read_actions
from cayley.tasks.keywords import is_word
from cayley.tasks.memo import Memo, Numbering
from cayley.words.alphabet import Word
from solvers.mdp.model import AGENT
from solvers.support.numbers import Number, fraction


class Move(NamedTuple):
    """A word that an action may carry out."""

    name: str
    word: Word
    apply: Callable[[State], State]


@dataclass(frozen=True, eq=False)
class Menu:
    """The open actions of a state. States that have the same ones share a menu.

    Each move that may follow has a *slot*, which is its place in the state's row of neighbours.
    """

    turn: int
    actions: tuple[Hashable, ...]
    moves: tuple[int, ...]
    """The number of the move in each slot."""
    slots: tuple[tuple[int, ...], ...]
    """For each action, the slot of each of its outcomes."""
    weights: tuple[tuple[Number, ...], ...]
    """Their probabilities, with slip included: fractions, or floats that add to nearly 1."""

    @cached_property
    def chances(self) -> tuple[tuple[tuple[int, Fraction], ...], ...]:
        """For each action, its slots with their exact probabilities."""
        rows = zip(self.slots, map(exact_probabilities, self.weights), strict=True)
        return tuple(tuple(zip(slots, exact, strict=True)) for slots, exact in rows)

    def probabilities(self) -> Iterator[list[float]]:
        """Yield for each action the probabilities of its outcomes, as floats."""
        for weights in self.weights:
            floats = list(map(float, weights))
            total = 1 if type(weights[0]) is Fraction else math.fsum(floats)
            yield floats if total == 1 else [each / total for each in floats]


class MenuMaker:
    """Numbers the moves as they are met, and keeps up to `memory` menus to share."""

    def __init__(self, space: Space, slip: Number, memory: float = math.inf) -> None:
        self.space = space
        self.slip = fraction(slip)
        self.moves: list[Move] = []
        self._move_numbers: dict[Word, int] = {}
        self._words: Memo[Any, Word] = Memo(space.alphabet.read, memory)
        self._memory = memory
        self._by_content: dict[Hashable, Menu] = {}
        self._by_spelling: dict[Hashable, Menu] = {}

    def read(self, turn: int, written: Any) -> Menu:
        """Return the menu for actions as the user's function returned them."""
        if isinstance(written, Iterator):
            written = list(written)
        spelling = turn, _spelling(written)
        try:
            return self._by_spelling[spelling]
        except KeyError:
            pass
        except TypeError:  # Some part is a list, where a word or a number should be.
            spelling = turn, repr(written)
        known = len(self._by_content)
        menu = self.make(turn, read_actions(written, self.space.alphabet, self._words.__getitem__))
        # A spelling can be long, so it is kept only for a menu that has come up before.
        if len(self._by_content) == known:
            self._by_spelling[spelling] = menu
        return menu

    def make(self, turn: int, actions: Actions) -> Menu:
        """Return the menu of `actions`, with slip on the agent's turn."""
        if len(self._by_content) + len(self._by_spelling) >= self._memory:
            self._by_content.clear()
            self._by_spelling.clear()
        content = self._content(turn, actions)
        return self._by_content.setdefault(content, Menu(*content))

    def _content(self, turn: int, actions: Actions) -> tuple[Any, ...]:
        """Return the fields of a menu."""
        if self.slip and turn == AGENT:
            actions = _with_slip(actions, self.slip)
        slot_of = Numbering[Word]()
        slots = tuple(tuple(map(slot_of.__getitem__, words)) for words in actions.values())
        weights = tuple(tuple(words.values()) for words in actions.values())
        return turn, tuple(actions), tuple(map(self._number, slot_of)), slots, weights

    def _number(self, word: Word) -> int:
        if word not in self._move_numbers:
            move = Move(self.space.alphabet.spell(word), word, self.space.mover(word))
            self._move_numbers[word] = len(self.moves)
            self.moves.append(move)
        return self._move_numbers[word]


def _with_slip(actions: Actions, slip: Fraction) -> Actions:
    """Return the actions when each may be replaced by one drawn uniformly."""
    exact = {
        name: dict(zip(words, exact_probabilities(words.values()), strict=True))
        for name, words in actions.items()
    }
    slipped: dict[Word, Number] = {}
    for words in exact.values():
        for word, share in words.items():
            slipped[word] = slipped.get(word, 0) + slip * share / len(actions)
    return {
        name: slipped | {word: slipped[word] + (1 - slip) * share for word, share in words.items()}
        for name, words in exact.items()
    }


def _spelling(actions: Any) -> Any:
    """Return a key for actions as the user wrote them."""
    if isinstance(actions, Mapping):
        return dict, tuple(actions), tuple(map(_outcomes_spelling, actions.values()))
    if isinstance(actions, list | tuple) and not is_word(actions):
        return tuple(actions)
    return frozenset(actions) if isinstance(actions, set) else actions


def _outcomes_spelling(outcomes: Any) -> Any:
    if type(outcomes) is not str and isinstance(outcomes, Mapping):
        return dict, tuple(outcomes), tuple(outcomes.values())
    return outcomes
