"""The records that the episode loop works on.

    node ──> choices (one for each action; chance has one) ──> outcomes ──slot──> neighbour

What is learned lies in *cells*. A node of the agent has one for the state, followed by one for
each action. The loop allocates nothing: where an array is full, it returns to Python.
"""

from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from solvers.support.numbers import Floats, Ints

Records: TypeAlias = NDArray[Any]
Record: TypeAlias = Any

ROOT, END, FIRST_STATE = range(3)
"""Chance draws the start at the node ROOT. END stands for any finish."""
NO_CELL = 0
"""The cell of every node that is not the agent's. To a rule that bootstraps, its value is 0."""
NEVER = 2**62
"""A count that no run reaches."""
CACHE_LINE = 128
"""In bytes. Processors fetch lines of 64 in pairs."""
SPARE_ROWS = 64
"""A table grows by at least this many rows, or a small one would pause the loop at each."""


def record(fields: type) -> np.dtype[Any]:
    """Return the dtype that has the fields of a class, the widest first so that none is padded."""
    types = {name: np.dtype(kind) for name, kind in fields.__annotations__.items()}
    return np.dtype(sorted(types.items(), key=lambda field: -field[1].itemsize), align=True)


class _Node:
    turn: np.int32
    count: np.int32  # Of the agent's actions.
    choice: np.int32  # The first.
    width: np.int32  # Of its row, in a growing world.
    row: int  # Where its slots begin in `neighbours`.
    cell: int
    policy: int  # Where its actions begin in `Agent.policy`.
    starts: int  # Episodes that gave the agent its first turn here, or ended here before it.


class _Choice:
    first: int
    count: int


class _Outcome:
    slot: np.int32
    chance: float
    reward: float
    pool: np.int32  # Where a random reward is drawn from, or 0 if the reward is sure.
    keep: int  # Walker's alias table: a draw of this outcome stands with this probability,
    skip: np.int32  # and otherwise moves this far along.


class _Edge:
    target: np.int32
    pool: np.int32
    reward: float


class _PolicyEntry:
    cumulative: int  # The behaviour's probability of this action and the earlier ones.
    ratio: float  # The target policy's probability over the behaviour's.


class _Cell:
    value: float
    visits: int


class _EpisodeTotals:
    returns: float
    lengths: float


class _Nothing:
    unused: int


class _Run:
    # What was asked for. A flag is 0 or 1.
    seed: int
    discount: float
    epsilon: float
    max_steps: int
    # The kind of world.
    growing: int  # Whether there is no model, so that nodes are added as they are met.
    is_environment: int  # These two are those of `Simulator`.
    draws_starts: int
    # When to return to Python.
    until: int  # After this many episodes,
    budget: int  # or at the end of the one that brings `effort` this far,
    stopped: int  # or when the learner says so.
    work_left: int  # At 0, for a pause.
    # Totals.
    episodes: int
    steps: int
    cuts: int
    truncated: int  # Cuts that left out a part of the return that matters.
    questions: int  # Moves that Python worked out.
    opening_rewards: float  # What was earned before the agent's first turn,
    opening_squares: float  # and its squares.
    largest_reward: float  # In size, on steps that did not explore, since Python last cleared it.
    # The episode in play. With two streams, the agent's luck is the same in any form of a world.
    agent_random: int
    world_random: int
    time: int  # How many actions were taken.
    state: int  # The cells of the last state,
    pair: int  # and of the action taken there.
    exploring: int  # Whether that action was not the policy's own.
    episode_return: float
    weight: float  # The discount on the next reward.
    # The move in play.
    node: int
    place: int  # Of the choice to make at the node.
    gained: float  # The reward since the agent's last turn,
    waited: int  # and the moves since then.
    asking: int  # Whether Python has been asked where a slot leads,
    slot: int  # and which.
    answer_pool: int  # The pool of the answer's reward, where that is random.
    # Schedules, histories and pools.
    first_scheduled: int  # The episode of `Agent.epsilons[0]`.
    safe_updates: int  # Beyond this many updates of a cell, `Agent.step_sizes` must grow,
    outgrown: int  # which this flag asks for.
    bootstrap_share: float  # How much of a target rests on the very next estimate.
    block_shift: int  # An entry of `Agent.history` adds up 2 ** this many episodes.
    first_block: int
    empty_pool: int
    # How much of each table is in use.
    nodes: int
    cells: int
    slots: int
    edges: int
    remembered: int
    cell_room: int


NODE = record(_Node)
CHOICE = record(_Choice)
OUTCOME = record(_Outcome)
EDGE = record(_Edge)
POLICY_ENTRY = record(_PolicyEntry)
CELL = record(_Cell)
EPISODE_TOTALS = record(_EpisodeTotals)
NOTHING = record(_Nothing)
RUN = record(_Run)


class World(NamedTuple):
    """What the agent acts in. A learning rule never sees it."""

    nodes: Records
    choices: Records
    outcomes: Records
    neighbours: Ints
    """By slot: a node, or in a growing world a place in `edges`, with 0 for "not yet tried"."""
    edges: Records
    kinds: Records
    """The nodes that a growing world copies its new ones from."""
    pools: Floats
    """A row for each distribution of rewards: how many draws are left, and then the draws."""


class Agent(NamedTuple):
    """What a learning rule reads and writes."""

    run: Records
    """One `RUN`."""
    own: Records
    """One record of the rule's own parameters and variables."""
    cells: Records
    memory: Records
    """A list for the rule's own use, such as the episode so far."""
    policy: Records
    """The policy to follow, in prediction."""
    epsilons: Floats
    """By episode, where ε follows a schedule."""
    step_sizes: Floats
    """By the number of an update. The last serves from then on, and none means the default."""
    history: Records


class Transition(NamedTuple):
    """One step of the agent: the book's S, A, R and S′."""

    state: int
    """The cell of S."""
    pair: int
    """The cell of (S, A)."""
    reward: float
    next: Record
    """The node S′. A finish has no actions."""


def empty_world() -> World:
    """Return a world that has nothing in it yet."""
    return World(
        nodes=np.zeros(0, NODE),
        choices=np.zeros(0, CHOICE),
        outcomes=np.zeros(0, OUTCOME),
        neighbours=np.zeros(0, np.int32),
        edges=np.zeros(0, EDGE),
        kinds=np.zeros(0, NODE),
        pools=np.zeros((0, 0)),
    )


def joint_key(major: Ints, minor: Ints) -> Ints:
    """Return one number for each pair of 32-bit natural numbers, which sorts as the pairs do."""
    return major.astype(np.int64) << 32 | minor


def lone_record(dtype: np.dtype[Any]) -> Records:
    """Return an array of one record, padded so that no other thread writes to its cache lines."""
    padding = -(-CACHE_LINE // dtype.itemsize)
    return np.zeros(2 * padding + 1, dtype)[padding : padding + 1]


def reserve(table: NDArray[Any], size: int, most: int = NEVER) -> None:
    """Lengthen `table` in place with zeros, if it is shorter than `size`. It may have no views."""
    if len(table) < size:
        roomy = size + size // 4 + SPARE_ROWS  # Growing by a share keeps the copying linear.
        table.resize((max(size, min(roomy, most)), *table.shape[1:]), refcheck=False)
