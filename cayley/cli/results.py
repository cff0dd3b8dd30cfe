"""Reporting a result: a table of states, a summary by distance, or JSON."""

from __future__ import annotations

import decimal
import math
from collections.abc import Callable
from itertools import islice, pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from cayley.cli.job import Entries, Job, plain
from cayley.cli.terminal import count, show, table
from solvers.mdp.model import AGENT, TERMINAL, offsets
from solvers.mdp.states import Classes
from solvers.support.errors import InputError, listing
from solvers.support.progress import report

if TYPE_CHECKING:
    from cayley.graph.cayley_graph import CayleyGraph
    from solvers.mdp.result import Result

MOST_ROWS = 200
"""Past this many of the agent's states, a summary takes the place of the table."""
MOST_LAYERS = 25
STRETCH = 20_000
ROUND_UP = decimal.Context(prec=1, rounding=decimal.ROUND_UP)


def plan(
    job: Job,
    planner: Callable[[CayleyGraph], Any],
    symmetry: bool,
    every: bool,
    route: str | None,
    png: Path | None,
    csv: Path | None,
) -> None:
    """Expand the task, run a planner on it and report the solution."""
    job.need_rewards()
    picture, sheet, graph = job.picture(png), job.draft(csv), job.graph(symmetry)
    if route is not None:
        graph.vertex(route)  # A slip in typing should not wait for the solution.
    solution = planner(graph)
    report_values(job, solution, graph, every)
    bound = float(solution.error_bound)
    within = f" (error at most {float(ROUND_UP.create_decimal(bound)):g})" if bound else ""
    job.say(
        f"Start value: {show(solution.start_value)}{within}",
        start_value=plain(solution.start_value),
        error_bound=bound,
        method=solution.method,
    )
    deliver(job, graph, solution, route, picture, sheet)


def report_values(
    job: Job, result: Result, graph: CayleyGraph | None, every: bool, title: str = "value"
) -> None:
    """Report the value and action of each state."""
    if job.as_json:
        job.say(**_by_label(result, graph))
        return
    listed = np.arange(len(result.values))
    if graph is not None and not every:
        turn = graph.model.turn
        ends = (turn == TERMINAL) & (np.count_nonzero(turn == TERMINAL) <= 10)
        listed = np.flatnonzero((turn == AGENT) | ends)
    if every or len(listed) <= MOST_ROWS + 10:
        job.say(f"\n{_by_state(result, graph, listed.tolist(), title)}\n")
    elif graph is not None:
        job.say(f"\n{_by_distance(result, graph, title)}\n\nAdd --all or --json for each state.")


def deliver(
    job: Job,
    graph: CayleyGraph | None,
    result: Result,
    route: str | None,
    picture: Path | None,
    sheet: Path | None,
) -> None:
    """Report the moves from the state `route` to a finish, and write the files."""
    if route is not None:
        value, path = result.value(route), result.path(route)
        job.say(
            f"From {show(route)}: value {show(value)}, {count(len(path), 'move')}\n"
            f"  {' '.join(map(show, path))}".rstrip(),
            path=path,
            path_value=plain(value),
        )
    if graph is not None:
        job.draw(picture, graph, result, route=route)
    if sheet:
        result.to_csv(sheet)


def report_shape(job: Job, graph: CayleyGraph) -> None:
    """Report the order of the group, and the growth and diameter of the graph."""
    order, growth, sizes = graph.dynamics.space.size(), graph.growth(), _sizes(graph)
    if sizes[: growth[0]].sum() != len(graph.dynamics.starts or [0]):
        raise InputError("The start is not symmetric, so the growth needs the graph unreduced.")
    if isinstance(graph.model.states, Classes):
        growth = np.add.reduceat(sizes, offsets(growth)[:-1]).tolist()
    if order is None and not graph.cut_short and graph.task.covers_the_group:
        order = sum(growth)
    diameter = None if graph.cut_short else len(growth) - 1
    actions, edges = graph.model.actions, graph.number_of_edges()
    layers = map(str, growth if len(growth) <= 200 else [*growth[:190], "…", *growth[-9:]])
    beyond = f"more than {len(growth) - 1}"
    job.say(
        f"Actions:  {listing(map(show, actions), 40)}\n"
        f"Edges:    {edges:,}\n"
        f"Order:    {'infinite' if order == math.inf else show(order) or 'not known'}\n"
        f"Growth:   {' '.join(layers)}\n"
        f"Diameter: {beyond if diameter is None else show(diameter)} (moves from the start)",
        actions=list(actions),
        edges=edges,
        order=plain(order),
        growth=growth,
        diameter=diameter,
    )


def _by_label(result: Result, graph: CayleyGraph | None) -> dict[str, Any]:
    """Return the values of all states, and the actions at the agent's that have a value."""
    total, rows = len(result.values), enumerate(result.rows())
    agents = [True] * total if graph is None else (graph.model.turn == AGENT).data
    # The user's own objects may share a text. Other labels differ, and are too many to keep.
    seen = set[str]() if graph is None or graph.dynamics.space.text_states else None
    found = {"values": Entries(), "policy": Entries()}
    for done in range(0, total, STRETCH):
        values, policy = {}, {}
        for index, row in islice(rows, STRETCH):
            label = row["state"]
            if seen is not None:
                label = f"{label} #{index}" if label in seen else label
                seen.add(label)
            values[label] = value = plain(row["value"])
            if agents[index] and value is not None and row["action"] is not None:
                policy[label] = row["action"]
        found["values"].add(values)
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
        ties = [show(each) for each in result.best_actions_at(index) if each != row["action"]]
        row["ties"] = " ".join(ties if len(ties) <= 8 else [*ties[:8], "…"])
        if "standard_error" in row:
            row["standard_error"] = float(f"{row['standard_error']:.2g}")
        if row["value"] != row["value"] or title != "value":
            row |= {"action": None, "ties": ""}
    heads = {"state": "state", "value": title, "standard_error": "standard error"}
    heads |= {"visits": "visits", "action": "best action", "ties": "ties"}
    columns = [key for key in heads if any(row.get(key) not in (None, "") for row in rows)]
    return table([heads[key] for key in columns], ([*map(row.get, columns)] for row in rows))


def _by_distance(result: Result, graph: CayleyGraph, title: str) -> str:
    first, layers = offsets(graph.growth()), len(graph.growth())
    rows, sizes = [], _sizes(graph)
    for near, far in pairwise([*range(0, layers, -(-layers // MOST_LAYERS)), layers]):
        values = result.values[first[near] : first[far]].astype(float)
        known = ~np.isnan(values)
        if known.any():
            values, weights = values[known], sizes[first[near] : first[far]][known]
            with np.errstate(invalid="ignore"):
                mean = float(values @ (weights / weights.sum()).astype(float))
            span = f"{near}" if far == near + 1 else f"{near}–{far - 1}"
            rows.append((span, int(weights.sum()), float(values.min()), mean, float(values.max())))
    return table(["distance", "states", f"least {title}", "mean", "greatest"], rows)


def _sizes(graph: CayleyGraph) -> Any:
    """Return how many states each vertex stands for."""
    states = graph.model.states
    return states.sizes if isinstance(states, Classes) else np.broadcast_to(1, len(graph))
