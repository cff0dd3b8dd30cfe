import math
import pickle
from itertools import product

import pytest
from sympy import symbols
from sympy.combinatorics.free_groups import free_group

from cayley import Task, monoid, presentation
from cayley.groups.presented.spaces.words import WordSpace
from solvers.support.errors import LimitError
from tests.presented import (
    STATES,
    letter_graph,
    space_of,
    table,
)


@pytest.mark.parametrize(
    "group",
    [
        presentation("<a, b | a^2, b^3, (ab)^4>"),
        presentation("<a, b | a^2, b^3, (ab)^5>", "ab"),
        presentation("<a, b | a^6, b^4, [a, b]>"),
        presentation("<a, b, c | [a, b], [a, c], [b, c], c = ab, a^5 = b^-2>"),
        presentation("<a, b | aba = bab>"),
        presentation("<a, b | a^b = a^2>", "b"),
        presentation("<a, b, c | [a, b], [a, c]>"),
        presentation("<a, b | a^4, b^5>"),
        presentation("<a, b | a^2, b^3, (ab)^7>"),
        presentation("<a, b, c | a^2, b^2, c^2, (ab)^3, (bc)^3, (ac)^3>", "b"),
        presentation("<a, b, c | [a, c], [b, c], a^3>"),
        monoid("<a, b | ab = ba>"),
        monoid("<a, b | aba = bab>"),
        monoid("<a, b | ab = e>"),
    ],
    ids=str,
)
def test_elements_are_least_words(group):
    graph = letter_graph(group, radius=4)
    rows, width = table(graph), len(table(graph)[0])
    free, *letters = free_group(symbols(group.alphabet.names))
    if group.alphabet.invertible:
        letters = [letter**sign for letter in letters for sign in (1, -1)]
    least = {}
    for word in (word for size in range(5) for word in product(range(width), repeat=size)):
        vertex = 0
        for letter in word:
            vertex = rows[vertex][letter]
        least.setdefault(vertex, word)
    for vertex, word in least.items():
        element = math.prod([letters[letter] for letter in word], start=free.identity)
        assert graph.element(vertex) == element
        assert graph.vertex(element) == graph.vertex(graph.label(vertex)) == vertex


def test_walls_bound_an_infinite_group():
    graph = Task("<a, b | a^2, b^2>", blocked="(ab)^400", terminal="(ba)^300").expand()
    assert len(graph) == 799 + 1 + 600


def test_huge_exponents_in_states_and_moves():
    graph = Task("<a, b | a^2, b^3, (ab)^5>", actions=["a", "b^100000000000000"]).expand()
    assert len(graph) == 60
    assert graph.vertex("b^100000000000001") == graph.vertex("b^-1")
    far = Task("<a | a^100000000000000>", start="a^99999999999999").expand(radius=1)
    assert [far.label(vertex) for vertex in far] == ["a^-1", "e", "a^-2"]


@pytest.mark.parametrize(
    "terminal", [["ab", "abab"], lambda word: False], ids=["compiled", "in Python"]
)
def test_a_search_whose_words_grow_is_stopped(terminal, monkeypatch):
    # With one goal the task is known to be infinite, and the error says that instead.
    monkeypatch.setattr(WordSpace, "max_states", 1)
    with pytest.raises(LimitError, match="too long"):
        Task("<a, b | a^2, b^2>", terminal=terminal).expand(max_states=100_000)


def test_a_higher_limit_finds_least_words_that_were_too_far(monkeypatch):
    monkeypatch.setattr(WordSpace, "max_states", 1)
    heisenberg = presentation("<a, b | [a, [a, b]], [b, [a, b]]>")
    space = heisenberg.space(200, partial=True)
    with pytest.raises(LimitError, match="Raise max_states"):
        space.word(space.state("a^7"))
    space = heisenberg.space(100_000, partial=True)
    assert space.word(space.state("a^7")) == ((0, 7),)  # The relators keep each exponent sum.


def test_a_mover_never_runs_out(monkeypatch):
    monkeypatch.setattr(WordSpace, "max_states", 1)
    space = presentation("<a, b | >").space(1, partial=True)
    move = space.mover(((0, 5), (1, 5)))
    state = space.origin
    for _ in range(2_100):
        state = move(state)
    assert space.length(state) == 21_000


def test_a_far_state_gets_its_least_word_from_an_automatic_structure():
    """The relation is length-preserving, so a positive word is as short as can be."""
    space = space_of("<a, b | aba = bab>")
    assert space.label(space.state("b a b a^50")) == "aba^51"


@pytest.mark.parametrize(
    "relations", ["aba = bab", "a^b = a^2", "[a, b], a^2 = b^3", "a^3, b^2, (ab)^5"]
)
def test_a_group_pickles_once_it_has_searched_for_least_words(relations):
    group = presentation(f"<a, b | {relations}>")
    space = group.space(STATES, partial=True)
    state = space.state("b a^5 b^-1 a^-2 b^3")
    least = space.word(state)
    copy = pickle.loads(pickle.dumps(group))
    assert copy.space(STATES, partial=True).word(state) == least
