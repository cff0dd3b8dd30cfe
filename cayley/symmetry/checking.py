"""Checking a declared symmetry against the full graph, and naming the edge that breaks it."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Mapping, Sequence
from fractions import Fraction
from itertools import pairwise
from typing import Any, NamedTuple

from cayley.expansion.expansion import Expansion
from cayley.orbits.query import OUTSIDE
from cayley.symmetry.outcomes import exact_outcomes
from cayley.tasks.menus import Menu
from cayley.words.alphabet import Alphabet, Word, power, product
from solvers.mdp.model import TURNS
from solvers.mdp.rewards import RewardDistribution
from solvers.support.errors import InputError, shorten
from solvers.support.progress import report

REPORT_EVERY = 4096
"""The vertices between two reports of progress: some milliseconds' work."""


class DeclaredSymmetry:
    """A map from generators to words. A generator that it leaves out stays as it is."""

    def __init__(self, alphabet: Alphabet, given: Any, number: int) -> None:
        self.name = f"Symmetry {number}"
        if not isinstance(given, Mapping):
            raise InputError(
                f'{self.name} must map generators to words, such as {{"a": "a^-1"}},'
                f" not {shorten(repr(given))}."
            )
        self.words: list[Word] = [((letter, 1),) for letter in range(len(alphabet.names))]
        for generator, image in given.items():
            match alphabet.read(generator, self.name.lower()):
                case ((letter, 1),):
                    self.words[letter] = alphabet.read(image, self.name.lower())
                case _:
                    raise InputError(f"{self.name} maps {generator}, which is not a generator.")

    def image(self, word: Word) -> Word:
        """Return the word with each generator replaced."""
        return product(power(self.words[letter], exponent) for letter, exponent in word)

    def broken(self, reason: str) -> InputError:
        """Return the error that says why this is no symmetry."""
        return InputError(f"{self.name} does not keep the task: {reason}.")


class _Arrival(NamedTuple):
    """How likely an action is to end at some vertex with some reward."""

    target: int
    reward: Fraction | RewardDistribution
    probability: Fraction


class _MoveImage(NamedTuple):
    """What a symmetry makes of a move."""

    apply: Callable[[Any], Any]
    number: int | None
    """The task's own move that equals it, if there is one."""


