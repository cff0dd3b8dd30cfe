import sys
from pathlib import Path

import pytest

import cayley
import solvers

WALK = (Path(__file__).parents[2] / "examples" / "random_walk.toml").read_text()
WITH_HEADERS = """
group = '\\langle a \\mid a^{3} = a^{-3} \\rangle'
terminal = "F"
[names]
B = "a⁻¹"
F = "a³"
[actions]
left = "a^-1"
right = { a = "1/1" }
[[rewards]]
value = 1
move = "a"
entering = "F"
"""


@pytest.fixture
def load(tmp_path):
    def load(content, name="task.toml"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return cayley.load(tmp_path / name)

    return load


@pytest.mark.parametrize(
    "content",
    [
        WALK,
        WALK.replace("\n", "\r\n"),
        WALK.replace("\n", "\r"),
        "\ufeff" + WALK,
        WITH_HEADERS,
        WITH_HEADERS.replace("l = ", "l\xa0=\xa0"),
    ],
)
def test_the_walk_however_it_is_saved(load, content):
    assert solvers.policy_evaluation(load(content).expand()).value("B") == pytest.approx(1 / 3)


@pytest.mark.parametrize(
    ("table", "states"),
    [
        ('presentation = "<a, b | a^2, b^3, (ab)^5>"\nsubgroup = ["b"]', 20),
        ("abelian = { x = 3, y = 4 }", 12),
        ('permutations = { a = "(0 1 2 3)", b = [1, 0, 2, 3] }', 24),
        ('permutations = { a = "(1,2,3,4)" }\narrangement = [7, 8, 7, 8]\nbase = 1', 2),
        ("matrices = { s = [[0, -1], [1, 0]], t = [[1, 1], [0, 1]] }\nmodulus = 3", 24),
        ('monoid = "<a | a^4 = a^2>"', 4),
        ('name = "A5"', 60),
        ('permutations = { a = "(0 1 2 3)", b = "(0 1)" }\nsubgroup = ["a"]', 6),
    ],
)
def test_each_kind_of_group(load, table, states):
    assert len(load(f"[group]\n{table}").expand()) == states


def test_a_state_as_an_element(load):
    task = load('start = { element = [2, 0, 1] }\n[group.permutations]\na = "(0 1 2)"')
    assert task.expand().element(0) == (2, 0, 1)


@pytest.mark.parametrize(
    ("value", "mean"),
    [
        ('{ 10 = 0.25, -2 = "3/4" }', 1),
        ('{ "2.5" = 0.5, "1/2" = 0.5 }', 1.5),
        ('{ distribution = "norm", loc = 3, scale = 2 }', 3),
        ('{ distribution = "binom", n = 6, p = "1/3" }', 2),
    ],
)
def test_random_rewards(load, value, mean):
    task = load(f'group = "<a | a^2>"\nterminal = "a"\nrewards = [{{ value = {value} }}]')
    assert solvers.solve(task.expand()).start_value == pytest.approx(mean)


@pytest.mark.parametrize(
    ("value", "message"),
    [
        ("{ 2.5 = 0.5, 0 = 0.5 }", "decimal point in quotes"),
        ("{ 10: 0.5, 0: 0.5 }", "has = where Python has a colon"),
        ('{ distribution = "normal" }', "Did you mean 'norm'"),
        ('{ distribution = "describe" }', "Unknown distribution"),
        ('{ distribution = "poisson" }', "needs mu"),
        ('{ distribution = "norm", sd = 1 }', "Unknown parameter 'sd'"),
        ('{ distribution = "norm", scale = -1 }', "no finite mean"),
    ],
)
def test_faults_in_random_rewards(load, value, message):
    with pytest.raises(ValueError, match=message):
        load(f'group = "<a | a^2>"\nrewards = [{{ value = {value} }}]')


def test_a_puzzle_file(load):
    assert len(load("turn := (1,2,3,4); swap := (1,2);", "ring.gap").expand()) == 24


def test_a_python_file(load):
    assert len(load("import cayley\ntask = cayley.gallery.torus(3)", "task.py").expand()) == 9
    with pytest.raises(ValueError, match="must define `task`"):
        load("x = 1", "task.py")


def test_a_file_is_never_run(load, tmp_path):
    mark = tmp_path / "ran"
    code = f"__import__('pathlib').Path('{mark.as_posix()}').touch()"
    for key in "group", "start", "terminal", "slip", "turn", "actions":
        keys = {"group": "<a | a^2>", key: f"[{code}]"}
        with pytest.raises(ValueError):
            load("\n".join(f'{name} = "{text}"' for name, text in keys.items())).expand()
    assert not mark.exists()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "needs a group"),
        (WALK.replace("terminal", "terminals"), "task.toml: Unknown key 'terminals'.*'terminal'"),
        (WALK.encode("utf-16"), "Save the file as UTF-8"),
        (WALK.encode("utf-16-le"), "Save the file as UTF-8"),
        (WALK.replace('"C"\n', "“C”\n"), "line 3.*\n.*\n.*straight quotes"),
        (WALK.replace('"C"\n', "C\n"), "need quotes"),
        (WALK + "slip = 1/3", "need quotes"),
        (WALK + "slip = 0,2", "not a comma"),
        ('group = "\\langle a \\mid a^2 \\rangle"', "single quotes"),
        ('group = "<a | a^2>"\n[names]\nA = "e"\nterminal = "a"', "terminal stands below"),
        ('[group]\nmonoid = "<a | a^2>"\nslip = 0.1', "slip stands below"),
        (WITH_HEADERS + "discount = 0.5", r"discount stands below the header \[rewards\]"),
        ("[task]\n" + WALK, r"Delete \[task\]"),
        ('[group]\npermutation = { a = "(0 1)" }', "Did you mean 'permutations'"),
        ("[group]\nabelian = { a = 2 }\nmodulus = 3", "modulus does not go with abelian"),
        ("[group]\nmodulus = 3", "exactly one of"),
        ("group = " + "[" * 10_000, "nested too deeply"),
    ],
    ids=lambda value: str(value)[-30:],
)
def test_faults_are_named(load, content, message):
    with pytest.raises(ValueError, match=message):
        load(content)


def test_a_python_file_imports_the_modules_beside_it(tmp_path):
    (tmp_path / "beside_the_task.py").write_text("GROUP = 'C5'")
    script = "import cayley, beside_the_task\ntask = cayley.Task(beside_the_task.GROUP)"
    (tmp_path / "task.py").write_text(script)
    before = list(sys.path)
    assert cayley.load(tmp_path / "task.py").size() == 5
    assert sys.path == before
