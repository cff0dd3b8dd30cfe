"""Temporal differences over one step: TD(0), SARSA, Q-learning and expected SARSA (chapter 6)."""

from solvers.learning.engine.acting import (
    best_value,
    epsilon_greedy,
    follow_policy,
    mean_value,
    move_toward,
)
from solvers.learning.engine.draws import at
from solvers.learning.engine.loop import Learner
from solvers.learning.engine.records import NO_CELL, Agent, Record, Transition, record
from solvers.support.jit import helper

# TD(0), section 6.1


@helper
def td_update(agent: Agent, step: Transition) -> None:
    """Move V(S), and Q(S, A) with it, toward R + γ V(S′)."""
    target = step.reward + agent.run[0].discount * at(agent.cells, step.next.cell).value
    move_toward(agent, at(agent.cells, step.state), target)
    move_toward(agent, at(agent.cells, step.pair), target)


TD = Learner("td", follow_policy, td_update)

# SARSA, section 6.4


class _Sarsa:
    next_action: int


@helper
def choose_next_pair(agent: Agent, state: Record) -> int:
    """Choose A′ now, to be taken next, and return the cell of (S′, A′)."""
    if state.count == 0:
        return NO_CELL
    agent.own[0].next_action = epsilon_greedy(agent, state)
    return state.cell + 1 + agent.own[0].next_action  # type: ignore[no-any-return]


@helper
def take_chosen_action(agent: Agent, state: Record) -> int:
    """Return the A′ of the last update, or at the start of an episode choose A."""
    if agent.run[0].time == 0:
        return epsilon_greedy(agent, state)
    return agent.own[0].next_action  # type: ignore[no-any-return]


@helper
def sarsa_update(agent: Agent, step: Transition) -> None:
    """Move Q(S, A) toward R + γ Q(S′, A′)."""
    next_pair = choose_next_pair(agent, step.next)
    target = step.reward + agent.run[0].discount * at(agent.cells, next_pair).value
    move_toward(agent, at(agent.cells, step.pair), target)


SARSA = Learner("sarsa", take_chosen_action, sarsa_update, own=record(_Sarsa))

# Q-learning, section 6.5


@helper
def q_learning_update(agent: Agent, step: Transition) -> None:
    """Move Q(S, A) toward R + γ max Q(S′, a)."""
    target = step.reward + agent.run[0].discount * best_value(agent.cells, step.next)
    move_toward(agent, at(agent.cells, step.pair), target)


Q_LEARNING = Learner("q_learning", epsilon_greedy, q_learning_update)

# Expected SARSA, section 6.6


@helper
def expected_sarsa_update(agent: Agent, step: Transition) -> None:
    """Move Q(S, A) toward R + γ Σ π(a | S′) Q(S′, a), where π is ε-greedy."""
    run = agent.run[0]
    expected = (1 - run.epsilon) * best_value(agent.cells, step.next)
    expected += run.epsilon * mean_value(agent.cells, step.next)
    move_toward(agent, at(agent.cells, step.pair), step.reward + run.discount * expected)


EXPECTED_SARSA = Learner("expected_sarsa", epsilon_greedy, expected_sarsa_update)
