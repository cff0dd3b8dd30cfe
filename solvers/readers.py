"""Models from NetworkX graphs, Gymnasium's tables and arrays."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from enum import Enum
from fractions import Fraction
from itertools import chain
from operator import itemgetter
from typing import Any

import numpy as np

from solvers.errors import InputError, unknown
from solvers.model import AGENT, TERMINAL, TURNS, Model, Rules, offsets
from solvers.numbers import SUM_TOLERANCE, Floats, Ints, Number, distribution, number, proportion
from solvers.states import Listed

__all__ = ["as_model", "from_arrays", "from_gymnasium"]

Outcome = tuple[int, Any, Any]
"""The next state's number, the probability and the reward."""


class _End(Enum):
    """The state after an outcome marked done. No name of the user's can be mistaken for it."""

    DONE = "done"

    def __str__(self) -> str:
        return self.value


def as_model(source: Any, discount: object = None) -> Model:
    """Return the checked model of anything that a planner takes, with `discount` if given."""
    if isinstance(source, Model):
        model = source
    elif hasattr(source, "is_multigraph"):
        if "radius" in source.graph:
            raise InputError(
                f"This graph was cut short at radius {source.graph['radius']}, and its rim is not "
                "a wall, so it cannot be solved. Expand it with no radius, or bound the task with "
                "terminal or blocked states."
            )
        model = getattr(source, "model", None) or _from_networkx(source)
    elif hasattr(source, "expand"):
        model = source.expand().model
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
    return replace(_started(model, start), hidden=1)


