"""The symmetries that show in a task's definition, before any state has been searched."""

from collections import Counter
from collections.abc import Hashable, Iterable
from fractions import Fraction

import numpy as np

from cayley.groups.base import State
from cayley.groups.permutation.arithmetic import orbit_numbers
from cayley.orbits.query import Query
from cayley.symmetry.digraph import ColouredDigraph, closure
from cayley.symmetry.encodings import Encoding, encoding_of
from cayley.tasks.actions import exact_probabilities
from cayley.tasks.amounts import exact
from cayley.tasks.dynamics import Dynamics
from cayley.tasks.keywords import as_list
from cayley.tasks.memo import Numbering
from cayley.tasks.reward_index import RewardSet, conditions
from cayley.tasks.rewards import Reward
from cayley.words import Word
from solvers.support.numbers import Ints

MOST_NAMED_STATES = 50_000
"""With more states in the digraph than this, BLISS takes longer than the full graph would."""


class DefinedSymmetries:
    """The automorphisms of a digraph that encodes a task's definition.

    A symmetry is a row of images for the encoding's points, then the moves, then the rewards. It
    keeps the states that the task names. It must also keep the set of reachable states; where that
    cannot be shown, it is made to keep the starts.
    """

    def __init__(self, dynamics: Dynamics, query: Query, encoding: Encoding) -> None:
        self.dynamics = dynamics
        self.query = query
        self.encoding = encoding
        self.likely_all = encoding.shows_most
        """Whether no symmetry was given up that the full graph would be likely to show."""
        keeps_starts = _must_keep_starts(dynamics, query)
        named = _named_states(dynamics, keeps_starts)
        if encoding.fixes_anchor and 1 not in Counter(named.values()).values():
            self.likely_all = False  # Some symmetry may exchange the anchor with a state like it.
        self._encode(named)
        if not keeps_starts and not self._keep_reachable_states():
            self._encode(_named_states(dynamics, with_starts=True))
            self.likely_all = False

    @classmethod
    def of(cls, dynamics: Dynamics, query: Query) -> "DefinedSymmetries | None":
        """Return the symmetries, or None where functions or the kind of group hide them."""
        if dynamics.has_functions:
            return None
        named = _named_states(dynamics, _must_keep_starts(dynamics, query))
        if len(named) + len(query.roots) > MOST_NAMED_STATES:
            return None
        counts = Counter(named.values())
        anchor = min(named, key=lambda state: counts[named[state]])
        encoding = encoding_of(dynamics.space, anchor, [*named, *query.roots])
        return None if encoding is None else cls(dynamics, query, encoding)

    def signature(self) -> Hashable:
        """Return what two tasks share only if their symmetries move states in the same way."""
        on_points = self.generators[:, : self.moves.start].tolist()
        return type(self.encoding), self.encoding.frame, frozenset(map(tuple, on_points))

    def reward_orbits(self) -> Ints:
        """Return for each reward a number that it shares with those that symmetries take it to."""
        return orbit_numbers(self.generators)[self.rewards]

    def listed(self) -> Ints | None:
        """Return one symmetry for each way to move the reachable states, if those are few."""
        numbers = Numbering[Hashable]()
        effects = np.array([numbers[self.dynamics.space.effect(word)] for word in self.query.moves])

        def action_on_states(symmetry: Ints) -> Hashable:
            images = (self.encoding.images(symmetry[None], root)[0] for root in self.query.roots)
            return effects[self.move_images(symmetry)].tobytes(), *images

        found = closure(self.generators, self.rewards.stop, action_on_states)
        return None if found is None else np.array(list(found.values()))

    def move_images(self, symmetries: Ints) -> Ints:
        """Return the number of the move that each move becomes."""
        return symmetries[..., self.moves] - int(self.moves.start)

    def with_state(self, state: State, digraph: ColouredDigraph | None = None) -> ColouredDigraph:
        """Return the digraph with a state added, whose automorphisms are those that fix it."""
        digraph = (digraph or self.digraph).copy()
        self.encoding.add_state(digraph, digraph.add("asked"), state)
        return digraph

    def simplest_digraph(self) -> ColouredDigraph:
        """Return the digraph without its moves and rewards, if that allows no more symmetries."""
        simple = ColouredDigraph()
        self.encoding.add_points(simple)
        points = len(simple)
        for state, colour in self.named.items():
            self.encoding.add_state(simple, simple.add(colour), state)
        simple = simple.refined(orbit_numbers(self.generators)[:points].tolist())
        fixing_all_points = self.digraph.refined(range(points)).order()
        if simple.order() * fixing_all_points == self.digraph.order():
            return simple
        return self.digraph

    def _encode(self, named: dict[State, Hashable]) -> None:
        """Build the digraph with these states in it, and find its automorphisms."""
        dynamics = self.dynamics
        digraph = ColouredDigraph()
        self.encoding.add_points(digraph)
        points = len(digraph)
        moves = {move.word: digraph.add("move") for move in dynamics.moves}
        rewards = [digraph.add(_reward_colour(reward)) for reward in dynamics.task.rewards]
        self.moves = slice(points, points + len(moves))
        self.rewards = slice(self.moves.stop, len(digraph))

        for word, vertex in moves.items():
            self.encoding.add_move(digraph, vertex, word)
        actions = self._add_actions(digraph, moves)
        for reward, vertex in zip(dynamics.task.rewards, rewards, strict=True):
            for name in dict.fromkeys(as_list(reward.action)):
                digraph.add("allows", to=[actions[name]], of=[vertex])
        for move in dynamics.moves:
            for number in sorted(dynamics.rewards.naming_move(move)):
                digraph.add("allows", to=[moves[move.word]], of=[rewards[number]])
        for state, colour in named.items():
            left = [rewards[number] for number in sorted(dynamics.rewards.leaving(state))]
            entered = [rewards[number] for number in sorted(dynamics.rewards.entering(state))]
            self.encoding.add_state(digraph, digraph.add(colour, to=left, of=entered), state)

        self.named = named
        self.digraph = digraph
        self.generators = digraph.generators(self.rewards.stop)

    def _add_actions(self, digraph: ColouredDigraph, moves: dict[Word, int]) -> dict[Hashable, int]:
        """Add the actions without slip, which treats them all alike. Return their vertices."""
        assert self.dynamics.actions is not None
        vertices = {}
        for name, words in self.dynamics.actions.items():
            vertices[name] = digraph.add("action")
            for word, share in zip(words, exact_probabilities(words.values()), strict=True):
                digraph.add(("chance", share), to=[moves[word]], of=[vertices[name]])
        return vertices

    def _keep_reachable_states(self) -> bool:
        """Return whether the symmetries can be shown to keep the set of reachable states."""
        if self._keep(self.query.roots):
            return True
        # The whole of the start's component is kept if it holds a state that is fixed.
        fixed = (self._keep([state]) for state in self._surely_reached())
        return self._reaches_whole_component() and any(fixed)

    def _keep(self, states: Iterable[State]) -> bool:
        kept = set(states)
        return all(kept.issuperset(self.encoding.images(self.generators, each)) for each in kept)

    def _reaches_whole_component(self) -> bool:
        """Return whether the terminal and blocked states are too few to cut the start's component.

        A finite connected Cayley digraph of degree d stays strongly connected without any d / 2 of
        its vertices (Hamidoune's bound).
        """
        query = self.query
        if len(query.roots) != 1:
            return False
        [root] = query.roots
        if root in query.terminal and not query.leave_roots:
            return False
        effect = self.dynamics.space.effect
        degree = len(set(map(effect, query.moves)) - {effect(())})
        return 2 * len(query.terminal | query.blocked) <= degree and self.encoding.is_regular(root)

    def _surely_reached(self) -> list[State]:
        """Return states without which the task would be refused, as having a slip in its typing."""
        rewards = self.dynamics.rewards
        sets = [*rewards.leaving.sets.values(), *rewards.entering.sets.values()]
        alone = [state for each in sets if len(each.states) == 1 for state in each.states]
        return [*self.query.terminal, *alone]


