"""The templates, in which every value is escaped."""

import platform
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

_PACKAGES = ("bayeszoo", "pymc", "pytensor", "nutpie", "arviz", "numpy", "scipy", "pandas")
_ENVIRONMENT = Environment(
    loader=PackageLoader(__package__),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


def render(template: str, **values: Any) -> str:
    return _ENVIRONMENT.get_template(template).render(values, versions=_versions)


@cache
def _versions() -> str:
    """What it takes to repeat a result."""
    installed = []
    for name in _PACKAGES:
        try:
            installed.append(f"{name} {version(name)}")
        except PackageNotFoundError:
            installed.append(f"{name} (from source)")
    return ", ".join([*installed, f"Python {platform.python_version()}"])
