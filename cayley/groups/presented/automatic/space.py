"""A group or coset space whose states are least words, multiplied by an automatic structure."""

import math
from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from cayley.groups.presented.automatic.kernels import LETTER, WRITE
from cayley.groups.presented.automatic.structure import AutomaticStructure, diagonal_states
from cayley.groups.presented.automatic.transducers import first_reading, reversed_edges
from cayley.groups.presented.problem import WordProblem, as_text
from cayley.groups.presented.rewriting.index import RuleIndex, reduce_word
from cayley.groups.presented.spaces.counting import count_by_length, count_words
from cayley.groups.presented.spaces.forms import NormalFormSpace, too_long
from cayley.groups.presented.spaces.stepping import FormWorkspace, stepper
from cayley.limits import LIMITS
from cayley.orbits.machines import STEPS, at
from cayley.words.syllables import Word, length
from solvers.support.jit import Tiered, helper
from solvers.support.numbers import Flags, Ints


class BackwardMultiplier(NamedTuple):
    """The multiplier, arranged to be followed from the end of a word towards its beginning."""

    endings: Ints
    members: Ints
    """Those of each subset, in increasing order."""
    first_member: Ints
    first_into: Ints
    """By state and letter read: the first edge that leads there."""
    tails: Ints
    written: Ints
    is_diagonal: Flags


class AutomaticSpace(NormalFormSpace):
    """Reads a word to learn where the multiplier may be, then writes its product backwards.

    `rules` are those of the unfinished completion that the structure came from.
    """

    def __init__(
        self, problem: WordProblem, letters: str, structure: AutomaticStructure, rules: RuleIndex
    ) -> None:
        super().__init__(problem, letters)
        self._rules = rules if self.origin else None
        self._acceptor = structure.acceptor[:, 1:]
        self._start = self._acceptor.item(0, -1) if self.origin else 0
        self._subsets = structure.subsets
        owners = np.repeat(np.arange(len(self._subsets)), np.diff(structure.first_member))
        backwards = reversed_edges(structure.multiplier)
        self._multiplier = BackwardMultiplier(
            endings=structure.endings,
            members=(np.sort(owners << 32 | structure.members)).astype(np.int32),
            first_member=structure.first_member,
            first_into=first_reading(backwards, self.codes.width),
            tails=backwards.targets,
            written=backwards.labels >> WRITE & LETTER,
            is_diagonal=diagonal_states(structure.multiplier),
        )

    def extend(self, form: str, letters: str) -> tuple[str, int]:
        word = np.array(self.codes.view(form + letters), dtype=np.int64)
        nodes = np.zeros(len(word) + 1, dtype=np.int64)
        size, kept = _multiply.compiled(self._multiplier, self._subsets, word, nodes, len(form))
        changed = self.codes.decode(word[kept:size].tolist())
        return form[:kept] + changed, len(changed)

    def effect(self, word: Word) -> str:
        if self._rules is None:
            return super().effect(word)
        # A structure for cosets does not multiply in the group itself. The rules still show that
        # short words are equal, such as an involution and its inverse.
        if length(word) > LIMITS.move_letters:
            raise too_long()
        codes = np.array(self.codes.encode(as_text(word)), dtype=np.int64)
        nodes = np.zeros(len(codes) + 1, dtype=np.int64)
        size, _ = reduce_word(self._rules, codes, len(codes), nodes)
        return self.codes.decode(codes[:size].tolist())

    def machine(self, workspace: Callable[[Ints], FormWorkspace]) -> "MultiplierMachine":
        return MultiplierMachine(workspace(self._subsets), self._multiplier)

    def size(self) -> int | float:
        return self._size

    @cached_property
    def _size(self) -> int | float:
        return count_words(self._acceptor, self._start)

    def sphere_sizes(self, radius: int | None) -> list[int] | None:
        if radius is None and self.size() == math.inf:
            return None
        return count_by_length(self._acceptor, radius, self._start)


class MultiplierMachine(NamedTuple):
    """An automatic structure for the compiled search."""

    forms: FormWorkspace
    multiplier: BackwardMultiplier


@helper
def _is_member(multiplier: BackwardMultiplier, subset: int, state: int) -> bool:
    low = multiplier.first_member[at(subset)]
    size = multiplier.first_member[at(subset + 1)] - low
    while size > 1:
        half = size >> 1
        low += half * (multiplier.members[at(low + half)] <= state)
        size -= half
    return bool(multiplier.members[at(low)] == state)


@helper
def _times_letter(
    multiplier: BackwardMultiplier, word: Ints, nodes: Ints, size: int, letter: int
) -> tuple[int, int]:
    """Multiply `word[:size]` in place. Return its new size, and how many letters were kept."""
    ending = multiplier.endings[at(nodes[at(size)]), at(letter)]
    state = ending >> WRITE
    word[at(size)] = ending & LETTER
    kept = size
    while not multiplier.is_diagonal[at(state)]:
        kept -= 1
        read = word[at(kept)]
        edge = multiplier.first_into[at(state), at(read)]
        last = multiplier.first_into[at(state), at(read + 1)] - 1
        while edge < last and not _is_member(multiplier, nodes[at(kept)], multiplier.tails[edge]):
            edge += 1
        state = multiplier.tails[at(edge)]
        word[at(kept)] = multiplier.written[at(edge)]
    size += 1
    while size > kept and not word[at(size - 1)]:
        size -= 1
    return size, kept


@helper
def _append(machine: MultiplierMachine, size: int, letter: int) -> tuple[int, int, int]:
    forms = machine.forms
    after, kept = _times_letter(machine.multiplier, forms.letters, forms.nodes, size, letter)
    return after, kept, 2 * (size - kept)


@Tiered
def _multiply(
    multiplier: BackwardMultiplier, subsets: Ints, word: Ints, nodes: Ints, size: int
) -> tuple[int, int]:
    """Multiply `word[:size]` by the letters after it, as `_times_letter` does by one."""
    kept = size
    unread = 0
    for place in range(size, len(word)):
        for i in range(unread, size):
            nodes[i + 1] = subsets[nodes[i], word[i]]
        size, unread = _times_letter(multiplier, word, nodes, size, word[place])
        kept = min(kept, unread)
    return size, kept


STEPS[MultiplierMachine] = stepper(_append)
