"""From whatever a user gives as a task's group to a `Group`."""

from collections.abc import Mapping
from typing import TypeAlias

from cayley.groups.base import Group
from cayley.groups.foreign import (
    CayleyPyDefinition,
    PermutationLike,
    SympyPermutationGroup,
    SympyPresentation,
)
from cayley.groups.permutation.group import permutations
from cayley.groups.presented.presentation import presentation
from solvers.support.errors import InputError, shorten

__all__ = ["GroupLike", "as_group"]

GroupLike: TypeAlias = (
    Group
    | str
    | Mapping[str, PermutationLike]
    | SympyPresentation
    | SympyPermutationGroup
    | CayleyPyDefinition
)
"""A group; a name or a presentation; {name: permutation}; or a group from SymPy or CayleyPy."""


def as_group(definition: GroupLike | None) -> Group:
    """Return the group that `definition` describes, or raise `InputError`.

    >>> as_group("<a | a^5>").alphabet.names
    ('a',)
    """
    if isinstance(definition, Group):
        return definition
    if isinstance(definition, str | SympyPresentation):
        return presentation(definition)
    if isinstance(definition, Mapping | SympyPermutationGroup | CayleyPyDefinition):
        return permutations(definition)
    if definition is None:
        raise InputError('The task needs a group, such as "S4" or "<a, b | a^2, b^3, (ab)^5>".')
    raise InputError(
        "group must be a name, a presentation, a SymPy group or named permutations, "
        f"not {shorten(repr(definition))}."
    )
