"""What can be learned of a process before solving it. Each fact is worked out when first needed."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from solvers.mdp.model import spans
from solvers.numerics.linear import FEW_MOVES
from solvers.numerics.searches import (
    UNREACHABLE,
    NeighbourTable,
    StrongComponents,
    decompose,
    distances,
    nearest_first,
    places_in,
    topological_order,
)
from solvers.planning.process import Process
from solvers.planning.process.payoffs import Payoffs, payoffs_of
from solvers.planning.process.renumbering import renumbered
from solvers.planning.process.searches import links
from solvers.support.numbers import Flags, Floats, Ints

SAMPLE = 501
"""How many states are looked at to estimate a share, to within a few per cent."""
FEW = 0.1
"""Less than this share of the states is few."""
GIANT = 0.25
"""A component with this share of the states is as costly as the whole."""
TANGLED = 0.3
"""The share of links that close a cycle: a half where moves can be undone, and in most protocols
under a fifth. Past this, a sweep in depth-first order reads too many stale values."""
SMALL = 200
"""Up to this many states, a linear solve costs no more than a few interpreted sweeps."""
SWEEPS_WHEN_SMALL = 8
"""What policy iteration costs on so few states."""
STATE_COST = 3
"""The cost of a backup beside its outcomes. Like those below, it is counted in outcomes read."""
ELIMINATION_COST = 1200
"""Policy iteration's cost for each state, over all its rounds, where states have few moves."""
FACTORISATION_COST = 720
"""The same with more moves, to be multiplied by the fourth root of the number of states."""
UNDISCOUNTED = 3
"""With no discount, it takes about this many times as long, since no round can be rough."""


