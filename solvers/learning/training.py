"""A run in progress: its budget, and what it leaves behind."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from solvers.learning.checkpoints import Checkpoint, checkpoints_for
from solvers.learning.engine.explorer import Discoveries
from solvers.learning.engine.records import NEVER, Records
from solvers.learning.engine.session import Session, Setup
from solvers.learning.engine.tabulate import TabulatedModel
from solvers.learning.readings import Aim, Readings
from solvers.support.numbers import Ints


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
        self._checkpoints = checkpoints_for(job.checkpoints, job.episodes)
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
            mark = self._checkpoints.next_mark(session.episodes)
            session.play(min(until, mark), budget)
            if session.episodes == mark:
                self._checkpoints.kept.append(Checkpoint.of(self.read()))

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
        checkpoints = self._checkpoints.ending_with(readings)
        explorer = self.session.explorer
        found = Discoveries() if explorer is None else explorer.found
        history = self.session.agent.history
        return Learned(readings, history, checkpoints, found, places, doubt)
