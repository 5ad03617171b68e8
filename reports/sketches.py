"""Small charts, written straight as SVG.

A page has dozens. As matplotlib axes they took most of its time, and could not reflow on a phone.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from html import escape
from typing import Any

import numpy as np

from ..core.exhibits.plotting import literal, shortened
from ..core.types import Array
from .images import svg_source

_NARROW, _WIDE, _LETTER, _LONGEST_NAME = 190, 370, 7, 16
_LOOKS = {
    "line": 'fill="none" stroke="{0}" stroke-width="{1}" stroke-linejoin="round"',
    "dots": 'stroke="{0}" stroke-width="{1}" stroke-linecap="round"',
    "area": 'fill="{0}"',
}
_STEPS = {"line": "{:.1f},{:.1f} ", "area": "{:.1f},{:.1f} ", "dots": "{:.1f},{:.1f}h0M"}


@dataclass(eq=False)
class Sketch:
    """`names` label x = 0, 1, ... The y axis has ticks only if `has_scale`."""

    title: str
    names: Sequence[str] = ()
    has_scale: bool = False
    starts_at_zero: bool = True
    marks: list[tuple[str, Array, str, float, float]] = field(default_factory=list)

    def line(self, x: Any, y: Any, colour: str, width: float = 1.8, opacity: float = 1) -> None:
        self._add("line", x, y, colour, width, opacity)

    def dots(self, x: Any, y: Any, colour: str) -> None:
        self._add("dots", x, y, colour, 7, 1)

    def band(self, x: Any, low: Any, high: Any, colour: str, opacity: float) -> None:
        x, low, high = np.broadcast_arrays(x, low, high)
        self._add("area", np.append(x, x[::-1]), np.append(low, high[::-1]), colour, 0, opacity)

    def bars(self, x: Any, low: Any, high: Any, width: float, colour: str, opacity: float) -> None:
        for at, *ends in np.broadcast(x, low, high):
            self.band([at - width / 2, at + width / 2], ends[0], ends[1], colour, opacity)

    @property
    def is_crowded(self) -> bool:
        return self._room_for_names > _NARROW - 40

    def source(self, is_wide: bool) -> str:
        width, floor = (_WIDE, 140) if is_wide else (_NARROW, 95)
        points = np.vstack(
            [[np.nan, 0 if self.starts_at_zero else np.nan], *(mark[1] for mark in self.marks)]
        )
        (left, right), (bottom, top) = map(_padded, points.T)
        y_ticks = _ticks(bottom, top, 3) if self.has_scale else {}
        margin = 8 + _LETTER * max(map(len, y_ticks.values()), default=0)
        x_ticks = _ticks(left, right, 5 if is_wide else 3, width - margin)
        if self.names:
            left, right = -0.6, len(self.names) - 0.4
            x_ticks = {at: shortened(x, _LONGEST_NAME) for at, x in enumerate(self.names)}
        is_slanted = self._room_for_names > width - margin
        margin = max(margin, 50 * is_slanted)
        scale = np.array([(width - margin - 8) / (right - left), (6 - floor) / (top - bottom)])

        def place(xy: Any) -> Array:
            return np.asarray((np.subtract(xy, [left, bottom])) * scale + [margin, floor])

        parts = [f'<path d="M{margin},{floor}H{width - 8}" stroke="#777"/>']
        for kind, xy, colour, thickness, opacity in self.marks:
            path = "".join(_STEPS[kind].format(*each) for each in place(xy).tolist()).rstrip("M")
            look = _LOOKS[kind].format(colour, thickness)
            parts.append(f'<path d="M{path}" {look} opacity="{opacity}"/>')
        for value, label in x_ticks.items():
            x, half = place([value, 0])[0], _LETTER * len(label) / 2
            parts.append(f'<path d="M{x:.1f},{floor}v4" stroke="#777"/>')
            if is_slanted:
                parts.append(_text(label, x + 4, floor + 13, "end", -50))
            else:
                parts.append(_text(label, np.clip(x, half, width - half), floor + 17, "middle"))
        parts += [_text(x, margin - 4, place([0, y])[1] + 4, "end") for y, x in y_ticks.items()]
        height = floor + 22 + is_slanted * 5 * max(map(len, x_ticks.values()), default=0)
        return svg_source(
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
            f'viewBox="0 0 {width} {height}" font-family="sans-serif" font-size="12">'
            f"<title>{escape(self.title)}</title>{''.join(parts)}</svg>"
        )

    def draw(self, axes: Any) -> None:
        """The same on matplotlib's axes, for whoever asks for a figure."""
        for kind, xy, colour, width, opacity in self.marks:
            method = axes.fill if kind == "area" else axes.plot
            method(*xy.T, "o" * (kind == "dots"), color=colour, linewidth=width, alpha=opacity)
        axes.set(title=literal(self.title, 30), ylim=(0, None))
        if self.names:
            axes.set_xticks(range(len(self.names)), [literal(x, _LONGEST_NAME) for x in self.names])

    @property
    def _room_for_names(self) -> int:
        longest = min(max(map(len, self.names), default=0), _LONGEST_NAME)
        return _LETTER * (longest + 1) * len(self.names)

    def _add(self, kind: str, x: Any, y: Any, colour: str, width: float, opacity: float) -> None:
        xy = np.column_stack(np.broadcast_arrays(x, y)).astype(float)
        if len(xy := xy[np.isfinite(xy).all(axis=1)]):
            self.marks.append((kind, xy, colour, width, opacity))


def _padded(values: Array) -> tuple[float, float]:
    values = values[~np.isnan(values)]
    low, high = (values.min(), values.max()) if len(values) else (0, 0)
    pad = 0 if high > low else abs(low) / 10 or 1
    return low - pad, high + pad


def _ticks(low: float, high: float, most: int, room: float = math.inf) -> dict[float, str]:
    """Round values with the digits that tell them apart, and no more than there is `room` for."""
    unit = 10.0 ** math.floor(math.log10(high - low) - 1)
    steps = unit * np.array([1, 2, 5, 10, 20, 50, 100])
    step = steps[np.floor(high / steps) - np.ceil(low / steps) <= most][0]
    values = step * np.arange(math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9) + 1)
    places, size = -math.floor(math.log10(step) + 1e-9), math.log10(max(abs(low), abs(high)))
    form = f"z,.{max(places, 0)}f" if -4 < size < 7 else f".{max(math.ceil(size) + places, 1)}g"
    labels = [format(value, form) for value in values]
    need = _LETTER * (max(map(len, labels), default=0) + 1) * (high - low) / step
    return dict(list(zip(values, labels, strict=True))[:: max(math.ceil(need / room), 1)])


def _text(label: str, x: float, y: float, anchor: str, angle: int = 0) -> str:
    where = f"translate({x:.1f},{y:.1f}) rotate({angle})"
    return f'<text transform="{where}" text-anchor="{anchor}">{escape(label)}</text>'
