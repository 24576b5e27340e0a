from .. import charts, words
from ..model import Case, Estimate, Group, Result
from ..section import Page, Section

_LEDGERS = ["shared", "packed", "padded", "padded128", "owned"]
_STACK = "jemalloc+usable+"
_TARGET = 2  # how many times faster than padded the owned ledger is meant to update


def _core_time(case: Case, metric: str, cores: int) -> Estimate:
    """Threads beyond the cores take turns, which is no cost of the ledger."""
    return case[metric].scaled(min(1, cores / case.params["threads"]))


def _by_threads(axes: charts.Axes, result: Result, group: str, metric: str, cores: int) -> None:
    many = [
        case for case in result.select(group=f"{group}, many") if case.params["threads"] > cores
    ]
    cases = result.select(group=group) + many
    series = {
        ledger: [
            (case.params["threads"], _core_time(case, metric, cores))
            for case in cases
            if case.name in (ledger, _STACK + ledger)
        ]
        for ledger in _LEDGERS
    }
    charts.lines(axes, series, "threads", metric, log_x=True, log_y=True)
    if many:
        axes.axvspan(cores * 1.15, axes.get_xlim()[1], color=charts.INK, alpha=0.1, linewidth=0)
        axes.set_xlabel("threads (shaded: oversubscribed)")


def _chart(result: Result, cores: int) -> charts.Figure:
    figure, (bare, allocating, apart) = charts.panels(3, height=2.9)
    _by_threads(bare, result, "counter", "update_ns", cores)
    bare.set(title="one update", ylabel="time on a core")
    _by_threads(allocating, result, "allocation", "pair_ns", cores)
    allocating.set(title="allocate and free", ylabel="")
    distances = reversed(result.group(group="distance").cases)
    times = {"": {case.name: case["update_ns"] for case in distances}}
    charts.bars(apart, times, "update_ns", {"": charts.Look(charts.INK)})
    apart.set(title="one update, 2 threads", xlabel="bytes between counters", ylabel="")
    return figure


def _line_size(distances: Group) -> str:
    """The least distance before an update gets a quarter slower than at the widest."""
    found = distances.reference
    for case in distances.cases:
        if case.ratio(distances.reference).median > 1.25:
            break
        found = case
    return found.name


def _verdict_above(ratio: Estimate, bound: float) -> str:
    return words.claim_of_less(ratio.scaled(1 / bound).inverse())


def _judge_padding(page: Page, result: Result, cores: int) -> list[str]:
    widest = result.group(group="counter", threads=cores)
    padding = widest["packed"].ratio(widest["padded"])
    distances = result.group(group="distance")
    line = _line_size(distances)
    half_fixed = distances[64].ratio(distances[128])
    collision = result.group(group="collision")
    # A gain of under half the published one confirms the effect, but not its size.
    partly = padding.above() and padding.below(17.8 / 2)
    page.finding(
        5,
        f"On {cores} cores, giving each thread's counter a cache line of its own is",
        f"{words.compared(padding.inverse())} packing the counters together.",
        f"They stop interfering at {line} bytes apart.",
        in_readme=True,
    )
    page.claim(
        "Padding each thread's counter makes updates 17.8× faster, on 8 Apple cores",
        f"{words.ratio(padding)} on {cores} cores",
        words.PARTLY if partly else _verdict_above(padding, 1),
    )
    page.claim(
        "64 bytes of padding are too few (published for Apple silicon, and tested on this machine)",
        f"64 bytes take {words.ratio(half_fixed)} of the time of 128",
        words.HOLDS if int(line) > 64 else words.FAILS,
    )
    return [
        f"On {cores} cores, `padded` is {words.compared(padding.inverse())} `packed`: a core must",
        "own a whole cache line to write it, so the loss grows with the cores that want it.",
        f"Counters stop interfering at {line} bytes apart, which is what padding must cover here.",
        "Redis's 17th thread shares the first one's slot: on two cores, that pair takes",
        f"{words.ratio(collision[17].ratio(collision[16]))} as long as the first and the 16th.",
    ]


def write(page: Page) -> None:
    result = page.result("ledger-contention")
    counters = result.select_groups(group="counter")
    cores = len(counters)
    allocation = result.group(group="allocation", threads=cores)
    shared = allocation["jemalloc+shared"].ratio(allocation["jemalloc"])
    alone = result.group(group="allocation", threads=1)
    uncontended = alone["jemalloc+shared"].ratio(alone["jemalloc"])
    in_context = allocation[_STACK + "owned"].ratio(allocation[_STACK + "padded"])
    gains = [group["padded"].ratio(group["owned"]) for group in counters[:2]]
    gained = words.listed(words.times(gain.median) for gain in gains)
    threads = "1 and 2 threads" if cores > 1 else "1 thread"

    contention = ["One core shows no contention."]
    if cores > 1:
        contention = _judge_padding(page, result, cores)
    page.claim(
        "A shared counter can cost more than the allocation that it counts",
        f"With one, jemalloc takes {words.ratio(shared)} as long on "
        + words.counted(cores, "thread"),
        _verdict_above(shared, 2),
    )
    page.answer(
        "Is a ledger with one writer for each slot faster than Redis's?",
        words.answer_to(words.claim_of_less(*(gain.inverse() for gain in gains))),
        f"Redis's takes {gained} as long to update, at {threads}",
    )
    page.target(
        "an update of the owned ledger",
        f"{_TARGET}× faster than padded",
        gained,
        all(gain.above(_TARGET) for gain in gains),
    )
    page.text(
        "Pinned threads update each ledger, alone and through jemalloc.",
        *contention,
        f"A shared counter makes jemalloc take {words.times(shared.median)} as long, and its lock",
        f"alone {words.times(uncontended.median)} on one thread.",
    )
    page.chart(_chart(result, cores), "Time of each ledger by threads, and by counters' distance")
    page.text(
        "`owned` has one writer for each slot, and so no locked instruction.",
        f"At {threads}, `padded` takes {gained} as long to update. That is an inlined loop, the",
        f"best case; through jemalloc, `owned` is {words.compared(in_context)} `padded`.",
        "Oversubscribed threads take turns, so those points say nothing about contention.",
    )
    page.command("alloclab run ledger-contention")


SECTION = Section(22, "False sharing between counters", ["ledger-contention"], write)
