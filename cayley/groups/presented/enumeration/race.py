"""Which enumerations to run. No one suits every presentation, so two run side by side.

To list a whole group it is enough to list the cosets of a cyclic subgroup <w>, noting on each edge
a power of w. That is quicker by the order of w, and settles many presentations that defeat a plain
enumeration.
"""

import math
import re
import time
from collections.abc import Sequence
from functools import partial

from cayley.groups.presented.enumeration.cosets import (
    STRATEGIES,
    Cosets,
    Enumeration,
    Spelling,
    root,
)
from solvers.support.progress import report
from solvers.support.threads import threaded

Plan = tuple[list[str], bool, str]
"""A subgroup, whether it is one to twist by, and a strategy."""

_HEAD_START = 4_000_000
"""The work that the likeliest plan does alone, since most need no more."""
_STRETCH = 300_000
"""The work between two looks at the other lane."""


def plans(spelling: Spelling) -> list[Plan]:
    """Return the enumerations to try, the likeliest first."""
    if spelling.subgroup:
        return [(spelling.subgroup, False, strategy) for strategy in STRATEGIES]
    generators = spelling.generators
    # A word that is raised to a high power is likely to have a high order.
    powers = [(len(word) // len(root(word)), root(word)) for word in spelling.relators]
    # As in a Coxeter group, the product of many generators of low order has a higher one.
    many = len(generators) > 2 and 1 < max((power for power, _ in powers), default=1) < 7
    for word in spelling.relators:
        powers += [(len(run[0]), run[1]) for run in re.finditer(r"(.)\1++", word, re.DOTALL)]
    order, word = max([(1, generators[0]), *powers], key=lambda power: power[0])
    return [
        (["".join(generators) if many and order < 7 else word], True, "hlt"),
        ([word], True, "felsch"),
        ([generators[-1]], True, "hlt with deductions"),
        ([], False, "felsch"),
        ([], False, "hlt"),
    ]


class _Lane:
    """Follows each of some plans until it runs out of memory."""

    def __init__(self, spelling: Spelling, plans: Sequence[Plan], memory: int) -> None:
        self.waiting = (Enumeration(spelling, *plan, memory) for plan in plans)
        self.current: Enumeration | None = None
        self.seconds, self.live = 0.0, 0

    def step(self, work: int) -> Cosets | None:
        start = time.thread_time()
        if not self.current or self.current.failed:
            self.current = None  # Free its memory first.
            self.current = next(self.waiting, None)
        if not self.current:
            self.seconds = math.inf
            return None
        found, self.live = self.current.run(self.current.work + work), self.current.live
        self.seconds += min(time.thread_time() - start, 1)  # A longer step was a compilation.
        return found


class Race:
    """Two lanes of enumerations. Any that closes gives the same action, and each lane is allowed
    its own processor time, so the number of threads does not decide whether one does."""

    def __init__(self, spelling: Spelling, memory: int) -> None:
        self.spelling, self.memory = spelling, memory
        self.lanes: list[_Lane] = []
        self.found: Cosets | None = None

    def run(self, seconds: float) -> Cosets | None:
        """Go on until each lane has had this long in all, and return the action if it is found."""
        if not self.lanes:
            every = plans(self.spelling)
            self.lanes = [_Lane(self.spelling, every[i::2], self.memory // 2) for i in (0, 1)]
            self.found, self.lanes[0].seconds = self.lanes[0].step(_HEAD_START), 0
        while not self.found and (done := min(lane.seconds for lane in self.lanes)) < seconds:
            # Short rounds, since on one thread the lanes take turns, and Ctrl-C waits for them.
            until = min(seconds, done + min(done + 0.05, 0.3))
            threaded(partial(self._drive, until), self.lanes)
            report("Enumerating cosets", max(lane.live for lane in self.lanes))
        return self.found

    def _drive(self, until: float, lane: _Lane) -> None:
        while not self.found and lane.seconds < until:
            if found := lane.step(_STRETCH):
                self.found = found
