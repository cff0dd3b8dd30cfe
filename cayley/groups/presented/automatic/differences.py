"""Word differences: the elements u⁻¹v met as two words are read in step, a letter from each.

A difference is kept as a word that the rules found so far cannot reduce. Two words may thus stand
for one element, but every step that is recorded is true in the group. Words for cosets start
with the subgroup's letter. If Hu = Hv, the differences start from the element uv⁻¹ of H, not 1.
"""

from typing import NamedTuple

import numpy as np

from cayley.groups.presented import sequences
from cayley.groups.presented.automatic.kernels import LETTER, READ, WRITE, Transducer
from cayley.groups.presented.automatic.transducers import OutOfWork, from_edges, trimmed
from cayley.groups.presented.rewriting.index import RuleIndex, left_size, reduce_word, right_side
from cayley.groups.presented.sequences import ABSENT, COUNT, SequenceTable, look_up, number
from solvers.support.jit import Tiered, helper
from solvers.support.numbers import Flags, Ints

_MOST_DIFFERENCES = 8_000
"""Structures with more are beyond the work that is allowed."""
_MOST_STEPS = 30_000_000
"""The entries of the table of steps: 120 MB."""
_LONGEST = 200
"""The most letters in a difference."""

_GREATER, _LESS, _ENDED, _EQUAL, _COMPARISONS = range(5)
"""How what the reducer has written compares with what it has read, in the alphabet's order."""
REDUCED = _LESS
"""The state in which the reducer has written a smaller word than it read."""


class DifferenceTable(NamedTuple):
    """The differences found, of which the identity is number 0."""

    words: SequenceTable
    steps: Ints
    """By difference d and letters a and b: the number of a⁻¹db plus 1, or 0 if it is not known."""
    in_subgroup: Flags
    """By difference: whether it is known to lie in the subgroup."""
    inverse: Ints
    word: Ints
    nodes: Ints


@helper
def _spell_step(table: DifferenceTable, index: RuleIndex, difference: int, a: int, b: int) -> int:
    """Write the reduced word for a⁻¹db to `table.word`, and return its length."""
    word = table.word
    word[0] = table.inverse[a]
    size = int(a != 0)
    for place in range(table.words.starts[difference], table.words.starts[difference + 1]):
        word[size] = table.words.items[place]
        size += 1
    word[size] = b
    return reduce_word(index, word, size + (b != 0), table.nodes)[0]


@helper
def _step(table: DifferenceTable, index: RuleIndex, difference: int, a: int, b: int) -> int:
    """Return the number of a⁻¹db, adding it if it is new, or `ABSENT` if there is no room."""
    if not table.steps[difference, a, b]:
        length = _spell_step(table, index, difference, a, b)
        if length > _LONGEST:
            return ABSENT
        table.steps[difference, a, b] = number(table.words, table.word, length) + 1
    return int(table.steps[difference, a, b] - 1)


@helper
def _letters_at(pairs: RuleIndex, pair: int, place: int, is_swapped: int) -> tuple[int, int]:
    size = left_size(pairs, pair)
    start, other_size = right_side(pairs, pair)
    a = pairs.items[start - size + place] if place < size else 0
    b = pairs.items[start + place] if place < other_size else 0
    return (b, a) if is_swapped else (a, b)


@Tiered
def _add_pairs(table: DifferenceTable, index: RuleIndex, pairs: RuleIndex, ends: Ints) -> bool:
    """Add the differences of pairs (u, v), which are stored as rules, and those of (v, u).

    `ends` has by pair the last difference and its inverse. They are worked out from there
    backwards, since for cosets the first is not known. Return whether there was room.
    """
    inverse = table.inverse
    for turn in range(2 * len(ends)):
        pair, is_swapped = divmod(turn, 2)
        after = ends[pair, is_swapped]
        for place in range(max(left_size(pairs, pair), right_side(pairs, pair)[1]) - 1, -1, -1):
            a, b = _letters_at(pairs, pair, place, is_swapped)
            if a and not inverse[a]:
                table.in_subgroup[after] = True
                break
            before = _step(table, index, after, inverse[a], inverse[b]) if place else 0
            if before == ABSENT:
                return False
            table.steps[before, a, b] = after + 1
            after = before
    return True


@Tiered
def _close(table: DifferenceTable, index: RuleIndex, letters: Ints) -> None:
    """Record every step by these letters that leads from one difference to another."""
    for difference in range(table.words.registers[COUNT]):
        for a in letters:
            for b in letters:
                if a + b and not table.steps[difference, a, b]:
                    length = _spell_step(table, index, difference, a, b)
                    table.steps[difference, a, b] = look_up(table.words, table.word, length) + 1


