"""A smaller process from some of the pairs of another: states merged, or cut off at a border."""

from typing import NamedTuple

import numpy as np

from solvers.numerics.vectors import Numbers
from solvers.planning.process import Coefficients, Process, Transitions, transitions_of
from solvers.planning.process.backups import target_of
from solvers.support.jit import adaptive, sealed
from solvers.support.numbers import Flags, Floats, Ints


class _Copy(NamedTuple):
    """Room for the arrays of the new process."""

    choice_counts: Ints
    first_outcome: Ints
    origin: Ints
    reward: Numbers
    reward_free: Flags
    target: Ints
    slot: Ints
    probability: Numbers


def quotient(
    process: Process,
    states: Ints,
    node: Ints,
    end: int,
    allowed: Flags | None = None,
    stopping: Flags | None = None,
    final: Numbers | None = None,
) -> tuple[Process, Ints]:
    """Return the process whose state `node[s]` has the `allowed` pairs of each s in `states`.

    `states` must be in order of node. The last node is `end`, and a move there
    pays the `final` value of the old state that it reaches. A `stopping` pair pays the final
    value of its own state, and ends. Also return the old pair behind each new one.
    """
    graph = process.graph
    if process.direct:  # Room that is not written to costs nothing.
        most_pairs, most_outcomes = len(process.reward), len(process.probability)
    else:
        most_pairs = int(graph.first_pair[-1])
        most_outcomes = int(np.diff(graph.first_outcome[graph.first_choice])[graph.rule].sum())
    copy = _Copy(
        choice_counts=np.zeros(end + 2, np.int64),
        first_outcome=np.zeros(most_pairs + 1, np.int64),
        origin=np.empty(most_pairs, np.int32),
        reward=np.empty(most_pairs, process.reward.dtype),
        reward_free=np.empty(most_pairs, bool),
        target=np.empty(most_outcomes, np.int32),
        slot=np.empty(most_outcomes, np.int32),
        probability=np.empty(most_outcomes, process.reward.dtype),
    )
    allowed = np.zeros(0, bool) if allowed is None else allowed
    stopping = np.zeros(0, bool) if stopping is None else stopping
    final = process.zeros() if final is None else final
    numbering = sealed(states.astype(np.int32, copy=False)), sealed(node)
    given = sealed(process.reward_free), *numbering, sealed(allowed), sealed(stopping)
    pairs = _copy_pairs(graph, process.terms, *given, final, end, copy)

    first_choice = np.cumsum(copy.choice_counts)
    first_outcome = copy.first_outcome[: pairs + 1]
    outcomes = first_outcome[-1]
    table = first_outcome[first_choice], copy.target[:outcomes], np.arange(end + 1, dtype=np.int32)
    sense = np.ones(end + 1, np.int8)
    if process.has_opponent:
        sense[node[states]] = process.sense[graph.rule[states]]
    smaller = Process(
        graph=transitions_of(*table, first_choice, first_outcome, copy.slot[:outcomes]),
        sense=sense,
        reward=copy.reward[:pairs],
        reward_free=copy.reward_free[:pairs],
        probability=copy.probability[:outcomes],
        discount=process.discount,
        stop_probability=process.stop_probability,
        reward_error=process.reward_error,
        direct=True,
    )
    return smaller, copy.origin[:pairs]


def restricted(process: Process, allowed: Flags) -> Process:
    """Return `process` with only its `allowed` pairs, and one more state that is terminal."""
    states = np.arange(len(process), dtype=np.int32)
    return quotient(process, states, states, len(process), allowed)[0]


def with_fixed_choices(process: Process, policy: Ints, states: Flags) -> Process:
    """Return `process` restricted so that `states` have only the choices of `policy`."""
    return restricted(process, process.pairs(policy) | process.by_pair(~states))


def block_of(process: Process, states: Ints, values: Floats) -> Process:
    """Return the process on `states`, in that order, which pays `values` for leaving them."""
    node = np.full(len(process), len(states), np.int32)
    node[states] = np.arange(len(states), dtype=np.int32)
    return quotient(process, states, node, len(states), final=values)[0]


@adaptive
def _copy_pairs(
    graph: Transitions,
    terms: Coefficients,
    reward_free: Flags,
    states: Ints,
    node: Ints,
    allowed: Flags,
    stopping: Flags,
    final: Numbers,
    end: int,
    copy: _Copy,
) -> int:
    """Fill `copy`, and return the number of its pairs. Empty flags allow all, and stop none."""
    pairs = outcomes = row_start = 0
    for state in states:
        place = np.uint32(node[state] + 1)
        if not copy.choice_counts[place]:
            row_start = outcomes
        row = to_choice = 0
        if not terms.direct:
            row = graph.first_slot[state]
            to_choice = graph.first_choice[graph.rule[state]] - graph.first_pair[state]
        for pair in range(graph.first_pair[state], graph.first_pair[state + 1]):
            if len(allowed) and not allowed[pair]:
                continue
            choice = np.uint64(pair + to_choice)
            stops = len(stopping) > 0 and stopping[pair]
            reward = final[state] if stops else terms.reward[choice]
            is_free = reward == 0 if stops else reward_free[choice]
            for signed in range(
                graph.first_outcome[choice], graph.first_outcome[pair + to_choice + 1]
            ):
                probability = terms.probability[np.uint64(signed)]
                target = target_of(graph, terms, row, np.uint64(signed))
                copy.target[np.uint64(outcomes)] = end if stops else node[target]
                copy.slot[np.uint64(outcomes)] = outcomes - row_start
                copy.probability[np.uint64(outcomes)] = probability
                outcomes += 1
                if node[target] == end and final[target] != 0:
                    reward += terms.discount * probability * final[target]
                    is_free = False
            copy.origin[np.uint64(pairs)] = pair
            copy.reward[np.uint64(pairs)] = reward
            copy.reward_free[np.uint64(pairs)] = is_free
            copy.choice_counts[place] += 1
            pairs += 1
            copy.first_outcome[np.uint64(pairs)] = outcomes
    return pairs
