"""What the families of named groups share."""

from collections.abc import Iterable, Sequence
from typing import TypeVar

from cayley.groups.base import Group
from cayley.groups.presented.presentation import presentation
from solvers.support.errors import InputError

AnyGroup = TypeVar("AnyGroup", bound=Group)

MOST_GENERATORS = 200
"""Relations between pairs of generators grow as the square of this."""
MOST_POINTS = 1000
"""The largest degree of a symmetric or alternating group. Its order has 2,568 digits."""


def titled(group: AnyGroup, name: str, order: int | float | None) -> AnyGroup:
    """Give a group its name and its order, and return it."""
    group.name = name
    group.known_order = order
    return group


def related(group: AnyGroup, relators: Iterable[str]) -> AnyGroup:
    """Give a concrete group its defining relators, and return it."""
    group.relations = tuple((group.alphabet.read(relator), ()) for relator in relators)
    return group


def presented(
    name: str, order: int | float | None, generators: Sequence[str], relations: Iterable[str]
) -> Group:
    """Return the group with these generators and relations."""
    group = presentation(f"<{', '.join(generators)} | {', '.join(relations)}>")
    return titled(group, name, order)


def check_range(value: int, what: str, least: int, most: int | None = None) -> None:
    """Raise unless a number in a name lies in its family's range."""
    if value < least or (most is not None and value > most):
        span = f"at least {least}" if most is None else f"from {least} to {most:,}"
        raise InputError(f"{what} must be {span}, not {value:,}.")
