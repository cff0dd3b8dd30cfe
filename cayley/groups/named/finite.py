"""The small finite groups of a first course, and the Mathieu groups."""

import math
from itertools import count

from cayley.groups.abelian import abelian
from cayley.groups.base import Group
from cayley.groups.named.common import MOST_POINTS, check_range, presented, related, titled
from cayley.groups.permutation.definition import permutations
from solvers.support.errors import InputError

LARGEST_FROBENIUS = 10**6
"""The order is factored, and a multiplier is sought by trial."""
TRIANGLE_RELATORS = {1: ["a"], 2: ["a^2"], 3: ["a^2", "b^3", "(ab)^2"], 4: ["a^2", "b^4", "(ab)^3"]}
"""The relators of the first symmetric groups, which need fewer than the rest."""
SMALL_ALTERNATING = {
    1: (["()"], ["a"]),
    2: (["()"], ["a"]),
    3: (["(1 2 3)"], ["a^3"]),
    4: (["(1 2)(3 4)", "(1 2 3)"], ["a^2", "b^3", "(ab)^3"]),
    5: (["(1 2)(3 4)", "(1 2 3 4 5)"], ["a^2", "b^5", "(ab)^3"]),
}
"""Generators and relators. The graphs of A4 and A5 are the truncated tetrahedron and football."""

_M11 = ["(1 2 3 4 5 6 7 8 9 10 11)", "(3 7 11 8)(4 10 5 6)"]
_M23 = [
    "(1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23)",
    "(3 17 10 7 9)(4 13 14 19 5)(8 18 11 12 23)(15 20 22 21 16)",
]
MATHIEU = {
    11: _M11,
    12: [*_M11, "(1 12)(2 11)(3 6)(4 8)(5 9)(7 10)"],
    22: [
        "(1 2 3 4 5 6 7 8 9 10 11)(12 13 14 15 16 17 18 19 20 21 22)",
        "(1 4 5 9 3)(2 8 10 7 6)(12 15 16 20 14)(13 19 21 18 17)",
        "(1 21)(2 10 8 6)(3 13 4 17)(5 19 9 18)(11 22)(12 14 16 20)",
    ],
    23: _M23,
    24: [*_M23, "(1 24)(2 23)(3 12)(4 16)(5 18)(6 10)(7 20)(8 14)(9 21)(11 17)(13 22)(15 19)"],
}
"""The classical generators, which GAP uses too."""


def cyclic(n: int) -> Group:
    check_range(n, "The order of a cyclic group", 1)
    return titled(abelian({"a": n}), f"C{n}", n)


def klein_four() -> Group:
    return titled(abelian({"a": 2, "b": 2}), "V4", 4)


def dihedral(n: int) -> Group:
    """Return the symmetries of a regular n-gon."""
    check_range(n, "The number of sides of a dihedral group", 1)
    return presented(f"D{n}", 2 * n, "rs", [f"r^{n}", "s^2", "(rs)^2"])


