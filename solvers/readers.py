"""Models from NetworkX graphs, Gymnasium's tables and arrays."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from enum import Enum
from fractions import Fraction
from itertools import chain
from operator import itemgetter
from typing import Any

import numpy as np

from solvers.mdp.assembly import assemble, started
from solvers.mdp.model import AGENT, TERMINAL, TURNS, Model
from solvers.mdp.protocols import (
    EnvironmentLike,
    Expandable,
    GraphLike,
    HasModel,
    HasPlanningModel,
    ModelLike,
)
from solvers.mdp.states import Listed
from solvers.support.errors import InputError, unknown
from solvers.support.numbers import number, proportion

__all__ = ["as_model", "from_arrays", "from_gymnasium"]

Outcome = tuple[int, Any, Any]
"""The next state's number, the probability and the reward."""


class _End(Enum):
    """The state after an outcome marked done. No name of the user's can be mistaken for it."""

    DONE = "done"

    def __str__(self) -> str:
        return self.value


def as_model(source: ModelLike, discount: object = None, *, for_planning: bool = False) -> Model:
    """Return the checked model of anything that a planner takes, with `discount` if given."""
    if isinstance(source, Expandable):
        return as_model(source.expand(), discount, for_planning=for_planning)
    if isinstance(source, Model):
        model = source
    elif isinstance(source, GraphLike):
        if "radius" in source.graph:
            raise InputError(
                f"This graph was cut short at radius {source.graph['radius']}, and its rim is not "
                "a wall, so it cannot be solved. Expand it with no radius, or bound the task with "
                "terminal or blocked states."
            )
        if for_planning and isinstance(source, HasPlanningModel):
            model = source.planning_model
        else:
            model = source.model if isinstance(source, HasModel) else _from_networkx(source)
    elif isinstance(source, EnvironmentLike):
        model = from_gymnasium(source)
    else:
        raise InputError(
            "A model is a directed graph, or comes from from_gymnasium or from_arrays; "
            f"this is a {type(source).__name__}."
        )
    if discount is None:
        return model
    return replace(model, discount=proportion(discount, "The discount"))


def from_gymnasium(env: Any) -> Model:
    """Return the model in a Gymnasium environment's table `P`.

    An outcome marked done ends the episode, whichever state it names. The time limit is left
    out: give it to a planner as `horizon`.

    Examples
    --------
    >>> import gymnasium
    >>> from_gymnasium(gymnasium.make("FrozenLake-v1"))
    <Model of 16 states and 4 actions>
    """
    core = getattr(env, "unwrapped", env)
    if isinstance(model := getattr(core, "model", None), Model):
        return model
    if not hasattr(core, "P"):
        raise InputError(f"{core} has no table P of transitions. The learners need none.")
    table = dict(_items(core.P))
    done = len(table)
    numbers = {state: index for index, state in enumerate(table)}
    try:
        rows = [
            {
                action: [(done if end else numbers[to], p, reward) for p, to, reward, end in row]
                for action, row in _items(actions)
            }
            for actions in table.values()
        ]
    except KeyError as error:
        raise unknown("state", error.args[0], table, "the table P") from None
    start = dict(enumerate(getattr(core, "initial_state_distrib", ())))
    model = _from_rows([*rows, {}], [AGENT] * done + [TERMINAL], Listed([*table, _End.DONE]))
    return replace(started(model, start), hidden=1)


