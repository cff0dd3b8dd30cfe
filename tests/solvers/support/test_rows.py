"""The vector form of `greatest_sum` gives the very same floats as the plain one."""

import numpy as np
import pytest

from solvers.support.jit import kernel
from solvers.support.jit.rows import greatest_sum


def called(table, values, places, first, terms, lanes):
    return greatest_sum(table, values, places, first, terms, lanes)


@pytest.mark.parametrize(("terms", "lanes"), [(2, 1), (5, 4), (3, 16)])
def test_compiled_and_plain_agree_with_a_matrix_product(terms, lanes):
    generator = np.random.default_rng(terms)
    values = generator.normal(size=50)
    places = generator.integers(50, size=40, dtype=np.int32)
    compiled = kernel(called)
    for first in range(30):
        table = generator.normal(size=(terms + 1, lanes))
        given = table, values, places, first, (0,) * terms, (0,) * lanes
        product = np.append(values[places[first : first + terms]], 1) @ table
        assert compiled(*given) == greatest_sum(*given) == pytest.approx(product.max())
