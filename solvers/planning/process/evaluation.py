"""The values of a fixed policy that finishes: a linear system."""

from functools import partial

import numpy as np

from solvers.mdp.model import offsets
from solvers.numerics.linear import LinearSystem, solve_exactly, solve_system
from solvers.numerics.vectors import Margin, Numbers
from solvers.planning.process import Coefficients, Process, Transitions
from solvers.planning.process.backups import target_of
from solvers.support.jit import adaptive
from solvers.support.numbers import Ints
from solvers.support.threads import in_blocks

FEW_PROBABILITIES = 10_000
"""Up to this many, it costs nothing to see whether they are all alike."""
OPERATIONS_PER_ROW = 4
"""What a row of the system costs to write, beside its moves."""


def evaluate(process: Process, policy: Ints, guess: Numbers, residual: float) -> Numbers:
    """Return the values of `policy`, so that a backup changes them by about `residual` at most.

    Floats may fall short of that, or give NaN: it is for the certificate to judge the answer.
    """
    system = system_of(process, policy)
    if process.exact:
        return solve_exactly(system)
    return solve_system(system, guess, Margin(0, residual))


def system_of(process: Process, policy: Ints) -> LinearSystem:
    """Return the linear system whose solution is the values of `policy`."""
    graph = process.graph
    choice = np.where(policy < 0, -1, graph.first_choice[graph.rule] + policy)
    first = offsets(np.append(np.diff(graph.first_outcome), 0)[choice])
    system = LinearSystem(
        first=first,
        target=np.empty(first[-1], np.uint32),
        weight=np.empty(first[-1], process.reward.dtype),
        diagonal=process.zeros() + 1,
        reward=process.zeros(),
        ending=process.zeros() + 1,
    )
    breadth = 0 if process.exact else system.breadth + OPERATIONS_PER_ROW
    write = partial(_write_rows, graph, process.terms, choice, system)
    has_loops = any(in_blocks(write, 0, len(process), breadth))
    if process.exact or has_loops or len(process.probability) > FEW_PROBABILITIES:
        return system
    if len(set(process.probability.tolist())) != 1:
        return system
    return system._replace(common_weight=float(process.discount * process.probability[0]))


@adaptive
def _write_rows(
    graph: Transitions,
    terms: Coefficients,
    choices: Ints,
    system: LinearSystem,
    low: int,
    high: int,
) -> bool:
    """Write the rows of the states' `choices`, and say if a move stays put.

    Such a move gets no weight, and nor does one that ends.
    """
    has_loops = False
    for state in range(low, high):
        choice = choices[state]
        if choice < 0:
            continue
        row = graph.first_slot[state]
        to_outcome = graph.first_outcome[choice] - system.first[state]
        ending = terms.stop_probability
        moving = ending * 0
        for entry in range(system.first[state], system.first[state + 1]):
            outcome = np.uint64(entry + to_outcome)
            target = target_of(graph, terms, row, outcome)
            weight = terms.discount * terms.probability[outcome]
            if target == state:
                has_loops = True
                weight = weight * 0
            elif terms.terminal[target]:
                ending = ending + weight
                weight = weight * 0
            moving = moving + weight
            system.target[np.uint64(entry)] = target
            system.weight[np.uint64(entry)] = weight
        # Adding up what leaves is more accurate than taking what stays from 1.
        system.diagonal[state] = ending + moving
        system.ending[state] = ending
        system.reward[state] = terms.reward[choice]
    return has_loops
