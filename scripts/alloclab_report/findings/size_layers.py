from .. import charts, words
from ..model import Case, Group, Result
from ..section import Page, Section

_LAYERS = ["prefix", "usable"]


def _stacks(group: Group, base: str, ledger: str) -> dict[str, Case]:
    names = {layer: f"{base}+{layer}+{ledger}" for layer in _LAYERS}
    return {layer: group[name] for layer, name in names.items() if name in group}


def _time_chart(result: Result) -> charts.Figure:
    series: dict[str, dict[str, Case]] = {}
    for group in result.groups:
        base = group.reference.name
        for layer, case in ({"bare": group.reference} | _stacks(group, base, "owned")).items():
            series.setdefault(layer, {})[base] = case
    figure, (axes,) = charts.panels(height=2.2)
    times = {
        layer: {base: case["pair_ns"] for base, case in cases.items()}
        for layer, cases in series.items()
    }
    charts.bars(axes, times, "pair_ns")
    axes.set_ylabel("allocate and free")
    return figure


def _bytes_chart(sweep: Group, bases: list[str]) -> charts.Figure:
    figure, panels = charts.panels(3, 2, height=4.2, share_y=True)
    colours = charts.looks(["bare", *_LAYERS])
    for axes, base in zip(panels, bases, strict=True):
        for layer, case in _stacks(sweep, base, "padded").items():
            for kind, dashes in [("resident", "-"), ("accounted", ":")]:
                points = case.series[f"{kind}_bytes"]
                axes.plot(
                    [size for size, _ in points],
                    [taken - size for size, taken in points],
                    dashes,
                    color=colours[layer].colour,
                    linewidth=1,
                    label=f"{layer}, {kind}",
                )
        axes.set_title(base)
        charts.scale(axes, "x", "bytes", "requested")
        charts.scale(axes, "y", "bytes", "more than requested" if axes in panels[::3] else "")
    return figure


def _key_cells(key: Group, base: str) -> list[str]:
    stacks = _stacks(key, base, "padded")
    return [
        words.size(stacks[layer].median(f"{kind}_each_bytes")) if layer in stacks else "–"
        for layer in _LAYERS
        for kind in ["accounted", "resident"]
    ]


def write(page: Page) -> None:
    times, sizes = page.result("size-time"), page.result("size-bytes")
    bases = [group.reference.name for group in times.groups]
    pairs = {base: _stacks(times.group(group=base), base, "owned") for base in bases}
    ratios = {
        base: stacks["prefix"].ratio(stacks["usable"])
        for base, stacks in pairs.items()
        if "usable" in stacks
    }
    medians = [ratio.median for ratio in ratios.values()]

    key = sizes.group(group="key")
    prefixed = key["glibc+prefix+padded"]
    counted = prefixed.median("accounted_each_bytes") / prefixed.median("requested_each_bytes") - 1
    real = [
        stacks["prefix"].median("resident_each_bytes")
        / stacks["usable"].median("resident_each_bytes")
        - 1
        for stacks in (_stacks(key, base, "padded") for base in ratios)
    ]
    real_span = f"{words.percent(min(real))} to {words.percent(max(real))}"
    rounded = sizes.case(group="rounding").median("accounted_each_bytes")
    time_span = f"{words.times(min(medians))} to {words.times(max(medians))}"
    page.finding(
        4,
        "To count its memory, a server can store each block's size in a prefix, or ask the",
        f"allocator for it. With the prefix, allocating and freeing take {time_span} of the time,",
        f"and a 40-byte key takes {real_span} more memory.",
    )
    page.claim(
        "A size prefix adds 20% to a 40-byte key, before rounding to a size class",
        f"{words.percent(counted)} in the ledger, and {real_span} in resident memory",
        words.HOLDS if round(counted, 2) == 0.2 else words.FAILS,
    )
    page.claim(
        "jemalloc's usable size counts 100 bytes as 112",
        f"It counts {words.size(rounded)}",
        words.HOLDS if rounded == 112 else words.FAILS,
    )
    page.text(
        "A ledger learns a block's size from an 8-byte prefix, which is a load, or by asking the",
        "library, which is a call. Allocating and freeing 64 bytes under the `owned` ledger, the",
        f"prefix takes {time_span} of the time of asking. It is shown to be faster on",
        words.listed(base for base, ratio in ratios.items() if ratio.below()) + ".",
    )
    page.chart(_time_chart(times), "Time to allocate and free under each size layer", "time")
    page.text(
        "Its price is memory, and size classes set it: nothing where the header fits in the",
        "rounding, and a whole class where it does not. Its ledger never sees that rounding.",
        f"For a 40-byte key, the prefix adds {real_span} to resident memory:",
    )
    page.table(
        ["40 bytes requested", "prefix, accounted", "resident", "usable, accounted", "resident"],
        [[base, *_key_cells(key, base)] for base in bases],
    )
    page.chart(
        _bytes_chart(sizes.group(group="sweep"), bases),
        "Accounted and resident bytes above those requested, by size and allocator",
        "bytes",
    )
    page.command("alloclab run size-time", "alloclab run size-bytes")


SECTION = Section(21, "Size prefix against usable size", ["size-time", "size-bytes"], write)