def dihedral_of_order(order: int) -> Group:
    if order % 2:
        raise InputError(f"The order of a dihedral group is even, not {order}.")
    return dihedral(order // 2)


def dihedral_from_a_program(n: int) -> Group:
    if n % 2:
        return dihedral(n)
    raise InputError(
        f"DihedralGroup({n}) has {n} elements in GAP, and {2 * n} in Sage, Magma and SymPy."
        f" Write D{n // 2} for the one, or D{n} for the other."
    )


def symmetric(n: int) -> Group:
    """Return S_n on (1 2) and (1 2 … n), with Moore's relations."""
    check_range(n, "The degree of a symmetric group", 1, MOST_POINTS)
    generators = ["(1 2)", _cycle(1, n)] if n > 2 else [_cycle(1, n)]
    conjugates = [f"(a b^-{j} a b^{j})^2" for j in range(2, n // 2 + 1)]
    moore = ["a^2", f"b^{n}", f"(ab)^{n - 1}", "(a b^-1 a b)^3", *conjugates]
    group = _on_points(generators, n, f"S{n}", math.factorial(n))
    return related(group, TRIANGLE_RELATORS.get(n, moore))


def alternating(n: int) -> Group:
    """Return A_n, past A5 on (1 2 3) and the longest cycle to n that is even."""
    check_range(n, "The degree of an alternating group", 1, MOST_POINTS)
    order = max(1, math.factorial(n) // 2)
    if n in SMALL_ALTERNATING:
        generators, relators = SMALL_ALTERNATING[n]
        return related(_on_points(generators, n, f"A{n}", order), relators)
    return _on_points(["(1 2 3)", _cycle(2 - n % 2, n)], n, f"A{n}", order)


def mathieu(n: int) -> Group:
    if n not in MATHIEU:
        raise InputError(f"The Mathieu groups are M11, M12, M22, M23 and M24, not M{n}.")
    return _on_points(MATHIEU[n], n, f"M{n}", None)


def _cycle(first: int, last: int) -> str:
    return f"({' '.join(map(str, range(first, last + 1)))})"


def _on_points(generators: list[str], degree: int, name: str, order: int | None) -> Group:
    return titled(permutations(generators, range(degree), base=1, labels="cycles"), name, order)


def quaternion(order: int = 8) -> Group:
    """Return the generalised quaternion group of this order."""
    if order % 4 or order < 8:
        raise InputError(
            f"The order of a quaternion group is a multiple of 4, at least 8, not {order}."
        )
    if order == 8:
        return presented("Q8", order, "ij", ["i^4", "i^2 = j^2", "j^-1 i j = i^-1"])
    return titled(dicyclic(order // 4), f"Q{order}", order)


def dicyclic(n: int) -> Group:
    """Return the dicyclic group of order 4n."""
    check_range(n, "The n of Dic n, which has 4n elements,", 1)
    relations = [f"a^{2 * n}", f"b^2 = a^{n}", "b^-1 a b = a^-1"]
    return presented(f"Dic{n}", 4 * n, "ab", relations)


def frobenius(order: int) -> Group:
    """Return the Frobenius group C_p ⋊ C_k of this order, where k divides p − 1."""
    factors = frobenius_factors(order)
    if factors is None:
        raise InputError(
            f"No Frobenius group of order {order} is offered. The order must be pk, where p is"
            " prime and k divides p − 1, such as 20, 21, 39, 42 or 55."
        )
    p, k = factors
    multiplier = element_of_order(k, p)
    return presented(f"F{order}", order, "ab", [f"a^{p}", f"b^{k}", f"b^-1 a b = a^{multiplier}"])


def frobenius_factors(order: int) -> tuple[int, int] | None:
    """Return the prime p and the k > 1 dividing p − 1 whose product is `order`, if there are."""
    check_range(order, "The order of a Frobenius group", 1, LARGEST_FROBENIUS)
    p = max(prime_factors(order), default=1)
    k = order // p
    return (p, k) if k > 1 and (p - 1) % k == 0 else None


def affine_line(p: int) -> Group:
    """Return AGL(1, p), the maps x ↦ ax + b."""
    if prime_factors(p) != [p] or p == 2:
        raise InputError(f"AGL(1, p) needs an odd prime, not {p}.")
    return titled(frobenius(p * (p - 1)), f"AGL(1,{p})", p * (p - 1))


def semidirect(p: int, k: int) -> Group:
    """Return C_p ⋊ C_k for primes, where only one such group is no direct product."""
    if frobenius_factors(p * k) != (p, k) or prime_factors(k) != [k]:
        raise InputError(
            f"C{p} ⋊ C{k} names one group only where both are prime and the second divides the"
            " first less 1. Write a presentation, or a name such as F20 or Dic3."
        )
    return frobenius(p * k)


def prime_factors(n: int) -> list[int]:
    """Return the primes that divide a positive number."""
    from flint import fmpz

    return [int(prime) for prime, _ in fmpz(n).factor()]


def element_of_order(k: int, p: int) -> int:
    """Return the least number whose order modulo the prime p is k, a divisor of p − 1."""
    lower = [k // prime for prime in prime_factors(k)]
    return next(x for x in count(1) if pow(x, k, p) == 1 and all(pow(x, n, p) != 1 for n in lower))
