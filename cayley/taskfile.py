"""Reading a task from a file."""

import re
import runpy
import sys
import tomllib
from collections.abc import Callable, Iterator, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

from cayley.groups.abelian import abelian
from cayley.groups.base import Group
from cayley.groups.definitions import group
from cayley.groups.matrices import matrices
from cayley.groups.permutation.definition import permutations
from cayley.groups.presented.presentation import monoid
from cayley.puzzle_files import SUFFIXES, Metric, load_puzzle, read_text
from cayley.task import Task
from cayley.tasks.specification import KEYWORDS
from solvers.mdp.rewards import SciPyDistribution
from solvers.support.errors import InputError, listing, unknown
from solvers.support.numbers import number

__all__ = ["load"]

KINDS: dict[str, tuple[Callable[..., Group], list[str]]] = {
    "name": (group, ["subgroup"]),
    "presentation": (group, ["subgroup"]),
    "abelian": (abelian, ["labels"]),
    "permutations": (permutations, ["arrangement", "base", "subgroup", "labels"]),
    "matrices": (matrices, ["modulus", "subgroup"]),
    "monoid": (monoid, []),
}
"""The kinds of group that a file can hold: the function that defines each, and its other keys."""

HINTS = {
    r"^\s*```": "Delete the lines of backticks, which belong to Markdown.",
    r'"[^"]*\\': "Put text with backslashes, such as LaTeX, in single quotes.",
    r"[“”„‘’]": "TOML needs straight quotes, not curly ones.",
    r"[^\S \t]|[\u200b\ufeff]": "The line holds an unusual space; type it again.",
    r"=\s*(True|False)\b": "TOML writes true and false in lower case.",
    r"=\s*([^\s\d\"'\[{+-]|-?\d+\s*/)": 'Words, names and fractions need quotes: "a^2", "1/3".',
    r"=\s*-?\d+,\d+\s*$": "Write a decimal with a point, not a comma.",
    r"[\^']\S*\s*=": 'A key with a sign in it needs quotes: "a^-1" = 0.5.',
    r"\{[^=]*:": "A table in TOML has = where Python has a colon: { 10 = 0.25, 0 = 0.75 }.",
}
"""What to say of a line that is not TOML, by the first pattern that it shows."""
SEARCHED_LETTERS = 1000
"""Only so much of a line is searched for those, since the patterns are slow on a long one."""
SHOWN_LETTERS = 200
"""So much of the line at fault is quoted, which is a few lines of a terminal."""

HEADER = re.compile(r"^[ \t]*\[\[?[ \t]*([\w.]+)[ \t]*\]", re.MULTILINE)
BEFORE_ANY_QUOTE = re.compile(r"^[^\"'\n]+", re.MULTILINE)


def load(
    path: str | PathLike[str],
    *,
    moves: Sequence[str] | str | None = None,
    metric: Metric | None = None,
) -> Task:
    """Return the task in a file.

    Parameters
    ----------
    path
        A `.toml` file, whose keys are the keywords of `Task`. It holds data only, so reading it
        runs no code. Or a `.py` file, which is run and must define `task`. Or a puzzle, as
        twsearch (`.tws`), KPuzzle (`.json`) or GAP (`.gap`, `.g`) holds it, for the task of
        solving it in the fewest moves.
    moves
        For a puzzle: the moves that may be used, as a list or as "U,R,F".
    metric
        For a puzzle: "half" makes every power of a move one action, and "quarter" only the move
        and its inverse.

    Returns
    -------
    Task

    Examples
    --------
    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     file = Path(folder, "ring.toml")
    ...     _ = file.write_text('group = "<a | a^6>"\\nterminal = "a^3"\\nstep_reward = -1')
    ...     load(file).step_reward
    -1
    """
    file = Path(path)
    suffix = file.suffix.lower()
    if suffix in SUFFIXES:
        return load_puzzle(file, moves=moves, metric=metric)
    if suffix not in (".toml", ".py"):
        raise InputError(
            f"{file}: a task file's name ends in .toml or .py, and a puzzle's in one of"
            f" {listing(SUFFIXES)}."
        )
    if moves is not None or metric is not None:
        raise InputError(f"{file}: moves and metric are for puzzle files. A task has actions.")
    if not file.is_file():
        raise InputError(f"There is no file {file}.")
    if suffix == ".py":
        return _run(file)
    try:
        return _task_of(_read_toml(file))
    except InputError as error:
        raise InputError(f"{file}: {error}") from None


