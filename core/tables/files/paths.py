"""The files that a name stands for: a path, a glob or a stream."""

import atexit
import glob
import shutil
import sys
import tempfile
from pathlib import Path
from typing import IO

from ...errors import InputError


def find_files(source: str) -> list[tuple[Path, str]]:
    """Each file, and its name in messages."""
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


def _spooled(stream: IO[bytes]) -> Path:
    """A stream on disk, since some models pass over their rows twice."""
    with tempfile.NamedTemporaryFile(prefix="bayeszoo-", delete=False) as file:
        atexit.register(Path(file.name).unlink, missing_ok=True)
        shutil.copyfileobj(stream, file)
    return Path(file.name)
