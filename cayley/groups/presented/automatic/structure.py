"""From word differences to an acceptor and multipliers, which `axioms` then checks.

The acceptor takes the words that the differences cannot reduce, so it takes every least word. The
multiplier for x takes pairs (u, v) of accepted words that the differences show to have ux = v.
"""

from dataclasses import dataclass
from itertools import takewhile
from operator import eq
from typing import NamedTuple

import numpy as np

from cayley.groups.presented import sequences
from cayley.groups.presented.automatic.differences import (
    REDUCED,
    WordDifferences,
    reduce_by_differences,
)
from cayley.groups.presented.automatic.kernels import LETTER, READ, WRITE, Transducer
from cayley.groups.presented.automatic.transducers import (
    Workshop,
    as_table,
    sources,
    state_count,
    with_edges,
)
from cayley.groups.presented.rewriting.index import flatten
from solvers.support.numbers import Flags, Ints

_MOST_CORRECTIONS = 200
"""How many products that the multiplier lacks are added at a time. Most share their differences."""
_CORRECTION_WORK = 10_000
"""What Python's part of one correction costs, in steps of a kernel."""
_RUNAWAY = 3
"""Corrections that multiply the differences by more than this come of too few rules."""


@dataclass(frozen=True)
class AutomaticStructure:
    """An acceptor, and a multiplier that has a product for each accepted word and each letter."""

    acceptor: Ints
    """By state and letter: the next state, or −1. Letter 0 has 0 where a word may end."""
    multiplier: Transducer
    """It reads u, writes v, and ends with tag x + 1 if ux is v."""
    subsets: Ints
    """A table like the acceptor, whose states are the sets of states the multiplier may be in."""
    members: Ints
    first_member: Ints
    endings: Ints
    """By subset and x: a member that can end with the product by x, times 256, plus the letter that
    it has yet to write. It is −1 where the product is missing."""


class WordProduct(NamedTuple):
    """An accepted word times a letter is another accepted word."""

    word: list[int]
    letter: int
    result: list[int]


def add_products(differences: WordDifferences, products: list[WordProduct]) -> None:
    """Add the differences that a multiplier needs for these products."""
    pairs = []
    for word, _, result in products:
        # In a group the differences are 1 for as long as the words agree.
        same = 0
        if not differences.subgroup_letter:
            same = len(list(takewhile(bool, map(eq, word, result))))
        pairs.append((word[same:], result[same:]))
    differences.add(*flatten(pairs), [letter for _, letter, _ in products])


def build_structure(
    differences: WordDifferences, workshop: Workshop, added: list[WordProduct]
) -> AutomaticStructure | None:
    """Add differences until no product is missing. Return None if they do not settle.

    The products that were missing go into `added`, so that they outlast `OutOfWork`.
    """
    acceptor = None
    most = _RUNAWAY * len(differences)
    while len(differences) <= most:
        workshop.charge(differences.close())
        reducer = differences.reducer()
        machine = differences.machine()
        if acceptor is not None:
            multiplier = workshop.restricted(machine, acceptor)
        # The acceptor is costly, so the old one serves unless it is now seen to be wrong.
        if acceptor is None or _equates_two_words(multiplier):
            acceptor = _acceptor(reducer, differences.subgroup_letter, workshop)
            multiplier = workshop.restricted(machine, acceptor)
        if differences.subgroup_letter:
            multiplier, _ = workshop.deterministic(multiplier)
        structure = _with_subsets(acceptor, workshop.minimal(multiplier), workshop)
        missing = _missing_products(structure)
        if not missing:
            return structure
        workshop.charge(_CORRECTION_WORK * len(missing))
        products = [
            WordProduct(word, x, reduce_by_differences(reducer, [*word, x])) for word, x in missing
        ]
        add_products(differences, products)
        added += products
    return None


def diagonal_states(multiplier: Transducer) -> Flags:
    """Return by state whether what has been written there is equal to what has been read."""
    is_diagonal = np.zeros(state_count(multiplier), dtype=np.bool_)
    may_end_unchanged = multiplier.labels == 1  # The tag of a product by 1, and no letters.
    is_diagonal[sources(multiplier)[may_end_unchanged]] = True
    is_diagonal[0] = True
    return is_diagonal


def _equates_two_words(multiplier: Transducer) -> bool:
    is_diagonal = diagonal_states(multiplier)
    return bool((is_diagonal[multiplier.targets] & ~is_diagonal[sources(multiplier)]).any())


def _reading(machine: Transducer) -> Transducer:
    """Return a transducer as an automaton on the words that it reads."""
    return machine._replace(labels=machine.labels >> READ << READ)


def _acceptor(reducer: Transducer, subgroup_letter: int, workshop: Workshop) -> Ints:
    subsets, _ = workshop.deterministic(_reading(reducer), forbidden=REDUCED)
    table = as_table(workshop.minimal(subsets), workshop.width)
    if subgroup_letter:  # It comes first and nowhere else, so it gets a state of its own.
        table = np.vstack([np.full_like(table[:1], -1), table + (table >= 0)])
        start = table[1, subgroup_letter]
        table[:, subgroup_letter] = -1
        table[0, subgroup_letter] = start
    first_accepting = 1 if subgroup_letter else 0
    table[first_accepting:, 0] = 0
    return table


def _with_subsets(acceptor: Ints, multiplier: Transducer, workshop: Workshop) -> AutomaticStructure:
    reader = with_edges(multiplier, multiplier.labels >> READ > 0)
    subsets, sets = workshop.deterministic(_reading(reader))
    members, first_member = map(np.copy, sequences.contents(sets))
    workshop.charge(len(members) * workshop.width)

    tails = sources(multiplier)
    tags = multiplier.labels & LETTER
    written = multiplier.labels >> WRITE & LETTER
    one_more = np.flatnonzero((multiplier.labels >> READ == 0) & (written > 0))
    endings = np.empty((len(first_member) - 1, workshop.width), dtype=np.int32)
    for x in range(workshop.width):
        ending = np.full(state_count(multiplier), -1, dtype=np.int32)
        at_once = tails[tags == x + 1]
        ending[at_once] = at_once << WRITE
        edges = one_more[ending[multiplier.targets[one_more]] >= 0]
        ending[tails[edges]] = tails[edges] << WRITE | written[edges]
        endings[:, x] = np.maximum.reduceat(ending[members], first_member[:-1])
    table = as_table(subsets, workshop.width)
    return AutomaticStructure(acceptor, multiplier, table, members, first_member, endings)


def _missing_products(structure: AutomaticStructure) -> list[tuple[list[int], int]]:
    """Return some accepted words, each with a letter for which the multiplier has no product."""
    is_accepted = structure.endings[:, :1] >= 0
    absent = np.argwhere(is_accepted & (structure.endings < 0))
    # The first edge into each subset is the last letter of the least word that leads there.
    cells = np.flatnonzero(structure.subsets > 0)[::-1]
    entry = np.zeros(len(structure.subsets), dtype=np.int64)
    entry[structure.subsets.ravel()[cells]] = cells
    missing = []
    for subset, x in absent[:: 1 + len(absent) // _MOST_CORRECTIONS].tolist():
        word = []
        while subset:
            subset, letter = divmod(entry.item(subset), structure.subsets.shape[1])
            word.append(letter)
        missing.append((word[::-1], x))
    return missing
