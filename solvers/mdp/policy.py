"""Policies: reading one in any form that users give, and the process that following it makes."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from solvers.mdp.model import AGENT, CHANCE, OPPONENT, Model, Rules, offsets, spans
from solvers.mdp.result import Result
from solvers.mdp.states import Classes, Listed
from solvers.support.errors import InputError, listing, shorten, unknown
from solvers.support.lazy import Later
from solvers.support.numbers import Floats, Ints, Number, distribution, fraction

__all__ = ["Policy", "follow", "from_picks", "likeliest_picks", "read_policy", "soften"]

Mixture = tuple[tuple[int, Fraction], ...]
"""Choices and their probabilities."""
_CERTAIN = Fraction(1)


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


def read_policy(model: Model, policy: Any, epsilon: Number | None = None) -> Policy:
    """Return `policy` checked against `model`, with a share `epsilon` of uniform play.

    It is "uniform", a result, a mapping from the agent's states to an action or to
    {action: probability}, a function of the element that returns one of those, or the name of
    the one action to take everywhere. A result has its own `epsilon`, unless one is given.
    """
    if isinstance(policy, Result):
        share = policy.epsilon if epsilon is None else epsilon
        return from_picks(model, _picks_of(model, policy), share)
    if epsilon:
        return _softer(model, read_policy(model, policy), fraction(epsilon))
    if isinstance(policy, Policy):
        return policy
    if isinstance(policy, Mapping):
        return _from_mapping(model, policy)
    if callable(policy):
        return _from_function(model, policy)
    if policy is None or (isinstance(policy, str) and policy == "uniform"):
        return _mixed(model, model.rule, np.arange(len(model.rules.turn)), None, 0)
    if isinstance(policy, str):
        if policy not in model.actions:
            raise unknown("policy", policy, ["uniform", *model.actions])
        return _from_function(model, lambda _: policy)
    raise not_a_policy(policy)


def not_a_policy(policy: Any) -> InputError:
    """Return the error for something that is none of the forms of a policy."""
    return InputError(
        'A policy is "uniform", a result, a mapping from states to actions or a function, '
        f"not {shorten(repr(policy))}."
    )


def no_action(states: str) -> InputError:
    """Return the error for a policy that leaves out some of the agent's states."""
    return InputError(f"The policy has no action for {states}.")


def from_picks(model: Model, picks: Ints, epsilon: Number = 0) -> Policy:
    """Return the policy that takes choice number `picks[state]`, or with chance `epsilon` any."""
    rules, choices = model.rules, len(model.rules.action)
    # A mixture is known by its choice or, where the agent does not choose, by its rule.
    code = np.where(
        model.turn == AGENT, rules.first_choice[model.rule] + picks, choices + model.rule
    )
    used = np.zeros(choices + len(rules.turn), bool)
    used[code] = True
    codes = np.flatnonzero(used)
    picked = codes < choices
    rule = np.where(
        picked, np.searchsorted(rules.first_choice, codes, "right") - 1, codes - choices
    )
    mixture = (np.cumsum(used, dtype=np.int32) - 1)[code]
    return _mixed(model, mixture, rule, np.where(picked, codes, -1), epsilon)


def likeliest_picks(model: Model, policy: Policy) -> Ints:
    """Return the place of each agent's state's one likeliest choice, and −1 where there is none."""
    sizes = np.diff(policy.first)
    owner, most = np.repeat(np.arange(len(sizes)), sizes), np.zeros(len(sizes))
    np.maximum.at(most, owner, policy.weight)
    likeliest, picks = policy.weight == most[owner], np.full(len(sizes), -1, np.int32)
    places = policy.choice - model.rules.first_choice[policy.rule[owner]]
    picks[owner[likeliest]] = places[likeliest]
    alone = np.bincount(owner[likeliest], minlength=len(sizes)) == 1
    return np.where(alone & (model.rules.turn[policy.rule] == AGENT), picks, -1)[policy.mixture]


def soften(model: Model, epsilon: Number) -> Model:
    """Return the model in which a share `epsilon` of the agent's actions are drawn uniformly."""
    if not epsilon:
        return model
    rules = model.rules
    rule = np.repeat(np.arange(len(rules.turn)), np.diff(rules.first_choice))
    # One mixture for each choice, followed as if it were a rule of the agent's.
    mixtures = _mixed(model, model.rule, rule, np.arange(len(rule)), epsilon)
    as_agent = rules._replace(turn=np.full_like(rules.turn, AGENT))
    mixed = follow(replace(model, rules=as_agent), mixtures)
    names = ("turn", "first_choice", "action")
    return replace(mixed, rules=mixed.rules._replace(**{key: getattr(rules, key) for key in names}))


