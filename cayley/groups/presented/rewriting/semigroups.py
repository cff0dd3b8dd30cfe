"""What libsemigroups does for us, where it is installed: long completions, and listing monoids.

It is run in short spells, so that Ctrl-C is heard and its memory is checked: it would abort the
process if that ran out.
"""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta
from typing import Any

import numpy as np

from cayley.groups.presented.rewriting.completion import Problem, System
from solvers.support.numbers import Ints
from solvers.support.progress import report

_MOST_LETTERS = 127
_MOST_RULES = 50_000


@contextmanager
def _solver(kind: str, problem: Problem, letters: str) -> Iterator[Any]:
    """Yield the library's solver of this kind, or None if there can be none."""
    try:
        import libsemigroups_pybind11 as library
    except ImportError:
        yield None
        return
    quiet = library.ReportGuard(False)
    presentation = library.Presentation(list(range(len(letters))))
    presentation.contains_empty_word(True)
    presentation.rules = [list(map(letters.index, side)) for e in problem.equations() for side in e]
    yield getattr(library, kind)(library.congruence_kind.twosided, presentation)
    del quiet


def _spells(activity: str, seconds: float, longest: float) -> Iterator[timedelta]:
    """Yield lengths of time, until this many seconds of the processor have been used."""
    start = time.thread_time()
    while (used := time.thread_time() - start) < seconds:
        report(activity, used, seconds)
        yield timedelta(seconds=min(longest, seconds - used + 0.01))


def complete_shortlex(problem: Problem, order: Sequence[int], seconds: float) -> System | None:
    """Return complete rules for the shortlex order with the generators so ranked, or None."""
    letters, overlap = problem.letters(order), 4
    if len(letters) > _MOST_LETTERS:
        return None
    with _solver("KnuthBendix", problem, letters) as solver:
        for spell in _spells("Looking for rewriting rules", seconds, 0.5) if solver else ():
            # Short overlaps first: Coxeter's E8 then completes many times sooner.
            solver.max_overlap(overlap)
            deadline = time.perf_counter() + spell.total_seconds()
            solver.run_for(spell)
            if solver.number_of_active_rules() > _MOST_RULES:
                break
            if time.perf_counter() < deadline:  # It has been through every overlap so short.
                if solver.confluent():
                    rules = {_text(letters, u): _text(letters, v) for u, v in solver.active_rules()}
                    return System(rules, letters, True)
                overlap = min(overlap + overlap // 2, 10**6)
    return None


def _text(letters: str, word: Sequence[int]) -> str:
    return "".join(letters[x] for x in word)


def list_monoid(problem: Problem, strategy: str, seconds: float, memory: int) -> Ints | None:
    """Return the monoid's table, by element and generator, or None if it does not close."""
    letters = problem.letters(range(problem.generators))
    most = memory // (150 + 50 * len(letters))
    with _solver("ToddCoxeter", problem, letters) as solver:
        for spell in _spells("Listing the monoid", seconds, 0.05) if solver else ():
            solver.strategy(getattr(solver.options.strategy, strategy))
            solver.run_for(spell)
            if solver.finished():
                graph, size = solver.word_graph(), solver.number_of_classes()
                rows = (graph.target(node, x) for node in range(size) for x in range(len(letters)))
                return np.fromiter(rows, np.int32, size * len(letters)).reshape(size, -1)
            if solver.number_of_nodes_active() > most:
                break
    return None
