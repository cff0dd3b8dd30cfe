"""From a user's matrices to their group."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeAlias, overload

from cayley.groups.cosets import RightCosets, subgroup_generators
from cayley.groups.foreign import MatrixLike
from cayley.groups.given import integer, named
from cayley.groups.matrices.action import MOST_VECTORS, vector_action
from cayley.groups.matrices.arithmetic import Matrix, inverse, read_matrix
from cayley.groups.matrices.group import Matrices
from cayley.words.alphabet import SympyWord, is_sympy_word
from solvers.support.errors import InputError, LimitError, shorten

__all__ = ["matrices", "matrix_cosets"]

MatrixGenerators: TypeAlias = Mapping[str, MatrixLike] | Sequence[MatrixLike]
MatrixSubgroup: TypeAlias = str | Iterable[str | SympyWord | MatrixLike] | MatrixLike


@overload
def matrices(
    generators: MatrixGenerators, modulus: int | None = None, *, subgroup: None = None
) -> Matrices: ...
@overload
def matrices(
    generators: MatrixGenerators, modulus: int | None = None, *, subgroup: MatrixSubgroup
) -> RightCosets: ...
def matrices(
    generators: MatrixGenerators,
    modulus: int | None = None,
    *,
    subgroup: MatrixSubgroup | None = None,
) -> Matrices | RightCosets:
    """Return the group of these square matrices. Arithmetic is exact.

    Parameters
    ----------
    generators
        {name: matrix}, where each is a nested list, a NumPy array or a SymPy `Matrix` of whole
        numbers. If one has no inverse with such entries, they make a monoid.
    modulus
        Entries are taken modulo this. By default they are integers.
    subgroup
        Words or matrices that generate a finite subgroup. The states are then its right cosets.

    Returns
    -------
    Matrices or RightCosets
        A group whose elements are tuples of rows. A coset has that of one of its members.

    Examples
    --------
    >>> import cayley
    >>> shears = {"a": [[1, 1], [0, 1]], "b": [[1, 0], [1, 1]]}
    >>> graph = cayley.Task(matrices(shears, modulus=5)).expand()
    >>> len(graph), graph.element(graph.vertex("a^-1 b"))
    (120, ((0, 4), (1, 1)))
    >>> cayley.Task(matrices(shears, modulus=5, subgroup=["a"])).size()
    24
    """
    given = named(generators, "matrices", '{"a": [[1, 1], [0, 1]]}')
    if modulus is not None and integer(modulus, "modulus") < 2:
        raise InputError(
            f"modulus must be at least 2, not {modulus}. Leave it out for the integers."
        )
    modulus = int(modulus or 0)
    read = {name: read_matrix(each, modulus, f"Generator {name}") for name, each in given.items()}
    first = next(iter(read))
    for name, matrix in read.items():
        if len(matrix) != len(read[first]):
            raise InputError(
                f"Generator {name} is {len(matrix)} by {len(matrix)}, but {first} has"
                f" {len(read[first])} rows."
            )
    group = Matrices(read, modulus)
    return group if subgroup is None else matrix_cosets(group, subgroup)


def matrix_cosets(group: Matrices, subgroup: Any) -> RightCosets:
    """Return the right cosets of the subgroup that these words or matrices generate."""
    if not group.alphabet.invertible:
        raise InputError("subgroup needs a group, but some generator has no inverse.")
    given = subgroup_generators(subgroup, depth=2)
    members = [_member(group, each) for each in given]
    action = vector_action([group.origin, *members], group.modulus)
    if action is None:
        raise LimitError(
            f"The subgroup is infinite, or its matrices have over {MOST_VECTORS:,} different rows."
            " Give the group as permutations or by a presentation."
        )
    is_within = all(map(_is_word, given)) or group.action is not None
    order = action.chain.order if is_within else None
    return RightCosets(group, action.representative, order, [group.label(m) for m in members])


def _is_word(given: object) -> bool:
    return isinstance(given, str) or is_sympy_word(given)


def _member(group: Matrices, given: Any) -> Matrix:
    """Return the matrix of a word, or a matrix that is checked to be in the group where it can."""
    if _is_word(given):
        return group.matrix(group.alphabet.read(given, "subgroup"))
    matrix: Matrix = group.state(read_matrix(given, group.modulus, "A generator of the subgroup"))
    if not inverse(matrix, group.modulus) or (group.action and not group.action.holds(matrix)):
        raise InputError(f"In subgroup, {shorten(group.label(matrix))} is not in {group}.")
    return matrix
