"""The symmetries that a task declares, checked against its full graph."""

from collections import Counter
from collections.abc import Callable, Hashable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np

from cayley.expansion.explore import find_states
from cayley.expansion.tabulate import Tables, tabulate
from cayley.groups.base import State
from cayley.groups.permutation.chain import orbit_numbers
from cayley.orbits.query import OUTSIDE, Orbit, Query
from cayley.tasks.dynamics import Dynamics
from cayley.tasks.places import is_word
from cayley.words.alphabet import Alphabet, Word, power, product
from solvers.mdp.model import TURNS
from solvers.support.errors import InputError, shorten
from solvers.support.numbers import Ints
from solvers.support.progress import report

_NEARBY = 200_000
"""How many states round the origin are searched for the word of a start."""


def declared_classes(dynamics: Dynamics, query: Query, orbit: Orbit, tables: Tables) -> Ints | None:
    """Return for each vertex the least that the symmetries take it to, or raise `InputError`.

    Return None where they hold, but lead to states that the start does not reach.
    """
    given = dynamics.task.symmetries
    given = [given] if isinstance(given, Mapping) else given
    if not isinstance(given, list | tuple):
        raise InputError(f"symmetries must be a list of mappings, not {shorten(repr(given))}.")
    space = dynamics.space
    symmetries = [_Symmetry(space.alphabet, each, place) for place, each in enumerate(given, 1)]
    words = _words_of_roots(dynamics, query)
    queue = list(words)
    for root in queue:
        for symmetry in symmetries:
            word = symmetry.image(words[root])
            if (image := space.mover(word)(space.origin)) not in words:
                if dynamics.blocked(image) or len(words) > query.max_states:
                    fault = "which is blocked" if dynamics.blocked(image) else "and on for ever"
                    label = dynamics.label
                    raise symmetry.broken(f"it takes {label(root)} to {label(image)}, {fault}")
                words[image] = word
                queue.append(image)
    inside = len(words) == len(query.roots)
    if not inside:
        room = max(query.max_states, dynamics.task.state_limit)
        orbit, menus = find_states(dynamics, replace(query, roots=queue, max_states=room))
        tables = tabulate(dynamics, orbit, menus, complete=False)
    graph = _Checker(dynamics, orbit, tables)
    maps = [graph.check(symmetry, list(words.values())) for symmetry in symmetries]
    if inside:
        return orbit_numbers(np.array(maps, np.int32))
    return None


class _Symmetry:
    """A map from generators to words. A generator that it leaves out stays as it is."""

    def __init__(self, alphabet: Alphabet, given: Any, place: int) -> None:
        self.name = f"Symmetry {place}"
        if not isinstance(given, Mapping):
            raise InputError(
                f'{self.name} must map generators to words, such as {{"a": "a^-1"}},'
                f" not {shorten(repr(given))}."
            )
        self.words: list[Word] = [((letter, 1),) for letter in range(len(alphabet.names))]
        for generator, image in given.items():
            read = alphabet.read(generator, self.name.lower())
            if len(read) != 1 or read[0][1] != 1:
                raise InputError(f"{self.name} maps {generator}, which is not a generator.")
            self.words[read[0][0]] = alphabet.read(image, self.name.lower())

    def image(self, word: Word) -> Word:
        return product(power(self.words[letter], exponent) for letter, exponent in word)

    def broken(self, reason: str) -> InputError:
        return InputError(f"{self.name} does not keep the task: {reason}.")


def _words_of_roots(dynamics: Dynamics, query: Query) -> dict[State, Word]:
    """Return a word for each root: as the task writes it, or else the first found."""
    space, task, alphabet = dynamics.space, dynamics.task, dynamics.space.alphabet
    words: dict[State, Word] = {space.origin: ()}
    starts = task.start if isinstance(task.start, list | Mapping) else [task.start]
    for written in [*task.names.values(), *starts] if not space.text_states else ():
        with suppress(InputError):
            if is_word(written):
                word = alphabet.read(written)
                words.setdefault(space.mover(word)(space.origin), word)
    movers = [(letter, space.mover(letter)) for letter in alphabet.letters()]
    queue, missing = list(words), set(query.roots).difference(words)
    for state in queue:
        if not missing or len(queue) > _NEARBY:
            break
        for letter, move in movers:
            if (after := move(state)) not in words:
                words[after] = product([words[state], letter])
                queue.append(after)
                missing.discard(after)
    for root in query.roots:
        if root in missing:
            raise InputError(
                f"The symmetries act on words, and none was found for the start"
                f" {dynamics.label(root)}. Write it as a word."
            )
    return {root: words[root] for root in query.roots}