def from_arrays(
    P: Any,
    R: Any,
    *,
    discount: object = 1,
    terminal: Any = None,
    start: Any = None,
    states: Sequence[Hashable] | None = None,
    actions: Sequence[Hashable] | None = None,
) -> Model:
    """Return the model with probabilities `P[action][state, next]` and rewards `R[state, action]`.

    Each `P[action]` is dense or sparse, and sparse stays sparse. A reward of −inf closes that
    action in that state. `states` and `actions` give names in place of numbers. `terminal` is
    a state, a list of them or a mask. `start` is one of those, {state: probability}, or a float
    for each state.

    Examples
    --------
    >>> from_arrays([[[0, 1], [0, 1]]], [[5], [0]], terminal=[1])
    <Model of 2 states and 1 actions>
    """
    from scipy import sparse

    try:
        given = _numbers(R.toarray() if sparse.issparse(R) else R)
        rewards = given.astype(float)
        tables = [each if sparse.issparse(each) else _numbers(each) for each in P]
        blocks = [sparse.csr_array(each.astype(float, copy=False)) for each in tables]
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"P and R must be arrays of numbers: {error}") from None
    shapes = sorted({block.shape for block in blocks})
    if not rewards.size or rewards.shape[1:] != (len(blocks),) or shapes != [(len(given),) * 2]:
        raise InputError(
            "P must hold a states × states matrix for each action, and R must be states × actions. "
            f"P has {len(blocks)} of shape {' and '.join(map(str, shapes))}; R is {given.shape}."
        )
    count, breadth = rewards.shape
    lookup = Listed(_names(states, count, "states"))
    turns = np.full(count, AGENT, np.int8)
    turns[_several(terminal, lookup)] = TERMINAL
    state, action = np.nonzero((rewards != -np.inf) & (turns == AGENT)[:, None])
    rows = sparse.vstack(blocks, format="csr")[action * count + state]
    if not rows.data.min(initial=1) > 0:
        rows.sum_duplicates()
        rows.eliminate_zeros()
    lengths = np.diff(rows.indptr)
    if any(table.dtype == np.float32 for table in tables):  # These add to 1 only to seven digits.
        totals = rows.sum(axis=1)
        rows.data /= np.repeat(np.where(abs(totals - 1) < 1e-5, totals, 1), lengths)
    model = assemble(
        turns,
        np.bincount(state, minlength=count),
        action,
        lengths,
        rows.indices,
        rows.data,
        np.repeat(rewards[state, action], lengths),
        _names(actions, breadth, "actions"),
        lookup,
    )
    if given.dtype == object:
        model = replace(model, given_reward=np.repeat(given[state, action], lengths).tolist())
    if any(table.dtype == object for table in tables):
        edges = np.repeat(action, lengths), np.repeat(state, lengths), rows.indices
        model = replace(model, given_probability=np.array(tables)[edges].tolist())
    if isinstance(start, Mapping):
        weights = {lookup.index(state): weight for state, weight in start.items()}
    elif _is_row(start, count, (float, np.floating, Fraction)):
        weights = dict(enumerate(start))
    else:
        weights = dict.fromkeys(_several(start, lookup), True)
    return as_model(started(model, weights), discount)


def _numbers(table: Any) -> Any:
    array = np.asarray(table)
    if array.dtype.kind != "U":
        return array
    return np.vectorize(lambda text: number(text, "Each entry"), [object])(array)


def _is_row(given: Any, count: int, kinds: tuple[type, ...]) -> bool:
    """Return whether `given` has an entry for each state, and some are of these kinds."""
    listed = isinstance(given, list | np.ndarray) and len(given) == count
    return listed and any(isinstance(each, kinds) for each in given)


def _is_mask(given: Any, count: int) -> bool:
    if _is_row(given, count, (bool, np.bool_)):
        return True
    # As a list of states, three or more zeros and ones would name a state twice.
    numbers = count > 2 and _is_row(given, count, (int, np.integer))
    return numbers and all(each in (0, 1) for each in given)


def _several(given: Any, lookup: Listed) -> list[int]:
    """Return the numbers of no state, one, a collection, or those that a mask flags."""
    if _is_mask(given, len(lookup.states)):
        return np.flatnonzero(given).tolist()
    one = isinstance(given, str) or not isinstance(given, Iterable)
    if one or (isinstance(given, tuple) and given in lookup.states):
        given = [] if given is None else [given]
    return [lookup.index(state) for state in given]


def _items(table: Any) -> Iterable[tuple[Any, Any]]:
    return table.items() if isinstance(table, Mapping) else enumerate(table)


