"""GAP files that define a puzzle by its permutations, such as those of PuzzleGeometry."""

import re
from collections import Counter
from itertools import chain, pairwise

import numpy as np

from cayley.groups.permutation.cycles import read_permutations
from cayley.groups.permutation.programs import ALIKE, read_permutation_program
from cayley.puzzle_files.definition import PuzzleDefinition
from solvers.support.errors import InputError
from solvers.support.numbers import Ints

__all__ = ["read_gap"]

MOST_UNMOVED = 1_000_000
"""How far past the last place that moves the sets of identical pieces may reach."""


def read_gap(text: str) -> PuzzleDefinition:
    """Return the puzzle whose moves are a program's generators. Its pieces count from 0."""
    if re.search(r"^[^#\n]*Free(Group|Monoid)", text, re.MULTILINE):
        raise InputError(
            "This file presents a group by relations, and a puzzle file lists permutations. Give"
            " its text to cayley.Task."
        )
    program = read_permutation_program(text)
    images = read_permutations(program.generators, None, program.base)
    alike = [[place - program.base for place in places] for places in program.alike]
    _check_alike(alike, images.shape[1], program.base)
    degree = max([images.shape[1], *(max(places) + 1 for places in alike)])
    unmoved = np.tile(np.arange(images.shape[1], degree, dtype=np.int32), (len(images), 1))
    images = np.hstack([images, unmoved])
    names = _short_names(list(program.generators))
    return PuzzleDefinition(_solved(alike, images), dict(zip(names, images, strict=True)), names)


def _check_alike(alike: list[list[int]], degree: int, base: int) -> None:
    for place, times in Counter(chain.from_iterable(alike)).items():
        if times > 1:
            raise InputError(f"{ALIKE} lists place {place + base} twice.")
        if not 0 <= place < degree + MOST_UNMOVED:
            raise InputError(f"{ALIKE} lists {place + base}, which is no place of the puzzle.")


def _short_names(names: list[str]) -> list[str]:
    """Take off the M_ that PuzzleGeometry puts before a name so that GAP accepts it."""
    short = [re.sub("^(?:M_)+(?=.)", "", name) for name in names]
    return short if len(set(short)) == len(names) else names


def _solved(alike: list[list[int]], images: Ints) -> tuple[int, ...]:
    """Return the number of the sticker at each place, in order of first appearance."""
    like = list(range(images.shape[1]))
    sides = _sides(sorted(chain.from_iterable(alike)), images)
    for places in alike:
        for side in range(min(sides.get(place, 1) for place in places)):
            for place in places:
                like[place + side] = min(places) + side
    numbers: dict[int, int] = {}
    return tuple(numbers.setdefault(place, len(numbers)) for place in like)


def _sides(firsts: list[int], images: Ints) -> dict[int, int]:
    """Return how many stickers each listed piece has, if the list is as PuzzleGeometry writes it.

    That lists only the first sticker of each piece. The others follow it, and move with it.
    """
    if firsts[:1] != [0]:
        return {}
    sides = {first: stop - first for first, stop in pairwise([*firsts, images.shape[1]])}
    first_of = np.repeat(firsts, list(sides.values()))
    move_as_pieces = (first_of[images] == first_of[images[:, first_of]]).all()
    return sides if move_as_pieces else {}
