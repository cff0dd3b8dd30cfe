"""From a model to a process."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from solvers.mdp.model import AGENT, CHANCE, OPPONENT, Model, offsets, spans
from solvers.numerics.vectors import ROUNDING, Numbers
from solvers.planning.process import Process, transitions_of
from solvers.planning.process.rewrites import from_pair_table, pair_table
from solvers.support.errors import LimitError
from solvers.support.jit import adaptive, sealed
from solvers.support.numbers import Flags, Ints, Number, fraction
from solvers.support.threads import in_blocks


def rational(numbers: Any) -> Numbers:
    """Return the exact meaning of each number."""
    from flint import fmpq

    return np.array([fmpq(*fraction(each).as_integer_ratio()) for each in numbers], object)


def discounting(discount: Number, exact: bool) -> tuple[Any, Any]:
    """Return the discount and what it lacks of 1."""
    kept, lost = fraction(discount), 1 - fraction(discount)
    if exact:
        return rational([kept])[0], rational([lost])[0]
    return min(float(kept), 1 - ROUNDING) if lost else 1.0, float(lost)


def process_of(model: Model, exact: bool, merge_chance: bool = True) -> Process:
    """Return the process of `model`, which is discounted only if every move is the agent's."""
    discount = 1 if has_turns(model) else model.discount
    rules = model.rules
    first_choice, first_outcome = rules.first_choice, rules.first_outcome
    probability, reward = rules.probability, rules.reward
    if exact:
        probability, reward = rational(model.exact_probabilities()), rational(model.exact_rewards())
    if merge_chance and (by_chance := rules.turn == CHANCE).any():
        counts = np.diff(first_choice)
        shares = np.repeat(np.where(by_chance, counts, 1), np.diff(first_outcome[first_choice]))
        probability = probability / shares.astype(probability.dtype)
        counts = np.where(by_chance, 1, counts)
        first_outcome = np.append(first_outcome[spans(first_choice[:-1], counts)], len(shares))
        first_choice = offsets(counts)
    mean, gross = np.zeros((2, len(first_outcome) - 1), probability.dtype)
    reward_free = np.empty(len(mean), bool)
    outcomes = sealed(first_outcome), sealed(probability), sealed(reward)
    breadth = 0 if exact else len(reward) / max(len(mean), 1)
    in_blocks(partial(_average, *outcomes, mean, gross, reward_free), 0, len(mean), breadth)
    table = model.first_slot, model.neighbours, model.rule
    process = Process(
        transitions_of(*table, first_choice, first_outcome, rules.slot),
        np.where(rules.turn == OPPONENT, np.int8(-1), np.int8(1)),
        mean,
        reward_free,
        probability,
        *discounting(discount, exact),
        width=model.width,
        direct=model.direct,
    )
    if exact:
        return process
    if not gross.max(initial=0) < 1e290:
        raise LimitError("Rewards of 1e290 and more would overflow. Scale them, or use exact=True.")
    # Where outcomes cancel, rounding must not decide the sign of what is left.
    if not (cancelled := (gross - np.abs(mean)).max(initial=0)):
        return process
    mean[np.abs(mean) <= process.precision * gross] = 0
    return replace(process, reward_error=float(2 * process.precision * cancelled))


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
    mean: Numbers,
    gross: Numbers,
    reward_free: Flags,
    low: int,
    high: int,
) -> None:
    """Write each choice's expected reward, the same without signs, and whether it never pays."""
    for choice in range(low, high):
        total, size, pays = mean[choice], gross[choice], False
        for signed in range(first_outcome[choice], first_outcome[choice + 1]):
            outcome = np.uint64(signed)
            share = probability[outcome] * reward[outcome]
            total, size, pays = total + share, size + abs(share), pays | (reward[outcome] != 0)
        mean[choice], gross[choice], reward_free[choice] = total, size, not pays
