"""The iterations. Each takes a process in which every state can finish, and not finishing loses."""

from collections.abc import Callable
from itertools import count
from math import inf, isqrt
from typing import Any

import numpy as np

from solvers.numerics.anderson import Anderson
from solvers.numerics.searches import UNREACHABLE, distances
from solvers.numerics.vectors import Numbers
from solvers.planning.methods.sweeps import Sweeper
from solvers.planning.process import Process
from solvers.planning.process.backups import bellman_residual, improve
from solvers.planning.process.evaluation import evaluate, evaluate_partly
from solvers.planning.process.searches import approach, links
from solvers.support.numbers import Floats, Ints
from solvers.support.progress import report
from solvers.support.threads import stretches

SHALLOW = 50
"""Up to this depth, sweeps are slow for a few reasons only, which mixing removes."""

Goal = Callable[[Numbers], Any]
"""Gives the change in one backup that is small enough for these values."""


def no_policy(process: Process) -> Ints:
    """Return −1 for each state."""
    return np.full(len(process), -1, np.int32)


def greedy_policy(process: Process, values: Numbers) -> Ints:
    """Return each state's first best choice."""
    policy = no_policy(process)
    bellman_residual(process, values, policy=policy)
    return policy


def proper_policy(process: Process, policy: Ints | None = None, spare: Ints | None = None) -> Ints:
    """Return a policy that finishes: `picks` where they can, else `spare`, else the nearest way."""
    if policy is not None:
        if process.stop_probability:
            return policy
        stuck = distances(links(process, process.pairs(policy)), process.terminal) == UNREACHABLE
        if stuck.any():
            policy = np.where(stuck, proper_policy(process) if spare is None else spare, policy)
        return policy
    policy = np.where(process.terminal, np.int32(-1), np.int32(0))
    if process.most_choices > 1:
        approach(process, process.pairs(), process.terminal, policy)
    return policy


def first_guess(process: Process, distance: Ints) -> Floats:
    """Guess the values from the distances.

    The guess is exact for sure moves of one cost. Otherwise it errs low, since a sweep carries
    good news all the way out from the goal, but bad news only one step.
    """
    values = np.zeros(len(process))
    graph = process.graph
    first, last = graph.first_choice[graph.rule[-1] : graph.rule[-1] + 2]
    if first < last and (cost := process.reward[first:last].mean()) < 0:
        outcomes = slice(graph.first_outcome[first], graph.first_outcome[last])
        likeliest = process.probability[outcomes].max()
        steps = np.arange(depth(distance) + 2) / likeliest**2
        steps[-1] = np.inf
        if process.stop_probability:
            steps = (1 - process.discount**steps) / process.stop_probability
        for low, high in stretches(len(process)):  # In pieces, since NumPy widens the indices.
            np.take(cost * steps + 0, distance[low:high], out=values[low:high], mode="clip")
    return values


def iterate_values(
    process: Process, values: Floats, distance: Ints, goal: Goal, sweeps: int
) -> bool:
    """Improve `values` in place, `sweeps` times for each improvement; say if they met `goal`.

    Gives up where it would be slow.
    """
    sweeper, mixer, enough = Sweeper(process, distance), None, inf
    changes: list[float] = []
    deepest = depth(distance)
    delay = 4 + min(deepest, isqrt(len(process)))
    budget = delay + min(len(process) // 10, 200) + 30
    if sweeps == 1 and distance[-1] < UNREACHABLE and not process.deterministic:
        # At a half sweeps would diverge, and well before that where layers lean on themselves.
        sweeper.hasten(0.45 if deepest > SHALLOW / 2 else 0.25)
    while len(changes) < budget:
        changes.append(change := sweeper.sweep(values))
        report("Sweeping", len(changes))
        if change <= 4 * enough or len(changes) % 8 == 0:
            enough = max(goal(values), process.rounding_error(values) / 4)
        if change <= enough:
            return True
        if not change < inf or (len(changes) > delay + 16 and not change < changes[-16]):
            break
        if len(changes) > 8 and change > changes[-4] and not mixer:
            sweeper.stale *= 0.8  # Stretched changes are overshooting.
        if sweeps > 1:
            evaluate_partly(process, greedy_policy(process, values), values, sweeps - 1)
        elif mixer:
            mixer.mix(values)
        elif deepest <= SHALLOW and len(changes) > 3 + deepest // 5:
            # Mixing costs as much as a sweep of narrow rows, so it must save half of those.
            slow = 0.55 if process.breadth > 5 else 0.7
            mixer = (
                Anderson(values)
                if change > slow**2 * changes[-3] and not process.deterministic
                else None
            )
    return False


def depth(distance: Ints) -> int:
    """Return the greatest finite distance, where they are in order."""
    return (
        int(distance[max(int(np.searchsorted(distance, np.int32(UNREACHABLE))) - 1, 0)])
        % UNREACHABLE
    )


def iterate_policies(
    process: Process, policy: Ints, values: Numbers, goal: Goal, accuracy: float = 0
) -> Numbers:
    """Improve `picks` in place until no switch gains more than the goal; return their values.

    The picks must finish. Early policies are evaluated only to `accuracy`. A minimiser switches
    only when the maximiser has no gain left (Hoffman and Karp, 1966), which cannot cycle.
    """
    if process.most_choices == 1:
        return evaluate(process, policy, values, goal(values))
    seen, setbacks, total = set(), 0, -np.inf
    for rounds in count(1):
        report("Improving the policy", rounds)
        values = evaluate(process, policy, values, max(accuracy, goal(values) / 2))
        if not process.exact and not np.isfinite(values).all():
            break
        margin = 0 if process.exact else max(goal(values) / 2, process.rounding_error(values))
        better, ahead = policy.copy(), values.copy()
        gain = improve(process, ahead, better, margin, 1, rounds % 2 == 0)
        if not gain and process.has_opponent and accuracy <= margin:
            gain, total = improve(process, ahead, better, margin, -1), -np.inf
        elif accuracy <= margin and not process.exact:
            # Rounding can make a loss look like a gain. The certificate will judge what is left.
            setbacks += values.sum() <= total
            total = max(total, values.sum())
        if accuracy <= margin:
            if not gain or setbacks > 10 or (key := hash(policy.tobytes())) in seen:
                break
            seen.add(key)
        if gain:
            policy[:] = proper_policy(process, better, policy)
        values, accuracy = ahead, min(accuracy / 2, float(gain) / 30)
    return values
