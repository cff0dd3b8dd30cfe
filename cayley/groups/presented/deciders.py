"""The ways to decide a word problem, in the order that they are tried. Each answer is a proof.

A decider returns a space, or None to pass the problem on. Some recognise a kind of presentation at
once. The rest are searches that might go on for ever, so they take turns: each is resumed until it
has spent a larger share of its limit in `cayley.limits`.
"""

import math
from collections.abc import Callable, Iterator
from functools import partial
from typing import Protocol

from cayley.groups.presented.abelian.smith import abelian_quotient_size, is_plainly_infinite
from cayley.groups.presented.abelian.space import commuting_group, commuting_monoid
from cayley.groups.presented.automatic.search import ShortlexSearch
from cayley.groups.presented.braid.dynnikov import braid_group
from cayley.groups.presented.braid.garside import finite_type_artin_group
from cayley.groups.presented.coxeter.space import coxeter_group, unlistable_coxeter_group
from cayley.groups.presented.enumeration.search import CosetSearch
from cayley.groups.presented.monoids.cyclic import cyclic_monoid
from cayley.groups.presented.monoids.listing import FelschListing, HltListing, has_libsemigroups
from cayley.groups.presented.problem import LONGEST_RULE, Budget, WordProblem
from cayley.groups.presented.rewriting.free_products import free_product
from cayley.groups.presented.rewriting.orderings import OrderingSearch
from cayley.groups.presented.spaces.words import WordSpace
from cayley.limits import LIMITS
from solvers.support.errors import LimitError


class Resumable(Protocol):
    """A search for a space."""

    def __init__(self, problem: WordProblem, budget: Budget) -> None: ...

    def run(self, share: float) -> WordSpace | None:
        """Go on until this share of the limit is spent in all."""


Decider = Callable[[], WordSpace | None]
Turns = list[tuple[type[Resumable], float]]

ALL = math.inf
"""As a share: as much as `max_states` allows."""

GROUP_RECOGNISERS = [
    commuting_group,
    free_product,
    unlistable_coxeter_group,
    braid_group,
    finite_type_artin_group,
]

WHOLE_GROUP: Turns = [
    (CosetSearch, 1 / 6),
    (ShortlexSearch, 1 / 100),
    (CosetSearch, 1),
    (ShortlexSearch, 1 / 10),
    (OrderingSearch, 1 / 20),
    (CosetSearch, ALL),
    (ShortlexSearch, 1 / 3),
    (OrderingSearch, 1 / 4),
]
"""For a task that visits every state. Rules are looked for mostly to prove that it cannot."""

PART_OF_GROUP: Turns = [
    (CosetSearch, 1 / 100),
    (ShortlexSearch, 1 / 50),
    (CosetSearch, 1 / 20),
    (OrderingSearch, 1 / 60),
    (ShortlexSearch, 1 / 3),
    (CosetSearch, 1 / 3),
    (OrderingSearch, 1 / 3),
    (CosetSearch, ALL),
    (ShortlexSearch, ALL),
    (OrderingSearch, ALL),
]
"""For a task that may stay in a small part of a group that may be finite."""

INFINITE_GROUP: Turns = [
    (OrderingSearch, 1 / 60),
    (ShortlexSearch, 1 / 10),
    (OrderingSearch, 1 / 5),
    (ShortlexSearch, ALL),
    (OrderingSearch, ALL),
]
"""For a group that is known to be too large to list. The first turn needs no compiler."""

MONOID: Turns = [
    (OrderingSearch, 1 / 60),
    (HltListing, 1 / 10),
    (ShortlexSearch, 1 / 5),
    (OrderingSearch, 1 / 3),
    (FelschListing, ALL),
    (HltListing, ALL),
    (ShortlexSearch, 1 / 2),
    (OrderingSearch, ALL),
]

_TWIN_SHARE = 1 / 4
"""The share of its limit that `ShortlexSearch` has when the problem is decided already."""


def decide(problem: WordProblem, budget: Budget, name: str, *, whole: bool) -> WordSpace:
    """Return the space that the first decider finds, or raise `LimitError` about `name`.

    `whole` says that every state is wanted, so that too many are a reason to stop.
    """
    if problem.alphabet.invertible:
        deciders = _group_deciders(problem, budget, name, whole)
    else:
        deciders = _monoid_deciders(problem, budget, name)
    for decider in deciders:
        space = decider()
        if space is not None:
            space.find_twin = partial(_shortlex_twin, problem, space.size())
            return space
    raise _undecided(problem, budget, name, whole)


