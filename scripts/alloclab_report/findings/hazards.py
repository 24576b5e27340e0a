from .. import charts, words
from ..model import Result
from ..section import Page, Section
from ._quarry import labelled

RESIDENT, REGAINED = "resident_bytes", "regained_bytes"
MUCH = 10
NOTICEABLE = 2**20


def worst(result: Result, name: str, metric: str) -> tuple[float, str]:
    stored = result.stored["worst"]["ratios"][name][metric]
    return stored["ratio"]["median"], result.groups[stored["group"]].workload


def write_watch(page: Page) -> None:
    (watched,) = page.result("kept/hazards-watch").groups
    regained = [
        f"{case.name} by {words.size(case.median(REGAINED))}"
        for case in watched.cases
        if case.median(REGAINED) > NOTICEABLE
    ]
    seconds = watched.params["watch_seconds"]
    measured = f"In {seconds} s it grew on {len(regained)} of {len(watched.cases)} allocators"
    page.answer(
        "Does memory that was given back ever come back by itself?",
        "yes" if regained else "no",
        measured,
    )
    page.text(
        "The kernel fills the holes in any range that asks for huge pages, so returned memory can",
        "come back while a program sleeps. We watched `survivors` after its trim, once on each.",
        f"{measured}{': ' + words.listed(regained) if regained else ''}.",
        "An allocator that gave nothing back has nothing to regain.",
    )


def write(page: Page) -> None:
    result = page.result("hazards")
    names = [name for name in result.stored["worst"]["ratios"] if name != "glibc"]
    names.sort(key=lambda name: worst(result, name, RESIDENT))
    costly = [
        name
        for name in names
        if max(worst(result, name, metric)[0] for metric in (RESIDENT, "time_ns")) >= MUCH
    ]
    most, hazard = worst(result, names[-1], RESIDENT)
    page.finding(
        8,
        f"Test an allocator's worst case before you switch. Of {len(names)} allocators and",
        f"huge-page settings, {len(costly)} take at least {MUCH} times glibc's memory or time on",
        f"some ordinary use of malloc. The worst is {words.times(most)} the memory, for",
        f"{names[-1]} on `{hazard}`.",
        in_readme=True,
    )
    page.answer(
        "Can an ordinary use of malloc cost ten times what it does on glibc?",
        "yes" if costly else "no",
        f"On {len(costly)} of {len(names)} allocators and settings",
    )
    page.text(
        "Benchmarks usually fill what they allocate and then exit. Programs also keep buffers that",
        "they barely use, leave threads idle, and fork. We call such a use a",
        "[hazard](docs/reference/workloads/hazards.md). The table has each allocator's worst",
        f"multiple of glibc over {len(result.groups)} cases. Quarry was designed against these,",
        "and the others were not. `survivors` and `blocked-owners` call `malloc_trim`, which only",
        "some allocators define.",
    )
    page.table(
        ("allocator", "resident memory", "on", "time", "on"),
        [
            (name, words.times(memory[0]), memory[1], words.times(time[0]), time[1])
            for name in names
            for memory, time in [(worst(result, name, RESIDENT), worst(result, name, "time_ns"))]
        ],
        "lrlrl",
    )
    for metric, what in ((RESIDENT, "resident memory"), ("time_ns", "time")):
        rows = {work: each.ratios(metric) for work, each in labelled(result.groups).items()}
        figure = charts.heat_map(rows, f"{what} ÷ glibc's")
        page.chart(figure, f"Each allocator's {what} on each hazard", what.split()[-1])
    write_watch(page)
    page.command("alloclab run hazards", "alloclab run hazards-watch")


SECTION = Section(48, "Ordinary uses that cost dearly", ["hazards", "kept/hazards-watch"], write)
