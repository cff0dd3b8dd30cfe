"""Finding the way to the nearest action that is due a try, along transitions already seen."""

from solvers.learning.counting.records import NO_LINK
from solvers.learning.engine.draws import at
from solvers.learning.engine.loop import STOP
from solvers.learning.engine.records import NO_CELL, Agent, Record
from solvers.support.jit import helper

ARRIVED = 2**30
"""The nearness of a state that is itself due a try."""
MISLED_STEP_COST = 50
"""Nearness is measured afresh once misled steps times this outnumber the edges. A step is a
sample, so it is worth a good deal of computing."""
LATEST_EDGES = 32
"""A new transition looks no further back for its edge. A second edge is only a little slower."""
FEW_ACTIONS = 32
"""A state with more keeps its heading while that leads nearer, since its edges are slow to go
through. Others choose afresh each time, by the latest odds, which saves steps."""


@helper
def add_to_edge(agent: Agent, link: int) -> None:
    """Give a new transition its edge, which it stands for if it is the first between its states."""
    own = agent.own[0]
    seen = at(agent.memory, link - 1)
    source = at(agent.cells, seen.source)
    seen.edge = source.link
    for _ in range(LATEST_EDGES):
        if seen.edge == NO_LINK:
            break
        edge = at(agent.memory, seen.edge - 1)
        if edge.target == seen.target:
            return
        seen.edge = edge.next_edge_out
    target = at(agent.cells, seen.target)
    if target.link_in == NO_LINK and seen.target != NO_CELL:
        target.next_reached = own.first_reached
        own.first_reached = seen.target
    seen.edge = link
    seen.likeliest = link
    seen.next_edge_out = source.link
    seen.next_edge_in = target.link_in
    source.link = link
    target.link_in = link
    own.edges += 1


@helper
def offer_to_edge(agent: Agent, link: int) -> None:
    """Make a transition its edge's likeliest, if it is likelier than the one that was."""
    seen = at(agent.memory, link - 1)
    edge = at(agent.memory, seen.edge - 1)
    if chance(agent, seen) > chance(agent, at(agent.memory, edge.likeliest - 1)):
        edge.likeliest = link


@helper
def chance(agent: Agent, seen: Record) -> float:
    """Return the share of its pair's tries that made a transition, counting one more failure."""
    return seen.count / (at(agent.cells, seen.pair).visits + 1)  # type: ignore[no-any-return]


@helper
def toward_short_state(agent: Agent, state: Record) -> int:
    """Return the action likeliest to lead nearer to a try that is due, or else `STOP`."""
    own = agent.own[0]
    if own.stale * MISLED_STEP_COST > own.edges:
        measure_nearness(agent)
    cell = at(agent.cells, state.cell)
    may_keep = state.count > FEW_ACTIONS and cell.heading != NO_LINK
    if not (may_keep and nearness_along(agent, cell.heading) == cell.nearness + 1):
        choose_heading(agent, state)
    if cell.heading == NO_LINK:
        return STOP
    edge = at(agent.memory, cell.heading - 1)
    return at(agent.memory, edge.likeliest - 1).pair - state.cell - 1  # type: ignore[no-any-return]


@helper
def nearness_along(agent: Agent, link: int) -> int:
    """Return the nearness of the state that an edge leads to."""
    return at(agent.cells, at(agent.memory, link - 1).target).nearness  # type: ignore[no-any-return]


@helper
def choose_heading(agent: Agent, state: Record) -> None:
    """Head along the likeliest of the edges that lead nearest, if any leads anywhere.

    This corrects the state's nearness from its neighbours', as real-time A* does.
    """
    cell = at(agent.cells, state.cell)
    nearest = 0
    best_chance = 0.0
    cell.heading = NO_LINK
    link = cell.link
    while link != NO_LINK:
        edge = at(agent.memory, link - 1)
        nearness = nearness_along(agent, link)
        if edge.target != state.cell and nearness > 0 and nearness >= nearest:
            crossing = chance(agent, at(agent.memory, edge.likeliest - 1))
            if nearness > nearest or crossing > best_chance:
                nearest = nearness
                best_chance = crossing
                cell.heading = link
        link = edge.next_edge_out
    agent.own[0].stale += nearest <= cell.nearness
    cell.nearness = max(nearest - 1, 0)


@helper
def measure_nearness(agent: Agent) -> None:
    """Overwrite every `nearness`, by a breadth-first search backwards from the short states."""
    own = agent.own[0]
    cells = agent.cells
    last = NO_CELL  # Whose cell is the head of the queue.
    here = own.first_reached
    while here != NO_CELL:
        at(cells, here).nearness = 0
        at(cells, here).heading = NO_LINK
        if at(cells, here).short:
            at(cells, here).nearness = ARRIVED
            at(cells, last).queued = here
            last = here
        here = at(cells, here).next_reached
    while here != last:
        here = at(cells, here).queued
        link = at(cells, here).link_in
        while link != NO_LINK:
            edge = at(agent.memory, link - 1)
            link = edge.next_edge_in
            source = at(cells, edge.source)
            if source.nearness == 0 and source.in_scope:
                source.nearness = at(cells, here).nearness - 1
                at(cells, last).queued = edge.source
                last = edge.source
    own.stale = 0
    agent.run[0].work_left -= own.edges
