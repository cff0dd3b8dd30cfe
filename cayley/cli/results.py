"""Reporting a result: a table of states, a summary by distance, or JSON."""

from __future__ import annotations

import decimal
import math
from collections.abc import Hashable
from itertools import islice, pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from cayley.cli.job import Entries, Job, plain
from cayley.cli.terminal import count, show, table
from solvers.mdp.model import AGENT, TERMINAL, offsets
from solvers.support.progress import report

if TYPE_CHECKING:
    from cayley.graph.cayley_graph import CayleyGraph
    from solvers import Result, Solution

MOST_ROWS = 200
"""Past this many of the agent's states, a summary takes the place of the table."""
MOST_ENDS = 10
"""Terminal states are listed too, if they are this few."""
MOST_LAYERS = 25
"""The rows of a summary: about a screen."""
MOST_TIES = 8
"""More equally good actions would not fit on a line."""
STRETCH = 20_000
"""States that are turned into JSON at a time."""
ROUND_UP = decimal.Context(prec=1, rounding=decimal.ROUND_UP)
"""A bound on the error is shown to one digit, and must still be a bound."""


def report_solution(job: Job, solution: Solution, graph: CayleyGraph | None, every: bool) -> None:
    """Report a planner's values, and how far they can be from the truth."""
    report_values(job, solution, graph, every)
    bound = float(solution.error_bound)
    within = f" (error at most {float(ROUND_UP.create_decimal(bound)):g})" if bound else ""
    job.say(
        f"Start value: {show(solution.start_value)}{within}",
        start_value=plain(solution.start_value),
        error_bound=bound,
        method=solution.method,
    )


def advise_average(job: Job, solution: Solution) -> None:
    """Say how to ask for a finite answer, if the start's value is infinite."""
    if abs(solution.start_value) == math.inf:
        job.say("The total is infinite. For the reward a step, add --criterion average.")


def report_values(
    job: Job, result: Result, graph: CayleyGraph | None, every: bool, title: str = "value"
) -> None:
    """Report the value and action of each state."""
    if job.as_json:
        job.fields |= by_label(result, graph)
        return
    listed = np.arange(len(result.values))
    if graph is not None and not every:
        shown = graph.expansion.turn == AGENT
        ends = graph.expansion.turn == TERMINAL
        if np.count_nonzero(ends) <= MOST_ENDS:
            shown |= ends
        listed = np.flatnonzero(shown)
    if every or len(listed) <= MOST_ROWS + MOST_ENDS:
        job.say(f"\n{_by_state(result, graph, listed.tolist(), title)}\n")
    elif graph is not None:
        job.say(f"\n{_by_distance(result, graph, title)}\n\nAdd --all or --json for each state.")
    else:
        job.say("Add --all or --json for each state.")


def report_path(job: Job, start: str, value: Any, path: list[Hashable]) -> None:
    """Report the moves from one state."""
    job.say(
        f"From {show(start)}: value {show(value)}, {count(len(path), 'move')}\n"
        f"  {' '.join(map(show, path))}".rstrip(),
        path=path,
        path_value=plain(value),
    )


def deliver(
    job: Job,
    graph: CayleyGraph | None,
    result: Result,
    start: str | None,
    picture: Path | None,
    sheet: Path | None,
) -> None:
    """Report the moves from `start` to a finish, and write the files."""
    if start is not None:
        report_path(job, start, result.value(start), result.path(start))
    if graph is not None:
        job.draw(picture, graph, result, route=start)
    if sheet:
        result.to_csv(sheet)


def by_label(
    result: Result, graph: CayleyGraph | None, with_policy: bool = True
) -> dict[str, Entries]:
    """Return the values of all states, and the actions at the agent's that have a value."""
    total = len(result.values)
    rows = enumerate(result.rows())
    is_agents = [True] * total if graph is None else (graph.expansion.turn == AGENT).data
    # The user's own objects may share a text. Other labels differ, and are too many to keep.
    may_clash = graph is None or graph.dynamics.space.text_states
    seen: set[str] = set()
    found = {"values": Entries(), "policy": Entries()}
    for done in range(0, total, STRETCH):
        values = {}
        policy = {}
        for index, row in islice(rows, STRETCH):
            label = row["state"]
            if may_clash:
                if label in seen:
                    label = f"{label} #{index}"
                seen.add(label)
            values[label] = plain(row["value"])
            if is_agents[index] and values[label] is not None and row["action"] is not None:
                policy[label] = row["action"]
        found["values"].add(values)
        if with_policy:
            found["policy"].add(policy)
        report("Writing", done, total)
    return found


def _by_state(result: Result, graph: CayleyGraph | None, listed: list[int], title: str) -> str:
    if graph is not None:  # Named states come first, in the user's own order.
        places = {name: place for place, name in enumerate(graph.task.names)}
        listed.sort(key=lambda index: places.get(graph.named.get(index, ""), len(places)))
    wanted = set(listed)
    found = {index: row for index, row in enumerate(result.rows()) if index in wanted}
    rows: list[dict[str, Any]] = [found[index] for index in listed]
    for index, row in zip(listed, rows, strict=True):
        if "standard_error" in row:
            row["standard_error"] = float(f"{row['standard_error']:.2g}")
        if title == "value" and plain(row["value"]) is not None:
            row["ties"] = _ties(result.best_actions_at(index), row["action"])
        else:
            row["action"] = None
    heads = {
        "state": "state",
        "value": title,
        "bias": "bias",
        "standard_error": "standard error",
        "visits": "visits",
        "action": "best action",
        "ties": "ties",
    }
    columns = [key for key in heads if any(row.get(key) not in (None, "") for row in rows)]
    return table([heads[key] for key in columns], ([*map(row.get, columns)] for row in rows))


def _ties(best: list[Hashable], chosen: Hashable) -> str:
    ties = [show(action) for action in best if action != chosen]
    if len(ties) > MOST_TIES:
        ties[MOST_TIES:] = ["…"]
    return " ".join(ties)


def _by_distance(result: Result, graph: CayleyGraph, title: str) -> str:
    first = offsets(graph.growth())
    layers = len(first) - 1
    cuts = [*range(0, layers, math.ceil(layers / MOST_LAYERS)), layers]
    rows = []
    for near, far in pairwise(cuts):
        vertices = slice(first[near], first[far])
        values = result.values[vertices].astype(float)
        known = ~np.isnan(values)
        if not known.any():
            continue
        values = values[known]
        sizes = graph.expansion.class_sizes[vertices][known]
        with np.errstate(invalid="ignore"):
            mean = float(values @ (sizes / sizes.sum()).astype(float))
        span = f"{near}" if far == near + 1 else f"{near}–{far - 1}"
        rows.append((span, int(sizes.sum()), float(values.min()), mean, float(values.max())))
    return table(["distance", "states", f"least {title}", "mean", "greatest"], rows)
