from .. import charts, words
from ..model import Estimate, Group
from ..section import Page, Section

PUBLISHED_PERCENT = 38
SURVIVES, SHRINKS = "survives", "shrinks by over half"
# Each founding experiment, with what it holds Carved against and in which metric.
FOUNDING = {
    "bulk-import": ("pooled", "time_ns"),
    "first-query": ("carved-per-class", "minor_faults"),
    "first-read": ("carved-no-pages", "time_ns"),
}
CHARTED = ["mimalloc", "mimalloc3", "jemalloc", "tcmalloc", "pooled", "carved", "quarry"]


def _survival(synthetic: Estimate, real: Estimate) -> str:
    if not synthetic.below():
        return "appears only in SQLite" if real.below() else "is seen in neither"
    if not real.below():
        return words.direction(real, "", "reverses", "vanishes")
    return SURVIVES if real.median <= (1 + synthetic.median) / 2 else SHRINKS


def _share_verdict(share: Estimate) -> str:
    """The figure is from one profile, so a share within a quarter of it reproduces it."""
    if share.below(0.75 * PUBLISHED_PERCENT) or share.above(1.25 * PUBLISHED_PERCENT):
        return words.FAILS
    close = share.above(0.75 * PUBLISHED_PERCENT) and share.below(1.25 * PUBLISHED_PERCENT)
    return words.HOLDS if close else words.TOO_CLOSE


def _charted(group: Group) -> dict[str, Estimate]:
    ratios = {name.removesuffix("+prefix"): each for name, each in group.ratios().items()}
    return {name: ratios[name] for name in CHARTED if name in ratios}


def write(page: Page) -> None:
    result = page.result("real-engine")
    profiled = result.group(group="profiled")
    share = profiled["pooled+prefix"]["heap_percent"]

    groups: dict[str, Group] = {}
    rows = []
    verdicts = []
    for experiment, (other, metric) in FOUNDING.items():
        synthetic = page.result(experiment).group(group="")
        real = result.group(workload=f"sqlite-{synthetic.workload}", group="")
        groups |= {synthetic.workload: synthetic, real.workload: real}
        before = synthetic["carved"].ratio(synthetic[other], metric)
        after = real["carved+prefix"].ratio(real[f"{other}+prefix"], metric)
        verdict = _survival(before, after)
        what = f"{synthetic.workload}: {words.metric_title(metric)} against {other}"
        rows.append([what, words.ratio(before), words.ratio(after), verdict])
        verdicts.append(verdict)

    page.claim(
        f"Under Pooled, the heap takes {PUBLISHED_PERCENT}% of an import",
        f"{words.estimate('percent', share)} of an import into SQLite",
        _share_verdict(share),
    )
    whole, smaller = verdicts.count(SURVIVES), verdicts.count(SHRINKS)
    page.answer(
        "Do Carved's gains survive in SQLite?",
        "yes" if whole == len(rows) else "in part" if whole + smaller else "no",
        f"Gains that stay whole: {whole} of {len(rows)}. Gains that shrink by over half: {smaller}",
    )
    _, alone, in_engine, _ = rows[0]
    page.finding(
        6,
        "Check a synthetic gain in a real program. Carving blocks out of chunks takes",
        f"{alone} of the time on our synthetic import, and {in_engine} on the same import in",
        "SQLite.",
        in_readme=True,
    )
    page.text(
        "The cold workloads again, [in SQLite](docs/reference/workloads/sqlite.md), with Carved",
        "and Pooled under a",
        f"size prefix. By sampling, the heap takes {words.estimate('percent', share)} of the",
        "import under Pooled, and",
        f"{words.quantity('percent', profiled['carved+prefix'].median('heap_percent'))} under",
        f"Carved. The published {PUBLISHED_PERCENT}% is from another engine. `import` holds every",
        "value to the end; SQLite frees each at the next row, so Pooled's lists serve it.",
        "SQLite's query makes",
        f"{words.number(groups['sqlite-query'].reference.median('allocations'))} allocations,",
        f"against {groups['query'].params['blocks']:,} in `query`.",
        "Its page frames carry a header, so they fill no whole number of pages.",
        f"On its cold read, {words.winner(groups['sqlite-cold-read'].verdicts['time_ns'])}.",
    )
    page.table(["Carved on", "synthetic", "in SQLite", "the gain"], rows, "lrrl")
    ratios = {workload: _charted(group) for workload, group in groups.items()}
    page.chart(
        charts.heat_map(ratios, "time against glibc"),
        "Time against glibc on each synthetic workload and on its SQLite counterpart",
    )
    page.command("alloclab run real-engine")


SECTION = Section(33, "What survives in a real engine", ["real-engine", *FOUNDING], write)
