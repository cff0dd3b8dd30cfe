"""Coset enumeration as a decider."""

from dataclasses import replace
from functools import cached_property

from cayley.groups.presented.enumeration.cosets import CosetAction, collapse
from cayley.groups.presented.enumeration.race import Race
from cayley.groups.presented.enumeration.spaces import CosetSpace, TwistedSpace
from cayley.groups.presented.enumeration.spelling import Spelling, spell_out
from cayley.groups.presented.enumeration.tower import climb
from cayley.groups.presented.problem import Budget, WordProblem
from cayley.groups.presented.spaces.words import WordSpace
from cayley.limits import LIMITS

_WHOLE_GROUP_SHARE = 1 / 6
"""The part of the work and the memory that may go to listing the whole group, for its cosets."""
_BYTES_PER_ENTRY = 40
"""What an entry of the whole group's table takes on its way to the cosets, with room to spare."""


class CosetSearch:
    """Builds a tower of subgroups if it can, and otherwise runs a race of enumerations."""

    def __init__(self, problem: WordProblem, budget: Budget) -> None:
        self.problem = problem
        self.budget = budget
        self._memory = budget.room(LIMITS.enumeration_bytes)
        self._race: Race | None = None
        self._spent = 0

    def run(self, share: float) -> WordSpace | None:
        """Go on until this share of the work is spent in all."""
        work = self.budget.work(LIMITS.enumeration_work, share)
        action = self._climbed
        if action is None and work > self._spent:
            self._spent = work
            self._race = self._race or Race(self._spelling, self._memory)
            action = self._race.run(work) or self._from_whole_group(work)
        if work == self.budget.work(LIMITS.enumeration_work):
            self._race = None  # Its memory is needed by the deciders that follow.
        return self._space(action) if action else None

    @cached_property
    def _spelling(self) -> Spelling:
        return spell_out(self.problem)

    @cached_property
    def _climbed(self) -> CosetAction | None:
        return climb(self._spelling, self.budget.listable)

    def _from_whole_group(self, work: int) -> CosetAction | None:
        """Return the cosets of a small subgroup from the whole group, which may be easier."""
        if not self._spelling.subgroup:
            return None
        plain = replace(self._spelling, subgroup=[])
        most = self._memory // _BYTES_PER_ENTRY // len(plain.inverse)
        race = Race(plain, int(self._memory * _WHOLE_GROUP_SHARE))
        whole = climb(plain, most) or race.run(int(work * _WHOLE_GROUP_SHARE))
        if whole and whole.size() <= most:
            return collapse(whole, self._spelling)
        return None

    def _space(self, action: CosetAction) -> WordSpace:
        alphabet = self.problem.alphabet
        columns = self._spelling.columns
        is_twisted = action.order != 1 and action.maps is None
        if is_twisted and action.size() > self.budget.listable:
            return TwistedSpace(alphabet, action, columns)
        return CosetSpace(alphabet, action, columns, regular=not self.problem.subgroup)