class SymmetryChecker:
    """Follows symmetries through a graph."""

    def __init__(self, expansion: Expansion) -> None:
        self.dynamics = expansion.dynamics
        self.vertices = expansion.vertices
        self.orbit = expansion.orbit
        self.menus = expansion.menus
        self.rule: list[int] = expansion.table.rule.tolist()
        self.outcomes = exact_outcomes(expansion)
        neighbours = self.orbit.neighbours.tolist()
        self.rows: list[list[int]] = [
            neighbours[begin:end] for begin, end in pairwise(self.orbit.first_slot.tolist())
        ]

    def check(self, symmetry: DeclaredSymmetry, roots: Sequence[Word]) -> list[int]:
        """Return the image of each vertex, or raise an error that names an edge which it breaks."""
        space = self.dynamics.space
        moves = self._move_images(symmetry)
        starts = (space.mover(symmetry.image(word))(space.origin) for word in roots)
        images = [self.orbit.vertex(start) or 0 for start in starts]
        passed: set[Hashable] = set()
        for vertex, row in enumerate(self.rows):
            if vertex % REPORT_EVERY == 0:
                report(f"Checking {symmetry.name.lower()}", vertex, len(self.rows))
            # The search numbered each vertex on first meeting it, and images follow in that order.
            for slot, move in enumerate(self._moves_left_by(vertex, is_root=vertex < len(roots))):
                if row[slot] == len(images):
                    images.append(self._follow(symmetry, images[vertex], moves[move], vertex, move))
            case = self._case(vertex, images)
            if case not in passed:
                self._compare_turns(symmetry, vertex, images[vertex])
                self._compare_actions(symmetry, vertex, images)
                passed.add(case)
        self._check_one_to_one(symmetry, images)
        return images

    def _move_images(self, symmetry: DeclaredSymmetry) -> list[_MoveImage]:
        space = self.dynamics.space
        moves = self.dynamics.moves
        numbers = {space.effect(move.word): number for number, move in enumerate(moves)}
        words = [symmetry.image(move.word) for move in moves]
        return [_MoveImage(space.mover(word), numbers.get(space.effect(word))) for word in words]

    def _menu(self, vertex: int) -> Menu | None:
        return self.menus[self.rule[vertex]]

    def _moves_left_by(self, vertex: int, is_root: bool) -> Sequence[int]:
        """Return the moves that the search made from a vertex."""
        menu = self._menu(vertex)
        if menu is None and is_root and self.dynamics.starts is None:
            menu = self.dynamics.menu(self.orbit.state(vertex))  # "any" leaves a terminal origin.
        return menu.moves if menu else ()

    def _follow(
        self, symmetry: DeclaredSymmetry, image: int, move_image: _MoveImage, source: int, move: int
    ) -> int:
        """Return where the image of a move leads from the `image` of its `source`."""
        menu = self._menu(image)
        if menu and move_image.number in menu.moves:
            target = self.rows[image][menu.moves.index(move_image.number)]
            if target not in (image, OUTSIDE):  # A wall or the rim deserves the error below.
                return target
        after = move_image.apply(self.orbit.state(image))
        found = self.orbit.vertex(after)
        if found is None:
            own = self.dynamics.moves[move]
            end = self.dynamics.label(own.apply(self.orbit.state(source)))
            raise symmetry.broken(
                f"the edge {own.name} from {self._label(source)} to {end} becomes one from"
                f" {self._label(image)} to {self.dynamics.label(after)}, which is not in the graph"
            )
        return found

    def _case(self, vertex: int, images: list[int]) -> Hashable:
        """Return all that a comparison turns on: two rules, and which slots share a vertex."""
        image = images[vertex]
        ours = [images[target] if target >= 0 else OUTSIDE for target in self.rows[vertex]]
        both = ours + self.rows[image]
        return self.rule[vertex], self.rule[image], *map(both.index, both)

    def _compare_turns(self, symmetry: DeclaredSymmetry, vertex: int, image: int) -> None:
        if self._role(vertex) != self._role(image):
            raise symmetry.broken(
                f"{self._route(vertex)} is {self._role(vertex)}, but its image"
                f" {self._label(image)} is {self._role(image)}"
            )

    def _compare_actions(self, symmetry: DeclaredSymmetry, vertex: int, images: list[int]) -> None:
        image = images[vertex]
        ours = self._arrivals(vertex, images)
        theirs = self._arrivals(image, range(len(self.rows)))
        unmatched = Counter(theirs.values())
        unmatched.subtract(ours.values())
        for action, arrivals in ours.items():
            if unmatched[arrivals] < 0:
                known = frozenset().union(*theirs.values())
                target, reward, chance = min(arrivals - known or arrivals, key=_in_order)
                edge = self._edge(vertex, action, images.index(target) if target >= 0 else target)
                paid = f"reward {reward}" if isinstance(reward, Fraction) else "a random reward"
                raise symmetry.broken(
                    f"the edge {edge}, with probability {chance} and {paid}, has no"
                    f" counterpart from {self._label(image)} to {self._label(target)}"
                )
        for action, arrivals in theirs.items():
            if unmatched[arrivals] > 0:
                edge = self._edge(image, action, min(arrivals, key=_in_order).target)
                raise symmetry.broken(
                    f"the edge {edge} has no counterpart from {self._label(vertex)}"
                )

    def _check_one_to_one(self, symmetry: DeclaredSymmetry, images: list[int]) -> None:
        first: dict[int, int] = {}
        for vertex, image in enumerate(images):
            if first.setdefault(image, vertex) != vertex:
                one, other, shared = map(self._label, (first[image], vertex, image))
                raise symmetry.broken(f"it takes both {one} and {other} to {shared}")

    def _arrivals(self, vertex: int, images: Sequence[int]) -> dict[Hashable, frozenset[_Arrival]]:
        """Return what each action of a vertex does, with its image in place of each target."""
        row = [images[target] if target >= 0 else OUTSIDE for target in self.rows[vertex]]
        found = {}
        for action, outcomes in self.outcomes[self.rule[vertex]].items():
            chances = defaultdict[tuple[int, Any], Fraction](Fraction)
            for slot, probability, reward in outcomes:
                chances[row[slot], reward] += probability
            found[action] = frozenset(_Arrival(*key, chance) for key, chance in chances.items())
        return found

    def _role(self, vertex: int) -> str:
        menu = self._menu(vertex)
        return f"the {TURNS[menu.turn]}'s turn" if menu else "terminal"

    def _route(self, vertex: int) -> str:
        """Return a vertex's label, with the edge that first led to it."""
        for source, row in enumerate(self.rows[:vertex]):
            menu = self._menu(source)
            if menu and vertex in row:
                move = self.dynamics.moves[menu.moves[row.index(vertex)]]
                return f"the end of the edge {self._edge(source, move.name, vertex)}"
        return self._label(vertex)

    def _edge(self, source: int, name: Hashable, target: int) -> str:
        return f"{name} from {self._label(source)} to {self._label(target)}"

    def _label(self, vertex: int) -> str:
        return self.vertices.label(vertex) if vertex >= 0 else "beyond the radius"


def _in_order(arrival: _Arrival) -> tuple[int, str]:
    """Order arrivals, so that an error always names the same one."""
    return arrival.target, str(arrival.reward)
