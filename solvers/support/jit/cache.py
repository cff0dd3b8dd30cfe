"""Compiled kernels on disk.

Numba's own cache notices changes to a kernel's file alone, so after an upgrade it would run old
helpers inlined in a new kernel. It also fails the job when a file is damaged or cannot be written.
"""

import hashlib
import pickle
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
from numba.core import caching, serialize

from solvers.support.errors import InputError
from solvers.support.files import replacing

__all__ = ["KernelCache"]


class KernelCache(caching.FunctionCache):  # type: ignore[misc]
    """Numba's choice of folder and its serialisation, with our own files."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        stem = Path(self.cache_path, self._impl.filename_base)
        self._cache_file = _CheckedFiles(stem, source_hash(function))

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(OSError, InputError):  # The next run compiles again.
            super().save_overload(signature, compiled)


class _CheckedFiles:
    """A file for each signature. It opens with a checksum of its contents and of their source."""

    def __init__(self, stem: Path, source: bytes) -> None:
        self.stem = stem
        self.source = source

    def load(self, key: object) -> Any:
        try:
            checksum, _, payload = self._path(key).read_bytes().partition(b"\n")
        except OSError:
            return None
        if checksum != self._checksum(payload):
            return None
        return pickle.loads(payload)

    def save(self, key: object, compiled: Any) -> None:
        payload = serialize.dumps(compiled)
        with replacing(self._path(key)) as draft:
            draft.write_bytes(self._checksum(payload) + b"\n" + payload)

    def _path(self, key: object) -> Path:
        name = hashlib.blake2b(repr(key).encode(), digest_size=8).hexdigest()
        return Path(f"{self.stem}.{name}.nbc")

    def _checksum(self, payload: bytes) -> bytes:
        return hashlib.sha256(self.source + payload).hexdigest().encode()


def source_hash(function: Callable[..., Any]) -> bytes:
    """Return a hash of all that a kernel can be compiled from: its package, ours and numba."""
    packages = sorted({_top_package(function.__module__), _top_package(__name__)})
    return b"".join([numba.__version__.encode(), *map(_package_hash, packages)])


def _top_package(module: str) -> str:
    return module.partition(".")[0]


@cache
def _package_hash(name: str) -> bytes:
    module = sys.modules[name]
    files = [
        path for folder in getattr(module, "__path__", ()) for path in Path(folder).rglob("*.py")
    ]
    digest = hashlib.sha256()
    for path in sorted(files) or [Path(module.__file__ or "")]:
        digest.update(path.read_bytes())
    return digest.digest()
