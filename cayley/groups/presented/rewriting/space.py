"""A group, monoid or coset space whose states are the normal forms of a complete system."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from cayley.groups.base import State
from cayley.groups.presented.problem import WordProblem
from cayley.groups.presented.rewriting.index import (
    RuleIndex,
    flatten,
    index_rules,
)
from cayley.groups.presented.spaces.counting import count_by_length, count_words
from cayley.groups.presented.spaces.forms import NormalFormSpace, too_long
from cayley.groups.presented.spaces.stepping import NO_ROOM, FormWorkspace, stepper
from cayley.limits import LIMITS
from cayley.orbits.machines import STEPS, at
from cayley.words.syllables import Word, power, product
from solvers.support.jit import helper
from solvers.support.numbers import Ints


@dataclass(frozen=True)
class RewritingSystem:
    """Complete rules."""

    rules: dict[str, str]
    letters: str
    """All of them, in the order used. An added generator comes after those declared in number."""
    shortest: bool = True
    """Whether a normal form is as short as any word for its element."""
    added: Word = ()
    """What the added generator stands for."""


class RewritingSpace(NormalFormSpace):
    """Multiplies by applying rules until none applies."""

    def __init__(self, problem: WordProblem, system: RewritingSystem) -> None:
        super().__init__(problem, system.letters)
        self.system = system
        self.shortest = system.shortest
        sizes: dict[str, set[int]] = {letter: set() for letter in system.letters}
        for left in system.rules:
            sizes[left[-1]].add(len(left))
        self._left_sizes = {letter: sorted(each) for letter, each in sizes.items()}
        """By last letter, the lengths of the left sides."""

    def extend(self, form: str, letters: str) -> tuple[str, int]:
        rules = self.system.rules
        longest = len(form) + LIMITS.move_letters
        waiting = list(letters[::-1])
        for steps in range(LIMITS.rewriting_steps * longest):
            if not waiting:
                return form, steps
            letter = waiting.pop()
            form += letter
            for size in self._left_sizes[letter]:
                right = rules.get(form[-size:])
                if right is not None:
                    form = form[:-size]
                    waiting += right[::-1]
                    break
            if len(form) > longest:
                break
        raise too_long()

    def machine(self, workspace: Callable[[Ints], FormWorkspace]) -> "RuleMachine":
        forms = workspace(self._index.follow)
        rules = self.system.rules
        right_sizes = map(len, rules.values())
        return RuleMachine(
            forms,
            left_sizes=np.array(list(map(len, rules)), dtype=np.int64),
            first_right=np.array([0, *accumulate(right_sizes)], dtype=np.int64),
            rights=np.array(self.codes.encode("".join(rules.values())), dtype=np.int64),
            waiting=np.zeros_like(forms.letters),
        )

    def any_word(self, state: State) -> Word:
        meanings = [((g, 1),) for g in range(len(self.alphabet.names))] + [self.system.added]
        return product(power(meanings[g], n) for g, n in super().any_word(state))

    def size(self) -> int | float:
        return self._size

    def sphere_sizes(self, radius: int | None) -> list[int] | None:
        if radius is None and self.size() == math.inf:
            return None
        if not self.shortest:
            return super().sphere_sizes(radius)
        table, start = self._acceptor()
        return count_by_length(table, radius, start)

    @cached_property
    def _size(self) -> int | float:
        return count_words(*self._acceptor())

    @cached_property
    def _index(self) -> RuleIndex:
        encode = self.codes.encode
        rules = [(encode(left), encode(right)) for left, right in self.system.rules.items()]
        return index_rules(*flatten(rules), self.codes.width)

    def _acceptor(self) -> tuple[Ints, int]:
        """Return the automaton of what may follow the origin in a normal form, and its start."""
        follow = self._index.follow
        if self.origin:  # It is the last letter, and comes only at the front.
            return follow[:, 1:-1], follow.item(0, -1)
        return follow[:, 1:], 0


class RuleMachine(NamedTuple):
    """Rules for the compiled search."""

    forms: FormWorkspace
    left_sizes: Ints
    first_right: Ints
    rights: Ints
    waiting: Ints
    """A stack of the letters that are yet to be appended."""


@helper
def _append(machine: RuleMachine, size: int, letter: int) -> tuple[int, int, int]:
    follow, _, _, _, letters, nodes, fuel = machine.forms
    waiting = machine.waiting
    most_steps = fuel[0]
    kept = size
    node = nodes[at(size)]
    steps = top = 0
    if size + 1 >= len(nodes):
        return NO_ROOM, kept, steps
    while True:
        node = follow[at(node), at(letter)]
        if node >= 0:
            letters[at(size)] = letter
            size += 1
            nodes[at(size)] = node
            if not top:
                return size, kept, steps
            top -= 1
            letter = waiting[at(top)]
            continue

        start = machine.first_right[at(~node)]
        stop = machine.first_right[at(~node + 1)]
        size -= machine.left_sizes[at(~node)] - 1
        kept = min(kept, size)
        node = nodes[at(size)]
        steps += 2 * (stop - start)
        if size + top + stop - start >= len(nodes) or steps > most_steps:
            return NO_ROOM, kept, steps
        if start < stop:
            for place in range(stop - 1, start, -1):
                waiting[at(top)] = machine.rights[at(place)]
                top += 1
            letter = machine.rights[at(start)]
        elif top:
            top -= 1
            letter = waiting[at(top)]
        else:
            return size, kept, steps


STEPS[RuleMachine] = stepper(_append)
