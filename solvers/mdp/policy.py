"""The one reader of policies, in every form that users give them.

`PolicyReader` reads state by state, which is all that is possible without a model. `read_policy`
uses it on every state of a model, except where arrays give the same answer faster.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from typing import Any, Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray

from solvers.mdp.mixtures import (
    Mixture,
    Policy,
    deterministic_policy,
    epsilon_soft,
    tabulated_policy,
    uniform_policy,
)
from solvers.mdp.model import AGENT, Model
from solvers.mdp.numbered import NumberedPolicy
from solvers.mdp.result import Result
from solvers.mdp.states import Listed, States
from solvers.support.errors import InputError, shorten, unknown
from solvers.support.numbers import Ints, Number, distribution

__all__ = ["Naming", "NoActionError", "PolicyLike", "PolicyReader", "read_policy"]

PolicyLike: TypeAlias = (
    str | Result | Mapping[Any, Any] | Callable[[Any], Any] | NDArray[Any] | NumberedPolicy | Policy
)
"""A policy: "uniform", the name of the one action to take everywhere, a result, a mapping from the
agent's states to an action or to {action: probability}, a function of the element that returns one
of those, or an array in node order of action numbers or of rows of probabilities."""

Shares: TypeAlias = tuple[tuple[int, Fraction], ...]
"""Places among a state's open actions, in order, and their positive probabilities."""

_CERTAIN = Fraction(1)


class NoActionError(InputError):
    """The policy leaves out one of the agent's states."""


class Naming(Protocol):
    """Translates between what users write and the states of a model or a simulator."""

    def resolve(self, written: Any, /) -> Any:
        """Return the state that a user means, or raise `InputError`."""

    def element(self, state: Any, /) -> Any:
        """Return what a user's function is given for this state."""

    def label(self, state: Any, /) -> str:
        """Return the state's text in messages."""

    def action(self, written: Any, /) -> Any:
        """Return the name of an action that a policy gives in some other form."""


class PolicyReader:
    """A user's policy, read one state at a time.

    Parameters
    ----------
    policy
        Any form of policy but an array, which needs the states to be numbered.
    naming
        How states and actions are written.
    epsilon
        The share of uniform play that `weights` mixes in. By default a result's own, or none.
    """

    def __init__(
        self, policy: PolicyLike | None, naming: Naming, epsilon: Number | None = None
    ) -> None:
        if not (policy is None or isinstance(policy, str | Result | Mapping) or callable(policy)):
            raise not_a_policy(policy)
        self.policy = policy
        self.naming = naming
        self.epsilon = float(_epsilon_of(policy, epsilon))
        self.named: dict[Any, list[tuple[Any, Any]]] = {}
        """By state, each key of a mapping that names it, with its entry."""
        if isinstance(policy, Mapping):
            for written, entry in policy.items():
                self.named.setdefault(naming.resolve(written), []).append((written, entry))

    def weights(self, state: Any, actions: Sequence[Hashable]) -> tuple[float, ...]:
        """Return the probability of each of `actions`, which are those open in `state`."""
        weights = [self.epsilon / len(actions)] * len(actions)
        for place, share in self.shares(state, actions):
            weights[place] += (1 - self.epsilon) * share
        return tuple(weights)

    def shares(self, state: Any, actions: Sequence[Hashable]) -> Shares:
        """Return the exact probabilities in `state`, before any uniform play is mixed in."""
        policy = self.policy
        if _is_uniform(policy):
            return tuple((place, Fraction(1, len(actions))) for place in range(len(actions)))
        if state not in self.named:
            return self.parse(self._unnamed_entry(state), state, actions)
        readings = {self.parse(entry, state, actions) for _, entry in self.named[state]}
        if len(readings) > 1:
            label = self.naming.label(state)
            raise InputError(f"The policy names state {label} twice, with different actions.")
        return readings.pop()

    def entry_for(self, element: Any) -> Any:
        """Return what a function, a result or the name of an action says to do at `element`."""
        if isinstance(self.policy, Result):
            return self.policy.action(element)
        return self.policy(element) if callable(self.policy) else self.policy

    def parse(self, entry: Any, state: Any, actions: Sequence[Hashable]) -> Shares:
        """Return the shares that an action, or {action: probability}, gives to `actions`."""
        if not isinstance(entry, Mapping):
            return ((self._place(entry, state, actions), _CERTAIN),)
        where = f"the policy at {self.naming.label(state)}"
        probabilities = distribution(list(entry.values()), where)
        shares: dict[int, Fraction] = {}
        for action, probability in zip(entry, probabilities, strict=True):
            if probability:
                place = self._place(action, state, actions)
                shares[place] = shares[place] + probability if place in shares else probability
        return tuple(sorted(shares.items()))

    def _unnamed_entry(self, state: Any) -> Any:
        if not isinstance(self.policy, Mapping):
            return self.entry_for(self.naming.element(state))
        default = _default_of(self.policy)
        if default is None:
            raise no_action(self.naming.label(state))
        return default()

    def _place(self, written: Any, state: Any, actions: Sequence[Hashable]) -> int:
        # By hash, since comparing a SymPy permutation with a name can run the name as code.
        places = {action: place for place, action in enumerate(actions)}
        action = written
        if not isinstance(action, Hashable) or action not in places:
            action = self.naming.action(written)
        if isinstance(action, Hashable) and action in places:
            return places[action]
        if action is None:
            raise no_action(self.naming.label(state))
        raise unknown("action", action, actions, f"the policy at state {self.naming.label(state)}")


