from collections import Counter
from itertools import combinations

from .. import charts, words
from ..model import Estimate, Group
from ..section import Page, Section

MOST_OF_HEAPTRACKS = 0.5
MOST_BYTES = 4
MOST_NS = 5


def _order(ratio: Estimate) -> int:
    return ratio.above() - ratio.below()


def _agreement(real: Group, replayed: Group) -> Counter[str]:
    """How replay orders each pair of allocators that exec tells apart."""
    pairs: Counter[str] = Counter()
    for first, second in combinations([case.name for case in real.cases], 2):
        if order := _order(real[first].ratio(real[second])):
            product = order * _order(replayed[first].ratio(replayed[second]))
            pairs[{1: "same", 0: "open", -1: "reversed"}[product]] += 1
    return pairs


def _added(recording: Group, tool: str) -> Estimate:
    """As a share of the program's own time."""
    ratio = recording[tool].ratio(recording["alone"])
    if ratio.low is None or ratio.high is None:
        return Estimate(ratio.median - 1)
    return Estimate(ratio.median - 1, ratio.low - 1, ratio.high - 1)


def _spread(group: Group) -> float:
    return group.spread().median


def _write_costs(page: Page, programs: list[str]) -> None:
    rows = []
    for name in programs:
        recording = page.result("recording").group(group=name)
        facts = recording["record"].facts
        ours, theirs = (_added(recording, tool) for tool in ("record", "heaptrack"))
        size = facts["file_bytes"] / facts["calls"]
        dry = page.result("replay").case(group=name, calls="none")
        own = dry["time_ns"].scaled(1 / dry.median("calls"))
        added = [words.percent(each.median) for each in (ours, theirs)]
        figures = [words.number(size, 2), words.duration(own.median)]
        page.target(
            f"the time that recording adds to {name}",
            f"{MOST_OF_HEAPTRACKS}× of heaptrack's {added[1]}",
            added[0],
            ours.below(MOST_OF_HEAPTRACKS * theirs.bounds[0]),
        )
        page.target(f"bytes a call of {name}", str(MOST_BYTES), figures[0], size <= MOST_BYTES)
        page.target(f"replay of a call of {name}", f"{MOST_NS} ns", figures[1], own.below(MOST_NS))
        rows.append([name, words.number(facts["calls"]), *added, *figures])
    header = [
        "Program",
        "Calls",
        "`record` adds",
        "heaptrack adds",
        "Bytes a call",
        "Replay a call",
    ]
    page.table(header, rows, "lrrrrr")
    page.text(
        "The last column is replay's own cost, with no allocator behind it.",
        "heaptrack (run with `--raw`) also takes a stack for each allocation; `record` does not.",
        "Loops make these traces unusually small.",
    )


def write(page: Page) -> None:
    result = page.result("replay")
    programs = [group.cases[0].group for group in result.select_groups(workload="exec")]
    real = {name: result.group(group=name, workload="exec") for name in programs}
    replayed = {name: result.group(group=name, calls="real") for name in programs}
    pairs = sum((_agreement(real[name], replayed[name]) for name in programs), Counter[str]())
    decided = sum(pairs.values())
    if not decided:
        verdict = words.TOO_CLOSE
    elif pairs["same"] == decided:
        verdict = "yes"
    else:
        verdict = "mostly" if pairs["same"] >= 0.75 * decided else "not reliably"
    page.answer(
        "Does replay rank allocators as the real program does?",
        verdict,
        f"{pairs['same']} of {decided} pairs are in the same order, "
        f"and {pairs['reversed']} are reversed",
    )
    gaps = [words.times(max(map(_spread, groups.values()))) for groups in (real, replayed)]
    page.text(
        f"Single-threaded scripts for {words.listed(programs)} ran under `exec` and as traces.",
        f"Of the {words.counted(decided, 'pair')} of allocators that `exec` tells apart,",
        f"replay puts {pairs['same']} in the same order, reverses {pairs['reversed']}",
        f"and cannot call {pairs['open']}.",
        f"The widest gap is {gaps[0]} under `exec` and {gaps[1]} in replay,",
        "which leaves out the program's own work, its later use of each block, and the allocator's",
        "start-up.",
    )
    ratios = {
        f"{name}, {how}": groups[name].ratios()
        for name in programs
        for how, groups in [("exec", real), ("replay", replayed)]
    }
    page.chart(
        charts.heat_map(ratios, "time against glibc"),
        "Each allocator's time against glibc, under exec and in replay",
    )
    _write_costs(page, programs)
    page.command("scripts/reproduce replay")


SECTION = Section(
    order=36, title="Replay against the real program", needs=["replay", "recording"], write=write
)