def follow(model: Model, policy: Policy) -> Model:
    """Return the process in which the agent and chance each have one choice: their mixture."""
    rules = model.rules
    turn = rules.turn[policy.rule]
    free = turn == OPPONENT
    sizes = np.where(free, np.diff(rules.first_choice)[policy.rule], np.diff(policy.first))
    # A part is one of the old choices; the opponent's stay apart, and the others are merged.
    part_is_free = np.repeat(free, sizes)
    part_choice = spans(rules.first_choice[policy.rule], sizes)
    part_choice[~part_is_free] = policy.choice
    part_weight = np.ones(len(part_choice))
    part_weight[~part_is_free] = policy.weight
    opens = part_is_free.copy()
    opens[offsets(sizes)[:-1][sizes > 0]] = True

    lengths = np.diff(rules.first_outcome)[part_choice]
    outcome = spans(rules.first_outcome[part_choice], lengths)
    part = np.repeat(np.arange(len(part_choice)), lengths)
    choice = (np.cumsum(opens) - 1)[part]
    distinct = np.ones(len(outcome), bool)
    if len(rules.turn) < len(model):  # Only shared rules are likely to name a slot twice.
        order = np.lexsort((rules.reward[outcome], rules.slot[outcome], choice))
        outcome, part = outcome[order], part[order]
        keys = [choice, rules.slot[outcome], rules.reward[outcome]]
        distinct[1:] = np.any([key[1:] != key[:-1] for key in keys], axis=0)
    merged, kept = np.cumsum(distinct) - 1, outcome[distinct]

    def exact_shares() -> Any:
        weights = np.full(len(part_choice), Fraction(1))
        weights[~part_is_free] = _exact_weights(policy)
        return np.array(model.exact_probabilities())[outcome] * weights[part]

    def total(shares: Any) -> Any:
        return np.add.reduceat(shares, np.flatnonzero(distinct))

    def exact_rewards() -> Any:
        rewards = np.array(model.exact_rewards())[outcome]
        if (rewards == rewards[distinct][merged]).all():
            return rewards[distinct]
        return total(exact_shares() * rewards) / total(exact_shares())  # Equal only as floats.

    # Added up in extra digits, so that equal sums come out equal.
    probability = total(rules.probability[outcome] * part_weight[part].astype(np.longdouble))
    return replace(
        model,
        rule=policy.mixture,
        direct=False,
        rules=Rules(
            turn,
            offsets(np.where(free, sizes, sizes > 0)),
            rules.action[part_choice[opens]],
            offsets(np.bincount(choice[distinct])),
            rules.slot[kept],
            probability.astype(float),
            rules.reward[kept],
        ),
        given_probability=Later(lambda: total(exact_shares())),
        given_reward=Later(exact_rewards),
    )


