"""What is read from the objects of SymPy and CayleyPy, so that neither need be imported."""

from collections.abc import Sequence
from typing import Any, Protocol, TypeAlias, runtime_checkable

from solvers.support.numbers import Ints


@runtime_checkable
class SympyPermutation(Protocol):
    """A `sympy.combinatorics.Permutation`."""

    @property
    def array_form(self) -> Any: ...
    def support(self) -> Any: ...


@runtime_checkable
class SympyPermutationGroup(Protocol):
    """A `sympy.combinatorics.PermutationGroup`."""

    @property
    def generators(self) -> Any: ...
    def schreier_sims(self) -> Any: ...


@runtime_checkable
class SympyPresentation(Protocol):
    """A SymPy `FpGroup` or `FreeGroup`."""

    @property
    def generators(self) -> Any: ...
    @property
    def relators(self) -> Any: ...


@runtime_checkable
class SympyMatrix(Protocol):
    """A `sympy.Matrix`."""

    def tolist(self) -> Any: ...


@runtime_checkable
class CayleyPyDefinition(Protocol):
    """A `cayleypy.CayleyGraphDef`."""

    @property
    def generators_permutations(self) -> Any: ...
    @property
    def generator_names(self) -> Any: ...
    @property
    def central_state(self) -> Any: ...


PermutationLike: TypeAlias = str | Sequence[int] | Ints | SympyPermutation
"""Cycles such as "(0 1 2)(3 4)", a list of images, or a SymPy `Permutation`."""

MatrixLike: TypeAlias = Sequence[Sequence[int]] | Ints | SympyMatrix
"""A square matrix of whole numbers: nested lists, a NumPy array or a SymPy `Matrix`."""
