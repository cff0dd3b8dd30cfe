"""One run of a learner: its tables, and playing on them for as long as a caller asks."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np

from solvers.learning.engine.explorer import Explorer
from solvers.learning.engine.history import make_room_for
from solvers.learning.engine.loop import DONE, QUESTION_EFFORT, STALLED, Learner, compiled_loop
from solvers.learning.engine.pools import RewardPools
from solvers.learning.engine.records import (
    NEVER,
    NO_CELL,
    Agent,
    World,
    empty_world,
    reserve,
)
from solvers.learning.engine.tabulate import TabulatedModel
from solvers.learning.simulator import Simulator, stalled
from solvers.mdp.policy import PolicyReader
from solvers.support.numbers import Floats, Number, proportion
from solvers.support.progress import report

Schedule: TypeAlias = Number | Callable[[int], Number]
"""A number, or a function that gives one for each count from 1."""

WORK_BETWEEN_PAUSES = 4_000_000
"""How many actions the loop looks at before it returns to Python, where Ctrl-C is heard."""
STRETCH = 2**16
"""The most episodes that are scheduled and given room at once, early in a run."""


@dataclass(frozen=True)
class Setup:
    """All that decides a run's numbers. It can be sent to another machine."""

    learner: Learner
    source: TabulatedModel | Simulator
    discount: float
    seed: int
    max_steps: int
    max_states: int
    policies: Sequence[PolicyReader] = ()
    """For a simulator: the target, and then any behaviour."""
    epsilon: Schedule = 0
    step_size: Schedule | None = None
    initial_value: float = 0.0
    bootstrap_share: float = 1.0
    own: Mapping[str, Any] = field(default_factory=dict)
    """Fields of the learner's own record."""
    updates_at_once: int = 1
    """The most that one step, or the end of an episode, may update a cell."""


