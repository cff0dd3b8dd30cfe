import csv
import json
import os
import subprocess
import sys
import tomllib
from math import comb, cos, factorial, pi
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from scipy import sparse

from tests.known import cases

A5 = "'<a, b | a^2, b^3, (ab)^5>'"


@pytest.fixture
def answer(command):
    def answer(line, typed=""):
        run = command(f"cayley {line} --json", typed)
        assert not run.failed, run.err
        return json.loads(run.out)

    return answer


@pytest.mark.parametrize("method", ["auto", "policy-iteration", "value-iteration"])
def test_solve(answer, method):
    found = answer(f"solve random-walk --method {method}")
    assert (found["states"], found["start_value"]) == (6, pytest.approx(1))
    assert found["values"] == pytest.approx(dict.fromkeys("ABCDE", 1) | {"F": 0})
    assert found["policy"] == dict.fromkeys("ABCDE", "right")


def test_exact_values_print_as_fractions(command, answer):
    assert answer("evaluate random-walk --exact")["values"]["A"] == "1/6"
    lines = command("cayley evaluate random-walk --exact").out.splitlines()
    assert [line.split()[:2] for line in lines[3:5]] == [["A", "1/6"], ["B", "1/3"]]


def test_settings_reach_the_gallery_and_the_task(answer):
    known = cases("textbook")["slippery_pancakes"]["5"]["slippery_mean"]
    found = answer("solve pancake n=5 slip=1/5 step_reward=-2")
    assert found["start_value"] == pytest.approx(-2 * known * 120 / 119)


@pytest.mark.parametrize(
    ("setting", "value"),
    [
        ("terminal=a^3", -3),
        ("terminal=a^5,a^-2", -2),
        ("""'terminal=["a^4", "a^-5"]'""", -4),
        ("terminal=1 start=a^2", -2),
        ("terminal=a^-1 actions=a", -11),
        ("""terminal=a^-2 'actions={ back = "a^-2" }'""", -1),
        ("terminal=a^3 subgroup=a^4", -1),
    ],
)
def test_words_in_settings(answer, setting, value):
    assert answer(f"solve '<a | a^12>' step_reward=-1 {setting}")["start_value"] == value


def test_infinite_and_unknown_values_are_valid_json(answer):
    assert answer("solve '<a | a^2>' step_reward=1")["start_value"] == "inf"
    found = answer("learn torus n=30 start=x --method td-prediction --policy x^-1 --episodes 5")
    assert (found["values"]["x"], found["values"]["y"]) == (-1, None)


def test_states_that_print_alike_are_all_reported(answer):
    Path("task.py").write_text(
        "import cayley\n"
        "Alike = type('Alike', (int,), {'__str__': lambda _: 'S'})\n"
        "count = cayley.functions({'a': lambda n: Alike(n + 1)}, Alike(0))\n"
        "task = cayley.Task(count, terminal='a^2', step_reward=-1)"
    )
    assert list(answer("solve task.py")["values"].values()) == [-2, -1, 0]


def test_a_path_from_a_scramble(answer):
    found = answer("solve pancake n=5 --from '[1 0 2 3 4]'")
    assert (found["path"], found["path_value"]) == (["F2"], -1)


def test_a_saved_policy_is_evaluated(answer):
    Path("best.json").write_text(json.dumps(answer("solve gridworld")))
    assert answer("evaluate gridworld --policy best.json")["values"]["c^3"] == -3


def test_json_holds_every_state_of_a_large_graph(answer):
    found = answer("solve torus n=210")
    assert (len(found["values"]), len(found["policy"])) == (210**2, 210**2 - 1)
    assert found["values"]["x^105y^106"] == -209


def test_a_large_graph_gets_a_summary(command):
    lines = command("cayley solve pancake n=7").out.splitlines()
    assert len(lines) < 20
    assert ["8", "35", "-8", "-8", "-8"] in [line.split() for line in lines]


def test_version(command):
    project = tomllib.loads((Path(__file__).parents[3] / "pyproject.toml").read_text())["project"]
    assert command("cayley --version").out.strip() == project["version"]


def test_info(answer):
    found = answer(f"info {A5}")
    assert (found["order"], found["diameter"], sum(found["growth"])) == (60, 10, 60)
    found = answer("info '<a, b | >' radius=2")
    assert (found["order"], found["diameter"], found["growth"]) == ("inf", None, [1, 4, 12])


def test_symmetry(answer):
    found = answer("solve hypercube n=10 --symmetry")
    assert (found["states"], found["full_states"]) == (11, 1024)
    assert found["start_value"] == pytest.approx(-5 * 1024 / 1023)
    assert answer("info hypercube n=70 --symmetry")["growth"] == [comb(70, k) for k in range(71)]


def test_walk(answer):
    known = cases("textbook")["shuffles"]["top_to_random_4"]
    found = answer("walk top-to-random n=4 --steps 24 --png curve.png")
    assert found["mixing_time"] == known["t_mix"]
    assert found["total_variation"] == pytest.approx(known["tv"])
    assert found["hitting_time"] == pytest.approx(known["hit_mean"] * 24 / 23)
    found = answer("walk random-walk")
    assert (found["hitting_times"]["A"], found["mixing_time"]) == (pytest.approx(5), None)
    assert found["period"] == 2