def _group_deciders(
    problem: WordProblem, budget: Budget, name: str, whole: bool
) -> Iterator[Decider]:
    for recognise in GROUP_RECOGNISERS:
        yield partial(recognise, problem, budget)
    searches: dict[type[Resumable], Resumable] = {}
    is_infinite = problem.known_size == math.inf or is_plainly_infinite(problem)
    if problem.suits_rewriting and not is_infinite:
        # Most groups close at a glance, and need not wait for the abelian quotient.
        yield from _in_turn([(CosetSearch, 0)], searches, problem, budget)

    at_least = problem.known_size or abelian_quotient_size(problem)
    if whole and at_least > budget.max_states:
        raise _too_large(problem, name, at_least, budget.max_states)
    _check_length(problem, budget, name)
    if at_least == math.inf:
        yield from _in_turn(INFINITE_GROUP, searches, problem, budget)
    else:
        yield from _in_turn(WHOLE_GROUP if whole else PART_OF_GROUP, searches, problem, budget)
    yield partial(coxeter_group, problem, budget)


def _monoid_deciders(problem: WordProblem, budget: Budget, name: str) -> Iterator[Decider]:
    _check_length(problem, budget, name)
    yield partial(commuting_monoid, problem, budget)
    yield partial(cyclic_monoid, problem, budget)
    yield from _in_turn(MONOID, {}, problem, budget)


def _in_turn(
    turns: Turns, searches: dict[type[Resumable], Resumable], problem: WordProblem, budget: Budget
) -> Iterator[Decider]:
    for kind, share in turns:
        if kind not in searches:
            searches[kind] = kind(problem, budget)
        yield partial(searches[kind].run, share)


def _shortlex_twin(problem: WordProblem, size: int | float | None) -> WordSpace | None:
    """Look for least words by rule, in a space that is too large to be searched."""
    if size is not None and size <= LIMITS.states:
        return None
    return ShortlexSearch(problem, Budget(LIMITS.states)).run(_TWIN_SHARE)


def _check_length(problem: WordProblem, budget: Budget, name: str) -> None:
    letters = sum(problem.lengths)
    most = budget.room(LIMITS.relation_letters)
    if letters > most:
        raise LimitError(
            f"The relations of {name} have {letters:,} letters when written out, over the limit of"
            f" {most:,}. Check the exponents."
        )


def _too_large(problem: WordProblem, name: str, at_least: float, max_states: int) -> LimitError:
    if at_least == math.inf:
        reason = ": it stays so even if its generators are made to commute"
        if problem.known_size:
            reason = ""
        return LimitError(
            f"{name} is infinite{reason}. Check the relations, or set radius, terminal or blocked."
        )
    largest_shown = 10**30
    return LimitError(
        f"{name} has at least {min(at_least, largest_shown):,} states, over the limit of"
        f" {max_states:,}. Check the relations, or set radius or max_states."
    )


def _undecided(problem: WordProblem, budget: Budget, name: str, whole: bool) -> LimitError:
    is_group = problem.alphabet.invertible
    if not is_group and not has_libsemigroups():
        return LimitError(
            f"No rewriting rules were found for {name}, and listing a monoid needs the package"
            " libsemigroups_pybind11, which is not installed. Install it, or give the generators"
            " as functions or matrices."
        )
    allowed = f"within the work allowed for {budget.max_states:,} states"
    if whole:
        return LimitError(
            f"{name} did not close {allowed}, and may be infinite. Check the relations, or raise"
            " max_states to try for longer. With a radius, more of the work goes to methods for"
            " infinite groups, which may succeed."
        )
    known = "did not close and may be infinite"
    if is_group and (problem.known_size or abelian_quotient_size(problem)) == math.inf:
        known = "is infinite"
    if not problem.suits_rewriting:
        return LimitError(
            f"{name} {known}, and has a word of {max(problem.lengths):,} letters, where rewriting"
            f" rules are sought only up to {LONGEST_RULE:,}. Check the exponents, or give the"
            " generators another way (as matrices, say)."
        )
    return LimitError(
        f"{name} {known}, and no way to tell its elements apart was found {allowed}. Check the"
        " relations, give the generators another way (as matrices, say), or raise max_states to"
        " try for longer."
    )
