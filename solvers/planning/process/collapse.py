"""Discount 1: what becomes of episodes that never end.

An endless episode settles in an *end component*, a set of states that some policy never leaves.
There it gains without limit, loses without limit, rests for free, or earns rewards that cancel.
The first two make values infinite. The others are collapsed, each to one state with all its exits.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import count
from typing import Any

import numpy as np

from solvers.numerics.searches import UNREACHABLE, StrongComponents, distances, places_in
from solvers.numerics.vectors import Numbers, largest
from solvers.planning.process import Process
from solvers.planning.process.backups import bellman_residual, improve
from solvers.planning.process.evaluation import evaluate
from solvers.planning.process.quotient import quotient
from solvers.planning.process.rewrites import from_pair_table, pair_table, shifted, with_exits
from solvers.planning.process.searches import (
    almost_surely_reaching,
    approach,
    end_components,
    links,
)
from solvers.planning.settings import NotCertified
from solvers.support.errors import InputError, listing
from solvers.support.numbers import Flags, Ints
from solvers.support.progress import report

ROUGH_STEPS = 0.1
"""The residual allowed when counting a policy's steps, which need be known only roughly."""
CLEAR_OF_REWARDS = 1000
"""A potential must be known this much better than the least reward, to tell a gain from none."""


@dataclass(frozen=True)
class Collapse:
    """A process in which every state can finish and not finishing loses, and the way back."""

    process: Process
    components: StrongComponents
    """The old strong components, which no link here leads back through."""
    node: Ints
    """By old state: its state here, whose value is less than its own by `potential`."""
    potential: Numbers
    origin: Ints
    """By pair: the old pair that it stands for."""
    infinite: Ints
    """By old state: 1 or −1 where its value is +inf or −inf, else 0."""
    gaining: Ints
    """A policy that earns +inf where that can be done."""
    resting: Ints
    """A policy that loops for free where that can be done."""
    merged: Flags
    """The old states of the end components where an endless policy breaks even."""
    within: Flags
    """The old pairs that move about those components."""
    always_finishes: bool
    """Whether no end component is left."""

    def lifted_policy(self, original: Process, policy: Ints, may_rest: Flags) -> Ints:
        """Return the policy of `original` that does what `policy` does here."""
        lifted = np.where(self.infinite < 0, np.int32(0), self.gaining)
        taken = np.zeros(len(self.within), bool)
        taken[self.origin[self.process.pairs(policy)]] = True
        exits = original.first_of(taken & ~self.within)
        has_exit = np.zeros(len(self.process), bool)
        has_exit[self.node[exits >= 0]] = True
        rests = may_rest & ~has_exit[self.node] & (self.infinite == 0)
        lifted[exits >= 0] = exits[exits >= 0]
        lifted[rests] = self.resting[rests]
        arrived = ~self.merged | (exits >= 0) | rests
        if not arrived.all():
            approach(original, self.within, arrived, lifted)
        return lifted


def collapse(
    process: Process,
    strong: StrongComponents,
    component: Ints,
    inside: Flags,
    label: Callable[[int], str],
) -> Collapse | None:
    """Return the collapse of `process`, given its end components and the pairs `inside` them.

    Its states come in the order of the `strong` components, which is the order to solve them in.
    Return None if every state can finish and not finishing loses, as it stands.
    """

    def ends_among(pairs: Flags) -> tuple[Ints, Flags]:
        return (component, inside) if (pairs == inside).all() else end_components(process, pairs)

    choices = process.choices()
    resting = process.first_of(ends_among(inside & process.reward_free[choices])[1])

    # A component that pays and never costs gains. With both signs, it takes a potential to tell.
    paying = process.first_of(inside & (process.reward > 0)[choices])
    costs = process.states_with(inside & (process.reward < 0)[choices])
    mixed = _sharing(component, paying >= 0) & _sharing(component, costs)
    gaining = np.where(mixed, np.int32(-1), paying)
    potential = process.zeros()
    shaped = process
    tight = (process.reward == 0)[choices]
    if mixed.any():
        mixed_pairs = process.by_pair(mixed)
        potential, margin = _find_potential(process, inside & mixed_pairs, component, gaining)
        shaped, errors = shifted(process, potential)
        shaped = replace(shaped, reward_error=shaped.reward_error + errors.max() + 2 * margin)
        tight = np.where(mixed_pairs, shaped.reward >= -2 * margin, tight)
    gains = _sharing(component, gaining >= 0)

    # The pairs that pay nothing beyond the potential make the cycles that break even.
    even_component, within = ends_among(inside & tight & process.by_pair(~gains))
    merged = even_component >= 0

    havens = process.terminal | (resting >= 0) | gains
    is_safe, safe = _sure_of_a_haven(process, component, havens)
    refuse_cancelling(merged & ~is_safe, label)
    infinite = -(~is_safe).astype(np.int8)
    if gains.any():
        approach(process, inside, gaining >= 0, gaining)
        unbounded = approach(process, safe, gains, gaining)
        _refuse_both_infinities(process, gains, unbounded, label)
        infinite += unbounded
    if not (merged.any() or infinite.any() or mixed.any()):
        return None

    finite = infinite == 0
    node = places_in(strong.order)[_representatives(even_component)]
    states = strong.order[finite[strong.order]]
    states = states[np.argsort(node[states], kind="stable")]
    stops = process.pairs(resting)
    allowed = (safe & ~within) | stops
    smaller, origin = quotient(shaped, states, node, len(process), allowed, stops, -potential)
    potential = potential * finite.astype(potential.dtype)
    within |= stops
    return Collapse(
        process=smaller,
        components=_after_the_end(strong),
        node=node,
        potential=potential,
        origin=origin,
        infinite=infinite,
        gaining=gaining,
        resting=resting,
        merged=merged,
        within=within,
        always_finishes=bool((inside == within).all()),
    )


