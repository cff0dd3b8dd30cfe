"""Orders of permutation groups, and how many arrangements of alike pieces they reach."""

import math
import random

import numpy as np
import pytest
from sympy.combinatorics import Permutation, PermutationGroup

from cayley import gallery, permutations
from cayley.groups.permutation import arrangements
from cayley.groups.permutation.chain import giant_order, stabiliser_chain
from cayley.groups.permutation.wreath import WreathBound


def random_puzzle(rng):
    """Return two moves of a few sets of pieces with twists, with the places shuffled."""
    sets = [(rng.randint(1, 3), rng.randint(1, 3)) for _ in range(rng.randint(1, 2))]
    moves = []
    for _ in range(2):
        images = []
        for pieces, twists in sets:
            offset = len(images)
            for piece in rng.sample(range(pieces), pieces):
                twist = rng.randrange(twists)
                images += [offset + piece * twists + (s + twist) % twists for s in range(twists)]
        moves.append(images + [len(images) + image for image in images[: math.prod(sets[0])]])
    relabel = np.array(rng.sample(range(len(moves[0])), len(moves[0])))
    return relabel[np.array(moves)[:, np.argsort(relabel)]].astype(np.int32)


def test_the_wreath_bound_holds_and_counts_arrangements_where_it_is_met():
    rng, met = random.Random(0), 0
    for _ in range(150):
        generators = random_puzzle(rng)
        elements = PermutationGroup(*map(Permutation, generators.tolist()))
        bound = WreathBound(generators)
        assert bound.order % elements.order() == 0
        colours = np.array(rng.choices(range(2), weights=[4, 1], k=generators.shape[1]))
        if elements.order() < 2000:
            reached = len({colours[each].tobytes() for each in elements.generate(af=True)})
            assert reached <= bound.arrangements(colours)
            if bound.order == elements.order():
                assert reached == bound.arrangements(colours)
                met += 1
    assert met > 75


def test_a_proof_by_the_bound_agrees_with_sympy(monkeypatch):
    monkeypatch.setattr("cayley.groups.permutation.chain.CHEAP_PROOF_WORK", 0)
    monkeypatch.setattr("cayley.groups.permutation.chain.FEW_LEVELS", 0)
    monkeypatch.setattr("cayley.groups.permutation.chain.SPARE_GENERATORS", 0)  # So guesses fail.
    rng = random.Random(1)
    for _ in range(60):
        generators = random_puzzle(rng)
        order = PermutationGroup(*map(Permutation, generators.tolist())).order()
        assert stabiliser_chain(generators).order == order


@pytest.mark.parametrize(
    ("task", "order"),
    [
        (lambda: gallery.pancake(100), math.factorial(100)),
        (lambda: gallery.lrx(300), math.factorial(300)),
        (lambda: gallery.random_swaps(20), math.factorial(20)),
        (lambda: gallery.burnt_pancake(60), math.factorial(60) * 2**60),
    ],
    ids=["pancakes", "LRX", "swaps", "burnt pancakes"],
)
def test_large_groups_have_a_chain(task, order):
    assert task().group.chain.order == order


def test_giants_are_told_without_a_chain():
    assert gallery.lrx(700).group.order() == math.factorial(700)
    cycle = [*range(1, 101), 0]
    assert giant_order(permutations([cycle, "(0 1 2)"]).generators) == math.factorial(101) // 2
    assert giant_order(permutations([cycle, cycle[::-1]]).generators) is None
    assert giant_order(gallery.burnt_pancake(20).group.generators) is None


def test_ranks_of_cosets_do_not_depend_on_the_blocks(monkeypatch):
    monkeypatch.setattr(arrangements, "COSETS_AT_ONCE", 7)
    group = gallery.pancake(6).group
    bits, steps, _ = arrangements.coset_ranks(group.chain, 3, group.generators)
    for coset, row in enumerate(steps.tolist()):
        products = group.generators[:, group.chain.unrank(6 * coset)]
        assert [6 * (key >> bits) + key % 2**bits for key in row] == [
            *map(group.chain.rank, products)
        ]


def test_one_orbit_shows_that_alike_pieces_have_many_arrangements():
    beads = permutations(["(0 1 2 3 4 5)", "(0 1)"], "aabbccd")
    assert beads.exceeds(89)
    assert not beads.exceeds(90)  # 6! / 2³
