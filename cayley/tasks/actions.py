"""Actions, and the menus that they make: what can be chosen in a state, and what follows."""

from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, NamedTuple

from cayley.groups.base import Group, Space, State
from cayley.tasks.places import is_word
from cayley.words.alphabet import Alphabet, Word, is_sympy_word
from solvers.support.errors import InputError, shorten
from solvers.support.numbers import distribution

Actions = dict[Hashable, dict[Word, Fraction]]


class Move(NamedTuple):
    """A word that an action may carry out."""

    name: str
    word: Word
    apply: Callable[[State], State]


@dataclass(frozen=True, eq=False)
class Menu:
    """The open actions of a state. States that have the same ones share a menu."""

    turn: int
    actions: tuple[Hashable, ...]
    moves: tuple[int, ...]
    """The number of the move in each slot."""
    chances: tuple[tuple[tuple[int, Fraction], ...], ...]
    """For each action, its slots and their probabilities, with slip included."""


def spelled(actions: Any, group: Group | Space) -> Any:
    """Return `actions` with text in place of each SymPy word or permutation in it."""
    if is_sympy_word(actions):
        return group.alphabet.spell(group.alphabet.read(actions, "actions"))
    if hasattr(actions, "array_form") and hasattr(group, "word"):
        return group.alphabet.spell(group.word(actions))
    if isinstance(actions, Mapping):
        return {spelled(key, group): spelled(each, group) for key, each in actions.items()}
    if type(actions) in (list, tuple, set, frozenset):
        return type(actions)(spelled(each, group) for each in actions)
    return actions


def read_actions(actions: Any, read: Callable[[Any, str], Word], alphabet: Alphabet) -> Actions:
    """Return each action's words with their probabilities."""
    if is_word(actions):
        actions = [actions]
    if isinstance(actions, set | frozenset):
        actions = sorted(actions, key=str)  # The order of a set changes from run to run.
    if not isinstance(actions, Iterable):
        raise InputError(
            "actions must be a list of words, or a mapping from names to words, "
            f"not {shorten(repr(actions))}."
        )
    if not isinstance(actions, Mapping):
        words, actions = actions, {}
        for word in words:
            name = word if isinstance(word, str) else alphabet.spell(read(word, "actions"))
            if name in actions:
                raise InputError(f"actions lists {name!r} twice.")
            actions[name] = word
    found: Actions = {}
    for name, outcomes in actions.items():
        where = f"action {name!r}"
        if not isinstance(outcomes, Mapping):
            found[name] = {read(outcomes, where): Fraction(1)}
            continue
        shares = found[name] = {}
        for word, share in zip(outcomes, distribution([*outcomes.values()], where), strict=True):
            move = read(word, where)
            if share:
                shares[move] = shares[move] + share if move in shares else share
    return found


def default_actions(space: Space) -> Actions:
    """Return each generator and, in a group, each inverse that is not already among them."""
    alphabet = space.alphabet
    seen = {space.effect(((letter, 1),)) for letter in range(len(alphabet.names))}
    actions: Actions = {}
    for letter, name in enumerate(alphabet.names):
        actions[name] = {((letter, 1),): Fraction(1)}
        undo = ((letter, -1),)
        if alphabet.invertible and space.effect(undo) not in seen:
            seen.add(space.effect(undo))
            actions[alphabet.spell(undo)] = {undo: Fraction(1)}
    return actions


def make_menu(turn: int, actions: Actions, slip: Fraction, number: Callable[[Word], int]) -> Menu:
    """Return the menu of `actions`, where `number` gives each word its number as a move."""
    slots: dict[Word, int] = {}
    rows = [
        {slots.setdefault(word, len(slots)): share for word, share in outcomes.items()}
        for outcomes in actions.values()
    ]
    if slip:
        slipped = dict.fromkeys(range(len(slots)), Fraction(0))
        for row in rows:
            for slot, share in row.items():
                slipped[slot] += slip * share / len(rows)
        rows = [
            slipped | {slot: slipped[slot] + (1 - slip) * share for slot, share in row.items()}
            for row in rows
        ]
    chances = tuple(tuple(row.items()) for row in rows)
    return Menu(turn, tuple(actions), tuple(map(number, slots)), chances)
