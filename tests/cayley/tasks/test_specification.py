import inspect
import subprocess
import sys

import pytest

import cayley
from cayley import Task
from cayley.tasks.specification import KEYWORDS, Changes


def test_keywords_read_back_and_cannot_be_set():
    task = Task("<a | a^6>", terminal=["a^3"], step_reward=-1, names={"home": "e"})
    assert (task.terminal, task.step_reward, task.names) == (["a^3"], -1, {"home": "e"})
    with pytest.raises(AttributeError, match=r"task\.replace\(slip="):
        task.slip = 0.5
    changed = task.replace(slip=0.5)
    assert type(changed) is Task and (changed.slip, changed.terminal, task.slip) == (
        0.5,
        ["a^3"],
        0,
    )


def test_the_fields_the_signature_and_replace_have_the_same_keywords():
    assert KEYWORDS == list(inspect.signature(Task).parameters) == list(Changes.__annotations__)


def test_later_changes_to_a_list_do_not_change_a_reward():
    states = ["a"]
    reward = cayley.Reward(1, entering=states)
    states.append("a^2")
    assert reward.entering == ["a"]


@pytest.mark.slow
def test_a_users_type_checker_catches_slips(tmp_path):
    pytest.importorskip("mypy")
    sound = [
        "import cayley",
        "task = cayley.Task('<a | a^6>', terminal=lambda x: x == 1, slip='1/3', start=['a'])",
        "graph = task.replace(rewards=[cayley.Reward({1: 0.5, 2: 0.5}, action='a')]).expand()",
        "print(graph.vertex((1, 2)), graph.out_degree(0), task.env(scramble=2).regret('uniform'))",
    ]
    slips = [
        "cayley.Task(42)",
        "cayley.Task('<a | a^6>', terminl='e')",
        "cayley.Reward(1, enter='a')",
        "task.replace(slipp=0.1)",
        "task.env(observation='onehot')",
        "graph.no_such_method()",
    ]
    (tmp_path / "user.py").write_text("\n".join(sound + slips))
    command = [sys.executable, "-m", "mypy", "--follow-imports=silent", tmp_path / "user.py"]
    printed = subprocess.run(command, capture_output=True, text=True).stdout
    flagged = {int(line.split(":")[1]) for line in printed.splitlines() if ": error" in line}
    assert flagged == set(range(len(sound) + 1, len(sound) + len(slips) + 1)), printed
