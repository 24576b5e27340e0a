from .. import charts, words
from ..model import Estimate, Group
from ..section import Page, Section

WITHOUT = {
    "no-huge-pages": "no move to huge pages",
    "no-small-start": "huge pages from the start",
    "no-small-runs": "full-length runs from the start",
    "no-prefault": "no pre-faulting",
    "no-bump": "each new run linked all at once",
    "no-class-map": "class read from the run's header",
    "no-cache": "no cache of freed blocks",
    "no-checks": "no checks for misuse",
    "no-remap": "realloc copies",
    "with-runtime": "linked to libstdc++",
}


def cost(group: Group, variant: str, metric: str = "time_ns") -> Estimate:
    return group[variant].ratio(group["quarry"], metric)


def write(page: Page) -> None:
    result = page.result("quarry-ablations")
    query = result.group(workload="query", thp="default")
    columns = {
        each.workload + (", huge pages off" if each["quarry"].thp == "off" else ""): (
            each,
            "time_ns",
        )
        for each in result.groups
        if each["quarry"].group != "checks"
    }
    columns["query, whole process"] = (query, "process_ns")
    costs = {
        label: {
            name: cost(group, variant, metric)
            for name, (group, metric) in columns.items()
            if variant in group
        }
        for variant, label in WITHOUT.items()
    }
    huge = cost(result.group(workload="cold-read", thp="default"), "no-huge-pages")
    batching = cost(result.group(workload="cold-read", thp="off"), "no-prefault")
    page.answer(
        "What is Quarry's cold speed owed to?",
        "mostly huge pages" if huge.median > batching.median else "mostly pre-faulting",
        f"cold-read without huge pages {words.times(huge.median)}; "
        f"without pre-faulting too, another {words.times(batching.median)}",
    )
    checks = result.overall(group="checks")["no-checks"].inverse()
    within = True if checks.below(1.02) else False if checks.above(1.02) else None
    page.target("Quarry's checks for misuse", "at most 1.02×", words.ratio(checks), within)
    page.text(
        "Each row is a build of Quarry with one idea changed.",
        f"Without huge pages, `cold-read` takes {words.ratio(huge)} the time. Where they are off,",
        f"giving up pre-faulting takes {words.ratio(batching)} the time, so that is all that",
        "batching faults is worth on this machine. Huge pages from the first block would run",
        f"`query` in {words.ratio(cost(query, 'no-small-start'))} of the time, but would charge",
        "every process 2 MiB.",
        "A link to libstdc++ shows outside the timed region: the whole process takes",
        f"{words.ratio(cost(query, 'with-runtime', 'process_ns'))} the time.",
        f"With its checks for misuse, Quarry takes {words.ratio(checks)} the time that it does",
        f"without them, over {len(result.select_groups(group='checks'))} patterns.",
    )
    page.chart(
        charts.heat_map(costs, "the variant's time ÷ Quarry's (above 1, the idea pays)"),
        "Time of each variant of Quarry, as a multiple of Quarry's own",
    )
    page.command("alloclab run quarry-ablations")


SECTION = Section(54, "What each of Quarry's ideas is worth", ["quarry-ablations"], write)
