"""From a model to a process."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from solvers.mdp.model import AGENT, CHANCE, OPPONENT, Model, offsets, spans
from solvers.numerics.vectors import ROUNDING, Numbers
from solvers.planning.process import Process, backup_precision, transitions_of
from solvers.planning.process.rewrites import from_pair_table, pair_table
from solvers.support.errors import LimitError
from solvers.support.jit import adaptive, sealed
from solvers.support.numbers import Flags, Ints, Number, fraction
from solvers.support.threads import in_blocks

LARGEST_REWARD = 1e290
"""Leaves room to add up as many rewards as floats can count."""


def rational(numbers: Any) -> Numbers:
    """Return the exact meaning of each number."""
    from flint import fmpq

    return np.array([fmpq(*fraction(each).as_integer_ratio()) for each in numbers], object)


def discounting(discount: Number, exact: bool) -> tuple[Any, Any]:
    """Return the discount and what it lacks of 1."""
    kept = fraction(discount)
    if exact:
        return rational([kept])[0], rational([1 - kept])[0]
    if kept == 1:
        return 1.0, 0.0
    return min(float(kept), 1 - ROUNDING), float(1 - kept)


def process_of(model: Model, exact: bool, merge_chance: bool = True) -> Process:
    """Return the process of `model`, which is discounted only if every move is the agent's.

    With `merge_chance`, all of chance's actions in a state become one choice.
    """
    rules = model.rules
    first_choice = rules.first_choice
    first_outcome = rules.first_outcome
    probability = rational(model.exact_probabilities()) if exact else rules.probability
    reward = rational(model.exact_rewards()) if exact else rules.reward
    if merge_chance and (by_chance := rules.turn == CHANCE).any():
        counts = np.diff(first_choice)
        shares = np.repeat(np.where(by_chance, counts, 1), np.diff(first_outcome[first_choice]))
        probability = probability / shares.astype(probability.dtype)
        counts = np.where(by_chance, 1, counts)
        first_outcome = np.append(first_outcome[spans(first_choice[:-1], counts)], len(shares))
        first_choice = offsets(counts)

    mean = np.empty(len(first_outcome) - 1, probability.dtype)
    reward_free = np.empty(len(mean), bool)
    outcomes = sealed(first_outcome), sealed(probability), sealed(reward)
    breadth = 0 if exact else len(reward) / max(len(mean), 1)
    precision = 0 if exact else backup_precision(model.width, first_outcome)
    average = partial(_average, *outcomes, precision, mean, reward_free)
    sizes = in_blocks(average, 0, len(mean), breadth)
    if not exact and not max(greatest for greatest, _ in sizes) < LARGEST_REWARD:
        raise LimitError("Rewards of 1e290 and more would overflow. Scale them, or use exact=True.")

    discount, stop_probability = discounting(1 if has_turns(model) else model.discount, exact)
    table = model.first_slot, model.neighbours, model.rule
    return Process(
        graph=transitions_of(*table, first_choice, first_outcome, rules.slot),
        sense=1 - 2 * (rules.turn == OPPONENT).astype(np.int8),
        reward=mean,
        reward_free=reward_free,
        probability=probability,
        discount=discount,
        stop_probability=stop_probability,
        reward_error=0 if exact else 2 * precision * max(cancelled for _, cancelled in sizes),
        width=model.width,
        direct=model.direct,
    )


def discounted_by_turns(model: Model, exact: bool) -> Process:
    """Return the process of a model with others' turns, once the agent has had one.

    The discount becomes a chance of ending on each arrival at the agent's turn.
    """
    process = process_of(model, exact)
    rows = pair_table(process)
    arrives = (model.turn == AGENT)[rows.target]
    kept, lost = discounting(model.discount, exact)
    rows = rows._replace(
        pair=np.append(rows.pair, rows.pair[arrives]),
        target=np.append(rows.target, np.full(arrives.sum(), len(process))),
        probability=np.append(
            np.where(arrives, rows.probability * kept, rows.probability),
            rows.probability[arrives] * lost,
        ),
    )
    return replace(from_pair_table(process, rows), has_discount_state=True)


def has_turns(model: Model) -> bool:
    """Return whether anyone but the agent moves."""
    return bool(((model.rules.turn == CHANCE) | (model.rules.turn == OPPONENT)).any())


@adaptive
def _average(
    first_outcome: Ints,
    probability: Numbers,
    reward: Numbers,
    precision: float,
    mean: Numbers,
    reward_free: Flags,
    low: int,
    high: int,
) -> tuple[Any, Any]:
    """Write each choice's expected reward, and whether it never pays.

    Return the greatest expected absolute reward, and the most of one that cancelled.
    """
    greatest = cancelled = precision * 0
    for choice in range(low, high):
        total = gross = probability[first_outcome[choice]] * 0
        pays = False
        for signed in range(first_outcome[choice], first_outcome[choice + 1]):
            outcome = np.uint64(signed)
            share = probability[outcome] * reward[outcome]
            total += share
            gross += abs(share)
            pays |= reward[outcome] != 0
        greatest = max(greatest, gross)
        cancelled = max(cancelled, gross - abs(total))
        # Where outcomes cancel, rounding must not decide the sign of what is left.
        mean[choice] = total if abs(total) > precision * gross else total * 0
        reward_free[choice] = not pays
    return greatest, cancelled
