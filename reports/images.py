"""A figure as a small SVG image whose text is still text."""

import base64
import io
import re
import warnings
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.collections import Collection, QuadMesh
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

_MOST_VECTOR_POINTS = 10_000
_POINTS_PER_SHAPE = 6
_RASTER_DPI = 130
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_GEOMETRY = re.compile(r'<path d="[^"]*"|<use [^>]*>')
_SPARE_DIGITS = re.compile(r"(?<=\d\.\d\d)\d+")


def image_source(figure: Figure) -> str:
    """A data URI. Inside an <img>, an SVG can run no script and fetch nothing."""
    _rasterise_dense_marks(figure)
    buffer = io.StringIO()
    settings: Any = {"svg.fonttype": "none", "svg.hashsalt": "bayeszoo"}
    with mpl.rc_context(settings), warnings.catch_warnings():
        # The browser, not matplotlib, chooses the fonts.
        warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not")
        metadata = dict.fromkeys(("Creator", "Date", "Format", "Type"))
        figure.savefig(buffer, format="svg", dpi=_RASTER_DPI, metadata=metadata)
    svg = _NOT_XML.sub("\ufffd", buffer.getvalue())
    svg = _GEOMETRY.sub(lambda tag: _SPARE_DIGITS.sub("", tag[0]), svg)
    return "data:image/svg+xml;base64," + base64.b64encode(svg.encode()).decode()


def _rasterise_dense_marks(figure: Figure) -> None:
    """Turn the heaviest lines and clouds into pixels until the rest is light."""
    marks: list[Any] = [mark for axes in figure.axes for mark in (*axes.lines, *axes.collections)]
    total = 0
    for mark in sorted(marks, key=_points):
        total += _points(mark)
        if total > _MOST_VECTOR_POINTS:
            mark.set_rasterized(True)


def _points(mark: Line2D | Collection) -> int:
    if isinstance(mark, Line2D):
        has_markers = mark.get_marker() not in ("None", "none", "", " ")
        return len(mark.get_path().vertices) * (_POINTS_PER_SHAPE if has_markers else 1)  # type: ignore[arg-type]
    if isinstance(mark, QuadMesh):
        return np.size(mark.get_coordinates()) * _POINTS_PER_SHAPE
    paths = mark.get_paths()
    shapes = max(len(paths), len(mark.get_offsets()))  # type: ignore[arg-type]
    return sum(map(len, paths)) + shapes * _POINTS_PER_SHAPE
