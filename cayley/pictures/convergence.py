"""Plots of how an answer is approached: by episode, by round and by step."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from cayley.graph.colors import palette
from cayley.pictures.canvas import GREY, INK, Shades, Where, chart, finish, legend
from cayley.pictures.overlay import check_result
from cayley.pictures.tables import cells, color_bar, name_ticks, state_names
from cayley.pictures.text import fitted, numerals
from solvers.mdp.model import AGENT
from solvers.mdp.result import Result
from solvers.support.errors import InputError
from solvers.support.numbers import Floats

__all__ = ["plot_learning", "plot_mixing", "plot_rounds"]

MOST_COLUMNS = 30


def plot_learning(
    runs: Any,
    exact: Result | None = None,
    *,
    state: Any = None,
    path: Where = None,
    ax: Axes | None = None,
    title: str | None = None,
) -> Figure:
    """Plot learning curves: the median of several runs, in a band that holds the middle 80%.

    `runs` is a learner's result with checkpoints, a list of them, or {name: either}. Given the
    `exact` result, the curve is the root-mean-square error over the agent's states that have an
    estimate. With `state`, or with no `exact`, it is the estimate for that state or the start.

    Examples
    --------
    >>> import cayley, solvers
    >>> walk = cayley.gallery.random_walk().expand()
    >>> runs = solvers.repeat(solvers.mc_prediction, walk, runs=3, episodes=100, checkpoints=10)
    >>> plot_learning(runs, solvers.policy_evaluation(walk)).axes[0].get_ylabel()
    'root-mean-square error'
    """
    named = runs if isinstance(runs, Mapping) else {"median": runs}
    errors = exact is not None and state is None
    if exact is not None:
        check_result(exact)
    ax, captions, band = chart(ax), [], None
    handles: list[Any] = []
    for (name, group), color in zip(named.items(), palette(len(named)), strict=True):
        group = list(group) if isinstance(group, Sequence) else [group]
        marks = {tuple(each.episodes for each in getattr(run, "checkpoints", ())) for run in group}
        if len(marks) != 1 or not (episodes := marks.pop()):
            raise InputError(
                "A learning curve needs learners' results that have the same checkpoints. "
                "Give each run the same episodes= and checkpoints=."
            )
        curves = np.ma.masked_invalid([_curve(run, exact, state) for run in group])
        known = ~np.ma.getmaskarray(curves).all(axis=0)
        levels = np.nanquantile(curves.filled(np.nan)[:, known], [0.1, 0.5, 0.9], axis=0)
        x, (low, median, high) = np.array(episodes)[known], levels.reshape(3, -1)
        handles += ax.plot(x, median, color=color, lw=2, marker="o" if len(x) == 1 else "")
        captions.append(fitted(name, 48, 1))
        if len(group) > 1:
            band = ax.fill_between(x, low, high, color=color, alpha=0.18, lw=0)
        if episodes[-1] > 10 * len(episodes) * max(1, episodes[0]):
            ax.set_xscale("log")
    if band is not None:
        handles.append(ax.fill_between([], [], color=GREY, alpha=0.25, lw=0))
        captions.append("middle 80% of runs")
    if exact is not None and not errors:
        handles.append(ax.axhline(float(exact.value(state)), color=INK, lw=1, ls="--"))
        captions.append("exact")
    if errors:
        ax.set_ylim(bottom=0)
    subject = "the start" if state is None else fitted(state, lines=1)
    ax.set_xlabel("episodes")
    ax.set_ylabel("root-mean-square error" if errors else f"value of {subject}", parse_math=False)
    if len(handles) > 1 or isinstance(runs, Mapping):
        legend(ax, handles, captions)
    return finish(ax, title, path)


def _curve(run: Any, exact: Result | None, state: Any) -> Floats:
    if state is None and exact is None:
        return np.array([each.start_value for each in run.checkpoints])
    table = np.array([each.values for each in run.checkpoints])
    if state is not None or exact is None:
        index = run.states.index(state)
        return table[:, index] if index < table.shape[1] else np.full(len(table), np.nan)
    places = np.arange(table.shape[1])
    if run.states is not exact.states:
        places = np.array([exact.states.index(run.states.element(index)) for index in places])
    counted = exact.model.turn[places] == AGENT if exact.model else slice(None)
    squares = np.ma.masked_invalid((table - exact.values[places].astype(float))[:, counted] ** 2)
    rms: Floats = np.sqrt(squares.mean(axis=1).filled(np.nan))
    return rms


def plot_rounds(
    solution: Result,
    *,
    states: Sequence[Any] | None = None,
    path: Where = None,
    ax: Axes | None = None,
    title: str | None = None,
) -> Figure:
    """Show a planner's rounds as a table, with the value and policy of a state in each cell.

    `solution` must come from a planner with `trace=True`. The columns are `states`, by default
    the agent's in the order of their labels. Large tables have colours and no text.

    Examples
    --------
    >>> import cayley, solvers
    >>> walk = cayley.gallery.random_walk().expand()
    >>> figure = plot_rounds(solvers.policy_iteration(walk, "uniform", trace=True, exact=True))
    >>> figure.axes[0].texts[0].get_text().split()
    ['1/6', 'uniform']
    """
    trace = getattr(solution, "trace", None)
    if not trace or solution.model is None:
        raise InputError("This result has no rounds. Run the planner with trace=True.")
    if states is None:
        columns = np.flatnonzero(solution.model.turn == AGENT).tolist()
        if len(columns) <= MOST_COLUMNS:
            columns.sort(key=lambda index: (len(label := solution.states.label(index)), label))
    else:
        columns = [solution.states.index(state) for state in states]
    if not columns:
        raise InputError("There are no states to show.")
    values = np.array([each.values[columns] for each in trace])
    shades, texts = Shades(values.astype(float)), None
    if max(values.shape) <= MOST_COLUMNS:
        policies = [_policy_text(each.policy[index]) for each in trace for index in columns]
        written = zip(numerals(values.ravel().tolist()), policies, strict=True)
        texts = np.reshape(
            [f"{value}\n{policy}".strip() for value, policy in written], values.shape
        )
    ax = chart(ax, np.clip(2 + len(columns), 5, 14), np.clip(1.2 + 0.65 * len(trace), 2.5, 9))
    cells(ax, np.arange(len(columns)), np.arange(len(trace)), shades.fills, texts)
    ax.invert_yaxis()
    ax.set(xlabel="state", ylabel="round")
    if len(columns) <= MOST_COLUMNS:
        name_ticks(ax, state_names(solution, columns))
    color_bar(ax, shades)
    return finish(ax, title, path)


def _policy_text(shares: Mapping[Any, Any]) -> str:
    likeliest = [action for action, share in shares.items() if share == max(shares.values())]
    if len(likeliest) > 1:
        return "uniform" if len(likeliest) == len(shares) else "mixed"
    return fitted(likeliest[0], 14, 1) if likeliest else ""


def plot_mixing(
    distances: Sequence[Any] | Floats | Mapping[str, Sequence[Any]],
    *,
    distance: float | None = 1 / 4,
    path: Where = None,
    ax: Axes | None = None,
    title: str | None = None,
) -> Figure:
    """Plot total-variation distance by step, from step 0, for one walk or for {name: distances}.

    The first step at which a walk is within `distance`, its mixing time, is marked.

    Examples
    --------
    >>> [text.get_text() for text in plot_mixing([0.9, 0.5, 0.2, 0.1]).axes[0].texts]
    ['step 2']
    """
    named = distances if isinstance(distances, Mapping) else {"": distances}
    ax, handles, captions = chart(ax), [], []
    for (name, each), color in zip(named.items(), palette(len(named)), strict=True):
        curve = np.array(each, float)
        if curve.ndim != 1 or not len(curve):
            raise InputError("distances must be a list with one number for each step.")
        handles += ax.plot(curve, color=color, lw=2, marker="o" if len(curve) <= 40 else "", ms=4)
        captions.append(fitted(name, 48, 1))
        if distance is not None and (curve <= distance).any():
            step = int((curve <= distance).argmax())
            ax.plot([step, step], [0, curve[step]], color=color, lw=1, ls=":")
            ax.plot(step, curve[step], "o", color=color, mfc="white", ms=7, mew=2)
            captions[-1] += f", mixed at step {step:,}"
            if not isinstance(distances, Mapping):  # Among several curves, it would cross one.
                spot = (step, float(distance))
                ax.annotate(f"step {step:,}", spot, (5, 6), textcoords="offset points", color=color)
    if distance is not None:
        ax.axhline(float(distance), color=GREY, lw=1, ls="--", zorder=0)
    ax.set(xlabel="step", ylabel="total-variation distance", ylim=(0, 1.03))
    ax.set_xlim(left=0)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, steps=[1, 2, 5, 10]))
    if isinstance(distances, Mapping):
        legend(ax, handles, captions)
    return finish(ax, title, path)
