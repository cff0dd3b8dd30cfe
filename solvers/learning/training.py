"""A run in progress: its budget, its checkpoints, and what it leaves behind."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from solvers.learning.engine.explorer import Discoveries
from solvers.learning.engine.records import NEVER, Records
from solvers.learning.engine.session import Session, Setup
from solvers.learning.engine.tabulate import TabulatedModel
from solvers.learning.readings import Aim, Readings
from solvers.support.numbers import Floats, Ints


class Checkpoint(NamedTuple):
    """What had been learned after some episodes."""

    episodes: int
    values: Floats
    start_value: float
    steps: int


@dataclass(frozen=True)
class LearningJob:
    """One run of a learner. It holds no graph, and can be sent to another machine."""

    setup: Setup
    aim: Aim
    off_policy: bool
    episodes: int | None
    """None to go on until the answer has settled."""
    budget: int
    """The run ends once it has done about this much work, in compiled steps."""
    checkpoints: int | Sequence[int]
    may_give_up: bool
    """Whether to end a long run in which no episode finishes."""
    trainer: type["Trainer"]


class Learned(NamedTuple):
    """What a job sends back."""

    readings: Readings
    history: Records
    checkpoints: list[Checkpoint]
    """With values by node."""
    found: Discoveries
    places: Ints | None
    """By node, the place of the action to take, where the learner has chosen for itself."""
    doubt: str | None
    """How the samples show that the answer has not settled, if they do."""
    is_for_the_start: bool = False
    """Whether the learner spent its samples on the start's value and regret alone."""


class Trainer:
    """Decides how long a session plays. Subclasses say how."""

    def __init__(self, job: LearningJob, session: Session) -> None:
        self.job = job
        self.session = session
        self._checkpoints: list[Checkpoint] = []
        self._horizon = job.episodes or 1
        """The checkpoints are spread over this many episodes. It doubles if the run outlasts it."""
        session.expected_episodes = job.episodes

    def train(self) -> str | None:
        """Play the whole run, and return how the samples show it to be unsettled, if they do."""
        raise NotImplementedError

    def estimates(self) -> tuple[Records, Ints | None]:
        """Return the cells as they stand, and any actions that the learner has chosen by node."""
        return self.session.agent.cells[: self.session.run["cells"]], None

    @property
    def may_go_on(self) -> bool:
        """Whether there are episodes and budget left."""
        session = self.session
        return session.episodes < (self.job.episodes or NEVER) and session.effort < self.job.budget

    def play(self, until: int, budget: int = NEVER) -> None:
        """Play as `Session.play` does, but within the job's limits, and keep checkpoints."""
        session = self.session
        budget = min(budget, self.job.budget)
        until = min(until, self.job.episodes or NEVER)
        while session.episodes < until and session.effort < budget and not session.run["stopped"]:
            mark = self._next_mark()
            session.play(min(until, mark), budget)
            if session.episodes == mark:
                self._keep_checkpoint()

    def read(self, cells: Records | None = None) -> Readings:
        """Return readings of the tables, which hold only until more is played."""
        session = self.session
        source = self.job.setup.source
        return Readings(
            world=session.world._replace(nodes=session.world.nodes[: session.run["nodes"]]),
            cells=self.estimates()[0] if cells is None else cells,
            run=session.agent.run.copy()[0],
            aim=self.job.aim,
            off_policy=self.job.off_policy,
            starts_are_chances=isinstance(source, TabulatedModel) and source.starts_are_chances,
        )

    def learned(self, doubt: str | None) -> Learned:
        """Return the result of the run."""
        cells, places = self.estimates()
        readings = self.read(cells)
        if isinstance(self.job.checkpoints, int) and self.job.checkpoints:
            # A run that stopped by itself still ends on a checkpoint.
            earlier = [each for each in self._checkpoints if each.episodes < self.session.episodes]
            self._checkpoints = [*earlier, self._checkpoint(readings)]
        explorer = self.session.explorer
        found = Discoveries() if explorer is None else explorer.found
        history = self.session.agent.history
        return Learned(readings, history, self._checkpoints, found, places, doubt)

    def _next_mark(self) -> int:
        """Return the next number of episodes at which to keep a checkpoint."""
        played = self.session.episodes
        if not isinstance(self.job.checkpoints, int):
            return min((mark for mark in self.job.checkpoints if mark > played), default=NEVER)
        count = self.job.checkpoints
        if count == 0:
            return NEVER
        if played >= self._horizon:
            self._horizon *= 2
            self._checkpoints = [each for each in self._checkpoints if self._is_mark(each.episodes)]
        return self._mark_from(played + 1, count)

    def _is_mark(self, episodes: int) -> bool:
        assert isinstance(self.job.checkpoints, int)
        return self._mark_from(episodes, self.job.checkpoints) == episodes

    def _mark_from(self, episodes: int, count: int) -> int:
        """Return the first of `count` even marks up to the horizon that is at least `episodes`."""
        part = -(-episodes * count // self._horizon)
        return self._horizon * part // count

    def _keep_checkpoint(self) -> None:
        self._checkpoints.append(self._checkpoint(self.read()))

    def _checkpoint(self, readings: Readings) -> Checkpoint:
        session = self.session
        return Checkpoint(session.episodes, readings.values, readings.start_value, session.steps)