def from_arrays(
    P: Any,
    R: Any,
    *,
    discount: object = 1,
    terminal: Iterable[Hashable] = (),
    start: Mapping[Hashable, object] | None = None,
    states: Sequence[Hashable] | None = None,
    actions: Sequence[Hashable] | None = None,
) -> Model:
    """Return the model with probabilities `P[action][state, next]` and rewards `R[state, action]`.

    Each `P[action]` is dense or sparse, and sparse stays sparse. A reward of −inf closes that
    action in that state. `states` and `actions` give names in place of numbers.

    Examples
    --------
    >>> from_arrays([[[0, 1], [0, 1]]], [[5], [0]], terminal=[1])
    <Model of 2 states and 1 actions>
    """
    from scipy import sparse

    try:
        given = np.asarray(R.toarray() if sparse.issparse(R) else R)
        rewards = given.astype(float)
        tables = [each if sparse.issparse(each) else np.asarray(each) for each in P]
        blocks = [sparse.csr_array(each.astype(float, copy=False)) for each in tables]
    except (TypeError, ValueError) as error:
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
    turns[[lookup.index(state) for state in terminal]] = TERMINAL
    state, action = np.nonzero((rewards != -np.inf) & (turns == AGENT)[:, None])
    rows = sparse.vstack(blocks, format="csr")[action * count + state]
    if not rows.data.min(initial=1) > 0:
        rows.sum_duplicates()
        rows.eliminate_zeros()
    lengths = np.diff(rows.indptr)
    model = _assemble(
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
        exact = np.array(tables)[
            np.repeat(action, lengths), np.repeat(state, lengths), rows.indices
        ]
        model = replace(model, given_probability=exact.tolist())
    weights = {lookup.index(state): weight for state, weight in (start or {}).items()}
    return as_model(_started(model, weights), discount)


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
    rows: list[dict[Hashable, list[Outcome]]] = [{} for _ in nodes]
    for source, targets in graph.adjacency():
        if turns[numbers[source]] == TERMINAL:
            continue
        row = rows[numbers[source]]
        for target, edges in targets.items():
            for key, edge in edges.items() if graph.is_multigraph() else [(0, edges)]:
                # An edge with no action is one of its own, named after where it leads.
                action = edge.get("action", (target, key) if key else target)
                outcome = numbers[target], edge.get("probability", 1), edge.get("reward", 0)
                row.setdefault(action, []).append(outcome)
    start = {numbers[node]: data["start"] for node, data in nodes.items() if "start" in data}
    model = _started(_from_rows(rows, turns, states), start)
    return as_model(model, graph.graph.get("discount"))


def _from_rows(
    rows: Sequence[Mapping[Hashable, list[Outcome]]], turns: Sequence[int], states: Listed
) -> Model:
    actions: dict[Hashable, int] = {}
    chosen = [actions.setdefault(action, len(actions)) for row in rows for action in row]
    choices = [outcomes for row in rows for outcomes in row.values()]
    targets, probabilities, rewards = _columns(choices)
    if not {*map(type, probabilities), *map(type, rewards)} <= {int, float, np.float64} or (
        0 in probabilities
    ):
        choices = [
            _checked(outcomes, f"state {states.label(index)}, action {action}")
            for index, row in enumerate(rows)
            for action, outcomes in row.items()
        ]
        targets, probabilities, rewards = _columns(choices)
    lengths = [*map(len, choices)]
    model = _assemble(
        np.array(turns, np.int8),
        np.array([len(row) for row in rows], int),
        np.array(chosen, int),
        np.array(lengths, int),
        np.array(targets, int),
        np.array(probabilities, float),
        np.array(rewards, float),
        list(actions),
        states,
    )
    return replace(model, given_probability=probabilities, given_reward=rewards)


def _columns(choices: list[list[Outcome]]) -> list[list[Any]]:
    outcomes = [*chain.from_iterable(choices)]
    return [[*map(itemgetter(column), outcomes)] for column in range(3)]


def _checked(outcomes: list[Outcome], where: str) -> list[Outcome]:
    """Return the outcomes that can happen, as numbers. `_assemble` checks plain floats in bulk."""

    def read(value: Any, what: str) -> Any:
        if isinstance(value, np.bool_ | bool):
            return int(value)
        return value if type(value) in (int, float, Fraction) else number(value, f"{what} {where}")

    found = [(to, read(p, "A probability of"), read(r, "The reward at")) for to, p, r in outcomes]
    return [outcome for outcome in found if outcome[1]]


def _assemble(
    turns: Ints,
    choices_by_state: Ints,
    action: Ints,
    outcomes_by_choice: Ints,
    target: Ints,
    probability: Floats,
    reward: Floats,
    actions: Sequence[Hashable],
    states: Listed,
) -> Model:
    """Check the edges, which are in order of state and choice, and give each state its own rule."""
    first_choice, first_outcome = offsets(choices_by_state), offsets(outcomes_by_choice)

    def choice_of(outcome: Any) -> int:
        return int(np.searchsorted(first_outcome, outcome, "right")) - 1

    def place(choice: int) -> str:
        state = int(np.searchsorted(first_choice, choice, "right")) - 1
        return f"state {states.label(state)}, action {actions[action[choice]]}"

    for stuck in np.flatnonzero((choices_by_state == 0) & (turns != TERMINAL)):
        raise InputError(f"State {states.label(int(stuck))} is not terminal, but has no actions.")
    for bad in np.flatnonzero(~np.isfinite(reward)):
        amount = "NaN" if np.isnan(reward[bad]) else reward[bad]
        raise InputError(f"The reward is {amount} at {place(choice_of(bad))}; it must be finite.")
    for bad in np.flatnonzero(~(probability > 0)):
        raise InputError(f"A probability of {place(choice_of(bad))} is {probability[bad]}.")
    totals, some = np.zeros(len(action)), outcomes_by_choice > 0
    totals[some] = np.add.reduceat(probability, first_outcome[:-1][some])
    for bad in np.flatnonzero(abs(totals - 1) > SUM_TOLERANCE):
        raise InputError(
            f"The probabilities of {place(int(bad))} add to {totals[bad]:.12g}, not 1."
        )

    first_slot = first_outcome[first_choice]
    widths = np.diff(first_slot)
    slot = np.arange(len(target), dtype=np.int32)
    slot -= np.repeat(first_slot[:-1].astype(np.int32), widths)
    if abs(totals - 1).max(initial=0) > 2**-51:
        probability = probability / np.repeat(totals, outcomes_by_choice)
    rules = Rules(
        turns,
        first_choice,
        action.astype(np.int32),
        first_outcome,
        slot,
        probability,
        reward,
    )
    playing = np.flatnonzero(turns != TERMINAL)
    return Model(
        first_slot=first_slot,
        neighbours=target.astype(np.int32, copy=False),
        width=int(widths[0]) if (widths == widths[0]).all() else 0,
        rule=np.arange(len(turns), dtype=np.int32),
        rules=rules,
        actions=actions,
        states=states,
        direct=True,
        starts=playing if len(playing) else np.arange(len(turns)),
    )


def _started(model: Model, start: Mapping[int, Any]) -> Model:
    """Return the model with this start, or as it was if none is given."""
    if not start:
        return model
    weights = {state: weight for state, weight in start.items() if weight != 0}
    shares: Sequence[Number] | None = None
    kinds = set(weights.values())
    # Flags are a uniform start. So is what is left of one when states are cut from its graph.
    if kinds != {True} and not (len(weights) > 1 and _is_one_share(kinds, len(weights))):
        shares = distribution(list(weights.values()), "the start")
    return replace(model, starts=np.array(list(weights)), start_weights=shares)


def _is_one_share(weights: set[Any], least: int) -> bool:
    share = proportion(next(iter(weights)), "A probability of the start")
    return len(weights) == 1 and round(1 / share) >= least and share == 1 / round(1 / share)
