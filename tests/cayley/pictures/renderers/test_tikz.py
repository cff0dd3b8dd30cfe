import re
import shutil
import subprocess

import pytest

import cayley
import solvers
from cayley import Task, gallery
from cayley.pictures.renderers import tex

AWKWARD = [r"\input{x}", "50% & #1", "$x^2_i$", "}{~", "<é|α>", "状态"]
needs_tex = pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")


def compiled(path):
    """Return the number of pages."""
    command = [
        "pdflatex",
        "-no-shell-escape",
        "-interaction=nonstopmode",
        "-halt-on-error",
        path.name,
    ]
    run = subprocess.run(command, cwd=path.parent, capture_output=True, errors="replace")
    assert run.returncode == 0, run.stdout[-1000:]
    return int(re.search(r"\((\d+) pages?", run.stdout)[1])


def test_nodes_are_named_and_each_generator_has_a_style(tmp_path):
    cayley.draw(Task("<r, s | r^5, s^2, (rs)^2>").expand(), path=tmp_path / "d5.tex")
    written = (tmp_path / "d5.tex").read_text()
    assert len(re.findall(r"\\node\[state", written)) == 10
    assert re.search(r"move r/.style=.*Stealth", written) and "move s/.style=" in written
    assert len(re.findall(r"\\draw\[move r\] \(\S+\) -- \(\S+\);", written)) == 10
    assert r"\draw[move r] (e) -- (r);" in written and r"\draw[move s] (e) -- (s);" in written


@needs_tex
def test_a_users_text_stays_text(tmp_path):
    names = {name: f"g^{power}" for power, name in enumerate(AWKWARD)}
    graph = Task("<g | g^6>", names=names, actions={"a,b=%}": "g", "stay": "e"}).expand()
    cayley.draw(graph, title=r"50% of $\mathbb{Z}_6$", path=tmp_path / "text.tex")
    assert compiled(tmp_path / "text.tex") == 1
    written = (tmp_path / "text.tex").read_text("utf-8")
    assert r"\textbackslash{}input\{x\}" in written and r"50\% of $\mathbb{Z}_6$" in written


@needs_tex
@pytest.mark.slow
def test_every_kind_of_picture_can_be_input_in_slides(tmp_path):
    tasks = [gallery.maze(), gallery.hanoi(2), gallery.torus(3, slip=0.1), gallery.random_walk()]
    for number, graph in enumerate(task.expand() for task in tasks):
        cayley.draw(graph, solvers.solve(graph), width=4, path=tmp_path / f"{number}.tex")
    cayley.draw(Task("A5").expand(), layout="solid", cosets=["b"], path=tmp_path / "4.tex")
    cayley.draw(Task("<a, b | >").expand(3), path=tmp_path / "5.tex")
    frames = "".join(rf"\begin{{frame}}\input{{{number}}}\end{{frame}}" for number in range(6))
    slides = tmp_path / "slides.tex"
    slides.write_text(
        rf"\documentclass{{beamer}}\usepackage{{tikz}}\begin{{document}}{frames}\end{{document}}"
    )
    assert compiled(slides) == 6


def test_an_ampersand_in_a_formula_is_only_a_sign():
    assert tex.title("$a & b$") == r"$a \& b$"
