"""Monte Carlo prediction on a model, split among threads or workers.

Episodes are played in blocks, whose tallies are added in order. The blocks follow from the seed
alone, so the numbers are the same whoever plays them.
"""

import math
from concurrent.futures import Executor
from functools import partial
from typing import NamedTuple

from solvers.learning.engine.history import add_history, entry_count
from solvers.learning.engine.records import NEVER, Records, World
from solvers.learning.engine.session import Session, Setup
from solvers.learning.rules.tallies import merge_tallies
from solvers.support.threads import threaded

MOST_CELLS = 250_000
"""Beyond this, a tally for each block would cost more than threads gain."""
FEWEST_BLOCK_STEPS = 200_000
"""A block of fewer steps would spend too much of its time being set up and added in."""
STEPS_PER_CELL = 40
"""The same, for each cell that has to be added."""
MOST_BLOCK_STEPS = 4_000_000
"""Blocks grow with the run up to this size, so that Ctrl-C is soon heard."""
WAVE = 16
"""How many blocks are played at once. More would hold too many tallies."""


class _Block(NamedTuple):
    first: int
    until: int
    budget: int = NEVER


class _Played(NamedTuple):
    run: Records
    cells: Records
    history: Records


class ParallelSession(Session):
    """A session whose episodes are played by others, and only added up here."""

    def __init__(self, setup: Setup, executor: Executor | None) -> None:
        super().__init__(setup)
        self._executor = executor

    def _play_some(self, until: int) -> None:
        blocks = self._next_blocks(until)
        play = partial(_play_block, self.setup, int(self.run["block_shift"]))
        if self._executor is None:
            results = threaded(play, blocks)
        else:
            results = list(self._executor.map(play, blocks))
        for block, played in zip(blocks, results, strict=True):
            self._add(block, played)
        self._report()

    def _next_blocks(self, until: int) -> list[_Block]:
        fewest_steps = max(FEWEST_BLOCK_STEPS, STEPS_PER_CELL * int(self.run["cells"]))
        if self.work < fewest_steps:  # The length of an episode is not known well enough yet.
            return [_Block(self.episodes, until, budget=fewest_steps)]
        block_steps = max(fewest_steps, min(self.work // WAVE, MOST_BLOCK_STEPS))
        size = math.ceil(block_steps * self.episodes / self.work)
        count = min(until - self.episodes, WAVE * size)
        parts = math.ceil(count / size)
        if parts > 1:
            parts = min(parts + parts % 2, count)  # Most machines have an even number of cores.
        ends = [self.episodes + count * part // parts for part in range(parts + 1)]
        return [_Block(ends[part], ends[part + 1]) for part in range(parts)]

    def _add(self, block: _Block, played: _Played) -> None:
        run = self.run
        part = played.run[0]
        merge_tallies(self.agent.cells, played.cells)
        add_history(self.agent.history, part["first_block"], played.history)
        run["episodes"] += part["episodes"] - block.first
        for total in "steps", "cuts", "truncated":
            run[total] += part[total]
        run["largest_reward"] = max(run["largest_reward"], part["largest_reward"])


class _BlockSession(Session):
    """Prediction writes nothing to the world, so its blocks share one."""

    def _own_world(self, shared: World) -> World:
        return shared

    def _report(self) -> None:
        pass


def _play_block(setup: Setup, shift: int, block: _Block) -> _Played:
    session = _BlockSession(setup, block.first)
    agent = session.agent
    first_entry = block.first >> shift
    agent.history.resize(entry_count(block.until, shift) - first_entry, refcheck=False)
    session.run["block_shift"] = shift
    session.run["first_block"] = first_entry
    session.run["budget"] = block.budget
    session.run_loop(block.until)
    return _Played(agent.run, agent.cells, agent.history)
