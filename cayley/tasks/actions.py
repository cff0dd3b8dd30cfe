"""Reading actions: for each, the words that it may carry out and their probabilities."""

from collections.abc import Callable, Hashable, Iterable, Mapping
from fractions import Fraction
from typing import Any, TypeAlias

from cayley.groups.base import Group, Space
from cayley.groups.foreign import SympyPermutation
from cayley.groups.permutation.group import Permutations
from cayley.tasks.keywords import is_word
from cayley.words.alphabet import Alphabet, Word, is_sympy_word
from solvers.mdp.columns import are_float_probabilities
from solvers.support.errors import InputError, shorten
from solvers.support.numbers import Number, distribution

Actions: TypeAlias = dict[Hashable, dict[Word, Number]]
"""By action, each word's probability: exact fractions, or floats that add to nearly 1."""

SURE = Fraction(1)


def spelled(actions: Any, group: Group | Space) -> Any:
    """Return `actions` with text in place of each SymPy word or permutation in it."""
    if actions is None or isinstance(actions, str | int | float):
        return actions
    if is_sympy_word(actions):
        return group.alphabet.spell(group.alphabet.read(actions, "actions"))
    if isinstance(actions, Mapping):
        return {spelled(key, group): spelled(each, group) for key, each in actions.items()}
    if type(actions) in (list, tuple, set, frozenset):
        return type(actions)(spelled(each, group) for each in actions)
    if isinstance(group, Permutations) and isinstance(actions, SympyPermutation):
        return group.alphabet.spell(group.word(actions))
    return actions


def read_actions(
    actions: Any, alphabet: Alphabet, read: Callable[[Any], Word] | None = None
) -> Actions:
    """Return the actions as the user wrote them. `read` may stand in for `alphabet.read`."""
    read = read or alphabet.read
    found: Actions = {}
    for name, outcomes in _by_name(actions, alphabet).items():
        written = outcomes if isinstance(outcomes, Mapping) else [outcomes]
        try:
            words = list(map(read, written))
        except (InputError, TypeError):  # Read again, for an error that names the action.
            words = [alphabet.read(word, f"action {name!r}") for word in written]
        if isinstance(outcomes, Mapping):
            found[name] = _with_probabilities(words, list(outcomes.values()), name)
        else:
            found[name] = {words[0]: SURE}
    return found


def default_actions(space: Space) -> Actions:
    """Return each generator and, in a group, each inverse that is not already among them."""
    alphabet = space.alphabet
    seen = {space.effect(((letter, 1),)) for letter in range(len(alphabet.names))}
    actions: Actions = {}
    for letter, name in enumerate(alphabet.names):
        actions[name] = {((letter, 1),): SURE}
        undo = ((letter, -1),)
        if alphabet.invertible and space.effect(undo) not in seen:
            seen.add(space.effect(undo))
            actions[alphabet.spell(undo)] = {undo: SURE}
    return actions


def exact_probabilities(weights: Iterable[Number]) -> list[Fraction]:
    """Return the probabilities of one action's outcomes as fractions that add to exactly 1."""
    listed: list[Any] = list(weights)
    if type(listed[0]) is Fraction:
        return listed
    return distribution(listed, "an action")


def _by_name(actions: Any, alphabet: Alphabet) -> Mapping[Hashable, Any]:
    """Return a mapping as it is, and words each under its own name."""
    if isinstance(actions, Mapping):
        return actions
    if is_word(actions):
        actions = [actions]
    if isinstance(actions, set | frozenset):
        actions = sorted(actions, key=str)  # The order of a set changes from run to run.
    if not isinstance(actions, Iterable):
        raise InputError(
            "actions must be a list of words, or a mapping from names to words, "
            f"not {shorten(repr(actions))}."
        )
    named: dict[Hashable, Any] = {}
    for word in actions:
        name = word if isinstance(word, str) else alphabet.spell(alphabet.read(word, "actions"))
        if name in named:
            raise InputError(f"actions lists {name!r} twice.")
        named[name] = word
    return named


def _with_probabilities(words: list[Word], weights: list[Any], name: object) -> dict[Word, Number]:
    """Return the probability of each word that can happen."""
    if are_float_probabilities(weights):  # Fractions would cost fifty times as much.
        floats: dict[Word, Number] = dict(zip(words, map(float, weights), strict=True))
        if len(floats) == len(words):  # The shares of a repeated word are added exactly, below.
            if all(weights):
                return floats
            return {word: share for word, share in floats.items() if share}
    shares: dict[Word, Number] = {}
    for word, share in zip(words, distribution(weights, f"action {name!r}"), strict=True):
        if word in shares:
            shares[word] += share
        elif share:
            shares[word] = share
    return shares
