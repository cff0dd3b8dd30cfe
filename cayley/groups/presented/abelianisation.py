"""What a presentation gives once its generators are made to commute."""

from collections import Counter
from collections.abc import Iterable, Sequence

from cayley.words.syllables import Word, peel


def visibly_commute(generators: int, relators: Sequence[Word]) -> bool:
    """Return whether there is a commutator among the relators for every pair of generators."""
    cores = [_cycle(word) for word in relators]
    powers = {(word[0][0], abs(word[0][1])) for word in cores if len(word) == 1}
    pairs = set()
    for word in cores:
        if len(word) == 4 and all(
            g == h and abs(m) == abs(n) == 1 and (m == -n or (g, 2) in powers)
            for (g, m), (h, n) in zip(word, word[2:], strict=False)
        ):
            pairs.add(frozenset((word[0][0], word[1][0])))
    return len(pairs) == generators * (generators - 1) // 2


def _cycle(word: Word) -> Word:
    """Return the cyclically reduced word, whose first and last generators differ."""
    core = peel(word)[1]
    if len(core) > 1 and core[0][0] == core[-1][0]:
        return ((core[0][0], core[0][1] + core[-1][1]), *core[1:-1])
    return core


def abelianise(generators: int, words: Iterable[Word]) -> tuple[list[int], list[dict[int, int]]]:
    """Return Zⁿ modulo `words` as a product of cyclic groups: their orders (0 is infinite), and
    each generator's coordinates that are not 0.

    This is Smith's reduction, stopped as soon as the matrix is diagonal.

    >>> abelianise(2, [((0, 2), (1, -4)), ((1, 6),)])
    ([2, 6], [{0: 1, 1: 2}, {1: 1}])
    """
    sums = []
    for word in words:
        total: Counter[int] = Counter()
        for generator, exponent in word:
            total[generator] += exponent
        sums.append(tuple(sorted((g, n) for g, n in total.items() if n)))
    rows = [dict(row) for row in dict.fromkeys(sums) if row]
    orders, vectors = [0] * generators, [{g: 1} for g in range(generators)]
    while rows:
        _, _, place, axis = min(
            (abs(n), len(row), place, g) for place, row in enumerate(rows) for g, n in row.items()
        )
        pivot = rows.pop(place)
        for row in rows:
            _subtract(row, row.get(axis, 0) // pivot[axis], pivot)
        rows = [row for row in rows if row]
        if not any(axis in row for row in rows):
            quotients = {g: n // pivot[axis] for g, n in pivot.items() if g != axis}
            for row in [pivot, *vectors] if quotients else ():
                _subtract(row, row.get(axis, 0), quotients)
            if len(pivot) == 1:
                orders[axis] = abs(pivot[axis])
                continue
        rows.append(pivot)
    return orders, vectors


def _subtract(row: dict[int, int], times: int, other: dict[int, int]) -> None:
    for column, entry in other.items() if times else ():
        row[column] = row.get(column, 0) - times * entry
        if not row[column]:
            del row[column]
