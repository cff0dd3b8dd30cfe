"""The command line. Nothing heavy is imported before a command needs it."""

import io
import sys

from cayley.cli.app import app
from cayley.cli.terminal import describe, printable

__all__ = ["main"]


def main() -> None:
    """Run a command, and turn any failure into a short message."""
    for stream in sys.stdout, sys.stderr:
        if isinstance(stream, io.TextIOWrapper):  # Not every terminal can show every label.
            stream.reconfigure(errors="backslashreplace")
    try:
        # On Windows, Typer would match the word a*b against the names of files.
        app(prog_name="cayley", windows_expand_args=False)
    except Exception as error:
        lines = f"Error: {describe(error)}".split("\n")
        sys.exit("\n".join(map(printable, lines)))
