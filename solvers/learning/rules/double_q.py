"""Double Q-learning (section 6.7)."""

import numpy as np

from solvers.learning.engine.acting import action_cell, epsilon_greedy, step_size
from solvers.learning.engine.draws import at, random_below
from solvers.learning.engine.loop import Learner
from solvers.learning.engine.records import Agent, Record, Records, Transition
from solvers.support.jit import helper

DOUBLE_CELL = np.dtype([("value", "f8"), ("visits", "i8"), ("q", "f8", 2), ("updates", "i8", 2)])
"""Holds Q₁ and Q₂, and in `value` their mean, by which the agent acts."""


@helper
def double_q_update(agent: Agent, step: Transition) -> None:
    """Toss for Q₁, and move Q₁(S, A) toward R + γ Q₂(S′, argmax Q₁(S′, a))."""
    run = agent.run[0]
    side = random_below(run, 2)
    target = step.reward + run.discount * second_opinion(agent.cells, step.next, side)
    pair = at(agent.cells, step.pair)
    pair.updates[side] += 1
    pair.q[side] += step_size(agent, pair.updates[side]) * (target - pair.q[side])
    pair.value = (pair.q[0] + pair.q[1]) / 2
    pair.visits += 1


@helper
def second_opinion(cells: Records, state: Record, side: int) -> float:
    """Return the other table's value of the first action that is best by table `side`."""
    if state.count == 0:
        return 0.0
    best = action_cell(cells, state, 0)
    for place in range(1, state.count):
        other = action_cell(cells, state, place)
        if other.q[side] > best.q[side]:
            best = other
    return best.q[1 - side]  # type: ignore[no-any-return]


DOUBLE_Q = Learner(
    "double_q", epsilon_greedy, double_q_update, cell=DOUBLE_CELL, estimates=("value", "q")
)
