"""A state's label as a picture shows it."""

import json
from collections.abc import Mapping
from typing import Any

from cayley.expansion.vertices import VertexStates
from cayley.groups.base import Space, State
from cayley.groups.matrices.group import Matrices
from cayley.groups.named.products import ProductSpace
from cayley.groups.permutation.group import Permutations
from cayley.pictures.notation import typeset_numbers, typeset_word, with_minus
from cayley.words.alphabet import Alphabet, Word
from solvers.mdp.states import States
from solvers.support.errors import InputError, LimitError


def typeset_label(states: States, index: int) -> str:
    """Typeset a word or an element of a task's group. A user's own text stays as it is."""
    label = states.label(index)
    if not isinstance(states, VertexStates):
        return label
    space = states.dynamics.space
    state = states.orbit.state(index)
    if state in states.dynamics.reader.name_of or label != space.label(state):
        return label
    return typeset_state(space, state)


def typeset_state(space: Space, state: State) -> str:
    """Return a state as a typeset word, or as its element in brief."""
    word = space.label_word(state)
    if word is not None:
        return typeset_word(word, space.alphabet)
    if isinstance(space, ProductSpace):
        parts = list(map(typeset_state, space.factors, state))
        if not any("\n" in part for part in parts):
            return ", ".join(parts)
    label = space.label(state)
    element = space.element(state)
    if isinstance(space, Permutations):
        pieces = [str(piece) for piece in element]
        is_listed = label == f"[{' '.join(pieces)}]"
        return "".join(pieces) if is_listed and max(map(len, pieces)) == 1 else label
    if isinstance(space, Matrices):
        return with_minus("\n".join(" ".join(map(str, row)) for row in element))
    return (typeset_numbers(element) if label == str(element) else None) or label


def alphabet_of(attributes: Mapping[str, Any]) -> Alphabet | None:
    """Return the generators that a copy of a task's graph has among its attributes."""
    try:
        names = json.loads(attributes["generators"])
        return Alphabet(tuple(names)) if isinstance(names, list) else None
    except (KeyError, TypeError, ValueError):  # Another graph may use the key for something else.
        return None


def spelled_word(text: str, alphabet: Alphabet) -> Word | None:
    """Return the word that a task would spell as `text`, or None for any other text.

    >>> alphabet = Alphabet(("a", "b"))
    >>> [spelled_word(text, alphabet) for text in ("a^-1", "a'", "x^2")]
    [((0, -1),), None, None]
    """
    try:
        word = alphabet.read(text)
    except (InputError, LimitError):
        return None
    return word if alphabet.spell(word) == text else None