def test_the_solved_policy_beats_careless_play(answer):
    found = answer("play tic-tac-toe", typed="nonsense\n" + "2\n4\n6\n8\n1\n3\n5\n7\n9\n" * 4)
    assert (found["finished"], found["total_reward"]) == (True, 1)


def test_stepping_through_a_task(answer):
    found = answer("play random-walk", typed="left\n" + "\n" * 9)
    assert found["actions"] == ["left", *["right"] * 4]
    assert answer("play rubiks-cube --from 'R U'", typed="U'\nR'\n")["total_reward"] == -2
    assert not answer("play random-walk")["finished"]


def test_files_are_written(command):
    assert not command("cayley solve random-walk --png a.png --csv a.csv").failed
    assert not command("cayley draw dihedral").failed
    assert Path("a.png").read_bytes()[1:4] == Path("graph.png").read_bytes()[1:4] == b"PNG"
    rows = list(csv.DictReader(Path("a.csv").read_text("utf-8-sig").splitlines()))
    assert {row["state"]: row["action"] for row in rows}["A"] == "right"
    assert "exists" in command("cayley draw torus").err


def test_a_failed_run_leaves_files_as_they_were(command, tmp_path):
    for name in "a.png", "a.csv":
        Path(name).write_text("old")
    assert command("cayley solve '<a|a^3>' step_reward=1 --from a --png a.png --csv a.csv").failed
    assert {file.name: file.read_text() for file in tmp_path.iterdir()} == {
        "a.png": "old",
        "a.csv": "old",
    }


def test_a_users_python_cannot_spoil_the_output(command, answer):
    script = "import cayley\nprint('hello')\ntask = cayley.Task('<a | a^2>', {})"
    Path("task.py").write_text(script.format("names={'\\x1b[2J': 'a'}, step_reward=1"))
    assert answer("info task.py")["states"] == 2
    assert "\x1b" not in command("cayley solve task.py").out
    Path("task.py").write_text(script.format("terminal=lambda x: 1 / 0"))
    assert "task.py, line 3: ZeroDivisionError" in command("cayley info task.py").err


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (f"solve {A5}", "terminal=e step_reward=-1"),
        ("solve pancak", "Did you mean 'pancake'"),
        ("solve missing.toml", "no file missing.toml"),
        ("solve pancake slipp=0.2", "Did you mean 'slip'"),
        ("solve pancake 8", "Expected key=value"),
        ("solve pancake n=3 n=4", "twice"),
        ("solve pancake n=12", "--from STATE"),
        ("solve pancake radius=1", "cut short"),
        ("solve pancake --png x.gif", ".png, .svg, .pdf"),
        ("solve pancake --png nowhere/x.png", "no folder nowhere"),
        (f"solve {A5} step_reward=-1 terminal=[a,b]", "two readings"),
        ("learn pancake episodes=10", "--episodes"),
        ("solve pancake symmetry=true", "write --symmetry"),
        ("solve pancake --slip 0.2", "write slip="),
        ("solve pancake --n=5", "write n="),
        ("solve pancake --step-reward -1", "write step_reward="),
        ("draw F2 --radius 3", "write radius="),
        ("solve pancake --exatc", "--exact"),
        ("solve pancake n=12 --from F3 --exact", "To search from F3, leave out --exact."),
        ("learn tic-tac-toe opponent=perfect --no-graph", "Leave out --no-graph"),
        ("learn F2 terminal=e step_reward=-1", "Add start=STATE"),
        ("walk pancake --distance 2", "--distance must be"),
        ("walk pancake --steps -1", "--steps must be"),
        ("walk C6 --gap --symmetry", "Leave out --symmetry"),
        ("learn pancake --lam 0.5", "does not go with"),
        ("info '<a, b | a^2, (ab^3>'", "^"),
        ("play pancake --side opponent", "no solved game"),
    ],
)
def test_errors(command, line, message):
    run = command(f"cayley {line} --json")
    assert run.failed
    assert not run.out
    assert message in run.err


def test_a_bound_in_a_task_file_is_sent_to_the_command(command):
    Path("free.toml").write_text('group = "F2"\nradius = 3')
    assert "Add it to the command (as in radius=4)." in command("cayley info free.toml").err
    Path("free.toml").write_text('group = "F2"\nsymmetry = true')
    assert "Add --symmetry to the command." in command("cayley info free.toml").err


def test_the_forms_of_group_that_an_error_suggests_are_read(command, answer):
    assert "Group((1,2), (1,2,3))" in command("cayley info '(1 2), (1 2 3)'").err
    assert answer("info 'Group((1,2), (1,2,3))'")["order"] == 6
    program = 'F := FreeGroup("a");;\nG := F / [F.1^5];'
    Path("ring.g").write_text(program)
    assert "as TASK, in quotes" in command("cayley info ring.g").err
    assert answer(f"info '{program}'")["order"] == 5