@dataclass(eq=False)
class Shape:
    """A process, and the facts that decide how to solve it."""

    process: Process
    always_finishes: bool = False
    """Whether every policy is known to finish."""
    slow_components: set[int] = field(default_factory=set)
    """The strong components where sweeps have proved slow."""

    @property
    def is_small(self) -> bool:
        return len(self.process) <= SMALL

    @cached_property
    def payoffs(self) -> Payoffs:
        return Payoffs() if self.is_acyclic else payoffs_of(self.process)

    @cached_property
    def is_acyclic(self) -> bool:
        order = topological_order(self._links) if self.process.terminal.any() else None
        if order is not None:
            self.components = order
        return order is not None

    @cached_property
    def components(self) -> StrongComponents:
        return decompose(self._links)

    @cached_property
    def decomposes(self) -> bool:
        """Whether the strong components are small, or have few links that close a cycle."""
        sources, targets = self._links_from(self._sample())
        if self._can_be_undone(sources, targets):
            return False
        components = self.components
        if np.diff(components.first).max() < GIANT * len(self.process):
            return True
        rank = places_in(components.order)
        return bool(np.count_nonzero(rank[targets] > rank[sources]) < TANGLED * len(targets))

    @property
    def wants_component_order(self) -> bool:
        """Whether renumbering by `components` will pay, by letting every pass read in order."""
        process = self.process
        if self.is_small or process.exact or process.shares_rules or process.has_discount_state:
            return False
        if self.payoffs.even or not (self.has_goals and self.decomposes):
            return False
        jumps = np.count_nonzero(np.diff(self.components.order) != 1)
        return bool(jumps >= FEW * len(process))

    @cached_property
    def distance_to_finish(self) -> Ints:
        return distances(self._links, self.process.terminal)

    @cached_property
    def prizes(self) -> Flags | None:
        """The few states that can pay more than is usual, unless ending soon is all that counts."""
        process = self.process
        if process.terminal.any() and process.reward.max() < 0:
            return None
        graph = process.graph
        sample = self._sample()
        usual = np.sort(process.reward[graph.first_choice[graph.rule[sample]]])
        if np.count_nonzero(usual == usual[len(usual) // 2]) < FEW * len(usual):
            return None
        best = np.full(len(process.sense), -np.inf)
        chooses = np.diff(graph.first_choice) > 0
        best[chooses] = np.maximum.reduceat(process.reward, graph.first_choice[:-1][chooses])
        prizes = (best > np.median(best[graph.rule[sample]]))[graph.rule]
        return prizes if 0 < prizes.mean() < FEW else None

    @property
    def has_goals(self) -> bool:
        """Whether there are prizes or terminal states, for sweeps to start from."""
        return bool(self.process.terminal.any()) or self.prizes is not None

    @cached_property
    def distance(self) -> Ints:
        """The moves to collect a prize or, where there is none, to finish."""
        if self.prizes is None:
            return self.distance_to_finish
        distance = distances(self._links, self.prizes)
        distance[distance < UNREACHABLE] += 1
        distance[self.process.terminal] = 0
        return distance

    @cached_property
    def depth(self) -> int:
        """The greatest finite `distance`."""
        return int(np.max(self.distance, where=self.distance < UNREACHABLE, initial=0))

    @property
    def drift(self) -> float:
        """About how much the first choices lessen `distance` in a step."""
        sample = self._sample()
        sample = sample[self.distance[sample] < UNREACHABLE]
        sources, targets, chances = self._first_moves(sample)
        progress = np.sign(self.distance[sources] - self.distance[targets])
        return float(progress @ chances) / max(len(sample), 1)

    @cached_property
    def patience(self) -> int:
        """How many plain sweeps cost as much as policy iteration would."""
        if self.is_small:
            return SWEEPS_WHEN_SMALL
        process = self.process
        sample = self._sample()
        sources, targets, _ = self._first_moves(sample)
        cost = FACTORISATION_COST * len(process) ** (1 / 4)
        if np.count_nonzero(sources != targets) <= FEW_MOVES * len(sample):
            cost = ELIMINATION_COST
        elif not process.stop_probability:
            cost *= UNDISCOUNTED
        return max(int(cost / self.backup_cost), SWEEPS_WHEN_SMALL)

    @property
    def backup_cost(self) -> float:
        """What the plain backup of a state costs, in outcomes read."""
        return STATE_COST + self.process.outcome_count / len(self.process)

    def nearest_first(self) -> tuple["Shape", Ints]:
        """Return the shape of the process renumbered by `distance`, and the old numbers."""
        order = nearest_first(self.distance)
        shape = Shape(renumbered(self.process, order), self.always_finishes)
        shape.payoffs = self.payoffs
        shape.is_acyclic = self.is_acyclic
        shape.prizes = None if self.prizes is None else self.prizes[order]
        shape.distance = self.distance[order]
        return shape, order

    def in_component_order(self) -> tuple["Shape", Ints]:
        """Return the shape of the process renumbered by `components`, and the old numbers."""
        label, order, first = self.components
        shape = Shape(renumbered(self.process, order), self.always_finishes)
        shape.components = StrongComponents(
            label[order], np.arange(len(order), dtype=np.int32), first
        )
        shape.is_acyclic = self.is_acyclic
        shape.decomposes = True
        shape.payoffs = self.payoffs
        return shape, order

    @property
    def _links(self) -> NeighbourTable:
        return links(self.process)  # Not kept, since it takes a byte for every edge.

    def _sample(self) -> Ints:
        """Return some states that are not terminal, evenly spread."""
        terminal = self.process.terminal
        sample = np.unique(np.linspace(0, len(terminal) - 1, SAMPLE).astype(int))
        sample = sample[~terminal[sample]]
        return sample if len(sample) else np.flatnonzero(~terminal)

    def _first_moves(self, states: Ints) -> tuple[Ints, Ints, Floats]:
        """Return the source, target and chance of each outcome of these states' first choices."""
        graph = self.process.graph
        choices = graph.first_choice[graph.rule[states]]
        lengths = graph.first_outcome[choices + 1] - graph.first_outcome[choices]
        outcomes = spans(graph.first_outcome[choices], lengths)
        sources = np.repeat(states, lengths)
        targets = graph.neighbours[graph.first_slot[sources] + graph.slot[outcomes]]
        return sources, targets, self.process.probability[outcomes]

    def _links_from(self, states: Ints) -> tuple[Ints, Ints]:
        """Return the sources and targets of the links from `states` to others."""
        graph = self.process.graph
        lengths = graph.first_slot[states + 1] - graph.first_slot[states]
        sources = np.repeat(states, lengths)
        targets = graph.neighbours[spans(graph.first_slot[states], lengths)]
        return sources[sources != targets], targets[sources != targets]

    def _can_be_undone(self, sources: Ints, targets: Ints) -> bool:
        """Return whether a sample of these links all have a link back, unless they finish."""
        onward = np.flatnonzero(~self.process.terminal[targets])
        onward = onward[:: 1 + len(onward) // SAMPLE]
        ends, starts = self._links_from(targets[onward].astype(np.int64))
        count = len(self.process)
        wanted = targets[onward].astype(np.int64) * count + sources[onward]
        back = np.append(np.sort(ends * count + starts), -1)
        return len(onward) > 0 and bool((back[np.searchsorted(back[:-1], wanted)] == wanted).all())
