"""Tabular Dyna-Q (section 8.2). The memory lists the states where an action has been taken."""

from solvers.learning.engine.acting import best_value, epsilon_greedy, remember, step_size
from solvers.learning.engine.draws import at, random_below
from solvers.learning.engine.loop import Learner
from solvers.learning.engine.records import Agent, Record, Transition, record
from solvers.learning.rules.one_step import q_learning_update
from solvers.support.jit import helper


class _Dyna:
    planning_steps: int


class _ModelCell:
    value: float
    visits: int  # Real ones only.
    reward: float  # Model(S, A): the reward that last followed,
    cell: int  # and the next state, by the two fields of its node that `best_value` reads.
    count: int
    taken: int  # The k-th action of a state holds the cell of the k-th to have been taken there.


class _ObservedState:
    cell: int


@helper
def dyna_q_update(agent: Agent, step: Transition) -> None:
    """Learn from the step, put it in the model, and replay steps from the model."""
    run = agent.run[0]
    q_learning_update(agent, step)
    update_model(agent, step)
    for _ in range(agent.own[0].planning_steps):
        pair = any_pair_taken(agent)
        # The pair's cell stands in for the node S′, whose fields it has copied.
        target = pair.reward + run.discount * best_value(agent.cells, pair)
        pair.value += step_size(agent, pair.visits) * (target - pair.value)
    run.work_left -= agent.own[0].planning_steps


@helper
def update_model(agent: Agent, step: Transition) -> None:
    """Set Model(S, A) to R and S′. The cell of S counts the actions taken there."""
    pair = at(agent.cells, step.pair)
    pair.reward = step.reward
    pair.cell = step.next.cell
    pair.count = step.next.count
    if pair.visits == 1:
        state = at(agent.cells, step.state)
        if state.count == 0:
            remember(agent).cell = step.state
        state.count += 1
        at(agent.cells, step.state + state.count).taken = step.pair


@helper
def any_pair_taken(agent: Agent) -> Record:
    """Return the cell of a random action taken before, in a random state observed before."""
    run = agent.run[0]
    state = at(agent.memory, random_below(run, run.remembered)).cell
    place = random_below(run, at(agent.cells, state).count)
    return at(agent.cells, at(agent.cells, state + 1 + place).taken)


DYNA_Q = Learner(
    "dyna_q",
    epsilon_greedy,
    dyna_q_update,
    cell=record(_ModelCell),
    memory=record(_ObservedState),
    own=record(_Dyna),
)