class WordDifferences:
    """The differences of some rules, and of any pairs of words that are added later."""

    def __init__(self, index: RuleIndex, inverse: list[int]) -> None:
        self.index = index
        self.inverse = inverse
        width = len(inverse)
        room = min(_MOST_DIFFERENCES, _MOST_STEPS // width**2)
        words = sequences.new_table(room, room * _LONGEST)
        sequences.number(words, words.items, 0)
        steps = np.zeros((room, width, width), dtype=np.int32)
        buffers = np.zeros((2, _LONGEST + 3), dtype=np.int32)
        in_subgroup = np.zeros(room, dtype=np.bool_)
        inverses = np.array(inverse, dtype=np.int32)
        self._table = DifferenceTable(words, steps, in_subgroup, inverses, *buffers)
        self.subgroup_letter = 0 if inverse[-1] else width - 1
        in_subgroup[0] = bool(self.subgroup_letter)

        self.of_letter = np.zeros(width, dtype=np.int32)
        """By letter: the difference that it equals. Those with no inverse count as the identity."""
        for letter in filter(None, inverse):
            length = _spell_step(self._table, index, 0, 0, letter)
            self.of_letter[letter] = sequences.number(words, self._table.word.tolist(), length)
        irreducible = [x for x in sorted(set(inverse)) if index.follow[0, x] >= 0]
        self._letters = np.array(irreducible, dtype=np.int64)
        self.add(index.items, index.starts, [0] * (len(index.starts) - 1))

    def __len__(self) -> int:
        return sequences.count(self._table.words)

    def add(self, items: Ints, starts: Ints, letters: list[int]) -> None:
        """Add pairs (u, v), stored as rules are, where u times each of `letters` is v."""
        pairs = self.index._replace(items=items, starts=starts)
        ends = np.column_stack([self.of_letter, self.of_letter[self.inverse]])[letters]
        if not _add_pairs.compiled(self._table, self.index, pairs, ends):
            raise OutOfWork

    def close(self) -> int:
        """Find every step between the differences, and return about how much work that took."""
        _close.compiled(self._table, self.index, self._letters)
        # Whatever the rules call these differences, a word must equal itself, and u times x be ux.
        plain = self._letters[1:]
        self._table.steps[0, plain, plain] = 1
        self._table.steps[0, 0, plain] = self.of_letter[plain] + 1
        letters = len(sequences.contents(self._table.words)[0]) + 2 * len(self)
        return 2 * letters * len(self._letters) ** 2

    def _edges(self) -> Ints:
        """Return four rows: each step's difference, its two letters and the difference after."""
        steps = self._table.steps[: len(self)]
        before, a, b = np.nonzero(steps)
        edges = np.array([before, a, b, steps[before, a, b] - 1])
        inside = np.flatnonzero(self._table.in_subgroup)
        opening = np.broadcast_arrays(0, self.subgroup_letter, self.subgroup_letter, inside)
        return np.hstack([edges, opening])

    def machine(self) -> Transducer:
        """Return the transducer that reads u and writes v. It ends with tag x + 1 if ux is v."""
        before, a, b, after = self._edges()
        done = len(self)
        tags = np.arange(1, len(self.of_letter) + 1)
        return from_edges(
            done + 1,
            np.concatenate([before, self.of_letter, [done]]),
            np.concatenate([a << READ | b << WRITE, tags, [0]]),
            np.concatenate([after, np.full(len(tags) + 1, done)]),
        )

    def reducer(self) -> Transducer:
        """Return the transducer that reads u and writes an equal word that is less than u.

        A state is a difference and a comparison. State 0 copies letters until u begins. Every
        state that is not ended comes with `_GREATER` too, which makes for fewer subsets.
        """
        before, a, b, after = self._edges()
        labels = a << READ | b << WRITE
        is_first = before == 0
        goes_on = (a > 0) & (b > 0)
        # A least reducible word is at most two letters longer than its reduction.
        ends = (a > 0) & (b == 0) & np.isin(after, self.of_letter)
        kinds = [
            (goes_on & ((after > 0) | (is_first & (a == b))), _GREATER, _GREATER),
            (goes_on & is_first & (b < a), _GREATER, _LESS),
            (goes_on & ~is_first, _LESS, _LESS),
            (ends & (after > 0), _GREATER, _ENDED),
            (ends & (after == 0), _GREATER, REDUCED),
            (ends & (after == 0), _ENDED, REDUCED),
            # Words for one coset may agree for a while although their difference is not 1.
            (goes_on & is_first & (a == b) & (after > 0), _GREATER, _EQUAL),
            (goes_on & (a == b), _EQUAL, _EQUAL),
            (goes_on & (b < a), _EQUAL, _LESS),
        ]
        tails = [_COMPARISONS * before[chosen] + old for chosen, old, _ in kinds]
        targets = [_COMPARISONS * after[chosen] + new for chosen, _, new in kinds]
        machine = from_edges(
            _COMPARISONS * len(self),
            np.concatenate([[REDUCED], *tails]),
            np.concatenate([[0], *(labels[chosen] for chosen, _, _ in kinds)]),
            np.concatenate([[REDUCED], *targets]),
        )
        return trimmed(machine)


def reduce_by_differences(reducer: Transducer, word: list[int]) -> list[int]:
    """Return the word that is left once `reducer` can make no part of it smaller."""
    letters = np.array(word, dtype=np.int32)
    states = len(reducer.first) - 1
    reached = np.empty((3, states * len(word) + 1), dtype=np.int32)
    marks = np.empty(states, dtype=np.int32)
    size = len(word)
    while _reduce_once.compiled(reducer, letters[:size], marks, reached[0], reached[1], reached[2]):
        kept = letters[:size][letters[:size] > 0]
        size = len(kept)
        letters[:size] = kept
    return list(letters[:size].tolist())


@Tiered
def _reduce_once(
    reducer: Transducer, word: Ints, marks: Ints, states: Ints, parents: Ints, written: Ints
) -> bool:
    """Overwrite the first reducible beginning of a word with a smaller one, padded with zeros.

    The last three arrays list the states reached, letter by letter, and how each was reached.
    """
    for state in range(len(marks)):
        marks[state] = -1
    states[0] = 0
    begin = 0
    count = 1
    for place in range(len(word)):
        end = count
        for entry in range(begin, end):
            for edge in range(reducer.first[states[entry]], reducer.first[states[entry] + 1]):
                target = reducer.targets[edge]
                if reducer.labels[edge] >> READ != word[place] or marks[target] == place:
                    continue
                marks[target] = place
                states[count] = target
                parents[count] = entry
                written[count] = reducer.labels[edge] >> WRITE & LETTER
                if target == REDUCED:
                    for back in range(place, -1, -1):
                        word[back] = written[count]
                        count = parents[count]
                    return True
                count += 1
        begin = end
    return False
