"""New processes from old ones."""

from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from solvers.mdp.model import offsets, spans
from solvers.numerics.searches import places_in
from solvers.numerics.vectors import Numbers
from solvers.planning.process import Process, Transitions, transitions_of
from solvers.support.jit import adaptive, sealed
from solvers.support.numbers import Flags, Floats, Ints
from solvers.support.threads import in_blocks


class PairTable(NamedTuple):
    """Pairs and their outcomes written out, in any order. The state after the last is the end."""

    owner: Ints
    reward: Numbers
    reward_free: Flags
    pair: Ints
    """By outcome, like the two that follow."""
    target: Ints
    probability: Numbers


def pair_table(process: Process, allowed: Flags | None = None) -> PairTable:
    """Write out all the pairs of `process`, or those `allowed`."""
    graph = process.graph
    pairs = np.flatnonzero(process.pairs() if allowed is None else allowed).astype(np.int32)
    owner = process.owners(pairs)
    choice = graph.first_choice[graph.rule[owner]] + pairs - graph.first_pair[owner]
    lengths = graph.first_outcome[choice + 1] - graph.first_outcome[choice]
    outcome = spans(graph.first_outcome[choice], lengths)
    return PairTable(
        owner,
        process.reward[choice],
        process.reward_free[choice],
        np.repeat(np.arange(len(choice), dtype=np.int32), lengths),
        graph.neighbours[np.repeat(graph.first_slot[owner], lengths) + graph.slot[outcome]],
        process.probability[outcome],
    )


def with_exits(
    process: Process, rows: PairTable, states: Ints, rewards: Numbers, to: Any = None
) -> PairTable:
    """Give each of `states` one more choice, which pays its reward and ends or goes `to` one."""
    count = len(states)
    added = (
        states,
        rewards,
        rewards == 0,
        len(rows.owner) + np.arange(count),
        np.broadcast_to(len(process) if to is None else to, count),
        process.zeros(count) + 1,
    )
    return PairTable._make(map(np.append, rows, added))


def from_pair_table(like: Process, rows: PairTable) -> Process:
    """Return the process with the states of `like`, one more that is terminal, and these rows."""
    count = len(like) + 1
    order = np.argsort(rows.owner, kind="stable")
    place = places_in(order)
    possible = np.flatnonzero(rows.probability > 0)
    pair = place[rows.pair[possible]]
    outcome = possible[np.argsort(pair, kind="stable")]
    first_choice = offsets(np.bincount(rows.owner, minlength=count))
    first_outcome = offsets(np.bincount(pair, minlength=len(order)))
    first_slot = first_outcome[first_choice]
    slot = np.arange(len(outcome)) - np.repeat(first_slot[:-1], np.diff(first_slot))
    table = first_slot, rows.target[outcome].astype(np.int32), np.arange(count, dtype=np.int32)
    return Process(
        transitions_of(*table, first_choice, first_outcome, slot.astype(np.int32)),
        np.append(like.sense[like.graph.rule], np.int8(1)),
        rows.reward[order],
        rows.reward_free[order],
        rows.probability[outcome],
        like.discount,
        like.stop_probability,
        like.reward_error,
        direct=True,
    )


def with_fixed_values(
    process: Process, states: Flags, values: Numbers, infinite: Ints | None = None
) -> Process:
    """Return `process` with the values of `states` fixed, at ±inf where `infinite` is ±1."""
    rows = pair_table(process, process.by_pair(~states))
    fixed = np.flatnonzero(states)
    if infinite is None:
        return from_pair_table(process, with_exits(process, rows, fixed, values[fixed]))
    rewards = values[fixed] + infinite[fixed].astype(values.dtype)
    to = np.where(infinite[fixed] != 0, fixed, len(process))
    return from_pair_table(process, with_exits(process, rows, fixed, rewards, to))


def shifted(process: Process, potential: Numbers) -> tuple[Process, Floats]:
    """Return the process whose values are less by `potential`, and each new reward's rounding.

    The rewards come from differences between neighbours, so their rounding is in proportion to
    those differences and not to the values. The potential must be 0 at terminal states.
    """
    rows = pair_table(process)
    rise = potential[rows.target] - potential[rows.owner][rows.pair]
    rise *= rows.probability * process.discount
    decay = process.stop_probability * potential[rows.owner]
    heads = offsets(np.bincount(rows.pair))[:-1]
    reward = rows.reward + np.add.reduceat(rise, heads) - decay
    gross = np.add.reduceat(np.abs(rise), heads) + np.abs(decay) + np.abs(reward)
    errors = np.zeros(len(gross)) if process.exact else 2 * process.precision * gross
    rows = rows._replace(reward=reward, reward_free=rows.reward_free & (gross == 0))
    return from_pair_table(process, rows), errors


def without_idling(process: Process) -> Process:
    """Return `process` with each free move that surely stays put sent to a terminal state instead.

    Both earn nothing more. Model checkers mark dead ends with such moves, and without them most
    of their models have no end components, and many have no cycles.
    """
    is_plain = process.direct and not (process.stop_probability or process.has_opponent)
    if not (is_plain and process.terminal.any()):
        return process
    graph = process.graph
    neighbours = graph.neighbours.copy()
    end = int(process.terminal.argmax())
    redirect = partial(_redirect_idle, graph, sealed(process.reward_free), end, neighbours)
    if not any(in_blocks(redirect, 0, len(process), process.breadth)):
        return process
    return replace(process, graph=graph._replace(neighbours=sealed(neighbours)))


def in_floats(process: Process) -> Process:
    """Return an exact process in floats."""
    return replace(
        process,
        reward=process.reward.astype(float, copy=False),
        probability=process.probability.astype(float, copy=False),
        discount=float(process.discount),
        stop_probability=float(process.stop_probability),
    )


def without_rewards(process: Process) -> Process:
    """Return `process` in floats and paying nothing, so that a backup is a plain expectation."""
    return replace(in_floats(process), reward=np.zeros(len(process.reward)))


def all_maximising(process: Process) -> Process:
    """Return `process` with every state the maximiser's, for when the opponent has no choice."""
    return replace(process, sense=np.ones_like(process.sense))


def mirrored(process: Process) -> Process:
    """Return `process` as the other side sees it, with every value negated."""
    chooses = np.diff(process.graph.first_choice) > 1
    sense = np.where(chooses, -process.sense, np.int8(1))
    return replace(process, reward=-process.reward, sense=sense)


@adaptive
def _redirect_idle(
    graph: Transitions, reward_free: Flags, end: int, neighbours: Ints, low: int, high: int
) -> bool:
    """Send the idle moves of a direct process to `end`, and say if there were any."""
    found = False
    for pair in range(graph.first_pair[low], graph.first_pair[high]):
        outcome = graph.first_outcome[np.uint64(pair)]
        target = np.uint32(neighbours[np.uint64(outcome)])
        stays = (graph.first_pair[target] <= pair) & (pair < graph.first_pair[target + 1])
        if stays and reward_free[pair] and graph.first_outcome[pair + 1] == outcome + 1:
            neighbours[outcome] = end
            found = True
    return found