def read_policy(
    model: Model,
    policy: PolicyLike | None,
    epsilon: Number | None = None,
    *,
    equivariant: bool = False,
) -> Policy:
    """Return `policy` checked against `model`.

    Parameters
    ----------
    model
        On a model reduced by symmetry, the policy must treat the members of a class alike.
    policy
        See `PolicyLike`. None means "uniform".
    epsilon
        The share of uniform play to mix in. By default a result's own, or none.
    equivariant
        Whether the symmetries must keep the policy itself, and not only its values. The
        distribution of a walk needs that.
    """
    read = _read(model, policy, equivariant)
    if equivariant and model.states.reduced and not _is_uniform(policy):
        check_equivariant(model, read)
    return epsilon_soft(model, read, _epsilon_of(policy, epsilon))


def check_equivariant(model: Model, policy: Policy) -> None:
    """Raise unless actions that the symmetries may swap are equally likely."""
    weights = policy.exact_weights()
    for index in np.flatnonzero(model.turn == AGENT).tolist():
        number = policy.mixture[index]
        entries = range(policy.first[number], policy.first[number + 1])
        mixture = tuple((int(policy.choice[entry]), weights[entry]) for entry in entries)
        _check_even(model, index, mixture)


def not_a_policy(policy: Any) -> InputError:
    """Return the error for something that is none of the forms of a policy."""
    return InputError(
        'A policy is "uniform", a result, a mapping from states to actions, a function or, where '
        f"the states are listed, a NumPy array; not {shorten(repr(policy))}."
    )


def no_action(states: str) -> InputError:
    """Return the error for a policy that leaves out some of the agent's states."""
    return NoActionError(f"The policy has no action for {states}.")


def _read(model: Model, policy: PolicyLike | None, equivariant: bool) -> Policy:
    if isinstance(policy, Policy):
        return policy
    if isinstance(policy, np.ndarray):
        policy = NumberedPolicy(policy, model.actions)
    if isinstance(policy, NumberedPolicy):
        return policy.on(model)
    if _is_uniform(policy):
        return uniform_policy(model)
    if isinstance(policy, Result) and _shares_structure(model, policy.model):
        return _deterministic(model, policy.local_choices())
    if isinstance(policy, str) and policy not in model.actions:
        raise unknown("policy", policy, ["uniform", *model.actions])

    by_label = isinstance(policy, Result) and _is_copy(model.states) != _is_copy(policy.states)
    reader = PolicyReader(policy, _ModelNaming(model.states, by_label))
    if model.states.reduced:
        return tabulated_policy(model, partial(_class_mixture, model, reader, equivariant))
    return tabulated_policy(model, partial(_state_mixture, model, reader))


@dataclass(frozen=True)
class _ModelNaming:
    """A model's states are their numbers."""

    states: States
    by_label: bool
    """A copy of a Cayley graph has other nodes than the original's elements, but its labels."""

    def resolve(self, written: Any) -> int:
        return self.states.index(written)

    def element(self, index: int) -> Any:
        return self.states.label(index) if self.by_label else self.states.element(index)

    def label(self, index: int) -> str:
        return self.states.label(index)

    def action(self, written: Any) -> Any:
        return self.states.action(written)


