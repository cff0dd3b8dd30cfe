"""Which enumerations to run. No one suits every presentation, so two run side by side.

To list a whole group it is enough to list the cosets of a cyclic subgroup <w>, noting on each edge
a power of w. That is quicker by the order of w, and settles many presentations that defeat a plain
enumeration.
"""

import re
import time
from collections.abc import Sequence
from functools import partial

from cayley.groups.cosets import STRATEGIES, Cosets, Enumeration, Spelling, root
from solvers.kernels import threaded
from solvers.progress import report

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
    for word in spelling.relators:
        powers += [(len(run[0]), run[1]) for run in re.finditer(r"(.)\1++", word, re.DOTALL)]
    order, word = max([(1, generators[0]), *powers], key=lambda power: power[0])
    # As in a Coxeter group, the product of many generators of low order has a higher one.
    many = 1 < order < 7 and len(generators) > 2
    return [
        (["".join(generators) if many else word], True, "hlt"),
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
        self.work = 0.0

    def step(self) -> Cosets | None:
        if not self.current or self.current.failed:
            self.current = None  # Free its memory first.
            self.current = next(self.waiting, None)
        if not self.current:
            self.work = float("inf")
            return None
        before = self.current.work
        found = self.current.run(before + _STRETCH)
        self.work += self.current.work - before
        return found


class Race:
    """Two lanes of enumerations. Any that closes gives the same action, and each lane's work is
    counted on its own, so neither threads nor the clock decide whether one does."""

    def __init__(self, spelling: Spelling, memory: int) -> None:
        every = plans(spelling)
        self.lanes = [_Lane(spelling, every[first::2], memory // 2) for first in (0, 1)]
        self.found: Cosets | None = None

    def run(self, work: int) -> Cosets | None:
        """Go on until each lane has done this much work in all, and return the action if found."""
        self._drive(min(work, _HEAD_START), float("inf"), self.lanes[0])
        seconds = 0.02
        while not self.found and any(lane.work < work for lane in self.lanes):
            threaded(partial(self._drive, work, seconds), self.lanes)
            report(
                "Enumerating cosets", max(x.current.live if x.current else 0 for x in self.lanes)
            )
            seconds = min(2 * seconds, 0.2)
        if self.found:
            self.lanes = []
        return self.found

    def _drive(self, work: int, seconds: float, lane: _Lane) -> None:
        until = time.perf_counter() + seconds
        while not self.found and lane.work < work and time.perf_counter() < until:
            if found := lane.step():
                self.found = found
