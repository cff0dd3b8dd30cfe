"""Bounds by induction, where nothing limits the steps beforehand.

Start a little above the values, and sweep. Wherever a backup would raise this upper bound, raise
it a little further than that, until a whole sweep finds nothing to raise. That sweep is the proof,
as in optimistic value iteration (Hartmanns and Kaminski, 2020). Lowering the bound where a backup
allows it spoils no earlier check, and passes room on to the states that need it. The lower bound
is found alike, and the choices that hold it up are a policy that earns it.

The little more is a bonus on every step, and on a plateau of equal values the agent could dawdle
almost for ever to collect it. But a free move is worth no more than the best of its outcomes,
with no rounding at all. Capping it there makes the plateau flat, and the bonus stops.

Where sweeps are slow, policy iteration guesses the bound. If that runs away on a plateau, sweeps go
on, and the plateaus are levelled between them. Neither is trusted: only the last sweep is a proof.
"""

from dataclasses import dataclass
from math import inf, log
from typing import Any, NamedTuple

import numpy as np

from solvers.numerics.searches import StrongComponents
from solvers.numerics.vectors import TINY, UNDERFLOW, Margin, largest
from solvers.planning.certificate.tolerance import negligible_value
from solvers.planning.methods.components import block_from, steps_in_a_call, sweeps_before_look
from solvers.planning.methods.policy_iteration import block_policy, policy_rounds
from solvers.planning.methods.shape import Shape
from solvers.planning.process import Coefficients, Process, Transitions
from solvers.planning.process.backups import ONE, target_of
from solvers.planning.process.quotient import block_of
from solvers.support.jit import Tiered, helper, sealed
from solvers.support.numbers import Flags, Floats, Ints
from solvers.support.progress import report
from solvers.support.threads import BLOCK, threaded

LEAST_SWEEPS = 3000
WORTH_OF_PROOF = 8
"""Wide plateaus take long to flatten. A proof gets this many sweeps, or as much work as this many
runs of policy iteration if that is more: what is tried after it costs no less."""
BONUS = 2
"""The bonus as a multiple of the residual."""
LEAST_BONUS = 8
"""The same as a multiple of a backup's rounding."""
LEAST_EXCESS = 1 / 20
"""However small the residual, the bonus must move a plateau within the sweeps allowed."""
HEAD_START = 30
"""The least first width at the largest value, in bonuses."""
SHARE_OF_AIM = 1 / 4
"""The first width takes this share of the error allowed, where that is more."""
SECOND_CHANCE = 1 / 5
"""The share of the usual patience for a component whose values sweeps were too slow to find."""
RUNAWAY = 1e-3
"""A guess that is this far from the values, relative to the largest, comes of dawdling."""


class _Widening(NamedTuple):
    """How a bound is moved outwards."""

    side: int
    """1 for the upper bound, and −1 for the lower."""
    relative: float
    absolute: float
    """These two make the bonus."""
    precision: float
    reward_error: float
    limit: float
    """What is known beforehand: no value lies further out than this."""


class _Plateaus(NamedTuple):
    """Runs of states whose values are all but equal."""

    states: Ints
    first: Ints
    """Where each run begins."""

    def level(self, bound: Floats) -> None:
        """Raise each run to its top, which a sweep may carry only one state further."""
        tops = np.maximum.reduceat(bound[self.states], self.first)
        bound[self.states] = np.repeat(tops, np.diff(self.first, append=len(self.states)))


@dataclass
class _Proof:
    """One of the two bounds, and how far it has been proved."""

    bound: Floats
    """The lower bound is kept negated, so that both move outwards by rising."""
    widening: _Widening
    component: int = 0
    """The first that is not yet proved."""
    sweeps: int = 0
    """Those spent on it."""
    guessed: int = 0
    """The components before this have had their guess."""
    plateaus: _Plateaus | None = None
    """Those of the last block whose guess ran away."""


