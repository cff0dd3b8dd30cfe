import random

import pytest

from cayley import Task, presentation
from cayley.groups.presented.braid.dynnikov import BraidSpace, braid_group
from cayley.groups.presented.problem import Budget
from cayley.words.syllables import inverse
from cayley.words.syllables import product as reduced
from tests.presented import (
    STATES,
    artin,
    growth_of,
    path,
    plain_ball,
    random_word,
    space_of,
)


def artins_action(strands, word):
    """Return where a braid takes the generators of a free group. The action is faithful."""
    images = [((i, 1),) for i in range(strands)]
    for i, sign in word:
        left, right = images[i : i + 2]
        if sign > 0:
            images[i : i + 2] = reduced([left, right, inverse(left)]), left
        else:
            images[i : i + 2] = right, reduced([inverse(right), left, right])
    return tuple(images)


def braids(strands):
    return artin(strands - 1, path(*[3] * strands))


@pytest.mark.parametrize(("strands", "radius"), [(3, 7), (5, 4), (9, 3)])
def test_balls_agree_with_artins_action(strands, radius):
    space = space_of(braids(strands))
    assert isinstance(space, BraidSpace)
    ball = plain_ball(space, radius)
    inner = [word for word in ball.values() if len(word) < radius]
    words = [word + letter for word in inner for letter in space.alphabet.letters()]
    pairs = {(space.effect(word), artins_action(strands, word)) for word in words}
    assert len(pairs) == len(dict(pairs)) == len({image for _, image in pairs}) == len(ball)
    assert Task(braids(strands)).expand(radius=radius).growth() == growth_of(ball)


@pytest.mark.parametrize(
    "source",
    [
        "<z, x, y | [x, z], zyz = yzy, x y x y^-1 x^-1 y^-1>",
        "<p, q, r | q^p = p^(q^-1), r p^-1 r = p^-1 r p^-1, q r q^-1 = r>",
        "<a, b, c | aba = bab, bcb = cbc, ac = ca, [(abc)^4, a]>",
    ],
)
def test_spellings_of_four_strands(source):
    assert isinstance(space_of(source), BraidSpace)
    assert Task(source).expand(radius=6).growth() == [1, 6, 26, 98, 338, 1110, 3542]


@pytest.mark.parametrize(
    "source",
    [
        "<a, b, c | aba = bab, bcb = cbc>",
        "<a, b, c | aba = bab, bcb = cbc, aca = cac>",
        "<a, b, c | aba = bab, bcb = cbc, ac = ca, (abc)^4>",
        artin(4, {(0, 1): 3, (0, 2): 3, (0, 3): 3}),
    ],
)
def test_other_groups_are_not_taken_for_braids(source):
    assert braid_group(presentation(source).problem, Budget(STATES)) is None


@pytest.mark.parametrize("labels", [(3,), (3, 3, 3, 3), (3, 2, 3, 3, 2)])
def test_a_far_braid_gets_a_word(labels):
    space = space_of(artin(len(labels) + 1, path(*labels)))
    rng = random.Random(0)
    for _ in range(10):
        state = space.effect(random_word(space, rng, 60))
        assert space.effect(space.any_word(state)) == state


def test_coordinates_that_outgrow_their_fields():
    """The braid has infinite order and the fastest growth, so it makes a line of large states."""
    task = Task(braids(3), actions=["s0 s1^-1", "s1 s0^-1"])
    for radius in 20, 100:
        assert task.expand(radius=radius).growth() == [1] + [2] * radius
