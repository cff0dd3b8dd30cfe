"""Reading permutations as users write them."""

import re
from collections import Counter
from collections.abc import Mapping
from numbers import Integral
from typing import Any

import numpy as np

from solvers.support.errors import InputError, LimitError, shorten
from solvers.support.numbers import Ints

_MOST_IMAGES = 10**8
_CYCLE = re.compile(r"[\s*]*\(\s*((?:\d{1,18}(?:(?:\s*,\s*|\s+)\d{1,18})*)?)\s*\)\s*")


def is_sympy_permutation(thing: object) -> bool:
    """Return whether `thing` is a SymPy `Permutation`, without importing SymPy."""
    return hasattr(thing, "full_cyclic_form")


def read_permutations(given: Mapping[str, Any], places: int | None, base: int | None) -> Ints:
    """Return a row of images for each generator, on `places` places or as many as they need."""
    cycles = {name: _cycles(name, text) for name, text in given.items() if isinstance(text, str)}
    mentioned = [place for each in cycles.values() for cycle in each for place in cycle]
    if base is None and places is not None and min(mentioned, default=0) > 0:
        raise InputError(
            "The cycles never mention place 0, so they may count places from 0, or from 1 as GAP"
            " does. State base=0 or base=1."
        )
    moved = {
        name: _from_cycles(name, cycles[name], base or 0)
        if name in cycles
        else dict(enumerate(_images(name, permutation, base or 0)))
        for name, permutation in given.items()
    }
    degrees = {name: max(images, default=-1) + 1 for name, images in moved.items()}
    widest = max(degrees, key=degrees.__getitem__)
    degree = max(degrees[widest], 1) if places is None else places
    if degree * len(given) > _MOST_IMAGES:
        raise LimitError(
            f"Permutations of {degree:,} places are too large: all the generators together may"
            f" have {_MOST_IMAGES:,} images. Number the places without gaps."
        )
    rows = np.tile(np.arange(degree, dtype=np.int32), (len(given), 1))
    for row, (name, permutation) in zip(rows, given.items(), strict=True):
        padded = name in cycles or is_sympy_permutation(permutation)
        if degrees[name] > degree or (degrees[name] < degree and not padded):
            other = widest if places is None else "the arrangement"
            raise InputError(
                f"Generator {name} has {degrees[name]} places, but {other} has {degree}."
            )
        row[list(moved[name])] = list(moved[name].values())
    return rows


def _cycles(name: str, text: str) -> list[list[int]]:
    cycles, end = [], 0
    while match := _CYCLE.match(text, end):
        cycles.append([int(place) for place in re.findall(r"\d+", match[1])])
        end = match.end()
    if end < len(text) or not cycles:
        raise InputError(
            f"Generator {name} should be cycles such as '(0 1 2)(3 4)', but from character"
            f" {end + 1} it reads {shorten(repr(text[end:]), 40)}."
        )
    if max(map(len, cycles)) == 1 and re.search(r"\d\d", text):
        raise InputError(
            f"Generator {name}, {shorten(text)}, would move nothing. Part the places of a cycle"
            " with spaces or commas, or write () for the identity."
        )
    return cycles


def _from_cycles(name: str, cycles: list[list[int]], base: int) -> dict[int, int]:
    images: dict[int, int] = {}
    for cycle in cycles:
        for place, image in zip(cycle, cycle[1:] + cycle[:1], strict=True):
            if place < base:
                raise InputError(f"Generator {name} mentions place 0, but base=1 counts from 1.")
            if place - base in images:
                raise InputError(
                    f"Generator {name} mentions place {place} twice. Write it as disjoint cycles."
                )
            images[place - base] = image - base
    return images


def _images(name: str, permutation: Any, base: int) -> list[int]:
    if is_sympy_permutation(permutation):
        return list(permutation.array_form)
    if not isinstance(permutation, list | tuple | range | np.ndarray) or not all(
        isinstance(image, Integral) and not isinstance(image, bool) for image in permutation
    ):
        raise InputError(
            f"Generator {name} must be a list of images, cycles such as '(0 1 2)' or a SymPy"
            f" Permutation, not {shorten(repr(permutation))}."
        )
    images = [int(image) for image in permutation]
    places = range(base, base + len(images))
    if missing := set(places).difference(images):
        image, times = Counter(images).most_common(1)[0]
        fault = f"{image} comes {times} times" if times > 1 else f"{min(missing)} is missing"
        from_one = sorted(images) == list(range(1, len(images) + 1))
        raise InputError(
            f"Generator {name}, {shorten(images)}, is not a permutation of {base} … {places[-1]}:"
            f" {fault}.{' To count places from 1, state base=1.' if from_one else ''}"
        )
    return [image - base for image in images]
