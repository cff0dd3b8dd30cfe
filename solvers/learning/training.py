"""Running the episode loop: in stages, or in blocks on threads or an executor."""

import math
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, field
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple

import cloudpickle
import numpy as np

from solvers.learning.episodes import DONE, FULL, STALLED, play, stalled
from solvers.learning.explorer import Explorer, Seen, reserve
from solvers.learning.readings import in_use, node_values, start_value
from solvers.learning.simulator import Simulator, Weights
from solvers.learning.tables import (
    CELL,
    MC_PREDICTION,
    STEP,
    SUMS,
    TD,
    Records,
    Tables,
)
from solvers.support.numbers import Floats
from solvers.support.progress import report
from solvers.support.threads import thread_count, threaded

NEVER = 2**62
STAGES = 64
"""A run has this many parts. Exploration is lowered, and progress reported, between them."""
MOST_SHARED_CELLS = 1_000_000
"""Beyond this, a tally for each block of episodes would cost more than threads gain."""

Block = tuple[int, int]
"""The number of a first episode, and of the one after the last."""
Tally = tuple[Records, Records, Records]
"""The cells, sums and run that a block leaves."""


class Checkpoint(NamedTuple):
    """What had been learned after some episodes."""

    episodes: int
    values: Floats
    start_value: float


@dataclass(frozen=True)
class Job:
    """One run of a learner. It holds no graph, and can be sent to another machine."""

    tables: Tables
    """With the settings in `run`. Playing them leaves them as they were."""
    episodes: int
    budget: int
    """The run ends early once it has taken about this many steps."""
    checkpoints: int | Sequence[int]
    cooling: int
    """ε falls as this power of the share of the run that is left."""
    hasty: bool
    """Whether to cut episodes sooner in the first quarter, where greedy play often loops."""
    simulator: Simulator | None
    policies: Sequence[Weights]
    max_states: int

    def marks(self, episodes: int) -> set[int]:
        """Return the numbers of episodes at which to keep a checkpoint."""
        if isinstance(self.checkpoints, int):
            return _parts(episodes, self.checkpoints)
        return set(self.checkpoints)


@dataclass
class Learned:
    """What a job sends back."""

    tables: Tables
    states: Sequence[Any] = ()
    actions: Mapping[int, Sequence[Hashable]] = field(default_factory=dict)
    seen: Seen = field(default_factory=dict)
    checkpoints: list[Checkpoint] = field(default_factory=list)
    """With values by node."""
    late_cuts: tuple[int, int] = (0, 0)
    """How many were cut, out of how many episodes, in the second half of the run."""

    def keep_checkpoint(self) -> None:
        tables = in_use(self.tables)
        values, episodes = node_values(tables), int(tables.run["episodes"][0])
        self.checkpoints.append(Checkpoint(episodes, values, start_value(tables, values)[0]))


def train(job: Job, executor: Executor | None) -> Learned:
    """Run a job, here or on `executor`. Its seed alone decides the numbers."""
    run = job.tables.run[0]
    if run["rule"] == MC_PREDICTION and not run["growing"] and run["cells"] <= MOST_SHARED_CELLS:
        return _in_blocks(job, executor)
    if executor is None:
        return _in_stages(job)
    # A task may hold lambdas, which plain pickling refuses, and threads must not share a world.
    return executor.submit(_from_parcel, cloudpickle.dumps(job)).result()


def _from_parcel(parcel: bytes) -> Learned:
    return _in_stages(cloudpickle.loads(parcel))


def _in_stages(job: Job) -> Learned:
    learned, advance = _begin(job)
    run, marks = learned.tables.run[0], job.marks(job.episodes)
    stages, early = _parts(job.episodes, STAGES), (0, 0)
    epsilon, limit, hasty = run["epsilon"], run["limit"], job.hasty
    for until in sorted(stages | marks):
        if job.hasty:
            hasty &= run["left"] > 0.75
            run["limit"] = run["counted"] = limit // 20 if hasty else limit
        run["until"], run["quota"] = until, job.budget * until // job.episodes + 1
        while not _is_done(advance()):
            report("Learning", int(run["episodes"]), job.episodes)
        report("Learning", until, job.episodes)
        if run["cut_steps"] >= run["patience"]:
            # Control may take long to find a finish, but once it has, cuts can be outgrown.
            hopeless = run["rule"] == MC_PREDICTION or run["cuts"] == run["episodes"]
            if hopeless and not hasty:
                early = 0, 0
                break
            run["patience"] = 2 * run["cut_steps"] if hopeless else NEVER
            hasty = hasty and not hopeless
        if until in marks:
            learned.keep_checkpoint()
        if until in stages:
            run["left"] = 1 - until / job.episodes
            run["epsilon"] = epsilon * run["left"] ** job.cooling
            if run["left"] >= 0.5:
                early = run["cuts"], run["episodes"]
    learned.late_cuts = int(run["cuts"] - early[0]), int(run["episodes"] - early[1])
    learned.tables = in_use(learned.tables)
    return learned


