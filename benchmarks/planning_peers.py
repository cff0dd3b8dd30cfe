"""A model in each peer's own form. Each function loads it, and returns the work to be timed."""

import json
from itertools import pairwise
from pathlib import Path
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


def storm(given: Table, optimistic=True):
    """The best total at discount 1, by Storm's sound default or its optimistic value iteration.

    Rewards must have one sign. Where they are chances of ending well, Storm is asked for a
    probability, which lets it use its own graph searches.
    """
    import stormpy
    from stormpy import datastructures, models

    count = len(given.terminal)
    sign = 1 if given.reward.max() > 0 else -1
    ending = given.moves @ given.terminal
    is_chance = sign > 0 and (given.reward <= ending + 1e-12).all()
    if is_chance:
        given = _with_goal_and_sink(given, ending)
    states = len(given.terminal)
    moves = given.moves.tocoo()
    builder = datastructures.SparseMatrixBuilder[float](
        *moves.shape, moves.nnz, has_custom_row_grouping=True, row_groups=states
    )
    entries = (each.tolist() for each in (*moves.coords, moves.data, given.firsts[:-1]))
    builder.add_next_values(*entries)
    labels = models.StateLabeling(states)
    goals = [count] if is_chance else np.flatnonzero(given.terminal)
    for name, members in ("goal", goals), ("init", [count - 1]):
        labels.add_label(name)
        for state in members:
            labels.add_label_to_state(name, state)
    amounts = abs(given.reward).tolist()
    rewards = {"": models.SparseRewardModel(optional_state_action_reward_vector=amounts)}
    problem = models.SparseMdp(models.SparseModelComponents(builder.build(), labels, rewards))
    asked = "Pmax" if is_chance else "Rmax" if sign > 0 else "Rmin"
    question = stormpy.parse_properties(f'{asked}=? [F "goal"]')[0]
    settings = _sound(optimistic)

    def work():
        result = stormpy.model_checking(problem, question, environment=settings)
        return lambda: sign * np.array(result.get_value_vector())[:count]

    return work


def jani_source(saved: Path):
    """Return the source of MODEL-CONSTANTS-PROPERTY.npz, if MODEL.jani stands beside it."""
    sources = saved.parent.glob("*.jani")
    return next((each for each in sources if saved.stem.startswith(f"{each.stem}-")), None)


def storm_from_source(saved: Path, optimistic=True):
    """Storm on its own ground: the model as it builds it, and the property as published."""
    import stormpy

    source = jani_source(saved)
    text = source.read_text(encoding="utf-8-sig")
    *given, name = saved.stem.removeprefix(f"{source.stem}-").split("-")
    program, questions = stormpy.io.parse_jani_model_from_string(text, property_filter=[name])
    unset = [each["name"] for each in json.loads(text).get("constants", []) if "value" not in each]
    constants = [
        f"{constant}={part.removeprefix(constant)}"
        for constant in unset
        for part in given
        if part.startswith(constant)
    ]
    if constants:
        program, questions = stormpy.instantiate_constants(program, ",".join(constants), questions)
    problem = stormpy.build_model(program, questions)
    settings = _sound(optimistic)

    def work():
        result = stormpy.model_checking(problem, questions[0], environment=settings)
        return lambda: result.get_value_vector()[problem.initial_states[0]]

    return work


def _sound(optimistic):
    from stormpy import environments

    settings = environments.sound()
    if optimistic:
        settings.solver().min_max().method = environments.MinMaxMethod.OPTIMISTIC_VALUE_ITERATION
    return settings


def _with_goal_and_sink(given: Table, ending) -> Table:
    """Send what ends to two new states: a goal, with the reward as its chance, and a sink."""
    count = len(given.terminal)
    going_on = given.moves @ sparse.diags_array(1.0 * ~given.terminal)
    lost = np.where(ending - given.reward > 1e-12, ending - given.reward, 0)
    ends = sparse.csr_array(np.column_stack([given.reward, lost]))
    moves = sparse.block_array([[going_on, ends], [None, sparse.eye_array(2)]], format="csr")
    moves.eliminate_zeros()
    moves.sort_indices()
    state = np.append(given.state, [count, count + 1])
    return Table(state, np.zeros(len(state)), moves, np.append(given.terminal, [True, True]))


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
