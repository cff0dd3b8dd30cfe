"""Modified policy iteration (Puterman and Shin, 1978), for discounted models that never end.

There the slowest error is a shift of all values alike. Each step of evaluation takes that out, so
that the pace is set by how fast the chain mixes and not by the discount.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from solvers.mdp.model import offsets
from solvers.planning.methods.policy_iteration import Goal, no_policy
from solvers.planning.process import Coefficients, Process, Transitions
from solvers.planning.process.backups import bellman_residual
from solvers.support.jit import adaptive
from solvers.support.numbers import Floats, Ints
from solvers.support.progress import report
from solvers.support.threads import in_blocks

MOST_ROUNDS = 20
MOST_STEPS = 40
"""Past these, the chain mixes too slowly for this method."""


class Picked(NamedTuple):
    """The moves of a policy, in rows with room for any choice, so that one can be changed alone."""

    policy: Ints
    first: Ints
    last: Ints
    target: Ints
    weight: Floats
    reward: Floats


def iterate_modified(process: Process, values: Floats, goal: Goal) -> tuple[Ints, float] | None:
    """Improve `values` in place. If they meet `goal`, return their best picks and residual."""
    graph, count = process.graph, len(process)
    longest = np.maximum.reduceat(np.diff(graph.first_outcome), graph.first_choice[:-1])
    first = offsets(longest[graph.rule])
    moves = np.empty(first[-1], np.uint32), np.empty(first[-1])
    picked = Picked(no_policy(process), first, first[:-1].copy(), *moves, np.zeros(count))
    policy, breadth = no_policy(process), first[-1] / count
    best, change = np.zeros((2, count))
    for rounds in range(1, MOST_ROUNDS):
        report("Improving the policy", rounds)
        residual, enough = bellman_residual(process, values, best=best, policy=policy), goal(values)
        if residual <= max(enough, process.rounding_error(values)):
            return policy, residual
        # The fewer picks still change, the more it is worth knowing their values well.
        share = min(5 * np.count_nonzero(policy != picked.policy) / count, 0.15)
        in_blocks(partial(_repick, graph, process.terms, policy, picked), 0, count, breadth)
        for _ in range(MOST_STEPS):
            drift = np.subtract(best, values, out=change).mean()
            np.add(best, drift * process.discount / process.stop_probability, out=values)
            left = max(in_blocks(partial(_step, picked, values, best), 0, count, breadth))
            if left <= max(residual * share, enough / 2):
                break
        else:
            if not left < residual / 4:
                break
        values[:] = best
    return None


@adaptive
def _repick(
    graph: Transitions, terms: Coefficients, policy: Ints, picked: Picked, low: int, high: int
) -> None:
    for state in range(low, high):
        if policy[state] != picked.policy[state]:
            choice = graph.first_choice[graph.rule[state]] + policy[state]
            row, entry = graph.first_slot[state], picked.first[state]
            for outcome in range(graph.first_outcome[choice], graph.first_outcome[choice + 1]):
                picked.target[entry] = graph.neighbours[row + graph.slot[outcome]]
                picked.weight[entry] = terms.discount * terms.probability[outcome]
                entry += 1
            picked.policy[state], picked.last[state] = policy[state], entry
            picked.reward[state] = terms.reward[choice]


@adaptive
def _step(picked: Picked, values: Floats, out: Floats, low: int, high: int) -> float:
    change = 0.0
    for signed in range(low, high):
        state = np.uint64(signed)
        total = picked.reward[state]
        for entry in range(picked.first[state], picked.last[state]):
            total += picked.weight[np.uint64(entry)] * values[picked.target[np.uint64(entry)]]
        out[state], change = total, max(change, abs(total - values[state]))
    return change
