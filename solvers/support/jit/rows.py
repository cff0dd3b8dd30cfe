"""A small matrix times some gathered values. `vectors` compiles it to vector instructions."""

from typing import Any

Count = tuple[int, ...]
"""A number that the compiler knows: the length of this tuple."""


def greatest_sum(
    table: Any, values: Any, places: Any, first: int, terms: Count, lanes: Count
) -> Any:
    """Return the greatest entry of table[-1] + Σ table[k] × values[places[first + k]].

    `table` is contiguous, with `terms` rows and one more. Its `lanes` columns are a power of two.
    """
    sums = table[-1]
    for term in range(len(terms)):
        sums = sums + table[term] * values[places[first + term]]
    return sums.max()
