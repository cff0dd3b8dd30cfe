"""`cayley info`: what the group is, and how its graph grows."""

import math
from collections.abc import Hashable
from typing import Annotated

import numpy as np

import cayley
from cayley.cli.job import Job, plain, running
from cayley.cli.options import Json, Png, Settings, Source, Symmetry, option
from cayley.cli.terminal import describe, printable, show
from cayley.groups.base import Concrete, Group
from solvers.mdp.model import offsets
from solvers.support.errors import InputError, LimitError, listing

QUICK_COUNT = 50_000_000
"""Growth is counted unasked for up to this many states, which take a few seconds at most."""
MOST_LAYERS = 200
"""The growth of so many layers still fits on a screen."""
LAST_LAYERS = 9
"""Of more than `MOST_LAYERS`, the middle is left out and these are kept at the end."""
MOST_NAMES = 40
"""The most generators, relations or actions that are listed."""


def info(
    task: Source,
    settings: Settings = None,
    as_json: Json = False,
    png: Png = None,
    symmetry: Symmetry = False,
    growth: Annotated[bool, option("--growth", "Count the growth, however long it takes.")] = False,
) -> None:
    """Give the generators, order, growth and diameter."""
    with running(task, settings, as_json) as job:
        picture = job.picture(png)
        _report_group(job, job.task.group)
        if symmetry or picture:
            graph = job.graph(symmetry)
            _report_graph(job, graph)
            job.draw(picture, graph)
            return
        try:
            _report_states(job, count_all=growth)
        except LimitError as error:
            if growth or "radius" in job.bounds:
                raise
            if "order" not in job.fields:
                _report_order(job, None)
            if job.fields["order"] is None and job.fields.get("states") is None:
                raise
            job.say(f"Growth:   not counted. {describe(error)}")
        for field in "states", "actions", "edges", "growth", "diameter":
            job.fields.setdefault(field, None)


def _report_states(job: Job, count_all: bool) -> None:
    """Report from the graph if it is within the limit, and otherwise count without it."""
    from cayley.graph.listing import most_counted

    census = job.census()
    size = census.known_size
    radius = job.bounds.get("radius")
    if radius is not None or job.may_fit(size):
        try:
            _report_graph(job, job.graph(False))
            return
        except LimitError:
            if radius is None and not count_all:
                raise
    if menu := census.dynamics.fixed_menu:
        _report_actions(job, list(menu.actions))
    _report_order(job, census.space.size())
    if plain(size) not in (None, job.fields["order"], job.fields.get("index")):
        job.say(f"States:   {_size_text(size)}")
    job.say(states=plain(size))
    if count_all or radius is not None or (size or math.inf) <= QUICK_COUNT:
        growth = job.task.growth(**job.bounds)
        job.say(states=sum(growth))
        _report_growth(job, growth, complete=sum(growth) == size or len(growth) - 1 != radius)
    elif (size or math.inf) <= most_counted(census.reach):
        job.say("Growth:   not counted. Add --growth, or radius=4 for the first layers.")
    else:
        job.say("Growth:   too many states to count. Add radius=4 for the first layers.")


def _report_group(job: Job, group: Group) -> None:
    labels = group.generator_labels()
    spell = group.alphabet.spell
    relations = None
    if group.relations is not None:
        relations = [
            f"{spell(left)} = {spell(right)}" if right else spell(left)
            for left, right in group.relations
        ]
    job.say(
        name=group.name,
        generators={name: labels.get(name) for name in group.alphabet.names},
        relations=relations,
    )
    if group.name is None:  # Then the user has just typed all this.
        return
    generators = [f"{name} = {labels[name]}" if labels else name for name in group.alphabet.names]
    job.say(f"{printable(group.name)}, on {listing(map(printable, generators), MOST_NAMES)}")
    if relations is not None:
        job.say(f"Relations: {listing(map(printable, relations), MOST_NAMES) or 'none'}")


def _report_graph(job: Job, graph: "cayley.CayleyGraph") -> None:
    growth = graph.growth()
    sizes = graph.expansion.class_sizes
    starts = graph.dynamics.starts
    root_count = len(starts) if starts else 1  # Under "any" the search sets out from the origin.
    if sizes[: growth[0]].sum() != root_count:
        raise InputError("The start is not symmetric, so leave out --symmetry for the growth.")
    if graph.expansion.vertices.reduced:
        growth = np.add.reduceat(sizes, offsets(growth)[:-1]).tolist()
    orbit_size = graph.dynamics.space.size()
    if orbit_size is None and not graph.cut_short and graph.task.covers_the_group:
        orbit_size = sum(growth)
    edges = graph.number_of_edges()
    _report_actions(job, list(graph.expansion.actions))
    job.say(f"Edges:    {edges:,}", edges=edges)
    _report_order(job, orbit_size)
    _report_growth(job, growth, complete=not graph.cut_short)


def _report_actions(job: Job, actions: list[Hashable]) -> None:
    job.say(f"Actions:  {listing(map(show, actions), MOST_NAMES)}", actions=actions)


def _size_text(size: int | float | None) -> str:
    if size is None:
        return "not known"
    return "infinite" if size == math.inf else f"{size:,}"


def _report_order(job: Job, orbit_size: int | float | None) -> None:
    """Report the group's order and a subgroup's index. The generators reach `orbit_size` states."""
    group = job.task.group
    order = group.order()
    if order is None and not group.has_cosets and _acts_on_itself(group):
        order = orbit_size
    job.say(f"Order:    {_size_text(order)}", order=plain(order))
    if group.has_cosets:
        job.say(f"Index:    {_size_text(orbit_size)}", index=plain(orbit_size))


def _acts_on_itself(group: Group) -> bool:
    """Return whether the states are the elements, and not just things that the generators move."""
    from cayley.groups.matrices.group import Matrices

    return isinstance(group, Matrices) or not isinstance(group, Concrete)


def _report_growth(job: Job, growth: list[int], complete: bool) -> None:
    layers = list(map(str, growth))
    if len(layers) > MOST_LAYERS:
        layers[MOST_LAYERS - LAST_LAYERS - 1 : -LAST_LAYERS] = ["…"]
    job.say(f"Growth:   {' '.join(layers)}", growth=growth)
    farthest = len(growth) - 1
    if complete:
        job.say(f"Diameter: {farthest:,} (moves from the start)", diameter=farthest)
    else:
        job.say(f"Diameter: more than {farthest:,} (moves from the start)", diameter=None)
