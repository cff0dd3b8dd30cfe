"""`cayley gallery`."""

import json
from typing import Any

import cayley
from cayley.cli.options import (
    Json,
)


def gallery(as_json: Json = False) -> None:
    """List the ready-made tasks and their parameters."""
    from inspect import signature

    from cayley.cli.terminal import table

    tasks: Any = {
        name: {
            "summary": (make.__doc__ or "").split("\n")[0],
            "parameters": {key: p.default for key, p in signature(make).parameters.items()},
        }
        for name, make in cayley.gallery.TASKS.items()
    }
    rows = [
        (name, " ".join(f"{k}={v}" for k, v in each["parameters"].items()), each["summary"])
        for name, each in tasks.items()
    ]
    print(json.dumps(tasks) if as_json else table(["task", "parameters", ""], rows))
