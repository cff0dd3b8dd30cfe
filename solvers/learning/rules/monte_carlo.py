"""Monte Carlo prediction and control (chapter 5). The memory holds the episode so far."""

import math
from functools import partial

import numpy as np

from solvers.learning.engine.acting import (
    action_cell,
    any_state,
    epsilon_greedy,
    follow_policy,
    greedy,
    remember,
)
from solvers.learning.engine.draws import at, random_below, uniform
from solvers.learning.engine.loop import Learner, count_start
from solvers.learning.engine.records import NO_CELL, Agent, Record, Records, Transition, record
from solvers.learning.rules.tallies import TALLY, add_return, close_sample, note_return
from solvers.mdp.model import TERMINAL
from solvers.support.jit import helper

NEGLIGIBLE = 1e-9
"""Where there is room, a visit before a cut counts only if what is lost is discounted to this."""
TOLERABLE = 1e-4
"""The most that may be lost, before a cut is said to have truncated the episode's returns."""
OWN_STARTS = 0.25
"""Without a model, the share of exploring starts at the task's own start."""


class _MonteCarlo:
    every_visit: int
    weighted: int
    discounting_aware: int
    opening_reward: float
    lead: int  # How many actions of an exploring start are random.
    count: int  # Of the actions that were open at the latest step,
    ratio: float  # and the importance ratio of the one taken.


class _EpisodeStep:
    state: int
    pair: int
    reward: float
    ratio: float
    count: np.int32
    first_of_state: np.int16  # Whether this is the episode's first visit to the state,
    first_of_pair: np.int16  # and to the pair.


_learner = partial(Learner, cell=TALLY, memory=record(_EpisodeStep), own=record(_MonteCarlo))


# Generating an episode


@helper
def store_step(agent: Agent, step: Transition) -> None:
    """Add the step to the episode."""
    episode = agent.run[0].episodes + 1
    state = at(agent.cells, step.state)
    pair = at(agent.cells, step.pair)
    stored = remember(agent)
    stored.state = step.state
    stored.pair = step.pair
    stored.reward = step.reward
    stored.ratio = agent.own[0].ratio
    stored.count = agent.own[0].count
    stored.first_of_state = state.episode != episode
    stored.first_of_pair = pair.episode != episode
    state.episode = episode
    pair.episode = episode


@helper
def counted_steps(run: Record, last: Record) -> int:
    """Return how many of the episode's first steps to learn from: all, unless it was cut.

    Under a discount, the returns of the early steps of a cut episode are as good as whole. If it
    is too short for that, all are taken as they stand, and `run.truncated` says so.
    """
    if last.turn == TERMINAL or run.discount == 0:
        return run.remembered  # type: ignore[no-any-return]
    decay = abs(math.log(run.discount))
    shortest_tail = -math.log(TOLERABLE) / decay
    if run.remembered < shortest_tail + 1:
        run.truncated += 1
        return run.remembered  # type: ignore[no-any-return]
    longest_tail = -math.log(NEGLIGIBLE) / decay
    # Between those two, half of the episode is given up.
    tail = min(max(run.remembered / 2, shortest_tail), longest_tail)
    return int(run.remembered - tail)


# First-visit prediction, section 5.1


@helper
def average_first_visits(agent: Agent, last: Record) -> float:
    """Average the return after each first visit into V and Q, and return the whole return."""
    run = agent.run[0]
    counted = counted_steps(run, last)
    total = 0.0
    for time in range(run.remembered - 1, -1, -1):
        step = at(agent.memory, time)
        total = run.discount * total + step.reward
        if step.first_of_state and time < counted:
            add_return(at(agent.cells, step.state), total, 1.0)
        if step.first_of_pair and time < counted:
            add_return(at(agent.cells, step.pair), total, 1.0)
    run.remembered = 0
    return total


@helper
def note_opening(nodes: Records, agent: Agent, start: int) -> int:
    """Keep what was earned before the agent's first turn. The nodes may be shared by threads."""
    agent.own[0].opening_reward = agent.run[0].episode_return
    return start


@helper
def predict_from_first_visits(agent: Agent, last: Record) -> None:
    """Average the first visits, and the whole episode into the cell of the start."""
    total = average_first_visits(agent, last)
    add_return(agent.cells[NO_CELL], agent.own[0].opening_reward + total, 1.0)


FIRST_VISIT_PREDICTION = _learner(
    "first_visit_prediction",
    begin=note_opening,
    act=follow_policy,
    update=store_step,
    end=predict_from_first_visits,
)

# Prediction from every visit, or by importance sampling, sections 5.5 and 5.8


@helper
def follow_behaviour(agent: Agent, state: Record) -> int:
    """Draw an action from the behaviour b, and keep its ratio π(A | S) / b(A | S)."""
    place = follow_policy(agent, state)
    agent.own[0].ratio = at(agent.policy, state.policy + place).ratio
    return place


