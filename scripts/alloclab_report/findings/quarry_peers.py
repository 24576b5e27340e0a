from collections.abc import Mapping, Sequence

from .. import words
from ..means import mean_ratios
from ..model import Estimate, Group
from ..section import Page, Section
from . import _quarry
from ._quarry import PEERS, all_above, closest_words, first_of, labelled, leads

SLOWER = 1.05
FORWARDED = (
    "With mimalloc3, each program also loads a small "
    "[forwarder](docs/reference/exec.md#who-served-malloc), which counts against it."
)


class Costs:
    """Quarry beside its peers, in the first of `metrics` that each piece of work has."""

    def __init__(self, groups: Mapping[str, Group], peers: Sequence[str], *metrics: str) -> None:
        chosen = {work: first_of(group, *metrics) for work, group in groups.items()}
        self.leads = {work: leads(group, chosen[work], peers) for work, group in groups.items()}
        means = mean_ratios(
            {name: group[name].samples[chosen[work]] for name in ("quarry", *peers)}
            for work, group in groups.items()
        )
        # Quarry's cost as a multiple of each peer's.
        self.shares = {peer: means[peer].inverse() for peer in peers}
        self.rival = max(peers, key=lambda peer: self.shares[peer].median)

    def mean(self, peer: str) -> str:
        return words.ratio(self.shares[peer])

    def worst(self, peer: str) -> str:
        work, lead = _quarry.closest({work: row[peer] for work, row in self.leads.items()})
        return f"{words.times(1 / lead.median)} on `{work}`"


def all_below_one(*shares: Estimate) -> str:
    if all(share.below() for share in shares):
        return "yes"
    return "no" if any(share.above() for share in shares) else words.TOO_CLOSE


def note_targets(page: Page, groups: Mapping[str, Group], slower: list[str]) -> None:
    older = ("glibc", "jemalloc", "tcmalloc", "mimalloc")
    for work, peers in (("import", older), ("cold-read", older), ("grow", PEERS)):
        ratios = leads(groups[work], peers=peers)
        wanted = f"2× {'every peer' if peers == PEERS else words.listed(peers)}"
        page.target(f"Quarry on {work}", wanted, closest_words(ratios), all_above(ratios, 2))
    page.target("Quarry against glibc", "at most 5% slower", "; ".join(slower), not slower)


def write(page: Page) -> None:
    every = labelled(
        [group for name in SECTION.needs for group in page.result(name).groups if "quarry" in group]
    )
    groups = {work: each for work, each in every.items() if each["quarry"].thp != "off"}
    peers = [name for name in PEERS if all(name in group for group in groups.values())]
    time, process = Costs(groups, peers, "time_ns"), Costs(groups, peers, "process_ns", "time_ns")
    memory = Costs(groups, peers, "peak_total_bytes", "peak_rss_bytes")
    rival = time.rival
    against_glibc = {work: leads(each)["glibc"].inverse() for work, each in every.items()}
    slower = [
        f"{work}, {words.ratio(share)}"
        for work, share in against_glibc.items()
        if share.median > SLOWER
    ]
    hardest = max(against_glibc, key=lambda work: against_glibc[work].median)
    behind = sum(share.above() for share in against_glibc.values())
    never = all(share.below() for share in against_glibc.values())

    page.finding(
        9,
        f"Over {len(groups)} workloads and programs, our allocator Quarry takes",
        f"{time.mean('glibc')} of glibc's time and {memory.mean('glibc')} of its peak memory.",
        f"Against the closest of {len(peers)} peers, {rival}, it takes {time.mean(rival)} of the",
        f"time and {memory.mean(rival)} of the memory.",
        in_readme=True,
    )
    page.answer(
        "Is Quarry the fastest malloc on average?",
        all_below_one(*time.shares.values()),
        f"{time.mean(rival)} of {rival}'s time; at worst {time.worst(rival)}",
    )
    page.answer(
        "Is Quarry ever slower than glibc?",
        "yes" if behind else "no" if never else words.TOO_CLOSE,
        f"Proven on {behind} of {len(every)} cases, which are the {len(groups)} workloads and "
        f"programs, and {len(every) - len(groups)} of them again with huge pages off. At worst "
        f"{words.ratio(against_glibc[hardest])}, on {hardest}",
    )
    page.answer(
        "Does Quarry use less memory than glibc?",
        all_below_one(memory.shares["glibc"]),
        f"{memory.mean('glibc')} at the peak; at worst {memory.worst('glibc')}",
    )
    note_targets(page, groups, slower)

    programs = page.result("quarry-programs")
    unseen = labelled(programs.select_groups(group="unseen"))
    in_programs = Costs(labelled(programs.groups), peers, "time_ns")
    rounds = min(group["quarry"].rounds for group in groups.values())
    page.text(
        "[Quarry](docs/reference/quarry.md) is the drop-in malloc built from these findings. Each",
        "figure is Quarry's cost divided by the peer's, so below 1 Quarry does better. The means",
        f"are geometric, over all {len(groups)} rows of the charts below. One is taken for each of",
        f"the first {words.counted(rounds, 'round')}, which every row has, and the table gives",
        "their median. Region time is a workload's timed part. For a real program, both times are",
        "of the whole process.",
    )
    page.table(
        ("against", "region time", "worst", "process time", "worst", "peak memory", "worst"),
        [
            (peer, *(cell for costs in (time, process, memory) for cell in cells(costs, peer)))
            for peer in peers
        ],
        "lrlrlrl",
    )
    page.text(
        "Our own workloads do little but allocate, so they magnify every difference. On the",
        f"{len(in_programs.leads)} real programs alone, Quarry takes {in_programs.mean('glibc')}",
        f"of glibc's time and {in_programs.mean(in_programs.rival)} of that of the closest peer,",
        f"{in_programs.rival}. It was never tuned on {words.listed(unseen)}. Python runs with its",
        "own small-object allocator off.",
        FORWARDED if "mimalloc3" in peers else "",
        f"Quarry is over 5% slower than glibc on: {'; '.join(slower)}." if slower else "",
        "A virtual machine that hands free memory back to its host stalls the next process that",
        "needs much of it, above all in huge pages, which widens many intervals here.",
    )
    for name, costs, what in (
        ("", time, "region time"),
        ("process", process, "process time"),
        ("memory", memory, "peak memory"),
    ):
        page.chart(_quarry.lead_map(costs.leads, what), f"Quarry's {what} against each peer", name)
    page.command(*(f"alloclab run {name}" for name in SECTION.needs))


def cells(costs: Costs, peer: str) -> tuple[str, str]:
    return costs.mean(peer), costs.worst(peer)


SECTION = Section(
    50,
    "Quarry against its peers",
    ["quarry-cold", "quarry-patterns", "quarry-large", "quarry-threads", "quarry-programs"],
    write,
)