def test_as_a_program_it_starts_light_and_fails_without_a_traceback():
    def run(*arguments):
        program = [sys.executable, "-X", "importtime", "-m", "cayley", *arguments]
        return subprocess.run(program, capture_output=True, text=True)

    imported = {line.split("|")[-1].strip() for line in run("--help").stderr.splitlines()}
    assert "typer" in imported
    assert not imported & {"matplotlib", "networkx", "numba", "scipy", "sympy"}
    failure = run("solve", "<a | b>")
    assert (failure.returncode, failure.stdout) == (1, "")
    assert "Error: " in failure.stderr
    assert "Traceback" not in failure.stderr


def test_a_group_too_large_to_list_is_searched(answer, command):
    found = answer("solve rubiks-cube --from 'R U' --png route.png")
    assert (found["path"], found["path_value"]) == (["U'", "R'"], -2)
    assert (found["bound"], found["optimal"]) == (-2, True)
    assert Path("route.png").stat().st_size > 1000
    assert answer("solve pancake n=20 start=F7")["path"] == ["F7"]
    assert answer("solve Z^2 terminal=e step_reward=-1 --from '(3, 4)'")["path_value"] == -7
    assert "--exact does not go" in command("cayley solve pancake --from F2 --optimal --exact").err
    assert "--from" in command("cayley solve rubiks-cube").err


def test_info_needs_no_graph(answer):
    found = answer("info rubiks-cube")
    assert (found["order"], found["growth"]) == (43_252_003_274_489_856_000, None)
    assert answer("info '<a, b | a^2, b^3>'")["order"] == "inf"
    assert answer("info 'Coxeter E8'")["order"] == 696_729_600
    found = answer("info pancake n=11")
    assert (found["diameter"], found["edges"]) == (13, None)  # OEIS A058986.


@pytest.mark.parametrize(
    ("line", "order", "index"),
    [
        (f"{A5} subgroup=b", 60, 20),
        ("S5 subgroup=a", 120, 60),
        ("S30 subgroup=a", factorial(30), factorial(30) // 2),
        ("'<a, b | a^2, b^3>' subgroup=b,aba", "inf", 2),
    ],
)
def test_info_tells_the_order_from_the_index(answer, line, order, index):
    found = answer(f"info {line}")
    assert (found["order"], found["index"], found["states"]) == (order, index, index)


def test_the_states_of_functions_are_not_called_an_order(answer):
    found = answer("info sliding-puzzle n=2")
    assert (found["order"], found["states"]) == (None, factorial(4) // 2)


def test_the_order_counts_pieces_that_look_alike(answer):
    Path("beads.toml").write_text(
        '[group]\npermutations = { t = "(0 1 2 3)", s = "(0 1)" }\narrangement = "RRGG"'
    )
    found = answer("info beads.toml")
    assert (found["order"], found["states"]) == (factorial(4), comb(4, 2))


def test_info_shows_a_named_group(answer, command):
    found = answer("info Q8")
    assert (found["name"], found["order"], len(found["generators"])) == ("Q8", 8, 2)
    assert "a = (1 2)" in command("cayley info S4").out


def test_the_average_criterion(answer, command):
    found = answer("solve C3 step_reward=2 --criterion average --exact")
    assert found["start_value"] == "2"
    assert "--criterion average" in command("cayley solve C3 step_reward=2").out
    assert "--criterion average" in command("cayley evaluate C3 step_reward=2").out


def test_words_are_not_matched_against_files(answer, monkeypatch):
    Path("aab").touch()
    windows = SimpleNamespace(**vars(os) | {"name": "nt"})
    monkeypatch.setattr("typer.core.os", windows)
    assert len(answer(f"solve {A5} terminal=e step_reward=-1 --from a*b")["path"]) == 2


def test_a_model_goes_out_and_comes_back(answer, command):
    answer("export random-walk --to walk.umb")
    assert answer("evaluate walk.umb")["start_value"] == pytest.approx(1 / 2)
    assert answer("solve walk.umb minimise=true")["start_value"] == pytest.approx(0)
    assert "no group" in command("cayley draw walk.umb").err
    assert "no picture" in command("cayley solve walk.umb --png walk.png").err
    answer("export C3 step_reward=-2 --to ring.npz")
    assert sparse.load_npz("ring.npz").sum(axis=1).tolist() == [[1]] * 6
    assert np.load("ring.npz")["R"].tolist() == [[-2, -2]] * 3


def test_the_spectral_gap(answer):
    assert answer("walk C5 --gap")["spectral_gap"] == pytest.approx(1 - cos(pi / 5))


def test_a_walk_too_slow_for_its_curve_still_has_a_mixing_time(answer):
    found = answer("walk '<a | a^1501>'")
    # On a ring, the Fourier transform of a step is a cosine.
    steps = np.arange(found["mixing_time"] - 1, found["mixing_time"] + 1)
    waves = np.cos(2 * np.pi * np.arange(1501) / 1501) ** steps[:, None]
    before, at = abs(np.fft.ifft(waves).real - 1 / 1501).sum(axis=1) / 2
    assert found["total_variation"] is None
    assert before > 1 / 4 >= at
