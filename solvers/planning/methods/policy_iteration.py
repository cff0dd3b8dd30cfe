"""Policy iteration (Howard, 1960), with each improvement carried along by sweeps.

It is the method of last resort: its pace does not depend on how long episodes take.
"""

from collections import deque
from collections.abc import Iterator
from dataclasses import replace
from itertools import count

import numpy as np

from solvers.numerics.linear import FEW_MOVES, LinearSolver
from solvers.numerics.vectors import TINY, Margin, Numbers, largest
from solvers.planning.methods.shape import Shape
from solvers.planning.process import Process
from solvers.planning.process.backups import (
    UNIT_GOAL,
    Residual,
    greedy_policy,
    improve,
    residual_of,
)
from solvers.planning.process.evaluation import evaluate, system_of
from solvers.planning.process.rewrites import in_floats
from solvers.planning.process.searches import approach, made_proper, nearest_policy
from solvers.support.numbers import Floats, Ints
from solvers.support.progress import report

SWEEPS_PER_ELIMINATION = 4
SWEEPS_PER_FACTORISATION = 20
"""The most sweeps of improvement after an evaluation, which costs about as much as they do."""
FADED = 1 / 10
"""They stop sooner when their gains have fallen to this share."""
ROUGH = 1 / 30
"""While switches gain much, a policy is evaluated only to this share of the last gain."""
WORTH_ROUGHNESS = 2000
"""Below this many states, a full evaluation costs less than the rounds that a rough one adds."""
EVALUATION_SHARE = 1 / 4
"""The share of the goal that an evaluation may leave. Switches not made may leave a half."""
MOST_SETBACKS = 10
"""Rounding can make a loss look like a gain. After this many, the certificate judges the rest."""
TOLL = 1 / 20
"""The charge on a step, as a share of the goal."""
EASING = 1e-9
"""A chance of stopping that floats can resolve, and that changes little of a sensible policy."""
STEADY = 100
"""A residual of this many goals is no longer the noise of a linear solver."""
LOST_IN_ROUNDING = 1e-3
"""Values whose rounding is this share of the rewards tell nothing about which action is best."""


def policy_iteration(shape: Shape, values: Floats, goal: Margin) -> Residual | None:
    """Improve a policy until no switch gains more than `goal`."""
    return _iterate_from(shape, first_policy(shape, values, goal), values, goal)


def eased_policy_iteration(shape: Shape, values: Floats, goal: Margin) -> Residual | None:
    """Start from the best policy under a slight discount.

    The first policy can take longer to finish than floats can count, and a discount hides that.
    """
    process = shape.process
    eased = replace(process, discount=1 - EASING, stop_probability=EASING)
    policy = nearest_policy(process)
    optimise_policy(eased, policy, process.zeros())
    values[:] = 0
    return _iterate_from(shape, made_proper(process, policy), values, goal)


def _iterate_from(shape: Shape, policy: Ints, values: Floats, goal: Margin) -> Residual | None:
    """Optimise `policy` and write its values. Return None if they are mostly noise."""
    process = shape.process
    found = optimise_policy(process, policy, values, goal, toll(shape, goal), shape.always_finishes)
    if not np.isfinite(found).all():
        return None
    values[:] = found
    residual = residual_of(process, values, goal)
    rounding = process.rounding_error(values)
    is_steady = residual.largest <= STEADY * (goal.most(values) + rounding)
    if is_steady and rounding <= LOST_IN_ROUNDING * largest(process.reward):
        return residual
    return None


def first_policy(shape: Shape, values: Floats, goal: Margin) -> Ints:
    """Return a policy that finishes: the best by `values` where they tell, else the nearest way."""
    process = shape.process
    nearest = nearest_policy(process)
    if process.most_choices == 1:
        return nearest
    if shape.prizes is not None:
        approach(process, process.pairs(), shape.prizes, nearest)
        nearest = made_proper(process, nearest)
    policy = nearest.copy()
    for side in (1, -1) if process.has_opponent else (1,):
        improve(process, values.copy(), policy, goal.at(values), side)
    return made_proper(process, policy, nearest)


def toll(shape: Shape, goal: Margin) -> Margin:
    """Return a charge on each step, as a negative bonus, if dawdling would otherwise be free.

    Without one, improvement can stray to a policy that dawdles too long for floats to evaluate.
    """
    process = shape.process
    if process.stop_probability or process.most_choices == 1 or not process.reward_free.any():
        return Margin()
    return goal.times(-TOLL)


