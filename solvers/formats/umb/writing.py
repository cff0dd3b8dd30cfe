"""A model as a UMB file."""

import json
from os import PathLike
from typing import Any, NamedTuple

import numpy as np

from solvers.formats.matrices import ChoiceMatrix, choice_matrix, start_vector
from solvers.formats.umb.archive import (
    FORMAT_VERSION,
    packed,
    packed_flags,
    packed_strings,
    write_archive,
)
from solvers.mdp.model import CHANCE, OPPONENT, TERMINAL, Model, offsets

TOOL = "cayley"
NOTES_HEADING = "Notes for cayley: "
PLAYERS = ["agent", "opponent"]
NO_ACTION = "step"
"""The name of the one choice where nobody chooses."""

_DOUBLE = {"type": "double", "size": 64}
_BOOL = {"type": "bool", "size": 1}


class Notes(NamedTuple):
    """What the format has no place for. It is kept as JSON in the comment on the model."""

    discount: str = "1"
    hidden: int = 0
    has_numbered_actions: bool = False
    labels: list[str] | None = None
    """None where they are just the states' numbers."""
    start: list[float] | None = None
    """The probability of each initial state, or None for uniform."""


def write_umb(model: Model, path: str | PathLike[str]) -> None:
    """Write `model` to a file; `solvers.to_umb` describes it."""
    rows = choice_matrix(model)
    system, files = _transition_system(model, rows)
    files["annotations/rewards/reward/choices/values.bin"] = packed(rows.reward, "<f8")
    labels = {"terminal": model.turn == TERMINAL}
    if CHANCE in model.turn:
        labels["chance"] = model.turn == CHANCE
    for name, states in labels.items():
        files[f"annotations/aps/{name}/states/values.bin"] = packed_flags(states)
    index = {
        "format-version": FORMAT_VERSION,
        "format-revision": 0,
        "file-data": {"tool": TOOL},
        "transition-system": system,
        "annotations": {
            "rewards": {"reward": {"alias": "reward", "applies-to": ["choices"], "type": _DOUBLE}},
            "aps": {
                name: {"alias": name, "applies-to": ["states"], "type": _BOOL} for name in labels
            },
        },
        "model-data": {"comment": NOTES_HEADING + json.dumps(_notes(model)._asdict())},
    }
    write_archive(path, index, files)


def _transition_system(model: Model, rows: ChoiceMatrix) -> tuple[dict[str, Any], dict[str, bytes]]:
    """Return the transition system's entry in the index, and its files."""
    matrix = rows.transitions
    names = [*map(str, model.actions), NO_ACTION]
    action = np.where(rows.action < 0, len(model.actions), rows.action)
    is_initial = start_vector(model) > 0
    files = {
        "state-to-choices.bin": packed(offsets(np.bincount(rows.state)), "<u8"),
        "state-is-initial.bin": packed_flags(is_initial),
        "choice-to-branches.bin": packed(matrix.indptr, "<u8"),
        "branch-to-target.bin": packed(matrix.indices, "<u8"),
        "branch-to-probability.bin": packed(matrix.data, "<f8"),
        "actions/choices/values.bin": packed(action, "<u4"),
        **packed_strings("actions/choices", names),
    }
    system = {
        "time": "discrete",
        "#players": 1,
        "#states": len(model),
        "#initial-states": int(is_initial.sum()),
        "#choices": len(rows.state),
        "#choice-actions": len(names),
        "#branches": int(matrix.nnz),
        "#branch-actions": 0,
        "#observations": 0,
        "branch-probability-type": _DOUBLE,
    }
    if OPPONENT in model.turn:
        files["state-to-player.bin"] = packed(model.turn == OPPONENT, "<u4")
        system |= {"#players": len(PLAYERS), "player-names": PLAYERS}
    return system, files


def _notes(model: Model) -> Notes:
    labels = model.states.labels_at(range(model.listed))
    is_numbered = all(label == str(number) for number, label in enumerate(labels))
    start = start_vector(model)
    return Notes(
        discount=str(model.discount),
        hidden=model.hidden,
        has_numbered_actions=all(isinstance(name, int | np.integer) for name in model.actions),
        labels=None if is_numbered else labels,
        start=None if model.start_weights is None else start[start > 0].tolist(),
    )
