"""The step of the compiled search where a key holds the letters of a normal form, then zeros.

Each kind of normal form brings a function `append(machine, size, letter)`. It multiplies the
form in `machine.forms.letters[:size]` by a letter, in place. It returns the new size, or
`NO_ROOM`; how many letters at the front it has left alone; and the steps that it took.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

from cayley.orbits.machines import WORD_BITS, at
from solvers.support.jit import helper
from solvers.support.numbers import Ints

NO_ROOM = -1

_FREE_STEPS = 24
"""The steps for each edge that use no fuel: more than an edge takes where forms are short."""
_STEPS_PER_KEY_WORD = 4
"""What it costs to write, hash and compare each 64 bits of a key."""


class FormWorkspace(NamedTuple):
    """What the machines for normal forms have in common."""

    follow: Ints
    """By node and letter: an automaton that reads a form before it is multiplied."""
    bits: int
    """How many a letter takes."""
    first_of_move: Ints
    moves: Ints
    letters: Ints
    nodes: Ints
    """The automaton's node after each number of letters."""
    fuel: Ints
    """One number: the steps that may yet be taken."""


@helper
def _read_letters(forms: FormWorkspace, start: int, stop: int) -> None:
    """Bring `nodes` up to date with some of the letters."""
    for place in range(start, stop):
        node = forms.follow[at(forms.nodes[at(place)]), at(forms.letters[at(place)])]
        forms.nodes[at(place + 1)] = node


@helper
def _unpack(forms: FormWorkspace, keys: Ints, start: int, width: int, kept: int) -> int:
    """Read a key from letter `kept` on, and return its number of letters."""
    per_word = WORD_BITS // forms.bits
    mask = (1 << forms.bits) - 1
    word, place = divmod(kept, per_word)
    size = kept
    node = forms.nodes[at(size)]
    while word < width:
        letter = keys[at(start + word)] >> place * forms.bits & mask
        if not letter:
            break
        forms.letters[at(size)] = letter
        size += 1
        node = forms.follow[at(node), at(letter)]
        forms.nodes[at(size)] = node
        place += 1
        if place == per_word:
            word += 1
            place = 0
    return size


@helper
def _pack_word(forms: FormWorkspace, old: int, word: int, kept: int, size: int) -> int:
    """Return one word of the key for a form that starts with `kept` letters of an old one."""
    per_word = WORD_BITS // forms.bits
    begin = word * per_word
    same = min(max(kept - begin, 0), per_word)
    if same == per_word:
        return old
    packed = old & (1 << same * forms.bits) - 1
    for place in range(same, min(size - begin, per_word)):
        packed |= forms.letters[at(begin + place)] << place * forms.bits
    return packed


def stepper(append: Callable[[Any, int, int], tuple[int, int, int]]) -> Callable[..., bool]:
    """Return the code of a machine, as `cayley.orbits.steps` has it, that is built on `append`."""

    def step(machine, keys, first, last, width, moves, out, scratch):  # type: ignore[no-untyped-def]
        forms = machine.forms
        room = width * (WORD_BITS // forms.bits)
        fuel = forms.fuel[0]
        for key in range(first, last):
            kept = 0
            for move in range(moves):
                # Only what the last move disturbed has to be read again.
                size = _unpack(forms, keys, key * width, width, kept)
                fuel += _FREE_STEPS - _STEPS_PER_KEY_WORD * width - (size - kept)
                kept = unread = size
                for place in range(forms.first_of_move[move], forms.first_of_move[move + 1]):
                    _read_letters(forms, unread, size)
                    size, unread, steps = append(machine, size, forms.moves[at(place)])
                    kept = min(kept, unread)
                    fuel -= steps
                    if size == NO_ROOM:
                        break
                forms.fuel[0] = fuel
                if fuel < 0 or not 0 <= size <= room:
                    return False
                to = ((key - first) * moves + move) * width
                for word in range(width):
                    old = keys[at(key * width + word)]
                    out[at(to + word)] = _pack_word(forms, old, word, kept, size)
        return True

    return step
