"""What rules are built from: ways to act, values of what follows, and the step toward a target."""

import math

from solvers.learning.engine.draws import at, draw_action, random_below, uniform
from solvers.learning.engine.records import Agent, Record, Records
from solvers.support.jit import helper

# Ways to act


@helper
def follow_policy(agent: Agent, state: Record) -> int:
    """Draw an action from the policy that was given."""
    return draw_action(agent.policy, state, agent.run[0])


@helper
def greedy(agent: Agent, state: Record) -> int:
    """Return an action of the greatest value, with ties broken at random."""
    best = -math.inf
    place = 0
    ties = 0
    for other in range(state.count):
        value = action_cell(agent.cells, state, other).value
        if value > best:
            best = value
            place = other
            ties = 0
        ties += value == best
    if ties > 1:
        for _ in range(random_below(agent.run[0], ties)):
            place += 1
            while action_cell(agent.cells, state, place).value != best:
                place += 1
    return place


@helper
def epsilon_greedy(agent: Agent, state: Record) -> int:
    """Return any action with probability ε, and otherwise a greedy one."""
    run = agent.run[0]
    run.exploring = uniform(run) < run.epsilon
    if run.exploring:
        return random_below(run, state.count)
    return greedy(agent, state)


@helper
def any_state(nodes: Records, run: Record) -> int:
    """Return one of the agent's nodes at random. There must be one."""
    while True:
        number = random_below(run, run.nodes)
        if nodes[number].count:
            return number


# Values


@helper
def action_cell(cells: Records, state: Record, place: int) -> Record:
    """Return the cell of a node's action number `place`."""
    return at(cells, state.cell + 1 + place)


@helper
def best_value(cells: Records, state: Record) -> float:
    """Return the greatest Q(state, a), or 0 at a finish."""
    if state.count == 0:
        return 0.0
    best = -math.inf
    for place in range(state.count):
        best = max(best, action_cell(cells, state, place).value)
    return best


@helper
def mean_value(cells: Records, state: Record) -> float:
    """Return the mean of Q(state, a), or 0 at a finish."""
    total = 0.0
    for place in range(state.count):
        total += action_cell(cells, state, place).value
    return total / max(state.count, 1)


# Updating


@helper
def move_toward(agent: Agent, cell: Record, target: float) -> None:
    """Count an update of the cell, and move its value toward `target` by the step size."""
    cell.visits += 1
    cell.value += step_size(agent, cell.visits) * (target - cell.value)


@helper
def step_size(agent: Agent, update: int) -> float:
    """Return α for a cell's update number `update`, counted from 1."""
    run = agent.run[0]
    if len(agent.step_sizes) == 0:
        return default_step_size(run, update)
    if update > run.safe_updates:
        run.outgrown = True
        run.work_left = 0
    return at(agent.step_sizes, min(update, len(agent.step_sizes)) - 1)  # type: ignore[no-any-return]


@helper
def default_step_size(run: Record, update: int) -> float:
    """Return H / (H + n − 1) for update n, where H is twice the horizon of the episodes so far.

    An error in a target is passed on for a horizon before it fades, so under plain averaging the
    first guesses would linger for exponentially long. Targets that bootstrap less need less of
    this, and at the least the step size is that of plain averaging.
    """
    steps_to_finish = run.steps / (run.episodes - run.cuts + 1)
    span = 2 * min(1 + steps_to_finish, 1 / (1 - run.discount))
    return max(run.bootstrap_share * span / (span + update - 1), 1 / update)


@helper
def remember(agent: Agent) -> Record:
    """Return a new record at the end of the memory, and pause for room if it is the last."""
    run = agent.run[0]
    run.remembered += 1
    if run.remembered == len(agent.memory):
        run.work_left = 0
    return at(agent.memory, run.remembered - 1)