def _is_uniform(policy: object) -> bool:
    return policy is None or (isinstance(policy, str) and policy == "uniform")


def _is_copy(states: States) -> bool:
    return isinstance(states, Listed) and bool(states.labels)


def _epsilon_of(policy: object, epsilon: Number | None) -> Number:
    if epsilon is not None:
        return epsilon
    return policy.epsilon if isinstance(policy, Result) else 0


def _default_of(policy: Mapping[Any, Any]) -> Callable[[], Any] | None:
    return policy.default_factory if isinstance(policy, defaultdict) else None


def _shares_structure(model: Model, other: Model | None) -> bool:
    return other is not None and other.neighbours is model.neighbours and other.rules is model.rules


def _deterministic(model: Model, local_choices: Ints) -> Policy:
    missing = np.flatnonzero((local_choices < 0) & (model.turn == AGENT))
    if len(missing):
        raise no_action(model.states.label(int(missing[0])))
    return deterministic_policy(model, local_choices)


def _state_mixture(model: Model, reader: PolicyReader, index: int) -> Mixture:
    choices = model.choices(index)
    shares = reader.shares(index, [model.action(choice) for choice in choices])
    return tuple((choices[place], share) for place, share in shares)


def _class_mixture(model: Model, reader: PolicyReader, equivariant: bool, index: int) -> Mixture:
    """Return the mixture of a class's representative, having checked it against the members'."""
    states, policy = model.states, reader.policy
    if isinstance(policy, Mapping):
        entries = _entries_of_class(policy, reader, index)
    elif not equivariant and isinstance(policy, Result) and _is_even_on_class(model, policy, index):
        entries = [(states.element(index), reader.entry_for(states.element(index)))]
    else:
        entries = [(member, reader.entry_for(member)) for member in states.members(index)]

    choices = model.choices(index)
    mixtures = set()
    for member, entry in entries:
        own = states.own_actions(member)
        shares = reader.parse(entry, index, [own[model.action(choice)] for choice in choices])
        mixtures.add(tuple((choices[place], share) for place, share in shares))
    if len(mixtures) > 1:
        totals = [_totals_by_outcome(model, index, mixture) for mixture in mixtures]
        if equivariant or any(total != totals[0] for total in totals):
            raise _not_symmetric(model, index)
    return min(mixtures)


def _is_even_on_class(model: Model, result: Result, index: int) -> bool:
    """Return whether `result` is sure to treat a class's members alike, so that one will do."""
    theirs = result.states
    if not model.states.has_symmetries_of(theirs):
        return False
    # Among the actions that it takes to be alike, a result's choice may vary from member to member.
    state = model.states.element(index)
    own = theirs.own_actions(state)
    alike = model.states.alike_actions(index)
    return all(
        alike.get(own[action]) == alike.get(own[first])
        for action, first in theirs.alike_actions(theirs.index(state)).items()
    )


def _entries_of_class(
    policy: Mapping[Any, Any], reader: PolicyReader, index: int
) -> list[tuple[Any, Any]]:
    if index in reader.named:
        return reader.named[index]
    if _default_of(policy) is None:
        raise no_action(reader.naming.label(index))
    raise InputError("A default action does not survive the reduction. Expand without symmetry.")


def _totals_by_outcome(model: Model, index: int, mixture: Mixture) -> dict[Hashable, Fraction]:
    """Return the probability of each set of actions that have the same outcomes by class."""
    alike = model.states.alike_actions(index)
    totals = defaultdict[Hashable, Fraction](Fraction)
    for choice, share in mixture:
        totals[alike[model.action(choice)]] += share
    return totals


def _check_even(model: Model, index: int, mixture: Mixture) -> None:
    alike = model.states.alike_actions(index)
    shares = dict(mixture)
    first_share: dict[Hashable, Number] = {}
    for choice in model.choices(index):
        share = shares.get(choice, 0)
        if first_share.setdefault(alike[model.action(choice)], share) != share:
            raise InputError(
                f"The policy is not symmetric: in {model.states.label(index)} it tells apart "
                "actions that the symmetries treat alike. Expand the task without symmetry."
            )


def _not_symmetric(model: Model, index: int) -> InputError:
    return InputError(
        "The policy is not symmetric: it treats the states in the class of "
        f"{model.states.label(index)} differently. Expand the task without symmetry."
    )
