"""One run of a command: its task, its graph, and where its answers go."""

import json
import math
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Any

import cayley
from cayley.cli.choosing import choose_model, choose_task
from cayley.cli.terminal import count, progress_bars
from cayley.pictures.files import GRAPH_FORMATS, format_of
from solvers.support.errors import InputError
from solvers.support.files import replacing

if TYPE_CHECKING:
    from cayley.graph.cayley_graph import CayleyGraph
    from cayley.routes.counting import Census
    from cayley.task import Task
    from solvers import ModelLike


class Entries(list[str]):
    """A large JSON object, kept as stretches of text, which take far less room than a dict."""

    def add(self, entries: dict[str, Any]) -> None:
        if not entries:
            return
        if self:
            self.append(", ")
        self.append(_dumps(entries)[1:-1])


class Job:
    """Gathers the answer, as text and as the fields of the JSON object."""

    def __init__(self, source: str, settings: list[str], as_json: bool, files: ExitStack) -> None:
        bars = files.enter_context(ExitStack())
        bars.enter_context(progress_bars())
        self.end_progress = bars.close
        self.source = source
        self.bounds: dict[str, Any] = {}
        """The keywords of `Task.expand` that the user set."""
        self.given_model = choose_model(source, settings)
        """The model, where a file holds one in place of a task."""
        if self.given_model is None:
            self._task, self.bounds = choose_task(source, settings)
        self.as_json = as_json
        self._files = files
        self._census: Census | None = None
        self.lines: list[str] = []
        self.fields: dict[str, Any] = {}
        self.written: list[Path] = []

    @property
    def task(self) -> "Task":
        self._need_group()
        return self._task

    def _need_group(self) -> None:
        if self.given_model is not None:
            raise InputError(
                f"{self.source} holds a model with no group. It can go to solve, evaluate or"
                " export, with no picture, search or --symmetry."
            )

    def model(self, symmetry: bool) -> "tuple[ModelLike, CayleyGraph | None]":
        """Return what to solve and, if that is a graph, the graph."""
        if self.given_model is None or symmetry:
            graph = self.graph(symmetry)
            return graph, graph
        states = self.given_model.listed
        actions = len(self.given_model.actions)
        self.say(f"{count(states, 'state')}, {count(actions, 'action')}", states=states)
        return self.given_model, None

    def say(self, text: str = "", **fields: Any) -> None:
        """Add a line to the text, or fields to the JSON object, or both."""
        if text:
            self.lines.append(text)
        self.fields |= fields

    def draft(self, path: Path | None) -> Path | None:
        """Return where to write a file, which replaces `path` only if the whole run succeeds."""
        if path is None:
            return None
        if path.resolve() in map(Path.resolve, self.written):
            raise InputError(f"{path} is given for two different outputs.")
        self.written.append(path)
        return self._files.enter_context(replacing(path))

    def picture(self, path: Path | None, formats: Sequence[str] = GRAPH_FORMATS) -> Path | None:
        """Return the draft of a picture, whose name is checked before any long work."""
        if path is not None:
            self._need_group()
            format_of(path, formats)
        return self.draft(path)

    @property
    def has_rewards(self) -> bool:
        """Whether the task pays anything."""
        return bool(self.task.step_reward or self.task.rewards)

    def need_rewards(self) -> None:
        if self.given_model is None and not self.has_rewards:
            raise InputError(
                "The task has no rewards, so every policy is worth 0. "
                "To reach the identity in the fewest moves, add: terminal=e step_reward=-1"
            )

    def expand(self, symmetry: bool = False, task: "Task | None" = None) -> "CayleyGraph":
        """Return the graph of the task, or of this variant of it."""
        from cayley.graph.cayley_graph import CayleyGraph
        from cayley.graph.listing import Bounds, list_states

        bounds = Bounds(**self.bounds, symmetry=symmetry)
        dynamics = self._census.dynamics if self._census and task is None else None
        return CayleyGraph.of(list_states(task or self.task, bounds, dynamics=dynamics), bounds)

    def census(self) -> "Census":
        """Return what counts the task's states without its graph."""
        from cayley.routes.counting import Census

        self._census = self._census or Census(self.task, None, self.bounds.get("max_states"))
        return self._census

    def may_fit(self, size: float | None) -> bool:
        """Return whether a graph of this size, which may not be known, is worth expanding."""
        limit: int = self.bounds.get("max_states", self.task.state_limit)
        return (size or 0) <= limit

    def graph(self, symmetry: bool, task: "Task | None" = None) -> "CayleyGraph":
        """Return the graph of the task, or of this variant of it, and report its size."""
        graph = self.expand(symmetry, task)
        size = count(len(graph), "state")
        if graph.expansion.vertices.reduced:
            total = sum(graph.expansion.class_sizes.tolist())
            size = f"{count(total, 'state')}, reduced by symmetry to {len(graph):,}"
            self.say(full_states=total)
        elif symmetry:
            size += " (no symmetry was found)"
        cut = f" within radius {graph.graph['radius']}" if graph.cut_short else ""
        self.say(f"{size}{cut}, {count(len(graph.expansion.actions), 'action')}", states=len(graph))
        return graph

    def draw(self, draft: Path | None, graph: "CayleyGraph", *more: Any, **options: Any) -> None:
        if draft:
            cayley.draw(graph, *more, path=draft, **options)


@contextmanager
def running(source: str, settings: list[str] | None, as_json: bool) -> Iterator[Job]:
    """Yield a job, and print its answer once it has succeeded and its files are in place."""
    # What a user's own functions print must not spoil the JSON.
    with ExitStack() as files, redirect_stdout(sys.stderr if as_json else sys.stdout):
        job = Job(source, settings or [], as_json, files)
        sys.set_int_max_str_digits(0)  # Exact values can be long.
        yield job
    if as_json:
        sys.stdout.writelines(_pieces(job.fields))
    elif job.lines:
        print(*job.lines, *(f"Wrote {path}" for path in job.written), sep="\n")


def _pieces(fields: dict[str, Any]) -> Iterator[str]:
    yield "{"
    for place, (key, value) in enumerate(fields.items()):
        if place:
            yield ", "
        yield f"{_dumps(key)}: "
        if isinstance(value, Entries):
            yield from ("{", *value, "}")
        else:
            yield _dumps(value)
    yield "}\n"


def _dumps(value: Any) -> str:
    return json.dumps(value, default=plain, allow_nan=False)


def plain(value: Any) -> Any:
    """Return a value as JSON can hold it: unknown is null; fractions and infinities are text."""
    if isinstance(value, float):
        if math.isnan(value):
            return None
        return value if math.isfinite(value) else str(value)
    return value if isinstance(value, int | str | None) else str(value)
