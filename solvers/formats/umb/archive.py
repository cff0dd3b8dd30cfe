"""The container of a UMB file: a tar of little-endian arrays, which `index.json` describes."""

import gzip
import io
import json
import lzma
import tarfile
import zlib
from collections.abc import Mapping, Sequence
from fractions import Fraction
from itertools import pairwise
from os import PathLike
from pathlib import PurePosixPath
from typing import Any

import numpy as np
from numpy.typing import NDArray

from solvers.mdp.model import offsets
from solvers.support.errors import InputError, LimitError
from solvers.support.files import replacing
from solvers.support.numbers import Flags, Ints

FORMAT_VERSION = 1
INDEX = "index.json"
BYTE_BITS = 8
WORD_BITS = 64
RATIONAL_BITS = 2 * WORD_BITS
DTYPES = {("double", WORD_BITS): "<f8"} | {
    (kind, BYTE_BITS * size): f"<{kind[0]}{size}"
    for kind in ("int", "uint")
    for size in (1, 2, 4, 8)
}
"""NumPy's name for each type and number of bits that it can read directly."""
MOST_ITEMS = 2**31 - 1
"""States, choices and branches are numbered in 32 bits here."""
MOST_BYTES = 2**35
"""Twice what that many numbers of 8 bytes take. An archive that unpacks to more is refused."""
CHUNK = 1 << 24
"""Files are unpacked this many bytes at a time, so that a false size in a header costs nothing."""


