"""How the counting learner acts, and what it notes of each step."""

import math

from solvers.learning.counting.navigation import (
    ARRIVED,
    add_to_edge,
    offer_to_edge,
    toward_missing_tries,
)
from solvers.learning.counting.records import (
    COUNTED_TRANSITION,
    COUNTING,
    COUNTING_CELL,
    EXPLORE,
    NO_LINK,
    TEST,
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

# Acting


@helper
def act(agent: Agent, state: Record) -> int:
    """Explore, refine or test, as the phase has it."""
    run = agent.run[0]
    own = agent.own[0]
    cell = at(agent.cells, state.cell)
    if not cell.in_scope:
        return STOP
    if own.mode == TEST:
        if run.time >= own.longest or not math.isfinite(cell.value):
            return STOP
        own.doubt += run.weight * cell.doubt
        return cell.best  # type: ignore[no-any-return]
    if own.mode != EXPLORE:
        return STOP if run.time >= own.longest else least_tried_contender(agent, state)
    if own.missing == 0 or run.steps + run.episodes >= own.deadline:
        return STOP
    if cell.missing:
        return least_tried(agent, state)
    return toward_missing_tries(agent, state)


@helper
def least_tried(agent: Agent, state: Record) -> int:
    """Return an action that has had the fewest tries, looking from a random one onward."""
    first = random_below(agent.run[0], state.count)
    best = first
    for offset in range(1, state.count):
        place = first + offset - state.count * (first + offset >= state.count)
        if visits(agent, state, place) < visits(agent, state, best):
            best = place
    return best


@helper
def least_tried_contender(agent: Agent, state: Record) -> int:
    """Return the least tried among the plan's action and those that are short of their quotas."""
    cell = at(agent.cells, state.cell)
    if not math.isfinite(cell.value):
        return least_tried(agent, state)
    best = int(cell.best)
    for place in range(state.count):
        pair = action_cell(agent.cells, state, place)
        if pair.visits < pair.quota and pair.visits < visits(agent, state, best):
            best = place
    return best


@helper
def visits(agent: Agent, state: Record, place: int) -> int:
    """Return how often an action has been tried."""
    return action_cell(agent.cells, state, place).visits  # type: ignore[no-any-return]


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
    if state.missing and pair.visits <= own.tries:
        state.missing -= 1
        own.missing -= 1
        state.nearness = ARRIVED - (state.missing == 0)
    meet(agent, step.next)

    link = find_transition(agent, step)
    seen = at(agent.memory, link - 1)
    seen.count += 1
    if seen.count & (seen.count - 1) == 0:  # At each doubling is often enough.
        offer_to_edge(agent, link)
    deviation = step.reward - seen.reward
    seen.reward += deviation / seen.count
    seen.squares += deviation * (step.reward - seen.reward)
    own.lucky |= seen.count < pair.visits or seen.squares > 0


@helper
def find_transition(agent: Agent, step: Transition) -> int:
    """Return a link to the record of the pair and next state, which is added if it is new."""
    pair = at(agent.cells, step.pair)
    link = pair.link
    last = NO_LINK
    while link != NO_LINK:
        seen = at(agent.memory, link - 1)
        if seen.target == step.next.cell:
            return link  # type: ignore[no-any-return]
        last = link
        link = seen.next_out
    seen = remember(agent)
    link = agent.run[0].remembered
    seen.source = step.state
    seen.pair = step.pair
    seen.target = step.next.cell
    # The first outcome is most often the likeliest, so later ones go behind it.
    if last == NO_LINK:
        pair.link = link
    else:
        at(agent.memory, last - 1).next_out = link
    add_to_edge(agent, link)
    return link  # type: ignore[no-any-return]


@helper
def meet(agent: Agent, state: Record) -> None:
    """Note a state if it is new, and bring it into scope if there is room."""
    own = agent.own[0]
    cell = at(agent.cells, state.cell)
    if cell.actions == state.count:
        return
    cell.actions = state.count
    own.met += 1
    if own.room > 0:
        own.room -= 1
        bring_into_scope(agent, state)


@helper
def bring_into_scope(agent: Agent, state: Record) -> None:
    """Have a state's actions tried."""
    own = agent.own[0]
    cell = at(agent.cells, state.cell)
    cell.in_scope = True
    for place in range(state.count):
        cell.missing += max(own.tries - visits(agent, state, place), 0)
    own.missing += cell.missing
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
    own.promised = run.episode_return + cell.value
    run.exploring = own.mode != TEST
    return start


@helper
def end(agent: Agent, last: Record) -> None:
    """Score a test episode, and end the phase if it has had its time or has nothing left to do."""
    run = agent.run[0]
    own = agent.own[0]
    if own.mode == TEST:
        score(run, own, at(agent.cells, last.cell), last.turn != TERMINAL)
    has_explored = own.mode == EXPLORE and own.missing == 0 and run.episodes >= own.quiet_until
    run.stopped = has_explored or run.steps + run.episodes >= own.deadline


@helper
def score(run: Record, own: Record, last: Record, was_cut: bool) -> None:
    """Add an episode to the test. What is still promised at a cut counts as earned."""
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