def _sure_of_a_haven(process: Process, component: Ints, havens: Flags) -> tuple[Flags, Flags]:
    """Return the states that need not lose without limit, and the pairs that keep them so.

    From `havens` an episode can finish, rest or gain. If each end component has one, all can.
    """
    if (_sharing(component, havens) == (component >= 0)).all():
        return np.ones(len(process), bool), process.pairs()
    return almost_surely_reaching(process, havens)


def _after_the_end(strong: StrongComponents) -> StrongComponents:
    """Return the components once states are numbered in their order, and the end is added last."""
    count = len(strong.order)
    return StrongComponents(
        label=np.append(strong.label[strong.order] + 1, np.int32(0)),
        order=np.roll(np.arange(count + 1, dtype=np.int32), 1),
        first=np.append(np.int32(0), strong.first + 1),
    )


def refuse_cancelling(states: Flags, label: Callable[[int], str]) -> None:
    """Raise if there are `states`, where going round for ever gets ahead of the best total."""
    if states.any():
        raise InputError(
            f"The total reward is undefined at {_names(states, label)}: there is an endless cycle "
            "whose non-zero rewards cancel, and its running total can exceed every total that is "
            "defined. Use a discount below 1, or a horizon."
        )


def _refuse_both_infinities(
    process: Process, gains: Flags, unbounded: Flags, label: Callable[[int], str]
) -> None:
    """Raise where `gains` can be reached, but only at the risk of losing without limit."""
    torn = (distances(links(process), gains) < UNREACHABLE) & ~unbounded
    if torn.any():
        raise InputError(
            f"The total reward is undefined at {_names(torn, label)}: both +inf and -inf can be "
            "reached from there, by one policy. Use a discount below 1, or a horizon."
        )


def _names(states: Flags, label: Callable[[int], str]) -> str:
    return listing(label(int(state)) for state in np.flatnonzero(states))


def _sharing(component: Ints, states: Flags) -> Flags:
    """Flag the states that are in a component with one of `states`."""
    flagged = np.zeros(len(component) + 1, bool)
    flagged[component[states]] = True
    flagged[-1] = False
    return flagged[component]


def _representatives(component: Ints) -> Ints:
    """Return the first state of each state's component, or the state itself if it has none."""
    node = np.arange(len(component), dtype=np.int32)
    members = node[component >= 0]
    first = np.full(len(component), len(component), np.int32)
    np.minimum.at(first, component[members], members)
    node[members] = first[component[members]]
    return node


def _find_potential(
    process: Process, pairs: Flags, component: Ints, gaining: Ints
) -> tuple[Numbers, Any]:
    """Find which components with rewards of both signs can gain, by playing with a right to stop.

    A policy that improves on stopping and never stops must gain: its choices are written to
    `gaining`. Elsewhere the best total is a potential, under which no pair gains and the cycles
    that cancel pay nothing. Return the potential, and how far it may be from the truth.
    """
    states = np.flatnonzero(process.states_with(pairs))
    rows = with_exits(process, pair_table(process, pairs), states, process.zeros(len(states)))
    stopping = from_pair_table(process, rows)
    kept = np.flatnonzero(pairs)
    kept_before = np.searchsorted(kept, process.graph.first_pair[:-1])
    component = np.append(component, -1)
    policy = stopping.no_policy()
    policy[states] = np.diff(stopping.graph.first_pair)[states] - 1  # Each stops.
    values = stopping.zeros()
    margin: Any = 0
    for rounds in count(1):
        report("Weighing cycles", rounds)
        values = evaluate(stopping, policy, values, 0)
        if not stopping.exact:
            margin = _evaluation_error(stopping, policy, values)
        ahead = values.copy()
        gains = [improve(stopping, ahead, policy, margin, 1, back) for back in (False, True)]
        if not any(gains):
            break
        endless = distances(links(stopping, stopping.pairs(policy)), policy < 0) == UNREACHABLE
        found = np.flatnonzero(endless)
        gaining[found] = kept[kept_before[found] + policy[found]] - process.graph.first_pair[found]
        policy[_sharing(component, endless)] = -1
    return values[:-1], margin


def _evaluation_error(process: Process, policy: Ints, values: Numbers) -> float:
    """Return twice the most that `values` can be from those of `policy`."""
    counter = replace(process, reward=np.ones(len(process.reward)))
    steps = evaluate(counter, policy, process.zeros(), ROUGH_STEPS)
    backed_up = values.copy()
    bellman_residual(process, values, best=backed_up, ties=process.pairs(policy))
    residual = largest((backed_up - values)[policy >= 0]) + process.rounding_error(values)
    error = 2 * max(residual, process.precision * process.least_reward) * max(steps.max(), 1)
    if not error <= process.least_reward / CLEAR_OF_REWARDS:
        raise NotCertified(np.inf)
    return float(error)
