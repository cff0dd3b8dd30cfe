from itertools import product

from hypothesis import given
from hypothesis import strategies as st
from sympy import Matrix
from sympy.matrices.normalforms import invariant_factors

from cayley.groups.presented.abelian.smith import abelianise
from tests.presented import space_of


@given(st.lists(st.lists(st.integers(-30, 30), min_size=3, max_size=3), min_size=3, max_size=5))
def test_abelianising_agrees_with_sympy(rows):
    orders, vectors = abelianise(3, [tuple(enumerate(row)) for row in rows])
    assert invariant_factors(Matrix.diag(*orders)) == invariant_factors(Matrix(rows))
    for row, (axis, order) in product(rows, enumerate(orders)):
        total = sum(n * vector[axis] for n, vector in zip(row, vectors, strict=True))
        assert (total % order if order else total) == 0


def test_growth_of_a_lattice_on_skew_generators():
    """The triangular lattice has 6n points at distance n."""
    hexagonal = space_of("<a, b, c | [a, b], [a, c], [b, c], c = ab>")
    assert hexagonal.sphere_sizes(500) == [1, *range(6, 3001, 6)]
