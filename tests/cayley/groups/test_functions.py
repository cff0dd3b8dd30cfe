import pytest

from cayley import Task, functions
from solvers import InputError

CLOCK = {"on": lambda n: (n + 1) % 7, "back": lambda n: (n - 1) % 7, "flip": lambda n: -n % 7}


@pytest.mark.parametrize(
    "inverses", [{"on": "back", "flip": "flip"}, [("back", "on"), ("flip", "flip")]]
)
def test_moves_that_undo_each_other_make_a_group_with_no_extra_actions(inverses):
    graph = Task(functions(CLOCK, 0, inverses=inverses)).expand()
    assert graph.element(graph.vertex("on^-2 flip^-1 back^-1")) == 3
    assert {action for *_, action in graph.edges(data="action")} == set(CLOCK)


def test_an_inverse_that_is_no_generator_becomes_an_action():
    line = functions({"on": lambda n: n + 1}, 0, inverses={"on": lambda n: n - 1})
    assert Task(line).expand(radius=2).growth() == [1, 2, 2]


@pytest.mark.parametrize(
    ("inverses", "message"),
    [
        ({"on": "back"}, "what undoes flip"),
        ({"on": "bak", "flip": "flip"}, "Did you mean 'back'"),
        ({"on": "flip", "back": "back"}, "do not undo each other"),
        ("on", "pairs the moves"),
    ],
)
def test_bad_inverses(inverses, message):
    with pytest.raises(InputError, match=message):
        functions(CLOCK, 0, inverses=inverses)


def test_without_inverses_they_make_a_monoid():
    with pytest.raises(InputError, match="inverse"):
        Task(functions(CLOCK, 0), actions=["on^-1"])
