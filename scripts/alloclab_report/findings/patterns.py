from .. import charts, words
from ..model import Group
from ..section import Page, Section


def _leaders(group: Group, metric: str) -> list[str]:
    verdict = group.verdicts[metric]
    return [verdict.best, *verdict.tied]


def write(page: Page) -> None:
    groups = page.result("patterns").groups
    wins: dict[str, list[str]] = {}
    for group in groups:
        verdict = group.verdicts["time_ns"]
        wins.setdefault(verdict.best if verdict.decided else "", []).append(f"`{group.workload}`")
    undecided = wins.pop("", [])
    leanest = sum("glibc" in _leaders(group, "peak_rss_bytes") for group in groups)
    widest = max(groups, key=lambda each: each.spread().median)
    fastest, *_, slowest = widest.ranking()

    tally = [f"{name} leads on {len(won)}" for name, won in wins.items()]
    page.answer(
        f"Is one allocator fastest on each of {len(groups)} classic patterns?",
        "no" if len(wins) > 1 else words.TOO_CLOSE if undecided else "yes",
        words.listed(tally + [f"none clearly leads on {len(undecided)}"] * bool(undecided)),
    )
    page.text(
        "Each [pattern](docs/reference/workloads/patterns.md) does fixed, seeded work.",
        *(f"{name} is fastest on {words.listed(won)}." for name, won in wins.items()),
        f"The lead is {words.TOO_CLOSE} on {words.listed(undecided)}." if undecided else "",
        f"The choice matters most on `{widest.workload}`: {words.duration(fastest.median())} for",
        f"{fastest.name}, {words.duration(slowest.median())} for {slowest.name}.",
        f"glibc has the lowest peak memory, or ties for it, on {leanest} of {len(groups)}.",
        "Pooled and Carved leave blocks over 64 KiB to glibc, so they follow it on `grow` and",
        "`large`.",
    )
    for metric, name in [("time_ns", "time"), ("peak_rss_bytes", "memory")]:
        title = f"{words.metric_title(metric)} against glibc"
        figure = charts.heat_map({each.workload: each.ratios(metric) for each in groups}, title)
        page.chart(figure, f"Each allocator's {title} on the six patterns", name)
    page.command("alloclab run patterns")


SECTION = Section(34, "The classic patterns", ["patterns"], write)