class Archive:
    """The files of a UMB archive, held in memory. Each is checked as it is read."""

    def __init__(self, path: str | PathLike[str]) -> None:
        self.path = path
        with open(path, "rb") as file:
            try:
                self.files = _unpacked(file)
            except (tarfile.TarError, EOFError, OSError, zlib.error, lzma.LZMAError, ValueError):
                raise self.damaged("it is cut short, corrupt, or no tar archive") from None
        try:
            self.index = json.loads(self.bytes(INDEX))
        except (json.JSONDecodeError, UnicodeDecodeError, RecursionError):
            raise self.damaged(f"{INDEX} is not JSON") from None
        version = self.field(int, "format-version")
        if version != FORMAT_VERSION:
            raise InputError(f"{path} is in version {version} of UMB, and only 1 is read.")

    def damaged(self, cause: str) -> InputError:
        """Return the error for a file that breaks the format."""
        return InputError(f"{self.path} is not a sound UMB file: {cause}.")

    def field(self, kind: type, *keys: str, default: Any = None) -> Any:
        """Return the entry of the index under `keys`, which is required unless it has a default."""
        entry = self.index
        for key in keys:
            entry = entry.get(key) if isinstance(entry, dict) else None
        if entry is None and default is not None:
            return default
        if type(entry) is not kind:
            raise self.damaged(f"{INDEX} has no proper {'/'.join(keys)}")
        return entry

    def count(self, what: str, default: int | None = None) -> int:
        """Return the number of states, choices or the like."""
        count: int = self.field(int, "transition-system", f"#{what}", default=default)
        if count < 0:
            raise self.damaged(f"it has {count} {what}")
        if count > MOST_ITEMS:
            raise LimitError(f"{self.path} has {count:,} {what}, and the limit is {MOST_ITEMS:,}.")
        return count

    def bytes(self, name: str, size: int | None = None) -> bytearray:
        """Return a file, which must have `size` bytes if that is given."""
        if name not in self.files:
            raise self.damaged(f"{name} is missing")
        data = self.files[name]
        if size is not None and len(data) != size:
            raise self.damaged(f"{name} has {len(data):,} bytes, where {size:,} are due")
        return data

    def indices(self, name: str, count: int, bound: int, dtype: str = "<u8") -> Ints:
        """Return `count` numbers below `bound`."""
        numbers = np.frombuffer(self.bytes(name, count * np.dtype(dtype).itemsize), dtype)
        if count and numbers.max() >= bound:
            raise self.damaged(f"{name} holds {numbers.max()}, where the most is {bound - 1}")
        return numbers.astype(np.int64)

    def lengths(self, name: str, count: int, total: int) -> Ints:
        """Return the lengths of `count` ranges that cover `total`. By default each is 1."""
        if name not in self.files and count == total:
            return np.ones(count, np.int64)
        ends = self.indices(name, count + 1, total + 1)
        lengths = np.diff(ends)
        if ends[0] != 0 or ends[-1] != total or (lengths < 0).any():
            raise self.damaged(f"{name} does not rise from 0 to {total:,}")
        return lengths

    def flags(self, name: str, count: int) -> Flags:
        """Return `count` bits."""
        data = self.bytes(name)
        if BYTE_BITS * len(data) < count:
            raise self.damaged(f"{name} has fewer than {count:,} bits")
        return np.unpackbits(np.frombuffer(data, np.uint8), count=count, bitorder="little") > 0

    def strings(self, folder: str, count: int) -> list[str]:
        """Return the table of `count` strings in `folder`."""
        data = self.bytes(f"{folder}/strings.bin")
        ends = offsets(self.lengths(f"{folder}/string-mapping.bin", count, len(data)))
        try:
            return [data[start:end].decode() for start, end in pairwise(ends.tolist())]
        except UnicodeDecodeError:
            raise self.damaged(f"{folder}/strings.bin is not UTF-8") from None

    def numbers(self, name: str, count: int, *type_keys: str) -> NDArray[Any]:
        """Return `count` floats or fractions, of the type that the index has under `type_keys`."""
        kind = self.field(str, *type_keys, "type")
        usual_bits = RATIONAL_BITS if kind == "rational" else WORD_BITS
        bits = self.field(int, *type_keys, "size", default=usual_bits)
        size, spare_bits = divmod(bits, BYTE_BITS)
        if kind.endswith("interval"):
            raise InputError(f"{self.path} has intervals in place of numbers, which are not read.")
        has_two_halves = size > 0 and size % 2 == 0 and spare_bits == 0
        if kind == "rational" and has_two_halves:
            return self._fractions(name, count, size)
        if (kind, bits) not in DTYPES:
            raise self.damaged(f"{name} has the type {kind} of {bits} bits")
        return np.frombuffer(self.bytes(name, count * size), DTYPES[kind, bits]).astype(float)

    def _fractions(self, name: str, count: int, size: int) -> NDArray[Any]:
        """Read pairs of a signed numerator and an unsigned denominator."""
        items = np.frombuffer(self.bytes(name, count * size), f"V{size}")
        distinct, places = np.unique(items, return_inverse=True)
        fractions = []
        for item in distinct.tolist():
            numerator = int.from_bytes(item[: size // 2], "little", signed=True)
            denominator = int.from_bytes(item[size // 2 :], "little")
            if not denominator:
                raise self.damaged(f"{name} holds a fraction over 0")
            fractions.append(Fraction(numerator, denominator))
        return np.array(fractions, object)[places]


def write_archive(
    path: str | PathLike[str], index: Mapping[str, Any], files: Mapping[str, bytes]
) -> None:
    """Write the files, after their index. The same model always gives the same bytes."""
    contents = {INDEX: json.dumps(index, indent=2).encode(), **files}
    with (
        replacing(path) as draft,
        draft.open("wb") as file,
        gzip.GzipFile("", "wb", compresslevel=1, fileobj=file, mtime=0) as compressed,
        tarfile.open(fileobj=compressed, mode="w") as tar,
    ):
        for name, data in contents.items():
            member = tarfile.TarInfo(name)
            member.size = len(data)
            tar.addfile(member, io.BytesIO(data))


def packed_flags(flags: Flags) -> bytes:
    """Return bits, padded to whole words."""
    return np.packbits(np.pad(flags, (0, -len(flags) % WORD_BITS)), bitorder="little").tobytes()


def packed(numbers: Any, dtype: str) -> bytes:
    """Return numbers as an array of this type."""
    return np.asarray(numbers, dtype).tobytes()


def packed_strings(folder: str, strings: Sequence[str]) -> dict[str, bytes]:
    """Return the two files of a table of strings."""
    encoded = [string.encode(errors="backslashreplace") for string in strings]
    return {
        f"{folder}/string-mapping.bin": packed(offsets([len(each) for each in encoded]), "<u8"),
        f"{folder}/strings.bin": b"".join(encoded),
    }


def _unpacked(file: io.BufferedReader) -> dict[str, bytearray]:
    files: dict[str, bytearray] = {}
    total = 0
    with tarfile.open(fileobj=file) as tar:
        for member in tar:
            total += member.size
            if total > MOST_BYTES:
                raise LimitError(f"A UMB file may unpack to {MOST_BYTES:,} bytes at most.")
            name = PurePosixPath(member.name).as_posix()
            if not member.isreg() or member.issparse() or name.startswith("valuations/"):
                continue
            content = tar.extractfile(member)
            files[name] = bytearray()
            while content and (chunk := content.read(CHUNK)):
                files[name] += chunk
        # A tar ends in empty blocks, and the checksum of its compression comes after those.
        tar.fileobj.seek(tar.offset)
        if tar.fileobj.read(tarfile.BLOCKSIZE) != bytes(tarfile.BLOCKSIZE):
            raise EOFError
        while tar.fileobj.read(CHUNK):
            pass
    return files
