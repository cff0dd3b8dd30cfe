"""The look-up from any state of a task to its class, and from a class's actions to the state's."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import cached_property, partial
from typing import Any, TypeAlias

import numpy as np

from cayley.expansion.expansion import Expansion
from cayley.expansion.vertices import VertexStates
from cayley.groups.base import State
from cayley.orbits.query import Orbit
from cayley.symmetry.outcomes import ExactOutcome, exact_outcomes
from cayley.tasks.amounts import exact
from cayley.tasks.dynamics import Dynamics
from cayley.tasks.memo import Memo
from solvers.mdp.model import offsets, spans
from solvers.mdp.states import Classes, States, Step
from solvers.support.numbers import Ints, Number

REMEMBERED_STATES = 1024
"""The actions of a few states are asked about again and again, while a path or policy is read."""

Effects: TypeAlias = dict[Hashable, dict[tuple[State, Hashable], Fraction]]
"""By action, the probability of each next state and reward, whichever moves bring them about."""


class VertexClasses(VertexStates, Classes):
    """Actions are matched by their effects, so the symmetry between two states is not needed."""

    transitive = False

    def __init__(
        self,
        dynamics: Dynamics,
        orbit: Orbit,
        sizes: Ints,
        members: Callable[[int], list[State]],
        effects: Callable[[State], Effects],
        signature: Hashable = None,
    ) -> None:
        super().__init__(dynamics, orbit, follows_moves=False)
        self.sizes = sizes
        self.total = int(sizes.sum())
        self._signature = signature
        """That of the symmetries, where they were found in the task's definition."""
        self._members = members
        self._effects = effects
        self._alike = Memo(partial(_alike_actions, effects, orbit), REMEMBERED_STATES)
        self.start_shares: dict[int, list[Fraction]] = {}
        """The probabilities of the listed starts in each class."""
        for state, share in (dynamics.starts or {}).items():
            self.start_shares.setdefault(orbit.vertex(state) or 0, []).append(share)
        self.symmetric_start = all(
            len(shares) == sizes[vertex] and len(set(shares)) == 1
            for vertex, shares in self.start_shares.items()
        )

    def members(self, index: int) -> Iterable[Any]:
        return map(self.dynamics.space.element, self._members(index))

    def has_symmetries_of(self, other: States) -> bool:
        if self._signature is None:
            return self is other
        return isinstance(other, VertexClasses) and self._signature == other._signature

    def own_actions(self, state: Any) -> Mapping[Hashable, Hashable]:
        return self._counterparts(self.index(state), self.dynamics.resolve(state))

    def alike_actions(self, index: int) -> Mapping[Hashable, Hashable]:
        groups = self._alike[self.orbit.state(index)].values()
        return {action: group[0] for group in groups for action in group}

    def retell(self, state: Any, steps: Sequence[Step]) -> list[Hashable]:
        here = self.dynamics.resolve(state)
        actions = []
        for step in steps:
            action = self._counterparts(step.source, here)[step.action]
            actions.append(action)
            here = self._likeliest_member(here, action, step.target)
        return actions

    def _counterparts(self, index: int, state: State) -> dict[Hashable, Hashable]:
        """Map each action of a class's representative to one that does the same at `state`."""
        own = self._alike[state]
        return {
            action: counterpart
            for effect, actions in self._alike[self.orbit.state(index)].items()
            for action, counterpart in zip(actions, own[effect], strict=True)
        }

    def _likeliest_member(self, state: State, action: Hashable, target: int) -> State:
        """Return the state of the class `target` to which an action most likely leads."""
        chances = defaultdict[State, Fraction](Fraction)
        for (after, _), chance in self._effects(state)[action].items():
            if self.orbit.vertex(after) == target:
                chances[after] += chance
        return max(chances, key=chances.__getitem__)


def effects_by_dynamics(dynamics: Dynamics, state: State) -> Effects:
    """Return the effects of a state's actions, worked out afresh."""
    return {
        action: _merged((each.after, exact(each.reward), each.probability) for each in outcomes)
        for action, outcomes in dynamics.transitions(state).items()
    }


def with_classes(expansion: Expansion, classes: VertexClasses) -> Expansion:
    """Return `expansion`, whose vertices stand for `classes`, with that look-up and its start."""
    starts = expansion.starts
    weights: Sequence[Number]
    if classes.dynamics.starts is None:
        weights = _Shares(classes.sizes[starts])
    else:
        starts = np.array(list(classes.start_shares), np.int32)
        weights = [sum(shares) for shares in classes.start_shares.values()]
    return Expansion(classes, expansion.table, starts, weights)


