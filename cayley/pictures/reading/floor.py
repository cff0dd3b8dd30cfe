"""Reading a graph on cells as a floor: its walls, its wind and the way that each action points."""

from collections import Counter
from itertools import product

import numpy as np

from cayley.pictures.layouts.geometry import as_points
from cayley.pictures.reading.diagram import Diagram, is_cell
from solvers.mdp.model import AGENT
from solvers.support.errors import LimitError
from solvers.support.numbers import Floats, Ints

MOST_CELLS = 1_000_000
LARGEST_SURROUND = 20
"""Listed walls widen the picture, unless that makes it this many times the area of the states."""
SIDES = (1, 1j, -1, -1j)


class Floor:
    """A cell is a complex number: its place on the page."""

    def __init__(self, diagram: Diagram, positions: Floats) -> None:
        self.diagram = diagram
        self.cells: list[complex] = as_points(positions).tolist()
        self.axes = self._axes(positions)
        """Row k is the step on the page of an element's coordinate k, if elements are pairs."""
        self.low, self.high = self._corners(positions)
        width, height = self.high - self.low + 1
        if width * height > MOST_CELLS:
            raise LimitError(f"The cells would make a table of {width:,} × {height:,}, too large.")
        self.steps = self._steps()
        """By vertex and action: the step to where it most likely leads."""
        self.headings = self._headings()
        self.wind = [self._wind(steps) for steps in self.steps]

    def gaps(self) -> tuple[list[complex], list[complex]]:
        """Return the cells that are walls, and those that are only out of reach."""
        taken = set(self.cells)
        walls: list[complex] = []
        unreached: list[complex] = []
        for x, y in product(*map(range, self.low, self.high + 1)):
            if complex(x, y) in taken:
                continue
            if self.axes is None:
                is_wall = self.diagram.has_walls
            else:
                first, second = (self.axes @ [x, y]).tolist()
                is_wall = self.diagram.is_wall((first, second))
            (walls if is_wall else unreached).append(complex(x, y))
        return walls, unreached

    def partitions(self) -> list[tuple[complex, complex]]:
        """Return each cell and side at which a move stops dead, though the next cell is a state."""
        stopped = {
            (cell, self.headings[action])
            for cell, steps, wind in zip(self.cells, self.steps, self.wind, strict=True)
            for action, step in steps.items()
            if not (step or wind) and self.headings.get(action) in SIDES
        }
        both_ways = [(cell, side) for cell, side in stopped if (cell + side, -side) in stopped]
        return sorted(both_ways, key=str)

    @property
    def is_enclosed(self) -> bool:
        """Whether nothing leads out over the edge, as it does from a ball or round a torus."""
        width, height = self.high - self.low
        steps = (step for steps in self.steps for step in steps.values())
        wraps = sum(abs(step.real) == width > 1 or abs(step.imag) == height > 1 for step in steps)
        return "radius" not in self.diagram.graph.graph and wraps <= min(width, height)

    def _axes(self, positions: Floats) -> Ints | None:
        coordinates = self.diagram.coordinates
        if coordinates is None:
            return None
        for down, across in product((-1, 1), (1, -1)):
            for axes in ([[0, down], [across, 0]], [[across, 0], [0, down]]):
                if (coordinates @ axes == positions).all():
                    return np.array(axes)
        return None

    def _corners(self, positions: Floats) -> tuple[Ints, Ints]:
        """Return the corner cells. The outermost listed walls are a fence, and are left out."""
        low = positions.min(axis=0).round().astype(int)
        high = positions.max(axis=0).round().astype(int)
        listed = [wall for wall in self.diagram.listed_walls() if is_cell(wall)]
        if self.axes is None or not listed:
            return low, high
        walls = np.array(listed) @ self.axes
        wider = np.minimum(low, walls.min(axis=0) + 1), np.maximum(high, walls.max(axis=0) - 1)
        if np.prod(wider[1] - wider[0] + 1.0) > LARGEST_SURROUND * np.prod(high - low + 2.0):
            return low, high
        return wider

    def _steps(self) -> list[dict[str, complex]]:
        diagram = self.diagram
        steps: list[dict[str, complex]] = [{} for _ in self.cells]
        chances = [max(usage.probabilities.values()) for usage in diagram.usages]
        likeliest_last = np.argsort(np.array(chances)[diagram.usage], kind="stable")
        arrows = np.array([diagram.sources, diagram.targets, diagram.usage]).T[likeliest_last]
        for source, target, usage in arrows.tolist():
            for action in diagram.usages[usage].rewards:
                steps[source][action] = self.cells[target] - self.cells[source]
        return steps

    def _headings(self) -> dict[str, complex]:
        """Return where each action points: as its name says, or else as it most often steps."""
        tallies: dict[str, Counter[complex]] = {}
        for vertex in np.flatnonzero(self.diagram.turns == AGENT).tolist():
            for action, step in self.steps[vertex].items():
                if step:
                    tallies.setdefault(action, Counter())[step] += 1
        named = {usage.action for usage in self.diagram.usages}
        usual = {action: tallies[action].most_common(1)[0][0] for action in named & set(tallies)}
        return usual | self.diagram.headings

    def _wind(self, steps: dict[str, complex]) -> complex:
        """Return the push that most actions get at a cell, besides their own step."""
        headings = self.diagram.headings
        pushes = [step - headings[action] for action, step in steps.items() if action in headings]
        push = max(pushes, key=pushes.count, default=0)
        return push if pushes.count(push) > len(pushes) / 2 > 1 else 0
