"""Working out the rewards on the edges of many vertices at once."""

import operator
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import zip_longest
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cayley.expansion.arrays import CHUNK, distinct_rows, one_of_each
from cayley.expansion.layout import MenuArrays, MenuEdges
from cayley.expansion.vertices import VertexStates
from cayley.orbits.query import OUTSIDE, WALL
from cayley.tasks.amounts import Amount, add, mean, plain_amount
from cayley.tasks.memo import Numbering
from cayley.tasks.reward_index import (
    NO_REWARDS,
    RewardSet,
    StateCondition,
    one_for_each,
)
from solvers.mdp.columns import numbered, objects
from solvers.mdp.model import spans
from solvers.mdp.rewards import spelling
from solvers.support.numbers import Ints

REPEATED_CALLS = 64
"""To see whether a reward's function is random, it is called again on this many edges with the
rarest values, and on as many others."""
BULK_ROUNDING = 1e-5
"""A vectorized function may round one row otherwise than many, even in single precision. This much
is allowed, relative to the reward or, where terms have cancelled, to a typical one."""
LOOK_UP_COST = 8
"""Finding the vertex of one state takes about as long as reading this many states in order."""
NO_FUNCTION = -1
"""In place of a reward: the edge has no more functions to call."""


class NamedVertices:
    """For each vertex, the rewards that name it in one of their conditions on states."""

    def __init__(self, condition: StateCondition, vertices: VertexStates) -> None:
        self.sets = Numbering[RewardSet]({NO_REWARDS: 0})
        self.number = np.zeros(len(vertices) + max(-WALL, -OUTSIDE), np.int32)
        """By vertex: a place in `sets`. `WALL` and `OUTSIDE` index zeros at the end."""
        if condition.tests or LOOK_UP_COST * len(condition.listed) > len(vertices):
            named = map(condition, vertices.states_at(range(len(vertices))))
            self.number[: len(vertices)] = list(map(self.sets.__getitem__, named))
            return
        for state, rewards in condition.listed.items():
            vertex = vertices.orbit.vertex(state)
            if vertex is not None:
                self.number[vertex] = self.sets[rewards]


class _Calls(NamedTuple):
    """Calls of rewards' functions: for each, the reward, and the edge that it is asked about."""

    reward: Ints
    source: Ints
    action: Ints
    target: Ints

    def at(self, places: Any) -> "_Calls":
        return _Calls(*(column[places] for column in self))


