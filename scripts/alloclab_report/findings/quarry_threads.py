from .. import words
from ..section import Page, Section
from . import _quarry
from ._quarry import all_above, closest, closest_words, labelled, leads


def write(page: Page) -> None:
    result, varied = (page.result(name) for name in SECTION.needs)
    usual = result.select_groups(group="patterns")
    rows = {work: leads(group) for work, group in labelled([*usual, *varied.groups]).items()}
    overall, swept = result.overall(), varied.overall()
    ahead = [work for work, ratios in rows.items() if all_above(ratios)]
    behind = [work for work, ratios in rows.items() if all_above(ratios) is False]
    page.answer(
        "Is Quarry the fastest malloc on every threaded pattern?",
        "yes" if len(ahead) == len(rows) else "no" if behind else words.TOO_CLOSE,
        f"It is first on {len(ahead)} of {len(rows)} and behind on {len(behind)}. "
        "The rest are too close to call",
    )
    for work, ratios in list(rows.items())[: len(usual)]:
        page.target(f"Quarry on {work}", "the fastest", closest_words(ratios), all_above(ratios))
    page.target(
        "Quarry on threaded work", "1.5× the best", closest_words(overall), all_above(overall, 1.5)
    )
    page.text(
        f"The chart's first {len(usual)} rows are the",
        "[threaded patterns](docs/reference/workloads/patterns.md) at their usual sizes. By",
        f"geometric mean, the best single peer on them is {closest(overall)[0]}, which takes",
        f"{words.ratio(closest(overall)[1])} of Quarry's time. The other rows vary the sizes and",
        f"the threads, and Quarry was not tuned on them. There it is {closest(swept)[0]}, with",
        f"{words.ratio(closest(swept)[1])}. For `bursts`, the means are of elapsed time, and the",
        "chart and the table are of CPU time.",
    )
    page.chart(_quarry.lead_map(rows, "time"), "Quarry's time against each peer on threaded work")
    if behind:
        best = {
            work: closest({name: lead for name, lead in rows[work].items() if lead.below()})
            for work in behind
        }
        page.table(
            ("where a peer is faster", "that peer", "its time ÷ Quarry's"),
            [(work, name, words.ratio(lead)) for work, (name, lead) in best.items()],
            "llr",
        )
    page.command("alloclab run quarry-threads", "alloclab run quarry-sweep")


SECTION = Section(51, "Quarry on threaded work", ["quarry-threads", "kept/quarry-sweep"], write)
