"""From whatever a user gives as a task's group to a `Group`."""

from collections.abc import Iterable, Mapping
from typing import TypeAlias

from cayley.groups.base import Group
from cayley.groups.foreign import (
    CayleyPyDefinition,
    MatrixLike,
    PermutationLike,
    SympyPermutationGroup,
    SympyPresentation,
)
from cayley.groups.permutation.definition import permutations
from cayley.words.alphabet import SympyWord
from solvers.support.errors import InputError, shorten

__all__ = ["GroupLike", "as_group", "group"]

GroupLike: TypeAlias = (
    Group
    | str
    | Mapping[str, PermutationLike]
    | SympyPresentation
    | SympyPermutationGroup
    | CayleyPyDefinition
)
"""A group; a name or a presentation; {name: permutation}; or a group from SymPy or CayleyPy."""

SubgroupLike: TypeAlias = str | Iterable[SympyWord | PermutationLike | MatrixLike]


def group(name: str, subgroup: SubgroupLike | None = None) -> Group:
    """Return a group of the textbooks by its name, on its usual generators.

    Parameters
    ----------
    name
        Such as "C6", "V4", "D4" (8 elements), "S4", "A5" (alternating), "Q8", "Dic3", "F20",
        "M11", "SL(2,3)", "PSL(2,7)", "GL(3,2)", "Coxeter A5", "Coxeter ~A2", "B3" (braids),
        "triangle(2,3,7)", "surface(2)", "Heisenberg", "lamplighter", "p6m", "Z^2" or "C2 x S3".
        Case, spaces, subscripts and LaTeX make no difference. Any other text that `Task` takes
        as a group is read too.
    subgroup
        Words that generate a subgroup, or permutations or matrices where the elements are those.
        The states are then its right cosets.

    Returns
    -------
    Group
        With its `order()`, `generator_labels()` and, where they are known, `relations`.

    Examples
    --------
    >>> import cayley
    >>> group("S₄").generator_labels()
    {'a': '(1 2)', 'b': '(1 2 3 4)'}
    >>> group("SL(2,3) x C2").order()
    48
    >>> len(cayley.Task(group("A5", subgroup=["(1 2 3 4 5)"])).expand())
    12

    References
    ----------
    H. S. M. Coxeter and W. O. J. Moser, Generators and Relations for Discrete Groups, 1957.
    """
    from cayley.groups.texts import read_group  # Tasks on concrete groups need not wait for it.

    if not isinstance(name, str):
        raise InputError(f"A group's name is text, such as 'S4', not {shorten(repr(name))}.")
    return read_group(name, subgroup)


def as_group(definition: GroupLike | None) -> Group:
    """Return the group that `definition` describes, or raise `InputError`.

    >>> as_group("<a | a^5>").alphabet.names
    ('a',)
    """
    if isinstance(definition, Group):
        return definition
    if isinstance(definition, str):
        return group(definition)
    if isinstance(definition, Mapping | SympyPermutationGroup | CayleyPyDefinition):
        return permutations(definition)
    if isinstance(definition, SympyPresentation):
        from cayley.groups.presented.presentation import presentation

        return presentation(definition)
    if definition is None:
        raise InputError('The task needs a group, such as "S4" or "<a, b | a^2, b^3, (ab)^5>".')
    raise InputError(
        "group must be a name, a presentation, a SymPy group or named permutations, "
        f"not {shorten(repr(definition))}. A list of generators goes to cayley.permutations or"
        " cayley.matrices."
    )
