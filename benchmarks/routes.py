"""Routes from uniformly random positions, beside GAP and CayleyPy.

The rows with "long" in their names, and CayleyPy's, run only when `--only` is given; for example
`--only long`, or `--only "CayleyPy: Cube"`. The megaminx is read from the file megaminx.tws in the
folder that CAYLEY_PUZZLES names. CAYLEY_TORCH_PYTHON names a Python that has CayleyPy, if this one
has not.
"""

import json
import math
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np

import cayley
from benchmarks.harness import Row
from cayley import Task, gallery
from cayley.routes.permutation.puzzle import Puzzle
from cayley.routes.permutation.solver import PuzzleSolver
from cayley.routes.permutation.words import ShortWords
from cayley.tasks.dynamics import Dynamics
from cayley.words.syllables import inverse

SPEED_UP = 5
"""CayleyPy's beam is widened until it takes this many times as long as we do."""
PATIENCE = 5
"""The seconds after which GAP is stopped."""
PEER_POSITIONS = 3

GAP = """
group := Group(List({moves}, PermList));;
words := EpimorphismFromFreeGroup(group);;
PreImagesRepresentative(words, Product(GeneratorsOfGroup(group)));;
start := NanosecondsSinceEpoch();;
lengths := List({elements}, images -> Length(PreImagesRepresentative(words, PermList(images))));;
Print(NanosecondsSinceEpoch() - start, "e-9 ", Sum(lengths));
"""

CAYLEYPY = """
import json, sys, time, torch
from cayleypy import CayleyGraph, CayleyGraphDef, Predictor
from cayleypy.models import ModelConfig
moves, goal, starts, depth, training, allowed = json.load(sys.stdin)
torch.manual_seed(0)
graph = CayleyGraph(CayleyGraphDef.create(moves, central_state=goal), device="cpu")
model = ModelConfig("MLP", len(goal), max(goal) + 1, [256, 128]).build_model()
optimiser = torch.optim.Adam(model.parameters(), lr=1e-3)
end = time.perf_counter() + training
while time.perf_counter() < end:
    states, steps = graph.random_walks(width=500, length=depth, mode="nbt", nbt_history_depth=1)
    for batch in torch.randperm(len(states)).split(256):
        optimiser.zero_grad()
        loss = torch.nn.functional.mse_loss(model(states[batch]).view(-1), steps[batch].float())
        loss.backward()
        optimiser.step()
predictor = Predictor(graph, model)
width, seconds = 32, 0
with torch.no_grad():
    while seconds < allowed:
        width = int(width * min(max(1.2 * allowed / seconds, 1.3), 8)) if seconds else width
        start = time.perf_counter()
        found = [
            graph.beam_search(
                start_state=state, predictor=predictor, beam_width=width, max_steps=3 * depth
            )
            for state in starts
        ]
        seconds = (time.perf_counter() - start) / len(starts)
print(json.dumps([seconds, width, [each.path_length for each in found if each.path_found]]))
"""


class Case(NamedTuple):
    define: Callable[[], Task]
    positions: int
    moves: float
    """The target for the mean number of moves."""
    seconds: float
    table_seconds: float = 20
    effort: float = 1


def megaminx() -> Task:
    return cayley.load(Path(os.environ["CAYLEY_PUZZLES"], "megaminx.tws"))


QUARTER_TURNS = partial(gallery.rubiks_cube, metric="quarter")
CASES = {
    "Cube, quarter turns": Case(QUARTER_TURNS, 20, 22.5, 1),
    "55 pancakes": Case(partial(gallery.pancake, 55), 10, 1.03 * 53.8, 2),
    "100 pancakes": Case(partial(gallery.pancake, 100), 10, 110, 2),
    "LRX 20": Case(partial(gallery.lrx, 20), 8, 145, 2),
    "LRX 50": Case(partial(gallery.lrx, 50), 3, 1_225, 10),
    "Cube, quarter turns, effort 30 (long)": Case(QUARTER_TURNS, 10, 21.3, 30, effort=30),
    "Megaminx (long)": Case(megaminx, 3, 200, 60, 120),
    "4 × 4 × 4 cube, quarter turns (long)": Case(
        partial(gallery.cube, 4, 0, "quarter"), 3, 120, 60, 120
    ),
}


class Arrays:
    """A task's puzzle as the solver and the peers take it."""

    def __init__(self, task: Task) -> None:
        dynamics = Dynamics.of(task, partial=True)
        space: Any = dynamics.space
        moves = np.array([space.images(inverse(move.word)) for move in dynamics.moves])
        self.goal = np.asarray(space.colours(space.origin))
        self.puzzle = Puzzle(moves, np.ones(len(moves), dtype=np.int64), self.goal[None])
        self.solver = PuzzleSolver(moves, np.ones(len(moves)), self.goal[None])
        self.chain = space.chain

    def random_elements(self, count: int) -> list[Any]:
        rng = np.random.default_rng(0)
        return [self.chain.random(rng) for _ in range(count)]

    def scrambled(self, length: int, rng: np.random.Generator) -> Any:
        """Return the goal after so many moves, none of which cancel or merge."""
        follow = ShortWords(self.puzzle).follow
        route = []
        node = 0
        for _ in range(length):
            route.append(rng.choice(np.flatnonzero(follow[node] >= 0)))
            node = follow[node, route[-1]]
        return self.puzzle.play(self.goal, route)

    def solve(self, starts: list[Any], **options: Any) -> tuple[float, list[int]]:
        """Return the mean seconds, and the length of each route once it has been replayed."""
        began = time.perf_counter()
        routes = [self.solver.solve(start, **options).moves for start in starts]
        seconds = (time.perf_counter() - began) / len(starts)
        assert all(map(self.puzzle.is_goal, map(self.puzzle.play, starts, routes)))
        return seconds, [len(route) for route in routes]