def quotient(full: Expansion, representative: Ints) -> Expansion:
    """Return the expansion with only each vertex's `representative`, the least of its class."""
    is_kept = representative == np.arange(len(representative))
    if is_kept.all():
        return full
    kept = np.flatnonzero(is_kept)
    class_of = (np.cumsum(is_kept, dtype=np.int32) - 1)[representative]
    partition = _Partition(full.orbit.state, full.orbit.vertex, kept, class_of)

    widths = np.diff(full.orbit.first_slot)[kept]
    rows = full.orbit.neighbours[spans(full.orbit.first_slot[kept], widths)]
    growth = np.diff(np.searchsorted(kept, offsets(full.orbit.growth)))
    orbit = Orbit(
        offsets(widths),
        np.where(rows < 0, rows, class_of[rows]),
        np.trim_zeros(growth, "b"),
        partition.state,
        partition.vertex,
    )

    # The user's functions are not asked again: what they depend on may since have changed.
    effects: Callable[[State], Effects] = partial(effects_by_dynamics, full.dynamics)
    if full.dynamics.has_functions:
        effects = _RecordedEffects(full)
    classes = VertexClasses(full.dynamics, orbit, partition.sizes, partition.members, effects)
    table = replace(full.table, rule=full.table.rule[kept])
    return with_classes(
        replace(full, table=table, starts=np.unique(class_of[full.starts])), classes
    )


class _Partition:
    """The classes of a full graph's vertices. It holds none of that graph's rows."""

    def __init__(
        self,
        full_state: Callable[[int], State],
        full_vertex: Callable[[State], int | None],
        representatives: Ints,
        class_of: Ints,
    ) -> None:
        self.full_state = full_state
        self.full_vertex = full_vertex
        self.representatives = representatives
        self.class_of = class_of
        self.sizes = np.bincount(class_of)
        self.first_member = offsets(self.sizes)

    def state(self, number: int) -> State:
        return self.full_state(int(self.representatives[number]))

    def vertex(self, member: State) -> int | None:
        found = self.full_vertex(member)
        return None if found is None else int(self.class_of[found])

    def members(self, number: int) -> list[State]:
        vertices = self._by_class[self.first_member[number] : self.first_member[number + 1]]
        return list(map(self.full_state, vertices.tolist()))

    @cached_property
    def _by_class(self) -> Ints:
        return np.argsort(self.class_of, kind="stable")


class _RecordedEffects:
    """Reads the effects of a state's actions from the full graph."""

    def __init__(self, full: Expansion) -> None:
        self.full = full

    def __call__(self, state: State) -> Effects:
        orbit = self.full.orbit
        vertex = orbit.vertex(state)
        assert vertex is not None
        row = orbit.neighbours[orbit.first_slot[vertex] : orbit.first_slot[vertex + 1]].tolist()
        afters = [orbit.state(target) if target >= 0 else None for target in row]
        return {
            action: _merged((afters[each.slot], each.reward, each.probability) for each in outcomes)
            for action, outcomes in self._outcomes[self.full.table.rule[vertex]].items()
        }

    @cached_property
    def _outcomes(self) -> list[dict[Hashable, list[ExactOutcome]]]:
        return exact_outcomes(self.full)


class _Shares(Sequence[Number]):
    """Fractions in proportion to some counts, which are made only as they are asked for."""

    def __init__(self, counts: Ints) -> None:
        self.counts = counts
        self.total = int(counts.sum())

    def __len__(self) -> int:
        return len(self.counts)

    def __getitem__(self, place: Any) -> Any:
        if isinstance(place, slice):
            return [self[each] for each in range(len(self))[place]]
        return Fraction(int(self.counts[place]), self.total)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        if dtype is None or np.dtype(dtype) == object:
            return np.array(list(self), dtype)
        return np.array(self.counts / self.total, dtype)


def _merged(
    outcomes: Iterable[tuple[State, Hashable, Fraction]],
) -> dict[tuple[State, Hashable], Fraction]:
    """Add the probabilities of the outcomes that have the same next state and reward."""
    chances: dict[tuple[State, Hashable], Fraction] = {}
    for after, reward, chance in outcomes:
        key = after, reward
        chances[key] = chances[key] + chance if key in chances else chance
    return chances


def _alike_actions(
    effects: Callable[[State], Effects], orbit: Orbit, state: State
) -> dict[Hashable, list[Hashable]]:
    """Group the actions of a state by what they do, in terms of classes."""
    class_of = Memo(orbit.vertex)
    groups: dict[Hashable, list[Hashable]] = {}
    for action, chances in effects(state).items():
        effect = Counter((class_of[to], reward, chance) for (to, reward), chance in chances.items())
        groups.setdefault(frozenset(effect.items()), []).append(action)
    return groups
