"""One run of a command: its task, its graph, and where its answers go."""

import json
import math
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Any

import cayley
from cayley.cli.choosing import choose_task
from cayley.cli.terminal import count, progress_bars
from solvers.mdp.states import Classes
from solvers.support.errors import InputError, LimitError
from solvers.support.files import replacing

if TYPE_CHECKING:
    from cayley.graph.cayley_graph import CayleyGraph
    from cayley.task import Task


class Entries(list[str]):
    """A large JSON object, kept as stretches of text, which take far less room than a dict."""

    def add(self, entries: dict[str, Any]) -> None:
        if entries:
            self.append(", " * bool(self) + _dumps(entries)[1:-1])


class Job:
    """Gathers the answer, as text and as the fields of the JSON object."""

    def __init__(self, source: str, settings: list[str], as_json: bool, files: ExitStack) -> None:
        bars = files.enter_context(ExitStack())
        bars.enter_context(progress_bars())
        self.end_progress = bars.close
        self.task, self.bounds = choose_task(source, settings)
        self.as_json, self._files = as_json, files
        self.lines: list[str] = []
        self.fields: dict[str, Any] = {}
        self.written: list[Path] = []

    def say(self, text: str = "", **fields: Any) -> None:
        self.lines += [text] if text else []
        self.fields |= fields

    def draft(self, path: Path | None) -> Path | None:
        """Return where to write a file, which replaces `path` only if the whole run succeeds."""
        if path is None:
            return None
        if path.resolve() in map(Path.resolve, self.written):
            raise InputError(f"{path} is given for two different outputs.")
        self.written.append(path)
        return self._files.enter_context(replacing(path))

    def picture(self, path: Path | None) -> Path | None:
        if path is not None and path.suffix.lower() not in (".png", ".svg", ".pdf"):
            raise InputError(f"Cannot write {path}: a picture's name ends in .png, .svg or .pdf.")
        return self.draft(path)

    def need_rewards(self) -> None:
        if not (self.task.step_reward or self.task.rewards):
            raise InputError(
                "The task has no rewards, so every policy is worth 0. "
                "To reach the identity in the fewest moves, add: terminal=e step_reward=-1"
            )

    def expand(self, symmetry: bool = False, task: "Task | None" = None) -> "CayleyGraph":
        try:
            return (task or self.task).expand(**self.bounds, symmetry=symmetry)
        except LimitError as error:
            if symmetry or "infinitely" in str(error):
                raise
            raise LimitError(f"{error}\nIf the task is symmetric, --symmetry may do.") from None

    def graph(self, symmetry: bool, task: "Task | None" = None) -> "CayleyGraph":
        """Return the graph of the task, or of this variant of it, and report its size."""
        graph = self.expand(symmetry, task)
        states, size = graph.model.states, count(len(graph), "state")
        if isinstance(states, Classes):
            size = f"{count(states.total, 'state')}, reduced by symmetry to {len(graph):,}"
            self.say(full_states=states.total)
        elif symmetry:
            size += " (no symmetry was found)"
        cut = f" within radius {graph.graph['radius']}" if graph.cut_short else ""
        self.say(f"{size}{cut}, {count(len(graph.model.actions), 'action')}", states=len(graph))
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
    for place, (key, value) in enumerate(fields.items()):
        yield f"{', ' if place else '{'}{_dumps(key)}: "
        yield from ["{", *value, "}"] if isinstance(value, Entries) else [_dumps(value)]
    yield "}\n"


def _dumps(value: Any) -> str:
    return json.dumps(value, default=plain, allow_nan=False)


def plain(value: Any) -> Any:
    """Return a value as JSON can hold it: unknown is null; fractions and infinities are text."""
    if isinstance(value, float):
        return value if math.isfinite(value) else None if math.isnan(value) else str(value)
    return value if isinstance(value, int | str | None) else str(value)
