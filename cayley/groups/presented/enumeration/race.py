"""Which enumerations to run. No one suits every presentation, so two run side by side.

To list a whole group it is enough to list the cosets of a cyclic subgroup <w>, noting on each edge
a power of w. That is quicker by the order of w, and settles many presentations that defeat a plain
enumeration.
"""

import math
import re
from collections.abc import Sequence
from functools import partial
from operator import itemgetter

from cayley.groups.presented.enumeration.cosets import (
    FELSCH,
    HLT,
    HLT_WITH_DEDUCTIONS,
    CosetAction,
    CosetEnumeration,
    CosetPlan,
)
from cayley.groups.presented.enumeration.spelling import Spelling, root
from solvers.support.progress import report
from solvers.support.threads import threaded

_HEAD_START = 4_000_000
"""The work that the likeliest plan does alone, since most need no more."""
_STRETCH = 300_000
"""The work between two looks at the other lane."""
_FIRST_ROUND, _LONGEST_ROUND = 20_000_000, 150_000_000
"""Rounds are short, since on one thread the lanes take turns, and Ctrl-C waits for them."""
_HIGH_ORDER = 7
"""A word whose order seems to be this or more is as good a choice as a product of generators."""


def plans(spelling: Spelling) -> list[CosetPlan]:
    """Return the enumerations to try, the likeliest first."""
    if spelling.subgroup:
        strategies = [HLT, FELSCH, HLT_WITH_DEDUCTIONS]
        return [CosetPlan(spelling.subgroup, False, strategy) for strategy in strategies]
    generators = spelling.generators
    # A word that is raised to a high power is likely to have a high order.
    powers = [(len(word) // len(root(word)), root(word)) for word in spelling.relators]
    has_powers = any(power > 1 for power, _ in powers)
    for word in spelling.relators:
        powers += [(len(run[0]), run[1]) for run in re.finditer(r"(.)\1++", word, re.DOTALL)]
    order, word = max([(1, generators[0]), *powers], key=itemgetter(0))
    first_word = word
    # As in a Coxeter group, the product of many generators of low order has a higher one.
    if len(generators) > 2 and has_powers and order < _HIGH_ORDER:
        first_word = "".join(generators)
    return [
        CosetPlan([first_word], True, HLT),
        CosetPlan([word], True, FELSCH),
        CosetPlan([generators[-1]], True, HLT_WITH_DEDUCTIONS),
        CosetPlan([], False, FELSCH),
        CosetPlan([], False, HLT),
    ]


class _Lane:
    """Follows each of some plans until it runs out of memory."""

    def __init__(self, spelling: Spelling, plans: Sequence[CosetPlan], memory: int) -> None:
        self.waiting = (CosetEnumeration(spelling, plan, memory) for plan in plans)
        self.current: CosetEnumeration | None = None
        self.work = 0.0
        self.live = 0

    def step(self, work: int) -> CosetAction | None:
        if not self.current or self.current.failed:
            self.current = None  # Free its memory first.
            self.current = next(self.waiting, None)
        if not self.current:
            self.work = math.inf
            return None
        before = self.current.work
        found = self.current.run(before + work)
        self.work += (self.current.work - before) * self.current.step_cost
        self.live = self.current.live
        return found


class Race:
    """Two lanes of enumerations. Any that closes gives the same action, and each lane is allowed
    its own work, so the number of threads does not decide whether one does."""

    def __init__(self, spelling: Spelling, memory: int) -> None:
        every = plans(spelling)
        self.lanes = [_Lane(spelling, every[i::2], memory // 2) for i in (0, 1)]
        self.found: CosetAction | None = None
        self._rounds = 0

    def run(self, work: int) -> CosetAction | None:
        """Go on until each lane has done this much in all, and return the action if it is found."""
        self._drive(min(work, _HEAD_START), self.lanes[0])
        while not self.found and (lanes := [lane for lane in self.lanes if lane.work < work]):
            threaded(partial(self._drive, work), lanes)
            report("Enumerating cosets", max(lane.live for lane in self.lanes))
        return self.found

    def _drive(self, work: int, lane: _Lane) -> None:
        """Run a lane for a round. That ends early if the other's does, so that no thread idles."""
        until = min(work, lane.work + min(lane.work + _FIRST_ROUND, _LONGEST_ROUND))
        rounds = self._rounds
        while not self.found and lane.work < until and self._rounds == rounds:
            if found := lane.step(_STRETCH):
                self.found = found
        self._rounds += 1
