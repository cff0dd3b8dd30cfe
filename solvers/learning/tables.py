"""The records that the episode loop works on.

    node ──> choices (one for each action; chance has one) ──> outcomes ──slot──> neighbour

What is learned lies in *cells*. An agent's node has one for each action, and then one for the
state itself. The loop allocates nothing: where an array is full, it returns to Python.
"""

from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from solvers.support.numbers import Ints

Records: TypeAlias = NDArray[Any]
Record: TypeAlias = Any

ROOT, END, FIRST_STATE = range(3)
"""Chance draws the start at the node ROOT, which has cell 0. END stands for any finish."""

MC_PREDICTION, MC_STARTS, MC_CONTROL, MC_OFF_POLICY, TD, SARSA, EXPECTED_SARSA, Q = range(8)
"""The learning rules. Their order matters: below TD is Monte Carlo, and above it TD control."""


def _record(fields: type) -> np.dtype[Any]:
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
    mix: int
    opened: int  # Episodes that gave the agent its first turn here, or ended here before it,
    opening: float  # and what they had earned by then.


class _Choice:
    first: int
    count: int


class _Outcome:
    slot: np.int32
    chance: float
    reward: float
    keep: int  # Walker's alias table: a draw of this outcome stands with this probability,
    skip: np.int32  # and otherwise moves this far along.


class _Edge:
    target: int
    reward: float


class _Mix:
    upto: int  # The behaviour's probability of this action and the earlier ones.
    ratio: float  # The target policy's probability over the behaviour's.


class _Cell:
    visits: int
    value: float


class _Sums:
    """A Monte Carlo tally. Each episode adds a weight y and a weighted return x to it."""

    centre: float  # Returns are measured from the first, or their squares would lose the spread.
    x: float
    y: float
    xx: float
    xy: float
    yy: float
    hits: int  # Episodes that had any weight.
    new_x: float  # These four are the share of the episode in play.
    new_y: float
    new_visits: np.int32
    new_hit: np.int32


class _Step:
    state: int  # The cells of the state, and of the action taken.
    pair: int
    count: int  # Of the open actions.
    reward: float
    ratio: float


class _Run:
    # The learner. A flag is 0 or 1.
    rule: int
    seed: int
    discount: float
    epsilon: float
    soft: float  # The ε of the policy whose values are sought.
    varied: int  # Whether each episode draws how much it explores.
    step_size: float  # 0 for the default.
    lam: float
    initial: float
    every_visit: int
    weighted: int
    # The world.
    growing: int  # Whether there is no model, so that nodes are added as they are met.
    forgetful: int  # These two are those of `Simulator`.
    draws_starts: int
    # Where an episode is cut.
    limit: int
    counted: int  # Monte Carlo learns only from this many of its first steps.
    novelty: int  # How many new states it may meet,
    free_until: int  # once this many episodes have finished.
    # Where to stop.
    until: int  # In episodes,
    quota: int  # in steps and effort,
    patience: int  # or in cut steps.
    left: float  # The share of the run that is still to come.
    # Totals.
    episodes: int
    steps: int
    effort: int  # The cost of questions to Python, in steps.
    cuts: int
    halts: int  # Cuts before the limit.
    cut_steps: int
    noisy: int  # Whether any step has involved luck.
    opening_squares: float
    # The episode in play.
    random: int
    node: int
    place: int  # Of the choice to make at the node.
    asked: int  # Whether a question is open,
    slot: int  # and about which slot.
    step: int
    gained: float  # The reward since the agent's last turn,
    waited: int  # the moves since then,
    sure: int  # and whether they were all free of luck.
    fresh: int  # New states met.
    lead: int  # How many of its first steps are random.
    detours: float  # The least chance of a detour at each step.
    # How much of each table is in use.
    nodes: int
    cells: int
    slots: int
    edges: int
    agents: int


NODE, CHOICE, OUTCOME, EDGE, MIX = map(_record, (_Node, _Choice, _Outcome, _Edge, _Mix))
CELL, SUMS, STEP, RUN = map(_record, (_Cell, _Sums, _Step, _Run))


class Tables(NamedTuple):
    """Everything that the loop reads and writes."""

    run: Records
    """One `RUN`."""
    nodes: Records
    choices: Records
    outcomes: Records
    neighbours: Ints
    """By slot: a node, or in a growing world a place in `edges`, with 0 for "not yet tried"."""
    edges: Records
    kinds: Records
    """The nodes that a growing world copies its new ones from."""
    mixes: Records
    agents: Ints
    cells: Records
    sums: Records
    trail: Records


def empty_tables() -> Tables:
    """Return tables that hold nothing but a blank run."""
    kinds = [NODE, CHOICE, OUTCOME, "i4", EDGE, NODE, MIX, "i4", CELL, SUMS, STEP]
    return Tables(np.zeros(1, RUN), *(np.zeros(0, kind) for kind in kinds))
