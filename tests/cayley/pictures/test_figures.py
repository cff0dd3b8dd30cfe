import runpy
from pathlib import Path

import pytest

FIGURES = Path(__file__).parents[3] / "figures"
DRAWN_ELSEWHERE = ("learning-", "lecture-", "experiment-", "puzzle-")


def files(folder):
    """Leave out the figures of the learners and the guides, which have scripts of their own."""
    pictures = [path for path in folder.iterdir() if path.suffix in (".png", ".gif")]
    return {path.stem for path in pictures if not path.stem.startswith(DRAWN_ELSEWHERE)}


def test_the_folder_holds_exactly_the_scripts_figures():
    script = runpy.run_path(str(FIGURES / "draw.py"))
    assert files(FIGURES) == {*script["FIGURES"], *script["FILMS"]}


@pytest.mark.slow
def test_one_command_redraws_every_figure(tmp_path):
    script = runpy.run_path(str(FIGURES / "draw.py"))
    script["main"]([], tmp_path)
    assert files(tmp_path) == {*script["FIGURES"], *script["FILMS"]}
