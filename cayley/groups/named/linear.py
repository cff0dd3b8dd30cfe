"""Groups of matrices: SL, GL, PSL and PGL over prime fields and the integers, and Heisenberg's."""

import math
from itertools import product

import numpy as np

from cayley.groups.base import Group
from cayley.groups.matrices import matrices
from cayley.groups.named.common import check_range, presented, related, titled
from cayley.groups.named.finite import element_of_order, prime_factors
from cayley.groups.permutation.definition import permutations
from solvers.support.errors import InputError
from solvers.support.numbers import Ints

LARGEST_DIMENSION = 20
"""With the largest prime, the order then stays under the 4,300 digits that Python will print."""
LARGEST_PRIME = 2**31
"""A product of two entries must fit a machine word."""
MOST_LINES = 100_000
"""The most points of projective space that a projective group may permute."""


def special_linear(n: int, p: int) -> Group:
    _check(n, p)
    return titled(matrices(_generators(n), p), f"SL({n},{p})", _general_order(n, p) // (p - 1))


def general_linear(n: int, p: int) -> Group:
    _check(n, p)
    generators = _generators(n, element_of_order(p - 1, p))
    return titled(matrices(generators, p), f"GL({n},{p})", _general_order(n, p))


def projective_special(n: int, p: int) -> Group:
    _check(n, p)
    order = _general_order(n, p) // (p - 1) // math.gcd(n, p - 1)
    return titled(_on_lines(_generators(n), p), f"PSL({n},{p})", order)


def projective_general(n: int, p: int) -> Group:
    _check(n, p)
    generators = _generators(n, element_of_order(p - 1, p))
    return titled(_on_lines(generators, p), f"PGL({n},{p})", _general_order(n, p) // (p - 1))


def integer_special(n: int) -> Group:
    check_range(n, "The size of the matrices", 2, LARGEST_DIMENSION)
    group = titled(matrices(_generators(n)), f"SL({n},Z)", math.inf)
    return related(group, ["b^4", "b^2 (ba)^-3"]) if n == 2 else group


def integer_general(n: int) -> Group:
    check_range(n, "The size of the matrices", 2, LARGEST_DIMENSION)
    return titled(matrices(_generators(n, -1)), f"GL({n},Z)", math.inf)


def modular() -> Group:
    return presented("PSL(2,Z)", math.inf, "ab", ["a^2", "b^3"])


def heisenberg(modulus: int | None = None) -> Group:
    """Return the upper triangular 3 × 3 matrices with ones on the diagonal."""
    generators = {"x": [[1, 1, 0], [0, 1, 0], [0, 0, 1]], "y": [[1, 0, 0], [0, 1, 1], [0, 0, 1]]}
    relators = ["[x, [x, y]]", "[y, [x, y]]"]
    if modulus is None:
        return related(titled(matrices(generators), "Heisenberg", math.inf), relators)
    group = titled(matrices(generators, modulus), f"Heisenberg({modulus})", modulus**3)
    return related(group, [f"x^{modulus}", f"y^{modulus}", *relators])


def _check(n: int, p: int) -> None:
    check_range(n, "The size of the matrices", 2, LARGEST_DIMENSION)
    check_range(p, "The order of the field", 2, LARGEST_PRIME)
    if prime_factors(p) != [p]:
        raise InputError(
            f"Linear groups are offered over prime fields, and {p} is not prime. For entries"
            f" modulo {p}, use cayley.matrices."
        )


def _general_order(n: int, p: int) -> int:
    return math.prod(int(p**n - p**k) for k in range(n))


def _generators(n: int, determinant: int = 1) -> list[Ints]:
    """Return a shear and a signed cycle, which generate SL, and a scaling by any other value."""
    shear = np.eye(n, dtype=np.int64)
    shear[0, 1] = 1
    cycle = np.eye(n, k=-1, dtype=np.int64)
    cycle[0, -1] = (-1) ** (n - 1)
    scaling = np.eye(n, dtype=np.int64)
    scaling[0, 0] = determinant
    return [shear, cycle] if determinant == 1 else [shear, cycle, scaling]


def _on_lines(generators: list[Ints], p: int) -> Group:
    """Return the group that the matrices make on the lines through 0, in lexicographic order."""
    n = len(generators[0])
    check_range((p**n - 1) // (p - 1), "The number of points of projective space", 1, MOST_LINES)
    lines = [
        (0,) * (n - 1 - free) + (1, *rest)
        for free in range(n)
        for rest in product(range(p), repeat=free)
    ]
    numbers = {line: number for number, line in enumerate(lines, 1)}

    def number_of(vector: list[int]) -> int:
        scale = pow(next(filter(None, vector)), -1, p)
        return numbers[tuple(x * scale % p for x in vector)]

    images = [list(map(number_of, (lines @ matrix % p).tolist())) for matrix in generators]
    return permutations(images, base=1, labels="cycles")
