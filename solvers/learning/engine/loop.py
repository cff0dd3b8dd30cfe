"""The one episode loop, which is compiled afresh around each learner.

It can stop at any move and go on from there. That is how it plays without a model: at a move
that it has not made before, it returns to ask where the move leads, and keeps the answer.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from solvers.learning.engine.draws import at, scramble
from solvers.learning.engine.moves import UNKNOWN, move, take_answer
from solvers.learning.engine.records import (
    CELL,
    EPISODE_TOTALS,
    NOTHING,
    POLICY_ENTRY,
    ROOT,
    RUN,
    Agent,
    Record,
    Records,
    Transition,
    World,
    empty_world,
    lone_record,
)
from solvers.learning.simulator import LONGEST_WAIT
from solvers.mdp.model import CHANCE, TERMINAL
from solvers.support.jit import helper, kernel, specialise

DONE, PAUSED, STALLED = -1, -2, -3
"""Why the loop returned, if not with a question."""
STOP = -1
"""In place of an action: cut the episode here."""
QUESTION_EFFORT = 150
"""How many compiled steps take about as long as asking Python for one."""
SECOND_STREAM = 0x5851F42D4C957F2D
"""Any well-mixed bits, to set the world's random numbers apart from the agent's."""
SMALLEST_WEIGHT = 1e-250
"""A discount below this is rounded to 0, since arithmetic on subnormal numbers is very slow."""

Loop = Callable[[World, Agent, int, float, int, bool], tuple[int, int]]


@helper
def count_start(nodes: Records, agent: Agent, start: int) -> int:
    """Note where the agent's first turn comes, and what was earned before it."""
    run = agent.run[0]
    at(nodes, start).starts += 1
    run.opening_rewards += run.episode_return
    run.opening_squares += run.episode_return**2
    return start


@helper
def nothing_to_add(agent: Agent, last: Record) -> None:
    """End an episode of a learner that has learned all along."""


@dataclass(frozen=True)
class Learner:
    """A way to act and an update, as `helper` functions, with the records that they keep."""

    name: str
    act: Callable[[Agent, Record], int]
    """From the agent's node, the place of an action among the open ones, or `STOP`."""
    update: Callable[[Agent, Transition], None]
    """Called after each step."""
    end: Callable[[Agent, Record], object] = nothing_to_add
    """Called after each episode with its last node, which is terminal unless it was cut.

    Its result is ignored.
    """
    begin: Callable[[Records, Agent, int], int] = count_start
    """From the nodes and the number of the start, the node where the agent begins."""
    cell: np.dtype[Any] = CELL
    """Has at least a `value` and `visits`."""
    estimates: tuple[str, ...] = ("value",)
    """The fields of a cell that start at the initial value."""
    memory: np.dtype[Any] = NOTHING
    own: np.dtype[Any] = NOTHING

    def blank_agent(self) -> Agent:
        """Return this learner's tables, with nothing in them."""
        return Agent(
            run=lone_record(RUN),
            own=lone_record(self.own),
            cells=np.zeros(0, self.cell),
            memory=np.zeros(0, self.memory),
            policy=np.zeros(0, POLICY_ENTRY),
            epsilons=np.zeros(0),
            step_sizes=np.zeros(0),
            history=np.zeros(0, EPISODE_TOTALS),
        )


@cache
def compiled_loop(learner: Learner) -> Loop:
    """Return the loop with the learner's functions compiled into it.

    It does not check its arguments: their arrays must be contiguous, and of the blank ones' types.
    """
    act = learner.act
    update = learner.update
    begin = learner.begin
    end = learner.end

    def play(
        world: World, agent: Agent, here: int, reward: float, kind: int, halted: bool
    ) -> tuple[int, int]:
        """Play on, and return the node and slot of a move to ask about, or else a status and 0.

        The other arguments answer the last question, as `take_answer` says, and tell whether the
        world has `halted` the episode. After a pause with `run.asking` still set, answer again.
        """
        run = agent.run[0]
        answered = run.asking != 0
        if not answered:
            here = run.node
        elif not take_answer(world, run, here, reward, kind):
            return PAUSED, 0
        place = run.place
        while True:
            if not answered:
                run.node = here
                run.place = place
                if here == ROOT and not open_episode(agent):
                    return DONE, 0
                if run.work_left <= 0:
                    return PAUSED, 0
                here = move(world, run, at(world.nodes, here), place)
                if here == UNKNOWN:
                    return run.node, run.slot
            answered = False
            node = at(world.nodes, here)
            run.work_left -= node.count + 1
            if node.turn == CHANCE:
                place = 0
                run.waited += 1
                if run.waited > LONGEST_WAIT:
                    return STALLED, 0
                continue

            reward = collect_reward(run)
            if run.time == 0:
                here = begin(world.nodes, agent, here)
                node = at(world.nodes, here)
            else:
                update(agent, Transition(run.state, run.pair, reward, node))
            over = node.turn == TERMINAL or halted or run.time == run.max_steps
            place = STOP if over else act(agent, node)
            if place == STOP:
                end(agent, node)
                close_episode(agent, node)
                here = ROOT
                place = 0
            else:
                run.state = node.cell
                run.pair = node.cell + 1 + place
                run.time += 1
                run.steps += 1

    # Numba names machine code, and the files that keep it, after the function.
    play.__qualname__ = f"play_{learner.name}"
    compiled = kernel(play, _nrt=False)
    return specialise(compiled, empty_world(), learner.blank_agent(), 0, 0.0, 0, False)


@helper
def open_episode(agent: Agent) -> bool:
    """Get ready for the next episode, or return False if enough have been played."""
    run = agent.run[0]
    effort = run.steps + QUESTION_EFFORT * run.questions
    if run.episodes >= run.until or effort >= run.budget or run.stopped:
        return False
    # An episode's luck depends on its number alone, so any thread may play it.
    run.agent_random = scramble(run.episodes ^ run.seed)
    run.world_random = run.agent_random ^ SECOND_STREAM
    if len(agent.epsilons):
        run.epsilon = agent.epsilons[run.episodes - run.first_scheduled]
    run.episode_return = 0.0
    run.weight = 1.0
    return True


@helper
def collect_reward(run: Record) -> float:
    """Return what was gained since the agent's last turn, and add it to the episode's return."""
    reward = run.gained
    run.gained = 0.0
    run.waited = 0
    run.episode_return += run.weight * reward
    if run.time:
        run.weight *= run.discount * (run.weight > SMALLEST_WEIGHT)
    run.largest_reward = max(run.largest_reward, abs(reward) * (1 - run.exploring))
    return reward  # type: ignore[no-any-return]


@helper
def close_episode(agent: Agent, last: Record) -> None:
    """Add the episode to the run's totals."""
    run = agent.run[0]
    totals = at(agent.history, (run.episodes >> run.block_shift) - run.first_block)
    totals.returns += run.episode_return
    totals.lengths += run.time
    run.cuts += last.turn != TERMINAL
    run.episodes += 1
    run.time = 0
