"""Draws speed-ups as bars on a logarithmic axis, in an SVG of a few kilobytes."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from html import escape

WIDTH, LEFT, RIGHT, TOP, BOTTOM = 800, 350, 750, 40, 48
TICKS = [0.125, 0.25, 0.5, 0.75, 1, 1.5, 2, 3, 4, 6, 8, 16, 32, 64]
STYLE = (
    "text{font:13px sans-serif;fill:#222;stroke:#fff;stroke-width:5;paint-order:stroke}"
    ".end{text-anchor:end}.middle{text-anchor:middle}"
    ".note{font-size:11px;fill:#666}.title{font-size:15px;font-weight:bold}"
    ".slower{fill:#e8862e}.faster{fill:#4a90d0}"
)


@dataclass(frozen=True)
class Bar:
    """One speed-up is a bar that starts at 1. A range of them spans its ends."""

    label: str
    ends: tuple[float] | tuple[float, float]
    mean: float | None = None
    note: str = ""  # Under the label.


@dataclass(frozen=True)
class _Axis:
    low: float
    high: float

    def x(self, value: float) -> int:
        return round(LEFT + (RIGHT - LEFT) * math.log(value / self.low, self.high / self.low))


def _text(x: int, y: int, text: str, style: str = "") -> str:
    attribute = f' class="{style}"' if style else ""
    return f'<text x="{x}" y="{y}"{attribute}>{escape(text)}</text>'


def _shapes(bar: Bar, axis: _Axis, y: int) -> Iterator[str]:
    yield _text(LEFT - 44, y + (-2 if bar.note else 4), bar.label, "end")
    if bar.note:
        yield _text(LEFT - 44, y + 12, bar.note, "end note")
    low, high = sorted([1, *bar.ends][-2:])
    for style, start, end in [("slower", low, min(high, 1)), ("faster", max(low, 1), high)]:
        if start < end:
            left, right = axis.x(start), axis.x(end)
            yield f'<path class="{style}" d="M{left} {y - 6}H{right}v12H{left}"/>'
    if bar.mean:
        yield f'<circle cx="{axis.x(bar.mean)}" cy="{y}" r="4" fill="#fff" stroke="#222"/>'
    if len(bar.ends) == 2 or low < 1:
        yield _text(axis.x(low) - 6, y + 4, f"{low:.2f}", "end")
    if len(bar.ends) == 2 or low >= 1:
        yield _text(axis.x(high) + 6, y + 4, f"{high:.2f}")


def draw(title: str, bars: Sequence[Bar]) -> str:
    values = [end for bar in bars for end in bar.ends]
    axis = _Axis(min(0.75, *values), max(1.5, *values))
    step = 34 if any(bar.note for bar in bars) else 20
    floor = TOP + step * len(bars)
    height = floor + BOTTOM
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" viewBox="0 0 {WIDTH} {height}">',
        f"<style>{STYLE}</style>",
        f'<rect width="{WIDTH}" height="{height}" fill="#fff"/>',
        _text(WIDTH // 2, 24, title, "middle title"),
    ]
    for tick in (tick for tick in TICKS if axis.low <= tick <= axis.high):
        colour = "#222" if tick == 1 else "#e4e4e4"
        parts.append(f'<path d="M{axis.x(tick)} {TOP}V{floor}" stroke="{colour}"/>')
        parts.append(_text(axis.x(tick), floor + 15, f"{tick:g}", "middle note"))
    parts.append(_text(axis.x(1) - 10, floor + 35, "← Sluice is slower", "end"))
    parts.append(_text(axis.x(1) + 10, floor + 35, "Sluice is faster →"))
    for index, bar in enumerate(bars):
        parts += _shapes(bar, axis, TOP + step * index + step // 2)
    return "\n".join([*parts, "</svg>\n"])
