"""What libsemigroups does for us: long completions, and listing monoids.

Its work is bounded by counting the times that it asks whether to stop, not by the clock.
"""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from cayley.groups.completion import Problem, System
from solvers.numbers import Ints
from solvers.progress import report

AVAILABLE = sys.platform != "win32"
_MOST_LETTERS = 127


class _Budget:
    """Answers the question whether to stop. `too_big` is consulted now and then."""

    def __init__(self, activity: str, questions: int, too_big: Callable[[], bool]) -> None:
        self.activity, self.left, self.too_big = activity, questions, too_big
        self.questions = questions

    def __call__(self) -> bool:
        self.left -= 1
        if not self.left % 1024:
            report(self.activity, self.questions - self.left, self.questions)
            self.left = 0 if self.too_big() else self.left
        return self.left <= 0


@contextmanager
def _solver(kind: str, problem: Problem, letters: str) -> Iterator[Any]:
    import libsemigroups_pybind11 as library

    quiet = library.ReportGuard(False)
    presentation = library.Presentation(list(range(len(letters))))
    presentation.contains_empty_word(True)
    presentation.rules = [list(map(letters.index, side)) for e in problem.equations() for side in e]
    yield getattr(library, kind)(library.congruence_kind.twosided, presentation)
    del quiet


def complete_shortlex(problem: Problem, order: Sequence[int], work: int) -> System | None:
    """Return complete rules for the shortlex order with the generators so ranked, or None."""
    letters = problem.letters(order)
    if not AVAILABLE or len(letters) > _MOST_LETTERS:
        return None
    with _solver("KnuthBendix", problem, letters) as solver:
        budget = _Budget(
            "Looking for rewriting rules", work, lambda: solver.number_of_active_rules() > 20_000
        )
        # Short overlaps first: Coxeter's E8 then completes several times sooner.
        overlap = 4
        while overlap < 400:
            solver.max_overlap(overlap)
            solver.run_until(budget)
            if budget():
                break
            if solver.confluent():
                spelled = (
                    (_text(letters, left), _text(letters, right))
                    for left, right in solver.active_rules()
                )
                return System(dict(spelled), letters, True)
            overlap += overlap // 4
    return None


def _text(letters: str, word: Sequence[int]) -> str:
    return "".join(letters[x] for x in word)


def list_monoid(problem: Problem, strategy: str, work: int, memory: int) -> Ints | None:
    """Return the monoid's table, by element and generator, or None if it does not close."""
    if not AVAILABLE:
        return None
    letters = problem.letters(range(problem.generators))
    most = memory // (100 + 40 * len(letters))
    with _solver("ToddCoxeter", problem, letters) as solver:
        solver.strategy(getattr(solver.options.strategy, strategy))
        budget = _Budget("Listing the monoid", work, lambda: solver.number_of_nodes_active() > most)
        solver.run_until(budget)
        if not solver.finished():
            return None
        graph, size = solver.word_graph(), solver.number_of_classes()
        targets = (graph.target(node, x) for node in range(size) for x in range(len(letters)))
        return np.fromiter(targets, np.int32, size * len(letters)).reshape(size, -1)
