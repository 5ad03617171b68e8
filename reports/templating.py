"""The templates, in which every value is escaped."""

import base64
import platform
from dataclasses import dataclass
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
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


@dataclass(frozen=True)
class Links:
    """The files around a page of the gallery. A neighbour is its slug and its title."""

    index: str = ""
    previous: tuple[str, str] | None = None
    following: tuple[str, str] | None = None
    draws: str = ""


ALONE = Links()


def render(template: str, **values: Any) -> str:
    values = {"links": ALONE, "lesson": None, "answer": ""} | values
    return _ENVIRONMENT.get_template(template).render(values, versions=_versions, font=math_font)


@cache
def math_font() -> str:
    """CSS that embeds the font which scripts/make_math_font.py builds."""
    font = base64.b64encode((Path(__file__).parent / "templates" / "math.woff").read_bytes())
    source = f"url(data:font/woff;base64,{font.decode()})"
    return f"@font-face {{ font-family: ZooMath; src: {source}; }}"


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
