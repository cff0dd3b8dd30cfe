"""How heavy, how pale and how headed each line is."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from cayley.pictures.colors import ROUTE, Theme, mixed, rgba
from cayley.pictures.reading.links import Head, Link
from cayley.pictures.reading.overlay import Emphasis
from cayley.pictures.scene.curves import Courses
from cayley.pictures.scene.marks import COARSE_TRACK, MANY_LINES, Lines
from solvers.support.numbers import Floats

WIDTHS = np.array([1, 0.8, 1.15, 1.9])
HEADS = np.array([1, 0.8, 1.1, 1.4])
"""By emphasis: the width of a line and the length of its head, against a plain one's."""
LEAST_HEAD, HEAD_PER_WEIGHT, LONGEST_HEAD = 2.2, 4.2, 0.6
"""A head's length is so many points and so many weights, and at most this share of its line."""
SMALLEST_HEAD = 2.2
"""In points. A smaller head would only blot its line."""
PASSED_OVER = 0.62
"""How far towards the paper an arrow is taken when the policy passes it over."""
CLASS_LINE = 0.53
"""The share of ink in a line of a reduced graph that the policy does not take."""
INKED, FEW_LINES, FAINTEST = 0.2, 100, 0.02
"""More than so many lines fade if they would cover more than this share of the page."""
ROUTE_MARGIN, ROUTE_WIDTHS = 3, 3.2
"""The route's glow is so many points, and so many times its line, wide."""


def weights_for(spacings: Floats) -> Floats:
    """Return the width of plain lines between vertices that are so far apart."""
    return np.clip(0.27 * np.sqrt(spacings) - 0.2, 0.3, 2.4)  # In points, and fitted by eye.


def styled(links: Sequence[Link], courses: Courses, weights: Floats, theme: Theme) -> Lines:
    """Return the lines of `links`, where `weights` has the plain width of each link."""
    drawn = [links[link] for link in courses.link.tolist()]
    weights = weights[courses.link]
    emphases = np.array([link.emphasis for link in drawn], int)
    uncolored = [theme.tint(CLASS_LINE)] * Emphasis.TIED + [theme.ink] * 2
    colors = [uncolored[link.emphasis] if link.color is None else link.color for link in drawn]
    paleness = PASSED_OVER * (emphases == Emphasis.PASSED)
    tracks = courses.curves.tracks(COARSE_TRACK)
    lengths = np.linalg.norm(np.diff(tracks, axis=1), axis=2).sum(axis=1)
    head_lengths = (LEAST_HEAD + HEAD_PER_WEIGHT * weights) * HEADS[emphases]
    head_lengths = np.minimum(head_lengths, LONGEST_HEAD * lengths)
    heads = np.array([link.head for link in drawn], int)
    heads[head_lengths < SMALLEST_HEAD] = Head.NONE
    lines = Lines(
        curves=courses.curves,
        ends=np.array([link[:2] for link in drawn], int).reshape(-1, 2),
        attached=courses.attached,
        moves=[link.move for link in drawn],
        emphases=emphases,
        heads=heads,
        head_lengths=head_lengths,
        colors=mixed(rgba(colors, "An action's"), theme.paper, paleness),
        widths=weights * WIDTHS[emphases],
        dashed=emphases == Emphasis.TIED,
        behind=np.zeros(len(drawn), bool),
    )
    if len(lines) > FEW_LINES:
        _fade(lines, lengths, np.ptp(tracks, axis=(0, 1)).max() ** 2)
    return lines


def glow(lines: Lines) -> Lines:
    """Return the highlight that goes under these lines."""
    return replace(
        lines,
        heads=np.full(len(lines), Head.NONE),
        colors=rgba([ROUTE] * len(lines), "The route's"),
        widths=ROUTE_MARGIN + ROUTE_WIDTHS * lines.widths,
        dashed=np.zeros(len(lines), bool),
    )


def _fade(lines: Lines, lengths: Floats, area: float) -> None:
    """Where there is too much ink for the page, give each line the same: long ones are faint."""
    if lengths @ lines.widths <= INKED * area:
        return
    chosen = lines.emphases == Emphasis.CHOSEN
    share = INKED
    if len(lines) > MANY_LINES:
        share /= 2
        lines.heads[~chosen] = Head.NONE
    wanted = np.where(chosen, lines.widths[chosen].sum(), lines.widths.sum()) * lengths
    lines.colors[:, -1] *= np.clip(share * area / (wanted + 1), FAINTEST, 1)
