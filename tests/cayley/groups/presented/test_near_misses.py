"""Coxeter and Artin presentations with slips in them, put to every decider that will take them."""

import random
from itertools import combinations, permutations, product

import numpy as np

from cayley import presentation
from cayley.groups.presented.automatic.search import ShortlexSearch
from cayley.groups.presented.coxeter.space import coxeter_group
from cayley.groups.presented.deciders import GROUP_RECOGNISERS
from cayley.groups.presented.enumeration.search import CosetSearch
from cayley.groups.presented.problem import Budget
from cayley.groups.presented.rewriting.orderings import OrderingSearch
from tests.presented import plain_ball

S3 = np.array(list(permutations(range(3))))
NAMES = "abc"


def random_letters(rng, count):
    return [f"{rng.choice(NAMES)}^{rng.choice([1, -1])}" for _ in range(count)]


def near_miss(rng):
    chance_of_involution = rng.choice([0, 0, 0.5, 1])
    relations = [[name, name] for name in NAMES if rng.random() < chance_of_involution]
    for s, t in combinations(NAMES, 2):
        pair = [s, f"{t}^{rng.choice([1, -1])}"] * 3
        label = rng.choice([2, 2, 3, 3, 4, 5])
        relations.append([*pair[:label], "=", *pair[1 : label + 1]])
    slip = rng.choice(["none", "missing", "extra", "letter"])
    if slip == "missing":
        relations.remove(rng.choice(relations))
    elif slip == "extra":
        relations.append(random_letters(rng, rng.randint(2, 6)))
    elif slip == "letter":
        rng.choice(relations).extend(random_letters(rng, 1))
    subgroup = [" ".join(random_letters(rng, rng.randint(1, 2)))] * (rng.random() < 0.3)
    return presentation(f"<a, b, c | {', '.join(map(' '.join, relations))}>", subgroup).problem


def follow(action, word, point):
    for generator, exponent in word:
        for _ in range(exponent % len(S3)):
            point = action[generator][point]
    return point


def actions_on_three_points(problem):
    for action in product(S3.tolist(), repeat=len(NAMES)):
        holds = all(follow(action, word, p) == p for word in problem.relators for p in range(3))
        if holds and all(follow(action, word, 0) == 0 for word in problem.subgroup):
            yield action


def spaces_for(problem):
    budget = Budget(100_000)
    spaces = [recognise(problem, budget) for recognise in [*GROUP_RECOGNISERS, coxeter_group]]
    spaces.append(CosetSearch(problem, budget).run(1 / 3000))
    spaces.append(ShortlexSearch(problem, budget).run(1 / 300))
    spaces.append(OrderingSearch(problem, budget).run(1 / 200))
    return list(filter(None, spaces))


def test_deciders_agree_with_each_other_and_with_finite_quotients():
    rng = random.Random(0)
    kinds = set()
    for _ in range(40):
        problem = near_miss(rng)
        actions = list(actions_on_three_points(problem))[::5]
        answers = set()
        for space in spaces_for(problem):
            kinds.add(type(space))
            ball = plain_ball(space, 3)
            answers.add((space.size(), *ball.values()))
            for word in problem.relators:
                assert all(space.mover(word)(state) == state for state in list(ball)[:10])
            for (state, word), letter in product(ball.items(), space.alphabet.letters()):
                if (least := ball.get(space.mover(letter)(state))) is not None:
                    assert all(follow(a, word + letter, 0) == follow(a, least, 0) for a in actions)
        assert len(answers) <= 1, problem
    assert len(kinds) >= 5
