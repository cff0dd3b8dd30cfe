"""Counting the words that an automaton accepts, and the terms of a rational growth series.

An automaton is a table by state and letter, in which a negative entry refuses the word.
"""

import math
from collections.abc import Iterable
from graphlib import CycleError, TopologicalSorter
from itertools import count

import numpy as np

from cayley.orbits.query import reachable
from solvers.support.numbers import Ints
from solvers.support.progress import report


def count_words(table: Ints, start: int = 0) -> int | float:
    """Return how many words are accepted, or infinity.

    >>> count_words(np.array([[1, 1], [-1, -1]])), count_words(np.array([[0, -1]]))
    (3, inf)
    """
    rows = table.tolist()

    def onward(state: int) -> list[int]:
        return [after for after in rows[state] if after >= 0]

    graph = {state: onward(state) for state in reachable([start], onward)}
    words: dict[int, int] = {}
    try:
        for state in TopologicalSorter(graph).static_order():
            words[state] = 1 + sum(words[after] for after in graph[state])
    except CycleError:
        return math.inf
    return words[start]


def count_by_length(table: Ints, longest: int | None, start: int = 0) -> list[int]:
    """Return how many words of each length are accepted, up to `longest` or the last there is.

    >>> count_by_length(np.array([[0, 1], [0, -1]]), 5)
    [1, 2, 3, 5, 8, 13]
    """
    tails, letters = np.nonzero(table >= 0)
    targets = table[tails, letters]
    leaving, first_edge = np.unique(tails, return_index=True)
    largest_exact = np.iinfo(np.int64).max // table.shape[1]
    words = np.ones(len(table), dtype=np.int64)
    counts = [1]
    for length in _lengths(longest):
        if words.dtype != object and words.max() > largest_exact:
            words = words.astype(object)
        longer = np.zeros_like(words)
        longer[leaving] = np.add.reduceat(words[targets], first_edge)
        words = longer
        if not words[start]:
            break
        counts.append(int(words[start]))
        report("Counting", length, longest)
    return counts


def series_terms(numerator: list[int], denominator: list[int], longest: int | None) -> list[int]:
    """Return the coefficients of a growth series, up to degree `longest` or the first that is 0.

    The polynomials start with their constant terms, which are equal.

    >>> series_terms([1, 1], [1, -3], 4)
    [1, 4, 12, 36, 108]
    """
    recurrence = [(lag, factor) for lag, factor in enumerate(denominator) if lag and factor]
    terms = [1]
    for degree in _lengths(longest):
        term = numerator[degree] if degree < len(numerator) else 0
        term -= sum(factor * terms[-lag] for lag, factor in recurrence if lag <= degree)
        if not term:
            break
        terms.append(term // denominator[0])
    return terms


def _lengths(longest: int | None) -> Iterable[int]:
    return count(1) if longest is None else range(1, longest + 1)
