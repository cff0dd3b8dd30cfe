"""The symmetries that show in a task's definition, before any state has been searched."""

from collections import Counter
from collections.abc import Hashable, Iterable
from fractions import Fraction
from functools import cached_property

import numpy as np

from cayley.expansion.explore import has_functions
from cayley.groups.base import State
from cayley.groups.permutation.chain import orbit_numbers
from cayley.orbits.query import Query
from cayley.symmetry.figure import Figure, closure
from cayley.symmetry.shapes import Shape, shape_of
from cayley.tasks.actions import default_actions, read_actions
from cayley.tasks.dynamics import Dynamics
from cayley.tasks.rewards import as_list, bits
from solvers.mdp.model import AGENT
from solvers.support.numbers import Ints

_MOST_MARKS = 50_000


class Definition:
    """A task drawn as a figure, whose automorphisms are symmetries of the task.

    A symmetry is a row of images for the shape's points, then the moves, then the rewards. The
    *marks* are the states that the task names. A symmetry must also keep the set of reachable
    states; where that cannot be shown, the starts are marked too.
    """

    def __init__(self, dynamics: Dynamics, query: Query, shape: Shape) -> None:
        self.dynamics, self.query, self.shape = dynamics, query, shape
        marks = _marks(dynamics)
        self.unhindered = shape.thorough
        """Whether no symmetry was given up that the full graph would be likely to show."""
        pinned = not marks or query.radius is not None
        self._draw(_marks(dynamics, pinned))
        if not pinned and not self._keeps_reach():
            self._draw(_marks(dynamics, pinned=True))
            self.unhindered = False
        if shape.anchored and 1 not in Counter(_marks(dynamics, pinned).values()).values():
            self.unhindered = False

    @classmethod
    def of(cls, dynamics: Dynamics, query: Query) -> "Definition | None":
        """Return the definition, or None where functions or the kind of group hide it."""
        if has_functions(dynamics):
            return None
        marks = _marks(dynamics, query.radius is not None) or _marks(dynamics, pinned=True)
        if len(marks) + len(query.roots) > _MOST_MARKS:
            return None
        counts = Counter(marks.values())
        anchor = min(marks, key=lambda state: counts[marks[state]])
        shape = shape_of(dynamics.space, anchor, [*marks, *query.roots])
        return None if shape is None else cls(dynamics, query, shape)

    @cached_property
    def twins(self) -> list[int]:
        """A mask for each set of rewards that the symmetries exchange."""
        masks: Counter[int] = Counter()
        for bit, least in enumerate(orbit_numbers(self.generators)[self.rewards].tolist()):
            masks[least] += 1 << bit
        return list(masks.values())

    def listed(self) -> Ints | None:
        """Return one symmetry for each way to move the reachable states, if those are few."""
        space, roots = self.dynamics.space, self.query.roots
        numbers: dict[Hashable, int] = {}
        effects = np.array(
            [numbers.setdefault(space.effect(w), len(numbers)) for w in self.query.moves]
        )

        def key(symmetry: Ints) -> Hashable:
            images = (self.shape.images(symmetry[None], root)[0] for root in roots)
            return effects[self.renamed(symmetry)].tobytes(), *images

        found = closure(self.generators, self.rewards.stop, key)
        return None if found is None else np.array(list(found.values()))

    def renamed(self, symmetries: Ints) -> Ints:
        """Return the number of the move that each move becomes."""
        return symmetries[..., self.moves] - int(self.moves.start)

    def holding(self, state: State, figure: Figure | None = None) -> Figure:
        """Return the figure with a state added, whose automorphisms are those that fix it."""
        figure = (figure or self.figure).copy()
        self.shape.draw_state(figure, figure.add("asked"), state)
        return figure

    def plainest(self) -> Figure:
        """Return the figure without its moves and rewards, if that allows no more symmetries."""
        plain = Figure()
        self.shape.draw_points(plain)
        points = len(plain)
        for state, colour in self.marks.items():
            self.shape.draw_state(plain, plain.add(colour), state)
        plain = plain.tell_apart(orbit_numbers(self.generators)[:points].tolist())
        idle = self.figure.tell_apart(range(points)).order()
        return plain if plain.order() * idle == self.figure.order() else self.figure

    def _draw(self, marks: dict[State, Hashable]) -> None:
        dynamics, figure = self.dynamics, Figure()
        payments, task, space = dynamics.payments, dynamics.task, dynamics.space
        self.shape.draw_points(figure)
        moves = {move.word: figure.add("move") for move in dynamics.moves}
        rewards = [
            figure.add(_reward_colour(dynamics, bit)) for bit in range(len(payments.rewards))
        ]
        self.moves = slice(rewards[0] - len(moves), rewards[0])
        self.rewards = slice(rewards[0], len(figure))
        for word, vertex in moves.items():
            self.shape.draw_move(figure, vertex, word)

        # Slip treats all actions alike, so it can be left out.
        given = default_actions(space)
        if task.actions is not None:
            given = read_actions(task.actions, space.alphabet.read, space.alphabet)
        actions = {name: figure.add("action") for name in given}
        for name, outcomes in given.items():
            for word, share in outcomes.items():
                figure.add(("chance", share), to=[moves[word]], of=[actions[name]])
        for bit, reward in enumerate(payments.rewards):
            named = [] if reward.action is None else list(dict.fromkeys(as_list(reward.action)))
            allowed = [actions[name] for name in named]
            for move in dynamics.moves if reward.move is not None else ():
                if payments.for_move(AGENT, named[0] if named else None, move) >> bit & 1:
                    allowed.append(moves[move.word])
            figure.add("allows", to=allowed, of=[rewards[bit]])

        for state, colour in marks.items():
            sides = _rewards_at(dynamics, state)
            left, entered = ([rewards[bit] for bit in side] for side in sides)
            self.shape.draw_state(figure, figure.add(colour, to=left, of=entered), state)
        self.marks = marks
        self.figure, self.generators = figure, figure.generators(self.rewards.stop)

    def _keeps_reach(self) -> bool:
        query, generators = self.query, self.generators

        def kept(states: Iterable[State]) -> bool:
            states = set(states)
            return all(states.issuperset(self.shape.images(generators, each)) for each in states)

        if kept(query.roots):
            return True
        # A finite connected Cayley digraph of degree d stays strongly connected without any d / 2
        # of its vertices (Hamidoune's bound), so the task reaches the whole of the start's
        # component. That component is kept if it holds a fixed state, and a state that stands
        # alone in a reward's condition, or is terminal, must be reached for the task to expand.
        space, payments = self.dynamics.space, self.dynamics.payments
        degree = len({space.effect(word) for word in query.moves} - {space.effect(())})
        stops = len(query.terminal | query.blocked)
        conditions = [
            [state for state, mask in side.listed.items() if (mask & ~side.free) >> bit & 1]
            for side in (payments.leaving, payments.entering)
            for bit in range(len(payments.rewards))
        ]
        reached = [*query.terminal, *(states[0] for states in conditions if len(states) == 1)]
        return (
            len(query.roots) == 1
            and self.shape.is_regular(query.roots[0])
            and 2 * stops <= degree
            and (query.leave_roots or query.roots[0] not in query.terminal)
            and any(kept([state]) for state in reached)
        )