def _names(names: Sequence[Hashable] | None, count: int, what: str) -> Sequence[Hashable]:
    if names is not None and not len(names) == len(set(names)) == count:
        raise InputError(f"`{what}` must hold {count} different names.")
    return range(count) if names is None else list(names)


def _from_networkx(graph: Any) -> Model:
    if not graph.is_directed():
        raise InputError("The graph must be directed; graph.to_directed() makes it so.")
    if not len(graph):
        raise InputError("The graph has no states.")
    nodes = dict(graph.nodes(data=True))
    numbers = {node: index for index, node in enumerate(nodes)}
    states = Listed(list(nodes), [str(data.get("label", node)) for node, data in nodes.items()])
    turns = []
    for node, data in nodes.items():
        if (turn := data.get("turn", "agent")) not in TURNS:
            raise unknown("turn", turn, TURNS, f"state {node}")
        turns.append(TERMINAL if data.get("terminal") else TURNS.index(turn))
    rows: list[dict[Hashable, list[Outcome]]] = [defaultdict(list) for _ in nodes]
    is_multigraph = graph.is_multigraph()
    for source, targets in graph.adjacency():
        if turns[numbers[source]] == TERMINAL:
            continue
        row = rows[numbers[source]]
        for target, edges in targets.items():
            place = numbers[target]
            for key, edge in edges.items() if is_multigraph else [(0, edges)]:
                # An edge with no action is one of its own, named after where it leads.
                action = edge.get("action", (target, key) if key else target)
                try:
                    outcomes = row[action]
                except TypeError:
                    raise InputError(f"{action!r} at state {source} is no action's name.") from None
                outcomes.append((place, edge.get("probability", 1), edge.get("reward", 0)))
    start = {numbers[node]: data["start"] for node, data in nodes.items() if "start" in data}
    model = started(_from_rows(rows, turns, states), start, edited=True)
    return as_model(model, graph.graph.get("discount"))


def _from_rows(
    rows: Sequence[Mapping[Hashable, list[Outcome]]], turns: Sequence[int], states: Listed
) -> Model:
    actions: dict[Hashable, int] = {}
    chosen = [actions.setdefault(action, len(actions)) for row in rows for action in row]
    choices = [outcomes for row in rows for outcomes in row.values()]
    targets, probabilities, rewards = _columns(choices)
    plain = {*map(type, probabilities), *map(type, rewards)} <= {int, float, np.float64}
    if not plain or 0 in probabilities:
        choices = [
            _checked(outcomes, f"state {states.label(index)}, action {action}")
            for index, row in enumerate(rows)
            for action, outcomes in row.items()
        ]
        targets, probabilities, rewards = _columns(choices)
    lengths = [*map(len, choices)]
    try:
        figures = np.array([probabilities, rewards], float)
    except OverflowError:
        raise InputError("A reward or a probability is too large for a float.") from None
    model = assemble(
        np.array(turns, np.int8),
        np.array([len(row) for row in rows], int),
        np.array(chosen, int),
        np.array(lengths, int),
        np.array(targets, int),
        figures[0],
        figures[1],
        list(actions),
        states,
    )
    return replace(model, given_probability=probabilities, given_reward=rewards)


def _columns(choices: list[list[Outcome]]) -> list[list[Any]]:
    outcomes = [*chain.from_iterable(choices)]
    return [[*map(itemgetter(column), outcomes)] for column in range(3)]


def _checked(outcomes: list[Outcome], where: str) -> list[Outcome]:
    """Return the outcomes that can happen, as numbers. `assemble` checks plain floats in bulk."""

    def read(value: Any, what: str) -> Any:
        if isinstance(value, np.bool_ | bool):
            return int(value)
        return value if type(value) in (int, float, Fraction) else number(value, f"{what} {where}")

    found = [(to, read(p, "A probability of"), read(r, "The reward at")) for to, p, r in outcomes]
    return [outcome for outcome in found if outcome[1]]
