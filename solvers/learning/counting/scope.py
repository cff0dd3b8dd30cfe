"""Which states the counting learner explores, and how often it is to try their actions."""

import math
from typing import NamedTuple

import numpy as np

from solvers.learning.engine.records import NO_CELL, Records
from solvers.learning.engine.session import Session
from solvers.mdp.model import offsets, spans
from solvers.support.numbers import Ints

FIRST_SCOPE = 2048
"""How many states are in scope at first, besides the starts. It doubles once they are explored."""
DEAD_END_TRIES = 32
"""An action that finishes may be a lottery, and one that stays put a door that seldom opens. So
each sort shares this many more tries, and each action has at least one more."""


class Quotas(NamedTuple):
    """How often some actions are to have been tried."""

    cells: Ints
    tries: Ints


class Scope:
    """The starts, and the states nearest to them."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._own = session.agent.own[0]
        self._own["tries"] = 1
        self._own["room"] = FIRST_SCOPE
        self.size = FIRST_SCOPE
        self.total_quota = 0

    @property
    def cells(self) -> Records:
        """The learner's cells. They may move when more is played."""
        return self._session.agent.cells[: self._session.run["cells"]]

    @property
    def transitions(self) -> Records:
        """The learner's transitions. They may move too."""
        return self._session.agent.memory[: self._session.run["remembered"]]

    @property
    def is_closed(self) -> bool:
        """Whether every state that has been met is in scope."""
        return bool(np.count_nonzero(self.cells["in_scope"]) == self._own["met"])

    def widen(self) -> None:
        """Double the scope, unless it has room to spare."""
        is_half_full = 2 * self._own["met"] >= self.size
        if is_half_full:
            self._own["room"] += self.size
            self.size *= 2
            self.choose()

    def choose(self) -> None:
        """Bring into scope the starts, and as many of the states nearest to them as fit."""
        if self.is_closed:
            return
        cells = self.cells
        starts = np.flatnonzero(cells["is_start"] & (cells["actions"] > 0))
        size = len(starts) + self.size
        nearest = _in_order_of_depth(starts, self.transitions, len(cells))[:size]
        cells["in_scope"] = False
        cells["in_scope"][nearest] = True
        self._own["room"] = size - len(nearest)

    def include_everything(self) -> None:
        """Bring in all the states of a model, and have exploring episodes begin at any of them."""
        nodes = self._session.world.nodes
        agents = nodes[nodes["count"] > 0]
        self.cells["actions"][agents["cell"]] = agents["count"]
        self.cells["in_scope"][agents["cell"]] = True
        self._own["met"] = len(agents)
        self._own["jumps"] = len(agents) > 0

    def ask_for(self, tries: int, special: Quotas | None = None) -> None:
        """Set the quota of every action in scope, and count those that are short of it."""
        cells = self.cells
        own = self._own
        own["tries"] = tries
        states = np.flatnonzero(cells["in_scope"])
        actions = cells["actions"][states]
        pairs = spans(states + 1, actions)
        transitions = self.transitions
        quotas = np.full(len(cells), tries, np.int32)
        for dead_end in NO_CELL, transitions["source"]:
            leading = transitions["pair"][transitions["target"] == dead_end]
            quotas[leading] = max(tries, 1 + math.ceil(DEAD_END_TRIES / max(len(leading), 1)))
        if special is not None:
            quotas[special.cells] = np.maximum(quotas[special.cells], special.tries)
        cells["quota"] = quotas
        self.total_quota = int(quotas[pairs].sum())

        short_so_far = offsets(cells["visits"][pairs] < quotas[pairs])
        cells["short"] = 0
        cells["short"][states] = np.diff(short_so_far[offsets(actions)])
        own["short"] = short_so_far[-1]
        own["stale"] = len(transitions)  # Enough to have nearness measured.


def _in_order_of_depth(starts: Ints, transitions: Records, cell_count: int) -> Ints:
    """Return the cells of the states that have been met, the nearest to a start first."""
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import breadth_first_order

    # The finish leads nowhere, so its cell can serve as the one source that leads to every start.
    sources = np.append(np.full(len(starts), NO_CELL), transitions["source"])
    targets = np.append(starts, transitions["target"])
    graph = csr_array((np.ones(len(sources)), (sources, targets)), (cell_count, cell_count))
    return breadth_first_order(graph, NO_CELL, return_predecessors=False)[1:]  # type: ignore[no-any-return]
