"""Outcomes as a graph or a table lists them: in any order, and in numbers of any kind.

They are held by column, so that the work on each outcome is done by NumPy or by a built-in.
"""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from solvers.formats.assembly import EdgeList, as_floats, assemble
from solvers.mdp.columns import objects
from solvers.mdp.model import SINGLE_PRECISION, Model
from solvers.mdp.rewards import RandomRewards, RewardDistribution, spelling
from solvers.mdp.states import Listed
from solvers.support.lazy import Later
from solvers.support.numbers import SUM_TOLERANCE, Ints, number

_PLAIN = {int, float, np.float64, np.int64, Fraction}
"""Numbers that need no reading. `assemble` checks them in bulk."""


class Outcomes(NamedTuple):
    """Each field but `actions` has an entry for each outcome."""

    state: Ints
    action: Ints
    """A place in `actions`."""
    target: Ints
    probability: NDArray[np.object_]
    reward: NDArray[np.object_]
    actions: Sequence[Hashable]

    def at(self, places: Any) -> "Outcomes":
        """Return the outcomes that a mask or an array of places picks."""
        *columns, actions = self
        return Outcomes._make([*(np.asarray(column)[places] for column in columns), actions])

    def choices(self) -> Ints:
        """Return for each outcome the place of the first that has the same state and action."""
        key = self.state * len(self.actions) + self.action
        _, first, kind = np.unique(key, return_index=True, return_inverse=True)
        return first[kind]


def assemble_outcomes(
    outcomes: Outcomes, turn: Ints, states: Listed, *, weighted: bool = False
) -> Model:
    """Return the model of these outcomes. A state's actions are in order of appearance.

    If `weighted`, the probabilities are in proportion to those given.
    """
    choice = outcomes.choices()
    order = np.lexsort((choice, outcomes.state))
    outcomes = _with_used_actions(outcomes.at(order))
    opens_choice = choice[order] == order

    def where(place: int) -> str:
        action = outcomes.actions[outcomes.action[place]]
        return f"state {states.label(int(outcomes.state[place]))}, action {action}"

    probability, kinds = _read_each(outcomes.probability, _probability, where)
    rounded = as_floats(probability)
    possible = np.flatnonzero(rounded)
    reward, reward_kinds = _read_each(
        outcomes.reward[possible], _reward, lambda place: where(possible[place])
    )
    random_rewards = None
    if not reward_kinds <= _PLAIN:
        random_rewards, reward = _distributions_and_means(reward)

    edges = EdgeList(
        turn=turn,
        choice_counts=np.bincount(outcomes.state[opens_choice], minlength=len(turn)),
        action=outcomes.action[opens_choice],
        outcome_counts=np.add.reduceat(rounded != 0, np.flatnonzero(opens_choice), dtype=np.int64),
        target=outcomes.target[possible],
        probability=rounded[possible],
        reward=as_floats(reward),
    )
    tolerance = SINGLE_PRECISION if np.float32 in kinds else SUM_TOLERANCE
    return replace(
        assemble(edges, outcomes.actions, states, np.inf if weighted else tolerance),
        given_probability=Later(probability[possible].tolist),
        given_reward=Later(reward.tolist),
        random_rewards=random_rewards,
    )


def _with_used_actions(outcomes: Outcomes) -> Outcomes:
    """Keep the actions that are used: in order of appearance or, if numbers, in their own."""
    first = np.full(len(outcomes.actions), len(outcomes.action))
    np.minimum.at(first, outcomes.action, np.arange(len(outcomes.action)))
    used = np.argsort(first)[: np.count_nonzero(first < len(outcomes.action))].tolist()
    names: Sequence[Any] = outcomes.actions
    if all(isinstance(names[place], int | np.integer) for place in used):
        used.sort(key=names.__getitem__)
    renumbered = np.zeros(len(names), np.int64)
    renumbered[used] = np.arange(len(used))
    return outcomes._replace(
        action=renumbered[outcomes.action], actions=[names[place] for place in used]
    )


def _read_each(
    given: NDArray[np.object_], read: Callable[[Any, str], Any], where: Callable[[int], str]
) -> tuple[NDArray[np.object_], set[type]]:
    """Return the entries with `read` applied to those that need it, and the types given."""
    entries = given.tolist()
    kinds = set(map(type, entries))
    if kinds <= _PLAIN:
        return given, kinds
    known: dict[Hashable, Any] = {}
    for place, entry in enumerate(entries):
        if type(entry) not in _PLAIN:
            key = spelling(entry)
            if key not in known:
                known[key] = read(entry, where(place))
            entries[place] = known[key]
    return objects(entries), kinds


def _probability(given: Any, where: str) -> Any:
    return _number(given, f"A probability of {where}")


def _reward(given: Any, where: str) -> Any:
    if RewardDistribution.describes(given):
        return RewardDistribution.read(given, f"the reward at {where}")
    return _number(given, f"The reward at {where}")


def _number(given: Any, what: str) -> Any:
    return int(given) if isinstance(given, np.bool_ | bool) else number(given, what)


def _distributions_and_means(
    rewards: NDArray[np.object_],
) -> tuple[RandomRewards | None, NDArray[np.object_]]:
    """Return the distributions among `rewards`, and all the means."""
    laws = [each if type(each) is RewardDistribution else None for each in rewards]
    means = [law.mean if law else each for law, each in zip(laws, rewards, strict=True)]
    return RandomRewards.collect(laws), objects(means)