class Pricer:
    """Gives each edge its amount, as a number in `amounts`, and notes which rewards are earned."""

    def __init__(self, vertices: VertexStates, menus: MenuArrays, reduced: bool) -> None:
        """With `reduced`, each vertex stands for a class of states."""
        self.vertices = vertices
        self.menus = menus
        self.reduced = reduced
        self.rewards = vertices.dynamics.rewards
        self.edges = MenuEdges(vertices.dynamics, menus)
        self.leaving = NamedVertices(self.rewards.leaving, vertices)
        self.entering = NamedVertices(self.rewards.entering, vertices)
        self.amounts: list[Amount] = []
        self._places: dict[Amount, int] = {}
        self.earned: set[int] = set()

    def chunks(self, count: int) -> Iterator[slice]:
        """Part `count` vertices into runs that `price` can take in bounded memory."""
        length = 1 + CHUNK // int(np.diff(self.edges.first_edge).max(initial=1))
        return (slice(begin, begin + length) for begin in range(0, count, length))

    def price(self, vertices: Ints, menus: Ints) -> Ints:
        """Return the amount of each edge of these vertices, which have these menus."""
        orbit = self.vertices.orbit
        counts = np.diff(self.edges.first_edge)[menus]
        edge = spans(self.edges.first_edge[menus], counts)
        source = np.repeat(vertices, counts)
        target = orbit.neighbours[orbit.first_slot[source] + self.edges.slot[edge]]
        entered = self._entered(source, edge, target)

        columns = self.edges.kind[edge], self.leaving.number[source], entered
        samples, kind = distinct_rows(*columns)
        leaving = self._leaving_sets
        entering = list(self.entering.sets)
        earnings = [
            self.rewards.work_out(self.edges.kinds[own].between(leaving[left], entering[into]))
            for own, left, into in zip(*(each[samples].tolist() for each in columns), strict=True)
        ]
        for each in earnings:
            self.earned.update(each.rewards)
        amount = self._numbered(each.fixed for each in earnings)[kind]

        # Each round calls one more function, on the edges that have so many.
        target = np.where(target == WALL, source, target)
        for by_kind in zip_longest(*(each.computed for each in earnings), fillvalue=NO_FUNCTION):
            calls = _Calls(np.array(by_kind)[kind], source, self.edges.action[edge], target)
            called = np.flatnonzero((calls.reward != NO_FUNCTION) & (target != OUTSIDE))
            if len(called):
                amount[called] = self._add_returns(amount[called], calls.at(called))
        return amount

    def _entered(self, source: Ints, edge: Ints, target: Ints) -> Ints:
        """Return for each edge the place in `entering.sets` of the state that it enters."""
        entered = self.entering.number[target]
        if self.reduced:  # A move may enter another member of a class than its representative.
            moves = self.vertices.dynamics.moves
            for place in np.flatnonzero(entered).tolist():
                state = self.vertices.orbit.state(int(source[place]))
                after = moves[self.edges.move[edge[place]]].apply(state)
                entered[place] = self.entering.sets[self.rewards.entering(after)]
        return entered

    def _add_returns(self, amount: Ints, calls: _Calls) -> Ints:
        """Return the amounts once what each call returns has been added."""
        values, value = self._returns(calls)
        self._check_repeats(calls, values, value)
        samples, pair = distinct_rows(amount, value)
        before = map(self.amounts.__getitem__, amount[samples].tolist())
        returned = map(values.__getitem__, value[samples].tolist())
        return self._numbered(map(add, before, returned))[pair]

    def _numbered(self, amounts: Iterable[Amount]) -> Ints:
        """Return the place of each in `self.amounts`, to which new ones are added."""
        places = []
        for amount in amounts:
            place = self._places.setdefault(amount, len(self.amounts))
            if place == len(self.amounts):
                self.amounts.append(amount)
            places.append(place)
        return np.array(places, np.int32)

    def _returns(self, calls: _Calls) -> tuple[list[Amount], Ints]:
        """Make the calls. Return the distinct amounts, and the place of each call's among them."""
        in_bulk = self._is_vectorized[calls.reward]
        value = np.empty(len(in_bulk), np.int64)
        returned: list[Any] = []
        for batch, call in (~in_bulk, self._call_one_by_one), (in_bulk, self._call_in_bulk):
            if batch.any():
                distinct, places = call(calls if batch.all() else calls.at(batch))
                value[batch] = len(returned) + places
                returned += distinct

        values: list[Any] = list(map(plain_amount, returned))
        samples = one_of_each(value, len(values))
        for place, plain in enumerate(values):
            if plain is None:
                state, action, _ = self._edge(calls, samples[place])
                values[place] = self.rewards.read(returned[place], state, action)
        return values, value

    def _call_one_by_one(self, calls: _Calls) -> tuple[list[Any], Ints]:
        functions = objects([reward.value for reward in self.rewards.rewards])[calls.reward]
        sources = self._elements[calls.source]
        actions = objects(self.menus.actions)[calls.action]
        targets = self._elements[calls.target]
        returned = list(map(operator.call, functions, sources, actions, targets))
        try:
            places, distinct = numbered(returned)
        except TypeError:  # A distribution, as a mapping.
            places, spellings = numbered(list(map(spelling, returned)))
            distinct = [returned[place] for place in one_of_each(places, len(spellings))]
        return distinct, places

    def _call_in_bulk(self, calls: _Calls) -> tuple[list[Any], Ints]:
        """Make one call for each reward and action."""
        batches = _batches(calls)
        returns = []
        for batch in map(calls.at, batches):
            function: Any = self.rewards.rewards[batch.reward[0]].value
            sources = self.vertices.elements(batch.source)
            targets = self.vertices.elements(batch.target)
            returned = function(sources, self.menus.actions[batch.action[0]], targets)
            returns.append(one_for_each(returned, len(sources)))
        if len({each.dtype for each in returns}) > 1:  # Floats would round large integers.
            returns = [each.astype(object) for each in returns]
        distinct, in_batches = np.unique(np.concatenate(returns), return_inverse=True)
        places = np.empty_like(in_batches)
        places[np.concatenate(batches)] = in_batches
        return distinct.tolist(), places

    def _check_repeats(self, calls: _Calls, values: list[Amount], value: Ints) -> None:
        """Raise if a function proves random. Its draws are most likely among the rare values."""
        rarest = np.argsort(np.bincount(value), kind="stable")[:REPEATED_CALLS]
        rare = one_of_each(value, len(values))[rarest]
        others = np.random.default_rng(0).integers(len(value), size=REPEATED_CALLS)
        typical = float(np.mean([abs(float(mean(values[each]))) for each in value[others]]))
        for call in (*rare, *others):
            number = int(calls.reward[call])
            first = values[value[call]]
            rounding = 0.0
            if self._is_vectorized[number]:
                rounding = BULK_ROUNDING * max(abs(float(mean(first))), typical)
            self.rewards.check_repeats(number, *self._edge(calls, call), first, rounding)

    def _edge(self, calls: _Calls, call: int) -> tuple[Any, Any, Any]:
        """Return the state, action and next state of one call."""
        state = self.vertices.orbit.state
        action = self.menus.actions[calls.action[call]]
        return state(int(calls.source[call])), action, state(int(calls.target[call]))

    @cached_property
    def _leaving_sets(self) -> list[RewardSet]:
        return list(self.leaving.sets)

    @cached_property
    def _is_vectorized(self) -> NDArray[np.bool_]:
        return np.array([reward.vectorized for reward in self.rewards.rewards], bool)

    @cached_property
    def _elements(self) -> NDArray[np.object_]:
        states = self.vertices.states_at(range(len(self.vertices)))
        return objects(list(map(self.vertices.dynamics.space.element, states)))


def _batches(calls: _Calls) -> list[Ints]:
    """Part the calls into those that have the same reward and action."""
    _, batch = distinct_rows(calls.reward, calls.action)
    return np.split(np.argsort(batch, kind="stable"), np.cumsum(np.bincount(batch))[:-1])