def inductive_bounds(
    shape: Shape,
    components: StrongComponents,
    values: Floats,
    goal: Margin,
    excess: float,
    aim: float,
) -> tuple[Floats, Ints] | None:
    """Return a bound on each value's error and a policy that loses no more, or None.

    The residual of `values` is `excess` times `goal`.
    """
    process = shape.process
    share = 0 if shape.is_acyclic else min(max(excess, LEAST_EXCESS), 1)
    bonus = goal.times(BONUS * share).plus(Margin(LEAST_BONUS * process.precision, TINY))
    first_width = 0 if shape.is_acyclic else _first_width(process, values, bonus, aim)
    rounding = 2 * process.precision, float(process.reward_error)
    upper = _Proof(values + first_width, _Widening(1, *bonus, *rounding, shape.payoffs.most))
    lower = _Proof(first_width - values, _Widening(-1, *bonus, *rounding, inf))
    policy = process.no_policy()
    if not _widen(shape, components, values, [upper, lower], policy):
        return None
    errors = np.maximum(np.abs(upper.bound - values), np.abs(lower.bound + values))
    if not np.isfinite(errors).all():
        return None
    return errors * (1 + process.precision), policy


def _first_width(process: Process, values: Floats, bonus: Margin, aim: float) -> Floats:
    """Return a small multiple of |v| (1 + log(largest / |v|)), to set the bounds apart at first.

    That is concave, so by Jensen's inequality it leaves room wherever a step pays, or its outcomes
    differ in value. The room absorbs the residual, which would otherwise spread for many sweeps.
    """
    sizes = np.abs(values)
    floor = negligible_value(process)
    top = log(sizes.max() + floor) + 1
    deepest = top - log(sizes.min(where=sizes > 0, initial=sizes.max()) + floor)
    width = np.log(sizes + floor)
    np.subtract(top, width, out=width)
    width *= sizes
    width *= max(HEAD_START * bonus.relative, SHARE_OF_AIM * aim / deepest)
    return width


def _widen(
    shape: Shape, components: StrongComponents, values: Floats, proofs: list[_Proof], policy: Ints
) -> bool:
    """Move the bounds outwards until they are proved, one component at a time; say if that worked.

    Each writes to `policy` only for the side that holds it up, so they can take a thread each.
    """
    process = shape.process
    given = process.graph, process.terms, sealed(process.reward_free), policy
    stages = sealed(components.order), sealed(components.first), shape.patience
    each = threaded if process.outcome_count >= BLOCK else map

    def advance(proof: _Proof) -> None:
        sweep = _SWEEP.for_steps(steps_in_a_call(shape))
        stalled, sweeps = sweep(*given, *stages, proof.widening, proof.bound, proof.component)
        proof.sweeps = sweeps if stalled > proof.component else proof.sweeps + sweeps
        proof.component = stalled

    while proofs:
        report("Proving the bound", components.first[proofs[0].component], len(process))
        list(each(advance, proofs))
        proofs = [proof for proof in proofs if proof.component < len(components.first) - 1]
        for proof in proofs:
            if proof.sweeps > max(LEAST_SWEEPS, WORTH_OF_PROOF * shape.patience):
                return False
            was_slow = proof.component in shape.slow_components
            patience = shape.patience * (SECOND_CHANCE if was_slow else 1)
            if proof.sweeps >= patience and proof.component >= proof.guessed:
                states, proof.guessed = block_from(components, proof.component)
                if not _guess(shape, states, values, proof) and proof.widening.side > 0:
                    proof.plateaus = _plateaus(states, values, proof.widening)
            if proof.plateaus and proof.component < proof.guessed:
                proof.plateaus.level(proof.bound)
    return True


def _guess(shape: Shape, states: Ints, values: Floats, proof: _Proof) -> bool:
    """Set the bound on `states` to their optimal values with the bonus, and say if that worked."""
    widening = proof.widening
    outer = widening.side * proof.bound
    block = block_of(shape.process, states, outer)
    before = np.append(outer[states], 0)
    # Sweeps wear a plateau down from its edges, so the bound's own best choices would stay on it.
    policy = block_policy(block, np.append(values[states], 0), shape.always_finishes)
    bonus = Margin(widening.relative, widening.absolute + widening.reward_error)
    signed = bonus.times(2 * widening.side)
    runaway = RUNAWAY * largest(before)
    for found in policy_rounds(block, policy, before, bonus, signed, shape.always_finishes):
        if widening.side > 0 and not (found - before).max() <= runaway:  # They only rise further.
            return False
    if not largest(found - before) <= runaway:
        return False
    proof.bound[states] = widening.side * found[:-1]
    return True


def _plateaus(states: Ints, values: Floats, widening: _Widening) -> _Plateaus:
    """Return the runs of `states`, by value, in which each is within a bonus of the one before."""
    states = states[np.argsort(values[states], kind="stable")]
    rising = values[states]
    bonus = Margin(widening.relative, widening.absolute).at(rising)
    return _Plateaus(states, np.flatnonzero(np.diff(rising, prepend=-inf) > bonus))


