"""Groups and monoids of matrices, modulo n or over the integers."""

from cayley.groups.matrices.arithmetic import Matrix, inverse
from cayley.groups.matrices.definition import matrices
from cayley.groups.matrices.group import Matrices

__all__ = ["Matrices", "Matrix", "inverse", "matrices"]
