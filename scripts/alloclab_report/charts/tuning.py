"""Every candidate of a search, by its goal and the metric that bounds it."""

from matplotlib.figure import Figure

from ..model import Json
from .axes import is_on_phone, panels, scale
from .plots import is_wide, plain_label
from .style import INK, looks

FEW_RUNS = 8


def search(tuning: Json, reference: str, recommended: Json | None) -> Figure:
    """`recommended` is one of the standings."""
    figure, (axes,) = panels(height=3.8)
    standings = tuning["standings"]

    def place(chosen: list[Json]) -> tuple[list[float], list[float]]:
        return [each["goal"] for each in chosen], [each["other"] for each in chosen]

    for allocator, look in looks(dict.fromkeys(each["allocator"] for each in standings)).items():
        own = [each for each in standings if each["allocator"] == allocator]
        style = {"marker": look.marker, "color": look.colour, "linestyle": "", "mew": 0}
        few = [each for each in own if each["runs"] < FEW_RUNS and not each["on_front"]]
        many = [each for each in own if each["runs"] >= FEW_RUNS or each["on_front"]]
        axes.plot(*place(few), markersize=4, alpha=0.45, **style)
        axes.plot(*place(many), markersize=7, label=plain_label(allocator), **style)
    front = [each for each in standings if each["on_front"]]
    if len(front) > 1:
        axes.plot(*place(front), color=INK, linewidth=1.2, zorder=1, label="the front")
    if recommended:
        ring = {"markersize": 13, "fillstyle": "none", "color": INK, "mew": 1.5}
        axes.plot(*place([recommended]), "o", label="recommended", **ring)

    across, up = place(standings)
    bound = (1 + tuning["bound"]) ** (-1 if tuning["other"]["better"] == "higher" else 1)
    if min(up) / 1.25 < bound < max(up) * 1.25:
        axes.axhline(bound, color=INK, linestyle="--", linewidth=1, zorder=1, label="the bound")
    for draw_line in (axes.axhline, axes.axvline):
        draw_line(1, color=INK, linestyle=":", linewidth=1, zorder=1)
    for side, key, values in [("x", "goal", across), ("y", "other", up)]:
        title = tuning[key].get("label", tuning[key]["name"])
        title += "" if is_on_phone() else f", against {plain_label(reference)}"
        scale(axes, side, "times", title, min(values) > 1e-3 and is_wide(values, 3))
    return figure
