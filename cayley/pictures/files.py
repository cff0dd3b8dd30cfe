"""The kinds of file that pictures are written to. This imports no drawing library."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import TypeAlias

from solvers.support.errors import InputError

Where: TypeAlias = str | PathLike[str] | None

FIGURE_FORMATS = ("png", "svg", "pdf")
GRAPH_FORMATS = (*FIGURE_FORMATS, "tex", "html")
FILM_FORMATS = ("gif",)


def format_of(path: object, formats: Sequence[str] = GRAPH_FORMATS) -> str:
    """Return the format that a file's name asks for. One with no suffix gets the first."""
    if not isinstance(path, str | PathLike):
        raise InputError("path must be a file's name. For a stream, call savefig on the figure.")
    kind = Path(path).suffix.lower().removeprefix(".") or formats[0]
    if kind not in formats:
        *others, last = (f".{each}" for each in formats)
        endings = f"{', '.join(others)} or {last}" if others else last
        raise InputError(f"Cannot write {path}: this picture's name ends in {endings}.")
    return kind
