import pytest
from PIL import Image

import cayley
import solvers
from cayley import gallery
from tests.drawn import shapes, texts


@pytest.fixture(scope="module")
def corridor():
    graph = gallery.maze("S.....G").expand()
    return graph, solvers.value_iteration(graph, trace=True)


def test_a_round_shows_only_what_it_knows(corridor):
    graph, solution = corridor
    for sweeps in range(4):
        ax = cayley.draw(graph, solution.trace[sweeps]).axes[0]
        # After k sweeps, only the cells within k of the goal have heard of it.
        bold = sorted(round(line.mean().real) for line, _ in shapes(ax, "lines-3"))
        assert bold == list(range(6 - sweeps, 6))


def test_the_frames_share_one_scale_and_one_page(corridor, tmp_path):
    graph, solution = corridor
    film = cayley.animate(graph, solution, path=tmp_path / "rounds.gif", title="Sweeps")
    assert Image.open(tmp_path / "rounds.gif").n_frames == len(solution.trace)
    pages = set()
    for frame in (1, 6):
        [ax] = film.show(frame)
        assert ax.get_title() == f"Sweeps\nround {frame}"
        assert f"−{frame}" in texts(ax)
        [bar] = ax.child_axes
        assert bar.get_ylim() == (-6, 0)
        pages.add((ax.get_xlim(), ax.get_ylim()))
    assert len(pages) == 1


def test_bad_arguments_are_named(corridor, tmp_path):
    graph, solution = corridor
    with pytest.raises(ValueError, match="trace=True"):
        cayley.animate(graph, solvers.solve(graph))
    with pytest.raises(ValueError, match=r"ends in \.gif"):
        cayley.animate(graph, solution, path=tmp_path / "rounds.mp4")
    with pytest.raises(ValueError, match="solution itself"):
        cayley.draw(graph, solution.trace[1], route=(0, 0))
