"""A table of ratios, coloured by how far each is from 1."""

import math
from collections.abc import Mapping, Sequence

from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure

from .. import words
from ..model import Estimate
from .axes import height_for_rows, is_on_phone, name_rows, panels, row_labels
from .labels import line_count, wrapped

Ratios = Mapping[str, Mapping[str, Estimate]]
Cell = tuple[float, float, Estimate]  # where its middle is, and its ratio

_COLUMNS_ON_PHONE = 3
_LINE_INCHES, _LETTER_INCHES = 0.15, 0.08

# Cells are opaque and light, so that dark figures read on either theme.
_LEVEL, _LOWER, _HIGHER = (0.93, 0.93, 0.93), (0.34, 0.66, 0.89), (0.93, 0.55, 0.25)
_FULL_COLOUR_AT = 3


def shade(ratio: Estimate, higher_is_better: bool = False) -> tuple[float, ...]:
    """Blue where better, orange where worse, and grey where the interval spans 1."""
    if not (ratio.below() or ratio.above()):
        return _LEVEL
    depth = min(1, 0.12 + abs(math.log(ratio.median, _FULL_COLOUR_AT)))
    full = _LOWER if ratio.below() != higher_is_better else _HIGHER
    return tuple(level + depth * (end - level) for level, end in zip(_LEVEL, full, strict=True))


def _columns(ratios: Ratios) -> list[str]:
    return list(dict.fromkeys(name for row in ratios.values() for name in row))


def _write(axes: Axes, x: float, y: float, text: str, **style: object) -> None:
    axes.text(x, y, text, in_layout=False, **{"ha": "center", "va": "center"} | style)


def _is_close(ratio: Estimate) -> bool:
    return not (ratio.below() or ratio.above() or ratio.low == 1 == ratio.high)


def _draw_cells(
    axes: Axes, cells: Sequence[Cell], size: tuple[float, float], higher_is_better: bool
) -> None:
    """`size` is that of a cell, in the axes' units."""
    reach_x, reach_y = 0.48 * size[0], 0.45 * size[1]
    corners = [(-reach_x, -reach_y), (reach_x, -reach_y), (reach_x, reach_y), (-reach_x, reach_y)]
    boxes = [[(x + across, y + down) for across, down in corners] for x, y, _ in cells]
    colours = [shade(ratio, higher_is_better) for _, _, ratio in cells]
    axes.add_collection(PolyCollection(boxes, facecolors=colours, linewidths=0))
    points = 8 if len({x for x, _, _ in cells}) < 13 else 7
    for x, y, ratio in cells:
        text = ("~" if _is_close(ratio) else "") + words.times(ratio.median).removesuffix("×")
        _write(axes, x, y, text, color="#1f2328", size=points)


def _narrow_heat_map(ratios: Ratios, higher_is_better: bool) -> Figure:
    """Turned on its side and cut into strips, so that every strip names its allocators.

    It is laid out by hand, in inches, since axes for each strip are slow to draw.
    """
    figure, (axes,) = panels()
    names = dict(zip(_columns(ratios), row_labels(_columns(ratios)), strict=True))
    row_height = 0.08 + _LINE_INCHES * max(map(line_count, names.values()))
    margin = 0.1 + _LETTER_INCHES * max(len(x) for name in names.values() for x in name.split("\n"))
    width = figure.get_figwidth() - 0.15
    column_width = (width - margin) / _COLUMNS_ON_PHONE
    titles = list(ratios)
    cells: list[Cell] = []
    y = 0.0
    for start in range(0, len(titles), _COLUMNS_ON_PHONE):
        own = titles[start : start + _COLUMNS_ON_PHONE]
        places = {title: margin + column_width * (n + 0.5) for n, title in enumerate(own)}
        headings = [wrapped(title, int(column_width / _LETTER_INCHES) + 1, 8) for title in own]
        y += 0.15 + _LINE_INCHES * max(map(line_count, headings))
        for x, heading in zip(places.values(), headings, strict=True):
            _write(axes, x, y - 0.03, heading, va="bottom", size=8)
        for name in _columns({title: ratios[title] for title in own}):
            middle = y + row_height / 2
            _write(axes, margin - 0.04, middle, names[name], ha="right")
            cells += [(places[t], middle, ratios[t][name]) for t in own if name in ratios[t]]
            y += row_height
    _draw_cells(axes, cells, (column_width, row_height), higher_is_better)
    axes.set(xlim=(0, width), ylim=(y, 0))
    axes.set_axis_off()
    figure.set_figheight(y + 0.15)
    return figure


def heat_map(ratios: Ratios, title: str = "", higher_is_better: bool = False) -> Figure:
    """ratios[row][column]. A cell may be missing; ~ marks a close call."""
    if is_on_phone():
        return _narrow_heat_map(ratios, higher_is_better)
    columns = _columns(ratios)
    room = max(1, (100 - min(34, max(map(len, ratios)))) // max(len(columns), 4) - 1)
    slanted = max(map(len, columns)) > room
    headings = [wrapped(name, 30, 2) for name in columns] if slanted else columns
    extra = 0.05 * min(30, max(map(len, headings))) if slanted else 0
    figure, (axes,) = panels(height=height_for_rows(list(ratios)) + extra)
    cells = [
        (columns.index(name), y, ratio)
        for y, row in enumerate(ratios.values())
        for name, ratio in row.items()
    ]
    _draw_cells(axes, cells, (1, 1), higher_is_better)
    name_rows(axes, list(ratios))
    axes.xaxis.tick_top()
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    # The layout makes no room for the last heading's lean to the right.
    axes.set_xlim(-0.5, max(len(columns), 4) * (1 + extra / 6) - 0.5)
    slant = {"rotation": 45, "ha": "left", "rotation_mode": "anchor"} if slanted else {}
    axes.set_xticks(range(len(columns)), headings, **slant)
    if title and any(_is_close(ratio) for _, _, ratio in cells):
        title += f"\n~ is {words.TOO_CLOSE}"
    axes.set_xlabel(title)
    return figure
