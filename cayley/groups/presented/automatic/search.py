"""Shortlex completion, watched for the moment when its rules give an automatic structure.

The rules may go on for ever while their word differences stay few. Once the differences have
stopped growing, automata are built from them, and are used only if they pass `AxiomCheck`.
"""

from collections.abc import Iterator
from contextlib import suppress

from cayley.groups.presented.automatic.axioms import AxiomCheck
from cayley.groups.presented.automatic.differences import WordDifferences
from cayley.groups.presented.automatic.kernels import LETTER
from cayley.groups.presented.automatic.space import AutomaticSpace
from cayley.groups.presented.automatic.structure import (
    AutomaticStructure,
    WordProduct,
    add_products,
    build_structure,
)
from cayley.groups.presented.automatic.transducers import OutOfWork, Workshop
from cayley.groups.presented.problem import Budget, WordProblem, as_text, cyclically_reduced
from cayley.groups.presented.rewriting.orderings import generator_orders
from cayley.groups.presented.rewriting.shortlex import ShortlexCompletion
from cayley.groups.presented.rewriting.space import RewritingSpace, RewritingSystem
from cayley.groups.presented.spaces.forms import NormalFormSpace
from cayley.limits import LIMITS
from solvers.support.progress import report

_COMPLETION_COST = 2
"""A step of completion takes as long as this many of the automata's."""
_RULES_GROWTH = 1.3
"""The differences are counted again when there are this many times as many rules."""
_STEADY = 0.04
"""They have stopped growing if their number has then changed by no more than this part."""
_BUILDING_SHARE, _LEAST_BUILDING = 8, 10_000_000
"""Automata from too few rules can be huge. So an attempt to build them gets this many times the
work of the completion so far, and at least so much. The next waits for twice the completion."""
_OTHER_ORDERS = 2
"""How many orders of the generators are tried besides the declared one."""
_HEAD_START, _DECLARED_SHARE = 0.1, 0.7
"""The declared order, which labels follow, has this share of the limit to itself, and then this
share of all work."""


class ShortlexSearch:
    """Looks for complete shortlex rules or an automatic structure, in a few orders of letters."""

    def __init__(self, problem: WordProblem, budget: Budget) -> None:
        self.problem = problem
        self.budget = budget
        orders = generator_orders(problem.generators)[: 1 + _OTHER_ORDERS]
        self._attempts = [_ShortlexAttempt(problem, order, budget) for order in orders]

    def run(self, share: float) -> NormalFormSpace | None:
        """Go on until this share of the work is spent in all."""
        if not self.problem.suits_rewriting:
            return None
        total = self.budget.work(LIMITS.shortlex_work, share)
        declared, *others = self._attempts
        alone = min(total, _HEAD_START * LIMITS.shortlex_work)
        space = declared.run(int(max(alone, _DECLARED_SHARE * total)))
        if total == alone:
            return space
        for attempt in others:
            space = space or attempt.run(int((1 - _DECLARED_SHARE) * total / len(others)))
        return space


class _ShortlexAttempt:
    """One order of the generators. It can be stopped and resumed."""

    def __init__(self, problem: WordProblem, order: list[int], budget: Budget) -> None:
        self.problem = problem
        self.letters = problem.letters(order)
        self._memory = budget.room(LIMITS.automata_bytes)
        self._until = 0
        self._stages = self._search()

    def run(self, until: int) -> NormalFormSpace | None:
        self._until = until
        return next(self._stages, None)

    def _search(self) -> Iterator[NormalFormSpace | None]:
        """Yield None whenever the work runs out, and the space if one is found."""
        completion = ShortlexCompletion(self.problem.equations(), self.letters)
        workshop = Workshop(completion.codes.width, self._memory)
        watch = _DifferenceWatch(completion, workshop)
        has_automata = self.problem.alphabet.invertible and completion.codes.width < LETTER
        while not completion.is_over:
            report("Looking for rewriting rules", len(completion))
            if not completion.advance((self._until - workshop.work) // _COMPLETION_COST):
                yield None
            elif has_automata and not completion.is_complete:
                workshop.until = self._until - _COMPLETION_COST * completion.work
                with suppress(OutOfWork):
                    if structure := watch.structure():
                        yield from self._verified(structure, completion, workshop)
        if completion.is_complete:
            yield RewritingSpace(self.problem, RewritingSystem(completion.rules(), self.letters))

    def _verified(
        self, structure: AutomaticStructure, completion: ShortlexCompletion, workshop: Workshop
    ) -> Iterator[AutomaticSpace | None]:
        codes = completion.codes
        check = AxiomCheck(structure.multiplier, codes.inverses(), workshop)
        words = map(cyclically_reduced, self.problem.relators)
        relators = [codes.encode(as_text(word)) for word in words]
        while True:
            workshop.until = self._until - _COMPLETION_COST * completion.work
            try:
                holds = check.holds(relators)
                break
            except OutOfWork:
                yield None
        if not holds:
            return
        space = AutomaticSpace(self.problem, self.letters, structure, completion.index)
        if all(space.mover(word)(space.origin) == space.origin for word in self.problem.subgroup):
            yield space


class _DifferenceWatch:
    """Counts the word differences of a completion now and then."""

    def __init__(self, completion: ShortlexCompletion, workshop: Workshop) -> None:
        self._completion = completion
        self._workshop = workshop
        self._rules = 0
        self._differences = 0
        self._next_attempt = 0
        self._products: list[WordProduct] = []

    def structure(self) -> AutomaticStructure | None:
        """Return an acceptor and multipliers, if steady differences give them cheaply."""
        completion = self._completion
        workshop = self._workshop
        if len(completion) < _RULES_GROWTH * self._rules:
            return None
        self._rules = len(completion)
        workshop.charge(len(completion.index.items))
        differences = WordDifferences(completion.index, completion.codes.inverses())
        change = abs(len(differences) - self._differences)
        self._differences = len(differences)
        if change > _STEADY * len(differences) or completion.work < self._next_attempt:
            return None
        self._next_attempt = 2 * completion.work
        allowed = max(_BUILDING_SHARE * _COMPLETION_COST * completion.work, _LEAST_BUILDING)
        workshop.until = min(workshop.until, workshop.work + allowed)
        # What an attempt learned before it ran out of work is of use to the next.
        add_products(differences, self._products)
        structure = build_structure(differences, workshop, self._products)
        self._products = []
        return structure
