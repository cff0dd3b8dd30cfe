"""What the tests of presentations share."""

from itertools import combinations

import numpy as np
import pytest

from cayley import Task, presentation
from tests.known import cases

STATES = 10**7
"""The default for `max_states`."""


def text(case):
    relations = case.get("relators") or map(" = ".join, case.get("relations", ()))
    return case.get("text") or f"<{', '.join(case['generators'])} | {', '.join(relations)}>"


def known(name, slow=lambda case: False):
    return [
        pytest.param(case, id=case["name"], marks=[pytest.mark.slow] * slow(case))
        for case in cases(name)
    ]


def space_of(source, subgroup=()):
    return presentation(source, subgroup).space(STATES, partial=True)


def coxeter(rank, labels):
    """`labels` has the order of each product of two generators, where that is not 2."""
    pairs = [f"(s{i} s{j})^{labels.get((i, j), 2)}" for i, j in combinations(range(rank), 2)]
    names = [f"s{i}" for i in range(rank)]
    return f"<{', '.join(names)} | {', '.join([f'{name}^2' for name in names] + pairs)}>"


def artin(rank, labels):
    """`labels` has the length of each side of a pair's relation, where that is not 2."""

    def side(i, j):
        return " ".join(f"s{(i, j)[n % 2]}" for n in range(labels.get((min(i, j), max(i, j)), 2)))

    pairs = [f"{side(i, j)} = {side(j, i)}" for i, j in combinations(range(rank), 2) if side(i, j)]
    return f"<{', '.join(f's{i}' for i in range(rank))} | {', '.join(pairs)}>"


def path(*labels):
    return {(i, i + 1): label for i, label in enumerate(labels)}


def symmetric(degree):
    return coxeter(degree - 1, path(*[3] * degree))


def table(graph):
    """Breadth-first numbering is canonical, so equal tables are isomorphic rooted graphs."""
    return graph.model.neighbours.reshape(len(graph), -1).tolist()


def letter_graph(group, **options):
    signs = ["", "^-1"] if group.alphabet.invertible else [""]
    letters = [name + sign for name in group.alphabet.names for sign in signs]
    return Task(group, actions=letters).expand(**options)


def follow(rows, word, vertices):
    for generator, exponent in word:
        for _ in range(abs(exponent)):
            vertices = rows[vertices, 2 * generator + (exponent < 0)]
    return vertices


def assert_relators_close(group):
    graph = letter_graph(group)
    rows = np.array(table(graph))
    everywhere = np.arange(len(graph))
    undone = [((g, 1), (g, -1)) for g in range(len(group.alphabet.names))]
    for word in [*group.relators, *undone]:
        assert (follow(rows, word, everywhere) == everywhere).all()
    assert all(follow(rows, word, 0) == 0 for word in group.subgroup)
    return graph


def plain_ball(space, radius):
    """Search with the space's own movers. Return each state's least word, nearest first."""
    letters = space.alphabet.letters()
    movers = list(map(space.mover, letters))
    words = {space.origin: ()}
    layer = [space.origin]
    for _ in range(radius):
        before, layer = layer, []
        for state in before:
            for (letter,), move in zip(letters, movers, strict=True):
                if (after := move(state)) not in words:
                    words[after] = (*words[state], letter)
                    layer.append(after)
    return words


def growth_of(ball):
    return np.bincount(list(map(len, ball.values()))).tolist()


def random_word(space, rng, length):
    return tuple(letter for (letter,) in rng.choices(space.alphabet.letters(), k=length))
