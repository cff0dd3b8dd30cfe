"""Models as arrays, in the layout of MDPtoolbox."""

from collections.abc import Hashable, Iterable, Mapping, Sequence, Set
from dataclasses import replace
from typing import Any, NamedTuple, Protocol, runtime_checkable

import numpy as np
from numpy.typing import NDArray

from solvers.formats.assembly import EdgeList, as_floats, assemble, discounted, started
from solvers.formats.flags import start_weights, terminal_states
from solvers.formats.matrices import STAY, check_size, start_vector, written_out
from solvers.mdp.model import AGENT, CHANCE, OPPONENT, SINGLE_PRECISION, TERMINAL, Model
from solvers.mdp.states import Listed
from solvers.support.errors import InputError
from solvers.support.numbers import SUM_TOLERANCE, Flags, Floats, Ints, Number, number

__all__ = ["Arrays", "arrays_of", "from_arrays"]


class Arrays(NamedTuple):
    """A model as `from_arrays` takes it: `from_arrays(**arrays._asdict())` gives it back."""

    P: list[Any]
    """For each action, a states × states `scipy.sparse.csr_array` whose rows all add to 1."""
    R: Floats
    """States × actions: the expected reward, or −inf where the action is closed."""
    terminal: Flags
    start: Floats
    discount: float
    actions: list[Hashable]


@runtime_checkable
class _DataFrame(Protocol):
    """A table whose rows and columns have names."""

    index: Any
    columns: Any


def from_arrays(
    P: Any,
    R: Any,
    *,
    discount: Number | str = 1,
    terminal: Any = None,
    start: Any = None,
    states: Sequence[Hashable] | None = None,
    actions: Sequence[Hashable] | None = None,
) -> Model:
    """Return the model with these probabilities and rewards.

    Parameters
    ----------
    P
        `P[action][state, next]`. Each matrix is dense or sparse, and sparse stays sparse. A Markov
        chain may be given as one matrix. Entries may be fractions, or text such as "1/3".
    R
        `R[state, action]`, `R[state]`, or by outcome `R[action][state, next]`, dense or sparse.
        A reward of −inf closes that action in that state.
    discount
        From 0 to 1.
    terminal
        A state, a list of states, or a mask. The rows of these states are ignored.
    start
        The same, {state: probability}, or a probability for each state. By default an episode
        starts in any state that is not terminal.
    states, actions
        Names in place of numbers.

    Returns
    -------
    Model
        What every planner and learner takes.

    Raises
    ------
    InputError
        If shapes disagree, probabilities do not add to 1, or a reward is NaN or +inf.

    Examples
    --------
    >>> import solvers
    >>> gamble = from_arrays([[[0.75, 0.25], [0, 1]]], [[[-1, 8], [0, 0]]], terminal=1)
    >>> solvers.solve(gamble, exact=True).value(0)
    Fraction(5, 1)
    """
    from scipy import sparse

    given_moves = _matrices(P)
    given_rewards = _matrices(R)
    _check_order([*given_moves, *given_rewards], states, actions)
    moves = [_numbers(matrix) for matrix in given_moves]
    rewards = [_numbers(matrix) for matrix in given_rewards]
    is_like_a_lone_matrix = _depth(P) == 2 and rewards[0].shape == moves[0].shape
    by_outcome = _depth(R) == 3 or is_like_a_lone_matrix
    count = _count_states(moves, rewards, by_outcome)
    names = Listed(_names(states, count, "states"))
    turn = np.full(count, AGENT, np.int8)
    turn[terminal_states(terminal, names)] = TERMINAL

    if by_outcome:
        is_closed = np.transpose([_closed_rows(*pair) for pair in zip(moves, rewards, strict=True)])
    else:
        by_pair = rewards[0].toarray() if sparse.issparse(rewards[0]) else rewards[0]
        by_pair = np.broadcast_to(by_pair.reshape(count, -1), (count, len(moves)))
        is_closed = np.asarray(by_pair == -np.inf)
    state, action = np.nonzero(~is_closed & (turn == AGENT)[:, None])
    rows = _stacked(moves)[action * count + state]
    if not rows.data.min(initial=1) > 0:  # A stored zero is no outcome, and repeats may cancel.
        rows.sum_duplicates()
        rows.eliminate_zeros()
    lengths = np.diff(rows.indptr)

    def by_edge(matrices: list[Any]) -> NDArray[Any]:
        return _entries(matrices, np.repeat(action * count + state, lengths), rows.indices)

    reward = by_edge(rewards) if by_outcome else np.repeat(by_pair[state, action], lengths)
    choice_counts = np.bincount(state, minlength=count)
    edges = EdgeList(
        turn, choice_counts, action, lengths, rows.indices, rows.data, as_floats(reward)
    )
    is_single = any(matrix.dtype == np.float32 for matrix in moves)
    tolerance = SINGLE_PRECISION if is_single else SUM_TOLERANCE
    model = assemble(edges, _names(actions, len(moves), "actions"), names, tolerance)
    if reward.dtype == object:
        model = replace(model, given_reward=reward.tolist())
    if any(matrix.dtype == object for matrix in moves):
        model = replace(model, given_probability=by_edge(moves).tolist())
    return discounted(started(model, start_weights(start, names)), discount)


