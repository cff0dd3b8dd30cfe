"""What holds of the two packages as a whole."""

import ast
import inspect
from collections import defaultdict
from pathlib import Path

import pytest

import cayley
import solvers

PUBLIC = [getattr(package, name) for package in (cayley, solvers) for name in package.__all__]
SOURCES = [
    path for package in (cayley, solvers) for path in Path(package.__file__).parent.rglob("*.py")
]


@pytest.mark.parametrize(
    "function", [*filter(inspect.isfunction, PUBLIC)], ids=lambda f: f.__name__
)
def test_a_public_function_is_documented(function):
    sections = {"Parameters", "Examples"}
    if inspect.signature(function).return_annotation not in (None, "None"):
        sections.add("Returns")
    assert sections <= set(inspect.getdoc(function).splitlines())


def test_a_class_name_has_one_meaning():
    places = defaultdict(list)
    for path in SOURCES:
        for node in ast.parse(path.read_text("utf-8")).body:
            if isinstance(node, ast.ClassDef):
                places[node.name.lstrip("_")].append(path.name)
    assert len(places) > 100
    assert {name: files for name, files in places.items() if len(files) > 1} == {}
