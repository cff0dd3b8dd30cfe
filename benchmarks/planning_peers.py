"""A model in each peer's own form. Each function loads it, and returns the work to be timed."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse import linalg

from solvers.mdp.model import TERMINAL, spans


class Table(NamedTuple):
    """A row for each state and action. A terminal state has one, which stays put for nothing."""

    state: np.ndarray
    reward: np.ndarray
    moves: sparse.csr_array
    terminal: np.ndarray

    @property
    def firsts(self):
        return np.searchsorted(self.state, np.arange(len(self.terminal) + 1))


def table(model) -> Table:
    rules, terminal = model.rules, model.turn == TERMINAL
    counts = np.diff(rules.first_choice)[model.rule]
    state = np.repeat(np.arange(len(model)), np.maximum(counts, 1))
    playing, ended = np.flatnonzero(~terminal[state]), np.flatnonzero(terminal[state])
    choice = spans(rules.first_choice[model.rule], counts)
    lengths = np.diff(rules.first_outcome)[choice]
    outcome, row = spans(rules.first_outcome[choice], lengths), np.repeat(playing, lengths)
    target = model.neighbours[model.first_slot[state[row]] + rules.slot[outcome]]
    chance = rules.probability[outcome]
    places = (
        np.append(row, ended).astype(np.int32),
        np.append(target, state[ended]).astype(np.int32),
    )
    moves = sparse.csr_array(
        (np.append(chance, np.ones(len(ended))), places), (len(state), len(model))
    )
    return Table(
        state, np.bincount(row, chance * rules.reward[outcome], len(state)), moves, terminal
    )


def quantecon(given: Table, discount, accuracy, method="modified_policy_iteration"):
    from quantecon.markov import DiscreteDP

    action = np.arange(len(given.state)) - given.firsts[given.state]
    problem = DiscreteDP(given.reward, given.moves, discount, given.state, action)
    # Its values are within half of epsilon. Its policy iteration can swap tied actions for ever.
    most = None if method == "policy_iteration" else 10**6
    return lambda: problem.solve(method, epsilon=2 * accuracy, max_iter=most).v


def mdpsolver(given: Table, discount, accuracy):
    import mdpsolver as peer

    def split(flat, ends):
        return [flat[low:high] for low, high in pairwise(ends)]

    moves, firsts, problem = given.moves, given.firsts.tolist(), peer.model()
    chances, targets = (
        split(split(each.tolist(), moves.indptr.tolist()), firsts)
        for each in (moves.data, moves.indices)
    )
    rewards = split(given.reward.tolist(), firsts)
    problem.mdp(discount=discount, rewards=rewards, tranMatProbs=chances, tranMatColumns=targets)

    def work():
        # Twenty evaluations to a round were faster than its default of a hundred.
        problem.solve("mpi", 2 * accuracy, parIterLim=20, makeFinalCheck=False)
        return np.array(problem.getValueVector())

    return work


def storm(given: Table):
    """The least expected cost to finish, by optimistic value iteration, which was its fastest."""
    import stormpy
    from stormpy import datastructures, environments, models

    moves, count = given.moves.tocoo(), len(given.terminal)
    builder = datastructures.SparseMatrixBuilder[float](
        *moves.shape, moves.nnz, has_custom_row_grouping=True, row_groups=count
    )
    entries = (each.tolist() for each in (*moves.coords, moves.data, given.firsts[:-1]))
    builder.add_next_values(*entries)
    labels = models.StateLabeling(count)
    for name, states in ("goal", np.flatnonzero(given.terminal)), ("init", [count - 1]):
        labels.add_label(name)
        for state in states:
            labels.add_label_to_state(name, state)
    costs = models.SparseRewardModel(optional_state_action_reward_vector=(-given.reward).tolist())
    problem = models.SparseMdp(models.SparseModelComponents(builder.build(), labels, {"": costs}))
    question, settings = stormpy.parse_properties('Rmin=? [F "goal"]')[0], stormpy.Environment()
    settings.solver().min_max().method = environments.MinMaxMethod.OPTIMISTIC_VALUE_ITERATION
    return lambda: (
        -np.array(
            stormpy.model_checking(problem, question, environment=settings).get_value_vector()
        )
    )


def scipy_solves(given: Table, planar: bool):
    """Yield the ways to the uniform policy's values, at discount 1. Only a plane factorises."""
    counts, rows = np.diff(given.firsts), np.arange(len(given.state))
    mean, playing = (
        sparse.csr_array((1 / counts[given.state], (given.state, rows))),
        ~given.terminal,
    )
    matrix = sparse.csr_array(
        (sparse.eye_array(len(counts)) - mean @ given.moves)[playing][:, playing]
    )
    reward = (mean @ given.reward)[playing]

    def placed(found):
        values = np.zeros(len(counts))
        values[playing] = found
        return values

    if abs(matrix - matrix.T).max() < 1e-12:
        yield "cg", lambda: placed(linalg.cg(matrix, reward, rtol=1e-6)[0])
    yield "bicgstab", lambda: placed(linalg.bicgstab(matrix, reward, rtol=1e-6)[0])
    if planar:
        columns = matrix.tocsc()
        yield "spsolve", lambda: placed(linalg.spsolve(columns, reward, permc_spec="MMD_AT_PLUS_A"))
