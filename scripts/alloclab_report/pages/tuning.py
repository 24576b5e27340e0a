"""The answer and the chart of a search by `alloclab tune`."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from .. import words
from ..charts.tuning import FEW_RUNS, search
from ..model import Json
from .answer import Card
from .site import Cell, Chart, Gallery, Table
from .sources import Comparison
from .usage import Usage, usage_of


def _searches(comparisons: Sequence[Comparison]) -> list[Comparison]:
    return [each for each in comparisons if "tuning" in each.source.result.stored]


def _recommended(stored: Json) -> Json | None:
    """Its standing."""
    if not stored["recommendation"]:
        return None
    trial = stored["tuning"]["stages"][-1]["trials"][stored["recommendation"]["case"]]
    same = (
        each
        for each in stored["tuning"]["standings"]
        if (each["allocator"], each["settings"]) == (trial["allocator"], trial["settings"])
    )
    return next(same, None)


def _card(number: int, comparison: Comparison, is_alone: bool) -> Card:
    source = comparison.source
    (verdict, *sentences), stored = source.entry["tuning_answer"], source.result.stored
    anchor = f"search-{number}"
    title = "Search" if is_alone else f"Search on {comparison.title}"
    if not (chosen := _recommended(stored)):
        return Card(anchor, title, verdict.removesuffix("."), sentences)
    shell, *others = (Usage(f"{place}:", line) for place, line in source.entry["deployment"])
    if usual := usage_of(source, source.result.cases[stored["recommendation"]["case"]]):
        shell = replace(usual, caption=shell.caption)
    headline = f"Use {chosen['allocator']}"
    if chosen["settings"]:
        headline += f" with {words.counted(len(chosen['settings']), 'setting')}"
    else:
        headline += " as it comes"
        sentences.insert(0, "No setting is proven to help it.")
    return Card(anchor, title, headline, sentences, [shell, *others], more="For systemd and Docker")


def search_cards(comparisons: Sequence[Comparison]) -> list[Card]:
    searches = enumerate(_searches(comparisons), 1)
    return [_card(number, each, len(comparisons) == 1) for number, each in searches]


def _table(tuning: Json) -> Table:
    metrics = [tuning[key].get("label", tuning[key]["name"]) for key in ("goal", "other")]
    rows = [
        [
            Cell(each["label"]),
            *(Cell(words.times(each[key]), each[key]) for key in ("goal", "other")),
            Cell(str(each["runs"]), each["runs"]),
            Cell("on the front" if each["on_front"] else ""),
            Cell("" if each["within_bound"] else "beyond the bound"),
        ]
        for each in tuning["standings"]
    ]
    return Table(["candidate", *metrics, "runs", "front", "bound"], rows).without_empty_columns()


def search_gallery(comparisons: Sequence[Comparison]) -> Gallery:
    charts = []
    for each in _searches(comparisons):
        stored = each.source.result.stored
        if (tuning := stored["tuning"])["standings"]:
            reference = next(t for t in tuning["stages"][0]["trials"] if "error" not in t)
            draw = partial(search, tuning, reference["allocator"], _recommended(stored))
            charts.append(Chart(each.title, draw, table=_table(tuning)))
    return Gallery(
        "The search",
        "Each mark is an allocator with some settings, as a multiple of the reference. Faint ones "
        f"left the race with fewer than {FEW_RUNS} runs, so their places are rough. The front "
        "joins those that were measured again and that no other of them beats in both metrics.",
        charts,
    )
