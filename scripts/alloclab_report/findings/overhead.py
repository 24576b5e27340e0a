from .. import charts, words
from ..section import Page, Section


def write(page: Page) -> None:
    group = page.result("overhead").group()
    ours, theirs = group["alloclab"], group["hyperfine"]
    ratio = ours.ratio(theirs)
    page.answer(
        "Does the harness cost more than hyperfine?",
        words.direction(ratio, "no", f"yes, by {words.percent(ratio.median - 1)}"),
        f"{words.duration(ours.median())} a sample against {words.duration(theirs.median())}",
    )
    page.text(
        "alloclab and `hyperfine -N` take turns to run the same smallest possible sample a few",
        "hundred times. The whole wall time counts: the process itself, and each tool's start-up,",
        "statistics and result file. alloclab also checks a proof and a checksum for each sample.",
        f"It takes {words.ratio(ratio)} of hyperfine's time.",
    )
    page.chart(charts.spread(group.ranking(), ["time_ns"]), "Wall time for each sample")
    page.command("scripts/reproduce overhead")


SECTION = Section(65, "What the harness itself costs", ["overhead"], write)