def beside_gap(name: str, arrays: Arrays, elements: list[Any], seconds: float) -> Row:
    """GAP is quick, and its words are long. It has to tell apart pieces that look alike."""
    moves, images = ((np.array(rows) + 1).tolist() for rows in (arrays.puzzle.moves, elements))
    program = GAP.format(moves=moves, elements=images)
    try:
        printed = subprocess.check_output(
            ["gap", "-q", "-A", "-o", "4g"], input=program, text=True, timeout=PATIENCE
        )
    except subprocess.TimeoutExpired:
        return Row(name, seconds, f"GAP: no word in {PATIENCE} s")
    peer_seconds, length = (float(total) / len(elements) for total in printed.split())
    return Row(name, seconds, f"GAP: {length:,.0f} moves", peer_seconds)


def beside_cayleypy(
    name: str, arrays: Arrays, starts: list[Any], depth: int, training: float, seconds: float
) -> Row:
    given = [arrays.puzzle.moves, arrays.goal, starts, depth, training, SPEED_UP * seconds]
    python = os.environ.get("CAYLEY_TORCH_PYTHON", sys.executable)
    text = json.dumps(given, default=np.ndarray.tolist)
    printed = subprocess.check_output([python, "-c", CAYLEYPY], input=text, text=True)
    peer_seconds, width, lengths = json.loads(printed)
    peer = f"CayleyPy, beam {width:,}: solves {len(lengths)} of {len(starts)}"
    if lengths:
        peer += f" in {fmean(lengths):.1f} moves"
    return Row(name, seconds, peer, peer_seconds, SPEED_UP)


def short_routes(name: str, case: Case, with_cayleypy: bool) -> Iterator[Row]:
    arrays = Arrays(case.define())
    elements = arrays.random_elements(case.positions)
    starts = [arrays.goal[element] for element in elements]
    began = time.perf_counter()
    arrays.solver.prepare()
    table_seconds = time.perf_counter() - began
    yield Row(f"{name}: tables", table_seconds, "The limit", case.table_seconds, 1)

    seconds, lengths = arrays.solve(starts, effort=case.effort)
    mean = fmean(lengths)
    name = f"{name}: {mean:.2f} moves, mean of {len(lengths)}"
    verdict = "**missed**" if mean > case.moves else ""
    yield Row(name, seconds, f"The limit: {case.moves:,.5g} moves {verdict}", case.seconds, 1)
    if shutil.which("gap") and case.effort == 1:
        yield beside_gap(name, arrays, elements[:PEER_POSITIONS], seconds)
    if with_cayleypy:
        depth = math.ceil(mean)
        yield beside_cayleypy(name, arrays, starts[:PEER_POSITIONS], depth, table_seconds, seconds)


def optimal_pancakes() -> Iterator[Row]:
    arrays = Arrays(gallery.pancake(30))
    seconds, lengths = arrays.solve(arrays.random_elements(30), optimal=True)
    yield Row(
        f"30 pancakes, proved optimal: {fmean(lengths):.2f} moves", seconds, "The limit", 0.5, 1
    )


def optimal_cubes() -> Iterator[Row]:
    arrays = Arrays(gallery.rubiks_cube())
    rng = np.random.default_rng(0)
    starts = [arrays.scrambled(15, rng) for _ in range(7)]
    first_seconds, _ = arrays.solve(starts[:1], optimal=True)
    yield Row("Cube 15 half turns deep: tables and one proof", first_seconds, "The limit", 25, 1)
    seconds, lengths = arrays.solve(starts[1:], optimal=True)
    yield Row(f"Cubes proved optimal at {lengths} half turns", seconds, "The limit", 5, 1)


def compile_kernels() -> None:
    arrays = Arrays(gallery.burnt_pancake(12))
    arrays.solver.prepare()
    arrays.solve(arrays.random_elements(1), effort=1e-6)


def run(only: str) -> Iterator[Row]:
    compile_kernels()
    with_cayleypy = only.startswith("CayleyPy")
    part = only.removeprefix("CayleyPy").lstrip(": ")

    def is_wanted(name: str) -> bool:
        return part in name and ("long" not in name or bool(part))

    for name, case in CASES.items():
        if is_wanted(name) and (case.define is not megaminx or "CAYLEY_PUZZLES" in os.environ):
            yield from short_routes(name, case, with_cayleypy)
    if is_wanted("Proved optimal: 30 pancakes"):
        yield from optimal_pancakes()
    if is_wanted("Proved optimal: cubes (long)"):
        yield from optimal_cubes()