def _must_keep_starts(dynamics: Dynamics, query: Query) -> bool:
    """Return whether the starts are part of the task: under a radius, or if it names no others."""
    return query.radius is not None or not _named_states(dynamics, with_starts=False)


def _named_states(dynamics: Dynamics, with_starts: bool) -> dict[State, Hashable]:
    """Return the states that the task names, each with a colour that symmetries must keep."""
    rewards = dynamics.rewards
    starts = {}
    if with_starts:
        starts = dynamics.starts or {dynamics.space.origin: Fraction(1)}

    def values(numbers: RewardSet) -> Hashable:
        return frozenset(Counter(_value(rewards.rewards[number]) for number in numbers).items())

    states = [
        *dynamics.terminal.written,
        *rewards.entering.listed,
        *rewards.leaving.listed,
        *starts,
        *dynamics.blocked.written,
    ]
    return {
        state: (
            dynamics.terminal(state),
            dynamics.blocked(state),
            starts.get(state),
            values(rewards.leaving(state)),
            values(rewards.entering(state)),
        )
        for state in states
    }


def _reward_colour(reward: Reward) -> Hashable:
    return "reward", _value(reward), conditions(reward)


def _value(reward: Reward) -> Hashable:
    assert not callable(reward.value)
    return exact(reward.value)
