"""The values of a fixed policy that finishes: a linear system, solved as its size suggests."""

from functools import partial
from typing import Any

import numpy as np

from solvers.mdp.model import offsets
from solvers.numerics.krylov import LinearSystem
from solvers.numerics.linear import solve_exactly, solve_system
from solvers.numerics.vectors import Numbers
from solvers.planning.process import Coefficients, Process, Transitions
from solvers.support.jit import adaptive
from solvers.support.numbers import Floats, Ints
from solvers.support.threads import in_blocks


def evaluate(process: Process, policy: Ints, guess: Numbers, residual: float) -> Numbers:
    """Return the values of `picks`, so that a backup changes them by about `residual` at most.

    Floats may fall short of that, or give NaN: it is for the certificate to judge the answer.
    """
    chain = _chain(process, policy)
    return (
        solve_exactly(chain)
        if process.exact
        else solve_system(chain, guess, residual, process.rounding_error)
    )


def evaluate_partly(process: Process, policy: Ints, values: Floats, sweeps: int) -> None:
    """Move `values` towards those of `picks` by so many sweeps, in place."""
    chain = _chain(process, policy)
    for _ in range(sweeps):
        if _relax(chain, values) <= process.rounding_error(values):
            break


def _chain(process: Process, policy: Ints) -> LinearSystem:
    graph = process.graph
    choice = np.where(policy < 0, -1, graph.first_choice[graph.rule] + policy)
    first = offsets(np.append(np.diff(graph.first_outcome), 0)[choice])
    numbers = np.empty(first[-1], process.reward.dtype), process.zeros() + 1, process.zeros()
    chain = LinearSystem(first, np.empty(first[-1], np.uint32), *numbers)
    extract = partial(_extract, graph, process.terms, process.stop_probability, choice, chain)
    loops = any(in_blocks(extract, 0, len(process), 0 if process.exact else chain.breadth + 4))
    chances = process.probability
    if process.exact or loops or len(chances) > 10_000 or len(set(chances.tolist())) != 1:
        return chain
    return chain._replace(even=float(process.discount * chances[0]))


@adaptive
def _extract(
    graph: Transitions,
    terms: Coefficients,
    stop_probability: Any,
    choices: Ints,
    chain: LinearSystem,
    low: int,
    high: int,
) -> bool:
    """Write the rows of the states' `choices`, and say if a move stays put.

    Such a move gets no weight, and nor does one that ends.
    """
    loops = False
    for state in range(low, high):
        choice, row, leaving = choices[state], graph.first_slot[state], stop_probability
        if choice < 0:
            continue
        shift = graph.first_outcome[choice] - chain.first[state]
        for entry in range(chain.first[state], chain.first[state + 1]):
            outcome = np.uint64(entry + shift)
            target = graph.neighbours[np.uint64(row + graph.slot[outcome])]
            weight = (
                terms.discount * terms.probability[outcome]
                if target != state
                else stop_probability * 0
            )
            # Adding up what leaves is more accurate than taking what stays from 1.
            leaving, loops = leaving + weight, loops | (target == state)
            chain.target[np.uint64(entry)] = target
            chain.weight[np.uint64(entry)] = (
                stop_probability * 0 if terms.terminal[np.uint32(target)] else weight
            )
        chain.diagonal[state], chain.reward[state] = leaving, terms.reward[choice]
    return loops


@adaptive
def _relax(chain: LinearSystem, values: Floats) -> float:
    change = 0.0
    for state in range(len(values)):
        total = chain.reward[state]
        for entry in range(chain.first[state], chain.first[state + 1]):
            total += chain.weight[entry] * values[chain.target[entry]]
        # A state that the policy never leaves has nothing to divide by, and takes a plain backup.
        total = total / chain.diagonal[state] if chain.diagonal[state] else total + values[state]
        change, values[state] = max(change, abs(total - values[state])), total
    return change
