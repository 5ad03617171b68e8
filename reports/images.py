"""A figure as a small SVG image whose text is still text."""

import base64
import io
import re
from typing import Any

import numpy as np

from ..core.exhibits.plotting import style
from ..core.system.exclusive import quietly

_MOST_VECTOR_POINTS = 10_000
_POINTS_PER_SHAPE = 6
_RASTER_DPI = 130
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_GEOMETRY = re.compile(r'<path d="[^"]*"|<use [^>]*>')
_SPARE_DIGITS = re.compile(r"(?<=\d\.\d\d)\d+")


def image_source(figure: Any) -> str:
    from matplotlib.backends.backend_svg import FigureCanvasSVG

    _rasterise_dense_marks(figure)
    buffer, dpi = io.StringIO(), figure.dpi
    with style(), quietly():  # A missing glyph is no matter: the browser chooses the fonts.
        # savefig would draw everything twice.
        figure.dpi, metadata = _RASTER_DPI, dict.fromkeys(("Creator", "Date", "Format", "Type"))
        FigureCanvasSVG(figure).print_svg(buffer, metadata=metadata)
        figure.dpi = dpi
    return svg_source(_GEOMETRY.sub(lambda tag: _SPARE_DIGITS.sub("", tag[0]), buffer.getvalue()))


def svg_source(svg: str) -> str:
    """A data URI. Inside an <img>, an SVG can run no script and fetch nothing."""
    encoded = base64.b64encode(_NOT_XML.sub("\ufffd", svg).encode())
    return f"data:image/svg+xml;base64,{encoded.decode()}"


def _rasterise_dense_marks(figure: Any) -> None:
    """Turn the heaviest lines and clouds into pixels until the rest is light."""
    marks: list[Any] = [mark for axes in figure.axes for mark in (*axes.lines, *axes.collections)]
    total = 0
    for mark in sorted(marks, key=_points):
        total += _points(mark)
        if total > _MOST_VECTOR_POINTS:
            mark.set_rasterized(True)


def _points(mark: Any) -> int:
    from matplotlib.collections import QuadMesh
    from matplotlib.lines import Line2D

    if isinstance(mark, Line2D):
        has_markers = mark.get_marker() not in ("None", "none", "", " ")
        return len(mark.get_path().vertices) * (_POINTS_PER_SHAPE if has_markers else 1)  # type: ignore[arg-type]
    if isinstance(mark, QuadMesh):
        return np.size(mark.get_coordinates()) * _POINTS_PER_SHAPE
    paths = mark.get_paths()
    shapes = max(len(paths), len(mark.get_offsets()))
    return sum(map(len, paths)) + shapes * _POINTS_PER_SHAPE
