"""A model as one sparse matrix with a row for each choice, which is how other tools hold one."""

from typing import Any, NamedTuple

import numpy as np

from solvers.mdp.model import CHANCE, TERMINAL, Model, offsets, spans
from solvers.support.numbers import Floats, Ints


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
    from scipy import sparse

    rules = model.rules
    choice_counts = np.diff(rules.first_choice)[model.rule]
    nobody_chooses = (model.turn == CHANCE) | (model.turn == TERMINAL)
    row_counts = np.where(nobody_chooses, 1, choice_counts)
    state = np.repeat(np.arange(len(model)), row_counts)
    choice = spans(rules.first_choice[model.rule], row_counts)
    merged_counts = np.where(nobody_chooses, choice_counts, 1)[state]

    lengths = rules.first_outcome[choice + merged_counts] - rules.first_outcome[choice]
    outcome = spans(rules.first_outcome[choice], lengths)
    target = model.neighbours[np.repeat(model.first_slot[state], lengths) + rules.slot[outcome]]
    probability = rules.probability[outcome] / np.repeat(merged_counts, lengths)
    row = np.repeat(np.arange(len(state), dtype=np.int32), lengths)
    reward = np.bincount(row, probability * rules.reward[outcome], len(state))

    shape = (len(state), len(model))
    moving = sparse.csr_array((probability, target, offsets(lengths)), shape)
    moving.sum_duplicates()
    ends = np.flatnonzero(lengths == 0)
    staying = sparse.csr_array((np.ones(len(ends)), (ends, state[ends])), shape)
    action = np.where(nobody_chooses[state], -1, np.append(rules.action, -1)[choice])
    return ChoiceMatrix(state, action, moving + staying, reward.astype(float))


def start_vector(model: Model) -> Floats:
    """Return the probability of starting in each state."""
    start = np.zeros(len(model))
    start[model.starts] = model.start_probabilities()
    return start