@helper
def predict_with_ratios(agent: Agent, last: Record) -> None:
    """Average each return G, weighted by the product W of the ratios of the actions after it."""
    run = agent.run[0]
    own = agent.own[0]
    counted = counted_steps(run, last)
    total = 0.0
    weight = 1.0
    for time in range(run.remembered - 1, -1, -1):
        step = at(agent.memory, time)
        onward = run.discount
        if own.discounting_aware and run.discount < 1:
            # A discount is a chance of stopping here, after which no later ratio matters.
            going_on = run.discount * weight
            weight = 1 - run.discount + going_on
            onward = going_on / weight
        total = onward * total + step.reward
        if time < counted:
            visit(at(agent.cells, step.pair), own, step.first_of_pair, total, weight)
            visit(at(agent.cells, step.state), own, step.first_of_state, total, weight * step.ratio)
        weight *= step.ratio
    visit(agent.cells[NO_CELL], own, True, own.opening_reward + total, weight)
    run.remembered = 0


@helper
def visit(tally: Record, own: Record, is_first: int, total: float, weight: float) -> None:
    """Count a visit if it is one that counts. The first is the last to come, going backwards."""
    if is_first or own.every_visit:
        note_return(tally, total, weight, own.weighted)
    if is_first:
        close_sample(tally)


GENERAL_PREDICTION = _learner(
    "general_prediction",
    begin=note_opening,
    act=follow_behaviour,
    update=store_step,
    end=predict_with_ratios,
)

# Exploring starts, section 5.3


@helper
def exploring_start(nodes: Records, agent: Agent, start: int) -> int:
    """Return a random state to begin in or, where states cannot be set, plan to wander to one."""
    run = agent.run[0]
    own = agent.own[0]
    count_start(nodes, agent, start)
    own.lead = 1
    if run.is_environment:
        # The lead is geometric, so any state can be reached, and about half of a usual episode.
        half_length = (1 + run.steps / max(run.episodes, 1)) / 2
        while uniform(run) * half_length > 1:
            own.lead += 1
        return start
    has_states = run.cells > 1  # There is always `NO_CELL`.
    if not has_states or (run.growing and uniform(run) < OWN_STARTS):
        return start
    run.episode_return = 0.0
    return any_state(nodes, run)


@helper
def random_then_greedy(agent: Agent, state: Record) -> int:
    """Return any action at the start, and a greedy one after it."""
    run = agent.run[0]
    run.exploring = run.time < agent.own[0].lead
    if run.exploring:
        return random_below(run, state.count)
    return greedy(agent, state)


@helper
def store_from_the_start(agent: Agent, step: Transition) -> None:
    """Add the step to the episode, which begins with the last of the random actions."""
    if agent.run[0].time >= agent.own[0].lead:
        store_step(agent, step)


EXPLORING_STARTS = _learner(
    "exploring_starts",
    begin=exploring_start,
    act=random_then_greedy,
    update=store_from_the_start,
    end=average_first_visits,
)

# On-policy control for ε-soft policies, section 5.4

ON_POLICY_CONTROL = _learner(
    "on_policy_control", act=epsilon_greedy, update=store_step, end=average_first_visits
)

# Off-policy control, section 5.7


@helper
def soft_behaviour(agent: Agent, state: Record) -> int:
    """Act ε-greedily, and keep 1 / b(A | S)."""
    place = epsilon_greedy(agent, state)
    taken = action_cell(agent.cells, state, place).value
    better = 0
    ties = 0
    for other in range(state.count):
        value = action_cell(agent.cells, state, other).value
        better += value > taken
        ties += value == taken
    epsilon = agent.run[0].epsilon
    probability = epsilon / state.count + (1 - epsilon) * (better == 0) / ties
    agent.own[0].ratio = 1 / probability
    agent.own[0].count = state.count
    return place


@helper
def learn_from_greedy_tail(agent: Agent, last: Record) -> None:
    """Average returns into Q from the end backwards, for as long as the actions were π's own."""
    run = agent.run[0]
    counted = counted_steps(run, last)
    total = 0.0
    weight = 1.0
    for time in range(run.remembered - 1, -1, -1):
        step = at(agent.memory, time)
        total = run.discount * total + step.reward
        if time < counted:
            add_return(at(agent.cells, step.pair), total, weight)
        if step.pair != improve_policy(agent.cells, step.state, step.count):
            break
        weight *= step.ratio
    run.remembered = 0


@helper
def improve_policy(cells: Records, state: int, count: int) -> int:
    """Set π(S) to argmax Q(S, a), and return its cell. A tie leaves it, lest π begin to loop."""
    first = state + 1
    best = first + at(cells, state).action
    for pair in range(first, first + count):
        if at(cells, pair).value > at(cells, best).value:
            best = pair
    at(cells, state).action = best - first
    return best  # type: ignore[no-any-return]


OFF_POLICY_CONTROL = _learner(
    "off_policy_control", act=soft_behaviour, update=store_step, end=learn_from_greedy_tail
)
