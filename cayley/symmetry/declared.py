"""The symmetries that a task declares, as maps from generators to words."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace

import numpy as np

from cayley.expansion.expansion import Expansion
from cayley.expansion.explore import find_states
from cayley.groups.base import State
from cayley.groups.permutation.arithmetic import orbit_numbers
from cayley.orbits.query import Query, reachable
from cayley.symmetry.checking import DeclaredSymmetry, SymmetryChecker
from cayley.tasks.dynamics import Dynamics
from cayley.tasks.keywords import is_word
from cayley.words.alphabet import Word, product
from solvers.support.errors import InputError, shorten
from solvers.support.numbers import Ints

NEARBY_STATES = 200_000
"""How many states round the origin are searched for the word of a start: a second's work."""


def declared_classes(expansion: Expansion, query: Query) -> Ints | None:
    """Return for each vertex the least that the symmetries take it to, or raise `InputError`.

    Return None where they hold, but lead to states that the start does not reach.
    """
    dynamics = expansion.dynamics
    symmetries = _read_symmetries(dynamics)
    words = _with_images(dynamics, query, symmetries, _words_of_roots(dynamics, query))
    keeps_starts = len(words) == len(query.roots)
    if not keeps_starts:
        limit = max(query.max_states, dynamics.task.state_limit)
        orbit, menus = find_states(dynamics, replace(query, roots=list(words), max_states=limit))
        expansion = Expansion.of(dynamics, orbit, menus, complete=False)
    checker = SymmetryChecker(expansion)
    images = [checker.check(symmetry, list(words.values())) for symmetry in symmetries]
    return orbit_numbers(np.array(images, np.int32)) if keeps_starts else None


def _read_symmetries(dynamics: Dynamics) -> list[DeclaredSymmetry]:
    given = dynamics.task.symmetries
    listed = [given] if isinstance(given, Mapping) else given
    if not isinstance(listed, list | tuple):
        raise InputError(f"symmetries must be a list of mappings, not {shorten(repr(given))}.")
    alphabet = dynamics.space.alphabet
    return [DeclaredSymmetry(alphabet, each, number) for number, each in enumerate(listed, 1)]


def _with_images(
    dynamics: Dynamics, query: Query, symmetries: list[DeclaredSymmetry], roots: dict[State, Word]
) -> dict[State, Word]:
    """Return the roots and all that the symmetries take them to, each with a word."""
    space = dynamics.space
    words = dict(roots)

    def images(root: State) -> Iterator[State]:
        for symmetry in symmetries:
            word = symmetry.image(words[root])
            image = space.mover(word)(space.origin)
            if image in words:
                continue
            if dynamics.blocked(image) or len(words) > query.max_states:
                fault = "which is blocked" if dynamics.blocked(image) else "and on for ever"
                step = f"it takes {dynamics.label(root)} to {dynamics.label(image)}"
                raise symmetry.broken(f"{step}, {fault}")
            words[image] = word
            yield image

    reachable(roots, images)
    return words


def _words_of_roots(dynamics: Dynamics, query: Query) -> dict[State, Word]:
    """Return a word for each root: as the task writes it, or else the first found."""
    space = dynamics.space
    words = _written_words(dynamics)
    missing = set(query.roots).difference(words)
    movers = {letter: space.mover(letter) for letter in space.alphabet.letters()}

    def following(state: State) -> Iterator[State]:
        if not missing:
            return
        for letter, move in movers.items():
            after = move(state)
            if after not in words:
                words[after] = product([words[state], letter])
                missing.discard(after)
                yield after

    reachable(words, following, NEARBY_STATES)
    for root in query.roots:
        if root in missing:
            raise InputError(
                f"The symmetries act on words, and none was found for the start"
                f" {dynamics.label(root)}. Write it as a word."
            )
    return {root: words[root] for root in query.roots}


def _written_words(dynamics: Dynamics) -> dict[State, Word]:
    """Return the origin, and the names and starts that the task gives as words."""
    space = dynamics.space
    task = dynamics.task
    words: dict[State, Word] = {space.origin: ()}
    if space.text_states:  # Then text that looks like a word may be a state of the user's own.
        return words
    starts = task.start if isinstance(task.start, list | Mapping) else [task.start]
    for written in filter(is_word, [*task.names.values(), *starts]):
        with suppress(InputError):
            word = space.alphabet.read(written)
            words.setdefault(space.mover(word)(space.origin), word)
    return words
