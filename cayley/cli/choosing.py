"""From TASK and its key=value settings to a task, and from --policy to a policy."""

import inspect
import json
import os
import re
from collections.abc import Callable, Iterable
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import cayley
import solvers
from cayley.cli.settings import read_settings
from cayley.task import Task
from cayley.tasks.specification import KEYWORDS
from solvers.support.errors import InputError, unknown
from solvers.support.numbers import whole

BOUNDS = {"radius": 0, "max_states": 1}
"""The settings that go to `Task.expand`, each with its least value."""
OPTIONS = (
    "criterion",
    "effort",
    "episodes",
    "epsilon",
    "exact",
    "horizon",
    "max_steps",
    "method",
    "optimal",
    "policy",
    "seed",
    "symmetry",
    "tolerance",
)
"""The options that are most often typed as if they were settings."""
NEAR_A_TASK = 0.7
"""Text this like a gallery name is taken for a slip in typing it, and not for a group."""


def choose_model(source: str, settings: list[str]) -> "solvers.Model | None":
    """Return the model in a UMB file, or None if TASK is something else."""
    if Path(source).suffix.lower() != ".umb":
        return None
    keywords = read_settings(settings)
    _, *known = inspect.signature(solvers.from_umb).parameters
    _check_keys(keywords, known)
    return solvers.from_umb(source, **keywords)


def choose_task(source: str, settings: list[str]) -> tuple[Task, dict[str, Any]]:
    """Return the task, and the bounds to expand it within."""
    changes = read_settings(settings)
    bounds = {}
    for key, least in BOUNDS.items():
        if (given := changes.pop(key, None)) is not None:
            bounds[key] = whole(given, key, least)
    make = _maker(source)
    parameters = list(inspect.signature(make).parameters)
    _check_keys(changes, [*parameters, *KEYWORDS, *BOUNDS])
    task = make(**{key: changes.pop(key) for key in parameters if key in changes})
    return task.replace(**changes) if changes else task, bounds


def _check_keys(given: Iterable[str], known: list[str]) -> None:
    for key in given:
        if key in known:
            continue
        if key in OPTIONS:
            raise InputError(f"{key} is an option, not a key: write --{key.replace('_', '-')}.")
        raise unknown("key", key, dict.fromkeys(known), "the command")


def check_not_a_key(option: str) -> None:
    """Raise if an option that a command does not have is a key of some task."""
    key = option.removeprefix("--").replace("-", "_")
    keys = {*KEYWORDS, *BOUNDS, "subgroup", "moves"}
    for make in cayley.gallery.TASKS.values():
        keys.update(inspect.signature(make).parameters)
    if key in keys:
        raise InputError(f"{key} is a key, not an option: write {key}=… with no dashes.")


def _maker(source: str) -> Callable[..., Task]:
    """Return the function that makes the task from its own parameters."""
    from cayley.puzzle_files import SUFFIXES

    suffix = Path(source).suffix.lower()
    if suffix in (".toml", ".py"):
        return lambda: cayley.load(source)
    if suffix in SUFFIXES:
        return lambda moves=None, metric=None: cayley.load(source, moves=moves, metric=metric)
    if make := cayley.gallery.TASKS.get(source.lower().replace("_", "-")):
        return make
    if re.fullmatch(r"[\w./\\~ -]*", source):
        _check_name(source)
    return lambda subgroup=None: Task(cayley.group(source, subgroup))


def _check_name(source: str) -> None:
    """Raise if bare text is not a group's name, and seems to be meant as something else."""
    from cayley.groups.named import is_name
    from cayley.puzzle_files import SUFFIXES

    if is_name(source):
        return
    if Path(source).suffix or os.path.isfile(source):
        suffixes = ", ".join([".toml", ".py", *SUFFIXES, ".umb"])
        raise InputError(f"{source}: a task file's name ends in one of {suffixes}.")
    if get_close_matches(source.lower(), cayley.gallery.TASKS, cutoff=NEAR_A_TASK):
        raise unknown("task", source, cayley.gallery.TASKS)
    try:
        cayley.group(source)
    except InputError as error:
        raise InputError(
            f"{error}\nA task is a name from `cayley gallery`, a group's name, a file, or a"
            " presentation in quotes, such as '<a, b | a^2, b^3, (ab)^5>'."
        ) from None


def choose_policy(text: str) -> Any:
    """Return "uniform", an action's name, or the mapping in a JSON file."""
    if not text.lower().endswith(".json"):
        return text
    try:
        policy = json.loads(Path(text).read_bytes())
    except ValueError as error:
        raise InputError(f"{text} is not JSON: {error}.") from None
    is_whole_answer = isinstance(policy, dict) and {"policy", "values"} <= policy.keys()
    return policy["policy"] if is_whole_answer else policy
