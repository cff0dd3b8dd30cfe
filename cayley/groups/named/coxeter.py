"""Coxeter groups by type, with the nodes numbered as in Bourbaki's Lie Groups and Lie Algebras."""

import math
from collections.abc import Iterable
from itertools import combinations, pairwise
from typing import TypeAlias

from cayley.groups.base import Group
from cayley.groups.named.common import MOST_GENERATORS, check_range, presented
from solvers.support.errors import InputError

Diagram: TypeAlias = dict[tuple[int, int], int | float]
"""The order of the product of each pair of generators that do not commute."""

SIMPLE = 3
"""The order that an edge with no label stands for."""
LEAST_RANK = {"A": 1, "B": 2, "C": 2, "D": 3, "E": 6}
LEAST_AFFINE_RANK = {"A": 1, "B": 3, "C": 2, "D": 4}
EXCEPTIONAL_PATHS = {"F4": (3, 4, 3), "G2": (6,), "H2": (5,), "H3": (5, 3), "H4": (5, 3, 3)}
EXCEPTIONAL_ORDERS = {
    "E6": 51_840,
    "E7": 2_903_040,
    "E8": 696_729_600,
    "F4": 1_152,
    "G2": 12,
    "H2": 10,
    "H3": 120,
    "H4": 14_400,
}
AFFINE_NEIGHBOUR = {"E6": 2, "E7": 1, "E8": 8, "F4": 1, "G2": 2}
"""The node to which the extra node 0 is joined."""


def of_type(letter: str, rank: int) -> Group:
    """Return a finite Coxeter group, or one of the infinite E9, E10, …."""
    kind = f"{letter}{rank}"
    if letter in LEAST_RANK:
        check_range(rank, f"The rank of type {letter}", LEAST_RANK[letter], MOST_GENERATORS)
    elif kind not in EXCEPTIONAL_PATHS:
        raise InputError(
            f"There is no Coxeter group {kind}. The types are An, Bn, Cn, Dn, En, F4, G2, H3, H4"
            " and I2(m)."
        )
    nodes = range(1, rank + 1)
    return _coxeter(f"Coxeter {kind}", _order(letter, rank), nodes, _diagram(letter, rank))


def affine(letter: str, rank: int) -> Group:
    """Return the affine Weyl group, whose extra generator is s0."""
    kind = f"{letter}{rank}"
    if letter in LEAST_AFFINE_RANK:
        what = f"The rank of affine type {letter}"
        check_range(rank, what, LEAST_AFFINE_RANK[letter], MOST_GENERATORS)
    elif kind not in AFFINE_NEIGHBOUR:
        raise InputError(
            f"There is no affine Coxeter group ~{kind}. The types are ~An, ~Bn, ~Cn, ~Dn, ~E6,"
            " ~E7, ~E8, ~F4 and ~G2."
        )
    diagram = _diagram(letter, rank) | _affine_edges(letter, rank)
    return _coxeter(f"Coxeter ~{kind}", math.inf, range(rank + 1), diagram)


def polygon(sides: int | float) -> Group:
    """Return I2(m)."""
    _check_orders([sides])
    return _coxeter(f"Coxeter I2({_spell([sides])})", 2 * sides, range(1, 3), _path([sides]))


def linear(*orders: int | float) -> Group:
    """Return the group [p, q, …], whose diagram is a path."""
    _check_orders(orders)
    check_range(len(orders), "The number of edges", 1, MOST_GENERATORS)
    return _coxeter(f"Coxeter [{_spell(orders)}]", None, range(1, len(orders) + 2), _path(orders))


def reflections(p: int | float, q: int | float, r: int | float) -> Group:
    """Return the reflections in the sides of a triangle with angles π/p, π/q and π/r."""
    order = 2 * _rotations_order(p, q, r)
    diagram = {(1, 2): p, (2, 3): q, (1, 3): r}
    return _coxeter(f"Coxeter ({_spell([p, q, r])})", order, range(1, 4), diagram)


def triangle(p: int | float, q: int | float, r: int | float) -> Group:
    """Return von Dyck's group: the rotations about the corners of that triangle."""
    powers = {"a": p, "b": q, "(ab)": r}
    relations = [f"{word}^{order}" for word, order in powers.items() if order < math.inf]
    return presented(f"triangle({_spell([p, q, r])})", _rotations_order(p, q, r), "ab", relations)


def _rotations_order(p: int | float, q: int | float, r: int | float) -> int | float:
    """Return 2 / (1/p + 1/q + 1/r − 1) where the triangle is spherical."""
    _check_orders([p, q, r])
    if math.inf in (p, q, r):
        return math.inf
    excess = q * r + p * r + p * q - p * q * r
    return 2 * p * q * r // excess if excess > 0 else math.inf


def _check_orders(orders: Iterable[int | float]) -> None:
    for order in orders:
        if order < 2:
            raise InputError(f"Each order must be at least 2, or ∞, not {order}.")


def _spell(orders: Iterable[int | float]) -> str:
    return ",".join(map(str, orders)).replace("inf", "∞")


def _path(orders: Iterable[int | float]) -> Diagram:
    return {(node, node + 1): order for node, order in enumerate(orders, 1)}


def _diagram(letter: str, rank: int) -> Diagram:
    if letter == "A":
        return _path([SIMPLE] * (rank - 1))
    if letter in "BC":
        return _path([SIMPLE] * (rank - 2) + [4])
    if letter == "D":
        return _path([SIMPLE] * (rank - 2)) | {(rank - 2, rank): SIMPLE}
    if letter == "E":
        return dict.fromkeys([(2, 4), *pairwise([1, *range(3, rank + 1)])], SIMPLE)
    return _path(EXCEPTIONAL_PATHS[f"{letter}{rank}"])


def _affine_edges(letter: str, rank: int) -> Diagram:
    if letter == "A":
        return {(0, 1): math.inf} if rank == 1 else {(0, 1): SIMPLE, (0, rank): SIMPLE}
    if letter == "C":
        return {(0, 1): 4}
    return {(0, AFFINE_NEIGHBOUR.get(f"{letter}{rank}", 2)): SIMPLE}


def _order(letter: str, rank: int) -> int | float:
    if letter == "A":
        return math.factorial(rank + 1)
    if letter in "BC":
        return math.factorial(rank) << rank
    if letter == "D":
        return math.factorial(rank) << (rank - 1)
    return EXCEPTIONAL_ORDERS.get(f"{letter}{rank}", math.inf)


def _coxeter(name: str, order: int | float | None, nodes: range, diagram: Diagram) -> Group:
    relations = [f"s{node}^2" for node in nodes]
    for i, j in combinations(nodes, 2):
        power = diagram.get((i, j), 2)
        if power < math.inf:
            relations.append(f"(s{i} s{j})^{power}")
    return presented(name, order, [f"s{node}" for node in nodes], relations)