@helper
def _outward_worth(
    graph: Transitions,
    terms: Coefficients,
    widening: _Widening,
    bound: Floats,
    state: Any,
    choice: Any,
    is_free: bool,
) -> tuple[float, float, bool]:
    """Return the most that a choice can be worth, repeated for as long as it stays put.

    Also return the best of its outcomes, and whether one is a later state.
    """
    ahead = gross = moving = 0.0
    greatest = -inf
    stays = leads_on = False
    row = graph.first_slot[state]
    outcome = np.uint64(graph.first_outcome[choice])
    while outcome < np.uint64(graph.first_outcome[choice + ONE]):
        target = target_of(graph, terms, row, outcome)
        if target == state:
            stays = True
        else:
            ahead += terms.probability[outcome] * bound[target]
            gross += terms.probability[outcome] * abs(bound[target])
            moving += terms.probability[outcome]
            greatest = max(greatest, bound[target])
            leads_on |= target > state
        outcome += ONE

    reward = widening.side * terms.reward[choice]
    rounding = widening.precision * (abs(reward) + gross) + UNDERFLOW * (gross > 0)
    most = reward + terms.discount * ahead + (rounding + widening.reward_error * (not is_free))
    if stays:
        leaving = terms.stop_probability + terms.discount * moving
        if not leaving:  # It never finishes, and so it loses.
            return -inf * widening.side * terms.sense[graph.rule[state]], inf, False
        most /= leaving
    return most, greatest, leads_on


@helper
def _outward_backup(
    graph: Transitions,
    terms: Coefficients,
    reward_free: Flags,
    widening: _Widening,
    bound: Floats,
    state: Any,
) -> tuple[float, float, int]:
    """Return the most that the backup can be, that with the bonus, and the choice that gives it."""
    rule = np.uint32(graph.rule[state])
    first = graph.first_choice[rule]
    last = graph.first_choice[rule + 1]
    takes_greatest = terms.sense[rule] == widening.side or last == first + 1
    bonus = widening.relative * abs(bound[state]) + widening.absolute
    needed = wanted = -inf if takes_greatest else inf
    place = 0
    for signed in range(first, last):
        choice = np.uint64(signed)
        outcome = graph.first_outcome[choice]
        target = target_of(graph, terms, graph.first_slot[state], np.uint64(outcome))
        is_free = reward_free[choice]
        is_sure = graph.first_outcome[choice + ONE] == outcome + 1
        if is_free & is_sure & (target != state) & (terms.stop_probability == 0):
            most = more = bound[target]
        else:
            worth = _outward_worth(graph, terms, widening, bound, state, choice, is_free)
            most, greatest, leads_on = worth
            more = most + bonus * leads_on  # Every cycle has such a move, so the rest need none.
            if is_free and takes_greatest:  # A chooser pays to dawdle.
                cap = max(greatest, 0.0) if terms.stop_probability else greatest
                most = min(most, cap)
                more = min(more, cap)
        if takes_greatest:
            needed = max(needed, most)
            wanted = max(wanted, more)
        elif most < needed:
            needed = most
            wanted = more
            place = signed - first
    return min(needed, widening.limit), min(wanted, widening.limit), place


def _widen_components(
    graph: Transitions,
    terms: Coefficients,
    reward_free: Flags,
    policy: Ints,
    order: Ints,
    first: Ints,
    patience: int,
    widening: _Widening,
    bound: Floats,
    start: int,
) -> tuple[int, int]:
    """Prove the components from `start` on, until one takes too long.

    Return that one and its sweeps; or the number of components, if all are proved.
    """
    for component in range(start, len(first) - 1):
        states = order[first[component] : first[component + 1]]
        sweeps = 0
        while True:
            moved = False
            for signed in states:
                state = np.uint32(signed)
                if terms.terminal[state]:
                    continue
                backup = _outward_backup(graph, terms, reward_free, widening, bound, state)
                needed, wanted, place = backup
                if terms.sense[np.uint32(graph.rule[state])] != widening.side:
                    policy[state] = place
                if needed > bound[state]:
                    bound[state] = wanted
                    moved = True
                else:
                    bound[state] = min(bound[state], wanted)
            sweeps += 1
            if not moved or len(states) == 1:
                break
            if sweeps >= sweeps_before_look(len(states), patience):
                return component, sweeps
    return len(first) - 1, 0


_SWEEP = Tiered(_widen_components)
