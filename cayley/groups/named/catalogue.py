"""Which names stand for which family.

A name is matched by its *outline*: its letters in lower case, with # for each number and nothing
for spaces, round brackets, commas and the word "group". So SL(2, 3) and SL_2(3) are both "sl##".
"""

import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from cayley.groups.base import Group
from cayley.groups.named import coxeter, finite, infinite, linear
from cayley.groups.named.lamplighter import lamplighter
from solvers.support.errors import InputError

__all__ = ["EXAMPLES", "FAMILIES", "NamedFamily"]

LARGEST_BARE_FREE = 4
"""From F5 on, some tables mean the Frobenius group of a field, so the name has two readings."""
SMALLEST_BARE_FROBENIUS = 20
"""The smaller Frobenius groups go by other names."""


class NamedFamily(NamedTuple):
    outline: str
    """A regular expression that the whole outline of a name must match."""
    build: Callable[..., Group]
    """Makes the group from the numbers in the name."""
    example: str
    numbers: tuple[int | None, ...] | None = None
    """The numbers that the name must have, with None for each that `build` takes."""
    takes_infinity: bool = False


def _free_or_frobenius(n: int) -> Group:
    if n <= LARGEST_BARE_FREE:
        return infinite.free(n)
    if n >= SMALLEST_BARE_FROBENIUS and finite.frobenius_factors(n):
        return finite.frobenius(n)
    raise InputError(
        f"F{n} has no one meaning. Write Free({n}) for the free group, or give a Frobenius group"
        " by its order, as in F20, F21 and F42."
    )


def _cyclic(n: int | float) -> Group:
    return infinite.integers() if n == math.inf else finite.cyclic(int(n))


def _dihedral(n: int | float) -> Group:
    return infinite.infinite_dihedral() if n == math.inf else finite.dihedral(int(n))


def _coxeter_types() -> list[NamedFamily]:
    families = []
    for letter in "ABCDEFGH":
        small = letter.lower()
        # Alone, the other letters are the alternating, braid, cyclic, dihedral and free groups.
        prefix = f"{_COXETER}?" if letter in "EGH" else _COXETER
        affine = f"{_COXETER}?(?:(?:~|affine{_COXETER}?){small}#|{small}~#|{small}#~)"
        rank = {"E": 6, "G": 2}.get(letter, 4)
        families += [
            NamedFamily(
                f"{prefix}{small}#", partial(coxeter.of_type, letter), f"Coxeter {letter}{rank}"
            ),
            NamedFamily(affine, partial(coxeter.affine, letter), f"Coxeter ~{letter}{rank}"),
        ]
    return families[:-1]  # Type H has no affine group.


_COXETER = "(?:(?:coxeter|weyl|w)(?:type)?)"
_CYCLIC = "(?:[cz]#|z/#z?)"
_FIELD = "#(?:g?f|z|z/)?#z?"
_ANY = None

FAMILIES = [
    NamedFamily("trivial", partial(finite.cyclic, 1), "trivial"),
    NamedFamily("z|integers|infinitecyclic", infinite.integers, "Z"),
    NamedFamily(f"{_CYCLIC}|cyclic(?:order|[cz])?#", _cyclic, "C6", takes_infinity=True),
    NamedFamily("v|klein(?:four)?|four|vierergruppe", finite.klein_four, "Klein"),
    NamedFamily("(?:[vk]|klein(?:four)?v?)#", finite.klein_four, "V4", (4,)),
    NamedFamily("(?:d|dih|dihedral|dihedral(?:group)?d)#", _dihedral, "D4", takes_infinity=True),
    NamedFamily("dihedralorder#", finite.dihedral_of_order, "dihedral of order 10"),
    NamedFamily("dihedralgroup#", finite.dihedral_from_a_program, "DihedralGroup(3)"),
    NamedFamily("infinitedihedral", infinite.infinite_dihedral, "infinite dihedral"),
    NamedFamily("(?:s|sym|symmetric(?:degree|s)?)#", finite.symmetric, "S4"),
    NamedFamily("(?:a|alt|alternating(?:degree|a)?)#", finite.alternating, "A5"),
    NamedFamily("q#|quaternions?(?:(?:order|q)?#)?", finite.quaternion, "Q8"),
    NamedFamily("(?:dic|dicyclic)#", finite.dicyclic, "Dic3"),
    NamedFamily("(?:frob|frobenius(?:order|f)?)#", finite.frobenius, "Frobenius(21)"),
    NamedFamily("f#", _free_or_frobenius, "F20"),
    NamedFamily(f"agl{_FIELD}", finite.affine_line, "AGL(1,7)", (1, _ANY)),
    NamedFamily(f"{_CYCLIC}:{_CYCLIC}", finite.semidirect, "C7:C3"),
    NamedFamily("(?:m|mathieum?)#", finite.mathieu, "M11"),
    NamedFamily(f"(?:sl|speciallinear){_FIELD}", linear.special_linear, "SL(2,3)"),
    NamedFamily(f"(?:gl|generallinear){_FIELD}", linear.general_linear, "GL(2,3)"),
    NamedFamily(f"(?:psl|l){_FIELD}", linear.projective_special, "PSL(2,7)"),
    NamedFamily(f"pgl{_FIELD}", linear.projective_general, "PGL(2,5)"),
    NamedFamily("sl#z", linear.integer_special, "SL(2,Z)"),
    NamedFamily("gl#z", linear.integer_general, "GL(2,Z)"),
    NamedFamily("psl#z", linear.modular, "PSL(2,Z)", (2,)),
    NamedFamily("modular", linear.modular, "modular"),
    NamedFamily("(?:discrete)?(?:heis|heisenberg)z?", linear.heisenberg, "Heisenberg"),
    NamedFamily("(?:he|heis|heisenberg)(?:mod|g?f|z/?)?#z?", linear.heisenberg, "Heisenberg(3)"),
    NamedFamily("h#(?:z|(?:g?f|z/?)#z?)", linear.heisenberg, "H3(Z)", (3, _ANY)),
    *_coxeter_types(),
    NamedFamily(
        f"{_COXETER}?i##", coxeter.polygon, "Coxeter I2(5)", (2, _ANY), takes_infinity=True
    ),
    NamedFamily(rf"{_COXETER}?\[#+\]", coxeter.linear, "Coxeter [4,3]", takes_infinity=True),
    NamedFamily(
        "(?:coxeter|(?:full|extended|reflection)triangle)###",
        coxeter.reflections,
        "Coxeter (2,3,7)",
        takes_infinity=True,
    ),
    NamedFamily(
        "(?:triangle|vondyck|[tdδ])###|###(?:triangle|vondyck)",
        coxeter.triangle,
        "triangle(2,3,7)",
        takes_infinity=True,
    ),
    NamedFamily("free(?:rank|f)?#", infinite.free, "Free(2)"),
    NamedFamily("(?:b|br|braid[sb]?)#|braidon#strands", infinite.braid, "braid(3)"),
    NamedFamily("(?:surface(?:genus)?|genus|σ)#|genus#surface", infinite.surface, "surface(2)"),
    NamedFamily("kleinbottle", infinite.klein_bottle, "Klein bottle"),
    NamedFamily("(?:bs|baumslagsolitar)##", infinite.baumslag_solitar, "BS(1,2)"),
    NamedFamily("lamplighter", lamplighter, "lamplighter"),
    NamedFamily(f"{_CYCLIC}wr(?:z|{_CYCLIC})", lamplighter, "C2 wr C3"),
]

EXAMPLES = (*(family.example for family in FAMILIES), *infinite.WALLPAPER, "C2 x S3", "Z^2")
"""A name from each family."""
