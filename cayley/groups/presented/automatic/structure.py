"""From word differences to an acceptor and multipliers, which `axioms` then checks.

The acceptor takes the words that the differences cannot reduce, so it takes every least word. The
multiplier for x takes pairs (u, v) of accepted words that the differences show to have ux = v.
"""

from dataclasses import dataclass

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
from solvers.support.numbers import Ints

_MOST_CORRECTIONS = 400
"""How many products that the multiplier lacks are added at a time. Most share their differences."""
_CORRECTION_WORK = 10_000
"""What Python's part of one correction costs, in steps of a kernel."""
_RUNAWAY = 3
"""Corrections that multiply the differences by more than this come of too few rules."""


@dataclass(frozen=True)
class AutomaticStructure:
    """An acceptor, and a multiplier that has a product for each accepted word and each letter."""

    acceptor: Ints
    """By state and letter: the next state, or −1."""
    multiplier: Transducer
    """It reads u, writes v, and ends with tag x + 1 if ux is v."""
    subsets: Ints
    """A table like the acceptor, whose states are the sets of states the multiplier may be in."""
    members: Ints
    first_member: Ints
    endings: Ints
    """By subset and x: a member that can end with the product by x, times 256, plus the letter that
    it has yet to write. It is −1 where the product is missing."""


def build_structure(differences: WordDifferences, workshop: Workshop) -> AutomaticStructure | None:
    """Add differences until no product is missing. Return None if they do not settle."""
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
            acceptor = _acceptor(reducer, workshop)
            multiplier = workshop.restricted(machine, acceptor)
        structure = _with_subsets(acceptor, workshop.minimal(multiplier), workshop)
        missing = _missing_products(structure)
        if not missing:
            return structure
        workshop.charge(_CORRECTION_WORK * len(missing))
        pairs = [(word, reduce_by_differences(reducer, [*word, x])) for word, x in missing]
        differences.add(*flatten(pairs), [x for _, x in missing])
    return None


def diagonal_states(multiplier: Transducer) -> Ints:
    """Return by state whether what has been written there is equal to what has been read."""
    is_diagonal = np.zeros(state_count(multiplier), dtype=np.bool_)
    is_diagonal[sources(multiplier)[multiplier.labels == 1]] = True
    return is_diagonal


def _equates_two_words(multiplier: Transducer) -> bool:
    is_diagonal = diagonal_states(multiplier)
    return bool((is_diagonal[multiplier.targets] & ~is_diagonal[sources(multiplier)]).any())


def _reading(machine: Transducer) -> Transducer:
    """Return a transducer as an automaton on the words that it reads."""
    return machine._replace(labels=machine.labels >> READ << READ)


def _acceptor(reducer: Transducer, workshop: Workshop) -> Ints:
    subsets, _ = workshop.deterministic(_reading(reducer), forbidden=REDUCED)
    return as_table(workshop.minimal(subsets), workshop.width)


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
    absent = np.argwhere(structure.endings < 0)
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