def _begin(job: Job) -> tuple[Learned, Callable[[], int]]:
    """Return a job's own blank tables, and the function that plays on them."""
    if job.simulator is None:
        tables = _blank(job.tables)._replace(nodes=job.tables.nodes.copy())
        return Learned(tables), partial(_advance, tables)
    tables = Tables(*(table.copy() for table in job.tables))
    explorer = Explorer(job.simulator, tables, job.policies, job.max_states)
    job.simulator.seed(int(tables.run["seed"][0]))
    met = explorer.states, explorer.actions, explorer.seen
    return Learned(tables, *met), explorer.advance


def _in_blocks(job: Job, executor: Executor | None) -> Learned:
    """Predict on blocks of episodes at once, and add their tallies in order."""
    _, _, pilot = _block(job.tables, (0, job.episodes), quota=5000)
    length = 1 + pilot["steps"][0] / pilot["episodes"][0]
    episodes = min(job.episodes, math.ceil(job.budget / length))
    least = max(100_000, 20 * pilot["cells"][0])
    size = math.ceil(min(max(episodes * length / 16, least), 8_000_000) / length)
    marks = job.marks(episodes)
    blocks = list(pairwise(sorted({*range(0, episodes, size), episodes} | marks)))
    learned = Learned(_blank(job.tables))
    run = learned.tables.run[0]
    for cells, sums, part in _tallies(job.tables, blocks, executor):
        _add_tally(learned.tables, cells, sums)
        for total in "episodes", "steps", "cuts", "cut_steps":
            run[total] += part[total][0]
        report("Learning", int(run["episodes"]), episodes)
        if run["cut_steps"] >= run["patience"]:
            break
        if run["episodes"] in marks:
            learned.keep_checkpoint()
    learned.late_cuts = int(run["cuts"]), int(run["episodes"])
    return learned


def _tallies(tables: Tables, blocks: Sequence[Block], executor: Executor | None) -> Iterator[Tally]:
    # In waves, so that few tallies are held at once and little is left running after an error.
    held = int(np.clip(MOST_SHARED_CELLS // tables.run["cells"][0], 1, 8))
    work, wave = partial(_block, tables), held * (thread_count() if executor is None else 32)
    for first in range(0, len(blocks), wave):
        some = blocks[first : first + wave]
        yield from threaded(work, some) if executor is None else executor.map(work, some)


def _block(shared: Tables, episodes: Block, quota: int = NEVER) -> Tally:
    tables = _blank(shared)
    tables.run[["episodes", "until", "quota"]] = *episodes, quota
    while not _is_done(_advance(tables)):
        pass
    tables.run["episodes"] -= episodes[0]
    return tables.cells, tables.sums, tables.run


def _add_tally(tables: Tables, cells: Records, sums: Records) -> None:
    total = tables.sums
    total["centre"] = np.where(total["y"] > 0, total["centre"], sums["centre"])
    shift = sums["centre"] - total["centre"]
    total["x"] += sums["x"] + shift * sums["y"]
    total["xx"] += sums["xx"] + shift * (2 * sums["xy"] + shift * sums["yy"])
    total["xy"] += sums["xy"] + shift * sums["yy"]
    for name in "y", "yy", "hits":
        total[name] += sums[name]
    tables.cells["visits"] += cells["visits"]


def _blank(tables: Tables) -> Tables:
    """Return a model's tables with their own run, and with nothing learned."""
    run = tables.run.copy()
    cells = np.zeros(run["cells"][0], CELL)
    sums = np.zeros(len(cells) if run["rule"][0] < TD else 0, SUMS)
    if run["initial"][0]:
        cells["value"] = run["initial"][0]
    # Arrays that came from another machine may be read-only, which would be a new type to compile.
    tables = Tables(*(np.require(table, requirements=["A", "W"]) for table in tables))
    return tables._replace(run=run, cells=cells, sums=sums, trail=np.zeros(64, STEP))


def _advance(tables: Tables) -> int:
    while (status := play(tables, 0, 0.0, 0, False)[0]) == FULL:
        reserve(tables.trail, len(tables.trail) + 1)
    return status


def _is_done(status: int) -> bool:
    if status == STALLED:
        raise stalled()
    return status == DONE


def _parts(episodes: int, count: int) -> set[int]:
    count = min(count, episodes)
    return {episodes * part // count for part in range(1, count + 1)}
