from .. import words
from ..model import Group
from ..section import Page, Section

CORES = 64
# An assumption, not a measurement: what it takes to move a cache line between distant cores.
LINE_NS = 100
MOST_WAITING = 0.005


def label(group: Group) -> str:
    threads = group.params.get("threads") or 2 * group.params["pairs"]
    return f"{group.workload}, {threads} threads"


def per_thousand_calls(group: Group, metric: str) -> float:
    return 1000 * group["lines"].median(metric) / group["lines"].median("calls")


def estimated_speed_up(group: Group) -> float:
    """Writes to one line happen one after another, however many cores there are."""
    serial_ns = group["lines"].median("writes_to_busiest_global") * LINE_NS
    return min(CORES, group["times"].median("process_cpu_ns") / serial_ns)


def blocks_in_a_parcel(group: Group) -> str:
    parcels = group["times"].median("parcels")
    return words.number(round(group["times"].median("blocks_sent") / parcels)) if parcels else "–"


def write(page: Page) -> None:
    groups = page.result("quarry-scaling").groups
    worst = max(groups, key=lambda group: group["times"].median("share_waiting"))
    waiting = worst["times"].median("share_waiting")
    measured = f"Up to {words.percent(waiting, 2)} of CPU time, on {label(worst)}"
    page.answer(
        "How much of their CPU time do Quarry's threads spend waiting for each other?",
        f"up to {words.percent(waiting, 2)}" if waiting else "none",
        f"The worst of {len(groups)} cases is {label(worst)}",
    )
    page.target("Quarry's waiting", "under 0.5% of CPU time", measured, waiting < MOST_WAITING)
    page.text(
        "Quarry has no lock. Its shared memory is divided into yards, and a thread that finds one",
        "occupied uses another, unless all are occupied. Two instrumented builds",
        "count what that costs. One times the holding of yards and all waiting, as shares of CPU",
        "time. The other sees every write that Quarry makes, and counts those to a cache line that",
        "another thread wrote last. A parcel is a batch of blocks on their way back to the thread",
        "that allocated them. Where threads outnumber cores, they meet less often than they would",
        "with a core each. `churn` here only grows its heap, and drains it.",
    )
    counted = [group for group in groups if "lines" in group]
    page.table(
        ("work", "in a yard", "waiting", "blocks in a parcel", "shared lines in 1,000 calls"),
        [
            (
                label(group),
                words.percent(group["times"].median("share_in_yards"), 1),
                words.percent(group["times"].median("share_waiting"), 2),
                blocks_in_a_parcel(group),
                words.number(per_thousand_calls(group, "lines_taken")) if group in counted else "–",
            )
            for group in groups
        ],
        "lrrrr",
    )
    if counted:
        page.text(
            "**An estimate, not a measurement.** Every thread can write to Quarry's process-wide",
            f"variables. If each write to the busiest of their cache lines took {LINE_NS} ns, with",
            f"no two at once, the speed-up on {CORES} cores could be no more than this. It leaves",
            "out the kernel and the program's own sharing, and that more cores would use more",
            "yards. Each row is the workload's worst case above.",
        )
        by_workload = {
            group.workload: group for group in sorted(counted, key=estimated_speed_up, reverse=True)
        }
        page.table(
            ("work", "writes to that line in 1,000 calls", "estimated bound"),
            [
                (
                    label(group),
                    words.number(per_thousand_calls(group, "writes_to_busiest_global"), 2),
                    f"{estimated_speed_up(group):.0f}×",
                )
                for group in by_workload.values()
            ],
            "lrr",
        )
    page.command("alloclab run quarry-scaling")


SECTION = Section(52, "How far Quarry could scale", ["quarry-scaling"], write)