class _Checker:
    """Follows a symmetry through a graph."""

    def __init__(self, dynamics: Dynamics, orbit: Orbit, tables: Tables) -> None:
        self.dynamics, self.orbit = dynamics, orbit
        self.model, self.menus = tables
        self.rewards, self.rule = self.model.exact_rewards(), self.model.rule.tolist()
        neighbours = orbit.neighbours.tolist()
        self.rows: list[list[int]] = [
            neighbours[begin:end] for begin, end in pairwise(orbit.first_slot.tolist())
        ]

    def check(self, symmetry: _Symmetry, roots: Sequence[Word]) -> list[int]:
        """Return the image of each vertex, or raise an error that names an edge which it breaks."""
        dynamics, space, orbit = self.dynamics, self.dynamics.space, self.orbit
        words = [symmetry.image(move.word) for move in dynamics.moves]
        movers = list(map(space.mover, words))
        numbers = {space.effect(move.word): number for number, move in enumerate(dynamics.moves)}
        renamed = [numbers.get(space.effect(word)) for word in words]

        starts = (space.mover(symmetry.image(word))(space.origin) for word in roots)
        images: list[int] = [orbit.vertex(start) or 0 for start in starts]

        def follow(vertex: int, move: int, target: int) -> int:
            there = images[vertex]
            if (menu := self.menus[self.rule[there]]) and renamed[move] in menu.moves:
                image: int = self.rows[there][menu.moves.index(renamed[move])]
                if image not in (there, OUTSIDE):  # Those two deserve the error below.
                    return image
            after = movers[move](orbit.state(there))
            if (found := orbit.vertex(after)) is None:
                raise symmetry.broken(
                    f"the edge {self._edge(vertex, dynamics.moves[move].name, target)} becomes one"
                    f" from {self._label(there)} to {dynamics.label(after)}, which is not in the"
                    " graph"
                )
            return found

        passed: set[Hashable] = set()
        for vertex, row in enumerate(self.rows):
            if vertex % 4096 == 0:
                report(f"Checking {symmetry.name.lower()}", vertex, len(self.rows))
            menu, image = self.menus[self.rule[vertex]], images[vertex]
            if vertex < len(roots) and dynamics.starts is None:
                menu = menu or dynamics.menu(orbit.state(vertex))
            for move, target in zip(menu.moves, row, strict=True) if menu else ():
                if target == len(images):
                    images.append(follow(vertex, move, target))
            # The comparison turns only on the two rules, and on which slots hold the same vertex.
            both = [images[target] if target >= 0 else OUTSIDE for target in row] + self.rows[image]
            case = self.rule[vertex], self.rule[image], *map(both.index, both)
            if case not in passed:
                self._compare(symmetry, vertex, images)
                passed.add(case)
        first: dict[int, int] = {}
        for vertex, image in enumerate(images):
            if first.setdefault(image, vertex) != vertex:
                one, other, shared = map(self._label, (first[image], vertex, image))
                raise symmetry.broken(f"it takes both {one} and {other} to {shared}")
        return images

    def _compare(self, symmetry: _Symmetry, vertex: int, images: list[int]) -> None:
        image, turn = images[vertex], self.model.turn
        if turn[vertex] != turn[image]:
            roles = [f"the {name}'s turn" for name in TURNS] + ["terminal"]
            raise symmetry.broken(
                f"{self._route(vertex)} is {roles[turn[vertex]]}, but its image"
                f" {self._label(image)} is {roles[turn[image]]}"
            )
        ours, theirs = self._choices(vertex, images.__getitem__), self._choices(image, int)
        unmatched = Counter(theirs.values())
        unmatched.subtract(ours.values())
        for action, outcomes in ours.items():
            if unmatched[outcomes] < 0:
                known = frozenset().union(*theirs.values())
                (to, reward), chance = min(outcomes - known or outcomes)
                edge = self._edge(vertex, action, images.index(to) if to >= 0 else to)
                raise symmetry.broken(
                    f"the edge {edge}, with probability {chance} and reward {reward}, has no"
                    f" counterpart from {self._label(image)} to {self._label(to)}"
                )
        for action, outcomes in theirs.items():
            if unmatched[outcomes] > 0:
                raise symmetry.broken(
                    f"the edge {self._edge(image, action, min(outcomes)[0][0])} has no counterpart"
                    f" from {self._label(vertex)}"
                )

    def _choices(self, vertex: int, rename: Callable[[int], int]) -> dict[Hashable, frozenset[Any]]:
        """Return by action the probability of each next vertex, as renamed, and reward."""
        model, found = self.model, {}
        row = [target if target < 0 else rename(target) for target in self.rows[vertex]]
        assert model.given_probability is not None
        for choice in model.choices(vertex):
            chances: Counter[tuple[int, Any]] = Counter()
            for outcome in model.outcomes(choice):
                key = row[model.rules.slot[outcome]], self.rewards[outcome]
                chances[key] += model.given_probability[outcome]  # type: ignore[assignment]
            found[model.action(choice)] = frozenset(chances.items())
        return found

    def _route(self, vertex: int) -> str:
        """Return a vertex's label, with the edge that first led to it."""
        for source, row in enumerate(self.rows[:vertex]):
            if (menu := self.menus[self.rule[source]]) and vertex in row:
                move = self.dynamics.moves[menu.moves[row.index(vertex)]]
                return f"the end of the edge {self._edge(source, move.name, vertex)}"
        return self._label(vertex)

    def _edge(self, source: int, name: Hashable, target: int) -> str:
        return f"{name} from {self._label(source)} to {self._label(target)}"

    def _label(self, vertex: int) -> str:
        return self.model.states.label(vertex) if vertex >= 0 else "beyond the radius"
