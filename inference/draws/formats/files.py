"""Which reader a file needs, by how it begins."""

import glob
import os
from collections.abc import Iterable
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import h5py
import numpy as np
import xarray as xr

from ....core.errors import InputError, missing_extra
from ....core.tables.files.paths import find_files
from ....core.tables.sources import open_table
from . import coda, stan
from .arrays import from_arrays, from_tree, from_vectors
from .run import Expected, Run, joined
from .tables import from_table

_NETCDF_SUFFIXES = (".nc", ".nc4", ".netcdf", ".cdf", ".h5", ".hdf5")
_ZARR_MARKS = ("zarr.json", ".zgroup")


def from_files(
    sources: Iterable[str | os.PathLike[str]], expected: Expected, layout: str | None
) -> Run:
    """Each source is a file, a glob, a zarr store, or a folder that holds one run."""
    patterns = [os.fspath(each) for each in sources]
    files = [(path, name, _kind(path, name)) for each in patterns for path, name in _files(each)]
    # One table may be split into files at any row.
    parts = len(patterns) == 1 < len(files) and all(kind == "table" for *_, kind in files)
    if parts and "chain" in (whole := open_table(patterns[0])).header:
        return from_table(whole, expected, one_chain=False)

    indices = [path for path, _, kind in files if kind == "index"]
    chains = [path for path, _, kind in files if kind == "chain"]
    runs = coda.from_coda(indices, chains, expected) if indices or chains else []
    for path, name, kind in files:
        if kind == "stan":
            runs.append((name, stan.from_stan(path, name, expected)))
        elif kind == "table":
            one_chain = len(files) > 1 or layout == "chains"
            runs.append(
                (name, from_table(name if Path(name).is_file() else path, expected, one_chain))
            )
        elif kind not in ("index", "chain"):
            runs.append((name, _stored(path, name, kind, layout)))
    return joined(runs)


def _files(pattern: str) -> list[tuple[Path, str]]:
    path = Path(pattern).expanduser()
    if not path.is_dir():
        if path.suffix.lower() in _NETCDF_SUFFIXES and not (
            path.exists() or glob.has_magic(pattern)
        ):
            raise InputError(f"Cannot read draws from {pattern}: there is no such file.")
        return find_files(pattern)
    if any((path / mark).exists() for mark in _ZARR_MARKS):
        return [(path, pattern)]
    inside = [(each, str(each)) for each in sorted(path.iterdir()) if each.is_file()]
    if runs := [file for file in inside if _kind(*file) in ("stan", "index")]:
        return runs
    raise InputError(f"{pattern} is a folder with no files of Stan, JAGS or zarr. Name the files.")


def _kind(path: Path, name: str) -> str:
    if path.is_dir():
        return "zarr"
    try:
        with path.open("rb") as file:
            head = file.read(4096)
    except OSError as error:
        raise InputError(f"Cannot read draws from {name}: {error.strerror}.") from error
    kinds = {
        "netCDF 3": head.startswith((b"CDF\x01", b"CDF\x02")),
        "netCDF": head.startswith(b"\x89HDF") or path.suffix.lower() in _NETCDF_SUFFIXES,
        "NumPy": path.suffix.lower() == ".npz",
        "stan": stan.is_stan(head),
        "index": coda.is_index(head),
        "chain": coda.is_chain(head),
    }
    return next((kind for kind, fits in kinds.items() if fits), "table")


def _stored(path: Path, name: str, kind: str, layout: str | None) -> Run:
    if kind == "zarr" and not find_spec("zarr"):
        raise missing_extra("zarr", f"Reading the store {name}")
    stored: Any
    try:
        if kind == "netCDF" and (steps := _emcee_chain(path)) is not None:
            return from_vectors(steps, None, "ensemble", {}).marked(layout="ensemble")
        if kind == "NumPy":
            with np.load(path) as archive:
                stored = dict(archive)
        elif kind == "netCDF 3":  # It has no groups.
            stored = xr.DataTree(xr.load_dataset(path, engine="scipy"))
        elif kind == "zarr":
            stored = xr.load_datatree(path, engine="zarr", consolidated=False)
        else:
            stored = xr.load_datatree(path)
    except (OSError, ValueError, TypeError, IndexError, EOFError, BadZipFile) as error:
        reason = f"it is not a {kind} file, or not a whole one"
        raise InputError(f"Cannot read draws from {name}: {reason}.") from error
    return from_tree(stored) if isinstance(stored, xr.DataTree) else from_arrays(stored, layout)


def _emcee_chain(path: Path) -> Any:
    """Its backend writes HDF5, as netCDF 4 does, and reserves room for steps not yet taken."""
    with h5py.File(path) as file:
        if "mcmc/chain" in file:
            return file["mcmc/chain"][: file["mcmc"].attrs.get("iteration")]
    return None
