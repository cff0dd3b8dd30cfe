"""The compiled loop that steps many copies of an expanded task."""

from typing import NamedTuple

import numpy as np

from solvers.learning.simulator import LONGEST_WAIT
from solvers.mdp.model import AGENT, OPPONENT, TERMINAL
from solvers.support.jit import inline, kernel
from solvers.support.numbers import Flags, Floats, Ints

CLOSED = -1
"""In place of a choice, for an action that is masked."""
SURE = -1
"""In place of a distribution, for a reward that is not random."""
STALLED = -1
"""In place of a count, when chance and the opponent never give the agent its turn."""


class PlayTables(NamedTuple):
    """A model as in `Model` and `Rules`, ready to draw from.

    The narrow arrays of indices are unsigned, which spares numba its test for a negative one.
    """

    first_slot: Ints
    width: int
    neighbours: Ints
    rule: Ints
    turn: Ints
    first_choice: Ints
    first_outcome: Ints
    slot: Ints
    cumulative: Floats
    """By outcome: its probability and that of the earlier outcomes of its choice."""
    reward: Floats
    """By outcome: 0 where it is random."""
    distribution: Ints
    """By outcome: the number of its reward's distribution, or `SURE`."""
    choice_of: Ints
    """By rule and action's number: a choice, or `CLOSED`."""
    reply: Ints
    """By state: the place of the opponent's best reply among its choices."""
    starts: Ints
    start_cumulative: Floats
    """Empty where all starts are equally likely."""


class Copies(NamedTuple):
    """Where each copy's episode stands."""

    state: Ints
    steps_left: Ints
    owed: Floats
    """What was earned before the agent's first turn, which is paid with its first step."""
    restarts: Flags
    """Whether the episode is over, so that the next call begins another."""
    max_steps: int


class StepResults(NamedTuple):
    """What one call tells the agent, by copy."""

    reward: Floats
    terminated: Flags
    truncated: Flags


@inline
def draw_uniformly(begin: int, end: int, random: np.random.Generator) -> int:
    """Return one of begin … end − 1."""
    if end - begin == 1:
        return begin
    return begin + int(random.random() * (end - begin))


@inline
def draw(cumulative: Floats, begin: int, end: int, random: np.random.Generator) -> int:
    """Return one of begin … end − 1, by bisection of their cumulative probabilities."""
    left = end - begin
    if left == 1:
        return begin
    point = random.random()
    while left > 1:
        half = left // 2
        # A product, since a branch on luck would be mispredicted.
        begin += half * (cumulative[begin + half - 1] <= point)
        left -= half
    return begin


@inline
def draw_start(tables: PlayTables, random: np.random.Generator) -> int:
    """Return the state at which an episode begins."""
    count = len(tables.starts)
    if len(tables.start_cumulative):
        return int(tables.starts[draw(tables.start_cumulative, 0, count, random)])
    return int(tables.starts[draw_uniformly(0, count, random)])


@inline
def draw_outcome(tables: PlayTables, state: int, action: int, random: np.random.Generator) -> int:
    """Return the outcome of one move by whoever has the turn. Only the agent takes `action`."""
    rule = tables.rule[state]
    choice = CLOSED
    if tables.turn[rule] == AGENT:
        choice = tables.choice_of[rule, action]
    elif tables.turn[rule] == OPPONENT:
        choice = tables.first_choice[rule] + tables.reply[state]
    if choice == CLOSED:
        choice = draw_uniformly(tables.first_choice[rule], tables.first_choice[rule + 1], random)
    first_outcome = tables.first_outcome
    return draw(tables.cumulative, first_outcome[choice], first_outcome[choice + 1], random)


@inline
def neighbour(tables: PlayTables, state: int, slot: int) -> int:
    """Return what a slot holds. Where all rows have one length, that saves a cache miss."""
    first = state * tables.width if tables.width else tables.first_slot[state]
    return int(tables.neighbours[first + slot])


@inline
def record(copies: Copies, results: StepResults, copy: int, reward: float, ended: bool) -> None:
    """Note that a copy has come to the agent's turn or has `ended`, earning `reward` on the way."""
    if copies.restarts[copy]:
        copies.steps_left[copy] = copies.max_steps
        copies.owed[copy] = reward
        copies.restarts[copy] = False
        return
    copies.steps_left[copy] -= 1
    out_of_time = copies.steps_left[copy] == 0
    results.reward[copy] = copies.owed[copy] + reward
    results.terminated[copy] = ended
    results.truncated[copy] = out_of_time and not ended
    copies.owed[copy] = 0
    copies.restarts[copy] = ended or out_of_time


def _advance(
    tables: PlayTables,
    copies: Copies,
    moving: Ints,
    actions: Ints,
    results: StepResults,
    undrawn: Ints,
    random: np.random.Generator,
) -> tuple[int, int]:
    """Step each of the `moving` copies, or begin its next episode, and write the results.

    Random rewards are left to the caller, as rows of `undrawn`: a copy and a distribution. Return
    how many copies were done before that had no room for a longest wait, or `STALLED`, and how
    many rows were written.
    """
    rows = 0
    for done, copy in enumerate(moving):
        if rows and rows + LONGEST_WAIT > len(undrawn):
            return done, rows
        is_to_act = not copies.restarts[copy]
        state = copies.state[copy] if is_to_act else draw_start(tables, random)
        total = 0.0
        for _ in range(LONGEST_WAIT):
            turn = tables.turn[tables.rule[state]]
            if turn == TERMINAL or (turn == AGENT and not is_to_act):
                break
            is_to_act = False
            outcome = draw_outcome(tables, state, actions[copy], random)
            total += tables.reward[outcome]
            if tables.distribution[outcome] != SURE:
                undrawn[rows, 0] = copy
                undrawn[rows, 1] = tables.distribution[outcome]
                rows += 1
            state = neighbour(tables, state, tables.slot[outcome])
        else:
            return STALLED, rows
        copies.state[copy] = state
        record(copies, results, copy, total, turn == TERMINAL)
    return len(moving), rows


advance = kernel(_advance, _nrt=False)  # Counting references to the tables would treble its time.
