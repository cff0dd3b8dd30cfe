"""Text for a terminal: numbers, tables, errors and progress bars."""

import math
import sys
import time
import traceback
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from fractions import Fraction
from pathlib import Path
from typing import Any

from solvers.support.errors import InputError, LimitError
from solvers.support.progress import listener

PATIENCE = 0.5
"""Seconds of work before a progress bar appears."""
SPELLINGS = {
    "task.search(state)": "`cayley solve TASK --from STATE`",
    "task.growth()": "`cayley info TASK --growth`",
    "task.growth(radius=…)": "`cayley info TASK radius=…`",
    "Give it to expand, as in task.expand(symmetry=True)": "Add --symmetry to the command",
    "Give it to expand, as in task.expand(": "Add it to the command (as in ",
    "solvers.learn(task)": "`cayley learn TASK`",
    "solvers.learn": "`cayley learn`",
    "exact=True": "--exact",
    "optimal=True": "--optimal",
    "symmetry=True": "--symmetry",
    'criterion="average"': "--criterion average",
    "Raise effort": "Raise --effort",
    "raise effort": "raise --effort",
    "Give steps=": "Give --steps",
    "Use to_umb": "Export to a .umb file",
    "use to_umb": "export to a .umb file",
    "solvers.solve": "`cayley solve`",
    "Give the policy as a mapping": "Give --policy a .json file",
    "Give a number of episodes": "Give --episodes",
    "Raise tolerance": "Raise --tolerance",
    "reduce by symmetry": "reduce by --symmetry",
    "Expand the task without symmetry": "Leave out --symmetry",
    "Expand without symmetry": "Leave out --symmetry",
    "expand without symmetry": "leave out --symmetry",
    "Expand it with no radius": "Leave out radius",
    "Set the task's start, or give its environment a scramble": "Add start=STATE",
    "Expand the task, or": "Leave out --no-graph, or",
    "Give its text to cayley.Task": "Give its text as TASK, in quotes",
}
"""The advice in a message is in Python's terms. These are the command line's."""
WIDEST_COLUMN = 120
"""One very long entry should not push all the others apart."""


def printable(text: str) -> str:
    """Return `text` with anything that a terminal would obey, such as an escape, spelled out."""
    return "".join(sign if sign.isprintable() else ascii(sign)[1:-1] for sign in text)


def show(entry: Any) -> str:
    """Return the text of a number, label or action."""
    if entry is None:
        return ""
    if isinstance(entry, float):
        if math.isnan(entry):
            return "unknown"
        return f"{entry + 0.0:.7g}"  # Adding 0 turns −0 into 0.
    return f"{entry:,}" if isinstance(entry, int) else printable(str(entry))


def count(number: int, noun: str) -> str:
    """Return a number with its noun, such as "1 state" or "5,040 states"."""
    return f"1 {noun}" if number == 1 else f"{number:,} {noun}s"


def table(head: Sequence[str], rows: Iterable[Sequence[Any]]) -> str:
    """Return aligned columns, with numbers to the right."""
    rows = list(rows)
    columns = []
    for title, *entries in zip(head, *rows, strict=True):
        texts = [title, *map(show, entries)]
        numeric = any(isinstance(entry, int | float | Fraction) for entry in entries)
        width = min(max(map(len, texts)), WIDEST_COLUMN)
        columns.append([text.rjust(width) if numeric else text.ljust(width) for text in texts])
    return "\n".join("  ".join(line).rstrip() for line in zip(*columns, strict=True))


def describe(error: Exception) -> str:
    """Return what went wrong, and where if that is in the user's own code."""
    if isinstance(error, InputError | LimitError):
        message = str(error)
        for in_python, typed in SPELLINGS.items():
            message = message.replace(in_python, typed)
        return message
    if isinstance(error, MemoryError):
        return "The memory ran out. Try a smaller task, or a radius."
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}."
    scripts = user_scripts()
    own = [at for at in traceback.extract_tb(error.__traceback__) if Path(at.filename) in scripts]
    place = f"{own[-1].filename}, line {own[-1].lineno}: " if own else ""
    return f"{place}{type(error).__name__}: {error}"


def user_scripts() -> set[Path]:
    """Return the Python files that the command names."""
    return {Path(word) for word in sys.argv[1:] if word.lower().endswith(".py")}


@contextmanager
def progress_bars() -> Iterator[None]:
    """Show the progress of long work, if standard error is a terminal."""
    started = time.monotonic()
    stack = ExitStack()
    bars: Any = None
    current = ""

    def tell(activity: str, done: float, total: float | None) -> None:
        nonlocal bars, current
        if time.monotonic() - started < PATIENCE:
            return
        bars = bars or stack.enter_context(_bars())
        if activity != current:
            for old in bars.task_ids:
                bars.remove_task(old)
            bars.add_task(activity, total=total)
            current = activity
        bars.update(bars.task_ids[0], completed=done, total=total)

    with stack:
        if sys.stderr.isatty():
            stack.callback(listener.reset, listener.set(tell))
        yield


def _bars() -> Any:
    from rich import progress
    from rich.console import Console

    return progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(text_format_no_percentage="{task.completed:,.0f}"),
        progress.TimeElapsedColumn(),
        console=Console(stderr=True),
        transient=True,
    )
