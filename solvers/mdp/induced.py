"""The models that a policy induces, by merging the choices that it mixes."""

from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from solvers.mdp.mixtures import Policy, epsilon_soft, even_mixtures
from solvers.mdp.model import AGENT, OPPONENT, Model, Rules, offsets, spans
from solvers.support.lazy import Later
from solvers.support.numbers import Flags, Floats, Ints, Number

__all__ = ["follow", "soften"]


def follow(model: Model, policy: Policy) -> Model:
    """Return the model in which the agent and chance each have one choice: their mixture.

    The opponent keeps its choices. Each mixture of `policy` becomes a rule.
    """
    rules = model.rules
    turn = rules.turn[policy.rule]
    is_opponent = turn == OPPONENT
    sizes = np.where(is_opponent, np.diff(rules.first_choice)[policy.rule], np.diff(policy.first))

    # A part is one of the old choices. Each of the opponent's opens a new choice of its own.
    is_mixed = np.repeat(~is_opponent, sizes)
    part_choice = spans(rules.first_choice[policy.rule], sizes)
    part_choice[is_mixed] = policy.choice
    opens_choice = ~is_mixed
    opens_choice[offsets(sizes)[:-1][sizes > 0]] = True

    lengths = np.diff(rules.first_outcome)[part_choice]
    outcome = spans(rules.first_outcome[part_choice], lengths)
    part = np.repeat(np.arange(len(part_choice)), lengths)
    new_choice = (np.cumsum(opens_choice) - 1)[part]
    order, is_distinct = _group_equal_outcomes(model, outcome, new_choice)
    merger = _Merger(model, policy, is_mixed, outcome[order], part[order], is_distinct)
    kept = merger.outcome[is_distinct]

    random_rewards = model.random_rewards
    if random_rewards is not None:
        random_rewards = random_rewards._replace(by_outcome=random_rewards.by_outcome[kept])
    return replace(
        model,
        rule=policy.mixture,
        direct=False,
        rules=Rules(
            turn=turn,
            first_choice=offsets(np.where(is_opponent, sizes, sizes > 0)),
            action=rules.action[part_choice[opens_choice]],
            first_outcome=offsets(np.bincount(new_choice[is_distinct])),
            slot=rules.slot[kept],
            probability=merger.probabilities(),
            reward=rules.reward[kept],
        ),
        given_probability=Later(merger.exact_probabilities),
        given_reward=Later(merger.exact_rewards),
        random_rewards=random_rewards,
    )


def soften(model: Model, epsilon: Number) -> Model:
    """Return the model in which a share `epsilon` of the agent's actions are drawn uniformly."""
    if not epsilon:
        return model
    rules = model.rules
    choices = np.arange(len(rules.action))
    rule = np.repeat(np.arange(len(rules.turn)), np.diff(rules.first_choice))
    # Each choice becomes a mixture. Only the agent's take in any others.
    is_agent = rules.turn[rule] == AGENT
    own = choices[is_agent]
    soft = epsilon_soft(model, even_mixtures(own, rule[own], own, np.ones_like(own)), epsilon)
    sizes = np.ones_like(choices)
    sizes[own] = np.diff(soft.first)
    in_soft = np.repeat(is_agent, sizes)
    mixtures = Policy(
        mixture=model.rule,
        rule=rule,
        first=offsets(sizes),
        choice=spans(np.where(is_agent, rules.first_choice[rule], choices), sizes),
        weight=_ones_but(in_soft, soft.weight),
        given=Later(lambda: _ones_but(in_soft, soft.exact_weights())),
    )
    all_agent = rules._replace(turn=np.full_like(rules.turn, AGENT))
    mixed = follow(replace(model, rules=all_agent), mixtures)
    regrouped = mixed.rules._replace(
        turn=rules.turn, first_choice=rules.first_choice, action=rules.action
    )
    return replace(mixed, rules=regrouped)


def _ones_but(places: Flags, weights: NDArray[Any]) -> NDArray[Any]:
    """Return `weights` at the flagged places, and 1 at the others."""
    filled = np.ones(len(places), weights.dtype)
    filled[places] = weights
    return filled


def _group_equal_outcomes(model: Model, outcome: Ints, choice: Ints) -> tuple[Ints | slice, Flags]:
    """Return an order that puts a choice's equal outcomes together, and flag the first of each."""
    rules = model.rules
    is_distinct = np.ones(len(outcome), bool)
    if len(rules.turn) >= len(model):  # Only shared rules are likely to name a slot twice.
        return slice(None), is_distinct
    keys = [rules.reward[outcome], rules.slot[outcome], choice]
    if model.random_rewards is not None:
        keys.insert(0, model.random_rewards.by_outcome[outcome])
    order = np.lexsort(keys)
    is_distinct[1:] = np.any([np.diff(key[order]) != 0 for key in keys], axis=0)
    return order, is_distinct


@dataclass(frozen=True)
class _Merger:
    """Adds up the runs of equal outcomes in the new choices."""

    model: Model
    policy: Policy
    is_mixed: Flags
    """By part: whether the policy gives it a weight."""
    outcome: Ints
    part: Ints
    """The part that each of `outcome` comes from."""
    is_distinct: Flags
    """Flags the first outcome of each run."""

    def probabilities(self) -> Floats:
        # Added up in extra digits, so that equal sums come out equal.
        weights = _ones_but(self.is_mixed, self.policy.weight).astype(np.longdouble)
        shares = self.model.rules.probability[self.outcome] * weights[self.part]
        return self._totals(shares).astype(float)

    def exact_probabilities(self) -> NDArray[Any]:
        return self._totals(self._exact_shares())

    def exact_rewards(self) -> NDArray[Any]:
        rewards = np.array(self.model.exact_rewards())[self.outcome]
        run = np.cumsum(self.is_distinct) - 1
        leading: NDArray[Any] = rewards[self.is_distinct]
        if (rewards == leading[run]).all():
            return leading
        shares = self._exact_shares()  # Some rewards of a run are equal only as floats.
        return np.asarray(self._totals(shares * rewards) / self._totals(shares))

    def _exact_shares(self) -> NDArray[Any]:
        weights = _ones_but(self.is_mixed, self.policy.exact_weights())
        probabilities: list[Fraction] = self.model.exact_probabilities()
        return np.asarray(np.array(probabilities)[self.outcome] * weights[self.part])

    def _totals(self, shares: NDArray[Any]) -> NDArray[Any]:
        return np.add.reduceat(shares, np.flatnonzero(self.is_distinct))
