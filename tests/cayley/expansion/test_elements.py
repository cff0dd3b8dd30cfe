"""All the elements and labels at once are those that are found one at a time."""

import numpy as np
import pytest

import cayley
import solvers
from cayley import Task, gallery

TASKS = {
    "numbers": lambda: gallery.pancake(7).replace(start=["F2", "F5 F3"], blocked="F7 F2"),
    "letters": lambda: Task(
        cayley.permutations({"a": "(0 1 2 3 4 5 6 7 8)", "b": "(0 1)"}, arrangement="RRGGBBYYW")
    ),
    "torus": lambda: gallery.torus(70),
    "walled grid": lambda: gallery.gridworld(60),
    "line": lambda: Task(cayley.abelian({"a": 6000})),
    "matrices": lambda: Task(cayley.matrices({"a": [[1, 1], [0, 1]], "b": [[1, 0], [1, 1]]}, 7)),
    "functions": lambda: Task(cayley.functions({"a": lambda n: (n + 3) % 7}, 0)),
}


@pytest.mark.parametrize("name", TASKS)
@pytest.mark.parametrize("options", [{}, {"radius": 9}, {"symmetry": True}])
def test_elements_and_labels(name, options):
    graph = TASKS[name]().expand(**options)
    elements = graph.elements()
    assert np.array_equal(elements, np.array([graph.element(vertex) for vertex in graph]))
    assert elements.dtype == (np.dtype("U1") if name == "letters" else np.int64)
    assert [label for _, label in graph.nodes(data="label")] == list(map(graph.label, graph))
    elements[0] = elements[1]
    assert np.array_equal(graph.elements()[0], graph.element(0))


@pytest.mark.parametrize(
    "task",
    [gallery.blackjack(), gallery.dihedral(), Task("<a | a^900>")],
)
def test_elements_that_make_no_array_are_refused(task):
    with pytest.raises(solvers.InputError, match=r"graph\.element\(vertex\)"):
        task.expand().elements()


@pytest.mark.parametrize("name", ["letters", "torus", "matrices", "functions"])
def test_rows_of_elements_are_states(name):
    task = TASKS[name]()
    rows = task.expand().elements()[2:4]
    graph = task.replace(start=rows).expand()
    assert np.array_equal(graph.elements()[:2], rows) and graph.growth()[0] == 2
    if rows.ndim > 1:
        assert task.replace(start=rows[0]).expand().growth()[0] == 1