def arrays_of(model: Model) -> Arrays:
    """Return the arrays of `model`; `solvers.to_arrays` describes them."""
    if OPPONENT in model.turn:
        raise InputError("Arrays have no place for an opponent's turns. Use to_umb for a game.")
    if CHANCE in model.turn and model.discount != 1:
        raise InputError(
            "Arrays discount every move, and chance's turns are not discounted. Give the luck to "
            "the agent's actions as probabilities, or use to_umb."
        )
    actions = list(model.actions) or [0]
    state, choice = model.pairs()
    check_size(model, idle_rows=len(model) * len(actions) - len(state))
    choices = np.full((len(actions), len(model)), STAY)
    choices[model.rules.action[choice], state] = choice
    is_chance = model.turn == CHANCE  # There, every action is the same mixture.
    choices[:, is_chance] = model.rules.first_choice[model.rule[is_chance]]
    states = np.arange(len(model))
    moves, rewards = zip(*(written_out(model, states, each) for each in choices), strict=True)
    is_closed = (choices == STAY) & (model.turn == AGENT)
    return Arrays(
        P=list(moves),
        R=np.where(is_closed, -np.inf, rewards).T.copy(),
        terminal=model.turn == TERMINAL,
        start=start_vector(model),
        discount=float(model.discount),
        actions=actions,
    )


def _depth(given: Any) -> int:
    """Return how many indices `given` takes, by looking into its first entry."""
    from scipy import sparse

    if isinstance(given, Mapping | Set):
        raise InputError("P and R must be arrays or lists, since their order names the actions.")
    if sparse.issparse(given) or isinstance(given, _DataFrame):
        return len(np.shape(given))
    if isinstance(given, np.ndarray) and given.dtype != object:
        return given.ndim
    if isinstance(given, str) or not isinstance(given, Iterable):
        return 0
    return 1 + _depth(next(iter(given), 0))


def _matrices(given: Any) -> list[Any]:
    from scipy import sparse

    if _depth(given) < 3:
        return [given]
    return [given[place] for place in range(given.shape[0])] if sparse.issparse(given) else [*given]


def _numbers(matrix: Any) -> Any:
    """Return a sparse matrix as it is, and any other as an array, with text read as numbers."""
    from scipy import sparse

    try:
        array = matrix if sparse.issparse(matrix) else np.asarray(matrix)
        if array.dtype.kind in "UO":
            array = np.vectorize(_number, [object])(array)
    except ValueError as error:
        raise InputError(f"P and R must be arrays of numbers: {error}") from None
    if array.dtype.kind not in "biufO" or np.ma.is_masked(matrix):
        raise InputError("P and R must be arrays of numbers, all real and none masked.")
    return array


def _number(entry: Any) -> Any:
    return entry if isinstance(entry, float) else number(entry, "Each entry")


def _stacked(matrices: list[Any]) -> Any:
    from scipy import sparse

    return sparse.vstack([sparse.csr_array(as_floats(each)) for each in matrices], format="csr")


def _entries(matrices: list[Any], rows: Ints, columns: Ints) -> NDArray[Any]:
    """Return these entries of the matrices, stacked one on another."""
    from scipy import sparse

    if not len(rows):
        return np.zeros(0)
    if any(map(sparse.issparse, matrices)):
        return np.asarray(_stacked(matrices)[rows, columns])
    return np.asarray(np.concatenate(matrices)[rows, columns])


def _closed_rows(moves: Any, rewards: Any) -> Flags:
    """Flag the states where an outcome pays −inf, or where −inf stands for having no outcomes."""
    from scipy import sparse

    is_barred = sparse.csr_array(as_floats(rewards) == -np.inf)
    if not is_barred.nnz:
        return np.zeros(moves.shape[0], bool)
    is_possible = sparse.csr_array(as_floats(moves) != 0)
    is_empty = is_possible.sum(axis=1) == 0
    is_met = (is_barred * is_possible).sum(axis=1) > 0
    return np.asarray(is_met | (is_empty & (is_barred.sum(axis=1) > 0)))


def _count_states(moves: list[Any], rewards: list[Any], by_outcome: bool) -> int:
    """Return the number of states, or raise if the shapes disagree."""
    shapes = sorted({matrix.shape for matrix in moves})
    reward_shape = (len(rewards), *rewards[0].shape) if by_outcome else rewards[0].shape
    count = shapes[0][-1] if shapes[0] else 0
    fitting = [(count,), (count, len(moves)), (len(moves), count, count)]
    is_even = all(matrix.shape == rewards[0].shape for matrix in rewards)
    if count and shapes == [(count, count)] and reward_shape in fitting and is_even:
        return int(count)
    hint = ""
    if len(moves) == count != shapes[0][0]:
        hint = " If P is P[state, action, next], give P.transpose(1, 0, 2)."
    elif reward_shape == (len(moves), count):
        hint = " If R is R[action, state], give R.T."
    raise InputError(
        "P must hold a states × states matrix for each action, and R must be states × actions or "
        f"of P's shape. P has {len(moves)} of shape {' and '.join(map(str, shapes))}; R is "
        f"{reward_shape}.{hint}"
    )


def _check_order(matrices: list[Any], *names: Sequence[Hashable] | None) -> None:
    """Raise if data frames list the same names in different orders, since only places count."""
    frames = [matrix for matrix in matrices if isinstance(matrix, _DataFrame)]
    axes = [list(axis) for frame in frames for axis in (frame.index, frame.columns)]
    orders = {frozenset(given): list(given) for given in names if frames and given is not None}
    for axis in axes:
        if orders.setdefault(frozenset(axis), axis) != axis:
            raise InputError(
                "The rows and columns of P and R list the same names in different orders. Put "
                "them in one order, with reindex."
            )


def _names(names: Sequence[Hashable] | None, count: int, what: str) -> Sequence[Hashable]:
    if names is None:
        return range(count)
    if isinstance(names, set | frozenset):
        raise InputError(f"`{what}` must be a list, in the order of the arrays: a set has none.")
    try:
        are_different = len(names) == len(set(names)) == count
    except TypeError:
        raise InputError(f"`{what}` must be a list of names, such as strings or tuples.") from None
    if not are_different:
        raise InputError(f"`{what}` must hold {count} different names.")
    return list(names)
