"""The world's half of the loop: making a move, or asking Python where it leads."""

from solvers.learning.engine.draws import at, draw_outcome
from solvers.learning.engine.pools import draw_reward
from solvers.learning.engine.records import NO_CELL, ROOT, Record, World
from solvers.mdp.model import AGENT
from solvers.support.jit import helper

UNKNOWN = -1
"""In place of a node: a growing world has not made this move before."""


@helper
def move(world: World, run: Record, node: Record, place: int) -> int:
    """Make a node's choice number `place`. Add its reward to `run.gained`, and return the node."""
    outcome = draw_outcome(world.outcomes, at(world.choices, node.choice + place), run)
    neighbour = at(world.neighbours, node.row + outcome.slot)
    if not run.growing:
        pay(world, run, outcome.reward, outcome.pool)
        return neighbour  # type: ignore[no-any-return]
    if neighbour == 0:
        run.asking = True
        run.slot = outcome.slot
        run.questions += 1
        return UNKNOWN
    edge = at(world.edges, neighbour)
    pay(world, run, edge.reward, edge.pool)
    return edge.target  # type: ignore[no-any-return]


@helper
def pay(world: World, run: Record, reward: float, pool: int) -> None:
    """Add a sure reward to `run.gained`, or one from a pool."""
    if pool:
        reward = draw_reward(world.pools, run, pool)
    run.gained += reward


@helper
def take_answer(world: World, run: Record, target: int, reward: float, kind: int) -> bool:
    """Finish the move that was asked about, or return False if there is no room to keep it.

    `target` is the next number if the node is new, and it is then a copy of `kinds[kind]`.
    """
    if run.edges == len(world.edges):
        return False
    if target == run.nodes and not add_node(world, run, world.kinds[kind]):
        return False
    if not (run.is_environment or (run.draws_starts and run.node == ROOT)):
        edge = world.edges[run.edges]
        edge.target = target
        edge.reward = reward
        edge.pool = run.answer_pool
        world.neighbours[world.nodes[run.node].row + run.slot] = run.edges
        run.edges += 1
    pay(world, run, reward, run.answer_pool)
    run.answer_pool = 0
    run.asking = False
    return True


@helper
def add_node(world: World, run: Record, kind: Record) -> bool:
    """Append a node like `kind`, or return False if there is no room."""
    cells = kind.count + 1 if kind.turn == AGENT else 0
    if (
        run.nodes == len(world.nodes)
        or run.cells + cells > run.cell_room
        or run.slots + kind.width > len(world.neighbours)
    ):
        return False
    world.nodes[run.nodes] = kind
    node = world.nodes[run.nodes]
    node.row = run.slots
    node.cell = run.cells if cells else NO_CELL
    run.nodes += 1
    run.cells += cells
    run.slots += kind.width
    return True
