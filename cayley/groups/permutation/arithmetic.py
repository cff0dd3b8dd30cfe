"""Arithmetic on permutations. One is the array of its images, and `p` then `q` is `q[p]`."""

import numpy as np

from solvers.support.numbers import Ints

__all__ = [
    "below",
    "compose_rows",
    "invert",
    "is_odd",
    "map_power",
    "orbit_numbers",
    "transversal",
]

RAW_BITS = 64
"""The bits in each raw draw of a NumPy generator."""


def invert(permutations: Ints) -> Ints:
    """Return the inverse of a permutation, or of each row."""
    inverses = np.empty(permutations.shape, dtype=permutations.dtype)
    points = np.arange(permutations.shape[-1])
    if permutations.ndim == 1:
        inverses[permutations] = points
    else:
        inverses[np.arange(len(permutations))[:, None], permutations] = points
    return inverses


def compose_rows(first: Ints, table: Ints, rows: Ints) -> Ints:
    """Return each row of `first` followed by the row of `table` that `rows` gives it."""
    images: Ints = table.ravel().take(rows[:, None] * table.shape[1] + first)
    return images


def map_power(images: Ints, exponent: int) -> Ints:
    """Return a map applied `exponent` times, which is not 0. Only a permutation has an inverse."""
    if exponent < 0:
        return map_power(invert(images), -exponent)
    power = images
    for bit in f"{exponent:b}"[1:]:
        power = power[power]
        if bit == "1":
            power = images[power]
    return power


def orbit_numbers(maps: Ints) -> Ints:
    """Return for each point the least point of its orbit under the rows of `maps`."""
    least = np.arange(maps.shape[1], dtype=maps.dtype)
    rows, sources = np.nonzero(maps != least)
    here = least[sources]
    there = maps[rows, sources]
    while len(here):
        np.minimum.at(least, np.maximum(here, there), np.minimum(here, there))
        while not np.array_equal(least[least], least):
            least = least[least]
        apart = least[here] != least[there]
        here = least[here[apart]]
        there = least[there[apart]]
    return least


def is_odd(permutation: Ints) -> bool:
    """Return whether a permutation is a product of an odd number of transpositions."""
    leads_its_cycle = orbit_numbers(permutation[None]) == np.arange(len(permutation))
    return bool(np.count_nonzero(~leads_its_cycle) % 2)


def transversal(point: int, generators: Ints) -> tuple[Ints, Ints]:
    """Return each point's row, or −1, and the rows: elements that take `point` round its orbit."""
    degree = generators.shape[1]
    row = np.full(degree, -1)
    row[point] = 0
    size = 1
    layers: list[Ints] = [np.arange(degree, dtype=np.int32)[None]]
    while len(layers[-1]):
        last = layers[-1]
        points, firsts = np.unique(generators[:, last[:, point]], return_index=True)
        new = row[points] < 0
        steps, parents = np.divmod(firsts[new], len(last))
        row[points[new]] = np.arange(size, size + len(steps))
        size += len(steps)
        layers.append(compose_rows(last[parents], generators, steps))
    return row, np.vstack(layers)


def below(bound: int, rng: np.random.Generator) -> int:
    """Return a random whole number below a bound of any size, uniform to within 2^-64."""
    words = rng.bit_generator.random_raw(bound.bit_length() // RAW_BITS + 2)
    return int.from_bytes(words.tobytes()) % bound
