"""Writing a file so that a failure leaves the old one as it was."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory

from solvers.support.errors import InputError


@contextmanager
def replacing(path: str | PathLike[str]) -> Iterator[Path]:
    """Yield a draft's path, and move the draft to `path` once the block has succeeded."""
    target = Path(path).resolve()
    if not target.parent.is_dir():
        raise InputError(f"Cannot write {path}: there is no folder {Path(path).parent}.")
    if target.exists() and not target.is_file():
        raise InputError(f"Cannot write {path}: it is not a file.")
    try:
        scratch = TemporaryDirectory(dir=target.parent, prefix=".cayley-")
    except OSError as error:  # Name the user's file, not the draft.
        raise OSError(error.errno, error.strerror, str(path)) from None
    with scratch as folder:
        draft = Path(folder, target.name)
        yield draft
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