def _mixed(model: Model, mixture: Ints, rule: Ints, pick: Ints | None, epsilon: Number) -> Policy:
    """Return the policy whose mixtures are ε-greedy for `pick`, or uniform where that is −1."""
    rules = model.rules
    pick = np.full(len(rule), -1) if pick is None else pick
    open_count = np.where(rules.turn[rule] == OPPONENT, 0, np.diff(rules.first_choice)[rule])
    alone = (pick >= 0) & ((epsilon == 0) | (rules.turn[rule] != AGENT))
    sizes = np.where(alone, 1, open_count)
    choice = spans(np.where(alone, pick, rules.first_choice[rule]), sizes)
    greedy = np.repeat(pick, sizes)
    # Each weight follows from the size of its mixture, and from being picked or passed over.
    code = 3 * np.repeat(sizes, sizes) + (greedy >= 0) + (greedy == choice)
    soft = fraction(epsilon)
    exact = np.zeros(code.max(initial=0) + 1, object)
    for each in np.flatnonzero(np.bincount(code)).tolist():
        share = Fraction(1, each // 3)
        exact[each] = (share, soft * share, soft * share + 1 - soft)[each % 3]
    weight, given = exact.astype(float)[code], Later(lambda: exact[code])
    return Policy(mixture, rule.astype(np.int32), offsets(sizes), choice, weight, given)


def _softer(model: Model, policy: Policy, epsilon: Fraction) -> Policy:
    uniform = _mixed(model, policy.mixture, policy.rule, None, 0)
    shift = uniform.first[:-1] - model.rules.first_choice[policy.rule]
    places = policy.choice + np.repeat(shift, np.diff(policy.first))
    weight = uniform.weight * float(epsilon)
    weight[places] += policy.weight * float(1 - epsilon)

    def exact() -> Any:
        shares = _exact_weights(uniform) * epsilon
        shares[places] += _exact_weights(policy) * (1 - epsilon)
        return shares

    return uniform._replace(weight=weight, given=Later(exact))


def _exact_weights(policy: Policy) -> Any:
    return np.array([*map(fraction, policy.given or policy.weight.tolist())], object)


def _picks_of(model: Model, result: Result) -> Ints:
    own = result.model
    if own is not None and own.neighbours is model.neighbours and own.rules is model.rules:
        picks = result.picks()
        for index in np.flatnonzero((picks < 0) & (model.turn == AGENT)):
            raise no_action(model.states.label(int(index)))
        return picks
    # A copy of a Cayley graph has other nodes than the original has elements, but the same labels.
    by_label = sum(isinstance(s, Listed) and bool(s.labels) for s in (model.states, result.states))
    if isinstance(model.states, Classes) and not isinstance(result.states, Classes):
        policy = _from_function(model, result.action)
    else:
        name = model.states.label if by_label == 1 else model.states.element
        policy = _tabulate(model, lambda index: _mixture(model, index, result.action(name(index))))
    return likeliest_picks(model, policy)


def _from_mapping(model: Model, policy: Mapping[Any, Any]) -> Policy:
    states = model.states
    mixtures: dict[int, Mixture] = {}
    for state, entry in policy.items():
        index = states.index(state)
        if model.turn[index] == AGENT:
            mixture = _mixture(model, index, entry, state)
            if (known := mixtures.setdefault(index, mixture)) != mixture:
                _check_alike(model, index, {known, mixture})
    if missing := [i for i in np.flatnonzero(model.turn == AGENT).tolist() if i not in mixtures]:
        if not isinstance(policy, defaultdict) or policy.default_factory is None:
            raise no_action(listing(map(states.label, missing)))
        if isinstance(states, Classes):
            raise InputError("A default action does not survive the reduction by symmetry.")
        mixtures |= {i: _mixture(model, i, policy.default_factory()) for i in missing}
    return _tabulate(model, mixtures.__getitem__)


def _from_function(model: Model, policy: Callable[[Any], Any]) -> Policy:
    states = model.states

    def mixture(index: int) -> Mixture:
        if not isinstance(states, Classes):
            return _mixture(model, index, policy(states.element(index)))
        found = {_mixture(model, index, policy(each), each) for each in states.members(index)}
        if len(found) > 1:
            _check_alike(model, index, found)
        return min(found)

    return _tabulate(model, mixture)


def _check_alike(model: Model, index: int, mixtures: set[Mixture]) -> None:
    """Raise unless these mixtures, given for one state or class, come to the same."""
    label = model.states.label(index)
    if not isinstance(model.states, Classes):
        raise InputError(f"The policy names state {label} twice, with different actions.")
    alike, merged = model.states.alike_actions(index), []
    for mixture in mixtures:
        shares = defaultdict[Hashable, Fraction](Fraction)
        for choice, share in mixture:
            shares[alike[model.action(choice)]] += share
        merged.append(shares)
    if any(shares != merged[0] for shares in merged):
        raise InputError(
            f"The policy is not symmetric: it treats the states in the class of {label} "
            "differently. Expand the task without symmetry."
        )


def _mixture(model: Model, index: int, entry: Any, member: Any = None) -> Mixture:
    """Return the mixture for one state's action or {action: probability}."""
    choices: dict[Hashable, int] = {model.action(each): each for each in model.choices(index)}
    if isinstance(model.states, Classes) and member is not None:
        choices = {own: choices[each] for each, own in model.states.own_actions(member).items()}

    def choose(action: Any) -> int:
        if not isinstance(action, Hashable) or action not in choices:
            action = model.states.action(action)
        if not isinstance(action, Hashable) or action not in choices:
            where = f"the policy at state {model.states.label(index)}"
            raise unknown("action", action, choices, where)
        return choices[action]

    if not isinstance(entry, Mapping):
        return ((choose(entry), _CERTAIN),)
    shares = distribution(list(entry.values()), f"the policy at {model.states.label(index)}")
    pairs = zip(entry, shares, strict=True)
    return tuple(
        sorted((choose(a), share) for a, share in pairs if share or a not in model.actions)
    )


def _tabulate(model: Model, mixture_at: Callable[[int], Mixture]) -> Policy:
    numbers: dict[tuple[int, Mixture], int] = {}
    mixture = np.empty(len(model), np.int32)
    turns = model.turn.tolist()
    for index, rule in enumerate(model.rule.tolist()):
        row = mixture_at(index) if turns[index] == AGENT else ()
        mixture[index] = numbers.setdefault((rule, row), len(numbers))
    rows = []
    for rule, row in numbers:
        choices = range(*model.rules.first_choice[rule : rule + 2])
        if model.rules.turn[rule] == CHANCE:
            row = tuple((choice, Fraction(1, len(choices))) for choice in choices)
        rows.append(row)
    given = [weight for row in rows for _, weight in row]
    return Policy(
        mixture,
        np.array([rule for rule, _ in numbers], np.int32),
        offsets([len(row) for row in rows]),
        np.array([choice for row in rows for choice, _ in row], np.int64),
        np.array(given, float),
        given,
    )
