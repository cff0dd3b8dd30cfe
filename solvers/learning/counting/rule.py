"""How the counting learner acts, and what it notes of each step."""

import math

from solvers.learning.counting.navigation import (
    ARRIVED,
    add_to_edge,
    offer_to_edge,
    toward_short_state,
)
from solvers.learning.counting.records import (
    COUNTED_TRANSITION,
    COUNTING,
    COUNTING_CELL,
    EXPLORE,
    FOLLOW,
    NO_LINK,
)
from solvers.learning.engine.acting import action_cell, any_state, remember
from solvers.learning.engine.draws import at, random_below
from solvers.learning.engine.loop import STOP, Learner, count_start
from solvers.learning.engine.records import Agent, Record, Records, Transition
from solvers.mdp.model import TERMINAL
from solvers.support.jit import helper

START_PATIENCE = 5
"""After a new start, exploring waits this many episodes for each new one so far. A start that is
as likely as the others is then missed with probability e⁻⁵."""
FRUITFUL = 1 / 4
RECENT_STARTS = 32
"""While this share of about so many starts have had a try due, starting again beats travelling."""
DISTINCT_REWARDS = 4
"""How many transitions an action may have to one state. Three tell a win, a draw and a loss."""

# Acting


@helper
def act(agent: Agent, state: Record) -> int:
    """Explore, or follow a policy, as the phase has it."""
    run = agent.run[0]
    own = agent.own[0]
    cell = at(agent.cells, state.cell)
    if not cell.in_scope:
        return STOP
    if own.mode == FOLLOW:
        if run.time >= own.longest or math.isinf(cell.value):
            return STOP
        if math.isnan(cell.value) and cell.short:  # It is new since the plan was made.
            return next_short_action(agent, state)
        return cell.best  # type: ignore[no-any-return]
    if own.short == 0 or run.steps + run.episodes >= own.deadline:
        return STOP
    if cell.short:
        return next_short_action(agent, state)
    if own.fruitful_starts > FRUITFUL:
        return STOP
    return toward_short_state(agent, state)


@helper
def next_short_action(agent: Agent, state: Record) -> int:
    """Return the next action in turn that is short of its quota. There must be one."""
    cell = at(agent.cells, state.cell)
    while True:
        cell.cursor = (cell.cursor + 1) * (cell.cursor + 1 < state.count)
        pair = action_cell(agent.cells, state, cell.cursor)
        if pair.visits < pair.quota:
            return cell.cursor  # type: ignore[no-any-return]


# Counting


@helper
def count_step(agent: Agent, step: Transition) -> None:
    """Count the transition, and average in its reward."""
    own = agent.own[0]
    state = at(agent.cells, step.state)
    pair = at(agent.cells, step.pair)
    state.visits += 1
    pair.visits += 1
    own.pairs_tried += pair.visits == 1
    if pair.visits == pair.quota:
        state.short -= 1
        own.short -= 1
        if state.short == 0:
            state.nearness = ARRIVED - 1
    if at(agent.cells, step.next.cell).actions != step.next.count:
        meet(agent, step)

    link = find_transition(agent, step)
    seen = at(agent.memory, link - 1)
    seen.count += 1
    if seen.count & (seen.count - 1) == 0:  # At each doubling is often enough.
        offer_to_edge(agent, link)
    deviation = step.reward - seen.reward
    seen.reward += deviation / seen.count
    seen.squares += deviation * (step.reward - seen.reward)
    own.lucky |= seen.count < pair.visits


