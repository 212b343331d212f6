"""SVG plots of a comparison."""

from html import escape
from math import ceil, floor, log2, log10
from pathlib import Path
import re

from .cases import size_text
from .report import Row, sections

ADVERB, LOSS, GRID = "#0b63c5", "#c8372d", "#d8d8d8"
PEER_COLOURS = ["#e69f00", "#d55e00", "#009e73", "#cc79a7", "#777777", "#8c6d31"]


def text(x: float, y: float, words: str, anchor: str = "start", colour: str = "#222") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}" fill="{colour}">{escape(words)}</text>'


def path(points: list[tuple[float, float]], colour: str, width: float = 1) -> str:
    listed = " ".join(f"{x:.1f},{y:.1f}" for x, y in points)
    return f'<polyline points="{listed}" fill="none" stroke="{colour}" stroke-width="{width}"/>'


def document(width: int, height: int, shapes: list[str]) -> str:
    head = (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" width="{width}" '
        'font-family="sans-serif" font-size="12"><rect width="100%" height="100%" fill="white"/>'
    )
    return "\n".join([head, *shapes, "</svg>\n"])


def ratio_bars(title: str, ratios: dict[str, float]) -> str:
    left, right, top, pitch = 230, 670, 50, 16
    low = min(-1, floor(log2(min(ratios.values()))))
    high = max(2, ceil(log2(max(ratios.values()))))
    bottom = top + pitch * len(ratios)

    def x_of(ratio: float) -> float:
        return left + (right - left) * (log2(ratio) - low) / (high - low)

    shapes = [text(10, 20, f"{title}: the best peer's figure over Adverb's (more is better)")]
    for power in range(low, high + 1):
        x = x_of(2.0**power)
        shapes += [path([(x, top - 4), (x, bottom)], GRID if power else "#222")]
        shapes += [text(x, top - 9, f"{2.0**power:g}x", "middle")]
    for i, (label, ratio) in enumerate(ratios.items()):
        y = top + pitch * (i + 0.5)
        shapes += [path([(x_of(1), y), (x_of(ratio), y)], ADVERB if ratio >= 1 else LOSS, 11)]
        shapes += [text(left - 8, y + 4, label, "end")]
        shapes += [text(max(x_of(ratio), x_of(1)) + 4, y + 4, f"{ratio:.2f}")]
    return document(720, bottom + 12, shapes)


def curves(title: str, series: dict[str, dict[int, float]]) -> str:
    left, right, top, bottom = 60, 580, 40, 380
    sizes = [size for points in series.values() for size in points]
    values = [value for points in series.values() for value in points.values()]
    first, last = log2(min(sizes)), log2(max(sizes))
    low, high = floor(log10(min(values))), floor(log10(max(values))) + 1

    def x_of(size: int) -> float:
        return left + (right - left) * (log2(size) - first) / (last - first)

    def y_of(value: float) -> float:
        return bottom - (bottom - top) * (log10(value) - low) / (high - low)

    shapes = [text(10, 20, f"{title}: microseconds by bytes (less is better)")]
    for value in (10.0**power for power in range(low, high + 1)):
        shapes += [path([(left, y_of(value)), (right, y_of(value))], GRID)]
        shapes += [text(left - 6, y_of(value) + 4, f"{value:g}", "end")]
    for size in (1 << power for power in range(ceil(first), floor(last) + 1, 3)):
        shapes += [path([(x_of(size), top), (x_of(size), bottom)], GRID)]
        shapes += [text(x_of(size), bottom + 16, size_text(size), "middle")]
    for i, (name, points) in enumerate(series.items()):
        colour = ADVERB if name == "adverb" else PEER_COLOURS[i % len(PEER_COLOURS)]
        line = [(x_of(size), y_of(value)) for size, value in sorted(points.items())]
        shapes += [path(line, colour, 3 if name == "adverb" else 1.3)]
        shapes += [text(right + 12, top + 10 + 18 * i, name, colour=colour)]
    return document(720, bottom + 30, shapes)


def write_plots(rows: list[Row], directory: Path) -> None:
    for title, members in sections(rows).items():
        if ratios := {row.case.label: row.ratio for row in members if row.ratio}:
            name = re.sub(r"\W+", "-", title.lower())
            (directory / f"{name}.svg").write_text(ratio_bars(title, ratios))
    for name in ("pingpong", "stream", "allreduce"):
        chosen = [row for row in rows if row.case.name == name and row.case.ranks == 2]
        series: dict[str, dict[int, float]] = {}
        for row in (row for row in chosen if row.case.size):
            for library, figure in {"adverb": row.adverb, **row.peers}.items():
                if figure:
                    series.setdefault(library, {})[row.case.size] = figure.value
        if any(len(points) > 2 for points in series.values()):
            (directory / f"{name}.svg").write_text(curves(f"{name}, 2 ranks", series))
