"""A model as one sparse matrix with a row for each choice, which is how other tools hold one."""

from typing import Any, NamedTuple

import numpy as np

from solvers.mdp.model import CHANCE, TERMINAL, Model, offsets, spans
from solvers.support.errors import LimitError
from solvers.support.numbers import Floats, Ints

STAY = -1
"""In place of a choice: the state stays put for nothing."""
BLOCK = 1 << 16
"""The entries that are worked out at a time, so that the work stays in the cache."""
MOST_ENTRIES = 1_000_000_000
"""These take 12 GB."""


class ChoiceMatrix(NamedTuple):
    """Chance has one row, for its mixture, and a terminal state one that stays put for nothing."""

    state: Ints
    """By row, in order."""
    action: Ints
    """By row: a place in `Model.actions`, or −1 where nobody chooses."""
    transitions: Any
    """Rows × states, in SciPy's compressed rows, sorted and without repeats."""
    reward: Floats
    """By row: the expected reward."""


def choice_matrix(model: Model) -> ChoiceMatrix:
    """Write out the choices of every state."""
    rules = model.rules
    check_size(model)
    nobody_chooses = (model.turn == CHANCE) | (model.turn == TERMINAL)
    row_counts = np.where(nobody_chooses, 1, np.diff(rules.first_choice)[model.rule])
    state = np.repeat(np.arange(len(model)), row_counts)
    choice = spans(rules.first_choice[model.rule], row_counts)
    choice[model.turn[state] == TERMINAL] = STAY
    action = np.where(nobody_chooses[state], -1, np.append(rules.action, -1)[choice])
    return ChoiceMatrix(state, action, *written_out(model, state, choice))


def written_out(model: Model, state: Ints, choice: Ints) -> tuple[Any, Floats]:
    """Return the transitions and the expected reward of each state's choice, which may be `STAY`.

    Chance's first choice stands for its mixture.
    """
    from scipy import sparse

    rules = model.rules
    choice_counts = np.diff(rules.first_choice)[model.rule[state]]
    merged = np.where(model.turn[state] == CHANCE, choice_counts, 1)  # The choices in each row.
    stays = choice == STAY
    first_outcome = rules.first_outcome[choice]
    lengths = np.where(stays, 1, rules.first_outcome[choice + merged] - first_outcome)
    first = offsets(lengths)
    probability = np.ones(first[-1])
    target = np.repeat(state.astype(np.int32), lengths)
    reward = np.zeros(len(state))

    moving = np.flatnonzero(~stays)
    cuts = np.searchsorted(first[moving], np.arange(BLOCK, first[-1], BLOCK))
    for rows in filter(len, np.split(moving, cuts)):
        counts = lengths[rows]
        outcome = spans(first_outcome[rows], counts)
        entry = outcome + np.repeat(first[rows] - first_outcome[rows], counts)
        slot = np.repeat(model.first_slot[state[rows]], counts) + rules.slot[outcome]
        shares = rules.probability[outcome] / np.repeat(merged[rows], counts)
        target[entry] = model.neighbours[slot]
        probability[entry] = shares
        reward[rows] = np.add.reduceat(shares * rules.reward[outcome], offsets(counts)[:-1])

    shape = len(state), len(model)
    transitions = sparse.csr_array((probability, target, first.astype(np.int32)), shape)
    transitions.sum_duplicates()
    return transitions, reward


def check_size(model: Model, idle_rows: int = 0) -> None:
    """Raise if the model, with so many rows that stay put, is too large to write out."""
    rules = model.rules
    by_rule = np.diff(rules.first_outcome[rules.first_choice])
    entries = int(np.bincount(model.rule, minlength=len(by_rule)) @ by_rule) + idle_rows
    if entries > MOST_ENTRIES:
        raise LimitError(
            f"Written out as matrices, the model has {entries:,} entries, and the limit is "
            f"{MOST_ENTRIES:,}. solvers.solve takes it as it is."
        )


def start_vector(model: Model) -> Floats:
    """Return the probability of starting in each state."""
    start = np.zeros(len(model))
    start[model.starts] = model.start_probabilities()
    return start
