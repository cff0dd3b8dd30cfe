"""Permutations as users write them: in cycles, as lists of images, or from SymPy."""

import re
from collections import Counter
from collections.abc import Mapping
from numbers import Integral
from typing import Any, TypeAlias

import numpy as np

from cayley.groups.foreign import SympyPermutation
from solvers.support.errors import InputError, LimitError, shorten
from solvers.support.numbers import Ints

__all__ = ["CYCLES", "read_cycles", "read_permutation", "read_permutations", "spell_cycles"]

Cycles: TypeAlias = list[list[int]]

MOST_IMAGES = 10**8
"""The most images that all the generators may have: 400 MB."""

_PLACES = r"\d{1,18}+(?:(?:\s*+,\s*+|\s++)\d{1,18}+)*+"
CYCLES = re.compile(rf"(?:[\s*]*+\(\s*+(?:{_PLACES})?\s*+\)\s*+)++")
"""Matches text in cycle notation."""


def read_permutations(given: Mapping[str, Any], places: int | None, base: int | None) -> Ints:
    """Return a row of images for each generator, on `places` places or as many as they need."""
    if base is None and places is not None:
        _check_zero_is_mentioned(given)
    moved = {name: _images(each, base or 0, f"Generator {name}") for name, each in given.items()}
    degrees = {name: max(images, default=-1) + 1 for name, images in moved.items()}
    widest = max(degrees, key=degrees.__getitem__)
    degree = places or max(degrees[widest], 1)
    if degree * len(given) > MOST_IMAGES:
        raise LimitError(
            f"Permutations of {degree:,} places are too large: all the generators together may"
            f" have {MOST_IMAGES:,} images. Number the places without gaps."
        )
    for name, permutation in given.items():
        if not _fits(permutation, degrees[name], degree):
            other = "the arrangement" if places else widest
            raise InputError(
                f"Generator {name} has {degrees[name]} places, but {other} has {degree}."
            )
    return np.array([_padded(images, degree) for images in moved.values()])


def read_permutation(permutation: Any, degree: int, base: int, what: str) -> Ints:
    """Return the images of one permutation on `degree` places. `what` begins any error."""
    images = _images(permutation, base, what)
    places = max(images, default=-1) + 1
    if isinstance(permutation, SympyPermutation):
        images = {place: image for place, image in images.items() if place != image}
        places = max(images, default=-1) + 1
    if not _fits(permutation, places, degree):
        raise InputError(
            f"{what}, {shorten(permutation)}, needs {places} places, but there are {degree}:"
            f" {base} … {base + degree - 1}."
        )
    return _padded(images, degree)


def read_cycles(text: str, what: str) -> Cycles:
    """Return the places of each cycle in `text`."""
    match = CYCLES.match(text)
    end = match.end() if match else 0
    if not match or end < len(text):
        raise InputError(
            f"{what} should be cycles such as '(0 1 2)(3 4)', but from character"
            f" {end + 1} it reads {shorten(repr(text[end:]), 40)}."
        )
    cycles = [list(map(int, re.findall(r"\d+", cycle))) for cycle in text.split(")")[:-1]]
    if max(map(len, cycles)) == 1 and re.search(r"\d\d", text):
        raise InputError(
            f"{what}, {shorten(text)}, would move nothing. Part the places of a cycle"
            " with spaces or commas, or write () for the identity."
        )
    return cycles


def spell_cycles(images: Ints, base: int) -> str:
    """Return a permutation in cycles, each from its least place.

    >>> spell_cycles(np.array([2, 1, 0, 4, 3]), base=1)
    '(1 3)(4 5)'
    """
    pending = {place: image for place, image in enumerate(images.tolist()) if place != image}
    cycles = []
    for place in list(pending):
        cycle = []
        while place in pending:
            cycle.append(str(place + base))
            place = pending.pop(place)
        if cycle:
            cycles.append(f"({' '.join(cycle)})")
    return "".join(cycles) or "()"


def _check_zero_is_mentioned(given: Mapping[str, Any]) -> None:
    mentioned = [
        place
        for name, text in given.items()
        if isinstance(text, str)
        for cycle in read_cycles(text, f"Generator {name}")
        for place in cycle
    ]
    if mentioned and 0 not in mentioned:
        raise InputError(
            "The cycles never mention place 0, so they may count places from 0, or from 1 as GAP"
            " does. State base=0 or base=1."
        )


def _fits(permutation: Any, places: int, degree: int) -> bool:
    """Only a list must give the image of every place."""
    if isinstance(permutation, str | SympyPermutation):
        return places <= degree
    return places == degree


def _padded(images: dict[int, int], degree: int) -> Ints:
    row = np.arange(degree, dtype=np.int32)
    row[list(images)] = list(images.values())
    return row


def _images(permutation: Any, base: int, what: str) -> dict[int, int]:
    """Return the image of each place that is mentioned, counting from 0."""
    if isinstance(permutation, str):
        return _from_cycles(read_cycles(permutation, what), base, what)
    if isinstance(permutation, list | tuple | range | np.ndarray):
        if all(map(_is_whole, permutation)):
            return _from_list([int(image) for image in permutation], base, what)
    elif isinstance(permutation, SympyPermutation):
        return dict(enumerate(permutation.array_form))
    raise InputError(
        f"{what} must be a list of images, cycles such as '(0 1 2)' or a SymPy"
        f" Permutation, not {shorten(repr(permutation))}."
    )


def _is_whole(image: object) -> bool:
    return type(image) is int or (isinstance(image, Integral) and not isinstance(image, bool))


def _from_cycles(cycles: Cycles, base: int, what: str) -> dict[int, int]:
    images: dict[int, int] = {}
    for cycle in cycles:
        for place, image in zip(cycle, cycle[1:] + cycle[:1], strict=True):
            if place < base:
                raise InputError(f"{what} mentions place 0, but base=1 counts from 1.")
            if place - base in images:
                raise InputError(
                    f"{what} mentions place {place} twice. Write it as disjoint cycles."
                )
            images[place - base] = image - base
    return images


def _from_list(images: list[int], base: int, what: str) -> dict[int, int]:
    places = range(base, base + len(images))
    missing = set(places).difference(images)
    if not missing:
        return {place: image - base for place, image in enumerate(images)}
    image, times = Counter(images).most_common(1)[0]
    fault = f"{image} comes {times} times" if times > 1 else f"{min(missing)} is missing"
    message = f"{what}, {shorten(images)}, is not a permutation of {base} … {places[-1]}: {fault}."
    if sorted(images) == list(range(1, len(images) + 1)):
        message += " To count places from 1, state base=1."
    raise InputError(message)
