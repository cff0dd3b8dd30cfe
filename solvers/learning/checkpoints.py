"""Recording a run's values as it goes, for learning curves."""

from collections.abc import Sequence
from typing import NamedTuple

from solvers.learning.engine.records import NEVER
from solvers.learning.readings import Readings
from solvers.support.numbers import Floats


class Checkpoint(NamedTuple):
    """What had been learned after some episodes."""

    episodes: int
    values: Floats
    start_value: float
    steps: int

    @classmethod
    def of(cls, readings: Readings) -> "Checkpoint":
        """Return a checkpoint of readings, with values by node."""
        run = readings.run
        return cls(int(run["episodes"]), readings.values, readings.start_value, int(run["steps"]))


class ListedCheckpoints:
    """Checkpoints after the numbers of episodes that the user listed."""

    def __init__(self, marks: Sequence[int]) -> None:
        self.kept: list[Checkpoint] = []
        self._marks = marks

    def next_mark(self, played: int) -> int:
        """Return the next number of episodes at which to keep a checkpoint."""
        return min((mark for mark in self._marks if mark > played), default=NEVER)

    def ending_with(self, last: Readings) -> list[Checkpoint]:
        """Return the checkpoints of a run that has ended."""
        return self.kept


class EvenCheckpoints:
    """So many checkpoints, spread evenly over a span that doubles if the run outlasts it."""

    def __init__(self, count: int, span: int) -> None:
        self.kept: list[Checkpoint] = []
        self._count = count
        self._span = span

    def next_mark(self, played: int) -> int:
        """Return the next number of episodes at which to keep a checkpoint."""
        if played >= self._span:
            self._span *= 2
            self.kept = [each for each in self.kept if self._is_mark(each.episodes)]
        return self._mark_from(played + 1)

    def ending_with(self, last: Readings) -> list[Checkpoint]:
        """Return the checkpoints of a run that has ended. The last is its end, wherever that is."""
        final = Checkpoint.of(last)
        earlier = [each for each in self.kept if each.episodes < final.episodes]
        return [*earlier, final]

    def _is_mark(self, episodes: int) -> bool:
        return self._mark_from(episodes) == episodes

    def _mark_from(self, episodes: int) -> int:
        """Return the first mark that is at least `episodes`."""
        part = -(-episodes * self._count // self._span)
        return self._span * part // self._count


def checkpoints_for(
    asked: int | Sequence[int], episodes: int | None
) -> ListedCheckpoints | EvenCheckpoints:
    """Return the keeper of a count of checkpoints, or of a list of them."""
    if not isinstance(asked, int):
        return ListedCheckpoints(asked)
    if asked == 0:
        return ListedCheckpoints(())
    return EvenCheckpoints(asked, span=episodes or 1)
