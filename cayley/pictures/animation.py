"""A planner's rounds as a film."""

from base64 import b64encode
from collections.abc import Sequence
from io import BytesIO

import numpy as np
from matplotlib.animation import FuncAnimation
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from PIL import Image

from cayley.pictures.canvas import checked_title, root_figure
from cayley.pictures.drawing import width_in_points
from cayley.pictures.files import FILM_FORMATS, Where, format_of
from cayley.pictures.placing import LayoutChoice, check_size, placement
from cayley.pictures.plots.convergence import rounds_of
from cayley.pictures.reading.content import Choices, Labels, contents
from cayley.pictures.reading.diagram import Drawable, check_graph, diagram_of
from cayley.pictures.renderers.figure import new_axes, render
from cayley.pictures.scene.compose import Scene, compose
from cayley.pictures.scene.page import Page
from cayley.pictures.text import stacked
from solvers.mdp.result import Result
from solvers.support.errors import InputError
from solvers.support.files import replacing
from solvers.support.numbers import number

__all__ = ["animate"]

MOST_FRAMES, MOST_MARKS, FEWEST_FRAMES = 120, 300_000, 8
"""A film has at most so many frames, and of a large graph enough for so many vertices in all."""
PIXELS = 900
"""The longer side of a GIF."""
LAST_FRAME = 3
"""The last frame stays this many times as long, before the film starts again."""
SHORTEST_FRAME = 0.02
"""In seconds. Browsers slow down a GIF that asks for less."""
MILLISECONDS = 1000


class Film(FuncAnimation):
    """A matplotlib animation that a notebook shows as a GIF."""

    def __init__(self, scenes: list[Scene], seconds: float) -> None:
        self.scenes = scenes
        self.milliseconds = round(MILLISECONDS * seconds)
        self.ax: Axes = new_axes(scenes[0])
        self.figure = root_figure(self.ax)
        super().__init__(self.figure, self.show, len(scenes), interval=self.milliseconds)

    def __reduce__(self) -> tuple[type["Film"], tuple[list[Scene], float]]:
        return Film, (self.scenes, self.milliseconds / MILLISECONDS)

    def __del__(self) -> None:
        """A film that nobody played is no mistake, so matplotlib's warning is left out."""

    def show(self, frame: int) -> list[Artist]:
        """Draw one frame on the figure."""
        self.ax.clear()
        render(self.scenes[frame], self.ax)
        return [self.ax]

    def gif(self) -> bytes:
        """Return the film as a GIF, whose frames share one palette so that no colour flickers."""
        frames = []
        for frame in range(len(self.scenes)):
            self.show(frame)
            buffer = BytesIO()
            dpi = PIXELS / max(self.figure.get_size_inches())
            self.figure.savefig(buffer, format="tiff", dpi=dpi)
            frames.append(Image.open(buffer).convert("RGB"))
        samples = np.vstack([np.asarray(frames[each]) for each in (0, len(frames) // 2, -1)])
        palette = Image.fromarray(samples).quantize(method=Image.Quantize.MAXCOVERAGE)
        first, *rest = (each.quantize(palette=palette, dither=Image.Dither.NONE) for each in frames)
        durations = [self.milliseconds] * len(rest) + [LAST_FRAME * self.milliseconds]
        buffer = BytesIO()
        first.save(buffer, "gif", save_all=True, append_images=rest, duration=durations, loop=0)
        return buffer.getvalue()

    def _repr_html_(self) -> str:
        address = f"data:image/gif;base64,{b64encode(self.gif()).decode()}"
        return f'<img alt="The rounds of a planner" src="{address}">'


def animate(
    graph: Drawable,
    solution: Result,
    *,
    path: Where = None,
    layout: LayoutChoice = None,
    title: str | None = None,
    labels: Labels | None = None,
    policy: bool = True,
    limits: Sequence[float] | None = None,
    width: float | None = None,
    seconds: float = 0.8,
) -> Film:
    """Show a planner's rounds one after another, on one colour scale.

    A frame has its round's values, and the actions that the round prefers. Of more than 120 rounds,
    all the first are shown and then ever fewer.

    Parameters
    ----------
    graph
        The graph that was solved.
    solution
        The result of a planner that was run with `trace=True`.
    path
        A .gif file to write.
    layout, title, labels, policy, limits, width
        As for `draw`.
    seconds
        How long each frame stays.

    Returns
    -------
    matplotlib.animation.FuncAnimation
        A notebook plays it, and its `save` writes whatever matplotlib has a writer for.

    Examples
    --------
    >>> import cayley, solvers
    >>> graph = cayley.gallery.gridworld().expand()
    >>> solution = solvers.value_iteration(graph, trace=True)
    >>> len(list(animate(graph, solution).new_frame_seq())) == len(solution.trace)
    True
    """
    check_graph(graph)
    check_size(graph)
    rounds = rounds_of(solution)
    if path is not None:
        format_of(path, FILM_FORMATS)
    pause = float(number(seconds, "seconds"))
    if pause < SHORTEST_FRAME:
        raise InputError(f"seconds must be at least {SHORTEST_FRAME}, not {seconds}.")
    choices = Choices(labels=labels, policy=policy, limits=limits)
    choices.check(has_solution=True)
    page = Page(width_in_points(width))
    shown = _sampled(
        len(rounds), int(np.clip(MOST_MARKS // len(graph), FEWEST_FRAMES, MOST_FRAMES))
    )
    titles = [stacked(checked_title(title), f"round {each}") for each in shown]
    diagram = diagram_of(graph)
    frames = contents(diagram, [rounds[each] for each in shown], choices)
    film = Film(compose(frames, placement(diagram, layout), page, titles), pause)
    if path is not None:
        with replacing(path) as draft:
            draft.write_bytes(film.gif())
    return film


def _sampled(count: int, most: int) -> list[int]:
    """Return at most `most` of 0 … count−1: all at first, then ever fewer, and the last."""
    if count <= most:
        return list(range(count))
    thinning = np.geomspace(most // 2, count - 1, most - most // 2).round().astype(int)
    return sorted({*range(most // 2), *thinning.tolist()})
