"""Telling what a text defines: a named group, a presentation, a monoid or permutations."""

import re
from typing import Any

from cayley.groups.base import Group
from cayley.groups.matrices.definition import matrix_cosets
from cayley.groups.matrices.group import Matrices
from cayley.groups.named import is_name, named_group, unknown_name
from cayley.groups.permutation.definition import permutation_cosets, permutations
from cayley.groups.permutation.group import Permutations
from cayley.groups.permutation.programs import is_permutation_program, read_permutation_program
from cayley.groups.presented.presentation import monoid, presentation
from cayley.words.notation import SourceText, plain
from cayley.words.programs import defines_a_monoid
from solvers.support.errors import InputError, shorten

__all__ = ["read_group"]

_PRESENTATION_SIGN = re.compile("[<>|:;=]")
"""Text that has none of these was meant as a name."""


def read_group(text: str, subgroup: Any) -> Group:
    """Return the group that `text` defines or, unless `subgroup` is None, its cosets."""
    if is_name(text):
        whole = named_group(text)
    elif defines_a_monoid(text):
        whole = monoid(text)
    elif is_permutation_program(text):
        program = read_permutation_program(SourceText(text, "the group").text)
        whole = permutations(program.generators, base=program.base, labels="cycles")
    elif _PRESENTATION_SIGN.search(text) or _PRESENTATION_SIGN.search(plain(text)):
        return presentation(text, subgroup)
    else:
        raise unknown_name(text)
    return whole if subgroup is None else _cosets(whole, subgroup)


def _cosets(whole: Group, subgroup: Any) -> Group:
    if isinstance(whole, Permutations):
        return permutation_cosets(whole, subgroup)
    if isinstance(whole, Matrices) and (whole.modulus or whole.relations is None):
        return matrix_cosets(whole, subgroup)
    if whole.relations is None or not whole.alphabet.invertible:
        raise InputError(f"subgroup needs a group whose relations are known, not {shorten(whole)}.")
    relators = map(whole.alphabet.spell, whole.known_relators())
    return presentation(f"<{', '.join(whole.alphabet.names)} | {', '.join(relators)}>", subgroup)