def _run(file: Path) -> Task:
    folder = str(file.resolve().parent)
    sys.path.insert(0, folder)  # As under `python FILE`, it may import the modules beside it.
    try:
        task = runpy.run_path(str(file)).get("task")
    finally:
        sys.path.remove(folder)
    if not isinstance(task, Task):
        raise InputError(f"{file} must define `task`, as in task = cayley.Task(…).")
    return task


def _task_of(keys: dict[str, Any]) -> Task:
    if isinstance(keys.get("group"), Mapping):
        keys["group"] = _read_group(keys["group"])
    for reward in _tables_under("rewards", keys):
        value = reward.get("value")
        if isinstance(value, Mapping) and "distribution" in value:
            reward["value"] = _read_distribution(value)
    return Task(**keys)


def _read_toml(file: Path) -> dict[str, Any]:
    text = read_text(file)
    # Text pasted from a web page has no-break spaces. Before any quote, they can only be spaces.
    text = BEFORE_ANY_QUOTE.sub(lambda start: start[0].replace("\xa0", " "), text)
    try:
        keys = tomllib.loads(text)
    except RecursionError:
        raise InputError("Its lists or tables are nested too deeply.") from None
    except ValueError as error:
        raise _syntax_error(text, error) from None
    _check_headers(text, keys)
    return keys


def _syntax_error(text: str, error: ValueError) -> InputError:
    """Return the parser's error, with the line at fault and its likeliest cure."""
    lines = text.rstrip("\n").split("\n")
    place = re.search(r"at line (\d+)", str(error))
    line = lines[min(int(place[1]), len(lines)) - 1] if place else lines[-1]
    message = f"{error}.\n    {line[:SHOWN_LETTERS]}"
    for pattern, hint in HINTS.items():
        if re.search(pattern, line[:SEARCHED_LETTERS]):
            return InputError(f"{message}\n{hint}")
    return InputError(message)


def _check_headers(text: str, keys: dict[str, Any]) -> None:
    """Raise if a key of the task has fallen under a [header], and so become part of its table."""
    unset = set(KEYWORDS) - keys.keys()
    for header in dict.fromkeys(HEADER.findall(text)):
        for table in _tables_under(header, keys):
            misplaced = sorted(table.keys() & unset)
            if misplaced:
                raise _misplaced_key(misplaced[0], header)


def _misplaced_key(key: str, header: str) -> InputError:
    if header.partition(".")[0] not in KEYWORDS:
        return InputError(f"A task's keys stand under no header. Delete [{header}].")
    return InputError(
        f"{key} stands below the header [{header}], so TOML makes it part of {header}. Move it "
        f"above the first header or, if it does belong there, write {header} = {{ … }} on one line."
    )


def _tables_under(header: str, keys: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """Yield the table that a dotted name leads to, or each in a list of them."""
    found: Any = keys
    for name in header.split("."):
        if not isinstance(found, dict):
            return
        found = found.get(name)
    tables = found if isinstance(found, list) else [found]
    yield from (table for table in tables if isinstance(table, dict))


def _read_group(table: Mapping[str, Any]) -> Group:
    known = dict.fromkeys([*KINDS, *(key for _, keys in KINDS.values() for key in keys)])
    for key in table:
        if key not in known:
            raise unknown("key", key, known, "[group]")
    kinds = [kind for kind in KINDS if kind in table]
    if len(kinds) != 1:
        raise InputError(f"[group] needs exactly one of {listing(KINDS)}.")
    [kind] = kinds
    define, own_keys = KINDS[kind]
    options = {key: value for key, value in table.items() if key != kind}
    for key in options:
        if key not in own_keys:
            raise InputError(f"In [group], {key} does not go with {kind}.")
    return define(table[kind], **options)


def _read_distribution(table: Mapping[str, Any]) -> SciPyDistribution:
    """Return the distribution for a table such as { distribution = "norm", scale = 2 }."""
    from scipy import stats

    families = {
        name: family
        for name, family in vars(stats).items()
        if isinstance(family, stats.rv_continuous | stats.rv_discrete)
    }
    name = table["distribution"]
    if not isinstance(name, str) or name not in families:
        raise unknown("distribution", name, families, "a reward")
    family = families[name]
    needed = (family.shapes or "").replace(",", " ").split()
    allowed = [*needed, "loc"]
    if isinstance(family, stats.rv_continuous):
        allowed.append("scale")
    parameters = {}
    for key, value in table.items():
        if key in allowed:
            parameters[key] = float(number(value, f"The {key} of {name}"))
        elif key != "distribution":
            raise unknown("parameter", key, allowed, f"the distribution {name}")
    missing = [key for key in needed if key not in parameters]
    if missing:
        raise InputError(f"The distribution {name} needs {listing(missing)}.")
    frozen: SciPyDistribution = family(**parameters)
    return frozen
