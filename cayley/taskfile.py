"""Reading a task from a file."""

import re
import runpy
import tomllib
from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any

import cayley
from cayley.task import Task
from cayley.tasks.specification import KEYWORDS
from solvers.support.errors import InputError, listing, unknown

__all__ = ["load"]

KINDS = {
    "presentation": ["subgroup"],
    "abelian": [],
    "permutations": ["arrangement", "base"],
    "matrices": ["modulus"],
    "monoid": [],
}
"""The kinds of group that a file can hold, and the other keys that each takes."""

HINTS = {
    r"^\s*```": "Delete the lines of backticks, which belong to Markdown.",
    r'"[^"]*\\': "Put text with backslashes, such as LaTeX, in single quotes.",
    r"[“”„‘’]": "TOML needs straight quotes, not curly ones.",
    r"[^\S \t]|[\u200b\ufeff]": "The line holds an unusual space; type it again.",
    r"=\s*(True|False)\b": "TOML writes true and false in lower case.",
    r"=\s*([^\s\d\"'\[{+-]|-?\d+\s*/)": 'Words, names and fractions need quotes: "a^2", "1/3".',
    r"=\s*-?\d+,\d+\s*$": "Write a decimal with a point, not a comma.",
    r"[\^']\S*\s*=": 'A key with a sign in it needs quotes: "a^-1" = 0.5.',
}


def load(path: str | PathLike[str]) -> Task:
    """Return the task in a `.toml` file, or run a `.py` file and return its `task`.

    A TOML file's keys are the keywords of `Task`. It holds data only, so reading it runs no code.
    """
    file = Path(path)
    suffix = file.suffix.lower()
    if suffix not in (".toml", ".py"):
        raise InputError(f"{file}: a task file's name ends in .toml or .py.")
    if not file.is_file():
        raise InputError(f"There is no file {file}.")
    if suffix == ".py":
        task = runpy.run_path(str(file)).get("task")
        if not isinstance(task, Task):
            raise InputError(f"{file} must define `task`, as in task = cayley.Task(…).")
        return task
    try:
        keys = _read_toml(file)
        if isinstance(keys.get("group"), Mapping):
            keys["group"] = _read_group(keys["group"])
        return Task(**keys)
    except InputError as error:
        raise InputError(f"{file}: {error}") from None


def _read_toml(file: Path) -> dict[str, Any]:
    try:
        text = file.read_text("utf-8-sig")
    except UnicodeDecodeError:
        raise InputError("This is not UTF-8 text. Save the file as UTF-8.") from None
    if "\0" in text:
        raise InputError("This looks like UTF-16, or is not text. Save the file as UTF-8.")
    # Text pasted from a web page has no-break spaces. Before any quote, they can only be spaces.
    text = re.sub(r"(?m)^[^\"'\n]+", lambda start: start[0].replace("\xa0", " "), text)
    try:
        keys = tomllib.loads(text)
    except RecursionError:
        raise InputError("Its lists or tables are nested too deeply.") from None
    except ValueError as error:
        place = re.search(r"at line (\d+)", str(error))
        line = text.rstrip("\n").split("\n")[int(place[1]) - 1 if place else -1 :][:1] or [""]
        hints = [hint for pattern, hint in HINTS.items() if re.search(pattern, line[0][:1000])]
        raise InputError("\n".join([f"{error}.", f"    {line[0][:200]}", *hints[:1]])) from None
    _check_headers(text, keys)
    return keys


def _check_headers(text: str, keys: dict[str, Any]) -> None:
    """Raise if a key of the task has fallen under a [header], and so become part of its table."""
    for header in re.findall(r"^[ \t]*\[\[?[ \t]*([\w.]+)[ \t]*\]", text, re.MULTILINE):
        table: Any = keys
        for name in header.split("."):
            table = table.get(name) if isinstance(table, dict) else None
        for each in table if isinstance(table, list) else [table]:
            for key in each.keys() & KEYWORDS - keys.keys() if isinstance(each, dict) else ():
                raise InputError(
                    f"{key} stands below the header [{header}], so TOML makes it part of "
                    f"{header}. Move it above the first header or, if it does belong there, "
                    f"write {header} = {{ … }} on one line."
                )


def _read_group(table: Mapping[str, Any]) -> Any:
    known = [*KINDS, *(key for keys in KINDS.values() for key in keys)]
    for key in table.keys() - known:
        raise unknown("key", key, known, "[group]")
    kinds = [kind for kind in KINDS if kind in table]
    if len(kinds) != 1:
        raise InputError(f"[group] needs exactly one of {listing(KINDS)}.")
    options = {key: value for key, value in table.items() if key != kinds[0]}
    for key in options.keys() - KINDS[kinds[0]]:
        raise InputError(f"In [group], {key} does not go with {kinds[0]}.")
    return getattr(cayley, kinds[0])(table[kinds[0]], **options)