def _marks(dynamics: Dynamics, pinned: bool = False) -> dict[State, Hashable]:
    """Return the states that the task names, each with a colour that symmetries must keep."""
    terminal, blocked = dynamics.terminal.states, dynamics.blocked.states
    payments = dynamics.payments
    starts = (dynamics.starts or {dynamics.space.origin: Fraction(1)}) if pinned else {}
    named = dynamics.terminal.written, payments.entering.listed, payments.leaving.listed
    return {
        state: (
            state in terminal,
            state in blocked,
            starts.get(state),
            *(
                tuple(sorted(payments.constant(1 << bit) for bit in side))
                for side in _rewards_at(dynamics, state)
            ),
        )
        for states in (*named, starts, dynamics.blocked.written)
        for state in states
    }


def _rewards_at(dynamics: Dynamics, state: State) -> list[list[int]]:
    """Return the rewards that name `state` as the one left, and those that name it as entered."""
    sides = dynamics.payments.leaving, dynamics.payments.entering
    return [list(bits(side(state) & ~side.free)) for side in sides]


def _reward_colour(dynamics: Dynamics, bit: int) -> Hashable:
    reward = dynamics.payments.rewards[bit]
    conditions = reward.action, reward.move, reward.leaving, reward.entering
    return "reward", dynamics.payments.constant(1 << bit), *(each is None for each in conditions)
