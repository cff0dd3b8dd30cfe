"""Discount 1: what becomes of episodes that never end.

An endless episode settles in an *end component*, a set of states that some policy never leaves.
There it gains without limit, loses without limit, rests for free, or earns rewards that cancel.
The first two make values infinite. The others are collapsed, each to one state with all its exits.
"""

from collections.abc import Callable
from dataclasses import replace
from itertools import count
from typing import Any, NamedTuple

import numpy as np

from solvers.numerics.searches import UNREACHABLE, distances
from solvers.numerics.vectors import Numbers, largest
from solvers.planning.certify import NotCertified
from solvers.planning.methods.policy_iteration import no_policy
from solvers.planning.process import Process
from solvers.planning.process.backups import bellman_residual, improve
from solvers.planning.process.evaluation import evaluate
from solvers.planning.process.rewrites import from_pair_table, pair_table, shifted, with_exits
from solvers.planning.process.searches import (
    almost_surely_reaching,
    approach,
    end_components,
    links,
)
from solvers.support.errors import InputError, listing
from solvers.support.numbers import Flags, Ints
from solvers.support.progress import report


class Collapse(NamedTuple):
    """A process in which every state can finish and not finishing loses, and the way back."""

    process: Process
    node: Ints
    """By old state: its state here, whose value is less than its own by `potential`."""
    potential: Numbers
    infinite: Ints
    """By old state: 1 or −1 where its value is +inf or −inf, else 0."""
    gaining: Ints
    """Picks that earn +inf, where the fate is 1."""
    resting: Ints
    """Picks that loop for free, or −1."""
    level: Flags
    """The states of components where an endless policy breaks even."""


def collapse(process: Process, label: Callable[[int], str]) -> Collapse | None:
    """Return the collapse of `process`, or None where every policy finishes."""
    component, inside = end_components(process, process.pairs())
    if not inside.any():
        return None
    choices = process.choices()
    resting = process.first_of(end_components(process, inside & process.reward_free[choices])[1])
    paying = process.first_of(inside & (process.reward > 0)[choices])
    costing = process.first_of(inside & (process.reward < 0)[choices])
    mixed = _sharing(component, paying >= 0) & _sharing(component, costing >= 0)
    policy, potential, flat = np.where(mixed, np.int32(-1), paying), process.zeros(), process
    tight = (process.reward == 0)[choices]
    if mixed.any():
        potential, margin = _find_potential(
            process, inside & process.by_pair(mixed), component, policy
        )
        flat, doubt = shifted(process, potential)
        flat = replace(flat, reward_error=flat.reward_error + doubt.max() + 2 * margin)
        tight = np.where(process.by_pair(mixed), flat.reward >= -2 * margin, tight)
    gains = _sharing(component, policy >= 0)
    level, within = end_components(process, inside & tight & process.by_pair(~gains))

    defined, safe = almost_surely_reaching(process, process.terminal | (resting >= 0) | gains)
    refuse_cancelling((level >= 0) & ~defined, label)
    approach(process, inside, policy >= 0, policy)
    lucky = approach(process, safe, gains, policy)
    if (torn := (distances(links(process), gains) < UNREACHABLE) & ~lucky).any():
        raise InputError(
            f"The total reward is undefined at {_names(torn, label)}: both +inf and -inf can be "
            "reached from there, by one policy. Use a discount below 1, or a horizon."
        )

    finite, node = defined & ~lucky, np.arange(len(process) + 1)
    members = np.flatnonzero(level >= 0)
    _, first, place = np.unique(level[members], return_index=True, return_inverse=True)
    node[members] = members[first][place]
    rows = pair_table(flat, safe & ~within & process.by_pair(finite))
    stops = np.flatnonzero(finite & (resting >= 0))
    rows = with_exits(process, rows, stops, -potential[stops])
    rows = rows._replace(owner=node[rows.owner], target=node[rows.target])
    infinite = lucky.astype(np.int8) - ~defined
    smaller = from_pair_table(replace(process, reward_error=flat.reward_error), rows)
    potential = potential * finite.astype(potential.dtype)
    return Collapse(smaller, node[:-1], potential, infinite, policy, resting, level >= 0)


def refuse_cancelling(states: Flags, label: Callable[[int], str]) -> None:
    """Raise if there are `states`, where going round for ever gets ahead of the best total."""
    if states.any():
        raise InputError(
            f"The total reward is undefined at {_names(states, label)}: there is an endless cycle "
            "whose non-zero rewards cancel, and its running total can exceed every total that is "
            "defined. Use a discount below 1, or a horizon."
        )


def _names(states: Flags, label: Callable[[int], str]) -> str:
    return listing(map(label, np.flatnonzero(states)[:20].tolist()))


def _sharing(component: Ints, states: Flags) -> Flags:
    """Flag the states that are in a component with one of `states`."""
    return np.isin(component, component[states])


def _find_potential(
    process: Process, pairs: Flags, component: Ints, gaining: Ints
) -> tuple[Numbers, Any]:
    """Find which components with rewards of both signs can gain, by playing with a right to stop.

    A policy that improves on stopping and never stops must gain: its picks are written to
    `gaining`. Elsewhere the best total is a potential, under which no pair gains and the cycles
    that cancel pay nothing. Return the potential, and how far it may be from the truth.
    """
    states, kept = np.flatnonzero(process.first_of(pairs) >= 0), np.flatnonzero(pairs)
    rows = with_exits(process, pair_table(process, pairs), states, process.zeros(len(states)))
    game = from_pair_table(process, rows)
    timer = replace(game, reward=game.reward * 0 + 1)
    before = np.searchsorted(kept, process.graph.first_pair[:-1])
    component, policy = np.append(component, -1), no_policy(game)
    policy[states] = np.diff(game.graph.first_pair)[states] - 1
    values, steps = game.zeros(), game.zeros()
    margin: Any = 0
    least = abs(game.reward[game.reward != 0]).min()
    for rounds in count(1):
        report("Weighing cycles", rounds)
        values = evaluate(game, policy, values, 0)
        if not game.exact:
            steps = evaluate(timer, policy, steps, 0.1)
            backed = values.copy()
            bellman_residual(game, values, best=backed, ties=game.pairs(policy))
            residual = largest((backed - values)[policy >= 0]) + game.rounding_error(values)
            margin = 2 * max(residual, game.precision * least) * max(steps.max(), 1)
            if not margin <= least / 1000:
                raise NotCertified(np.inf)
        ahead = values.copy()
        if not max(improve(game, ahead, policy, margin, 1, back) for back in (False, True)):
            break
        endless = distances(links(game, game.pairs(policy)), policy < 0) == UNREACHABLE
        found = np.flatnonzero(endless)
        gaining[found] = kept[before[found] + policy[found]] - process.graph.first_pair[found]
        policy[_sharing(component, endless)] = -1
    return values[:-1], margin
