"""`cayley gallery`: the ready-made tasks."""

import json
from inspect import signature
from typing import Any

import cayley
from cayley.cli.options import Json
from cayley.cli.terminal import table


def gallery(as_json: Json = False) -> None:
    """List the ready-made tasks and their parameters."""
    tasks: dict[str, Any] = {}
    rows = []
    for name, make in cayley.gallery.TASKS.items():
        summary = (make.__doc__ or "").partition("\n")[0]
        defaults = {key: each.default for key, each in signature(make).parameters.items()}
        tasks[name] = {"summary": summary, "parameters": defaults}
        settings = " ".join(_setting(key, default) for key, default in defaults.items())
        rows.append((name, settings, summary))
    print(json.dumps(tasks) if as_json else table(["task", "parameters", ""], rows))


def _setting(key: str, default: object) -> str:
    return f"{key}=…" if "\n" in str(default) else f"{key}={default}"
