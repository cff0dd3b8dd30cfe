"""Listing a monoid by libsemigroups' Todd–Coxeter enumeration, where that is installed.

The library asks at each element whether to stop, and those questions are what is counted. It is
stopped now and then so that Ctrl-C is heard and its memory is checked: it would abort the process
if that ran out.
"""

from functools import partial
from importlib.util import find_spec
from itertools import chain, repeat
from typing import Any

import numpy as np

from cayley.groups.presented.problem import Budget, WordProblem
from cayley.groups.presented.spaces.table import NO_COLUMN, TableSpace
from cayley.limits import LIMITS
from solvers.support.progress import report

_STRETCH = 10_000_000
"""The work between two returns to Python."""
_QUESTION_WORK = 50
"""What an element costs besides tracing the relations from it."""
_ELEMENT_BYTES, _EDGE_BYTES = 150, 50
"""What the library takes, with the room that its arrays need to grow."""


def has_libsemigroups() -> bool:
    """Return whether monoids can be enumerated. The library has no build for Windows."""
    return find_spec("libsemigroups_pybind11") is not None


class HltListing:
    """Traces each relation from each element. Each run starts afresh, and keeps no memory."""

    strategy = "hlt"

    def __init__(self, problem: WordProblem, budget: Budget) -> None:
        self.problem = problem
        self.budget = budget

    def run(self, share: float) -> TableSpace | None:
        """Return the monoid if it closes within this share of the work."""
        if not has_libsemigroups():
            return None
        import libsemigroups_pybind11 as library

        _quiet = library.ReportGuard(False)  # It acts for as long as it is held.
        solver = self._solver(library)
        element_bytes = _ELEMENT_BYTES + _EDGE_BYTES * self.problem.generators
        most_elements = self.budget.room(LIMITS.enumeration_bytes) // element_bytes
        element_work = _QUESTION_WORK + sum(self.problem.lengths)
        questions = 2 + _STRETCH // element_work
        for _ in range(0, self.budget.work(LIMITS.monoid_work, share), questions * element_work):
            report("Listing the monoid", solver.number_of_nodes_active())
            answers = chain(repeat(False, questions), repeat(True))
            solver.run_until(partial(next, answers))
            if solver.finished():
                return self._space(solver)
            if solver.number_of_nodes_active() > most_elements:
                break
        return None

    def _solver(self, library: Any) -> Any:
        presentation = library.Presentation(list(range(self.problem.generators)))
        presentation.contains_empty_word(True)
        sides = chain.from_iterable(self.problem.equations())
        presentation.rules = [[ord(letter) // 2 for letter in side] for side in sides]
        solver = library.ToddCoxeter(library.congruence_kind.twosided, presentation)
        solver.strategy(getattr(solver.options.strategy, self.strategy))
        solver.lookahead_stop_early_ratio(0)  # Otherwise it looks at the clock.
        return solver

    def _space(self, solver: Any) -> TableSpace:
        graph = solver.word_graph()
        size = solver.number_of_classes()
        generators = range(self.problem.generators)
        targets = (graph.target(node, g) for node in range(size) for g in generators)
        table = np.fromiter(targets, np.int32, size * len(generators)).reshape(size, -1)
        columns = [column for g in generators for column in (g, NO_COLUMN)]
        return TableSpace(self.problem.alphabet, table, columns)


class FelschListing(HltListing):
    """Traces the relations through each new edge."""

    strategy = "felsch"

    def run(self, share: float) -> TableSpace | None:
        # It looks at every rotation of a relation, and cannot be stopped meanwhile.
        return super().run(share) if self.problem.suits_rewriting else None
