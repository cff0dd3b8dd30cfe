"""A user's type checker catches wrong calls, and passes right ones."""

import re
from pathlib import Path

import pytest

PROGRAM = """
import cayley
import solvers

task = cayley.Task("<a | a^6>", terminal="e", step_reward=-1)
graph = task.expand()
cayley.draw(graph, solvers.solve(graph, discount=0.9), path="a.png")
print(task.search("a").bound + 1, task.search(["a"])[0].actions, task.growth()[0])
print(solvers.q_learning(graph, episodes=10).value("a"), graph.number_of_nodes())

cayley.Task(42)  # wrong
cayley.Task("S4", terminl="e")  # wrong
cayley.draw(3.14)  # wrong
graph.no_such_method()  # wrong
solvers.solve(graph, discont=0.9)  # wrong
solvers.solve("a graph")  # wrong
solvers.q_learning(graph, epsiodes=10)  # wrong
task.search("a").moves  # wrong
task.env(observaton="one-hot")  # wrong
cayley.no_such_function()  # wrong
"""


@pytest.mark.slow
def test_wrong_calls_are_caught(tmp_path, monkeypatch):
    api = pytest.importorskip("mypy.api")
    monkeypatch.setenv("MYPYPATH", str(Path(__file__).parents[1]))
    monkeypatch.chdir(tmp_path)  # Away from the project's own settings.
    Path("program.py").write_text(PROGRAM)
    printed, _, _ = api.run(["--follow-imports=silent", "program.py"])
    flagged = {int(line) for line in re.findall(r"^program.py:(\d+): error", printed, re.M)}
    lines = enumerate(PROGRAM.splitlines(), 1)
    assert flagged == {number for number, line in lines if line.endswith("# wrong")}, printed
