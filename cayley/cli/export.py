"""`cayley export`: the model, for other tools."""

from pathlib import Path
from typing import Annotated

import numpy as np

import solvers
from cayley.cli.job import running
from cayley.cli.options import Json, Settings, Source, Symmetry, option
from solvers.support.errors import InputError

Target = Annotated[Path, option("--to", "The file: .umb for Storm or PRISM, or .npz.", "FILE")]


def export(
    task: Source,
    to: Target,
    settings: Settings = None,
    as_json: Json = False,
    symmetry: Symmetry = False,
) -> None:
    """Write the model as UMB or as arrays."""
    writers = {".umb": solvers.to_umb, ".npz": _to_npz}
    if to.suffix.lower() not in writers:
        raise InputError(f"Cannot write {to}: a model's name ends in .umb or .npz.")
    with running(task, settings, as_json) as job:
        draft = job.draft(to)
        assert draft is not None
        model, _ = job.model(symmetry)
        writers[to.suffix.lower()](model, draft)
        job.say(file=str(to))


def _to_npz(model: "solvers.ModelLike", path: Path) -> None:
    """Write `to_arrays`, with the actions' matrices stacked under the keys that SciPy reads."""
    from scipy import sparse

    arrays = solvers.to_arrays(model)
    stacked = sparse.vstack(arrays.P, format="csr")
    with path.open("wb") as file:
        np.savez_compressed(
            file,
            format=b"csr",
            shape=stacked.shape,
            data=stacked.data,
            indices=stacked.indices,
            indptr=stacked.indptr,
            R=arrays.R,
            terminal=arrays.terminal,
            start=arrays.start,
            discount=arrays.discount,
            actions=list(map(str, arrays.actions)),
        )
