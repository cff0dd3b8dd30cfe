"""The one episode loop.

It can stop at any move and go on from there. That is how it plays without a model: at a move
that it has not made before, it returns to ask where the move leads, and keeps the answer.
"""

import math

from solvers.learning.draws import at, bare, draw_outcome, entry, scramble, uniform
from solvers.learning.rules import act, lambda_returns, monte_carlo, temporal_difference
from solvers.learning.tables import (
    MC_OFF_POLICY,
    MC_PREDICTION,
    MC_STARTS,
    ROOT,
    TD,
    Record,
    Tables,
)
from solvers.mdp.model import AGENT, CHANCE, TERMINAL
from solvers.support.errors import LimitError

DONE, PAUSED, FULL, STALLED = -1, -2, -3, -4
LONGEST_WAIT = 1_000_000
"""How many moves may pass between two turns of the agent."""
WORK = 4_000_000
"""How many actions to look at between pauses, at which Ctrl-C is heard."""
OWN_STARTS = 0.25
"""The share of exploring starts that are at the task's own start, which matters most."""
QUESTION = 150
"""How many compiled steps take about as long as asking Python for one."""


def stalled() -> LimitError:
    """Return the error for the status `STALLED`."""
    return LimitError(
        f"An episode went on for {LONGEST_WAIT:,} moves with no turn for the agent and no "
        "finish. Check the turns, or use a planner."
    )


@bare
def add_node(tables: Tables, run: Record, kind: Record) -> bool:
    """Append a node like `kind`, or return False if there is no room."""
    cells = kind.count + 1 if kind.turn == AGENT else 0
    if (
        run.nodes == len(tables.nodes)
        or run.cells + cells > len(tables.cells)
        or run.slots + kind.width > len(tables.neighbours)
    ):
        return False
    tables.nodes[run.nodes] = kind
    tables.nodes[run.nodes].row, tables.nodes[run.nodes].cell = run.slots, run.cells
    for cell in range(run.cells, run.cells + cells):
        tables.cells[cell].value = run.initial
    if kind.turn == AGENT:
        tables.agents[run.agents] = run.nodes
        run.agents += 1
        run.fresh += 1
    run.nodes, run.cells, run.slots = run.nodes + 1, run.cells + cells, run.slots + kind.width
    return True


@bare
def open_episode(tables: Tables, run: Record, after: int) -> int:
    """Record how the episode opened, and return the node where the agent begins."""
    if run.rule != MC_PREDICTION:  # Whose threads share the nodes.
        tables.nodes[after].opened += 1
        tables.nodes[after].opening += run.gained
        run.opening_squares += run.gained * run.gained
    if run.rule == MC_STARTS and run.forgetful:
        # An environment cannot be put in a state, so the agent wanders to one.
        length = min(2 * run.steps / (run.episodes + 1) + 1, run.limit / 2)
        run.lead = 1 + int(uniform(run) ** 2 * length)
    elif run.rule == MC_STARTS and run.agents:
        run.lead = 1
        if uniform(run) > OWN_STARTS:
            return tables.agents[int(uniform(run) * run.agents)]  # type: ignore[no-any-return]
    elif run.varied and run.rule == MC_OFF_POLICY:
        # Only the greedy tail of an episode teaches, so many episodes must be nearly all greedy.
        run.epsilon = 0.01 + 0.5 * uniform(run) ** 2
    elif run.varied:  # Some episodes must take few detours, to get far before they are cut.
        run.detours = 0.45 * math.sqrt(uniform(run))
    return after


@bare
def take_turn(tables: Tables, run: Record, after: int, halted: bool) -> tuple[int, int]:
    """Learn from reaching the agent's turn or a finish, and return the next node and choice."""
    online = run.rule >= TD and run.lam == 0
    if run.step == 0:
        after = open_episode(tables, run, after)
    node, last = at(tables.nodes, after), at(tables.trail, 0 if online else run.step)
    last.reward, run.gained, run.waited = run.gained, 0.0, 0
    over = node.turn == TERMINAL
    strayed = run.fresh > run.novelty and run.episodes - run.cuts >= run.free_until
    cut = not over and (halted or run.step == run.limit or strayed)
    place, ratio, future = (0, 1.0, 0.0) if over else act(tables, run, node)
    if online and run.step:
        run.noisy |= 1 - run.sure
        temporal_difference(tables, run, last, future)
    if not (over or cut):
        run.step, run.steps, run.sure = run.step + 1, run.steps + 1, 1 - run.forgetful
        step = at(tables.trail, 0 if online else run.step)
        step.state, step.pair, step.ratio = node.cell + node.count, node.cell + place, ratio
        step.count = node.count
        return after, place
    if run.rule < TD:
        monte_carlo(tables, run, cut)
    elif not online:
        lambda_returns(tables, run, future)
    run.cuts, run.cut_steps = run.cuts + cut, run.cut_steps + cut * run.step
    run.halts += cut and run.step < run.limit
    run.episodes, run.step, run.fresh = run.episodes + 1, 0, 0
    return ROOT, 0


@entry
def play(tables: Tables, after: int, reward: float, kind: int, halted: bool) -> tuple[int, int]:
    """Play on, and return the node and slot of a move to ask about, or else a status and 0.

    The answer is the node `after` (the next number, if it is new and like `kinds[kind]`), the
    `reward`, and whether the world has `halted` the episode. `FULL` may be the reply to one,
    which leaves `run.asked` set: make room, and answer again.
    """
    run, nodes, work = tables.run[0], tables.nodes, 0
    if run.asked:
        if run.edges == len(tables.edges):
            return FULL, 0
        if after == run.nodes and not add_node(tables, run, tables.kinds[kind]):
            return FULL, 0
        if not (run.forgetful or (run.draws_starts and run.node == ROOT)):
            tables.edges[run.edges].target, tables.edges[run.edges].reward = after, reward
            tables.neighbours[run.slot] = run.edges
            run.edges += 1
    here, place, answered, run.asked = run.node, run.place, run.asked != 0, 0
    while True:
        if not answered:
            run.node, run.place = here, place
            if here == ROOT:
                if (
                    run.episodes >= run.until
                    or run.steps + run.effort >= run.quota
                    or run.cut_steps >= run.patience
                ):
                    return DONE, 0
                # An episode's luck depends on its number alone, so any thread may play it.
                run.random = scramble(run.episodes ^ run.seed)
            if work > WORK:
                return PAUSED, 0
            if run.step + 1 >= len(tables.trail) and (run.rule < TD or run.lam):
                return FULL, 0
            choice = at(tables.choices, at(nodes, here).choice + place)
            outcome = draw_outcome(tables.outcomes, choice, run)
            run.sure &= choice.count == 1
            slot = at(nodes, here).row + outcome.slot
            after, reward = at(tables.neighbours, slot), outcome.reward
            if run.growing:
                if after == 0:
                    run.asked, run.slot, run.effort = 1, slot, run.effort + QUESTION
                    return here, outcome.slot
                after, reward = at(tables.edges, after).target, at(tables.edges, after).reward
        answered, work = False, work + at(nodes, after).count + 1
        run.gained += reward
        if at(nodes, after).turn != CHANCE:
            here, place = take_turn(tables, run, after, halted)
        elif run.waited < LONGEST_WAIT:
            here, place, run.waited = after, 0, run.waited + 1
        else:
            return STALLED, 0
