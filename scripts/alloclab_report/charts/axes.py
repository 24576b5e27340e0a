"""Figures, and axes that show a metric in its own unit."""

import math
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from itertools import pairwise
from typing import Any

from matplotlib import ticker
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from .. import words
from .labels import line_count, wrapped
from .style import PHONE_WIDTH_INCHES, WIDTH_INCHES

_on_phone = ContextVar("on_phone", default=False)


def is_on_phone() -> bool:
    return _on_phone.get()


@contextmanager
def on_phone() -> Iterator[None]:
    """What is drawn inside is narrow, with its panels one above another."""
    before = _on_phone.set(True)
    try:
        yield
    finally:
        _on_phone.reset(before)


def panels(
    columns: int = 1, rows: int = 1, height: float = 2.8, share_y: bool = False
) -> tuple[Figure, list[Axes]]:
    """A figure of the common width and its axes, row by row. `height` is the whole, in inches."""
    if is_on_phone():
        figure = Figure(figsize=(PHONE_WIDTH_INCHES, height * columns), dpi=72)
        grid = figure.subplots(rows * columns, squeeze=False, sharey=share_y and rows == 1)
    else:
        figure = Figure(figsize=(WIDTH_INCHES, height), dpi=72)
        grid = figure.subplots(rows, columns, squeeze=False, sharey="row" if share_y else False)
    return figure, list(grid.flat)


def row_labels(labels: Sequence[str]) -> list[str]:
    return [wrapped(label, 18, 5) if is_on_phone() else wrapped(label, 34, 3) for label in labels]


def name_rows(axes: Axes, labels: Sequence[str]) -> None:
    """Names the rows at y = 0, 1, ... from the top down."""
    axes.set_yticks(range(len(labels)), row_labels(labels))
    axes.set_ylim(len(labels) - 0.4, -0.6)
    axes.tick_params(axis="y", length=0)


def height_for_rows(labels: Sequence[str]) -> float:
    lines = max(map(line_count, row_labels(labels)), default=1)
    return 0.7 + len(labels) * (0.08 + 0.15 * lines)


class _RoundTicks(ticker.Locator):  # type: ignore[misc]
    """Round in the unit shown, so 2 MiB rather than 2,000,000 bytes."""

    def __init__(self, unit: str) -> None:
        self.binary = unit == "bytes"
        # With only two, a ratio's axis may have none on one side of 1.
        self.fewest = 3 if unit == "times" else 2

    def __call__(self) -> Any:
        low, high = sorted(self.axis.get_view_interval())
        across = self.axis.axis_name == "x"
        most = max(2, min(7, int(self.axis.get_tick_space() * (0.6 if across else 0.9))))
        if self.axis.get_scale() == "log":
            ticks = self._logarithmic(low, high, most + 1)
            if len(ticks) > 2 or high / low > 8:
                return ticks
        reach = max(abs(low), abs(high), 1)
        unit = 1024 ** int(math.log(reach, 1024)) if self.binary else 1
        linear = ticker.MaxNLocator(most, steps=[1, 2, 5, 10], min_n_ticks=self.fewest)
        return linear.tick_values(low / unit, high / unit) * unit

    def _logarithmic(self, low: float, high: float, most: int) -> list[float]:
        base = 2 if self.binary else 10
        powers = range(math.floor(math.log(low, base)), math.ceil(math.log(high, base)) + 1)
        for steps in [[1]] if self.binary else [[1, 2, 5], [1, 3], [1]]:
            ticks = [step * float(base) ** power for power in powers for step in steps]
            ticks = [tick for tick in ticks if low <= tick <= high]
            if len(ticks) <= most:
                break
        return ticks[:: math.ceil(len(ticks) / most) or 1]


class _TickLabels(ticker.Formatter):  # type: ignore[misc]
    """With as many digits as it takes to tell each tick from the next."""

    def __init__(self, metric: str) -> None:
        self.unit = words.unit_of(metric)

    def __call__(self, value: float, _place: int | None = None) -> str:
        steps = [max(abs(a), abs(b)) / abs(b - a) for a, b in pairwise(self.locs) if a != b]
        digits = max(3, 2 + int(math.log10(max(steps, default=1))))
        value = round(value, 12)
        if self.unit in ("ns", "bytes"):
            text = (words.duration if self.unit == "ns" else words.size)(value, digits)
        else:
            sign = {"times": "×", "percent": "%", "fraction": "%"}.get(self.unit, "")
            text = words.number(value * (100 if self.unit == "fraction" else 1), digits) + sign
        text = re.sub("^-?0 (ns|B)$", "0", text)
        return re.sub(r"(\.\d*[1-9])0+(?!\d)|\.0+(?!\d)", r"\1", text)


def scale(axes: Axes, side: str, metric: str, title: str | None = None, log: bool = False) -> None:
    """Gives the "x" or "y" axis a title, and round ticks in the unit of `metric`."""
    if log:
        axes.set(**{f"{side}scale": "log"})
    axis = getattr(axes, f"{side}axis")
    axis.set_major_locator(_RoundTicks(words.unit_of(metric)))
    axis.set_minor_locator(ticker.NullLocator())
    axis.set_major_formatter(_TickLabels(metric))
    axis.set_label_text(wrapped(words.metric_title(metric), 36) if title is None else title)
    axis.grid(True)
