"""Rewriting rules as an automaton, and as a machine for the compiled search."""

import math
from collections.abc import Sequence
from graphlib import CycleError, TopologicalSorter
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from cayley.groups.presented.rewriting.completion import System
from cayley.orbits.machines import STEPS, at
from solvers.support.numbers import Ints

_FREE_STEPS = 24


class Automaton:
    """Reads a word and stops at the first left side of a rule (Aho and Corasick).

    Letters are coded from 1. `follow[node, code]` is a node, or ~r where rule r applies.
    """

    def __init__(self, system: System) -> None:
        self.letters, self.rules = system.letters, system.rules
        self._codes = {letter: code for code, letter in enumerate(self.letters, 1)}
        ends: dict[str, set[int]] = {letter: set() for letter in self.letters}
        children: list[dict[int, int]] = [{}]
        for number, left in sorted(enumerate(system.rules), key=lambda rule: len(rule[1])):
            ends[left[-1]].add(len(left))
            *stem, last = map(self._codes.__getitem__, left)
            node = 0
            for code in stem:
                if (node := children[node].setdefault(code, len(children))) < 0:
                    break
                if node == len(children):
                    children.append({})
            else:
                children[node][last] = ~number
        self.sizes = {letter: sorted(sizes) for letter, sizes in ends.items()}
        """By last letter, the lengths of the left sides."""
        self.follow = np.zeros((len(children), len(self.letters) + 1), dtype=np.int32)
        queue = [(0, 0)]
        for node, fallback in queue:
            self.follow[node] = self.follow[fallback]
            for code, child in children[node].items():
                if (shorter := self.follow.item(node, code)) >= 0:
                    self.follow[node, code] = child
                    if child > 0:
                        queue.append((child, shorter))

    def codes(self, form: str, room: int | None = None) -> list[int] | None:
        """Return the codes of some letters, padded with zeros to fill `room`, if they fit."""
        spare = 0 if room is None else room - len(form)
        return [*map(self._codes.__getitem__, form), *[0] * spare] if spare >= 0 else None

    def text(self, codes: Ints) -> str:
        return "".join([self.letters[code - 1] for code in codes.tolist() if code])

    def machine(self, moves: Sequence[str], bits: int, room: int, fuel: Ints) -> "Rewriter":
        """Return the machine for keys of `room` codes, each of so many bits."""
        pieces = [*self.rules.values(), *moves]
        return Rewriter(
            self.follow.ravel(),
            np.array(list(map(len, self.rules)), dtype=np.int64),
            np.array([0, *accumulate(map(len, pieces))], dtype=np.int64),
            np.array(self.codes("".join(pieces)), dtype=np.int64),
            bits,
            self.follow.shape[1],
            np.zeros((3, 2 * (room + max(map(len, pieces)) + 1)), dtype=np.int64),
            fuel,
        )

    def count(self, origin: str) -> int | float:
        """Return how many normal forms start with `origin`, and have it nowhere else."""
        start = self.follow.item(0, self._codes[origin]) if origin else 0
        rows = self.follow[:, 1 : 1 + len(self.letters) - len(origin)].tolist()
        onward: dict[int, list[int]] = {}
        queue = [start]
        for node in queue:
            if node not in onward:
                onward[node] = [after for after in rows[node] if after >= 0]
                queue += onward[node]
        forms: dict[int, int] = {}
        try:
            for node in TopologicalSorter(onward).static_order():
                forms[node] = 1 + sum(forms[after] for after in onward[node])
        except CycleError:
            return math.inf
        return forms[start]


class Rewriter(NamedTuple):
    """The machine for the compiled search. A key holds the codes of a normal form, then zeros."""

    follow: Ints
    left_size: Ints
    first_code: Ints
    codes: Ints
    """The rules' right sides, then the moves."""
    bits: int
    columns: int
    stacks: Ints
    fuel: Ints
    """One number: the steps that may yet be taken, besides a few for each edge."""


def rewrite(machine, keys, first, last, width, moves, out, scratch):  # type: ignore[no-untyped-def]
    follow, bits, columns, stacks = machine.follow, machine.bits, machine.columns, machine.stacks
    form, nodes, waiting = stacks[0], stacks[1], stacks[2]
    per_word, mask, most = 64 // bits, (1 << bits) - 1, len(form) - 1
    fuel = machine.fuel[0]
    for key in range(first, last):
        size = kept = 0
        for move in range(moves):
            # Only what the last move disturbed has to be read again.
            word, place, size = kept // per_word, kept % per_word, kept
            while word < width:
                code = keys[at(key * width + word)] >> place * bits & mask
                if not code:
                    break
                form[at(size)] = code
                nodes[at(size + 1)] = follow[at(nodes[at(size)] * columns + code)]
                size, place = size + 1, place + 1
                if place == per_word:
                    word, place = word + 1, 0
            fuel += _FREE_STEPS - 4 * width - (size - kept)
            kept, piece, top = size, len(machine.left_size) + move, 0
            while piece >= 0:
                start, stop = machine.first_code[at(piece)], machine.first_code[at(piece + 1)]
                machine.fuel[0] = fuel = fuel - 2 * (stop - start)
                if size + top + stop - start > most or fuel < 0:
                    return False
                for i in range(stop - start):
                    waiting[at(top + i)] = machine.codes[at(stop - 1 - i)]
                top, piece = top + stop - start, -1
                while top and piece < 0:
                    top -= 1
                    node = follow[at(nodes[at(size)] * columns + waiting[at(top)])]
                    form[at(size)], nodes[at(size + 1)], size = waiting[at(top)], node, size + 1
                    if node < 0:
                        piece = ~node
                        size -= machine.left_size[at(piece)]
                        kept = min(kept, size)
            if size > width * per_word:
                return False
            to = ((key - first) * moves + move) * width
            for word in range(width):
                begin = word * per_word
                same = min(max(kept - begin, 0), per_word)
                value = keys[at(key * width + word)]
                if same < per_word:
                    value &= (1 << same * bits) - 1
                for place in range(same, min(size - begin, per_word)):
                    value |= form[at(begin + place)] << place * bits
                out[at(to + word)] = value
    return True


STEPS[Rewriter] = rewrite
