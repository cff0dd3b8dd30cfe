"""Reading values and standard errors off the loop's tables. NaN means unknown."""

import numpy as np

from solvers.learning.modelled import direct_starts
from solvers.learning.tables import MC_PREDICTION, TD, Records, Tables
from solvers.mdp.model import TERMINAL
from solvers.support.numbers import Floats


def in_use(tables: Tables) -> Tables:
    """Return views of the tables without their spare room."""
    nodes, cells, agents = tables.run[["nodes", "cells", "agents"]].item()
    return tables._replace(
        nodes=tables.nodes[:nodes],
        agents=tables.agents[:agents],
        cells=tables.cells[:cells],
        sums=tables.sums[:cells],
    )


def own_cells(tables: Tables) -> Records:
    """Return the cell of each of the agent's states, which follows those of its actions."""
    return tables.nodes["cell"][tables.agents] + tables.nodes["count"][tables.agents]  # type: ignore[no-any-return]


def cell_values(tables: Tables) -> Floats:
    """Return each cell's estimate."""
    if tables.run["rule"][0] == MC_PREDICTION:
        sums = tables.sums
        return sums["centre"] + sums["x"] / np.where(sums["y"] > 0, sums["y"], np.nan)  # type: ignore[no-any-return]
    return np.where(tables.cells["visits"] > 0, tables.cells["value"], np.nan)


def cell_errors(tables: Tables) -> Floats:
    """Return the standard error of each cell's ratio Σx / Σy, by the delta method.

    It is infinite where the sample cannot show it, and unknown for a rule that bootstraps.
    """
    sums = tables.sums
    if not len(sums):
        return np.full(len(tables.cells), np.nan)
    with np.errstate(all="ignore"):
        mean = sums["x"] / sums["y"]
        squares = np.maximum(sums["xx"] - 2 * mean * sums["xy"] + mean**2 * sums["yy"], 0)
        # Bessel's correction, for the effective number of episodes (Σy)² / Σy².
        spread = sums["y"] ** 2 - sums["yy"]
        errors = np.where((sums["hits"] > 1) & (spread > 0), np.sqrt(squares / spread), np.inf)
    if tables.run["rule"][0] == MC_PREDICTION:
        # Importance weights average 1. Far less shows that the weightiest episodes are unseen.
        missing = tables.cells["visits"][: len(sums)] - sums["y"]
        errors[missing > 5 * np.sqrt(sums["yy"])] = np.inf
    return np.where(sums["y"] > 0, errors, np.nan)


def node_values(tables: Tables) -> Floats:
    """Return each node's value: in control, that of its best tried action, softened."""
    rule, soft = tables.run[["rule", "soft"]].item()
    cells, own = cell_values(tables), own_cells(tables)
    if rule in (MC_PREDICTION, TD):
        return _by_node(tables, cells[own])
    cells[own] = np.nan
    values = by_agent(tables, np.fmax, cells)
    if soft:
        tried = by_agent(tables, np.add, np.isfinite(cells).astype(float))
        mean = by_agent(tables, np.add, np.nan_to_num(cells)) / np.maximum(tried, 1)
        values += soft * (mean - values)
    return _by_node(tables, values)


def node_errors(tables: Tables) -> Floats:
    """Return the standard error of each node's value."""
    errors, own = cell_errors(tables), own_cells(tables)
    if tables.run["rule"][0] == MC_PREDICTION or tables.run["soft"][0]:
        return _by_node(tables, errors[own])
    best = np.where(regrets(tables)[0] == 0, errors, np.nan)
    return _by_node(tables, by_agent(tables, np.fmax, best))


def regrets(tables: Tables) -> tuple[Floats, Floats]:
    """Return by cell how far an action falls short of its state's best, and that best value."""
    cells = cell_values(tables)
    cells[own_cells(tables)] = np.nan
    sizes = tables.nodes["count"][tables.agents] + 1
    best = np.append(np.nan, np.repeat(by_agent(tables, np.fmax, cells), sizes))
    return best - cells, best


def start_value(tables: Tables, values: Floats) -> tuple[float, float]:
    """Return the start's value given the nodes', and the variance due to sampling the start."""
    if tables.run["rule"][0] == MC_PREDICTION:
        return float(cell_values(tables._replace(sums=tables.sums[:1]))[0]), 0.0
    nodes, shares, rewards, squares = _openings(tables)
    mean = float(shares @ (rewards + values[nodes]))
    if squares is None:
        return mean, 0.0
    squares += float(shares @ (values[nodes] * (2 * rewards + values[nodes])))
    return mean, max(squares - mean * mean, 0.0) / int(tables.run["episodes"][0])


def start_error(tables: Tables, values: Floats, errors: Floats) -> float:
    """Return the standard error of `start_value`."""
    if tables.run["rule"][0] == MC_PREDICTION:
        return float(cell_errors(tables._replace(sums=tables.sums[:1]))[0])
    nodes, shares, _, _ = _openings(tables)
    return float(np.sqrt(np.sum((shares * errors[nodes]) ** 2) + start_value(tables, values)[1]))


def by_agent(tables: Tables, combine: np.ufunc, cells: Floats) -> Floats:
    """Return `combine` over the cells of each of the agent's states."""
    return combine.reduceat(cells, tables.nodes["cell"][tables.agents])


def _by_node(tables: Tables, of_agents: Floats) -> Floats:
    result = np.where(tables.nodes["turn"] == TERMINAL, 0.0, np.nan)
    result[tables.agents] = of_agents
    return result


def _openings(tables: Tables) -> tuple[Records, Floats, Floats, float | None]:
    """Return where the agent begins, how often, the mean reward before that, and its mean square.

    The last is None where the shares are the model's own and not counted.
    """
    run, nodes = tables.run[0], tables.nodes
    if (starts := direct_starts(tables)) is not None:
        begun = nodes[starts["slot"]]
        visits = tables.cells["visits"][(begun["cell"] + begun["count"])[begun["count"] > 0]]
        if visits.all():
            return starts["slot"], starts["chance"], starts["reward"], None
    opened = np.flatnonzero(nodes["opened"])
    counts, episodes = nodes["opened"][opened], run["episodes"]
    rewards = nodes["opening"][opened] / counts
    return opened, counts / episodes, rewards, run["opening_squares"] / episodes