class Session:
    """The tables of one run."""

    def __init__(self, setup: Setup, first_episode: int = 0) -> None:
        self.setup = setup
        self.agent = _new_agent(setup)
        self.run = self.agent.run[0]
        self.run["episodes"] = first_episode
        self.explorer: Explorer | None = None
        self.expected_episodes: int | None = None
        """For reports of progress."""
        source = setup.source
        pool_seed = (setup.seed, first_episode)
        if isinstance(source, Simulator):
            self._pools = RewardPools((), pool_seed)
            self.world = empty_world()._replace(pools=self._pools.table)
            self._explore(source)
        else:
            self._pools = RewardPools(source.distributions, pool_seed)
            self.world = self._own_world(source.world)._replace(pools=self._pools.table)
            self.agent = self.agent._replace(policy=source.policy)
            self.run["nodes"] = len(self.world.nodes)
            self.run["cells"] = source.cell_count
            self._reserve_cells(source.cell_count, most=source.cell_count)
        self.agent.cells["value"][NO_CELL] = 0
        self._loop = compiled_loop(setup.learner)

    @property
    def episodes(self) -> int:
        """How many episodes have been played."""
        return int(self.run["episodes"])

    @property
    def steps(self) -> int:
        """How many actions have been taken."""
        return int(self.run["steps"])

    @property
    def work(self) -> int:
        """The steps and the episodes together, since an episode may have no step."""
        return self.steps + self.episodes

    @property
    def effort(self) -> int:
        """The cost so far in compiled steps, with each move that Python worked out as many."""
        return self.steps + QUESTION_EFFORT * int(self.run["questions"])

    def play(self, until: int, budget: int = NEVER) -> None:
        """Play until there have been `until` episodes, `budget` is spent, or the learner stops."""
        self.run["budget"] = budget
        while self.episodes < until and self.effort < budget and not self.run["stopped"]:
            stretch_end = min(until, max(STRETCH, 1 << self.episodes.bit_length()))
            shift = make_room_for(self.agent.history, int(self.run["block_shift"]), stretch_end)
            self.run["block_shift"] = shift
            self._play_some(stretch_end)

    def run_loop(self, until: int) -> None:
        """Play up to episode `until`, for which the history must have room."""
        self.run["until"] = until
        while True:
            self._make_room()
            if self.explorer is None:
                status, _ = self._loop(self.world, self.agent, 0, 0.0, 0, False)
            else:
                status = self.explorer.advance(self._loop)
            if status == STALLED:
                raise stalled()
            self._report()
            if status == DONE:
                return

    def _play_some(self, until: int) -> None:
        epsilon = self.setup.epsilon
        if callable(epsilon):
            until = min(until, self.episodes + STRETCH)
            scheduled = _tabulated(epsilon, range(self.episodes + 1, until + 1), "epsilon")
            self.agent.epsilons.resize(len(scheduled), refcheck=False)
            self.agent.epsilons[:] = scheduled
            self.run["first_scheduled"] = self.episodes
        self.run_loop(until)

    def _report(self) -> None:
        report("Learning", self.episodes, self.expected_episodes)

    def _own_world(self, shared: World) -> World:
        """Return a model's world, with its own copy of what the loop writes to."""
        return shared._replace(nodes=shared.nodes.copy())

    def _explore(self, simulator: Simulator) -> None:
        setup = self.setup
        self.run["growing"] = True
        self.run["is_environment"] = simulator.is_environment
        self.run["draws_starts"] = simulator.draws_starts
        self.run["cells"] = 1
        simulator.seed(setup.seed)
        self.explorer = Explorer(
            simulator, self.world, self.agent, self._pools, setup.policies, setup.max_states
        )
        self._reserve_cells(1)

    def _make_room(self) -> None:
        """See to whatever the loop may have paused for."""
        run = self.run
        run["work_left"] = WORK_BETWEEN_PAUSES
        reserve(self.agent.memory, run["remembered"] + 1)
        if run["empty_pool"]:
            self._pools.refill(int(run["empty_pool"]))
            run["empty_pool"] = 0
        if run["outgrown"] and callable(self.setup.step_size):
            self._extend_step_sizes(self.setup.step_size)
        if self.explorer is not None:
            self._reserve_cells(self.explorer.make_room())

    def _reserve_cells(self, count: int, most: int = NEVER) -> None:
        cells = self.agent.cells
        before = len(cells)
        reserve(cells, count, most)
        if self.setup.initial_value != 0:
            for name in self.setup.learner.estimates:
                cells[name][before:] = self.setup.initial_value
        self.run["cell_room"] = len(cells)

    def _extend_step_sizes(self, schedule: Callable[[int], Number]) -> None:
        table = self.agent.step_sizes
        before = len(table)
        margin = self.setup.updates_at_once + 1
        reserve(table, before + 2 * margin)
        table[before:] = _tabulated(schedule, range(before + 1, len(table) + 1), "step_size")
        self.run["safe_updates"] = len(table) - margin
        self.run["outgrown"] = False


def _new_agent(setup: Setup) -> Agent:
    learner = setup.learner
    agent = learner.blank_agent()
    run = agent.run
    run["seed"] = setup.seed
    run["discount"] = setup.discount
    run["max_steps"] = setup.max_steps
    run["bootstrap_share"] = setup.bootstrap_share
    run["safe_updates"] = NEVER
    run["outgrown"] = callable(setup.step_size)
    if not callable(setup.epsilon):
        run["epsilon"] = setup.epsilon
    for name, value in setup.own.items():
        agent.own[name] = value
    if setup.step_size is None or callable(setup.step_size):
        return agent
    return agent._replace(step_sizes=np.full(1, float(setup.step_size)))


def _tabulated(schedule: Callable[[int], Number], counts: range, name: str) -> Floats:
    """Return a schedule's values, which must be from 0 to 1."""
    given = [schedule(count) for count in counts]
    table = np.array(given)
    if table.dtype.kind in "if" and table.ndim == 1 and ((table >= 0) & (table <= 1)).all():
        return table.astype(float)
    named = zip(counts, given, strict=True)
    return np.array([proportion(value, f"{name}({count})") for count, value in named], float)
