"""The steps from which a page that is clicked on makes up a state's route."""

from typing import TypeAlias

from cayley.orbits.query import reachable
from cayley.pictures.reading.diagram import Diagram
from cayley.pictures.reading.overlay import Overlay
from solvers.mdp.model import AGENT, CHANCE

Way: TypeAlias = tuple[int, str]
"""A neighbour, and the agent's action between the two, or "" on another's turn."""


def ways_on(overlay: Overlay) -> list[list[Way]]:
    """Return where the policy may lead from each vertex, the likeliest first."""
    diagram = overlay.diagram
    chances: list[dict[Way, float]] = [{} for _ in range(len(diagram))]
    for source, target, number in _arrows(diagram):
        usage = diagram.usages[number]
        chosen, best = overlay.verdicts[source]
        action = min(best, default="") if chosen is None else chosen
        if diagram.turns[source] == CHANCE:
            chance = sum(usage.probabilities.values())
        else:
            chance = usage.probabilities.get(action, 0)
        if chance:
            way = target, diagram.typeset_move(action) if diagram.turns[source] == AGENT else ""
            chances[source][way] = chances[source].get(way, 0) + chance
    return [sorted(ways, key=ways.__getitem__, reverse=True) for ways in chances]


def ways_from_start(diagram: Diagram) -> list[Way | None]:
    """Return the last step of a shortest way from a start to each vertex, where there is one."""
    leaving: list[dict[int, str]] = [{} for _ in range(len(diagram))]
    for source, target, number in _arrows(diagram):
        leaving[source].setdefault(target, diagram.usages[number].action)
    roots = diagram.starts.tolist() or [diagram.origin]
    before: dict[int, Way | None] = dict.fromkeys(roots)
    for vertex in reachable(roots, leaving.__getitem__):
        for target, action in leaving[vertex].items():
            if target not in before:
                before[target] = vertex, diagram.typeset_move(action)
    return [before.get(vertex) for vertex in range(len(diagram))]


def _arrows(diagram: Diagram) -> "zip[tuple[int, int, int]]":
    columns = diagram.sources.tolist(), diagram.targets.tolist(), diagram.usage.tolist()
    return zip(*columns, strict=True)
