import pickle
import random

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import cayley
from cayley import Task, presentation
from cayley.groups.presented.enumeration import tower
from cayley.groups.presented.enumeration.cosets import HLT, CosetEnumeration, CosetPlan, collapse
from cayley.groups.presented.enumeration.race import plans
from cayley.groups.presented.enumeration.spelling import spell_out
from cayley.orbits.search import compiled
from tests.known import cases
from tests.presented import (
    STATES,
    assert_relators_close,
    coxeter,
    follow,
    known,
    letter_graph,
    path,
    space_of,
    symmetric,
    table,
    text,
)

SMALL = [case for case in cases("presentations") if case["index"] <= 2_000 and "hard" not in case]


@pytest.mark.parametrize(
    "case", known("presentations", lambda c: c["index"] > 200_000 or "hard" in c)
)
def test_known_presentations(case):
    group = presentation(text(case), case["subgroup"])
    assert len(assert_relators_close(group)) == case["index"]
    assert "growth" not in case or Task(group).expand().growth() == case["growth"]


@pytest.mark.parametrize("case", SMALL, ids=lambda case: case["name"])
def test_every_plan_finds_the_index(case):
    group = presentation(text(case), case["subgroup"])
    spelling = spell_out(group.problem)
    for plan in plans(spelling):
        assert CosetEnumeration(spelling, plan, 10**8).run(10**9).size() == case["index"]


@settings(max_examples=40, derandomize=True)
@given(
    st.sampled_from([c for c in SMALL if c["index"] <= 200 and not c["subgroup"]]),
    st.randoms(use_true_random=False),
)
def test_quotients_and_subgroups_match_permutations(case, rng):
    """With a word w added, the index falls by the order of w, or of its normal closure."""
    from sympy.combinatorics import Permutation, PermutationGroup

    group = presentation(text(case))
    rows = np.array(table(letter_graph(group)))
    word = tuple((rng.randrange(rows.shape[1] // 2), rng.choice([-2, -1, 1, 3])) for _ in range(3))
    whole = PermutationGroup([Permutation(column) for column in rows.T.tolist()])
    image = Permutation(follow(rows, word, np.arange(len(rows))).tolist())
    spelled = group.alphabet.spell(word)
    assert len(assert_relators_close(presentation(text(case), spelled))) * image.order() == len(
        rows
    )
    quotient = assert_relators_close(presentation(f"{text(case)[:-1]}, {spelled}>"))
    assert len(quotient) * whole.normal_closure(image).order() == len(rows)


def test_cosets_of_a_young_subgroup_are_arrangements():
    cosets = presentation(symmetric(10), ["s0", "s1", "s3", "s5", "s6", "s8"])
    beads = cayley.permutations([f"({i} {i + 1})" for i in range(9)], "aaabbcccdd")
    assert table(letter_graph(cosets)) == table(letter_graph(beads))


@pytest.mark.parametrize(("subgroup", "order"), [(["a"], 2), (["ab"], 7), (["a", "b"], 168)])
def test_cosets_from_the_whole_group(subgroup, order):
    group = presentation("<a, b | a^2, b^3, (ab)^7, [a, b]^4>", subgroup)
    whole = presentation(group.title).space(10**7, partial=False).action
    assert collapse(whole, spell_out(group.problem)).size() == 168 // order


def test_other_generators_give_an_isomorphic_graph():
    one = Task("<a, b | a^2, b^3, (ab)^4>", actions=["a", "ab"]).expand()
    other = Task("<x, y | x^4, y^2, (yx)^3>", actions=["y", "x"]).expand()
    assert nx.is_isomorphic(one, other)


def test_a_tower_is_right_or_gives_up():
    """An extra relator often collapses the subgroup, which the tower must notice."""
    rng = random.Random(0)
    outcomes = []
    for trial in range(25):
        extra = " ".join(f"s{i}" for i in [3, *rng.choices(range(4), k=rng.randint(1, 5))])
        labels = path(rng.choice([3, 4]), 3, rng.choice([2, 3]))
        source = f"{coxeter(4, labels)[:-1]}, ({extra})^{rng.choice([2, 3, 4, 12])}>"
        spelling = spell_out(presentation(source, ["s0"] * (trial % 2)).problem)
        plain = CosetEnumeration(spelling, CosetPlan(spelling.subgroup, False, HLT), 10**8).run(
            10**9
        )
        if built := tower.from_subgroup(spelling, STATES):
            assert built.size() == plain.size()
        outcomes.append(built is None)
    assert set(outcomes) == {True, False}


@pytest.mark.slow
def test_a_higher_limit_lists_a_group_that_was_too_large():
    group = presentation("<r, s | r^6000000, s^2, (rs)^2>")
    assert not compiled(group.space(STATES, partial=True))
    assert compiled(group.space(12_000_000, partial=True))


def test_a_cyclic_subgroup_of_high_order_pickles_small():
    space = space_of("<r, s | r^20000, s^2, (rs)^2>")
    state = space.state("r^7 s")
    assert len(pickled := pickle.dumps(space)) < 10**6
    assert pickle.loads(pickled).state("s r^-7") == state


def test_high_powers_name_the_states_of_a_dihedral_group():
    graph = cayley.Task("<r, s | r^1000, s^2, (rs)^2>").expand()
    for k in 65, 127, 499, 731, 1000, 2345, 10**20 + 77:
        assert graph.vertex(f"s r^{k}") == graph.vertex(f"r^{-k} s")
        assert graph.vertex(f"s r^{k} s r^{k + 3}") == graph.vertex("r^3")
