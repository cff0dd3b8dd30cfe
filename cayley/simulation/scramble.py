"""Starts that lie a few random moves from the goal.

A scramble is a walk backwards from a terminal state, of a length drawn uniformly from 1 to k. Each
step undoes one of the moves that lead to the present state from another, drawn uniformly. It never
steps onto a terminal or blocked state, and stays where it is if there is no other way. So the goal
can always be reached from the start in at most k moves.
"""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from cayley.graph.cayley_graph import CayleyGraph
from cayley.groups.base import State
from cayley.simulation.starts import Starts
from cayley.tasks.dynamics import Dynamics
from cayley.words.alphabet import inverse
from solvers.mdp.model import TERMINAL, Model
from solvers.support.errors import InputError


def scrambled_model(graph: CayleyGraph, depth: int) -> Model:
    """Return the graph's model, with the exact distribution of a scramble as its start."""
    model = graph.model
    sources, targets, _ = graph.arrows()
    is_step = sources != targets
    sources = sources[is_step]
    targets = targets[is_step]
    ways_back = np.bincount(targets, minlength=len(model))
    is_goal = (model.turn == TERMINAL) & (ways_back > 0)
    if not is_goal.any():
        raise _no_goal()

    here = is_goal / is_goal.sum()
    total = np.zeros(len(model))
    for _ in range(depth):
        by_way = here / np.maximum(ways_back, 1)
        here = np.bincount(sources, by_way[targets], len(model)) + here * (ways_back == 0)
        total += here
    starts = np.flatnonzero(total).astype(np.int32)
    return replace(model, starts=starts, start_weights=(total[starts] / total.sum()).tolist())


class Scrambles(Starts):
    """The same starts, drawn without the graph.

    Where the moves are listed and have inverses, those undo them. Otherwise, as in a sliding
    puzzle, the way back is looked for among the states that are one generator away.
    """

    def __init__(self, dynamics: Dynamics, depth: int) -> None:
        if dynamics.terminal.is_empty:
            raise _no_goal()
        self.dynamics = dynamics
        self.depth = depth
        space = dynamics.space
        self.has_inverses = dynamics.actions is not None and space.alphabet.invertible
        if self.has_inverses:
            words = [inverse(move.word) for move in dynamics.moves]
        else:
            words = space.alphabet.letters()
        self.movers = list(map(space.mover, words))
        goals = list(dynamics.terminal.written) or filter(dynamics.terminal, [space.origin])
        self.goals = [goal for goal in goals if self._ways_back(goal)]
        if not self.goals:
            raise InputError(
                "Without the graph, scramble needs a terminal state that is listed or is the"
                " origin, and a move that leads there and can be undone. List the goals or, if"
                " the task is small enough to expand, use expand=True."
            )

    def state(self, slot: int, random: np.random.Generator) -> State:
        state = self.goals[random.integers(len(self.goals))]
        for _ in range(random.integers(1, self.depth + 1)):
            ways = self._ways_back(state) or [state]
            state = ways[random.integers(len(ways))]
        return state

    def _ways_back(self, state: State) -> list[State]:
        """Return the state before each move that leads to `state`."""
        if self.has_inverses:
            before = (undo(state) for undo in self.movers)
            return [each for each in before if self._may_precede(each, state)]
        ways = {}
        for move in self.movers:
            with suppress(Exception):  # The user's functions need not take a forbidden move.
                near = move(state)
                if self._may_precede(near, state):
                    ways[near] = self._successors(near).count(state)
        return [near for near, count in ways.items() for _ in range(count)]

    def _may_precede(self, before: State, state: State) -> bool:
        return not (
            before == state or self.dynamics.terminal(before) or self.dynamics.blocked(before)
        )

    def _successors(self, state: State) -> list[State]:
        return [self.dynamics.moves[move].apply(state) for move in self.dynamics.menu(state).moves]


def _no_goal() -> InputError:
    return InputError("scramble walks back from a terminal state, and this task reaches none.")
