"""The manual's examples run, and print what the manual says.

A page's blocks run in order in one folder. A `toml` block that opens with `# name.toml` is saved
under that name. In a `python` block, `print(…)  # text` must print that text. In a `console`
block, each line shown after a command must be among those that it prints.
"""

import re
import runpy
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/*.md"))]
DEEP_SEARCHES = ("README.md", "puzzle.md")
RUNS = [
    pytest.param(page, marks=[pytest.mark.slow] * (page.name in DEEP_SEARCHES)) for page in PAGES
]


def words(text):
    return [" ".join(line.split()) for line in text.splitlines()]


@pytest.mark.parametrize("page", RUNS, ids=lambda page: page.name)
def test_page(page, command, capsys):
    namespace = {"__name__": "__main__"}
    for kind, code in re.findall(r"^```(\w+)\n(.*?)^```", page.read_text("utf-8"), re.M | re.S):
        if kind == "toml" and (name := re.match(r"# (\S+\.toml)", code)):
            Path(name[1]).write_text(code, "utf-8")
        elif kind == "python":
            exec(compile(code, page.name, "exec"), namespace)
            printed = words(capsys.readouterr().out)
            for promised in re.findall(r"^print\(.*\)  # (.*)", code, re.M):
                assert words(promised)[0] in printed
        elif kind == "console":
            for line, shown in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", code, re.M):
                run = command(line)
                assert run.failed == shown.startswith("Error:"), run.err
                assert set(words(shown)) - {"", "…"} <= set(words(run.out + run.err))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    prose = re.sub(r"```.*?```|`.*?`", "", page.read_text("utf-8"), flags=re.S)
    targets = re.findall(r'(?:\]\(|src=")(?!https?:)([^)#"]+)', prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []


@pytest.mark.parametrize("script", sorted(ROOT.glob("examples/*.py")), ids=lambda path: path.name)
def test_example(script, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    found = runpy.run_path(str(script), run_name="__main__")
    CHECKS[script.stem](found, tmp_path)


def check_lecture(found, folder):
    assert (folder / "slide.png").stat().st_size > 10_000
    assert found["solution"].error_bound == 0


def check_regret(found, folder):
    assert (folder / "regret.png").stat().st_size > 10_000
    for curve in found["curves"].values():
        assert -1e-6 <= curve[-1] < curve[0] / 4


def check_puzzle(found, folder):
    graph, moves = found["graph"], found["moves"]
    assert graph.vertex(" ".join([found["scramble"], *moves])) == graph.vertex("e")


CHECKS = {"lecture": check_lecture, "regret": check_regret, "puzzle": check_puzzle}
