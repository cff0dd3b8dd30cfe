"""n-step TD and n-step SARSA (sections 7.1 and 7.2). The memory holds the episode so far."""

from solvers.learning.engine.acting import follow_policy, move_toward, remember
from solvers.learning.engine.draws import at
from solvers.learning.engine.loop import Learner
from solvers.learning.engine.records import Agent, Record, Transition, record
from solvers.learning.rules.one_step import choose_next_pair, take_chosen_action
from solvers.support.jit import helper

MOST_STEPS = 1_000_000
"""The largest n. At discount 1, no episode is longer by default."""


class _NStep:
    n_steps: int
    bootstrap: int  # The cell whose value stands for all that follows the latest step.
    next_action: int  # In SARSA.


class _StoredStep:
    state: int
    pair: int
    reward: float


@helper
def n_step_update(agent: Agent, step: Transition, bootstrap: int) -> None:
    """Store the step, and update the one that now has n rewards after it."""
    stored = remember(agent)
    stored.state = step.state
    stored.pair = step.pair
    stored.reward = step.reward
    agent.own[0].bootstrap = bootstrap
    tau = agent.run[0].time - agent.own[0].n_steps
    if tau >= 0:
        update_from(agent, tau)


@helper
def update_the_rest(agent: Agent, last: Record) -> None:
    """Update the last steps of an episode, which have fewer than n rewards after them."""
    run = agent.run[0]
    for tau in range(max(run.time - agent.own[0].n_steps + 1, 0), run.time):
        update_from(agent, tau)
    run.remembered = 0


@helper
def update_from(agent: Agent, tau: int) -> None:
    """Move V and Q of step τ toward the rewards since, plus the estimate of what follows."""
    run = agent.run[0]
    target = at(agent.cells, agent.own[0].bootstrap).value
    for time in range(run.time - 1, tau - 1, -1):
        target = at(agent.memory, time).reward + run.discount * target
    run.work_left -= run.time - tau
    stored = at(agent.memory, tau)
    move_toward(agent, at(agent.cells, stored.state), target)
    move_toward(agent, at(agent.cells, stored.pair), target)


@helper
def n_step_td_update(agent: Agent, step: Transition) -> None:
    """Bootstrap from V(S′)."""
    n_step_update(agent, step, step.next.cell)


@helper
def n_step_sarsa_update(agent: Agent, step: Transition) -> None:
    """Bootstrap from Q(S′, A′)."""
    n_step_update(agent, step, choose_next_pair(agent, step.next))


N_STEP_TD = Learner(
    "n_step_td",
    follow_policy,
    n_step_td_update,
    update_the_rest,
    memory=record(_StoredStep),
    own=record(_NStep),
)
N_STEP_SARSA = Learner(
    "n_step_sarsa",
    take_chosen_action,
    n_step_sarsa_update,
    update_the_rest,
    memory=record(_StoredStep),
    own=record(_NStep),
)
