"""A policy as arrays, checked against one model: a mixture of choices for each state."""

from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from solvers.mdp.model import AGENT, CHANCE, OPPONENT, Model, offsets, spans
from solvers.support.lazy import Later
from solvers.support.numbers import Floats, Ints, Number, fraction

__all__ = [
    "Policy",
    "deterministic_policy",
    "epsilon_soft",
    "likeliest_choices",
    "tabulated_policy",
    "uniform_policy",
]

Mixture = tuple[tuple[int, Fraction], ...]
"""Choices and their probabilities."""


class Policy(NamedTuple):
    """A mixture of choices for each state. States with one rule may share a mixture.

    Chance's mixtures are uniform; those of the opponent and of terminal states are empty.
    """

    mixture: Ints
    """int32, by state."""
    rule: Ints
    """int32, by mixture: the rule whose choices it mixes."""
    first: Ints
    """int64: mixture m has the entries first[m] … first[m + 1] − 1."""
    choice: Ints
    """int64, by entry."""
    weight: Floats
    """By entry: positive."""
    given: Sequence[Number] | None
    """By entry: the exact weight."""

    def exact_weights(self) -> NDArray[Any]:
        """Return the weight of each entry as a fraction."""
        weights = self.given or self.weight.tolist()
        return np.array([fraction(weight) for weight in weights], object)


def uniform_policy(model: Model) -> Policy:
    """Return the policy that takes each open action with equal probability."""
    return _uniform(model, model.rule, np.arange(len(model.rules.turn)))


def deterministic_policy(model: Model, local_choices: Ints, epsilon: Number = 0) -> Policy:
    """Return the policy that takes each state's choice number `local_choices[state]`.

    With probability `epsilon` it takes any open action instead.
    """
    rules = model.rules
    choice_count = len(rules.action)
    # A mixture is known by its choice or, where the agent does not choose, by its rule.
    chosen = rules.first_choice[model.rule] + local_choices
    key = np.where(model.turn == AGENT, chosen, choice_count + model.rule)
    used = np.zeros(choice_count + len(rules.turn), bool)
    used[key] = True
    keys = np.flatnonzero(used)
    mixture = (np.cumsum(used, dtype=np.int32) - 1)[key]

    is_choice = keys < choice_count
    rule_of_choice = np.searchsorted(rules.first_choice, keys, "right") - 1
    rule = np.where(is_choice, rule_of_choice, keys - choice_count)
    sizes = np.where(is_choice, 1, _mixed_choice_counts(model, rule))
    first_choice = np.where(is_choice, keys, rules.first_choice[rule])
    return epsilon_soft(model, even_mixtures(mixture, rule, first_choice, sizes), epsilon)


def tabulated_policy(model: Model, mixture_at: Callable[[int], Mixture]) -> Policy:
    """Return the policy that has the mixture `mixture_at(state)` in each state of the agent."""
    numbers: dict[tuple[int, Mixture], int] = {}
    mixture = np.empty(len(model), np.int32)
    turns = model.turn.tolist()
    for state, rule in enumerate(model.rule.tolist()):
        row = mixture_at(state) if turns[state] == AGENT else ()
        mixture[state] = numbers.setdefault((rule, row), len(numbers))
    rows = []
    for rule, row in numbers:
        if model.rules.turn[rule] == CHANCE:
            choices = range(*model.rules.first_choice[rule : rule + 2])
            row = tuple((choice, Fraction(1, len(choices))) for choice in choices)
        rows.append(row)
    given = [weight for row in rows for _, weight in row]
    return Policy(
        mixture=mixture,
        rule=np.array([rule for rule, _ in numbers], np.int32),
        first=offsets([len(row) for row in rows]),
        choice=np.array([choice for row in rows for choice, _ in row], np.int64),
        weight=np.array(given, float),
        given=given,
    )


def epsilon_soft(model: Model, policy: Policy, epsilon: Number) -> Policy:
    """Return the policy that plays uniformly with probability `epsilon`, and else as `policy`."""
    if not epsilon:
        return policy
    share = fraction(epsilon)
    uniform = _uniform(model, policy.mixture, policy.rule)
    shift = uniform.first[:-1] - model.rules.first_choice[policy.rule]
    places = policy.choice + np.repeat(shift, np.diff(policy.first))
    weight = uniform.weight * float(share)
    weight[places] += policy.weight * float(1 - share)

    def exact_weights() -> NDArray[Any]:
        weights = uniform.exact_weights()
        weights *= share
        weights[places] += policy.exact_weights() * (1 - share)
        return weights

    return uniform._replace(weight=weight, given=Later(exact_weights))


def likeliest_choices(model: Model, policy: Policy) -> Ints:
    """Return the place of each state's likeliest choice among its own.

    That is −1 where several are equally likely, or where it is not the agent's turn.
    """
    count = len(policy.rule)
    owner = np.repeat(np.arange(count), np.diff(policy.first))
    greatest = np.zeros(count)
    np.maximum.at(greatest, owner, policy.weight)
    is_likeliest = policy.weight == greatest[owner]

    places = policy.choice - model.rules.first_choice[policy.rule[owner]]
    likeliest = np.full(count, -1, np.int32)
    likeliest[owner[is_likeliest]] = places[is_likeliest]
    is_tied = np.bincount(owner[is_likeliest], minlength=count) > 1
    likeliest[is_tied | (model.rules.turn[policy.rule] != AGENT)] = -1
    return likeliest[policy.mixture]


def even_mixtures(mixture: Ints, rule: Ints, first_choice: Ints, sizes: Ints) -> Policy:
    """Return the policy whose mixture m is uniform on `sizes[m]` choices from `first_choice[m]`."""
    denominators = np.repeat(sizes, sizes)
    return Policy(
        mixture=mixture,
        rule=rule.astype(np.int32),
        first=offsets(sizes),
        choice=spans(first_choice, sizes),
        weight=1 / denominators,
        given=Later(lambda: [Fraction(1, size) for size in denominators.tolist()]),
    )


def _uniform(model: Model, mixture: Ints, rule: Ints) -> Policy:
    sizes = _mixed_choice_counts(model, rule)
    return even_mixtures(mixture, rule, model.rules.first_choice[rule], sizes)


def _mixed_choice_counts(model: Model, rule: Ints) -> Ints:
    """Return how many choices each of these rules has, but none for the opponent's."""
    rules = model.rules
    return np.where(rules.turn[rule] == OPPONENT, 0, np.diff(rules.first_choice)[rule])