def optimise_policy(
    process: Process,
    policy: Ints,
    values: Floats,
    goal: Margin | None = None,
    bonus: Margin | None = None,
    always_finishes: bool = False,
) -> Floats:
    """Return the values of the last of `policy_rounds`."""
    rounds = policy_rounds(process, policy, values, goal, bonus or Margin(), always_finishes)
    return deque(rounds, maxlen=1)[0]


def policy_rounds(
    process: Process,
    policy: Ints,
    values: Floats,
    goal: Margin | None,
    bonus: Margin,
    always_finishes: bool,
) -> Iterator[Floats]:
    """Improve `policy` in place, and yield its values in each round, when steps also pay `bonus`.

    The policy must finish. With no `goal`, it is improved as far as rounding allows. A minimiser
    switches only when the maximiser has no gain left (Hoffman and Karp, 1966), which cannot cycle.

    Early policies are evaluated roughly, and the roughness at least halves each round. Rough values
    need not rise, so the tests for an end, by no gain or by setbacks, wait until it is 0.
    """
    solver = LinearSolver()
    seen = set()
    setbacks = 0
    roughness = _first_roughness(process, values)
    previous = None
    for number in count(1):
        report("Improving the policy", number)
        bonuses = bonus.at(values) * ~process.terminal
        system = system_of(process, policy)
        accuracy = Margin(0, roughness).plus((goal or Margin()).times(EVALUATION_SHARE))
        values = solver.solve(system._replace(reward=system.reward + bonuses), values, accuracy)
        yield values
        if process.most_choices == 1 or not np.isfinite(values).all():
            return

        margin = process.rounding_error(values) if goal is None else goal.at(values) / 2
        better = policy.copy()
        ahead = values.copy()
        gain = _improve_by_sweeps(process, ahead, better, margin, bonuses)
        if not roughness:
            setbacks += previous is not None and not _has_risen(previous, values)
            previous = values
            if not gain and process.has_opponent:
                gain = improve(process, ahead, better, margin, -1, bonus=bonuses)
                previous = None
            key = hash(policy.tobytes())
            if not gain or setbacks > MOST_SETBACKS or key in seen:
                return
            seen.add(key)

        policy[:] = better if always_finishes else made_proper(process, better, policy)
        values = ahead
        roughness = min(roughness / 2, ROUGH * gain)
        if roughness <= np.max(margin):
            roughness = 0


def exact_policy_iteration(process: Process) -> Numbers:
    """Return the optimal values in fractions. Floats find the policy, as a rule."""
    policy = nearest_policy(process)
    if process.most_choices > 1:
        optimise_policy(in_floats(process), policy, np.zeros(len(process)))
    for number in count(1):
        report("Improving the policy", number)
        values = evaluate(process, policy, process.zeros(), 0)
        if process.most_choices == 1:
            break
        better = policy.copy()
        gain = improve(process, values.copy(), better, 0, 1, backwards=number % 2 == 0)
        if not gain and process.has_opponent:
            gain = improve(process, values.copy(), better, 0, -1)
        if not gain:
            break
        policy = made_proper(process, better, policy)
    return values


def block_policy(block: Process, values: Floats, always_finishes: bool) -> Ints:
    """Return the best choices by `values`, changed where they would not finish."""
    policy = greedy_policy(block, values)
    return policy if always_finishes else made_proper(block, policy)


def _first_roughness(process: Process, values: Floats) -> float:
    """Return the residual to allow the first policy, or 0 where a rough answer is no help."""
    is_solved_directly = len(process) < WORTH_ROUGHNESS or process.outcomes_per_choice <= FEW_MOVES
    if is_solved_directly or process.most_choices == 1:
        return 0
    if process.stop_probability:
        return ROUGH * residual_of(process, values, UNIT_GOAL).largest
    # Undiscounted, a residual means little unless it is small beside the cost of every step.
    return ROUGH * max(-process.reward.max(), 0)


def _improve_by_sweeps(
    process: Process, values: Floats, policy: Ints, margin: Floats | float, bonuses: Floats
) -> float:
    """Improve the maximiser's choices, forwards and backwards in turn; return the most gained."""
    few_moves = process.outcomes_per_choice <= FEW_MOVES
    most = 0.0
    for sweep in range(SWEEPS_PER_ELIMINATION if few_moves else SWEEPS_PER_FACTORISATION):
        gain = improve(process, values, policy, margin, 1, sweep % 2 == 1, bonuses)
        most = max(most, gain)
        if gain <= FADED * most:
            break
    return most


def _has_risen(before: Floats, after: Floats) -> bool:
    """Return whether the values rose on the whole, each counted relative to its own size."""
    return bool(((after - before) / (abs(after) + abs(before) + TINY)).sum() > 0)
