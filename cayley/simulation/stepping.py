"""The compiled loop that steps many copies of an expanded task."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from solvers.learning.simulator import LONGEST_WAIT
from solvers.mdp.model import AGENT, CHANCE, TERMINAL
from solvers.support.jit import inline, kernel
from solvers.support.numbers import Flags, Floats, Ints

CLOSED = -1
SURE = -1


class PlayTables(NamedTuple):
    """A model as in `Model` and `Rules`, ready to draw from."""

    first_slot: Ints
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
    mask: NDArray[np.int8]
    """By rule and action's number: what the agent is shown."""
    reply: Ints
    """By state: the place of the opponent's best reply among its choices."""
    starts: Ints
    start_cumulative: Floats
    """Empty where all starts are equally likely."""
    max_steps: int


class Copies(NamedTuple):
    """Where each copy's episode stands."""

    state: Ints
    steps: Ints
    owed: Floats
    """What was earned before the agent's first turn, which is paid with its first step."""
    restarts: Flags
    """Whether the episode is over, so that the next call begins another."""


class StepResults(NamedTuple):
    """What one call tells the agent, by copy."""

    reward: Floats
    terminated: Flags
    truncated: Flags
    mask: NDArray[np.int8]


@inline
def draw(cumulative: Floats, begin: int, end: int, random: np.random.Generator) -> int:
    """Return one of begin … end − 1, by bisection of their cumulative probabilities."""
    end -= 1
    if begin == end:
        return begin
    point = random.random()
    while begin < end:
        middle = (begin + end) // 2
        if cumulative[middle] <= point:
            begin = middle + 1
        else:
            end = middle
    return begin


@inline
def draw_start(tables: PlayTables, random: np.random.Generator) -> int:
    """Return the state at which an episode begins."""
    count = len(tables.starts)
    if len(tables.start_cumulative):
        return int(tables.starts[draw(tables.start_cumulative, 0, count, random)])
    return int(tables.starts[int(random.random() * count)])


@kernel
def advance(
    tables: PlayTables,
    copies: Copies,
    moving: Ints,
    actions: Ints,
    results: StepResults,
    random: np.random.Generator,
) -> tuple[bool, Ints]:
    """Step each of the `moving` copies, or begin its next episode, and write the results.

    Return whether all came to the agent's turn or a finish. Return also the random rewards that
    are still to be drawn, each as the copy and then the distribution.
    """
    first_choice = tables.first_choice
    first_outcome = tables.first_outcome
    undrawn = [0 for _ in range(0)]
    for copy in moving:
        restarts = copies.restarts[copy]
        state = draw_start(tables, random) if restarts else copies.state[copy]
        total = 0.0
        is_to_act = not restarts
        for _ in range(LONGEST_WAIT):
            rule = tables.rule[state]
            turn = tables.turn[rule]
            if turn == TERMINAL or (turn == AGENT and not is_to_act):
                break
            is_to_act = False
            if turn == AGENT:
                choice = tables.choice_of[rule, actions[copy]]
            elif turn == CHANCE:
                choice = CLOSED
            else:
                choice = first_choice[rule] + tables.reply[state]
            if choice == CLOSED:  # Then any open choice is as likely as another.
                count = first_choice[rule + 1] - first_choice[rule]
                choice = first_choice[rule] + int(random.random() * count)
            outcome = draw(
                tables.cumulative, first_outcome[choice], first_outcome[choice + 1], random
            )
            total += tables.reward[outcome]
            if tables.distribution[outcome] != SURE:
                undrawn.append(copy)
                undrawn.append(tables.distribution[outcome])
            state = tables.neighbours[tables.first_slot[state] + tables.slot[outcome]]
        else:
            return False, np.array(undrawn)

        copies.state[copy] = state
        if restarts:
            copies.steps[copy] = 0
            copies.owed[copy] = total
            copies.restarts[copy] = False
        else:
            copies.steps[copy] += 1
            results.reward[copy] = copies.owed[copy] + total
            copies.owed[copy] = 0
            terminated = tables.turn[tables.rule[state]] == TERMINAL
            truncated = not terminated and copies.steps[copy] >= tables.max_steps
            results.terminated[copy] = terminated
            results.truncated[copy] = truncated
            copies.restarts[copy] = terminated or truncated

    for copy, state in enumerate(copies.state):
        for action in range(tables.mask.shape[1]):
            results.mask[copy, action] = tables.mask[tables.rule[state], action]
    return True, np.array(undrawn)
