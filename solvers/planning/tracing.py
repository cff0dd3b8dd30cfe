"""The rounds of an iteration, as a user reads them. Each says only what it knows."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from solvers.mdp.mixtures import Policy
from solvers.mdp.model import AGENT, Model
from solvers.mdp.states import States
from solvers.numerics.vectors import Numbers
from solvers.planning.solution import Solution
from solvers.support.numbers import Number, fraction

__all__ = ["Round"]


@dataclass(frozen=True, repr=False, eq=False)
class Round:
    """The values and the policy after one round of an iteration.

    The policy is the one that was evaluated. Value iteration has none, so there it shares each
    state's probability among the actions that are best under this round's values.
    """

    number: int
    """How many rounds came before it or, under a horizon, how many steps are left."""
    _view: Solution
    """The round's values, to look one step ahead from."""
    _evaluated: Policy | None = None
    _epsilon: Number = 0

    def __repr__(self) -> str:
        return f"<Round {self.number} for {len(self.values):,} states>"

    @property
    def model(self) -> Model:
        return self._view.model

    @property
    def states(self) -> States:
        return self._view.states

    @property
    def values(self) -> Numbers:
        """By state, in the graph's node order."""
        return self._view.values

    @property
    def policy(self) -> Sequence[dict[Hashable, Any]]:
        """By state, `actions_at`."""
        return _RoundPolicy(self)

    def value(self, state: Any) -> Any:
        """Return the value of `state` in this round."""
        return self.values.item(self.states.index(state))

    def actions(self, state: Any) -> dict[Hashable, Any]:
        """Return the probability of each action that this round's policy takes in `state`."""
        own = self.states.own_actions(state)
        shares = self.actions_at(self.states.index(state))
        return {own[action]: share for action, share in shares.items()}

    def action_values_at(self, index: int) -> dict[Hashable, Any]:
        """Return the value of each action of state number `index`, under this round's values."""
        return self._view.action_values_at(index)

    def actions_at(self, index: int) -> dict[Hashable, Any]:
        """Do as `actions` for state number `index`. It is empty where the agent does not choose."""
        if self.model.turn[index] != AGENT:
            return {}
        kind = fraction if self.values.dtype == object else float
        return {action: kind(share) for action, share in self._shares(index).items() if share}

    def _shares(self, index: int) -> dict[Hashable, Number]:
        policy = self._evaluated
        if policy is None:
            best = self._view.tied_actions_at(index)
            actions = [self.model.action(choice) for choice in self.model.choices(index)]
            epsilon = fraction(self._epsilon)
            greedy = (1 - epsilon) * Fraction(1, max(len(best), 1))
            return {each: epsilon / len(actions) + greedy * (each in best) for each in actions}
        weights = policy.given if self.values.dtype == object and policy.given else policy.weight
        mixture = policy.mixture[index]
        entries = range(policy.first[mixture], policy.first[mixture + 1])
        return {self.model.action(policy.choice[each]): weights[each] for each in entries}


@dataclass(frozen=True, repr=False)
class _RoundPolicy(Sequence[dict[Hashable, Any]]):
    round: Round

    def __len__(self) -> int:
        return len(self.round.values)

    def __getitem__(self, index: Any) -> Any:
        indices = range(len(self))[index]
        if isinstance(indices, range):
            return [self.round.actions_at(each) for each in indices]
        return self.round.actions_at(indices)
