"""The look-up from any state of a task to its class, and from a class's actions to the state's."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import cache, lru_cache
from typing import Any

import numpy as np

from cayley.expansion.tabulate import Tables, Vertices
from cayley.groups.base import State
from cayley.orbits.query import Orbit
from cayley.tasks.dynamics import Dynamics
from solvers.mdp.model import Model, offsets, spans
from solvers.mdp.states import Classes, Step
from solvers.support.numbers import Ints, Number, fraction

MOST_MEMBERS = 1_000_000

Outcomes = dict[tuple[State, Fraction], Fraction]
"""The probability of each next state and reward."""


def outcomes_of(dynamics: Dynamics, state: State) -> dict[Hashable, Outcomes]:
    """Return what each open action does, whichever moves bring that about."""
    found: dict[Hashable, Outcomes] = {}
    for action, edges in dynamics.choices(state).items():
        outcomes = found[action] = {}
        for _, chance, after, reward in edges:
            key = after, fraction(reward)
            outcomes[key] = outcomes[key] + chance if key in outcomes else chance
    return found


class VertexClasses(Vertices, Classes):
    """Actions are matched by their outcomes, so the symmetry between two states is not needed."""

    def __init__(
        self, dynamics: Dynamics, orbit: Orbit, sizes: Ints, members: Callable[[int], list[State]]
    ) -> None:
        super().__init__(dynamics.places, orbit)
        self.dynamics, self.sizes, self.total = dynamics, sizes, int(sizes.sum())
        self._members = members
        self._by_outcomes = lru_cache(1024)(lambda state: _by_outcomes(dynamics, orbit, state))
        self.start_shares: dict[int, list[Fraction]] = {}
        for state, share in (dynamics.starts or {}).items():
            self.start_shares.setdefault(orbit.vertex(state) or 0, []).append(share)
        self.symmetric_start = all(
            len(shares) == sizes[vertex] and len(set(shares)) == 1
            for vertex, shares in self.start_shares.items()
        )

    def members(self, index: int) -> Iterable[Any]:
        return map(self.places.space.element, self._members(index))

    def own_actions(self, state: Any) -> Mapping[Hashable, Hashable]:
        return self._own(self.index(state), self.places.one(state))

    def alike_actions(self, index: int) -> Mapping[Hashable, Hashable]:
        runs = self._by_outcomes(self.orbit.state(index)).values()
        return {action: run[0] for run in runs for action in run}

    def retell(self, state: Any, steps: Sequence[Step]) -> list[Hashable]:
        here, actions = self.places.one(state), []
        for step in steps:
            actions.append(self._own(step.source, here)[step.action])
            chances: Counter[State] = Counter()
            for (after, _), chance in outcomes_of(self.dynamics, here)[actions[-1]].items():
                chances[after] += chance  # type: ignore[assignment]
            likeliest_first = (after for after, _ in chances.most_common())
            here = next(each for each in likeliest_first if self.orbit.vertex(each) == step.target)
        return actions

    def _own(self, index: int, state: State) -> dict[Hashable, Hashable]:
        own = self._by_outcomes(state)
        return {
            action: counterpart
            for key, actions in self._by_outcomes(self.orbit.state(index)).items()
            for action, counterpart in zip(actions, own[key], strict=True)
        }


def _by_outcomes(dynamics: Dynamics, orbit: Orbit, state: State) -> dict[Hashable, list[Hashable]]:
    """Group the actions of a state by what they do, in terms of classes."""
    vertex = cache(orbit.vertex)
    found: dict[Hashable, list[Hashable]] = {}
    for action, outcomes in outcomes_of(dynamics, state).items():
        key = Counter((vertex(to), reward, chance) for (to, reward), chance in outcomes.items())
        found.setdefault(frozenset(key.items()), []).append(action)
    return found


class _Shares(Sequence[Number]):
    """Fractions in proportion to some counts, which are made only as they are asked for."""

    def __init__(self, counts: Ints) -> None:
        self.counts, self.total = counts, int(counts.sum())

    def __len__(self) -> int:
        return len(self.counts)

    def __getitem__(self, place: Any) -> Any:
        if isinstance(place, slice):
            return [self[each] for each in range(len(self))[place]]
        return Fraction(int(self.counts[place]), self.total)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        exact = dtype is None or np.dtype(dtype) == object
        return np.array(list(self) if exact else self.counts / self.total, dtype)


def with_classes(
    dynamics: Dynamics,
    orbit: Orbit,
    tables: Tables,
    sizes: Ints,
    members: Callable[[int], list[State]],
) -> Tables:
    """Return `tables`, whose vertices stand for classes, with their look-up and start."""
    classes, starts = VertexClasses(dynamics, orbit, sizes, members), tables.model.starts
    weights: Sequence[Number]
    if dynamics.starts is None:
        weights = _Shares(sizes[starts])
    else:
        starts = np.array(list(classes.start_shares), np.int32)
        weights = [sum(shares) for shares in classes.start_shares.values()]
    model = replace(tables.model, states=classes, starts=starts, start_weights=weights)
    return Tables(model, tables.menus)


def quotient(dynamics: Dynamics, full: Orbit, tables: Tables, least: Ints) -> tuple[Orbit, Tables]:
    """Return a graph with only the `least` vertex of each class, or as it is if that is all."""
    stays = least == np.arange(len(least))
    if stays.all():
        return full, tables
    kept, widths = np.flatnonzero(stays), np.diff(full.first_slot)[stays]
    class_of = (np.cumsum(stays, dtype=np.int32) - 1)[least]
    rows = full.neighbours[spans(full.first_slot[kept], widths)]
    growth = np.diff(np.searchsorted(kept, offsets(full.growth)))
    state, vertex = full.state, full.vertex  # Not `full` itself, whose rows can then be freed.
    orbit = Orbit(
        offsets(widths),
        np.where(rows < 0, rows, class_of[rows]),
        np.trim_zeros(growth, "b"),
        lambda number: state(int(kept[number])),
        lambda member: None if (found := vertex(member)) is None else int(class_of[found]),
    )
    sizes = np.bincount(class_of)
    first, by_class = offsets(sizes), cache(lambda: np.argsort(class_of, kind="stable"))

    def members(number: int) -> list[State]:
        return list(map(state, by_class()[first[number] : first[number + 1]].tolist()))

    model: Model = replace(
        tables.model,
        first_slot=orbit.first_slot,
        neighbours=orbit.neighbours,
        rule=tables.model.rule[kept],
        starts=np.unique(class_of[tables.model.starts]),
    )
    return orbit, with_classes(dynamics, orbit, Tables(model, tables.menus), sizes, members)
