"""Infinite groups from geometry and topology, by their presentations."""

import math
from itertools import combinations, islice

from cayley.groups.abelian import abelian
from cayley.groups.base import Group
from cayley.groups.given import default_names
from cayley.groups.named.common import MOST_GENERATORS, check_range, presented, titled
from solvers.support.errors import InputError

WALLPAPER = {
    "p1": ("xy", "xy = yx"),
    "p2": ("abc", "a^2, b^2, c^2, (abc)^2"),
    "pm": ("aby", "a^2, b^2, ay = ya, by = yb"),
    "pg": ("pq", "p^2 = q^2"),
    "cm": ("pr", "r^2, r p^2 = p^2 r"),
    "pmm": ("abcd", "a^2, b^2, c^2, d^2, (ab)^2, (bc)^2, (cd)^2, (da)^2"),
    "pmg": ("abr", "a^2, b^2, r^2, ara = brb"),
    "pgg": ("pq", "(pq)^2, (p^-1 q)^2"),
    "cmm": ("abt", "a^2, b^2, t^2, (ab)^2, (atbt)^2"),
    "p4": ("st", "s^4, t^2, (st)^4"),
    "p4m": ("abc", "a^2, b^2, c^2, (ab)^4, (bc)^4, (ac)^2"),
    "p4g": ("sr", "s^4, r^2, (s^-1 r s r)^2"),
    "p3": ("st", "s^3, t^3, (st)^3"),
    "p3m1": ("abc", "a^2, b^2, c^2, (ab)^3, (bc)^3, (ac)^3"),
    "p31m": ("sr", "s^3, r^2, (s^-1 r s r)^3"),
    "p6": ("st", "s^3, t^2, (st)^6"),
    "p6m": ("abc", "a^2, b^2, c^2, (ab)^6, (bc)^3, (ac)^2"),
}
"""The presentations of Coxeter and Moser, Generators and Relations for Discrete Groups."""
FULL_WALLPAPER_NAMES = {
    "p111": "p1",
    "p211": "p2",
    "p1m1": "pm",
    "p1g1": "pg",
    "c1m1": "cm",
    "p2mm": "pmm",
    "p2mg": "pmg",
    "p2gg": "pgg",
    "c2mm": "cmm",
    "p4mm": "p4m",
    "p4gm": "p4g",
    "p6mm": "p6m",
}


def integers() -> Group:
    return titled(abelian({"a": 0}), "Z", math.inf)


def infinite_dihedral() -> Group:
    return presented("D∞", math.inf, "rs", ["s^2", "(rs)^2"])


def free(rank: int) -> Group:
    check_range(rank, "The rank of a free group", 1, MOST_GENERATORS)
    return presented(f"Free({rank})", math.inf, list(islice(default_names(), rank)), [])


def braid(strands: int) -> Group:
    """Return Artin's braid group, where sk crosses strands k and k + 1."""
    check_range(strands, "The number of strands", 2, MOST_GENERATORS)
    relations = []
    for i, j in combinations(range(1, strands), 2):
        if j == i + 1:
            relations.append(f"s{i} s{j} s{i} = s{j} s{i} s{j}")
        else:
            relations.append(f"s{i} s{j} = s{j} s{i}")
    return presented(f"B{strands}", math.inf, [f"s{i}" for i in range(1, strands)], relations)


def surface(genus: int) -> Group:
    """Return the fundamental group of the closed orientable surface."""
    check_range(genus, "The genus", 1, MOST_GENERATORS // 2)
    handles = range(1, genus + 1)
    generators = [f"{letter}{handle}" for handle in handles for letter in "ab"]
    relator = "".join(f"[a{handle}, b{handle}]" for handle in handles)
    return presented(f"surface({genus})", math.inf, generators, [relator])


def klein_bottle() -> Group:
    return presented("Klein bottle", math.inf, "ab", ["a b a^-1 b"])


def baumslag_solitar(m: int, n: int) -> Group:
    if not (m and n):
        raise InputError("BS(m, n) needs m and n other than 0.")
    return presented(f"BS({m},{n})", math.inf, "ab", [f"b a^{m} b^-1 = a^{n}"])


def wallpaper(name: str) -> Group:
    generators, relations = WALLPAPER[name]
    return presented(name, math.inf, generators, [relations])
