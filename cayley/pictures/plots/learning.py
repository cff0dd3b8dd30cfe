"""Learning curves."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from cayley.graph.colors import palette
from cayley.pictures.canvas import chart, finish, legend, theme_of
from cayley.pictures.files import Where
from cayley.pictures.reading.links import LONGEST_CAPTION
from cayley.pictures.reading.overlay import check_result
from cayley.pictures.text import fitted, literal
from solvers.learning.estimate import Estimate
from solvers.mdp.model import AGENT
from solvers.mdp.result import Result
from solvers.support.errors import InputError, shorten, unknown
from solvers.support.numbers import Floats

__all__ = ["plot_learning"]

Runs: TypeAlias = Estimate | Sequence[Estimate]

BAND = (0.1, 0.5, 0.9)
"""The quantiles of the band's lower edge, of the curve and of the upper edge."""
BAND_OPACITY = 0.18
MOST_POINTS = 200
"""Returns and lengths are averaged over blocks of episodes, to at most so many points."""
UNEVEN = 10
"""Episodes are on a logarithmic scale if the checkpoints spread this much more than even ones."""
PER_EPISODE = {"returns": "return", "lengths": "steps in an episode"}


class Curve(NamedTuple):
    """What one run measured, and after how many episodes."""

    episodes: Floats
    heights: Floats


def plot_learning(
    runs: Runs | Mapping[str, Runs],
    exact: Result | None = None,
    *,
    state: Any = None,
    show: Literal["values", "returns", "lengths"] = "values",
    path: Where = None,
    ax: Axes | None = None,
    title: str | None = None,
) -> Figure:
    """Plot learning curves: the median of several runs, in a band that holds the middle 80%.

    Parameters
    ----------
    runs
        A learner's result, a list of them, or {name: either}. Values need `checkpoints=`.
    exact
        A planner's result. The curve is then the root-mean-square error over all the agent's
        states, in which a state that has not been visited counts at the learner's initial value.
    state
        Plot the estimate for this state. With neither this nor `exact`, it is that for the start.
    show
        "returns" or "lengths" plots those of the episodes, in place of values.
    path, ax, title
        As for `plot_values`.

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> import cayley, solvers
    >>> walk = cayley.gallery.random_walk().expand()
    >>> runs = solvers.repeat(solvers.mc_prediction, walk, runs=3, episodes=100, checkpoints=10)
    >>> plot_learning(runs, solvers.policy_evaluation(walk)).axes[0].get_ylabel()
    'root-mean-square error'
    """
    subject = _subject(show, exact, state)
    named = runs if isinstance(runs, Mapping) else {"median": runs}
    groups = [
        list(each) if isinstance(each, Sequence | Iterator) else [each] for each in named.values()
    ]
    ax = chart(ax)
    theme = theme_of(ax)
    handles: list[Any] = []
    captions = [fitted(name, LONGEST_CAPTION, 1) for name in named]
    for group, color in zip(groups, palette(len(groups)), strict=True):
        handles += _add_band(ax, [_curve(run, show, exact, state) for run in group], color)
    if any(len(group) > 1 for group in groups):
        handles.append(ax.fill_between([], [], color=theme.grey, alpha=BAND_OPACITY, lw=0))
        captions.append("middle 80% of runs")
    if exact is not None and state is None:
        ax.set_ylim(bottom=0)
    elif exact is not None:
        handles.append(ax.axhline(float(exact.value(state)), color=theme.ink, lw=1, ls="--"))
        captions.append("exact")
    ax.set_xlabel("episodes")
    ax.set_ylabel(subject, **literal(subject))
    if len(handles) > 1 or named is runs:
        legend(ax, handles, captions)
    return finish(ax, title, path)


