"""TD(λ) with accumulating traces (section 12.2). The memory lists the states that have a trace."""

from solvers.learning.engine.acting import follow_policy, move_toward, remember, step_size
from solvers.learning.engine.draws import at
from solvers.learning.engine.loop import Learner
from solvers.learning.engine.records import Agent, Record, Transition, record
from solvers.support.jit import helper

FADED = 1e-16
"""A trace below this is lost in rounding, so its state leaves the list."""


class _TdLambda:
    lam: float


class _TracedCell:
    value: float
    visits: int
    trace: float


class _Traced:
    state: int
    step_size: float  # That of its latest visit.


@helper
def td_lambda_update(agent: Agent, step: Transition) -> None:
    """Add 1 to the trace of S, and share δ = R + γ V(S′) − V(S) among states by their traces."""
    run = agent.run[0]
    state = at(agent.cells, step.state)
    target = step.reward + run.discount * at(agent.cells, step.next.cell).value
    error = target - state.value
    move_toward(agent, at(agent.cells, step.pair), target)
    state.visits += 1
    if state.trace == 0:
        remember(agent).state = step.state
    state.trace += 1

    kept = 0
    for place in range(run.remembered):
        listed = at(agent.memory, place)
        cell = at(agent.cells, listed.state)
        if listed.state == step.state:
            listed.step_size = step_size(agent, cell.visits)
        cell.value += listed.step_size * error * cell.trace
        cell.trace *= run.discount * agent.own[0].lam
        if cell.trace < FADED:
            cell.trace = 0.0
        else:
            agent.memory[kept] = listed
            kept += 1
    run.work_left -= kept
    run.remembered = kept


@helper
def clear_traces(agent: Agent, last: Record) -> None:
    """Set every trace to 0."""
    run = agent.run[0]
    for place in range(run.remembered):
        at(agent.cells, at(agent.memory, place).state).trace = 0.0
    run.remembered = 0


TD_LAMBDA = Learner(
    "td_lambda",
    follow_policy,
    td_lambda_update,
    clear_traces,
    cell=record(_TracedCell),
    memory=record(_Traced),
    own=record(_TdLambda),
)
