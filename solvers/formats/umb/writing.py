"""A model as a UMB file."""

import json
from os import PathLike
from typing import Any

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
from solvers.support.numbers import Flags

TOOL = "cayley"
"""The name of the writer, and of the group of annotations that only it reads."""
PLAYERS = ["agent", "opponent"]
NO_ACTION = "step"
"""The name of the one choice where nobody chooses."""

_DOUBLE = {"type": "double", "size": 64}


class _Draft:
    """The index and the files of an archive, as they are added."""

    def __init__(self) -> None:
        self.annotations: dict[str, dict[str, Any]] = {}
        self.files: dict[str, bytes] = {}

    def annotate(
        self, group: str, name: str, items: str, kind: Any, values: bytes
    ) -> dict[str, Any]:
        """Add a value for each state or choice, and return its entry in the index."""
        entry = {"alias": name, "applies-to": [items], "type": kind}
        self.annotations.setdefault(group, {})[name] = entry
        self.files[f"annotations/{group}/{name}/{items}/values.bin"] = values
        return entry

    def label(self, name: str, states: Flags) -> None:
        """Add an atomic proposition."""
        self.annotate("aps", name, "states", {"type": "bool", "size": 1}, packed_flags(states))


def write_umb(model: Model, path: str | PathLike[str]) -> None:
    """Write `model` to a file; `solvers.to_umb` describes it."""
    rows = choice_matrix(model)
    draft = _Draft()
    system = _add_transitions(draft, model, rows)
    draft.annotate("rewards", "reward", "choices", _DOUBLE, packed(rows.reward, "<f8"))
    draft.label("terminal", model.turn == TERMINAL)
    if CHANCE in model.turn:
        draft.label("chance", model.turn == CHANCE)
    if model.start_weights is not None:
        draft.annotate(TOOL, "start", "states", _DOUBLE, packed(start_vector(model), "<f8"))
    _add_names(draft, model)
    extras = {
        "discount": str(model.discount),
        "hidden": model.hidden,
        "numbered-actions": all(isinstance(name, int | np.integer) for name in model.actions),
    }
    index = {
        "format-version": FORMAT_VERSION,
        "format-revision": 0,
        "file-data": {"tool": TOOL},
        "model-data": {"comment": json.dumps(extras)},
        "transition-system": system,
        "annotations": draft.annotations,
    }
    write_archive(path, index, draft.files)


def _add_transitions(draft: _Draft, model: Model, rows: ChoiceMatrix) -> dict[str, Any]:
    """Add the files of the transition system, and return its entry in the index."""
    matrix = rows.transitions
    names = [*map(str, model.actions), NO_ACTION]
    action = np.where(rows.action < 0, len(model.actions), rows.action)
    draft.files |= {
        "state-to-choices.bin": packed(offsets(np.bincount(rows.state)), "<u8"),
        "state-is-initial.bin": packed_flags(start_vector(model) > 0),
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
        "#initial-states": len(model.starts),
        "#choices": len(rows.state),
        "#choice-actions": len(names),
        "#branches": int(matrix.nnz),
        "#branch-actions": 0,
        "#observations": 0,
        "branch-probability-type": _DOUBLE,
    }
    if OPPONENT in model.turn:
        draft.files["state-to-player.bin"] = packed(model.turn == OPPONENT, "<u4")
        system |= {"#players": len(PLAYERS), "player-names": PLAYERS}
    return system


def _add_names(draft: _Draft, model: Model) -> None:
    """Add the states' labels, unless they are just their numbers."""
    labels = model.states.labels_at(range(model.listed))
    if all(label == str(number) for number, label in enumerate(labels)):
        return
    labels += [""] * model.hidden
    numbers = packed(np.arange(len(model)), "<u8")
    entry = draft.annotate(TOOL, "name", "states", {"type": "string", "size": 64}, numbers)
    entry["#strings"] = len(labels)
    draft.files |= packed_strings(f"annotations/{TOOL}/name/states", labels)