@helper
def find_transition(agent: Agent, step: Transition) -> int:
    """Return a link to the record of the pair and its outcome, which is added if it is new."""
    pair = at(agent.cells, step.pair)
    link = pair.link
    last = NO_LINK
    rewards = 0
    while link != NO_LINK:
        seen = at(agent.memory, link - 1)
        if seen.target == step.next.cell:
            rewards += 1
            if seen.reward == step.reward or rewards == DISTINCT_REWARDS:
                return link  # type: ignore[no-any-return]
        last = link
        link = seen.next_out
    seen = remember(agent)
    link = agent.run[0].remembered
    seen.source = step.state
    seen.pair = step.pair
    seen.target = step.next.cell
    seen.reward = step.reward
    # The first outcome is most often the likeliest, so later ones go behind it.
    if last == NO_LINK:
        pair.link = link
    else:
        at(agent.memory, last - 1).next_out = link
    add_to_edge(agent, link)
    return link  # type: ignore[no-any-return]


@helper
def meet(agent: Agent, step: Transition) -> None:
    """Note the new state that a step has led to, and bring it into scope if there is room."""
    own = agent.own[0]
    cell = at(agent.cells, step.next.cell)
    cell.actions = step.next.count
    cell.depth = at(agent.cells, step.state).depth + 1
    own.met += 1
    if cell.depth > own.deepest:
        own.deepest = cell.depth
        own.deepened = agent.run[0].steps + agent.run[0].episodes
        own.longest_wait = max(own.longest_wait, at(agent.cells, step.pair).visits)
    if own.room > 0:
        own.room -= 1
        bring_into_scope(agent, step.next)


@helper
def bring_into_scope(agent: Agent, state: Record) -> None:
    """Have a state's actions tried, from a random one onward."""
    own = agent.own[0]
    cell = at(agent.cells, state.cell)
    cell.in_scope = True
    cell.cursor = random_below(agent.run[0], state.count)
    for place in range(state.count):
        pair = action_cell(agent.cells, state, place)
        pair.quota = own.tries
        cell.short += pair.visits < pair.quota
    own.short += cell.short
    cell.nearness = ARRIVED


# The ends of an episode


@helper
def begin(nodes: Records, agent: Agent, start: int) -> int:
    """Note the start, which is always in scope, and what the plan promises from it."""
    run = agent.run[0]
    own = agent.own[0]
    count_start(nodes, agent, start)
    if own.jumps and own.mode == EXPLORE:
        start = any_state(nodes, run)
    state = at(nodes, start)
    cell = at(agent.cells, state.cell)
    if state.turn != TERMINAL and not cell.in_scope:
        own.met += cell.actions == 0
        cell.actions = state.count
        bring_into_scope(agent, state)
        own.new_starts += 1
        own.quiet_until = run.episodes + START_PATIENCE * own.new_starts
    cell.is_start = True
    own.fruitful_starts += ((cell.short > 0) - own.fruitful_starts) / RECENT_STARTS
    own.promised = run.episode_return + cell.value
    run.exploring = own.mode == EXPLORE
    return start


@helper
def end(agent: Agent, last: Record) -> None:
    """Score an episode that followed a policy. End the phase if it is out of time or of work."""
    run = agent.run[0]
    own = agent.own[0]
    if own.mode == FOLLOW:
        score(run, own, at(agent.cells, last.cell), last.turn != TERMINAL)
    has_explored = own.mode == EXPLORE and own.short == 0 and run.episodes >= own.quiet_until
    run.stopped = has_explored or run.steps + run.episodes >= own.deadline


@helper
def score(run: Record, own: Record, last: Record, was_cut: bool) -> None:
    """Add up what an episode earned beyond its promise. At a cut, the rest counts as earned."""
    own.tested += 1
    if was_cut and not (last.in_scope and math.isfinite(last.value)):
        own.lost += run.weight
        return
    surplus = run.episode_return + run.weight * last.value - own.promised
    own.surplus += surplus
    own.surplus_squares += surplus * surplus
    own.unfinished += run.weight * was_cut


COUNTING_LEARNER = Learner(
    "counting",
    act,
    count_step,
    end,
    begin,
    cell=COUNTING_CELL,
    memory=COUNTED_TRANSITION,
    own=COUNTING,
)
