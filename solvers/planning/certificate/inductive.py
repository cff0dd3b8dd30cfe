"""Bounds by induction, where nothing limits the steps beforehand.

Start from the values. Wherever a backup would raise the upper bound, raise it a little further
than that, until a whole sweep finds nothing to raise. That sweep is the proof, as in optimistic
value iteration (Hartmanns and Kaminski, 2020). The lower bound is found alike, and the choices
that hold it up are a policy that earns it.

The little more is a bonus on every step, and on a plateau of equal values the agent could dawdle
almost for ever to collect it. But a free move is worth no more than the best of its outcomes,
with no rounding at all. Capping it there makes the plateau flat, and the bonus stops.
"""

from dataclasses import dataclass
from math import inf
from typing import NamedTuple

import numpy as np

from solvers.numerics.searches import StrongComponents
from solvers.numerics.vectors import ROUNDING, TINY, Margin, largest
from solvers.planning.methods.components import block_from, steps_in_a_call, sweeps_before_look
from solvers.planning.methods.policy_iteration import block_policy, policy_rounds
from solvers.planning.methods.shape import Shape
from solvers.planning.process import Coefficients, Transitions
from solvers.planning.process.backups import target_of
from solvers.planning.process.quotient import block_of
from solvers.support.jit import Tiered, helper, sealed
from solvers.support.numbers import Flags, Floats, Ints
from solvers.support.progress import report
from solvers.support.threads import BLOCK, threaded

MOST_SWEEPS = 3000
"""Enough to flatten the plateaus of a large frozen lake, several times over."""
BONUS = 2
"""The bonus as a multiple of the residual."""
LEAST_EXCESS = 1 / 20
"""However small the residual, the bonus must move a plateau within the sweeps allowed."""
HEAD_START = 30
"""The first width at the largest value, in bonuses."""
LEAST_BONUS = 8
"""The same as a multiple of a backup's rounding."""
RUNAWAY = 1e-3
"""A guess that is this far from the values, relative to the largest, comes of dawdling."""
UNDERFLOW = TINY * ROUNDING


class _Widening(NamedTuple):
    """How a bound is moved outwards."""

    side: int
    """1 for the upper bound, and −1 for the lower."""
    relative: float
    absolute: float
    """These two make the bonus."""
    precision: float
    reward_error: float


@dataclass
class _Proof:
    """One of the two bounds, and how far it has been proved."""

    bound: Floats
    widening: _Widening
    component: int = 0
    """The first that is not yet proved."""
    sweeps: int = 0
    """Those spent on it."""
    guessed: int = 0
    """The components before this have had their guess."""


def inductive_bounds(
    shape: Shape, components: StrongComponents, values: Floats, goal: Margin, excess: float
) -> tuple[Floats, Ints] | None:
    """Return a bound on each value's error and a policy that loses no more, or None.

    The residual of `values` is `excess` times `goal`.
    """
    process = shape.process
    share = 0 if shape.is_acyclic else min(max(excess, LEAST_EXCESS), 1)
    bonus = goal.times(BONUS * share).plus(Margin(LEAST_BONUS * process.precision, TINY))
    first_width = 0 if shape.is_acyclic else _first_width(values, bonus)
    rounding = 2 * process.precision, float(process.reward_error)
    upper = _Proof(values + first_width, _Widening(1, *bonus, *rounding))
    lower = _Proof(values - first_width, _Widening(-1, *bonus, *rounding))
    policy = process.no_policy()
    if not _widen(shape, components, [upper, lower], policy):
        return None
    errors = np.maximum(np.abs(upper.bound - values), np.abs(lower.bound - values))
    if not np.isfinite(errors).all():
        return None
    return errors * (1 + process.precision), policy


def _first_width(values: Floats, bonus: Margin) -> Floats:
    """Return a small concave function of the values' sizes, to set the bounds apart at first.

    By Jensen's inequality it leaves room wherever a step pays, or its outcomes differ in value.
    That absorbs most of what the bonus adds, which would otherwise spread for many sweeps.
    """
    sizes = np.abs(values)
    depth = np.log(sizes.max() + TINY) - np.log(sizes + TINY)
    return np.asarray(HEAD_START * bonus.relative * sizes * (1 + depth))


