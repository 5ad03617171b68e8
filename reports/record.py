"""What it takes to repeat a result."""

import platform
from importlib.metadata import PackageNotFoundError, version

_PACKAGES = ("bayeszoo", "pymc", "pytensor", "nutpie", "arviz", "numpy", "scipy", "pandas")


def versions() -> str:
    installed = [f"{name} {_version(name)}" for name in _PACKAGES]
    return ", ".join([*installed, f"Python {platform.python_version()}"])


def _version(name: str) -> str:
    try:
        return version(name)
    except PackageNotFoundError:
        return "(from source)"
