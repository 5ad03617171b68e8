"""The files that a name stands for: a path, a glob, a stream or a zip archive."""

import atexit
import glob
import hashlib
import io
import sys
import tempfile
import zipfile
import zlib
from pathlib import Path
from typing import IO, Any

from ...errors import InputError, listing
from .text import COMPRESSIONS

_SAMPLES, _SAMPLE_BYTES = 32, 65_536


def find_files(source: str | IO[Any]) -> list[tuple[Path, str]]:
    """Each file, and its name in messages."""
    if not isinstance(source, str):
        name = getattr(source, "name", None)
        name = name if isinstance(name, str) else "the open file"
        # gzip.open and its like give plain text under a name such as "x.csv.gz".
        suffix = Path(name).suffix
        if suffix.lower() in COMPRESSIONS and not isinstance(source, io.BufferedReader):
            suffix = ""
        try:
            return [(_spooled(source, suffix), name)]
        except (OSError, ValueError) as error:
            raise InputError(f"Cannot read {name}: {error}") from error
    if source == "-":
        return [(_spooled(sys.stdin.buffer), "standard input")]
    path = Path(source).expanduser().absolute()
    if path.is_dir():
        raise InputError(f"{source} is a folder. Name a file, or files such as '{source}/*.csv'.")
    if path.is_file():
        return [(path, source)]
    if path.exists():
        with path.open("rb") as pipe:
            return [(_spooled(pipe), source)]
    names = sorted(glob.glob(str(Path(source).expanduser()), recursive=True))  # noqa: PTH207
    files = [(Path(name).absolute(), name) for name in names if Path(name).is_file()]
    if not files:
        raise InputError(f"There is no file {source}. Check its name and the current folder.")
    return files


def unzipped(path: Path, name: str) -> Path:
    """The one file in an archive."""
    try:
        with zipfile.ZipFile(path) as archive:
            names = [x for x in archive.namelist() if x[-1] != "/" and Path(x).name[0] != "."]
            if len(names) != 1:
                raise InputError(f"{name} should hold one table, not [{listing(names)}]. Unzip it.")
            with archive.open(names[0]) as member:
                return _spooled(member, Path(names[0]).suffix)
    except (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError) as error:
        raise InputError(f"Cannot read {name} as a zip archive: {error}") from error


def fingerprint(path: Path, sheet: str | None) -> str:
    """Of a file's size and bytes, sampled if it is large, and of the sheet chosen."""
    size = path.stat().st_size
    digest = hashlib.sha256(repr((size, sheet)).encode())
    with path.open("rb") as file:
        for start in range(0, size, max(size // _SAMPLES, _SAMPLE_BYTES)):
            file.seek(start)
            digest.update(file.read(_SAMPLE_BYTES))
    return digest.hexdigest()[:16]


def _spooled(stream: IO[Any], suffix: str = "") -> Path:
    """A stream on disk, since some models pass over their rows twice."""
    with tempfile.NamedTemporaryFile(prefix="bayeszoo-", suffix=suffix, delete=False) as file:
        atexit.register(Path(file.name).unlink, missing_ok=True)
        while block := stream.read(1 << 20):
            file.write(block.encode() if isinstance(block, str) else block)
    return Path(file.name)