def _widen(shape: Shape, components: StrongComponents, proofs: list[_Proof], policy: Ints) -> bool:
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
            if proof.sweeps > MOST_SWEEPS:
                return False
            is_slow = proof.sweeps >= shape.patience or proof.component in shape.slow_components
            if is_slow and proof.component >= proof.guessed:
                states, proof.guessed = block_from(components, proof.component)
                _guess(shape, states, proof.bound, proof.widening)
    return True


def _guess(shape: Shape, states: Ints, bound: Floats, widening: _Widening) -> None:
    """Set `bound` on `states` to their optimal values with the bonus, unless those run away."""
    block = block_of(shape.process, states, bound)
    before = np.append(bound[states], 0)
    policy = block_policy(block, before, shape.always_finishes)
    bonus = Margin(widening.relative, widening.absolute + widening.reward_error)
    signed = bonus.times(2 * widening.side)
    runaway = RUNAWAY * largest(before)
    for found in policy_rounds(block, policy, before, bonus, signed, shape.always_finishes):
        if widening.side > 0 and not (found - before).max() <= runaway:  # They only rise further.
            return
    if largest(found - before) <= runaway:
        bound[states] = found[:-1]


@helper
def _outward_backup(
    graph: Transitions,
    terms: Coefficients,
    reward_free: Flags,
    widening: _Widening,
    bound: Floats,
    state: int,
) -> tuple[float, float, int]:
    """Return the most that the backup can be, that with the bonus, and the choice that gives it.

    For a lower bound, all is negated. A choice that can stay put is repeated until it moves.
    """
    rule = graph.rule[state]
    row = graph.first_slot[state]
    first = graph.first_choice[rule]
    last = graph.first_choice[rule + 1]
    takes_greatest = terms.sense[rule] == widening.side or last == first + 1
    own_bonus = widening.relative * abs(bound[state]) + widening.absolute
    needed = wanted = -inf if takes_greatest else inf
    place = 0
    for choice in range(first, last):
        reward = terms.reward[choice]
        ahead = gross = moving = bonus = 0.0
        greatest = -inf
        stays = False
        for signed in range(graph.first_outcome[choice], graph.first_outcome[choice + 1]):
            outcome = np.uint64(signed)
            target = target_of(graph, terms, row, outcome)
            if target == state:
                stays = True
                continue
            if target > state:  # Every cycle has such a move, and the rest need no bonus.
                bonus = own_bonus
            ahead += terms.probability[outcome] * bound[target]
            gross += terms.probability[outcome] * abs(bound[target])
            moving += terms.probability[outcome]
            greatest = max(greatest, widening.side * bound[target])

        most = widening.side * (reward + terms.discount * ahead)
        most += widening.precision * (abs(reward) + gross) + UNDERFLOW * (gross > 0)
        if not reward_free[choice]:
            most += widening.reward_error
        if stays:
            leaving = terms.stop_probability + terms.discount * moving
            if not leaving:  # It never finishes, and so it loses.
                continue
            most /= leaving
        cap = inf
        is_sure = graph.first_outcome[choice + 1] == graph.first_outcome[choice] + 1
        if reward_free[choice] and (takes_greatest or is_sure):  # A chooser pays to dawdle.
            cap = max(greatest, 0.0) if terms.stop_probability else greatest
        most, more = min(most, cap), min(most + bonus, cap)
        if takes_greatest:
            needed = max(needed, most)
            wanted = max(wanted, more)
        elif most < needed:
            needed = most
            wanted = more
            place = choice - first
    return needed, wanted, place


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
            for state in states:
                if terms.terminal[state]:
                    continue
                backup = _outward_backup(graph, terms, reward_free, widening, bound, state)
                needed, wanted, place = backup
                if terms.sense[graph.rule[state]] != widening.side:
                    policy[state] = place
                if needed > widening.side * bound[state]:
                    bound[state] = widening.side * wanted
                    moved = True
            sweeps += 1
            if not moved or len(states) == 1:
                break
            if sweeps >= sweeps_before_look(len(states), patience):
                return component, sweeps
    return len(first) - 1, 0


_SWEEP = Tiered(_widen_components)