def _subject(show: str, exact: Result | None, state: Any) -> str:
    """Return what the curves measure."""
    if show in PER_EPISODE:
        if exact is not None or state is not None:
            raise InputError(f"exact and state are for values, and this plot shows {show}.")
        return PER_EPISODE[show]
    if show != "values":
        raise unknown("thing to show", show, ["values", *PER_EPISODE])
    if exact is not None:
        check_result(exact)
    if state is not None:
        return f"value of {fitted(state, lines=1)}"
    return "value of the start" if exact is None else "root-mean-square error"


def _add_band(ax: Axes, curves: list[Curve], color: str) -> list[Any]:
    """Draw the median and the band. A run that stopped early keeps its last height."""
    if not curves:
        raise InputError("A learning curve needs at least one run.")
    episodes = max((curve.episodes for curve in curves), key=lambda each: each[-1])
    table = np.array([np.interp(episodes, *curve, left=np.nan) for curve in curves])
    table[np.isinf(table)] = np.nan
    known = ~np.isnan(table).all(axis=0)
    low, median, high = np.nanquantile(table[:, known], BAND, axis=0).reshape(len(BAND), -1)
    if len(curves) > 1:
        ax.fill_between(episodes[known], low, high, color=color, alpha=BAND_OPACITY, lw=0)
    if episodes[-1] > UNEVEN * len(episodes) * max(1, episodes[0]):
        ax.set_xscale("log")
    return ax.plot(episodes[known], median, color=color, lw=2, marker="o" * (len(median) == 1))


def _curve(run: object, show: str, exact: Result | None, state: Any) -> Curve:
    if not isinstance(run, Estimate):
        raise InputError(f"A learning curve needs learners' results, not {shorten(repr(run))}.")
    if show == "values" and not run.checkpoints:
        raise InputError(
            'This run kept no values. Give the learner checkpoints=, or show="returns".'
        )
    if show in PER_EPISODE:
        return _by_episode(run, run.returns if show == "returns" else run.lengths)
    episodes = np.array([each.episodes for each in run.checkpoints], float)
    if state is None and exact is None:
        return Curve(episodes, np.array([each.start_value for each in run.checkpoints], float))
    # A run that has no graph meets more states as it goes.
    table = np.full((len(episodes), len(run.values) + 1), np.nan)
    for row, checkpoint in zip(table, run.checkpoints, strict=True):
        row[: len(checkpoint.values)] = checkpoint.values
    if state is None and exact is not None:
        return Curve(episodes, _errors(run, table[:, :-1], exact))
    return Curve(episodes, table[:, min(run.states.index(state), len(run.values))])


def _errors(run: Estimate, table: Floats, exact: Result) -> Floats:
    """Return the root-mean-square error of each row of estimates."""
    truth = exact.values.astype(float)
    counted = np.isfinite(truth)
    if exact.model is not None:
        counted &= exact.model.turn[: len(truth)] == AGENT
    places = list(range(table.shape[1]))
    if run.states is not exact.states:
        try:
            places = [exact.states.index(run.states.element(index)) for index in places]
        except InputError as error:
            raise InputError(f"exact is the solution of another task. {error}") from None
    estimates = np.where(np.isnan(table), run.initial_value, table)
    met = ((estimates - truth[places])[:, counted[places]] ** 2).sum(axis=1)
    # With symmetry on one side only, a class of the one is many states of the other.
    sizes = np.ones(len(truth))
    if exact.model is not None and not run.states.reduced:
        sizes = exact.model.class_sizes[: len(truth)].astype(float)
    unmet = (sizes - np.bincount(places, minlength=len(truth)))[counted]
    total = met + unmet @ (run.initial_value - truth[counted]) ** 2
    errors: Floats = np.sqrt(total / sizes[counted].sum())
    return errors


def _by_episode(run: Estimate, records: Floats) -> Curve:
    """Return the means of a run's records, each of which may already be that of a block."""
    firsts = np.arange(0, len(records), math.ceil(len(records) / MOST_POINTS))
    ends = np.append(firsts[1:], len(records))
    means = np.add.reduceat(records, firsts) / (ends - firsts)
    return Curve(np.minimum(ends * run.block_size, run.episodes).astype(float), means)
