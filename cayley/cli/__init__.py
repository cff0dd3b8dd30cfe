"""The command line. Nothing heavy is imported before a command needs it."""

import atexit
import gc
import io
import sys

from cayley.cli.app import app
from cayley.cli.terminal import describe, printable, user_scripts

__all__ = ["main"]

OBJECTS_PER_COLLECTION = 100_000
"""At Python's own rate, collections take a tenth of a small job, which is mostly imports."""


def main() -> None:
    """Run a command, and turn any failure into a short message."""
    gc.set_threshold(OBJECTS_PER_COLLECTION)
    if not user_scripts():  # Only they may leave a file for the last collection to close.
        atexit.register(gc.freeze)
    for stream in sys.stdout, sys.stderr:
        if isinstance(stream, io.TextIOWrapper):  # Not every terminal can show every label.
            stream.reconfigure(errors="backslashreplace")
    try:
        # On Windows, Typer would match the word a*b against the names of files.
        app(prog_name="cayley", windows_expand_args=False)
    except Exception as error:
        lines = f"Error: {describe(error)}".split("\n")
        sys.exit("\n".join(map(printable, lines)))
