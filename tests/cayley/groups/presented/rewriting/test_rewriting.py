import pytest

from cayley import Task, monoid, presentation
from cayley.groups.presented.automatic.search import ShortlexSearch
from cayley.groups.presented.problem import Budget
from cayley.groups.presented.rewriting.completion import PlainCompletion
from cayley.groups.presented.rewriting.shortlex import ShortlexCompletion
from tests.known import cases
from tests.presented import STATES, known, space_of, text

SMALL = [case for case in cases("presentations") if case["index"] <= 2_000 and "hard" not in case]


def is_automatic(case):
    return not case["name"].startswith(("Heisenberg", "BS"))


@pytest.mark.parametrize("case", known("infinite", lambda case: case["spheres"][-1] > 10**6))
def test_known_infinite_groups(case):
    assert Task(text(case)).expand(radius=8).growth() == case["spheres"]


@pytest.mark.parametrize(
    "case", [case for case in cases("infinite") if is_automatic(case)], ids=text
)
def test_growth_without_a_search(case):
    assert space_of(text(case)).sphere_sizes(100)[:9] == case["spheres"]


@pytest.mark.parametrize("case", [c for c in cases("infinite") if not is_automatic(c)], ids=text)
def test_a_small_ball_is_counted_without_looking_for_automata(case):
    group = presentation(text(case))
    group.space(STATES, partial=True).find_twin = pytest.fail
    assert Task(group).growth(radius=8) == case["spheres"]


def completed(problem):
    completion = ShortlexCompletion(problem.equations(), problem.letters())
    while not completion.is_over:
        completion.advance(10**9)
    assert completion.is_complete
    return completion.rules()


@pytest.mark.parametrize("case", [c for c in SMALL if c["index"] < 200], ids=lambda c: c["name"])
def test_compiled_completion_finds_the_growth(case):
    problem = presentation(text(case), case["subgroup"]).problem
    space = ShortlexSearch(problem, Budget(STATES)).run(1)
    assert space.size() == case["index"]
    assert space.sphere_sizes(None) == case["growth"]


@pytest.mark.parametrize("case", [c for c in cases("monoids") if c["size"] < 100], ids=text)
def test_both_completions_give_the_one_reduced_system(case):
    problem = monoid(text(case)).problem
    plain = PlainCompletion(problem.equations(), lambda word: (len(word), word), 10**8).run()
    assert completed(problem) == plain
