"""Writing a file whole or not at all."""

import os
import re
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path

from ..errors import InputError

# Nothing is ever written in these formats, so such a file is the user's data.
_TABLES = re.compile(r"(?i).*\.(csv|tsv|xls[xmb]?|ods|parquet|pq|dta)(\.(gz|bz2|zst|zip))?")


@contextmanager
def atomic_path(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a scratch path that replaces `path` once the block has finished without error."""
    target = Path(path).resolve()
    if target.exists() and not target.is_file():
        raise InputError(f"Cannot write {path}: it is not an ordinary file. Choose another name.")
    if target.exists() and _TABLES.fullmatch(target.name):
        raise InputError(f"Writing {path} would destroy that table. Choose another name.")
    scratch = target.with_name(f".{uuid.uuid4().hex}.partial{target.suffix}")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield scratch
            if target.exists():
                shutil.copymode(target, scratch)
            scratch.replace(target)
        finally:
            scratch.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror or error}.") from error


@contextmanager
def locked(path: str | os.PathLike[str]) -> Iterator[None]:
    """Wait until no other process is between reading this file and replacing it."""
    from filelock import FileLock  # Late, for it imports asyncio.

    target = Path(path).resolve()
    with FileLock(target.with_name(f".{target.name}.lock")) if target.is_file() else nullcontext():
        yield


def write_text(path: str | os.PathLike[str], text: str) -> None:
    with atomic_path(path) as scratch:
        scratch.write_text(text, encoding="utf-8")
