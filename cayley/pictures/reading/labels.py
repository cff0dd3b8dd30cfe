"""A state's label as a picture shows it."""

from cayley.expansion.vertices import VertexStates
from cayley.groups.base import Space, State
from cayley.groups.matrices.group import Matrices
from cayley.groups.named.products import ProductSpace
from cayley.groups.permutation.group import Permutations
from cayley.pictures.notation import typeset_numbers, typeset_word, with_minus
from solvers.mdp.states import States


def typeset_label(states: States, index: int) -> str:
    """Typeset a word or an element of a task's group. A user's own text stays as it is."""
    label = states.label(index)
    if not isinstance(states, VertexStates):
        return label
    space = states.dynamics.space
    state = states.orbit.state(index)
    if state in states.dynamics.reader.name_of or label != space.label(state):
        return label
    return _typeset(space, state)


def _typeset(space: Space, state: State) -> str:
    word = space.label_word(state)
    if word is not None:
        return typeset_word(word, space.alphabet)
    if isinstance(space, ProductSpace):
        parts = list(map(_typeset, space.factors, state))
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
