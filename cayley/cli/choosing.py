"""From TASK and its key=value settings to a task, and from --policy to a policy."""

import inspect
import json
import re
import tomllib
from contextlib import suppress
from pathlib import Path
from typing import Any

import cayley
from solvers.support.errors import InputError, unknown

BOUNDS = ("radius", "max_states")
WORDY = ("actions", "start", "terminal", "blocked", "subgroup")
"""The keys whose values are words or states, even where they look like numbers."""
OPTIONS = ("episodes", "seed", "epsilon", "horizon", "tolerance", "method", "policy", "max_steps")


def choose_task(source: str, settings: list[str]) -> "tuple[cayley.Task, dict[str, Any]]":
    """Return the task, and the bounds to expand it within."""
    from cayley.task import Task
    from cayley.tasks.specification import KEYWORDS

    changes = _read_settings(settings)
    bounds = {key: changes.pop(key) for key in BOUNDS if key in changes}
    name = source.lower().replace("_", "-")
    own: list[str] = []
    if Path(source).suffix.lower() in (".toml", ".py"):
        make: Any = lambda: cayley.load(source)  # noqa: E731
    elif name in cayley.gallery.TASKS:
        make = cayley.gallery.TASKS[name]
        own = list(inspect.signature(make).parameters)
    elif re.fullmatch(r"[\w./\\~ -]*", source):
        if Path(source).is_file():
            raise InputError(f"{source}: a task file's name ends in .toml or .py.")
        raise InputError(
            f"{unknown('task', source, cayley.gallery.TASKS)}\nA task is a gallery name, a .toml "
            "or .py file, or a presentation in quotes, such as '<a, b | a^2, b^3, (ab)^5>'."
        )
    else:
        make, own = lambda subgroup=(): Task(cayley.presentation(source, subgroup)), ["subgroup"]
    for key in changes.keys() - {*own, *KEYWORDS}:
        if key in OPTIONS:
            raise InputError(f"{key} is an option, not a key: write --{key.replace('_', '-')}.")
        raise unknown("key", key, dict.fromkeys([*own, *KEYWORDS, *BOUNDS]), "the command")
    task = make(**{key: changes.pop(key) for key in own if key in changes})
    return task.replace(**changes) if changes else task, bounds


def choose_policy(text: str) -> Any:
    """Return "uniform", an action's name, or the mapping in a JSON file."""
    if not text.lower().endswith(".json"):
        return text
    try:
        policy = json.loads(Path(text).read_bytes())
    except ValueError as error:
        raise InputError(f"{text} is not JSON: {error}.") from None
    # What `solve --json` printed, or else a policy by itself.
    return policy["policy"] if {"policy", "values"} <= set(policy) else policy


def _read_settings(settings: list[str]) -> dict[str, Any]:
    found = {}
    for setting in settings:
        key, equals, text = (part.strip() for part in setting.partition("="))
        key = key.replace("-", "_")
        if not (key and equals and text):
            raise InputError(
                f"Expected key=value, not {setting!r}. Put quotes round anything with spaces."
            )
        if key in found:
            raise InputError(f"{key} is set twice.")
        found[key] = _read_value(key, text)
    return found


def _read_value(key: str, text: str) -> Any:
    """Return the value that `text` has in TOML, or else the text, which needs no quotes here."""
    if key not in WORDY and text.lower() in ("true", "false", "none"):
        return {"true": True, "false": False, "none": None}[text.lower()]
    if key not in WORDY or re.search(r"^\[\s*['{\]]|^['{]|\"", text):
        with suppress(ValueError, RecursionError):
            return tomllib.loads(f"value = {text}")["value"]
    if key not in WORDY:
        return text
    if re.fullmatch(r"\[\s*[^\W\d][^\[\]]*,[^\[\]]*\]", text):
        # A shell takes the quotes out of ["a", "b"], and leaves a commutator.
        raise InputError(
            f"{key}={text} has two readings. Write {key}={text[1:-1]} for a list, "
            f"or '{key}=({text})' for the commutator."
        )
    parts, depth = [""], 0
    for sign in text:
        depth += (sign in "([{") - (sign in ")]}")
        if sign == "," and not depth:
            parts.append("")
        else:
            parts[-1] += sign
    return [part.strip() for part in parts] if len(parts) > 1 else text
