"""A task seen as if each action did what it most likely does."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import cached_property

import numpy as np

from cayley.groups.base import State
from cayley.groups.permutation.group import Permutations
from cayley.routes.permutation.solver import PuzzleSolver
from cayley.tasks.dynamics import Dynamics
from cayley.tasks.menus import Menu
from cayley.words import Word
from cayley.words.syllables import inverse

__all__ = ["Intentions", "has_luck", "puzzle_solver"]


class Intentions:
    """The move that each action aims at: its likeliest, or the first of those."""

    def __init__(self, dynamics: Dynamics) -> None:
        self.dynamics = dynamics
        self._by_menu: dict[Menu, dict[Hashable, int]] = {}

    def of(self, menu: Menu) -> dict[Hashable, int]:
        """Return the number of each action's move."""
        if menu not in self._by_menu:
            self._by_menu[menu] = {
                action: menu.moves[max(chances, key=lambda outcome: outcome[1])[0]]
                for action, chances in zip(menu.actions, menu.chances, strict=True)
            }
        return self._by_menu[menu]

    def after(self, state: State, action: Hashable) -> State:
        """Return where an action leads: to the same state, if into a wall."""
        dynamics = self.dynamics
        target = dynamics.moves[self.of(dynamics.menu(state))[action]].apply(state)
        return state if dynamics.blocked(target) else target

    def replay(self, start: State, actions: Sequence[Hashable]) -> list[State]:
        """Return the states that the actions pass through, from the start."""
        states = [start]
        for action in actions:
            states.append(self.after(states[-1], action))
        return states

    def following(self, state: State, menu: Menu) -> Iterator[tuple[Hashable, int, State]]:
        """Yield each action that meets no wall, with its move and the next state."""
        dynamics = self.dynamics
        for action, move in self.of(menu).items():
            target = dynamics.moves[move].apply(state)
            if not dynamics.blocked(target):
                yield action, move, target

    def preceding(self, state: State) -> Iterator[tuple[Hashable, State]]:
        """Yield each action that leads here, and where from. The task must be `reversible`."""
        dynamics = self.dynamics
        for action, undo in self._undoing.items():
            source = undo(state)
            if not dynamics.blocked(source) and not dynamics.terminal(source):
                yield action, source

    @property
    def reversible(self) -> bool:
        """Whether a search can run backwards from the goals."""
        dynamics = self.dynamics
        listed = bool(dynamics.terminal.states)
        return listed and dynamics.fixed_menu is not None and dynamics.space.alphabet.invertible

    @property
    def cover_every_move(self) -> bool:
        """Whether luck can do nothing that some action does not aim at."""
        menu = self.dynamics.fixed_menu
        return menu is not None and set(self.of(menu).values()) == set(menu.moves)

    @cached_property
    def words(self) -> dict[Hashable, Word]:
        """Each action's move, where every state has the same menu."""
        dynamics = self.dynamics
        assert dynamics.fixed_menu is not None
        moves = self.of(dynamics.fixed_menu)
        return {action: dynamics.moves[move].word for action, move in moves.items()}

    @cached_property
    def _undoing(self) -> dict[Hashable, Callable[[State], State]]:
        mover = self.dynamics.space.mover
        return {action: mover(inverse(word)) for action, word in self.words.items()}


def has_luck(menu: Menu) -> bool:
    """Return whether some action has several outcomes."""
    return any(len(chances) > 1 for chances in menu.chances)


def puzzle_solver(
    dynamics: Dynamics, words: Sequence[Word], costs: Sequence[float], goals: Sequence[State]
) -> PuzzleSolver | None:
    """Return the solver for reaching these goals by these moves, if the states are arrangements."""
    space = dynamics.space
    if not isinstance(space, Permutations) or not goals:
        return None
    gathers = np.array([space.images(inverse(word)) for word in words])
    # A set's order changes from run to run, and the route must not.
    arrangements = sorted(space.colours(goal).tolist() for goal in goals)
    return PuzzleSolver(gathers, np.array(costs, float), np.array(arrangements))
